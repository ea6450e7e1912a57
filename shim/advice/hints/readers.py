"""Hints for the functions that read and write files, and their options."""

from __future__ import annotations

import os
import re
from itertools import takewhile
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.sql.tokens import literal, unquote
from shim.values.near_names import only_slip

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case

_OPTIONS_OF_OTHERS = {
    **dict.fromkeys(("na_values", "null_values", "na", "null", "nullvalue", "null_value", "null_string"), "nullstr"),
    **dict.fromkeys(("skiprows", "skip_rows", "skip_lines"), "skip"),
    **dict.fromkeys(("has_header", "headers", "has_headers"), "header"),
    **dict.fromkeys(("separator", "field_delimiter"), "delim"),
    **dict.fromkeys(("dtype", "schema_overrides"), "types"),
    **dict.fromkeys(("skip_errors", "skip_bad_lines"), "ignore_errors"),
    **{"decimal": "decimal_separator", "quotechar": "quote", "escapechar": "escape", "sheet_name": "sheet"},
    **{"mergeschema": "union_by_name", "include_filename": "filename"},
}
_NO_OPTION = {
    **dict.fromkeys(("nrows", "n_rows", "limit", "max_rows"), "LIMIT n, after the call, reads only the first rows"),
    **dict.fromkeys(("usecols", "columns", "select"), "name the columns after SELECT"),
    **dict.fromkeys(("lines", "orient", "multiline"), "leave it out: the layout is detected, or set by format="),
    **dict.fromkeys(("index_col", "low_memory", "engine", "inferschema"), "leave it out: DuckDB needs no such option"),
    "on_bad_lines": "ignore_errors=true skips bad lines, and store_rejects=true lists them",
    "recursive": "a pattern such as 'folder/**/*.csv' reads subfolders",
}
_READER_OF = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".psv", ".tab"), "read_csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".geojson"), "read_json"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "read_parquet"),
}
_DATABASES = (".duckdb", ".ddb", ".db", ".sqlite", ".sqlite3")


def unknown_option(case: Case) -> Iterator[Fix]:
    index = case.named_by(r'Unrecognized option (?:for CSV \w+ )?"(\w+)"|Invalid named parameter "(\w+)"')
    if index is None:
        return
    name, candidates = case.word(index), re.findall(r"\w+", case.message.partition("\n")[2])
    for near in filter(None, (_OPTIONS_OF_OTHERS.get(name), only_slip(name, candidates))):
        yield case.replace(index, index, near)
    if name in _NO_OPTION:
        yield Fix(_NO_OPTION[name])


def wrong_reader(case: Case) -> Iterator[Fix]:
    if said := case.says(r'No extension found that is capable of reading the file "(.+)"'):
        index, ending = case.find(said[1]), os.path.splitext(said[1])[1].lower()
        if ending in _DATABASES:
            yield Fix(f"it is a database: ATTACH {literal(said[1])} AS db, then FROM db.table_name")
        # Any text can be read as CSV, so that comes last.
        for reader in [_READER_OF[ending]] if ending in _READER_OF else ["read_parquet", "read_json", "read_csv"]:
            if index is not None:
                yield case.replace(index, index, f"{reader}({case.tokens[index]})")
    for call in case.calls():
        name, paths = case.word(call.first), list(takewhile(lambda each: each[0] == "'", call.arguments))
        reader = _READER_OF.get(os.path.splitext(unquote(paths[0]))[1].lower(), "") if paths else ""
        is_unknown = case.says(f"(?i)Table Function with name {re.escape(name)} does not exist")
        is_reader = name.startswith(("read_csv", "read_json", "read_parquet"))
        if reader and (is_unknown or (is_reader and not name.startswith(reader) and not paths[0].endswith(".txt'"))):
            yield case.replace(call.first, call.first, reader)
        elif is_reader and len(paths) > 1:
            arguments = ", ".join([f"[{', '.join(paths)}]", *call.arguments[len(paths) :]])
            yield case.replace(call.first, call.closing, f"{name}({arguments})")


RULES = [unknown_option, wrong_reader]
