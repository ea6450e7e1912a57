"""Hints for names that do not resolve: columns, tables, files, functions and options."""

from __future__ import annotations

import difflib
import os
import re
from typing import TYPE_CHECKING, Any

from shim.advice.case import Case, Fix
from shim.advice.files import closest, is_slip, letters, similar_name
from shim.engine.database import MEMORY
from shim.shell.listings import schema_paths
from shim.sql import Statement, identifier, is_name, literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

LIST_CHARACTERS = 350
_MISSING_COLUMN = (
    r'Referenced column "?(.+?)"? (?:was )?not found|does not have a column (?:named|with name) "(.+)"'
    r'|Referenced update column (.+) not found|Could not find key "(.+)" in'
    r'|Column "(.+)" does not exist on|Referenced table "(.+)" not found'
    r'|Column "(.+)" in \w+ list not found'
)
_BEFORE_A_VALUE = frozenset({"=", ">", "<", "like", "ilike", "then", "else", "when", "|", "between", "and", "date"})
_DATA_FILES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson")
_OPTIONS_OF_OTHERS = {
    **dict.fromkeys(("na_values", "null_values", "na", "null", "nullvalue", "null_value"), "nullstr"),
    **dict.fromkeys(("skiprows", "skip_rows", "skip_header"), "skip"),
    **dict.fromkeys(("has_header", "headers"), "header"),
    **{"separator": "delim", "dtype": "types", "decimal": "decimal_separator", "quotechar": "quote"},
}
_TABLES = """
    SELECT database_name, schema_name, table_name, schema_oid FROM duckdb_tables() UNION ALL
    SELECT database_name, schema_name, view_name, schema_oid FROM duckdb_views() WHERE NOT internal ORDER BY ALL
"""
_DESTROY = frozenset({"delete", "truncate", "drop", "update", "alter", "merge"})


def name_that_needs_quotes(case: Case) -> Iterator[Fix]:
    """A column called `http.status`, `Order ID` or `order`, typed bare."""
    if case.at is None or not (case.failure.kind in ("Parser", "Catalog") or case.says(_MISSING_COLUMN)):
        return
    near = range(max(case.at - 3, 0), min(case.at + 1, len(case.tokens)))
    for name in sorted(case.columns(case.at), key=len, reverse=True):
        for first in reversed(near) if case.quote(name) != name else ():
            start = case.tokens[first].start
            last = next(
                (at for at in range(first, len(case.tokens)) if case.tokens[at].end >= start + len(name)), first
            )
            if case.span(first, last).lower() == name.lower() and last >= case.at - 1:
                if first < last:
                    yield case.replace_tokens(first, last, identifier(name))
                else:  # a keyword, which elsewhere in the statement may be just that
                    yield case.replace(start, start + len(name), identifier(name), "a keyword")


def unknown_column(case: Case) -> Iterator[Fix]:
    said = case.says(_MISSING_COLUMN)
    index = case.find(next(filter(None, said.groups()))) if said else None
    if index is None:
        return
    first, last = case.dotted(index)
    name = unquote(case.tokens[last].text)
    qualifier = case.span(first, last - 2) if index == last > first else ""
    columns = case.columns(index, qualifier) or case.columns(index)

    for path in _nested_paths(columns, name):
        yield case.replace_tokens(first, last, ".".join(filter(None, [qualifier, *map(case.quote, path)])))
    for column in (column for column, kind in columns.items() if str(kind) == "JSON" and first == last):
        value = f"({case.quote(column)} ->> {literal(name)})"
        if case.sample(index, value):
            yield case.replace_tokens(index, index, value)
    if index < last:
        yield from _other_qualifier(case, index, first, last)
    is_quoted = first == last and case.tokens[index].text.startswith('"')
    could_be_value = is_quoted and _could_be_a_value(case, index)
    near = _only_slip(name, [column for column in columns if column.lower() != name.lower()]) if index == last else None
    if near and could_be_value and letters(near) != letters(name):
        yield Fix(f"double quotes name a column: write {literal(name)} for text, or {case.quote(near)} for that column")
    if near:
        yield case.replace_tokens(last, last, case.quote(near))
    if could_be_value or (is_quoted and case.says("FROM clause is missing")):
        yield case.replace_tokens(index, index, literal(name), "double quotes name a column")
    if columns:
        which = f"columns of {qualifier}" if qualifier else "columns"
        yield Fix(f"{which}: {_listed(map(case.quote, columns), name)}")


def _other_qualifier(case: Case, index: int, first: int, last: int) -> Iterator[Fix]:
    """For `orders.id` where no table goes by that name."""
    words, table, column = [token.word for token in case.tokens], case.word(index), case.word(last)
    uses = [at for at, word in enumerate(words) if word == table and case.word(at + 1) != "."]
    if len(uses) == 1:
        alias = uses[0] + 1 + (case.word(uses[0] + 1) == "as")
        if alias < len(words) and is_name(words[alias]):
            yield case.replace_tokens(first, last, f"{case.tokens[alias].text}.{case.tokens[last].text}", "its alias")
    # Bare, the name could bind to another table than was meant, and compare a column with itself.
    qualifiers = {words[at - 2] for at, word in enumerate(words) if word == column and case.word(at - 1) == "."}
    has_subquery = any(token.depth and token.word in ("select", "from") for token in case.tokens)
    if qualifiers == {table} and not has_subquery and unquote(column) in map(str.lower, case.columns(index)):
        why = f"no table here is called {case.tokens[index].text}"
        yield case.replace_tokens(first, last, case.tokens[last].text, why)


def _only_slip(name: str, names: list[str]) -> str | None:
    near = [each for each in names if letters(each) == letters(name)] or [each for each in names if is_slip(name, each)]
    return near[0] if len(set(map(str.lower, near))) == 1 else None


def _could_be_a_value(case: Case, index: int) -> bool:
    """After an operator, or later than first in a list of values or arguments."""
    depth = case.tokens[index].depth
    opening = next((at for at in reversed(range(index)) if case.tokens[at].depth < depth), None)
    before = case.word(index - 1)
    if opening is not None and case.word(opening + 1) != "select" and before in ("(", "[", ","):
        return before != "(" or case.word(opening - 1) in ("in", "values", ",", "date_trunc", "date_part", "date_diff")
    return before in _BEFORE_A_VALUE - {"when", "and"} or (before == "and" and case.word(index - 3) == "between")


def _nested_paths(columns: dict[str, Any], name: str, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for column, kind in columns.items():
        if prefix and column.lower() == name.lower():
            yield (*prefix, column)
        if kind.id == "struct":
            yield from _nested_paths(dict(kind.children), name, (*prefix, column))


def unknown_table(case: Case) -> Iterator[Fix]:
    said = case.says(
        r'Table with name "?(.+?)"? does not exist|Catalog "(.+)" does not exist|Schema with name (.+) does not'
    )
    missing = next(filter(None, said.groups())) if said else ""
    index = case.find(missing) if missing else None
    index = case.find(missing.rpartition(".")[2]) if index is None and missing else index
    if index is None:
        return
    first, last = case.dotted(index)
    name = unquote(case.tokens[last].text)
    if name.lower() == "dual" and case.word(first - 1) == "from":
        yield case.replace(case.tokens[first - 1].start, case.tokens[last].end, "")
    if case.tokens[last].text.startswith("'"):
        yield from _similar_files(case, last, last, name)

    here = next(iter(case.ask("SELECT current_database(), current_schema()")), ("", ""))
    tables: dict[str, str] = {}
    nested = schema_paths(case.database)
    for database, schema, table, schema_id in case.ask(_TABLES):
        inside = nested.get(schema_id, [schema])
        path = [database, *inside] if database not in (here[0], "temp") else inside if inside != [here[1]] else []
        tables[".".join(map(case.quote, [*(path[:1] if path[1:] == ["main"] else path), table]))] = table
    exact = [path for path, table in tables.items() if table.lower() == name.lower()]
    if len(exact) > 1:
        yield Fix(f"it is in several places: {_listed(exact, name)}")
    near = _only_slip(name, list(tables.values())) or ""
    statement = Statement(case.text)
    if _DESTROY.isdisjoint((statement.verb, statement.write_verb)):  # where a wrong guess costs no data
        for found in (path for path, table in tables.items() if table.lower() == near.lower()):
            yield case.replace_tokens(first, last, found)
    files = _files(case, "*")
    for file in files:
        if file.lower().endswith(_DATA_FILES) and os.path.splitext(file)[0].lower() == name.lower():
            yield case.replace(case.tokens[first].start, case.tokens[last].end, literal(file), "a file, not a table")
    databases = [file for file in files if file.endswith((".duckdb", ".db", ".ddb"))]
    if tables:
        yield Fix(f"tables: {_listed(tables, name)}")
    elif databases and case.database.path == MEMORY:
        yield Fix(f"no database file was named, so this one is empty; here are: {_listed(databases, name)}")


def unknown_file(case: Case) -> Iterator[Fix]:
    if said := case.says(r'No files found that match the pattern "(.*)"'):
        index = case.find(said[1])
        if index is not None:
            yield from _similar_files(case, index, index, said[1])
        elif bare := re.search(re.escape(said[1]), case.code):
            first = next(at for at, token in enumerate(case.tokens) if token.end > bare.start())
            yield from _similar_files(case, *case.dotted(first), said[1])


def _similar_files(case: Case, first: int, last: int, path: str) -> Iterator[Fix]:
    folder, name = os.path.split(path)
    if "://" in path or any(mark in path for mark in "*?["):
        return
    names = [os.path.basename(file) for file in _files(case, os.path.join(folder, "*"))]
    near = similar_name(name, names)
    found = [os.path.join(folder, near)] if near else []
    for pattern in (name, f"*/{name}", f"*/*/{name}", f"../{name}") if not found else ():
        found = found or _files(case, pattern)
    if len(found) == 1:
        yield case.replace_tokens(first, last, literal(found[0]))
    elif found or (found := [os.path.join(folder, each) for each in names if each.lower().endswith(_DATA_FILES)]):
        yield Fix(f"files: {_listed(found, name)}")


def _files(case: Case, pattern: str) -> list[str]:
    """Listed by the engine, so that we see no more than it may."""
    return [file.removeprefix("./") for (file,) in case.ask(f"FROM glob({literal(pattern)}) LIMIT 5000")]


def unknown_function(case: Case) -> Iterator[Fix]:
    """Only a slip of one character, or of underscores: a name that merely looks alike may mean something else."""
    said = case.says(r'Function with name (\w+) does not exist!\nDid you mean "(\w+)"')
    if said and (index := case.find(said[1])) is not None:
        typed, near = said[1].lower(), said[2]
        is_close = len(typed) > 5 and difflib.SequenceMatcher(None, typed, near).ratio() > 0.92
        if letters(typed) == letters(near) or sorted(typed) == sorted(near) or is_close:
            yield case.replace_tokens(index, index, near)


def unknown_option(case: Case) -> Iterator[Fix]:
    said = case.says(r'Invalid named parameter "(\w+)" for function (\w+)')
    if said and (index := case.find(said[1])) is not None:
        query = f"SELECT DISTINCT unnest(parameters) FROM duckdb_functions() WHERE function_name = {literal(said[2])}"
        known = sorted(name for (name,) in case.ask(query) if is_name(name))
        for near in (_OPTIONS_OF_OTHERS.get(said[1].lower()), closest(said[1], known, 0.8)):
            if near:
                yield case.replace_tokens(index, index, near)


def _listed(names: Iterable[str], wanted: str) -> str:
    """All of them in their order, if they fit; otherwise those most like the one wanted."""
    everything = list(names)
    if len(text := ", ".join(everything)) <= LIST_CHARACTERS:
        return text
    shown, size = [], 0
    for name in difflib.get_close_matches(wanted, everything, 30, 0):
        size += len(name) + 4
        if size > LIST_CHARACTERS:
            break
        shown.append(name)
    return f"{', '.join(shown)} and {len(everything) - len(shown)} more"
