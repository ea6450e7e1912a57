"""The rows that DuckDB reads from a CSV file, against the records that the file holds."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.csv_table import Dialect, delimiter_text, record_of
from shim.advice.files.finding import Finding, shown, with_options
from shim.advice.files.ragged import (
    EMPTY,
    NUMBER,
    TEXT,
    diagnose,
    fits,
    is_names,
    is_remark,
    is_typed,
    kind_of,
    kinds_in,
    usual_width,
)
from shim.advice.files.table import HEAD_ROWS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.csv_table import CsvTable, CsvText, Record

DELIMITERS = (",", ";", "\t", "|")
MOST_SKIPPED = 1000  # lines that are looked at
MOST_TITLES = 4
MOST_DETAILS = 12  # lines such as `Exported by,Ann`
USUAL_SHARE = 0.6


def findings(table: CsvTable) -> Iterator[Finding]:
    """Faults that leave nothing else about the read worth saying."""
    options = table.call.options
    if table.dialect.skip and "skip" not in options:
        yield from _skipped(table)
    if len(table.columns) == 1 and "columns" not in options and not table.call.copy_target:
        yield from _one_column(table)


def find_table(text: CsvText, delimiters: list[str]) -> tuple[Dialect, list[Record]] | None:
    """The dialect in which the first lines are most like a table, and its records from the header on."""
    lines = text.first_lines()
    filled = [line for line in lines if not is_remark([line])]
    for delimiter in sorted(delimiters, key=lambda each: -sum(each in line for line in filled)):
        if sum(delimiter in line for line in filled) * 2 <= len(filled):
            continue
        records = [each for each in text.first_records(Dialect(delimiter), lines) if not is_remark(each)]
        start = _start_of_table(records, is_spaced=delimiter == " ")
        if start is not None:
            first = records[start][0].splitlines()[0] if records[start][0] else ""
            starts = (at for at, line in enumerate(lines) if line.lstrip('"').startswith(first) and delimiter in line)
            return Dialect(delimiter, skip=next(starts, 0)), records[start:]
    return None


def _start_of_table(records: list[Record], *, is_spaced: bool) -> int | None:
    """None for lines of prose, which only happen to hold the delimiter."""
    width = usual_width([record for record in records if len(record) > 1])
    usual = [record for record in records if len(record) == width]
    if not width or len(records) < 2:
        return None
    if is_spaced:
        return 0 if _is_parted_by_spaces(records) else None
    has_types = any(map(is_typed, kinds_in(usual[1:])))
    is_regular = len(usual) >= USUAL_SHARE * len(records)
    first, start = records[0], records.index(usual[0])
    if has_types and is_regular and is_names(usual[0]) and (len(usual) > 2 or len(first) > 1):
        return start
    is_terse = not any(field.startswith(" ") for field in first) or has_types
    if len(first) > 1 and is_terse and (is_regular or is_names(first)) and len(first) * 2 > width:
        return 0
    above = records[start - 1]
    is_table = has_types and is_regular and len(usual) > 2
    return start - 1 if is_table and start and len(above) > width and is_names(above) else None


def _is_parted_by_spaces(records: list[Record]) -> bool:
    """Lines that start alike, with numbers or dates, under a line of names; or that hold nothing but numbers."""
    header, kinds = records[0], kinds_in(records[1:])
    types, is_even = sum(map(is_typed, kinds)), len({len(record) for record in records}) == 1
    if len(records) < 3 or len(header) < 2:
        return False
    if is_names(header):
        return types > 1 or (is_even and types > 0 and len(header) > 2)
    return is_even and all(each == {NUMBER} for each in kinds_in(records)) and any("." in field for field in header)


def _one_column(table: CsvTable) -> Iterator[Finding]:
    column = table.columns[0]
    texts = [column.name, *column.values]
    allowed = [table.delimiter] if "delim" in table.call.options else [*DELIMITERS, " "]
    delimiters = [each for each in allowed if sum(each in text for text in texts) > 1]
    if "delim" not in table.call.options and _is_aligned(texts):
        yield Finding("one-column", "read as one column, since spaces align its columns, which no option mends")
    elif delimiters and (found := find_table(table.text, delimiters)):
        diagnosis = diagnose(table.text, *found)
        said = "read as one column" + (f", since {diagnosis.cause}" if diagnosis.cause else "")
        yield Finding("one-column", said, diagnosis.mends, proviso=diagnosis.proviso)


def _is_aligned(lines: list[str]) -> bool:
    records = [line.split() for line in lines]
    return "  " in "".join(lines) and len({len(record) for record in records}) == 1 and _is_parted_by_spaces(records)


def _skipped(table: CsvTable) -> Iterator[Finding]:
    text, dialect = table.text, table.dialect
    lines = text.first_lines(min(dialect.skip, MOST_SKIPPED))
    filled = [line for line in lines if not is_remark([line]) and not line.lower().startswith("sep=")]
    if not filled:
        return
    said = "its first line is skipped" if dialect.skip == 1 else f"its first {dialect.skip} lines are skipped"
    others = [each for each in DELIMITERS if each != dialect.delimiter and all(each in line for line in filled)]
    if "delim" not in table.call.options and not _is_headed(table) and (other := _splitting_evenly(text, others)):
        said += ", since it is split at the wrong character"
        yield Finding("skipped-rows", said, (with_options(delim=delimiter_text(other)),), is_loss=len(filled) > 1)
        return

    unskipped = dialect._replace(skip=0, has_header=False, comment="", quote=dialect.quote or '"')
    records = [
        each for each in text.first_records(unskipped, text.first_lines(len(lines) + HEAD_ROWS)) if not is_remark(each)
    ]
    skipped = records[: len(filled)]
    kept = [record_of(row) for row in table.head]
    if all(len(record) == 1 for record in skipped):
        yield from _skipped_values(table, said, filled)
        return

    start = next(at for at, record in enumerate(skipped) if len(record) > 1)
    width = usual_width(skipped[start:])
    start = next((at for at, record in enumerate(skipped) if len(record) * 2 > width > 1), start)
    is_loss = _are_records(table, skipped[start:], kept, is_set_apart=not lines[-1].strip(dialect.delimiter + " "))
    if is_loss is None:
        return
    skip = lines.index(filled[start])
    diagnosis = diagnose(text, unskipped._replace(skip=skip, comment=dialect.comment), records[start:])
    said += f", starting {shown(filled[start])}" + (f", since {diagnosis.cause}" if diagnosis.cause else "")
    yield Finding("skipped-rows", said, diagnosis.mends, is_loss=is_loss, proviso=diagnosis.proviso)


def _is_headed(table: CsvTable) -> bool:
    """Whether what is read is a table in its own right: names above numbers or dates."""
    kinds = kinds_in([record_of(row) for row in table.head])
    return table.dialect.has_header and any(map(is_typed, kinds)) and is_names(table.header)


def _splitting_evenly(text: CsvText, delimiters: list[str]) -> str:
    for delimiter in delimiters:
        records = text.first_records(Dialect(delimiter), text.first_lines())
        if len({len(record) for record in records}) == 1 and len(records[0]) > 1:
            return delimiter
    return ""


def _skipped_values(table: CsvTable, said: str, lines: list[str]) -> Iterator[Finding]:
    """Lines of one field are a title, unless they outnumber what is left: then the file has one column."""
    is_in_halves = table.delimiter == "," and len(table.columns) == 2 and not table.dialect.has_header
    if (
        is_in_halves
        and len(lines) == 1
        and all(re.fullmatch(r"-?\d+,\d+", ",".join(record_of(row))) for row in table.head)
    ):
        mend = with_options(delim="';'", decimal_separator="','")
        said += ", and the others are split at their comma"
        yield Finding("skipped-rows", said, (mend,), proviso="if that is a decimal point")
    if _is_headed(table) or len(lines) < 2 or len(lines) <= len(table.head):
        return
    is_many, is_split_once = len(lines) > MOST_TITLES, len(table.columns) == 2
    is_words = all(len(line.split()) == 1 for line in lines[1:])
    if not ((is_many and is_words) or (is_split_once and (is_many or is_words or not table.head))):
        return
    unused = [each for each in DELIMITERS if each != table.delimiter]
    mends = tuple(with_options(delim=delimiter_text(each)) for each in unused)
    said += f", since a later value of its one column holds {delimiter_text(table.delimiter)}"
    yield Finding("skipped-rows", said, mends, is_loss=is_words or (is_many and not table.head))


def _are_records(table: CsvTable, skipped: list[Record], kept: list[Record], *, is_set_apart: bool) -> bool | None:
    """True if records were lost; False if they may have been, or the header was; None for a preamble."""
    header = table.header if table.dialect.has_header else []
    own_rows = [record for record in skipped[1:] if len(record) == len(skipped[0])]
    has_own_header = is_names(skipped[0]) and any(map(is_typed, kinds_in(own_rows)))
    if _is_headed(table):
        # An earlier table, which is the same one if it shares its names.
        if has_own_header and len(set(header) & set(skipped[0])) * 2 > len(header):
            return True
        is_table = has_own_header and len(own_rows) > 1
        return False if is_table and (len(skipped[0]) > 2 or is_typed(kinds_in(own_rows)[0])) else None

    kinds = kinds_in(kept + [header] * (bool(header) and not kept))
    alike = [each for each in skipped if len(each) > 1 and fits(each, kinds) and _shares_a_type(each, kinds)]
    is_control_line = len(skipped) == 1 and len({record[0] for record in kept}) == 1 and skipped[0][0] != kept[0][0]
    if is_control_line and len(kept) > 1 and alike:
        return None  # such as `HDR,…` above records that all start with `D`
    if alike and not is_set_apart:
        return is_names(skipped[0]) or len(alike) > 2
    is_nearly_as_wide = abs(len(skipped[0]) - len(table.columns)) <= 1
    if is_set_apart or not is_nearly_as_wide or not is_names(skipped[0]) or skipped[0][0].rstrip().endswith(":"):
        return None
    if len(skipped) == 1:
        return None if header and is_names(header) and kept else False
    if len(own_rows) + 1 < len(skipped) or not all(fits(record, kinds) for record in own_rows):
        return None
    # All is text. A few lines of two fields are the details of an export, unless no row is left below them.
    if not kept:
        return len(own_rows) > 1
    return False if len(skipped[0]) > 2 or len(own_rows) > MOST_DETAILS else None


def _shares_a_type(record: Record, kinds: list[set[str]]) -> bool:
    pairs = zip(map(kind_of, record), kinds, strict=False)
    return any(kind not in (TEXT, EMPTY) and is_typed(column) for kind, column in pairs)
