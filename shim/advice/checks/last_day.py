"""A bare date is midnight, so a range of timestamps that ends on one loses the rest of that day.

Mistake: SELECT count(*) FROM loans WHERE lent BETWEEN '2025-06-01' AND '2025-06-30'
Mend: SELECT count(*) FROM loans WHERE lent >= '2025-06-01' AND lent < '2025-07-01'
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


def check(exam: Exam) -> Iterator[Finding]:
    for condition in exam.expressions("between", "<=", ">=", "="):
        if not condition.comparison:
            yield from _up_to_a_column(exam, condition)
            continue
        subject, operator, bounds = condition.comparison
        if operator == ">=" or not subject.is_per_row or not _is_bare_date(bounds[-1]):
            continue
        if not subject.type.startswith("TIMESTAMP") and not (subject.type == "VARCHAR" and bounds[-1].is_string):
            continue
        days = exam.data.row(f"SELECT d::VARCHAR, (d + 1)::VARCHAR FROM (SELECT {bounds[-1].sql}::DATE AS d)")
        if not days or _ends_whole_months(condition, days[0]):
            continue
        day, next_day = days
        value = subject.sql
        later = f"{value} > '{day}' AND {value} < '{next_day}'"
        if subject.type == "VARCHAR":
            day = bounds[-1].value or ""
            next_day = next_day.replace("-", day[4])
            later = f"regexp_matches({value}, '^{day}[ T]\\d')"
        enclosing = [each for each in (condition, *condition.ancestors()) if each in subject.scope.conditions]
        if count := exam.data.count(f"{subject.scope.rows(without=enclosing)} AND {later}"):
            mend = f"{subject.term}::DATE = '{day}'" if operator == "=" else f"{subject.text} < '{next_day}'"
            start = "" if operator == "<=" else f"{value} >= {bounds[0].sql} AND "
            fact = f"'{day}' means midnight, which leaves out {counted(count)} later that day"
            yield exam.finding(fact, mend, {condition: f"{start}{value} < '{next_day}'"})


def _up_to_a_column(exam: Exam, condition: Expression) -> Iterator[Finding]:
    subject, *bounds = condition.operands[:: -1 if condition.kind == ">=" else 1]
    end = bounds[-1]
    if condition.kind == "=" or not condition.is_per_row or condition not in condition.scope.conditions:
        return
    if end.is_fixed or end.type != "DATE" or not subject.type.startswith("TIMESTAMP"):
        return
    start = f"{subject.sql} >= {bounds[0].sql} AND " if condition.kind == "between" else ""
    later = f"{start}{subject.sql} > {end.sql} AND {subject.sql} < {end.sql} + 1"
    if count := exam.data.count(condition.scope.rows(changes={condition: later})):
        fact = f"{end.text} is a date and means midnight, which leaves out {counted(count)} later that day"
        changes = {condition: f"{start}{subject.sql} < {end.sql} + 1"}
        yield exam.finding(fact, f"{subject.text} < {end.term} + 1", changes)


def _is_bare_date(bound: Expression) -> bool:
    if bound.kind == "cast" and bound.name.startswith("TIMESTAMP"):
        return _is_bare_date(bound.operands[0])
    if bound.kind == "constant":
        return bool(re.fullmatch(r"\d{4}[-/]\d\d?[-/]\d\d?", bound.value or ""))
    return bound.type == "DATE"


def _ends_whole_months(condition: Expression, day: str) -> bool:
    """From the first of a month to the first of a later one: midnight is the end that was meant."""
    assert condition.comparison
    subject, operator, bounds = condition.comparison
    if operator == "=" or not day.endswith("-01"):
        return False
    starts = bounds[:-1] + [
        other.comparison[2][0]
        for other in subject.scope.where
        if other.comparison and other.comparison[1] in (">", ">=") and other.comparison[0].sql == subject.sql
    ]
    values = [part.value for start in starts for part in start.walk() if part.value]
    return any(value.endswith("-01") and value != day for value in values)
