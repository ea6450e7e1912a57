"""Read a file that may be an open database. Closing any descriptor of it would drop the engine's lock."""

from __future__ import annotations

import os
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_descriptors: dict[tuple[int, int], int] = {}  # never closed


def hold_open(path: str) -> int:
    """A descriptor through which a database can be read without dropping the engine's lock. Raises OSError."""
    status = os.stat(path)
    key = status.st_dev, status.st_ino
    if key not in _descriptors:
        _descriptors[key] = os.open(path, os.O_RDONLY)
    return _descriptors[key]


@contextmanager
def reading(path: str) -> Iterator[int]:
    """A descriptor of any file, for reads at an offset. It drops no lock on a database that this process has open."""
    status = os.stat(path)
    if (status.st_dev, status.st_ino) in _descriptors:
        yield hold_open(path)
    else:
        with open(path, "rb", buffering=0) as file:
            yield file.fileno()


def is_database(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with reading(path) as descriptor:
        return os.pread(descriptor, 4, 8) == b"DUCK"
