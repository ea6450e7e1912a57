"""The two scripts in `bin`. They start Python isolated and without `site`: out of the user's reach, and sooner."""

from __future__ import annotations

import shlex
from pathlib import Path

from shim.real.find import Recorded
from shim.real.version import head

SIGNATURE = "# Written by `duckdb-shim install`; `duckdb-shim uninstall` removes it."
LONGEST_SHEBANG = 120
_PROGRAM = """try:
    import os, sys

    packages, stand_by = {packages!a}, {stand_by!a}
    if not os.path.isdir(packages[0]):
        if os.access(stand_by, os.X_OK):
            os.execv(stand_by, [stand_by, *sys.argv[1:]])
        sys.exit(f"duckdb-shim: {{packages[0]}} is gone; run install.sh again")
    sys.path += packages
    from {module} import {names}

    main({argument})
except KeyboardInterrupt:
    raise SystemExit(1)
"""


def shim_launcher(python: str, packages: list[str], recorded: Recorded) -> bytes:
    facts = ", ".join(ascii(value) for value in vars(recorded).values())
    program = _PROGRAM.format(
        packages=packages,
        stand_by=recorded.path,
        module="shim.launch",
        names="Recorded, main",
        argument=f"Recorded({facts})",
    )
    return _launcher(python, program)


def admin_launcher(python: str, packages: list[str], prefix: str | None) -> bytes:
    program = _PROGRAM.format(
        packages=packages, stand_by="", module="shim.admin.cli", names="main", argument=ascii(prefix)
    )
    return _launcher(python, program)


def is_launcher(path: Path) -> bool:
    return not path.is_symlink() and SIGNATURE.encode() in head(str(path))


def _launcher(python: str, program: str) -> bytes:
    if shlex.quote(python) == python and len(python) <= LONGEST_SHEBANG:
        start = f"#!{python} -IS"
    else:
        # The kernel cannot take such a path. What follows is a command to sh, and a string to Python.
        start = f'#!/bin/sh\n""":"\nexec {shlex.quote(python)} -IS "$0" "$@"\n"""'
    return f"{start}\n{SIGNATURE}\n{program}".encode(errors="surrogateescape")
