"""What identifies a table's rows, and how tables refer to each other.

Declared keys come first. Without them the data decides, and related names say where to look.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shim.data.key_names import names_table, table_words, without_prefix
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from shim.query.questions import Questions

    Constraint = tuple[str, list[str], str, list[str]]  # its kind and columns; the table and key that they refer to

FIRST_ROWS = 10_000  # a key that repeats mostly does so among these
LOOKUP_ROWS_PER_KEY = 1.2
KEYS_PER_SAMPLED_KEY = 16
WORTH_A_CONSTRAINT = 100_000  # rows. A smaller table is scanned sooner than the constraints are listed.
LEAST_SHARE_FOUND = 0.8  # of a column's values, in the key that it refers to
MOST_KEY_CANDIDATES = 12
MOST_KEY_COLUMNS = 5
_DENSE_TYPES = ("INTEGER", "BIGINT", "UINTEGER", "SMALLINT")
_KEY_TYPES = r"VARCHAR|BOOLEAN|DATE|TIMESTAMP.*|UUID|ENUM.*|\w*INT(EGER)?|DECIMAL\(\d+,0\)"
# A name that two tables have tells nothing of either.
_CONSTRAINTS = """SELECT lower(table_name), constraint_type, constraint_column_names, referenced_table,
        referenced_column_names
    FROM duckdb_constraints() WHERE constraint_type SIMILAR TO '.* KEY|UNIQUE' AND lower(table_name) IN (
        SELECT lower(table_name) FROM duckdb_tables() GROUP BY 1 HAVING count(*) = 1) ORDER BY ALL"""


class Relation:
    def __init__(self, name: str, sql: str, columns: dict[str, str], table: str = "") -> None:
        self.name = name  # of its table or file
        self.sql = sql  # as it can stand after FROM
        self.columns = columns  # with their types
        self.table = table  # its name in the catalog, if it is a stored table

    @cached_property
    def words(self) -> dict[str, tuple[str, ...]]:
        """The words of each column's name."""
        return without_prefix(self.columns)

    @cached_property
    def key_candidates(self) -> list[str]:
        """The columns whose type suits a key."""
        return [name for name, kind in self.columns.items() if re.fullmatch(_KEY_TYPES, kind)]

    def is_named_in(self, other: Relation, column: str) -> bool:
        """Whether a column of another relation, or of this one, is called after it or after its last word."""
        own = table_words(self.name)
        return names_table(other.words[column], own) or names_table(other.words[column], own[-1:])

    def spelled(self, names: Iterable[str]) -> tuple[str, ...]:
        by_lower = {name.lower(): name for name in self.columns}
        return tuple(by_lower.get(name.lower(), name) for name in names)


def belong_by_name(one: Relation, column: str, other: Relation, its_column: str) -> bool:
    """Whether the names alone show that two columns are meant to be joined, as those of most joins do."""
    sides = [(one, column), (other, its_column)]
    if one.words[column] == other.words[its_column]:
        are_both_first = all(name == next(iter(relation.columns)) for relation, name in sides)
        return not are_both_first or any(relation.is_named_in(relation, name) for relation, name in sides)
    return any(
        child.words[name] in (table_words(parent.name), table_words(parent.name) + parent.words[key])
        for (child, name), (parent, key) in (sides, sides[::-1])
        if key == next(iter(parent.columns))
    )


class Reference(NamedTuple):
    child: Relation
    columns: tuple[str, ...]
    parent: Relation
    key: tuple[str, ...]
    is_declared: bool


class Keys:
    """Where a method takes `keys`, they are SQL expressions over the relation, such as quoted names."""

    def __init__(self, data: Questions) -> None:
        self._data = data

    def key_of(self, relation: Relation) -> tuple[str, ...]:
        """Return the columns that identify a row; none if there are none that we can find."""
        if declared := self._declared_keys(relation):
            return declared[0]
        return next((names for names in self._possible_keys(relation) if self._identifies(relation, names)), ())

    def _possible_keys(self, relation: Relation) -> Iterator[tuple[str, ...]]:
        """The likeliest first: its own column, a thing at a time, the leading columns, and then any one column."""
        columns = relation.key_candidates[:MOST_KEY_CANDIDATES]
        yield from ((name,) for name in columns if self._may_be_own_key(relation, name))
        times = [name for name in relation.key_candidates if relation.columns[name].startswith(("DATE", "TIMESTAMP"))]
        yield from ((columns[0], time) for time in times[:1] if time != columns[0])
        for count in range(2, min(len(columns), MOST_KEY_COLUMNS) + 1):
            leading = list(map(identifier, columns[:count]))
            if len(set(self._first_rows(relation, leading))) == 1:
                if count > 2 and len(set(self._first_rows(relation, [leading[0], leading[-1]]))) == 1:
                    yield columns[0], columns[count - 1]  # as an order and its line's number
                yield tuple(columns[:count])
        yield from ((name,) for name in columns)

    def is_own_key(self, relation: Relation, column: str) -> bool:
        """Whether this column alone identifies a row, and is not unique by chance."""
        if declared := self._declared_keys(relation):
            return (column,) == declared[0]
        return self._may_be_own_key(relation, column) and self.is_unique(relation, [identifier(column)])

    def is_unique(self, relation: Relation, keys: Sequence[str]) -> bool:
        """Whether no two rows share these keys, NULLs aside. Without keys: whether there is one row at most."""
        if self._data.size(relation.table) > WORTH_A_CONSTRAINT:
            if not keys:
                return False
            if any(set(map(identifier, names)) <= set(keys) for names in self._declared_keys(relation)):
                return True
        rows, distinct = self._first_rows(relation, keys)
        if rows != distinct or rows < FIRST_ROWS:
            return rows == distinct
        dense = [identifier(name) for name, kind in relation.columns.items() if kind in _DENSE_TYPES]
        if len(keys) == 1 and keys[0] in dense and relation.table:
            # Ten times as fast as a hash table. It fails where the keys lie far apart.
            question = f"SELECT count({keys[0]}) = bit_count(bitstring_agg({keys[0]})) FROM {relation.sql}"
            if answer := self._data.row(question):
                return bool(answer[0])
        return self._data.ask(f"SELECT count(*) = count(DISTINCT k) FROM ({_keys_of(relation, keys)})") == [(True,)]

    def is_lookup(self, relation: Relation, keys: Sequence[str]) -> bool:
        """Whether it has one row for a key, but for a few."""
        rows, distinct = self._first_rows(relation, keys)
        if rows < FIRST_ROWS or rows == distinct or rows > distinct * LOOKUP_ROWS_PER_KEY:
            return rows <= distinct * LOOKUP_ROWS_PER_KEY
        # Among the first rows of a large table, even a key with ten rows seldom has two.
        some_keys = f"FROM ({_keys_of(relation, keys)}) WHERE hash(k) % {KEYS_PER_SAMPLED_KEY} = 0"
        return self._data.ask(f"SELECT count(*) <= count(DISTINCT k) * {LOOKUP_ROWS_PER_KEY} {some_keys}") == [(True,)]

    def rows_per_key(self, relation: Relation, keys: Sequence[str]) -> float:
        """Return how many rows a key has on average, among the first."""
        rows, distinct = self._first_rows(relation, keys)
        return rows / max(distinct, 1)

    def seems_to_repeat(self, relation: Relation, keys: Sequence[str]) -> bool:
        """Whether the first rows show, at little cost, that a key has several rows."""
        rows, distinct = self._first_rows(relation, keys)
        return rows > distinct * LOOKUP_ROWS_PER_KEY or (rows == FIRST_ROWS and rows - distinct > rows // 100)

    def rest_of_key(self, relation: Relation, keys: Sequence[str], among: Sequence[str]) -> list[str]:
        """Return the fewest of these columns that tell the rows of one key apart, as a year does. None may alone."""
        rest = [name for name in among[:MOST_KEY_CANDIDATES] if self.seems_to_repeat(relation, [identifier(name)])]

        def completes(names: list[str]) -> bool:
            rows, distinct = self._first_rows(relation, [*keys, *map(identifier, names)])
            return rows - distinct <= rows // 1000

        if not rest or not completes(rest):
            return []
        for name in reversed(rest.copy()):
            if completes(fewer := [other for other in rest if other != name]):
                rest = fewer
        return rest

    def references(self, child: Relation, parent: Relation, least_share: float = LEAST_SHARE_FOUND) -> list[Reference]:
        """Return each way in which the rows of one relation refer to those of another."""
        if declared := [
            Reference(child, child.spelled(columns), parent, parent.spelled(key), True)
            for kind, columns, table, key in self._constraints(child)
            if kind == "FOREIGN KEY" and table.lower() == parent.table.lower()
        ]:
            return declared
        found = []
        for key in (name for name in parent.key_candidates if self._may_be_own_key(parent, name, or_declared=True)):
            leads = [column for column in child.key_candidates if self._may_refer(child, column, parent, key)]
            if leads and self.is_lookup(parent, [identifier(key)]):
                shares = {column: self.share_found(child, column, parent, key) or 0 for column in leads}
                found += [(column, key) for column in leads if shares[column] >= least_share]
        return [Reference(child, (column,), parent, (key,), False) for column, key in found]

    def declared_parent(self, relation: Relation, column: str) -> str:
        """Return the table that a foreign key of this one column refers to; empty if there is none."""
        constraints = self._constraints(relation)
        return next((table for _, names, table, _ in constraints if table and relation.spelled(names) == (column,)), "")

    def table_named_in(self, relation: Relation, column: str, files: Sequence[str]) -> str:
        """Return the table or file that a column such as `order_line_id` is called after; empty if there is none."""
        words = relation.words[column][:-1]
        stored = self._data.ask("SELECT table_name FROM duckdb_tables()") if words and relation.table else []
        names = [*files, *(name for (name,) in stored)]
        return max((name for name in names if names_table(words, table_words(name))), key=len, default="")

    def table_with(self, one: str, other: str) -> str:
        """Return the only table that has columns of both names; empty if there is no such one."""
        names = f"{literal(one.lower())}, {literal(other.lower())}"
        holders = f"SELECT table_name FROM duckdb_columns() WHERE lower(column_name) IN ({names}) AND NOT internal"
        rows = self._data.ask(f"{holders} GROUP BY table_oid, 1 HAVING count(*) = 2")
        return rows[0][0] if len(rows) == 1 else ""

    def share_found(self, child: Relation, column: str, parent: Relation, key: str) -> float | None:
        """Return how many of the first values of a column are in another, from 0 to 1. None if it has no values."""
        cast = "" if child.columns[column] == parent.columns[key] else "::VARCHAR"
        name = identifier(column)
        values = f"SELECT {name}{cast} FROM {child.sql} WHERE {name} IS NOT NULL LIMIT {FIRST_ROWS}"
        keys = f"SELECT {identifier(key)}{cast} FROM {parent.sql}"
        row = self._data.row(f"SELECT avg(coalesce(#1 IN ({keys}), false)::INT) FROM ({values})")
        return row[0] if row else None

    def _may_refer(self, child: Relation, column: str, parent: Relation, key: str) -> bool:
        if child.sql == parent.sql and column == key:
            return False
        if self._may_be_own_key(child, column) and names_table(child.words[column], table_words(child.name)):
            return False
        own, wanted = child.words[column], parent.words[key]
        if parent.is_named_in(child, column):
            return own[-1:] == wanted[-1:] or not parent.is_named_in(parent, key) or len(own) == 1
        # Two tables' `id` need have nothing to do with each other.
        is_alike = own == wanted or (len(wanted) > 1 and own[-len(wanted) :] == wanted)
        return is_alike and not (len(own) == 1 and self.is_own_key(child, column))

    def _may_be_own_key(self, relation: Relation, column: str, *, or_declared: bool = False) -> bool:
        if or_declared and (declared := self._declared_keys(relation)):
            return (column,) in declared
        return column == next(iter(relation.columns)) or relation.is_named_in(relation, column)

    def _identifies(self, relation: Relation, columns: Sequence[str]) -> bool:
        keys = list(map(identifier, columns))
        has_gap = " OR ".join(f"{key} IS NULL" for key in keys)
        return self.is_unique(relation, keys) and not self._data.has_any(f"FROM {relation.sql} WHERE {has_gap}")

    def _first_rows(self, relation: Relation, keys: Sequence[str]) -> tuple[int, int]:
        """Return how many rows were looked at, and how many different keys they have."""
        counts = f"SELECT count(*) AS n FROM ({_keys_of(relation, keys)} LIMIT {FIRST_ROWS}) GROUP BY k"
        row = self._data.row(f"SELECT coalesce(sum(n), 0), count(*) FROM ({counts})")
        return (row[0], row[1]) if row else (FIRST_ROWS, 1)

    def _declared_keys(self, relation: Relation) -> list[tuple[str, ...]]:
        """The primary key comes first."""
        return [relation.spelled(names) for kind, names, *_ in self._constraints(relation) if kind != "FOREIGN KEY"]

    def _constraints(self, relation: Relation) -> list[Constraint]:
        return self._declared.get(relation.table.lower(), []) if relation.table else []

    @cached_property
    def _declared(self) -> dict[str, list[Constraint]]:
        by_table: dict[str, list[Constraint]] = {}
        known = self._data.probe.catalog.answers_on_schema
        if _CONSTRAINTS not in known:
            known[_CONSTRAINTS] = self._data.ask(_CONSTRAINTS)
        for table, kind, columns, parent, key in known[_CONSTRAINTS]:
            by_table.setdefault(table, []).append((kind, columns, parent, key))
        return by_table


def _keys_of(relation: Relation, keys: Sequence[str]) -> str:
    names = sorted(set(keys)) or ["1"]
    present = " AND ".join(f"{name} IS NOT NULL" for name in names)
    return f"SELECT ({', '.join(names)}) AS k FROM {relation.sql} WHERE {present}"
