"""Real process trees with a stand-in agent at the top."""

import json
import shutil
from pathlib import Path

from prepare import LATEST, engine_packages
from sandbox import PYTHON

STANDIN = Path(__file__).with_name("standin.py")
CLAUDE_CAPTURE = "claude-1000/-work/1234/tasks/b1.output"


def run_under(box, program, wiring, command, markers=None, *, keeps_file_open=False, env=None):
    """`program` is how the stand-in appears: a native name, or an interpreter and its script."""
    name, _, script = program.partition(" ")
    folder = box.tmp / "agents"
    executable, source = folder / name, folder / (script or "main")
    source.parent.mkdir(parents=True, exist_ok=True)
    if not executable.exists():
        executable.symlink_to(PYTHON)
    if not source.exists():
        shutil.copy(STANDIN, source)
    job = {"command": [str(word) for word in command], "wiring": wiring, "markers": markers or {}}
    job |= {"keeps_file_open": keeps_file_open, "packages": str(engine_packages(LATEST))}
    result = box.run([executable, "-IS", source], env={"STANDIN": json.dumps(job), "TERM": "xterm"} | (env or {}))
    assert result.returncode == 0, result.stderr
    return result.stdout
