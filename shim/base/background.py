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
        _thread.start_new_thread(self._run, (work,))

    @property
    def is_done(self) -> bool:
        return bool(self._results or self._errors)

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
