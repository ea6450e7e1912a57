"""What a check is given, what it gives back, and the trial of its mend."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.advice.checks.wording import shown
from shim.advice.counts import counted
from shim.engine.outcome import KEPT_ROWS
from shim.query.questions import OutOfTime

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from shim.engine.outcome import Printed
    from shim.query.query import Query
    from shim.query.scope import Expression
    from shim.query.writer import Changes

    Cells = Sequence[Sequence[str | None]]

MOST_VALUES = 3  # of a mended row, in a note


class Finding(NamedTuple):
    fact: str  # what the data showed
    mend: str = ""  # follows "use", or comes before "gives"
    changes: Changes | None = None  # the mend, made in the query. If its answer stays the same, nothing is said.
    about: Expression | None = None  # which no other check need look at
    reorders: bool = False  # the mend may change no more than the order of the rows


class Case:
    def __init__(self, query: Query, printed: Printed | None, *, found_nothing: bool) -> None:
        self.query = query
        self.data = query.data
        self.printed = printed  # None for a query inside another statement
        self.cells = printed.cells if printed else None
        self.found_nothing = found_nothing
        self.explained: set[Expression | None] = set()

    def expressions(self, *kinds: str) -> Iterator[Expression]:
        return (each for each in self.query.expressions if each.kind in kinds and each not in self.explained)

    def calls(self, *names: str) -> Iterator[Expression]:
        return (each for each in self.expressions("call") if each.name in names)

    def note_for(self, finding: Finding) -> str:
        """Empty if the mend fails, or makes no difference to the answer."""
        gives: str | None = ""
        if finding.changes:
            mended = self.query.root.sql(finding.changes)
            types = list(self.data.columns_of(mended).values())
            try:
                gives = self._difference(mended, types, finding.reorders) if types else None
            except OutOfTime:
                pass  # it has been planned, and the fact stands
        if gives is None:
            return ""
        if not finding.mend:
            return finding.fact
        return f"{finding.fact}; {finding.mend} gives {gives}" if gives else f"{finding.fact}; use {finding.mend}"

    def _difference(self, mended: str, types: list[str], reorders: bool) -> str | None:
        """What the mended query gives, if that is short. None if it gives the same, or fails."""
        if self.cells is None:
            return "" if reorders or self._digest(mended) not in ([], self._digest(self.query.root.sql())) else None
        # Counting its rows beside them tells an empty result from a failure.
        rows = f"SELECT COLUMNS(*)::VARCHAR FROM ({mended}) LIMIT {KEPT_ROWS + 1}"
        answer = self.data.row(f"SELECT list(r) FROM (SELECT [*COLUMNS(*)] AS r FROM ({rows}))")
        if not answer:
            return None
        new: Cells = answer[0] or []
        before, after = _comparable(self.cells), _comparable(new)
        if before == after or (not reorders and sorted(before) == sorted(after)):
            return None
        if len(new) == 1 == len(self.cells):
            changed = [at for at, cell in enumerate(after[0]) if cell != before[0][at]]
            values = [self._label(at) + shown(new[0][at], types[at]) for at in changed]
            return ", ".join(values) if len(values) <= MOST_VALUES else ""
        return counted(len(new)) if len(self.cells) != len(new) <= KEPT_ROWS else ""

    def _label(self, at: int) -> str:
        """The name of a result's column, unless it is the query's one figure."""
        names = self.printed.names if self.printed else []
        is_plain = at < len(names) and names[at].isidentifier()
        is_figure = len(names) == 1 and not all(item.kind in ("column", "star") for item in self.query.root.items)
        return f"{names[at]} = " if is_plain and not is_figure else ""

    def _digest(self, query: str) -> list[tuple[object, ...]]:
        return self.data.ask(f"SELECT count(*), sum(hash(whole_row)) FROM ({query}) AS whole_row")


def _comparable(cells: Cells) -> list[list[str]]:
    return [[_without_noise(cell) for cell in row] for row in cells]


def _without_noise(cell: str | None) -> str:
    """A mend may change a number's type, and a parallel sum its last digits."""
    try:
        return f"{float(cell or ''):.12g}"
    except ValueError:
        return repr(cell)
