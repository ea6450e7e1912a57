"""Changes to files, and their undoing."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int, undo: ExitStack) -> None:
    if path.exists():
        undo.callback(_write_atomically, path, path.read_bytes(), mode)
    else:
        undo.callback(path.unlink, missing_ok=True)
    _write_atomically(path, content, mode)


def _write_atomically(path: Path, content: bytes, mode: int) -> None:
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(content)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def move_aside(path: Path, aside: str, undo: ExitStack) -> None:
    os.rename(path, aside)
    undo.callback(os.replace, aside, path)
    print(f"moved {path} to {aside}")


def make_folder(folder: Path, undo: ExitStack) -> list[str]:
    """Returns the folders that had to be made."""
    missing = [each for each in (*reversed(folder.parents), folder) if not each.exists()]
    for each in missing:
        each.mkdir()
        undo.callback(remove_if_empty, each)
    return list(map(str, missing))


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def give_back(path: Path, aside: str, *, unless: str) -> None:
    """Remove our file, or put back the one that it took the place of. `unless` says how it has changed since."""
    if unless:
        print(f"left {path}, which has been {unless} since" + (f"; the one before it is {aside}" if aside else ""))
    elif os.path.lexists(aside):
        os.replace(aside, path)
        print(f"put back {path}")
    else:
        path.unlink(missing_ok=True)
