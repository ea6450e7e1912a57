"""A result that is being read, as text."""

from __future__ import annotations

from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from shim.engine.database import Row
    from shim.engine.projections import Projection

BATCH_ROWS = 2048  # the engine's own chunk, which shows in the count of a query that is stopped early


class Rows:
    """Reads a cursor or relation over one of `projections`. Each row ends with cells that mean nothing."""

    def __init__(
        self, source: Any, projection: Projection, text: str, prefix: str = "", keep_alive: object = None
    ) -> None:
        self._source = source
        self._text, self._prefix = text, prefix
        self._keep_alive = keep_alive
        description = source.description
        columns = description[-1][1].children if projection.joins_cells else description[len(description) // 2 :]
        self.names: list[str] = [column[0] for column in columns]
        self.types = [str(column[1]) for column in columns]
        self.finished = False
        self._next: list[Row] = []

    def batches(self) -> Iterator[list[Row]]:
        while self._next or not self.finished:
            self.read_ahead()
            batch, self._next = self._next, []
            if batch:
                yield batch

    def read_ahead(self) -> None:
        if self._next or self.finished:
            return
        try:
            self._next = self._source.fetchmany(BATCH_ROWS)
        except ENGINE_ERRORS as error:
            raise to_failure(error, self._text, self._prefix) from None
        finally:
            self.finished = len(self._next) < BATCH_ROWS

    def abandon(self) -> None:
        if not self.finished and versions.NEEDS_ABORT:
            self._source.abort()
        self.finished = True


def may_be_renamed(names: list[str]) -> bool:
    lower = {name.lower() for name in names}
    return any(looks_renamed(name, lower) for name in lower)


def looks_renamed(name: str, names: set[str]) -> bool:
    """A subquery renames the second `a` to `a_1`."""
    stem, _, number = name.rpartition("_")
    return number.isdecimal() and stem in names
