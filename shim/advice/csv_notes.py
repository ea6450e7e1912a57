"""Notes on CSV files that DuckDB's sniffer has probably misread."""

from __future__ import annotations

import os

from shim.engine.reach import CSV_READERS
from shim.sql import literal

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
            yield from (f"{file.path}: {finding}" for finding in _check(database, file, path))


def _check(database: Database, file: FileRead, path: str) -> list[str]:
    from shim.advice.csv_findings import Sniffed, findings

    # Through the engine first: where that may not read the file, neither may we.
    query = f"SELECT Delimiter, Quote, SkipRows, HasHeader, Columns FROM sniff_csv({literal(file.path)}{file.options})"
    rows = database.look_up(query, aside=database.in_transaction)
    if not rows:
        return []

    def rows_kept() -> int | None:
        source = f"read_csv({literal(file.path)}{file.options})"
        counts = database.look_up(f"SELECT count(*), count(COLUMNS(*)) FROM {source}", aside=database.in_transaction)
        return counts[0][0] if counts else None

    return findings(path, Sniffed(*rows[0]), file.options.lower().split(), rows_kept)
