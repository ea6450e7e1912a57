"""GROUP BY a name merges different rows of a table that happen to have the same name.

Mistake: SELECT reader, count(*) FROM readers JOIN visits USING (reader_id) GROUP BY reader
Mend: SELECT reader, count(*) FROM readers JOIN visits USING (reader_id) GROUP BY reader, reader_id
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.joins import stored_column
from shim.query import tree
from shim.query.links import links_in, listed
from shim.query.scope import Column
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Scope

LEAST_SHARE_OF_NAMES = 0.8  # of a table's rows. With fewer different values, a column is a category.
MANY_NAMES, LEAST_SHARE_OF_MANY_NAMES = 50, 0.6


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        if scope.joins and scope.aggregates and len(scope.node.get("group_sets") or ()) <= 1:
            keys = {link.own: None for link in links_in(scope) if isinstance(link.own, Column)}
            for key in keys:
                yield from _merged(exam, scope, key)


def _merged(exam: Exam, scope: Scope, key: Column) -> Iterator[Finding]:
    source = key.source
    groups = [group.column for group in scope.groups if group.column and group.column.source is source]
    partners = {link.other for link in links_in(scope) if link.own == key}
    has_key = key in groups or any(group.column in partners for group in scope.groups)
    if has_key or not groups or not all(map(stored_column, groups)) or any(each.type != "VARCHAR" for each in groups):
        return
    # A figure of the table's own rows asks for them to be merged.
    if any(each.source is source and (each.is_distinct or each.name != "count") for each in scope.aggregates):
        return
    if not exam.joins.is_own_key(key) or not _are_names(exam, key, groups):
        return
    by = ", ".join(group.sql for group in scope.groups)
    merging = f"SELECT count(DISTINCT {key.sql}) AS n {scope.rows()} GROUP BY {by}"
    row = exam.data.row(f"SELECT sum(n), count(*) FROM ({merging}) WHERE n > 1 HAVING count(*) > 0")
    if row:
        nodes = [*(group.node for group in scope.groups), tree.raw_node(key.sql)]
        grouping = {"group_expressions": nodes, "group_sets": [list(range(len(nodes)))]}
        fact = (
            f"GROUP BY {listed(groups)} merges {row[0]} different rows of {source.name} into {counted(row[1], 'group')}"
        )
        changes = {scope: {**grouping, "aggregate_handling": "STANDARD_HANDLING"}}
        yield exam.finding(fact, f"GROUP BY {key.qualified} too", changes)


def _are_names(exam: Exam, key: Column, groups: list[Column]) -> bool:
    """Whether they nearly tell the rows apart, and no text before them in the table does so as well."""
    columns = list(key.source.columns.values())
    earlier = [each for each in columns[: min(map(columns.index, groups))] if each != key and each.type == "VARCHAR"]
    listed_groups = ", ".join(group.sql for group in groups)
    is_first = "".join(f" AND names > count(DISTINCT {each.sql})" for each in earlier)
    least = f"if(names < {MANY_NAMES}, {LEAST_SHARE_OF_NAMES}, {LEAST_SHARE_OF_MANY_NAMES})"
    counts = f"SELECT count(DISTINCT ({listed_groups})) AS names FROM {key.source.sql}"
    return bool(exam.data.ask(f"{counts} HAVING names < count(*) AND names >= {least} * count(*){is_first}"))
