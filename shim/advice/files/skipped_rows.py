"""Records, or the header, that DuckDB skips as if they were a title, since later lines have more fields."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread
from shim.advice.files.one_column import DELIMITERS
from shim.advice.files.ragged import diagnose
from shim.data.files.csv_text import delimiter_text
from shim.data.files.read import with_options
from shim.data.files.records import (
    EMPTY,
    TEXT,
    fits,
    has_types,
    is_names,
    is_remark,
    is_typed,
    kind_of,
    kinds_in,
    usual_width,
)
from shim.data.files.sniffing import Dialect

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.records import Record

KIND = "skipped-rows"
MOST_TITLES = 4
MOST_DETAILS = 12  # lines such as `Exported by,Ann`


def misreads(table: CsvTable) -> Iterator[Misread]:
    text, dialect = table.text, table.dialect
    if not dialect.skip or "skip" in table.read.options:
        return
    lines = text.first_lines[: dialect.skip]
    filled = [line for line in lines if not is_remark([line]) and not line.lower().startswith("sep=")]
    if not filled:
        return
    said = "its first line is skipped" if dialect.skip == 1 else f"its first {dialect.skip} lines are skipped"
    if "delim" not in table.read.options and not _is_headed(table) and (other := _true_delimiter(table, filled)):
        fix = with_options(delim=delimiter_text(other))
        yield Misread(KIND, f"{said}, since it is split at the wrong character", (fix,), is_loss=len(filled) > 1)
        return

    unskipped = dialect._replace(skip=0, has_header=False, quote=dialect.quote or '"')
    skipped = {
        at: each for at, each in text.first_records(unskipped).items() if at < dialect.skip and not is_remark(each)
    }
    width = usual_width([record for record in skipped.values() if len(record) > 1])
    if not width:
        yield from _skipped_values(table, said, filled)
        return
    start = next(at for at, record in skipped.items() if len(record) * 2 > width and len(record) > 1)
    records = [record for at, record in skipped.items() if at >= start]
    is_loss = _are_records(table, records, is_set_apart=not lines[-1].strip(dialect.delimiter + " "))
    if is_loss is not None:
        diagnosis = diagnose(text, unskipped._replace(skip=start))
        said = f"{said}, since {diagnosis.cause}" if diagnosis.cause else said
        misread = Misread(KIND, said, diagnosis.fixes, is_loss=is_loss, proviso=diagnosis.proviso)
        yield misread._replace(as_meant=f"skip={dialect.skip}")


def _is_headed(table: CsvTable) -> bool:
    """Whether what is read is a table in its own right: names above numbers or dates."""
    return table.dialect.has_header and has_types(table.records) and is_names(table.header)


def _true_delimiter(table: CsvTable, skipped: list[str]) -> str:
    """Another one that splits all lines evenly."""
    for delimiter in DELIMITERS:
        if delimiter != table.delimiter and all(delimiter in line for line in skipped):
            widths = {len(record) for record in table.text.first_records(Dialect(delimiter)).values()}
            if len(widths) == 1 and widths != {1}:
                return delimiter
    return ""


def _skipped_values(table: CsvTable, said: str, lines: list[str]) -> Iterator[Misread]:
    """Lines of one field are a title, unless they outnumber what is left: then the file has one column."""
    is_split_once = len(table.columns) == 2
    are_halves = all(re.fullmatch(r"-?\d+,\d+", table.delimiter.join(record)) for record in table.records)
    if is_split_once and are_halves and len(lines) == 1 and not table.dialect.has_header:
        fix = with_options(delim="';'", decimal_separator="','")
        halved = f"{said}, and the others are split at their comma"
        yield Misread(KIND, halved, (fix,), proviso="if that is a decimal point")
    if _is_headed(table) or len(lines) < 2 or len(lines) <= len(table.head):
        return
    is_many, is_words = len(lines) > MOST_TITLES, all(len(line.split()) == 1 for line in lines[1:])
    if (is_many and is_words) or (is_split_once and (is_many or is_words or not table.head)):
        fixes = tuple(with_options(delim=delimiter_text(each)) for each in DELIMITERS if each != table.delimiter)
        said += f", since a later value of its one column holds {delimiter_text(table.delimiter)}"
        yield Misread(KIND, said, fixes, is_loss=is_words or (is_many and not table.head))


def _are_records(table: CsvTable, skipped: list[Record], *, is_set_apart: bool) -> bool | None:
    """True if records were lost; False if they may have been, or the header was; None for a preamble."""
    header, kept, first = table.header if table.dialect.has_header else [], table.records, skipped[0]
    own_rows = [record for record in skipped[1:] if len(record) == len(first)]
    if _is_headed(table):
        if not is_names(first) or not has_types(own_rows):
            return None
        if len(set(header) & set(first)) * 2 > len(header):
            return True  # an earlier part of the same table
        return False if len(own_rows) > 1 and (len(first) > 2 or is_typed(kinds_in(own_rows)[0])) else None
    if is_set_apart:
        return None

    kinds = kinds_in(kept or [header])
    alike = [each for each in skipped if len(each) > 1 and fits(each, kinds) and _shares_a_type(each, kinds)]
    if alike:
        return is_names(first) or len(alike) > 2
    if abs(len(first) - len(table.columns)) > 1 or not is_names(first) or first[0].rstrip().endswith(":"):
        return None
    if len(skipped) == 1:
        return None if header and is_names(header) and kept else False
    if len(own_rows) + 1 < len(skipped) or not all(fits(record, kinds) for record in own_rows):
        return None
    # All is text. A few lines of two fields are the details of an export, unless no row is left below them.
    if not kept:
        return len(own_rows) > 1
    return False if len(first) > 2 or len(own_rows) > MOST_DETAILS else None


def _shares_a_type(record: Record, kinds: list[set[str]]) -> bool:
    pairs = zip(map(kind_of, record), kinds, strict=False)
    return any(kind not in (TEXT, EMPTY) and is_typed(column) for kind, column in pairs)
