"""Tell numbers that were read as text from real text."""

from __future__ import annotations

import re
from enum import Enum

_MISSING = r"(?i)n/?a|n\.a\.|--?|[–—?]|\.\.?|null|none|nil|\\n|#(n/a|div/0!|value!|ref!|num!|name\?|null!)"


class Shape(Enum):
    """The first whose pattern fits is a value's shape."""

    ABSENT = _MISSING
    CODE = r"0\d+"  # a postcode or an account number, which DuckDB keeps as text on purpose
    PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
    THOUSANDS = r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
    DECIMAL_COMMA = r"-?\d+,\d+"
    EUROPEAN = r"-?[1-9]\d{0,2}(\.\d{3})+,\d+"
    SPACED = "-?[1-9]\\d{0,2}([ \xa0\u202f']\\d{3})+[.,]\\d+|-?[1-9]\\d{0,2}[ \xa0\u202f']\\d{3}"
    DECORATED = r"-?[$€£] ?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?|-?\d+(\.\d+)? ?[%$€£]"
    TEXT = r"(?s).*"


NOT_NUMBERS = frozenset({Shape.CODE, Shape.TEXT})


def shape_of(value: str) -> Shape:
    return next(shape for shape in Shape if re.fullmatch(shape.value, value.strip(), re.ASCII))


def cleaned(column: str, shapes: set[Shape]) -> str:
    """SQL for the text of a column that has these shapes, in a form that casts to a number."""
    if Shape.SPACED in shapes:
        return f"replace(regexp_replace({column}, '[^0-9,.-]', '', 'g'), ',', '.')"
    if Shape.EUROPEAN in shapes:
        return f"replace(replace({column}, '.', ''), ',', '.')"
    if Shape.DECIMAL_COMMA in shapes:
        return f"replace({column}, ',', '.')"
    if Shape.DECORATED in shapes:
        return f"regexp_replace({column}, '[^0-9.-]', '', 'g')"
    return f"replace({column}, ',', '')" if Shape.THOUSANDS in shapes else column
