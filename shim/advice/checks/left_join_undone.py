"""A WHERE on the right side of a LEFT JOIN removes the rows that the join was to keep.

Mistake: SELECT title, count(loan) FROM books LEFT JOIN loans ON book = book_id WHERE km > 5 GROUP BY title
Mend: SELECT title, count(loan) FROM books LEFT JOIN loans ON book = book_id AND km > 5 GROUP BY title
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.links import links_in, listed
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.links import Link
    from shim.query.scope import Expression, Join, Scope, Source


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        for join in scope.joins:
            if join.kind != "LEFT" or len(join.right) > 1:
                continue
            filters = [each for each in scope.where if _rejects_null(each) and each.source is join.right[0]]
            links = [link for link in links_in(scope) if link.join is join and link.source in join.left]
            if filters and links and _expects_unmatched_rows(exam, scope, join, links):
                yield from _lost_rows(exam, scope, join.right[0], filters, links)


def _expects_unmatched_rows(exam: Exam, scope: Scope, join: Join, links: list[Link]) -> bool:
    """Elsewhere, LEFT is often written for an inner join."""
    right = join.right[0]
    fallbacks = (each for each in scope.expressions if each.kind in ("coalesce", "is null"))
    if any(each.operands[0].source is right for each in fallbacks):
        return True
    if not all(group.sources <= set(join.left) for group in scope.groups):
        return False
    counted_sides = {each.source is right for each in scope.aggregates if each.name.startswith("count")}
    if len(counted_sides) == 2:
        return True  # all rows, beside those with a partner
    # A figure of its partners for each parent.
    takes_partners = bool(scope.groups and scope.aggregates) and all(
        each.sources <= {right} for each in scope.aggregates
    )
    return takes_partners and exam.joins.is_lookup(
        links[0].source, [link.own for link in links if link.source is links[0].source]
    )


def _rejects_null(condition: Expression) -> bool:
    is_comparison = condition.comparison or condition.calls("~~", "~~*", "!~~")
    return bool(is_comparison) and not any(part.kind in ("coalesce", "case") for part in condition.walk())


def _lost_rows(
    exam: Exam, scope: Scope, right: Source, filters: list[Expression], links: list[Link]
) -> Iterator[Finding]:
    moved = " AND ".join(each.sql for each in filters)
    keys = ", ".join(link.own.sql for link in links)
    rows = scope.rows(without=[each for each in scope.where if right in each.sources])
    if count := exam.data.count(f"FROM (SELECT 1 {rows} GROUP BY {keys} HAVING bool_or({moved}) IS NOT TRUE)"):
        changes: dict[object, str] = dict.fromkeys(filters, "true")
        changes[right] = right.named(f"(FROM {right.sql} WHERE {moved})")
        lost = f"{counted(count, 'value')} of {listed([link.own for link in links])} with no such row in {right.name}"
        fact = f"the WHERE on {filters[0].references[0].text} undoes the LEFT JOIN, and removes {lost}"
        yield exam.finding(fact, "that condition in ON", changes)
