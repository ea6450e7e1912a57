"""Where the first table of a sheet stands, and what stands around it."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from shim.data.files.records import (
    NUMBER,
    TEXT,
    TOTAL_OF,
    adds_up,
    filled,
    header_below_title,
    is_footnote,
    kind_of,
    kinds_in,
)
from shim.data.files.sheet import FIRST_ROWS, ROWS_AFTER_A_GAP, letters

if TYPE_CHECKING:
    from shim.data.files.records import Record
    from shim.data.files.sheet import Sheet


class SheetLayout:
    """For a sheet that is not empty. It names rows by their numbers."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, numbers, ranks = sheet, list(sheet.rows), sheet.ranks
        self.first, self.last = numbers[0], numbers[-1]
        self.header = numbers[header_below_title(list(sheet.rows.values())[:FIRST_ROWS])]
        gaps = {at: after for at, after in pairwise(numbers) if ranks[after] - ranks[at] < after - at}
        self.before_gap = min(gaps, default=self.last)
        starts = (after for at, after in gaps.items() if at > self.header and self._starts_table(after))
        self.next_table = next(starts, 0)
        self._rows = [at for at in numbers if self.header <= at < (self.next_table or self.last + 1)]
        self.below: tuple[int, str] | None = None  # the row after the last record, and what it is
        while len(self._rows) > 2 and (what := self._instead_of_a_record(self._rows[-1])):
            self.below = self._rows.pop(), what
        self.end = self._rows[-1]
        self.has_gaps = any(self.header <= at < self.end for at in gaps)

    @property
    def area(self) -> str:
        """The table's, such as `A3:C9`."""
        columns = [at for number in self._rows for at, cell in enumerate(self._sheet.rows[number]) if cell.strip()]
        return f"{letters(min(columns))}{self.header}:{letters(max(columns))}{self.end}"

    @property
    def second_header(self) -> int:
        """A row of units or further names below the header; 0 if there is none."""
        rows = [self._sheet.rows[at] for at in self._rows[1:10]]
        return self._rows[1] if len(rows) > 2 and _names_over_numbers(rows) > 1 else 0

    def _starts_table(self, number: int) -> bool:
        rows = (self._sheet.rows.get(at, []) for at in range(number, number + ROWS_AFTER_A_GAP))
        return _names_over_numbers([row for row in rows if len(filled(row)) > 1]) > 0

    def _instead_of_a_record(self, number: int) -> str:
        rows, above = self._sheet.rows, self._rows[-2]
        label, *others = filled(rows[number])
        if re.fullmatch(TOTAL_OF, label.strip()):
            totals = {at: float(cell) for at, cell in enumerate(rows[number]) if re.fullmatch(r"-?\d+\.?\d*", cell)}
            is_sum = any(adds_up(self._sheet.sum_of(at, self.header + 1, above), totals[at]) for at in totals)
            # A formula has no value until a spreadsheet has saved it.
            return "a total" if is_sum or (not others and len(filled(rows[above])) > 1) else ""
        fields = [rows[at][rows[number].index(label)] for at in self._rows[1:] if len(filled(rows[at])) > 1]
        is_prose = is_footnote(label, fields) or (above < number - 1 and " " in label)
        return "a footnote" if fields and not others and is_prose else ""


def _names_over_numbers(rows: list[Record]) -> int:
    """How many columns have a word in the first row and numbers below it. 0 if that row holds a number itself."""
    if len(rows) < 2 or NUMBER in map(kind_of, rows[0]):
        return 0
    pairs = zip(map(kind_of, rows[0]), kinds_in(rows[1:]), strict=True)
    return sum(kind == TEXT and NUMBER in below and TEXT not in below for kind, below in pairs)
