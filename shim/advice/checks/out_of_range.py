"""A number or a date lies outside all the values of its column, so its condition keeps no row.

Mistake: SELECT count(*) FROM loans WHERE year(lent) = 2024
Mend: SELECT count(*) FROM loans WHERE year(lent) = 2025
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.stored_values import categories, fits_none
from shim.query.lineage import stored
from shim.query.links import filters_on
from shim.values.discretion import may_be_secret
from shim.values.showing import shown, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.lineage import Stored
    from shim.query.scope import Comparison, Expression, Scope

MOST_VALUES = 20
_CLOCKS = ("now", "today", "current_date", "current_timestamp")


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        if scope.feeds_the_answer and not exam.found_nothing:
            continue
        for condition in (*scope.conditions, *(_counted_conditions(scope) if exam.found_nothing else ())):
            if exam.found_nothing and condition.kind == "=":
                yield from _extreme_of_other_rows(exam, condition)
            comparison = _comparison(condition)
            if not comparison or exam.is_explained(condition) or _looks_for_faults(comparison):
                continue
            # Inside an answer that is not empty, a threshold that no row reaches is mostly a precaution.
            is_worth_a_look = exam.found_nothing or comparison[1] in ("in", "between")
            home = stored(comparison[0]) if is_worth_a_look else None
            if home and (finding := _outside(exam, condition, comparison, home)):
                yield finding


def _counted_conditions(scope: Scope) -> list[Expression]:
    """Return those that choose the rows of an aggregate. A threshold there mostly counts faults."""
    parts = (part for aggregate in scope.aggregates for part in aggregate.walk())
    return [part for part in parts if part.kind in ("=", "in", "between")]


def _extreme_of_other_rows(exam: Exam, condition: Expression) -> Iterator[Finding]:
    """`age = (SELECT max(…) …)` of the same table takes another column, or rows that the query leaves out."""
    scope, (subject, bound) = condition.scope, condition.operands
    item = bound.subquery.items[0] if bound.subquery and bound.subquery.items else None
    own, taken = subject.column, item.operands[0].column if item and item.calls("min", "max") else None
    if not item or not own or not taken or own.source.name != taken.source.name or exam.is_mended:
        return
    if not exam.data.has_any(f"FROM {own.source.sql} WHERE {condition.sql}"):
        if own.name != taken.name and (other := own.source.columns.get(taken.name.lower())):
            yield exam.finding(f"no {subject.text} is {item.text}", f"{other.text} in its place", {subject: other.sql})
    elif own.name == taken.name and not item.scope.where and not scope.outer and len(filters_on(own.source)) > 1:
        fact = f"{item.text} is taken over all of {taken.source.name}, and no row with it fits the other conditions"
        changes = {bound: f"SELECT {item.name}({subject.sql}) {scope.rows(without=[condition])}"}
        yield exam.finding(fact, "those conditions in the subquery too", changes)


def _comparison(condition: Expression) -> Comparison | None:
    """`=`, and an OR of them on one value, count as `in`."""
    terms = condition.terms("or")
    found = [term.comparison for term in terms if term.comparison]
    if len(found) < len(terms) or any(value.is_null for _, _, values in found for value in values):
        return None
    subject, operator, values = found[0]
    if all(operator in ("=", "in") and each.text == subject.text for each, operator, _ in found):
        values = [value for _, _, values in found for value in values]
        return (subject, "in", values) if subject.type != "VARCHAR" and len(values) <= MOST_VALUES else None
    return found[0] if len(found) == 1 and operator not in ("<>", "not in") else None


def _looks_for_faults(comparison: Comparison) -> bool:
    """Negative or zero amounts, flags, and dates in the future: to find none is the answer that was hoped for."""
    subject, operator, (bound, *_) = comparison
    has_no_range = subject.type.startswith(("BOOLEAN", "ENUM", "JSON", "STRUCT", "MAP")) or subject.type.endswith("]")
    if has_no_range or (operator in ("<", "<=", "in") and bound.value in ("0", "0.0")):
        return True
    return operator in (">", ">=") and bound.name.lower() in _CLOCKS


def _outside(exam: Exam, condition: Expression, comparison: Comparison, home: Stored) -> Finding | None:
    subject, operator, values = comparison
    first, last = values[0].sql, values[-1].sql
    listed = ", ".join(value.sql for value in values)
    test = f"v BETWEEN {first} AND {last}" if operator == "between" else f"v {operator} ({listed})"
    if not fits_none(exam.data, home, test):
        return None
    texts = [value.text for value in values]
    if operator == "between" and exam.data.has_any(f"FROM {home.values} WHERE v BETWEEN {last} AND {first}"):
        fact = f"BETWEEN {texts[0]} AND {texts[1]} is never true, as the first is the greater"
        return exam.finding(fact, "the other order", {values[0]: last, values[1]: first}, about=[condition])
    # `month > 12` reaches the end of the range, and looks for faults too.
    is_outside = " AND ".join(f"{value.sql} NOT BETWEEN min(v) AND max(v)" for value in values)
    if operator == "between":
        is_outside = f"{first} > max(v) OR {last} < min(v)"
    row = exam.data.row(f"SELECT min(v)::VARCHAR, max(v)::VARCHAR, {is_outside} FROM {home.values}")
    if not row:
        return None
    least, greatest = (shown(value, subject.type) for value in row[:2])
    is_discreet = subject.type.startswith(("DATE", "TIME", "INTERVAL", "DOUBLE", "DECIMAL")) or all(
        map(_is_figure, row[:2])
    )
    if is_discreet and least == greatest:
        held = f": it is always {least}"
    elif row[2]:
        held = f": it runs from {least} to {greatest}" if is_discreet else ": that is outside the range of its values"
    elif operator == "in" and (few := categories(exam.data, home, subject.type)):
        held = f": its values are {few}"
    else:
        return None
    wanted = {"in": some(texts, 2), "between": f"between {' and '.join(texts)}"}.get(operator, f"{operator} {texts[0]}")
    return exam.finding(f"no {subject.text} is {wanted}{held}", about=[condition])


def _is_figure(value: str) -> bool:
    """The ends of a range of numbers or dates may be shown. Those of names or keys would be somebody's."""
    return value.lstrip("-")[:1].isdecimal() and not may_be_secret(value)
