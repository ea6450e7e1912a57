"""The order of day, month and year: settled by the file, contradicted by it, or left open."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread, example
from shim.data.files.read import ReadFix, list_of, with_options
from shim.data.files.table import VALUE
from shim.sql.tokens import literal
from shim.values.showing import shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.table import Column, Table

KIND = "date-order"
_IN_DIGITS = r" *(\d\d?)[-/. ](\d\d?)[-/. ](\d\d?|\d{4})\b"
_FIRST_PART = {"d": "the day", "m": "the month", "y": "the year"}


def misreads(table: Table) -> Iterator[Misread]:
    for column in table.used:
        if not column.values or column.is_nested or not table.is_guessed(column):
            continue
        is_dated = option_for(column.type) and option_for(column.type) not in table.read.options
        if is_dated and re.match(_IN_DIGITS, column.values[0]):
            yield from _order(table, column)
        elif column.type == "VARCHAR":
            yield from _read_as_text(table, column)


def formats_of(values: list[str]) -> list[str]:
    """Those that read all of these as days with a full year, but for ISO's. Two where day and month could swap."""
    if not re.search(r"[-/. ]\d{4}\b|^\d{4}/", values[0]):
        return []
    from shim.values.dates import layouts_of

    return [layouts[0] for layouts in reversed(layouts_of(values)) if len(layouts) == 1 and "%d" in layouts[0]]


def option_for(kind: str) -> str:
    return {"DATE": "dateformat", "TIMESTAMP": "timestampformat"}.get(kind, "")


def _reads_all(table: Table, column: Column, form: str) -> bool:
    nulls = list_of(["", *table.nulls])
    return not table.has(column, f"{VALUE} NOT IN {nulls} AND try_strptime({VALUE}, {literal(form)}) IS NULL")


def _order_in(form: str) -> str:
    return "".join(re.findall("%([dmyY])", form)).lower()


def _reordered(form: str, order: str) -> str:
    year = "%Y" if "%Y" in form else "%y"
    parts = iter(year if part == "y" else f"%{part}" for part in order)
    return re.sub("%[dmyY]", lambda _: next(parts), form)


def _order(table: Table, column: Column) -> Iterator[Misread]:
    form = table.date_format(column)
    order = _order_in(form)
    if len(order) != 3:
        return
    # Nobody writes the month first with points.
    others = [_reordered(form, each) for each in ("dmy", "mdy")[: 1 if "." in form else 2] if each != order]
    possible = [other for other in others if _reads_all(table, column, other)]
    if table.read.is_on("union_by_name") and len(table.read.files) > 1:
        settled = [form, *possible] if _reads_all(table, column, form) else possible
        if len(settled) == 1:
            yield from _order_by_file(table, column, settled[0])
            return
    if not possible:
        return
    other, witness = possible[0], None
    for neighbour in _neighbours(table, column):
        fitting = [each for each in [form, *possible] if _reads_date_part(table, neighbour, each)]
        if fitting == [form]:
            return
        if len(fitting) == 1:
            other, witness = fitting[0], neighbour
    differing = _differing(table, column, form, other)
    if differing is None:
        return

    said = f"read with {_FIRST_PART[order[0]]} first ({example(differing[0])} as {differing[1]})"
    fixes = (_with_format(table, other),)
    if witness:
        said += f", which {shown_name(witness.name)} contradicts"
        # Only years in full leave no other reading of the neighbour.
        yield Misread(KIND, said, fixes, column.name, is_loss="%Y" in form)
    else:
        proviso = f"if {_FIRST_PART[other[1]]} comes first"
        yield Misread(KIND, f"{said}, which is a guess", fixes, column.name, proviso=proviso)


def _order_by_file(table: Table, column: Column, form: str) -> Iterator[Misread]:
    """With `union_by_name`, DuckDB guesses the order anew for each file."""
    if table.extent.is_peek or len(table.paths) < len(table.read.files):
        return
    digest = "SELECT sum(hash({}::TIMESTAMP)) FROM {}"
    read = digest.format(column.text, table.read.reader())
    written = digest.format(f"try_strptime({column.text}, {literal(form)})", table.rows)
    if table.extent.rows(read) != table.extent.rows(written):
        said = "read with the day first in some files, and with the month first in others"
        yield Misread(KIND, said, (_with_format(table, form),), column.name, is_loss="%Y" in form)


def _neighbours(table: Table, column: Column) -> list[Column]:
    """Other columns that write their dates alike."""
    mark = column.values[0].strip(" 0123456789")[0]
    return [
        each
        for each in table.columns
        if each is not column and each.values and not each.is_nested
        if all(re.match(_IN_DIGITS, value) and mark in value[:3] for value in each.values)
    ]


def _date_part(form: str) -> str:
    return re.split("[ T]%[HI]", form)[0]


def _reads_date_part(table: Table, column: Column, form: str) -> bool:
    date = f"regexp_extract({VALUE}, {literal('^' + _IN_DIGITS)})"
    return not table.has(column, f"{date} <> '' AND try_strptime({date}, {literal(_date_part(form))}) IS NULL")


def _differing(table: Table, column: Column, form: str, other: str) -> tuple[str, str] | None:
    """A text on which the two formats disagree, and the date that is read."""
    read, otherwise = (f"try_strptime({column.text}, {literal(each)})" for each in (form, other))
    query = f"SELECT {column.text}, {read}::DATE::VARCHAR FROM {table.rows} WHERE {read} <> {otherwise} LIMIT 1"
    return next(((text, date) for text, date in table.extent.rows(query)), None)


def _with_format(table: Table, form: str) -> ReadFix:
    """The same order for dates and timestamps, so that one call fixes both."""
    order = _order_in(form)
    dated = [each for each in table.columns if option_for(each.type) and each.values and not each.is_nested]
    in_digits = [each for each in dated if re.match(_IN_DIGITS, each.values[0])]
    return ReadFix({option_for(each.type): literal(_reordered(table.date_format(each), order)) for each in in_digits})


def _read_as_text(table: Table, column: Column) -> Iterator[Misread]:
    forms = [form for form in formats_of(column.values) if _reads_all(table, column, form)]
    if not forms:
        return
    kind = "TIMESTAMP" if ":" in forms[0] else "DATE"
    cast = f"strptime({column.text}, {literal(forms[0])})"
    fixes = [ReadFix(casts={column.name: f"{cast}::DATE" if kind == "DATE" else cast})]
    # The option holds for the whole file, where it would spoil other dates.
    if not any(each.type.startswith(("DATE", "TIMESTAMP")) for each in table.columns):
        fixes.insert(0, with_options(**{option_for(kind): literal(forms[0])}))
    said = f"read as text, with dates like {example(column.values[0])}"
    proviso = "if the day comes first" if len(forms) > 1 else ""
    is_faithful = not table.read.conditions  # else the rows that they leave out have made text of it
    yield Misread("read-as-text", said, tuple(fixes), column.name, proviso=proviso, needs_name=is_faithful)
