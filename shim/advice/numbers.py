"""Tell numbers that were read as text from real text."""

from __future__ import annotations

import re

MISSING = frozenset({"na", "n/a", "n.a.", "#n/a", "-", "--", "–", "—", "?", ".", "..", "null", "none", "nil", "\\n"})

PLAIN, ABSENT, THOUSANDS, DECIMAL_COMMA, EUROPEAN, DECORATED, TEXT = range(7)
_SHAPES = (
    (TEXT, r"0\d+"),  # a postcode or an account number, which DuckDB keeps as text on purpose
    (PLAIN, r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"),
    (THOUSANDS, r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"),
    (DECIMAL_COMMA, r"-?\d+,\d+"),
    (EUROPEAN, r"-?[1-9]\d{0,2}(\.\d{3})+,\d+"),
    (DECORATED, r"-?[$€£] ?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?|-?\d+(\.\d+)? ?[%$€£]"),
)


def shape_of(value: str) -> int:
    value = value.strip()
    if value.lower() in MISSING:
        return ABSENT
    return next((shape for shape, pattern in _SHAPES if re.fullmatch(pattern, value)), TEXT)
