"""What a statement can touch, read from its text and from the views, macros and triggers behind it.

Binding a statement opens its files and evaluates the arguments of its table functions. So we only bind one a second
time, for an estimate, if all that it reads is on a short list of things that can be read twice.
"""

from __future__ import annotations

import os
import stat

from shim.engine.catalog import Unknowable
from shim.sql import RESHAPING_VERBS, Statement, is_name, literal, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.catalog import Catalog

UNBOUNDED = float("inf")
UNKNOWN_NAME_ROWS = 10  # a common table expression, or a table that is too new to have been measured

CSV_READERS = frozenset({"read_csv", "read_csv_auto"})
_FILE_READERS = CSV_READERS | {"read_parquet", "parquet_scan", "read_text", "read_blob", "glob", "sniff_csv"}
_FILE_READER_PREFIXES = ("read_json", "read_ndjson", "parquet_")
_GENERATORS = frozenset({"range", "generate_series", "unnest", "repeat", "test_all_types", "json_each", "json_tree"})
_GENERATOR_PREFIXES = ("duckdb_", "pragma_")
_TEXT_FILES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".txt")
_MULTIPLIERS = frozenset({"unnest", "unlist", "recursive", "regexp_split_to_table", "generate_subscripts"})
_SEQUENCE_FUNCTIONS = frozenset({"nextval", "setval"})

_BEFORE_SOURCE = RESHAPING_VERBS.union(
    {"from", "join", "using", "lateral", "table", "call", "copy", "update", "describe", "desc", "show"}
)
_ENDS_SOURCES = frozenset(
    {"select", "where", "group", "having", "qualify", "window", "order", "limit", "values", "set", "returning", "with"}
)
_HAVE_FROM_INSIDE = frozenset({"extract", "substring", "trim", "overlay"})
# We take it that no macro stored in a database both has one of these names and reads a pipe.
_COMMON_BEFORE_BRACKET = frozenset(
    """abs all and any any_value arg_max arg_min as avg by cast coalesce concat count date_diff date_part date_trunc day
    decimal dense_rank else epoch exclude exists extract filter first floor from greatest if in join lag last lead least
    left len length list lower max median min month not nullif on or over range rank read_csv read_json read_parquet
    replace round row_number select split_part stddev strftime string_agg strptime substr substring sum then trim
    try_cast typeof unnest upper using values varchar when where year""".split()
)


class FileRead:
    def __init__(self, path: str, function: str, options: str) -> None:
        self.path = path
        self.function = function  # empty for `FROM 'path'`
        self.options = options  # the other arguments, each after its comma

    @property
    def arguments(self) -> str:
        return literal(self.path) + self.options


class Reach:
    def __init__(self) -> None:
        self.repeatable = True  # binding it again reads no pipe and has no effect
        self.writes = False  # through a sequence
        self.sees_own_text = False  # through current_query(), so it must run as typed
        self.uses_variables = False
        self.rows_read: float = 0  # at most
        self.rows_returned: float = 1  # at most, if nothing is known to multiply them
        self.text_bytes = 0  # of CSV and JSON files
        self.files: list[FileRead] = []
        self.with_getenv: list[Statement] = []

    def add_source(self, rows: float) -> None:
        self.rows_read += rows
        self.rows_returned = min(self.rows_returned * max(rows, 1), UNBOUNDED if rows == UNBOUNDED else 1e30)

    def add_unknown(self) -> None:
        self.repeatable = False
        self.add_source(UNBOUNDED)


def reach_of(statement: Statement, catalog: Catalog) -> Reach:
    walk = _Walk(catalog)
    walk.visit(statement)
    # Binding draws random numbers, for samples and for the arguments of table functions. After a seed, that shows.
    walk.reach.repeatable = walk.reach.repeatable and not catalog.is_seeded
    return walk.reach


class _Walk:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.reach = Reach()
        self._seen: set[str] = set()
        self._queue: list[Statement] = []

    def visit(self, statement: Statement) -> None:
        self._queue.append(statement)
        while self._queue:
            text = self._queue.pop()
            if text.mentions("getenv"):
                self.reach.with_getenv.append(text)
            if text.mentions(*_SEQUENCE_FUNCTIONS):
                self.reach.writes, self.reach.repeatable = True, False
            if text.mentions("setseed") or (text.verb == "set" and text.mentions("seed")):
                self.catalog.is_seeded = True
            self.reach.sees_own_text = self.reach.sees_own_text or text.mentions("current_query")
            self.reach.uses_variables = self.reach.uses_variables or text.mentions("getvariable", "$")
            if text.verb != "select" or text.mentions("from", "("):
                self._scan(text)
            if text.write_verb or text.verb in ("explain", "prepare") or text.creates == "trigger":
                self._follow_triggers(text)

    def _follow_triggers(self, text: Statement) -> None:
        try:
            triggers = self.catalog.triggers()
        except Unknowable:
            self.reach.add_unknown()
            return
        for table in triggers.keys() & map(unquote, text.words) if triggers else ():
            self._follow(f"{table} triggers", triggers[table])

    def _scan(self, text: Statement) -> None:
        words = [*text.words, "", ""]
        # For each open bracket: the word before it, and whether a comma in it leads to another source.
        brackets, in_sources, at_source = [("", False)], False, False
        for position, word in enumerate(text.words):
            before, after = words[position - 1], words[position + 1]
            is_keyword = before not in (".", "as") or word in ("select", "from", "table", "with", "values")
            if word == "(":
                brackets.append((before, in_sources))
                in_sources = at_source
            elif word == ")":
                in_sources, at_source = brackets.pop()[1] if len(brackets) > 1 else False, False
            elif word == ",":
                at_source = in_sources
            elif word in _BEFORE_SOURCE and before != ".":
                if _starts_sources(words, position, brackets[-1][0]):
                    in_sources = at_source = True
            elif word in _ENDS_SOURCES and is_keyword and before != ".":
                in_sources, at_source = in_sources and word == "with" and after == "ordinality", False
            elif word not in (".", ":") and not (after in (".", ":") and is_name(word) and at_source):
                if at_source or after == "(" or before == "into" or word == "recursive":
                    self._visit_word(text, position, at_source)
                at_source = False

    def _visit_word(self, text: Statement, position: int, at_source: bool) -> None:
        word = text.words[position]
        name = unquote(word)
        is_call = is_name(word) and text.words[position + 1 : position + 2] == ["("]
        if name in _MULTIPLIERS:
            self.reach.rows_returned = UNBOUNDED
        try:
            if is_call:
                is_no_macro = name in _COMMON_BEFORE_BRACKET or text.words[position - 1] in ("as", "into")
                macros = self.catalog.macros(name, if_known=is_no_macro)
                self._follow(f"{name}()", macros)
                if (at_source or _is_file_reader(name)) and not macros:
                    self._visit_table_function(text, position)
            elif at_source and (word[0] == "'" or (is_name(word) and text.words[position + 1 : position + 2] != ["&"])):
                self._visit_table(text, position)
            elif at_source:
                self.reach.add_unknown()
            if position and text.words[position - 1] == "into":
                self._follow(f"{name} defaults", [self.catalog.getenv_defaults(name)])
        except Unknowable:
            self.reach.add_unknown()
            if at_source and is_call:
                self._visit_table_function(text, position)

    def _follow(self, name: str, definitions: list[str]) -> None:
        if definitions and name in self._seen:
            self.reach.rows_read = self.reach.rows_returned = UNBOUNDED  # used twice, but counted once
        elif definitions:
            self._seen.add(name)
            self._queue += [Statement(definition) for definition in definitions if definition]

    def _visit_table(self, text: Statement, position: int) -> None:
        first = position
        while first >= 2 and text.tokens[first - 1] == ".":
            first -= 2
        path = ".".join(unquote(token) for token in text.tokens[first : position + 1 : 2])
        name = unquote(text.words[position])
        size, views = self.catalog.size(name), self.catalog.views(name)
        self._follow(name, views)
        if size is not None:
            self.reach.add_source(size)
        elif not views and ("." in path or "/" in path) and (first == position or os.path.lexists(path)):
            self._visit_file(FileRead(path, "", ""))
        elif not views:
            self.reach.add_source(UNKNOWN_NAME_ROWS + self.catalog.rows_written)

    def _visit_table_function(self, text: Statement, position: int) -> None:
        name = unquote(text.words[position])
        if name in _GENERATORS or name.startswith(_GENERATOR_PREFIXES):
            self.reach.add_source(UNBOUNDED)
            return
        paths, options = _literal_paths(text.tokens, position + 2) if _is_file_reader(name) else ([], "")
        for path in paths:
            self._visit_file(FileRead(path, name, options))
        if not paths:
            self.reach.add_unknown()

    def _visit_file(self, file: FileRead) -> None:
        self.reach.files.append(file)
        path = os.path.expanduser(file.path.removeprefix("file://"))
        if "://" in path:
            self.reach.add_source(UNBOUNDED)
        elif (size := _size_if_regular(path)) is None:
            self.reach.add_unknown()
        elif path.lower().endswith(_TEXT_FILES):
            self.reach.text_bytes += size
            self.reach.add_source(size // 2)
        else:
            self.reach.add_source(UNBOUNDED)


def _is_file_reader(name: str) -> bool:
    return name in _FILE_READERS or name.startswith(_FILE_READER_PREFIXES)


def _starts_sources(words: list[str], position: int, enclosing: str) -> bool:
    word, before, after = words[position], words[position - 1], words[position + 1]
    if word == "from":
        return enclosing not in _HAVE_FROM_INSIDE and not (
            before == "distinct" and words[position - 2] in ("is", "not")
        )
    if word == "using":
        return words[0] in ("delete", "merge", "with", "explain") and after != "sample"
    if word == "table":
        return before not in ("create", "replace", "temp", "temporary", "alter", "drop")
    if word in ("call", "copy", "update", "desc"):  # not reserved, or also in ORDER BY
        return before in ("", "(", "as", "analyze", "explain") or (before == ")" and word == "update")
    return True


def _literal_paths(tokens: list[str], start: int) -> tuple[list[str], str]:
    """The paths in a first argument that is a string or a list of strings, and the text of the other arguments."""
    end, depth, first_end = start, 0, None
    while end < len(tokens) and (depth or tokens[end] != ")"):
        depth += (tokens[end] in "([{") - (tokens[end] in ")]}")
        if tokens[end] == "," and not depth and first_end is None:
            first_end = end
        end += 1
    first_end = end if first_end is None else first_end
    argument = [token for token in tokens[start:first_end] if token not in ("[", "]", ",")]
    if not all(token[0] in "'\"" for token in argument):
        return [], ""
    return [unquote(token) for token in argument], " ".join(tokens[first_end:end])


def _size_if_regular(pattern: str) -> int | None:
    paths = [pattern]
    if any(mark in pattern for mark in "*?["):
        import glob

        paths = glob.glob(pattern, recursive=True, include_hidden=True)
    try:
        found = [os.stat(path) for path in paths]
    except (OSError, ValueError):
        return None
    # On macOS, /dev/stdin shares its position with us even where it is a regular file.
    is_regular = all(stat.S_ISREG(each.st_mode) for each in found) and not pattern.startswith(("/dev/", "/proc/"))
    return sum(each.st_size for each in found) if found and is_regular else None
