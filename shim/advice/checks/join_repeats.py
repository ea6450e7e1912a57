"""A join repeats the rows of the table that is summed, averaged or counted.

Mistake: SELECT sum(price) FROM books JOIN loans ON book = book_id
Mend: SELECT sum(price) FROM books WHERE book_id IN (SELECT book FROM loans)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.joins import sql_of
from shim.data.keys import WORTH_A_CONSTRAINT
from shim.data.repeats import repeats_of
from shim.query.lineage import origin, path_of
from shim.query.links import links_in, listed
from shim.query.scope import Column

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.lineage import Step
    from shim.query.links import Link
    from shim.query.scope import Expression, Source

ROWS_PER_SHARED_KEY = 5  # a product has as many sales, and an order seldom as many payments


def check(exam: Exam) -> Iterator[Finding]:
    reported: set[Source] = set()
    windows = [each for each in exam.expressions("window") if each.name in ("sum", "avg") and not each.scope.is_grouped]
    for aggregate in (*exam.calls("sum", "avg", "mean", "median", "count", "count_star"), *windows):
        for term in () if aggregate.is_distinct else (None, *_added_terms(aggregate)):
            steps = list(path_of(aggregate, term))
            for depth, step in enumerate(steps):
                sources = _suspects(exam, aggregate, step, is_term=bool(term)) if step.scope.joins else []
                if not sources or sources[0] in reported:
                    continue
                findings = (_finding(exam, aggregate, term, steps[: depth + 1], source) for source in sources)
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


def _suspects(exam: Exam, aggregate: Expression, step: Step, *, is_term: bool) -> list[Source]:
    """Return the sources that must all be repeated for the aggregate to be wrong."""
    sources = step.scope.sources
    if step.source:
        return [] if _is_taken_per_row(exam, aggregate, step.source, is_term=is_term) else [step.source]
    # Values of several sources, and counts of rows, are right if any source has one row for each joined row.
    used = [source for source in sources if not step.columns or any(each.source is source for each in step.columns)]
    largest_first = sorted(sources, key=lambda source: -exam.data.size(source.table))
    is_of_pairs = len({source.name for source in used}) < len(used)
    if is_of_pairs or not all(_repeaters(exam, source) for source in largest_first):
        return []
    if step.columns:
        return sorted(used, key=lambda source: not _missing_key(exam, source, step.columns))  # the first is named
    links = next(iter(_repeaters(exam, sources[0]).values()))
    is_many_to_many = links and not exam.joins.is_unique(links[0].partner, [link.other for link in links])
    return sources[:1] if is_many_to_many else []


def _lookup_of(exam: Exam, source: Source) -> Link | None:
    """Return the link by which `flights JOIN planes` adds a plane's values to each flight."""
    join = next((join for join in source.scope.joins if join.right == [source]), None)
    links = [link for link in links_in(source.scope) if join and link.source is source and link.partner in join.left]
    return (
        links[0]._replace(join=join) if links and exam.joins.is_lookup(source, [link.own for link in links]) else None
    )


def _may_be_due_each_time(exam: Exam, lookup: Link) -> bool:
    """The lines of an order stand together, and its total is due once. Those of a product do not, and its price is."""
    return not exam.joins.stand_together(lookup.partner, lookup.other)


def _is_taken_per_row(exam: Exam, aggregate: Expression, source: Source, *, is_term: bool) -> bool:
    """Values are looked up in order to average them by row, or with LEFT to count them or add them up."""
    lookup = _lookup_of(exam, source)
    if not lookup or not lookup.join:
        return False
    if aggregate.name.startswith("count"):
        return lookup.join.kind != "INNER"
    if aggregate.name != "sum":
        return True
    rows_per_key = exam.joins.keys.rows_per_key(exam.joins.relation(lookup.partner), sql_of([lookup.other]))
    is_shared = is_term or lookup.join.kind == "LEFT" or rows_per_key >= ROWS_PER_SHARED_KEY
    return is_shared and _may_be_due_each_time(exam, lookup)


def _repeaters(exam: Exam, source: Source) -> dict[Source, list[Link]]:
    """Return the sources that may have several partners for one of its rows, with their links to those with one."""
    scope = source.scope
    settled = {source}
    for join in scope.joins:
        if join.kind in ("SEMI", "ANTI") or (join.method in ("ASOF", "POSITIONAL") and source in join.left):
            settled.update(join.right)
    left: dict[Source, list[Link]] = {other: [] for other in scope.sources if other not in settled}
    while True:
        for link in links_in(scope):
            if link.partner in settled and link.source in left:
                left[link.source].append(link)
        # Linked ones first: a source that has no link yet may still get one.
        ordered = sorted(left, key=lambda other: not left[other])
        single = next((each for each in ordered if exam.joins.is_unique(each, [link.own for link in left[each]])), None)
        if not single:
            return {other: left[other] for other in ordered}
        settled = {single}
        del left[single]


def _finding(
    exam: Exam, aggregate: Expression, term: Expression | None, steps: list[Step], source: Source
) -> Finding | None:
    repeaters = _repeaters(exam, source)
    if not repeaters or any(links and links[0].pair in exam.subject.explained for links in repeaters.values()):
        return None
    other, links = next(iter(repeaters.items()))
    counted = aggregate.operands[0] if aggregate.calls("count") and steps[-1].columns else None
    is_by_own_key = len(links) == 1 and links[0].partner is source and exam.joins.is_unique(source, [links[0].other])
    if counted and is_by_own_key and origin(counted) != origin(links[0].other) and not exam.joins.is_own_key(counted):
        return None  # it merely counts rows
    repeats = repeats_of(aggregate, term, steps, source)
    if not repeats:
        return None
    if other.function == "unnest":
        return exam.finding(f"unnest {repeats}; aggregate before the unnest")
    key = f" on {listed([link.own for link in links])}" if links else ""
    fact = f"the join to {other.name}{key} {repeats}"
    if counted and exam.joins.is_own_key(counted):
        return exam.finding(fact, f"count(DISTINCT {counted.text})", {aggregate: {"distinct": True}})
    if rest := _missing_key(exam, source, steps[-1].columns):
        return exam.finding(f"{fact}; {other.name} has a row for each {rest.text}: join or filter on that too")
    is_only_a_filter = len(steps) == 1 and all(
        each.sources <= {source} for each in (*source.scope.items, *source.scope.groups, *source.scope.aggregates)
    )
    advice = "use EXISTS" if is_only_a_filter else f"aggregate {other.name} before the join"
    if (lookup := _lookup_of(exam, source)) and _may_be_due_each_time(exam, lookup):
        advice = f"if each should count once, {advice}"
    return exam.finding(f"{fact}; {advice}")


def _missing_key(exam: Exam, source: Source, taken: list[Column]) -> Column | None:
    """Where a value is looked up for each row, such as a rate: find the column that the join has left out."""
    other, links = next(iter(_repeaters(exam, source).items()))
    if not links or all(column.source is not other for column in taken):
        return None
    relation = exam.joins.relation(other)
    if exam.data.size(other.table) > WORTH_A_CONSTRAINT:
        return None
    among = [name for name in relation.key_candidates if other.columns[name.lower()] not in taken]
    rest = exam.joins.keys.rest_of_key(relation, sql_of([link.own for link in links]), among)
    column = other.columns[rest[0].lower()] if len(rest) == 1 else None
    has_few_values = column and exam.data.has_any(
        f"FROM {other.sql} HAVING count(DISTINCT {column.sql}) * 2 <= count(*)"
    )
    return column if has_few_values else None
