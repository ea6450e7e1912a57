"""A short cut for a long CSV file. One pattern a line takes half the time of a test for each field.

A line that matches holds nothing that a proof looks for. If one does not, the proofs scan the file themselves.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.extra_rows import TOTAL
from shim.advice.files.text_columns import looks_numeric
from shim.advice.files.values import INTEGERS
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.advice.files.csv_table import CsvTable
    from shim.advice.files.table import Column

_INTEGER = r"0|-?[1-9]\d{0,14}"
_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?"
_DATE = r"[12]\d{3}-\d\d-\d\d"
_TIME = r"\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"
_PATTERN_OF_TYPE = {
    **dict.fromkeys(INTEGERS, _INTEGER),
    "DOUBLE": _NUMBER,
    "DATE": rf"{_DATE}|\d\d?[/.]\d\d?[/.]\d{{4}}",
    "TIME": _TIME,
    "TIMESTAMP": rf"{_DATE}[T ]{_TIME}Z?|\d\d?[/.]\d\d?[/.]\d{{4}} {_TIME}",
    "TIMESTAMP WITH TIME ZONE": rf"{_DATE}[T ]{_TIME}(?:Z|[-+][\d:]+)?",
}


def is_plain_throughout(table: CsvTable) -> bool:
    dialect = table.dialect
    patterns = [_pattern_of(column) for column in table.columns]
    if dialect.delimiter not in ",;\t|" or dialect.quote not in ("", '"') or "thousands" in table.call.options:
        return False
    if not any(patterns):
        return False  # a repeated header would match
    delimiter, quote = re.escape(dialect.delimiter), dialect.quote
    text = f'[^{delimiter}"]*' + '|"(?:[^"]|"")*"' * bool(quote)
    word = f'[^{delimiter}"\\d-][^{delimiter}"]*|'
    fields = [
        f"{quote}(?:{each}|NA)?{quote}|{each}|NA|" if each else text if _shows_its_kind(column) else word
        for column, each in zip(table.columns, patterns, strict=True)
    ]
    plain = delimiter.join(f"(?:{field})" for field in fields)
    no_record = f'[{delimiter}" ]*(?:{TOTAL}"?{delimiter}.*)?'
    lines = table.text.lines(dialect.skip + dialect.has_header, parallel="true")
    tests = f"NOT regexp_full_match(line, {literal(plain)}) OR regexp_full_match(line, {literal(no_record)})"
    return not table.extent.has_rows(f"FROM {lines} WHERE line <> '' AND ({tests})")


def _shows_its_kind(column: Column) -> bool:
    """One that is empty at first is read as text, and may yet hold numbers."""
    return bool(column.values) or column.type != "VARCHAR"


def _pattern_of(column: Column) -> str:
    """Empty for any text."""
    if column.type != "VARCHAR" or not looks_numeric(column):
        return _PATTERN_OF_TYPE.get(column.type, "")
    return _NUMBER if any("." in value for value in column.values) else _INTEGER
