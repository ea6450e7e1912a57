"""The cells of an Excel sheet as text, wherever they stand, and the names of a workbook's sheets."""

from __future__ import annotations

import html
import re
import zipfile
from functools import cached_property
from typing import TYPE_CHECKING

from shim.data.files.read import call_text
from shim.data.files.sniffing import bound_types
from shim.engine.patterns import escaped
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.data.files.extent import Extent
    from shim.data.files.records import Record

FIRST_ROWS, LAST_ROWS = 100, 30
ROWS_AFTER_A_GAP = 5
MOST_ROWS, MOST_COLUMNS, USUAL_COLUMNS = 1 << 20, 1 << 14, 64
_IS_FILLED = "trim(concat(*COLUMNS('^[A-Z]+$'))) <> ''"


class Sheet:
    """The one that a read takes. Rows count from 1 and columns from 0."""

    def __init__(self, extent: Extent) -> None:
        bound_types(extent.read, extent.probe)  # which fails if there is no such sheet
        self._extent = extent
        self.path = extent.paths[0]
        self._name = "".join(extent.read.strings("sheet"))
        self.rows: dict[int, Record] = {}  # that are not empty: the first, the last, and those around a gap
        self.ranks: dict[int, int] = {}  # the place of each among all that are not empty
        width = self._width(USUAL_COLUMNS)
        width = self._width(MOST_COLUMNS) if width == USUAL_COLUMNS else width
        numbered = f"SELECT row_number() OVER () AS n, * FROM {self.cells(f'A1:{letters(width)}{MOST_ROWS}')}"
        near_gap = f"lead(n) OVER w > n + 1 OR n - lag(n, {ROWS_AFTER_A_GAP}) OVER w > {ROWS_AFTER_A_GAP}"
        for number, rank, *cells in extent.rows(
            f"""SELECT n, row_number() OVER w AS place, * EXCLUDE (n) FROM ({numbered}) WHERE {_IS_FILLED}
            WINDOW w AS (ORDER BY n)
            QUALIFY place <= {FIRST_ROWS} OR place > count(*) OVER () - {LAST_ROWS} OR {near_gap} ORDER BY n"""
        ):
            self.rows[number], self.ranks[number] = [cell or "" for cell in cells], rank

    def cells(self, area: str, sheet: str = "") -> str:
        """SQL for an area such as `A1:C9`, whose columns are named by their letters."""
        options = {"range": literal(area), "header": "false", "all_varchar": "true", "stop_at_empty": "false"}
        if sheet or self._name:
            options["sheet"] = literal(sheet or self._name)
        return call_text("read_xlsx", [escaped(self.path)], options)

    def sum_of(self, column: int, first_row: int, last_row: int) -> float:
        cells = self.cells(f"{letters(column)}{first_row}:{letters(column)}{last_row}")
        return float(self._extent.rows(f"SELECT sum(TRY_CAST(#1 AS DOUBLE)) FROM {cells}")[0][0] or 0)

    @cached_property
    def _workbook(self) -> str:
        with zipfile.ZipFile(self.path) as archive:
            return archive.read("xl/workbook.xml").decode(errors="replace")

    @property
    def counts_from_1904(self) -> bool:
        """Whether its dates are days since then, as old versions of Excel for the Mac have them."""
        return bool(re.search(r"date1904=.(1|true)", self._workbook))

    def others(self) -> list[str]:
        """The names of the sheets after the first that are not hidden and hold something."""
        tags = [
            tag
            for tag in re.findall(r"<(?:\w+:)?sheet\s[^>]*>", self._workbook)[1:]
            if not re.search("state=.(very)?[hH]", tag)
        ]
        names = [html.unescape(name[2]) for tag in tags if (name := re.search(r"""\sname=(["'])(.*?)\1""", tag))]
        probe, area = self._extent.probe, f"A1:Z{FIRST_ROWS}"
        return [
            each
            for each in names
            if probe.ask(f"FROM {self.cells(area, each)} WHERE {_IS_FILLED} LIMIT 1", vetted=True)
        ]

    def _width(self, most: int) -> int:
        rows = self._extent.rows(f"FROM {self.cells(f'A1:{letters(most - 1)}{FIRST_ROWS}')}")
        return max((at for row in rows for at, cell in enumerate(row, 1) if cell), default=0)


def letters(column: int) -> str:
    """A column's name, such as `AB`."""
    before, last = divmod(min(column, MOST_COLUMNS - 1), 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)
