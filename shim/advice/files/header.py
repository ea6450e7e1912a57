"""Whether the line that DuckDB took for a CSV file's header is one."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread
from shim.data.files.csv_text import delimiter_text
from shim.data.files.read import ReadFix, list_of, with_options
from shim.data.files.records import (
    EMPTY,
    NUMBER,
    TEXT,
    filled,
    fits,
    header_below_title,
    is_header,
    is_names,
    is_series,
    is_typed,
    kind_of,
    kinds_in,
    table_starts,
)
from shim.values.numbers import CURRENCIES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.csv_text import CsvText
    from shim.data.files.records import Record
    from shim.data.files.sniffing import Dialect

KIND = "header"
LOOKED_AT_ROWS = 30
_UNIT_WORDS = f"[%{CURRENCIES}]|°.?|units?|pieces|count|percent|seconds|days|years"
_UNIT = rf"\s*([(\[].*[)\]]|[^\W\d]{{1,3}}\d?([/ ]\w{{1,3}})?|{_UNIT_WORDS})\s*"


def misreads(table: CsvTable) -> Iterator[Misread]:
    read, width = table.read, len(table.columns)
    rows = [record for record in table.records[:LOOKED_AT_ROWS] if len(record) == width]
    is_named = "names" in read.options or "columns" in read.options or bool(read.copy_target)
    if not rows:
        return
    if width > 1 and not is_named and (misplaced := _among_the_records(table, rows)):
        yield misplaced
    elif "header" not in read.options and not read.is_off("auto_detect"):
        if table.dialect.has_header:
            yield from _record_as_header(table, rows, is_named)
        elif not is_named:
            yield from _header_as_record(table, rows)
    if "delim" not in read.options and width > 1:
        yield from _spaces_after_delimiters(table, rows)


def several_tables(text: CsvText, dialect: Dialect) -> str:
    """Words that say where they start; empty if there is only one. To skip to the last would lose the others."""
    starts = table_starts(text.first_records(dialect if "skip" in text.read.options else dialect._replace(skip=0)))
    if len(starts) < 2:
        return ""
    *first, last = (str(at + 1) for at in starts)
    return f"it holds several tables, from lines {', '.join(first)} and {last}"


def _among_the_records(table: CsvTable, rows: list[Record]) -> Misread | None:
    """A line of names or units that is read as a record: below a padded title, or below the header."""
    if not any(is_header(record) or is_names(record) for record in table.records) and not _spoiled(table, rows):
        return None
    if tables := several_tables(table.text, table.dialect):
        return Misread(KIND, tables)
    records = table.text.first_records(table.dialect)
    lines, first = list(records), list(records.values())
    if len(first) < 2:
        return None
    if "skip" not in table.read.options and (at := header_below_title(first)):
        fix = ReadFix({"skip": str(lines[at])}, header=first[at])
        with_header = fix._replace(options={**fix.options, "header": "true"})
        return Misread(KIND, f"its header is on line {lines[at] + 1}, below a title", (fix, with_header))
    return _units(table, rows, lines[1]) if table.dialect.has_header and rows[0] != first[0] else None


def _spoiled(table: CsvTable, rows: list[Record]) -> list[int]:
    """The columns that are text only because of their first row."""
    return [
        at
        for at, column in enumerate(table.columns)
        if column.type == "VARCHAR" and len(rows) > 2 and kind_of(rows[0][at]) == TEXT and kind_of(rows[1][at]) != TEXT
        if is_typed({kind_of(row[at]) for row in rows[1:]})
    ]


def _units(table: CsvTable, rows: list[Record], skip: int) -> Misread | None:
    first, spoiled = rows[0], _spoiled(table, rows)
    if not spoiled or any(kind_of(field) not in (TEXT, EMPTY) for field in first):
        return None
    said = f"line {skip + 1} is read as a record, which makes numbers text"
    # A record with a word for a number would have a value in its other columns.
    is_bare = filled(first[1:]) and all(at in spoiled or kind_of(field) == EMPTY for at, field in enumerate(first))
    if is_bare or (len(spoiled) > 1 and all(re.fullmatch(_UNIT, field) for field in filled(first))):
        names = list_of(column.name for column in table.columns)
        return Misread(KIND, said, (with_options(skip=str(skip + 1), header="false", names=names),))
    if len({first[at] for at in spoiled}) > 1:
        return Misread(KIND, said, (with_options(skip=str(skip)),), proviso="if it is the header")
    return None


def _record_as_header(table: CsvTable, rows: list[Record], is_named: bool) -> Iterator[Misread]:
    header = [column.name for column in table.columns]
    if is_named or any(name[:1].isdecimal() for name in header):
        header = table.header
    pairs = list(zip(header, table.columns, strict=False))
    valued = [field for field, _ in pairs if field[:1].isdecimal() and kind_of(field) not in (TEXT, EMPTY)]
    recurs = sum(column.values.count(field) for field, column in pairs) > 1
    has_address = any(re.fullmatch(r"\S+@\S+\.\w+|https?://.*", field) for field in header)
    if not (valued or recurs or has_address) or header in rows:
        return
    kinds = kinds_in(rows)
    is_alike = any(field in valued and kind_of(field) in each for field, each in zip(header, kinds, strict=False))
    are_labels = is_series(valued) or (len(valued) > 2 and NUMBER not in map(kind_of, valued))
    if fits(header, kinds) and ((is_alike and not are_labels) or recurs or has_address):
        said = "its first line is taken for the header"
        yield Misread(KIND, said, (with_options(header="false"),), proviso="if it is a record")


def _header_as_record(table: CsvTable, rows: list[Record]) -> Iterator[Misread]:
    first, kinds = rows[0], kinds_in(rows[1:])
    said, fixes = "its first line is read as a record", (with_options(header="true"),)
    # R and pandas give the column of row numbers no name, and R's NA makes text of the numbers below a name.
    is_above_index = not first[0] and kinds[:1] == [{NUMBER}]
    is_above_values = any(field and is_typed(each) for field, each in zip(first, kinds, strict=False))
    numbered = [at for at, field in enumerate(first) if kind_of(field) == NUMBER]
    series = [[row[at] for at in numbered] for row in rows]
    if is_names(first) and (is_above_index or is_above_values):
        yield Misread(KIND, said, fixes)
    elif is_series(series[0]) and series[0] != ["0"] and len(rows) > 1 and not _is_like_the_others(series):
        yield Misread(KIND, said, fixes, proviso="if it is the header")


def _is_like_the_others(series: list[Record]) -> bool:
    """Whether the numbers of the first row are a series by chance: so are others, or they lie near those below."""
    if any(map(is_series, series[1:])):
        return True
    columns = [
        [float(field) for field in column if re.fullmatch(r"-?[\d]+", field)] for column in zip(*series, strict=True)
    ]
    return all(any(abs(number - first) <= max(first, 20) / 2 for number in below) for first, *below in columns)


def _spaces_after_delimiters(table: CsvTable, rows: list[Record]) -> Iterator[Misread]:
    """A field in quotes loses its space by itself."""
    if not _is_spaced([field for row in rows for field in row[1:]]) or not _is_spaced(table.header[1:]):
        return
    lacks_space = " OR ".join(f"NOT starts_with({column.text}, ' ')" for column in table.columns[1:])
    is_spaced_throughout = not table.extent.has_rows(f"FROM {table.rows} WHERE {lacks_space}")
    options = [with_options(delim=delimiter_text(table.delimiter + " "))] if is_spaced_throughout else []
    for column in table.columns[1:]:
        if column.type == "VARCHAR" and column.name not in table.read.casts:
            fixes = (*options, ReadFix(casts={column.name: f"nullif(ltrim({column.text}), '')"}))
            yield Misread("read-as-text", "read with the space after each delimiter", fixes, column.name)


def _is_spaced(fields: list[str]) -> bool:
    return sum(field.startswith(" ") and not field.startswith("  ") for field in fields) * 2 > len(fields)
