"""SUMMARIZE's approx_unique is an estimate, which can be off by a fifth, and cannot show duplicates.

Mistake: SELECT approx_unique FROM (SUMMARIZE FROM range(300) t(id))
Mend: SELECT count(DISTINCT id) FROM range(300) t(id)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


MOST_COLUMNS = 20


def check(exam: Exam) -> Iterator[Finding]:
    named = {(each.value or "").lower() for each in exam.expressions("constant") if each.is_string}
    printed = {cell.lower() for row in exam.cells or () for cell in row if cell}
    for source in exam.query.sources:
        if source.node.get("show_type") != "SUMMARY" or not source.node.get("query"):
            continue
        rows = f"FROM ({exam.query.sql(source.node['query'])})"
        every = list(exam.data.columns_of(rows))
        names = [name for name in every if name.lower() in named | printed] or every
        counts = (
            f"[approx_count_distinct({each}), count(DISTINCT {each})]" for each in map(identifier, names[:MOST_COLUMNS])
        )
        row = exam.data.row(f"SELECT {', '.join(counts)} {rows}") or ()
        off = [(name, pair[0], pair[1]) for name, pair in zip(names, row, strict=False) if pair[0] != pair[1]]
        if off:
            name, _, exact = max(off, key=lambda each: abs(each[1] - each[2]))
            column = exam.query.spelled(name)
            yield exam.finding(f"approx_unique is only an estimate; count(DISTINCT {column}) gives {exact}")
