"""What we know of the catalog without binding anything: the sizes of tables, and the text of definitions.

Each list is read once, when a lookup of one name is not enough, and then follows the call's own statements.
"""

from __future__ import annotations

from shim.engine.lookups import Lookups
from shim.engine.startup import MEMORY
from shim.engine.versions import HAS_TRIGGERS
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, literal, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database, Row

    Definitions = dict[str, list[Statement]]

# Every definition that a name has had counts, until there are this many; then the list is read again.
MOST_REDEFINITIONS = 16
_FOREIGN = "SELECT 1 FROM system.main.duckdb_databases() WHERE type NOT IN ('duckdb', 'sqlite')"
_TABLES = "SELECT table_name, estimated_size, sql FROM system.main.duckdb_tables()"
_COLUMNS = """SELECT table_oid, column_name, data_type FROM system.main.duckdb_columns()
    WHERE NOT internal AND system.main.lower(table_name) = system.main.lower({}) ORDER BY column_index"""
_LISTINGS = {
    "view": "SELECT view_name, sql FROM system.main.duckdb_views() WHERE NOT internal",
    "trigger": "SELECT table_name, sql FROM system.main.duckdb_triggers()",
    "macro": """SELECT function_name, macro_definition, parameters, function_type = 'table_macro'
        FROM system.main.duckdb_functions() WHERE NOT internal""",
}
_BOUNDS = ("begin", "start", "rollback", "abort")  # of a transaction
_PLACE_SETTINGS = ("file_search_path", "home_directory")
# After these the lists may hold too much, which is safe, but not too little.
_ADD_NOTHING = frozenset(
    """analyze begin checkpoint comment commit deallocate detach drop end force install pragma prepare reset
    set start use vacuum""".split()
)


class Unknowable(Exception):
    """The catalog cannot be read now, or part of it is another system's, where listing is slow."""


def macro_text(name: str, body: str, parameters: list[str] | None, is_table: bool) -> str:
    """The engine lists a macro in parts."""
    declared = ", ".join(map(identifier, parameters or ()))
    return f"CREATE MACRO {identifier(name)}({declared}) AS {'TABLE ' * is_table}{body}"


class Catalog:
    """Names are in lower case and unqualified. Where several objects share one, all of them count."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lookups = Lookups()
        is_empty = database.path == MEMORY
        self._sizes: dict[str, int] | None = {} if is_empty else None
        self._listed: dict[str, Definitions] = {kind: {} for kind in _LISTINGS if is_empty}
        self._is_native: bool | None = True if is_empty else None
        self._new_macros: Definitions = {}  # those of this call, whatever became of them
        self._defaults: Definitions = {}
        self._prepared: dict[str, Statement] = {}
        self._places = ["", ""]  # the values of _PLACE_SETTINGS
        self.has_dropped = False  # a view or a macro, which the lists may still hold
        self._may_roll_back_schema = False  # and so bring back what the lists lack
        self.answers_on_schema: dict[str, list[Row]] = {}  # by their questions, until the schema may have changed
        self.is_seeded = False
        self.has_operator_macro = False  # such as "+", whose calls no text shows
        self.own_copies: dict[str, int] = {}  # the sizes of nameless files of ours, by their paths under /dev/fd

    def copy_for(self, database: Database) -> Catalog:
        """One that reads what it still lacks on another connection."""
        copy = Catalog(database)
        copy.__dict__.update(self.__dict__, _database=database, _listed=dict(self._listed))
        return copy

    def size(self, table: str) -> int | None:
        kind = self._lookups.kind_of(table, self._database) if self._sizes is None else None
        if kind in ("view", "none"):
            return None
        size = self._lookups.size_of(table, self._database) if kind else None
        return self._listed_sizes().get(table) if size is None else size

    def _listed_sizes(self) -> dict[str, int]:
        if self._sizes is None:
            sizes: dict[str, int] = {}
            for name, size, text in self.ask(_TABLES):
                # Another system's table has no size.
                sizes[name.lower()] = max(sizes.get(name.lower(), 0), size or 0)
                if "getenv" in (text or "").lower():
                    self._defaults[name.lower()] = [Statement(text)]
            self._sizes = sizes
        return self._sizes

    def columns(self, table: str) -> dict[str, str] | None:
        """With their types, as the session sees them now. None unless exactly one table or view has the name."""
        rows = self._database.look_up(_COLUMNS.format(literal(table))) or []
        return {name: kind for _, name, kind in rows} if len({row[0] for row in rows}) == 1 else None

    def texts_of(self, constant: str) -> list[str]:
        """The value of an expression that has no effect, if that is text or a list of texts."""
        if self._prepared and "$" in Statement(constant).tokens:
            return []  # it may be a parameter
        rows = self._database.look_up(f"SELECT TRY({constant}\n)")
        texts = [] if not rows else rows[0][0] if isinstance(rows[0][0], list) else [rows[0][0]]
        return texts if all(isinstance(text, str) for text in texts) else []

    def located(self, paths: list[str]) -> list[str]:
        """The names and patterns that these stand for in this session."""
        if not any(self._places):
            return paths
        from shim.engine.patterns import located

        return [found for path in paths for found in located(path, *self._places)]

    def getenv_defaults(self, table: str) -> list[Statement]:
        """The definition of a table, if it calls getenv."""
        self._listed_sizes()
        return self._defaults.get(table, [])

    def views(self, name: str) -> list[Statement]:
        if "view" not in self._listed and self._lookups.kind_of(name, self._database) in ("table", "none"):
            return []
        return self._definitions("view").get(name, [])

    def triggers(self) -> Definitions:
        """By the name of their table."""
        return self._definitions("trigger") if HAS_TRIGGERS else {}

    def macros(self, name: str, *, if_known: bool) -> list[Statement]:
        """Listing macros takes as long as a whole small call, so `if_known` does not ask for the stored ones."""
        is_known = if_known or "macro" in self._listed or self._lookups.is_no_macro(name, self._database)
        stored = self._listed.get("macro", {}) if is_known else self._definitions("macro")
        return stored.get(name, []) + self._new_macros.get(name, [])

    def prepared(self, statement: Statement) -> Statement | None:
        """The statement that an EXECUTE runs."""
        return self._prepared.get(statement.target_name) if statement.verb == "execute" else None

    def track(self, statement: Statement, rows_changed: int | None) -> None:
        """Follow a statement that has succeeded, and did more than read."""
        verb, name = statement.verb, statement.target_name
        self.is_seeded = self.is_seeded or statement.setting == "seed"
        self.has_dropped |= verb == "drop" and statement.has("view", "macro", "function", "schema")
        if statement.setting in _PLACE_SETTINGS:
            self._places = [self._database.setting(name) or "" for name in _PLACE_SETTINGS]
        if statement.is_query and verb != "call":
            return
        if verb in ("begin", "start"):
            self._may_roll_back_schema = False
        elif not statement.write_verb and verb not in ("rollback", "abort"):
            self._may_roll_back_schema = True
        keeps_schema = statement.write_verb or (verb in _BOUNDS and not self._may_roll_back_schema)
        if not keeps_schema or statement.copies_database:
            self.answers_on_schema = {}
        if verb == "prepare" and statement.body:
            self._prepared[name] = statement.body
        elif verb == "create":
            self._track_creation(statement, name, rows_changed)
        elif statement.write_verb and not statement.copies_database:
            self._track_write(statement, name, rows_changed)
        elif verb == "alter" and statement.word(1) in ("table", "view") and not statement.has("getenv"):
            self._track_renaming(statement)
        elif verb in ("rollback", "abort") and not self._may_roll_back_schema:
            pass
        elif verb not in _ADD_NOTHING or statement.setting == "import_database":
            self._sizes, self._listed, self._is_native = None, {}, None

    def _track_creation(self, statement: Statement, name: str, rows: int | None) -> None:
        kind = statement.creates
        if kind in ("macro", "function"):
            self.has_operator_macro |= not any(map(str.isalnum, name))
            self._new_macros.setdefault(name, []).append(statement)
            if len(self._new_macros[name]) > MOST_REDEFINITIONS:
                self._new_macros[name] = [statement]
                self._listed.pop("macro", None)
        elif kind == "view" and "view" in self._listed:
            self._listed["view"].setdefault(name, []).append(statement)
            if len(self._listed["view"][name]) > MOST_REDEFINITIONS:
                del self._listed["view"]
        elif kind == "trigger":
            self._listed.pop("trigger", None)
        elif kind == "table" and ("getenv" in statement.calls or statement.has("pivot")):
            self._sizes = None
        elif kind == "table" and self._sizes is not None:
            self._sizes[name] = max(self._sizes.get(name, 0), rows or 0)

    def _track_renaming(self, statement: Statement) -> None:
        words = statement.words
        if words[-3:-1] != ["rename", "to"]:
            return
        old, new = unquote(words[-4]), unquote(words[-1])
        if self._sizes and old in self._sizes:
            self._sizes[new] = max(self._sizes.get(new, 0), self._sizes[old])
        for definitions in (self._listed.get("view", {}), self._listed.get("trigger", {}), self._defaults):
            if old in definitions and old != new:
                definitions[new] = list(dict.fromkeys([*definitions.get(new, []), *definitions[old]]))
                self.has_dropped = True

    def _track_write(self, statement: Statement, name: str, rows: int | None) -> None:
        adds_rows = statement.write_verb in ("insert", "merge") or statement.has("from") > statement.has("to")
        if self._sizes is None or not adds_rows or statement.write_verb in ("delete", "update"):
            return
        if rows is not None and name in self._sizes:
            self._sizes[name] += rows
        elif statement.has("select", "from"):
            self._sizes = None

    def _definitions(self, kind: str) -> Definitions:
        if kind not in self._listed:
            found: Definitions = {}
            for name, text, *details in self.ask(_LISTINGS[kind]):
                definition = macro_text(name, text or "", *details) if details else text or ""
                found.setdefault(name.lower(), []).append(Statement(definition))
            self._listed[kind] = found
        return self._listed[kind]

    def ask(self, query: str) -> list[Row]:
        """A fixed question, which holds no text of the user's but a name."""
        if self._is_native is None:
            foreign = self._database.look_up(_FOREIGN)
            self._is_native = None if foreign is None else not foreign
        rows = self._database.look_up(query) if self._is_native else None
        if rows is None:
            raise Unknowable
        return rows
