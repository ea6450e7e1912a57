"""Fit a reply into what its agent passes on to the model.

That depends on the exit status, and on all that the call will print. So results are held back until the call ends, and
its tables then share the room that the messages leave.
"""

from __future__ import annotations

import os
import stat
import time

from shim.reader.verdict import Room
from shim.render.lines import encoded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.reader.agents import Agent
    from shim.reader.verdict import Verdict

    # Gives a result again within so many bytes and lines, and the number of rows that this took from it.
    Shrink = Callable[[int, int], tuple[str, int]]

STDOUT, STDERR = 1, 2
PROMPT_BYTES = 200  # so much of stdout goes out at once; every agent's cut keeps more
MOST_HELD_BYTES = 16 << 20
HOLD_SECONDS = 5  # Codex gives the model what has come after 10 s
HOLD_SECONDS_FOR_START = 25  # the agents that keep only a reply's start wait 30 s or more
SMALLEST_TABLE = Room(150, 6)  # a header, a row and a footer
CUT_FOR_AGENT = "note: this result was cut for an agent; if a program reads it, pass -csv"
_REPEATED = b"note: said again, since the agent cuts a reply as long as this one:\n"


class Piece:
    """A part of a reply. An error, a note or a warning `must_arrive`."""

    def __init__(
        self, descriptor: int, data: bytes, *, must_arrive: bool = False, shrink: Shrink | None = None
    ) -> None:
        self.descriptor = descriptor
        self.data = data
        self.must_arrive = must_arrive
        self.shrink = shrink


class OutputBudget:
    """Each method returns the pieces that are to be written now."""

    def __init__(self, verdict: Verdict, agent: Agent) -> None:
        self.rows_cut = 0  # from tables, to make them fit
        self.bytes_cut = 0
        self._verdict = verdict
        self._agent = agent
        self._failure_hides_stdout = agent.failure_hides_stdout and not verdict.through_tee  # whose status counts
        self._limit = verdict.agents_limit(0)
        self._held: list[Piece] = []
        self._held_bytes = 0
        self._due = 0.0
        self._sent = Room()
        self._stdout_bytes = 0
        self._stdout_start = b""
        self._messages_sent: list[Piece] = []
        self._buried = 0  # so many of those have results after them

    @property
    def is_overdue(self) -> bool:
        return bool(self._held) and time.monotonic() > self._due

    @property
    def is_exceeded(self) -> bool:
        return not self._limit.holds(self._sent)

    def add(self, piece: Piece) -> list[Piece]:
        if not self._held:
            is_prompt = self._stdout_bytes + len(piece.data) <= PROMPT_BYTES
            is_prompt = is_prompt and not self._failure_hides_stdout  # or its copy would follow the error
            is_too_late = self.is_exceeded and not piece.shrink
            if piece.descriptor == STDERR or is_prompt or is_too_late:
                return self._send([piece])
            self._due = time.monotonic() + (HOLD_SECONDS_FOR_START if self._agent.keeps_only_start else HOLD_SECONDS)
        self._held.append(piece)
        self._held_bytes += len(piece.data)
        return self.release() if self._held_bytes > MOST_HELD_BYTES else []

    def release(self) -> list[Piece]:
        """Before the call's end. The tables assume that it will succeed, and leave some room for what may follow."""
        return self._send(self._take(self._limit, part=2 / 3))

    def finish(self, status: int) -> list[Piece]:
        limit = self._limit = self._verdict.agents_limit(status)
        pieces = self._take(limit, part=1)
        if not limit.holds(self._with(pieces)):
            pieces = self._with_messages_where_kept(pieces, limit)
        if status and self._failure_hides_stdout and _agent_reads_stderr_apart():
            results = self._send([piece for piece in pieces if piece.descriptor == STDOUT])
            return [*results, self._copy_of_stdout(), *(piece for piece in pieces if piece.descriptor == STDERR)]
        return self._send(pieces)

    def _take(self, limit: Room, part: float) -> list[Piece]:
        """All that is held, with the tables cut to `part` of the room that the rest leaves."""
        pieces, self._held, self._held_bytes = self._held, [], 0
        tables = [piece for piece in pieces if piece.shrink]
        if not tables:
            return pieces
        notice = self._notice_of_cut(pieces)
        taken = self._with([*notice, *(piece for piece in pieces if not piece.shrink)])
        rooms = [_room_of(table.data) for table in tables]
        size = _fair_share([room.size for room in rooms], limit.size, taken.size, part, SMALLEST_TABLE.size)
        lines = _fair_share([room.lines for room in rooms], limit.lines, taken.lines, part, SMALLEST_TABLE.lines)
        bytes_cut_before = self.bytes_cut
        for table, room in zip(tables, rooms, strict=True):
            if table.shrink and not Room(size, lines).holds(room):
                text, rows_cut = table.shrink(size, lines)
                table.data = encoded(text)
                self.rows_cut += rows_cut
                self.bytes_cut += room.size - len(table.data)
        return pieces + notice if self.bytes_cut > bytes_cut_before else pieces

    def _notice_of_cut(self, pieces: list[Piece]) -> list[Piece]:
        notice = Piece(STDERR, encoded(CUT_FOR_AGENT + "\n"), must_arrive=True)
        is_said = any(piece.data == notice.data for piece in self._messages_sent + pieces)
        return [notice] if self._verdict.reader_unseen and not is_said else []

    def _with_messages_where_kept(self, pieces: list[Piece], limit: Room) -> list[Piece]:
        """For a reply that the agent is going to cut, as one with a long CSV result."""
        messages = [piece for piece in pieces if piece.must_arrive]
        others = [piece for piece in pieces if not piece.must_arrive]
        if self._agent.keeps_only_start and self._stdout_bytes <= PROMPT_BYTES:
            return messages + others
        has_results = any(piece.descriptor == STDOUT for piece in others)
        buried = self._messages_sent if has_results else self._messages_sent[: self._buried]
        again = _first_lines(b"".join(piece.data for piece in buried), limit.size // 4)
        return [*others, *([Piece(STDERR, _REPEATED + again, must_arrive=True)] if again else []), *messages]

    def _copy_of_stdout(self) -> Piece:
        shown = _first_lines(self._stdout_start, self._limit.size)
        if len(shown) < self._stdout_bytes:
            shown += encoded(f"… {self._stdout_bytes - len(shown)} more bytes went to stdout\n")
        return Piece(STDERR, shown)

    def _with(self, pieces: list[Piece]) -> Room:
        """What the reply takes once these are sent."""
        size = sum(len(piece.data) for piece in pieces)
        counts_lines = self._limit.lines and self._sent.lines <= self._limit.lines  # counting slows a large output
        lines = sum(piece.data.count(b"\n") for piece in pieces) if counts_lines else 0
        return Room(self._sent.size + size, self._sent.lines + lines)

    def _send(self, pieces: list[Piece]) -> list[Piece]:
        self._sent = self._with(pieces)
        for piece in pieces:
            if piece.descriptor == STDOUT:
                self._stdout_start += piece.data[: self._limit.size - len(self._stdout_start)]
                self._stdout_bytes += len(piece.data)
                self._buried = len(self._messages_sent)
            elif piece.must_arrive:
                self._messages_sent.append(piece)
        return pieces


def _room_of(data: bytes) -> Room:
    return Room(len(data), data.count(b"\n"))


def _fair_share(needs: list[int], limit: int, taken: int, part: float, least: int) -> int:
    """The most that one table may take, once the smaller ones have all that they need. 0 if every one can have that."""
    if not limit:
        return 0
    # Past the limit the agent cuts anyway, and keeps about this much in one piece.
    left = int((limit - taken) * part) if taken <= limit else limit // 3
    for position, need in enumerate(sorted(needs)):
        share = left // (len(needs) - position)
        if need > share:
            return max(share, least)
        left -= need
    return 0


def _first_lines(text: bytes, size: int) -> bytes:
    return text[: text.rfind(b"\n", 0, size) + 1]


def _agent_reads_stderr_apart() -> bool:
    """Node gives its commands sockets, which no shell does."""
    return stat.S_ISSOCK(os.fstat(STDERR).st_mode) and not os.path.sameopenfile(STDOUT, STDERR)
