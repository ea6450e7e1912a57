"""What a column holds, as far as a note may say: its categories, and the near twins of a string."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.sql.tokens import literal
from shim.values.discretion import MOST_CATEGORIES, are_categories, is_near_twin, may_be_secret
from shim.values.showing import shown, some

if TYPE_CHECKING:
    from shim.query.lineage import Stored
    from shim.query.questions import Questions

FIRST_ROWS = 5000
LISTED_CHARACTERS = 160
MOST_TWINS = 5
# How near a stored value is to the one that was typed.
SAME_LETTERS, SLIP, PART, SIMILAR = range(4)
SIMILARITY = 0.85  # Jaro's, for a name of several words


class Twin(NamedTuple):
    value: str
    rows: int
    nearness: int


def which_fit(data: Questions, home: Stored, tests: list[str]) -> list[bool | None]:
    """Return for each test of `v` whether any row meets it; None where there are no values."""
    columns = ", ".join(f"bool_or({test})" for test in tests)
    first = data.row(f"SELECT count(*), {columns} FROM (FROM {home.values} LIMIT {FIRST_ROWS})")
    if not first:
        return [None for _ in tests]
    if first[0] < FIRST_ROWS:
        return list(first[1:])
    return [
        fits or data.has_any(f"FROM {home.values} WHERE {test}") for test, fits in zip(tests, first[1:], strict=True)
    ]


def nearest_twins(data: Questions, home: Stored, typed: str) -> list[Twin]:
    """Return the stored values that are nearest to a string, if any is near."""
    letters = r"ltrim(regexp_replace(lower(strip_accents({})), '[^\pL\pN]+', '', 'g'), '0')".format
    digits = r"regexp_replace({}, '\D+', '', 'g')".format  # a code with another digit is another code
    slips = 2 if len(typed) >= 8 else int(len(typed) >= 4)
    initials = "".join(word[0] for word in typed.lower().split() if word not in ("of", "and", "the"))
    has_words = " " in typed
    nearness = f"""CASE WHEN own = '' THEN NULL WHEN l = own THEN {SAME_LETTERS}
        WHEN {digits("l")} <> {digits("own")} AND {digits("own")} <> '' THEN NULL
        WHEN abs(length(l) - length(own)) <= {slips} AND damerau_levenshtein(l, own) <= {slips} THEN {SLIP}
        WHEN length(own) >= 3 AND contains(l, own) OR length(l) >= 4 AND contains(own, l) THEN {PART}
        WHEN {has_words} AND (l = {literal(initials)} OR jaro_similarity(l, own) >= {SIMILARITY})
        THEN {SIMILAR} END"""
    counts = f"SELECT v, count(*) AS n FROM {home.values} WHERE v IS NOT NULL GROUP BY v"
    # The pattern for letters takes the engine 2 ms to compile, wherever it stands.
    values = f"(SELECT *, {letters('v')} AS l FROM ({counts})), (SELECT {letters(literal(typed))} AS own)"
    ranked = f"SELECT v, n, {nearness} AS d FROM {values}"
    twins = [Twin(*row) for row in data.ask(f"FROM ({ranked}) WHERE d >= 0 ORDER BY d, n DESC, v LIMIT {MOST_TWINS}")]
    return [twin for twin in twins if twin.nearness == twins[0].nearness and _may_be_shown(typed, twin)]


def _may_be_shown(typed: str, twin: Twin) -> bool:
    tells_little_more = twin.nearness != PART or len(twin.value) < len(typed)
    return is_near_twin(typed, twin.value) or (tells_little_more and not may_be_secret(twin.value))


def categories(data: Questions, home: Stored, kind: str = "VARCHAR") -> str:
    """List the values of a column, the commonest first. Empty unless they are a few labels."""
    counts = f"SELECT v::VARCHAR, count(*) FROM {home.values} WHERE v IS NOT NULL GROUP BY v"
    rows: dict[str, int] = dict(data.ask(f"{counts} ORDER BY 2 DESC, v LIMIT {MOST_CATEGORIES + 1}"))
    if not rows or not are_categories(rows, sum(rows.values())):
        return ""
    values = [shown(value, kind) for value in rows]
    fitting = [count for count in range(1, len(values) + 1) if len(", ".join(values[:count])) <= LISTED_CHARACTERS]
    return some(values, fitting[-1])
