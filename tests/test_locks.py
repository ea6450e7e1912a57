"""A database that another process has open."""

import subprocess

import pytest
from sandbox import errors_in, rows_in

from shim.base.failure import Failure
from shim.engine import locks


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


@pytest.mark.parametrize("between", ["", "cat |", "grep -v nothing | cat |"])
def test_two_calls_in_one_pipeline_do_not_wait_for_each_other(box, between):
    box.ask_real("my.db", "CREATE TABLE t AS FROM range(200000)")
    writer, reader = "COPY t TO '/dev/stdout'", "SELECT count(*) FROM read_csv('/dev/stdin')"
    result = box.shell(f'duckdb my.db -c "{writer}" | {between} duckdb my.db -c "{reader}"')
    assert "same pipeline" in errors_in(result)[0]["hint"]


def test_another_programs_lock_on_the_folder_is_not_waited_for(latest, monkeypatch):
    monkeypatch.setattr(locks, "TURN_SECONDS", 1e9)
    with latest.start(["flock", ".", "cat"], bufsize=0) as holder:
        holder.stdin.write(b"held\n")
        assert holder.stdout.readline() == b"held\n"
        assert locks.when_unlocked(str(latest.work / "my.db"), lambda: "opened", print) == "opened"
        assert rows_in(latest.agent("my.db", "-c", "ATTACH 'a.db'; SELECT 1")) == [["1"]]
