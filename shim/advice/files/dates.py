"""The order of day, month and year: settled by the file, contradicted by it, or left open."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.finding import Finding, Mend, printable, shown, with_options
from shim.advice.files.table import VALUE
from shim.advice.files.usage import NAMED, READ
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.table import Column, Table

VERSION_NAME = r"(?i)version|(^|[\W_])(ver|release|build|firmware)($|[\W_])"
_IN_DIGITS = r" *(\d\d?)[-/. ](\d\d?)[-/. ](\d\d?|\d{4})\b"
_FIRST_PART = {"d": "the day", "m": "the month", "y": "the year"}
_DAYS = "%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%d-%m-%Y|%m-%d-%Y|%Y/%m/%d|%d %b %Y|%d-%b-%Y|%d %B %Y|%b %d %Y|%b %d, %Y|%B %d, %Y"
FORMATS = [day + time for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p") for day in _DAYS.split("|")]
_LIKE_A_DATE = (
    r"(\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{4}|\d{4}/\d\d?/\d\d?|[A-Za-z]{3,9} \d\d?,? \d{4})( \d\d?:.*)?"
)


def findings(table: Table) -> Iterator[Finding]:
    guessed = [column for column in table.columns if column.values and not column.is_list and table.is_guessed(column)]
    for column in guessed:
        if option_for(column.type) in table.call.options:
            continue
        if column.type in ("DATE", "TIMESTAMP") and re.match(_IN_DIGITS, column.values[0]):
            yield from _order(table, column)
        elif column.type == "VARCHAR" and not column.label:
            yield from _read_as_text(table, column)


def formats_of(table: Table, values: list[str]) -> list[str]:
    """The usual formats that read all of these."""
    if not all(re.fullmatch(_LIKE_A_DATE, value) for value in values):
        return []
    # A format must be a constant.
    tests = ", ".join(f"count(try_strptime(x, {literal(each)})) = count(*)" for each in _alike(values[0]))
    if not tests:
        return []
    fits = table.extent.ask(f"SELECT {tests} FROM unnest([{', '.join(map(literal, values))}]) t(x)")[0]
    return [each for each, does_fit in zip(_alike(values[0]), fits, strict=True) if does_fit]


def _alike(value: str) -> list[str]:
    return [each for each in FORMATS if re.sub(r"%\w", "", each) == re.sub(r"\w", "", value)]


def option_for(kind: str) -> str:
    return {"DATE": "dateformat", "TIMESTAMP": "timestampformat"}.get(kind, "")


def _reads_all(table: Table, column: Column, form: str) -> bool:
    nulls = ", ".join(map(literal, ["", *table.nulls]))
    fails = f"{VALUE} NOT IN ({nulls}) AND try_strptime({VALUE}, {literal(form)}) IS NULL"
    return not table.has(column, fails)


def _reordered(form: str, order: str) -> str:
    year = "%Y" if "%Y" in form else "%y"
    parts = iter(year if part == "y" else f"%{part}" for part in order)
    return re.sub("%[dmyY]", lambda _: next(parts), form)


def _order(table: Table, column: Column) -> Iterator[Finding]:
    form = table.date_format(column)
    order = "".join(re.findall("%([dmyY])", form)).lower()
    if len(order) != 3:
        return
    if "." in form and "%y" in form and re.search(VERSION_NAME, column.name):
        said = f" is read as {column.type}, with values like {shown(column.values[0])}"
        yield Finding(
            "doubtful-type", said, (table.retyped(column, "VARCHAR"),), column.name, proviso="if they are versions"
        )
        return
    # Nobody writes the month first with points.
    others = [_reordered(form, each) for each in ("dmy", "mdy")[: 1 if "." in form else 2] if each != order]
    possible = [other for other in others if _reads_all(table, column, other)]
    if table.call.is_on("union_by_name") and len(table.extent.files.paths) > 1:
        settled = possible + [form] * _reads_all(table, column, form)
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
    example = _differing(table, column, form, other)
    if example is None:
        return

    first = _FIRST_PART[order[0]]
    said = f"{column.label} is read with {first} first ({shown(example[0])} as {example[1]})"
    mends = (_with_format(table, other),)
    if witness:
        said += f", which {printable(witness.name)} contradicts"
        # Only years in full leave no other reading of the neighbour.
        yield Finding("date-order", said, mends, column.name, is_loss="%Y" in form)
    else:
        proviso = f"if {_FIRST_PART[other[1]]} comes first"
        yield Finding("date-order", f"{said}, which is a guess", mends, column.name, proviso=proviso)


def _order_by_file(table: Table, column: Column, form: str) -> Iterator[Finding]:
    """With `union_by_name`, DuckDB guesses the order anew for each file."""
    if not table.extent.is_whole or len(table.paths) < len(table.extent.files.paths):
        return
    digest = "SELECT sum(hash({}::TIMESTAMP)) FROM {}"
    read = digest.format(column.text, table.call.reader())
    written = digest.format(f"try_strptime({column.text}, {literal(form)})", table.rows)
    if table.extent.ask(read) != table.extent.ask(written):
        said = " is read with the day first in some files, and with the month first in others"
        yield Finding("date-order", said, (_with_format(table, form),), column.name, is_loss="%Y" in form)


def _neighbours(table: Table, column: Column) -> list[Column]:
    """Other columns that write their dates alike."""
    mark = column.values[0].strip(" 0123456789")[0]
    return [
        each
        for each in table.columns
        if each is not column and each.values and not each.is_list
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
    return next(((text, date) for text, date in table.extent.ask(query)), None)


def _with_format(table: Table, form: str) -> Mend:
    """The same order for dates and timestamps, so that one call mends both."""
    order = "".join(re.findall("%([dmyY])", form)).lower()
    dated = [each for each in table.columns if option_for(each.type) and each.values and not each.is_list]
    in_digits = [each for each in dated if re.match(_IN_DIGITS, each.values[0])]
    return Mend({option_for(each.type): literal(_reordered(table.date_format(each), order)) for each in in_digits})


def _read_as_text(table: Table, column: Column) -> Iterator[Finding]:
    if not re.fullmatch(_LIKE_A_DATE, column.values[0]):
        return
    forms = [form for form in formats_of(table, column.values) if _reads_all(table, column, form)]
    if not forms:
        return
    kind = "TIMESTAMP" if ":" in forms[0] else "DATE"
    cast = f"strptime({column.text}, {literal(forms[0])})" + "::DATE" * (kind == "DATE")
    mends = [Mend(casts={column.name: cast})]
    # The option holds for the whole file, where it would spoil other dates.
    if not any(each.type.startswith(("DATE", "TIMESTAMP")) for each in table.columns):
        mends.insert(0, with_options(**{option_for(kind): literal(forms[0])}))
    said = f" is read as text, with dates like {shown(column.values[0])}"
    proviso = "if the day comes first" if len(forms) > 1 and "%m" in forms[0] else ""
    yield Finding(
        "read-as-text", said, tuple(mends), column.name, READ if table.call.conditions else NAMED, proviso=proviso
    )
