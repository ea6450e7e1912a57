"""The two scripts in `bin`. They start Python isolated and without `site`: out of the user's reach, and sooner."""

from __future__ import annotations

import shlex
from pathlib import Path

from shim.real.find import Recorded
from shim.real.version import head

SIGNATURE = "# Written by `duckdb-shim install`; `duckdb-shim uninstall` removes it."
LONGEST_SHEBANG = 120


def shim_launcher(python: str, packages: list[str], recorded: Recorded) -> bytes:
    facts = ", ".join(ascii(value) for value in vars(recorded).values())
    return _launcher(python, packages, f"from shim.launch import Recorded, main\n\nmain(Recorded({facts}))")


def admin_launcher(python: str, packages: list[str], prefix: str | None) -> bytes:
    return _launcher(python, packages, f"from shim.admin.cli import main\n\nmain({prefix!a})")


def is_launcher(path: Path) -> bool:
    return not path.is_symlink() and SIGNATURE.encode() in head(str(path))


def _launcher(python: str, packages: list[str], body: str) -> bytes:
    if shlex.quote(python) == python and len(python) <= LONGEST_SHEBANG:
        start = f"#!{python} -IS"
    else:
        # The kernel cannot take such a path. What follows is a command to sh, and a string to Python.
        start = f'#!/bin/sh\n""":"\nexec {shlex.quote(python)} -IS "$0" "$@"\n"""'
    text = f"{start}\n{SIGNATURE}\nimport sys\n\nsys.path += {packages!a}\n{body}\n"
    return text.encode(errors="surrogateescape")
