"""Open a database file safely while other processes want it too.

DuckDB sees whether a file exists, and 2.0 reads its header, before it takes the file's lock. If another process
finishes writing in between, that write is lost. So shims take turns to open, and only try when no writer is left.
"""

from __future__ import annotations

import fcntl
import os
import re
import stat
import struct
import sys
import time

from shim.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

WAIT_SECONDS = 30
QUIET_SECONDS = 1
RETRY_SECONDS = 0.02
TURN_SECONDS = 5  # turns are taken through a lock on the folder, which another program could hold for ever
_LOCKED = "Could not set lock on file"
# Never closed: that would drop any lock that this process holds on the same file.
_probes: dict[tuple[int, int], int] = {}


def when_unlocked(path: str, attempt: Callable[[], Result], note: Callable[[str], None]) -> Result:
    start, announced = time.monotonic(), False
    while True:
        try:
            return _in_turn(os.path.realpath(os.path.expanduser(path)), attempt)
        except Failure as failure:
            if failure.kind != "IO" or _LOCKED not in failure.message:
                raise
            waited = time.monotonic() - start
            if waited >= WAIT_SECONDS:
                failure.fields["hint"] = f"{_holder(failure)} still has the file open after {WAIT_SECONDS} s"
                raise
            if waited >= QUIET_SECONDS and not announced:
                note(f"waiting up to {WAIT_SECONDS} s for {_holder(failure)} to release the database's lock")
                announced = True
        time.sleep(RETRY_SECONDS)


def _in_turn(path: str, attempt: Callable[[], Result]) -> Result:
    try:
        folder = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return attempt()
    try:
        _take_turn(folder)
        if (writer := _writer_of(path)) is not None:
            raise Failure("IO", f'{_LOCKED} "{path}": Conflicting lock is held (PID {writer})', errno="11")
        return attempt()
    finally:
        os.close(folder)


def _take_turn(folder: int) -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            time.sleep(RETRY_SECONDS / 4)
        except OSError:
            return  # this file system has no such locks


def _writer_of(path: str) -> int | None:
    """The process that holds the file's write lock: 0 if it is out of sight, None if there is none."""
    layout, at_type, at_pid = ("qqihh", 3, 2) if sys.platform == "darwin" else ("hhqqi4x", 0, 4)  # struct flock
    question = [0] * 5
    question[at_type] = fcntl.F_RDLCK
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        key = status.st_dev, status.st_ino
        if key not in _probes:
            _probes[key] = os.open(path, os.O_RDONLY)
        answer = struct.unpack(layout, fcntl.fcntl(_probes[key], fcntl.F_GETLK, struct.pack(layout, *question)))
    except OSError:
        return None
    return None if answer[at_type] == fcntl.F_UNLCK else max(int(answer[at_pid]), 0)


def _holder(failure: Failure) -> str:
    import psutil

    found = re.search(r"PID (\d+)", failure.message)
    if not found or found[1] == "0":
        return "another process"
    try:
        return f"{psutil.Process(int(found[1])).name()} (PID {found[1]})"
    except psutil.Error:
        return f"PID {found[1]}"
