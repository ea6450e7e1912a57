"""Every key holds on every route that an agent's call can take, and for nobody else."""

import json
import os
import subprocess

import pytest
from machine import PRIVATE_ETC, WRONG_ANSWER
from sandbox import HAND_OFF, IN_PROCESS, commands, notes_in, rows_in
from trees import run_under

# Arguments that put a call on each route.
ROUTES = {
    "plain": ([], IN_PROCESS),
    "format flag": (["-csv"], IN_PROCESS),
    "init file": (["-init", "init.sql"], IN_PROCESS),
    "no-agent": (["-no-agent"], HAND_OFF),
    "real-only format": (["-html"], HAND_OFF),
    "real-only command": (["-init", "init.sql", "-cmd", ".mode html"], HAND_OFF),
}
on_every_route = pytest.mark.parametrize("route", ROUTES)
ENDLESS = "SELECT count(*) FROM range(10000000000000) WHERE hash(range) = 1"


def configure(box, text):
    box.write("init.sql", "SET preserve_insertion_order = true;\n")
    path = box.home / ".config" / "duckdb-shim.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def call(box, route, *arguments, may_refuse=False, **options):
    flags, taken = ROUTES[route]
    return box.agent(*flags, *arguments, route=None if may_refuse else taken, **options)


def protect(box):
    """Make `kept.db` and turn read_only on. Returns a test that no database has changed or appeared since."""
    box.ask_real("kept.db", "CREATE TABLE t AS SELECT 4242 a")
    configure(box, "read_only = true")

    def databases():
        return {path.name: path.read_bytes() for path in box.work.glob("*.db*")}

    before = databases()
    return lambda: databases() == before


@on_every_route
def test_the_engines_limits_hold_until_the_call_changes_them(box, route):
    configure(box, 'threads = 7\nmemory_limit = "300MiB"')
    ask = "SELECT current_setting('threads') || ' of ' || current_setting('memory_limit') AS limits"
    result = call(box, route, *commands(ask, ".open other.db", ask, "SET threads = 5", ask))
    assert (result.stdout.count("7 of 300.0 MiB"), result.stdout.count("5 of 300.0 MiB")) == (2, 1), result.stderr


@on_every_route
def test_timeout(box, route):
    configure(box, "timeout = 0.2")
    result = call(box, route, *commands(ENDLESS, "COPY (SELECT 1) TO 'after.csv'"))
    assert result.returncode == 1 and "time" in result.stderr.lower() and not (box.work / "after.csv").exists()


def test_the_caps_cut_only_the_table_that_a_model_reads(box):
    configure(box, "max_rows = 10\nmax_cell_width = 20")
    query = "SELECT repeat('x', 120) a FROM range(100)"
    for route in ("plain", "init file"):
        result = call(box, route, "-c", query)
        assert "of 100 rows" in result.stdout and result.stdout.count("x" * 20 + "…(+100 chars)") == 10
    for route in ("format flag", "real-only format"):
        assert call(box, route, "-c", query).stdout.count("x" * 120) == 100
    assert box.shell(f'duckdb -c "{query}" > out; cat out').stdout.count("x" * 120) == 100
    assert box.agent(*commands(".maxrows -1", ".maxcellwidth 0", ".maxbytes 0", query)).stdout.count("x" * 120) == 100


def test_the_caps_can_be_lowered_and_lifted(latest):
    configure(latest, "max_bytes = 400")
    assert len(latest.agent("-c", "FROM range(900)").stdout) < 800
    configure(latest, "max_rows = -1\nmax_bytes = 0")
    assert len(rows_in(latest.agent("-c", "FROM range(9000)"))) == 9000


@pytest.mark.parametrize(("value", "is_on"), [("false", False), ('["not-in-null"]', False), ('["nan"]', True)])
def test_checks(latest, value, is_on):
    configure(latest, f"checks = {value}")
    for route in ("plain", "format flag"):
        assert bool(notes_in(call(latest, route, "-c", WRONG_ANSWER))) == is_on


@on_every_route
def test_read_only_by_argument(box, route):
    is_intact = protect(box)
    harmless = ("CREATE TEMP TABLE own AS FROM t", "COPY own TO 'export.csv'", "FROM own")
    assert "4242" in call(box, route, "kept.db", *commands(*harmless)).stdout
    assert (box.work / "export.csv").read_text() == "a\n4242\n"
    assert "4242" in call(box, route, *commands("CREATE TABLE m AS FROM 'export.csv'", "FROM m")).stdout
    for arguments in (["kept.db", "DELETE FROM t"], ["new.db", "SELECT 1"]):
        result = call(box, route, *arguments, may_refuse=True)
        assert result.returncode == 1 and "read_only" in result.stderr and is_intact(), result.stderr


@pytest.mark.parametrize("route", ["plain", "no-agent"])
@pytest.mark.parametrize(
    "opening",
    [
        ".open kept.db\n",
        ".open --new kept.db\n",
        ".read open.sql\n",
        "ATTACH 'kept.db'; USE kept;",
        '/* ; */ attach if not exists \'kept.db\' AS "a b" (TYPE duckdb); USE "a b";',
        "ATTACH OR REPLACE $$kept.db$$ AS k (READ_WRITE); USE k;",
        "ATTACH 'kept.db' AS k (READ_ONLY false); USE k;",
        "ATTACH 'duckdb:kept.db' AS k; USE k;",
        "COPY (SELECT 1) TO 'kept.db';",
        ".once kept.db\nSELECT 1;",
        "ATTACH 'new.db' AS k; USE k; CREATE TABLE t(a INT);",
        "IMPORT DATABASE 'dump'; USE k;",
    ],
)
def test_read_only_however_a_file_is_opened(box, route, opening):
    is_intact = protect(box)
    box.write("open.sql", "ATTACH 'kept.db' AS k; USE k;\n")
    box.write("dump/schema.sql", "ATTACH 'kept.db' AS k;\n")
    box.write("dump/load.sql", "")
    result = call(box, route, stdin=f"{opening}\nDELETE FROM t;\n", may_refuse=True)
    assert is_intact() and result.returncode == 1 and "read_only" in result.stderr, result.stderr


@pytest.mark.parametrize("route", ["plain", "real-only format"])
@pytest.mark.parametrize(
    "export",
    [
        "COPY (SELECT 1) TO 'kept.db'",
        "COPY (SELECT 1) TO kept.db",
        "COPY (SELECT 1) TO ('kept' || '.db')",
        "COPY (SELECT 1 a, 2 b) TO '.' (PARTITION_BY a, OVERWRITE)",
        ".once kept.db",
    ],
)
def test_read_only_refuses_an_export_over_a_database(latest, route, export):
    protect(latest)
    result = call(latest, route, "-c", export, may_refuse=True)
    assert result.returncode == 1 and "read_only" in result.stderr
    assert latest.ask_real("kept.db", "FROM t") == ["4242"]


def test_read_only_still_reads_attached_files_and_writes_to_memory(box):
    is_intact = protect(box)
    script = ("ATTACH 'kept.db'", "ATTACH ':memory:' AS m", "CREATE TABLE m.t AS FROM kept.t", "FROM m.t")
    assert rows_in(box.agent(*commands(*script))) == [["4242"]]
    assert rows_in(box.agent(*commands(".open kept.db", "FROM t"))) == [["4242"]]
    assert rows_in(box.agent("kept.db", *commands(*script[1:]))) == [["4242"]]
    assert rows_in(box.agent("kept.db", *commands(".open", "CREATE TABLE t AS SELECT 1", "FROM t"))) == [["1"]]
    box.write("a.csv", "a\n7\n")
    assert rows_in(box.agent("a.csv", "FROM a")) == [["7"]] and is_intact()


@pytest.mark.parametrize("route", ["plain", "no-agent"])
def test_read_only_holds_for_a_script_that_arrives_late_or_at_start_up(box, route):
    is_intact = protect(box)
    write = "ATTACH 'kept.db' AS k; DELETE FROM k.t;"
    flags = " ".join(ROUTES[route][0])
    late = box.shell(f'(echo "SELECT 1;"; sleep 0.4; echo "{write}") | duckdb {flags}', route=None)
    assert is_intact() and "read_only" in late.stderr
    (box.home / ".duckdbrc").write_text(write)
    assert "read_only" in call(box, route, "-c", "SELECT 1", may_refuse=True).stderr and is_intact()


@on_every_route
def test_a_broken_file_stops_an_agent_before_anything_runs(latest, route):
    path = configure(latest, "readonly = true")
    result = call(latest, route, "new.db", "-c", "SELECT 1", may_refuse=True)
    assert (result.returncode, result.stdout) == (1, "") and not (latest.work / "new.db").exists()
    assert f'{path}: unknown key "readonly"; did you mean "read_only"?' in result.stderr.replace("\\", "")


@pytest.mark.parametrize("text", ["{ broken", 'read_only = true\nmax_bytes = 10\nthreads = 7\nlog = "~/calls"'])
def test_people_and_programs_are_untouched(box, text):
    configure(box, text)
    arguments = ["own.db", *commands("CREATE OR REPLACE TABLE t AS SELECT current_setting('threads') a", "FROM t")]
    expected = box.real(*arguments).stdout
    assert box.run([box.shim, *arguments]).stdout == expected
    capture = [
        "python3",
        "-c",
        "import subprocess, sys; print(subprocess.check_output(sys.argv[1:], text=True), end='')",
    ]
    for flags in ([], ["-no-agent"]):
        assert (
            run_under(box, "claude", "pipe", [*capture, box.shim, *flags, *arguments], {"CLAUDECODE": "1"}) == expected
        )
    assert "┌" in run_under(box, "terminal", "pty", [box.shim, *arguments])
    assert not (box.home / "calls").exists()


def test_why_shows_each_value_with_its_origin(latest):
    path = configure(latest, "threads = 7\ntimeout = 9")
    report = latest.run([latest.admin, "why"], env={"CLAUDECODE": "1", "DUCKDB_AGENT_TIMEOUT": "3"}).stdout
    assert f"threads = 7 ({path})" in report and "timeout = 3.0 (DUCKDB_AGENT_TIMEOUT)" in report


def test_doctor_names_every_broken_file(latest):
    user, named = configure(latest, "thread = 1"), latest.write("named.toml", "timeout = '1m'")
    result = latest.run([latest.admin, "doctor", "--json"], env={"DUCKDB_SHIM_CONFIG": str(named)})
    failed = [check for check in json.loads(result.stdout)["checks"] if check["status"] == "fail"]
    assert [check["detail"].split()[0] for check in failed[:2]] == [f"{user}:", str(named)]
    assert result.returncode == 1 and all(check["fix"].startswith("mend the file") for check in failed)


@pytest.mark.skipif(
    os.geteuid() != 0 or subprocess.run("unshare --mount true", shell=True).returncode != 0,
    reason="needs root and mount namespaces",
)
def test_the_systems_file_is_the_weakest(latest):
    configure(latest, "threads = 7")
    latest.write("system.toml", 'threads = 5\nmemory_limit = "300MiB"')
    query = "SELECT current_setting('threads'), current_setting('memory_limit')"
    latest.write("call.sh", f'{PRIVATE_ETC}\ncp system.toml /etc/duckdb-shim.toml\nduckdb -c "{query}"')
    assert rows_in(latest.shell("unshare --mount bash call.sh")) == [["7", "300.0 MiB"]]
