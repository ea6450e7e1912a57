"""Floating-point sums depend on the order of their terms, which threads change. The hash then differs by noise alone.

Mistake: to take another hash for another result
Mend: SELECT round(sum(weight), 6) FROM books
"""

from __future__ import annotations

from shim.advice.finding import Finding
from shim.base import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.checks.exam import Exam

DIGITS = 12
UNTOLD_SECONDS = 3600  # how long a conversation is taken to last, where it cannot be told from others


def check(exam: Exam) -> list[Finding]:
    outcome, conversation = exam.subject.outcome, exam.subject.context.conversation
    assert outcome and outcome.printed
    printed = outcome.printed
    is_float = [kind in ("DOUBLE", "FLOAT") for kind in printed.types]
    rows = [
        repr(
            [
                f"{float(cell) + 0.0:.{DIGITS}g}" if cell and rounds else cell
                for cell, rounds in zip(row, is_float, strict=True)
            ]
        )
        for row in printed.cells or ()
    ]
    key = f"result {conversation} {sorted(rows)}"
    earlier = state.recall(key, state.KEEP_SECONDS if conversation else UNTOLD_SECONDS)
    if not earlier:
        state.remember(key, printed.digest)
    if not earlier or not printed.digest or earlier == printed.digest:
        return []
    text = f"this equals an earlier result (hash {earlier}) to {DIGITS} digits: the rest is floating-point noise"
    return [Finding(text)]
