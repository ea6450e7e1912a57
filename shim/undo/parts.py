"""Keep only the tables or rows of a large database that are about to go, with the SQL that puts them back.

A part is a record of `what` it is, the `table` of the copy that holds its rows, the statements that `restore` it,
and a query for the rows that those `replace`. The statements may be run twice, and also if the damage never came.
"""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress

from shim.base.failure import Failure
from shim.engine.database import Opener
from shim.engine.snapshots import stored_columns
from shim.engine.versions import HAS_TRIGGERS
from shim.sql.tokens import identifier, literal
from shim.undo.disk import make_folders
from shim.undo.rows import selection_of
from shim.undo.store import NotKept
from shim.values.showing import counted, shown_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from shim.engine.database import Database
    from shim.undo.damage import Damage
    from shim.undo.keeper import Keeper
    from shim.undo.rows import Selection
    from shim.undo.store import Item
    from shim.undo.stored import Stored

KEPT, _REPLACED = "duckdb_shim_kept", "duckdb_shim_replaced"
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
    if any(part["name"] == stored.name_in_file and part["is_whole"] for part in item.parts):
        return item
    try:
        part = _Part(database, damage, stored)
        earlier = sum(each["name"] == stored.name_in_file for each in item.parts)
        size = part.choose(may_pick_rows)
        is_costly = part.is_entangled()
    except Failure:
        return keeper.keep_database(path)
    is_costly = is_costly or size > LARGEST_SHARE * os.path.getsize(path) or earlier >= MOST_PARTS_OF_A_TABLE
    if is_costly:
        with suppress(NotKept):
            return keeper.keep_database(path)
    try:
        return _keep_part(keeper, item, part, size)
    except NotKept:
        if is_costly:
            raise
        return keeper.keep_database(path)


def put_back(
    item: Item, copy: str, keeping: Callable[[Callable[[], object]], None], begin: Callable[[], None], replaced: Keeper
) -> None:
    """Restore all tables in one transaction, after `replaced` has kept the rows that they replace. Raises Failure."""
    if not os.path.isfile(item.path):
        raise Failure("IO", "it is gone, and only a part of it was kept")
    database = Opener(print).open(item.path)
    database.has_only_read = False
    try:
        keeping(lambda: _keep_replaced(item, copy, database, replaced))
        begin()
        if os.path.exists(copy):
            database.fetch(f"ATTACH {literal(copy)} AS {KEPT} (READ_ONLY)")
        views = [part for part in reversed(item.parts) if part["kind"] == "view"]
        _run(database, [part for part in reversed(item.parts) if part not in views])
        _restore_views(database, views)
    finally:
        database.close()


def _run(database: Database, parts: list[dict[str, Any]]) -> None:
    database.fetch("BEGIN")
    try:
        for text in (text for part in parts for text in part["restore"]):
            database.fetch(text)
    except Failure:
        database.fetch("ROLLBACK")
        raise
    database.fetch("COMMIT")


def _restore_views(database: Database, views: list[dict[str, Any]]) -> None:
    """Each once those that it reads are there."""
    failures = []
    for view in views:
        try:
            _run(database, [view])
        except Failure as failure:
            failures.append((view, failure))
    if failures and len(failures) == len(views):
        raise failures[0][1]
    if failures:
        _restore_views(database, [view for view, _ in failures])


def _keep_replaced(item: Item, copy: str, database: Database, replaced: Keeper) -> None:
    own = replaced.tables_item(item.path)
    if not os.path.exists(copy):
        return
    database.fetch(f"ATTACH {literal(copy)} AS {KEPT} (READ_ONLY)")
    try:
        with replaced.keeping(own), attached(database, replaced.step.copy_of(own), _REPLACED):
            for part in item.parts:
                if part["replaces"] and database.look_up(f"FROM {part['name']} LIMIT 0") is not None:
                    table = f"{_REPLACED}.{identifier(part['table'])}"
                    ((rows,),) = database.fetch(f"CREATE TABLE {table} AS {part['replaces']}")
                    own.parts.append({"what": f"{counted(rows)} of {shown_name(part['table'])}", "restore": []})
    finally:
        database.fetch(f"DETACH {KEPT}")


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
        record = {
            "kind": stored.kind,
            "name": stored.name_in_file,
            "is_whole": not self._selection,
            "table": "",
            "replaces": "",
        }
        if stored.kind != "table":
            drop = f"DROP {stored.kind.upper()} IF EXISTS {stored.name_in_file}"
            return record | {"what": f"{stored.kind} {shown_name(stored.name)}", "restore": [drop, stored.definition]}
        names = (stored.name, *(f"{stored.name}_{number}" for number in range(2, len(taken) + 2)))
        table = next(name for name in names if name.lower() not in map(str.lower, taken))
        copy = f"{KEPT}.{identifier(table)}"
        with attached(self._database, path, KEPT):
            rows = self._database.fetch(f"CREATE OR REPLACE TABLE {copy} AS {self._query()}")[0][0]
            restore, replaces = self._restoring_rows(copy) if self._selection else self._restoring_table(copy)
        what = f"{counted(rows)} of {shown_name(stored.name)}"
        return record | {"what": what, "table": table, "rows": rows, "restore": restore, "replaces": replaces}

    def _count_rows(self, total: int) -> int:
        stored, fetch = self._stored, self._database.fetch
        unique = [names for (names,) in fetch(_CONSTRAINTS.format(stored.condition))]
        selection = selection_of(self._damage, self._columns, [] if " COLLATE " in stored.definition else unique)
        if not selection or "rowid" in map(str.lower, self._columns):
            return total
        try:
            self._key = selection.key or self._best_key(selection, unique)
            rows: int = fetch(selection.query("count(*)"))[0][0]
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
