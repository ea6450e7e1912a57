"""Days are taken in the session's time zone, where the data shows that it was kept in another.

Mistake: SELECT sold::DATE AS day, count(*) FROM 'tills.csv' GROUP BY day
Mend: SELECT (sold AT TIME ZONE 'UTC' - INTERVAL '08:00')::DATE AS day, count(*) FROM 'tills.csv' GROUP BY day
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.checks.case import Finding
from shim.advice.counts import counted
from shim.query.lineage import origin
from shim.query.scope import Column
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Case
    from shim.query.scope import Expression


def check(case: Case) -> Iterator[Finding]:
    if case.query.facts.has("zone", "timezone") or "utc" in " ".join(case.query.root.aliases):
        return
    seen: set[Column] = set()
    for each in case.expressions("cast", "call"):
        value = _day_taken_of(each)
        column = origin(value) if value and value.kind == "column" else None
        if value and isinstance(column, Column) and column.type == "TIMESTAMP WITH TIME ZONE" and column not in seen:
            seen.add(column)
            if finding := _by_offsets(case, value, column) or _by_own_days(case, value):
                yield finding


def _day_taken_of(each: Expression) -> Expression | None:
    first = each.operands[0] if each.operands else None
    if each.name.lower() in ("date", "day", "hour") or each.calls("strftime"):
        return first
    takes_part = each.calls("date_trunc", "datetrunc", "date_part", "datepart") and len(each.operands) == 2
    return each.operands[1] if takes_part and first and (first.value or "").lower() in ("day", "hour") else None


def _by_offsets(case: Case, value: Expression, column: Column) -> Finding | None:
    """A CSV file's text still has the offset that reading it loses."""
    if not column.source.sniffed or column.source.renamed:
        return None
    name = literal(column.name)
    as_text = column.source.sniffed.replace(f"{name}: '{column.type}'", f"{name}: 'VARCHAR'")
    offset_at_end = r"regexp_extract(v, ':\d\d(?:\.\d+)? ?([-+]\d\d:?\d*)$', 1)"
    texts = f"SELECT v, {offset_at_end} AS o FROM (SELECT {identifier(column.name)} AS v FROM {as_text})"
    first = case.data.row(f"SELECT o FROM ({texts}) WHERE v IS NOT NULL LIMIT 1")
    if not first or not first[0].strip("+-0:") or not _is_utc(case):
        return None
    moved = "v::TIMESTAMPTZ::DATE <> TRY_CAST(v[:10] AS DATE)"
    row = case.data.row(f"SELECT count(*) FILTER ({moved}), mode(o), count(DISTINCT o) FROM ({texts})")
    if not row or not row[0]:
        return None
    count, offset, offsets = row
    fact = f"{value.text} is taken in UTC, but the file writes {offset}, which moves {counted(count)} to another day"
    if offsets > 1:
        return Finding(f"{fact}; SET TimeZone to the file's zone")
    digits = offset[1:].replace(":", "").ljust(4, "0")
    shift = f" AT TIME ZONE 'UTC' {offset[0]} INTERVAL '{digits[:2]}:{digits[2:]}'"
    return Finding(fact, f"({value.text}{shift})", {value: value.sql + shift})


def _by_own_days(case: Case, value: Expression) -> Finding | None:
    """The rows have columns for the date too, which are never more than a day off, but sometimes that."""
    parts = [value.source.columns.get(name) if value.source else None for name in ("year", "month", "day")]
    if not all(part and part.type.endswith(("INT", "INTEGER")) for part in parts):
        return None
    day = f"try(make_date({', '.join(part.sql for part in parts if part)}))"
    counts = f"SELECT {value.sql} AS v, {day} AS d, count(*) AS n {value.scope.rows()} GROUP BY 1, 2"
    rows = f"FROM (SELECT abs(v::DATE - d) AS days, n FROM ({counts}))"
    row = case.data.row(f"SELECT sum(days * n), current_setting('TimeZone') {rows} HAVING max(days) = 1")
    if not row:
        return None
    fact = f"{value.text} is taken in {row[1]}, which puts {counted(row[0])} on another day than year, month and day"
    return Finding(fact, "those columns, or AT TIME ZONE")


def _is_utc(case: Case) -> bool:
    """Any other zone is one that the user has chosen."""
    return case.data.ask("SELECT current_setting('TimeZone') LIKE '%UTC'") == [(True,)]
