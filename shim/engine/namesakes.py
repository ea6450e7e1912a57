"""Which table, view or macro a name means, where several have it or had it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.engine.catalog import macro_text
from shim.sql.common_tables import common_tables, meant_by, without_unused
from shim.sql.statement import Statement
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.engine.catalog import Catalog
    from shim.sql.arguments import MacroCall
    from shim.sql.sources import Source

_PLACE = """database_name, schema_name, database_name = system.main.current_database(),
    database_name = 'temp'
        OR (database_name = system.main.current_database() AND schema_name = system.main.current_schema())"""
_RELATIONS = f"""SELECT sql, {_PLACE}, system.main.lower(name) FROM (
        SELECT database_name, schema_name, view_name AS name, sql FROM system.main.duckdb_views() WHERE NOT internal
        UNION ALL SELECT database_name, schema_name, table_name, '' FROM system.main.duckdb_tables())
    WHERE system.main.lower(name) IN ({{}})"""
_MACROS = f"""SELECT macro_definition, parameters, {_PLACE} FROM system.main.duckdb_functions()
    WHERE NOT internal AND function_type = {{}} AND system.main.lower(function_name) = {{}}"""


class Entry(NamedTuple):
    """A table, a view or a macro of the catalog."""

    definition: str  # empty for a table
    database: str
    schema: str
    is_in_own_database: bool
    is_in_own_schema: bool  # the session's, where a name means what it does in the statement
    name: str = ""  # of a table or a view, in lower case


def relations_named(*names: str) -> str:
    """SQL for the entries of the tables and views that have these names."""
    return _RELATIONS.format(", ".join(map(literal, names)))


def meant_among(named: list[Entry], qualifiers: list[str], view: Entry | None) -> list[Entry]:
    """A temporary one comes first. Then a view takes the one beside it, and a statement the session's."""
    found = [each for each in named if qualifiers in _qualifiers_of(each)]
    if view:
        near = [each for each in found if each.database == view.database and (qualifiers or each.schema == view.schema)]
    else:
        near = [each for each in found if (each.is_in_own_database if qualifiers else each.is_in_own_schema)]
    return [each for each in found if each.database == "temp"] or near or found


def _qualifiers_of(entry: Entry) -> list[list[str]]:
    database, schema = entry.database.lower(), entry.schema.lower()
    qualifiers = [[], [schema], [database, schema]]
    return [*qualifiers, [database]] if schema == "main" else qualifiers


class Resolver:
    """Asks the catalog afresh for each source. Where it still cannot tell, it gives all that may be meant."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._homes: dict[Statement, Entry] = {}  # of the views that are in another schema than the session's

    def live_part(self, text: Statement) -> Statement:
        live = without_unused(text) if text.has("with") else text
        if text in self._homes:
            self._homes[live] = self._homes[text]
        return live

    def views(self, text: Statement, source: Source) -> list[Statement]:
        if meant_by(source, list(common_tables(text))):
            return []
        named = [Entry(*row) for row in self._catalog.ask(relations_named(source.name))]
        meant = meant_among(named, source.qualifiers, self._homes.get(text))
        views = {Statement(entry.definition): entry for entry in meant if entry.definition}
        self._homes |= {view: entry for view, entry in views.items() if not entry.is_in_own_schema}
        return list(views)

    def macros(self, text: Statement, call: MacroCall) -> list[Statement]:
        rows = self._catalog.ask(_MACROS.format("'table_macro'" if call.is_source else "'macro'", literal(call.name)))
        fitting = [row for row in rows if len(row[1]) == len(call.arguments)] or rows
        named = [Entry(macro_text(call.name, body, names, call.is_source), *place) for body, names, *place in fitting]
        return [Statement(entry.definition) for entry in meant_among(named, call.qualifiers, self._homes.get(text))]
