"""Where values come from, through aliases, subqueries, common table expressions and views."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.advice.checks.model.expression import Expression
from shim.advice.checks.model.source import Column

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.model.scope import Scope
    from shim.advice.checks.model.source import Source


def origin(value: Expression | Column) -> Expression | Column:
    """The stored column, or the expression that first works the value out."""
    earlier = value.definition if isinstance(value, Column) else value.aliased or value.column
    return origin(earlier) if earlier else value


class Stored(NamedTuple):
    """A value as it can be asked of one source, whatever the joins and filters on its way."""

    source: Source
    sql: str

    @property
    def values(self) -> str:
        """To stand after FROM. Its one column is `v`."""
        return f"(SELECT {self.sql} AS v FROM {self.source.sql})"


def stored(value: Expression | Column) -> Stored | None:
    """None for a value that takes several sources or several rows."""
    first = origin(value)
    if isinstance(first, Column):
        return Stored(first.source, first.sql)
    if first.source and first.is_per_row and all(map(stored, first.references)):
        return Stored(first.source, first.sql)
    return None


def value_references(expression: Expression) -> list[Expression]:
    """The columns that make its value. Those of a CASE's conditions only choose among values."""
    if expression.aliased:
        return value_references(expression.aliased)
    if expression.kind == "column":
        return [expression]
    operands = expression.operands
    if expression.kind == "case":
        operands = [*operands[1::2], operands[-1]]
    return [reference for operand in operands for reference in value_references(operand)]


class Step(NamedTuple):
    scope: Scope
    source: Source | None  # the one that the values come from; None where there are several
    columns: list[Column]  # none where rows are counted


def path_of(aggregate: Expression, term: Expression | None = None) -> Iterator[Step]:
    """Each query whose rows reach an aggregate, or one term of it, one for one: from its own inwards."""
    scope = aggregate.scope
    values: list[Expression | Column | None] = [term] if term else list(aggregate.operands[:1])
    counts_rows = aggregate.calls("count_star") or (aggregate.calls("count") and aggregate.operands[0].is_fixed)
    while True:
        columns = [] if counts_rows else _columns_in(values)
        sources = set(scope.sources) if counts_rows else {column.source for column in columns}
        source = sources.pop() if len(sources) == 1 else None
        if not counts_rows and (not columns or any(column.source.scope is not scope for column in columns)):
            return
        yield Step(scope, source, columns)
        if not source or not source.inner or not source.inner.passes_rows:
            return
        scope, values = source.inner, [column.definition for column in columns]


def _columns_in(values: list[Expression | Column | None]) -> list[Column]:
    """Empty unless every one can be told."""
    columns: list[Column | None] = []
    for value in values:
        if isinstance(value, Expression):
            columns += [each.column for each in value_references(value)] if value.is_per_row else [None]
        else:
            columns.append(value)
    return [column for column in columns if column] if all(columns) else []
