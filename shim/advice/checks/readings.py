"""How to read text as the numbers or dates that it holds."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.numbers import Notation, Shape, notation_of, shape_of
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.query.questions import Questions

MOST_TRIED = 200  # values
_DAYS = (
    *"%Y-%m-%d %Y/%m/%d %m/%d/%y %d/%m/%y %m/%d/%Y %d/%m/%Y %d.%m.%Y %d-%m-%Y %m-%d-%Y %d-%b-%y %d-%b-%Y".split(),
    *("%b %d %Y", "%b %d, %Y", "%B %d %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y"),
)
_TIMES = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_MONTHS = ("%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%m/%Y", "%m-%Y", "%Y-%m", "%b", "%B", "%b %d", "%d %b")
_DATE_OR_TIME = r"(?i)(\d+|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)([-/., :]+(\d+|[a-z]{2,9}))*"


class Reading(NamedTuple):
    """Numbers in a notation, or dates in a pattern."""

    notation: Notation | None = None
    pattern: str = ""
    number_type: str = "DOUBLE"
    sample: str = ""

    @property
    def is_date(self) -> bool:
        return bool(self.pattern)

    def sql(self, text: str) -> str:
        if self.notation:
            return f"TRY_CAST({self.notation.sql(text)} AS {self.number_type})"
        return f"try_strptime({text}, {literal(self.pattern)})"

    def reads(self, value: str) -> bool:
        """Whether a string of the query is written as the stored values are."""
        if self.notation:
            return self.notation.reads(value)
        return _outline(value) == _outline(self.sample)

    def for_whole_numbers(self) -> Reading:
        return self._replace(number_type="BIGINT") if self.notation and self.notation.point == "." else self


def reading_of(values: list[str], data: Questions) -> Reading | None:
    """None unless nearly all these distinct values are numbers, or dates in one pattern."""
    shapes = {value: shape_of(value) for value in values[:MOST_TRIED]}
    present = [value for value, shape in shapes.items() if shape != Shape.ABSENT]
    numbers = [value for value in present if shapes[value] != Shape.TEXT]
    if _are_nearly_all(len(numbers), len(present)):
        notation = notation_of(numbers)
        return Reading(notation) if notation else None
    dates = [value for value in present if re.fullmatch(_DATE_OR_TIME, value)]
    if not _are_nearly_all(len(dates), len(present)):
        return None
    patterns = [*_DAYS, *_MONTHS]
    if ":" in dates[0]:
        patterns = [*_TIMES, *(f"{day} {time}" for day in _DAYS for time in _TIMES)]
    patterns = [pattern for pattern in patterns if _marks(re.sub("%.", "", pattern)) == _marks(dates[0])]
    counts = ", ".join(f"count(try_strptime(v, {literal(pattern)}))" for pattern in patterns)
    row = data.row(f"SELECT {counts} FROM unnest([{', '.join(map(literal, dates))}]) AS t(v)") if patterns else None
    if not row or not _are_nearly_all(max(row), len(present)):
        return None
    return Reading(pattern=patterns[row.index(max(row))], sample=dates[0])


def _are_nearly_all(some: int, every: int) -> bool:
    return some > 0 and every - some <= max(every // 10, int(some >= 3))


def _marks(text: str) -> str:
    return re.sub(r"\w", "", text)


def _outline(value: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d{1,2}", "0", value))
