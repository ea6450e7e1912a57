"""Where text goes: results to stdout or a file, and everything else to stderr."""

from __future__ import annotations

import _thread
import os
import stat
import time

from shim.base.failure import io_failure
from shim.reader.verdict import AGENT
from shim.render.lines import encoded
from shim.shell.output_budget import STDERR, STDOUT, OutputBudget, Piece

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.log import Entry
    from shim.reader.verdict import Verdict
    from shim.shell.output_budget import Shrink

READER_SECONDS = 1.0


class Output:
    def __init__(self, verdict: Verdict) -> None:
        self.path = ""  # of the file that .output or .once has opened
        self.stdout_closed = False  # its reader has gone; what follows is dropped
        self.descriptor = STDOUT
        self.ends_with_table = False  # the printer says so, and whatever is written next undoes it
        self._commands_left = 0  # until `.once` ends
        self._last_stream = STDERR
        self._reader_keeps_up = True
        self._budget: OutputBudget | None = None
        if verdict.agent and verdict.agent.max_bytes and (verdict.reader == AGENT or verdict.through_tee):
            self._budget = OutputBudget(verdict, verdict.agent)
        # The watcher's lines must not land inside a row where both streams share a pipe.
        self._lock = _thread.allocate_lock()

    @property
    def is_stdout(self) -> bool:
        return self.descriptor == STDOUT

    @property
    def is_for_one_command(self) -> bool:
        return self._commands_left > 0

    @property
    def is_writing(self) -> bool:
        return self._lock.locked()

    @property
    def is_lost(self) -> bool:
        return self.stdout_closed and self.is_stdout

    def write(self, text: str | bytes, shrink: Shrink | None = None) -> int:
        """Returns the number of bytes. `shrink` is for a result that may be cut further, to fit the agent's limit."""
        data = text if isinstance(text, bytes) else encoded(text)
        return self._write_result(Piece(self.descriptor, data, shrink=shrink))

    def write_stdout(self, text: str) -> None:
        """For what the real CLI keeps out of an .output file."""
        self._write_result(Piece(STDOUT, encoded(text)))

    def tell(self, line: str, *, must_arrive: bool = True, patience: float = -1) -> None:
        """One line on stderr; dropped if a write to stdout takes longer than `patience` seconds."""
        if self._lock.acquire(timeout=patience):
            try:
                self._add(Piece(STDERR, encoded(line + "\n"), must_arrive=must_arrive))
            finally:
                self._lock.release()

    def release(self, *, if_overdue: bool = False) -> None:
        """Write what the budget holds back: before a wait, or before something else writes to stdout."""
        budget = self._budget
        if budget and (budget.is_overdue or not if_overdue):
            with self._lock:
                self._send(budget.release())

    def finish(self, status: int, entry: Entry, *, patience: float = -1) -> None:
        """Write the rest of the reply, now that its exit status is known."""
        budget = self._budget
        if not (budget and self._lock.acquire(timeout=patience)):
            return
        try:
            self._send(budget.finish(status))
            self._let_agent_catch_up()
        finally:
            self._budget = None
            self._lock.release()
        entry.rows_shown -= budget.rows_cut
        entry.rows_left_out += budget.rows_cut
        entry.bytes_shown -= budget.bytes_cut
        entry.bytes_left_out += budget.bytes_cut

    def redirect(self, path: str) -> None:
        self.restore()
        if path in ("", "stdout", "/dev/stdout"):
            return
        try:
            is_stderr = path in ("stderr", "/dev/stderr")
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            self.descriptor = os.dup(STDERR) if is_stderr else os.open(os.path.expanduser(path), flags, 0o666)
        except OSError as error:
            raise io_failure(f'cannot write to "{path}"', error) from None
        self.path, self.ends_with_table = path, False

    def until_next_command(self) -> None:
        self._commands_left = 2  # `.once` itself has yet to end

    def end_command(self, *, is_sql: bool) -> None:
        if self._commands_left > 1 and not is_sql:
            self._commands_left -= 1
        elif self._commands_left:
            self.restore()

    def restore(self) -> None:
        self._commands_left = 0
        descriptor, path, self.descriptor, self.path = self.descriptor, self.path, STDOUT, ""
        if descriptor != STDOUT:
            self.ends_with_table = False
            try:
                os.close(descriptor)
            except OSError as error:
                raise io_failure(f'cannot write to "{path}"', error) from None

    def _write_result(self, piece: Piece) -> int:
        size, is_stdout = len(piece.data), piece.descriptor == STDOUT
        if not size or (is_stdout and self.stdout_closed):
            return 0
        self.ends_with_table = self.ends_with_table and piece.descriptor != self.descriptor
        with self._lock:
            if is_stdout:
                self._add(piece)
            else:
                self._send([piece])
        return 0 if is_stdout and self.stdout_closed else size

    def _add(self, piece: Piece) -> None:
        self._send(self._budget.add(piece) if self._budget else [piece])

    def _send(self, pieces: list[Piece]) -> None:
        """A result that cannot be written does not cost the messages after it."""
        failure = None
        for piece in pieces:
            if piece.descriptor != self._last_stream and piece.descriptor in (STDOUT, STDERR):
                self._let_agent_catch_up()
                self._last_stream = piece.descriptor
            try:
                _write_all(piece.descriptor, piece.data)
            except OSError as error:
                if piece.descriptor == STDOUT and isinstance(error, BrokenPipeError | ConnectionResetError):
                    self.stdout_closed = True
                elif piece.descriptor != STDERR:
                    name = "stdout" if piece.descriptor == STDOUT else f'"{self.path}"'
                    failure = io_failure(f"cannot write to {name}", error)
        if failure:
            raise failure

    def _let_agent_catch_up(self) -> None:
        """Order matters in a reply that will be cut. An agent joins two pipes as it reads them, until we exit."""
        if self._budget and self._budget.is_exceeded and self._reader_keeps_up:
            self._reader_keeps_up = _wait_until_read(self._last_stream)


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            import select

            select.select([], [descriptor], [])


def _wait_until_read(descriptor: int) -> bool:
    """Whether it is a pipe or socket of its own, whose reader took all in time."""
    import fcntl
    import termios

    mode = os.fstat(descriptor).st_mode
    if os.path.sameopenfile(STDOUT, STDERR) or not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        return False
    unread = termios.FIONREAD if stat.S_ISFIFO(mode) else termios.TIOCOUTQ
    deadline = time.monotonic() + READER_SECONDS
    try:
        while any(fcntl.ioctl(descriptor, unread, bytes(4))):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)
    except OSError:  # not every system tells
        return False
    return True
