"""Find in the catalog what a statement is about to change, and the file that holds it."""

from __future__ import annotations

import os

from shim.sql.tokens import identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.undo.damage import Damage

_WRITABLE = """SELECT database_name, path, type, encrypted FROM system.main.duckdb_databases()
    WHERE NOT readonly AND path IS NOT NULL"""
# For each kind of thing: the function that lists it, and the columns with its name and its definition.
_LISTINGS = {
    "table": ("tables", "table_name", "sql"),
    "view": ("views", "view_name", "sql"),
    "index": ("indexes", "index_name", "sql"),
    "sequence": ("sequences", "sequence_name", "sql"),
    "macro": ("functions", "function_name", "NULL"),
    "function": ("functions", "function_name", "NULL"),
    "type": ("types", "type_name", "NULL"),
    "schema": ("schemas", "schema_name", "NULL"),
}


class DatabaseFile:
    """A database that the session may write to, and that outlasts it."""

    def __init__(self, name: str, path: str, system: str, is_encrypted: bool) -> None:
        self.name = name
        self.listed_path = path
        self.path = os.path.realpath(path) if os.path.isfile(path) else ""  # empty for a server
        self.is_encrypted = is_encrypted
        self.can_be_kept_in_part = system == "duckdb" and not is_encrypted


class Stored:
    """A table, a view or another entry of the catalog."""

    def __init__(
        self,
        kind: str,
        database: str,
        schema: str,
        name: str,
        definition: str | None,
        comment: str | None,
        in_path: bool,
    ) -> None:
        self.kind = kind
        self.database = database
        self.schema = schema
        self.name = name
        self.definition = definition or ""
        self.comment = comment
        self.is_in_search_path = in_path
        self.name_in_file = f"{identifier(schema)}.{identifier(name)}"
        self.full_name = f"{identifier(database)}.{self.name_in_file}"

    @property
    def condition(self) -> str:
        """Picks this table's rows from a list of the catalog."""
        names = {"database_name": self.database, "schema_name": self.schema, "table_name": self.name}
        return " AND ".join(f"{column} = {literal(name)}" for column, name in names.items())


def writable_files(database: Database, known: dict[str, DatabaseFile]) -> dict[str, DatabaseFile]:
    """By their names. Those that are `known` stay as they are, since a relative path does not outlast `.cd`."""
    rows = database.look_up(_WRITABLE)
    if rows is None:
        return known
    by_listing = {(file.name, file.listed_path): file for file in known.values()}
    return {name: by_listing.get((name, path)) or DatabaseFile(name, path, *rest) for name, path, *rest in rows if path}


def namesakes(damage: Damage, database: Database) -> list[Stored] | None:
    """All that has the name, in any schema. None where the catalog cannot tell."""
    if not damage.name or damage.kind not in _LISTINGS:
        return None
    listing, name, definition = _LISTINGS[damage.kind]
    wanted = literal(damage.name[-1])
    rows = database.look_up(
        f"""SELECT DISTINCT database_name, schema_name, {name}, {definition}, comment,
            system.main.in_search_path(database_name, schema_name)
        FROM system.main.duckdb_{listing}() WHERE system.main.lower({name}) = system.main.lower({wanted})"""
    )
    return None if rows is None else [Stored(damage.kind, *row) for row in rows]


def meant(damage: Damage, found: list[Stored]) -> list[Stored]:
    """Those of the namesakes that the statement may mean. In doubt, all of them."""
    qualifiers = damage.name[:-1]
    if qualifiers:
        fitting = [each for each in found if _fits(qualifiers, each)]
    else:
        temporary = [each for each in found if each.database == "temp"]
        stored = [each for each in found if each.is_in_search_path and each not in temporary]
        fitting = stored if damage.verb == "replace" else temporary or stored
    is_sure = damage.kind != "schema" and len(qualifiers) < 2
    return fitting if fitting or is_sure else found


def _fits(qualifiers: list[str], stored: Stored) -> bool:
    database, schema = stored.database.lower(), stored.schema.lower()
    if len(qualifiers) == 1:
        return qualifiers[0] in (database, schema)
    return qualifiers[-1] == schema and (qualifiers[0] == database or len(qualifiers) > 2)
