"""A value is compared with a bound that is NULL, as the max of an empty table is, so no row fits.

Mistake: SELECT count(*) FROM loans WHERE km > (SELECT max(km) FROM loans WHERE km < 0)
Mend: SELECT count(*) FROM loans WHERE km > (SELECT coalesce(max(km), 0) FROM loans WHERE km < 0)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.syntax import MIRRORED

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes if exam.found_nothing and not exam.is_mended else ():
        for condition in (*scope.conditions, *scope.having):
            if (condition.kind in MIRRORED or condition.kind == "between") and not exam.is_explained(condition):
                yield from _null_bounds(exam, condition)


def _null_bounds(exam: Exam, condition: Expression) -> Iterator[Finding]:
    for bound in condition.operands:
        subqueries = [part.subquery for part in bound.walk() if part.subquery]
        inside = [each for subquery in subqueries for scope in subquery.walk() for each in scope.expressions]
        source = bound.source
        if bound.kind == "constant" or bound.has_aggregate or not exam.subject.explained.isdisjoint(inside):
            continue
        if bound.references and not (source and source.inner and source.inner.is_grouped and not source.inner.groups):
            continue  # it is not one value for all rows
        rows = f"FROM {source.sql}" if source else ""
        if not exam.data.has_any(f"{rows} WHERE {bound.sql} IS NULL"):
            continue
        if not subqueries:
            yield exam.finding(f"the bound {bound.text} is NULL, so no row fits", about=[condition])
            continue
        subquery = subqueries[0]
        fact = f"no row fits, since the bound {subquery.items[0].text if subquery.items else 'of the subquery'} is NULL"
        if not subquery.branches and not exam.data.has_any(subquery.rows()):
            fact += ", as its subquery has no rows"
        yield exam.finding(fact, "coalesce(…)" if subquery.aggregates else "", about=[condition])
