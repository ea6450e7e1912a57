"""The equalities by which a query's sources are joined."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Sequence

    from shim.query.scope import Column, Expression, Join, Scope, Source

    Value = Expression | Column


class Link(NamedTuple):
    """`own = other`, seen from the source of `own`."""

    source: Source
    own: Value
    partner: Source
    other: Value
    condition: Expression | None  # None for USING, and for one that each side of an OR has
    join: Join | None  # None in WHERE
    is_membership: bool = False  # `own IN (SELECT other …)`

    @property
    def pair(self) -> frozenset[Source]:
        return frozenset((self.source, self.partner))

    def replaced(self, own: str, other: str, *, as_text: bool = False) -> dict[object, str] | None:
        """Return the changes that compare other values in its place. None for USING."""
        if not self.condition:
            return None
        if as_text:
            own, other = f"{own}::VARCHAR", f"{other}::VARCHAR"
        value, subquery = _compared_with_subquery(self.condition)
        if not subquery:
            return {self.condition: f"{own} = {other}"}
        outer, inner = (other, own) if self.source.scope is subquery else (own, other)
        return {value: outer, subquery.items[0]: inner}

    @property
    def mirrored(self) -> Link:
        return Link(self.partner, self.other, self.source, self.own, self.condition, self.join, self.is_membership)


@lru_cache(256)
def links_in(scope: Scope) -> list[Link]:
    """Return each equality between two sources, once from either side."""
    links = []
    placed: list[tuple[Expression, Join | None]] = [(term, join) for join in scope.joins for term in join.on]
    for term, join in placed + [(term, None) for term in scope.where]:
        for equality in _equalities_in(term):
            left, right = equality.operands
            if (
                left.source
                and right.source
                and left.source is not right.source
                and left.source.scope is right.source.scope is scope
            ):
                condition = term if term is equality else None
                links.append(
                    Link(left.source, left.column or left, right.source, right.column or right, condition, join)
                )
    for each in scope.joins:
        links += [Link(own.source, own, other.source, other, None, each) for own, other in _merged_columns(each)]
    return links + [each.mirrored for each in links]


def _equalities_in(term: Expression) -> list[Expression]:
    """Return the term itself, or the equalities that each side of its OR has."""
    first, *others = (
        [each for each in way.terms("and") if each.kind == "=" and each.is_per_row] for way in term.terms("or")
    )
    return [each for each in first if all(each.text in (other.text for other in way) for way in others)]


@lru_cache(256)
def links_between(scope: Scope) -> dict[tuple[Source, Source], list[Link]]:
    """Return the links of each two sources, seen from the first. Each pair is there in both orders."""
    pairs: dict[tuple[Source, Source], list[Link]] = {}
    for link in links_in(scope):
        pairs.setdefault((link.source, link.partner), []).append(link)
    return pairs


def _compared_with_subquery(condition: Expression) -> tuple[Expression | None, Scope | None]:
    if condition.kind in ("in", "not in") and condition.subquery:
        return condition.operands[0], condition.subquery
    if condition.kind == "=" and condition.operands[1].kind == "subquery":
        return condition.operands[0], condition.operands[1].subquery
    return None, None


def memberships_in(scope: Scope) -> list[Link]:
    """Return each IN, NOT IN or `=` of a subquery as a link, and each equality with the query around."""
    links = []
    for condition in scope.where if scope.outer else ():
        for own, other in (condition.operands, condition.operands[::-1]) if condition.kind == "=" else ():
            if own.column and other.column and own.column.source.scope is not scope is other.column.source.scope:
                links.append(
                    Link(own.column.source, own.column, other.column.source, other.column, condition, None, True)
                )
    for condition in scope.expressions:
        value, subquery = _compared_with_subquery(condition)
        if value and subquery and len(subquery.items) == 1:
            own, other = value, subquery.items[0]
            is_plain = own.is_per_row and other.is_per_row and not own.calls("row")
            if is_plain and own.source and other.source and other.source.scope is subquery:
                links.append(
                    Link(own.source, own.column or own, other.source, other.column or other, condition, None, True)
                )
    return links


@lru_cache(256)
def lookups_from(source: Source) -> dict[Source, list[Link]]:
    """Return each source that its inner joins reach, nearest first, with the links from those before it."""
    joins = source.scope.joins
    optional = {each for join in joins if join.kind != "INNER" or join.method == "ASOF" for each in join.right}
    optional |= {each for join in joins if join.kind in ("RIGHT", "FULL") for each in join.left}
    links = [link for link in links_in(source.scope) if optional.isdisjoint(link.pair)]
    links = [link for link in links if not link.join or link.join.kind == "INNER"]
    reached: dict[Source, list[Link]] = {source: []}
    while link := next((each for each in links if each.source in reached and each.partner not in reached), None):
        reached[link.partner] = [each for each in links if each.partner is link.partner and each.source in reached]
    del reached[source]
    return reached


@lru_cache(256)
def filters_on(source: Source) -> list[Expression]:
    """Return the conditions on it, but for those that join it."""
    joining = {link.condition for link in links_in(source.scope)}
    return [each for each in source.scope.conditions if each not in joining and source in each.sources]


def is_used(source: Source, links: list[Link]) -> bool:
    """Whether the query takes more from it than the key of these links."""
    joining = {part for link in links if link.condition for part in link.condition.walk()}
    references = (each for each in source.scope.expressions if each not in joining)
    stars = (item.node.get("relation_name") or source.alias for item in source.scope.items if item.kind == "star")
    return source.alias.lower() in map(str.lower, stars) or any(
        each.column and each.source is source for each in references
    )


def _merged_columns(join: Join) -> list[tuple[Column, Column]]:
    names = [name.lower() for name in join.node.get("using_columns") or ()]
    if not names and join.method != "NATURAL":
        return []
    left, right = (
        {name: column for source in reversed(side) for name, column in source.columns.items()}
        for side in (join.left, join.right)
    )
    return [(left[name], right[name]) for name in names or left if name in left and name in right]


def listed(keys: Sequence[Value]) -> str:
    """Name keys in a note."""
    names = list(dict.fromkeys(key.text for key in keys))
    return names[0] if len(names) == 1 else f"({', '.join(names)})"
