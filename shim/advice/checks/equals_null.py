"""A comparison with NULL is never true.

Mistake: SELECT count(*) FROM loans WHERE book = NULL
Mend: SELECT count(*) FROM loans WHERE book IS NULL
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


def check(exam: Exam) -> Iterator[Finding]:
    for condition in exam.expressions("=", "<>"):
        if not condition.comparison or not condition.comparison[2][0].is_null:
            continue
        subject, operator, _ = condition.comparison
        test = "IS NULL" if operator == "=" else "IS NOT NULL"
        rows = subject.scope.rows(without=subject.scope.where)
        if subject.is_per_row and (count := exam.data.count(f"{rows} AND {subject.sql} {test}")):
            fact = f"{operator} NULL is never true, but {test} is in {counted(count)}"
            yield exam.finding(fact, f"{subject.text} {test}", {condition: f"{subject.sql} {test}"})
