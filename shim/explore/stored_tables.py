"""The tables and views of an attached database."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.engine.listings import schema_paths
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from shim.explore.workspace import Workspace

_TABLES = """
    SELECT schema_oid, schema_name, table_name, comment, estimated_size, NULL
    FROM duckdb_tables() WHERE database_name = {0} UNION ALL
    SELECT schema_oid, schema_name, view_name, comment, NULL, sql
    FROM duckdb_views() WHERE database_name = {0} AND NOT internal ORDER BY 2, 3"""
_COLUMNS = """SELECT schema_oid, table_name, column_name, data_type, comment FROM duckdb_columns()
    WHERE database_name = {} AND NOT internal ORDER BY column_index"""
_KEYS = """SELECT schema_oid, table_name, constraint_column_names FROM duckdb_constraints()
    WHERE database_name = {} AND constraint_type = 'PRIMARY KEY'"""


class StoredTable(NamedTuple):
    path: tuple[str, ...]  # its schemas, unless that is `main`, and its name
    sql: str
    comment: str
    estimated_rows: int
    view_definition: str  # empty for a table
    columns: dict[str, str]  # with their types
    column_comments: dict[str, str]
    primary_key: list[str]

    @property
    def name(self) -> str:
        return ".".join(self.path)


def tables_in(workspace: Workspace, database: str) -> list[StoredTable]:
    nested = schema_paths(workspace.fetch)
    keys = {(schema, table): names for schema, table, names in workspace.fetch(_KEYS.format(literal(database)))}
    tables = {}
    for schema, schema_name, name, comment, rows, definition in workspace.fetch(_TABLES.format(literal(database))):
        schemas = nested.get(schema, [schema_name])
        sql = ".".join(map(identifier, [database, *schemas, name]))
        path = (name,) if schemas == ["main"] else (*schemas, name)
        key = keys.get((schema, name), [])
        tables[schema, name] = StoredTable(path, sql, comment or "", rows or 0, definition or "", {}, {}, key)
    for schema, table, name, kind, comment in workspace.fetch(_COLUMNS.format(literal(database))):
        if found := tables.get((schema, table)):
            found.columns[name] = kind
            found.column_comments[name] = comment or ""
    return list(tables.values())
