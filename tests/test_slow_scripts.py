"""How fast a script arrives does not change what it does."""

import os
from threading import Timer

import pytest
from sandbox import Sandbox

from shim.base.flags import Invocation
from shim.script import needs, plan

# Each is run in-process. What follows the pause starts with a command that only the real CLI has.
SESSIONS = {
    "a write": ("DELETE FROM t WHERE a > 0;", "INSERT INTO t VALUES (7);"),
    "memory": (
        "ATTACH ':memory:' AS m; CREATE SCHEMA m.s; CREATE TABLE m.s.k AS FROM t; USE m.s; DELETE FROM my.t;",
        "INSERT INTO my.t SELECT a + 10 FROM k;",
    ),
    "temporary things": (
        """CREATE TEMP SEQUENCE n; CREATE TEMP TABLE k(a INT PRIMARY KEY, n INT DEFAULT nextval('n'));
        INSERT INTO k(a) FROM t; CREATE TEMP MACRO twice(x) AS x * 2; CREATE TEMP VIEW v AS SELECT twice(n) FROM k;
        DELETE FROM t;""",
        "INSERT OR IGNORE INTO k(a) VALUES (0), (50); INSERT INTO t FROM v;",
    ),
    "variables and settings": (
        """SET VARIABLE most = (SELECT max(a) FROM t); SET integer_division = true; DELETE FROM t;
        PREPARE p AS INSERT INTO t VALUES (?);""",
        "EXECUTE p(getvariable('most')); INSERT INTO t SELECT 7 / 2 * 2;",
    ),
    "a transaction": (
        "INSERT INTO t VALUES (5); BEGIN; DELETE FROM t WHERE a < 2; CREATE TEMP TABLE k AS FROM t;",
        "INSERT INTO t FROM k; COMMIT;",
    ),
    "a transaction that is rolled back": ("INSERT INTO t VALUES (5); BEGIN; DELETE FROM t;", "ROLLBACK;"),
    "an attached file": (
        "ATTACH 'other.db'; CREATE TABLE other.u AS FROM t; DELETE FROM t;",
        "INSERT INTO t FROM other.u;",
    ),
    "an output file": (".mode csv\n.headers off\n.output out.csv\nFROM t;", "SELECT 9;\n.output\n.print done"),
    "settings that change inside a transaction": (
        """CREATE SCHEMA x; CREATE TABLE x.t AS SELECT 1 a; USE x; PREPARE p AS INSERT INTO main.t SELECT 7 / 2;
        BEGIN; DELETE FROM t; EXECUTE p; USE main; SET integer_division = true; PREPARE p AS DELETE FROM t;""",
        "INSERT INTO t SELECT 7 / 2 + 10; COMMIT;",
    ),
    "things that rest on each other": (
        """CREATE TEMP TABLE k(a INT, c INT AS (a + 1), "d e" INT AS (a), z INT); INSERT INTO k VALUES (5, 7);
        CREATE TEMP VIEW v AS FROM k; CREATE TEMP MACRO m() AS TABLE FROM v; CREATE TEMP TABLE gone(a INT);
        PREPARE p AS FROM gone; CREATE TEMP VIEW w AS FROM gone; DROP VIEW w; DROP TABLE gone;""",
        "INSERT INTO t SELECT c * z FROM m();",
    ),
    "rowids": (
        """CREATE TABLE b AS SELECT range a FROM range(250000); CHECKPOINT; DELETE FROM b WHERE a < 130000 OR a % 2 = 1;
        INSERT INTO t SELECT min(rowid) FROM b;""",
        "INSERT INTO t SELECT min(rowid) FROM b;",
    ),
    "an error": (".bail off\nSELECT nope;\nDELETE FROM t;", "INSERT INTO t VALUES (1);"),
}


def converse(box, first, rest, *arguments, meanwhile=lambda: None):
    """Send the rest once the first part has been answered."""
    process = box.start_agent(*arguments, env={"DUCKDB_SHIM_DEBUG": "1"}, bufsize=0)
    signal = (
        "COPY (SELECT 'ready') TO '/dev/stdout' (FORMAT csv, HEADER false);" if ".output" in first else ".print ready"
    )
    process.stdin.write(f"{first}\n{signal}\n".encode())
    assert b"ready\n" in iter(process.stdout.readline, b"")
    meanwhile()
    stdout, stderr = process.communicate(rest.encode(), timeout=60)
    assert b"route: in-process" in stderr
    return process.returncode, stdout.decode(), stderr.decode()


@pytest.mark.parametrize("name", SESSIONS)
def test_the_real_cli_takes_over_the_session(box, tmp_path, name):
    first, rest = SESSIONS[name]
    rest = f".system touch marker\n{rest}\n"
    other = Sandbox(tmp_path / "real", box.version)
    for each in (box, other):
        each.ask_real("my.db", "CREATE TABLE t AS SELECT range::INT a FROM range(3)")
    status, stdout, stderr = converse(box, first, rest, "my.db")
    real = other.real("my.db", stdin=f"{first}\n{rest}")
    assert (status, stderr if "needs" in stderr else "", "done" in stdout) == (
        real.returncode,
        "",
        "done" in real.stdout,
    )
    assert box.ask_real("my.db", "FROM t ORDER BY a") == other.ask_real("my.db", "FROM t ORDER BY a")
    files = [
        {path.name: path.read_bytes() for path in each.work.iterdir() if ".db" not in path.name}
        for each in (box, other)
    ]
    assert files[0] == files[1] and "marker" in files[0]
    assert not list(box.tmp.glob("*/scratch-*"))


def test_a_database_in_memory_or_over_a_data_file_is_carried_over(box):
    box.write("a.csv", "x\n5\n")
    for arguments, source in (([], "'a.csv'"), (["a.csv"], "file")):
        status, stdout, _ = converse(box, f"CREATE TABLE k AS FROM {source};", ".mode quote\nFROM k;\n", *arguments)
        assert (status, stdout) == (0, "'x'\n5\n")


def test_an_import_after_a_pause(box):
    box.ask_real("my.db", "CREATE TABLE t AS SELECT 0 a")
    box.write("a.csv", "a\n1\n2\n")
    assert converse(box, "DELETE FROM t;", ".import --csv --skip 1 a.csv t\n", "my.db")[0] == 0
    assert box.ask_real("my.db", "FROM t") == ["1", "2"]


def test_the_guard_holds_on_both_sides_of_the_hand_over(box):
    box.ask_real("my.db", "CREATE TABLE t AS FROM range(3)")
    for first, rest in (("SELECT nope;", ".mode box\n"), ("SELECT 1;", ".mode box\nSELECT nope;\n")):
        assert converse(box, first, f"{rest}DELETE FROM t;\n", "my.db")[0] == 1
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["3"]


@pytest.mark.parametrize(
    "work",
    [
        "INSERT INTO t(a) VALUES (2);",
        "SET VARIABLE n = 2;",
        "CREATE TABLE u AS SELECT uuid(); FROM u;",
        "CREATE TEMP TABLE k AS SELECT rowid FROM t;",
    ],
)
def test_a_transaction_that_could_come_out_otherwise_is_rolled_back_and_said_so(box, work):
    table = "CREATE TABLE t(a INT, id INT DEFAULT nextval('s'))"
    box.ask_real("my.db", f"CREATE SEQUENCE s; {table}; INSERT INTO t VALUES (1, 0)")
    status, _, stderr = converse(box, f"BEGIN; DELETE FROM t; {work}", ".mode box\nCOMMIT;\n", "my.db")
    assert status == 1 and "needs the real DuckDB CLI" in stderr and "rolled back" in stderr
    assert box.ask_real("my.db", "SELECT a FROM t") == ["1"]


def test_a_file_that_has_changed_is_not_read_again(latest):
    latest.ask_real("my.db", "CREATE TABLE t(a INT)")
    batch = latest.write("a.csv", "a\n7\n")
    first, rest = "BEGIN; INSERT INTO t FROM 'a.csv';", ".mode box\nCOMMIT;\n"
    status, _, stderr = converse(latest, first, rest, "my.db", meanwhile=lambda: batch.write_text("a\n88\n"))
    assert status == 1 and "changed" in stderr and latest.ask_real("my.db", "FROM t") == []


def test_a_shim_that_waits_for_the_lock_does_not_get_between(latest):
    latest.ask_real("my.db", "CREATE TABLE t(a INT)")
    waiters = []

    def start_waiting():
        waiters.append(latest.start_agent("my.db", "-c", "INSERT INTO t SELECT max(a) + 1 FROM t"))
        assert b"waiting" in waiters[0].stderr.readline()

    rest = ".mode box\nINSERT INTO t VALUES (2);\n"
    assert converse(latest, "INSERT INTO t VALUES (1);", rest, "my.db", meanwhile=start_waiting)[0] == 0
    waiters[0].communicate()
    assert latest.ask_real("my.db", "FROM t") == ["1", "2", "3"]


def test_currval_is_right_or_an_error(box):
    first = "CREATE SEQUENCE s; CREATE TABLE t AS SELECT nextval('s') a;"
    status = converse(box, first, ".mode box\nINSERT INTO t VALUES (currval('s'));\n", "my.db")[0]
    assert (status, box.ask_real("my.db", "FROM t")) in ((0, ["1", "1"]), (1, ["1"]))


def test_writes_are_held_back_while_the_rest_may_be_on_its_way(latest, monkeypatch):
    monkeypatch.setattr(plan, "HOLD_SECONDS", 60)
    for first, is_whole in ((b"BEGIN;\nDELETE FROM t;\n", True), (b"DELETE FROM t;\nFROM t;\n", False)):
        read_end, write_end = os.pipe()
        os.write(write_end, first)
        if is_whole:
            Timer(0.3, lambda end=write_end: (os.write(end, b".mode box\n"), os.close(end))).start()
        arguments = Invocation(["-init", os.devnull, "-f", f"/dev/fd/{read_end}"])
        made = plan.make_plan(arguments, {}, latest.version, read_stdin=False)
        assert (made.is_whole, bool(needs.first_need(made))) == (is_whole, is_whole)


def test_a_script_that_writes_its_own_next_part(box):
    script = ".mode list\n.headers off\n.once next.sql\nSELECT '.mode quote';\n.read next.sql\nFROM k;\n"
    box.write("main.sql", script)
    result = box.agent("-c", "CREATE TABLE k AS SELECT 'a'", "-f", "main.sql", "-c", "SELECT 'b'")
    assert (result.stdout, result.returncode) == ("'a'\n'b'\n", 0)


def test_a_slow_script_on_a_descriptor(box):
    script = "echo 'CREATE TABLE k AS SELECT 5;'; sleep 2.5; printf '.headers off\\n.mode quote\\nFROM k;\\n'"
    assert box.shell(f"duckdb -f <({script}) -c 'SELECT 6'", route=None).stdout == "5\n6\n"


@pytest.mark.parametrize(
    "first",
    [
        """CREATE TABLE t(a INT); CREATE TABLE u(a INT);
        CREATE TRIGGER g AFTER INSERT ON t FOR EACH STATEMENT DELETE FROM u;""",
        "CREATE TEMP TABLE t(a INT); COMMENT ON COLUMN t.a IS 'in cents';",
        "CREATE TEMP VIEW v AS SELECT 1; ALTER VIEW v RENAME TO w;",
        "SET VARIABLE n = 1; PREPARE p AS SELECT getvariable('n'); SET VARIABLE n = 2;",
    ],
)
def test_what_would_not_arrive_whole_stops_the_script(latest, first):
    status, stdout, stderr = converse(latest, first, ".mode box\nSELECT 'went on';\n")
    assert (status, stdout) == (1, "") and "cannot be carried over" in stderr


def test_the_tables_of_a_hand_over_that_was_killed_are_swept(latest):
    left = latest.tmp / f"duckdb-shim-undo-{os.geteuid()}" / "scratch-1-1"
    left.parent.mkdir(0o700)
    left.mkdir()
    latest.agent("-c", "SELECT 1")
    assert not left.exists()


def test_a_write_after_a_late_hand_over_and_a_closed_pipe_is_not_lost_in_silence(latest):
    script = "echo 'FROM range(200000);'; sleep 1; printf '.mode box\\nSELECT 1;\\nCREATE TABLE t(a INT);\\n'"
    assert "was not run" in latest.shell(f"({script}) | duckdb my.db | head -1", route=None).stderr
