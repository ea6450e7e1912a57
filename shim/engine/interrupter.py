"""One thread that interrupts those of our own questions that have become late."""

from __future__ import annotations

import _thread
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Database

# An interrupt that comes before the engine has started on a question is lost, so it is repeated.
REPEAT_SECONDS = 0.02


class Interrupter:
    def __init__(self) -> None:
        self._watched: dict[Database, Callable[[], bool]] = {}
        self._lock = _thread.allocate_lock()  # so that no interrupt can hit the next statement
        self._is_running = False

    def watch(self, database: Database, is_late: Callable[[], bool]) -> None:
        """Raises RuntimeError if no thread can be started."""
        with self._lock:
            if not self._is_running:
                _thread.start_new_thread(self._run, ())
                self._is_running = True
            self._watched[database] = is_late

    def release(self, database: Database) -> None:
        with self._lock:
            self._watched.pop(database, None)

    def _run(self) -> None:
        while True:
            time.sleep(REPEAT_SECONDS)
            with self._lock:
                if not self._watched:
                    self._is_running = False
                    return
                for database, is_late in self._watched.items():
                    if is_late():
                        database.connection.interrupt()


INTERRUPTER = Interrupter()
