"""Where text goes: results to stdout or a file, and everything else to stderr."""

from __future__ import annotations

import _thread
import os

from shim.base.failure import io_failure
from shim.render.lines import encoded

STDOUT, STDERR = 1, 2
MOST_LINES_COUNTED = 10_000  # past every reader's limit; counting on would slow a large output


class Output:
    def __init__(self) -> None:
        self.path = ""  # of the file that .output or .once has opened
        self.stdout_closed = False  # its reader has gone; what follows is dropped
        self.descriptor = STDOUT
        self.bytes_for_model = 0  # on stdout and stderr so far
        self.lines_for_model = 0
        self.ends_with_table = False  # the printer says so, and whatever is written next undoes it
        self._commands_left = 0  # until `.once` ends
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

    def write(self, text: str | bytes) -> int:
        """Returns the number of bytes."""
        return self._write_result(self.descriptor, text if isinstance(text, bytes) else encoded(text))

    def write_stdout(self, text: str) -> None:
        """For what the real CLI keeps out of an .output file."""
        self._write_result(STDOUT, encoded(text))

    def tell(self, line: str, *, patience: float = -1) -> None:
        """One line on stderr; dropped if a write to stdout takes longer than `patience` seconds."""
        if self._lock.acquire(timeout=patience):
            try:
                _write_all(STDERR, data := encoded(line + "\n"))
                self._count(data)
            except OSError:
                pass
            finally:
                self._lock.release()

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

    def _write_result(self, descriptor: int, data: bytes) -> int:
        if not data or (descriptor == STDOUT and self.stdout_closed):
            return 0
        self.ends_with_table = self.ends_with_table and descriptor != self.descriptor
        try:
            with self._lock:
                _write_all(descriptor, data)
        except OSError as error:
            if descriptor == STDOUT and isinstance(error, BrokenPipeError | ConnectionResetError):
                self.stdout_closed = True
                return 0
            name = "stdout" if descriptor == STDOUT else f'"{self.path}"'
            raise io_failure(f"cannot write to {name}", error) from None
        if descriptor == STDOUT:
            self._count(data)
        return len(data)

    def _count(self, data: bytes) -> None:
        self.bytes_for_model += len(data)
        if self.lines_for_model < MOST_LINES_COUNTED:
            self.lines_for_model += data.count(b"\n")


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            import select

            select.select([], [descriptor], [])
