"""Both sides of an `=` are the same column, where one was to be the outer query's or another table's.

Mistake: SELECT count(*) FROM loans l WHERE km = (SELECT max(km) FROM loans WHERE book = book)
Mend: SELECT count(*) FROM loans l WHERE km = (SELECT max(km) FROM loans WHERE book = l.book)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Column, Expression


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        for condition in (*scope.where, *(term for join in scope.joins for term in join.on)):
            if condition.kind != "=" or len({each.name.lower() for each in condition.operands}) > 1:
                continue
            left, right = condition.operands
            if left.column and left.column == right.column and left.column.source.scope is scope:
                yield _finding(exam, condition, left.column)


def _finding(exam: Exam, condition: Expression, own: Column) -> Finding:
    scope = condition.scope
    beside = (source.columns.get(own.name.lower()) for source in scope.sources if source is not own.source)
    other = (scope.outer and scope.outer.find([own.name])) or next(filter(None, beside), None)
    fact = f"{condition.text} compares a column of {own.source.name} with itself"
    if not other:
        return exam.finding(fact, about=[condition])
    is_outer = other.source.scope is not scope
    if is_outer and other.source.alias.lower() in ("", *(source.alias.lower() for source in scope.sources)):
        return exam.finding(f"{fact}; give the outer {other.source.name} an alias, and name it", about=[condition])
    mend = f"{own.text if is_outer else own.qualified} = {other.qualified}"
    return exam.finding(fact, mend, {condition: f"{own.sql} = {other.sql}"}, about=[frozenset(scope.sources)])
