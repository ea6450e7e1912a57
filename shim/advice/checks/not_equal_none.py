"""`<>` on the many side of a join keeps whatever has any other row, where "has none" was meant.

Mistake: SELECT DISTINCT title FROM books JOIN loans ON book = book_id WHERE km <> 7
Mend: SELECT title FROM books WHERE NOT EXISTS (FROM loans WHERE book = book_id AND km = 7)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.stored_values import first_values
from shim.query.lineage import stored
from shim.query.links import filters_on, links_in
from shim.values.missing import is_missing
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression, Scope, Source

MOST_STATES = 8
LEAST_ROWS_PER_STATE = 10


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        parent = _only_source_shown(scope) if scope.joins else None
        for condition in scope.where if parent else ():
            exclusion = _exclusion_in(condition)
            if parent and exclusion and exclusion.source is not parent and not exam.is_explained(condition):
                if _is_row_filter(exam, condition, exclusion):
                    continue
                yield from _kept_all_the_same(exam, parent, condition, exclusion)


def _is_row_filter(exam: Exam, condition: Expression, exclusion: Expression) -> bool:
    """Whether it leaves out rows in one of a few states, as cancelled ones. `OR … IS NULL` shows that it does not."""
    if condition is not exclusion or not exclusion.source:
        return False
    home = stored(exclusion.references[0])
    rows = first_values(exam.data, home.values) if home else {}
    is_state = len(rows) <= MOST_STATES and sum(rows.values()) >= LEAST_ROWS_PER_STATE * len(rows)
    return is_state or len(filters_on(exclusion.source)) > 1


def _only_source_shown(scope: Scope) -> Source | None:
    """Return the source whose rows the query lists or counts, if it takes nothing from the others."""
    if any(not each.is_distinct for each in scope.aggregates):
        return None
    shown: set[Source | None] = set()
    for item in (*scope.items, *scope.groups, *scope.orders):
        named = (item.node.get("relation_name") or "").lower()
        is_star = item.kind == "star"
        shown |= {each for each in scope.sources if named in ("", each.alias.lower())} if is_star else item.sources
    return shown.pop() if len(shown) == 1 else None


def _exclusion_in(condition: Expression) -> Expression | None:
    """Return its `<>`, NOT IN or NOT LIKE, which may have an `OR … IS NULL` beside it."""
    terms = [term for term in condition.terms("or") if term.kind != "is null"]
    term = terms[0] if len(terms) == 1 and terms[0].source else None
    if term and term.comparison and term.comparison[1] in ("<>", "not in"):
        return None if any(is_missing(value.value or "") for value in term.comparison[2]) else term
    return term if term and term.calls("!~~", "!~~*") and term.operands[1].is_string else None


def _kept_all_the_same(exam: Exam, parent: Source, condition: Expression, exclusion: Expression) -> Iterator[Finding]:
    scope, child = condition.scope, exclusion.source
    key = next(
        (link.own for link in links_in(scope) if link.source is parent and exam.joins.is_own_key(link.own)), None
    )
    if not key or not child:
        return
    rows = scope.rows(without=[condition])
    mixed = f"SELECT 1 {rows} GROUP BY {key.sql} HAVING bool_or({condition.sql}) AND bool_or(NOT {exclusion.sql})"
    if count := exam.data.count(f"FROM ({mixed})"):
        fact = f"{exclusion.text} keeps {counted(count)} of {parent.name} that also have the value in {child.name}"
        # After an inner join, those that have no row at all would still be missing from the figure.
        has_none = {condition: f"{key.sql} NOT IN (SELECT {key.sql} {rows} AND NOT {exclusion.sql})"}
        changes = has_none if all(join.kind == "LEFT" for join in scope.joins) else None
        is_once_each = "DISTINCT" in scope.modifiers or scope.is_grouped
        yield exam.finding(
            fact, "NOT EXISTS", changes, about=[condition], proviso='for "has none"', has_figure=is_once_each
        )
