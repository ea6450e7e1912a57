"""Read a result and write it, in the current mode."""

from __future__ import annotations

from operator import itemgetter

from shim.engine import projections
from shim.engine.forecast import COUNT_ROWS, SMALL_ROWS
from shim.engine.outcome import KEPT_ROWS, Printed
from shim.engine.rows import BATCH_ROWS
from shim.render import table
from shim.render.cells import CUT_MARK
from shim.render.fingerprint import Fingerprint
from shim.render.formats import FORMATS
from shim.render.lines import MARK, NULL_MARK
from shim.shell.output_budget import SMALLEST_TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from shim.engine.database import Row
    from shim.engine.rows import Rows
    from shim.render.lines import Cells, Layout
    from shim.render.listings import Entry
    from shim.shell.display import Display
    from shim.shell.output import Output

    ExpectedRows = Callable[[], float | None]  # slow, where it has to plan the query

# How far past the cap DuckDB reads before it stops a query.
LOOK_AHEAD_ROWS = 100_000
COUNT_CELLS = 10_000_000  # with COUNT_ROWS, the size up to which a result is read to its end instead
# Up to here, planning the engine's part takes longer than doing it in Python, however many columns there are.
CAPPED_IN_PYTHON_ROWS, FORMATTED_IN_PYTHON_ROWS = 300, 5000
SKIP_FROM_ROWS = 4096  # after these, the engine counts the rest of a result that it can read again
# How a row comes from the engine.
CELLS, MARKED, MARKED_AND_CUT, LINE = range(4)
_DESCRIBE_COLUMNS = ["column_name", "column_type", "null", "key", "default", "extra"]
_LINE, _HASH = itemgetter(0), itemgetter(1)


class Printer:
    """Prints one result: first it gives the projection to read it through."""

    def __init__(
        self, display: Display, output: Output, caps: table.Caps, most_rows: float, *, describes: bool
    ) -> None:
        self.is_small = most_rows <= SMALL_ROWS
        self.is_format = not display.is_table
        self._output = output
        self._caps = caps
        self.cuts_cells_unasked = "maxcellwidth" not in display.explicit_caps
        self._style = style = display.style
        self._format = FORMATS[display.mode]
        self._recipe = self._format.recipe(style) if self.is_format else table.recipe(style.null_text, caps.width)
        self._is_capped = not self.is_format and (caps.rows is not None or caps.size > 0)
        self._slims_describe = describes and caps.for_model
        self._shape = self._shape_for(most_rows)
        self.streams_lines = self._shape == LINE
        self._printed = Printed([], [])

    def projection(self, *, over_files: bool) -> projections.Projection:
        if self._shape == MARKED:
            return projections.marked_cells(over_files=over_files)
        if self._shape == MARKED_AND_CUT:
            return projections.marked_cut_cells(self._caps.width, over_files=over_files)
        if self._shape == LINE and self._recipe:
            return projections.lines(self._recipe, hashed=not self.is_format, over_files=over_files)
        return projections.cells(self._recipe.json if self._recipe else None, over_files=over_files)

    def print(self, rows: Rows, expect: ExpectedRows, *, must_finish: bool) -> Printed:
        printed = self._printed = Printed(rows.names, rows.types)
        printed.cells, printed.fingerprint = [], Fingerprint(rows.hash_of)
        gap = "\n" if self._output.ends_with_table and not self.is_format else ""
        try:
            if self._is_capped:
                self._print_capped(rows, expect, must_finish, gap)
            else:
                self._print_whole(self._formatted(rows) if self.is_format else self._whole_table(rows), gap)
        finally:
            if must_finish and not rows.read_again:
                for _ in rows.batches():
                    pass
            rows.close()
        self._output.ends_with_table = not self.is_format
        return printed

    def print_opening(self, names: list[str]) -> None:
        """What a format writes before its first row."""
        if self._format.layout:
            self._output.write(self._format.layout(names, [""] * len(names), self._style).opening)

    def _shape_for(self, most_rows: float) -> int:
        if self._is_capped and most_rows > CAPPED_IN_PYTHON_ROWS:
            return MARKED_AND_CUT if self.is_small and self._caps.width else MARKED
        is_few = most_rows <= (FORMATTED_IN_PYTHON_ROWS if self.is_format else SMALL_ROWS)
        can_be_in_sql = (self._style.null_text + self._style.column_separator).replace("\t", "").isprintable()
        return LINE if self._recipe and can_be_in_sql and not is_few else CELLS

    def _formatted(self, rows: Rows) -> Iterator[str | bytes]:
        if self._format.layout:
            return self._texts(rows, self._batches(rows), self._format.layout(rows.names, rows.types, self._style))
        from shim.render.padded import padded_table

        return padded_table(rows.names, rows.types, self._batches(rows), self._style)

    def _print_whole(self, pieces: Iterator[str | bytes], gap: str) -> None:
        for piece in pieces:
            self._printed.size += self._output.write(gap) + self._output.write(piece)
            gap = ""
            if self._output.is_lost:
                break

    def _whole_table(self, rows: Rows) -> Iterator[str | bytes]:
        headings, layout, batches = self._parts_of_table(rows)
        layout.opening = layout.if_empty = table.header(headings)
        printed, cut_mark = self._printed, CUT_MARK.encode()
        for text in self._texts(rows, batches, layout):
            printed.has_cut_cells = printed.has_cut_cells or (self._caps.width > 0 and cut_mark in text)
            yield text
        yield table.footer(printed.count, printed.fingerprint or "")

    def _print_capped(self, rows: Rows, expect: ExpectedRows, must_finish: bool, gap: str) -> None:
        printed, caps = self._printed, self._caps
        headings, layout, batches = self._parts_of_table(rows)
        sample = table.Sample(caps, lambda some: layout.lines(self._cells(rows, some)))
        self._fill(sample, rows, batches, expect, must_finish)
        capped = table.Table(sample, headings, printed.fingerprint, self._style.null_text)
        text = capped.render(caps.room, caps.room_in_lines)
        printed.shown, printed.was_cut, printed.size_left_out = capped.shown, capped.was_cut, capped.size_left_out
        printed.has_cut_cells = capped.has_cut_cells and caps.width > 0
        may_shrink = caps.room and len(text) > SMALLEST_TABLE.size
        if may_shrink and printed.count > 1:
            str(printed.fingerprint)  # a footer may need it when the engine can no longer be asked

        def shrink(size: int, lines: int) -> tuple[str, int]:
            return capped.render(size, lines), printed.shown - capped.shown

        printed.size = self._output.write(gap) + self._output.write(text, shrink if may_shrink else None)

    def _parts_of_table(self, rows: Rows) -> tuple[list[str], Layout, Iterator[list[Row]]]:
        names, types, batches = rows.names, rows.types, self._batches(rows)
        if self._slims_describe and names == _DESCRIBE_COLUMNS:
            names, types, batches = _without_silent_columns(types, batches)
        null_text, width = self._style.null_text, self._caps.width
        layout = table.layout(types, null_text, 0 if self._shape == MARKED_AND_CUT else width)
        return table.headings(names, types, null_text, width), layout, batches

    def _fill(
        self, sample: table.Sample, rows: Rows, batches: Iterable[list[Row]], expect: ExpectedRows, must_finish: bool
    ) -> None:
        printed, limit = self._printed, min(COUNT_ROWS, COUNT_CELLS // len(rows.names))

        def is_counted() -> bool:
            return must_finish or (expect() or 0) <= limit

        for batch in batches:
            sample.add(batch)
            if rows.finished or sample.count % BATCH_ROWS:
                continue
            if rows.read_again and sample.is_full and sample.count >= SKIP_FROM_ROWS and is_counted():
                printed.count, hashes, last = rows.skip_to_end(self.projection(over_files=False), table.SAMPLE_ROWS)
                printed.fingerprint = Fingerprint(rows.hash_of, hashes)
                sample.end_with(last, printed.count)
                return
            is_far = sample.capped and sample.count > len(sample.admitted) + LOOK_AHEAD_ROWS
            if is_far and not must_finish and (sample.count > limit or not is_counted()):
                printed.stopped_early, printed.fingerprint = True, None
                return

    def _batches(self, rows: Rows) -> Iterator[list[Row]]:
        """Counts and hashes them on the way. A format's rows are only hashed if they are few."""
        printed = self._printed
        for batch in rows.batches():
            printed.count = printed.shown = printed.count + len(batch)
            is_cut = self._shape == MARKED_AND_CUT and any(CUT_MARK in row[0] for row in batch)
            printed.cells = self._cells(rows, batch) if printed.count <= KEPT_ROWS and not is_cut else None
            if not printed.fingerprint or (self.is_format and printed.cells is None):
                printed.fingerprint = None
            elif self.is_format or self._shape == CELLS:
                printed.fingerprint.add_rows(printed.cells or self._cells(rows, batch))
            else:
                printed.fingerprint.add_hashes(sum(map(_HASH, batch)))
            yield batch

    def _texts(self, rows: Rows, batches: Iterable[list[Row]], layout: Layout) -> Iterator[bytes]:
        # The engine's keys of JSON are wrong for a name that it has changed, or that needs escaping.
        if self._shape == LINE and self._recipe and self._recipe.labels(rows.inner_names) == layout.labels:
            return layout.from_lines((list(map(_LINE, batch)) for batch in batches), rows.inner_names)
        return layout.from_cells(batches if self._shape == CELLS else (self._cells(rows, batch) for batch in batches))

    def _cells(self, rows: Rows, batch: Sequence[Row]) -> Sequence[Cells]:
        if self._shape == CELLS:
            return list(map(itemgetter(slice(len(rows.names))), batch))
        if self._shape == LINE and self._recipe:
            labels = self._recipe.labels(rows.inner_names)
            return [self._recipe.read(row[0].decode(), labels) for row in batch]
        return [[None if cell == NULL_MARK else cell for cell in row[0].split(MARK)] for row in batch]


def print_listing(entries: list[Entry], command: str, caps: table.Caps, output: Output) -> None:
    """The text of .tables or .schema."""
    from shim.render.listings import fitted

    def within(size: int, lines: int) -> tuple[str, int]:
        return fitted(entries, command, min(caps.size, size or caps.size) if caps.for_model else 0, lines), 0

    output.write(within(caps.room, caps.room_in_lines)[0], within if caps.room else None)


def _without_silent_columns(
    types: list[str], batches: Iterator[list[Row]]
) -> tuple[list[str], list[str], Iterator[list[Row]]]:
    """Drop those of DESCRIBE's columns that say nothing for any row."""
    described = [row for batch in batches for row in batch]
    silent = enumerate(("YES", None, None, None), 2)
    kept = [0, 1, *(at for at, nothing in silent if any(row[at] != nothing for row in described))]
    rows = list(map(itemgetter(*kept), described))
    return [_DESCRIBE_COLUMNS[at] for at in kept], [types[at] for at in kept], iter([rows] if rows else [])
