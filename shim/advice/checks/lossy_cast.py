"""A conversion rounds: to FLOAT, of a quotient to a whole number, or of a large sum in a Parquet file.

Mistake: SELECT (price / 25)::INT * 25 AS band FROM books
Mend: SELECT price // 25 * 25 AS band FROM books
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.sql.tokens import identifier
from shim.values.showing import counted, shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


def check(exam: Exam) -> Iterator[Finding]:
    casts = [cast for cast in exam.expressions("cast") if cast.is_per_row and not cast.is_fixed]
    for cast in casts:
        alike = [each for each in casts if each.scope is cast.scope and each.text == cast.text]
        if cast.name in ("FLOAT", "REAL", "FLOAT4"):
            yield from _to_float(exam, alike)
        elif cast.name in ("INTEGER", "INT", "BIGINT", "SMALLINT") and _makes_bands(cast):
            value, width = cast.operands[0].operands
            fact = f"/ keeps fractions and a cast rounds them, so {cast.text} rounds up from a half"
            changes = dict.fromkeys(alike, f"floor({cast.operands[0].sql})::{cast.name}")
            is_whole = value.type.endswith(("INT", "INTEGER"))
            yield exam.finding(fact, f"{value.term} // {width.text}" if is_whole else "floor", changes)
    if exam.facts.runs.verb == "copy" and "parquet" in exam.facts.runs.text.lower():
        yield from _to_parquet(exam)


def _makes_bands(cast: Expression) -> bool:
    """Whether it is as in `(age / 10)::INT * 10`, or a key of GROUP BY. Elsewhere, rounding may be what is meant."""
    quotient = cast.operands[0]
    if not quotient.calls("/") or quotient.operands[1].kind != "constant":
        return False
    factors = cast.parent.operands if cast.parent and cast.parent.calls("*") else []
    return any(each.value == quotient.operands[1].value for each in factors) or cast in cast.scope.groups


def _to_float(exam: Exam, alike: list[Expression]) -> Iterator[Finding]:
    value = alike[0].operands[0]
    rounded = f"TRY_CAST({value.sql} AS FLOAT)::VARCHAR::DOUBLE <> TRY_CAST({value.sql} AS DOUBLE)"
    if value.kind == "column" and (count := exam.data.count(f"{value.scope.rows()} AND {rounded}")):
        fact = f"FLOAT and REAL keep 7 digits, which rounds {counted(count, 'value')} of {value.text}"
        yield exam.finding(fact, "DOUBLE", dict.fromkeys(alike, f"TRY_CAST({value.sql} AS DOUBLE)"))


def _to_parquet(exam: Exam) -> Iterator[Finding]:
    rows = exam.query.root.sql()
    for name in (name for name, kind in exam.data.columns_of(rows).items() if kind == "HUGEINT"):
        column = identifier(name)
        if count := exam.data.count(f"FROM ({rows}) WHERE {column}::DOUBLE::HUGEINT <> {column}"):
            fact = f"Parquet holds the HUGEINT {shown_name(name)} as DOUBLE, which rounds {counted(count, 'value')}"
            yield exam.finding(fact, "::DECIMAL(38, 0)")
