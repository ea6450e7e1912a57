"""The lines and records of CSV files, as the engine splits them when it is told to guess nothing."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from shim.data.files.read import call_text, struct_of
from shim.data.files.sniffing import BUFFER, Dialect
from shim.engine.patterns import escaped
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.data.files.extent import Extent
    from shim.data.files.records import Record

FIRST_LINES = 100  # below those that DuckDB skips
_NEVER = "chr(1)"  # as the text for NULL, it keeps an empty field apart from a missing one
_KEPT_OPTIONS = ("encoding", "compression", "max_line_size")


class CsvText:
    """For files that share a dialect."""

    def __init__(self, extent: Extent, paths: list[str]) -> None:
        self.read = extent.read
        self.extent = extent
        self.paths = paths
        self.skipped = 0

    def fields(self, dialect: Dialect, names: list[str], *, is_start: bool = False, **more: str) -> str:
        """SQL for the records as text, with NULL for the fields that one lacks. Further fields are ignored."""
        options = {name: value for name, value in self.read.options.items() if name in _KEPT_OPTIONS}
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
            "ignore_errors": str(self.read.ignores_errors),
        }
        if "max_line_size" not in options:
            options |= BUFFER
        reader = call_text("read_csv", list(map(escaped, self.paths[:1] if is_start else self.paths)), options | more)
        return f"(FROM {reader}{self.extent.limit})" if self.extent.limit else reader

    def lines(self, *, is_start: bool = False) -> str:
        """SQL for the lines, in a column `line`. A blank one is NULL."""
        return self.fields(Dialect("\x02", "", ""), ["line"], is_start=is_start, nullstr="''", null_padding="false")

    @cached_property
    def first_lines(self) -> list[str]:
        rows = self.extent.rows(f"FROM {self.lines(is_start=True)} LIMIT {self.skipped + FIRST_LINES}")
        return [line or "" for (line,) in rows]

    def first_records(self, dialect: Dialect) -> dict[int, Record]:
        """Those of the first lines, by the `skip` that starts with them. A blank line is none."""
        import csv

        csv.field_size_limit(1 << 30)
        lines = (line.replace("\0", "").replace("\r", "") for line in self.first_lines[dialect.skip :])
        reader = csv.reader(lines, delimiter=dialect.delimiter[0], quotechar=dialect.quote or None)
        return {at: record for at, record in enumerate(reader, dialect.skip) if record}

    def place_of(self, record: Record, delimiter: str, below: int = 0) -> str:
        """Words such as `line 7`. What the line holds is not shown, since the statement may not have asked for it."""
        if len(self.paths) > 1:
            return "a line"
        start = re.sub(r"[\"\\]", "", re.split("[\r\n]", delimiter.join(record))[0])
        numbered_lines = f"SELECT row_number() OVER () AS n, line FROM {self.lines()}"
        is_same = f"translate(line, '\"\\', '') = {literal(start)}".replace("\0", "")
        rows = self.extent.rows(f"SELECT n FROM ({numbered_lines}) WHERE n > {below} AND {is_same} LIMIT 1")
        return f"line {rows[0][0]}" if rows else "a line"


def numbered(width: int) -> list[str]:
    return [f"c{at}" for at in range(width)]


def record_of(row: tuple[str | None, ...]) -> Record:
    return [field for field in row if field is not None]


def delimiter_text(delimiter: str) -> str:
    return "'\\t'" if delimiter == "\t" else literal(delimiter)
