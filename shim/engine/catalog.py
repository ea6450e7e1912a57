"""What we know of the catalog without binding anything: the sizes of tables, and the text of definitions."""

from __future__ import annotations

from shim.engine.database import MEMORY
from shim.engine.versions import HAS_TRIGGERS
from shim.sql import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database, Row
    from shim.sql import Statement

# Sizes are read again once this many rows have been written, which keeps a long script linear.
SIZE_SLACK = 1000
_KEEP_DEFINITIONS = frozenset("begin start commit end drop set reset use prepare execute explain".split())

_FOREIGN = "SELECT 1 FROM system.main.duckdb_databases() WHERE type <> 'duckdb'"
_TABLES = "SELECT table_name, estimated_size, sql FROM system.main.duckdb_tables()"
_VIEWS = "SELECT view_name, sql FROM system.main.duckdb_views() WHERE NOT internal"
_TRIGGERS = "SELECT table_name, sql FROM system.main.duckdb_triggers()"
_MACROS = "SELECT function_name, macro_definition FROM system.main.duckdb_functions() WHERE NOT internal"


class Unknowable(Exception):
    """The catalog cannot be read now, or part of it is another system's, where listing is slow."""


class Catalog:
    """Names are in lower case and unqualified. Where several objects share one, all of them count."""

    def __init__(self, database: Database) -> None:
        self._database = database
        is_empty = database.path == MEMORY
        self._sizes: dict[str, int] | None = {} if is_empty else None
        self._views: dict[str, list[str]] | None = {} if is_empty else None
        self._macros: dict[str, list[str]] | None = {} if is_empty else None
        self._triggers: dict[str, list[str]] | None = {} if is_empty else None
        self._is_native: bool | None = True if is_empty else None
        self._new_macros: dict[str, list[str]] = {}  # those of this call, whatever became of them
        self._defaults: dict[str, str] = {}
        self.is_seeded = False
        self.rows_written = 0  # since the sizes were read

    def size(self, table: str) -> int | None:
        if self._sizes is None:
            sizes: dict[str, int] = {}
            for name, size, text in self._ask(_TABLES):
                sizes[name.lower()] = max(sizes.get(name.lower(), 0), size or 0)
                if "getenv" in text.lower():
                    self._defaults[name.lower()] = text
            self._sizes, self.rows_written = sizes, 0
        return self._sizes[table] + self.rows_written if table in self._sizes else None

    def getenv_defaults(self, table: str) -> str:
        """The definition of a table, if it calls getenv."""
        self.size(table)
        return self._defaults.get(table, "")

    def views(self, name: str) -> list[str]:
        if self._views is None:
            self._views = self._definitions(_VIEWS)
        return self._views.get(name, [])

    def triggers(self) -> dict[str, list[str]]:
        """By the name of their table."""
        if self._triggers is None:
            self._triggers = self._definitions(_TRIGGERS) if HAS_TRIGGERS else {}
        return self._triggers

    def macros(self, name: str, *, if_known: bool) -> list[str]:
        """Listing macros takes as long as a whole small call, so `if_known` does not ask for the stored ones."""
        if self._macros is None and not if_known:
            self._macros = self._definitions(_MACROS)
        return (self._macros or {}).get(name, []) + self._new_macros.get(name, [])

    def track(self, statement: Statement, rows_written: int | None) -> None:
        verb = statement.verb
        self.rows_written += rows_written or 0
        if verb == "create":
            kind = statement.creates if statement.mentions("view", "macro", "function", "trigger") else ""
            if kind == "view":
                self._views = None
            if kind == "trigger":
                self._triggers = None
            if kind in ("macro", "function") and "(" in statement.words:
                bracket = statement.words.index("(")
                name, body = unquote(statement.words[bracket - 1]), " ".join(statement.tokens[bracket:])
                self._new_macros.setdefault(name, []).append(body)
            if statement.mentions("getenv", "pivot"):
                self._sizes = None
        elif verb == "alter":
            self._sizes = self._views = self._triggers = None
        elif not _leaves_definitions(statement):
            self._sizes = self._views = self._macros = self._triggers = self._is_native = None
        # The engine leaves uncommitted rows out of its sizes.
        if self.rows_written > SIZE_SLACK and not self._database.in_transaction:
            self._sizes = None

    def _definitions(self, query: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, text in self._ask(query):
            found.setdefault(name.lower(), []).append(text or "")
        return found

    def _ask(self, query: str) -> list[Row]:
        if self._is_native is None:
            foreign = self._database.look_up(_FOREIGN)
            self._is_native = None if foreign is None else not foreign
        rows = self._database.look_up(query) if self._is_native else None
        if rows is None:
            raise Unknowable
        return rows


def _leaves_definitions(statement: Statement) -> bool:
    copies_database = statement.verb == "copy" and statement.words[1:3] == ["from", "database"]
    return statement.verb in _KEEP_DEFINITIONS or (bool(statement.write_verb) and not copies_database)
