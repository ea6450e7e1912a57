"""Real process trees with a stand-in agent at the top."""

import json
import re
import shutil
from pathlib import Path

from prepare import LATEST, ROOT, engine_packages
from sandbox import PYTHON

STANDIN = Path(__file__).with_name("standin.py")
CLAUDE_CAPTURE = "claude-1000/-work/1234/tasks/b1.output"
CALL = "duckdb -c 'FROM range(1500)'"
CAPTURING = "import subprocess as s, sys; print(s.run(sys.argv[1], shell=True, capture_output=True, text=True).stdout)"
# One agent for each wiring: how it appears, what stdout is, and the markers that it sets.
AGENTS = {
    "claude-code": ("claude", CLAUDE_CAPTURE, {"CLAUDECODE": "1", "AI_AGENT": "claude-code_2_agent"}),
    "droid": ("droid", "droid-terminal-Ab12Cd/1.log", {}),
    "codex": ("codex", "pipe", {"CODEX_THREAD_ID": "t"}),
    "continue": ("node bin/cn", "socket", {}),
    "gemini-cli": ("node bin/gemini", "pty", {"GEMINI_CLI": "1"}),
    "aider": ("python3 bin/aider", "pty", {}),
}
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


VERDICT_ALONE = """import os, sys
sys.path.append({root!r})
from shim.base.flags import Invocation
from shim.reader.observe import observe
from shim.reader.verdict import decide

invocation, environment = Invocation(sys.argv[1:]), dict(os.environ)
verdict = decide(invocation, observe(environment, forced=invocation.forced is True))
rows = dict(agent="cut", pipeline="whole").get(verdict.reader, "real")
print("would be", rows, "with", "cut" if verdict.cuts_cells else "whole", "cells", flush=True)
os._exit(0)
"""


def without_engine(box):
    """Make `duckdb` print only what would become of its output, which is five times as quick."""
    box.shim.write_text(f"#!{PYTHON} -IS\n" + VERDICT_ALONE.format(root=str(ROOT)))


def outcome(text):
    """What became of CALL."""
    if said := re.search(r"would be (\w+)", text):
        return said[1]
    if "┌" in text:
        return "real"
    if "first 20 and last 20 of 1500 rows" in text:
        return "cut"
    return "whole" if all(f"| {n} |\n" in text for n in range(1500)) else text


def stand_in(box, program):
    """The command for a Python program that appears as `program`: a native name, or an interpreter and its script."""
    name, _, script = program.partition(" ")
    folder = box.tmp / "agents"
    executable, path = folder / name, folder / (script or "main")
    for each in (executable, path):
        each.parent.mkdir(parents=True, exist_ok=True)
    if not executable.exists():
        executable.symlink_to(PYTHON)
    if not path.exists():
        shutil.copy(STANDIN, path)
    return [executable, "-IS", path]


def run_under(box, program, wiring, command, markers=None, *, keeps_file_open=False, env=None, around=()):
    """What a stand-in captures of a command. `markers` are set for the command, and `env` for the stand-in too."""
    job = {"command": [str(word) for word in command], "wiring": wiring, "markers": markers or {}}
    job |= {"keeps_file_open": keeps_file_open, "packages": str(engine_packages(LATEST))}
    result = box.run(
        [*around, *stand_in(box, program)], env={"STANDIN": json.dumps(job), "TERM": "xterm"} | (env or {})
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def outcomes(box, agent, shell, shapes):
    """What becomes of CALL in each of these commands."""
    box.write("script.sh", f"#!/bin/sh\n{CALL}\n").chmod(0o755)
    box.write("Makefile", f"all:\n\t{CALL}\n")
    box.write("capture.py", CAPTURING)
    program, wiring, markers = agent
    return {shape: outcome(run_under(box, program, wiring, [*shell, shape], markers)) for shape in shapes}
