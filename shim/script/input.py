"""Read scripts from descriptors, and undo the reading for whoever comes next."""

from __future__ import annotations

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

BLOCK = 1 << 16
# A writer that pauses this long, or sends this much, without closing the pipe is holding a conversation.
PAUSE_SECONDS = 0.1
LOOK_AHEAD_BYTES = 64 << 20
# Every system's pipes hold this much.
PIPE_CAPACITY = 4096


def descriptor_named(path: str) -> int | None:
    """The number of the inherited descriptor that a path such as /dev/stdin or /dev/fd/63 stands for."""
    folder, _, name = path.rpartition("/")
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdecimal():
        return int(name)
    return 0 if path == "/dev/stdin" else None


def may_name_stdin(text: str) -> bool:
    return "/dev/stdin" in text or "/fd/0" in text


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive, so that only the statement that holds them fails."""
    return data.decode(errors="surrogateescape")


class ScriptInput:
    """A descriptor with a script on it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.finished = False
        self._seen = b""
        self._used = 0  # of those bytes

    @property
    def unused(self) -> bytes:
        return self._seen[self._used :]

    def look_ahead(self, *, wait_for_a_line: bool, patience: float = 0) -> None:
        """Read until the writer pauses. `patience` is how long it may take to begin, if that is longer."""
        import select

        blocks, size, pause = [self.unused], 0, max(patience, PAUSE_SECONDS)
        is_file = stat.S_ISREG(os.fstat(self.descriptor).st_mode)
        while not self.finished and (is_file or size < LOOK_AHEAD_BYTES):
            if not select.select([self.descriptor], [], [], None if wait_for_a_line else pause)[0]:
                break
            pause = PAUSE_SECONDS
            blocks.append(os.read(self.descriptor, BLOCK))
            self.finished = not blocks[-1]
            size += len(blocks[-1])
            wait_for_a_line = wait_for_a_line and b"\n" not in blocks[-1]
        self._seen, self._used = b"".join(blocks), 0

    def lines(self, before_waiting: Callable[[], None]) -> Iterator[str]:
        import select

        while self._used < len(self._seen) or not self.finished:
            end = self._seen.find(b"\n", self._used)
            if end >= 0 or self.finished:
                start, self._used = self._used, end + 1 if end >= 0 else len(self._seen)
                yield decode(self._seen[start : self._used]).removesuffix("\n")
                continue
            blocks = [self.unused]
            while not self.finished and b"\n" not in blocks[-1]:
                if not select.select([self.descriptor], [], [], 0)[0]:
                    before_waiting()
                    select.select([self.descriptor], [], [])
                blocks.append(os.read(self.descriptor, BLOCK))
                self.finished = not blocks[-1]
            self._seen, self._used = b"".join(blocks), 0

    def forget(self) -> None:
        """What was seen is being run, so it is not to be put back."""
        self._seen, self._used = b"", 0

    def put_back(self, first: bytes = b"") -> None:
        """Make the descriptor read as if we had not looked past what is used, with `first` before that."""
        data, finished, self.finished = first + self.unused, self.finished, False
        self.forget()
        if not data:
            return
        if not first and stat.S_ISREG(os.fstat(self.descriptor).st_mode):
            os.lseek(self.descriptor, -len(data), os.SEEK_CUR)
            return
        read_end, write_end = os.pipe()
        if finished and len(data) <= PIPE_CAPACITY:
            os.write(write_end, data)
        else:
            _feed_in_background(data, self.descriptor, write_end)
        os.close(write_end)
        os.dup2(read_end, self.descriptor)
        os.close(read_end)


def _feed_in_background(first: bytes, source: int, sink: int) -> None:
    """A thread would not survive a hand-off, so a process does it: an orphan, which holds nothing else open."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        if not os.fork():
            os.dup2(source, 0)
            os.dup2(sink, 1)
            os.closerange(2, os.sysconf("SC_OPEN_MAX"))
            with open(1, "wb") as output:
                block = first
                while block:
                    output.write(block)
                    output.flush()
                    block = os.read(0, BLOCK)
    finally:
        os._exit(0)
