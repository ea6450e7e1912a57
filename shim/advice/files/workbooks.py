"""Excel sheets. DuckDB takes the first row that holds anything for the header, and stops at the next blank row."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from shim.advice.files.extra_rows import NOT_EMPTY, adds_up
from shim.advice.files.misread import UNREADABLE, Misread
from shim.data.files.read import ReadFix, with_options
from shim.data.files.records import NUMBER, TOTAL, filled, has_types, header_below_title, is_footnote, is_names, kind_of
from shim.data.files.sheet import Sheet, letters
from shim.data.files.sniffing import bound_types
from shim.sql.tokens import identifier, literal
from shim.values.showing import counted, shown, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.extent import Extent

MOST_NAMES = 5


def misreads(extent: Extent) -> Iterator[Misread]:
    read, sheet = extent.read, Sheet(extent)
    if sheet.rows:
        yield from _Layout(sheet, extent).misreads()
    if "range" in read.options or read.is_off("stop_at_empty"):
        counts = extent.probe.ask(
            f"SELECT count(*) FROM {read.source(read.reader())} WHERE NOT ({NOT_EMPTY})", vetted=True
        )
        for empty in (count for (count,) in counts or () if count):
            said = f"{empty} of the rows that are read {'is' if empty == 1 else 'are'} empty, and counted"
            yield Misread("extra-rows", said, (ReadFix(condition=NOT_EMPTY),), heeded_by=("concat", "null"))
    if "sheet" not in read.options and (others := sheet.others()):
        said = f"only its first sheet is read; sheet=… reads {some(list(map(shown, others)), MOST_NAMES)}"
        yield Misread("other-sheets", said)
    yield from _without_times(extent)


def causes(extent: Extent, message: str) -> Iterator[Misread]:
    """A column's type is that of its first cell."""
    sheet = Sheet(extent)
    yield from _Layout(sheet, extent).misreads() if sheet.rows else ()
    if cell := re.search(r"Failed to parse cell '(\w+)'", message):
        fixes = (with_options(empty_as_varchar="true"), with_options(all_varchar="true"))
        yield Misread(UNREADABLE, f"cell {cell[1]} is not of the type of its column's first cell", fixes)


def _without_times(extent: Extent) -> Iterator[Misread]:
    """A sheet holds a date as a count of days, and its time as the fraction."""
    read = extent.read
    types = {} if read.copy_target else bound_types(read, extent.probe)
    for name in (name for name, kind in types.items() if kind.id == "date"):
        has_time = f"TRY_CAST({identifier(name)} AS DOUBLE) % 1 <> 0"
        if extent.probe.ask(f"SELECT 1 FROM {read.reader(all_varchar='true')} WHERE {has_time} LIMIT 1", vetted=True):
            said = "read as DATE, without the times of later cells; all_varchar=true gives days since 1899-12-30"
            yield Misread("changed-values", said, column=name)


class _Layout:
    """Where the first table of a sheet stands, against the rows that are read."""

    def __init__(self, sheet: Sheet, extent: Extent) -> None:
        self._sheet, self._extent = sheet, extent
        numbers = list(sheet.rows)
        self._gaps = [
            (at, after) for at, after in pairwise(numbers) if sheet.ranks[after] - sheet.ranks[at] < after - at
        ]
        self._header = numbers[header_below_title(list(sheet.rows.values())[:100])]
        self._next_table = next(
            (after for at, after in self._gaps if at > self._header and self._starts_table(after)), 0
        )
        self._records = [at for at in numbers if self._header <= at < (self._next_table or numbers[-1] + 1)]
        self._below: dict[int, str] = {}  # what the rows after the last record are
        while len(self._records) > 2 and (what := self._instead_of_a_record(self._records[-1])):
            self._below[self._records.pop()] = what

    def misreads(self) -> Iterator[Misread]:
        read, ranks = self._extent.read, self._sheet.ranks
        first, end, fixes = next(iter(ranks)), self._records[-1], self._fixes()
        stops = not read.is_off("stop_at_empty")
        last_read = self._gaps[0][0] if stops and self._gaps else max(ranks)
        if area := "".join(read.strings("range")):
            last_read = int(re.sub(r".*\D", "", area) or max(ranks))
        elif first < self._header:
            said = f"its header is in row {self._header}, below a title"
            is_loss = last_read < end and "stop_at_empty" not in read.options
            said = f"{said}, and the read stops at blank row {last_read + 1}" if last_read < end else said
            yield Misread(
                "sheet-rows" if is_loss else "header", said, fixes, is_loss=is_loss, as_meant="stop_at_empty=true"
            )
        elif last_read < end and "stop_at_empty" not in read.options:
            said = (
                f"the read stops at blank row {last_read + 1}, and leaves out {counted(ranks[end] - ranks[last_read])}"
            )
            yield Misread("sheet-rows", said, fixes, is_loss=True, as_meant="stop_at_empty=true")
        if self._next_table and not area:
            yield Misread("sheet-rows", f"another table starts in row {self._next_table}; range=… reads it")
        for at, what in sorted(self._below.items())[:1]:
            is_own_area = not area or int(re.sub(r"\D", "", area.partition(":")[0]) or 1) <= end
            if at <= last_read and is_own_area:
                yield Misread(
                    "extra-rows", f"row {at} is {what}, and is read as a record", fixes, heeded_by=("'total'",)
                )

    def _fixes(self) -> tuple[ReadFix, ...]:
        rows, end = self._sheet.rows, self._records[-1]
        condition = NOT_EMPTY if any(self._header <= at < end for at, _ in self._gaps) else ""
        columns = [at for number in self._records for at, cell in enumerate(rows[number]) if cell.strip()]
        area = ReadFix(
            {"range": literal(f"{letters(min(columns))}{self._header}:{letters(max(columns))}{end}")},
            condition=condition,
        )
        is_all = (self._header, end) == (min(rows), max(rows))
        return (ReadFix({"stop_at_empty": "false"}, condition=NOT_EMPTY), area) if is_all else (area,)

    def _starts_table(self, number: int) -> bool:
        """Whether names follow, perhaps under a title, with values below them."""
        rows = self._sheet.rows
        block = [rows[at] for at in range(number, number + 5) if at in rows and len(filled(rows[at])) > 1]
        return (
            len(block) > 1
            and is_names(filled(block[0]))
            and any(name and kind_of(value) == NUMBER for name, value in zip(block[0], block[1], strict=True))
            and has_types(block[1:])
        )

    def _instead_of_a_record(self, number: int) -> str:
        rows = self._sheet.rows
        row, above = rows[number], self._records[-2]
        label, *others = filled(row)
        if re.fullmatch(TOTAL, label.strip()):
            # A formula has no value until a spreadsheet has saved it.
            cells = [(letters(at), float(cell)) for at, cell in enumerate(row) if re.fullmatch(r"-?\d+\.?\d*", cell)]
            sums = (self._sum(f"{column}{self._header + 1}:{column}{above}") for column, _ in cells)
            is_sum = not others or any(adds_up(each, total) for each, (_, total) in zip(sums, cells, strict=True))
            return "a total" if is_sum else ""
        kinds = {kind_of(rows[at][row.index(label)]) for at in self._records[1:] if len(filled(rows[at])) > 1}
        is_prose = is_footnote(label, kinds) or (above < number - 1 and " " in label)
        return "a footnote" if kinds and not others and is_prose else ""

    def _sum(self, area: str) -> float | None:
        total: float | None = self._extent.rows(f"SELECT sum(TRY_CAST(#1 AS DOUBLE)) FROM {self._sheet.cells(area)}")[
            0
        ][0]
        return total
