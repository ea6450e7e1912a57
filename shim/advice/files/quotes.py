"""Quotes that DuckDB took for the start of a field, or did not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread, example
from shim.data.files.csv_text import numbered, record_of
from shim.data.files.raw import first_bytes
from shim.data.files.read import with_options
from shim.data.files.records import fits, has_types, kinds_in
from shim.data.files.table import VALUE, questions
from shim.sql.tokens import literal
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.table import Column

STANDARD_QUOTES = with_options(quote="'\"'", escape="'\"'")
_IS_ENCLOSED = f"""starts_with({VALUE}, '"') AND regexp_full_match({VALUE}, '"([^"]|"")*"')"""


def _columns(table: CsvTable) -> list[Column]:
    """Swallowed records are lost to every statement, whichever column holds them."""
    if "quote" in table.read.options or table.read.is_off("auto_detect"):
        return []
    return [each for each in (table.columns if table.is_quoted else table.used) if each.type == "VARCHAR"]


def _test(table: CsvTable) -> str:
    spans_records = f"contains({VALUE}, chr(10)) AND contains({VALUE}, {literal(table.delimiter)})"
    return spans_records if table.dialect.quote else _IS_ENCLOSED


def aggregates(table: CsvTable) -> list[str]:
    return questions(_columns(table), _test(table))


def misreads(table: CsvTable) -> Iterator[Misread]:
    found = table.passing(_columns(table), _test(table))
    if found and table.dialect.quote:
        yield from _swallowed(table, next(iter(found.values())))
    # A quote in the first rows is one that the sniffer has seen, and has found to be none.
    elif found and not any('"' in "".join(each.values) for each in table.columns):
        yield from (_kept(table, column, value) for column, value in found.items())
    if table.dialect.quote and not table.is_quoted and _columns(table):
        yield from _kept_in_later_files(table)


def _kept(table: CsvTable, column: Column, value: str) -> Misread:
    said = f"read with the quotes of {example(value)}, since the first rows have none"
    # A writer that doubles quotes means them as quotes. Between tabs, few do.
    is_loss = '""' in value[1:-1] and table.delimiter != "\t"
    return Misread("quotes", said, (STANDARD_QUOTES,), column.name, is_loss=is_loss)


def _kept_in_later_files(table: CsvTable) -> Iterator[Misread]:
    if table.extent.is_peek or not any(b'"' in (first_bytes(path) or b'"') for path in table.paths):
        return
    columns = _columns(table)
    enclosed = ", ".join(column.where(_IS_ENCLOSED) for column in columns)
    for row in table.extent.rows_if_readable(f"SELECT {enclosed} FROM {table.read.reader()}"):
        for column, value in zip(columns, row, strict=True):
            if value and not table.has(column, f"{VALUE} = {literal(value)}"):
                yield _kept(table, column, value)


def _swallowed(table: CsvTable, value: str) -> Iterator[Misread]:
    """Proven if, without quotes, every line is a record whose fields are of their columns' kinds."""
    width, quote = len(table.columns), table.dialect.quote
    fields = table.text.fields(table.dialect._replace(quote="", escape=""), numbered(width + 1))
    is_odd = f"c0 IS NOT NULL AND (c{width - 1} IS NULL OR c{width} IS NOT NULL)"
    is_prose = f"{table.delimiter} " in value
    if is_prose or not has_types(table.records) or table.extent.has_rows(f"FROM {fields} WHERE {is_odd}"):
        return
    holding = table.extent.rows(f"FROM {fields} WHERE contains(concat(*COLUMNS(*)), {literal(quote)}) LIMIT 100")
    records, kinds = list(map(record_of, holding)), kinds_in(table.records)
    opening = [record for record in records if "".join(record).count(quote) % 2]
    if opening and all(fits(record, kinds) for record in records):
        place = table.text.place_of(opening[0], table.delimiter)
        said = f"a stray quote in {place} swallows {counted(value.count(chr(10)), 'record')}"
        fixes = (with_options(quote="''"),) if len(opening) == len(records) else ()
        yield Misread("quotes", said, fixes, is_loss=width > 2)
