"""How to read text as the numbers or dates that it holds."""

from __future__ import annotations

import re
from typing import NamedTuple

from shim.sql.tokens import literal
from shim.values.dates import is_date, layouts_of
from shim.values.numbers import Notation, Shape, notation_of, shape_of

MOST_TRIED = 200  # values


class TextReading(NamedTuple):
    """Numbers in a notation, or dates in some layouts."""

    notation: Notation | None = None
    layouts: tuple[str, ...] = ()

    def sql(self, text: str, number_type: str = "DOUBLE") -> str:
        if self.notation:
            return f"TRY_CAST({self.notation.sql(text)} AS {number_type})"
        return f"try_strptime({text}, {self.layouts_sql})"

    @property
    def layouts_sql(self) -> str:
        listed = ", ".join(map(literal, self.layouts))
        return listed if len(self.layouts) == 1 else f"[{listed}]"

    def reads(self, value: str) -> bool:
        """Whether a string of the query is written as the stored values are."""
        if self.notation:
            return self.notation.reads(value)
        return any(layout in self.layouts for (layout,) in layouts_of([value], allows_parts=True))


def readings_of(values: list[str]) -> list[TextReading]:
    """Return none unless nearly all these values are numbers or dates, and two where day and month could swap."""
    shapes = {value: shape_of(value) for value in values[:MOST_TRIED]}
    present = [value for value, shape in shapes.items() if shape != Shape.ABSENT]
    numbers = [value for value in present if shapes[value] != Shape.TEXT]
    if _are_nearly_all(len(numbers), len(present)):
        notation = notation_of(numbers)
        return [TextReading(notation)] if notation else []
    # Of values with the same outline, those with the greatest numbers show the order of day and month.
    by_outline = {re.sub(r"\d\d(?=[:.]\d)|(?<=:)\d+|\d{4}", "0", value): value for value in present}
    dates = [value for value in by_outline.values() if is_date(value, allows_parts=True)]
    if not _are_nearly_all(len(dates), len(by_outline)):
        return []
    return [TextReading(layouts=tuple(layouts)) for layouts in layouts_of(dates, allows_parts=True)]


def either_order(readings: list[TextReading], text: str) -> str:
    """Word the fix for dates in which the day and the month could swap."""
    return f"{readings[0].sql(text)} if the month comes first, or {readings[1].layouts_sql} if the day does"


def _are_nearly_all(some: int, every: int) -> bool:
    return some > 0 and every - some <= max(every // 10, int(some >= 3))
