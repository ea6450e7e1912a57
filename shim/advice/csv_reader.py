"""A CSV file as DuckDB's sniffer sees it."""

from __future__ import annotations

import csv
from typing import TYPE_CHECKING

from shim.sql import literal

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.engine.database import Database
    from shim.engine.reach import FileRead

Record = list[str]


class Sniffed:
    def __init__(
        self, delimiter: str, quote: str, comment: str, skip: int, has_header: bool, columns: list[dict[str, str]]
    ) -> None:
        self.delimiter = "\t" if delimiter == "\\t" else delimiter
        self.quote = quote if len(quote) == 1 and quote != "\0" else '"'
        self.comment = comment if len(comment) == 1 else ""
        self.skip = skip
        self.has_header = has_header
        self.names = [column["name"] for column in columns]
        self.text_columns = [at for at, column in enumerate(columns) if column["type"] == "VARCHAR"]

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        return csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote)


class Reader:
    """A file as the user's statement reads it. Through the engine: where that may not read it, neither may we."""

    def __init__(self, database: Database, file: FileRead) -> None:
        self._database = database
        self._arguments = file.arguments
        self.options = file.options.lower().split()  # what the user has set is not for us to doubt

    def sniff(self, *more: str) -> Sniffed | None:
        source = f"sniff_csv({', '.join([self._arguments, *more])})"
        rows = self._database.look_up(f"SELECT Delimiter, Quote, Comment, SkipRows, HasHeader, Columns FROM {source}")
        return Sniffed(*rows[0]) if rows else None

    def count(self) -> int | None:
        rows = self._database.look_up(f"SELECT count(*), count(COLUMNS(*)) FROM read_csv({self._arguments})")
        return rows[0][0] if rows else None

    def mend_for_ragged_lines(self, delimiter: str) -> str:
        """The fewest options with which the sniffer keeps every line and splits it, after "; use "."""
        delim = delim_option(delimiter)
        for more in ([], [delim], ["skip=0"], [delim, "skip=0"]):
            sniffed = self.sniff(*more, "null_padding=true")
            if sniffed and not sniffed.skip and len(sniffed.names) > 1:
                return f"; use {', '.join([*more, 'null_padding=true'])}"
        return ""


def delim_option(delimiter: str) -> str:
    return "delim=" + ("'\\t'" if delimiter == "\t" else literal(delimiter))


def shown(value: str) -> str:
    return literal("".join(filter(str.isprintable, value[:30]))) + "…" * (len(value) > 30)
