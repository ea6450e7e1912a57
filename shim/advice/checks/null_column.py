"""A LEFT JOIN finds no partner for any row, a column is NULL throughout, or a joined table is empty.

Mistake: SELECT title, km FROM books LEFT JOIN loans ON book = book_id AND km > price
Mend: SELECT title, km FROM books LEFT JOIN loans ON book = book_id
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.joins import stored_column
from shim.query.links import links_in

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression, Join, Scope

MOST_COLUMNS = 12


def check(exam: Exam) -> Iterator[Finding]:
    if exam.is_mended:
        return
    for scope in exam.query.scopes:
        for join in scope.joins:
            if join.kind == "LEFT" and len(join.right) == 1:
                yield from _without_any_partner(exam, scope, join)
    if exam.printed:
        yield from _empty_columns(exam)
        yield from _empty_tables(exam)


def _without_any_partner(exam: Exam, scope: Scope, join: Join) -> Iterator[Finding]:
    (right,) = join.right
    links = [link for link in links_in(scope) if link.join is join and link.source is right]
    further = [term for term in join.on if all(term is not link.condition for link in links)]
    looks_for_none = any(each.kind == "is null" and each.source is right for each in scope.expressions)
    if not links or looks_for_none:
        return
    matched = f"{links[0].own.sql} IS NOT NULL"
    data = exam.data
    if (
        data.has_none(f"{scope.rows(scope.where)} AND {matched}")
        and data.has_any(f"FROM {right.sql}")
        and data.has_any(scope.rows())
    ):
        fact = f"the LEFT JOIN finds no partner in {right.name} for any row, so its columns are NULL throughout"
        decisive = (each for each in further if exam.data.has_any(f"{scope.rows([*scope.where, each])} AND {matched}"))
        term = next(decisive, None)
        yield exam.finding(f"{fact}: no pair has {term.text}" if term else fact)


def _empty_columns(exam: Exam) -> Iterator[Finding]:
    used = {stored_column(each): each for each in exam.expressions("column") if _is_worked_with(each)}
    for column, reference in list(used.items())[:MOST_COLUMNS]:
        rows = f"FROM {column.source.sql}" if column else ""
        if column and exam.data.has_none(f"{rows} WHERE {column.sql} IS NOT NULL") and exam.data.has_any(rows):
            yield exam.finding(f"{reference.text} is NULL in every row of {column.source.name}")
            return


def _empty_tables(exam: Exam) -> Iterator[Finding]:
    joined = (scope for scope in exam.query.scopes if scope.joins and scope.feeds_the_answer and exam.found_nothing)
    for source in (source for scope in joined for source in scope.sources if source.table or source.path):
        if exam.data.has_none(f"FROM {source.sql}") and all(join.kind == "INNER" for join in source.scope.joins):
            yield exam.finding(f"{source.name} has no rows at all")


def _is_worked_with(reference: Expression) -> bool:
    """A column that is only shown, counted or tested for NULL hides nothing."""
    above = list(reference.ancestors())
    expects_null = any(each.kind in ("is null", "is not null", "coalesce") or each.calls("count") for each in above)
    return bool(above) and not expects_null
