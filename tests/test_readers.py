"""Who reads, on real process trees: each way in which agents wire stdout, crossed with the commands that they write."""

import json
import os
import shutil
import subprocess

import pytest
from sandbox import PYTHON
from trees import CLAUDE_CAPTURE, run_under

from shim.reader import portable, procfs

CALL = "duckdb -c 'FROM range(1500)'"
AGENTS = {
    "claude-code": ("claude", CLAUDE_CAPTURE, {"CLAUDECODE": "1", "AI_AGENT": "claude-code_2_agent"}),
    "droid": ("droid", "droid-terminal-Ab12Cd/1.log", {}),
    "codex": ("codex", "pipe", {"CODEX_THREAD_ID": "t"}),
    "continue": ("node bin/cn", "socket", {}),
    "gemini-cli": ("node bin/gemini", "pty", {"GEMINI_CLI": "1"}),
    "aider": ("python3 bin/aider", "pty", {}),
}
CAPTURING = "import subprocess as s, sys; print(s.run(sys.argv[1], shell=True, capture_output=True, text=True).stdout)"
POINTS_ITS_OWN_STDOUT = f"""import os, tempfile
file, stdout = tempfile.TemporaryFile(), os.dup(1)
os.dup2(file.fileno(), 1)
os.system("{CALL}")
os.write(stdout, os.pread(1, 1 << 20, 0))"""
SHAPES = {
    CALL: "cut",
    f"cd . && timeout 60 {CALL}": "cut",
    f"{CALL} 2>&1; true": "cut",
    f"{CALL} | cat": "cut",
    "./script.sh": "cut",
    "make -s": "cut",
    f"{CALL} | head -9999": "whole",
    f"{CALL} | tee copy": "whole",
    f"{CALL} | cat | grep .": "whole",
    f"{CALL} | cat > f; cat f": "whole",
    f'{CALL} | while read -r line; do echo "$line"; done': "whole",
    f"{CALL} > f; cat f": "whole",
    f"rm -f f; {CALL} >> f 2>&1; cat f": "whole",
    f"{{ {CALL}; true; }} > f; cat f": "whole",
    f"(exec > f; {CALL}; true); cat f": "whole",
    f'x=$({CALL}); echo "$x"': "whole",
    f'x=$({CALL} | cat); echo "$x"': "whole",
    "./script.sh > f; cat f": "whole",
    "make -s | grep .": "whole",
    f'{PYTHON} capture.py "{CALL}"': "real",
    f'{PYTHON} capture.py "{CALL} | grep ."': "real",
    f'{PYTHON} capture.py "{CALL} > f; cat f"': "real",
    f"{PYTHON} capture.py \"duckdb -agent -c 'FROM range(1500)'\"": "cut",
}


def outcome(text):
    if "┌" in text:
        return "real"
    if "first 20 and last 20 of 1500 rows" in text:
        return "cut"
    return "whole" if all(f"| {n} |\n" in text for n in range(1500)) else text


@pytest.fixture
def project(latest):
    latest.write("script.sh", f"#!/bin/sh\n{CALL}\n").chmod(0o755)
    latest.write("Makefile", f"all:\n\t{CALL}\n")
    latest.write("capture.py", CAPTURING)
    return latest


@pytest.mark.parametrize("shell", ["bash", "dash"])
@pytest.mark.parametrize("agent", AGENTS)
def test_wirings_and_shapes(project, agent, shell):
    program, wiring, markers = AGENTS[agent]
    found = {shape: outcome(run_under(project, program, wiring, [shell, "-c", shape], markers)) for shape in SHAPES}
    assert found == SHAPES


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
    for wiring in ("pipe", "out.txt"):
        assert outcome(run_under(latest, "crush", wiring, ["sh", "-c", CALL], keeps_file_open=True)) == "whole"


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
    assert outcome(run_under(latest, program, wiring, ["sh", "-c", CALL], given, env=inherited)) == expected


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


NAMESPACE = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*NAMESPACE, "--mount-proc", "true"]).returncode != 0,
    reason="this system makes no PID namespaces",
)


@needs_namespaces
@pytest.mark.parametrize("agent", ["claude-code", "codex"])
@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_inside_a_pid_namespace(project, agent, shell):
    program, wiring, markers = AGENTS[agent]
    sandbox = [*NAMESPACE, "--mount-proc", shell, "-c"]
    found = {shape: outcome(run_under(project, program, wiring, [*sandbox, shape], markers)) for shape in SHAPES}
    assert found == SHAPES


@needs_namespaces
@pytest.mark.parametrize("wiring", ["pipe", "socket"])
def test_a_cut_for_an_unseen_reader_is_announced(latest, wiring):
    text = run_under(latest, "codex", wiring, [*NAMESPACE, "--mount-proc", "sh", "-c", CALL], {"CODEX_CI": "1"})
    assert outcome(text) == "cut" and "note: this result was cut" in text
    assert "note:" not in run_under(latest, "codex", wiring, ["sh", "-c", CALL], {"CODEX_CI": "1"})


@needs_namespaces
def test_a_namespace_that_kept_the_outer_proc(latest):
    for shape, expected in ((CALL, "cut"), (f"{CALL} | grep .", "whole")):
        assert outcome(run_under(latest, "codex", "pipe", [*NAMESPACE, "sh", "-c", shape])) == expected


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("unshare"), reason="needs root, to lose sight of its processes"
)
def test_behind_a_change_of_user_no_file_or_program_is_cut(project):
    hidden = f"unshare --user --map-root-user {CALL}"
    project.write("hidden.sh", f'x=$({hidden}); echo "$x"')
    expected = {
        "sh hidden.sh": "whole",
        f"{hidden} > >(cat > f; echo > done); read -r < done; cat f": "whole",
        f"cat done > f & {hidden} > done; wait; cat f": "whole",
        f'{PYTHON} capture.py "exec {hidden}"': "real",
        f"trap '' PIPE; {hidden} -no-agent; true": "real",
    }
    os.mkfifo(project.work / "done")
    assert {
        shape: outcome(run_under(project, "codex", "pipe", ["bash", "-c", shape])) for shape in expected
    } == expected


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


def without_proc(box):
    """Make the shim take the road that it takes on macOS."""
    patch = "import shim.reader.procfs as p; p.own_pid = lambda: 0\nfrom shim.launch"
    box.shim.write_text(box.shim.read_text().replace("from shim.launch", patch))


def test_with_psutil_alone(project):
    without_proc(project)
    expected = {CALL: "cut", f"{CALL} > f; cat f": "whole", f"{CALL} | grep .": "whole", f'echo "$({CALL})"': "whole"}
    assert {shape: outcome(run_under(project, "codex", "pipe", ["sh", "-c", shape])) for shape in expected} == expected
    assert "note: this result was cut" in run_under(project, "codex", "pipe", ["sh", "-c", CALL])
    assert outcome(run_under(project, "python3 bin/aider", "pty", ["sh", "-c", CALL])) == "cut"
    assert outcome(run_under(project, "terminal", "pty", ["sh", "-c", CALL], {"CLAUDECODE": "1"})) == "real"


def test_proc_and_psutil_see_the_same_process():
    with subprocess.Popen(
        ["cat", "-", "/dev/null"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={"A": "é=1"}
    ) as cat:
        cat.stdin.write(b"x")
        cat.stdin.flush()
        assert cat.stdout.read(1) == b"x"
        for system in (procfs, portable):
            process = system.process(cat.pid)
            assert (process.arguments, process.name) == (["cat", "-", "/dev/null"], "cat")
            assert process.parent == procfs.own_pid() and system.environment(cat.pid) == {"A": "é=1"}
    assert procfs.process(cat.pid) is portable.process(cat.pid) is None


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


def test_debug_explains_a_real_call(latest):
    result = latest.agent("-csv", "-c", "SELECT 1 a", env={"DUCKDB_SHIM_DEBUG": "1", "AI_AGENT": "hunter2"})
    assert result.stdout == "a\n1\n" and "duckdb-shim: route: hand-off (-csv asks for a format)\n" in result.stderr
    assert "hunter2" not in result.stderr


def test_switches(latest):
    result = latest.run([latest.shim, "-c", ".show"], env={"AI_AGENT": "hunter2", "DUCKDB_AGENT_MODE": "2"})
    assert result.stdout.endswith("agent: on\n") and result.stderr.splitlines() == [
        "warning: ignoring DUCKDB_AGENT_MODE=2 (expected 1, 0 or auto)",
        "duckdb agent mode on: AI_AGENT is set and stdout is not a terminal; -no-agent turns it off,"
        " .help agent explains the output",
    ]
    result = latest.run([latest.shim, "-c", ".print"], env={"DUCKDB_AGENT_MODE": "on"})
    assert result.stderr == "duckdb agent mode on (DUCKDB_AGENT_MODE is set); .help agent explains the output\n"
    assert "(-agent)" in latest.agent("-agent", "-c", ".print", env={"DUCKDB_AGENT_MODE": "0"}).stderr
    assert "┌" in latest.agent("-no-agent", "-c", "SELECT 1", env={"DUCKDB_AGENT_MODE": "1"}).stdout
