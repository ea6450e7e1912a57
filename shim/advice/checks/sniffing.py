"""Sniff a CSV file once for all the checks' questions. That takes as long as a scan of 30 MB."""

from __future__ import annotations

import os

from shim.sql.sources import CSV_READERS
from shim.sql.statement import Statement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.probe import Probe
    from shim.sql.sources import FileRead

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
# The options that the sniffer's own call repeats, or makes needless.
_REPEATED_OPTIONS = frozenset(
    "all_varchar auto_detect dateformat delim header nullstr quote sample_size sep skip timestampformat types".split()
)


class Sniffer:
    def __init__(self) -> None:
        self._calls: dict[tuple[object, ...], str] = {}

    def call_for(self, file: FileRead, probe: Probe) -> str | None:
        """A call of read_csv that reads the file in the same way, and detects nothing. None if there is none."""
        if not _is_one_csv_file(file):
            return None
        try:
            status = os.stat(file.path)
        except (OSError, ValueError):
            return None
        key = (file.arguments, status.st_ino, status.st_size, status.st_ctime_ns)
        if key not in self._calls:
            rows = probe.ask(f"SELECT Prompt FROM sniff_csv({file.arguments})")
            call = rows[0][0].removeprefix("FROM ").removesuffix(";") if rows else ""
            is_sound = call and probe.columns_of(f"FROM {call}")  # the sniffer does not escape every name
            if not is_sound and not probe.seconds_left:
                return None
            self._calls[key] = call if is_sound else ""
        return self._calls[key] or None


def _is_one_csv_file(file: FileRead) -> bool:
    if len(file.paths) > 1 or "=" in file.path:  # a folder such as `year=2025` adds a column
        return False
    if not file.function:
        return file.path.lower().endswith(_ENDINGS)
    options = Statement(file.options)
    names = {options.word(at + 1) for at, word in enumerate(options.words) if word == "," and not options.depths[at]}
    return file.function in CSV_READERS and names <= _REPEATED_OPTIONS
