"""The time limit holds for each statement on every route, and so do the operator's other limits."""

import os
import random
from itertools import cycle

import pytest
from prepare import LATEST
from sandbox import HAND_OFF, commands, rows_in

ENDLESS = "SELECT count(*) FROM range(10000000000000) WHERE hash(range) = 1;"
AFTER = "COPY (SELECT 1) TO 'after.csv';"
# So many that a limit for the whole script, and not for each statement, would never be reached.
MANY = "SELECT 1 WHERE false;" * 200
LIMIT = {"DUCKDB_AGENT_TIMEOUT": "0.3", "ENDLESS": ENDLESS, "AFTER": AFTER, "MANY": MANY}


LONG_CALLS = [
    'duckdb -box -c "$MANY $ENDLESS $AFTER"',
    'duckdb -no-agent -c ".open o.db" -c "$MANY $ENDLESS" -c "$AFTER"',
    'duckdb -box :memory: ".open o.db" "$MANY $ENDLESS" "$AFTER"',
    'duckdb -box -safe -c "$ENDLESS"',
    "duckdb -box -f s.sql",
    "duckdb -box -echo < s.sql",
    '(echo "SELECT 1;"; sleep 0.5; cat s.sql) | duckdb -box',
    'echo "$ENDLESS" > i.sql; duckdb -box -init i.sql -c "$AFTER"',
]
# 2.0 has a limit of its own. The shim keeps it in the same way for both older releases, so they take turns.
ON_EACH = [(LATEST, call) for call in LONG_CALLS] + list(zip(cycle(["1.5.6", "1.4.4"]), LONG_CALLS, strict=False))


@pytest.mark.parametrize(("box", "call"), ON_EACH, indirect=["box"])
def test_a_long_statement_is_stopped(box, call):
    box.write("s.sql", ".open o.db\n" + MANY.replace(";", ";\n") + f"{ENDLESS}\n{AFTER}\n")
    result = box.shell(call, LIMIT, route=HAND_OFF)
    assert result.returncode == 1 and "exceeded maximum execution time" in result.stderr
    assert not (box.work / "after.csv").exists()


@pytest.mark.parametrize("box", [LATEST, "1.4.4"], indirect=True)
def test_what_was_committed_before_stays(box):
    script = f".open o.db\nCREATE TABLE t AS SELECT 7;\nBEGIN;\nDELETE FROM t;\n{ENDLESS}\nCOMMIT;\n"
    result = box.agent("-box", stdin=script, env={"DUCKDB_AGENT_TIMEOUT": "1"}, route=HAND_OFF)
    assert "hint: DUCKDB_AGENT_TIMEOUT allows a statement 1 s" in result.stderr
    assert box.ask_real("o.db", "FROM t") == ["7"]


@pytest.mark.parametrize(
    "call",
    [
        '(echo "SELECT 1;"; sleep 1.5; echo "$AFTER") | duckdb -box',
        'duckdb -box -c "SELECT 1" -c ".shell sleep 1.5" -c "$AFTER"',
    ],
)
def test_waiting_is_not_counted(box, call):
    result = box.shell(call, LIMIT | {"DUCKDB_AGENT_TIMEOUT": "0.7"}, route=HAND_OFF)
    assert result.returncode == 0 and (box.work / "after.csv").exists(), result.stderr


@pytest.mark.parametrize(
    "call",
    [
        'duckdb -box -c "$(cat s.sql)"',
        "(echo .open; cat s.sql) | duckdb -box",
        "duckdb -box -safe -f <(echo 'SELECT 1;'; sleep 0.3; head -6 s.sql) && touch after.csv",
    ],
)
def test_statements_do_not_add_up(box, call):
    if box.version == "1.4.4":
        pytest.skip("it has no sleep_ms")
    box.write("s.sql", "SELECT sleep_ms(300);\n" * 6 + AFTER)
    result = box.shell(call, {"DUCKDB_AGENT_TIMEOUT": "1"}, route=HAND_OFF)
    assert result.returncode == 0 and (box.work / "after.csv").exists(), result.stderr


def test_the_calls_own_limit_comes_first(latest):
    query = "SET max_execution_time = 0; SELECT sleep_ms(800)"
    assert latest.agent("-box", "-c", query, env=LIMIT, route=HAND_OFF).returncode == 0


def test_a_conversation_gets_each_answer_at_once(box):
    with box.start_agent("-quote", "-noheader", env={"DUCKDB_AGENT_TIMEOUT": "30"}, bufsize=0) as process:
        for number in (1, 2):
            process.stdin.write(b"SELECT\n%d;\n" % number)
            assert process.stdout.readline() == b"%d\n" % number
        process.stdin.close()
        assert process.wait(20) == 0


@pytest.mark.parametrize("box", [LATEST, "1.4.4"], indirect=True)
def test_the_limit_holds_after_the_shell_hands_over(box):
    script = f"(echo 'SELECT 1;'; sleep 1.5; echo .mode box; echo '{ENDLESS}') | duckdb"
    result = box.shell(script, {"DUCKDB_AGENT_TIMEOUT": "0.5"}, route=None)
    assert result.returncode == 1 and "exceeded maximum execution time" in result.stderr


PIECES = [
    *("SELECT 1;", "SELECT\n2; SELECT 3;", "SELECT 'a;\n.open\n';", "/* ;\n*/", "-- é", "# x", "", "  ", ";"),
    *("SELECT nope;", ".print hi", ".mode line", ".echo on", ".open", "SELECT $$\n;$$;\r", f"SELECT '{'x' * 70_000}';"),
]


def test_a_paced_script_does_what_it_does_unpaced(box):
    script = "\n".join([".open", *random.Random(0).choices(PIECES, k=60), "SELECT 'no end'"])
    ours = box.agent("-no-agent", "-list", stdin=script, env={"DUCKDB_AGENT_TIMEOUT": "60"}, route=HAND_OFF)
    direct = box.real("-list", stdin=script, env={"CLAUDECODE": "1"})
    assert (ours.stdout, ours.stderr, ours.returncode) == (direct.stdout, direct.stderr, direct.returncode)


def test_the_limit_reaches_through_a_wrapper_that_does_not_exec(box):
    box.write("wrapper/duckdb", f'#!/bin/sh\n{box.official} "$@"\nexit\n').chmod(0o755)
    env = LIMIT | {"DUCKDB_SHIM_REAL": f"{box.work}/wrapper/duckdb"}
    result = box.agent("-box", "-safe", "-c", ENDLESS, env=env, route=HAND_OFF)
    assert result.returncode == 1 and "exceeded maximum execution time" in result.stderr


@pytest.mark.parametrize("box", ["1.5.6", "1.4.4"], indirect=True)  # 2.0 keeps the time itself
def test_waiting_for_a_slow_reader_does_not_count_in_process(box):
    script = "duckdb -csv -c 'FROM range(200000)' | (sleep 4; wc -l)"
    assert box.shell(script, {"DUCKDB_AGENT_TIMEOUT": "3"}).stdout == "200001\n"


@pytest.mark.parametrize(
    ("box", "source"),
    [(LATEST, "read_csv('/dev/stdin')"), ("1.5.6", "'silent.csv'"), ("1.4.4", "read_csv('/dev/stdin')")],
    indirect=["box"],
)
def test_the_limit_ends_a_read_that_blocks(box, source):
    os.mkfifo(box.work / "silent.csv")
    process = box.start_agent("-c", "FROM range(300)", "-c", f"FROM {source}", env={"DUCKDB_AGENT_TIMEOUT": "1"})
    assert process.wait(60) == 1
    assert b"300 rows" in process.stdout.read() and b"exceeded maximum execution time" in process.stderr.read()


def test_reset_gives_the_operators_limits(box):
    settings = box.write("shim.toml", 'threads = 7\nmemory_limit = "300MiB"\ntimeout = 1')
    ask = "SELECT current_setting('threads'), current_setting('memory_limit')"
    steps = ["SET threads = 3; SET memory_limit = '1GiB'; SET max_execution_time = 0", ask]
    steps += ["RESET threads; RESET GLOBAL max_memory", ask, "SET worker_threads = DEFAULT; RESET memory_limit", ask]
    result = box.agent(
        *commands(*steps, "RESET max_execution_time", ENDLESS), env={"DUCKDB_SHIM_CONFIG": str(settings)}
    )
    assert rows_in(result) == [["3", "1.0 GiB"], ["7", "300.0 MiB"], ["7", "300.0 MiB"]]
    assert "exceeded maximum execution time" in result.stderr
