"""DuckDB 1.4 cuts every cell of a box at 80 characters, whatever is set. A file or a filter must get all of it."""

from __future__ import annotations

import os
import re
import shutil
import tempfile

from shim.base.flags import Invocation
from shim.base.inherited import tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO

INCOMPLETE = 3
_CUT_CELL = re.compile(r"│ [^│]{40,}\.\.\. +│")
_NOTE = "note: DuckDB 1.4's box has cut cells at 80 characters; -table, -markdown and -csv keep them whole"


def run_uncut(run: Callable[[list[str]], int], arguments: list[str], *, may_run_twice: bool) -> int:
    """Hold the output back. If a cell was cut, draw it again in DuckDB's default box, or else say so."""
    with tempfile.TemporaryFile() as held:
        status = _run_into(held, run, arguments)
        held.seek(0)
        is_cut = any(_CUT_CELL.search(line.decode(errors="replace")) for line in held)
        if is_cut and may_run_twice and status == 0:
            return run(_without_box(arguments))
        held.seek(0)
        try:
            with open(1, "wb", closefd=False) as stdout:
                shutil.copyfileobj(held, stdout)
        except BrokenPipeError:
            return status
    if is_cut:
        tell(_NOTE)
    return status or (INCOMPLETE if is_cut else 0)


def _run_into(file: IO[bytes], run: Callable[[list[str]], int], arguments: list[str]) -> int:
    stdout = os.dup(1)
    os.dup2(file.fileno(), 1)
    try:
        return run(arguments)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _without_box(arguments: list[str]) -> list[str]:
    values = {at for _, at in Invocation(arguments).values}
    changed = []
    for at, word in enumerate(arguments):
        changed += ["-cmd", ".mode duckbox"] if word in ("-box", "--box") and at not in values else [word]
    return changed
