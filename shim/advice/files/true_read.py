"""The call that gives a file's true table, for whoever has a path and no statement."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files import proof
from shim.advice.files.failed_reads import findings_on_failure
from shim.advice.files.fixer import Fixer
from shim.advice.files.wording import findings_on, name_of
from shim.advice.finding import Finding
from shim.advice.report import note_on
from shim.data.files.extent import Extent
from shim.data.files.read import FORMAT_OF_FUNCTION, FileRead, files_of, format_of_path
from shim.data.files.sniffing import settled
from shim.engine.probe import Unanswered
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.engine.probe import Probe


class TrueRead(NamedTuple):
    source: str  # what can stand after FROM; empty if no call reads the files
    facts: list[str]  # why the plain read is wrong, and what stays in doubt
    is_mended: bool
    settled: str  # a source with the same rows, which is quicker where DuckDB need not guess again


def true_read(paths: list[str], probe: Probe, *, function: str = "", is_peek: bool = False) -> TrueRead | None:
    """For names or patterns. None unless they lead to regular files of a known format. Raises OutOfTime.

    `function` is the reader, where the ending does not say. A peek has only the first rows of a large file.
    """
    reader, files = function or f"read_{format_of_path(paths[0])}", files_of(paths)
    if reader not in FORMAT_OF_FUNCTION or not files:
        return None
    read = FileRead(reader, paths, {}, files)
    extent = Extent(read, probe, is_peek=is_peek)
    plain = read.text if function or len(paths) > 1 else literal(paths[0])
    if failure := proof.failure_of(extent):
        findings = findings_on_failure(read, failure, probe) or [Finding(failure.message.partition("\n")[0])]
    else:
        try:
            findings = findings_on(read, list(proof.misreads(extent)), [], Fixer(probe, is_peek=is_peek))
        except Unanswered:
            return TrueRead(plain, ["it could not be checked"], False, plain)
    mended, facts = "", []
    for finding in findings:
        fix = next(iter(finding.fixes), None)
        if fix and (failure or not finding.proviso):
            mended, fix = fix.label.removeprefix("use "), None
        text = note_on(finding, "", fix).text
        facts.append(text.removeprefix(f"{name_of(read)}: ").removeprefix(f"{os.path.basename(paths[0])}: "))
    if mended or failure:
        return TrueRead(mended, facts, bool(mended), mended)
    return TrueRead(plain, facts, False, settled(read, probe) or plain)
