"""Text that is read as something else: codes and versions as numbers, a letter as a truth value."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread, example
from shim.advice.files.text_columns import GROUPED_BY_POINTS, is_grouped_by_points
from shim.data.files.read import with_options
from shim.data.files.table import VALUE
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.table import Column, Table

KIND = "doubtful-type"


def misreads(table: Table) -> Iterator[Misread]:
    for column in table.used:
        if not column.values or column.type not in ("BOOLEAN", "DOUBLE", "DATE") or not table.is_guessed(column):
            continue
        if doubt := _as_text(table, column):
            said = f"read as {column.type}, with values like {example(doubt[0])}"
            yield Misread(KIND, said, (table.retyped(column, "VARCHAR"),), column.name, proviso=doubt[1])
        elif column.type == "DOUBLE" and (value := _with_point_for_thousands(table, column)):
            said = f"read with a decimal point, in values like {example(value)}"
            fix = with_options(thousands="'.'", decimal_separator="','")
            yield Misread(KIND, said, (fix,), column.name, proviso="if points part thousands")


def _as_text(table: Table, column: Column) -> tuple[str, str] | None:
    """A value that may be meant as text, and in which case."""
    values = column.values
    if set(values) == {"F"} and not table.has(column, f"{VALUE} = 'T'"):
        return "F", "if that is a letter"
    # Programs that mean a power of ten write a point or a sign.
    if all(value.replace("E", "").isdecimal() for value in values) and (codes := [v for v in values if "E" in v]):
        return codes[0], "if they are codes"
    # Whoever writes a date with a short year pads its parts. Only as versions do 3.1 and 3.10 differ.
    versions = [value for value in values if re.fullmatch(r"\d\d?\.\d\.\d\d?|\d\d?\.\d\d?\.\d", value)]
    if all(re.fullmatch(r"\d+\.(0|[1-9]\d?)", value) for value in values):
        versions = [value for value in values if value.endswith("0") and value[:-1] in values]
    return (versions[0], "if they are versions") if versions else None


def _with_point_for_thousands(table: Table, column: Column) -> str:
    """A value such as `1.234` between semicolons, where no number in the file shows the point to be a decimal one."""
    if table.delimiter != ";" or "decimal_separator" in table.read.options:
        return ""
    if not all(is_grouped_by_points(each) for each in table.columns if each.type == "DOUBLE"):
        return ""
    is_otherwise = f"contains({VALUE}, '.') AND NOT regexp_full_match({VALUE}, {literal(GROUPED_BY_POINTS)})"
    return "" if table.has(column, is_otherwise) else next((value for value in column.values if "." in value), "")
