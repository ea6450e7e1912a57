"""Notes on CSV files that DuckDB's sniffer has probably misread."""

from __future__ import annotations

import os

from shim.engine.reach import CSV_READERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.engine.database import Database
    from shim.engine.reach import FileRead

MOST_FILES = 5  # a statement


def csv_notes(database: Database, files: list[FileRead], is_news: Callable[[str], bool]) -> Iterator[str]:
    """Each file is checked once, as long as it stays as it is and is read with the same options."""
    for file in files[:MOST_FILES]:
        is_csv = file.function in CSV_READERS or (not file.function and file.path.lower().endswith((".csv", ".tsv")))
        path = os.path.expanduser(file.path)
        if not is_csv or path.startswith(("/dev/", "/proc/")) or not os.path.isfile(path):
            continue
        status = os.stat(path)
        if is_news(f"csv {status.st_dev} {status.st_ino} {status.st_size} {status.st_mtime_ns} {file.options}"):
            from shim.advice.csv_findings import findings
            from shim.advice.csv_reader import Reader

            yield from (f"{file.path}: {finding}" for finding in findings(path, Reader(database, file)))
