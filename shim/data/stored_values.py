"""What a column holds, and how much of that a note may say: its categories, and the near twins of a string."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from shim.sql.tokens import literal
from shim.values.discretion import are_categories, is_near_twin, may_be_secret
from shim.values.near_names import is_slip, letters
from shim.values.showing import shown, some

if TYPE_CHECKING:
    from shim.query.lineage import Stored
    from shim.query.questions import Questions

FIRST_ROWS = 2048
FEW_VALUES = 200  # so many are fetched once, and then serve every check without a further scan
MOST_FORMS = 4
LISTED_CHARACTERS = 160
# How near a stored value is to the one that was typed.
SAME_LETTERS, SLIP, PART, SIMILAR, OTHER = range(5)
SIMILARITY = 0.8  # for a name of several words


class Twin(NamedTuple):
    nearness: int
    value: str
    rows: int


def first_values(data: Questions, values: str) -> dict[str, int]:
    """Count the values of the first rows, or some if there are many. `values` has the column `v`."""
    return _counted(data, f"(FROM {values} WHERE v IS NOT NULL LIMIT {FIRST_ROWS})")


def few_values(data: Questions, home: Stored) -> dict[str, int] | None:
    """Count the rows of each value, the commonest first. None if there are many values."""
    rows = first_values(data, home.values)
    if len(rows) <= FEW_VALUES and sum(rows.values()) == FIRST_ROWS:
        rows = _counted(data, home.values)
    return rows if len(rows) <= FEW_VALUES else None


def _counted(data: Questions, values: str) -> dict[str, int]:
    rows = data.ask(f"SELECT v::VARCHAR, count(*) FROM {values} GROUP BY v LIMIT {FEW_VALUES + 2}")
    return dict(sorted((row for row in rows if row[0] is not None), key=lambda row: (-row[1], row[0])))


def fits_none(data: Questions, home: Stored, test: str) -> bool:
    """Whether there are values, and none meets a test of `v`."""
    return data.has_none(f"FROM {home.values} WHERE {test}") and data.has_any(f"FROM {home.values} WHERE v IS NOT NULL")


def nearest_twins(data: Questions, home: Stored, typed: str) -> list[Twin]:
    """Return the stored values that are nearest to a string, if any is near."""
    rows = few_values(data, home)
    if rows is None:
        own, value = f"lower(strip_accents({literal(typed.strip())}))", "lower(strip_accents(trim(v)))"
        is_part = f"length(v) > 3 AND (contains({value}, {own}) OR contains({own}, {value}))"
        likeness = f"jaro_similarity({value}, {own}) + if({is_part}, 0.5, 0)"
        counts = f"SELECT v, count(*) FROM {home.values} WHERE v IS NOT NULL GROUP BY v"
        rows = dict(data.ask(f"{counts} ORDER BY {likeness} DESC, v LIMIT {FEW_VALUES}"))
    twins = [Twin(_nearness(typed, value), value, count) for value, count in rows.items()]
    nearest = min((twin.nearness for twin in twins), default=OTHER)
    return [twin for twin in twins if twin.nearness == nearest < OTHER and _may_be_shown(typed, twin)]


@lru_cache(2 * FEW_VALUES)
def _letters_and_digits(text: str) -> tuple[str, str]:
    plain = letters(unicodedata.normalize("NFKD", text)).lstrip("0")
    return plain, "".join(filter(str.isdecimal, plain))


def _nearness(typed: str, value: str) -> int:
    (own, digits), (other, other_digits) = _letters_and_digits(typed), _letters_and_digits(value)
    if not own or (digits and digits != other_digits):
        return OTHER  # a code with another digit is another code
    if own == other:
        return SAME_LETTERS
    if is_slip(own, other):
        return SLIP
    if (len(own) >= 3 and own in other) or (len(other) >= 4 and other in own):
        return PART
    from difflib import SequenceMatcher  # slow to load

    words = [word for word in typed.lower().split() if word not in ("of", "and", "the")]
    is_abbreviated = other == "".join(word[0] for word in words)
    is_similar = len(words) > 1 and (is_abbreviated or SequenceMatcher(None, own, other).ratio() >= SIMILARITY)
    return SIMILAR if is_similar else OTHER


def _may_be_shown(typed: str, twin: Twin) -> bool:
    tells_little_more = twin.nearness != PART or len(twin.value) < len(typed)
    return is_near_twin(typed, twin.value) or (tells_little_more and not may_be_secret(twin.value))


def categories(data: Questions, home: Stored, kind: str = "VARCHAR") -> str:
    """List the values of a column, the commonest first. Empty unless they are a few labels."""
    rows = few_values(data, home)
    if not rows or not are_categories(rows, sum(rows.values())):
        return ""
    values = [shown(value, kind) for value in rows]
    fitting = [count for count in range(1, len(values) + 1) if len(", ".join(values[:count])) <= LISTED_CHARACTERS]
    return some(values, max(fitting, default=1))


def other_form(data: Questions, home: Stored, typed: str) -> str:
    """Say how the values are written, without showing one, if that is not how the string is."""
    outlines = [_outline(value) for value in first_values(data, home.values) if value]
    if outlines and re.search(r"\d", typed) and _outline(typed) not in outlines and len(set(outlines)) <= MOST_FORMS:
        return f"look like {shown(max(outlines, key=outlines.count))}"
    least, most = data.row(f"SELECT min(length(v)), max(length(v)) FROM {home.values}") or (0, 0)
    if not least or most >= 1.5 * least or least <= len(typed) <= most:
        return ""
    return f"have {least} characters" if least == most else f"have {least} to {most} characters"


def _outline(text: str) -> str:
    return re.sub(r"[^\W\d_]", "x", re.sub(r"\d", "#", text))
