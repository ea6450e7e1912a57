"""One field of an interval is taken for its length.

Mistake: SELECT max(extract(minute FROM returned - lent)) FROM loans
Mend: SELECT max(epoch(returned - lent) / 60) FROM loans
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import shown

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


# The seconds in each field, and the fields that it leaves out.
_FIELDS = {
    "second": (1, ("minute", "hour", "day", "month", "year")),
    "minute": (60, ("hour", "day", "month", "year")),
    "hour": (3600, ("day", "month", "year")),
    "day": (86400, ("month", "year")),
    "month": (0, ("year",)),
}


def check(exam: Exam) -> Iterator[Finding]:
    taken = [(call, *found) for call in exam.expressions("call") if (found := call.date_field)]
    for call, field, interval in taken:
        if field not in _FIELDS or interval.is_fixed or interval.type != "INTERVAL":
            continue
        larger = _FIELDS[field][1]
        if any(other in larger and its.sql == interval.sql for _, other, its in taken) or _has_whole(call, larger):
            continue  # it is put together from its fields
        lost = " OR ".join(f"{each}(v) <> 0" for each in larger)
        scope = call.scope
        rows = scope.rows(without=[each for each in scope.where if call in each.walk()])
        groups = (
            f" GROUP BY {', '.join(each.sql for each in scope.groups)}"
            if interval.has_aggregate and scope.groups
            else ""
        )
        values = f"(SELECT {interval.sql} AS v {rows}{groups})"
        figures = f"max(v)::VARCHAR, {field}(max(v)), bool_or(month(v) <> 0 OR year(v) <> 0)"
        if row := exam.data.row(f"SELECT {figures} FROM {values} WHERE {lost} HAVING count(*) > 0"):
            fact = (
                f"{field} is one field of an interval, not its length: for {shown(row[0], 'INTERVAL')} it is {row[1]}"
            )
            yield _with_mend(exam, fact, call, interval, field, has_months=row[2])


def _with_mend(
    exam: Exam, fact: str, call: Expression, interval: Expression, field: str, *, has_months: bool
) -> Finding:
    seconds = _FIELDS[field][0]
    if not seconds or not has_months:
        return exam.finding(fact, _length(interval.text, seconds), {call: _length(interval.sql, seconds)}, about=[call])
    # `epoch` takes every month for 30 days, so only the two ends give the true length.
    if not interval.calls("age") or len(interval.operands) != 2:
        return exam.finding(fact, "date_sub() on its two ends", about=[call])
    end, start = interval.operands
    whole = f"date_sub('{field}', {{}}, {{}})".format
    return exam.finding(fact, whole(start.text, end.text), {call: whole(start.sql, end.sql)}, about=[call])


def _has_whole(call: Expression, larger: tuple[str, ...]) -> bool:
    """Whether the query also takes the whole length in a larger unit, as for hours and minutes."""
    for each in call.scope.expressions:
        if each.calls("date_diff", "datediff", "date_sub", "datesub") and each.operands[0].value in larger:
            return True
        if each.calls("epoch") and any(above.calls("floor", "trunc", "//") for above in each.ancestors()):
            return True
    return False


def _length(interval: str, seconds: int) -> str:
    if not seconds:
        return f"12 * year({interval}) + month({interval})"
    return f"epoch({interval}) / {seconds}" if seconds > 1 else f"epoch({interval})"
