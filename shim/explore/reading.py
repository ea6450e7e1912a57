"""Read files as they are written, where DuckDB's own guess would be wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.true_read import true_read
from shim.base.failure import invalid_input
from shim.data.files.read import format_of_path

if TYPE_CHECKING:
    from shim.advice.files.true_read import TrueRead
    from shim.explore.workspace import Workspace


def right_read(paths: list[str], workspace: Workspace, *, is_peek: bool = False) -> TrueRead:
    """A file with an unknown ending is taken for CSV. Raises Failure if no call reads the files."""
    if paths[0].lower().endswith((".db", ".duckdb", ".sqlite", ".sqlite3")):
        raise invalid_input("it is not a DuckDB database")
    function = "" if format_of_path(paths[0]) else "read_csv"
    read = true_read(paths, workspace.probe, function=function, is_peek=is_peek)
    if read is None:
        raise invalid_input("it is not a regular file; save its data to one first")
    if not read.source:
        raise invalid_input("; ".join(read.facts))
    return read
