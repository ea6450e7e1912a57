"""Who reads, where little can be seen: in PID namespaces and gVisor, behind another user, and without /proc."""

import os
import shutil
import subprocess

import pytest
from sandbox import PYTHON
from trees import AGENTS, CALL, SHAPES, outcome, outcomes, run_under, stand_in, without_engine

from shim.reader import portable, procfs

CODEX = ("codex", "pipe", {})
NAMESPACE = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*NAMESPACE, "--mount-proc", "true"]).returncode != 0,
    reason="this system makes no PID namespaces",
)


@needs_namespaces
@pytest.mark.parametrize(("agent", "shell"), [("claude-code", "bash"), ("codex", "dash")])
def test_inside_a_pid_namespace(latest, agent, shell):
    without_engine(latest)
    assert outcomes(latest, AGENTS[agent], [*NAMESPACE, "--mount-proc", shell, "-c"], SHAPES) == SHAPES


@needs_namespaces
def test_codexs_sandbox_shares_the_terminal_that_was_made_outside_it(latest):
    first_process = [*stand_in(latest, "codex-linux-sandbox")[:2], "-c", f'import os; os.system("{CALL}")']
    command = [*NAMESPACE, "--mount-proc", *first_process]
    by_a_person = {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}
    by_the_model = by_a_person | {"CODEX_CI": "1", "CODEX_THREAD_ID": "t"}
    assert outcome(run_under(latest, "codex", "pty", command, by_the_model)) == "cut"
    assert outcome(run_under(latest, "terminal", "pty", command, by_a_person)) == "real"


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
def test_behind_a_change_of_user_no_file_or_program_is_cut(latest):
    hidden = f"unshare --user --map-root-user {CALL}"
    latest.write("hidden.sh", f'x=$({hidden}); echo "$x"')
    expected = {
        "sh hidden.sh": "whole",
        f"{hidden} > >(cat > f; echo > done); read -r < done; cat f": "whole",
        f"cat done > f & {hidden} > done; wait; cat f": "whole",
        f'{PYTHON} capture.py "exec {hidden}"': "real",
        f"trap '' PIPE; {hidden} -no-agent; true": "real",
    }
    os.mkfifo(latest.work / "done")
    assert outcomes(latest, CODEX, ["bash", "-c"], expected) == expected


def gvisor(box):
    """The start of a command that runs in gVisor, without a network."""
    # It sets itself up in TMPDIR as another user, to whom ours is closed.
    runsc = ["env", "-u", "TMPDIR", "runsc", "--root", box.tmp / "runsc", "--network=none", "--ignore-cgroups", "do"]
    if not shutil.which("runsc") or box.run([*runsc, "/bin/true"]).returncode != 0:
        pytest.skip("gVisor does not run here")
    return runsc


@pytest.mark.parametrize("wiring", ["pipe", "socket"])
def test_an_agent_outside_gvisor(latest, wiring):
    expected = {f"{CALL}; true": "cut", f"{CALL} | grep .": "whole"}
    agent = ("harness", wiring, {"AI_AGENT": "1"})
    assert outcomes(latest, agent, [*gvisor(latest), "/bin/sh", "-c"], expected) == expected


def test_an_agent_inside_gvisor(latest):
    for shape, expected in ((f"{CALL}; true", "cut"), (f'echo "$({CALL})"', "whole")):
        text = run_under(latest, "node bin/gemini", "socket", ["sh", "-c", shape], around=gvisor(latest))
        assert outcome(text) == expected


def run_first(box, code):
    box.shim.write_text(box.shim.read_text().replace("from shim.launch", f"{code}; from shim.launch"))


def without_proc(box):
    """Make the shim take the road that it takes on macOS."""
    run_first(box, "import shim.reader.procfs as p; p.own_pid = lambda: 0")


def test_with_psutil_alone(latest):
    without_proc(latest)
    expected = {CALL: "cut", f"{CALL} > f; cat f": "whole", f"{CALL} | grep .": "whole", f'echo "$({CALL})"': "whole"}
    assert outcomes(latest, CODEX, ["sh", "-c"], expected) == expected
    assert "note: this result was cut" in run_under(latest, "codex", "pipe", ["sh", "-c", CALL])
    assert outcome(run_under(latest, "python3 bin/aider", "pty", ["sh", "-c", CALL])) == "cut"
    assert outcome(run_under(latest, "terminal", "pty", ["sh", "-c", CALL], {"CLAUDECODE": "1"})) == "real"


def test_an_empty_environment_from_psutil_is_an_unknown_one(latest):
    without_proc(latest)
    run_first(latest, "import psutil; psutil.Process.environ = lambda self: {}")
    in_a_test = f'{PYTHON} capture.py "{CALL}"'
    known = outcomes(latest, AGENTS["codex"], ["sh", "-c"], [CALL, in_a_test])
    assert known == {CALL: "cut", in_a_test: "real"}
    only_marked = outcomes(latest, ("editor", "pipe", {"CURSOR_AGENT": "1"}), ["sh", "-c"], [in_a_test])
    assert only_marked == {in_a_test: "whole"}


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
