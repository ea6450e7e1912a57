"""The log: one private line for each of an agent's calls, with nothing of the user's, and never in the way."""

import fcntl
import json
import os
import signal
from concurrent.futures import ProcessPoolExecutor

import pytest
from machine import WRONG_ANSWER
from prepare import ROOT
from sandbox import HAND_OFF, commands, rows_in

from shim.base import log


@pytest.fixture
def path(latest):
    path = latest.home / "state" / "calls.jsonl"
    latest.env["DUCKDB_SHIM_CONFIG"] = str(latest.write("settings.toml", f'log = "{path}"\n'))
    return path


def calls_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_what_a_line_says(latest, path):
    result = latest.agent(*commands("FROM range(1500)", WRONG_ANSWER, "SELECT getdate()"))
    (call,) = calls_in(path)
    assert 0 < call.pop("seconds") < 120 and call.pop("time").endswith("Z") and len(call.pop("hints")) == 1
    assert call.pop("bytes_shown") == len(result.stdout.encode())
    whole = latest.agent(*commands(".maxrows -1", ".maxbytes 0", "FROM range(1500)"))
    assert call.pop("bytes_left_out") == pytest.approx(len(whole.stdout) - len(result.stdout), rel=0.1)
    assert call == {
        **{"version": 1, "agent": "claude-code", "reader": "agent", "route": "in-process", "reason": "", "status": 1},
        **{"rows_shown": 41, "rows_left_out": 1460, "errors": ["Catalog"], "checks": ["not-in-null"], "copies": ""},
    }
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    page = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in calls_in(path)[0] if f"`{name}`" not in page] == []


def test_every_route_has_its_line_and_stats_reads_them(latest, path):
    latest.agent("-csv", "-c", "FROM range(3)")
    latest.agent("-c", ".shell true", route=HAND_OFF)
    latest.agent("-no-agent", "-c", "SELECT 1", route=HAND_OFF)
    latest.shell("duckdb -csv -c 'FROM range(9000000)' | head -1")
    calls = calls_in(path)
    assert [call["reason"] for call in calls] == ["", "command .shell", "no-agent", ""]
    assert (calls[0]["rows_shown"], calls[0]["status"], calls[3]["status"]) == (3, 0, 141)
    summary = json.loads(latest.run([latest.admin, "stats", "--json"]).stdout)
    assert (summary["routes"], summary["skipped_lines"]) == ({"in-process": 2, "hand-off": 2}, 0)


def test_a_call_that_is_killed_has_its_line(latest, path):
    process = latest.start_agent(*commands("SELECT 1", "SELECT sum(hash(range)) FROM range(10000000000000)"))
    process.stdout.readline()
    process.terminate()
    process.communicate()
    assert [call["status"] for call in calls_in(path)] == [128 + signal.SIGTERM]


def test_nothing_of_the_users_gets_in(latest, path):
    latest.write("secret.csv", "secret\n1\nsecret,secret\n")
    calls = [
        ["secret.db", "SELECT 'secret' AS secret", "SELECT error('secret')"],
        *(["-c", text] for text in ("FROM 'secret.csv'", "SELECT secret()", ".secret", ".mode secret", "LOAD secret")),
        *(
            ["-c", text]
            for text in (
                ".read secret.sql",
                ".open secret://secret",
                ".timer secret",
                "SET secret = 1",
                ".read '|echo secret'",
                ".shell echo secret",
            )
        ),
        *([flag, "-c", "SELECT 1"] for flag in ("-secret", "--init=secret")),
        *(["-csv", "-c", text] for text in (".secret", ".mode secret", ".help secret", "EXPLAIN FROM secret")),
        ["-storage-version", "secret", "-c", "SELECT 1"],
    ]
    for arguments in calls:
        latest.agent(*arguments, route=None)
    assert len(calls_in(path)) == len(calls) and "secret" not in path.read_text().lower()


@pytest.mark.parametrize("kind", ["pipe", "link", "folder", "file for a folder", "no room"])
def test_a_log_that_cannot_be_written_changes_nothing(latest, path, kind):
    expected = latest.shell("duckdb -c 'SELECT 1'; duckdb -no-agent -c 'SELECT 2'", route=None)
    other = latest.write("other", "")
    path.unlink()
    script = {
        "pipe": f"mkfifo {path}",
        "link": f"ln -s {other} {path}",
        "folder": f"mkdir {path}",
        "file for a folder": f"rmdir {path.parent}; touch {path.parent}",
        "no room": "ulimit -f 0",
    }[kind]
    result = latest.shell(f"{script}; duckdb -c 'SELECT 1' && duckdb -no-agent -c 'SELECT 2'", route=None)
    assert (result.stdout, result.returncode, other.read_text()) == (expected.stdout, 0, "")
    assert ("warn  log: " in latest.run([latest.admin, "doctor"]).stdout) == (kind != "no room")


def test_a_held_lock_neither_stalls_a_call_nor_lets_the_log_grow_for_ever(latest, path):
    path.parent.mkdir()
    with path.open("wb") as file:
        file.truncate(2 * log.FULL_BYTES)
        fcntl.flock(file, fcntl.LOCK_EX)
        assert rows_in(latest.agent("-c", "SELECT 1")) == [["1"]]
        assert path.stat().st_size == 2 * log.FULL_BYTES
    latest.agent("-c", "SELECT 1")
    assert len(calls_in(path)) == 1


def write_lines(path, first, count):
    for number in range(first, first + count):
        entry = log.Entry(path, 'an "agent"\n')
        entry.rows_shown = number
        entry.write(0)


def test_parallel_callers_lose_no_line_as_the_log_is_set_aside(tmp_path):
    path, older = tmp_path / "calls", tmp_path / "calls.1"
    path.write_text(" " * (log.FULL_BYTES - 200_000))
    with ProcessPoolExecutor(8) as pool:
        list(pool.map(write_lines, [str(path)] * 8, range(0, 2000, 250), [250] * 8))
    assert sorted(call["rows_shown"] for call in calls_in(older) + calls_in(path)) == list(range(2000))
    assert sorted(os.listdir(tmp_path)) == ["calls", "calls.1"] and older.stat().st_size < log.MOST_BYTES
