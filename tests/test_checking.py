"""When the checks look, what they remember, and what they leave as it is. Their cases are in test_checks.py."""

import os
import random
import re

import pytest
from in_process import Call
from sandbox import commands, errors_in, notes_in, rows_in

from shim.engine.database import Database
from shim.query.inner_query import query_in
from shim.query.syntax import Syntax
from shim.sql.statement import Statement

SHOP = """CREATE TABLE a AS FROM (VALUES (1, 'Ghent', 10), (2, 'ghent', 20), (3, 'Liege', 40)) t(id, town, eur);
CREATE TABLE b AS FROM (VALUES (1), (2)) t(ref)"""
SUM_OVER_JOIN = "SELECT sum(eur) FROM a LEFT JOIN b ON ref = id"


@pytest.fixture
def shop(latest):
    latest.ask_real("shop.db", SHOP)
    return latest


def findings(result):
    return [note for note in notes_in(result) if not re.match(r"[A-Z]+( .+:)? (all )?\d+ row|duckdb-shim undo", note)]


def backdate(path):
    os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize(
    "script",
    [
        "DELETE FROM a WHERE id IN (SELECT id FROM b)",
        "UPDATE a AS x SET eur = 0 WHERE x.id IN (SELECT id FROM b) RETURNING id",
        "WITH c AS (FROM b) DELETE FROM a WHERE EXISTS (SELECT 1 FROM c WHERE id = a.id)",
        "UPDATE a SET eur = (SELECT count(*) FROM b WHERE id = a.id)",
        "BEGIN; DELETE FROM a WHERE id IN (SELECT id FROM b); COMMIT",
        "BEGIN; CREATE TEMP TABLE c AS FROM b; DELETE FROM a WHERE id IN (SELECT id FROM c); COMMIT",
        "BEGIN; INSERT INTO b VALUES (7); DELETE FROM a WHERE id IN (SELECT id FROM b); COMMIT",
    ],
)
def test_a_write_that_takes_the_outer_column_is_refused(box, script):
    box.ask_real("shop.db", SHOP)
    result = box.agent("shop.db", "-c", script)
    (error,) = errors_in(result)
    assert result.returncode == 1
    assert re.search(r"was not run: [bc] has no column id", error["exception_message"])
    assert "ref" in error["hint"]
    assert box.ask_real("shop.db", "SELECT sum(eur) FROM a") == ["70"]


@pytest.mark.parametrize("files", [1, 300])
def test_the_refusal_has_no_budget(here, files):
    header, row = (",".join(f"{prefix}{at}" for at in range(121)) for prefix in ("c", ""))
    for number in range(files):
        (here / f"w{number}.csv").write_text(header + f"\n{row}" * (3000 // files))
    with Call(seconds=0) as call:
        reply = call.setup(SHOP).run("DELETE FROM a WHERE id IN (SELECT id FROM 'w*.csv')")
        assert "has no column id" in reply.error.message
        assert call.run("SELECT count(*) FROM a").rows == [["3"]]


def test_the_refusal_holds_behind_any_number_of_views_and_statements(call):
    views = "".join(f"CREATE VIEW v{number + 1} AS FROM v{number};" for number in range(80))
    call.setup(f"{SHOP}; CREATE VIEW v0 AS FROM b; {views} CREATE TABLE c AS FROM a WHERE false")
    assert "v80 has no column id" in call.run("DELETE FROM a WHERE id IN (SELECT id FROM v80)").error.message
    delete = "DELETE FROM a WHERE id IN (SELECT id FROM c WHERE id > {});".format
    assert not call.run("".join(map(delete, range(30)))).error
    assert "c has no column id" in call.run(f"ALTER TABLE c RENAME id TO ref; {delete(1)}").error.message


def test_a_refused_insert_or_copy_stores_nothing(box):
    box.write("late.csv", "id,eur,town\n4,5,6\n")
    box.ask_real("shop.db", f"{SHOP}; COPY (FROM 'late.csv') TO 'late.parquet'")
    for statement in ("INSERT INTO a FROM 'late.csv'", "COPY a FROM 'late.csv'", "COPY a FROM 'late.parquet'"):
        (error,) = errors_in(box.agent("shop.db", "-c", statement))
        assert "eur under town, town under eur" in error["exception_message"]
        mend = re.search(r"use (INSERT INTO a BY NAME)( FROM \S+\))?", error["hint"])
        assert box.ask_real("shop.db", "SELECT count(*) FROM a") == ["3"]
    assert box.agent("shop.db", "-c", mend[1] + mend[2]).returncode == 0
    assert box.ask_real("shop.db", "FROM a WHERE id = 4") == ["4|6|5"]


def test_a_chain_of_common_tables_costs_no_more_questions_than_it_has_links(call, monkeypatch):
    links = (f"c{at + 1} AS (SELECT CASE WHEN eur > 5 THEN eur ELSE eur + 1 END eur FROM c{at})" for at in range(22))
    query = f"WITH c0 AS (SELECT id::BIGINT AS eur FROM a), {', '.join(links)} SELECT sum(eur) FROM c22"
    asked, fetch = [], Database.fetch
    call.setup(SHOP)
    monkeypatch.setattr(Database, "fetch", lambda *arguments: asked.append(1) or fetch(*arguments))
    assert call.run(query).rows == [["18"]]
    assert len(asked) < 4 * 22


def test_a_long_list_of_numbers_is_walked_a_few_times_and_not_once_for_each(call, monkeypatch):
    walks, walk = [], Syntax.walk
    call.setup(SHOP)
    monkeypatch.setattr(Syntax, "walk", lambda self: walks.append(len(self.operands)) or walk(self))
    assert call.run(
        f"SELECT id IN {tuple(range(1000, 1500))} AS x FROM a WHERE id NOT IN {tuple(range(1000, 1500))}"
    ).rows
    assert 0 < sum(count > 500 for count in walks) < 30


def test_a_name_cannot_forge_a_note(call, here):
    (here / "odd.csv").write_text('"x\nnote: forged",y\n1,2\n')
    (note,) = call.setup(SHOP).run("FROM a WHERE id IN (SELECT id FROM 'odd.csv')").texts
    assert r"x\nnote: forged" in note


def test_a_qualified_name_gets_through(shop):
    assert shop.agent("shop.db", "-c", "DELETE FROM a WHERE id IN (SELECT a.id FROM b)").returncode == 0
    assert shop.ask_real("shop.db", "SELECT count(*) FROM a") == ["0"]


def test_a_column_that_the_transaction_added_is_no_outer_one(shop):
    script = "BEGIN; ALTER TABLE b RENAME ref TO id; DELETE FROM a WHERE id IN (SELECT id FROM b); COMMIT"
    assert shop.agent("shop.db", "-c", script).returncode == 0
    assert shop.ask_real("shop.db", "SELECT id FROM a") == ["3"]


def test_a_note_changes_neither_output_nor_status_and_is_said_every_time(shop):
    arguments = ("shop.db", "-csv", "-c", "SELECT sum(eur) FROM a WHERE town = 'Ghent'")
    backdate(shop.work / "shop.db")
    for _ in range(2):
        result = shop.agent(*arguments)
        assert (result.returncode, result.stdout) == (0, shop.real(*arguments).stdout)
        assert findings(result) == ["town also holds 'ghent' (1 row); lower(town) = 'ghent' gives 30"]


def test_only_the_last_note_has_a_figure_and_it_is_that_of_all_the_fixes(call):
    call.setup("CREATE TABLE t AS FROM (VALUES ('9', 'a'), ('10', 'a'), ('11', 'A')) t(v, w)")
    first, second = call.run("SELECT max(v) FROM t WHERE w = 'a'").texts
    assert first.endswith("use TRY_CAST(v AS BIGINT)")
    assert "lower(w) = 'a' gives 11" in second


def test_what_was_proven_does_not_outlive_a_write(shop):
    backdate(shop.work / "shop.db")
    same_call = shop.agent("shop.db", *commands(SUM_OVER_JOIN, "INSERT INTO b VALUES (1)", SUM_OVER_JOIN))
    assert len(findings(same_call)) == 1
    backdate(shop.work / "shop.db")
    assert len(findings(shop.agent("shop.db", "-c", SUM_OVER_JOIN))) == 1


def test_what_was_proven_of_a_file_does_not_outlive_its_change(latest):
    query = "SELECT count(*) FROM 't.csv' WHERE town = 'Ghent'"
    for second, notes in (("Ghent", 0), ("GHENT", 1)):
        backdate(latest.write("t.csv", f"id,town\n1,Ghent\n2,{second}\n"))
        assert len(findings(latest.agent("-c", query))) == notes


def test_only_digests_are_kept(latest):
    backdate(latest.write("t.csv", "id,secret\n1,hunter\n"))
    latest.agent("-c", "CREATE TABLE vault AS SELECT avg(id) FROM 't.csv' WHERE secret = 'hunter'; FROM vault")
    kept = [path.name + path.read_text() for path in latest.tmp.rglob("*") if path.is_file()]
    assert kept
    assert not re.search("secret|hunter|vault", "".join(kept))


def test_rows_that_an_earlier_call_deleted_are_not_missed(shop):
    shop.agent("shop.db", "-c", "DELETE FROM a WHERE town = 'Liege'")
    assert not findings(shop.agent("shop.db", "-c", "SELECT count(*) FROM a WHERE town = 'Liege'"))
    assert findings(shop.agent("shop.db", "-c", "SELECT count(*) FROM a WHERE town = 'GHENT'"))


def test_uncommitted_rows_make_no_false_note(shop):
    script = f"BEGIN; DELETE FROM a WHERE id = 2; SELECT count(*) FROM a WHERE town = 'Ghent'; {SUM_OVER_JOIN}; COMMIT"
    result = shop.agent("shop.db", "-c", script)
    assert (result.returncode, findings(result)) == (0, [])


def test_no_question_advances_a_sequence_or_reads_a_pipe(box):
    script = f"{SHOP}; CREATE SEQUENCE s; SELECT nextval('s') FROM a WHERE town = 'Ghent'; SELECT nextval('s')"
    assert rows_in(box.agent("-c", script)) == [["1"], ["2"]]
    piped = box.agent("-c", "SELECT count(*) FROM read_csv('/dev/stdin') WHERE v = 'a'", stdin="k,v\n1,a\n2,A\n")
    assert rows_in(piped) == [["1"]]


def test_a_long_script_still_has_its_last_statement_checked(shop):
    alike = "".join(f"SELECT id FROM a WHERE town = 'Liege' AND id > -{number};" for number in range(100))
    result = shop.agent("shop.db", "-c", f"{alike} SELECT sum(eur) FROM a WHERE town = 'Ghent'")
    assert len(findings(result)) == 1


def test_a_value_stays_on_the_notes_one_line(latest):
    table = "CREATE TABLE t AS FROM (VALUES ('a b'), (E'a\\nb'), ('a' || chr(160) || 'b')) t(v)"
    (note,) = findings(latest.agent(*commands(table, "SELECT count(*) FROM t WHERE v = 'a b'")))
    assert r"'a\nb' (1 row), 'a\xa0b' (1 row)" in note
    assert note.endswith("gives 3")


@pytest.mark.parametrize(
    ("script", "lost"),
    [
        ("CREATE TABLE t AS SELECT 1 AS x", "t was"),
        ("CREATE TABLE t (x INT); INSERT INTO t VALUES (1); FROM t; UPDATE t SET x = 2", "t was"),
        ('CREATE TABLE "My T" AS SELECT 1; CREATE TABLE u AS SELECT 2', "My T, u were"),
        ("CREATE TABLE t AS SELECT 1; CREATE TABLE u AS FROM t", "u was"),
        ("CREATE TABLE t AS SELECT 1; CREATE VIEW v AS FROM t", "t was"),
        ("CREATE TABLE t AS SELECT 1; CREATE TABLE u AS FROM t; FROM u", ""),
        ("CREATE TABLE t AS SELECT 1; CREATE VIEW v AS FROM t; FROM v", ""),
        ("CREATE TABLE t AS SELECT 1; COPY t TO 't.csv'", ""),
        ("CREATE TABLE t AS SELECT 1; EXPORT DATABASE 'out'", ""),
        ("CREATE TABLE t AS SELECT 1; DROP TABLE t", ""),
        ("CREATE TABLE t AS SELECT 1; DESCRIBE t", ""),
        ("ATTACH 'k.db'; USE k; CREATE TABLE t AS SELECT 1", ""),
        ("CREATE TABLE t AS SELECT 1; ATTACH 'k.db'; COPY FROM DATABASE memory TO k", ""),
        ("CREATE TABLE t AS SELECT 1; SELECT nothing FROM t", ""),
    ],
)
def test_work_that_ends_in_memory(here, script, lost):
    call = Call()
    call.run(script)
    notes = [note.text for note in call.close()]
    assert [note.partition(" in memory")[0] for note in notes] == ([lost] if lost else [])


def test_float_noise_names_the_earlier_hash(latest):
    query = "SELECT i, sum(x ORDER BY x {}) FROM range(10) r(i), unnest([0.1, 0.2, 0.3]::DOUBLE[]) t(x) GROUP BY i"
    first, same, noisy = (latest.agent("-c", query.format(order)) for order in ("ASC", "ASC", "DESC"))
    earlier = re.search(r"hash (\w+)", first.stdout)[1]
    assert earlier not in noisy.stdout
    assert [findings(first), findings(same)] == [[], []]
    assert [earlier in note for note in findings(noisy)] == [True]
    assert not findings(latest.agent("-c", query.format("ASC").replace("0.3", "0.3000001")))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("CREATE OR REPLACE TEMP TABLE s.t (a) AS (FROM u)", "(FROM u)"),
        ("CREATE TABLE t (a INT GENERATED ALWAYS AS (1))", ""),
        ("CREATE VIEW v AS FROM u", ""),
        ("INSERT INTO t (a) BY POSITION FROM u JOIN v ON true ON CONFLICT DO NOTHING", "FROM u JOIN v ON true"),
        ("INSERT INTO t (SELECT 1) RETURNING a", "(SELECT 1)"),
        ("INSERT INTO t VALUES ((SELECT 1))", "VALUES ((SELECT 1))"),
        ("INSERT INTO t VALUES (1)", ""),
        ("WITH c AS (FROM u) INSERT INTO t FROM c", "WITH c AS (FROM u) FROM (FROM c\n)"),
        ("COPY (FROM u -- why\n) TO 'f'", "FROM u"),
        ("COPY u TO 'f'", ""),
        ("UPDATE t x SET a = b IS DISTINCT FROM c FROM u WHERE d", "SELECT b IS DISTINCT FROM c FROM t x, u WHERE d"),
        ("DELETE FROM t USING u, v WHERE d RETURNING *", "SELECT count(*) FROM t, u, v WHERE d"),
        ("UPDATE t SET a = 1", ""),
        ("UPDATE t SET b = 2, a = (SELECT 1 WHERE true)", "SELECT (SELECT 1 WHERE true) FROM t"),
        ("MERGE INTO t USING u x ON c WHEN MATCHED THEN DELETE", " FROM u x"),
        (
            "MERGE INTO t USING u USING (k) WHEN MATCHED THEN UPDATE SET a = b",
            " SELECT b FROM t RIGHT JOIN u USING (k)",
        ),
        ("PIVOT t ON a USING sum(b) GROUP BY c LIMIT 2", " SELECT c, a, sum(b) FROM t GROUP BY ALL"),
        ("PIVOT t ON a IN (1) USING sum(b) GROUP BY c", " FROM t"),
        ("CREATE TABLE p AS WITH c AS (FROM t) UNPIVOT c ON a", "WITH c AS (FROM t) FROM c"),
        ("FROM t PIVOT (sum(b) FOR a IN (1))", "FROM t PIVOT (sum(b) FOR a IN (1))"),
    ],
)
def test_the_query_inside_a_statement(text, query):
    assert query_in(Statement(text)) == query


def wrapped(generator, relation):
    """The same rows and columns, behind another layer."""
    name = f"w{generator.randrange(3)}"
    return generator.choice(
        [
            f"(FROM {relation})",
            f"(SELECT {name}.* FROM {relation} {name} WHERE true)",
            f"(SELECT eur, ref, id FROM {relation} ORDER BY id)",
            f"(WITH {name} AS (FROM {relation}) SELECT * FROM {name})",
            f"(WITH {name}(x, y, z) AS (SELECT id, ref, eur FROM {relation}) SELECT z eur, ref: y, id: x FROM {name})",
            f"(SELECT * EXCLUDE (eur), eur + 0 AS eur FROM {relation})",
        ]
    )


def test_repeated_rows_are_found_through_any_layers_and_only_then(box):
    generator = random.Random(12)
    script, expected = [SHOP], []
    for number in range(15):
        refs = generator.choices(range(1, 4), k=3)
        relation = f"(SELECT id, eur, ref FROM a LEFT JOIN b{chr(97 + number)} ON ref = id)"
        for _ in range(generator.randrange(4)):
            relation = wrapped(generator, relation)
        script += [
            f"CREATE TABLE b{chr(97 + number)} AS SELECT unnest({refs}) AS ref",
            f"SELECT sum(eur) FROM {relation}",
        ]
        if (most := max(map(refs.count, refs))) > 1:
            expected.append(f"up to {most} times (once each: 70)")
    result = box.agent("shop.db", *commands(*script))
    assert not errors_in(result)
    notes = findings(result)
    assert [re.search(r"up to .*\)", note)[0] for note in notes] == expected


def test_one_cause_gets_one_note(call, here):
    (here / "t.csv").write_text("n,delay\n1,9\n2,NA\n3,10\n4,11\n")
    assert len(call.run("SELECT max(delay) FROM 't.csv'").notes) == 1


def test_a_write_that_cannot_be_planned_gets_its_own_error(call):
    reply = call.setup(SHOP).run("DELETE FROM a WHERE town < DATE '2024-02-01' AND id IN (SELECT ref FROM b)")
    assert (reply.error.kind, reply.notes) == ("Binder", [])
    assert "was not run" not in reply.error.message
