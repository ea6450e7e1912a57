"""When the checks look, what they remember, and what they leave as it is. Their cases are in test_checks.py."""

import os
import random
import re

import pytest
from sandbox import commands, errors_in, notes_in, rows_in

from shim.advice.checks.registry import NAMES
from shim.base.check_names import CHECK_NAMES
from shim.query.inner_query import query_in
from shim.sql.statement import Statement

SHOP = """CREATE TABLE a AS FROM (VALUES (1, 'Ghent', 10), (2, 'ghent', 20), (3, 'Liege', 40)) t(id, town, eur);
CREATE TABLE b AS FROM (VALUES (1), (2)) t(ref)"""
SUM_OVER_JOIN = "SELECT sum(eur) FROM a LEFT JOIN b ON ref = id"


@pytest.fixture
def shop(box):
    box.ask_real("shop.db", SHOP)
    return box


def findings(result):
    return [note for note in notes_in(result) if not re.match(r"[A-Z]+( .+:)? \d+ row", note)]


def backdate(path):
    os.utime(path, (1e9, 1e9))


def test_the_setting_knows_every_check():
    assert set(NAMES) <= set(CHECK_NAMES)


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
def test_a_write_that_takes_the_outer_column_is_refused(shop, script):
    result = shop.agent("shop.db", "-c", script)
    (error,) = errors_in(result)
    assert result.returncode == 1
    assert re.search(r"was not run: [bc] has no column id", error["exception_message"])
    assert "ref" in error["hint"]
    assert shop.ask_real("shop.db", "SELECT sum(eur) FROM a") == ["70"]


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


def test_a_statement_gets_two_notes_at_most(latest):
    three = "SELECT max(v), sum(x::NUMERIC), count(*) FILTER (w = 'a') FROM t"
    table = "CREATE TABLE t AS FROM (VALUES ('9', 0.0001, 'a'), ('10', 0.0002, 'A')) t(v, x, w)"
    assert len(findings(latest.agent(*commands(table, three)))) == 2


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
    assert findings(shop.agent("shop.db", "-c", "SELECT count(*) FROM a WHERE town = 'Namur'"))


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
def test_work_that_ends_in_memory(latest, script, lost):
    notes = findings(latest.agent("-c", script))
    assert [note.partition(" in memory")[0] for note in notes] == [lost] * bool(lost)


def test_float_noise_names_the_earlier_hash(box):
    query = "SELECT i, sum(x ORDER BY x {}) FROM range(10) r(i), unnest([0.1, 0.2, 0.3]::DOUBLE[]) t(x) GROUP BY i"
    first, same, noisy = (box.agent("-c", query.format(order)) for order in ("ASC", "ASC", "DESC"))
    earlier = re.search(r"hash (\w+)", first.stdout)[1]
    assert earlier not in noisy.stdout
    assert [findings(first), findings(same)] == [[], []]
    assert [earlier in note for note in findings(noisy)] == [True]
    assert not findings(box.agent("-c", query.format("ASC").replace("0.3", "0.3000001")))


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
