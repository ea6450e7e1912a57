"""Values that DuckDB took for comments, such as the colour `#102030`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread
from shim.advice.files.ragged import diagnose
from shim.data.files.csv_text import numbered, record_of
from shim.data.files.records import fits, is_remark, kinds_in
from shim.data.files.table import HEAD_ROWS, VALUE
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.read import ReadFix
    from shim.data.files.records import Record


def misreads(table: CsvTable) -> Iterator[Misread]:
    mark, width = table.dialect.comment, len(table.columns)
    if not mark or "comment" in table.read.options:
        return
    texts = [f"c{at}" for at, column in enumerate(table.columns) if column.type == "VARCHAR" or not at]
    in_value = literal(rf"{re.escape(mark)}[^\s{re.escape(mark)}]")  # a comment is set off by a space
    holds_mark = " OR ".join(f"regexp_matches({each}, {in_value})" for each in texts)
    fields = table.text.fields(table.dialect._replace(comment="", has_header=False), numbered(width + 1))
    suspects = f"FROM {fields} WHERE c{width - 1} IS NOT NULL AND c{width} IS NULL AND ({holds_mark})"
    kinds = kinds_in(table.records)
    records = [
        record
        for record in map(record_of, table.extent.rows(f"{suspects} LIMIT {HEAD_ROWS}"))
        if fits([record[0].lstrip(mark), *record[1:]], kinds) and not _is_read_whole(table, record)
    ]
    if not records:
        return

    count = table.extent.rows(f"SELECT count(*) {suspects}")[0][0] if len(records) == HEAD_ROWS else len(records)
    are_cut = not any(record[0].startswith(mark) for record in records)  # and so still give a row
    is_text = all(fits(record, kinds) for record in records)  # and no number that only the mark makes text of
    # Someone may have commented out a few records, but hardly most of them, or just those with a colour or a number.
    is_most = count > 1 and count * (2 if are_cut else 1) > table.answer("count(*)")
    has_code = any(re.search(r"#([\da-fA-F]{6}|\d+)$", field) for record in records for field in record)
    is_loss = is_text and (is_most or has_code)
    if is_most or is_text:
        place = table.text.place_of(records[0], table.delimiter)
        more = f" and {count - 1} more" if count > 1 else ""
        said = f"{literal(mark)} is taken to start a comment, which {'cuts' if are_cut else 'drops'} {place}{more}"
        misread = Misread("commented-rows", said, _fixes(table), as_meant=f"comment={literal(mark)}")
        yield misread._replace(is_loss=True) if is_loss else misread._replace(proviso="if that is data")


def _fixes(table: CsvTable) -> tuple[ReadFix, ...]:
    """The true comments are then lines that do not fit."""
    lines = enumerate(table.text.first_lines)
    skip = next((at for at, line in lines if at >= table.dialect.skip and not is_remark([line])), 0)
    fixes = diagnose(table.text, table.dialect._replace(comment="", has_header=False, skip=skip)).fixes
    return tuple(each.with_options({"comment": "''"}) for each in fixes if "comment" not in each.options)


def _is_read_whole(table: CsvTable, record: Record) -> bool:
    """Inside quotes, the mark starts no comment."""
    mark = table.dialect.comment
    if table.dialect.has_header and record[0].lstrip(mark) == table.columns[0].name:
        return True
    at = next(at for at, field in enumerate(record) if mark in field)
    return bool(table.dialect.quote) and table.has(table.columns[at], f"{VALUE} = {literal(record[at])}")
