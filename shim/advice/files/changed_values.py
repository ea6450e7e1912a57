"""Each typed value against its text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.dates import option_for
from shim.advice.files.misread import Misread, example
from shim.data.files.read import list_of, with_options
from shim.data.files.table import INTEGERS, NULL_TYPE, VALUE, questions
from shim.sql.tokens import literal
from shim.values.discretion import may_be_secret

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.read import FileRead, ReadFix
    from shim.data.files.table import Column, Table


class Change(NamedTuple):
    """A way in which a type does not hold a text."""

    test: str  # SQL
    holding_type: str
    screen: str = ""  # a quicker test, which each such text passes too
    is_loss: bool = True
    is_meant: bool = False  # by whoever names the type


def _matches(pattern: str) -> str:
    return f"regexp_matches({VALUE}, {literal(pattern)})"


_IS_NOT_PLAIN = f"TRY_CAST({VALUE} AS BIGINT)::VARCHAR <> {VALUE}"
_ROUNDED = Change(f"TRY_CAST({VALUE} AS DOUBLE) % 1 <> 0", "DOUBLE", _IS_NOT_PLAIN)
# A postcode's zeros, or a telephone number's plus.
_WITHOUT_ZEROS = Change(_matches(r"^ *(0\d+|\+\d{7,}) *$"), "VARCHAR", _IS_NOT_PLAIN, is_meant=True)
_CODE = Change(_matches(r"^(0[xXbB]\w+|\d+E\d+)$"), "VARCHAR", _IS_NOT_PLAIN, is_loss=False, is_meant=True)
# A double that was printed in full, or padded with zeros, is read back as it was.
_TOO_LONG = Change(
    f"CASE WHEN {_matches(r'^ *-?[0-9]{16,} *$')} THEN trim({VALUE}) <> printf('%.0f', {VALUE}::DOUBLE) AND"
    f" trim({VALUE}, ' -0') <> trim(replace(split_part({VALUE}::DOUBLE::VARCHAR, 'e', 1), '.', ''), '-0') END",
    "VARCHAR",
    f"strlen({VALUE}) > 15 AND NOT contains({VALUE}, '.')",
)
_IS_NO_ISO_DATE = f"strlen({VALUE}) NOT IN (0, 10)"
_WITHOUT_TIME = Change(
    f"TRY_CAST({VALUE} AS TIMESTAMP) <> TRY_CAST({VALUE} AS DATE)", "TIMESTAMP", _IS_NO_ISO_DATE, is_meant=True
)
_SHORT_YEAR = Change(_matches(r"^\d\d?-\d\d?-\d\d?$"), "VARCHAR", _IS_NO_ISO_DATE)
_OFFSET = _matches(r":\d\d(\.\d+)? ?[-+](0[1-9]|1\d|00:?[1-5])[\d:]*$")
_GOES_PAST_SECONDS = f"strlen({VALUE}) > 20 AND NOT ends_with({VALUE}, '+00')"
_WITHOUT_OFFSET = Change(_OFFSET, "TIMESTAMPTZ", _GOES_PAST_SECONDS, is_meant=True)
_WITHOUT_NANOSECONDS = Change(
    _matches(r":\d\d\.\d{6}0*[1-9]"), "TIMESTAMP_NS", f"strlen({VALUE}) > 26", is_loss=False, is_meant=True
)
_WITHOUT_DATE = Change(f"{_matches(r'^[0-9]{4}-')} OR {_OFFSET}", "VARCHAR", f"strlen({VALUE}) > 8", is_meant=True)
# These befall JSON, whose numbers need no detour through text.
_ROUNDED_NUMBER = Change(f"{VALUE} <> trunc({VALUE})", "DOUBLE")
_MADE_TRUE = Change(
    f"CASE WHEN {VALUE} NOT IN ('true', 'false') THEN TRY_CAST({VALUE} AS DOUBLE) NOT IN (0, 1) END", "JSON"
)
_EMPTIED = Change(f"{VALUE} IS NOT NULL", "JSON")


def _changes_in_csv(table: Table, column: Column) -> list[Change]:
    """The one whose fix holds the most comes first."""
    options = table.read.options
    misplaced = [_misplaced_mark(table.read)] if "thousands" in options else []
    if column.type in INTEGERS and ("thousands" in options or "decimal_separator" in options):
        point = "".join(table.read.strings("decimal_separator")) or "."
        return [_WITHOUT_ZEROS, Change(_matches(rf"^[^a-z]*[{point}]0*[1-9]\d* *$"), "DOUBLE"), *misplaced]
    if column.type in INTEGERS:
        is_hexadecimal = "x" in "".join(column.values).lower()
        return [_WITHOUT_ZEROS, _ROUNDED] if is_hexadecimal else [_WITHOUT_ZEROS, _ROUNDED, _CODE]
    if column.type == "DATE" and all(re.match(r"\d{4}-", value) for value in column.values):
        return [_SHORT_YEAR, _WITHOUT_TIME] if column.values else [_WITHOUT_TIME]
    if column.type == "TIMESTAMP" and "%z" not in table.date_format(column):
        return [_WITHOUT_OFFSET, _WITHOUT_NANOSECONDS]
    return {"DOUBLE": [_TOO_LONG, *misplaced], "TIME": [_WITHOUT_DATE]}.get(column.type, [])


def _changes_in_json(column: Column) -> list[Change]:
    if column.type in INTEGERS:
        return [_ROUNDED_NUMBER]
    by_type = {"DOUBLE": [_TOO_LONG], "BOOLEAN": [_MADE_TRUE], "TIME": [_WITHOUT_DATE], NULL_TYPE: [_EMPTIED]}
    return by_type.get(column.type, [])


def _misplaced_mark(read: FileRead) -> Change:
    """The engine drops the separator of thousands wherever it stands, and so reads `1,5` as 15."""
    mark = re.escape("".join(read.strings("thousands")))
    return Change(_matches(rf"^[-\d]+({mark}\d{{3}})*{mark}(\d\d?|\d{{4,}})\b"), "VARCHAR", is_loss=False)


def _columns_by_change(table: Table) -> dict[Change, list[Column]]:
    found: dict[Change, list[Column]] = {}
    for column in table.used:
        is_guessed = table.is_guessed(column) and option_for(column.type) not in table.read.options
        for change in _changes_in_csv(table, column) if table.delimiter else _changes_in_json(column):
            if is_guessed or not change.is_meant:
                found.setdefault(change, []).append(column)
    return found


def _test(table: Table, change: Change) -> str:
    if "nullstr" not in table.read.options:
        return change.test
    return f"{VALUE} NOT IN {list_of(table.nulls)} AND ({change.test})"


def aggregates(table: Table) -> list[str]:
    by_change = _columns_by_change(table).items()
    return [each for change, columns in by_change for each in questions(columns, change.screen or _test(table, change))]


def misreads(table: Table) -> Iterator[Misread]:
    found: dict[Column, Misread] = {}
    tests = [(change, columns, _test(table, change)) for change, columns in _columns_by_change(table).items()]
    # Several changes share a screen, and one more scan does for all of them.
    table.survey(
        [each.where(test) for change, among, test in tests for each in table.suspects(among, change.screen or test)]
    )
    for change, columns, test in tests:
        for column, text in table.passing(columns, test, change.screen).items():
            found.setdefault(column, _misread(table, column, change, text))
    yield from (found[column] for column in table.used if column in found)


def _misread(table: Table, column: Column, change: Change, text: str) -> Misread:
    typed = f"{literal(text)}::DOUBLE" if column.type == "BOOLEAN" else literal(text)
    cast = "'NULL'" if column.type == NULL_TYPE else f"TRY_CAST({typed} AS {column.type})::VARCHAR"
    value = "" if may_be_secret(text) else table.extent.rows(f"SELECT {cast}")[0][0]
    said = f"read as {column.type}, which changes {example(text)}" + (f" to {value}" if value else "")
    keeps_number = change in (_WITHOUT_ZEROS, _CODE)
    misread = Misread("changed-values", said, column=column.name, keys=column.keys, keeps_number=keeps_number)
    if not table.is_guessed(column):
        return misread

    sample = table.read.options.get("sample_size")
    is_past_sample = not sample and change is not _TOO_LONG
    fixes = [table.retyped(column, change.holding_type)]
    if is_past_sample and (table.extent.is_small or not table.delimiter):
        fixes.insert(0, whole_sample(table.read))
    is_loss = change.is_loss and sample in (None, "-1") and option_for(column.type) not in table.read.options
    return misread._replace(fixes=tuple(fixes), is_loss=is_loss, is_late=is_past_sample and len(table.read.files) == 1)


def whole_sample(read: FileRead) -> ReadFix:
    """Have DuckDB look at everything before it guesses."""
    if len(read.files) == 1:
        return with_options(sample_size="-1")
    return with_options(sample_size="-1", union_by_name="true")
