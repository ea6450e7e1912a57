"""The corpus of mistakes, and how a reply to one is judged."""

import json
import re
import tomllib
from pathlib import Path

CORPUS = tomllib.loads(Path(__file__).with_name("mistakes.toml").read_text())
MISTAKES = CORPUS["mistake"]


def set_up(box):
    for name, content in CORPUS["files"].items():
        box.write(name, content)
    box.ask_real("shop.duckdb", CORPUS["setup"])


def arguments_of(mistake):
    return mistake.get("arguments") or ["shop.duckdb", "-c", mistake["sql"]]


def holds_the_fix(mistake, stderr):
    lines = [" ".join(json.loads(line).values()) if line.startswith("{") else line for line in stderr.splitlines()]
    return any(re.search(pattern, "\n".join(lines), re.IGNORECASE) for pattern in mistake["fix"])
