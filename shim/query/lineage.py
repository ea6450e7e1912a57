"""Where values come from, through aliases, subqueries, common table expressions and views."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.query.scope import Column, Expression

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.query.scope import Scope, Source


def definition(column: Column) -> Column | Expression | None:
    """Return what a column is one query further in. None where it is stored, or comes from a UNION."""
    inner = column.source.inner
    if not inner or inner.branches:
        return None
    if column.struct:
        whole = definition(column.struct)
        struct = whole if isinstance(whole, Column) else whole.column if whole else None
        return struct.field(column.name) if struct else None
    name = column.name.lower()
    stars = [item for item in inner.items if item.kind == "star"]
    if not stars and len(inner.items) == len(column.source.columns):
        return inner.items[list(column.source.columns).index(name)]
    if column.source.renamed or any(star.node.get(key) for star in stars for key in ("columns", "rename_list")):
        return None
    if f"{name}_1" in column.source.columns and any(item.unnests for item in inner.items):
        return None  # a struct was taken apart, and either of the two may be its field
    if any(entry["key"].lower() == name for star in stars for entry in star.node.get("replace_list") or ()):
        return None
    is_excluded = any(name in str(star.node.get("exclude_list")).lower() for star in stars)
    for item in inner.items:
        if item.kind != "star" and (item.alias or item.name).lower() == name:
            return item
        if item.kind == "star" and not is_excluded:
            table = item.node.get("relation_name")
            if found := inner.find([table, name] if table else [name]):
                return found
    return None


def origin(value: Expression | Column) -> Expression | Column:
    """The stored column, or the expression that first works the value out."""
    while earlier := definition(value) if isinstance(value, Column) else value.aliased or value.column:
        value = earlier
    return value


def is_filtered_inside(value: Expression | Column | None) -> bool:
    """Whether a subquery or a view may have left out some of its values."""
    while value:
        inner = value.source.inner if isinstance(value, Column) else None
        if inner and (inner.where or inner.having or inner.joins or "LIMIT" in inner.modifiers):
            return True
        value = definition(value) if isinstance(value, Column) else value.column
    return False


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
    waiting, seen = [first], {first}
    while waiting:
        part = waiting.pop()
        if isinstance(part, Expression):
            if not part.source or not part.is_per_row:
                return None
            waiting += set(map(origin, part.references)) - seen
            seen.update(waiting)
    return Stored(first.source, first.sql) if first.source else None


def value_references(expression: Expression) -> list[Expression]:
    """The columns that make its value. Those of a CASE's conditions only choose among values."""
    if expression.aliased:
        return value_references(expression.aliased)
    if expression.kind == "column":
        return [expression]
    operands = expression.operands
    if expression.kind == "case":
        operands = [*operands[1::2], operands[-1]]
    return list(dict.fromkeys(reference for operand in operands for reference in value_references(operand)))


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
        scope, values = source.inner, [definition(column) for column in columns]


def _columns_in(values: list[Expression | Column | None]) -> list[Column]:
    """Empty unless every one can be told."""
    columns: list[Column | None] = []
    for value in values:
        if isinstance(value, Expression):
            columns += [each.column for each in value_references(value)] if value.is_per_row else [None]
        else:
            columns.append(value)
    return [column for column in dict.fromkeys(columns) if column] if all(columns) else []
