"""Hints for a table or a file that is not there."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shim.advice.checks.work_lost import was_lost
from shim.advice.hints.case import Case, Fix
from shim.advice.names import listed, only_slip, similar_name
from shim.engine.listings import schema_paths
from shim.engine.patterns import is_pattern
from shim.sql.tokens import literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

_DATA_FILES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson")
_TABLES = """
    SELECT database_name, schema_name, table_name, schema_oid FROM duckdb_tables() UNION ALL
    SELECT database_name, schema_name, view_name, schema_oid FROM duckdb_views() WHERE NOT internal ORDER BY ALL
"""
_CATALOGS = {
    **dict.fromkeys(("user_tables", "all_tables", "dba_tables", "tables", "table"), "information_schema.tables"),
    **dict.fromkeys(("user_tab_columns", "all_tab_columns", "columns", "column"), "information_schema.columns"),
}
_DESTROY = frozenset({"delete", "truncate", "drop", "update", "alter", "merge"})


def unknown_table(case: Case) -> Iterator[Fix]:
    said = case.says(
        r'Table with name "?(.+?)"? does not exist|Catalog "(.+)" does not exist|Schema with name (.+) does not'
    )
    missing = next(filter(None, said.groups())) if said else ""
    index = case.find(missing) if missing else None
    index = case.find(missing.rpartition(".")[2]) if index is None and missing else index
    if index is None:
        return
    first, last = case.statement.dotted(index)
    name = unquote(case.tokens[last])
    if name.lower() == "dual" and case.word(first - 1) == "from":
        yield case.replace(first - 1, last, "")
    if case.tokens[last].startswith("'"):
        yield from _similar_files(case, last, last, name)

    if case.word(0) == "create" and index < last and case.statement.target == (first, last):
        yield Fix(f"run CREATE SCHEMA {case.tokens[index]} first")

    here = next(iter(case.ask("SELECT current_database(), current_schema()")), ("", ""))
    tables: dict[str, str] = {}
    nested = schema_paths(case.ask)
    for database, schema, table, schema_id in case.ask(_TABLES):
        inside = nested.get(schema_id, [schema])
        path = [database, *inside] if database not in (here[0], "temp") else inside if inside != [here[1]] else []
        tables[".".join(map(case.quote, [*(path[:1] if path[1:] == ["main"] else path), table]))] = table
    exact = [path for path, table in tables.items() if table.lower() == name.lower()]
    if len(exact) > 1:
        yield Fix(f"it is in several places: {listed(exact, name)}")
    near = only_slip(name, list(tables.values())) or ""
    statement = case.statement
    if _DESTROY.isdisjoint((statement.verb, statement.write_verb)):  # where a wrong guess costs no data
        for found in (path for path, table in tables.items() if table.lower() == near.lower()):
            yield case.replace_all(first, last, found)
    if was_lost(case.conversation, name.lower()):
        yield Fix(
            f"{name} was made in memory by an earlier call, and went with it: name a database file to keep tables"
        )
    if name.lower() in _CATALOGS:
        yield Fix(f"the catalog is in {_CATALOGS[name.lower()]}; SHOW ALL TABLES lists tables with their columns")
    if name.lower() in (
        case.word(at - 1) for at, word in enumerate(case.words) if word == "as" and case.word(at + 1) == "("
    ):
        yield Fix("a WITH query sees only those before it, and itself only after WITH RECURSIVE")
    files = _files(case, "*")
    for file in files:
        if file.lower().endswith(_DATA_FILES) and os.path.splitext(file)[0].lower() == name.lower():
            yield case.replace(first, last, literal(file), "a file, not a table")
    databases = [file for file in files if file.endswith((".duckdb", ".db", ".ddb"))]
    if case.word(0) == "drop":
        yield Fix(
            "DROP … IF EXISTS passes over a missing one" + (f"; tables: {listed(tables, name)}" if tables else "")
        )
    elif tables:
        yield Fix(f"tables: {listed(tables, name)}")
    elif databases and here[0] == "memory":
        yield Fix(f"no database file was named, so this one is empty; here are: {listed(databases, name)}")


def unknown_file(case: Case) -> Iterator[Fix]:
    if said := case.says(r'No files found that match the pattern "(.*)"'):
        index = case.find(said[1])
        if index is not None:
            yield from _similar_files(case, index, index, said[1])
        elif bare := re.search(re.escape(said[1]), case.code):
            first = case.token_at(bare.start())
            yield from _similar_files(case, *case.statement.dotted(first), said[1])


def _similar_files(case: Case, first: int, last: int, path: str) -> Iterator[Fix]:
    folder, name = os.path.split(path)
    if "://" in path:
        return
    if is_pattern(path):
        nearby = _files(case, os.path.join(folder, "*")) or _files(case, f"*/{name}") or _files(case, f"*/*/{name}")
        yield from [Fix(f"files: {listed(nearby, name)}")] if nearby else []
        return
    endings = {os.path.splitext(file)[1] for file in _files(case, os.path.join(path, "*"))} & set(_DATA_FILES)
    if len(endings) == 1:
        yield case.replace_all(first, last, literal(os.path.join(path, f"*{endings.pop()}")), "it is a folder")
    names = [os.path.basename(file) for file in _files(case, os.path.join(folder, "*"))]
    near = similar_name(name, names)
    found = [os.path.join(folder, near)] if near else []
    for pattern in (name, f"*/{name}", f"*/*/{name}", f"../{name}") if not found else ():
        found = found or _files(case, pattern)
    if len(found) == 1:
        yield case.replace_all(first, last, literal(found[0]))
    elif found or (found := [os.path.join(folder, each) for each in names if each.lower().endswith(_DATA_FILES)]):
        yield Fix(f"files: {listed(found, name)}")


def _files(case: Case, pattern: str) -> list[str]:
    """Listed by the engine, so that we see no more than it may."""
    return [file.removeprefix("./") for (file,) in case.ask(f"FROM glob({literal(pattern)}) LIMIT 5000")]


RULES = [unknown_table, unknown_file]
