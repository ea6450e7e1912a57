"""Ask the catalog about one name. A first listing takes 12 ms for tables and views, and 30 ms for macros.

An answer only stands where a name can mean but one thing: in a database with one schema, while the call has only read.
"""

from __future__ import annotations

from shim.base.failure import Failure
from shim.engine.errors import ENGINE_ERRORS
from shim.engine.versions import TELLS_KIND_OF_TABLE
from shim.sql.tokens import identifier

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database

MOST_NAMES = 16  # after these, a listing is quicker
_OTHER_PLACES = """SELECT 1 FROM system.main.duckdb_databases() WHERE type <> 'duckdb'
    UNION ALL SELECT 1 FROM system.main.duckdb_schemas() WHERE NOT internal"""


class Lookups:
    """Where one says no, or None, the list has to be read."""

    def __init__(self) -> None:
        self._has_one_schema: bool | None = None
        self._sizes: dict[str, int] = {}
        self._no_macros: set[str] = set()

    def kind_of(self, name: str, database: Database) -> str | None:
        """`table`, `view` or `none`."""
        try:
            may_ask = TELLS_KIND_OF_TABLE and self._may_look_up(name, database)
            return database.connection._table_kind(name) if may_ask else None
        except ENGINE_ERRORS:
            return None

    def size_of(self, table: str, database: Database) -> int | None:
        """For a name that is a table's."""
        if table not in self._sizes and len(self._sizes) < MOST_NAMES:
            plan = str(database.look_up(f"EXPLAIN (FORMAT json) SELECT 1 FROM {identifier(table)}"))
            rows = plan.rpartition('"Estimated Cardinality": "')[2].partition('"')[0]
            if rows.isdecimal():
                self._sizes[table] = int(rows)
        return self._sizes.get(table)

    def is_no_macro(self, name: str, database: Database) -> bool:
        if not self._may_look_up(name, database):
            return False
        is_new = name not in self._no_macros and len(self._no_macros) < MOST_NAMES
        if is_new and all(_cannot_be_dropped(kind, name, database) for kind in ("MACRO", "MACRO TABLE")):
            self._no_macros.add(name)
        return name in self._no_macros

    def _may_look_up(self, name: str, database: Database) -> bool:
        # Python has put the name in lower case, which the engine does for ASCII alone.
        if not database.has_only_read or not name.isascii():
            return False
        if self._has_one_schema is None:
            self._has_one_schema = database.look_up(_OTHER_PLACES) == []
        return self._has_one_schema


def _cannot_be_dropped(kind: str, name: str, database: Database) -> bool:
    """Whether the engine, asked only for the plan of that, says that it is built in or missing."""
    try:
        database.fetch(f"EXPLAIN DROP {kind} {identifier(name)}")
    except Failure as failure:
        reasons = ("Cannot drop internal catalog entry", f"Macro Function with name {name} does not exist")
        return failure.kind == "Catalog" and failure.message.removeprefix("Table ").startswith(reasons)
    return False
