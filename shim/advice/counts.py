"""How many rows each statement wrote: one note each for a few, and sums for a long script."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql import Statement

MOST_SINGLE_NOTES = 10


class Counts:
    def __init__(self) -> None:
        self.last = 0
        self.total = 0
        self._notes_left = MOST_SINGLE_NOTES
        self._pending: list[tuple[str, int]] = []
        self._sums: dict[str, tuple[int, int]] = {}  # rows and statements, by verb

    def add(self, statement: Statement, rows: int) -> None:
        self.last, self.total = rows, self.total + rows
        verb = "CREATE TABLE AS" if statement.verb == "create" else (statement.write_verb or statement.verb).upper()
        self._pending.append((verb, rows))
        if self._sums or len(self._pending) > self._notes_left:
            for verb, rows in self._pending:
                so_far, statements = self._sums.get(verb, (0, 0))
                self._sums[verb] = so_far + rows, statements + 1
            self._pending = []

    def take(self, *, final: bool = False) -> list[str]:
        """The notes that are due. Sums are only due at the end."""
        notes = [f"{verb} {rows} rows" for verb, rows in self._pending]
        self._notes_left -= len(notes)
        self._pending = []
        if final:
            further = "more " if self._notes_left < MOST_SINGLE_NOTES else ""
            for verb, (rows, count) in self._sums.items():
                notes.append(f"{verb} {rows} rows" + (f" in {count} {further}statements" if count > 1 else ""))
        return notes
