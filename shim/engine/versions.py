"""The engine's version, and everything in which the supported versions differ."""

from __future__ import annotations

import _duckdb

from shim.base.releases import Release

VERSION: str = _duckdb.__version__
RELEASE = Release(VERSION).line

# 2.0 moved relations into a Python layer that is slow to import. We call the two methods on which that layer rests.
HOLDS_RESULTS_NATIVELY = RELEASE >= (2, 0)
SUPPORTED = RELEASE in ((1, 4), (1, 5)) or (
    RELEASE == (2, 0) and all(hasattr(_duckdb.DuckDBPyConnection, name) for name in ("_submit", "_register_collection"))
)

# The engine.
HAS_COMPACT_PLANS = RELEASE >= (2, 0)
HAS_MAX_EXECUTION_TIME = RELEASE >= (2, 0)
TELLS_KIND_OF_TABLE = hasattr(_duckdb.DuckDBPyConnection, "_table_kind")  # without binding a view
HAS_TRIGGERS = RELEASE >= (2, 0)
HAS_NESTED_SCHEMAS = RELEASE >= (2, 0)
HAS_DOLLAR_VARIABLES = RELEASE >= (2, 0)  # `$x` is getvariable('x')
TAKES_BACKTICKS = RELEASE >= (2, 0)
PUSHES_CASTS_INTO_READERS = RELEASE >= (2, 0)  # and takes a TRY_CAST there for a CAST
HAS_WARNINGS = RELEASE >= (1, 5)
SUMMARIZE_READS_TWICE = RELEASE < (2, 0)
NEEDS_ABORT = RELEASE >= (2, 0)  # or the next statement runs an abandoned query to its end
PARSER_COUNTS_CHARACTERS = RELEASE < (2, 0)  # every other position is in bytes
LOSES_LATE_ERRORS = RELEASE < (2, 0)  # one that a worker meets between two fetches may come out as an interrupt
FORGETS_CURRVAL = RELEASE < (2, 0)  # when a database is opened anew
LISTS_KEYS_BY_WILDCARD = RELEASE >= (2, 0)  # on 1.4, `json_keys(j, '$[*]')` invalidates the database
SORTS_FILES_BY_FOLDER = RELEASE >= (1, 5)  # those of a pattern; before, by their whole path

# The CLI of that version.
PARSES_CHUNK_FIRST = RELEASE < (2, 0)  # so a syntax error keeps the statements before it from running
HAS_BARE_EXPRESSIONS = RELEASE >= (2, 0)  # `orders` and `1 + 1` are statements
SAFE_MODE_LOCKS = RELEASE >= (1, 5)
PRAGMAS_RETURN_SUCCESS = RELEASE == (1, 5)  # as an empty table, unless they are settings
PRINTS_HEADER_BEFORE_ERROR = RELEASE >= (2, 0)  # of a format, where the query fails as it runs
UNREADABLE_SCRIPT = "Failed to read file" if RELEASE < (1, 5) else "IO Error: Failed to open file"
NAMES_UNOPENED_DATABASE = RELEASE < (1, 5)
QUOTES_LATER_STATEMENTS = RELEASE < (1, 5)
QUOTES_SEMICOLON = RELEASE >= (2, 0)
