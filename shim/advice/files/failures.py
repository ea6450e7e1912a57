"""Why a read failed, and what might mend it."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shim.advice.counts import counted
from shim.advice.files import dates, encodings, text_columns
from shim.advice.files.call import CSV, JSON, READ_FAILED
from shim.advice.files.csv_table import CsvTable, CsvText
from shim.advice.files.extent import START_BYTES, first_bytes
from shim.advice.files.extra_rows import NOT_EMPTY
from shim.advice.files.finding import UNREADABLE, Finding, Mend, shown, with_options
from shim.advice.files.json_table import BYTE_ORDER_MARK
from shim.advice.files.layout import DELIMITERS, find_table
from shim.advice.files.quotes import STANDARD_QUOTES
from shim.advice.files.ragged import diagnose, is_remark
from shim.advice.files.several import BY_NAME
from shim.advice.files.values import whole_sample
from shim.advice.numbers import Shape, shape_of
from shim.engine.patterns import escaped
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.call import Call
    from shim.advice.files.extent import Extent
    from shim.base.failure import Failure

MOST_BAD_LINES = 100


def findings(call: Call, extent: Extent, failure: Failure) -> Iterator[Finding]:
    message = failure.message
    path = _file_at_fault(extent, message)
    extent.ask(
        f"SELECT size FROM read_blob({literal(escaped(path))})"
    )  # where the engine may not read it, neither may we
    if re.search("(?i)schema mismatch|failed to cast column", message) and len(extent.files.paths) > 1:
        yield Finding(UNREADABLE, "its files differ in their columns or types", BY_NAME)
    elif "does not support the encoding" in message:
        yield from encodings.unknown_name(call, path)
    elif not re.search(READ_FAILED, message):
        return
    elif wide := list(encodings.sixteen_bits(call, path)):
        yield from wide
    elif re.search("Invalid unicode|not latin-1 encoded|(?i:invalid utf-8)", message):
        yield from encodings.eight_bits(call, path)
    elif call.format == JSON:
        yield from _of_json(call, extent, path, message)
    elif call.format == CSV and (
        said := re.search(r'(?s)converting column "(.*?)"\. Could not convert string "(.*?)" to', message)
    ):
        table = CsvTable(CsvText(call, extent, [path]), {})
        if not table.dialect.quote and "quote" not in call.options and '"' in said[2]:
            yield _late_quotes(path)
        yield from _of_value(table, *said.groups())
    elif call.format == CSV:
        yield from _of_lines(CsvText(call, extent, [path]), message)


def _file_at_fault(extent: Extent, message: str) -> str:
    named = [path for path in extent.files.paths if os.path.normpath(path) in message]
    return max(named, key=len, default=extent.files.paths[0])


def _of_value(table: CsvTable, name: str, value: str) -> Iterator[Finding]:
    column = next((each for each in table.columns if each.name == name), None)
    if column is None:
        return
    table.fill_values()
    is_guessed = table.is_guessed(column)
    if is_guessed and column.type == "VARCHAR":
        return  # the statement's own cast has failed
    said = f" is read as {column.type}, but has {shown(value)}{table.place_of(column, value)}"
    mends: list[Mend] = []
    if shape_of(value) in (Shape.ABSENT, Shape.FORMATTED):
        spelled = [each for each in text_columns.numbers_as_text(table, [column]) if not each.proviso]
        mends += [mend for each in spelled for mend in each.mends if mend.options]
    if forms := dates.formats_of(table, [value]):
        said += f", in the format {' or '.join(map(shown, forms))}"
    if len(forms) == 1 and (option := dates.option_for(column.type)):
        mends.append(with_options(**{option: literal(forms[0])}))
    if is_guessed:
        is_late = "sample_size" not in table.call.options and table.extent.is_small
        mends += [whole_sample(table.extent)] * is_late + [table.retyped(column, "VARCHAR")]
    yield Finding(UNREADABLE, said, tuple(mends), name, path=table.paths[0])


def _of_lines(text: CsvText, message: str) -> Iterator[Finding]:
    call, path = text.call, text.paths[0]
    if re.search(r'Original Line: .*\\"', message) and "escape" not in call.options:
        yield Finding(UNREADABLE, "it escapes quotes with a backslash", (with_options(quote="'\"'", escape="'\\'"),))
    if "parallel scanner" in message:
        yield Finding(UNREADABLE, "a quoted value spans lines", (with_options(parallel="false"),))
    elif "Maximum line size of" in message:
        size = max(map(len, first_bytes(path, 16 * START_BYTES).split(b"\n")))
        yield Finding(
            UNREADABLE, "it has a very long line", (with_options(max_line_size=str(2 * max(size, START_BYTES))),)
        )
    elif _has_both_line_ends(path) and not call.is_off("strict_mode"):
        yield Finding(UNREADABLE, "it has both CRLF and LF line ends", (with_options(strict_mode="false"),), path=path)
    elif found := find_table(text, call.strings("delim") or list(DELIMITERS)):
        diagnosis = diagnose(text, *found)
        width, wanted = len(found[1][0]), len(call.table_types) if call.copy_target else 0
        if diagnosis.cause:
            yield Finding(UNREADABLE, diagnosis.cause, diagnosis.mends, proviso=diagnosis.proviso, path=path)
        elif wanted and wanted != width:
            yield Finding(UNREADABLE, f"it has {counted(width, 'column')}, and the table has {wanted}")
        elif "quote" not in call.options and re.search('Original Line: .*"', message):
            yield _late_quotes(path)


def _late_quotes(path: str) -> Finding:
    return Finding(UNREADABLE, "its first rows have no quotes, but a later one has", (STANDARD_QUOTES,), path=path)


def _has_both_line_ends(path: str) -> bool:
    """A line break inside quotes ends no line."""
    unquoted = b"_".join(first_bytes(path, 16 * START_BYTES).split(b'"')[::2])
    return 0 < unquoted.count(b"\r\n") < unquoted.count(b"\n")


def _of_json(call: Call, extent: Extent, path: str, message: str) -> Iterator[Finding]:
    if "JSON transform error" in message:
        key = re.search(r'has unknown key "(.*)"', message)
        line = re.search(r"in (line|record/value) (\d+)", message)
        cause = f"the key {shown(key[1])}" if key else "a value of another type"
        if "columns" not in call.options and "duplicate key" not in message:
            said = f"{cause} comes after the sample that its columns were guessed from"
            mends = BY_NAME * (len(extent.files.paths) > 1) + (whole_sample(extent),)
            yield Finding(UNREADABLE, said + (f", in {line[1].partition('/')[0]} {line[2]}" if line else ""), mends)
    elif "maximum_object_size" in message:
        size = str(min(extent.files.sizes[path] * (20 if path.endswith(".gz") else 1) + 1, 2**32 - 1))
        yield Finding(UNREADABLE, "it holds a very large value", (with_options(maximum_object_size=size),))
    elif first_bytes(path, 3) == BYTE_ORDER_MARK and "BOM" in message:
        yield Finding("encoding", "it starts with a byte order mark, which no option mends; save it without", path=path)
    elif lines := malformed_lines(call, extent, path):
        yield malformed(lines)._replace(path=path)
    elif "format" in call.options or "ndjson" in call.function:
        yield Finding(UNREADABLE, "its layout is not the one named", (with_options(format="'auto'"),))


def malformed_lines(call: Call, extent: Extent, path: str) -> list[tuple[int, str]]:
    """For a file that has a value on each line; empty for any other."""
    text = CsvText(call, extent, [path])
    first = [line.strip() for line in text.first_lines() if not is_remark([line])]
    if sum(line[:1] + line.rstrip(",")[-1:] == "{}" for line in first) * 2 <= len(first) or first[0] == "[":
        return []
    numbered = f"SELECT row_number() OVER () * {int(extent.is_whole)}, line FROM {text.lines()}"
    is_bad = "trim(line, ' ' || chr(9)) <> '' AND NOT json_valid(line)"
    return [(number, line) for number, line in extent.ask(f"FROM ({numbered}) WHERE {is_bad} LIMIT {MOST_BAD_LINES}")]


def malformed(lines: list[tuple[int, str]]) -> Finding:
    faulty = [each for each in lines if not is_remark([each[1]])]
    number, line = (faulty or lines)[0]
    said = f"{f'line {number}' if number else 'a line'} ({shown(line)}) is not JSON"
    if faulty:
        return Finding(UNREADABLE, f"{said}, which no option mends")
    return Finding(
        UNREADABLE, said, (Mend({"format": "'newline_delimited'", "ignore_errors": "true"}, condition=NOT_EMPTY),)
    )
