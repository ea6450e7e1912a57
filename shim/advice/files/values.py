"""Each typed value against its text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.call import list_of
from shim.advice.files.dates import option_for
from shim.advice.files.finding import Finding, Mend, printable, shown, with_options
from shim.advice.files.table import VALUE, questions
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.extent import Extent
    from shim.advice.files.table import Column, Table

INTEGERS = frozenset("TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT".split())
NULL_TYPE = '"NULL"'  # that of a JSON key which is null throughout the sample
_COUNTING = frozenset({"count", "is null"})
_COMPUTING = _COUNTING | {"sum", "avg", "mean", "median", "stddev", "abs", "arithmetic"}
_BY_DAY = _COUNTING | {"date", "year", "month", "day", "dayname", "monthname", "week", "quarter"}


class Change(NamedTuple):
    """A way in which a type does not hold a text."""

    test: str  # SQL
    holding_type: str
    is_loss: bool = True
    is_meant: bool = False  # by whoever names the type
    harmless: frozenset[str] = _COUNTING


def _matches(pattern: str) -> str:
    return f"regexp_matches({VALUE}, {literal(pattern)})"


_ROUNDED = Change(
    f"CASE WHEN {_matches('[.eE]')} THEN TRY_CAST({VALUE} AS DOUBLE) % 1 <> 0 END",
    "DOUBLE",
)
_EMPTIED = Change(f"{VALUE} IS NOT NULL", "JSON", harmless=frozenset())
# A postcode's zeros, or a telephone number's plus.
_WITHOUT_ZEROS = Change(_matches(r"^ *(0\d+|\+\d{7,}) *$"), "VARCHAR", is_meant=True, harmless=_COMPUTING)
_CODE = Change(_matches(r"^(0[xXbB]\w+|\d+E\d+)$"), "VARCHAR", is_loss=False, is_meant=True, harmless=_COMPUTING)
_ROUNDED_NUMBER = Change(f"{VALUE} <> trunc({VALUE})", "DOUBLE")  # JSON's numbers need no detour through text
_MADE_TRUE = Change(
    f"CASE WHEN {VALUE} NOT IN ('true', 'false') THEN TRY_CAST({VALUE} AS DOUBLE) NOT IN (0, 1) END", "JSON"
)
# A double that was printed in full, or padded with zeros, is read back as it was.
_TOO_LONG = Change(
    f"CASE WHEN {_matches(r'^ *-?[0-9]{16,} *$')} THEN trim({VALUE}) <> printf('%.0f', {VALUE}::DOUBLE) AND"
    f" trim({VALUE}, ' -0') <> trim(replace(split_part({VALUE}::DOUBLE::VARCHAR, 'e', 1), '.', ''), '-0') END",
    "VARCHAR",
)
_WITHOUT_TIME = Change(
    f"CASE WHEN strlen({VALUE}) > 10 THEN TRY_CAST({VALUE} AS TIMESTAMP) <> TRY_CAST({VALUE} AS DATE) END",
    "TIMESTAMP",
    is_meant=True,
    harmless=_BY_DAY,
)
_SHORT_YEAR = Change(_matches(r"^\d\d?-\d\d?-\d\d?$"), "VARCHAR")
_OFFSET = _matches(r":\d\d(\.\d+)? ?[-+](0[1-9]|1\d|00:?[1-5])[\d:]*$")
_WITHOUT_OFFSET = Change(_OFFSET, "TIMESTAMPTZ", is_meant=True)
_WITHOUT_DATE = Change(f"{_matches(r'^[0-9]{4}-')} OR {_OFFSET}", "VARCHAR", is_meant=True)
_WITHOUT_NANOSECONDS = Change(_matches(r":\d\d\.\d{6}0*[1-9]"), "TIMESTAMP_NS", is_loss=False, is_meant=True)


def _changes(table: Table, column: Column) -> list[Change]:
    """Those that can befall this column, the one whose mend holds the most first."""
    is_csv = bool(table.delimiter)
    has_marks = "thousands" in table.call.options or "decimal_separator" in table.call.options
    changes = []
    if column.type == NULL_TYPE:
        changes = [_EMPTIED]
    elif column.type in INTEGERS and has_marks:
        changes = [_WITHOUT_ZEROS, _decimals(table)]
    elif column.type in INTEGERS:
        changes = [_WITHOUT_ZEROS, _ROUNDED] if is_csv else [_ROUNDED_NUMBER]
        changes += [_CODE] * (is_csv and "x" not in "".join(column.values).lower())
    elif column.type == "DOUBLE" and (is_csv or _may_be_long(column.values)):
        changes = [_TOO_LONG]
    elif column.type == "DATE" and is_csv and all(re.match(r"\d{4}-", value) for value in column.values):
        changes = [_SHORT_YEAR, _WITHOUT_TIME] if column.values else [_WITHOUT_TIME]
    elif column.type == "TIMESTAMP" and is_csv and "%z" not in table.date_format(column):
        changes = [_WITHOUT_OFFSET, _WITHOUT_NANOSECONDS]
    elif column.type == "BOOLEAN" and not is_csv:
        changes = [_MADE_TRUE]
    elif column.type == "TIME":
        changes = [_WITHOUT_DATE]
    if "thousands" in table.call.options and (column.type in INTEGERS or column.type == "DOUBLE"):
        changes.append(_misplaced_mark(table))
    if "nullstr" in table.call.options:
        is_value = f"{VALUE} NOT IN {list_of(table.nulls)}"
        changes = [change._replace(test=f"{is_value} AND ({change.test})") for change in changes]
    if table.is_guessed(column) and option_for(column.type) not in table.call.options:
        return changes
    return [change._replace(is_loss=False) for change in changes if not change.is_meant]


def _may_be_long(values: list[str]) -> bool:
    """To print each of a JSON file's fractions as text would take longer than the query."""
    whole = [value for value in values if value.lstrip("-").isdecimal()]
    return len(whole) == len(values) or any(len(value) > 15 for value in whole)


def _decimals(table: Table) -> Change:
    point = (table.call.strings("decimal_separator") or ["."])[0]
    return Change(_matches(rf"^[^a-z]*[{point}]0*[1-9]\d* *$"), "DOUBLE")


def _misplaced_mark(table: Table) -> Change:
    """The engine drops the separator of thousands wherever it stands, and so reads `1,5` as 15."""
    mark = re.escape("".join(table.call.strings("thousands")))
    return Change(_matches(rf"^[-\d]+({mark}\d{{3}})*{mark}(\d\d?|\d{{4,}})\b"), "VARCHAR", is_loss=False)


def _columns_by_change(table: Table) -> dict[Change, list[Column]]:
    found: dict[Change, list[Column]] = {}
    for column in table.columns:
        for change in _changes(table, column):
            found.setdefault(change, []).append(column)
    return found


def aggregates(table: Table) -> list[str]:
    return [each for change, columns in _columns_by_change(table).items() for each in questions(columns, change.test)]


def findings(table: Table) -> Iterator[Finding]:
    changed = {change: table.passing(columns, change.test) for change, columns in _columns_by_change(table).items()}
    for column in (each for each in table.columns if any(each in found for found in changed.values())):
        change = next(each for each in _changes(table, column) if column in changed[each])
        yield _finding(table, column, change, changed[change][column])


def _finding(table: Table, column: Column, change: Change, text: str) -> Finding:
    typed = literal(text) + "::DOUBLE" * (column.type == "BOOLEAN")
    cast = f"TRY_CAST({typed} AS {column.type})::VARCHAR"
    value = "NULL" if column.type == NULL_TYPE else table.extent.ask(f"SELECT {cast}")[0][0]
    effect = f"changes {shown(text)}" + (f" to {printable(value)}" if value else "")
    said = f"{column.label} is read as {column.type}, which {effect}"
    keys = tuple(column.label.replace("[]", "").split(".")[1:])
    finding = Finding("changed-values", said, column=column.name, keys=keys, harmless=change.harmless)
    if not table.is_guessed(column):
        return finding

    sample = table.call.options.get("sample_size")
    is_past_sample = not sample and _TOO_LONG.test not in change.test
    mends = [table.retyped(column, change.holding_type)]
    if is_past_sample and (table.extent.is_small or not table.delimiter):
        mends.insert(0, whole_sample(table.extent))
    is_late = is_past_sample and len(table.extent.files.paths) == 1
    return finding._replace(mends=tuple(mends), is_loss=change.is_loss and sample in (None, "-1"), is_late=is_late)


def whole_sample(extent: Extent) -> Mend:
    """Have DuckDB look at everything before it guesses."""
    if len(extent.files.paths) == 1:
        return with_options(sample_size="-1")
    return with_options(sample_size="-1", union_by_name="true")
