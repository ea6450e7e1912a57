"""Copy what only this process holds, so that another can go on from there: memory, temporary things, variables."""

from __future__ import annotations

import os
import re

from shim.base.failure import Failure
from shim.engine.versions import HAS_TRIGGERS
from shim.sql.tokens import identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database, Row

_COPY = "duckdb_shim_copy"
_IN_MEMORY = "SELECT database_name FROM system.main.duckdb_databases() WHERE path IS NULL AND NOT internal"
_VARIABLES = "SELECT name FROM system.main.duckdb_variables()"
_TEMPORARY = """
    SELECT sql, name FROM (
        SELECT sequence_oid, sql, NULL, database_name FROM system.main.duckdb_sequences() UNION ALL
        SELECT table_oid, sql, table_name, database_name FROM system.main.duckdb_tables() UNION ALL
        SELECT index_oid, sql, NULL, database_name FROM system.main.duckdb_indexes()
    ) AS things(oid, sql, name, catalog) WHERE catalog = 'temp' ORDER BY oid
"""
# What a copy of a database in memory has to have, by the function that lists it.
_COMPARED = {
    "tables": "schema_name, table_name, comment",
    "columns": "schema_name, table_name, column_name, comment, column_default",
    "constraints": "schema_name, table_name, constraint_text",
    "indexes": "schema_name, index_name, comment",
    "sequences": "schema_name, sequence_name, comment",
    "views": "schema_name, view_name, comment",
}
_OWN_TABLES = f"SELECT 1 FROM system.main.duckdb_tables() WHERE temporary OR database_name IN ({_IN_MEMORY})"
_COLUMNS = """SELECT column_name, data_type FROM system.main.duckdb_columns()
    WHERE database_name = 'temp' AND table_name = {} ORDER BY column_index"""


def left_behind(database: Database) -> str:
    """What this process alone holds, and a snapshot would lose. Empty if there is nothing."""
    is_own = f"(database_name = 'temp' OR database_name IN ({_IN_MEMORY}))"
    if HAS_TRIGGERS and database.look_up(f"FROM system.main.duckdb_triggers() WHERE {is_own}") != []:
        return "a trigger in memory"
    for listing in ("tables", "columns", "sequences", "indexes"):
        if (
            database.look_up(f"FROM system.main.duckdb_{listing}() WHERE database_name = 'temp' AND comment <> ''")
            != []
        ):
            return "a comment on something temporary"
    return ""


def has_own_tables(database: Database) -> bool:
    return bool(database.look_up(_OWN_TABLES))


def snapshot(database: Database, folder: str) -> list[str]:
    """Write files into a folder. Returns the statements that restore them."""
    restore: list[str] = []
    for number, (name,) in enumerate(database.fetch(_IN_MEMORY)):
        attach = _attach(database, os.path.join(folder, str(number)))
        database.fetch(f"COPY FROM DATABASE {identifier(name)} TO {_COPY}")
        if _contents(database, name) != _contents(database, _COPY):
            raise Failure("Not implemented", f"DuckDB does not copy all that is in {name}")
        if name != "memory" and os.path.basename(database.path).startswith(f"{name}."):
            for view in ("file", name):  # opening a data file makes these again
                database.fetch(f"DROP VIEW IF EXISTS {_COPY}.{identifier(view)}")
        database.fetch(f"DETACH {_COPY}")
        restore += [attach, f"COPY FROM DATABASE {_COPY} TO {identifier(name)}", f"DETACH {_COPY}"]

    things, variables = database.fetch(_TEMPORARY), database.fetch(_VARIABLES)
    if things or variables:
        restore.append(_attach(database, os.path.join(folder, "temporary")))
        for number, (text, table) in enumerate(things):
            restore.append(re.sub(r"^CREATE (TABLE|SEQUENCE)", r"CREATE TEMP \1", text))
            if table:
                stored = stored_columns(database.fetch(_COLUMNS.format(literal(table))), text)
                columns = ", ".join(map(identifier, stored))
                database.fetch(f"CREATE TABLE {_COPY}.t{number} AS SELECT {columns} FROM temp.{identifier(table)}")
                restore.append(f"INSERT INTO temp.{identifier(table)} FROM {_COPY}.t{number}")
        for number, (name,) in enumerate(variables):
            database.fetch(f"CREATE TABLE {_COPY}.v{number} AS SELECT getvariable({literal(name)})")
            restore.append(f"SET VARIABLE {identifier(name)} = (FROM {_COPY}.v{number})")
        database.fetch(f"DETACH {_COPY}")
        restore.append(f"DETACH {_COPY}")
    return restore


def _contents(database: Database, name: str) -> list[list[Row]]:
    queries = (f"SELECT {columns} FROM system.main.duckdb_{listing}()" for listing, columns in _COMPARED.items())
    return [database.fetch(f"{query} WHERE database_name = {literal(name)} ORDER BY ALL") for query in queries]


def stored_columns(columns: list[Row], definition: str) -> dict[str, str]:
    """Of a table's names and types, those that are not generated. Only its definition shows which are."""

    def is_generated(name: str, kind: str) -> bool:
        spelt = f"{re.escape(name)}|{re.escape(identifier(name))}"
        return bool(re.search(rf"(\(|, )({spelt}) {re.escape(kind)} GENERATED ALWAYS", definition))

    return {name: kind for name, kind in columns if " GENERATED " not in definition or not is_generated(name, kind)}


def _attach(database: Database, path: str) -> str:
    """Attach a new file here. Returns the statement that attaches it elsewhere."""
    attach = f"ATTACH {literal(path)} AS {_COPY}"
    database.fetch(f"{attach} (READ_WRITE, STORAGE_VERSION 'latest')")
    return f"{attach} (READ_ONLY)"
