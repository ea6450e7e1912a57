"""Numbers or dates that are stored as text are ordered by their spelling.

Mistake: SELECT max(pages) FROM books
Mend: SELECT max(pages::INTEGER) FROM books
"""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from shim.data.joins import stored_column
from shim.data.stored_values import few_values, first_values
from shim.data.text_reading import TextReading, either_order, readings_of
from shim.query.lineage import origin, stored
from shim.query.scope import Expression
from shim.values.discretion import may_be_secret
from shim.values.missing import is_missing
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Scope


_BY_FIRST = ("min", "max", "median", "quantile", "quantile_disc")
_BY_SECOND = ("arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by")
_INEQUALITIES = ("<", "<=", ">", ">=", "between")
_MAY_BE_ORDERED = r"(?i)^\W*\d|^(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"


def check(exam: Exam) -> Iterator[Finding]:
    by_value: dict[Hashable, list[tuple[Expression, Expression]]] = {}
    for scope in exam.query.scopes:
        for use, value in _ordered_values(scope):
            if not value.is_fixed and _may_be_text(value) and value.type == "VARCHAR":
                column = stored_column(value)
                by_value.setdefault((column.source.name, column.name) if column else value.sql, []).append((use, value))
    for uses in by_value.values():
        if exam.subject.explained.isdisjoint([_cause(uses[0][1]), *(use.parent for use, _ in uses)]):
            yield from _misordered(exam, uses)


def _cause(value: Expression) -> Hashable:
    """A proof of the file may have said already that the column is read as text."""
    column = stored_column(value)
    return ("text column", column.name.lower()) if column else value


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


def _misordered(exam: Exam, every_use: list[tuple[Expression, Expression]]) -> Iterator[Finding]:
    """The first scope that uses the value gives the evidence. The fix reads it anew in all of them."""
    value = every_use[0][1]
    scope = value.scope
    uses = [use for use, _ in every_use if use.scope is scope]
    keys = [use for use in uses if use in scope.orders]
    if keys == uses and exam.cells is None and scope.orders[0] not in keys:
        return  # it only settles ties, and too many rows came out to try whether that matters
    comparisons = [use.parent for use in uses if use.parent and use.parent.kind in _INEQUALITIES]
    others = [each for part in comparisons for each in part.operands if each not in uses and each.type == "VARCHAR"]
    others = [each for each in others if all(use.scope is not each.subquery for use, _ in every_use)]
    comparing = [each for each in scope.conditions if any(part in comparisons for part in each.walk())]
    readings = _readings_of(exam, value, is_alone=not comparisons)
    for reading in readings:
        alike = [each for each in others if not each.is_fixed or reading.reads(each.value or "")]
        found = _evidence(exam, reading, [value, *alike], scope.rows(without=comparing))
        if not found or not found.readable or found.unread > max(2, found.readable // 10):
            continue
        foreign = next((each for each in others if reading.layouts and each not in alike), None)
        may_stray_decide = exam.cells is not None and (keys != uses or scope.count_in("limit") != 0)
        if not (proof := _proof(found, foreign, may_stray_decide)):
            continue
        is_whole = found.are_whole and reading.notation and reading.notation.point == "."
        read = partial(reading.sql, number_type="BIGINT" if is_whole else "DOUBLE")
        changes = {each: read(each.sql) for each in alike} | {use: read(its.sql) for use, its in every_use}
        mend = read(value.text) if len(readings) == 1 else either_order(readings, value.text)
        if any(reading.layouts or not each.is_string for each in alike) or len(uses) < len(every_use):
            mend += " throughout"
        if keys == uses and value.calls("strftime") and not value.operands[0].is_string:
            date = value.operands[0]
            changes = dict.fromkeys(keys, date.sql)
            mend = f"ORDER BY min({date.text})" if scope.is_grouped else f"ORDER BY {date.text}"
        if scope.is_grouped:  # GROUP BY ALL takes no other expression of a group
            changes |= {key: f"min({changes[key]})" for key in keys}
        has_stray = found.unread and not may_be_secret(found.stray)
        stray = f" ({shown(found.stray)} in {counted(found.stray_rows)})" if has_stray else ""
        about = [*comparisons, _cause(value)]
        fact = f"{value.text} is text{stray}, so {proof}"
        yield exam.finding(fact, mend, changes, about=about, reorders=bool(keys), has_figure=len(readings) == 1)


def _proof(found: Evidence, foreign: Expression | None, may_stray_decide: bool) -> str:
    """`foreign` is a date in another layout that the values are compared with."""
    if foreign:
        examples, proof = [found.least], f"{shown(found.least)} is compared with {foreign.text} letter by letter"
    elif found.inverted:
        examples, proof = found.inverted, f"{shown(found.inverted[0])} sorts after {shown(found.inverted[1])}"
    elif found.stray_is_last and may_stray_decide:
        examples, proof = [found.stray], f"{shown(found.stray)} sorts last"
    else:
        return ""
    return "it sorts letter by letter" if any(map(may_be_secret, examples)) else proof


class Evidence(NamedTuple):
    inverted: list[str] | None  # two values that text puts in the wrong order
    least: str
    are_whole: bool
    readable: int  # distinct values
    unread: int
    stray: str  # the commonest of those
    stray_rows: int
    stray_is_last: bool


def _evidence(exam: Exam, reading: TextReading, values: list[Expression], rows: str) -> Evidence | None:
    """One scan, over all the values that are compared with each other."""
    listed = values[0].sql if len(values) == 1 else f"unnest([{', '.join(each.sql for each in values)}])"
    counts = f"SELECT v, count(*) AS n FROM (SELECT {listed} AS v {rows}) WHERE v IS NOT NULL GROUP BY v"
    read = f"SELECT *, {reading.sql('v')} AS t FROM ({counts})"
    pairs = f"SELECT *, lag(v) OVER w AS v_before, lag(t) OVER w AS t_before FROM ({read}) WINDOW w AS (ORDER BY t, v)"
    row = exam.data.row(
        f"""SELECT arg_max([v_before, v], t) FILTER (t_before < t AND v_before > v), arg_min(v, t),
            bool_and(v NOT SIMILAR TO '.*[.eE].*') FILTER (t IS NOT NULL), count(t), count(*) - count(t),
            arg_max(v, n) FILTER (t IS NULL), max(n) FILTER (t IS NULL), max(v) > max(v) FILTER (t IS NOT NULL)
        FROM ({pairs})"""
    )
    return Evidence(*row) if row else None


def _readings_of(exam: Exam, value: Expression, *, is_alone: bool) -> list[TextReading]:
    """`is_alone` says that it is compared with nothing but its own values. Codes of one width then sort rightly."""
    home = stored(value)
    first = origin(value)
    if isinstance(first, Expression) and first.calls("min", "max"):
        return []  # it is looked at where it is taken
    values = home.values if home else f"(SELECT {value.sql} AS v {value.scope.rows()})"
    sample = [each for each in first_values(exam.data, values) if each and not is_missing(each)]
    if sum(bool(re.search(_MAY_BE_ORDERED, each)) for each in sample) * 2 <= len(sample):
        return []
    every = few_values(exam.data, home) if home and is_alone and all(map(str.isdecimal, sample)) else None
    has_one_width = every and all(map(str.isdecimal, every)) and len(set(map(len, every))) == 1
    return [] if has_one_width else readings_of(sample)
