"""Which values a message may show that the agent did not ask for: categories, and near twins of what it typed.

The values decide, and never the name of their column.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.values.near_names import is_slip, letters

if TYPE_CHECKING:
    from collections.abc import Collection

MOST_CATEGORIES = 20
LEAST_ROWS_PER_CATEGORY = 1.2
LONGEST_CATEGORY = 40
_DATE = r"\d{4}-\d\d-\d\d([ T][\d:.+-]+)?|\d\d?[-/.]\d\d?[-/.]\d{4}"


def are_categories(values: Collection[str], rows: int) -> bool:
    """Whether all the distinct values of a column, which so many rows hold, are a few labels that come up again."""
    if len(values) > MOST_CATEGORIES or any(map(may_be_secret, values)):
        return False
    are_flags = all(len(value) <= 1 or _is_short_word(value) for value in values)
    return are_flags or rows >= len(values) * LEAST_ROWS_PER_CATEGORY


def is_near_twin(typed: str, value: str) -> bool:
    """Whether a value tells the agent next to nothing that it has not typed itself."""
    if letters(typed).lstrip("0") == letters(value).lstrip("0") or is_slip(typed, value):
        return True
    # 'New York' for 'New York City'. The start of a key or of an address must not bring the rest.
    is_most_of_it = len(letters(typed)) >= max(3, len(letters(value)) / 3) and letters(typed) in letters(value)
    return is_most_of_it and not may_be_secret(value)


def may_be_secret(value: str) -> bool:
    """Whether it looks like a key, a token, an address, a long number or free text, however often it comes up."""
    if len(value) > LONGEST_CATEGORY or re.search(r"\w@\w|://", value):
        return True
    if re.fullmatch(_DATE, value):
        return False
    return sum(map(str.isdigit, value)) >= 7 or any(map(_is_token, value.split()))


def _is_short_word(value: str) -> bool:
    """Such as 'EUR' or 'no', and not a name such as 'Ann'."""
    return len(value) <= 3 and value.isalpha() and (not value.istitle() or value in ("Yes", "No"))


def _is_token(word: str) -> bool:
    has_digits_and_letters = sum(map(str.isdigit, word)) > 1 and any(map(str.isalpha, word))
    changes_of_case = len(re.findall("[a-z][A-Z]", word))
    if len(word) >= 8 and re.search(r"[a-zA-Z]\d+[a-z]+\d+[a-zA-Z]", word):
        return True
    return len(word) >= 10 and (has_digits_and_letters or changes_of_case > 3)
