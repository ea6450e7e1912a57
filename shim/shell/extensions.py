"""What may need an extension. Those are installed per exact version, so it is handed off if the patch differs."""

from __future__ import annotations

import os
from functools import cache

from shim.engine.database import MEMORY, Options, open_database
from shim.failure import NeedsRealBinary
from shim.sql import Statement, is_string, unquote

_VERBS = ("install", "load", "force", "import")
_WORDS = frozenset({"secret", "type", "inet", "geometry", "hnsw", "rtree", "xlsx", "gdal", "avro"})
_FILE_ENDINGS = (".xlsx", ".sqlite", ".sqlite3", ".avro", ".shp", ".gpkg", ".geojson", ".fgb", ".ducklake")
_DATABASE_PREFIXES = ("md:", "sqlite:", "postgres:", "mysql:", "ducklake:", "motherduck:", "quack:")
_BUILT_IN = """
    SELECT function_name FROM duckdb_functions() UNION SELECT keyword_name FROM duckdb_keywords()
    UNION SELECT type_name FROM duckdb_types() UNION SELECT name FROM duckdb_settings()
"""


def check_database(name: str) -> None:
    if "://" in name or name.lower().startswith(_DATABASE_PREFIXES) or name.lower().endswith(_FILE_ENDINGS):
        raise NeedsRealBinary("an extension of another patch version")
    if name.endswith(".db") and os.path.isfile(name) and os.access(name, os.R_OK):
        with open(name, "rb") as file:
            if file.read(6) == b"SQLite":
                raise NeedsRealBinary("an extension of another patch version")


def check_statement(statement: Statement) -> None:
    words = statement.words
    for token in filter(is_string, statement.tokens):
        check_database(unquote(token))
    # A table's name may stand before a bracket too.
    named = [
        word
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if word.isidentifier()
        and (before in ("set", "pragma") if statement.verb in ("set", "pragma") else after == "(")
        and before not in (")", "as", "table", "into", "view", "exists", "with", "recursive", "references")
    ]
    needs_one = statement.verb in _VERBS or (not statement.is_query and not _WORDS.isdisjoint(words))
    if needs_one or (named and not _built_in().issuperset(named)):
        raise NeedsRealBinary("an extension of another patch version")


@cache
def _built_in() -> frozenset[str]:
    database = open_database(MEMORY, Options(note=print))
    try:
        return frozenset(name.lower() for (name,) in database.fetch(_BUILT_IN))
    finally:
        database.close()
