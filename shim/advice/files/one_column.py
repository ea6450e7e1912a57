"""A table that DuckDB reads as one column, because of ragged lines or the text around it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.header import several_tables
from shim.advice.files.misread import Misread
from shim.advice.files.ragged import diagnose
from shim.data.files.records import NUMBER, has_types, is_header, is_names, is_remark, is_typed, kinds_in, usual_width
from shim.data.files.sniffing import Dialect

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.csv_text import CsvText
    from shim.data.files.records import Record

DELIMITERS = (",", ";", "\t", "|")
USUAL_SHARE = 0.6


def misreads(table: CsvTable) -> Iterator[Misread]:
    options, column = table.read.options, table.columns[0]
    if len(table.columns) > 1 or "columns" in options or table.read.copy_target:
        return
    texts = [column.name, *column.values]
    allowed = [table.delimiter] if "delim" in options else [*DELIMITERS, " "]
    delimiters = [each for each in allowed if sum(each in text for text in texts) > 1]
    if "delim" not in options and _is_aligned(texts):
        yield Misread("one-column", "read as one column, since spaces align its columns")
    elif delimiters and (dialect := dialect_of_table(table.text, delimiters)):
        if tables := several_tables(table.text, dialect):
            yield Misread("one-column", f"read as one column, since {tables}")
            return
        diagnosis = diagnose(table.text, dialect)
        said = f"read as one column, since {diagnosis.cause}" if diagnosis.cause else "read as one column"
        yield Misread("one-column", said, diagnosis.fixes, proviso=diagnosis.proviso)


def dialect_of_table(text: CsvText, delimiters: list[str]) -> Dialect | None:
    """The one in which the first lines are most like a table. It skips what stands above that."""
    lines = [line for line in text.first_lines if not is_remark([line])]
    for delimiter in sorted(delimiters, key=lambda each: -sum(each in line for line in lines)):
        if sum(delimiter in line for line in lines) * 2 <= len(lines):
            break
        records = {at: each for at, each in text.first_records(Dialect(delimiter)).items() if not is_remark(each)}
        start = _start_of_table(list(records.values()), is_spaced=delimiter == " ")
        if start is not None:
            return Dialect(delimiter, skip=list(records)[start])
    return None


def _start_of_table(records: list[Record], *, is_spaced: bool) -> int | None:
    """None for lines of prose, which only happen to hold the delimiter."""
    if len(records) < 2:
        return None
    if is_spaced:
        return 0 if _is_parted_by_spaces(records) else None
    for at, record in enumerate(records):
        below = records[at + 1 :]
        alike = [each for each in below if len(record) >= len(each) > len(record) / 2]
        are_enough = len(alike) >= max(USUAL_SHARE * len(below), 2)
        is_first_so_wide = all(len(each) != len(record) for each in records[:at])  # or those above are records too
        if is_first_so_wide and is_header(record) and are_enough and has_types(alike):
            return at
    first, width = records[0], usual_width([record for record in records if len(record) > 1])
    usual = [record for record in records if len(record) == width]
    is_terse = not any(field.startswith(" ") for field in first) or has_types(usual[1:])
    is_regular = len(usual) >= USUAL_SHARE * len(records)
    return 0 if len(first) > 1 and is_terse and (is_regular or is_names(first)) and len(first) * 2 > width else None


def _is_parted_by_spaces(records: list[Record]) -> bool:
    """Lines that start alike, with numbers or dates, under a line of names; or that hold nothing but numbers."""
    header, kinds = records[0], kinds_in(records[1:])
    types, is_even = sum(map(is_typed, kinds)), len({len(record) for record in records}) == 1
    if len(records) < 3 or len(header) < 2:
        return False
    if is_names(header):
        return types > 1 or (is_even and types > 0 and len(header) > 2)
    return is_even and all(each == {NUMBER} for each in kinds_in(records)) and any("." in field for field in header)


def _is_aligned(lines: list[str]) -> bool:
    records = [line.split() for line in lines]
    return "  " in "".join(lines) and len({len(record) for record in records}) == 1 and _is_parted_by_spaces(records)
