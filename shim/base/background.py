"""Work on another thread. The engine lets go of the interpreter's lock, and leaves a core idle while it plans.

Python's shutdown aborts the process if such a thread is inside the engine, so only a call that ends in `os._exit` or
`exec` may start one.
"""

from __future__ import annotations

import _thread  # `threading` would add a millisecond to every call
from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Background(Generic[Result]):
    def __init__(self, work: Callable[[], Result]) -> None:
        self._results: list[Result] = []
        self._errors: list[BaseException] = []
        self._busy = _thread.allocate_lock()
        self._busy.acquire()
        self._thread = _thread.start_new_thread(self._run, (work,))

    @property
    def is_done(self) -> bool:
        return bool(self._results or self._errors)

    def wait(self, seconds: float) -> bool:
        """Returns whether the work has ended."""
        if self._busy.acquire(timeout=min(seconds, _thread.TIMEOUT_MAX)):
            self._busy.release()
        return self.is_done

    def raise_in(self, kind: type[BaseException]) -> None:
        """End the work with an exception, as soon as it is in Python's own code."""
        import ctypes

        if not self.is_done:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(kind))

    def result(self) -> Result:
        with self._busy:
            if self._errors:
                raise self._errors[0]
            return self._results[0]

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            self._results.append(work())
        except BaseException as error:
            self._errors.append(error)
        finally:
            self._busy.release()
