"""Stand-ins with the process names, wiring and variables that real agents were seen to have."""

import pytest
from sandbox import PYTHON
from trees import CALL, CLAUDE_CAPTURE, outcome, outcomes, run_under, without_engine

BANNER = "duckdb agent mode on"
OPENHANDS = {"AI_AGENT": "openhands"}
OBSERVED = {
    "claude-code": ("claude", CLAUDE_CAPTURE, {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}),
    "cline": ("node_modules/cline/bin/.cline", "socket", {}),
    "codex": ("codex", "pty", {"CODEX_CI": "1", "CODEX_THREAD_ID": "t"}),
    "gemini-cli": ("node bin/gemini", "socket", {"GEMINI_CLI": "1"}),
    "github-copilot": ("node_modules/@github/copilot-linux-x64/copilot", "pipe", {"COPILOT_CLI": "1"}),
    "mini-swe-agent": ("python bin/mini", "pipe", {}),
    "opencode": ("opencode", "socket", {"AGENT": "1", "OPENCODE": "1"}),
    "openhands": ("python my_own_script.py", "pty", OPENHANDS),
    "pi": ("node bin/pi", "socket", {"PI_CODING_AGENT": "true"}),
    "qwen-code": ("node bin/qwen", "socket", {"QWEN_CODE": "1", "QWEN_CODE_SESSION_ID": "s"}),
}


@pytest.mark.parametrize("label", OBSERVED)
def test_a_model_a_file_and_a_program(latest, label):
    without_engine(latest)
    expected = {CALL: "cut", f"{CALL} > f; cat f": "whole", f'{PYTHON} capture.py "{CALL}"': "real"}
    assert outcomes(latest, OBSERVED[label], ["bash", "-c"], expected) == expected


@pytest.mark.parametrize("label", OBSERVED)
def test_one_banner_and_the_agents_label(latest, label):
    program, wiring, markers = OBSERVED[label]
    text = run_under(latest, program, wiring, ["bash", "-c", "duckdb -c .show; duckdb -c .show | head -99"], markers)
    assert text.count(BANNER) == 1 and text.count(f"agent: {label}\n") == 2


def test_each_of_qwen_codes_subagents_gets_the_banner(latest):
    program, wiring, markers = OBSERVED["qwen-code"]
    calls = [markers | {"QWEN_CODE_AGENT_ID": name} for name in ("", "explorer-1", "explorer-1", "explorer-2", "")]
    texts = [run_under(latest, program, wiring, ["duckdb", "-c", "SELECT 1"], each) for each in calls]
    assert [BANNER in text for text in texts] == [True, True, False, True, False]


def test_openhands_in_an_image_that_sets_its_marker_for_everything(latest):
    for shape, expected in ((CALL, "cut"), (f"{CALL} > f; cat f", "whole")):
        assert outcome(run_under(latest, "python run.py", "pty", ["sh", "-c", shape], env=OPENHANDS)) == expected


@pytest.mark.parametrize(
    ("command", "package", "expected"),
    [("mini-extra", "minisweagent", "cut"), ("mini", "minisweagent", "cut"), ("mini", "minifier", "real")],
)
def test_an_installed_python_command_counts_as_its_package(latest, command, package, expected):
    latest.write(f"{package}/cli.py", f'import subprocess\ndef app(): print(subprocess.getoutput("{CALL}"))\n')
    text = f"#!{PYTHON}\nimport sys\nfrom {package}.cli import app\nif __name__ == '__main__':\n    sys.exit(app())\n"
    script = latest.write(f"bin/{command}", text)
    script.chmod(0o755)
    assert outcome(latest.run([script], env={"PYTHONPATH": str(latest.work)}).stdout) == expected
