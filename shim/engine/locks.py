"""Wait for a database file that another process has open."""

from __future__ import annotations

import os
import re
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
HEADER_BYTES = 3 * 4096


def when_unlocked(attempt: Callable[[], Result], note: Callable[[str], None]) -> Result:
    start, announced = time.monotonic(), False
    while True:
        try:
            return attempt()
        except Failure as failure:
            if failure.kind != "IO" or "Could not set lock on file" not in failure.message:
                raise
            waited = time.monotonic() - start
            if waited >= WAIT_SECONDS:
                failure.fields["hint"] = f"{_holder(failure)} still has the file open after {WAIT_SECONDS} s"
                raise
            if waited >= QUIET_SECONDS and not announced:
                note(f"waiting up to {WAIT_SECONDS} s for {_holder(failure)} to release the database's lock")
                announced = True
        time.sleep(RETRY_SECONDS)


def is_new(path: str) -> bool:
    """Missing, or still being created."""
    try:
        return os.stat(path).st_size < HEADER_BYTES
    except OSError:
        return True


def one_creator_at_a_time(path: str, attempt: Callable[[], Result]) -> Result:
    """DuckDB sees that a file is missing before it locks it, so a second creator could write over the first."""
    if path.startswith(":memory:") or not is_new(path):
        return attempt()

    import fcntl

    try:
        folder = os.open(os.path.dirname(path) or ".", os.O_RDONLY)
    except OSError:
        return attempt()
    try:
        deadline = time.monotonic() + WAIT_SECONDS / 10  # the folder's lock may be anybody's
        while time.monotonic() < deadline:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(RETRY_SECONDS)
                continue
            except OSError:
                pass
            break
        return attempt()
    finally:
        os.close(folder)


def _holder(failure: Failure) -> str:
    import psutil

    found = re.search(r"PID (\d+)", failure.message)
    if not found or found[1] == "0":
        return "another process"
    try:
        return f"{psutil.Process(int(found[1])).name()} (PID {found[1]})"
    except psutil.Error:
        return f"PID {found[1]}"
