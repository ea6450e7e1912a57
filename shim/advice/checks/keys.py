"""The keys on which a query's sources are joined, and whether they are unique."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.query.lineage import definition
from shim.query.questions import OutOfTime
from shim.query.scope import Column
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Sequence

    from shim.query.scope import Expression, Join, Scope, Source

FIRST_ROWS = 10_000  # a key that repeats mostly does so among these
LOOKUP_ROWS_PER_KEY = 1.2
WORTH_A_CONSTRAINT = 100_000  # rows. A smaller table is scanned sooner than the constraints are listed.
_DENSE_TYPES = ("INTEGER", "BIGINT", "UINTEGER", "SMALLINT")
MOST_KEY_CANDIDATES = 12
_OF_A_KEY = r"VARCHAR|BOOLEAN|DATE|ENUM.*|\w*INT(EGER)?"


class Link(NamedTuple):
    """`own = other`, seen from the source of `own`."""

    source: Source
    own: Expression | Column
    partner: Source
    other: Expression | Column
    condition: Expression | None  # None for USING
    join: Join | None  # None in WHERE


def links_in(scope: Scope) -> list[Link]:
    """Each equality between two sources, once from either side."""
    links = []
    placed: list[tuple[Expression, Join | None]] = [(term, join) for join in scope.joins for term in join.on]
    for term, join in placed + [(term, None) for term in scope.where]:
        if term.kind == "=" and term.is_per_row:
            left, right = term.operands
            if left.source in scope.sources and right.source in scope.sources and left.source is not right.source:
                assert left.source and right.source
                links.append(Link(left.source, left.column or left, right.source, right.column or right, term, join))
    for each in scope.joins:
        links += [Link(own.source, own, other.source, other, None, each) for own, other in _merged_columns(each)]
    return links + [Link(each.partner, each.other, each.source, each.own, each.condition, each.join) for each in links]


def _merged_columns(join: Join) -> list[tuple[Column, Column]]:
    names = [name.lower() for name in join.node.get("using_columns") or ()]
    if not names and join.method != "NATURAL":
        return []
    left, right = (
        {name: column for source in reversed(side) for name, column in source.columns.items()}
        for side in (join.left, join.right)
    )
    return [(left[name], right[name]) for name in names or left if name in left and name in right]


def listed(keys: Sequence[Expression | Column]) -> str:
    """For a note."""
    names = list(dict.fromkeys(key.text for key in keys))
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def is_unique(source: Source, keys: Sequence[Expression | Column]) -> bool:
    """Whether no two rows share these keys. Without keys: whether there is one row at most."""
    if _is_grouped_by(source, keys):
        return True
    data = source.scope.query.data
    size = data.size(source.table) if source.table else None
    if not keys and size and size > WORTH_A_CONSTRAINT:
        return False
    if keys and size and size > WORTH_A_CONSTRAINT and _is_declared_unique(source, keys):
        return True
    rows, distinct = first_rows(source, keys)
    if rows != distinct or rows < FIRST_ROWS:
        return rows == distinct
    if len(keys) == 1 and keys[0].type in _DENSE_TYPES and source.table:
        # Ten times as fast as a hash table. It fails where the keys lie far apart.
        key = keys[0].sql
        if answer := data.ask(f"SELECT count({key}) = bit_count(bitstring_agg({key})) FROM {source.sql}"):
            return bool(answer[0][0])
    return data.ask(f"SELECT count(*) = count(DISTINCT k) FROM ({_keys_of(source, keys)})") == [(True,)]


def is_lookup(source: Source, keys: Sequence[Expression | Column], where: str = "true") -> bool:
    """Whether it has one row for a key, but for a few."""
    rows, distinct = first_rows(source, keys, where)
    if rows < FIRST_ROWS or rows == distinct or rows > distinct * LOOKUP_ROWS_PER_KEY:
        return rows <= distinct * LOOKUP_ROWS_PER_KEY
    # Among the first rows of a large table, even a key with ten rows seldom has two.
    question = (
        f"SELECT count(*) <= count(DISTINCT k) * {LOOKUP_ROWS_PER_KEY} FROM ({_keys_of(source, keys)} AND {where})"
    )
    return source.scope.query.data.ask(question) == [(True,)]


def rest_of_key(source: Source, keys: Sequence[Expression | Column]) -> Column | None:
    """The column that tells the rows of one key apart, if just one does and has few values, as a year has."""
    others = [each for each in source.columns.values() if each not in keys and re.fullmatch(_OF_A_KEY, each.type)]
    data = source.scope.query.data
    if not keys or not 0 < len(others) <= MOST_KEY_CANDIDATES or (data.size(source.table) or 0) > WORTH_A_CONSTRAINT:
        return None
    names = ", ".join(key.sql for key in keys)
    tests = (
        f"count(DISTINCT ({names}, {each.sql})) = count(*) AND count(DISTINCT {each.sql}) * 2 <= count(*)"
        for each in others
    )
    try:
        row = data.row(f"SELECT {', '.join(tests)} FROM {source.sql}") or ()
    except OutOfTime:
        return None
    found = [column for column, fits in zip(others, row, strict=False) if fits]
    return found[0] if len(found) == 1 else None


def first_rows(source: Source, keys: Sequence[Expression | Column], where: str = "true") -> tuple[int, int]:
    """How many rows were looked at, and how many different keys they have. If that fails, one key for many rows."""
    question = f"SELECT count(*), count(DISTINCT k) FROM ({_keys_of(source, keys)} AND {where} LIMIT {FIRST_ROWS})"
    answer = source.scope.query.data.ask(question)
    return (answer[0][0], answer[0][1]) if answer else (FIRST_ROWS, 1)


def _keys_of(source: Source, keys: Sequence[Expression | Column]) -> str:
    names = sorted({key.sql for key in keys}) or ["1"]
    present = " AND ".join(f"{name} IS NOT NULL" for name in names)
    return f"SELECT ({', '.join(names)}) AS k FROM {source.sql} WHERE {present}"


def _is_grouped_by(source: Source, keys: Sequence[Expression | Column]) -> bool:
    inner = source.inner
    if not inner or not inner.is_grouped or len(inner.node.get("group_sets") or ()) > 1:
        return False
    defined = [definition(key) for key in keys if isinstance(key, Column)]
    return {group.sql for group in inner.groups} <= {each.sql for each in defined if each}


def _is_declared_unique(source: Source, keys: Sequence[Expression | Column]) -> bool:
    if source.renamed:
        return False
    name = literal(source.table.lower())
    declared = source.scope.query.data.ask(
        f"SELECT constraint_column_names FROM duckdb_constraints() WHERE lower(table_name) = {name} "
        "AND constraint_type IN ('PRIMARY KEY', 'UNIQUE') "
        f"AND (SELECT count(*) FROM duckdb_tables() WHERE lower(table_name) = {name}) = 1"
    )
    names = {key.name for key in keys if isinstance(key, Column) and not key.struct}
    return any(set(columns) <= names for (columns,) in declared)
