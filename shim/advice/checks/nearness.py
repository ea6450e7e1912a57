"""The stored values that are nearest to a string of the query."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.advice.checks.case import Case
    from shim.query.lineage import Stored

FEW_VALUES = 20
# How near a stored value is to the one that was typed.
FITS, SAME_LETTERS, SLIP, LONGER, SIMILAR, OTHER = range(6)
SIMILARITY = 0.85  # Jaro's, for a name of several words


def nearest_values(case: Case, home: Stored, typed: str, test: str) -> list[tuple[str, int, int]]:
    """Each with its rows and its nearness. Those for which `test` holds come first."""
    letters = r"ltrim(regexp_replace(lower(strip_accents({})), '[^\pL\pN]+', '', 'g'), '0')".format
    digits = r"regexp_replace({}, '\D+', '', 'g')".format  # a code with another digit is another code
    slips = 2 if len(typed) >= 8 else int(len(typed) >= 4)
    is_slip = f"abs(length(l) - length(own)) <= {slips} AND damerau_levenshtein(l, own) <= {slips}"
    nearness = f"""CASE WHEN {test} THEN {FITS} WHEN own = '' THEN {OTHER} WHEN l = own THEN {SAME_LETTERS}
        WHEN {digits("l")} <> {digits("own")} AND {digits("own")} <> '' THEN {OTHER} WHEN {is_slip} THEN {SLIP}
        WHEN length(own) >= 3 AND contains(l, own) THEN {LONGER}
        WHEN {" " in typed} AND jaro_similarity(l, own) >= {SIMILARITY} THEN {SIMILAR} ELSE {OTHER} END"""
    counts = f"SELECT v, count(*) AS n FROM {home.values} WHERE v IS NOT NULL GROUP BY v"
    # The pattern for letters takes the engine 2 ms to compile, wherever it stands.
    values = f"(SELECT *, {letters('v')} AS l FROM ({counts})), (SELECT {letters(literal(typed))} AS own)"
    return case.data.ask(f"SELECT v, n, {nearness} FROM {values} ORDER BY 3, 2 DESC, 1 LIMIT {FEW_VALUES + 1}")
