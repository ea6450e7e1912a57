"""How many rows each statement wrote: one note each for a few, and sums for a long script."""

from __future__ import annotations

from shim.values.showing import shown_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.statement import Statement

MOST_SINGLE_NOTES = 10
MOST_SUMS = 5  # past this, they are by verb alone


class Counts:
    def __init__(self) -> None:
        self.last = 0
        self.total = 0
        self._notes_left = MOST_SINGLE_NOTES
        self._pending: list[tuple[str, str, int]] = []
        self._sums: dict[tuple[str, str], tuple[int, int]] = {}  # rows and statements, by verb and table

    def add(self, statement: Statement, rows: int, *, is_told: bool = False) -> None:
        """`is_told` where another note has the count."""
        self.last, self.total = rows, self.total + rows
        if is_told:
            return
        self._pending.append((*_verb_and_table(statement), rows))
        if self._sums or len(self._pending) > self._notes_left:
            for verb, table, rows in self._pending:
                self._add_to_sum(verb, table, rows, 1)
            self._pending = []

    def take(self, *, final: bool = False) -> list[str]:
        """The notes that are due. Sums are only due at the end."""
        notes = [_text(*each) for each in self._pending]
        self._notes_left -= len(notes)
        self._pending = []
        if final:
            notes += self._take_sums()
        return notes

    def _add_to_sum(self, verb: str, table: str, rows: int, statements: int) -> None:
        rows_so_far, statements_so_far = self._sums.get((verb, table), (0, 0))
        self._sums[verb, table] = rows_so_far + rows, statements_so_far + statements

    def _take_sums(self) -> list[str]:
        if len(self._sums) > MOST_SUMS:
            by_table, self._sums = self._sums, {}
            for (verb, _), sums in by_table.items():
                self._add_to_sum(verb, "", *sums)
        sums_due, self._sums = self._sums, {}
        further = "more " if self._notes_left < MOST_SINGLE_NOTES else ""
        return [
            _text(*key, rows) + (f" in {count} {further}statements" if count > 1 else "")
            for key, (rows, count) in sums_due.items()
        ]


def count_note(statement: Statement, rows: int) -> str:
    return _text(*_verb_and_table(statement), rows)


def _verb_and_table(statement: Statement) -> tuple[str, str]:
    table = shown_name(statement.text_of(*statement.target)) if statement.target else ""
    return (statement.write_verb or statement.verb).upper(), table


def _text(verb: str, table: str, rows: int) -> str:
    return f"{verb} {table}: {rows} rows" if table else f"{verb} {rows} rows"
