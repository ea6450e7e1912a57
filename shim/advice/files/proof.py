"""Examine a read of files with each rule in turn, or find out why it fails. A rule is loaded when it is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files import changed_values, dates, multi_file, text_columns
from shim.data.files.extent import Extent
from shim.data.files.read import CSV, JSON, PARQUET, XLSX
from shim.data.files.sniffing import settled
from shim.engine.probe import OutOfTime, Unanswered

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.misread import Misread
    from shim.base.failure import Failure


def misreads(extent: Extent) -> Iterator[Misread]:
    """Raises Unanswered where the read fails, or a question about it does."""
    read = extent.read
    if mistaken := list(multi_file.taken_for_patterns(extent)):
        yield from mistaken
    elif read.format == XLSX:
        from shim.advice.files import workbooks

        yield from workbooks.misreads(extent)
    else:
        yield from {CSV: _in_csv, JSON: _in_json, PARQUET: multi_file.in_parquet}[read.format](extent)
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


def _in_csv(extent: Extent) -> Iterator[Misread]:
    from shim.advice.files.csv_proof import CsvProof

    return CsvProof(extent, lambda: _hidden_by_ignoring(extent)).misreads()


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
