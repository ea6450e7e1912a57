"""An agent's call keeps its guards in the real binary, and they do not show."""

import json
import os
import re

import pytest
from sandbox import HAND_OFF, commands, notes_in, rows_in
from trees import run_under

REAL_ONLY = ".binary off"  # the in-process shell lacks it, and it does nothing
LOSES_ROWS = "CREATE TABLE bak AS SELECT nope FROM t;\nDELETE FROM t;\n"
COLUMNS = ", ".join(f"'v{at}_' || range AS c{at}" for at in range(30))
WIDE = f"SELECT {COLUMNS}, repeat('x', 700) AS long FROM range(1200)"


def without_notice(result):
    """The result without the note that the call has no checks."""
    result.stderr = re.sub(r"note: .* gets no checks or hints;.*\n", "", result.stderr)
    return result


def rows_left(box):
    return int(box.ask_real("c.db", "SELECT count(*) FROM t")[0])


def is_whole(text):
    return all(text.count(part) == 1200 for part in ("v0_", "v15_", "v29_", "x" * 700))


@pytest.mark.parametrize(
    "call",
    [
        "(echo .mode box; cat s.sql) | duckdb c.db",
        "duckdb -html c.db < s.sql",
        "(echo 'SELECT 1;'; sleep 0.3; cat s.sql) | duckdb -box c.db",
        "duckdb -box c.db -f s.sql",
        "duckdb -box c.db '.read s.sql'",
        "duckdb -box c.db -init s.sql -no-stdin",
        "duckdb -box c.db -cmd 'SELECT nope' 'DELETE FROM t'",
    ],
)
def test_nothing_is_written_after_an_error(box, call):
    box.ask_real("c.db", "CREATE TABLE t AS FROM range(3)")
    box.write("s.sql", LOSES_ROWS)
    assert box.shell(call, route=HAND_OFF).returncode == 1 and rows_left(box) == 3


def test_a_stopped_script_says_so(latest):
    assert ".bail off" in notes_in(latest.agent("-box", stdin=LOSES_ROWS, route=HAND_OFF))[-1]
    assert not notes_in(without_notice(latest.agent("-box", stdin="CREATE TABLE t(a INT);", route=HAND_OFF)))
    latest.write("s.sql", LOSES_ROWS)
    assert "note" not in latest.shell("duckdb -box < s.sql 2>&1 | sort", route=HAND_OFF).stdout


@pytest.mark.parametrize("way", ["script", "init file", "no-agent"])
def test_a_script_may_run_on(box, way):
    box.ask_real("c.db", "CREATE TABLE t AS FROM range(3)")
    if way == "init file":
        (box.home / ".duckdbrc").write_text(".bail off\n")
    script = ".bail off\n" * (way == "script") + LOSES_ROWS
    result = box.agent("-no-agent" if way == "no-agent" else "-box", "c.db", stdin=script, route=HAND_OFF)
    assert rows_left(box) == 0 and ".bail" not in result.stderr


def test_a_script_that_only_reads_runs_on(box):
    assert "42" in box.agent("-box", stdin="SELECT nope;\nSELECT 6 * 7;\n", route=HAND_OFF).stdout


@pytest.mark.parametrize(
    "call",
    [
        'duckdb -c "$REAL_ONLY" -c "$WIDE" > out',
        'duckdb -c "$REAL_ONLY" -c "$WIDE" | grep . > out',
        'duckdb -agent -c "$REAL_ONLY" -c "$WIDE" > out',
        'duckdb -agent -markdown -c "$REAL_ONLY" -c "$WIDE" > out',
        'duckdb -noheader -c "$WIDE" > out',
        'duckdb -c "$REAL_ONLY" -c ".once out" -c "$WIDE"',
        'printf "%s\\n" "$REAL_ONLY" ".output out" "$WIDE" | duckdb',
        'duckdb -c ".once \'|cat > out\'" -c "$WIDE"',
    ],
)
def test_files_and_filters_get_everything(box, call):
    box.shell(call, {"REAL_ONLY": REAL_ONLY, "WIDE": WIDE}, route=HAND_OFF)
    assert is_whole((box.work / "out").read_text())


@pytest.mark.parametrize("in_init_file", [False, True])
def test_the_users_own_cap_holds(box, in_init_file):
    box.write("init.sql", ".maxrows 10\n" * in_init_file)
    cap = "" if in_init_file else "-c '.maxrows 10'"
    box.shell(f"duckdb -init init.sql {cap} -c '{REAL_ONLY}' -c 'FROM range(500)' > out", route=HAND_OFF)
    assert len((box.work / "out").read_text().splitlines()) < 25


def test_head_gets_every_row_but_not_huge_cells(latest):
    query = "SELECT 'row' || range, repeat('x', 100000) FROM range(60)"
    text = latest.shell(f'duckdb -c "{REAL_ONLY}" -c "{query}" | head -100', route=HAND_OFF).stdout
    assert all(f"row{number} " in text for number in range(60)) and len(text) < 200_000


def test_the_settings_caps_hold_for_a_models_eyes_only(box):
    env = {"DUCKDB_SHIM_CONFIG": str(box.write("s.toml", "max_rows = 6\nmax_cell_width = 9"))}
    call = f"""duckdb -c '{REAL_ONLY}' -c "SELECT 'a cell that is long' FROM range(30)" """
    shown = box.shell(call, env, route=HAND_OFF).stdout
    assert 6 <= shown.count("a cell") <= 7 and ("…(+10 chars)" in shown) == (box.version == "2.0.1")
    assert box.shell(call + "| grep long", env, route=HAND_OFF).stdout.count("is long") == 31


def test_duckdbs_own_mode_stays_on_for_a_model(latest):
    latest.ask_real("c.db", "CREATE TABLE t AS SELECT 42")
    arguments = ["c.db", *commands(REAL_ONLY, "FROM t", "FROM range(5000)", "SELECT nope")]
    ours, direct = (
        without_notice(latest.agent(*arguments, route=HAND_OFF)),
        latest.real(*arguments, env={"CLAUDECODE": "1"}),
    )
    assert rows_in(ours)[0] == ["42"] and (ours.stdout, ours.stderr) == (direct.stdout, direct.stderr)


@pytest.mark.parametrize(
    "call",
    [
        "seq 1234 | duckdb -c '.binary off' -c \"SELECT count(*) FROM read_csv('/dev/stdin')\"",
        "duckdb -c '.binary off' -c \"SELECT count(*) FROM read_csv('\"<(seq 1234)\"')\"",
        "mkfifo p; seq 1234 > p & duckdb -c '.binary off' -c \"SELECT count(*) FROM read_csv('p')\"",
        "seq 1234 | duckdb v.db -c '.binary off' -c 'SELECT count(*) FROM piped'",
        "duckdb -c '.binary off' -c \"CREATE SEQUENCE s START 1234; SELECT count(*) FROM range(nextval('s'))\"",
    ],
)
def test_duckdbs_own_mode_is_off_where_it_would_bind_twice(latest, call):
    latest.real("v.db", "CREATE VIEW piped AS FROM read_csv('/dev/stdin')", stdin="1\n2\n")
    assert " 1234 " in latest.shell(call, route=HAND_OFF).stdout


@pytest.mark.parametrize(
    ("flags", "init"),
    [
        (["-echo"], ""),
        (["-safe"], ""),
        (["-safe", "-echo"], "SELECT 5;\n"),
        (["-version"], ""),
        (["-echo", "-cmd", ".open", "-cmd", ".timer off"], ""),
        ([], ".echo on\n.changes on\n"),
        ([], ".once /dev/stdout\n"),
    ],
)
@pytest.mark.parametrize("on_stdin", [False, True])
def test_nothing_that_we_add_shows(box, flags, init, on_stdin):
    env = {"DUCKDB_SHIM_CONFIG": str(box.write("s.toml", 'timeout = 60\nthreads = 3\nmemory_limit = "1GB"'))}
    if init:
        (box.home / ".duckdbrc").write_text(init)
    script = "CREATE TABLE t AS SELECT 1 a;\n\n-- why\nFROM t;\n"
    arguments, stdin = (["-html", *flags], script) if on_stdin else (["-html", *flags, "-c", script], "")
    ours, direct = box.agent(*arguments, stdin=stdin, env=env, route=HAND_OFF), box.real(*arguments, stdin=stdin)
    without_notice(ours)
    assert direct.stdout and (ours.stdout, ours.stderr, ours.returncode) == (direct.stdout, direct.stderr, 0)


@pytest.mark.parametrize(("size", "shown"), [("100MB", "95.3 MiB"), ("1.5 GiB", "1.5 GiB"), ("300mib", "300.0 MiB")])
def test_the_engines_limits_hold_under_safe_mode_and_in_an_init_file(box, size, shown):
    env = {"DUCKDB_SHIM_CONFIG": str(box.write("s.toml", f'threads = 7\nmemory_limit = "{size}"'))}
    box.write("init.sql", "SELECT current_setting('threads') || ' of ' || current_setting('memory_limit');\n")
    assert f"7 of {shown}" in box.agent("-box", "-safe", "-init", "init.sql", env=env, route=HAND_OFF).stdout


@pytest.mark.parametrize(
    ("arguments", "route"),
    [
        (["-c", ".shell rm kept.db"], "refused"),
        (["-c", ".sy rm kept.db"], "refused"),
        (["-c", ".once '|rm kept.db'", "-c", "SELECT 1"], "refused"),
        (["-c", ".open --readonly --new kept.db"], "refused"),
        (["-c", "COPY (SELECT 1) TO 'later.sql'", "-c", ".read later.sql"], "refused"),
        (["-interactive"], "refused"),
        (["-c", "COPY (SELECT 2) TO 'kept.db'"], "refused"),
        (["-c", ".once kept.db", "-c", "SELECT 2"], "refused"),
        (["-c", ".open --readonly kept.db", "-c", "DELETE FROM t"], HAND_OFF),
        (["-c", "ATTACH 'kept.db' (READ_ONLY); DELETE FROM kept.t"], HAND_OFF),
        (["kept.db", "DELETE FROM t"], HAND_OFF),
        (["kept.db", ".import s.toml other"], HAND_OFF),
        (["new.db", "SELECT 1"], HAND_OFF),
        (["kept.db", "ATTACH ':memory:' AS m"], "refused"),
    ],
)
def test_read_only_is_kept_or_the_call_is_refused(latest, arguments, route):
    latest.ask_real("kept.db", "CREATE TABLE t AS SELECT 1")
    env = {"DUCKDB_SHIM_CONFIG": str(latest.write("s.toml", "read_only = true"))}
    result = latest.agent("-box", *arguments, env=env, route=route)
    assert result.returncode == 1 and latest.ask_real("kept.db", "FROM t") == ["1"]
    assert ("read-only mode" if "DELETE" in arguments[-1] else "read_only") in result.stderr


def test_a_closed_descriptor_does_not_lift_the_settings(latest):
    latest.ask_real("kept.db", "CREATE TABLE t AS SELECT 1")
    env = {"DUCKDB_SHIM_CONFIG": str(latest.write("s.toml", "read_only = true"))}
    assert latest.shell("duckdb kept.db 'DELETE FROM t' <&-", env, route=HAND_OFF).returncode == 1


@pytest.mark.parametrize("call", ["'FROM range(100000)' >&-", "'SELECT nope' 2>&-"])
def test_a_closed_descriptor_does_not_become_the_database(box, call):
    box.ask_real("kept.db", "CREATE TABLE t AS SELECT 1")
    box.shell(f"duckdb kept.db {call}", route=None)
    assert box.ask_real("kept.db", "FROM t") == ["1"]


def test_a_bad_flag_fails_without_waiting_for_stdin(latest):
    with latest.start_agent("-nope") as process:
        assert process.wait(20) == 1


def test_a_program_gets_no_guards(latest):
    latest.ask_real("c.db", "CREATE TABLE t AS FROM range(3)")
    program = "import subprocess, sys; subprocess.run(sys.argv[2:], input=sys.argv[1], text=True, capture_output=True)"
    command = ["python3", "-c", program, LOSES_ROWS, latest.shim, "-csv", "c.db"]
    run_under(latest, "claude", "pipe", command, {"CLAUDECODE": "1"})
    assert rows_left(latest) == 0


def test_why_names_each_guard_and_setting(latest):
    path = latest.write("s.toml", "timeout = 5\nthreads = 2\nread_only = true")
    env = {"CLAUDECODE": "1", "DUCKDB_SHIM_CONFIG": str(path)}
    facts = json.loads(latest.run([latest.admin, "why", "--json", "c.db", REAL_ONLY], env=env).stdout)
    assert set(facts["guards"]) == {"own_mode", "read_only", "threads", "timeout"}
    assert facts["settings"]["threads"] == {"value": 2, "origin": str(path)}
    assert facts["settings"]["max_rows"] == {"value": None, "origin": "default"}
    text = latest.run([latest.admin, "why", "-c", ".shell touch ran"], env=env).stdout
    assert "route: refused (read_only is set" in text and os.listdir(latest.work) == ["s.toml"]


def test_a_call_without_checks_says_so_once_a_conversation(latest):
    env = {"CLAUDE_CODE_SESSION_ID": "1"}
    assert not latest.agent("-version", env=env, route=HAND_OFF).stderr
    (note,) = notes_in(latest.agent("-box", "-c", "SELECT 1", env=env, route=HAND_OFF))
    assert "no checks" in note and "-csv" in note
    assert not latest.agent("-table", "-c", "SELECT 1", env=env, route=HAND_OFF).stderr


def test_a_box_in_a_file_has_whole_cells_or_says_that_it_has_not(box):
    box.shell("""duckdb -box -c "SELECT repeat('x', 200)" > long; duckdb -box -c "SELECT 1" > short""", route=HAND_OFF)
    assert "x" * 200 in (box.work / "long").read_text()
    assert (box.work / "short").read_text() == box.real("-box", "-c", "SELECT 1").stdout
    result = box.shell("""duckdb -box -c "CREATE TABLE t AS SELECT repeat('x', 200); FROM t" > out""", route=HAND_OFF)
    is_cut = "x" * 200 not in (box.work / "out").read_text()
    assert (result.returncode, "has cut cells" in result.stderr) == ((3, True) if is_cut else (0, False))


def test_a_write_that_a_closed_pipe_has_cost_is_said(latest):
    call = "duckdb -box c.db -c 'FROM range(200000)' -c 'CREATE TABLE t(a INT)' | head -1"
    assert "was not run" in latest.shell(call, route=HAND_OFF).stderr


@pytest.mark.parametrize("write", ["COPY (SELECT 1) TO 'file://{}'", "SET log_query_path = '{}'"])
def test_read_only_knows_every_way_to_name_a_database(latest, write):
    latest.ask_real("kept.db", "CREATE TABLE t AS SELECT 1")
    before = (latest.work / "kept.db").read_bytes()
    env = {"DUCKDB_SHIM_CONFIG": str(latest.write("s.toml", 'read_only = true\nlog = "calls.jsonl"'))}
    result = latest.agent("-c", write.format(latest.work / "kept.db"), "-c", "SELECT 1", env=env, route=None)
    assert "read_only" in result.stderr and (latest.work / "kept.db").read_bytes() == before
    latest.agent("kept.db", "-c", "DELETE FROM t", env=env)
    assert "hints given: 0" not in latest.run([latest.admin, "stats"], env=env).stdout


def test_a_reset_does_not_lift_the_time_limit(latest):
    call = commands("RESET max_execution_time", "SELECT max(hash(range)) FROM range(1000000000000)")
    assert "INTERRUPT" in latest.agent("-box", *call, env={"DUCKDB_AGENT_TIMEOUT": "0.2"}, route=HAND_OFF).stderr


def test_few_descriptors_are_enough(latest):
    assert "42" in latest.shell("ulimit -n 8; duckdb -c 'SELECT 42'", route=None).stdout
