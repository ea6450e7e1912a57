"""What `ignore_errors` costs. It is the user's decision, so never a loss."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.counts import counted
from shim.advice.files.csv_table import numbered
from shim.advice.files.extent import Unanswered
from shim.advice.files.finding import Finding, printable, with_options
from shim.advice.files.json_table import objects
from shim.advice.files.ragged import MOST_EXTRA_FIELDS, Diagnosis, diagnose

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.csv_table import CsvTable
    from shim.advice.files.extent import Extent

STRICT = with_options(ignore_errors="")


def in_csv(table: CsvTable) -> str | None:
    """None if it drops no record."""
    text, dialect, extent = table.text, table.dialect, table.extent
    paths, limit = text.scanned
    if limit:
        return None
    # Only the fields that are asked for are decoded. Ask for one that no record has, to count those that are not UTF-8.
    names = numbered(len(table.columns) + MOST_EXTRA_FIELDS)
    records = extent.ask(f"SELECT count(*), count({names[-1]}) FROM {text.fields(dialect, names)}")[0][0]
    kept = extent.ask(f"SELECT count(*), count(COLUMNS(*)) FROM {table.call.reader(paths)}")[0][0]
    if kept >= records:
        return None
    remarks = _diagnosis(table).remarks
    if kept >= records - remarks:
        return None
    return f"drops {records - kept} of {counted(records, 'record')}" + " that were sampled" * (not extent.is_whole)


def odd_lines(table: CsvTable) -> list[Finding]:
    """For a file that, without the option, would be misread and not refused."""
    diagnosis = _diagnosis(table)
    return [Finding("ragged-lines", diagnosis.cause, diagnosis.mends, proviso=diagnosis.proviso)] * bool(
        diagnosis.cause
    )


def _diagnosis(table: CsvTable) -> Diagnosis:
    text, dialect = table.text, table.dialect
    try:
        first = text.first_records(dialect._replace(has_header=False), text.first_lines())
        return diagnose(text, dialect, first) if first else Diagnosis("")
    except Unanswered:
        return Diagnosis("")  # as in a file that is not UTF-8


def in_json(call: Call, extent: Extent) -> str | None:
    """Empty if no line is malformed, when it may still turn values into NULL."""
    from shim.advice.files.failures import malformed, malformed_lines

    count = extent.ask(f"SELECT count(*) - count(json) FROM {objects(call, extent)}")[0][0]
    if count and call.conditions and malformed(malformed_lines(call, extent, extent.paths[0]) or [(0, "?")]).mends:
        return None
    return f"makes {'a row' if count == 1 else 'rows'} of NULLs of {counted(count, 'malformed line')}" if count else ""


def finding(effect: str, causes: list[Finding]) -> Finding:
    said = f"ignore_errors {effect or 'turns values into NULL, or leaves them out'}"
    if not causes:
        return Finding("ignored-errors", said, (STRICT,), heeded_by=("concat",))
    cause = causes[0]
    mends = tuple(mend._replace(options=STRICT.options | mend.options) for mend in cause.mends)
    heeded_by = ("concat",) * any(mend.condition for mend in mends)
    said += f": {printable(cause.column)}{cause.text}"
    return Finding("ignored-errors", said, mends, proviso=cause.proviso, heeded_by=heeded_by)
