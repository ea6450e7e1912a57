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


_STEP = re.compile(r"(?s)(?:use (?P<new>.+?) instead of|remove) (?P<old>.+)")
_QUOTED = r"""'(?:[^']|'')*'|"[^"]*\""""


def steps_of(hint):
    return re.split(r"; (?=use |add |remove )", hint)


def edited(sql, hint):
    """The SQL with each edit of a hint made, as a reader would make it. One whose old text is not there is left out."""
    for step in steps_of(hint):
        if step.startswith("use double quotes instead of"):
            sql = re.sub(r"`([^`]+)`" if "backticks" in step else r"\[([^\]]+)\]", r'"\1"', sql)
        elif step.startswith("use straight quotes"):
            sql = sql.translate(str.maketrans("‘’“”", "''\"\""))
        elif step.startswith("use a space or"):
            sql = sql.replace("\\n", " ")
        elif found := re.fullmatch(r"use (LIMIT \d+) at the end instead of (.*)", step):
            before, _, after = sql.partition(found[2])
            end = re.match(r"(?:[^()]|\([^()]*\))*", after).end()
            sql = f"{before}{after[:end]} {found[1]}{after[end:]}"
        elif found := re.match(r"use (\w+)\(\) instead of (\w+)\(\)", step):
            sql = re.sub(rf"\b{found[2]}\(", f"{found[1]}(", sql)
        elif step.startswith("add GROUP BY ALL"):
            sql = re.sub(r"(?i)( (ORDER BY|HAVING|LIMIT) .*)?$", r" GROUP BY ALL\1", sql, count=1)
        elif found := _STEP.fullmatch(step):
            for place in reversed(_places(_old_text(found["old"], sql), sql, step)):
                sql = sql[: place.start()] + (found["new"] or "") + sql[place.end() :]
    return sql


def _old_text(rest, sql):
    """Brackets or a fact may follow it."""
    ends = [len(rest), *(found.start() for found in reversed(list(re.finditer(r" \(|; ", rest))))]
    return next((rest[:end] for end in ends if rest[:end] in sql), rest)


def _places(old, sql, step):
    """Where a text stands whole: outside quotes and not after a dot, if it is found there."""
    pattern = re.escape(old)
    if "inside a string" in step:
        return list(re.finditer(pattern, sql))
    if re.search(r"\w$", old):
        pattern += r"(?!\w)"
    for before in (r"(?<![\w.])", r"(?<!\w)") if re.match(r"\w", old) else ("",):
        if places := [found for found in re.finditer(f"({before}{pattern})|{_QUOTED}", sql) if found[1]]:
            return places[:1] if "a keyword" in step else places
    return list(re.finditer(pattern, sql))
