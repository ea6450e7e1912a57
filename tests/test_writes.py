"""A write is never lost, repeated or cut short; and the file stays the real binary's."""

import os

import pytest
from sandbox import errors_in, notes_in, rows_in

ROWS = 1_200_000
SETUP = f"CREATE TABLE t(i BIGINT); CREATE SEQUENCE s; CREATE VIEW v AS SELECT nextval('s') FROM range({ROWS});"
STATE = "SELECT (SELECT count(*) FROM t) + nextval('s') - 1"
WRITES = [
    f"INSERT INTO t FROM range({ROWS}) RETURNING i",
    f"BEGIN; INSERT INTO t FROM range({ROWS}) RETURNING i; COMMIT",
    f"SELECT nextval('s') FROM range({ROWS})",
    "FROM v",
    f"BEGIN; INSERT INTO t FROM range({ROWS}); FROM t; COMMIT",
    f"FROM range(100000); SELECT max(nextval('s')) FROM range({ROWS})",
    "FROM range(100000); SELECT count(*) FROM v WHERE hash(COLUMNS(*)) > 0",
    f"FROM range(100000); INSERT INTO t FROM range({ROWS})",
]


@pytest.mark.parametrize("statement", WRITES)
@pytest.mark.parametrize("reader", ["", "| head -1"])
def test_a_cap_or_a_closed_pipe_costs_no_write(box, statement, reader):
    box.ask_real("my.db", SETUP)
    result = box.shell(f'duckdb my.db -c "{statement}" {reader}')
    assert box.ask_real("my.db", STATE) == [str(ROWS)], result.stderr
    assert not errors_in(result)


@pytest.mark.parametrize("reader", ["", "| head -1"])
def test_a_writing_cte(latest, reader):
    statement = f"WITH w AS (INSERT INTO t FROM range({ROWS}) RETURNING i) FROM w"
    latest.shell(f'duckdb my.db -c "{SETUP} BEGIN; {statement}; COMMIT" {reader}')
    assert latest.ask_real("my.db", STATE) == [str(ROWS)]


def test_a_closed_pipe_costs_a_script_on_stdin_no_write(box):
    (box.home / ".duckdbrc").write_text("SET threads = 1;\n")
    box.shell("printf 'FROM range(100000);\\nCREATE TABLE t AS SELECT 1;\\n' | duckdb my.db | head -1")
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["1"]


def test_a_closed_pipe_ends_a_call_that_only_reads(box):
    result = box.shell("duckdb -c 'FROM range(100000000000)' | head -1; echo ${PIPESTATUS[0]}")
    assert result.stdout == "| range:BIGINT |\n141\n"
    assert box.shell("yes 'SELECT 1 a;' | duckdb | head -1").stdout == "| a:INTEGER |\n"


def test_the_file_opens_in_the_real_binary_and_has_its_format(box):
    script = "CREATE TABLE t AS SELECT range AS i, {'a': [range]} AS s FROM range(5000); CREATE INDEX x ON t(i)"
    box.agent("ours.db", "-c", script)
    box.ask_real("real.db", script)
    query = "SELECT sum(i), sum(s.a[1]), (SELECT tags FROM duckdb_databases() WHERE path IS NOT NULL) FROM t"
    assert box.ask_real("ours.db", query) == box.ask_real("real.db", query)
    assert sorted(os.listdir(box.work)) == ["ours.db", "real.db"]


def test_a_failed_write_of_output_is_a_failure(box):
    for command in ("duckdb -c 'SELECT 1' > /dev/full", "duckdb -c '.once /dev/full' -c 'SELECT 1'"):
        result = box.shell(command)
        assert (result.returncode, errors_in(result)[0]["errno"]) == (1, "28")


def test_counts_of_rows_written(box):
    script = """CREATE TABLE t AS FROM range(5); CREATE TABLE u(i INT); INSERT INTO t VALUES (9);
        UPDATE t SET range = 1 WHERE false; WITH n AS (SELECT 3 v) DELETE FROM t WHERE range < (FROM n);
        MERGE INTO u USING t ON i = range WHEN NOT MATCHED THEN INSERT VALUES (range); COPY t TO 'o.csv'"""
    counts = ["CREATE t: 5", "INSERT t: 1", "UPDATE t: 0", "DELETE t: 3", "MERGE u: 3", "COPY t: 3"]
    assert [note.partition(";")[0] for note in notes_in(box.agent("my.db", "-c", script))] == [
        f"{count} rows" for count in counts
    ]


def test_a_long_script_has_its_counts_summed(box):
    script = "CREATE TABLE t(i INT);\n" + "INSERT INTO t VALUES (1), (2);\n" * 300 + "DELETE FROM t;\n"
    assert notes_in(box.agent("a.db", stdin=script)) == [
        "DELETE t: all 600 rows; duckdb-shim undo restores them",
        "INSERT t: 600 rows in 300 statements",
    ]
    assert len(notes_in(box.agent("b.db", stdin=script.replace("(2);", "(2); SELECT 1;")))) <= 12
    many = "".join(f"CREATE TABLE t{number} AS FROM range(2);" for number in range(40))
    assert notes_in(box.agent("my.db", "-c", many)) == ["CREATE 80 rows in 40 statements"]


def test_an_open_transaction_is_rolled_back_and_said_so(box):
    result = box.agent("my.db", "-c", "CREATE TABLE t(i INT); BEGIN; INSERT INTO t VALUES (1)")
    assert "rolled back" in notes_in(result)[-1]
    assert rows_in(box.agent("my.db", "-c", "BEGIN; SELECT count(*) FROM t; COMMIT")) == [["0"]]
    assert not notes_in(box.agent("my.db", "-c", "BEGIN; ROLLBACK"))


@pytest.mark.parametrize(
    "call", [["shpo.duckdb", "-c", "FROM t"], ["-c", "ATTACH 'shpo.duckdb'"], ["-c", ".open shpo.duckdb"]]
)
def test_a_database_created_by_a_typo(box, call):
    assert not notes_in(box.agent("shop.duckdb", "-c", "CREATE TABLE t(i INT)"))
    assert notes_in(box.agent(*call)) == [
        "shpo.duckdb did not exist, so it was created, empty; did you mean shop.duckdb?"
    ]


def test_a_write_inside_with_gets_no_false_count(latest):
    result = latest.agent("-c", "CREATE TABLE t AS FROM range(3); WITH d AS (DELETE FROM t) SELECT 42; FROM t")
    assert notes_in(result) == ["CREATE t: 3 rows"] and "0 rows" in result.stdout


def test_a_closed_pipe_hides_no_error_from_a_later_write(box):
    box.ask_real("my.db", "CREATE TABLE t AS SELECT 1")
    query = "SELECT CASE WHEN range < 900000 THEN range ELSE error('bad') END FROM range(990000)"
    assert errors_in(box.shell(f'duckdb my.db -c "{query}" -c "DELETE FROM t" | head -1'))
    assert box.ask_real("my.db", "FROM t") == ["1"]


def test_a_commit_that_rolls_back_says_so(box):
    script = ".bail off\nCREATE TABLE t AS SELECT 1;\nBEGIN;\nDELETE FROM t;\nSELECT error('x');\nCOMMIT;\nFROM t;"
    result = box.agent(stdin=script)
    assert "COMMIT rolled all of it back" in result.stderr and rows_in(result) == [["1"]]


def test_a_closed_pipe_does_not_cost_a_setval(latest):
    latest.ask_real("my.db", "CREATE SEQUENCE s")
    latest.shell("duckdb my.db -c 'FROM range(100000)' -c \"SELECT setval('s', 100)\" | head -1")
    assert latest.ask_real("my.db", "SELECT nextval('s')") == ["101"]


def test_a_closed_pipe_costs_a_slow_script_no_write(box):
    script = "echo 'FROM range(100000);'; sleep 0.5; yes 'SELECT 1;' | head -150; echo 'CREATE TABLE t AS SELECT 1;'"
    box.shell(f"({script}) | duckdb my.db | head -1")
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["1"]


@pytest.mark.parametrize("write", ["EXPLAIN ANALYZE CREATE TABLE t AS FROM range(5)", "CREATE SEQUENCE s"])
def test_a_database_that_was_written_to_is_not_called_empty(box, write):
    assert not [note for note in notes_in(box.agent("new.db", "-c", write)) if "empty" in note]


def test_a_checkpoint_that_fails_at_the_end_is_reported(box):
    box.ask_real("my.db", "CREATE TABLE t(a TEXT); CREATE TABLE u AS SELECT md5(range::TEXT) FROM range(200000)")
    blocks = (box.work / "my.db").stat().st_size // 1024
    write = "INSERT INTO t SELECT md5(range::TEXT) FROM range(60000)"
    result = box.shell(f"trap '' XFSZ; ulimit -f {blocks}; duckdb my.db -c '{write}'")
    assert "committed, but only in" in result.stderr and "my.db.wal" in result.stderr and result.returncode == 0
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["60000"]
