"""A CSV file as DuckDB's sniffer sees it, and as the engine splits it when told to guess nothing."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.call import call_text, struct_of
from shim.advice.files.extent import SNIFFED_ROWS, Unanswered
from shim.advice.files.finding import shown
from shim.advice.files.table import HEAD_ROWS, Column, Table
from shim.engine.patterns import escaped
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.extent import Extent

Record = list[str]

EXTRA = '"field past the last"'
MOST_FIELDS = 2000
_NEVER = "chr(1)"  # as the text for NULL, it keeps an empty field apart from a missing one
_KEPT_OPTIONS = ("encoding", "compression", "max_line_size")
_WITHOUT_DETECTION = {"delim": "','", "quote": "'\"'", "comment": "''", "skip": "0", "header": "false"}


class Dialect(NamedTuple):
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'
    comment: str = ""
    skip: int = 0
    has_header: bool = False


class CsvText:
    """Lines and records, for files that share a dialect."""

    def __init__(self, call: Call, extent: Extent, paths: list[str]) -> None:
        self.call = call
        self.extent = extent
        self.paths = paths

    @cached_property
    def scanned(self) -> tuple[list[str], str]:
        return self.extent.scanned(self.paths, self.call)

    def fields(self, dialect: Dialect, names: list[str], *, is_start: bool = False, **more: str) -> str:
        """SQL for the records as text, with NULL for the fields that one lacks. Further fields are ignored."""
        paths, limit = ([escaped(self.paths[0])], "") if is_start else self.scanned
        options = {name: value for name, value in self.call.options.items() if name in _KEPT_OPTIONS}
        options |= {
            "auto_detect": "false",
            "columns": struct_of(dict.fromkeys(names, "VARCHAR")),
            "delim": literal(dialect.delimiter),
            "quote": literal(dialect.quote),
            "escape": literal(dialect.escape),
            "comment": literal(dialect.comment),
            "skip": str(dialect.skip),
            "header": str(dialect.has_header),
            "nullstr": _NEVER,
            "null_padding": "true",
            "parallel": "false",  # which padding needs, if a quote spans lines
            "strict_mode": "false",
            "hive_partitioning": "false",
            "ignore_errors": str(self.call.ignores_errors),
        }
        if "max_line_size" not in options:
            options["buffer_size"] = str(4 << 20)  # a look at the start would otherwise read 32 MB
        reader = call_text("read_csv", paths, options | more)
        return f"(FROM {reader}{limit})" if limit else reader

    def lines(self, skip: int = 0, *, is_start: bool = False, **more: str) -> str:
        """SQL for the lines, in a column `line`. A blank one is NULL."""
        more |= {"nullstr": "''", "null_padding": "false"}
        return self.fields(Dialect("\x02", "", "", skip=skip), ["line"], is_start=is_start, **more)

    def first_lines(self, count: int = HEAD_ROWS) -> list[str]:
        return [line or "" for (line,) in self.extent.ask(f"FROM {self.lines(is_start=True)} LIMIT {count}")]

    def first_records(self, dialect: Dialect, lines: list[str]) -> list[Record]:
        """As many as these first lines can hold. A blank line is none."""
        width = min(max(line.count(dialect.delimiter) for line in [*lines, ""]) + 2, MOST_FIELDS)
        rows = self.extent.ask(f"FROM {self.fields(dialect, numbered(width), is_start=True)} LIMIT {len(lines)}")
        return [record for row in rows if (record := record_of(row))]

    def line_of(self, record: Record, delimiter: str) -> str:
        """Such as `line 7 ('1,a')`."""
        return f"{self.place_of(record, delimiter)} ({shown(delimiter.join(record))})"

    def place_of(self, record: Record, delimiter: str, below: int = 0) -> str:
        """Such as `line 7`."""
        start = re.sub(r"[\"\\]", "", delimiter.join(record).splitlines()[0] if any(record) else "")
        if len(self.paths) == 1 and self.extent.is_whole:
            query = f"SELECT n FROM (SELECT row_number() OVER () AS n, line FROM {self.lines()})"
            is_same = f"translate(line, '\"\\', '') = {literal(start)}"
            rows = self.extent.probe.ask(f"{query} WHERE n > {below} AND {is_same} LIMIT 1")
            if rows:
                return f"line {rows[0][0]}"
        return "a line"


class CsvTable(Table):
    def __init__(self, text: CsvText, bound_types: dict[str, str]) -> None:
        """`bound_types` are those of the whole call, where this is only some of its files."""
        call = text.call
        self.text = text
        *characters, skip, has_header, sniffed, self._date_format, self._timestamp_format = _sniff(text)
        delimiter, quote, escape, comment = ("" if each in ("(empty)", "\0") else each for each in characters)
        # The engine keeps the first file's dialect for each later file that it fits, and guesses anew for the others.
        self.assumes_quotes = len(text.paths) > 1 and not quote and "quote" not in call.options
        if self.assumes_quotes:
            quote = escape = '"'
        self.dialect = Dialect(delimiter.replace("\\t", "\t"), quote, escape, comment, skip, has_header)
        types = {each["name"]: each["type"] for each in sniffed}
        if call.copy_target:
            types = call.table_types
        types = {name: call.table_types.get(name) or bound_types.get(name, kind) for name, kind in types.items()}
        super().__init__(call, text.extent, [Column(name, kind, identifier(name)) for name, kind in types.items()])
        self.delimiter = self.dialect.delimiter
        self.paths = text.paths
        self.is_plain = False  # known to hold nothing that its first rows do not show

    @property
    def rows(self) -> str:
        return self._rows(parallel=str(not self.dialect.quote))

    @property
    def first_rows(self) -> str:
        return self._rows(is_start=True)

    @property
    def telling_rows(self) -> str:
        return f"(FROM {self.first_rows} LIMIT {SNIFFED_ROWS})" if self.is_plain else self.rows

    @cached_property
    def header(self) -> Record:
        """As the file has it, before DuckDB makes names of it."""
        names = numbered(len(self.columns))
        fields = self.text.fields(self.dialect._replace(has_header=False), names, is_start=True)
        return next(map(record_of, self.extent.ask(f"FROM {fields} LIMIT 1")), [])

    def date_format(self, column: Column) -> str:
        return (self._date_format if column.type == "DATE" else self._timestamp_format) or ""

    def place_of(self, column: Column, value: str) -> str:
        rows = self.extent.ask(f"FROM {self.rows} WHERE {column.text} = {literal(value)} LIMIT 1")
        above = self.dialect.skip + self.dialect.has_header
        place = self.text.place_of(record_of(rows[0]), self.delimiter, above) if rows else ""
        return f" on {place}" if place.startswith("line") else ""

    def _rows(self, *, is_start: bool = False, **more: str) -> str:
        names = [column.name for column in self.columns]
        fields = self.text.fields(self.dialect, [*names, EXTRA[1:-1]], is_start=is_start, **more)
        conditions = list(self.call.conditions)
        if self.call.ignores_errors and not self.call.is_on("null_padding"):
            conditions.append(f"{self.columns[-1].text} IS NOT NULL AND coalesce({EXTRA}, '') = ''")
        if len(self.text.paths) > 1 or not self.extent.is_whole:
            # We may have split these otherwise than the engine does.
            conditions.append(f"{self.columns[-1].text} IS NOT NULL AND {EXTRA} IS NULL")
        return f"(FROM {fields} WHERE {' AND '.join(conditions)})" if conditions else fields


def numbered(width: int) -> list[str]:
    return [f"c{at}" for at in range(width)]


def record_of(row: tuple[str | None, ...]) -> Record:
    return [field for field in row if field is not None]


def delimiter_text(delimiter: str) -> str:
    return "'\\t'" if delimiter == "\t" else literal(delimiter)


def _sniff(text: CsvText) -> tuple:  # type: ignore[type-arg]
    call, paths = text.call, [escaped(text.paths[0])]
    more = {"force_match": "false"} if "columns" in call.options or call.copy_target else {}
    if call.is_off("auto_detect"):
        more |= {name: value for name, value in _WITHOUT_DETECTION.items() if name not in call.options}
        more["auto_detect"] = "true"
    if call.options.get("sample_size") == "-1" and not text.extent.is_whole:
        text.extent.ask(f"FROM {text.lines(is_start=True)} LIMIT 1")
        paths, limit = text.scanned
        if limit:
            raise Unanswered("sniffing would read it all")
    parts = "Delimiter, Quote, Escape, Comment, SkipRows, HasHeader, Columns, DateFormat, TimestampFormat"
    return text.extent.ask(f"SELECT {parts} FROM {call.reader(paths[:1], 'sniff_csv', **more)}")[0]
