"""What a statement does: its effect, its sources, and whether it may be bound a second time."""

import json
import os
import random
import re

import pytest

from shim.engine.catalog import Catalog
from shim.engine.database import Opener
from shim.engine.facts import facts_of
from shim.sql.effects import READS, SESSION, WRITES
from shim.sql.sources import read_by, sources_of
from shim.sql.statement import Statement


@pytest.fixture
def facts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.csv").write_text("a\n1\n")
    (tmp_path / "pipe.csv").write_text("a\n1\n")
    database = Opener(note=print).open("my.db")
    database.execute("CREATE TABLE t AS FROM range(50); CREATE VIEW piped AS FROM 'pipe.csv'; CREATE VIEW v AS FROM t")
    database.execute("CREATE SEQUENCE s; CREATE VIEW counted AS SELECT nextval('s'); CREATE MACRO m() AS nextval('s')")
    database.execute("CREATE MACRO half(n) AS n / 2")
    database.execute("CREATE MACRO load(p, q := 'pipe.csv') AS TABLE FROM read_csv(p), query_table(q)")
    (tmp_path / "pipe.csv").unlink()
    os.mkfifo("pipe.csv")
    catalog = Catalog(database)
    yield lambda text: facts_of(Statement(text), catalog)
    database.close()


def test_a_pipe_is_seen_wherever_a_source_can_stand(facts):
    sources = ["'pipe.csv'", '"pipe.csv"', "pipe.csv", "`pipe.csv`", "'p*.csv'", "piped", "main.piped", '"PIPED"']
    sources += ["read_csv('pipe.csv')", "read_csv(['plain.csv', 'pipe.csv'])", "read_csv($$pipe.csv$$)", "unknown()"]
    sources += ["E'pipe\\x2ecsv'", "$$pipe.csv$$", "U&'pipe.csv'", "read_csv(path := 'pipe.csv')"]
    sources += ["query('FROM piped')", "query_table('pipe.csv')", "query_table(['t', 'main.piped'])"]
    sources += ["load('plain.csv')", "load('pi' || 'pe.csv', q := 't')", "load(lower('pipe.csv'), q := 't')"]
    places = """FROM @|SELECT * FROM t, @|FROM t JOIN @ ON true|FROM t JOIN v ON f(1, 2), @|FROM t, x: @
        |FROM (t JOIN @ USING (a))
        |FROM t a(i), /* /* ' */ */ @|SELECT extract(year FROM (FROM @))|SELECT 1 IS DISTINCT FROM (SELECT 1 FROM @)
        |WITH c AS (TABLE @) FROM c|FROM t UNION ALL TABLE @|INSERT INTO t TABLE @|INSERT INTO t SUMMARIZE @|DESCRIBE @
        |DELETE FROM t USING v, @|MERGE INTO t USING @ ON true|UPDATE t SET a = 1 FROM @|COPY t FROM @
        |COPY (FROM @) TO 'o'
        |FROM range(3) WITH ORDINALITY, @|FROM t AS "where", @|FROM t, LATERAL (FROM @)|FROM (VALUES (1), (2)), @
        |CREATE TABLE u AS FROM @|FROM t ASOF JOIN @ USING (a)|FROM t JOIN v ON t.order = 1, @|UNPIVOT @ ON a"""
    texts = [place.strip().replace("@", source) for place in places.split("|") for source in sources]
    assert [text for text in texts if facts(text).repeatable] == []


def test_ordinary_statements_are_repeatable(facts):
    texts = [
        "SELECT extract(year FROM d), substring(s FROM 1 FOR 2), a IS NOT DISTINCT FROM f(b), 'pipe.csv' FROM t",
        "SELECT a, b FROM t, v JOIN 'plain.csv' USING (a) WHERE a IN (1, 2) GROUP BY a, f(b) ORDER BY f(a) DESC, g(b)",
        "WITH c(a, b) AS (VALUES (1, 2), (3, 4)) FROM c, read_csv('plain.csv', names = ['a', 'b']), unnest([1, 2])",
        "INSERT INTO t(range) SELECT 1 FROM main.t USING SAMPLE 5 ON CONFLICT DO UPDATE SET a = f(1), b = g(2)",
        "FROM load('plain.csv', q := 'v'), query('FROM t'), query_table(['t', 'main.v'])",
        "CREATE TABLE u AS FROM t JOIN v USING (range), (SELECT 1, f(2)) x(a, b)",
    ]
    assert [text for text in texts if not facts(text).repeatable] == []


def test_bounds_on_rows(facts):
    found = facts("FROM t, v")
    assert (found.rows_read, found.rows_returned) == (100, 2500)
    assert facts("SELECT half(1), half(range) FROM t").rows_read == 50


EFFECTS = {
    READS: """SELECT 1 nextval, 'nextval(' AS setval|SELECT t.copy, "update" FROM t|FROM v|EXPLAIN DELETE FROM t
        |WITH m AS (SELECT count(*) copy FROM range(3)) FROM m|WITH m AS (SELECT (1) update, (2) delete) FROM m
        |WITH merge AS (FROM t) SELECT (1) insert FROM merge|CALL range(3)|PRAGMA table_info('t')|SUMMARIZE t
        |FROM 'https://example.invalid/a.csv'|EXPLAIN ANALYZE FROM t|SELECT 1 AS store_rejects -- nextval('s')""",
    SESSION: """SET threads = 1|USE main|BEGIN|ATTACH ':memory:' AS m|CREATE TEMP TABLE x AS FROM t|SELECT setseed(0)
        |PREPARE p AS DELETE FROM t|FROM read_csv('plain.csv', store_rejects = true)|PRAGMA threads = 1
        |FROM read_csv('plain.csv', rejects_table := 'r')""",
    WRITES: """SELECT nextval('s')|SELECT "NEXTVAL" ('s')|SELECT setval('s', 1)|FROM counted|SELECT m()
        |CALL checkpoint()|FROM query(md5('SELECT 1'))|FROM query_table('counted')
        |EXPLAIN ANALYZE CREATE TABLE x AS FROM t
        |EXPLAIN (ANALYZE, FORMAT json) DELETE FROM t
        |WITH m AS (FROM t) DELETE FROM t|WITH m AS MATERIALIZED (DELETE FROM t RETURNING *) FROM m|EXECUTE unknown
        |SELECT ('s').nextval()|PRAGMA import_database('x')|COPY t TO 'o'|FROBNICATE t
        |(WITH m AS (FROM counted) FROM m)""",
}


def test_effects(facts):
    expected = {text.strip(): effect for effect, texts in EFFECTS.items() for text in texts.split("|")}
    assert {text: facts(text).effect for text in expected} == expected


def test_an_alias_is_no_keyword(facts):
    found = facts("SELECT 1 AS pivot, 2 AS recursive, 3 AS from, t.summarize FROM t AS limit, v")
    assert not found.is_bound_twice and (found.sources, found.rows_returned) == (2, 2500)
    assert facts("CREATE TABLE u AS PIVOT t ON range").is_bound_twice


def test_a_url_and_a_table_of_rejects_are_read_once(facts):
    texts = ["FROM 'https://example.invalid/a.csv'", "FROM read_json(['plain.csv', 's3://bucket/a.json'])"]
    texts += ["FROM read_csv('plain.csv', store_rejects = true)", "COPY t FROM 'plain.csv' (STORE_REJECTS)"]
    assert [text for text in texts if facts(text).repeatable] == []


def opened_after(path, script):
    database = Opener(note=print).open(str(path))
    database.execute(script)
    database.close()
    return Opener(note=print).open(str(path))


def test_a_query_of_tables_and_built_in_functions_lists_no_part_of_the_catalog(tmp_path):
    database = opened_after(tmp_path / "my.db", 'CREATE TABLE "T x" AS FROM range(5000); CREATE MACRO m() AS 1')
    questions, look_up = [], database.look_up
    database.look_up = lambda query: questions.append(query) or look_up(query)
    query = 'WITH c AS (FROM "t X") SELECT monthname(nvl(1)), list_sum([1]) FROM c, duckdb_settings()'
    assert facts_of(Statement(query), catalog := Catalog(database)).effect == READS
    assert catalog.size("t x") == 5000 and not re.search("duckdb_(tables|views|functions)", str(questions))
    database.close()


@pytest.mark.parametrize("schemas", ["", "CREATE SCHEMA other;"])
@pytest.mark.parametrize(
    ("definitions", "query"),
    [
        ("CREATE MACRO list_sort(x) AS nextval('s')", "SELECT list_sort([1])"),
        ("CREATE MACRO \"does not exist\"() AS nextval('s')", 'SELECT "does not exist"()'),
        ("CREATE MACRO duckdb_indexes() AS TABLE SELECT nextval('s')", "FROM duckdb_indexes()"),
        ("CREATE MACRO range(x) AS TABLE SELECT nextval('s')", "FROM range(9)"),
        ("CREATE MACRO bump(x) AS nextval('s')", "SELECT (1).BUMP()"),
        ("CREATE TABLE é(a INT); CREATE VIEW É AS SELECT nextval('s')", "FROM É"),
        ("CREATE TABLE t(a INT); CREATE SCHEMA o; CREATE VIEW o.t AS SELECT nextval('s')", "FROM o.t"),
        ("CREATE SCHEMA o; CREATE MACRO o.monthname(x) AS nextval('s')", "SELECT o.monthname(1)"),
        ("CREATE VIEW v AS SELECT nextval('s')", "FROM my.main.V"),
    ],
)
def test_looking_a_name_up_misses_no_definition(tmp_path, schemas, definitions, query):
    database = opened_after(tmp_path / "my.db", f"CREATE SEQUENCE s; {schemas} {definitions}")
    assert facts_of(Statement(query), Catalog(database)).effect == WRITES
    assert database.fetch(query) == [(1,)]  # nothing was dropped, and the sequence had not moved
    database.close()


def test_the_catalog_is_read_once_however_long_the_script(tmp_path):
    database = Opener(note=print).open(str(tmp_path / "my.db"))
    catalog, questions, look_up = Catalog(database), [], database.look_up
    database.look_up = lambda query: questions.append(query) or look_up(query)
    script = """CREATE TABLE t{0}(a INT)|INSERT INTO t{0} FROM range(2000)|CREATE VIEW v{0} AS FROM t{0}
        |COMMENT ON TABLE t{0} IS 'x'|ALTER TABLE t{0} ADD b INT|CREATE MACRO m{0}() AS TABLE FROM v{0}|FROM m{0}()
        |FROM v{0}"""
    for number in range(20):
        for statement in map(Statement, script.format(number).split("|")):
            found = facts_of(statement, catalog)
            database.execute(statement.text)
            catalog.track(statement, 2000 if statement.write_verb else None)
        assert found.rows_read == 2000
    assert len(questions) == len(set(questions))


def test_any_path_that_we_work_out_is_the_engines(latest, call, monkeypatch):
    variables = "SET VARIABLE a = 'x'; SET VARIABLE l = ['y', 'it''s'];\n"
    call.setup(variables)
    monkeypatch.setenv("LANG", "C.UTF-8")
    parts = ["'p'", "'q''r'", "||", "||", ",", "[", "]", "(", ")", "ARRAY", "getvariable('a')", "getvariable('l')"]
    parts += ["getenv('LANG')", "upper", "1", "::", "getvariable", "$$r'$$", "$x$s$$$x$"]
    rng, found = random.Random(0), {}
    for _ in range(5000):
        text = " ".join(rng.choices(parts, k=rng.randint(0, 7)))
        statement = Statement(f"FROM read_csv({text})")
        read = read_by(statement, sources_of(statement)[0], call.catalog.texts_of)
        if read and not read.options and statement.closing(2) == len(statement.tokens) - 1:
            found[text] = read.paths
    script = variables + "".join(f"SELECT {at}, to_json({text});\n" for at, text in enumerate(found))
    output = latest.real("-list", "-noheader", stdin=script, env={"LANG": "C.UTF-8"}).stdout
    answers = [line.split("|") for line in output.splitlines()]
    assert len(answers) > 20
    for at, value in answers:
        paths = list(found.values())[int(at)]
        assert json.loads(value) in (paths, *paths[:1] * (len(paths) == 1))
