"""Why a read failed, and what might fix it."""

from __future__ import annotations

import json
import os
import re
import shlex
from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from shim.advice.files import dates, encodings, one_column, skipped_rows, text_columns
from shim.advice.files.changed_values import whole_sample
from shim.advice.files.extra_rows import NOT_EMPTY
from shim.advice.files.misread import READ_FAILED, UNREADABLE, Misread, example
from shim.advice.files.multi_file import BY_NAME
from shim.advice.files.quotes import STANDARD_QUOTES
from shim.advice.files.ragged import diagnose
from shim.data.files.csv_table import CsvTable
from shim.data.files.csv_text import CsvText
from shim.data.files.raw import MOST_BYTES_IN_PYTHON, first_bytes
from shim.data.files.read import CSV, JSON, XLSX, ReadFix, with_options
from shim.data.files.records import is_remark
from shim.engine.patterns import escaped
from shim.sql.tokens import literal
from shim.values.numbers import Shape, shape_of
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.extent import Extent

MOST_BAD_LINES = 100
NOT_CONVERTED = r"""(?s)converting column "(.*?)"\. Could not convert string "(.*?)" to '?(\w*)"""


def causes(extent: Extent, message: str) -> Iterator[Misread]:
    """The likeliest first."""
    read = extent.read
    named = [path for path in read.files if os.path.normpath(path) in message]
    path = max(reversed(named), key=len, default=extent.paths[0])
    extent.rows(
        f"SELECT size FROM read_blob({literal(escaped(path))})"
    )  # where the engine may not read it, neither may we
    if re.search("(?i)schema mismatch|failed to cast column", message) and len(read.files) > 1:
        for each in named if read.format == CSV else ():
            table = CsvTable(extent, [each])
            for rule in (skipped_rows, one_column):
                yield from (cause._replace(path=each) for cause in rule.misreads(table))
        yield Misread(UNREADABLE, "its files differ in their columns or types", BY_NAME)
    elif "does not support the encoding" in message:
        yield from encodings.unknown_name(read, path)
    elif re.search(READ_FAILED, message):
        yield from (cause._replace(path=path) for cause in _in_file(extent, path, message))


def _in_file(extent: Extent, path: str, message: str) -> Iterator[Misread]:
    read = extent.read
    if read.format == XLSX:
        from shim.advice.files import workbooks

        yield from workbooks.causes(extent, message)
    elif wide := list(encodings.sixteen_bits(read, path)):
        yield from wide
    elif re.search("Invalid unicode|not latin-1 encoded|(?i:invalid utf-8)", message):
        yield from encodings.eight_bits(read, path)
    elif read.format == JSON:
        yield from _of_json(extent, path, message)
    elif read.format == CSV and (said := re.search(NOT_CONVERTED, message)):
        yield from _of_value(CsvTable(extent, [path]), *said.groups())
    elif read.format == CSV:
        yield from _of_lines(CsvText(extent, [path]), message)


_LATE_QUOTES = Misread(UNREADABLE, "its first rows have no quotes, but a later one has", (STANDARD_QUOTES,))


def _of_value(table: CsvTable, name: str, value: str, kind: str) -> Iterator[Misread]:
    if not table.is_quoted and "quote" not in table.read.options and '"' in value:
        yield _LATE_QUOTES
    column = next((each for each in table.columns if each.name == name), None)
    if column is None or (table.is_guessed(column) and not column.type.startswith(kind)):
        return  # the statement's own cast has failed
    said = f"read as {column.type}, but has {example(value)}{table.place_of(column, value)}"
    fixes: list[ReadFix] = []
    if shape_of(value) in (Shape.ABSENT, Shape.FORMATTED):
        spelled = [each for each in text_columns.numbers_as_text(table, [column]) if not each.proviso]
        fixes += [fix for each in spelled for fix in each.fixes if fix.options]
    if forms := dates.formats_of([value]):
        said += f", in the format {' or '.join(map(shown, forms))}"
    if forms and len(table.read.files) > 1:
        fixes += BY_NAME  # each file may have its own
    if len(forms) == 1 and (option := dates.option_for(column.type)):
        fixes.append(with_options(**{option: literal(forms[0])}))
    if table.is_guessed(column):
        if "sample_size" not in table.read.options and table.extent.is_small:
            fixes.append(whole_sample(table.read))
        fixes.append(table.retyped(column, "VARCHAR"))
    yield Misread(UNREADABLE, said, tuple(fixes), name)


def _of_lines(text: CsvText, message: str) -> Iterator[Misread]:
    read, path = text.read, text.paths[0]
    if re.search(r'Original Line: .*\\"', message) and "escape" not in read.options:
        yield Misread(UNREADABLE, "it escapes quotes with a backslash", (with_options(quote="'\"'", escape="'\\'"),))
    content = first_bytes(path)
    unquoted = b"_".join(content.split(b'"')[::2])  # a line break inside quotes ends no line
    if "parallel scanner" in message:
        yield Misread(UNREADABLE, "a quoted value spans lines", (with_options(parallel="false"),))
    elif "Maximum line size of" in message:
        size = 2 * max(2 << 20, *map(len, content.split(b"\n")))
        yield Misread(UNREADABLE, "it has a very long line", (with_options(max_line_size=str(size)),))
    elif b"\r\r\n" in unquoted:
        yield Misread(UNREADABLE, f"its lines end in CR CR LF; read a copy made with tr -d '\\r' < {shlex.quote(path)}")
    elif 0 < unquoted.count(b"\r\n") < unquoted.count(b"\n") and not read.is_off("strict_mode"):
        yield Misread(UNREADABLE, "it has both CRLF and LF line ends", (with_options(strict_mode="false"),))
    elif dialect := one_column.dialect_of_table(text, read.strings("delim") or list(one_column.DELIMITERS)):
        diagnosis, width = diagnose(text, dialect), len(text.first_records(dialect)[dialect.skip])
        if diagnosis.cause:
            yield Misread(UNREADABLE, diagnosis.cause, diagnosis.fixes, proviso=diagnosis.proviso)
        elif read.copy_target and len(read.table_types) != width:
            yield Misread(UNREADABLE, f"it has {counted(width, 'column')}, and the table has {len(read.table_types)}")
        elif "quote" not in read.options and re.search('Original Line: .*"', message):
            yield _LATE_QUOTES


def _of_json(extent: Extent, path: str, message: str) -> Iterator[Misread]:
    read = extent.read
    if "JSON transform error" in message:
        key = re.search(r'has unknown key "(.*)"', message)
        line = re.search(r"in (line|record)\S* (\d+)", message)
        if "columns" not in read.options and "duplicate key" not in message:
            cause = f"the key {shown(key[1])}" if key else "a value of another type"
            said = f"{cause} comes after the sample that its columns were guessed from"
            fixes = (*BY_NAME, whole_sample(read)) if len(read.files) > 1 else (whole_sample(read),)
            yield Misread(UNREADABLE, f"{said}, in {line[1]} {line[2]}" if line else said, fixes)
    elif first_bytes(path, 3) == BOM_UTF8 and "BOM" in message:
        yield Misread("encoding", "it starts with a byte order mark; save it without")
    elif malformed := malformed_line(extent, path):
        yield malformed
    elif "format" in read.options or "ndjson" in read.function:
        yield Misread(UNREADABLE, "its layout is not the one named", (with_options(format="'auto'"),))
    elif "Malformed JSON" in message:
        try:
            json.loads(first_bytes(path).decode("utf-8-sig", errors="replace") or "0")
        except json.JSONDecodeError as error:  # the engine counts bytes in records, and Python lines
            if error.msg != "Extra data" and read.size <= MOST_BYTES_IN_PYTHON:
                yield Misread(UNREADABLE, f"line {error.lineno} is not JSON, from character {error.colno} on")


def malformed_line(extent: Extent, path: str) -> Misread | None:
    """For a file that has a value on each line. There is a fix if all such lines are remarks."""
    text = CsvText(extent, [path])
    first = [line.strip() for line in text.first_lines if not is_remark([line])]
    if sum(line[:1] + line.rstrip(",")[-1:] == "{}" for line in first) * 2 <= len(first) or first[0] == "[":
        return None
    numbered = f"SELECT row_number() OVER (), line FROM {text.lines()}"
    is_bad = "trim(line, ' ' || chr(9)) <> '' AND NOT json_valid(line)"
    lines = extent.rows(f"FROM ({numbered}) WHERE {is_bad} LIMIT {MOST_BAD_LINES}")
    if faulty := [number for number, line in lines if not is_remark([line])]:
        return Misread(UNREADABLE, f"line {faulty[0]} is not JSON")
    fix = ReadFix({"format": "'newline_delimited'", "ignore_errors": "true"}, condition=NOT_EMPTY)
    return Misread(UNREADABLE, f"line {lines[0][0]} is not JSON", (fix,)) if lines else None
