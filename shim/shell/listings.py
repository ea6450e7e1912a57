"""The text of .tables, .schema and .databases."""

from __future__ import annotations

from shim.engine.versions import HAS_NESTED_SCHEMAS
from shim.render.cells import cell
from shim.sql import identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Database

_COLUMNS = """
    SELECT database_name, schema_name, table_name, schema_oid, table_oid, column_name, data_type
    FROM system.main.duckdb_columns()
    WHERE NOT internal AND table_name ILIKE {table} AND schema_name ILIKE {schema} ORDER BY 1, 2, 3, 4, column_index
"""
_SCHEMAS = "SELECT oid, schema_name, parent_schema_oid FROM system.main.duckdb_schemas()"
_SIZES = "SELECT table_oid, estimated_size FROM system.main.duckdb_tables()"
_KEYS = """
    SELECT table_oid, constraint_column_names FROM system.main.duckdb_constraints()
    WHERE constraint_type = 'PRIMARY KEY'
"""
_KEYWORDS = """
    SELECT keyword_name FROM system.main.duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')
"""


def name_quoter(database: Database) -> Callable[[str], str]:
    """Quotes a name only where SQL needs it."""
    keywords = {word for (word,) in database.look_up(_KEYWORDS) or []}
    return lambda name: name if name.isidentifier() and name.lower() not in keywords else identifier(name)


def schema_paths(database: Database) -> dict[int, list[str]]:
    """The names that lead to each schema that is inside another, by its id."""
    rows = database.look_up(_SCHEMAS) if HAS_NESTED_SCHEMAS else None
    schemas = {oid: (name, parent) for oid, name, parent in rows or []}

    def path(oid: int | None) -> list[str]:
        return [*path(schemas[oid][1]), schemas[oid][0]] if oid in schemas else []

    return {oid: path(oid) for oid, (_, parent) in schemas.items() if parent is not None}


def tables(database: Database, pattern: str) -> str:
    schema_pattern, _, table_pattern = pattern.rpartition(".")
    columns = database.fetch(
        _COLUMNS.format(table=literal(f"%{table_pattern}%"), schema=literal(f"%{schema_pattern}%"))
    )
    if not columns:
        return f"no tables match {literal(pattern)}\n" if pattern else "no tables\n"
    sizes: dict[int, int | None] = dict(database.fetch(_SIZES))
    keys: dict[int, list[str]] = dict(database.fetch(_KEYS))
    quote, nested = name_quoter(database), schema_paths(database)
    lines: dict[str, list[str]] = {}
    for catalog, schema_name, name, schema_id, table, column, kind in columns:
        path = [catalog, *nested.get(schema_id, [schema_name]), name]
        what = "view" if table not in sizes else "table" if sizes[table] is None else f"table, ~{sizes[table]} rows"
        text = f"{quote(column)} {kind}{' PK' if column in keys.get(table, ()) else ''}"
        lines.setdefault(f"{'.'.join(map(quote, path))} ({what})", []).append(text)
    return "".join(_one_line(f"{table}: {', '.join(texts)}") for table, texts in lines.items())


def schema(database: Database, pattern: str) -> str:
    like = literal(pattern.replace("*", "%").replace("?", "_"))
    rows = database.fetch(
        f"SELECT sql FROM system.main.sqlite_schema WHERE tbl_name ILIKE {like} AND sql IS NOT NULL ORDER BY name"
    )
    return "".join(text.rstrip(";\n") + ";\n" for (text,) in rows)


def databases(database: Database) -> str:
    rows = database.fetch("SELECT name, file FROM system.main.pragma_database_list")
    return "..databases (table): " + ", ".join(f"{name} {path or '(memory)'}" for name, path in rows) + "\n"


def _one_line(text: str) -> str:
    return (text if text.isprintable() else cell(text, None, 0)) + "\n"
