"""How much of a read a proof looks at: which files, which columns, and all rows or only the first."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.files.sniffing import SNIFFED_ROWS
from shim.engine.probe import BrokenQuestion, Unanswered

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.data.files.usage import Usage
    from shim.engine.database import Row
    from shim.engine.probe import Probe

# Up to these, looking at everything is quicker than finding out what the statement uses.
SMALL_BYTES, FEW_FILES, FEW_COLUMNS = 2 << 20, 100, 200
PEEKED_FILES = 8


class Extent:
    def __init__(self, read: FileRead, probe: Probe, usage: Usage | None = None, *, is_peek: bool = False) -> None:
        """Without a usage, it has all columns. A peek has the first rows of a few files."""
        self.read = read
        self.probe = probe
        self.is_small = read.size <= SMALL_BYTES and len(read.files) <= FEW_FILES
        self.is_peek = is_peek and not self.is_small
        self.limit = f" LIMIT {SNIFFED_ROWS}" if self.is_peek else ""
        self.null_tested = usage.null_tested if usage else frozenset()
        self.paths = list(read.files)
        self.is_narrowed = False  # to the files or the columns that the statement uses
        self._usage = None if self.is_peek else usage
        if self.is_peek:
            self.paths = _spread(self.paths, PEEKED_FILES)
        elif usage:
            self.paths = usage.files_of(read)
            self.is_narrowed = len(self.paths) < len(read.files)

    def used_among(self, columns: list[str]) -> set[str]:
        if not self._usage or (self.is_small and len(columns) <= FEW_COLUMNS):
            return set(columns)
        used = set(filter(self._usage.reads, columns))
        self.is_narrowed = self.is_narrowed or len(used) < len(columns)
        return used

    def covers(self, column: str, keys: tuple[str, ...]) -> bool:
        """Whether it has a value inside a column."""
        is_covered = not self._usage or self.is_small or self._usage.reads(column, keys)
        self.is_narrowed = self.is_narrowed or not is_covered
        return is_covered

    def rows(self, query: str) -> list[Row]:
        return self.probe.rows(query, vetted=True)

    def rows_if_readable(self, query: str) -> list[Row]:
        """For a question that can fail where the statement's own read does. Lack of memory is no answer, though."""
        try:
            return self.rows(query)
        except BrokenQuestion:
            return []
        except Unanswered as unanswered:
            if unanswered.failure and unanswered.failure.kind == "Out of Memory":
                raise
            return []

    def has_rows(self, query: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM ({query}) LIMIT 1"))


def _spread(paths: list[str], most: int) -> list[str]:
    """The first, the last and some between."""
    return paths if len(paths) <= most else [paths[at * (len(paths) - 1) // (most - 1)] for at in range(most)]
