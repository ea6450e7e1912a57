"""The text of .tables, .schema and .databases."""

from __future__ import annotations

from itertools import groupby

from shim.engine.versions import HAS_NESTED_SCHEMAS
from shim.render.cells import cell
from shim.render.listings import Entry
from shim.sql.tokens import identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Database, Row

_COLUMNS = """
    SELECT database_name, schema_oid, table_name, schema_name, column_name, data_type,
        table_name ILIKE {table}, column_name ILIKE {table}
    FROM system.main.duckdb_columns()
    WHERE NOT internal AND (schema_name ILIKE {schema} OR database_name || '.' || schema_name ILIKE {schema})
    QUALIFY bool_or(table_name ILIKE {table} OR column_name ILIKE {table}) OVER (PARTITION BY schema_oid, table_name)
    ORDER BY database_name, schema_name, table_name, schema_oid, column_index
"""
_SCHEMAS = "SELECT oid, schema_name, parent_schema_oid FROM system.main.duckdb_schemas()"
# By name, since a table of an attached SQLite or PostgreSQL database need not keep its id between two queries.
_SIZES = "SELECT database_name, schema_oid, table_name, estimated_size FROM system.main.duckdb_tables()"
_KEYS = """
    SELECT database_name, schema_oid, table_name, constraint_column_names FROM system.main.duckdb_constraints()
    WHERE constraint_type = 'PRIMARY KEY'
"""
_DEFINITIONS = """
    SELECT database_name, schema_name, owner, sql FROM (
        SELECT database_name, schema_name, table_name AS owner, table_name AS name, sql
        FROM system.main.duckdb_tables() WHERE NOT internal UNION ALL
        SELECT database_name, schema_name, view_name, view_name, sql
        FROM system.main.duckdb_views() WHERE NOT internal UNION ALL
        SELECT database_name, schema_name, table_name, index_name, sql FROM system.main.duckdb_indexes())
    WHERE sql IS NOT NULL AND (owner ILIKE {name} OR {is_dotted} AND (
        schema_name || '.' || owner ILIKE {name} OR database_name || '.' || owner ILIKE {name}
        OR database_name || '.' || schema_name || '.' || owner ILIKE {name}))
    ORDER BY name, database_name, schema_name
"""
KEYWORDS = """
    SELECT keyword_name FROM system.main.duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')
"""


def name_quoter(keyword_rows: list[Row]) -> Callable[[str], str]:
    """Quotes a name only where SQL needs it."""
    keywords = {word for (word,) in keyword_rows}
    return lambda name: name if name.isidentifier() and name.lower() not in keywords else identifier(name)


def schema_paths(ask: Callable[[str], list[Row]]) -> dict[int, list[str]]:
    """The names that lead to each schema that is inside another, by its id."""
    rows = ask(_SCHEMAS) if HAS_NESTED_SCHEMAS else []
    schemas = {oid: (name, parent) for oid, name, parent in rows}

    def path(oid: int | None) -> list[str]:
        return [*path(schemas[oid][1]), schemas[oid][0]] if oid in schemas else []

    return {oid: path(oid) for oid, (_, parent) in schemas.items() if parent is not None}


def tables(database: Database, pattern: str) -> list[Entry]:
    """Columns are searched too, if the pattern has a wildcard or fits no table's name."""
    schema_pattern, _, table_pattern = pattern.replace("*", "%").rpartition(".")
    query = _COLUMNS.format(table=literal(f"%{table_pattern}%"), schema=literal(f"%{schema_pattern}%"))
    rows = database.fetch(query)
    if "%" not in table_pattern:
        rows = [row for row in rows if row[6]] or rows
    if not rows:
        return []
    sizes = {row[:3]: row[3] for row in database.fetch(_SIZES)}
    keys = {row[:3]: row[3] for row in database.fetch(_KEYS)}
    quote, nested = name_quoter(database.fetch(KEYWORDS)), schema_paths(database.fetch)
    entries = []
    for table, group in groupby(rows, key=lambda row: row[:3]):
        columns = list(group)
        catalog, schema_id, name = table
        path = ".".join(map(quote, [catalog, *nested.get(schema_id, [columns[0][3]])]))
        what = "view" if table not in sizes else "table" if sizes[table] is None else f"table, ~{sizes[table]} rows"
        texts = [
            f"{quote(column)} {kind}{' PK' if column in keys.get(table, ()) else ''}"
            for *_, column, kind, fits_table, fits_column in columns
            if fits_table or fits_column
        ]
        if len(texts) < len(columns):
            texts.append(f"… {len(columns) - len(texts)} more")
        line = _one_line(f"{path}.{quote(name)} ({what}): {', '.join(texts)}")
        entries.append(Entry(_one_line(path), _one_line(quote(name)), line + "\n"))
    return entries


def schema(database: Database, pattern: str) -> list[Entry]:
    like = literal(pattern.replace("*", "%").replace("?", "_"))
    rows = database.fetch(_DEFINITIONS.format(name=like, is_dotted="." in pattern))
    return [
        Entry(_one_line(f"{catalog}.{schema_name}"), _one_line(name), text.rstrip(";\n") + ";\n")
        for catalog, schema_name, name, text in rows
    ]


def databases(database: Database) -> str:
    rows = database.fetch("SELECT name, file FROM system.main.pragma_database_list")
    return "..databases (table): " + ", ".join(f"{name} {path or '(memory)'}" for name, path in rows) + "\n"


def _one_line(text: str) -> str:
    return text if text.isprintable() else cell(text, None, 0)
