"""Nothing is read twice: input from a pipe arrives whole in every kind of statement."""

import os
import shlex

import pytest
from sandbox import HAND_OFF, errors_in, rows_in

ROWS = 30_000  # more than the sniffer samples
SUM = str(ROWS * (ROWS + 1) // 2)
WAYS = {
    "stdin": ("seq {rows} | duckdb {arguments}", "/dev/stdin"),
    "named pipe": (
        "mkfifo in.csv; timeout 60 sh -c 'seq {rows} > in.csv' &> /dev/null & timeout 60 duckdb {arguments}",
        "in.csv",
    ),
    "substitution": ("duckdb {arguments} 7< <(seq {rows})", "/dev/fd/7"),
}
TOTAL = "SELECT sum(column0) FROM"
STATEMENTS = {
    "select": f"{TOTAL} read_csv('PATH')",
    "duplicate names": "SELECT sum(column0) AS a, 1 AS a FROM read_csv('PATH')",
    "beside a big table": f"{TOTAL} (FROM range(2000000) LIMIT 1), read_csv(['PATH'])",
    "prefix alias": f"{TOTAL} (FROM range(2000000) LIMIT 1), piped: read_csv('PATH')",
    "in a subquery": f"SELECT ({TOTAL} read_csv('PATH')) FROM range(2000000) LIMIT 1",
    "create table": f"CREATE OR REPLACE TABLE t AS FROM read_csv('PATH'); {TOTAL} t",
    "insert": f"CREATE TABLE t(column0 INT); BEGIN; INSERT INTO t FROM read_csv('PATH'); COMMIT; {TOTAL} t",
    "returning": f"CREATE TABLE t(s HUGEINT); INSERT INTO t {TOTAL} read_csv('PATH') RETURNING s",
    "update": f"CREATE TABLE t AS SELECT 0 s; UPDATE t SET s = n FROM ({TOTAL} read_csv('PATH')) x(n); FROM t",
    "delete": f"CREATE TABLE t AS FROM range(1, {ROWS + 2});"
    f" DELETE FROM t USING read_csv('PATH') WHERE column0 = range; SELECT sum(range) * {ROWS // 2} FROM t",
    "copy from": f"CREATE TABLE t(column0 INT); COPY t FROM 'PATH' (FORMAT csv); {TOTAL} t",
    "copy to": f"COPY (FROM read_csv('PATH')) TO 'o.parquet'; {TOTAL} 'o.parquet'",
    "joined path": f"SET VARIABLE p = 'PATH'; {TOTAL} read_csv(getenv('UNSET') || getvariable('p') || '')",
    "variable": f"SET VARIABLE p = 'PATH'; {TOTAL} read_csv(getvariable('p'))",
    "computed": f"{TOTAL} read_csv('' || 'PATH')",
    "table macro": f"CREATE MACRO rd(p) AS TABLE FROM read_csv(p); {TOTAL} rd('PATH')",
    "query function": f"{TOTAL} query($$FROM read_csv('PATH')$$)",
    "set variable": f"SET VARIABLE n = ({TOTAL} read_csv('PATH')); SELECT getvariable('n')",
}


def pipe_into(box, way, statement, *arguments, rows=ROWS):
    command, path = WAYS[way]
    words = shlex.join([*arguments, "-c", statement.replace("PATH", path)])
    return box.shell(command.format(rows=rows, arguments=words))


@pytest.mark.parametrize("way", WAYS)
def test_every_kind_of_statement(box, way):
    for name, statement in STATEMENTS.items():
        (box.work / "in.csv").unlink(missing_ok=True)
        result = pipe_into(box, way, statement)
        assert [row[0] for row in rows_in(result)] == [SUM], (name, result.stderr)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("query", [f"{TOTAL} outer_view", "SELECT pi() FROM range(2000000) LIMIT 1"])
def test_a_path_in_a_stored_view_or_macro(box, way, query):
    path = WAYS[way][1]
    box.write("in.csv", "1\n2\n")
    setup = (
        f"CREATE VIEW v AS FROM read_csv('{path}'); CREATE VIEW outer_view AS FROM v, (FROM range(2000000) LIMIT 1);"
    )
    setup += f"CREATE MACRO pi() AS ({TOTAL} read_csv('{path}'))"
    assert box.run(["bash", "-c", '"$0" my.db -c "$1" < in.csv 7< in.csv', box.official, setup]).returncode == 0
    (box.work / "in.csv").unlink()
    assert rows_in(pipe_into(box, way, query, "my.db")) == [[SUM]]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "statement",
    [
        f"CREATE VIEW v AS FROM read_csv('PATH'); {TOTAL} v",
        f"CREATE MACRO m() AS TABLE FROM read_csv(['PATH']); {TOTAL} m()",
        "PIVOT (SELECT 'k' AS k, column0 FROM read_csv('PATH')) ON k USING sum(column0)",
        f"SELECT count * {ROWS + 1} // 2 FROM (SUMMARIZE FROM read_csv('PATH'))",
        f"CREATE OR REPLACE TEMPORARY RECURSIVE VIEW v(column0) AS FROM read_csv('PATH'); {TOTAL} v",
        "SELECT sum(value) FROM (UNPIVOT (FROM read_csv('PATH')) ON column0)",
        f"PREPARE p AS {TOTAL} read_csv('PATH'); EXECUTE p",
    ],
)
def test_statements_that_duckdb_itself_reads_twice(box, way, statement):
    assert rows_in(pipe_into(box, way, statement)) == [[SUM]]
    assert [path.name for path in box.tmp.iterdir() if path.name != f"duckdb-shim-{os.geteuid()}"] == []


INDIRECT = [
    f"SET VARIABLE p = 'PATH'; CREATE VIEW v AS FROM read_csv(getvariable('p')); {TOTAL} v",
    f"SET VARIABLE p = ['PATH']; CREATE VIEW v AS FROM read_csv(getvariable('p')); {TOTAL} v",
    f"CREATE VIEW v AS FROM read_csv('' || 'PATH'); {TOTAL} v",
    "CREATE MACRO rd(p) AS TABLE FROM read_csv(p); PIVOT (SELECT 'k' AS k, * FROM rd('PATH')) ON k USING sum(column0)",
]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("statement", INDIRECT)
def test_reading_twice_through_a_variable_or_an_argument(box, way, statement):
    result = pipe_into(box, way, statement)
    if way == "named pipe":
        assert (result.stdout, result.returncode) == ("", 1)
        assert "CREATE TEMP TABLE t AS FROM read_csv('in.csv')" in errors_in(result)[0]["hint"]
    else:
        assert rows_in(result) == [[SUM]]


def test_the_copy_of_a_named_pipe_does_not_show(box):
    statement = "CREATE TEMP VIEW v AS SELECT ['PATH'][1] AS p, max(\"in\".column0) FROM 'PATH'; FROM v"
    assert rows_in(pipe_into(box, "named pipe", statement, "my.db")) == [["in.csv", str(ROWS)]]
    (box.work / "in.csv").unlink()
    statement = "CREATE VIEW v AS FROM read_csv('in.csv') WHERE nope"
    assert errors_in(pipe_into(box, "named pipe", statement))[0]["position"] == str(statement.index("nope"))


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE VIEW v AS FROM read_text('PATH'); FROM v",
        "PIVOT read_csv('PATH', filename = true) ON column0 IN (1) USING count(*)",
    ],
)
def test_where_the_copys_path_would_show_it_is_an_error(box, statement):
    result = pipe_into(box, "named pipe", statement)
    assert result.stdout == "" and "twice" in errors_in(result)[0]["exception_message"]


def test_a_view_that_does_not_sniff_needs_no_copy(box):
    source = "read_csv('PATH', columns = {column0: 'INT'}, auto_detect = false, filename = true)"
    assert rows_in(pipe_into(box, "named pipe", f"CREATE VIEW v AS FROM {source}; {TOTAL} v", "my.db")) == [[SUM]]


def test_a_path_to_stdin_that_is_put_together(box):
    assert rows_in(pipe_into(box, "stdin", f"CREATE VIEW v AS FROM read_csv('/dev/' || 'stdin'); {TOTAL} v")) == [[SUM]]


def test_a_view_that_is_stored_keeps_the_path_of_its_named_pipe(box):
    result = pipe_into(box, "named pipe", f"CREATE VIEW v AS FROM read_csv('PATH'); {TOTAL} v", "my.db")
    assert (result.stdout, result.returncode) == ("", 1)
    assert "CREATE TEMP VIEW" in errors_in(result)[0]["hint"]
    assert "read_csv('in.csv')" in box.ask_real("my.db", "SELECT sql FROM duckdb_views() WHERE NOT internal")[0]


@pytest.mark.parametrize("way", WAYS)
def test_six_million_rows(box, way):
    assert rows_in(pipe_into(box, way, "SELECT count(*) FROM read_csv('PATH')", rows=6_000_000)) == [["6000000"]]


def test_call_json_and_a_writing_cte(latest):
    assert f"of {ROWS} rows" in pipe_into(latest, "stdin", "CALL read_csv('PATH')").stdout
    assert rows_in(latest.agent("-c", "FROM read_json('/dev/stdin')", stdin='{"a": 1}\n')) == [["1"]]
    cte = (
        f"CREATE TABLE t(column0 INT); WITH w AS (INSERT INTO t FROM read_csv('PATH') RETURNING *) {TOTAL} w; {TOTAL} t"
    )
    assert rows_in(pipe_into(latest, "stdin", cte)) == [[SUM], [SUM]]


def test_a_trigger_reads_its_pipe_and_its_variable(latest):
    setup = "CREATE TABLE t(i INT); CREATE TABLE u(i INT); CREATE TABLE seen(n INT, home TEXT);"
    trigger = "CREATE TRIGGER on_{0} AFTER INSERT ON {0} FOR EACH STATEMENT INSERT INTO {1};"
    setup += trigger.format("u", "seen SELECT count(*), getenv('HOME') FROM read_csv('/dev/stdin')")
    assert (
        latest.agent("my.db", "-c", setup + trigger.format("t", "u VALUES (1)"), stdin="1\n", route=HAND_OFF).returncode
        == 0
    )
    result = latest.agent("my.db", "-c", "INSERT INTO t FROM range(3); FROM seen", stdin="1\n2\n")
    assert rows_in(result) == [["2", str(latest.home)]]


def test_data_on_stdin_is_not_taken_for_the_script(box):
    result = box.agent("-cmd", f"{TOTAL} read_csv('/dev/stdin')", stdin="1\n2\n3\n")
    assert (rows_in(result), result.returncode) == ([["6"]], 0)


def test_a_summary_of_an_endless_pipe_needs_no_copy(latest):
    query = "SELECT count FROM (SUMMARIZE FROM read_csv('/dev/stdin') LIMIT 100)"
    assert rows_in(latest.shell(f'ulimit -f 100; yes 1,2 | duckdb -c "{query}"')) == [["100"], ["100"]]


@pytest.mark.parametrize("way", WAYS)
def test_duplicate_names_in_a_join_with_a_pipe(box, way):
    query = "SELECT * FROM (SELECT 2 column0, 5 column0_1) a JOIN read_csv('PATH') b ON a.column0 = b.column0"
    result = pipe_into(box, way, query, "-cmd", ".mode csv")
    assert result.stdout.splitlines() == ["column0,column0_1,column0", "2,5,2"]


def test_a_sequence_advances_once(box):
    result = box.agent("-c", "CREATE SEQUENCE s; SELECT count(*) FROM range(nextval('s')); SELECT currval('s')")
    assert rows_in(result) == [["1"], ["1"]]
