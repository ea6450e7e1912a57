"""Days are taken in the session's time zone, where the data shows that it was kept in another.

Mistake: SELECT sold::DATE AS day, count(*) FROM 'tills.csv' GROUP BY day
Mend: SELECT (sold AT TIME ZONE 'UTC' - INTERVAL '08:00')::DATE AS day, count(*) FROM 'tills.csv' GROUP BY day
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.lineage import origin
from shim.query.scope import Column
from shim.sql.tokens import identifier, literal
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression

FIRST_ROWS = 10_000
_OFFSET_AT_END = r"regexp_extract(v, ':\d\d(?:\.\d+)? ?([-+]\d\d:?\d*)$', 1)"


def check(exam: Exam) -> Iterator[Finding]:
    if exam.facts.has("zone", "timezone"):
        return
    seen: set[Column] = set()
    for each in exam.expressions("cast", "call"):
        if each.kind == "cast" and each.name in ("TIMESTAMP", "DATETIME"):
            yield from _dropped_offsets(exam, each)
        value = _day_taken_of(each)
        column = origin(value) if value and value.kind == "column" else None
        if value and isinstance(column, Column) and column.type == "TIMESTAMP WITH TIME ZONE" and column not in seen:
            seen.add(column)
            if finding := _by_offsets(exam, value, column):
                yield finding


def _day_taken_of(each: Expression) -> Expression | None:
    first = each.operands[0] if each.operands else None
    if each.name.lower() in ("date", "day", "hour") or each.calls("strftime"):
        return first
    takes_part = each.calls("date_trunc", "datetrunc", "date_part", "datepart") and len(each.operands) == 2
    return each.operands[1] if takes_part and first and (first.value or "").lower() in ("day", "hour") else None


def _by_offsets(exam: Exam, value: Expression, column: Column) -> Finding | None:
    """A CSV file's text still has the offset that reading it loses."""
    if not column.source.sniffed or column.source.renamed:
        return None
    name = literal(column.name)
    as_text = column.source.sniffed.replace(f"{name}: '{column.type}'", f"{name}: 'VARCHAR'")
    texts = f"SELECT v, {_OFFSET_AT_END} AS o FROM (SELECT {identifier(column.name)} AS v FROM {as_text})"
    first = exam.data.row(f"SELECT o FROM ({texts}) WHERE v IS NOT NULL LIMIT 1")
    if not first or not first[0].strip("+-0:") or not _is_utc(exam):
        return None
    moved = "v::TIMESTAMPTZ::DATE <> TRY_CAST(v[:10] AS DATE)"
    row = exam.data.row(f"SELECT count(*) FILTER ({moved}), mode(o), count(DISTINCT o) FROM ({texts})")
    if not row or not row[0]:
        return None
    count, offset, offsets = row
    fact = f"{value.text} is taken in UTC, but the file writes {offset}, which moves {counted(count)} to another day"
    if offsets > 1:
        return exam.finding(f"{fact}; SET TimeZone to the file's zone")
    digits = offset[1:].replace(":", "").ljust(4, "0")
    shift = f" AT TIME ZONE 'UTC' {offset[0]} INTERVAL '{digits[:2]}:{digits[2:]}'"
    return exam.finding(fact, f"({value.text}{shift})", {value: value.sql + shift})


def _dropped_offsets(exam: Exam, cast: Expression) -> Iterator[Finding]:
    """One offset throughout leaves local times, which may be meant. Several put the instants out of order."""
    text = cast.operands[0]
    if text.is_per_row and not text.is_fixed and text.type == "VARCHAR":
        offset = f"nullif({_OFFSET_AT_END}, '')"
        values = f"(SELECT {text.sql} AS v {cast.scope.rows()} LIMIT {FIRST_ROWS})"
        if row := exam.data.row(f"SELECT min({offset}) AS a, max({offset}) AS b FROM {values} HAVING a <> b"):
            fact = f"a cast to TIMESTAMP drops the offsets of {text.text}, such as {row[0]} and {row[1]}"
            yield exam.finding(fact, "TIMESTAMPTZ", {cast: f"TRY_CAST({text.sql} AS TIMESTAMPTZ)"})


def _is_utc(exam: Exam) -> bool:
    """Any other zone is one that the user has chosen."""
    return exam.data.ask("SELECT current_setting('TimeZone') LIKE '%UTC'") == [(True,)]
