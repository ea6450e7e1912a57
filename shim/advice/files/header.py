"""Whether the line that DuckDB took for a CSV file's header is one."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from shim.advice.files.call import list_of
from shim.advice.files.csv_table import delimiter_text, record_of
from shim.advice.files.finding import Finding, Mend, shown, with_options
from shim.advice.files.ragged import EMPTY, NUMBER, TEXT, fits, is_names, is_typed, kind_of, kinds_in

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.csv_table import CsvTable, Record

TITLE_ROWS = 10
LOOKED_AT_ROWS = 30
_UNIT = r"\s*([(\[].*[)\]]|[^\W\d]{1,3}\d?([/ ]\w{1,3})?|[%$€£]|°.?|units?|pieces|count|percent|seconds|days|years)\s*"


def findings(table: CsvTable) -> Iterator[Finding]:
    call, columns = table.call, table.columns
    rows = [record for row in table.head[:LOOKED_AT_ROWS] if len(record := record_of(row)) == len(columns)]
    is_all_text = all(column.type == "VARCHAR" for column in columns)
    is_named = "names" in call.options or "columns" in call.options or bool(call.copy_target)
    if not rows:
        return
    if rows[0] == [column.name for column in columns] and is_all_text and len(columns) > 1:
        yield from _header_twice(table, rows)
    elif is_all_text and len(columns) > 1 and not is_named and "skip" not in call.options:
        yield from _text_above_values(table, rows)
    elif len(columns) > 1 and not is_named and table.dialect.has_header:
        yield from _units(table, rows)
    if "header" not in call.options and not call.is_off("auto_detect"):
        if table.dialect.has_header:
            yield from _record_as_header(table, rows, is_named)
        elif not is_named:
            yield from _header_as_record(table, rows)
    if "delim" not in call.options and len(columns) > 1:
        yield from _spaces_after_delimiters(table, rows)


def _filled(record: Record) -> int:
    return sum(bool(field.strip()) for field in record)


def _line_after(table: CsvTable, record: Record) -> int:
    """The number of lines up to this record's, and so the `skip` that starts below it; 0 if it is not found."""
    wanted = table.delimiter.join(record).replace('"', "")
    lines = enumerate(table.text.first_lines(table.dialect.skip + 3 * TITLE_ROWS), 1)
    below = table.dialect.skip + table.dialect.has_header
    return next((number for number, line in lines if number > below and line.replace('"', "") == wanted), 0)


def _header_twice(table: CsvTable, rows: list[Record]) -> Iterator[Finding]:
    times = next((at for at, record in enumerate(rows) if record != rows[0]), len(rows))
    mend = with_options(skip=str(table.dialect.skip + times))
    yield Finding("header", "its header is repeated below it, which makes every column text", (mend,))


def _text_above_values(table: CsvTable, rows: list[Record]) -> Iterator[Finding]:
    """A title that is padded to the table's width, or a row of group names, passes for the header."""
    width = len(table.columns)
    names = [column.name for column in table.columns]
    is_sparse = sum(not re.fullmatch(r"column\d+|.*_\d+", name) for name in names) * 2 <= width
    for at, record in enumerate(rows[:TITLE_ROWS]):
        if is_names(record) and _filled(record) >= width - (not record[0]) and len(set(record)) == width:
            below = [each for each in rows[at + 1 :] if each != record]
            has_types = any(map(is_typed, kinds_in(below))) and len(below) > 1
            is_title = (has_types and (is_sparse or at > 0)) or (width > 2 and _filled(table.header) == 1)
            if is_title and record != names and (skip := _line_after(table, record) - 1) > 0:
                said = (
                    f"{shown(table.delimiter.join(table.header))} is taken for the header, which is on line {skip + 1}"
                )
                yield Finding(
                    "header", said, (with_options(skip=str(skip)), with_options(skip=str(skip), header="true"))
                )
                return
            break
        if _filled(record) > max(width // 2, 2 if is_sparse else 0):
            break
    yield from _units(table, rows)


def _units(table: CsvTable, rows: list[Record]) -> Iterator[Finding]:
    first, names = rows[0], [column.name for column in table.columns]
    spoiled = [
        at
        for at, column in enumerate(table.columns)
        if column.type == "VARCHAR" and len(rows) > 2 and kind_of(rows[1][at]) != TEXT and kind_of(first[at]) == TEXT
        if is_typed(kinds_in([row[at : at + 1] for row in rows[1:]])[0])
    ]
    if not spoiled or any(kind_of(field) not in (TEXT, EMPTY) for field in first):
        return
    # A record with a word for a number would have a value in its other columns.
    is_bare = _filled(first[1:]) > 0 and all(at in spoiled or kind_of(field) == EMPTY for at, field in enumerate(first))
    is_units = all(re.fullmatch(_UNIT, field) for field in first if field.strip()) and len(spoiled) > 1
    is_second_header = len(spoiled) > 1 and len({first[at] for at in spoiled}) == len(spoiled)
    if (is_bare or is_units or is_second_header) and (skip := _line_after(table, first)):
        said = f"line {skip} ({shown(table.delimiter.join(first))}) is read as a record, which makes numbers text"
        if is_bare or is_units:
            yield Finding("header", said, (with_options(skip=str(skip), header="false", names=list_of(names)),))
        else:
            yield Finding("header", said, (with_options(skip=str(skip - 1)),), proviso="if it is the header")


def _is_series(fields: list[str]) -> bool:
    """Years or positions, as the names of columns."""
    numbers = [int(field) for field in fields if field.isascii() and field.isdecimal() and len(field) < 5]
    steps = {after - before for before, after in pairwise(numbers)}
    is_years = all(1800 < number < 2200 for number in numbers) and 0 not in steps
    is_counting = steps <= {1} and (numbers[:1] == [0] or len(numbers) > 2)
    return len(numbers) == len(fields) > 0 and (is_years or is_counting)


def _record_as_header(table: CsvTable, rows: list[Record], is_named: bool) -> Iterator[Finding]:
    header = [column.name for column in table.columns]
    if is_named or any(name[:1].isdecimal() for name in header):
        header = table.header
    pairs = list(zip(header, table.columns, strict=False))
    valued = [field for field, _ in pairs if field[:1].isdecimal() and kind_of(field) not in (TEXT, EMPTY)]
    recurring = sum(column.values.count(field) for field, column in pairs)
    has_address = any(re.fullmatch(r"\S+@\S+\.\w+|https?://.*", field) for field in header)
    is_foreign = bool(table.call.copy_target) and all(column.type == "VARCHAR" for column in table.columns)
    is_foreign = is_foreign and not any(field.strip().lower() == column.name.lower() for field, column in pairs)
    if not (valued or recurring > 1 or has_address or is_foreign) or header in rows:
        return
    kinds = kinds_in(rows)
    is_alike = any(field in valued and kind_of(field) in each for field, each in zip(header, kinds, strict=False))
    is_alike = is_alike and not _is_series(valued) and not (len(valued) > 2 and NUMBER not in map(kind_of, valued))
    if fits(header, kinds) and (
        is_alike or recurring > 1 or has_address or (is_foreign and not valued and _is_like(header, rows))
    ):
        said = f"its first line ({shown(table.delimiter.join(table.header))}) is taken for the header"
        yield Finding("header", said, (with_options(header="false"),), proviso="if it is a record")


def _is_like(header: Record, rows: list[Record]) -> bool:
    """Whether it has digits where the rows have, as in `A-101`."""
    outlines = [re.sub(r"\d", "9", re.sub(r"[^\W\d]", "a", ",".join(record))) for record in [header, *rows]]
    return "9" in outlines[0] and outlines[0] in outlines[1:]


def _header_as_record(table: CsvTable, rows: list[Record]) -> Iterator[Finding]:
    first, kinds = rows[0], kinds_in(rows[1:])
    said = f"its first line ({shown(table.delimiter.join(first))}) is read as a record"
    # R and pandas give the column of row numbers no name, and R's NA makes text of the numbers below a name.
    is_above_index = not first[0] and kinds[:1] == [{NUMBER}]
    is_above_values = any(field and is_typed(each) for field, each in zip(first, kinds, strict=False))
    if is_names(first) and (is_above_index or is_above_values):
        yield Finding("header", said, (with_options(header="true"),))
        return
    years = [field for field in first if kind_of(field) == NUMBER]
    below = [field for row in rows[1:] for field, above in zip(row, first, strict=True) if above in years]
    if len(years) > 1 and _is_series(years) and len(years[0]) == 4 and below and not _is_series(below[: len(years)]):
        yield Finding("header", said, (with_options(header="true"),), proviso="if it is the header")


def _spaces_after_delimiters(table: CsvTable, rows: list[Record]) -> Iterator[Finding]:
    """A field in quotes loses its space by itself."""
    if not _is_spaced([field for row in rows for field in row[1:]]) or not _is_spaced(table.header[1:]):
        return
    option = with_options(delim=delimiter_text(table.delimiter + " "))
    for column in table.columns[1:]:
        if column.type == "VARCHAR" and column.name not in table.call.casts:
            mends = (option, Mend(casts={column.name: f"nullif(ltrim({column.text}), '')"}))
            yield Finding("read-as-text", " keeps the space after each delimiter", mends, column.name)


def _is_spaced(fields: list[str]) -> bool:
    return sum(field.startswith(" ") and not field.startswith("  ") for field in fields) * 2 > len(fields)
