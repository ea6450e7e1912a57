"""Run the real binary as a child, where we must outlive it. It shares our descriptors, terminal and process group."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would load `enum`
import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

TICK_SECONDS = 0.05
_PASSED_ON = {getattr(_signal, f"SIG{name}") for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM")}
_PR_SET_PDEATHSIG = 1


class Child:
    def __init__(self, become: Callable[[], int]) -> None:
        """`become` runs in the child, and returns an exit status only if it could not exec."""
        numbers = [number for number in _PASSED_ON if _signal.getsignal(number) != _signal.SIG_IGN]
        self._wakeups, wake = os.pipe()
        os.set_blocking(wake, False)
        # Held back until each process has its own handlers.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, numbers)
        for number in (*numbers, _signal.SIGCHLD):
            _signal.signal(number, lambda number, frame: None)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        parent = os.getpid()
        self.pid = os.fork()
        if not self.pid:
            _start(become, parent, numbers, mask)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def wait(self, each_tick: Callable[[int], None] | None = None) -> int:
        """Its exit status, negative for a signal. The signals that we get meanwhile go on to it."""
        while True:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            if select.select([self._wakeups], [], [], TICK_SECONDS)[0]:
                for number in _PASSED_ON.intersection(os.read(self._wakeups, 64)):
                    os.kill(self.pid, number)
            elif each_tick:
                each_tick(self.pid)


def _start(become: Callable[[], int], parent: int, handled: list[int], mask: set[int]) -> NoReturn:
    status = 1
    try:
        for number in handled:
            _signal.signal(number, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
        _die_with_parent()
        if os.getppid() == parent:
            status = become()
    finally:
        os._exit(status)


def _die_with_parent() -> None:
    """SIGKILL cannot be passed on, and an orphan would keep the database locked."""
    if sys.platform == "linux":
        try:
            import _ctypes
        except ImportError:
            return
        _ctypes.call_function(_ctypes.dlsym(_ctypes.dlopen(""), "prctl"), (_PR_SET_PDEATHSIG, _signal.SIGKILL))


def end_like(status: int) -> int:
    """Die of the signal that ended a child, if one did."""
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # or our core would replace its own
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return shell_status(status)


def shell_status(status: int) -> int:
    return status if status >= 0 else 128 - status
