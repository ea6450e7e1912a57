"""How often an aggregate takes one row of a source."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.engine.probe import OutOfTime
from shim.query import tree
from shim.query.lineage import definition
from shim.query.scope import Expression
from shim.values.showing import shown

if TYPE_CHECKING:
    from shim.engine.database import Row
    from shim.query.lineage import Step
    from shim.query.scope import Source

FIRST_JOINED_ROWS = 50_000
_ROW = "joined_row_number"


def repeats_of(aggregate: Expression, term: Expression | None, steps: list[Step], source: Source) -> str:
    """Such as `repeats rows of t, which sum(x) takes up to 3 times`. Empty if that does the aggregate no harm."""
    if source.owner:
        return ""  # the items of a list cannot be numbered apart from their owner
    if aggregate.name == "sum" and steps[-1].source and _is_shared_out(term or aggregate, steps):
        return ""
    rows = _numbered_rows(aggregate, term, steps, source)
    # The first rows mostly show a repeat, and far sooner than all do.
    found = _repeats(aggregate, f"{rows} LIMIT {FIRST_JOINED_ROWS}")
    is_complete = not found or found[1] < FIRST_JOINED_ROWS
    if not is_complete:
        try:
            found, is_complete = _repeats(aggregate, rows), True
        except OutOfTime:
            pass
    if not found or (found[0] or 0) < 2:
        return ""
    most, _, is_one_per_group, once_each = found
    if is_one_per_group and aggregate.name != "sum":
        return ""  # an average of one row is right, and a count of so few is one of their partners
    times = f"up to {most} times" if is_complete else f"up to {most} times or more"
    is_of_one_source = not term and (steps[-1].source or not steps[-1].columns)
    if is_complete and is_of_one_source and not _groups(aggregate) and not aggregate.orders:
        times += f" (once each: {shown(_rounded(once_each), '')})"
    name = f"sum({term.text} + …)" if term else aggregate.text
    return f"repeats rows of {source.name}, which {name} takes {times}"


def _is_shared_out(value: Expression, steps: list[Step]) -> bool:
    """`sum(total / n_lines)` gives each copy of a row its share."""
    definitions = (definition(column) for step in steps for column in step.columns)
    parts = (part for each in (value, *definitions) if isinstance(each, Expression) for part in each.walk())
    return any(part.calls("/") and not part.operands[1].is_fixed for part in parts)


def _rounded(number: str) -> str:
    return f"{float(number):.13g}" if re.fullmatch(r"-?\d+\.\d{9,}", number) else number


def _groups(aggregate: Expression) -> list[Expression]:
    return aggregate.partitions or aggregate.scope.groups


def _numbered_rows(aggregate: Expression, term: Expression | None, steps: list[Step], source: Source) -> str:
    """The rows that the aggregate takes: the number of each in its source, its group and its value."""
    changes: dict[object, str | tree.Node] = {
        source: source.named(f"(SELECT *, row_number() OVER () AS {_ROW} FROM {source.relation})")
    }
    for step in steps[1:]:
        changes[step.scope] = {"select_list": [*step.scope.node["select_list"], tree.column_node(_ROW)]}
    scope = aggregate.scope
    value = (term or aggregate.operands[0]).sql if aggregate.operands else "1"
    taken = [f"{_ROW} IS NOT NULL", f"{value} IS NOT NULL"]
    if aggregate.name == "sum":
        taken.append(f"{value}::VARCHAR NOT SIMILAR TO '[0.]+'")
    if aggregate.filter:
        taken.append(aggregate.filter.sql)
    groups = ", ".join(group.sql for group in _groups(aggregate)) or "1"
    return (
        f"SELECT {_ROW} AS r, hash({groups}) AS g, {value} AS v {scope.rows(changes=changes)} AND {' AND '.join(taken)}"
    )


def _repeats(aggregate: Expression, rows: str) -> Row | None:
    """The most copies of a row, all rows, whether each group has but one, and the aggregate of one copy of each."""
    function = aggregate.name.removesuffix("_star")
    copies = f"SELECT g, count(*) AS n, first(v) AS v FROM ({rows}) GROUP BY r, g"
    is_one_per_group = "count(*) < 2 * count(DISTINCT g)" if function == "count" else "count(*) = count(DISTINCT g)"
    return aggregate.scope.query.data.row(
        f"SELECT max(n), coalesce(sum(n), 0), {is_one_per_group}, {function}(v)::VARCHAR FROM ({copies})"
    )
