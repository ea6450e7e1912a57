"""`duckdb-shim look`: the tables at some paths, their columns and keys, and what joins to what.

The work goes from the coarse to the fine and from small tables to large ones, so that the time limit costs the least.
"""

from __future__ import annotations

from contextlib import contextmanager
from itertools import accumulate
from typing import TYPE_CHECKING

from shim.base.failure import Failure
from shim.engine.probe import OutOfTime
from shim.explore.column_types import have_one_family
from shim.explore.entries import (
    cause_of,
    entries_of_database,
    entries_of_files,
    merged_by_columns,
    read_columns,
    split_if_faulty,
)
from shim.explore.finding_files import DATABASE, OTHER, SQLITE
from shim.explore.overview import Join
from shim.explore.profiling import count_rows, describe_columns, take_rows
from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.data.keys import Relation
    from shim.engine.database import Row
    from shim.explore.entries import Entry
    from shim.explore.finding_files import Listing
    from shim.explore.overview import Column, Overview, Table
    from shim.explore.workspace import Workspace

    Names = tuple[str, ...]

# The large tables share these cells, and none takes over half. Past its share, a table's first rows stand for it.
MOST_CELLS, LARGE_BYTES = 50_000_000, 30_000_000
MOST_BYTES_PROVEN = 100_000_000
LEAST_SHARE_FOUND = 0.3  # of a column's values, in the key that it joins to


class Look:
    """Fills an overview as it goes, so that what is known can be shown at any time."""

    def __init__(self, overview: Overview, workspace: Workspace, word: str) -> None:
        self._overview = overview
        self._workspace = workspace
        self._word = word.lower()

    def run(self, listing: Listing, has_room_for_detail: Callable[[Overview], bool]) -> None:
        try:
            entries = self._find_entries(listing)
            readable = sorted((each for each in entries if each.whole.columns and not each.table.is_view), key=_size)
            shown = [each for each in readable if self._matches(each.table)]
            if has_room_for_detail(self._overview):
                self._add_detail(shown, readable)
            self._workspace.for_each([each for each in shown if each.table.rows is None], _count)
        except OutOfTime:
            return
        self._overview.is_complete = listing.is_whole

    def _find_entries(self, listing: Listing) -> list[Entry]:
        kinds, workspace = listing.kinds, self._workspace
        others = [path for path, kind in kinds.items() if kind == OTHER]
        self._overview.other_files = [path for path in others if self._word in path.lower()]
        databases = [path for path, kind in kinds.items() if kind in (DATABASE, SQLITE)]
        entries = [entry for path in databases for entry in entries_of_database(path, workspace)]
        self._show(entries)
        files = {path: kind for path, kind in kinds.items() if kind not in (DATABASE, SQLITE, OTHER)}
        entries = entries_of_files(files, workspace) + entries
        smallest_first = sorted((each for each in entries if each.files), key=_size)
        for entry, total in zip(smallest_first, accumulate(map(_size, smallest_first)), strict=True):
            entry.is_proven_whole = total <= MOST_BYTES_PROVEN
        try:
            workspace.for_each(smallest_first, read_columns)
            entries = [part for entry in entries for part in split_if_faulty(entry)]
            workspace.for_each([each for each in entries if each.files and each not in smallest_first], read_columns)
            entries = merged_by_columns(entries, workspace)
        finally:
            self._show(entries)
        return entries

    def _show(self, entries: list[Entry]) -> None:
        self._overview.tables = [each.table for each in entries if self._matches(each.table)]

    def _matches(self, table: Table) -> bool:
        return bool(columns_matching(table, self._word)) or self._word in table.name.lower()

    def _add_detail(self, shown: list[Entry], readable: list[Entry]) -> None:
        workspace = self._workspace
        large = sum(each.size > LARGE_BYTES for each in shown)
        most_cells = MOST_CELLS // max(large, 2)

        def describe(entry: Entry, workspace: Workspace) -> None:
            with _noting_errors(entry):
                take_rows(entry, workspace, most_cells)
                describe_columns(entry, columns_matching(entry.table, self._word), workspace)
                if entry.table.key is None and entry.table.rows not in (0, 1):
                    entry.table.key = list(workspace.keys.key_of(entry.sample))

        workspace.for_each(shown, describe)
        children = [each for each in shown if not each.table.error]
        for parent in (each for each in readable if not each.table.error and each.table.rows != 1):
            for child in children:
                with _noting_errors(child):
                    _add_joins(child, parent, workspace)


def columns_matching(table: Table, word: str) -> list[Column]:
    """All of them if the word is in the table's own name or comment. It must be in lower case."""
    if word in f"{table.name}\n{table.comment}".lower():
        return table.columns
    return [each for each in table.columns if word in f"{each.name}\n{each.comment}".lower()]


def _count(entry: Entry, workspace: Workspace) -> None:
    if not entry.table.error:
        with _noting_errors(entry):
            count_rows(entry, workspace)


def _add_joins(child: Entry, parent: Entry, workspace: Workspace) -> None:
    found = workspace.keys.references(child.sample, parent.whole, least_share=LEAST_SHARE_FOUND)
    found = [each for each in found if each.is_declared or not _are_both_own_ids(each.columns, each.key)]
    links = [(each.columns, each.key) for each in found]
    if not links and child is not parent:
        links = _by_whole_key(child.sample, parent.whole, tuple(parent.table.key or ()))
    for columns, key in links:
        rows, unmatched = _count_partners(child.sample, columns, parent.whole, key, workspace)
        if found or rows - unmatched >= max(rows * LEAST_SHARE_FOUND, 1):
            target = parent.table
            child.table.joins.append(Join(list(columns), target.name, target.database, list(key), unmatched))


def _are_both_own_ids(columns: Names, key: Names) -> bool:
    """Two tables that count their rows from 1 share those numbers, and nothing else."""
    return [name.lower() for name in (*columns, *key)] == ["id", "id"]


def _by_whole_key(child: Relation, parent: Relation, key: Names) -> list[tuple[Names, Names]]:
    """A key of several columns is a lead for a table that has them all under the same names."""
    by_words = {words: name for name, words in child.words.items()}
    columns = tuple(by_words.get(parent.words[name], "") for name in key)
    return [(columns, key)] if len(key) > 1 and all(columns) else []


def _count_partners(child: Relation, columns: Names, parent: Relation, key: Names, workspace: Workspace) -> Row:
    """How many rows have a value in these columns, and how many of those find no partner."""
    conditions = []
    for own, other in zip(columns, key, strict=True):
        cast = "" if have_one_family(child.columns[own], parent.columns[other]) else "::VARCHAR"
        conditions.append(f"c.{identifier(own)}{cast} = p.{identifier(other)}{cast}")
    filled = " AND ".join(f"c.{identifier(own)} IS NOT NULL" for own in columns)
    unmatched = f"FROM {child.sql} c ANTI JOIN {parent.sql} p ON {' AND '.join(conditions)} WHERE {filled}"
    return workspace.fetch(f"SELECT count(*), (SELECT count(*) {unmatched}) FROM {child.sql} c WHERE {filled}")[0]


@contextmanager
def _noting_errors(entry: Entry) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        entry.table.error = cause_of(failure)


def _size(entry: Entry) -> int:
    return entry.size
