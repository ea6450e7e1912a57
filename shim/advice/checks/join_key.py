"""A join or an IN compares columns that do not belong together, or that have no value in common.

Mistake: SELECT count(*) FROM books JOIN loans ON loan = book_id
Mend: SELECT count(*) FROM books JOIN loans ON book = book_id
"""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from shim.data.joins import stored_column
from shim.data.key_names import table_words
from shim.data.keys import FIRST_ROWS, LEAST_SHARE_FOUND
from shim.query.links import Link, links_between, memberships_in
from shim.values.showing import shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Column, Scope

MOST_OTHER_COLUMNS = 12


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        order = scope.sources.index
        joins = [links for (one, other), links in links_between(scope).items() if order(one) < order(other)]
        for links in (*joins, *([link] for link in memberships_in(scope))):
            if any(link.condition and exam.is_explained(link.condition) for link in links):
                continue
            finding = _wrong_columns(exam, links[0]) if len(links) == 1 else None
            yield from [finding] if finding else islice(_without_partners(exam, links), 1)
        if not exam.facts.has("cross"):
            yield from _unjoined(exam, scope)


def _unjoined(exam: Exam, scope: Scope) -> Iterator[Finding]:
    """After a comma, a table that no condition ties to another is paired with every row of theirs."""
    conditions = [*scope.where, *(term for join in scope.joins for term in join.on)]
    tied = {source for each in conditions if len(each.sources) > 1 or not each.is_per_row for source in each.sources}
    tied |= {source for join in scope.joins if join.method != "CROSS" for source in (*join.left, *join.right)}
    tables = [source for source in scope.sources if source.table or source.path]
    for one in (source for source in tables if source not in tied and None not in tied):
        for other in (source for source in tables if source.name != one.name):
            if frozenset((one, other)) not in exam.subject.explained and (pairs := exam.joins.references(one, other)):
                fact = f"no condition joins {one.name} to {other.name}, so each row is paired with all rows"
                mend = f"{pairs[0][0].qualified} = {pairs[0][1].qualified}"
                yield exam.finding(fact, mend, about=[frozenset((one, other))])


def _wrong_columns(exam: Exam, link: Link) -> Finding | None:
    one, other = stored_column(link.own), stored_column(link.other)
    joins = exam.joins
    if not one or not other or one.source.name == other.source.name or joins.belong_by_name(one, other):
        return None
    known = joins.references(one.source, other.source)
    named = [joins.table_referred_to(one, exam.query), joins.table_referred_to(other, exam.query)]
    if (one, other) in known or not (known or any(named)):
        return None
    own_tables = [column.source.name if joins.is_own_key(column) else "" for column in (one, other)]
    if not all(named) and not any(own_tables):
        return None  # to compare other columns than keys is always meant
    owners = [name or own for name, own in zip(named, own_tables, strict=True)]
    are_of_two_tables = all(owners) and set(table_words(owners[0])).isdisjoint(table_words(owners[1])[-1:])
    child, parent = (other, one) if own_tables[0] else (one, other)

    def lacks_partners(least_share: float) -> bool:
        share = joins.keys.share_found(
            joins.relation(child.source), child.name, joins.relation(parent.source), parent.name
        )
        return share is not None and share < least_share

    if all(own_tables) and known:
        fact = f"{link.own.qualified} and {link.other.qualified} are each their own table's key"
    elif are_of_two_tables and (known or all(named) or lacks_partners(LEAST_SHARE_FOUND)):
        own, others = map(shown_name, owners)
        fact = f"{link.own.qualified} identifies rows of {own}, but {link.other.qualified} rows of {others}"
    elif known and lacks_partners(LEAST_SHARE_FOUND / 2):
        fact = f"most values of {child.qualified} are not in {parent.qualified}"
    else:
        return None
    if known:
        return _with_other_columns(exam, link, fact, known)
    joined = (one.source.name, other.source.name)
    bridge = joins.keys.table_with(one.name, other.name) if all(named) else ""
    bridge = bridge or next((name for name in owners if name not in joined), "")
    return exam.finding(fact, f"a join through {shown_name(bridge)}" if bridge else "", about=_causes(link))


def _with_other_columns(exam: Exam, link: Link, fact: str, pairs: list[tuple[Column, Column]]) -> Finding:
    mend = " or ".join(f"{one.qualified} = {other.qualified}" for one, other in pairs[:2])
    one, other = pairs[0]
    if len(pairs) > 1 or not link.condition or (one.source, other.source) != (link.source, link.partner):
        return exam.finding(fact, mend, about=_causes(link))
    changes = link.replaced(one.sql, other.sql, as_text=one.type != other.type)
    return exam.finding(fact, mend, changes, about=_causes(link), is_sure=True)


def _without_partners(exam: Exam, links: list[Link]) -> Iterator[Finding]:
    """An inner join that matches nothing leaves nothing. Any other hides that behind NULLs, or behind all rows."""
    for link in links:
        is_inner = not link.is_membership and (not link.join or link.join.kind == "INNER")
        if is_inner and link.source.scope.feeds_the_answer and not exam.found_nothing:
            continue
        one, other = stored_column(link.own), stored_column(link.other)
        is_text = link.own.type == link.other.type == "VARCHAR"
        are_related = bool(one and other and exam.joins.belong_by_name(one, other))
        is_same = one and other and (one.source.name, one.name) == (other.source.name, other.name)
        if not exam.found_nothing and (is_same or (are_related and not is_text)):
            continue
        if not exam.joins.are_disjoint(link.own, link.other):
            continue
        if respelling := exam.joins.respelling(link):
            fact = f"the join has no match: {respelling.fact}"
            yield exam.finding(fact, respelling.mend, respelling.changes, about=_causes(link), is_sure=True)
            return
        fact = f"{link.own.qualified} and {link.other.qualified} have no value in common"
        for seen in (link, link.mirrored):
            if holder := _column_that_fits(exam, seen):
                changes = seen.replaced(seen.own.sql, holder.sql) if seen.condition else None
                yield exam.finding(fact, holder.qualified, changes, about=_causes(link), is_sure=True)
                return
        known = exam.joins.references(one.source, other.source) if one and other and is_inner and not is_same else []
        if known and (one, other) not in known and len(links) == 1:
            yield _with_other_columns(exam, link, fact, known)
        # Two tables of one kind may well have no row in common, and to ask which they have is no mistake.
        if one and other and not are_related:
            yield exam.finding(fact, about=_causes(link))


def _column_that_fits(exam: Exam, link: Link) -> Column | None:
    """Find the one column of the partner that holds the values. Small numbers are in many columns by chance."""
    if link.own.type != "VARCHAR":
        return None
    columns = [each for each in link.partner.columns.values() if each.type == "VARCHAR"][:MOST_OTHER_COLUMNS]
    values = f"SELECT {link.own.sql} FROM {link.source.sql} WHERE {link.own.sql} IS NOT NULL LIMIT {FIRST_ROWS}"
    shares = ", ".join(
        f"avg(coalesce(#1 IN (SELECT {each.sql} FROM {link.partner.sql}), false)::INT)" for each in columns
    )
    row = exam.data.row(f"SELECT {shares} FROM ({values})") if columns else None
    fitting = [column for column, share in zip(columns, row or (), strict=False) if (share or 0) >= LEAST_SHARE_FOUND]
    return fitting[0] if len(fitting) == 1 else None


def _causes(link: Link) -> list[object]:
    return [link.condition or link.join, link.pair]
