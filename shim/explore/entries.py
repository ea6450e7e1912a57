"""Turn files and databases into the entries of a look. Files of one shape become one entry."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import TYPE_CHECKING

from shim.base.failure import Failure
from shim.data.files.read import CSV, PARQUET
from shim.data.keys import Relation
from shim.engine.patterns import escaped
from shim.engine.probe import OutOfTime
from shim.explore.finding_files import family_of, paths_for
from shim.explore.overview import ColumnSummary, TableSummary
from shim.explore.reading import right_read
from shim.explore.stored_tables import tables_in
from shim.sql.tokens import literal
from shim.values.showing import some

if TYPE_CHECKING:
    from collections.abc import Iterable

    from shim.explore.workspace import Workspace

FILES_TRIED = 20  # of those that are named alike; if these have one shape, all are taken to have it
LONGEST_HEADER = 1 << 16


class LookEntry:
    """A table of the overview, and how to read it."""

    def __init__(self, table: TableSummary, size: int = 0) -> None:
        self.table = table
        self.size = size  # about so many bytes, which decides its turn
        self.files: list[str] = []
        self.format = ""
        self.place_in_database = 0
        self.is_quick_to_count = True
        self.is_proven_whole = True  # or else only its first rows are checked for a misread
        self.whole = Relation(table.name, "", {})  # without columns until it has been read
        self.sample = self.whole  # the same, unless the table is large


def entries_of_database(path: str, workspace: Workspace) -> list[LookEntry]:
    try:
        stored = tables_in(workspace, workspace.attach(path))
    except Failure as failure:
        return [LookEntry(TableSummary(path, error=cause_of(failure)))]
    entries: list[LookEntry] = []
    for each in stored:
        columns = [ColumnSummary(name, kind, each.column_comments[name]) for name, kind in each.columns.items()]
        table = TableSummary(each.name, path, bool(each.view_definition), each.comment, columns=columns)
        table.key = each.primary_key or None
        entry = LookEntry(table, each.estimated_rows * len(columns) * 8)
        entry.whole = entry.sample = Relation(each.path[-1], each.sql, each.columns, each.path[-1])
        entry.place_in_database = len(entries)
        entries.append(entry)
    return entries or [LookEntry(TableSummary(path, comment="a database without tables", rows=0))]


def entries_of_files(kinds: dict[str, str], workspace: Workspace) -> list[LookEntry]:
    """They have no columns yet. A file whose shape cannot be told stands alone."""
    families = defaultdict(list)
    for path in kinds:
        families[family_of(path)].append(path)
    shapes = defaultdict(list)
    for files in families.values():
        tried = files[:: -(-len(files) // FILES_TRIED)]
        found = {path: _shape_of(path, kinds[path], workspace) for path in tried}
        is_one_shape = len(set(found.values())) == 1
        for path in files:
            shape = found[files[0]] if is_one_shape else found.get(path) or _shape_of(path, kinds[path], workspace)
            shapes[shape].append(path)
    return [_entry_of(files, kinds[files[0]]) for files in shapes.values()]


def read_columns(entry: LookEntry, workspace: Workspace) -> None:
    """Find the call that reads an entry's files rightly, and the columns that it gives."""
    table = entry.table
    try:
        read = right_read(paths_for(entry.files), workspace, is_peek=not entry.is_proven_whole)
        columns = workspace.columns_of(read.settled)
    except Failure as failure:
        table.error = cause_of(failure)
        return
    entry.whole = entry.sample = Relation(table.name, read.settled, columns)
    table.read = read.source
    table.is_misread, table.faults = read.is_mended, read.facts
    table.columns = [ColumnSummary(name, kind) for name, kind in columns.items()]


def split_if_faulty(entry: LookEntry) -> list[LookEntry]:
    """Where a few files do not read well together, one of them may be at fault, so each is judged alone."""
    table = entry.table
    if not (table.faults or table.error) or not 1 < len(entry.files) <= FILES_TRIED or not entry.is_proven_whole:
        return [entry]
    return [_entry_of([path], entry.format) for path in entry.files]


def merged_by_columns(entries: Iterable[LookEntry], workspace: Workspace) -> list[LookEntry]:
    """Files of one shape may start differently, under a title or without a header. They must read alike together."""
    groups = defaultdict(list)
    for entry in entries:
        groups[(entry.format, _reading_of(entry.table)) if entry.files and entry.table.columns else entry].append(entry)
    merged = []
    for group in groups.values():
        if len(group) > 1:
            together = _entry_of([path for each in group for path in each.files], group[0].format)
            together.is_proven_whole = all(each.is_proven_whole for each in group)
            read_columns(together, workspace)
            if _reading_of(together.table) == _reading_of(group[0].table):
                group = [together]
        merged += group
    return merged


def cause_of(failure: Failure) -> str:
    """Only the first line, since the later ones quote the data."""
    if failure.kind == "INTERRUPT":
        raise OutOfTime
    return failure.message.partition("\n")[0][:200]


def _reading_of(table: TableSummary) -> tuple[object, ...]:
    return table.is_misread, len(table.faults), *((each.name, each.type) for each in table.columns)


def _entry_of(files: list[str], kind: str) -> LookEntry:
    paths = paths_for(files)
    name = paths[0] if len(paths) < len(files) else some(files, 3)
    entry = LookEntry(TableSummary(name, files=len(files)), size=sum(map(os.path.getsize, files)))
    entry.files, entry.format, entry.is_quick_to_count = files, kind, kind == PARQUET
    return entry


def _shape_of(path: str, kind: str, workspace: Workspace) -> tuple[object, ...]:
    # The engine takes its columns from hive folders too.
    place = os.path.splitext(path)[1], tuple(part.partition("=")[0] for part in path.split("/")[:-1] if "=" in part)
    try:
        if kind == CSV and not path.endswith((".gz", ".zst")):
            with open(path, "rb") as file:
                return *place, file.readline(LONGEST_HEADER).strip() or path
        if kind in (CSV, PARQUET, "json") and workspace.seconds_left:
            return *place, *workspace.columns_of(f"read_{kind}({literal(escaped(path))})")
    except (OSError, Failure):
        pass
    return (path,)
