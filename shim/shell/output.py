"""Where text goes: results to stdout or a file, and everything else to stderr."""

from __future__ import annotations

import _thread
import os

from shim.failure import Failure

STDOUT, STDERR = 1, 2


class Output:
    def __init__(self) -> None:
        self.path = ""  # of the file that .output or .once has opened
        self.stdout_closed = False  # its reader has gone; what follows is dropped
        self._descriptor = STDOUT
        self._commands_left = 0  # until `.once` ends
        # The watcher's lines must not land inside a row where both streams share a pipe.
        self._lock = _thread.allocate_lock()

    @property
    def is_stdout(self) -> bool:
        return self._descriptor == STDOUT

    @property
    def is_lost(self) -> bool:
        return self.stdout_closed and self.is_stdout

    def write(self, text: str) -> None:
        self._write_result(self._descriptor, text)

    def write_stdout(self, text: str) -> None:
        """For what the real CLI keeps out of an .output file."""
        self._write_result(STDOUT, text)

    def tell(self, line: str, *, patience: float = -1) -> None:
        """One line on stderr; dropped if a write to stdout takes longer than `patience` seconds."""
        if self._lock.acquire(timeout=patience):
            try:
                _write_all(STDERR, line + "\n")
            except OSError:
                pass
            finally:
                self._lock.release()

    def note(self, text: str) -> None:
        self.tell(f"note: {text}")

    def redirect(self, path: str) -> None:
        self.restore()
        if path in ("", "stdout", "/dev/stdout"):
            return
        try:
            is_stderr = path in ("stderr", "/dev/stderr")
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            self._descriptor = os.dup(STDERR) if is_stderr else os.open(os.path.expanduser(path), flags, 0o666)
        except OSError as error:
            raise io_failure(f'cannot write to "{path}"', error) from None
        self.path = path

    def until_next_command(self) -> None:
        self._commands_left = 2  # `.once` itself has yet to end

    def end_command(self, *, is_sql: bool) -> None:
        if self._commands_left > 1 and not is_sql:
            self._commands_left -= 1
        elif self._commands_left:
            self.restore()

    def restore(self) -> None:
        self._commands_left = 0
        descriptor, path, self._descriptor, self.path = self._descriptor, self.path, STDOUT, ""
        if descriptor != STDOUT:
            try:
                os.close(descriptor)
            except OSError as error:
                raise io_failure(f'cannot write to "{path}"', error) from None

    def _write_result(self, descriptor: int, text: str) -> None:
        if not text or (descriptor == STDOUT and self.stdout_closed):
            return
        try:
            with self._lock:
                _write_all(descriptor, text)
        except OSError as error:
            if descriptor == STDOUT and isinstance(error, BrokenPipeError | ConnectionResetError):
                self.stdout_closed = True
                return
            raise io_failure(
                "cannot write to " + ("stdout" if descriptor == STDOUT else f'"{self.path}"'), error
            ) from None


def io_failure(what: str, error: OSError) -> Failure:
    return Failure("IO", f"{what}: {error.strerror}", errno=str(error.errno))


def _write_all(descriptor: int, text: str) -> None:
    data = memoryview(text.encode(errors="surrogateescape"))
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            import select

            select.select([], [descriptor], [])
