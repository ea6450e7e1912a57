"""A subquery names a column that only the query around it has, so each row is compared with itself.

Mistake: SELECT count(*) FROM books WHERE book_id IN (SELECT book_id FROM loans)
Mend: SELECT count(*) FROM books WHERE book_id IN (SELECT book FROM loans)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.finding import REFUSAL
from shim.sql.statement import PIVOT_VERBS
from shim.values.showing import some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


MOST_COLUMNS = 6


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        if not scope.outer or not scope.sources:
            continue
        for item in scope.items[:1]:
            is_outer = item.references and all(map(_is_captured, item.references))
            if is_outer and _is_compared(exam, item) and not _is_tied_to_own_column(item):
                yield _finding(exam, item.references[0])
        for condition in scope.conditions:
            if condition.kind == "=" and (captured := next(filter(_is_captured, condition.operands), None)):
                left, right = condition.operands
                if left.column == right.column:
                    yield _finding(exam, captured)


def guard(exam: Exam) -> Iterator[Finding]:
    """An UPDATE, a DELETE or a MERGE with this mistake would take every row."""
    if exam.text and not exam.facts.has(*PIVOT_VERBS):  # for which the engine gives no tree
        yield from (finding._replace(weight=REFUSAL) for finding in check(exam))


def _is_captured(reference: Expression) -> bool:
    column = reference.column if len(reference.path) == 1 else None
    if not column or column.source.scope is reference.scope:
        return False
    # A source also has columns that it does not list, such as `filename`.
    data = reference.scope.query.data
    return not any(data.columns_of(f"SELECT {reference.sql} FROM {source.sql}") for source in reference.scope.sources)


def _is_tied_to_own_column(item: Expression) -> bool:
    """In `SELECT id FROM b WHERE ref = id`, the outer column has the value of the inner one."""
    pairs = (each.operands[::step] for each in item.scope.conditions if each.kind == "=" for step in (1, -1))
    return any(item.column and one.column == item.column and other.source in item.scope.sources for one, other in pairs)


def _is_compared(exam: Exam, item: Expression) -> bool:
    """Whether its subquery is the list of an IN, or a value that is compared with that very column."""
    for each in exam.query.expressions:
        if each.subquery and item.scope in (each.subquery, *each.subquery.branches):
            if each.operands:
                return True
            beside = (
                each.parent.operands if each.parent and each.parent.kind in ("=", "<>", "<", ">", "<=", ">=") else []
            )
            return any(other.column == item.references[0].column for other in beside)
    return False


def _finding(exam: Exam, reference: Expression) -> Finding:
    import difflib  # slow to load

    assert reference.column
    sources, name = reference.scope.sources, reference.name.lower()
    columns = [column for source in sources for column in source.columns.values()]
    if len(columns) > MOST_COLUMNS:
        columns.sort(key=lambda column: -difflib.SequenceMatcher(None, name, column.name.lower()).ratio())
    outer = reference.column.source
    fact = (
        f"{some([source.name for source in sources], 2)} has no column {reference.text}, "
        f"so the subquery compares the outer {outer.name} with itself"
    )
    own = some([column.text for column in columns], MOST_COLUMNS)
    mend = f"one of {own}" if len(columns) > 1 else own
    compared = [each for each in exam.query.expressions if each.subquery is reference.scope]
    return exam.finding(
        fact, f"{mend} (or {reference.column.qualified}, if that is meant)", about=[reference, *compared]
    )
