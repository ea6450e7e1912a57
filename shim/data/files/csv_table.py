"""CSV files that share a header, in the dialect and with the types that DuckDB gives the first of them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from shim.data.files.csv_text import CsvText, numbered, record_of
from shim.data.files.sniffing import sniff
from shim.data.files.table import Column, Table
from shim.engine.probe import Unanswered
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from shim.data.files.extent import Extent
    from shim.data.files.records import Record
    from shim.engine.database import Row

# Two columns of ours.
EXTRA, FILE = '"field past the last"', '"file of the record"'


class CsvTable(Table):
    def __init__(self, extent: Extent, paths: list[str], bound_types: dict[str, str] | None = None) -> None:
        """`bound_types` are those of the whole read, where these are only some of its files."""
        read = self.read = extent.read
        self._sniffed = sniff(read, paths[0], extent.probe)
        self.dialect = self._sniffed.dialect
        self.is_quoted = bool(self.dialect.quote)
        # The engine keeps the first file's dialect for each later file that it fits, and guesses anew for the others.
        if len(read.files) > 1 and not self.is_quoted and "quote" not in read.options:
            self.dialect = self.dialect._replace(quote='"', escape='"')
        self.delimiter = self.dialect.delimiter
        self.text = CsvText(extent, paths)
        self.text.skipped = self.dialect.skip
        types = read.table_types if read.copy_target else self._sniffed.types
        known = (bound_types or {}) | read.table_types
        self.columns = [Column(name, known.get(name, kind), identifier(name)) for name, kind in types.items()]
        super().__init__(extent, self.columns, self._rows(is_start=True))
        self.paths = paths
        self.rows = self._rows()
        self._scans_in_parallel = not extent.is_small

    @cached_property
    def records(self) -> list[Record]:
        """The first that are read."""
        return list(map(record_of, self.head))

    @cached_property
    def header(self) -> Record:
        """The first line that is read, before DuckDB makes names of it."""
        fields = self.text.fields(self.dialect._replace(has_header=False), numbered(len(self.columns)), is_start=True)
        return next(map(record_of, self.extent.rows(f"FROM {fields} LIMIT 1")), [])

    def date_format(self, column: Column) -> str:
        return self._sniffed.date_format if column.type == "DATE" else self._sniffed.timestamp_format

    def place_where(self, condition: str) -> str:
        """Words such as `line 7`, for the first row that meets it; empty if none does."""
        rows = self.extent.rows(f"FROM {self.rows} WHERE {condition} LIMIT 1")
        above = self.dialect.skip + self.dialect.has_header
        return self.text.place_of(record_of(rows[0]), self.delimiter, above) if rows else ""

    def place_of(self, column: Column, value: str) -> str:
        place = self.place_where(f"{column.text} = {literal(value)}")
        return f" on {place}" if place.startswith("line") else ""

    def _scan(self, selected: str, clauses: str = "") -> list[Row]:
        if self._scans_in_parallel:
            try:
                return self.extent.rows(f"SELECT {selected} FROM {self._rows(parallel='true')} {clauses}")
            except Unanswered:
                self._scans_in_parallel = False  # as where a quoted value spans lines
        return super()._scan(selected, clauses)

    def _rows(self, *, is_start: bool = False, **more: str) -> str:
        if len(self.text.paths) > 1:
            more["filename"] = literal(FILE[1:-1])
        names = [*(column.name for column in self.columns), EXTRA[1:-1]]
        fields = self.text.fields(self.dialect, names, is_start=is_start, **more)
        conditions = list(self.read.conditions)
        if self.read.ignores_errors and not self.read.is_on("null_padding"):
            conditions.append(f"{self.columns[-1].text} IS NOT NULL AND coalesce({EXTRA}, '') = ''")
        return f"(FROM {fields} WHERE {' AND '.join(conditions)})" if conditions else fields
