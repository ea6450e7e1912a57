"""Kinds of column type."""

from __future__ import annotations

import re

WHOLE_NUMBERS = r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+,0\)"
NUMBERS = rf"{WHOLE_NUMBERS}|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)"
DATES = r"DATE|TIMESTAMP[ \w]*"


def have_one_family(first: str, second: str) -> bool:
    """Whether the engine compares values of these types without an error. Others are compared as text."""
    return first == second or any(re.fullmatch(each, first) and re.fullmatch(each, second) for each in (NUMBERS, DATES))
