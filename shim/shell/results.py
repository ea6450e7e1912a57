"""Read a result and write it, in the current mode."""

from __future__ import annotations

from shim.engine import projections
from shim.render import table
from shim.render.cells import DEFERRED, cell, finish_line
from shim.render.fingerprint import Fingerprint
from shim.shell.settings import TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.engine.database import Row
    from shim.engine.rows import Rows
    from shim.shell.output import Output
    from shim.shell.settings import Settings

# How far past the cap DuckDB reads before it stops a query.
LOOK_AHEAD_ROWS = 100_000
# A result that is expected to be within both of these is read to its end instead.
COUNT_ROWS, COUNT_CELLS = 1_000_000, 10_000_000
# Up to here, planning the engine's rendering takes longer than rendering in Python.
SMALL_ROWS = 2000
_DESCRIBE_COLUMNS = ["column_name", "column_type", "null", "key", "default", "extra"]


class Printer:
    """Prints one result. `expected_rows` is None where nothing is known."""

    def __init__(
        self, settings: Settings, output: Output, expected_rows: float | None, *, for_model: bool, describes: bool
    ) -> None:
        self._settings = settings
        self._output = output
        self._caps = settings.caps(for_model=for_model)
        self._null_text = settings.style.null_text
        self._slims_describe = describes and for_model
        self.is_small = describes or (expected_rows is not None and expected_rows <= SMALL_ROWS)
        self._engine_renders = not self.is_small and self._null_text.isprintable()
        self._fingerprint = Fingerprint()
        self.stopped_early = False
        self.was_cut = False

    def projection(self, *, over_files: bool) -> projections.Projection:
        if self._settings.mode == TABLE and self._engine_renders:
            return projections.table_lines(self._null_text, self._caps.width)
        if self._settings.mode in ("json", "jsonlines") and not self._settings.style.like_sqlite:
            return projections.JSON_CELLS
        return projections.CELLS if over_files else projections.CELLS_OF_TABLES

    def print(self, rows: Rows, expected_rows: float | None, *, must_finish: bool) -> None:
        try:
            if self._settings.mode != TABLE:
                pieces = self._formatted(rows)
            elif self._caps.rows is None and not self._caps.size:
                pieces = self._whole_table(rows)
            else:
                pieces = self._capped_table(rows, expected_rows, must_finish)
            for piece in pieces:
                self._output.write(piece)
                if self._output.is_lost:
                    break
        finally:
            if must_finish:
                for _ in rows.batches():
                    pass
            rows.abandon()

    def _formatted(self, rows: Rows) -> Iterator[str]:
        from shim.render.formats import FORMATS

        return FORMATS[self._settings.mode](rows.names, rows.types, self._cells(rows), self._settings.style)

    def _whole_table(self, rows: Rows) -> Iterator[str]:
        count = 0
        for batch in self._batches(rows):
            if self._engine_renders:  # most of its lines are finished, and a call for each would show
                lines = [self._line(row) if DEFERRED in row[0] else row[0] for row in batch]
            else:
                lines = list(map(self._line, batch))
            yield table.body(lines) if count else table.header(self._headings(rows)) + table.body(lines)
            count += len(lines)
        yield ("" if count else table.header(self._headings(rows))) + table.footer(count, self._fingerprint)

    def _capped_table(self, rows: Rows, expected_rows: float | None, must_finish: bool) -> Iterator[str]:
        limit = min(COUNT_ROWS, COUNT_CELLS // len(rows.names))
        limit = limit if expected_rows is None or expected_rows <= limit else 0
        sample = table.Sample(self._caps, self._line)
        for batch in self._batches(rows):
            sample.add(batch)
            past_reach = sample.capped and sample.count > max(limit, len(sample.admitted) + LOOK_AHEAD_ROWS)
            if past_reach and not (rows.finished or must_finish):
                self.stopped_early = True
                break
        fingerprint = None if self.stopped_early else self._fingerprint
        text, self.was_cut = sample.render(self._headings(rows), fingerprint, self._null_text)
        yield text

    def _headings(self, rows: Rows) -> list[str]:
        return table.headings(rows.names, rows.types, self._null_text, self._caps.width)

    def _batches(self, rows: Rows) -> Iterator[list[Row]]:
        """For the table, and so hashed on the way."""
        if self._engine_renders:
            for batch in rows.batches():
                self._fingerprint.add_hashes(sum([row[1] for row in batch]))
                yield batch
        elif self._slims_describe and rows.names == _DESCRIBE_COLUMNS:
            described = [row for batch in self._cells(rows) for row in batch]
            self._fingerprint.add_rows(described)
            yield _without_silent_columns(rows, described)
        else:
            for batch in self._cells(rows):
                self._fingerprint.add_rows(batch)
                yield batch

    def _line(self, row: Row) -> str:
        null_text, width = self._null_text, self._caps.width
        if self._engine_renders:
            return finish_line(row[0], null_text, width)
        return table.SEPARATOR.join([cell(value, null_text, width) for value in row])

    def _cells(self, rows: Rows) -> Iterator[list[Row]]:
        count = len(rows.names)
        return ([row[:count] for row in batch] for batch in rows.batches())


def _without_silent_columns(rows: Rows, described: list[Row]) -> list[Row]:
    """Drop those of DESCRIBE's columns that say nothing for any row."""
    kept = [0, 1] + [
        at for at, silent in enumerate(("YES", None, None, None), 2) if any(row[at] != silent for row in described)
    ]
    rows.names, rows.types = [rows.names[at] for at in kept], [rows.types[at] for at in kept]
    return [tuple(row[at] for at in kept) for row in described]
