"""What may need an extension. Those are installed per exact version and build, so ours may not be the binary's."""

from __future__ import annotations

import os
from functools import cache

from shim.engine.startup import connect
from shim.route.survey import Contents
from shim.sql.tokens import is_string, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.script.plan import Plan
    from shim.sql.statement import Statement

_VERBS = ("install", "load", "force", "import")
_WORDS = frozenset({"secret", "type", "inet", "geometry", "hnsw", "rtree", "xlsx", "gdal", "avro"})
_FILE_ENDINGS = (".xlsx", ".sqlite", ".sqlite3", ".avro", ".shp", ".gpkg", ".geojson", ".fgb", ".ducklake")
_DATABASE_PREFIXES = ("md:", "sqlite:", "postgres:", "mysql:", "ducklake:", "motherduck:", "quack:")
_GIVEN_BY_OUR_SHELL = frozenset({"getenv", "max_execution_time", "variable"})
_BUILT_IN = """
    SELECT function_name FROM duckdb_functions() UNION SELECT keyword_name FROM duckdb_keywords()
    UNION SELECT type_name FROM duckdb_types() UNION SELECT name FROM duckdb_settings()
    EXCEPT SELECT 'duckdb_extensions'
"""


def may_need_extension(plan: Plan) -> bool:
    contents = Contents(plan.units)
    opened = [word for command in contents.named("open", "import") for word in command.arguments]
    if any(map(_is_foreign, [plan.invocation.database or "", *opened])):
        return True
    macros = {each.target_name for each in contents.statements if each.creates in ("macro", "function")}
    return any(_statement_may_need_one(each, macros) for each in contents.statements)


def _is_foreign(name: str) -> bool:
    """Whether this may be a file or a database that only an extension reads."""
    if "://" in name or name.lower().startswith(_DATABASE_PREFIXES) or name.lower().endswith(_FILE_ENDINGS):
        return True
    if not name.endswith(".db") or not os.path.isfile(name) or not os.access(name, os.R_OK):
        return False
    with open(name, "rb") as file:
        return file.read(6) == b"SQLite"


def _statement_may_need_one(statement: Statement, macros: set[str]) -> bool:
    if statement.verb in _VERBS or (not statement.is_query and statement.has(*_WORDS)):
        return True
    if any(_is_foreign(unquote(token)) for token in statement.tokens if is_string(token)):
        return True
    # The columns after an alias, as in `(VALUES (1)) t(a)`, are no call.
    words = statement.words
    aliases = {words[at - 1] for at, word in enumerate(words) if word == "(" and at > 1 and words[at - 2] == ")"}
    names = {statement.setting, *statement.calls} - {"", *aliases, *macros, *_GIVEN_BY_OUR_SHELL}
    return bool(names) and not names <= _built_in()


@cache
def _built_in() -> frozenset[str]:
    with connect(":memory:extensions", False, {}) as connection:
        return frozenset(name.lower() for (name,) in connection.execute(_BUILT_IN).fetchall())
