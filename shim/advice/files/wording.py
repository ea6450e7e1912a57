"""Findings as sentences, each ending with the call that was tried."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.finding import printable

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.finding import Finding
    from shim.advice.files.proof import Proof

MOST_NAMES = 4
MOST_FAULTS = 3
MOST_DOUBTS = 2


class Advice(NamedTuple):
    kind: str
    fault: str
    remedy: str  # empty if no call mends it
    is_loss: bool

    @property
    def text(self) -> str:
        return f"{self.fault}; {self.remedy}" if self.remedy else self.fault


def advice_on(proof: Proof, call: Call, told: list[Finding], others: list[Finding]) -> list[Advice]:
    """One for what is sure, and one for each doubt. To read the whole file rightly, the call mends `others` too."""
    advice = []
    certain = [each for each in told if not each.proviso]
    mendable = [each for each in certain if each.mends]
    beside = [each for each in others if each.is_sure]
    mended = None
    if mendable:
        mended = proof.mended(call, mendable + beside) or (proof.mended(call, mendable) if beside else None)
    if certain := certain if mended else [each for each in certain if _stands_alone(each)]:
        advice.append(_advice(call, certain, f"use {mended.text}" if mended else ""))

    for proviso in list(dict.fromkeys(each.proviso for each in told if each.proviso))[:MOST_DOUBTS]:
        doubts = [each for each in told if each.proviso == proviso]
        otherwise = proof.mended(mended or call, doubts) if all(each.mends for each in doubts) else None
        if mended and otherwise and mended.options == otherwise.options and mended.casts == otherwise.casts:
            continue  # what is sure has settled it
        if doubts := doubts if otherwise else [each for each in doubts if _stands_alone(each)]:
            advice.append(_advice(call, doubts, f"{proviso}, use {otherwise.text}" if otherwise else ""))
    return advice


def _stands_alone(finding: Finding) -> bool:
    """Whether it is proven without a mend. That a column should be numbers is only shown by reading it so."""
    needs_trial = finding.kind in ("read-as-text", "doubtful-type", "header", "date-order", "quotes")
    return finding.is_loss or not finding.mends or not needs_trial


def _advice(call: Call, findings: list[Finding], remedy: str) -> Advice:
    findings = sorted(findings, key=lambda each: not each.is_loss)
    columns: dict[str, list[str]] = {}
    for finding in findings:
        columns.setdefault(finding.text, []).append(finding.column)
    faults = [_sentence(list(dict.fromkeys(names)), text) for text, names in columns.items()]
    more = [f"{len(faults) - MOST_FAULTS} more such faults"] * (len(faults) > MOST_FAULTS)
    paths = {each.path for each in findings}
    path = (paths.pop() if len(paths) == 1 else "") or call.paths[0] + ", …" * (len(call.paths) > 1)
    return Advice(findings[0].kind, f"{path}: {'; '.join(faults[:MOST_FAULTS] + more)}", remedy, findings[0].is_loss)


def _sentence(columns: list[str], text: str) -> str:
    subject = ", ".join(map(printable, columns[:MOST_NAMES]))
    if len(columns) > MOST_NAMES:
        subject += f" and {len(columns) - MOST_NAMES} more"
    if len(columns) > 1:
        text = text.replace(" is ", " are ", 1).replace(" keeps ", " keep ", 1)
    return subject + text
