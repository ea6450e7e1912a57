"""Examine a read of files, and find the call that passes the same examination."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files import comments, dates, extra_rows, header, layout, quotes, several, shifts, text_columns, values
from shim.advice.files.call import CSV, JSON, PARQUET
from shim.advice.files.csv_table import CsvTable, CsvText
from shim.advice.files.extent import Extent, Unanswered
from shim.advice.files.files import files_named
from shim.advice.files.finding import UNREADABLE, Finding
from shim.advice.files.table import VALUE

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.call import Call
    from shim.base.failure import Failure
    from shim.engine.probe import Probe

MOST_STEPS = 5  # one mend may bring the next fault to light
MOST_TRIALS = 24
SCREENED_FROM_BYTES = 256 << 10
PARQUET_TRIAL = " LIMIT 1000"


class Proof:
    def __init__(self, probe: Probe, *, is_peek: bool = False) -> None:
        self.probe = probe
        self.is_complete = True  # every question has had its answer
        self._is_peek = is_peek
        self._extents: dict[tuple[str, ...], Extent] = {}
        self._trials_left = MOST_TRIALS

    def close(self) -> None:
        for extent in self._extents.values():
            extent.close()

    def extent_of(self, call: Call) -> Extent:
        key = tuple(call.paths)
        if key not in self._extents:
            files = files_named(call.paths)
            if files is None:
                raise Unanswered("the files are gone")
            self._extents[key] = Extent(self.probe, files, is_peek=self._is_peek)
        return self._extents[key]

    def findings(self, call: Call) -> list[Finding]:
        """What can be proven, even if a later question fails."""
        return self._as_far_as_answered(self._examine(call))

    def causes(self, call: Call, failure: Failure) -> list[Finding]:
        """Why a read failed."""
        from shim.advice.files import failures

        return self._as_far_as_answered(failures.findings(call, self.extent_of(call), failure))

    def mended(self, call: Call, findings: list[Finding], steps: int = MOST_STEPS) -> Call | None:
        """The call with all of these mended, once it has run and nothing else that is sure is found in it."""
        for rank in range(max(len(each.mends) for each in findings) if steps else 0):
            mends = [each.mends[min(rank, len(each.mends) - 1)] for each in findings]
            tried = call.mended(mends)
            found = self._try(tried, next((each.header for each in mends if each.header), [])) if tried else None
            if tried is None or found is None or any(_is_as_bad(each, findings) for each in found):
                continue
            further = [each for each in found if each.is_sure]
            if result := self.mended(tried, further, steps - 1) if further else tried:
                return result
        return None

    def _as_far_as_answered(self, findings: Iterator[Finding]) -> list[Finding]:
        found: list[Finding] = []
        try:
            found.extend(findings)
        except Unanswered:
            self.is_complete = False
        return found

    def _try(self, call: Call, names: list[str]) -> list[Finding] | None:
        """None where the call could not be tried, or does not give these names to its columns."""
        self._trials_left -= 1
        try:
            extent = self.extent_of(call)
            question = f"runs clean {call.source(call.reader())} {call.table_types} {extent.is_peek}"
            if not extent.is_small and extent.files.recall(question) is not None:
                return []
            if self._trials_left < 0:
                return None
            if failure := self.failure_of(call):
                return self.causes(call, failure)[:1] or None
            if names and not _has_names(several.types_of(extent, call.reader()), names, call):
                return None
            found = list(self._examine(call))
        except Unanswered:
            return None
        if not extent.is_small and not found:
            extent.files.remember(question)
        return found

    def failure_of(self, call: Call) -> Failure | None:
        extent = self.extent_of(call)
        if call.format == PARQUET:
            paths, limit = None, PARQUET_TRIAL
        elif extent.is_whole:
            paths, limit = None, ""
        else:
            paths, limit = extent.scanned(extent.paths, call)
            if limit and call.options.get("sample_size") == "-1":
                raise Unanswered("the guess would read it all")
        failure = self.probe.failure_of(
            f"SELECT count(COLUMNS(*)) FROM (FROM {call.source(call.reader(paths))}{limit})"
        )
        if not self.probe.seconds_left:
            raise Unanswered("time is up")
        return failure

    def _examine(self, call: Call) -> Iterator[Finding]:
        extent = self.extent_of(call)
        if mistaken := list(several.taken_for_patterns(call, extent)):
            yield from mistaken
        elif call.format == PARQUET:
            yield from several.parquet_findings(call, extent)
        elif call.format == JSON:
            yield from self._examine_json(call, extent)
        elif call.format == CSV and len(extent.files.paths) == 1:
            yield from self._examine_csv(CsvTable(CsvText(call, extent, extent.paths), {}))
        else:
            yield from self._examine_csv_files(call, extent)

    def _examine_csv_files(self, call: Call, extent: Extent) -> Iterator[Finding]:
        if call.options.get("sample_size") == "-1" and not extent.is_whole:
            return
        read = several.types_of(extent, call.reader())
        for group in several.with_same_header(extent):
            table = CsvTable(CsvText(call, extent, group), read)
            if table.dialect.has_header and not call.copy_target:
                later = (each for each in table.columns if each.name not in read and table.has(each, f"{VALUE} <> ''"))
                yield from several.dropped_columns(call, (each.name for each in later), read, group[0])
            path = group[0] if len(group) == 1 else ""
            yield from (each._replace(path=path) for each in self._examine_csv(table))

    def _examine_csv(self, table: CsvTable) -> Iterator[Finding]:
        if wide := _sixteen_bits(table):
            yield from wide
            return
        table.fill_values()
        misshapen = [*layout.findings(table), *comments.findings(table)]
        if not misshapen and table.call.ignores_errors and not table.call.stores_rejects:
            misshapen = list(self._ignored(table.call, table))
        yield from misshapen
        if not misshapen:
            yield from _contents(table)
        elif all(each.kind in ("ignored-errors", "commented-rows") for each in misshapen):
            yield from values.findings(table)  # the columns are the right ones, and a note must not hide a loss

    def _examine_json(self, call: Call, extent: Extent) -> Iterator[Finding]:
        from shim.advice.files import json_table

        table = json_table.JsonTable(call, extent)
        if call.ignores_errors:
            yield from self._ignored(call, None)
        table.fill_values()
        table.survey([json_table.COUNT, *values.aggregates(table), *text_columns.aggregates(table)])
        yield from json_table.one_value(table)
        yield from values.findings(table)
        yield from text_columns.findings(table)
        yield from dates.findings(table)
        yield from json_table.dropped_keys(table)

    def _ignored(self, call: Call, table: CsvTable | None) -> Iterator[Finding]:
        """What `ignore_errors` hides is what the read fails at without it."""
        from shim.advice.files import ignored

        extent = self.extent_of(call)
        effect = ignored.in_csv(table) if table else ignored.in_json(call, extent)
        strict = call.mended([ignored.STRICT])
        if effect is None or strict is None:
            return
        failure = self.failure_of(strict)
        causes = self.causes(strict, failure) if failure else []
        causes = causes or (ignored.odd_lines(table) if table else [])
        if effect or causes:
            yield ignored.finding(effect, causes)


def _sixteen_bits(table: CsvTable) -> list[Finding]:
    names = "".join(column.name for column in table.columns)
    if "\0" not in names and "16" not in table.call.options.get("encoding", ""):
        return []
    from shim.advice.files.encodings import sixteen_bits

    return list(sixteen_bits(table.call, table.paths[0]))


def _contents(table: CsvTable) -> Iterator[Finding]:
    """For a table that is split rightly."""
    yield from quotes.kept_in_later_files(table)
    if table.extent.files.size > SCREENED_FROM_BYTES:
        from shim.advice.files.screen import is_plain_throughout

        table.is_plain = is_plain_throughout(table)
    scanning = () if table.is_plain else (values, quotes, shifts, extra_rows)
    table.survey([each for module in (*scanning, text_columns) for each in module.aggregates(table)])
    found = [finding for module in scanning for finding in module.findings(table)]
    yield from (each for each in found if each.kind != "extra-rows")

    # A row that is no record makes text of numbers, which is not worth saying beside its cause.
    causes = list(header.findings(table))
    if not any(each.is_sure and not each.column for each in causes):
        causes += [each for each in found if each.kind == "extra-rows"]
    yield from causes
    if all(each.proviso or each.column or each.mends[0].condition == extra_rows.NOT_EMPTY for each in causes):
        yield from text_columns.findings(table)
        yield from dates.findings(table)


def _is_as_bad(found: Finding, before: list[Finding]) -> bool:
    """Whether a mend has left its fault in place, or leads to one that cannot be mended for sure."""
    if any(found[:2] == each[:2] and found.column == each.column for each in before):
        return True
    is_grave = found.is_loss or found.kind in (UNREADABLE, "encoding", "one-column", "ignored-errors", "ragged-lines")
    is_alike = any(found.subject == each.subject for each in before)
    return not found.is_sure and (is_grave or (is_alike and not found.proviso))


def _has_names(types: dict[str, str], names: list[str], call: Call) -> bool:
    if call.copy_target or {"names", "columns", "normalize_names"} & set(call.options):
        return len(types) >= len(names)
    pairs = zip(types, names, strict=False)
    return len(types) >= len(names) and all(own.startswith(name.strip(" '")) for own, name in pairs)
