"""date_diff counts the New Years between two dates, where whole years were meant, as for an age.

Mistake: SELECT max(date_diff('year', lent, DATE '2030-01-01')) FROM loans
Mend: SELECT max(date_sub('year', lent, DATE '2030-01-01')) FROM loans
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


def check(exam: Exam) -> Iterator[Finding]:
    calls = [call for call in exam.calls("date_diff", "datediff") if call.operands[0].value in ("year", "years")]
    # `… - CASE WHEN …` takes off the year that is not yet whole.
    calls = [call for call in calls if call.is_per_row and not (call.parent and call.parent.calls("-", "+"))]
    whole = {call: f"date_sub({', '.join(each.sql for each in call.operands)})" for call in calls}
    for call in calls[:1]:
        rows = call.scope.rows(without=[each for each in call.scope.conditions if call in each.walk()])
        if count := exam.data.count(f"{rows} AND {call.sql} <> {whole[call]}"):
            fact = (
                f"{call.name} counts the New Years in between, which is more than the whole years in {counted(count)}"
            )
            yield exam.finding(fact, "date_sub", whole)
