"""A signal cancels the statement, and costs nothing that was committed."""

import os
import signal

import pytest
from sandbox import PYTHON, commands

from shim.admin.launchers import shim_launcher
from shim.real.find import Recorded

ENDLESS = "SELECT count(*) FROM range(100000000000) WHERE hash(range) = 1"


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


def test_an_interrupt_while_the_shim_loads_leaves_no_traceback(latest):
    latest.write(
        "slow/shim/__init__.py", "import os, signal, time\nos.kill(os.getpid(), signal.SIGINT)\ntime.sleep(60)"
    )
    latest.shim.write_bytes(shim_launcher(PYTHON, [str(latest.work / "slow")], Recorded()))
    result = latest.agent("-c", "SELECT 1", route=None)
    assert (result.returncode, result.stderr) == (1, "")
