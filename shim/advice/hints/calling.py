"""Hints for mistakes in calling the shell, rather than in SQL."""

from __future__ import annotations

import os
import re
import shlex
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.script.commands import COMMANDS, REAL_ONLY
from shim.values.near_names import only_slip, similar_file

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case
    from shim.base.failure import Failure
    from shim.script.units import DotCommand

_OWN_ARGUMENT = "one argument is one dot command or SQL, never both: give each a separate argument, after its own flag"
_OF_OTHER_SHELLS = {
    **dict.fromkeys(("describe", "desc", "d"), "DESCRIBE"),
    **{"summarize": "SUMMARIZE", "attach": "ATTACH", "load": "LOAD", "install": "INSTALL", "source": ".read"},
}
_PSQL = {"dt": "SHOW TABLES", "d": "DESCRIBE", "l": "SHOW DATABASES", "i": ".read", "x": ".mode line", "q": ".quit"}


def dot_command_in_sql(case: Case) -> Iterator[Fix]:
    if (psql := re.match(r"\\(\w+)\+?", case.text)) and psql[1] in _PSQL:
        instead = "SHOW TABLES" if case.text.strip() == "\\d" else _PSQL[psql[1]]
        yield Fix(f"use {instead} instead of {psql[0]}")
    line = re.search(r"(?:^|[\r\n])[ \t]*\.([a-z_]+)", case.text)
    if line and line[1] in (*COMMANDS, *REAL_ONLY) and case.code[line.start(1) - 1] == ".":
        if "\r" in case.text and "\n" not in case.text:
            yield Fix("the script's lines end in CR alone, so it is read as one line: tr '\\r' '\\n' mends that")
        yield Fix(f"{_OWN_ARGUMENT}; in a script, .{line[1]} must start its line, after a finished statement")


def hint_for_command(failure: Failure, command: DotCommand) -> str:
    typed = command.text.strip()
    if "\n" in typed or re.search(r";\s*\S", typed):
        return _OWN_ARGUMENT
    if typed.endswith(";"):
        return f"use {typed.rstrip('; ')} instead of {typed} (a dot command takes no semicolon)"
    if failure.message.startswith("Unknown Command"):
        near = only_slip(command.name, [*COMMANDS, *REAL_ONLY])
        instead = _OF_OTHER_SHELLS.get(command.name.lower()) or (near and f".{near}")
        return f"use {instead} instead of .{command.name}" if instead else ".help lists the commands"
    if typed != typed.lower() and command.name == "mode":
        return f"use {typed.lower()} instead of {typed}"
    return _OWN_ARGUMENT if re.search(r"(?i)\s(select|from)\s", typed) else ""


def hint_for_missing_file(failure: Failure) -> str:
    """For a script or a database, which we or the engine failed to open."""
    if folder := re.search(r'Could not read from file "(.*)": Is a directory', failure.message):
        return f"it is a folder: duckdb-shim look {shlex.quote(os.path.relpath(folder[1]))} shows what its files hold"
    missing = re.match(
        r'Failed to open file "(.*)": No such file|Cannot open database "(.*)" in read-only', failure.message
    )
    near = missing and similar_file(missing[1] or missing[2] or "")
    return f"did you mean {near.removeprefix(os.getcwd() + '/')}?" if near else ""


RULES = [dot_command_in_sql]
