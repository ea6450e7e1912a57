"""Hints for a statement that has failed at one of its files. Each call in them has passed the proofs."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import READ_FAILED, Misread
from shim.advice.finding import NOTE, Finding, Fix, Rule
from shim.data.files.read import JSON, reads_in
from shim.sql.tokens import identifier
from shim.values.showing import shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.subject import Subject
    from shim.base.failure import Failure
    from shim.data.files.read import FileRead
    from shim.engine.probe import Probe

MOST_READS = 4
MOST_FILES = 500  # to open more would take longer than a hint may


def failed_read(subject: Subject) -> Iterator[Finding]:
    if not subject.failure or not re.search(READ_FAILED, subject.failure.message):
        return
    from shim.data.files.target import columns_of_target, with_table_types
    from shim.data.files.usage import Usage

    statement = subject.facts.with_arguments
    for read in _reads(subject):
        if read.copy_target:
            read = read.replaced(table_types=columns_of_target(statement, subject.probe))
        else:
            read = with_table_types(read, Usage(statement, subject.facts, subject.probe, []))
        yield from findings_on_failure(read, subject.failure, subject.probe)


def findings_on_failure(read: FileRead, failure: Failure, probe: Probe) -> list[Finding]:
    """Nothing if the failure is that of another read, or of what the statement does with the values."""
    from shim.advice.files import proof
    from shim.advice.files.fixer import Fixer
    from shim.advice.files.wording import findings_on
    from shim.data.files.extent import Extent
    from shim.engine.probe import OutOfTime

    extent, fixer = Extent(read, probe), Fixer(probe)
    is_named = any(os.path.normpath(path) in failure.message for path in read.files)
    # To try an encoding that the engine lacks would have it look for an extension again.
    causes = proof.causes(extent, failure if is_named or read.needs_encoding_extension else proof.failure_of(extent))
    findings = findings_on(read, causes[:1], [], None)
    try:
        attempts = (finding for cause in causes for finding in findings_on(read, [cause], [], fixer))
        findings = next(([each] for each in attempts if each.fixes), findings)
    except OutOfTime:
        pass  # the cause stands
    return [each._replace(weight=NOTE, name="") for each in findings]


def cast_in_reader(subject: Subject) -> Iterator[Finding]:
    """The engine has moved the user's own cast into the reader, where TRY_CAST alone would fail too."""
    said = subject.failure and re.search(
        r'(?s)CSV Error.*converting column "(.*?)"\. Could not', subject.failure.message
    )
    if not said:
        return
    types = (subject.probe.columns_of(f"FROM {read.reader()}", vetted=True) for read in _reads(subject))
    if {each[said[1]].id for each in types if said[1] in each} == {"varchar"}:
        name = said[1] if said[1].isidentifier() else identifier(said[1])
        cast = f"TRY_CAST(trim({name}) AS …)"
        yield Finding(f"{name} is VARCHAR, and the query casts it; {cast} gives NULL for such text")


def later_column(subject: Subject) -> Iterator[Finding]:
    """One that only a later file has, or a key that comes after the sample."""
    missing = r'(?:Referenced (?:column|table)|does not have a column named|Could not find key) "(.*?)"'
    said = subject.failure and re.search(missing, subject.failure.message)
    for read in _reads(subject) if said else ():
        if said and (wider := _with_column(read, said[1], subject.probe)):
            holders = "files" if "union_by_name" in wider.options else "records"
            yield Finding(f"only later {holders} have {shown_name(said[1])}", [Fix(f"use {wider.text}")])


def _with_column(read: FileRead, name: str, probe: Probe) -> FileRead | None:
    if len(read.files) == 1 and read.format != JSON:
        return None
    from shim.advice.files.changed_values import whole_sample
    from shim.advice.files.fixer import Fixer
    from shim.advice.files.multi_file import BY_NAME
    from shim.data.files.raw import first_bytes

    fixes = list(BY_NAME) if 1 < len(read.files) <= MOST_FILES else []
    # A look at the bytes spares a mere slip of the pen a guess from all records.
    key = f'"{name}"'.lower().encode(errors="replace")
    if read.format == JSON and any(key in first_bytes(path).lower() for path in list(read.files)[:MOST_FILES]):
        fixes.append(whole_sample(read))
    for fix in fixes:
        wider = read.fixed([fix])
        if wider and _has_name(wider, name, probe) and not _has_name(read, name, probe):
            return Fixer(probe, is_peek=True).fixed(read, [Misread("dropped-columns", "", (fix,), name)])
    return None


def _has_name(read: FileRead, name: str, probe: Probe) -> bool:
    types = probe.columns_of(f"FROM {read.reader()}", vetted=True)
    as_key = rf'(?i)[(,] ?"?{re.escape(name)}"? '
    return name.lower() in map(str.lower, types) or any(re.search(as_key, str(kind)) for kind in types.values())


def _reads(subject: Subject) -> list[FileRead]:
    reads = reads_in(subject.facts.with_arguments, subject.probe.exact_facts(subject.facts).files)
    return [read for read in reads if read.files][:MOST_READS]


RULES = [Rule(find.__name__, find) for find in (failed_read, cast_in_reader, later_column)]
