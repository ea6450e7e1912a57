"""The table of agents, and the verdict, from data."""

import json
import random
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from shim.base.flags import Invocation
from shim.reader.agents import AGENTS, agent_running_as, all_markers, marked_agent, matches
from shim.reader.snapshot import Process, Snapshot, Stream
from shim.reader.verdict import decide
from shim.real.handoff import DUCKDB_MARKERS

SNAPSHOTS = [json.loads(line) for line in Path(__file__).with_name("snapshots.jsonl").read_text().splitlines()]
MODULES = "/usr/lib/node_modules"
PROCESSES = {
    "claude": "claude-code",
    f"node {MODULES}/@anthropic-ai/claude-code/cli.js": "claude-code",
    "/home/u/.local/share/claude/versions/2.1.0 -p": "claude-code",
    f"node {MODULES}/@openai/codex/bin/codex.js": "codex",
    "codex-linux-sandbox --": "codex",
    "node --max-old-space-size=8000 /usr/bin/gemini": "gemini-cli",
    "node /usr/bin/qwen": "qwen-code",
    "/home/u/.local/bin/agent --use-system-ca /home/u/.local/share/cursor-agent/versions/1/index.js": "cursor",
    f"{MODULES}/@github/copilot-linux-x64/copilot": "github-copilot",
    "opencode": "opencode",
    "kilo": "kilo",
    "/v/bin/python /v/bin/aider": "aider",
    "python3.12 -X utf8 -m aider": "aider",
    **dict.fromkeys(["goose", "goose run", "goose serve", "goosed agent"], "goose"),
    f"node {MODULES}/@roo-code/cli/dist/index.js": "roo-code",
    f"{MODULES}/@ampcode/cli/bin/amp.exe": "amp",
    f"{MODULES}/cline/bin/.cline": "cline",
    "python -m openhands.agent_server": "openhands",
    "tmux -Lopenhands new-session": "openhands",
    f"tmux -Lopenhands-{'0a' * 16} new-session": "openhands",
    f"{MODULES}/@cline/cli-linux-x64/bin/cline": "cline",
    "/v/bin/python /v/bin/mini -y": "mini-swe-agent",
    "python -m minisweagent.run.mini": "mini-swe-agent",
    **dict.fromkeys(["tmux -Lopenhands-dev", "mini", "python mini.py", "python /p/mini", "python -m minimal"]),
    "python /v/bin/aider.py": None,
    "crush": "crush",
    "bash -c script factory-execute-supervisor 1 /bin/bash command": "droid",
    "kiro-cli chat": "kiro",
    "node /usr/bin/auggie": "augment",
    "node /usr/bin/cn": "continue",
    "hermes": "hermes",
    "devin": "devin",
    **dict.fromkeys(["node /p/pi-coding-agent/test/x.js", "node /p/pi", f"node {MODULES}/@openai/codex-sdk/x.js"]),
    "junie": "junie",
    "agy": "antigravity",
    **dict.fromkeys(
        ["ssh-agent", "buildkite-agent start", "agent", "goose up", "goose -dir m status", "amp notes.txt"]
    ),
    **dict.fromkeys(["bash /home/u/claude", "python claude.py", "vim claude", "node claude-notes.js", "less /x/aider"]),
    **dict.fromkeys(["python /v/bin/gemini", "python /v/bin/codex", "python /v/bin/crush", "python /v/bin/hermes"]),
    **dict.fromkeys(["pi", "python /v/bin/pi", "copilot svc ls", "kiro-cli-term", "tmux", "python -c aider", "q"]),
    **dict.fromkeys([f"vim {MODULES}/@openai/codex/bin/codex.js", f"bash -c ls {MODULES}/@openai/codex/"]),
}


@pytest.mark.parametrize(("command", "label"), PROCESSES.items())
def test_agents_and_their_look_alikes(command, label):
    agent = agent_running_as(Process(1, command.split()))
    assert (agent and agent.label) == label


def test_node_is_judged_by_its_executable_and_its_real_script():
    assert agent_running_as(Process(1, ["pi"], executable="/usr/bin/node")).label == "pi"
    assert not agent_running_as(Process(1, ["node", "/usr/bin/gemini"], script_target=f"{MODULES}/gemini/bin/gemini"))


@pytest.mark.parametrize(
    ("command", "picks"),
    [
        *((command, True) for command in ["head", "/usr/bin/tail -20", "head -n -3", "tail -n+2 -", "head --lines 4"]),
        *((command, False) for command in ["head -c 5", "head -5c", "tail -f", "head -z", "head a.txt", "grep -5"]),
        *((command, False) for command in ["head 2024", "head -n 3 7", "head --bytes=9"]),
    ],
)
def test_filters_that_pick_lines(command, picks):
    assert Process(1, command.split()).picks_lines == picks


def test_markers():
    assert len(AGENTS) >= 25 and len({agent.label for agent in AGENTS}) == len(AGENTS)
    for name in DUCKDB_MARKERS:
        assert all_markers({name: "0"}) == [name] and not all_markers({name: "", name.lower(): "1"})
    peoples = (
        "CURSOR_TRACE_ID CODEX_HOME COPILOT_MODEL AIDER_API_KEY GOOSE_PROVIDER REPL_ID ZED_TERM JUNIE_DATA OR_APP_NAME"
    )
    assert not all_markers(dict.fromkeys(peoples.split(), "1") | {"AWS_EXECUTION_ENV": "CloudShell"})
    assert marked_agent({"AWS_EXECUTION_ENV": "CloudShell AmazonQ-For-CLI Version/1"}).label == "amazon-q"
    assert marked_agent({"KILO": "1", "OPENCODE": "1"}).label == "kilo"


def test_patterns_match_as_fnmatch_does():
    rng = random.Random(8)
    for _ in range(20_000):
        pattern, text = ("".join(rng.choices(letters, k=rng.randint(0, 5))) for letters in ("ab*", "ab"))
        assert matches(pattern, text) == fnmatchcase(text, pattern), (pattern, text)


def stream(fields):
    readers = [Process(**reader) for reader in fields.get("readers", [])]
    held = {int(pid): way for pid, way in fields.get("held", {}).items()}
    onward = fields.get("onward") and stream(fields["onward"])
    return Stream(**fields | {"readers": readers, "held": held, "onward": onward})


@pytest.mark.parametrize("case", SNAPSHOTS, ids=[case["name"] for case in SNAPSHOTS])
def test_recorded_snapshots(case):
    snapshot = Snapshot(
        case["environment"],
        stdin_is_terminal=case.get("stdin_is_terminal", False),
        controlling_terminal=case.get("controlling_terminal", ""),
        ancestors=[Process(**process) for process in case["ancestors"]],
        stdout=stream(case["stdout"]),
    )
    assert decide(Invocation(case.get("arguments", ["-c", "SELECT 1"])), snapshot).reader == case["reader"]


def test_the_docs_give_each_budget():
    docs = (Path(__file__).parent.parent / "docs" / "readers.md").read_text()
    documented = [line.split(" | ")[3] for line in docs.splitlines() if re.search(r"\| (Run: .*|Its code) \|$", line)]
    assert sorted(documented) == sorted(budget_of(row) for row in AGENTS if row.max_bytes)


def budget_of(row):
    text = f"{row.max_bytes:,} bytes"
    if row.max_lines:
        text += f", {row.max_lines:,} lines"
    if row.max_bytes_after_failure != row.max_bytes:
        text += f"; {row.max_bytes_after_failure:,} after a non-zero exit"
    return text
