"""Sniff a CSV file once, for the proofs, the checks and the hints. That takes as long as a scan of 15 MB."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.base.stamps import Stamp, stamp
from shim.data.files.read import CSV, read_of
from shim.engine.patterns import escaped

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.engine.probe import Probe
    from shim.sql.sources import FileSource

# The engine would otherwise take 32 MB for the start of a file. This is twice the longest line that it allows.
BUFFER = {"buffer_size": str(4 << 20)}
_PARTS = "Delimiter, Quote, Escape, Comment, SkipRows, HasHeader, Columns, DateFormat, TimestampFormat, Prompt"
_WITHOUT_DETECTION = {"delim": "','", "quote": "'\"'", "comment": "''", "skip": "0", "header": "false"}
# The options that the sniffer's own call repeats, or makes needless.
_REPEATED_OPTIONS = frozenset(
    "all_varchar dateformat delim header nullstr quote sample_size skip timestampformat types".split()
)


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


def sniff(read: FileRead, path: str, probe: Probe) -> Sniffed | None:
    """What DuckDB makes of one of a read's files. None where it fails at it, or time runs out."""
    more = {} if "max_line_size" in read.options else dict(BUFFER)
    if "columns" in read.options or read.copy_target:
        more["force_match"] = "false"
    if read.is_off("auto_detect"):
        more |= {name: value for name, value in _WITHOUT_DETECTION.items() if name not in read.options}
        more["auto_detect"] = "true"
    question = f"SELECT {_PARTS} FROM {read.reader([escaped(path)], 'sniff_csv', **more)}"
    key = question, stamp(read.files[path])
    if key not in _sniffed:
        rows = probe.ask(question, vetted=True)
        if not rows:
            return None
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


def sniffed_call(source: FileSource, probe: Probe) -> str | None:
    """A call of read_csv that reads one file as the source does, and detects nothing. None if there is none."""
    read = read_of(source, [source])
    if not read or read.format != CSV or not read.options.keys() <= _REPEATED_OPTIONS:
        return None
    if read.paths != list(read.files) or "=" in source.path:  # a folder such as `year=2025` adds a column
        return None
    sniffed = sniff(read, source.path, probe)
    # The sniffer does not escape every name.
    return sniffed.call if sniffed and probe.columns_of(f"FROM {sniffed.call}") else None
