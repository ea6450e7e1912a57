"""An inner join loses rows of the table that is summed or counted, because their key has no partner at all.

Mistake: SELECT title, count(*) FROM loans JOIN books ON book_id = book GROUP BY title
Mend: SELECT title, count(*) FROM loans LEFT JOIN books ON book_id = book GROUP BY title
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.checks.case import Finding
from shim.advice.checks.keys import FIRST_ROWS, first_rows, is_lookup, links_in, listed
from shim.advice.checks.wording import shown
from shim.advice.counts import counted
from shim.query.lineage import definition, origin, path_of
from shim.query.questions import OutOfTime
from shim.query.scope import Column

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from shim.advice.checks.case import Case
    from shim.advice.checks.keys import Link
    from shim.query.lineage import Step
    from shim.query.scope import Expression, Scope, Source


SLICE_OF_KEYS = 0.9  # a filter that keeps as many of a table's keys picks a slice of it, such as one year
_COUNTS_MATCHES = r"(?i)match|both|known|common|overlap|joined|found|with_"


def check(case: Case) -> Iterator[Finding]:
    seen: set[Source] = set()
    for aggregate in case.calls("sum", "avg", "mean", "count", "count_star"):
        if re.search(_COUNTS_MATCHES, aggregate.alias):
            continue
        for step in path_of(aggregate):
            source = _summed(step) if step.scope.joins else None
            if source and source not in seen and not _is_right_for_each_group(aggregate, source):
                seen.add(source)
                yield from _losses(case, source, aggregate)
    for scope in case.query.scopes:
        if case.found_nothing and scope.joins and seen.isdisjoint(scope.sources):
            yield from _disjoint_keys(case, scope)


def _is_right_for_each_group(aggregate: Expression, source: Source) -> bool:
    """Averages by a partner's column lack nothing. Sums and counts no longer add up to the whole."""
    return aggregate.name in ("avg", "mean") and any(group.source is not source for group in aggregate.scope.groups)


def _inner_links(scope: Scope) -> list[Link]:
    joins = scope.joins
    optional = {source for join in joins if join.kind != "INNER" or join.method == "ASOF" for source in join.right}
    optional |= {source for join in joins if join.kind in ("RIGHT", "FULL") for source in join.left}
    links = [link for link in links_in(scope) if optional.isdisjoint((link.source, link.partner))]
    return [link for link in links if not link.join or link.join.kind == "INNER"]


def _lookups(source: Source) -> dict[Source, list[Link]]:
    """Each source that its inner joins reach, nearest first, with the links from those before it."""
    links = _inner_links(source.scope)
    reached: dict[Source, list[Link]] = {source: []}
    while link := next((each for each in links if each.source in reached and each.partner not in reached), None):
        reached[link.partner] = [each for each in links if each.partner is link.partner and each.source in reached]
    del reached[source]
    return reached


def _filters(source: Source) -> list[Expression]:
    """The conditions on it, but for those that join it."""
    joining = {link.condition for link in links_in(source.scope)}
    return [each for each in source.scope.conditions if source in each.sources and each not in joining]


def _own_filter(source: Source) -> str:
    return " AND ".join(each.sql for each in _filters(source) if each.source is source) or "true"


def _summed(step: Step) -> Source | None:
    """The source of the values. For count(*), the first for which all the others are lookups."""
    if step.columns or step.source:
        return step.source
    for source in step.scope.sources:
        lookups = _lookups(source)
        if lookups and all(is_lookup(other, [link.other for link in links]) for other, links in lookups.items()):
            return source
    return None


def _losses(case: Case, source: Source, aggregate: Expression) -> Iterator[Finding]:
    lookups = _lookups(source)
    for other, links in lookups.items():
        behind = [other]
        for further, its_links in lookups.items():
            behind += [further] * any(link.source in behind for link in its_links)
        keys = _stored_keys(links)
        if not keys or any(map(_filters, behind[1:])) or _is_same_table(keys[0].source, links[0]):
            continue
        if len(behind) > 1 and not _is_used(behind[-1], lookups[behind[-1]]):
            continue  # a later join filters these rows anyway
        if len({link.source for link in links}) > 1:
            continue  # it closes a circle of joins, and so filters
        if _is_meant_to_keep_rows(case, other, links, keys) and not _counts_overlap(aggregate, other, links):
            yield from _orphans(case, source, lookups, keys, behind)


def _is_meant_to_keep_rows(case: Case, other: Source, links: list[Link], keys: list[Column]) -> bool:
    """Whether the join looks values up. One that filters, or asks who has any partner, is meant to drop rows."""
    joined_on = [link.other for link in links]
    is_one_per_key = is_lookup(keys[0].source, keys)
    if _filters(other) or _is_filtered_inside(joined_on[0]):
        leaves_one_per_key = not is_one_per_key and is_lookup(other, joined_on, _own_filter(other))
        return leaves_one_per_key and _is_slice(case, other, links, keys)
    return is_one_per_key or (is_lookup(other, joined_on) and not is_lookup(links[0].source, _own_keys(links)))


def _own_keys(links: list[Link]) -> list[Expression | Column]:
    return [link.own for link in links]


def _stored_keys(links: list[Link]) -> list[Column]:
    """The partner's keys in the table or file that holds them. A list typed into the query is a filter."""
    keys = [key for key in (origin(link.other) for link in links) if isinstance(key, Column)]
    sources = {key.source for key in keys}
    is_stored = len(sources) == 1 and all(source.table or source.path for source in sources)
    return keys if is_stored and len(keys) == len(links) else []


def _is_same_table(table: Source, link: Link) -> bool:
    own = origin(link.own)
    return (own.source.name if own.source else "") == table.name


def _is_filtered_inside(key: Expression | Column | None) -> bool:
    while key:
        inner = key.source.inner if isinstance(key, Column) else None
        if inner and (inner.where or inner.having or inner.joins or "LIMIT" in inner.modifiers):
            return True
        key = definition(key) if isinstance(key, Column) else key.column
    return False


def _counts_overlap(aggregate: Expression, other: Source, links: list[Link]) -> bool:
    """A count of different keys, which takes nothing else from the partner, asks what both have."""
    if not aggregate.name.startswith("count"):
        return False
    if _is_used(other, links):
        return False
    rows, distinct = first_rows(links[0].source, _own_keys(links))
    return aggregate.is_distinct or rows == distinct


def _is_used(other: Source, links: list[Link]) -> bool:
    """Whether the query takes more from it than the key."""
    joining = {part for link in links if link.condition for part in link.condition.walk()}
    references = (each for each in other.scope.expressions if each not in joining)
    return any(each.kind == "star" or (each.column and each.column.source is other) for each in references)


def _is_slice(case: Case, other: Source, links: list[Link], keys: list[Column]) -> bool:
    kept = (
        f"SELECT count(DISTINCT ({_sql([link.other for link in links])})) FROM {other.sql} WHERE {_own_filter(other)}"
    )
    every = f"SELECT count(DISTINCT ({_sql(keys)})) FROM {keys[0].source.sql}"
    return case.data.ask(f"SELECT ({kept}) >= {SLICE_OF_KEYS} * ({every})") == [(True,)]


def _orphans(
    case: Case, source: Source, lookups: dict[Source, list[Link]], keys: list[Column], behind: list[Source]
) -> Iterator[Finding]:
    """`behind` is the partner, and then the sources that are joined through it."""
    other = behind[0]
    own = _own_keys(lookups[other])
    names = [f"k{at}" for at in range(len(keys))]
    partners = f"(SELECT {_sql(keys)} FROM {keys[0].source.sql}) AS partners({', '.join(names)})"
    holder = lookups[other][0].source
    every = f"(SELECT {_sql(own)} FROM {holder.sql}) AS own({', '.join(names)})"
    lacks_partner = f"ANTI JOIN {partners} USING ({', '.join(names)})"
    # Another holder is mostly the smaller, and one look at it settles the matter for any query.
    if holder is not source and not case.data.ask(f"SELECT true FROM {every} {lacks_partner} LIMIT 1"):
        return
    rows = f"(SELECT {_sql(own)} {_rows_before(source, lookups, behind)}) AS own({', '.join(names)})"
    texts = ", ".join(f"{name}::VARCHAR" for name in names)
    found = case.data.row(
        f"SELECT sum(count(*)) OVER (), {texts} FROM {rows} {lacks_partner} "
        f"GROUP BY {', '.join(names)} ORDER BY k0 IS NULL, count(*) DESC, 2 LIMIT 1"
    )
    if not found:
        return
    count, *values = found
    if _is_a_list(case, every, lacks_partner, is_used=any(_is_used(each, lookups[each]) for each in behind)):
        return
    whose = listed(own) if holder is source else f"{listed(own)} in {holder.name}"
    sample = ", ".join(shown(value, key.type) for value, key in zip(values, keys, strict=True))
    fact = (
        f"the join drops {counted(count)} of {source.name} whose {whose} "
        f"has no partner in {other.name}, such as {f'({sample})' if len(keys) > 1 else sample}"
    )
    joins = [join for join in source.scope.joins if len(join.right) == 1 and join.right[0] in behind]
    has_own_joins = len(joins) == len(behind) and all(join.method != "CROSS" for join in joins)
    if has_own_joins and set(_filters(other)).isdisjoint(source.scope.where):
        mend = "LEFT JOIN" if len(joins) == 1 else "LEFT JOIN from there on"
        yield Finding(fact, mend, {join: {"join_type": "LEFT"} for join in joins if join.kind == "INNER"})
    else:
        yield Finding(fact, f"{holder.name} LEFT JOIN {other.name}")


def _is_a_list(case: Case, rows: str, lacks_partner: str, *, is_used: bool) -> bool:
    """A table that lacks most keys, such as one of blocked customers, is joined in order to filter."""
    first = f"(FROM {rows} LIMIT {FIRST_ROWS})"
    try:
        share = case.data.row(f"SELECT count(*) / (SELECT count(*) FROM {first}) FROM {first} {lacks_partner}")
    except OutOfTime:
        return False
    return share is not None and (0.7 if is_used else 0.5) <= share[0] < 1


def _rows_before(source: Source, lookups: dict[Source, list[Link]], behind: list[Source]) -> str:
    """The source's rows as they come to the join: with the sources that lead to it, and those that filter them."""
    needed = {source, *(link.source for link in lookups[behind[0]])}
    needed |= {each for each in lookups if each not in behind and _filters(each)}
    for each in reversed(lookups):
        needed |= {link.source for link in lookups[each] if each in needed}
    path = [each for each in (source, *lookups) if each in needed]
    conditions = [f"{link.own.sql} = {link.other.sql}" for each in path[1:] for link in lookups[each]]
    conditions += [each.sql for part in path for each in _filters(part) if each.sources <= needed]
    return f"FROM {', '.join(each.sql for each in path)} WHERE {' AND '.join(dict.fromkeys(conditions)) or 'true'}"


def _disjoint_keys(case: Case, scope: Scope) -> Iterator[Finding]:
    """Nothing came out, and no key of one side is on the other, though some would be but for case, spaces or zeros."""
    for other, links in _lookups(scope.sources[0]).items():
        for link in links:
            left, right = (
                f"SELECT {link.own.sql} AS a FROM {link.source.sql}",
                f"SELECT {link.other.sql} AS b FROM {other.sql}",
            )
            if not link.own.type == link.other.type == "VARCHAR":
                continue
            near = "ltrim(lower(trim(a)), '0') = ltrim(lower(trim(b)), '0')"
            pairs = f"({left} GROUP BY 1) JOIN ({right} GROUP BY 1) ON {near}"
            if pair := case.data.row(f"SELECT min(a), arg_min(b, a) FROM {pairs} HAVING NOT bool_or(a = b)"):
                one, two = (shown(value, "VARCHAR") for value in pair)
                spellings = f"{link.source.name} writes {link.own.text} as {one}, and {other.name} as {two}"
                yield Finding(f"the join has no match: {spellings}")


def _sql(keys: Sequence[Expression | Column]) -> str:
    return ", ".join(key.sql for key in keys)
