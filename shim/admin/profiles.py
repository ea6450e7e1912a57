"""The marked block in shell profiles that puts the shim first on PATH."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from pathlib import Path

from shim.admin.layout import Layout

# Last in its folder, after whatever else changes PATH.
SYSTEM_PROFILE = Path("/etc/profile.d/zz-duckdb-shim.sh")
# For other users' shells that are no login shells, as in `docker exec`.
_SYSTEM_START_FILES = [Path("/etc/bash.bashrc"), Path("/etc/zsh/zshenv")]


def profiles_to_edit(layout: Layout) -> list[Path]:
    home = Path(os.path.expanduser("~"))
    zsh = Path(os.environ.get("ZDOTDIR") or home)
    always = [home / ".profile", home / ".bashrc", *([zsh / ".zshenv"] if shutil.which("zsh") else [])]
    # Creating one of these would change which files the shell reads.
    if_present = [home / ".bash_profile", home / ".bash_login", zsh / ".zprofile", zsh / ".zshrc"]
    if layout.is_for_everyone:
        always.append(SYSTEM_PROFILE)
        if_present += _SYSTEM_START_FILES
    wanted = [*always, *filter(Path.exists, if_present)]
    return [path for path in wanted if path.is_absolute() and path.parent.is_dir()]


def with_block(content: bytes, layout: Layout) -> bytes:
    """The block goes last, after whatever else the file does to PATH."""
    first, last = _marks(layout)
    shim, folder = shlex.quote(str(layout.shim)), shlex.quote(str(layout.bin))
    line = f'[ "$(command -v duckdb)" = {shim} ] || export PATH={folder}:"$PATH"'
    return without_block(content, layout) + os.fsencode(f"\n{first}\n{line}\n{last}\n")


def without_block(content: bytes, layout: Layout) -> bytes:
    first, last = (re.escape(os.fsencode(mark)) for mark in _marks(layout))

    def remove(block: re.Match[bytes]) -> bytes:
        before, after = content[: block.start()], content[block.end() :]
        return b"\n" if after and before and not before.endswith(b"\n") else b""

    return re.sub(rb"(?:\r?\n)?%s\r?\n[^\n]*\n%s(?:\r?\n)?" % (first, last), remove, content)


def _marks(layout: Layout) -> tuple[str, str]:
    return f"# >>> duckdb-shim in {layout.prefix} >>>", "# <<< duckdb-shim <<<"
