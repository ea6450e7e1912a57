"""Values that DuckDB took for comments, such as the colour `#102030`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.csv_table import numbered, record_of
from shim.advice.files.finding import Finding, Mend, shown
from shim.advice.files.ragged import diagnose, fits, is_remark, kinds_in
from shim.advice.files.table import HEAD_ROWS, VALUE
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.csv_table import CsvTable, Record


def findings(table: CsvTable) -> Iterator[Finding]:
    mark, width = table.dialect.comment, len(table.columns)
    texts = [f"c{at}" for at, column in enumerate(table.columns) if column.type == "VARCHAR" or not at]
    if not mark or "comment" in table.call.options:
        return
    # A comment is set off by a space.
    in_value = literal(rf"{re.escape(mark)}[^\s{re.escape(mark)}]")
    holds_mark = " OR ".join(f"regexp_matches({each}, {in_value})" for each in texts)
    fields = table.text.fields(table.dialect._replace(comment="", has_header=False), numbered(width + 1))
    suspects = f"FROM {fields} WHERE c{width - 1} IS NOT NULL AND c{width} IS NULL AND ({holds_mark})"
    first = list(map(record_of, table.extent.ask(f"{suspects} LIMIT {HEAD_ROWS}")))
    kinds = kinds_in([record_of(row) for row in table.head])
    records = [
        record
        for record in first
        if fits([record[0].lstrip(mark), *record[1:]], kinds) and not _is_read_whole(table, record)
    ]
    if not records:
        return

    count = table.extent.ask(f"SELECT count(*) {suspects}")[0][0] if len(records) == HEAD_ROWS else len(records)
    # Someone may have commented out a few records, but hardly most of them. One that is cut still gives a row.
    are_cut = not any(record[0].startswith(mark) for record in records)
    is_most = count > 1 and count * (2 if are_cut else 1) > table.answer("count(*)")
    is_text = all(fits(record, kinds) for record in records)  # and no number that only the mark makes text of
    if not is_most and not is_text:
        return
    is_loss = is_most and is_text
    example = shown(table.delimiter.join(records[0])) + f" and {count - 1} more" * (count > 1)
    said = f"{literal(mark)} is taken to start a comment, which {'cuts' if are_cut else 'drops'} {example}"
    yield Finding("commented-rows", said, _mends(table), is_loss=is_loss, proviso="" if is_loss else "if that is data")


def _mends(table: CsvTable) -> tuple[Mend, ...]:
    """The true comments are then lines that do not fit."""
    lines = table.text.first_lines()
    skip = next((at for at, line in enumerate(lines) if at >= table.dialect.skip and not is_remark([line])), 0)
    dialect = table.dialect._replace(comment="", has_header=False, skip=skip)
    records = table.text.first_records(dialect, lines)
    mends = diagnose(table.text, dialect, records).mends if records else ()
    without = (each for each in mends if "comment" not in each.options)
    return tuple(each._replace(options={"comment": "''"} | each.options) for each in without)


def _is_read_whole(table: CsvTable, record: Record) -> bool:
    """Inside quotes, the mark starts no comment."""
    mark = table.dialect.comment
    if table.dialect.has_header and record[0].lstrip(mark) == table.columns[0].name:
        return True
    at = next(at for at, field in enumerate(record) if mark in field)
    return bool(table.dialect.quote) and table.has(table.columns[at], f"{VALUE} = {literal(record[at])}")
