"""Open a database file safely while other processes want it too.

DuckDB sees whether a file exists, and 2.0 reads its header, before it takes the file's lock. If another process
finishes writing in between, that write is lost. So shims take turns to open, and only try when no writer is left.
"""

from __future__ import annotations

import fcntl
import os
import re
import struct
import sys
import time
from contextlib import contextmanager

from shim.base.database_files import hold_open
from shim.base.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    Result = TypeVar("Result")

WAIT_SECONDS = 30
QUIET_SECONDS = 1
RETRY_SECONDS = 0.02
TURN_SECONDS = 5  # a shim that is stopped during its turn would hold it for ever
# These belong to the open file, so the engine does not drop them by closing the same folder.
_SET_LOCK, _GET_LOCK = getattr(fcntl, "F_OFD_SETLK", fcntl.F_SETLK), getattr(fcntl, "F_OFD_GETLK", fcntl.F_GETLK)
_BYTES = 2**31 - 1  # a prime, so that all of a name decides which byte stands for it
_LOCKED = "Could not set lock on file"
_turns: dict[str, int] = {}  # the descriptor that marks each turn that we have, by the database's real path


def when_unlocked(
    path: str, attempt: Callable[[], Result], note: Callable[[str], None], *, keeps_turn: bool = False
) -> Result:
    start, announced = time.monotonic(), False
    while True:
        try:
            return _in_turn(os.path.realpath(os.path.expanduser(path)), attempt, keeps_turn)
        except Failure as failure:
            if failure.kind != "IO" or _LOCKED not in failure.message:
                raise
            waited = time.monotonic() - start
            if waited >= WAIT_SECONDS:
                failure.fields["hint"] = f"{_holder(failure)} still has the file open after {WAIT_SECONDS} s"
                raise
            if waited >= QUIET_SECONDS and not announced:
                _refuse_if_in_our_pipeline(failure)
                note(f"waiting up to {WAIT_SECONDS} s for {_holder(failure)} to release the database's lock")
                announced = True
        time.sleep(RETRY_SECONDS)


def take_turn(path: str) -> None:
    """Until `end_turn`, or the end of this process, other shims wait before they open the file."""
    path = os.path.realpath(path)
    try:
        if path not in _turns:
            _turns[path] = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY)
            _mark(_turns[path], os.path.basename(path))
    except OSError:
        pass


def end_turn(path: str) -> None:
    if (folder := _turns.pop(os.path.realpath(path), None)) is not None:
        os.close(folder)


@contextmanager
def locked(path: str, *, for_writing: bool, note: Callable[[str], None] = lambda text: None) -> Iterator[None]:
    """Hold DuckDB's own lock on a file that the engine does not have open. The turn outlasts it. Raises Failure."""
    with open(path, "r+b" if for_writing else "rb", buffering=0) as file:

        def attempt() -> None:
            kind = fcntl.F_WRLCK if for_writing else fcntl.F_RDLCK
            try:
                _lock(file.fileno(), fcntl.F_SETLK, kind)
            except (BlockingIOError, PermissionError):
                raise _conflict(path, _lock(file.fileno(), fcntl.F_GETLK, kind) or 0) from None
            except OSError:
                pass  # this file system has no locks

        when_unlocked(path, attempt, note, keeps_turn=True)
        yield


def _in_turn(path: str, attempt: Callable[[], Result], keeps_turn: bool) -> Result:
    had_turn = path in _turns
    take_turn(path)
    try:
        if (writer := _writer_of(path)) is not None:
            raise _conflict(path, writer)
        result = attempt()
        had_turn = had_turn or keeps_turn
        return result
    finally:
        if not had_turn:
            end_turn(path)


def _conflict(path: str, holder: int) -> Failure:
    return Failure("IO", f'{_LOCKED} "{path}": Conflicting lock is held (PID {holder})', errno="11")


def _mark(folder: int, name: str) -> None:
    """Mark one byte of the folder, which no other program locks. It is our turn if nobody else has marked it."""
    byte, deadline = int.from_bytes(os.fsencode(name), "little") % _BYTES, time.monotonic() + TURN_SECONDS
    try:
        while time.monotonic() < deadline:
            _lock(folder, _SET_LOCK, fcntl.F_RDLCK, byte, 1)  # a folder only takes shared locks
            if _lock(folder, _GET_LOCK, fcntl.F_WRLCK, byte, 1) is None:
                return
            _lock(folder, _SET_LOCK, fcntl.F_UNLCK, byte, 1)
            time.sleep(RETRY_SECONDS * os.urandom(1)[0] / 512)  # so that two of us do not step aside in step
    except OSError:
        pass  # this file system has no such locks


def _writer_of(path: str) -> int | None:
    try:
        return _lock(hold_open(path), fcntl.F_GETLK, fcntl.F_RDLCK) if os.path.isfile(path) else None
    except OSError:
        return None


def _lock(descriptor: int, command: int, kind: int, start: int = 0, length: int = 0) -> int | None:
    """For a question, the process whose lock is in the way: 0 if it is out of sight, None if there is none."""
    if sys.platform == "darwin":
        answer = fcntl.fcntl(descriptor, command, struct.pack("qqihh", start, length, 0, kind, 0))
        _, _, pid, kind, _ = struct.unpack("qqihh", answer)
    else:
        answer = fcntl.fcntl(descriptor, command, struct.pack("hhqqi4x", kind, 0, start, length, 0))
        kind, _, _, _, pid = struct.unpack("hhqqi4x", answer)
    return None if kind == fcntl.F_UNLCK else max(int(pid), 0)


def _refuse_if_in_our_pipeline(failure: Failure) -> None:
    """Each would wait for the other: one for the lock, and one for the pipe."""
    pipes = {int(pid): (_pipe_on(pid, 0), _pipe_on(pid, 1)) for pid in _visible_processes()}
    holder = _pid_of_holder(failure)
    for ours, theirs in ((0, 1), (1, 0)):  # upstream, then downstream
        reached = {os.getpid()}
        while True:
            ends = {pipes[pid][ours] for pid in reached if pid in pipes} - {""}
            if not (further := {pid for pid, their in pipes.items() if their[theirs] in ends} - reached):
                break
            reached |= further
        if holder in reached:
            failure.fields["hint"] = (
                f"{_holder(failure)} is in the same pipeline and has this file open, so each would wait for the other;"
                " use one call, or pass the rows through a file"
            )
            raise failure


def _visible_processes() -> list[str]:
    return list(filter(str.isdecimal, os.listdir("/proc"))) if os.path.isdir("/proc") else []


def _pipe_on(pid: str, descriptor: int) -> str:
    try:
        target = os.readlink(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return ""
    return target if target.startswith("pipe:") else ""


def _pid_of_holder(failure: Failure) -> int:
    found = re.search(r"PID (\d+)", failure.message)
    return int(found[1]) if found else 0


def _holder(failure: Failure) -> str:
    import psutil

    if not (pid := _pid_of_holder(failure)):
        return "another process"
    try:
        return f"{psutil.Process(pid).name()} (PID {pid})"
    except psutil.Error:
        return f"PID {pid}"
