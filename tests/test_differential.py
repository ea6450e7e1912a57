"""Generated queries must give the official agent mode's stdout, wherever no departure applies."""

import random
import re

import pytest
from sandbox import commands, errors_in

# Expressions over the row number i, whose text and type are the same in every supported version.
PORTABLE = [
    *(f"(i % 100)::{kind}" for kind in ("TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "UINTEGER", "UBIGINT")),
    "i",
    "i::HUGEINT * 1000000000000000000000",
    "(i / 7)::DOUBLE",
    "(i / 3)::FLOAT",
    "(i * 1e18)::DOUBLE * 1e18",
    "(i / 8)::DECIMAL(18,3)",
    "i % 2 = 0",
    "DATE '2020-02-27' + i::INT",
    "TIMESTAMP '1999-12-31 23:59:58.5' + INTERVAL (i) SECOND",
    "TIMESTAMPTZ '2024-03-10 01:00:00+00' + INTERVAL (i) HOUR",
    "TIME '01:02:03' + INTERVAL (i) MINUTE",
    "INTERVAL (i) MONTH",
    "CASE i % 3 WHEN 0 THEN 'infinity' ELSE '2001-01-01' END::DATE",
    "md5(i::VARCHAR)::UUID",
    "md5(i::VARCHAR)",
    "'é漢🦆' || i",
    "'a|b\\' || i",
    "''",
    "repeat('ü|', 245 + i % 10)",
    "repeat('x', 498 + i % 5)",
    "('\\x00\\xFF' || i)::BLOB",
    "[i, NULL]",
    "[i, i]::BIGINT[2]",
    "{'k': i, 'v w': ['a b', NULL]}",
    "MAP {i: 'x'}",
    "union_value(n := i)",
    "json_object('k', i)",
    "'b'::ENUM('a', 'b')",
    "i::BIT",
    "('Null' COLLATE NOCASE)",
]
NAMES = ["a", "a", "A", "a_1", "b", "é", '"x y"', '"p|q"', '"select"']
SIZES = [0, 1, 2, 9, 10, 11, 19, 20, 21, 39, 40, 41, 42, 99, 300, 999, 1000, 1001, 2047, 2048, 2049, 4096, 6000]
CAPS = [[]] * 6 + [
    *([f".maxrows {rows}"] for rows in (-1, 0, 1, 2, 3, 39, 50)),
    *([f".maxbytes {size}"] for size in (0, 6000, 30000)),
    *([f".maxcellwidth {width}"] for width in (0, 40, 499)),
    [".maxrows -1", ".maxbytes 0"],
    [".nullvalue ∅"],
]
RESET = [".maxrows 1000", ".maxbytes 10000", ".maxcellwidth 500", ".nullvalue NULL"]


def generate(rng):
    columns = [
        f"{f'CASE WHEN i % 4 <> 1 THEN {column} END' if rng.random() < 0.3 and '[2]' not in column else column}"
        f" AS {rng.choice(NAMES)}"
        for column in rng.sample(PORTABLE, rng.randint(1, 4))
    ]
    size = rng.choice(SIZES)
    source = rng.choice([f"range({size}) t(i)", f"big WHERE i < {size}", f"small WHERE i < {size}"])
    order = rng.choice(["ORDER BY i", "ORDER BY i DESC"])
    return [*rng.choice(CAPS), f"SELECT {', '.join(columns)} FROM {source} {order}", *RESET]


def without_advice(text):
    """We name every setting that is needed, and put a blank line between tables."""
    return re.sub(r"\((\.max\w+ -?\d ?)+for all\)", "(… for all)", text).replace("\n\n| ", "\n| ")


def assert_same(box, oracle, cases, setup):
    # As a cap that is set, this keeps the results of the one call from sharing the agent's limit.
    arguments = commands(".maxbytes 10000", setup, *(text for case in cases for text in (*case, ".print =====")))
    ours, official = box.agent(*arguments), oracle(*arguments)
    assert (ours.returncode, official.returncode) == (0, 0), ours.stderr + official.stderr
    for case, mine, theirs in zip(
        cases, *(each.stdout.split("=====\n")[:-1] for each in (ours, official)), strict=True
    ):
        assert without_advice(mine) == without_advice(theirs), case
        assert set(re.findall(r"\.max\w+", theirs)) <= set(re.findall(r"\.max\w+", mine)), case


@pytest.mark.parametrize("seed", range(4))
def test_generated_queries(box, oracle, seed):
    rng = random.Random(seed)
    setup = "CREATE TABLE big AS FROM range(6000) t(i); CREATE TABLE small AS FROM range(1500) t(i)"
    if seed % 2:
        setup = setup.replace("TABLE", "TEMP TABLE")
    assert_same(box, oracle, [generate(rng) for _ in range(60)], setup)


def test_duplicate_names_where_the_engine_cannot_be_asked_twice(box, oracle):
    statements = [
        "SELECT #1, #2 FROM query(lower('FROM t'))",
        "SELECT *, 3 AS b FROM query(lower('FROM t'))",
        "SELECT a, a_1, a * 2 AS c, c: 1 FROM query(lower('FROM t'))",
        "SELECT 1 a, 2 AS a, 3 AS a_1 FROM query(lower('SELECT 1'))",
        "SELECT count(*), count(*), 1 IS DISTINCT FROM 2 AS d, 1 AS d FROM query(lower('FROM t'))",
        "WITH c AS (SELECT * FROM query(lower('FROM t'))) SELECT x.a, y.a, y.a_1 AS z FROM c x, c y",
        "SELECT 1 a, 2 a, 3 a_1, mode() WITHIN GROUP (ORDER BY 1) a FROM query(lower('SELECT 1'))",
        "FROM query(lower('FROM t')) SELECT DISTINCT a, a",
        "(FROM query(lower('FROM t'))) UNION ALL SELECT 1 AS a, 2 AS a",
        "INSERT INTO t VALUES (1, 2) RETURNING #1, #2",
        "INSERT INTO t SELECT 1, 2 RETURNING a, a, a * 2 AS b",
    ]
    assert_same(box, oracle, [[text] for text in statements], "CREATE TABLE t AS SELECT 1 AS a, 2 AS a_1")


@pytest.mark.parametrize("text", ["selec a", "t WHERE true", "1 FROM t", "1) + (2", "DISTINCT 1"])
def test_what_is_no_shorthand(latest, oracle, text):
    assert [errors_in(run("-c", text))[0]["exception_type"] for run in (latest.agent, oracle)] == ["Parser"] * 2


def test_every_kind_of_statement(box, oracle):
    statements = [
        "INSERT INTO t SELECT i, 'v' || i % 3 FROM range(1500) r(i) RETURNING *",
        "INSERT INTO t VALUES (-1, NULL) RETURNING a, a, 1.50 AS d, DATE 'infinity' AS z",
        "UPDATE t SET a = a WHERE a < 12 RETURNING b",
        "DELETE FROM t WHERE a > 1e6 RETURNING a",
        "WITH n AS (SELECT 7 AS v) INSERT INTO t SELECT v, 'w' FROM n RETURNING a",
        "WITH n AS (SELECT 7 AS copy) SELECT max(copy) AS merge FROM n",
        "PIVOT t ON b USING sum(a)",
        "UNPIVOT (SELECT 1 AS x, 2 AS y) ON x, y",
        "CALL range(1200)",
        "call /* a comment */ generate_series(1, 12)",
        "PRAGMA table_info('t')",
        "SHOW TABLES",
        "TABLE t ORDER BY ALL",
        "VALUES (1, 'a'), (2, NULL)",
        "(SELECT 1 AS x) UNION ALL (SELECT 2) ORDER BY x -- the end",
        "FROM t a JOIN t b ON a.a = b.a ORDER BY ALL",
        "FROM t a, range(3) r(a) ORDER BY ALL",
        "PREPARE p AS SELECT $1::INT AS n, 0.1::FLOAT AS f; EXECUTE p(4)",
        "PREPARE q AS INSERT INTO t VALUES ($1, 'p'); EXECUTE q(9)",
        "CHECKPOINT",
        "CREATE SECRET s (TYPE http)",
        "COPY t TO 'out.csv' (RETURN_FILES)",
        "COPY t TO 'out.csv'; BEGIN; TRUNCATE t; ROLLBACK; VACUUM; SET threads = 1; ATTACH ':memory:' AS o; USE memory",
        "CREATE TABLE c(a TEXT COLLATE nocase, b TEXT COLLATE noaccent); INSERT INTO c SELECT 'X', 'É' FROM t, t u"
        " LIMIT 3000; FROM c",
        "BEGIN; CREATE TABLE n(a INT); INSERT INTO n FROM range(5000); SELECT *, * FROM n; COMMIT",
        "SELECT "
        + ", ".join(f"'x' || range AS c{n}" for n in range(300))
        + " FROM range(2100) LIMIT 0 + 2100 OFFSET 2099",
        "SET default_collation = 'nocase.noaccent'; SELECT 'É|' || range AS v, 'null' AS n FROM range(3000)",
        "CREATE MACRO hash(x) AS 1; CREATE MACRO replace(x, y, z) AS 'no'; FROM t, range(2) ORDER BY ALL",
    ]
    assert_same(box, oracle, [[text] for text in statements], "CREATE TABLE t(a BIGINT, b VARCHAR)")


@pytest.mark.parametrize("copies", [1, 700])
def test_all_types(latest, oracle, copies):
    """With few rows Python joins and hashes the cells; with many, the engine does."""
    columns = latest.ask_real(":memory:", "SELECT column_name FROM (DESCRIBE FROM test_all_types())")
    has_a_departure = ("varchar", "varchar_array", "struct", "struct_of_arrays", "array_of_structs", "map", "union")
    cases = [
        [f'SELECT "{column}" FROM every, range({copies}) r ORDER BY r.range, every.rowid']
        for column in columns
        if column not in has_a_departure and "varchar" not in column and "struct" not in column and "enum" not in column
    ]
    setup = "CREATE TABLE every AS FROM test_all_types()"
    assert len(cases) > 35
    assert_same(latest, oracle, cases, setup)

    everything = commands(setup, ".maxrows 0", f"SELECT every.* FROM every, range({copies})")
    assert latest.agent(*everything).stdout[-17:] == oracle(*everything).stdout[-17:]


@pytest.mark.parametrize("copies", [1, 3000])
def test_files_whose_text_is_not_the_engines_own(box, oracle, tmp_path, copies):
    csv, json = tmp_path / "odd.csv", tmp_path / "odd.jsonl"
    csv.write_text("a,b,c,d\n" + "250.00,TRUE,01/13/2024,1e3\n7.50,false,02/14/2024,+5\n" * copies)
    json.write_text('{"a": 1.50, "d": "2024-01-01 01:02:03", "s": {"k": [1e3]}}\n' * copies)
    sources = [f"'{csv}'", f"read_csv('{csv}' || '')", f"'{json}'", "'odd.parquet'", "v"]
    queries = ["FROM @", "SELECT d FROM @", "SELECT d, a FROM @ WHERE a > 1", "FROM @ LIMIT 2500"]
    # What a cast of the user's own gives differs between versions.
    queries += ["SELECT d::VARCHAR AS d FROM @"] if box.version.startswith("2") else []
    cases = [[query.replace("@", source)] for source in sources for query in queries]
    setup = f"CREATE VIEW v AS FROM '{csv}'; COPY v TO 'odd.parquet'"
    assert_same(box, oracle, cases, setup)
    for mode in ("csv", "json"):
        arguments = commands(setup, f".mode {mode}", *(text for (text,) in cases))
        assert box.agent(*arguments).stdout == box.real(*arguments).stdout


def test_what_only_the_newest_engine_has(latest, oracle):
    statements = [
        "WITH w AS (INSERT INTO t VALUES (1), (2) RETURNING a) SELECT a, a FROM w; FROM t",
        "SELECT NULL AS n, [NULL] AS l, (1, 'a') AS tuple, 1::VARIANT AS v",
        "SELECT current_query() AS q",
        "CREATE MACRO cq() AS current_query(); SELECT trim(cq()) AS q",
        "t",
        "1 + 1, 'x'",
        *("main.t AS u", "true", "a: 1, b: [1, 2],", "date '2024-01-01' + 1 AS d", "1 IS DISTINCT FROM 2", "1::TEXT"),
        "SET VARIABLE x = 3; SELECT $x; FROM range($X); CREATE TABLE v AS SELECT $x AS a; FROM v; EXPLAIN SELECT $x",
        "EXPLAIN SELECT a, count(*) FROM t WHERE a > 1 GROUP BY a ORDER BY 2 LIMIT 3",
        "EXPLAIN (FORMAT json) FROM t",
        "EXPLAIN (FORMAT text) FROM t",
        "EXPLAIN (SELECT 1)",
        "EXPLAIN (SQL) SELECT 1",
        "WITH w AS (WITH n AS (SELECT 9) INSERT INTO t FROM n RETURNING a) FROM w",
        ".databases",
        ".tables",
        ".maxrows",
        ".mode",
    ]
    assert_same(latest, oracle, [[text] for text in statements], "CREATE TABLE t(a INT PRIMARY KEY)")
