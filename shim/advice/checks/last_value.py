"""With the default frame, last_value is the value of the row itself.

Mistake: SELECT DISTINCT book, last_value(km) OVER (PARTITION BY book ORDER BY lent) FROM loans
Mend: SELECT book, arg_max(km, lent) FROM loans GROUP BY book
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding

_WHOLE_PARTITION = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"


def check(exam: Exam) -> Iterator[Finding]:
    windows = [
        window
        for window in exam.expressions("window")
        if window.name in ("last_value", "last") and window.orders and not window.node.get("ignore_nulls")
        if (window.node["start"], window.node["end"]) == ("UNBOUNDED_PRECEDING", "CURRENT_ROW_RANGE")
    ]
    if windows:
        fact = f"{windows[0].text} is each row's own value, since the default frame ends at that row"
        yield exam.finding(fact, _WHOLE_PARTITION, {window: {"end": "UNBOUNDED_FOLLOWING"} for window in windows})
