"""UNION removes equal rows before they are summed.

Mistake: SELECT sum(km) FROM (SELECT km FROM loans WHERE loan < 12 UNION SELECT km FROM loans WHERE loan >= 12)
Mend: SELECT sum(km) FROM (SELECT km FROM loans WHERE loan < 12 UNION ALL SELECT km FROM loans WHERE loan >= 12)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.lineage import path_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.links import Value
    from shim.query.scope import Expression, Scope, Source


def check(exam: Exam) -> Iterator[Finding]:
    seen: set[Source] = set()
    for aggregate in exam.calls("sum", "avg", "mean", "median", "count", "count_star"):
        for step in () if aggregate.is_distinct else path_of(aggregate):
            source = step.source
            unions = _unions(source.inner) if source and source.inner and source not in seen else []
            if source and unions and not _counts_distinct(aggregate, source):
                seen.add(source)
                yield from _dropped(exam, aggregate, source, unions)


def _unions(scope: Scope) -> list[Scope]:
    if not scope.branches or not scope.node["setop_type"].startswith("UNION"):
        return []
    inner = [union for each in scope.branches for union in _unions(each)]
    return inner if scope.node["setop_all"] else [scope, *inner]


def _selects(scope: Scope) -> list[Scope]:
    return [select for branch in scope.branches for select in _selects(branch)] or [scope]


def _values(select: Scope) -> list[Value]:
    has_star = any(item.kind == "star" for item in select.items)
    return [*select.items, *(column for source in select.sources if has_star for column in source.columns.values())]


def _counts_distinct(aggregate: Expression, source: Source) -> bool:
    """A count over a UNION asks how many different rows there are, unless it is split by one of their columns."""
    assert source.inner
    is_whole_rows = all(item.kind == "star" for select in _selects(source.inner) for item in select.items)
    is_split = len(aggregate.scope.groups) >= len(source.columns)
    return aggregate.name.startswith("count") and not (is_split or is_whole_rows)


def _dropped(exam: Exam, aggregate: Expression, source: Source, unions: list[Scope]) -> Iterator[Finding]:
    assert source.inner
    changes = {union: {"setop_all": True} for union in unions}
    rows = f"FROM ({source.inner.sql(changes)}) AS whole_row"
    row = exam.data.row(f"SELECT count(*), count(DISTINCT hash(whole_row)) {rows}")
    if not row or row[0] == row[1]:
        return
    every, kept = row
    if _merges_overlap(exam, source, aggregate):
        return
    yield exam.finding(
        f"UNION drops {every - kept} of {every} rows as duplicates before {aggregate.text}", "UNION ALL", changes
    )


def _merges_overlap(exam: Exam, source: Source, aggregate: Expression) -> bool:
    """Rows that can be told apart, of which no branch has one twice, are the same rows where they are equal."""
    assert source.inner
    selects = _selects(source.inner)
    is_whole_rows = all(item.kind == "star" for select in selects for item in select.items)
    is_one_table = len({each.name for select in selects for each in select.sources}) == 1
    has_key = all(any(map(exam.joins.is_own_key, _values(select))) for select in selects)
    if not (has_key or (is_whole_rows and (is_one_table or aggregate.name.startswith("count")))):
        return False
    twice = (f"FROM ({select.sql()}) AS whole_row GROUP BY whole_row HAVING count(*) > 1" for select in selects)
    return not any(exam.data.ask(f"SELECT true {rows} LIMIT 1") for rows in twice)
