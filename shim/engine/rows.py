"""A result that is being read, as text."""

from __future__ import annotations

from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure
from shim.engine.projections import HASH_OF_TEXT, originals_in, totals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from shim.engine.database import Database, Row
    from shim.engine.facts import Facts
    from shim.engine.projections import Projection

BATCH_ROWS = 2048  # the engine's own chunk, which shows in the count of a query that is stopped early
FEW_ROWS = 256  # make the first batch, and every other if they are long
LONG_ROW = 4000
ROW_GROUP = 122_880
WIDE_BUFFER = "24MB"


class Rows:
    """Reads a cursor over one of `projections`. Each row ends with cells that mean nothing."""

    def __init__(
        self,
        database: Database,
        source: Any,
        text: str = "",
        prefix: str = "",
        read_again: Callable[[Projection, int], Any] | None = None,
    ) -> None:
        self._database = database
        self._source = source
        self._text, self._prefix = text, prefix
        self.read_again = read_again  # from an offset, where that is cheap and gives the same rows in the same order
        columns = originals_in(source.description)
        self.inner_names: list[str] = [column[0] for column in columns]  # as the projection knows them: all distinct
        self.names = self.inner_names
        self.types = [str(column[1]) for column in columns]
        self.held_view = ""  # to be dropped afterwards
        self.finished = False
        self._next: list[Row] = []
        self._count = 0
        self._batch_rows = FEW_ROWS

    def batches(self) -> Iterator[list[Row]]:
        while self._next or not self.finished:
            self.read_ahead()
            batch, self._next = self._next, []
            if batch:
                yield batch

    def read_ahead(self, count: int = 1) -> None:
        """Have so many rows at hand, or all that are left."""
        while len(self._next) < count and not self.finished:
            self.finished = True  # also if this fails
            try:
                batch = self._source.fetchmany(self._batch_rows)
            except ENGINE_ERRORS as error:
                raise to_failure(error, self._text, self._prefix) from None
            self._next += batch
            self._count += len(batch)
            self.finished = len(batch) < self._batch_rows
            is_long = batch and sum(len(cell) for cell in batch[-1] if isinstance(cell, str | bytes)) > LONG_ROW
            self._batch_rows = FEW_ROWS if is_long else BATCH_ROWS - self._count % BATCH_ROWS

    def close(self) -> None:
        self._abandon()
        if self.held_view:
            self._database.look_up(f"DROP VIEW temp.main.{self.held_view}")

    def _abandon(self) -> None:
        if not self.finished and versions.NEEDS_ABORT:
            self._source.abort()
        self.finished = True

    def skip_to_end(self, projection: Projection, last: int) -> tuple[int, int, list[Row]]:
        """The number of all rows, the sum of their hashes, and the last few, without bringing the others to Python."""
        assert self.read_again
        self._abandon()
        try:
            count, hashes = self.read_again(totals(len(self.names)), 0).fetchall()[0]
            return count, hashes, self.read_again(projection, count - last).fetchall()
        except ENGINE_ERRORS as error:
            raise to_failure(error) from None

    def hash_of(self, text: str) -> int | None:
        """The engine's hash of a text, from a second connection. None if it cannot be asked."""
        try:
            answer = self._database.connection.cursor().execute(HASH_OF_TEXT, [text]).fetchall()
        except ENGINE_ERRORS:
            return None
        return int(answer[0][0])


def widen_buffer(database: Database, facts: Facts) -> bool:
    """Let the engine's threads work ahead of the reader, each on a row group, if nobody can tell. Says if it did."""
    could_show = not database.is_shareable or not facts.calls.isdisjoint(("current_setting", "duckdb_settings"))
    if could_show or not facts.repeatable or facts.rows_read < ROW_GROUP:
        return False
    return database.look_up(f"SET streaming_buffer_size = '{WIDE_BUFFER}'") is not None


def reset_buffer(database: Database) -> None:
    database.look_up("RESET streaming_buffer_size")


def may_be_renamed(names: list[str]) -> bool:
    lower = {name.lower() for name in names}
    return any(looks_renamed(name, lower) for name in lower)


def looks_renamed(name: str, names: set[str]) -> bool:
    """A subquery renames the second `a` to `a_1`."""
    stem, _, number = name.rpartition("_")
    return number.isdecimal() and stem in names
