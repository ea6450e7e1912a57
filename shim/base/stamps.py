"""Tell whether a file has changed, without reading it."""

from __future__ import annotations

import os

Stamp = tuple[int, int, int, int, int]


def stamp(status: os.stat_result) -> Stamp:
    """It holds the time of the last change of any kind, which no program can set back."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp_of(path: str) -> Stamp | None:
    """None where there is no such file."""
    try:
        return stamp(os.stat(os.path.expanduser(path)))
    except (OSError, ValueError):
        return None
