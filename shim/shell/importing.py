"""`.import`: the statement that the real CLI runs for it, from 1.5 on."""

from __future__ import annotations

from shim.script.commands import import_arguments
from shim.sql.sources import Import
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database

_FORMATS = {"parquet": "parquet", "json": "json", "jsonl": "json", "ndjson": "json", "avro": "avro", "xlsx": "xlsx"}
# The CLI looks in the schema `main` only, whichever is in use.
_TABLES = """SELECT table_name FROM system.main.duckdb_tables() WHERE schema_name = 'main'
    AND (database_name = system.main.current_database() OR system.main.in_search_path(database_name, schema_name))"""


def import_statement(database: Database, arguments: list[str]) -> Statement:
    """Creates the table, or adds to it."""
    (path, table), file_format, options = import_arguments(arguments)
    file_format = file_format or _format_of(path)
    listed = "".join(f", {identifier(name)}={literal(value)}" for name, value in options.items())
    target = f"INSERT INTO {identifier(table)}" if _exists(database, table) else f"CREATE TABLE {identifier(table)} AS"
    start = f"{target} SELECT * FROM read_{file_format}({literal(path)}{listed}"
    if file_format == "csv" and "ignore_errors" not in options:
        return Import(f"{start}, ignore_errors=true)")
    return Statement(f"{start})")


def _format_of(path: str) -> str:
    uncompressed = path.removesuffix(".gz") if path.endswith(".gz") else path.removesuffix(".zst")
    return next((name for suffix, name in _FORMATS.items() if uncompressed.endswith(f".{suffix}")), "csv")


def _exists(database: Database, table: str) -> bool:
    folded = table.encode(errors="replace").lower()  # only ASCII letters have no case in a name
    return any(name.encode().lower() == folded for (name,) in database.look_up(_TABLES) or ())
