"""Numbers or dates that are stored as text are ordered by their spelling.

Mistake: SELECT max(pages) FROM books
Mend: SELECT max(pages::INTEGER) FROM books
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.checks.case import Finding
from shim.advice.checks.wording import quoted
from shim.advice.counts import counted
from shim.query.lineage import origin, stored
from shim.query.scope import Expression

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Case
    from shim.advice.checks.readings import Reading
    from shim.query.scope import Scope


FIRST_ROWS = 1000
_BY_FIRST = ("min", "max", "median", "quantile", "quantile_disc")
_BY_SECOND = ("arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by")
_INEQUALITIES = ("<", "<=", ">", ">=", "between")
_MAY_BE_ORDERED = r"(?i)\d|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"


def check(case: Case) -> Iterator[Finding]:
    for scope in case.query.scopes:
        by_value: dict[str, list[tuple[Expression, Expression]]] = {}
        for use, value in _ordered_values(scope):
            if not value.is_fixed and _may_be_text(value) and value.type == "VARCHAR":
                by_value.setdefault(value.sql, []).append((use, value))
        for uses in by_value.values():
            is_explained = any(use.parent in case.explained for use, _ in uses if use.parent)
            if not is_explained and (finding := _misordered(case, uses[0][1], [use for use, _ in uses])):
                yield finding


def _ordered_values(scope: Scope) -> Iterator[tuple[Expression, Expression]]:
    """Each place where an order counts, and the value that is ordered there."""
    for each in scope.expressions:
        uses = list(each.orders)
        if each.kind in _INEQUALITIES or each.calls("greatest", "least"):
            uses += each.operands
        elif each.kind in ("call", "window") and each.name in (*_BY_FIRST, *_BY_SECOND):
            uses += each.operands[:1] if each.name in _BY_FIRST else each.operands[1:2]
        yield from ((use, use) for use in uses)
    for key in scope.orders:
        yield key, scope.items[0] if key.kind == "star" and scope.items else scope.meant_by(key)


def _may_be_text(value: Expression) -> bool:
    """Spares the engine a question."""
    return value.is_per_row and value.kind != "star" and not value.calls("+", "-", "*", "/")


def _misordered(case: Case, value: Expression, uses: list[Expression]) -> Finding | None:
    scope = value.scope
    keys = [use for use in uses if use in scope.orders]
    if keys == uses and case.cells is None and scope.orders[0] not in keys:
        return None  # it only settles ties, and too many rows came out to try whether that matters
    reading = _reading_of(case, value)
    if not reading:
        return None
    comparisons = [use.parent for use in uses if use.parent and use.parent.kind in _INEQUALITIES]
    others = [each for part in comparisons for each in part.operands if each not in uses and each.type == "VARCHAR"]
    alike = [each for each in others if not each.is_fixed or reading.reads(each.value or "")]
    rows = scope.rows(without=[each for each in scope.conditions if any(part in comparisons for part in each.walk())])
    found = _evidence(case, reading, [value, *alike], rows)
    if not found or not found.readable or found.unread > max(2, found.readable // 10):
        return None
    if reading.is_date and (foreign := next((each for each in others if each not in alike), None)):
        proof = f"{quoted(found.least)} is compared with {foreign.text} letter by letter"
    elif found.inverted:
        proof = f"{quoted(found.inverted[0])} sorts after {quoted(found.inverted[1])}"
    elif found.stray_is_last and case.cells is not None and (keys != uses or scope.count_in("limit")):
        proof = f"{quoted(found.stray)} sorts last"
    else:
        return None
    reading = reading.for_whole_numbers() if found.are_whole else reading
    changes = {each: reading.sql(each.sql) for each in alike} | dict.fromkeys(uses, reading.sql(value.sql))
    mend = reading.sql(value.text) + " on both sides" * any(reading.is_date or not each.is_string for each in alike)
    if keys == uses and value.calls("strftime") and not value.operands[0].is_string:
        date = value.operands[0]
        changes = dict.fromkeys(keys, date.sql)
        mend = f"ORDER BY min({date.text})" if scope.is_grouped else f"ORDER BY {date.text}"
    if scope.is_grouped:  # GROUP BY ALL takes no other expression of a group
        changes |= {key: f"min({changes[key]})" for key in keys}
    stray = f" ({quoted(found.stray)} in {counted(found.stray_rows)})" if found.unread else ""
    fact = f"{value.text} is text{stray}, so {proof}"
    return Finding(fact, mend, changes, next(iter(comparisons), None), reorders=bool(keys))


class Evidence(NamedTuple):
    inverted: list[str] | None  # two values that text puts in the wrong order
    least: str
    are_whole: bool
    readable: int  # distinct values
    unread: int
    stray: str  # the commonest of those
    stray_rows: int
    stray_is_last: bool


def _evidence(case: Case, reading: Reading, values: list[Expression], rows: str) -> Evidence | None:
    """One scan, over all the values that are compared with each other."""
    listed = values[0].sql if len(values) == 1 else f"unnest([{', '.join(each.sql for each in values)}])"
    counts = f"SELECT v, count(*) AS n FROM (SELECT {listed} AS v {rows}) WHERE v IS NOT NULL GROUP BY v"
    read = f"SELECT *, {reading.sql('v')} AS t FROM ({counts})"
    pairs = f"SELECT *, lag(v) OVER w AS v_before, lag(t) OVER w AS t_before FROM ({read}) WINDOW w AS (ORDER BY t, v)"
    row = case.data.row(
        f"""SELECT arg_max([v_before, v], t) FILTER (t_before < t AND v_before > v), arg_min(v, t),
            bool_and(v NOT SIMILAR TO '.*[.eE].*') FILTER (t IS NOT NULL), count(t), count(*) - count(t),
            arg_max(v, n) FILTER (t IS NULL), max(n) FILTER (t IS NULL), max(v) > max(v) FILTER (t IS NOT NULL)
        FROM ({pairs})"""
    )
    return Evidence(*row) if row else None


def _reading_of(case: Case, value: Expression) -> Reading | None:
    home = stored(value)
    first = origin(value)
    if isinstance(first, Expression) and first.calls("min", "max"):
        return None  # it is looked at where it is taken
    values = home.values if home else f"(SELECT {value.sql} AS v {value.scope.rows()})"
    present = "v NOT IN ('', 'NA', 'N/A', 'NULL', 'null', '-')"
    sample = [
        row[0] for row in case.data.ask(f"SELECT DISTINCT v FROM (FROM {values} WHERE {present} LIMIT {FIRST_ROWS})")
    ]
    if sum(bool(re.search(_MAY_BE_ORDERED, each)) for each in sample) * 2 <= len(sample):
        return None
    from shim.advice.checks.readings import reading_of

    return reading_of(sample, case.data)
