"""A sample is drawn before WHERE, and a percentage is drawn by whole blocks of rows.

Mistake: FROM range(10000) t(i) WHERE i % 500 = 0 USING SAMPLE 5 ROWS
Mend: FROM (FROM range(10000) t(i) WHERE i % 500 = 0) USING SAMPLE 5 ROWS
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query import tree
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Scope


BLOCK_ROWS = 2048
ENOUGH_BLOCKS = 50  # with as many, a sample's size is mostly within a seventh of what was asked


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        for node in (scope.node, *(source.node for source in scope.sources)):
            if sample := node.get("sample"):
                size = float(tree.constant({"value": sample["sample_size"]})[0] or 0)
                # Another draw would show nothing about this one.
                unsampled = {each: {"sample": None} for each in scope.sources}
                if not sample["is_percentage"] and scope.where:
                    yield from _before_where(
                        exam, scope, int(size), scope.rows(changes=unsampled), scope.rows(scope.where, unsampled)
                    )
                elif sample["is_percentage"] and sample["method"].lower() == "system":
                    yield from _by_blocks(exam, size, scope.rows(scope.where, unsampled))


def _before_where(exam: Exam, scope: Scope, size: int, kept_rows: str, all_rows: str) -> Iterator[Finding]:
    kept, every = exam.data.count(kept_rows), exam.data.count(all_rows)
    is_full = (
        scope is exam.query.root and exam.printed and exam.printed.count >= min(size, kept) and not scope.is_grouped
    )
    if 0 < kept < every and size < every and not is_full:
        fact = f"the sample of {counted(size)} is drawn before WHERE, which keeps only {kept} of {every}"
        yield exam.finding(fact, f"a subquery: FROM (… WHERE …) USING SAMPLE {size} ROWS")


def _by_blocks(exam: Exam, percent: float, rows: str) -> Iterator[Finding]:
    count = exam.data.count(rows)
    blocks = -(-count // BLOCK_ROWS)
    if count and percent < 100 and blocks * percent / 100 < ENOUGH_BLOCKS:
        fact = (
            f"a {percent:g}% sample takes or skips whole blocks of {BLOCK_ROWS} rows, "
            f"and these {counted(count)} are only {counted(blocks, 'block')}"
        )
        yield exam.finding(fact, f"USING SAMPLE {percent:g}% (bernoulli)")
