"""A join uses only part of a key, so each row meets the rows of other years or other parts too.

Mistake: SELECT sum(km * rate) FROM (SELECT *, year(lent) AS year FROM loans) JOIN rates USING (book)
Mend: SELECT sum(km * rate) FROM (SELECT *, year(lent) AS year FROM loans) JOIN rates USING (book, year)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.joins import sql_of
from shim.query.links import links_between, listed

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.links import Link
    from shim.query.scope import Column, Source
    from shim.query.writer import Changes


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        # The later source is mostly the one that is looked up.
        for links in reversed(links_between(scope).values()):
            link = links[0]
            if (
                link.pair in exam.subject.explained
                or not (link.condition or (link.join and not link.join.on))
                or link.source.name == link.partner.name
            ):
                continue
            if link.join and (link.join.kind in ("SEMI", "ANTI") or link.join.method == "ASOF"):
                continue
            if finding := _rest_of_key(exam, links):
                yield finding


def _rest_of_key(exam: Exam, links: list[Link]) -> Finding | None:
    source, partner = links[0].source, links[0].partner
    shared = _shared_columns(exam, source, partner)
    own, others = [link.own for link in links], [link.other for link in links]
    keys, relation = exam.joins.keys, exam.joins.relation(source)
    if not shared or not keys.seems_to_repeat(relation, sql_of(own)) or exam.joins.is_unique(partner, others):
        return None
    names = keys.rest_of_key(relation, sql_of(own), [each.name for each in shared])
    rest = {column: other for column, other in shared.items() if column.name in names}
    equal = " AND ".join(f"{column.sql} = {other.sql}" for column, other in rest.items())
    if not rest or not exam.data.has_any(f"{source.scope.rows()} AND {equal}"):
        return None
    fact = f"{source.name} has one row for each {listed([*own, *rest])}, but is joined on {listed(own)} alone"
    link = links[0]
    changes: Changes | None = None
    if link.condition:
        mend = " ".join(f"AND {column.qualified} = {other.qualified}" for column, other in rest.items())
        changes = {link.condition: f"{link.condition.sql} AND {equal}"}
    else:
        mend = f"USING {listed([*own, *rest])}"
        if link.join and link.join.method != "NATURAL":
            changes = {link.join: {"using_columns": [*link.join.node["using_columns"], *names]}}
    return exam.finding(fact, mend, changes, about=[link.pair])


def _shared_columns(exam: Exam, source: Source, partner: Source) -> dict[Column, Column]:
    """Pair the columns of one name and type that no condition mentions."""
    conditions = [*source.scope.where, *(term for join in source.scope.joins for term in join.on)]
    used: set[object] = {reference.column for condition in conditions for reference in condition.references}
    used |= {link.own for links in links_between(source.scope).values() for link in links}
    own, others = exam.joins.relation(source), exam.joins.relation(partner)
    by_words = {others.words[name]: name for name in others.key_candidates}
    shared = {}
    for name in own.key_candidates:
        if other := by_words.get(own.words[name]):
            column, its = source.columns[name.lower()], partner.columns[other.lower()]
            if column not in used and (column.type == its.type or ("INT" in column.type and "INT" in its.type)):
                shared[column] = its
    return shared
