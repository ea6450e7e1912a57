"""Examine a read of files with each rule in turn, and find the call that passes the same examination."""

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
from shim.advice.files.misread import UNREADABLE, Misread
from shim.data.files.csv_table import CsvTable
from shim.data.files.extent import Extent
from shim.data.files.proven import START, WHOLE, Proven
from shim.data.files.read import CSV, JSON, PARQUET
from shim.data.files.sniffing import bound_types, settled
from shim.data.files.table import VALUE
from shim.engine.probe import OutOfTime, Unanswered

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.base.failure import Failure
    from shim.data.files.read import FileRead
    from shim.engine.probe import Probe

MOST_STEPS = 5  # one fix may bring the next fault to light
MOST_TRIALS = 24
MOST_BYTES_TRIED = 64 << 20  # past this, a fix is tried on the first rows; the statement that uses it is proven anyway
MOST_MISREAD_FILES = 3  # of those that share a header; the same fix has to do for the others
_GRAVE = (UNREADABLE, "encoding", "one-column", "ignored-errors", "ragged-lines")


def misreads(extent: Extent) -> Iterator[Misread]:
    """Raises Unanswered where the read fails, or a question about it does."""
    read = extent.read
    if mistaken := list(multi_file.taken_for_patterns(extent)):
        yield from mistaken
        return
    if read.format == CSV and len(read.files) == 1:
        yield from _in_csv(CsvTable(extent, extent.paths))
    elif read.format == CSV:
        yield from _in_csv_files(extent)
    elif read.format == JSON:
        yield from _in_json(extent)
    elif read.format == PARQUET:
        yield from multi_file.in_parquet(extent)
    else:
        from shim.advice.files import workbooks

        yield from workbooks.misreads(extent)
        return
    yield from multi_file.hidden_by_folders(extent)


def failure_of(extent: Extent) -> Failure | None:
    """The error that reading all its columns meets."""
    read = extent.read
    limit = " LIMIT 1000" if read.format == PARQUET else extent.limit
    source = read.source(settled(read, extent.probe) or read.reader())
    failure = extent.probe.failure_of(f"SELECT count(COLUMNS(*)) FROM (FROM {source}{limit})", vetted=True)
    if not extent.probe.seconds_left:
        raise OutOfTime
    return failure


def causes(extent: Extent, failure: Failure | None) -> list[Misread]:
    """Why a read fails, as far as that can be found out."""
    found: list[Misread] = []
    if failure:
        from shim.advice.files import failures

        try:
            found.extend(failures.causes(extent, failure.message))
        except Unanswered:
            pass
    return found


class Fixer:
    """Every read that the shim advises has come through here."""

    def __init__(self, probe: Probe, *, is_peek: bool = False) -> None:
        self._probe = probe
        self._is_peek = is_peek
        self._trials_left = MOST_TRIALS

    def fixed(self, read: FileRead, found: list[Misread], steps: int = MOST_STEPS) -> FileRead | None:
        """The read with all of these fixed, once it has run and nothing else that is sure is found in it."""
        for rank in range(max(len(each.fixes) for each in found) if steps else 0):
            fixes = [each.fixes[min(rank, len(each.fixes) - 1)] for each in found]
            tried = read.fixed(fixes)
            left = self._try(tried, next((each.header for each in fixes if each.header), [])) if tried else None
            if tried is None or left is None or any(_is_as_bad(each, found) for each in left):
                continue
            further = [each for each in left if each.is_sure]
            if result := self.fixed(tried, further, steps - 1) if further else tried:
                return result
        return None

    def _try(self, read: FileRead, names: list[str]) -> list[Misread] | None:
        """What is still wrong. None where the read could not be tried, or does not give these names to its columns."""
        self._trials_left -= 1
        if self._trials_left < 0 or not read.files:
            return None
        extent = Extent(read, self._probe, is_peek=self._is_peek or read.size > MOST_BYTES_TRIED)
        proven, part = Proven(read), START if extent.is_peek else WHOLE
        try:
            if names and not _has_names(list(bound_types(extent.read, extent.probe)), names, read):
                return None
            if not extent.is_small and proven.has([f"{part} runs"]):
                return []
            if failure := failure_of(extent):
                return causes(extent, failure)[:1] or None
            left = list(misreads(extent))
        except Unanswered:
            return causes(extent, failure_of(extent))[:1] or None
        if not left and not extent.is_small:
            proven.add([part, f"{part} runs"])
        return left


def _in_csv(table: CsvTable) -> Iterator[Misread]:
    misshapen = list(_in_layout(table))
    yield from misshapen
    if not misshapen:
        yield from _in_contents(table)
    elif all(each.kind in ("ignored-errors", "commented-rows") for each in misshapen):
        yield from changed_values.misreads(table)  # the columns are the right ones, and a note must not hide a loss


def _in_layout(table: CsvTable) -> Iterator[Misread]:
    """Faults that leave little else about the read worth saying. Their rules are loaded at a sign of them."""
    read, found = table.read, list[Misread]()
    if "\0" in "".join(column.name for column in table.columns) or "16" in read.options.get("encoding", ""):
        from shim.advice.files import encodings

        found += encodings.sixteen_bits(read, table.paths[0])
    if not found and (table.dialect.skip or table.dialect.comment or len(table.columns) == 1):
        from shim.advice.files import comments, one_column, skipped_rows

        found += [each for rule in (skipped_rows, one_column, comments) for each in rule.misreads(table)]
    if not found and read.ignores_errors and not read.stores_rejects:
        from shim.advice.files import ignored

        found += ignored.in_csv(table, lambda: _hidden_by_ignoring(table.extent))
    return iter(found)


def _in_contents(table: CsvTable) -> Iterator[Misread]:
    """For one file that is split rightly. One scan answers what all the rules ask first."""
    table.survey(
        [each for rule in (changed_values, quotes, ragged, extra_rows, text_columns) for each in rule.aggregates(table)]
    )
    for rule in (changed_values, quotes, ragged):
        yield from rule.misreads(table)
    # A row that is no record makes text of numbers, which is not worth saying beside its cause.
    found = list(header.misreads(table))
    if all(each.proviso or each.column for each in found):
        found += extra_rows.misreads(table)
    yield from found
    if all(each.proviso or each.column or "null" in each.heeded_by for each in found):
        yield from _in_types(table)


def _in_types(table: CsvTable) -> Iterator[Misread]:
    doubts = list(doubtful_types.misreads(table))
    yield from text_columns.misreads(table)
    yield from doubts
    yield from (each for each in dates.misreads(table) if all(each.column != doubt.column for doubt in doubts))


def _in_csv_files(extent: Extent) -> Iterator[Misread]:
    read, bound = extent.read, {name: str(kind) for name, kind in bound_types(extent.read, extent.probe).items()}
    known = set(map(str.lower, bound))
    for group in multi_file.with_same_header(extent):
        table = CsvTable(extent, group, bound)
        if table.dialect.has_header and not read.copy_target:
            later = [each for each in table.columns if each.name.lower() not in known]
            yield from multi_file.dropped_columns(
                read, [each.name for each in later if table.has(each, f"{VALUE} <> ''")], group[0]
            )
        yield from (
            _in_group(table, bound) if len(group) > 1 else (each._replace(path=group[0]) for each in _in_csv(table))
        )


def _in_group(table: CsvTable, bound: dict[str, str]) -> Iterator[Misread]:
    """Files with one header are scanned as one, and each that shows a sign of a fault is also examined alone."""
    odd_files = multi_file.odd_files(table)
    table.survey(
        [odd_files, *(each for rule in (changed_values, quotes, text_columns) for each in rule.aggregates(table))]
    )
    suspects = set(table.answer(odd_files) or ())
    if any(_in_layout(table)) or any(header.misreads(table)):
        suspects.add(table.paths[0])
    misread_files = 0
    for path in sorted(suspects):
        alone = CsvTable(table.extent, [path], bound)
        found = [each._replace(path=path) for each in _in_csv(alone) if not each.column]
        yield from found
        misread_files += bool(found)
        if (misread_files >= MOST_MISREAD_FILES and not table.read.is_on("union_by_name")) or any(
            each.is_loss for each in found
        ):
            break
    yield from changed_values.misreads(table)
    if not misread_files:
        yield from quotes.misreads(table)
        yield from (each for each in header.misreads(table) if each.column)
        yield from _in_types(table)


def _in_json(extent: Extent) -> Iterator[Misread]:
    from shim.advice.files import json_records
    from shim.data.files.json_table import JsonTable

    table = JsonTable(extent)
    if extent.read.ignores_errors:
        from shim.advice.files import ignored

        yield from ignored.in_json(extent, lambda: _hidden_by_ignoring(extent))
    table.survey([each for rule in (changed_values, text_columns, json_records) for each in rule.aggregates(table)])
    for rule in (changed_values, text_columns, dates, json_records):
        yield from rule.misreads(table)


def _hidden_by_ignoring(extent: Extent) -> list[Misread]:
    """What `ignore_errors` hides is what the read fails at without it."""
    options = {name: value for name, value in extent.read.options.items() if name != "ignore_errors"}
    strict = Extent(extent.read.replaced(options=options), extent.probe, is_peek=extent.is_peek)
    return causes(strict, failure_of(strict))


def _is_as_bad(left: Misread, before: list[Misread]) -> bool:
    """Whether a fix has left its fault in place, or leads to one that cannot be fixed for sure."""
    if any((left.topic, left.text) == (each.topic, each.text) for each in before):
        return True
    is_alike = any(left.topic == each.topic for each in before)
    return not left.is_sure and (left.is_loss or left.kind in _GRAVE or (is_alike and not left.proviso))


def _has_names(columns: list[str], names: list[str], read: FileRead) -> bool:
    if read.copy_target or {"names", "columns", "normalize_names"} & set(read.options):
        return len(columns) >= len(names)
    pairs = zip(columns, names, strict=False)
    return len(columns) >= len(names) and all(own.startswith(name.strip(" '")) for own, name in pairs)
