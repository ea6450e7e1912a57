"""Who reads, on real process trees: each way in which agents wire stdout, crossed with the commands that they write."""

import json

import pytest
from sandbox import HAND_OFF, PYTHON
from trees import AGENTS, CALL, CLAUDE_CAPTURE, SHAPES, outcome, outcomes, run_under, without_engine

from shim.shell.call import OTHER_COMMANDS

POINTS_ITS_OWN_STDOUT = f"""import os, tempfile
file, stdout = tempfile.TemporaryFile(), os.dup(1)
os.dup2(file.fileno(), 1)
os.system("{CALL}")
os.write(stdout, os.pread(1, 1 << 20, 0))"""


def test_each_shape_of_a_command_from_end_to_end(latest):
    assert outcomes(latest, AGENTS["claude-code"], ["bash", "-c"], SHAPES) == SHAPES


@pytest.mark.parametrize(("agent", "shell"), list(zip(AGENTS, ["dash", "bash"] * 3, strict=True)))
def test_wirings_and_shapes(latest, agent, shell):
    without_engine(latest)
    assert outcomes(latest, AGENTS[agent], [shell, "-c"], SHAPES) == SHAPES


@pytest.mark.parametrize("agent", AGENTS)
def test_show_and_banner_name_the_agent(latest, agent):
    program, wiring, markers = AGENTS[agent]
    text = run_under(latest, program, wiring, ["sh", "-c", "duckdb -c .show"], markers)
    sign = f"{sorted(markers)[0]} is set" if markers else f"{agent} started this command"
    assert text.startswith(f"duckdb agent mode on: {sign}") and text.endswith(f"agent: {agent}\n")


def test_a_capture_file_elsewhere_counts_only_while_the_agent_holds_it(latest):
    for held, expected in ((True, "cut"), (False, "whole")):
        text = run_under(latest, "claude", "other/out.log", ["sh", "-c", CALL], keeps_file_open=held)
        assert outcome(text) == expected


def test_crush_is_its_own_shell(latest):
    assert outcome(run_under(latest, "crush", "out.txt", ["sh", "-c", CALL], keeps_file_open=True)) == "whole"
    captured = run_under(latest, "crush", "pipe", ["sh", "-c", CALL])
    assert outcome(captured) == "cut" and "if a program reads it, pass -csv" in captured


@pytest.mark.parametrize(
    ("program", "wiring", "inherited", "given", "expected"),
    [
        ("harness", "pipe", {}, {}, "real"),
        ("harness", "pipe", {}, {"AGENT": "0"}, "cut"),
        ("harness", "pipe", {}, {"DUCKDB_AGENT_MODE": "Yes"}, "cut"),
        ("harness", "pipe", {"CLAUDECODE": "1"}, {}, "real"),
        ("harness", "pipe", {"AI_AGENT": "1"}, {}, "whole"),
        ("harness", "pipe", {"DUCKDB_AGENT_MODE": "1"}, {}, "whole"),
        ("harness", "out.txt", {}, {"CLAUDECODE": "1"}, "whole"),
        ("claude", "pipe", {}, {"DUCKDB_AGENT_MODE": "OFF", "CLAUDECODE": "1"}, "real"),
        ("ssh-agent", "pipe", {}, {"CURSOR_TRACE_ID": "1"}, "real"),
        ("python3 bin/claude_notes.py", "pipe", {}, {}, "real"),
        ("terminal", "pty", {}, {}, "real"),
        ("terminal", "pty", {}, {"CLAUDECODE": "1", "AGENT": "1", "AI_AGENT": "1"}, "real"),
        ("terminal", "pty", {}, {"COPILOT_AGENT": "1"}, "cut"),
        ("terminal", "pty", {}, {"DUCKDB_AGENT_MODE": "1"}, "cut"),
        ("tmux", "pty", {"GEMINI_CLI": "1"}, {}, "real"),
        ("tmux", "pty", {"AI_AGENT": "openhands"}, {}, "cut"),
        ("opencode", "pty", {"OPENCODE": "1", "AGENT": "1"}, {"OPENCODE_TERMINAL": "1"}, "real"),
    ],
)
def test_other_programs_and_terminals(latest, program, wiring, inherited, given, expected):
    if "DUCKDB_AGENT_MODE" not in inherited | given:
        without_engine(latest)
    assert outcome(run_under(latest, program, wiring, ["sh", "-c", CALL], given, env=inherited)) == expected


THROUGH_FILTERS = {
    "head": "cut",
    "tail -n +1": "cut",
    "head -n9 | cat | tail --lines=5": "cut",
    "head -c 99999": "whole",
    "head -9 -": "cut",
    "head /dev/stdin": "whole",
    "head | grep .": "whole",
    "grep . | head": "whole",
    "head > f; cat f": "whole",
    "tail | cat > f; cat f": "whole",
    "{ head > f; cat f; }": "whole",
    "head | tee f": "whole",
}


@pytest.mark.parametrize("agent", ["claude-code", "codex", "continue", "gemini-cli"])
def test_cells_are_cut_where_head_and_tail_alone_lead_to_the_model(latest, agent):
    without_engine(latest)
    program, wiring, markers = AGENTS[agent]
    expected = {f"{CALL} | {filters}": result for filters, result in THROUGH_FILTERS.items()}
    expected[f'x=$({CALL} | head); echo "$x"'] = "whole"
    texts = {shape: run_under(latest, program, wiring, ["bash", "-c", shape], markers) for shape in expected}
    assert {shape: text.split()[-2] for shape, text in texts.items()} == expected


def test_a_harness_that_keeps_the_pipe_of_its_own_pipeline_gets_every_row(latest):
    harness = f"""import os, subprocess as s
marked = dict(os.environ, AI_AGENT="1")
query = s.Popen("read -r go; {CALL}", shell=True, stdin=s.PIPE, stdout=s.PIPE, env=marked)
grep = s.Popen(["grep", "."], stdin=query.stdout)
query.stdin.close()
grep.wait()"""
    assert outcome(latest.run([PYTHON, "-c", harness]).stdout) == "whole"


def test_cat_to_a_terminal_counts_only_if_it_was_made_for_the_agent(latest):
    command, marker = ["sh", "-c", f"{CALL} | cat"], {"CLAUDECODE": "1"}
    assert outcome(run_under(latest, "terminal", "pty", command, marker)) == "cut"
    assert outcome(run_under(latest, "tmux", "pty", command, env=marker)) == "real"


@pytest.mark.parametrize(
    "program",
    [
        ["perl", "-e", f"$0 = 'worker ' . 'x' x 150 . ' id=1'; print `{CALL}`"],
        [PYTHON, "-c", POINTS_ITS_OWN_STDOUT],
    ],
    ids=["its title overwrites its environment", "it captures as pytest's capfd does"],
)
def test_programs_that_look_like_something_else(latest, program):
    assert outcome(run_under(latest, "claude", CLAUDE_CAPTURE, program, {"CLAUDECODE": "1"})) == "real"


def test_a_program_on_an_agents_pty_gets_the_real_binary_without_its_probe(latest):
    command = [PYTHON, "-c", f'import os; os.system("{CALL}")']
    text = run_under(latest, "python3 bin/aider", "pty", command)
    assert outcome(text) == "real" and "\x1b]11;?" not in text
    assert outcome(run_under(latest, "node bin/gemini", "pty", command, {"GEMINI_CLI": "1"})) == "cut"


def test_ancestors_that_have_vanished(latest):
    orphan = f"mkfifo go; (read -r _ < go; {CALL} | grep . > f; echo > go) & "
    run_under(latest, "claude", "out.log", ["sh", "-c", orphan], {"CLAUDECODE": "1"})
    latest.run(["sh", "-c", "echo > go; cat go"])
    assert outcome((latest.work / "f").read_text()) == "whole"


def test_why_gives_the_verdict_of_the_same_call_and_no_values(latest):
    why = f"{latest.admin} why --json -c 'SELECT 1'"
    markers = {"AI_AGENT": "hunter2"}
    facts = json.loads(run_under(latest, "codex", "pipe", ["sh", "-c", f"{why}; : hunter2"], markers))
    assert (facts["reader"], facts["route"], facts["markers"]) == ("agent", "in-process", ["AI_AGENT"])
    assert [(each["name"], each["agent"]) for each in facts["ancestors"][:2]] == [("sh", None), ("codex", "codex")]
    assert (facts["real"]["path"], facts["engine"]) == (str(latest.official), latest.version)
    assert "hunter2" not in json.dumps(facts)

    text = run_under(latest, "codex", "pipe", ["sh", "-c", f"{latest.admin} why -c .excel | grep ."], markers)
    assert "reader: pipeline (stdout goes to grep)\nroute: hand-off (.excel needs the real binary)\n" in text


@pytest.mark.parametrize(("script", "route"), [("FROM t", "in-process"), (".excel", "hand-off")])
def test_why_ends_cleanly_on_a_busy_machine(latest, script, route):
    """A thread that is still inside the engine when Python shuts down aborts the process."""
    calls = [latest.start([latest.admin, "why", "--json", "-c", script], {"CLAUDECODE": "1"}) for _ in range(6)]
    for call in calls:
        stdout, stderr = call.communicate()
        assert (call.returncode, stderr, json.loads(stdout)["route"]) == (0, b"", route)


def test_debug_explains_a_real_call(latest):
    result = latest.agent("-c", "SELECT 1 a", env={"DUCKDB_SHIM_DEBUG": "1", "AI_AGENT": "hunter2"})
    assert result.stdout == "| a:INTEGER |\n|---|\n| 1 |\n"
    assert "duckdb-shim: reader: agent (" in result.stderr
    assert "hunter2" not in result.stderr


def test_switches(latest):
    result = latest.run([latest.shim, "-c", ".show"], env={"AI_AGENT": "hunter2", "DUCKDB_AGENT_MODE": "2"})
    assert result.stdout.endswith("agent: on\n") and result.stderr.splitlines() == [
        "warning: ignoring DUCKDB_AGENT_MODE=2 (expected 1, 0 or auto)",
        "duckdb agent mode on: AI_AGENT is set and stdout is not a terminal; -no-agent turns it off,"
        f" .help agent explains the output; {OTHER_COMMANDS}",
    ]
    result = latest.run([latest.shim, "-c", ".print"], env={"DUCKDB_AGENT_MODE": "on"})
    assert result.stderr.startswith("duckdb agent mode on (DUCKDB_AGENT_MODE is set); .help agent explains the output")
    assert "(-agent)" in latest.agent("-agent", "-c", ".print", env={"DUCKDB_AGENT_MODE": "0"}).stderr
    assert "┌" in latest.agent("-no-agent", "-c", "SELECT 1", env={"DUCKDB_AGENT_MODE": "1"}, route=HAND_OFF).stdout


def test_a_forced_call_names_the_other_commands_only_once(latest):
    first, second = (latest.agent("-agent", "-c", ".print", env={"CLAUDE_CODE_SESSION_ID": "s"}).stderr for _ in "ab")
    assert first == f"{second.rstrip()}; {OTHER_COMMANDS}\n"


def test_a_model_that_lists_a_database_in_a_format_hears_of_the_other_commands_once(latest):
    latest.ask_real("s.db", "CREATE TABLE t(a INT)")
    env, listing = {"CLAUDE_CODE_SESSION_ID": "s"}, "s.db -csv -c 'SELECT table_name FROM duckdb_tables()'"
    calls = ["duckdb s.db -csv -c 'FROM t'", f"duckdb {listing} | sort", f"duckdb {listing}", f"duckdb {listing}"]
    assert [latest.shell(call, env).stderr for call in calls] == ["", "", f"note: {OTHER_COMMANDS}\n", ""]
    banner = latest.agent("-c", ".print", env=env).stderr
    assert banner.startswith("duckdb agent mode on") and OTHER_COMMANDS not in banner
