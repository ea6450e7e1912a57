"""A write is never lost, repeated or cut short; and the file stays the real binary's."""

import os
import signal
import subprocess

import pytest
from sandbox import commands, errors_in, notes_in, rows_in

from shim.engine import locks
from shim.failure import Failure

ROWS = 1_200_000
SETUP = f"CREATE TABLE t(i BIGINT); CREATE SEQUENCE s; CREATE VIEW v AS SELECT nextval('s') FROM range({ROWS});"
STATE = "SELECT (SELECT count(*) FROM t) + nextval('s') - 1"
ENDLESS = "SELECT count(*) FROM range(100000000000) WHERE hash(range) = 1"
WRITES = [
    f"INSERT INTO t FROM range({ROWS}) RETURNING i",
    f"BEGIN; INSERT INTO t FROM range({ROWS}) RETURNING i; COMMIT",
    f"SELECT nextval('s') FROM range({ROWS})",
    "FROM v",
    f"BEGIN; INSERT INTO t FROM range({ROWS}); FROM t; COMMIT",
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


def start_and_wait(box, *texts):
    """Returns once everything before the last text has run."""
    process = box.start_agent("my.db", *commands(*texts[:-1], ".print ready", texts[-1]))
    assert process.stdout.readline() == b"ready\n"
    return process


def test_after_sigkill_the_committed_rows_are_there(box):
    process = start_and_wait(box, "CREATE TABLE t AS FROM range(1000)", "INSERT INTO t FROM range(100000000000)")
    assert process.stderr.readline().startswith(b"duckdb agent mode on")
    assert any(line.startswith(b"estimate") for line in iter(process.stderr.readline, b""))
    process.kill()
    process.communicate()
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["1000"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 1), (signal.SIGTERM, -15), (signal.SIGHUP, -1)])
def test_a_signal_cancels_the_query_and_closes_the_database(box, number, status):
    process = start_and_wait(box, "CREATE TABLE t AS FROM range(3)", f"{ENDLESS}; DELETE FROM t")
    assert any(line.startswith(b"estimate") for line in iter(process.stderr.readline, b""))
    process.send_signal(number)
    errors = process.communicate(timeout=60)[1].decode()
    assert process.returncode == status
    assert errors.count('{"exception_type":"INTERRUPT"') == 1 and "Traceback" not in errors
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["3"]


def test_a_signal_ends_a_read_that_blocks(box):
    os.mkfifo(box.work / "silent.csv")
    process = start_and_wait(box, "FROM 'silent.csv'")
    with open(box.work / "silent.csv", "w"):
        process.terminate()
        assert b'"INTERRUPT"' in process.communicate(timeout=60)[1]
    assert process.returncode in (-15, 143)


def test_an_ignored_signal_stays_ignored(latest):
    process = latest.start(["nohup", latest.shim], {"CLAUDECODE": "1"}, bufsize=0)
    process.stdin.write(b".print ready\n")
    assert process.stdout.readline() == b"ready\n"
    process.send_signal(signal.SIGHUP)
    assert process.communicate(b".print alive\n")[0] == b"alive\n" and process.returncode == 0


def test_eight_parallel_callers_all_succeed(box):
    script = "CREATE TABLE IF NOT EXISTS t(i INT); INSERT INTO t VALUES ({})"
    processes = [box.start_agent("new.db", "-c", script.format(n)) for n in range(8)]
    outcomes = [(process.communicate()[1], process.returncode) for process in processes]
    assert [status for _, status in outcomes] == [0] * 8, outcomes
    assert box.ask_real("new.db", "SELECT count(*), sum(i) FROM t") == ["8|28"]


@pytest.mark.parametrize("arguments", [["my.db", "-c", "FROM t"], ["-c", "ATTACH 'my.db'; FROM my.t"]])
def test_waits_for_a_lock_and_says_for_whom(box, arguments):
    holder = box.start([box.official, "my.db", "-list", "-noheader"], bufsize=0)
    holder.stdin.write(b"CREATE TABLE t AS SELECT 7; COPY (SELECT 1) TO '/dev/stderr' (FORMAT csv, HEADER false);\n")
    assert holder.stderr.readline() == b"1\n"
    waiter = box.start_agent(*arguments)
    note = next(line for line in iter(waiter.stderr.readline, b"") if line.startswith(b"note"))
    assert f"duckdb (PID {holder.pid})".encode() in note
    holder.communicate()
    assert waiter.communicate()[0].endswith(b"| 7 |\n")


def test_a_file_with_a_writer_is_not_even_tried(latest, monkeypatch):
    """DuckDB 2.0 would read its header, and might then get the lock and write over the other's commit."""
    holder = latest.start_agent("my.db", bufsize=0)
    holder.stdin.write(b".print ready\n")
    assert holder.stdout.readline() == b"ready\n"
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0)
    with pytest.raises(Failure, match=f"PID {holder.pid}"):
        locks.when_unlocked(str(latest.work / "my.db"), lambda: "opened", print)
    holder.communicate()
    assert locks.when_unlocked(str(latest.work / "my.db"), lambda: "opened", print) == "opened"


def test_gives_up_on_a_lock_naming_the_holder(monkeypatch):
    def locked():
        raise Failure("IO", f'Could not set lock on file "x": Conflicting lock is held in y (PID {sleeper.pid})')

    monkeypatch.setattr(locks, "WAIT_SECONDS", 0)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as sleeper, pytest.raises(Failure) as failure:
        locks.when_unlocked("x", locked, print)
    assert failure.value.fields["hint"].startswith(f"cat (PID {sleeper.pid}) still has the file open")


def test_a_failed_write_of_output_is_a_failure(box):
    for command in ("duckdb -c 'SELECT 1' > /dev/full", "duckdb -c '.once /dev/full' -c 'SELECT 1'"):
        result = box.shell(command)
        assert (result.returncode, errors_in(result)[0]["errno"]) == (1, "28")


def test_counts_of_rows_written(box):
    script = """CREATE TABLE t AS FROM range(5); CREATE TABLE u(i INT); INSERT INTO t VALUES (9);
        UPDATE t SET range = 1 WHERE false; WITH n AS (SELECT 3 v) DELETE FROM t WHERE range < (FROM n);
        MERGE INTO u USING t ON i = range WHEN NOT MATCHED THEN INSERT VALUES (range); COPY t TO 'o.csv'"""
    counts = ["CREATE TABLE AS 5", "INSERT 1", "UPDATE 0", "DELETE 3", "MERGE 3", "COPY 3"]
    assert notes_in(box.agent("-c", script)) == [f"{count} rows" for count in counts]


def test_a_long_script_has_its_counts_summed(box):
    script = "CREATE TABLE t(i INT);\n" + "INSERT INTO t VALUES (1), (2);\n" * 300 + "DELETE FROM t;\n"
    assert notes_in(box.agent(stdin=script)) == ["INSERT 600 rows in 300 statements", "DELETE 600 rows"]
    assert len(notes_in(box.agent(stdin=script.replace("(2);", "(2); SELECT 1;")))) <= 12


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
    assert notes_in(result) == ["CREATE TABLE AS 3 rows"] and "0 rows" in result.stdout
