"""Quotes that DuckDB took for the start of a field, or did not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.counts import counted
from shim.advice.files.csv_table import numbered, record_of
from shim.advice.files.extent import WHOLE_BYTES, first_bytes
from shim.advice.files.finding import Finding, shown, with_options
from shim.advice.files.ragged import fits, is_typed, kinds_in
from shim.advice.files.table import VALUE, questions
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.csv_table import CsvTable
    from shim.advice.files.table import Column

STANDARD_QUOTES = with_options(quote="'\"'", escape="'\"'")
_IS_ENCLOSED = f"""starts_with({VALUE}, '"') AND regexp_full_match({VALUE}, '"([^"]|"")*"')"""


def _columns(table: CsvTable) -> list[Column]:
    is_chosen = "quote" in table.call.options or table.call.is_off("auto_detect")
    return [] if is_chosen else [column for column in table.columns if column.type == "VARCHAR"]


def _test(table: CsvTable) -> str:
    spans_records = f"contains({VALUE}, chr(10)) AND contains({VALUE}, {literal(table.delimiter)})"
    return spans_records if table.dialect.quote else _IS_ENCLOSED


def aggregates(table: CsvTable) -> list[str]:
    return questions(_columns(table), _test(table))


def findings(table: CsvTable) -> Iterator[Finding]:
    found = table.passing(_columns(table), _test(table))
    if found and table.dialect.quote and len(table.paths) == 1:
        yield from _swallowed(table, next(iter(found.values())))
    # A quote in the first rows is one that the sniffer has seen, and has found to be none.
    elif found and not table.dialect.quote and not any('"' in "".join(each.values) for each in table.columns):
        yield from (_kept(table, column, value) for column, value in found.items())


def _kept(table: CsvTable, column: Column, value: str) -> Finding:
    said = f" keeps the quotes of {shown(value)}, since the first rows have none"
    # A writer that doubles quotes means them as quotes. Between tabs, few do.
    is_loss = '""' in value[1:-1] and table.delimiter != "\t"
    return Finding("quotes", said, (STANDARD_QUOTES,), column.name, is_loss=is_loss)


def kept_in_later_files(table: CsvTable) -> Iterator[Finding]:
    columns = _columns(table)
    if not table.assumes_quotes or not columns or not table.extent.is_whole:
        return
    if any(b'"' in (first_bytes(path, WHOLE_BYTES) or b'"') for path in table.paths):
        enclosed = ", ".join(column.where(_IS_ENCLOSED) for column in columns)
        values = table.extent.ask(f"SELECT {enclosed} FROM {table.call.reader()}")[0]
        for column, value in zip(columns, values, strict=True):
            if value and not table.has(column, f"{VALUE} = {literal(value)}"):
                yield _kept(table, column, value)


def _swallowed(table: CsvTable, value: str) -> Iterator[Finding]:
    """Proven if, without quotes, every line is a record whose fields are of their columns' kinds."""
    width, kinds = len(table.columns), kinds_in([record_of(row) for row in table.head])
    fields = table.text.fields(table.dialect._replace(quote="", escape=""), numbered(width + 1))
    is_odd = f"c0 IS NOT NULL AND (c{width - 1} IS NULL OR c{width} IS NOT NULL)"
    if not any(map(is_typed, kinds)) or table.extent.has_rows(f"FROM {fields} WHERE {is_odd}"):
        return
    quote = table.dialect.quote
    holding = table.extent.ask(f"FROM {fields} WHERE contains(concat(*COLUMNS(*)), {literal(quote)}) LIMIT 100")
    records = list(map(record_of, holding))
    opening = [record for record in records if "".join(record).count(quote) % 2]
    is_prose = f"{table.delimiter} " in value
    if opening and not is_prose and all(fits(record, kinds) for record in records):
        place = table.text.line_of(opening[0], table.delimiter)
        said = f"a stray quote in {place} swallows {counted(value.count(chr(10)), 'record')}"
        mends = (with_options(quote="''"),) if len(opening) == len(records) else ()
        yield Finding("quotes", said if mends else f"{said}, which no option mends", mends, is_loss=width > 2)
