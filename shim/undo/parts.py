"""Keep only the tables or rows of a large database that are about to go, with the SQL that puts them back.

A part is a record of `what` it is, the `table` of the copy that holds its rows, the statements that `restore` it,
`when` to run them, and a query for the rows that it `replaces`. It may be restored twice, and also if the damage
never came.
"""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from itertools import takewhile

from shim.base.failure import Failure
from shim.engine.snapshots import stored_columns
from shim.engine.versions import HAS_TRIGGERS
from shim.sql.tokens import identifier, literal, unquote
from shim.undo.disk import make_folders
from shim.undo.rows import selection_of
from shim.undo.store import NotKept
from shim.values.showing import counted, shown_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from shim.engine.database import Database
    from shim.undo.damage import Damage
    from shim.undo.keeper import Keeper
    from shim.undo.rows import Selection
    from shim.undo.store import Item
    from shim.undo.stored import Stored

KEPT = "duckdb_shim_kept"
# Writing rows anew takes about ten times as long as copying their bytes.
LARGEST_SHARE = 0.1
FEW_CELLS, LEAST_BYTES = 200_000, 1 << 20
MOST_PARTS_OF_A_TABLE = 10
SAMPLE_ROWS = 10_000
_BLOCK_BYTES = 256 << 10
_COLUMNS = "SELECT column_name, data_type FROM system.main.duckdb_columns() WHERE {} ORDER BY column_index"
_CONSTRAINTS = """SELECT constraint_column_names FROM system.main.duckdb_constraints()
    WHERE {} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')"""
_BLOCKS = """SELECT count(DISTINCT block) FROM (
    SELECT unnest(list_append(additional_block_ids, block_id)) AS block FROM system.main.pragma_storage_info({}))"""
_COMMENTS = """SELECT NULL, comment FROM system.main.duckdb_tables() WHERE {0} AND comment IS NOT NULL UNION ALL
    SELECT column_name, comment FROM system.main.duckdb_columns() WHERE {0} AND comment IS NOT NULL"""
_REFERENCES = "FROM system.main.duckdb_constraints() WHERE lower(referenced_table) = lower({})"
_INDEXES = "SELECT sql FROM system.main.duckdb_indexes() WHERE {}"


@contextmanager
def attached(database: Database, path: str, alias: str) -> Iterator[None]:
    """A private file of ours, for as short a time as can be, so that the user's statements never see it."""
    make_folders(os.path.dirname(path))
    database.fetch(f"ATTACH {literal(path)} AS {alias} (READ_WRITE, STORAGE_VERSION 'latest')")
    try:
        os.chmod(path, 0o600)
        yield
    finally:
        database.fetch(f"DETACH {alias}")


def keep_large(
    keeper: Keeper, path: str, database: Database, damage: Damage, stored: Stored, *, may_pick_rows: bool
) -> Item:
    """In the cheaper way that works: in part, or whole. Raises NotKept. `database` is in no transaction."""
    item = keeper.tables_item(path)
    earlier = parts_of(item, stored)
    if any(part["is_whole"] for part in earlier):
        return item
    try:
        part = _Part(database, damage, stored)
        size = part.choose(may_pick_rows)
        is_costly = part.is_entangled()
    except Failure:
        return keeper.keep_database(path)
    is_costly = is_costly or size > LARGEST_SHARE * os.path.getsize(path) or len(earlier) >= MOST_PARTS_OF_A_TABLE
    if is_costly:
        with suppress(NotKept):
            return keeper.keep_database(path)
    try:
        return _keep_part(keeper, item, part, size)
    except NotKept:
        if is_costly:
            raise
        return keeper.keep_database(path)


def keep_rename(keeper: Keeper, path: str, damage: Damage, stored: Stored) -> Item:
    """It loses nothing, but the parts before it know the old name. Raises NotKept."""
    tokens = damage.statement.tokens
    new, table = unquote(tokens[-1]), stored.name_in_file
    if damage.statement.word(damage.action + 1) == "to":
        present, absent = (entry_named(stored.kind, stored.schema, name) for name in (new, stored.name))
        text = f"ALTER {stored.kind} {identifier(stored.schema)}.{identifier(new)} RENAME TO {identifier(stored.name)}"
    else:
        columns, old = entry_named("column", stored.schema, stored.name), unquote(tokens[-3])
        present, absent = (f"{columns} AND lower(column_name) = lower({literal(name)})" for name in (new, old))
        text = f"ALTER TABLE {table} RENAME COLUMN {identifier(new)} TO {identifier(old)}"
    item, when = keeper.tables_item(path), f"SELECT EXISTS ({present}) AND NOT EXISTS ({absent})"
    with keeper.keeping(item):
        item.parts.append(_record(stored, f"a name of {shown_name(stored.name)}", [text], kind="rename", when=when))
    return item


def entry_named(kind: str, schema: str, name: str) -> str:
    """A query for a table, a view or a table's columns in the database that is being restored."""
    column = "view_name" if kind == "view" else "table_name"
    place = f"database_name = current_database() AND schema_name = {literal(schema)}"
    return f"FROM duckdb_{kind}s() WHERE {place} AND lower({column}) = lower({literal(name)})"


def _record(stored: Stored, what: str, restore: list[str], **fields: Any) -> dict[str, Any]:
    names = {"kind": stored.kind, "name": stored.name_in_file, "schema": stored.schema, "plain_name": stored.name}
    return (
        names | {"what": what, "restore": restore, "when": "", "replaces": "", "table": "", "is_whole": False} | fields
    )


def parts_of(item: Item, stored: Stored) -> list[dict[str, Any]]:
    """Those since the last rename, after which the name may be another table's."""
    recent = takewhile(lambda part: part["kind"] != "rename", reversed(item.parts))
    return [part for part in recent if (part["kind"], part["name"]) == (stored.kind, stored.name_in_file)][::-1]


def _keep_part(keeper: Keeper, item: Item, part: _Part, size: int) -> Item:
    with keeper.keeping(item):
        keeper.reserve(size)
        try:
            record = part.save(keeper.step.copy_of(item), {each["table"] for each in item.parts})
        finally:
            keeper.recount()
        keeper.reserve(0)  # the size was an estimate
        item.parts.append(record)
    return item


class _Part:
    def __init__(self, database: Database, damage: Damage, stored: Stored) -> None:
        self._database = database
        self._damage = damage
        self._stored = stored
        self._columns: dict[str, str] = {}
        self._selection: Selection | None = None
        self._key: list[str] = []
        self._matches = 0  # a row that has two partners counts twice, as in the statement's own count

    def choose(self, may_pick_rows: bool) -> int:
        """Decide between rows and the whole table. Returns about how many bytes that takes."""
        stored, fetch = self._stored, self._database.fetch
        if stored.kind != "table":
            return 0
        self._columns = stored_columns(fetch(_COLUMNS.format(stored.condition)), stored.definition)
        rows = total = fetch(f"SELECT count(*) FROM {stored.full_name}")[0][0]
        if may_pick_rows and self._damage.verb in ("delete", "update", "merge", "insert"):
            rows = self._count_rows(total)
        if rows * len(self._columns) < FEW_CELLS:
            return LEAST_BYTES
        blocks: int = fetch(_BLOCKS.format(literal(stored.full_name)))[0][0]
        return int(blocks * _BLOCK_BYTES * min(rows / total, 1))

    def is_entangled(self) -> bool:
        """Whether a trigger or a foreign key could keep it from being put back by itself."""
        stored, fetch = self._stored, self._database.fetch
        if HAS_TRIGGERS and fetch(f"FROM system.main.duckdb_triggers() WHERE {stored.condition}"):
            return True
        is_plain = self._selection and self._damage.verb in ("delete", "update")
        return not is_plain and bool(fetch(_REFERENCES.format(literal(stored.name))))

    def save(self, path: str, taken: set[str]) -> dict[str, Any]:
        stored = self._stored
        if stored.kind != "table":
            return self._definition()
        names = (stored.name, *(f"{stored.name}_{number}" for number in range(2, len(taken) + 2)))
        table = next(name for name in names if name.lower() not in map(str.lower, taken))
        copy = f"{KEPT}.{identifier(table)}"
        with attached(self._database, path, KEPT):
            rows = self._database.fetch(f"CREATE OR REPLACE TABLE {copy} AS {self._query()}")[0][0]
            restore, replaces = self._restoring_rows(copy) if self._selection else self._restoring_table(copy)
        what = f"{counted(rows)} of {shown_name(stored.name)}"
        is_whole, most_changed = not self._selection, max(rows, self._matches)
        return _record(stored, what, restore, replaces=replaces, table=table, is_whole=is_whole, rows=most_changed)

    def _definition(self) -> dict[str, Any]:
        stored, subject = self._stored, f"{self._stored.kind.upper()} {self._stored.name_in_file}"
        restore = [f"DROP {stored.kind.upper()} IF EXISTS {stored.name_in_file}", stored.definition]
        if stored.comment:
            restore.append(f"COMMENT ON {subject} IS {literal(stored.comment)}")
        replaces = f"FROM {stored.name_in_file}" if stored.kind == "view" else ""  # a table may take its name
        return _record(stored, f"{stored.kind} {shown_name(stored.name)}", restore, replaces=replaces, is_whole=True)

    def _count_rows(self, total: int) -> int:
        stored, fetch = self._stored, self._database.fetch
        unique = [names for (names,) in fetch(_CONSTRAINTS.format(stored.condition))]
        selection = selection_of(self._damage, self._columns, [] if " COLLATE " in stored.definition else unique)
        if not selection or "rowid" in map(str.lower, self._columns):
            return total
        try:
            self._key = selection.key or self._best_key(selection, unique)
            rows = self._matches = int(fetch(selection.query("count(*)"))[0][0])
        except Failure:
            return total
        self._selection = selection if self._key and rows < total else None
        return rows if self._selection else total

    def _best_key(self, selection: Selection, unique: list[list[str]]) -> list[str]:
        """Columns that the statement leaves alone. All rows that share them go together, so they need not be unique."""
        if selection.assigned is None:
            return []
        steady = [name for name in self._columns if name.lower() not in selection.assigned]
        if declared := [key for key in unique if set(key) <= set(steady)]:
            return declared[0]
        if not steady:
            return []
        counts = ", ".join(f"count(DISTINCT {_hash([name])})" for name in steady)
        sample = f"(FROM {self._stored.full_name} LIMIT {SAMPLE_ROWS})"
        rows, *distinct = self._database.fetch(f"SELECT count(*), {counts} FROM {sample}")[0]
        return [steady[distinct.index(rows)]] if rows in distinct else steady

    def _query(self) -> str:
        table, names = self._stored.full_name, ", ".join(map(identifier, self._columns))
        if not self._selection:
            return f"SELECT {names} FROM {table}"
        keys = self._selection.query(_hash(self._key, self._selection.alias))
        # Through rowid, the other columns are only read near the rows that are found.
        found = f"SELECT rowid FROM {table} WHERE {_hash(self._key)} IN ({keys})"
        return f"SELECT {names} FROM {table} WHERE rowid IN ({found})"

    def _restoring_rows(self, copy: str) -> tuple[list[str], str]:
        table, key = self._stored.name_in_file, _hash(self._key)
        same_key = f"FROM {table} WHERE {key} IN (SELECT {key} FROM {copy})"
        assigned = self._selection.assigned if self._selection else None
        if self._damage.verb == "update" and assigned and self._has_unique_keys(copy):  # this keeps the rows' order
            names = [identifier(name) for name in self._columns if name.lower() in assigned]
            values = ", ".join(f"{name} = old.{name}" for name in names)
            match = f"{_hash(self._key, 'new')} = {_hash(self._key, 'old')}"
            return [f"UPDATE {table} AS new SET {values} FROM {copy} AS old WHERE {match}"], same_key
        return [f"DELETE {same_key}", f"INSERT INTO {table} BY NAME FROM {copy}"], same_key

    def _has_unique_keys(self, copy: str) -> bool:
        return bool(self._database.fetch(f"SELECT count(*) = count(DISTINCT {_hash(self._key)}) FROM {copy}")[0][0])

    def _restoring_table(self, copy: str) -> tuple[list[str], str]:
        stored, table = self._stored, self._stored.name_in_file
        restore = [f"DROP TABLE IF EXISTS {table}", stored.definition, f"INSERT INTO {table} BY NAME FROM {copy}"]
        restore += [text for (text,) in self._database.fetch(_INDEXES.format(stored.condition)) if text]
        for column, comment in self._database.fetch(_COMMENTS.format(stored.condition)):
            subject = f"COLUMN {table}.{identifier(column)}" if column else f"TABLE {table}"
            restore.append(f"COMMENT ON {subject} IS {literal(comment)}")
        return restore, f"FROM {table}"


def _hash(names: list[str], alias: str = "") -> str:
    """One value for several columns, which is also the same for two NULLs."""
    qualifier = f"{alias}." if alias else ""
    return f"system.main.hash({', '.join(qualifier + identifier(name) for name in names)})"
