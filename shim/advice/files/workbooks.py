"""Excel sheets. DuckDB takes the first row that holds anything for the header, and stops at the next blank row."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.extra_rows import NOT_EMPTY, empty_rows
from shim.advice.files.misread import UNREADABLE, Misread
from shim.data.files.read import ReadFix, with_options
from shim.data.files.sheet import Sheet
from shim.data.files.sheet_layout import SheetLayout
from shim.data.files.sniffing import bound_types
from shim.sql.tokens import identifier, literal
from shim.values.showing import counted, shown, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.extent import Extent
    from shim.data.files.read import FileRead

MOST_NAMES = 5
DAYS_TO_1904 = 1462


def misreads(extent: Extent) -> Iterator[Misread]:
    read, sheet = extent.read, Sheet(extent)
    yield from _in_layout(read, sheet)
    if "range" in read.options or read.is_off("stop_at_empty"):
        question = f"SELECT count(*) FROM {read.source(read.reader())} WHERE NOT ({NOT_EMPTY}) HAVING count(*) > 0"
        yield from (empty_rows(count) for (count,) in extent.probe.ask(question, vetted=True) or ())
    if "sheet" not in read.options and (others := list(map(shown, sheet.others()))):
        yield Misread("other-sheets", f"only its first sheet is read; sheet=… reads {some(others, MOST_NAMES)}")
    if not read.copy_target:
        yield from _changed_dates(sheet, extent)


def causes(extent: Extent, message: str) -> Iterator[Misread]:
    """A column's type is that of its first cell."""
    yield from _in_layout(extent.read, Sheet(extent))
    if cell := re.search(r"Failed to parse cell '(\w+)'", message):
        fixes = (with_options(empty_as_varchar="true"), with_options(all_varchar="true"))
        yield Misread(UNREADABLE, f"cell {cell[1]} is not of the type of its column's first cell", fixes)


def _in_layout(read: FileRead, sheet: Sheet) -> Iterator[Misread]:
    if not sheet.rows:
        return
    layout = SheetLayout(sheet)
    fixes = [ReadFix({"range": literal(layout.area)}, condition=NOT_EMPTY if layout.has_gaps else "")]
    if (layout.header, layout.end) == (layout.first, layout.last):  # then this one still holds when rows are added
        fixes.insert(0, ReadFix({"stop_at_empty": "false"}, condition=NOT_EMPTY))
    if area := "".join(read.strings("range")):
        start, end = (int(re.sub(r"\D", "", corner) or 0) for corner in area.partition(":")[::2])
        last_read = (end or layout.last) if start <= layout.end else 0
    else:
        last_read = layout.last if read.is_off("stop_at_empty") else layout.before_gap
        yield from _around_the_table(read, sheet, layout, last_read, tuple(fixes))
    if layout.below and layout.below[0] <= last_read:
        said = "row {} is {}, and is read as a record".format(*layout.below)
        yield Misread("extra-rows", said, tuple(fixes), heeded_by=("'total'",))


def _around_the_table(
    read: FileRead, sheet: Sheet, layout: SheetLayout, last_read: int, fixes: tuple[ReadFix, ...]
) -> Iterator[Misread]:
    if layout.first < layout.header:
        yield Misread("header", f"its header is in row {layout.header}, below a title", fixes)
    if last_read < layout.end and "stop_at_empty" not in read.options:
        left_out = sheet.ranks[layout.end] - sheet.ranks[max(last_read, layout.header)]
        said = f"the read stops at blank row {last_read + 1}, and leaves out {counted(left_out)}"
        yield Misread("sheet-rows", said, fixes, is_loss=True, as_meant="stop_at_empty=true")
    if layout.second_header:
        yield Misread("header", f"row {layout.second_header} is read as a record, which makes numbers text")
    if layout.next_table:
        yield Misread("sheet-rows", f"another table starts in row {layout.next_table}; range=… reads it")


def _changed_dates(sheet: Sheet, extent: Extent) -> Iterator[Misread]:
    """A sheet holds a date as a count of days, and its time as the fraction."""
    read = extent.read
    for name, kind in bound_types(read, extent.probe).items():
        column = identifier(name)
        if kind.id in ("date", "timestamp") and sheet.counts_from_1904 and name not in read.casts:
            fix = ReadFix(casts={name: f"({column} + INTERVAL {DAYS_TO_1904} DAY)::{kind}"})
            said = "read four years early, since the workbook counts its days from 1904"
            yield Misread("changed-values", said, (fix,), name, is_loss=True, heeded_by=(str(DAYS_TO_1904),))
        with_time = f"FROM {read.reader(all_varchar='true')} WHERE TRY_CAST({column} AS DOUBLE) % 1 <> 0 LIMIT 1"
        if kind.id == "date" and extent.probe.ask(with_time, vetted=True):
            said = "read as DATE, without the times of later cells; all_varchar=true gives days since 1899-12-30"
            yield Misread("changed-values", said, column=name)
