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


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive, so that only the statement that holds them fails."""
    return data.decode(errors="surrogateescape")


class ScriptInput:
    """A descriptor with a script on it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.seen = b""
        self.finished = False

    def look_ahead(self, *, wait_for_a_line: bool) -> None:
        import select

        blocks, size = [], 0
        is_file = stat.S_ISREG(os.fstat(self.descriptor).st_mode)
        while is_file or size < LOOK_AHEAD_BYTES:
            if not select.select([self.descriptor], [], [], None if wait_for_a_line else PAUSE_SECONDS)[0]:
                break
            block = os.read(self.descriptor, BLOCK)
            if not block:
                self.finished = True
                break
            blocks.append(block)
            size += len(block)
            wait_for_a_line = wait_for_a_line and b"\n" not in block
        self.seen = b"".join(blocks)

    def lines(self, before_waiting: Callable[[], None]) -> Iterator[str]:
        import select

        pending: list[bytes] = []
        block, self.seen = self.seen, b""
        while True:
            whole, newline, rest = block.rpartition(b"\n")
            if newline:
                yield from decode(b"".join([*pending, whole])).split("\n")
                pending = []
            pending.append(rest)
            if self.finished:
                break
            if not select.select([self.descriptor], [], [], 0)[0]:
                before_waiting()
                select.select([self.descriptor], [], [])
            block = os.read(self.descriptor, BLOCK)
            self.finished = not block
        if last := b"".join(pending):
            yield decode(last)

    def put_back(self) -> None:
        """Make the descriptor read as if we had never looked."""
        seen, finished, self.seen, self.finished = self.seen, self.finished, b"", False
        if not seen:
            return
        if stat.S_ISREG(os.fstat(self.descriptor).st_mode):
            os.lseek(self.descriptor, -len(seen), os.SEEK_CUR)
            return
        read_end, write_end = os.pipe()
        if finished and len(seen) <= PIPE_CAPACITY:
            os.write(write_end, seen)
        else:
            _feed_in_background(seen, self.descriptor, write_end)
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
