"""Have DuckDB guess at a file once, for the proofs, the checks and the hints. That takes as long as a scan of 15 MB."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from shim.base.failure import Failure
from shim.base.stamps import Stamp, stamp
from shim.data.files.raw import first_bytes
from shim.data.files.read import CSV, JSON, XLSX, read_of, struct_of
from shim.engine.patterns import escaped, is_pattern
from shim.engine.probe import BrokenQuestion, Unanswered

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.engine.database import Row
    from shim.engine.probe import Probe
    from shim.sql.sources import FileSource

SNIFFED_ROWS, SNIFFED_FILES = 20_480, 32  # DuckDB guesses from no more
# The engine would otherwise take 32 MB for the start of a file. This is twice the longest line that it allows.
BUFFER = {"buffer_size": str(4 << 20)}
_SNIFFED_BYTES = 4 << 20
_MOST_FILES = 200  # that are searched for a quote
_NO_QUOTES = {"quote": "''", "escape": "''"}
_CHANGE_THE_SAMPLE = frozenset("auto_detect compression encoding escape quote sample_size skip".split())
_ADD_COLUMNS = ("filename", "hive_")
_PARTS = "Delimiter, Quote, Escape, Comment, SkipRows, HasHeader, Columns, DateFormat, TimestampFormat, Prompt"
_WITHOUT_DETECTION = {"delim": "','", "quote": "'\"'", "comment": "''", "skip": "0", "header": "false"}
# The options that the sniffer's own call repeats, or makes needless.
_REPEATED_OPTIONS = frozenset(
    "all_varchar dateformat delim header nullstr quote sample_size skip timestampformat types".split()
)

# JSON has no option that repeats the guess at the format of dates, or at whether its records are objects.
_GUESSED_ANEW = "DATE|TIME|'json'"


class Dialect(NamedTuple):
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'
    comment: str = ""
    skip: int = 0
    has_header: bool = False


class Sniffed(NamedTuple):
    dialect: Dialect
    types: dict[str, str]  # by the columns' names
    date_format: str
    timestamp_format: str
    call: str  # of read_csv, which reads the file in the same way and detects nothing


_sniffed: dict[tuple[str, Stamp], Sniffed] = {}
_bound: dict[tuple[str, int], dict[str, Any]] = {}


def sniff(read: FileRead, path: str, probe: Probe) -> Sniffed:
    """What DuckDB makes of one of a read's CSV files. Raises Unanswered where it fails at the file or the options."""
    more = {} if "max_line_size" in read.options else dict(BUFFER)
    if "columns" in read.options or read.copy_target:
        more["force_match"] = "false"
    if _lack_quotes(read, [path]):
        more |= _NO_QUOTES
    if read.is_off("auto_detect"):
        more |= {name: value for name, value in _WITHOUT_DETECTION.items() if name not in read.options}
        more["auto_detect"] = "true"
    question = f"SELECT {_PARTS} FROM {read.reader([escaped(path)], 'sniff_csv', **more)}"
    key = question, stamp(read.files[path])
    if key not in _sniffed:
        rows = _with_users_options(question, probe)
        *characters, skip, has_header, columns, date_format, timestamp_format, prompt = rows[0]
        delimiter, quote, escape, comment = ("" if each in ("(empty)", "\0") else each for each in characters)
        _sniffed[key] = Sniffed(
            Dialect(delimiter.replace("\\t", "\t"), quote, escape, comment, skip, has_header),
            {each["name"]: each["type"] for each in columns},
            date_format or "",
            timestamp_format or "",
            prompt.removeprefix("FROM ").removesuffix(";"),
        )
    return _sniffed[key]


def bound_types(read: FileRead, probe: Probe) -> dict[str, Any]:
    """The types that a read gives its files' own columns. Only the files that decide them are opened."""
    paths = list(read.files)
    if {"union_by_name", "maximum_sample_files", "files_to_sniff"}.isdisjoint(read.options):
        paths = paths[:SNIFFED_FILES]
    own_only = {} if read.format == XLSX else {"filename": "false", "hive_partitioning": "false"}
    key = read.reader(list(map(escaped, paths)), **own_only), read.stamp
    if key not in _bound:
        more = _NO_QUOTES if _lack_quotes(read, paths) else {}
        _bound[key] = types_of(read.reader(list(map(escaped, paths)), **own_only, **more), probe)
    return _bound[key]


def _lack_quotes(read: FileRead, paths: list[str]) -> bool:
    """Whether DuckDB is sure to find no quotes. Most of a guess goes on trying each kind of them."""
    if read.format != CSV or not _CHANGE_THE_SAMPLE.isdisjoint(read.options):
        return False
    for path in paths:
        start = first_bytes(path, _SNIFFED_BYTES)
        is_enough = 0 < len(start) < _SNIFFED_BYTES or start.count(b"\n") > SNIFFED_ROWS * 1.2
        may_quote = b'"' in start or b"\\" in start or (b"'" in start and re.search(rb"'(?<![\w.]')", start))
        if may_quote or not is_enough:
            return False
    return True


def types_of(reader: str, probe: Probe) -> dict[str, Any]:
    """Raises Unanswered with the engine's error."""
    types = probe.columns_of(f"FROM {reader}", vetted=True)
    if not types:
        _with_users_options(f"DESCRIBE FROM {reader}", probe)
    return types


def _with_users_options(question: str, probe: Probe) -> list[Row]:
    try:
        return probe.rows(question, vetted=True)
    except BrokenQuestion as error:
        raise Unanswered(Failure("Binder", str(error))) from None


def stand_in(read: FileRead, probe: Probe) -> FileRead | None:
    """A read with the same columns that guesses nothing, and so is planned at once. It is not fit to be run."""
    if read.format not in (CSV, JSON) or read.copy_target or not read.files:
        return None
    first = next(iter(read.files))
    is_one_csv_file = read.format == CSV and len(read.files) == 1
    try:
        types = sniff(read, first, probe).types if is_one_csv_file else bound_types(read, probe)
    except Unanswered:
        return None
    options = {"columns": struct_of({name: str(kind) for name, kind in types.items()}), "auto_detect": "false"}
    options |= {name: value for name, value in read.options.items() if name.startswith(_ADD_COLUMNS)}
    # Folders such as `year=2025` add a column, whose type and filters depend on all the paths.
    return read.replaced(paths=read.paths if "=" in first else [escaped(first)], expression="", options=options)


def settled(read: FileRead, probe: Probe) -> str | None:
    """A call that reads the same rows, and guesses less or nothing. None if there is none."""
    paths = list(read.files)
    if len(paths) > 1:
        are_small = len(paths) <= _MOST_FILES and all(each.st_size < _SNIFFED_BYTES for each in read.files.values())
        return read.reader(None, **_NO_QUOTES) if are_small and _lack_quotes(read, paths) else None
    typed = stand_in(read, probe) if paths and not is_pattern(paths[0]) and "=" not in paths[0] else None
    if typed and read.format == CSV and read.options.keys() <= _REPEATED_OPTIONS:
        call = sniff(read, paths[0], probe).call
    elif typed and read.format == JSON and not read.options and not re.search(_GUESSED_ANEW, typed.options["columns"]):
        call = typed.reader(format="'auto'")
    else:
        return None
    return call if probe.columns_of(f"FROM {call}") else None  # the sniffer does not escape every name


def sniffed_call(source: FileSource, probe: Probe, is_run: bool) -> str | None:
    """One that is not to be run need only have the right columns."""
    read = read_of(source, [source]) if len(source.paths) == 1 else None
    if read and is_run:
        return settled(read, probe)
    typed = read and stand_in(read, probe)
    return typed.reader() if typed else None
