"""Lines with a field too many that the engine lets pass: an empty one, or with `strict_mode=false` any."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.csv_table import EXTRA, record_of
from shim.advice.files.finding import Finding
from shim.advice.files.table import VALUE

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.csv_table import CsvTable


def aggregates(table: CsvTable) -> list[str]:
    return [f"count({EXTRA})", "count(*)"]


def findings(table: CsvTable) -> Iterator[Finding]:
    longer, rows = map(table.answer, aggregates(table))
    if not longer or table.call.ignores_errors:
        return
    last, width = table.columns[-1], len(table.columns)
    tests = [f"{EXTRA} <> ''"] * table.call.is_off("strict_mode")
    # No value has slipped where most lines end in a delimiter, or where the last column is never empty.
    if longer * 2 <= rows and table.has(last, f"{VALUE} = '' AND {EXTRA} IS NULL"):
        tests.append(f"({EXTRA} = '' AND {last.text} <> '')")
    for row in table.extent.ask(f"FROM {table.rows} WHERE {' OR '.join(tests)} LIMIT 1") if tests else ():
        place = table.text.line_of(record_of(row), table.delimiter)
        yield Finding(
            "ragged-lines", f"{place} has more than {width} fields, so its values may be in the wrong columns"
        )
