"""What happens while the main thread is inside the engine: progress lines, time limits and signals."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` takes a millisecond to build its enums
import _thread
import os
import time

from shim.base.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from shim.base.log import Entry
    from shim.engine.database import Database
    from shim.shell.messages import Messages
    from shim.shell.output import Output

TICK_SECONDS = 0.05
FIRST_PROGRESS_SECONDS = 2.0
PROGRESS_SECONDS = 5.0
# An engine that is blocked in a read cannot be interrupted. Its write-ahead log makes it safe to leave.
GRACE_SECONDS = 0.75
GRACE_SECONDS_AFTER_TIME_LIMIT = 2.0
TIMED_OUT = "Query exceeded maximum execution time"
FAILED = 1
_SIGNALS = {_signal.SIGINT: "SIGINT", _signal.SIGTERM: "SIGTERM", _signal.SIGHUP: "SIGHUP"}


class Cancelled(BaseException):
    """Raised in the main thread by the first signal."""


class Watch:
    def __init__(self, output: Output, messages: Messages, entry: Entry, *, shows_progress: bool) -> None:
        self.signal = 0
        self.timed_out = False
        self.first_progress: float | None = FIRST_PROGRESS_SECONDS
        self._output = output
        self._messages = messages
        self._waited = 0.0  # for the reader of this statement's result
        self._elapsed = 0.0  # at the last look
        self._entry = entry
        self._shows_progress = shows_progress
        self._is_needed = True
        self._armed = True
        self._announced = _thread.allocate_lock()
        self._running: tuple[Database, float] | None = None
        self._running_lock = _thread.allocate_lock()  # so that no interrupt can hit the next statement
        self._lines_printed = 0
        self._wakeups, wake = os.pipe()
        for descriptor in (self._wakeups, wake):
            os.set_blocking(descriptor, False)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in _SIGNALS:
            if _signal.getsignal(number) != _signal.SIG_IGN:
                _signal.signal(number, self._on_signal)
        _thread.start_new_thread(self._loop, ())

    def begin(self, database: Database) -> None:
        self.timed_out, self._lines_printed = False, 0
        self._waited = self._elapsed = 0
        self._running = database, time.monotonic()

    def end(self, *, succeeded: bool) -> None:
        with self._running_lock:
            running, self._running = self._running, None
        if running and self.signal:
            running[0].connection.interrupt()  # the engine's workers outlive the call that the signal ended
        if running and succeeded and self._lines_printed:
            self._messages.announce(f"progress: done (elapsed {time.monotonic() - running[1]:.1f}s)")

    def disarm(self) -> None:
        """From here on a signal is only noted, so that closing is not cut short."""
        self._armed = False

    def stop_if_signalled(self) -> None:
        """The engine turns the exception of a signal into an error of its own, which a probe keeps to itself."""
        if self.signal:
            raise Cancelled

    def stand_down(self) -> None:
        """Leave signals to whoever runs the real binary."""
        self._output.release()
        self._is_needed = False
        _signal.set_wakeup_fd(-1)
        for number in _SIGNALS:
            if _signal.getsignal(number) != _signal.SIG_IGN:
                _signal.signal(number, _signal.SIG_DFL)

    def announce_interrupt(self) -> None:
        if self._announced.acquire(blocking=False):
            failure = Failure("INTERRUPT", f"Interrupted by {_SIGNALS[self.signal]}")
            self._messages.error(failure, patience=TICK_SECONDS)

    def _on_signal(self, number: int, frame: object) -> None:
        self.signal = self.signal or number
        if self._armed:
            self._armed = False
            raise Cancelled

    def _loop(self) -> None:
        while not self.signal:
            if not self._is_needed:
                return
            time.sleep(TICK_SECONDS)
            try:
                self.signal = self.signal or os.read(self._wakeups, 1)[0]
            except BlockingIOError:
                self._release_overdue_output()
                self._check_statement()
        deadline = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < deadline:
            self._check_statement()
            time.sleep(TICK_SECONDS)
        self.announce_interrupt()
        self._leave(_status_after(self.signal))

    def _leave(self, status: int) -> NoReturn:
        """Without the main thread, which does not come back from the engine."""
        try:
            self._output.finish(status, self._entry, patience=TICK_SECONDS)
            self._entry.write(status)
        finally:
            os._exit(status)

    def _release_overdue_output(self) -> None:
        try:
            self._output.release(if_overdue=True)
        except Failure as failure:
            self._messages.error(failure)

    def _check_statement(self) -> None:
        with self._running_lock:
            if not self._running:
                return
            database, elapsed = self._running[0], time.monotonic() - self._running[1]
            if self._output.is_writing:
                self._waited += elapsed - self._elapsed
            self._elapsed = elapsed
            limit = database.time_limit_ms / 1000
            overtime = elapsed - self._waited - limit if limit else 0
            if overtime > GRACE_SECONDS_AFTER_TIME_LIMIT:
                hint = f"it did not stop at the limit of {limit:g} s, as on a silent pipe, so the call was ended"
                self._messages.error(Failure("INTERRUPT", TIMED_OUT, hint=hint), patience=TICK_SECONDS)
                self._leave(FAILED)
            self.timed_out = overtime > 0
            if self.timed_out or self.signal:
                database.connection.interrupt()
            elif self._shows_progress and self.first_progress is not None:
                due = self.first_progress + self._lines_printed * PROGRESS_SECONDS
                if elapsed >= due:
                    self._lines_printed += 1
                    self._messages.announce(_progress_line(database.connection.query_progress(), elapsed), patience=0)


def _progress_line(percent: float, elapsed: float) -> str:
    if not 0 < percent < 100:
        return f"progress: elapsed {elapsed:.1f}s"
    return f"progress: {int(percent)}% (elapsed {elapsed:.1f}s, remaining ~{elapsed * (100 / percent - 1):.1f}s)"


def _status_after(number: int) -> int:
    return FAILED if number == _signal.SIGINT else 128 + number


def exit_as_if_signalled(number: int, entry: Entry) -> NoReturn:
    """The real binary exits 1 on SIGINT, and dies of any other signal."""
    entry.write(_status_after(number))
    if number not in (_signal.SIGINT, _signal.SIGKILL):
        _signal.signal(number, _signal.SIG_DFL)
        os.kill(os.getpid(), number)
    os._exit(_status_after(number))


def exit_on_closed_pipe(entry: Entry) -> NoReturn:
    exit_as_if_signalled(_signal.SIGPIPE, entry)
