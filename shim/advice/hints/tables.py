"""Hints for a table or a file that is not there."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.advice.lost_tables import was_lost
from shim.engine.listings import schema_paths
from shim.engine.patterns import is_pattern
from shim.engine.startup import MEMORY
from shim.sql.clauses import text_between
from shim.sql.common_tables import common_tables
from shim.sql.tokens import literal, unquote
from shim.values.near_names import listed, only_slip, similar_name
from shim.values.showing import some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case
    from shim.advice.subject import Context

MOST_TABLES = 300  # among more, the engine's own guess is as good as ours, and has been made already
MOST_LISTED = 12
_DATA_FILES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson")
_TABLES = f"""
    SELECT database_name, schema_name, table_name, schema_oid, current_database(), current_schema() FROM (
        SELECT database_name, schema_name, table_name, schema_oid FROM system.main.duckdb_tables() UNION ALL
        SELECT database_name, schema_name, view_name, schema_oid FROM system.main.duckdb_views() WHERE NOT internal
        LIMIT {MOST_TABLES + 1}) ORDER BY ALL
"""
_CATALOGS = {
    **dict.fromkeys(("user_tables", "all_tables", "dba_tables", "tables", "table"), "information_schema.tables"),
    **dict.fromkeys(("user_tab_columns", "all_tab_columns", "columns", "column"), "information_schema.columns"),
}
_DESTROY = frozenset({"delete", "truncate", "drop", "update", "alter", "merge"})


class _Crowding:
    """Remembers that a database has too many tables to list, since finding that out is slow."""

    def __init__(self, context: Context) -> None:
        self.is_crowded = False


def tables_of(case: Case) -> dict[str, str] | None:
    """The name of each table and view, by the shortest path that reaches it. None if there are too many."""
    known = case.subject.context.once(_Crowding)
    rows = [] if known.is_crowded else case.probe.rows(_TABLES, vetted=True)
    if known.is_crowded or len(rows) > MOST_TABLES:
        known.is_crowded = True
        return None
    is_plain = all(row[:2] == row[4:] for row in rows)
    nested = {} if is_plain else schema_paths(case.probe.rows)
    tables = {}
    for database, schema, table, schema_id, this_database, this_schema in rows:
        path = nested.get(schema_id, [schema])
        if database not in (this_database, "temp"):
            path = [database] if path == ["main"] else [database, *path]
        elif path == [this_schema]:
            path = []
        tables[".".join(map(case.quote, [*path, table]))] = table
    return tables


def unknown_table(case: Case) -> Iterator[Fix]:
    said = case.says(r'Table with name "?(.+?)"? does not exist|(?:Catalog|Schema with name) "?(.+?)"? does not exist')
    missing = (said[1] or said[2]) if said else ""
    index = case.find(missing) or case.find(missing.rpartition(".")[2])
    if not said or index is None:
        return
    first, last = case.statement.dotted(index)
    name, statement = unquote(case.tokens[last]), case.statement
    if name.lower() == "dual" and case.word(first - 1) == "from":
        yield case.replace(first - 1, last, "")
    if case.tokens[last].startswith("'"):
        yield from _similar_files(case, last, last, name)
    if statement.creates and index < last and statement.target == (first, last):
        yield Fix(f"run CREATE SCHEMA {case.tokens[index]} first")
    if name.lower() in (table.name for table in common_tables(statement)):
        yield Fix("a WITH query sees only those before it, and itself only after WITH RECURSIVE")
    tables = tables_of(case)
    places = _places_like(name, tables or {})
    # The engine's guess may be in a system catalog, which we do not list. It leaves out a schema that was typed.
    if not places and (guess := case.says(r'Did you mean "((?:.+\.)?)(.+)"\?')):
        schema = guess[1] or text_between(statement, first, last)
        places = _places_like(name, {schema + guess[2]: guess[2]})
    if len(places) > 1:
        yield Fix(f"it is in several places: {listed(places, name)}")
    elif places and _DESTROY.isdisjoint((statement.verb, statement.write_verb)):  # where a wrong guess costs no data
        yield case.replace_all(first, last, places[0])
    if was_lost(case.subject.context.conversation, name):
        yield Fix(
            f"{name} was made in memory by an earlier call, and went with it: name a database file to keep tables"
        )
    if name.lower() in _CATALOGS:
        yield Fix(f"the catalog is in {_CATALOGS[name.lower()]}; SHOW ALL TABLES lists tables with their columns")
    files = _files(case, "*")
    for file in files:
        if file.lower().endswith(_DATA_FILES) and os.path.splitext(file)[0].lower() == name.lower():
            yield case.replace(first, last, literal(file), "a file, not a table")
    yield from _what_there_is(case, name, tables, files)


def _places_like(name: str, tables: dict[str, str]) -> list[str]:
    near = only_slip(name, tables.values())
    return [path for path, table in tables.items() if near and table.lower() == near.lower()]


def _what_there_is(case: Case, name: str, tables: dict[str, str] | None, files: list[str]) -> Iterator[Fix]:
    path = case.subject.context.database_path
    look = f"duckdb-shim look {shlex.quote(os.path.relpath(path))}" if os.path.isfile(path) else ""
    if tables:
        if_exists = "DROP … IF EXISTS passes over a missing one; " if case.statement.verb == "drop" else ""
        rest = f"; {look} shows all" if look and len(tables) > MOST_LISTED else ""
        yield Fix(f"{if_exists}tables: {listed(tables, name, MOST_LISTED)}{rest}")
    elif tables is None and look:
        yield Fix(f"{look} --match WORD finds tables and columns")
    elif tables is not None and path == MEMORY:
        if databases := [file for file in files if file.endswith((".duckdb", ".db", ".ddb"))]:
            yield Fix(f"no database file was named, so this one is empty; here are: {listed(databases, name)}")
        elif any(file.lower().endswith(_DATA_FILES) for file in files):
            yield Fix("there are no tables; duckdb-shim look shows the files here, and how to read them")


def unknown_file(case: Case) -> Iterator[Fix]:
    if said := case.says(r'No files found that match the pattern "(.*)"'):
        index = case.find(said[1])
        if index is not None:
            yield from _similar_files(case, index, index, said[1])
        elif said[1] in case.code:
            yield from _similar_files(case, *case.statement.dotted(case.token_at(case.code.index(said[1]))), said[1])


def _similar_files(case: Case, first: int, last: int, path: str) -> Iterator[Fix]:
    folder, name = os.path.split(path)
    if "://" in path:
        return
    beside = _files(case, os.path.join(folder, "*"))
    if is_pattern(path):
        if nearby := beside or _files(case, f"*/{name}") or _files(case, f"*/*/{name}"):
            yield Fix(f"files: {listed(nearby, name)}")
        return
    endings = {os.path.splitext(file)[1] for file in _files(case, os.path.join(path, "*"))} & set(_DATA_FILES)
    if len(endings) == 1:
        yield case.replace_all(first, last, literal(os.path.join(path, f"*{endings.pop()}")), "it is a folder")
    near = similar_name(name, list(map(os.path.basename, beside)))
    elsewhere = (_files(case, pattern) for pattern in (name, f"*/{name}", f"*/*/{name}", f"../{name}"))
    found = [os.path.join(folder, near)] if near else next(filter(None, elsewhere), [])
    if len(found) == 1:
        yield case.replace_all(first, last, literal(found[0]))
    elif found := found or [file for file in beside if file.lower().endswith(_DATA_FILES)]:
        yield Fix(f"files: {listed(found, name)}")


def folder_of_a_copy(case: Case) -> Iterator[Fix]:
    if (said := case.says(r'Cannot open file "(.+)/[^/]+": No such file')) and case.statement.verb == "copy":
        yield Fix(f"COPY makes no folder: create {said[1]} first, with mkdir")
    if said := case.says(r'Directory "(.+)" is not empty'):
        files = [os.path.relpath(file, said[1]) for file in _files(case, os.path.join(said[1], "**"))]
        held = f": {some(sorted(files, key=lambda file: file.count('/')), 3)}" if files else ""
        yield Fix(f"name a new folder, or add files with APPEND; OVERWRITE deletes all that is in it{held}")


def _files(case: Case, pattern: str) -> list[str]:
    """Listed by the engine, so that we see no more than it may."""
    return [file.removeprefix("./") for (file,) in case.probe.ask(f"FROM glob({literal(pattern)}) LIMIT 5000") or ()]


RULES = [unknown_table, unknown_file, folder_of_a_copy]
