"""The order of the rules for CSV: first how the lines are split, then which are records, then the values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files import (
    changed_values,
    dates,
    doubtful_types,
    extra_rows,
    header,
    multi_file,
    quotes,
    ragged,
    text_columns,
)
from shim.advice.files.misread import TESTS_FOR_EMPTY, Misread
from shim.data.files.csv_table import CsvTable
from shim.data.files.sniffing import bound_types
from shim.data.files.table import VALUE

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.data.files.extent import Extent

MOST_MISREAD_FILES = 3  # of those that share a header; the same fix has to do for the others
# One scan answers what all of these ask first.
_SCANNING_COLUMNS = (changed_values, quotes, text_columns)
_SCANNING_ROWS = (ragged, extra_rows)


class CsvProof:
    def __init__(self, extent: Extent, causes: Callable[[], list[Misread]]) -> None:
        """`causes` says why the read would fail without `ignore_errors`."""
        self._extent, self._read = extent, extent.read
        self._causes = causes
        types = bound_types(self._read, extent.probe) if len(self._read.files) > 1 else {}
        self._types = {name: str(kind) for name, kind in types.items()}

    def misreads(self) -> Iterator[Misread]:
        for paths in multi_file.with_same_header(self._extent) if self._types else [self._extent.paths]:
            table = CsvTable(self._extent, paths, self._types)
            if self._types and table.dialect.has_header and not self._read.copy_target:
                known = set(map(str.lower, self._types))
                later = [each for each in table.columns if each.name.lower() not in known]
                names = [each.name for each in later if table.has(each, f"{VALUE} <> ''")]
                yield from multi_file.dropped_columns(self._read, names, paths[0])
            yield from self._in_group(table) if len(paths) > 1 else self._in_file(table)

    def _in_file(self, table: CsvTable) -> list[Misread]:
        found = self._in_layout(table)
        if not found:
            found = list(_in_contents(table))
        elif found[0].kind != "encoding":
            found += changed_values.misreads(table)  # a note must not hide a loss
        return [each._replace(path=table.paths[0]) for each in found]

    def _in_group(self, table: CsvTable) -> Iterator[Misread]:
        """Files with one header are scanned as one, and each that shows a sign of a fault is also examined alone."""
        odd_files = multi_file.odd_files(table)
        table.survey([odd_files, *(each for rule in _SCANNING_COLUMNS for each in rule.aggregates(table))])
        suspects, in_header = set(table.answer(odd_files) or ()), list(header.misreads(table))
        if in_header or self._in_layout(table):
            suspects.add(table.paths[0])
        # With `union_by_name`, DuckDB guesses anew at each file, so any of them may lose rows.
        most = len(suspects) if self._read.is_on("union_by_name") else MOST_MISREAD_FILES
        misread_files = 0
        for path in sorted(suspects):
            found = [each for each in self._in_file(CsvTable(self._extent, [path], self._types)) if not each.column]
            yield from found
            if found:
                misread_files += 1
            if misread_files == most or any(each.is_loss for each in found):
                break
        yield from changed_values.misreads(table)
        if not misread_files:
            yield from (*quotes.misreads(table), *(each for each in in_header if each.column), *_in_types(table))

    def _in_layout(self, table: CsvTable) -> list[Misread]:
        """Faults that leave little else about the read worth saying. Their rules are loaded at a sign of them."""
        read, found = self._read, list[Misread]()
        if "\0" in "".join(column.name for column in table.columns) or "16" in read.options.get("encoding", ""):
            from shim.advice.files import encodings

            found += encodings.sixteen_bits(read, table.paths[0])
        if not found and (table.dialect.skip or table.dialect.comment or len(table.columns) == 1):
            from shim.advice.files import comments, one_column, skipped_rows

            found += [each for rule in (skipped_rows, one_column, comments) for each in rule.misreads(table)]
        if not found and read.ignores_errors and not read.stores_rejects:
            from shim.advice.files import ignored

            found += ignored.in_csv(table, self._causes)
        return found


def _in_contents(table: CsvTable) -> Iterator[Misread]:
    table.survey([each for rule in (*_SCANNING_COLUMNS, *_SCANNING_ROWS) for each in rule.aggregates(table)])
    for rule in (changed_values, quotes, ragged):
        yield from rule.misreads(table)
    # A row that is no record makes text of numbers, which is not worth saying beside its cause.
    found = list(header.misreads(table))
    if all(each.proviso or each.column for each in found):
        found += extra_rows.misreads(table)
    yield from found
    if all(each.proviso or each.column or each.heeded_by == TESTS_FOR_EMPTY for each in found):
        yield from _in_types(table)


def _in_types(table: CsvTable) -> Iterator[Misread]:
    doubts = list(doubtful_types.misreads(table))
    yield from (*text_columns.misreads(table), *doubts)
    yield from (each for each in dates.misreads(table) if all(each.column != doubt.column for doubt in doubts))
