"""Hold advice to its time and memory, also where the engine cannot be interrupted or the work is Python's.

The work runs on a thread, which the main one can end or leave behind, under a limit on the process's data.
"""

from __future__ import annotations

import resource
import time
from typing import TYPE_CHECKING, TypeVar

from shim.base.background import Background
from shim.base.settings import bytes_in
from shim.engine.probe import OutOfTime

if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.advice.subject import Subject
    from shim.engine.probe import Probe

Result = TypeVar("Result")

LEAST_SECONDS = 2.0  # advice may take as long as its statement did, or this
GRACE_SECONDS = 0.1  # each step of ending late work takes up to this
EXTRA_BYTES = 200_000_000  # beyond the statement's own memory
# Under a lower memory limit, our questions could take what the statement needs.
LEAST_BYTES_TO_SHARE = 2_000_000_000


class Budget:
    """Serves the statements of one database, one after the other."""

    def __init__(self) -> None:
        self._subject: Subject | None = None
        self._spent = 0.0  # on that subject
        self._peak_with_advice = 0
        self._peak_of_statements = 0

    def run(self, subject: Subject, work: Callable[[], None]) -> bool:
        """Returns False if the work had to be left behind on the side connection."""
        if subject is not self._subject:
            self._subject, self._spent = subject, 0.0
        allowed = max(subject.outcome.seconds if subject.outcome else 0, LEAST_SECONDS)
        seconds = allowed - 3 * GRACE_SECONDS - self._spent
        if seconds <= 0:
            return True
        started, limits = time.monotonic(), resource.getrlimit(resource.RLIMIT_DATA)
        subject.probe.allow(seconds)
        try:
            self._limit_memory(limits)
            return _run_until_late(work, subject.probe)
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, limits)
            self._spent += time.monotonic() - started
            self._peak_with_advice = _memory_figures()[0]

    def _limit_memory(self, limits: tuple[int, int]) -> None:
        """An allocation past the limit fails, and the engine reports that as an error of the question."""
        peak, in_use, held = _memory_figures()
        if not in_use:
            return
        if peak > self._peak_with_advice:
            self._peak_of_statements = peak
        # The limit also counts what is reserved and never used, such as 32 MB for each JSON file that 1.x has sniffed.
        most = in_use + max(self._peak_of_statements, in_use - held) + EXTRA_BYTES
        if limits[0] == resource.RLIM_INFINITY or most < limits[0]:
            resource.setrlimit(resource.RLIMIT_DATA, (most, limits[1]))


def meanwhile(subject: Subject, work: Callable[[Probe], Result]) -> Callable[[], Result]:
    """Start work beside a statement that is about to run. Returns what a rule calls afterwards for its result.

    Where the work could disturb the statement, or would see other things than it does, it waits until then.
    """
    beside = subject.probe.beside() if bytes_in(subject.probe.memory_limit) >= LEAST_BYTES_TO_SHARE else None
    if not beside:
        return lambda: work(subject.probe)
    beside.allow(float("inf"))
    running = Background(lambda: work(beside))
    subject.beside.append((beside, running))

    def result() -> Result:
        if not running.wait(subject.probe.seconds_left):
            raise OutOfTime
        return running.result()

    return result


def _run_until_late(work: Callable[[], None], probe: Probe) -> bool:
    running = Background(work)
    try:
        running.wait(probe.seconds_left + GRACE_SECONDS)
    finally:  # also at a signal
        has_ended = running.is_done or _end(running, probe)
    return has_ended


def _end(running: Background[None], probe: Probe) -> bool:
    probe.cancel()
    running.raise_in(OutOfTime)
    # The session's own connection cannot be left to a question, since the next statement needs it.
    while not running.wait(GRACE_SECONDS) and not probe.is_asking_aside:
        running.raise_in(OutOfTime)
    probe.stop_interrupting()
    return running.is_done


def _memory_figures() -> tuple[int, int, int]:
    """The most bytes that this process has held, those that now count against its limit on data, and those it holds.

    All are 0 outside Linux, where that limit leaves out most memory.
    """
    try:
        with open("/proc/self/status", "rb") as status:
            words = status.read().split()
        peak, in_use, held = (int(words[words.index(name) + 1]) << 10 for name in (b"VmHWM:", b"VmData:", b"VmRSS:"))
        return peak, in_use, held
    except (OSError, ValueError):
        return 0, 0, 0
