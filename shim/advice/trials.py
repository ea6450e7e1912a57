"""Try a fix unseen: whether it changes a query's answer, and what it gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.engine.outcome import KEPT_ROWS
from shim.sql.statement import Statement
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Sequence

    from shim.engine.probe import Probe
    from shim.query.questions import Questions

    Cells = Sequence[Sequence[str | None]]

MOST_VALUES = 3  # of a mended row, in a note


def have_same_answer(first: str, second: str, probe: Probe) -> bool | None:
    """In any order of rows, and but for floating-point noise. None where that cannot be tried."""
    if probe.facts(Statement(first)).has(*VOLATILE_FUNCTIONS, "sample", "tablesample"):
        return None
    digests = [_digest(query, probe) for query in (first, second)]
    return None if None in digests else digests[0] == digests[1]


def _digest(query: str, probe: Probe) -> object:
    kinds = [str(kind) for kind in probe.columns_of(query).values()]
    cells = [f"printf('%.12g', #{at})" if kind in ("DOUBLE", "FLOAT") else f"#{at}" for at, kind in enumerate(kinds, 1)]
    return probe.ask(f"SELECT count(*), sum(hash({', '.join(cells)})) FROM ({query}\n)") if cells else None


def answer_of(query: str, data: Questions) -> Cells | None:
    """Return its first rows as text, one more than a result keeps. None if it fails."""
    rows = f"SELECT COLUMNS(*)::VARCHAR FROM ({query}) LIMIT {KEPT_ROWS + 1}"
    answer = data.row(f"SELECT list(r) FROM (SELECT [*COLUMNS(*)] AS r FROM ({rows}))")
    return answer[0] or [] if answer else None


def what_differs(before: Cells, after: Cells, labels: list[str], types: list[str], *, in_order: bool) -> str | None:
    """Say what is new in an answer, if that is short. None if it is the same."""
    old, new = ([[_without_noise(cell) for cell in row] for row in cells] for cells in (before, after))
    if old == new or (not in_order and sorted(old) == sorted(new)):
        return None
    if len(old) == len(new) == 1 and len(old[0]) == len(new[0]):
        values = [labels[at] + shown(cell, types[at]) for at, cell in enumerate(after[0]) if new[0][at] != old[0][at]]
        return ", ".join(values) if len(values) <= MOST_VALUES else ""
    return counted(len(new)) if len(old) != len(new) <= KEPT_ROWS else ""


def _without_noise(cell: str | None) -> str:
    """A fix may change a number's type, and a parallel sum its last digits. Whole numbers have no noise."""
    if cell and cell.lstrip("-").isdecimal() and len(cell) > 12:
        return cell
    try:
        return f"{float(cell or ''):.12g}"
    except ValueError:
        return repr(cell)
