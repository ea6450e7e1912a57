"""An inner join loses rows of the table that is listed, summed or counted, because their key has no partner.

Mistake: SELECT reader, count(*) FROM visits JOIN readers USING (reader_id) GROUP BY reader, reader_id
Mend: SELECT reader, count(*) FROM visits LEFT JOIN readers USING (reader_id) GROUP BY reader, reader_id
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.data.joins import stored_column
from shim.data.keys import FIRST_ROWS
from shim.query.lineage import is_filtered_inside, path_of
from shim.query.links import filters_on, is_used, listed, lookups_from
from shim.query.scope import Expression
from shim.values.discretion import may_be_secret
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.links import Link, Value
    from shim.query.scope import Join, Scope, Source

# A table that lacks more of the keys, such as one of blocked customers, is joined in order to filter.
MOST_MISSING, MOST_MISSING_IF_UNUSED = 0.7, 0.5


class Loss(NamedTuple):
    fact: str
    links: list[Link]
    behind: list[Source]  # the partner, and then the sources that are joined through it


def check(exam: Exam) -> Iterator[Finding]:
    seen: set[Source] = set()
    for source, aggregate in _wanted_whole(exam):
        if source not in seen:
            seen.add(source)
            losses = list(_losses(exam, source, aggregate))
            if losses:
                yield _finding(exam, source, losses)


def _wanted_whole(exam: Exam) -> Iterator[tuple[Source, Expression | None]]:
    """Yield each source of which every row should count, with the aggregate that takes it."""
    for aggregate in exam.calls("sum", "avg", "mean", "count", "count_star"):
        for step in () if aggregate.is_distinct else path_of(aggregate):
            source = (step.source if step.columns else _counted(exam, step.scope)) if step.scope.joins else None
            if source and not _is_right_for_each_group(aggregate, source):
                yield source, aggregate
    root = exam.query.root
    is_listing = root.joins and root.passes_rows and exam.facts.runs.write_verb not in ("update", "delete", "merge")
    if is_listing and any(item.kind == "star" or root.sources[0] in item.sources for item in root.items):
        yield root.sources[0], None


def _counted(exam: Exam, scope: Scope) -> Source | None:
    """Return the first source for which all the others are lookups."""
    for source in scope.sources:
        lookups = lookups_from(source).items()
        if lookups and all(exam.joins.is_lookup(other, [link.other for link in links]) for other, links in lookups):
            return source
    return None


def _is_right_for_each_group(aggregate: Expression, source: Source) -> bool:
    """Averages by a partner's column lack nothing, and neither do figures for the table that the query starts from."""
    scope = aggregate.scope
    if aggregate.name in ("avg", "mean"):
        return any(group.source is not source for group in scope.groups)
    is_by_first = bool(scope.groups) and all(group.source is scope.sources[0] for group in scope.groups)
    return is_by_first and scope is source.scope and scope.sources[0] is not source


def _losses(exam: Exam, source: Source, aggregate: Expression | None) -> Iterator[Loss]:
    lookups = lookups_from(source)
    for other, links in lookups.items():
        behind = [other]
        for further, its_links in lookups.items():
            if any(link.source in behind for link in its_links):
                behind.append(further)
        is_read = is_used(behind[-1], lookups[behind[-1]])
        # A join that takes nothing from its partner asks which rows have one, unless it is part of a sum.
        is_filter = not is_read and (len(behind) > 1 or not aggregate or aggregate.name.startswith("count"))
        closes_a_circle = len({link.source for link in links}) > 1
        if is_filter or closes_a_circle or any(map(filters_on, behind)) or links[0].pair in exam.subject.explained:
            continue
        if _looks_values_up(exam, links, aggregate) and (fact := _orphans(exam, source, links, behind, is_read)):
            yield Loss(fact, links, behind)


def _looks_values_up(exam: Exam, links: list[Link], aggregate: Expression | None) -> bool:
    """Whether the partner is a whole stored table with one row for a key. A list typed into the query is a filter."""
    link = links[0]
    own, key = stored_column(link.own), stored_column(link.other)
    if any(isinstance(each.own, Expression) and each.own.calls("+", "-") for each in links):
        return False  # the first year has none before it
    if not key or is_filtered_inside(link.other) or (own and own.source.name == key.source.name):
        return False
    if own and exam.joins.keys.declared_parent(exam.joins.relation(own.source), own.name):
        return False
    if not exam.joins.is_lookup(link.partner, [each.other for each in links]):
        return False
    if len(links) > 1:
        return not exam.joins.is_unique(link.source, [each.own for each in links])
    if not exam.joins.is_own_key(link.own):
        return True
    # A row need not have a partner by its own key, unless both tables list the same things.
    return bool(aggregate) and not exam.joins.is_referred_to(link)


def _orphans(exam: Exam, source: Source, links: list[Link], behind: list[Source], is_read: bool) -> str:
    """Return the fact; empty if no row is lost. A row whose key is NULL refers to nothing, and is not lost."""
    holder, other = links[0].source, links[0].partner
    own = [link.own for link in links]
    names = [f"k{at}" for at in range(len(links))]
    keys = ", ".join(names)
    partners = f"(SELECT {_sql([link.other for link in links])} FROM {other.sql}) AS partners({keys})"
    present = " AND ".join(f"{name} IS NOT NULL" for name in names)
    lacking = f"AS own({keys}) ANTI JOIN {partners} USING ({keys}) WHERE {present}"
    if exam.joins.all_have_partners(links):
        return ""
    # Another holder is mostly the smaller, and one look at it settles the matter for any query.
    if holder is not source and not exam.data.has_any(f"FROM (SELECT {_sql(own)} FROM {holder.sql}) {lacking}"):
        return ""
    first = f"SELECT {_sql(own)} FROM {holder.sql} LIMIT {FIRST_ROWS}"
    share = exam.data.row(f"SELECT count(*) / (SELECT count(#1) FROM ({first})) FROM ({first}) {lacking}")
    if not share or (share[0] or 0) >= (MOST_MISSING if is_read else MOST_MISSING_IF_UNUSED):
        return ""
    rows = f"(SELECT {_sql(own)} {_rows_before(source, behind)})"
    texts = ", ".join(f"{name}::VARCHAR" for name in names)
    commonest = f"GROUP BY {keys} ORDER BY count(*) DESC, 2 LIMIT 1"
    found = exam.data.row(f"SELECT sum(count(*)) OVER (), {texts} FROM {rows} {lacking} {commonest}")
    if not found:
        return ""
    count, *values = found
    whose = listed(own) if holder is source else f"{listed(own)} in {holder.name}"
    fact = f"{counted(count)} of {source.name} whose {whose} has no partner in {other.name}"
    example = ", ".join(shown(value, key.type) for value, key in zip(values, own, strict=True))
    if any(map(may_be_secret, values)):
        return fact
    return f"{fact}, such as ({example})" if len(values) > 1 else f"{fact}, such as {example}"


def _rows_before(source: Source, behind: list[Source]) -> str:
    """Return its rows as they come to the join: with the sources that lead to it, and those that filter them."""
    lookups = lookups_from(source)
    needed = {source, *(link.source for link in lookups[behind[0]])}
    needed |= {each for each in lookups if each not in behind and filters_on(each)}
    for each in reversed(lookups):
        needed |= {link.source for link in lookups[each] if each in needed}
    path = [each for each in (source, *lookups) if each in needed]
    conditions = [f"{link.own.sql} = {link.other.sql}" for each in path[1:] for link in lookups[each]]
    conditions += [each.sql for part in path for each in filters_on(part) if each.sources <= needed]
    return f"FROM {', '.join(each.sql for each in path)} WHERE {' AND '.join(dict.fromkeys(conditions)) or 'true'}"


def _finding(exam: Exam, source: Source, losses: list[Loss]) -> Finding:
    fact = "the join drops " + ", and ".join(loss.fact for loss in losses[:2])
    links = losses[0].links
    if len(losses) == len(links) == 1 and (respelling := exam.joins.respelling(links[0])):
        return exam.finding(f"{fact}; {respelling.fact}", respelling.mend, respelling.changes)
    behind = {each for loss in losses for each in loss.behind}
    joins: list[Join] = [join for join in source.scope.joins if len(join.right) == 1 and join.right[0] in behind]
    if len(joins) < len(behind) or any(join.method == "CROSS" for join in joins):
        return exam.finding(fact, f"{links[0].source.name} LEFT JOIN {links[0].partner.name}")
    mend = "LEFT JOIN" if len(joins) == 1 else f"LEFT JOIN for {len(joins)} joins"
    return exam.finding(fact, mend, {join: {"join_type": "LEFT"} for join in joins if join.kind == "INNER"})


def _sql(keys: Sequence[Value]) -> str:
    return ", ".join(key.sql for key in keys)
