"""From the misreads of one read to findings, each with the call that was tried."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from shim.advice.finding import LOSS, NOTE, Finding, Fix
from shim.values.showing import shown_name

if TYPE_CHECKING:
    from shim.advice.files.fixer import Fixer
    from shim.advice.files.misread import Misread
    from shim.data.files.read import FileRead

MOST_NAMES = 3
MOST_FAULTS = 3
MOST_DOUBTS = 2
LONGEST_PATH = 30  # that is said a second time, in the call


def findings_on(read: FileRead, told: list[Misread], others: list[Misread], fixer: Fixer | None) -> list[Finding]:
    """One for what is sure, and one for each doubt. To read the whole file rightly, the call fixes `others` too."""
    fixable = [each for each in told if each.fixes and not each.proviso]
    beside = [each for each in others if each.is_sure]
    fixed = None
    if fixer and fixable:
        fixed = fixer.fixed(read, fixable + beside) or (fixer.fixed(read, fixable) if beside else None)
    certain = [each for each in told if not each.proviso]
    findings = [_finding(read, certain, fixed)] if certain else []

    for proviso in list(dict.fromkeys(each.proviso for each in sorted(told, key=_is_no_loss) if each.proviso))[
        :MOST_DOUBTS
    ]:
        doubts = [each for each in told if each.proviso == proviso]
        otherwise = fixer.fixed(fixed or read, doubts) if fixer and all(each.fixes for each in doubts) else None
        if fixed and otherwise and fixed.text == otherwise.text:
            continue  # what is sure has settled it
        # These are no more than a question, which a call that fails has answered.
        if otherwise or any(each.kind not in ("doubtful-type", "header") for each in doubts):
            findings.append(_finding(read, doubts, otherwise)._replace(proviso=proviso))
    return findings


def _is_no_loss(misread: Misread) -> bool:
    return not misread.is_loss


def _finding(read: FileRead, misreads: list[Misread], fixed: FileRead | None) -> Finding:
    misreads = sorted(misreads, key=_is_no_loss)
    names: dict[str, list[str]] = {}
    for each in misreads:
        names.setdefault(each.text, []).append(".".join((each.column, *each.keys)))
    faults = [_sentence(list(dict.fromkeys(columns)), text) for text, columns in names.items()]
    if len(faults) > MOST_FAULTS + 1:
        faults[MOST_FAULTS:] = [f"{len(faults) - MOST_FAULTS} more such faults"]

    paths = {each.path for each in misreads}
    path = (paths.pop() if len(paths) == 1 and len(read.files) > 1 else "") or name_of(read)
    if fixed and len(path) > LONGEST_PATH and path in fixed.text:
        path = os.path.basename(path)
    fixes = [Fix(f"use {fixed.text}")] if fixed else []
    weight = LOSS if misreads[0].is_loss else NOTE
    return Finding(f"{path}: {'; '.join(faults)}", fixes, weight=weight, name=misreads[0].kind)


def name_of(read: FileRead) -> str:
    return read.paths[0] if len(read.paths) == 1 else f"{read.paths[0]}, …"


def _sentence(columns: list[str], text: str) -> str:
    if len(columns) > MOST_NAMES:
        return f"{len(columns)} columns are {text}"
    if len(columns) > 1:
        return f"{', '.join(map(shown_name, columns))} are {text}"
    return f"{shown_name(columns[0])} is {text}" if columns[0] else text
