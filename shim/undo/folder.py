"""The one folder in which we hold users' data, and when things leave it. Every call loads this, so it is light."""

from __future__ import annotations

import os
import time

from shim.base.private_folder import private_folder, private_path, require_private

NAME = "duckdb-shim-undo"
KEEP_SECONDS = 24 * 3600
# A step holds the copies of one call. A scratch folder is of no use once its process has ended.
STEP, SCRATCH = "step-", "scratch-"
SIZE = "size"  # the file in which a step says how large it is


def store_path() -> str:
    return private_path(NAME)


def entries(prefix: str = "") -> list[str]:
    """Their paths, the oldest first."""
    root = store_path()
    try:
        require_private(root)
        return [os.path.join(root, name) for name in sorted(os.listdir(root)) if name.startswith(prefix)]
    except OSError:
        return []


def new_entry(prefix: str) -> tuple[str, int]:
    """A new folder, and the descriptor that marks it as in use until it is closed. Raises OSError."""
    path = os.path.join(private_folder(NAME), f"{prefix}{time.time_ns()}-{os.getpid()}")
    os.mkdir(path, 0o700)
    claimed = claim(path)
    return new_entry(prefix) if claimed is None else (path, claimed)


def claim(entry: str) -> int | None:
    """A descriptor that keeps other processes from removing or restoring it. None if one has it, or it is gone."""
    import fcntl

    try:
        descriptor = os.open(entry, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.stat(entry)
    except (BlockingIOError, FileNotFoundError):
        os.close(descriptor)
        return None
    return descriptor


def measure(location: str) -> int:
    paths = (os.path.join(parent, name) for parent, _, names in os.walk(location) for name in names)
    return sum(os.lstat(path).st_size for path in paths)


def size_of(location: str) -> int:
    try:
        with open(os.path.join(location, SIZE), "rb") as file:
            return int(file.read())
    except (OSError, ValueError):
        pass
    try:
        return measure(location)
    except OSError:
        return 0  # it is being removed


def remove(path: str) -> None:
    import shutil

    shutil.rmtree(path, ignore_errors=True)


def remove_unless_in_use(entry: str) -> bool:
    claimed = claim(entry)
    if claimed is not None:
        remove(entry)
        os.close(claimed)
    return claimed is not None


def sweep() -> None:
    """Remove the steps that are a day old, and the scratch folders of calls that were killed."""
    try:
        for entry in entries():  # scratch folders sort first
            is_step = os.path.basename(entry).startswith(STEP)
            if is_step and time.time() - os.path.getmtime(entry) < KEEP_SECONDS:
                return
            remove_unless_in_use(entry)
    except OSError:
        pass  # another call is sweeping too
