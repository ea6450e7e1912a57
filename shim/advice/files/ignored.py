"""What `ignore_errors` costs. Where it is the user's decision, that is no loss."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.failures import malformed_line
from shim.advice.files.misread import Misread
from shim.advice.files.ragged import MOST_EXTRA_FIELDS, Diagnosis, diagnose
from shim.data.files.csv_text import numbered
from shim.data.files.json_table import objects
from shim.data.files.read import with_options
from shim.engine.patterns import escaped
from shim.engine.probe import Unanswered
from shim.values.showing import counted, shown_name

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.extent import Extent

    # Why the read fails without the option.
    Causes = Callable[[], list[Misread]]

KIND = "ignored-errors"
STRICT = with_options(ignore_errors="")


def in_csv(table: CsvTable, causes: Causes) -> Iterator[Misread]:
    extent = table.extent
    if extent.is_peek:
        return
    # Only the fields that are asked for are decoded. Ask for one that no record has, to count those that are not UTF-8.
    names = numbered(len(table.columns) + MOST_EXTRA_FIELDS)
    records = extent.rows(f"SELECT count(*), count({names[-1]}) FROM {table.text.fields(table.dialect, names)}")[0][0]
    reader = table.read.reader(list(map(escaped, table.paths)))
    kept = extent.rows(f"SELECT count(*), count(COLUMNS(*)) FROM {reader}")[0][0]
    if kept >= records:
        return
    try:
        diagnosis = diagnose(table.text, table.dialect)
    except Unanswered:
        diagnosis = Diagnosis("")  # as in a file that is not UTF-8
    if kept < records - diagnosis.remarks:
        # Without the option, a file with odd lines may be misread and not refused.
        odd_lines = Misread(KIND, diagnosis.cause, diagnosis.fixes, proviso=diagnosis.proviso)
        found = causes() or ([odd_lines] if diagnosis.cause else [])
        misread = _misread(f"drops {records - kept} of {counted(records, 'record')}", found)
        yield misread._replace(is_loss=table.read.is_import, as_meant=".import --ignore_errors true")


def in_json(extent: Extent, causes: Causes) -> Iterator[Misread]:
    count = extent.rows(f"SELECT count(*) - count(json) FROM {objects(extent)}")[0][0]
    if not count:
        if found := causes():
            yield _misread("turns values into NULL, or leaves them out", found)
    elif not (extent.read.conditions and (line := malformed_line(extent, extent.paths[0])) and line.fixes):
        yield _misread(f"makes {counted(count)} of NULLs of malformed lines", causes())


def _misread(effect: str, causes: list[Misread]) -> Misread:
    if not causes:
        return Misread(KIND, f"ignore_errors {effect}", (STRICT,), heeded_by=("concat",))
    cause = causes[0]
    fixes = tuple(fix.with_options(STRICT.options) for fix in cause.fixes)
    heeded_by = ("concat",) if any(fix.condition for fix in fixes) else ()
    why = f"{shown_name(cause.column)} is {cause.text}" if cause.column else cause.text
    return Misread(KIND, f"ignore_errors {effect}: {why}", fixes, proviso=cause.proviso, heeded_by=heeded_by)
