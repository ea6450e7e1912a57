"""A join repeats the rows of the table that is summed, averaged or counted.

Mistake: SELECT sum(price) FROM books JOIN loans ON book = book_id
Mend: SELECT sum(price) FROM books WHERE book_id IN (SELECT book FROM loans)
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.checks.case import Finding
from shim.advice.checks.keys import is_lookup, is_unique, links_in, listed, rest_of_key
from shim.advice.checks.repeats import repeats_of
from shim.query.lineage import origin, path_of
from shim.query.scope import Column

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Case
    from shim.advice.checks.keys import Link
    from shim.query.lineage import Step
    from shim.query.scope import Expression, Source


_OF_A_UNIT = r"(?i)^(?!.*total).*(price|cost|unit)"  # is due once for each sale
_OF_A_WHOLE = r"(?i)total|amount|bal|revenue"


def check(case: Case) -> Iterator[Finding]:
    reported: set[Source] = set()
    windows = [each for each in case.expressions("window") if each.name in ("sum", "avg") and not each.scope.is_grouped]
    for aggregate in (*case.calls("sum", "avg", "mean", "median", "count", "count_star"), *windows):
        for term in () if aggregate.is_distinct else (None, *_added_terms(aggregate)):
            steps = list(path_of(aggregate, term))
            for depth, step in enumerate(steps):
                sources = _suspects(aggregate, step, is_term=bool(term)) if step.scope.joins else []
                if not sources or sources[0] in reported:
                    continue
                findings = (_finding(case, aggregate, term, steps[: depth + 1], source) for source in sources)
                if (first := next(findings)) and all(findings):
                    reported.add(sources[0])
                    yield first


def _added_terms(aggregate: Expression) -> list[Expression]:
    """`sum(fee + qty * price)` adds up fees too. A difference of dates is worked out for each row."""

    def terms(value: Expression) -> list[Expression]:
        return [term for operand in value.operands for term in terms(operand)] if value.calls("+", "-") else [value]

    if aggregate.name != "sum" or not aggregate.operands[0].calls("+", "-") or aggregate.operands[0].source:
        return []
    return [term for term in terms(aggregate.operands[0]) if not term.type.startswith(("DATE", "TIME"))]


def _suspects(aggregate: Expression, step: Step, *, is_term: bool) -> list[Source]:
    """The sources that must all be repeated for the aggregate to be wrong."""
    sources = step.scope.sources
    if step.columns and not step.source:
        # Values of several sources are right if any source has one row for each joined row.
        used = [source for source in sources if any(column.source is source for column in step.columns)]
        largest_first = sorted(sources, key=lambda source: -(step.scope.query.data.size(source.table) or 0))
        is_of_pairs = len({source.name for source in used}) < len(used)
        if is_of_pairs or not all(map(_repeaters, largest_first)):
            return []
        return sorted(used, key=lambda source: not _missing_key(source, step.columns))  # the first is the one named
    source = step.source or _counted_source(aggregate, step)
    is_of_a_unit = bool(step.columns) and all(re.search(_OF_A_UNIT, column.name) for column in step.columns)
    if not source or (is_term and is_of_a_unit):
        return []
    return [] if _is_taken_per_row(aggregate, source, may_be_summed=is_term or is_of_a_unit) else [source]


def _counted_source(aggregate: Expression, step: Step) -> Source | None:
    """What count(*) is meant to count: the table that it is named after, or one side of a join of many to many."""
    sources = step.scope.sources
    if len({source.name for source in sources}) < len(sources):
        return None  # pairs
    words = {word.removesuffix("s") for word in aggregate.alias.lower().split("_")}
    words -= {"n", "num", "number", "of", "count", "cnt", "total"}
    for source in sources:
        if words == {source.name.lower().partition(".")[0].removesuffix("s")}:
            return source
    if aggregate.alias.lower().endswith(("pairs", "combinations", "rows")):
        return None
    first, links = sources[0], [link for link in links_in(step.scope) if link.source is sources[0]]
    keys = {link.partner: [each.own for each in links if each.partner is link.partner] for link in links}
    shared = [other for other, own in keys.items() if not is_unique(first, own)]
    is_many_to_many = shared and not _repeaters(first).keys().isdisjoint(shared)
    return first if is_many_to_many and all(map(_repeaters, sources)) else None


def _is_taken_per_row(aggregate: Expression, source: Source, *, may_be_summed: bool) -> bool:
    """`flights JOIN planes` adds a plane's values to each flight: to average by flight, or with LEFT to count."""
    join = next((join for join in source.scope.joins if join.right == [source]), None)
    if not join:
        return False
    groups = aggregate.scope.groups
    is_by_the_left = join.kind == "LEFT" and bool(groups) and all(each.sources <= set(join.left) for each in groups)
    is_capacity = is_by_the_left and not re.search(_OF_A_WHOLE, aggregate.text)  # such as the seats flown by carrier
    if aggregate.name == "sum" and not (may_be_summed or is_capacity):
        return False
    if aggregate.name.startswith("count") and join.kind == "INNER":
        return False
    keys = [link.own for link in links_in(source.scope) if link.source is source and link.partner in join.left]
    return bool(keys) and is_lookup(source, keys)


def _repeaters(source: Source) -> dict[Source, list[Link]]:
    """The sources that may have several partners for one of its rows, with their links to those that have one."""
    scope = source.scope
    links = links_in(scope)
    settled = {source}
    for join in scope.joins:
        if join.kind in ("SEMI", "ANTI") or (join.method in ("ASOF", "POSITIONAL") and source in join.left):
            settled.update(join.right)
    while True:
        left = {
            other: [link for link in links if link.source is other and link.partner in settled]
            for other in scope.sources
            if other not in settled
        }
        # Linked ones first: a source that has no link yet may still get one.
        ordered = sorted(left, key=lambda other: not left[other])
        single = next((other for other in ordered if is_unique(other, [link.own for link in left[other]])), None)
        if not single:
            return {other: left[other] for other in ordered}
        settled.add(single)


def _finding(
    case: Case, aggregate: Expression, term: Expression | None, steps: list[Step], source: Source
) -> Finding | None:
    repeaters = _repeaters(source)
    if not repeaters:
        return None
    other, links = next(iter(repeaters.items()))
    own_key = _own_key(aggregate, source, links) if aggregate.name.startswith("count") else ""
    repeats = repeats_of(case, aggregate, term, steps, source)
    if not repeats:
        return None
    if other.function == "unnest":
        return Finding(f"unnest {repeats}; aggregate before the unnest")
    key = f" on {listed([link.own for link in links])}" if links else ""
    fact = f"the join to {other.name}{key} {repeats}"
    if own_key:
        return Finding(fact, f"count(DISTINCT {own_key})")
    if rest := _missing_key(source, steps[-1].columns):
        return Finding(f"{fact}; {other.name} has a row for each {rest.text}: join or filter on that too")
    is_only_a_filter = len(steps) == 1 and all(
        each.sources <= {source} for each in (*source.scope.items, *source.scope.groups)
    )
    return Finding(fact, "EXISTS") if is_only_a_filter else Finding(f"{fact}; aggregate {other.name} before the join")


def _missing_key(source: Source, taken: list[Column]) -> Column | None:
    """Where a value is looked up for each of its rows, such as a rate: the column that the join has left out."""
    other, links = next(iter(_repeaters(source).items()))
    is_looked_up = any(column.source is other for column in taken)
    return rest_of_key(other, [link.own for link in links]) if is_looked_up else None


def _own_key(aggregate: Expression, source: Source, links: list[Link]) -> str:
    """The key of the join, if it is one column that tells the source's rows apart, and the aggregate can name it."""
    keys = [link.other for link in links if link.partner is source]
    if len(keys) != 1 or not isinstance(keys[0], Column) or not is_unique(source, keys):
        return ""
    if source.scope is aggregate.scope:
        return f"{source.scope.query.spelled(source.alias)}.{keys[0].text}"
    passed_on = aggregate.scope.find([keys[0].name])
    return passed_on.text if passed_on and origin(passed_on) == origin(keys[0]) else ""
