"""`duckdb-shim look`: the tables at some paths, their columns and keys, and what joins to what.

The work goes from the coarse to the fine and from small tables to large ones, so that the time limit costs the least.
"""

from __future__ import annotations

from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

from shim.base.failure import Failure
from shim.engine.probe import OutOfTime
from shim.explore.entries import (
    cause_of,
    entries_of_database,
    entries_of_files,
    merged_by_columns,
    read_columns,
    split_if_faulty,
)
from shim.explore.finding_files import DATABASE, OTHER, SQLITE
from shim.explore.joins import add_joins
from shim.explore.profiling import count_rows, describe_columns, take_rows

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.explore.entries import LookEntry
    from shim.explore.finding_files import Listing
    from shim.explore.overview import ColumnSummary, Overview, TableSummary
    from shim.explore.workspace import Workspace

# The large tables share these cells, and none takes over half. Past its share, a table's first rows stand for it.
MOST_CELLS, LARGE_BYTES = 50_000_000, 20_000_000
MOST_BYTES_PROVEN = 100_000_000


class Look:
    """Fills an overview as it goes, so that what is known can be shown at any time."""

    def __init__(self, overview: Overview, workspace: Workspace, word: str) -> None:
        self._overview = overview
        self._workspace = workspace
        self._word = word.lower()
        self._entries: list[LookEntry] = []
        self._places: dict[str, int] = {}  # of the files in the listing

    def run(self, listing: Listing, has_room_for_detail: Callable[[Overview], bool]) -> None:
        try:
            self._find_entries(listing)
            small = [each for each in self._entries if each.size <= LARGE_BYTES]
            large = [each for each in self._entries if each.size > LARGE_BYTES]
            most_cells, described = MOST_CELLS // max(len(large), 2), []
            for entries in (small, large):
                shown = [each for each in self._read(entries) if _has_rows(each) and self._matches(each.table)]
                if has_room_for_detail(self._overview):
                    self._workspace.for_each(shown, partial(self._describe, most_cells))
                    described += shown
            self._join(described)
            uncounted = [each for each in self._entries if _has_rows(each) and each.table.rows is None]
            self._workspace.for_each([each for each in uncounted if self._matches(each.table)], _count)
        except OutOfTime:
            return
        self._overview.is_complete = listing.is_whole

    def _find_entries(self, listing: Listing) -> None:
        kinds = listing.kinds
        self._places = {path: place for place, path in enumerate(kinds)}
        others = [path for path, kind in kinds.items() if kind == OTHER]
        self._overview.other_files = [path for path in others if self._word in path.lower()]
        for path in (path for path, kind in kinds.items() if kind in (DATABASE, SQLITE)):
            self._replace([], entries_of_database(path, self._workspace))
        files = {path: kind for path, kind in kinds.items() if kind not in (DATABASE, SQLITE, OTHER)}
        of_files = sorted(entries_of_files(files, self._workspace), key=_size)
        for entry, total in zip(of_files, accumulate(map(_size, of_files)), strict=True):
            entry.is_proven_whole = total <= MOST_BYTES_PROVEN
        self._replace([], of_files)

    def _read(self, entries: list[LookEntry]) -> list[LookEntry]:
        """Learn the columns of files. Returns the entries that have come of these, the smallest first."""
        workspace, known = self._workspace, set(entries)
        workspace.for_each(sorted((each for each in entries if each.files), key=_size), read_columns)
        parts = [part for entry in entries for part in split_if_faulty(entry)]
        workspace.for_each([each for each in parts if each not in known], read_columns)
        merged = merged_by_columns(parts, workspace)
        self._replace(entries, merged)
        return sorted(merged, key=_size)

    def _replace(self, old: list[LookEntry], new: list[LookEntry]) -> None:
        def place(entry: LookEntry) -> tuple[bool, int, int]:
            """Files come first, so that none seems to belong to the database above it."""
            table = entry.table
            path = entry.files[0] if entry.files else table.database or table.name
            return bool(table.database), self._places[path], entry.place_in_database

        gone = set(old)
        self._entries = sorted([*(each for each in self._entries if each not in gone), *new], key=place)
        self._overview.tables = [each.table for each in self._entries if self._matches(each.table)]

    def _matches(self, table: TableSummary) -> bool:
        return bool(columns_matching(table, self._word)) or self._word in table.name.lower()

    def _describe(self, most_cells: int, entry: LookEntry, workspace: Workspace) -> None:
        with _noting_errors(entry):
            take_rows(entry, workspace, most_cells)
            describe_columns(entry, columns_matching(entry.table, self._word), workspace)
            if entry.table.key is None and entry.table.rows not in (0, 1):
                entry.table.key = list(workspace.keys.key_of(entry.sample))

    def _join(self, children: list[LookEntry]) -> None:
        parents = [each for each in self._entries if _has_rows(each) and each.table.rows != 1]
        for parent in sorted(parents, key=_size):
            for child in filter(_has_rows, children):
                with _noting_errors(child):
                    add_joins(child, parent, self._workspace)


def columns_matching(table: TableSummary, word: str) -> list[ColumnSummary]:
    """All of them if the word is in the table's own name or comment. It must be in lower case."""
    if word in f"{table.name}\n{table.comment}".lower():
        return table.columns
    return [each for each in table.columns if word in f"{each.name}\n{each.comment}".lower()]


def _count(entry: LookEntry, workspace: Workspace) -> None:
    with _noting_errors(entry):
        count_rows(entry, workspace)


def _has_rows(entry: LookEntry) -> bool:
    """Whether its rows can be asked about. Running a view could take long, or have an effect."""
    return bool(entry.whole.columns) and not entry.table.is_view and not entry.table.error


@contextmanager
def _noting_errors(entry: LookEntry) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        entry.table.error = cause_of(failure)


def _size(entry: LookEntry) -> int:
    return entry.size
