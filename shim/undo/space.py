"""Copies give way to the user's own write when the disk runs full."""

from __future__ import annotations

import _thread
import os
import time

from shim.undo import folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SHARE_OF_FREE_SPACE = 4
LOW_BYTES = 256_000_000
# No write fills this much between two looks, which are further apart the more is free.
BYTES_A_SECOND = 5_000_000_000
SHORTEST_PAUSE = 0.001


def free_bytes() -> int:
    disk = os.statvfs(os.path.dirname(folder.store_path()))
    return disk.f_bavail * disk.f_frsize


def watch_space(give_up_own_copies: Callable[[], None]) -> None:
    """Until the process ends. Older steps go first."""
    try:
        low = min(LOW_BYTES, free_bytes() // SHARE_OF_FREE_SPACE)
        if low < LOW_BYTES and folder.entries(folder.STEP):
            _keep_to_share()
        _thread.start_new_thread(_watch, (low, give_up_own_copies))
    except (OSError, RuntimeError):
        pass  # there is no such folder, or no thread to be had


def _keep_to_share() -> None:
    """Other files may have grown since the copies were made."""
    sizes = {entry: folder.size_of(entry) for entry in folder.entries(folder.STEP)}
    used, free = sum(sizes.values()), free_bytes()
    share = (free + used) // SHARE_OF_FREE_SPACE
    for entry, size in sizes.items():
        if used > share and folder.remove_unless_in_use(entry):
            used -= size


def _watch(low: int, give_up_own_copies: Callable[[], None]) -> None:
    try:
        while True:
            spare = free_bytes() - low
            if spare < 0 and not any(map(folder.remove_unless_in_use, folder.entries(folder.STEP))):
                give_up_own_copies()
                return
            time.sleep(max(spare / BYTES_A_SECOND, SHORTEST_PAUSE))
    except OSError:
        pass
