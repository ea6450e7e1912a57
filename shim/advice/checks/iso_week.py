"""A calendar year stands beside an ISO week, which around New Year belongs to another year.

Mistake: SELECT year(d), week(d) FROM (SELECT lent::DATE + 183 AS d FROM loans)
Mend: SELECT isoyear(d), week(d) FROM (SELECT lent::DATE + 183 AS d FROM loans)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.sql.tokens import literal
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression
    from shim.query.writer import Changes


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        # A year in WHERE picks dates, and is no part of a week's name.
        parts = [part for each in (*scope.items, *scope.groups, *scope.orders) for part in each.walk()]
        fields = [(part, *part.date_field) for part in parts if part.date_field]
        for _, field, date in fields:
            if field in ("week", "weekofyear"):
                years = [part for part, other, its in fields if other == "year" and its.text == date.text]
                has_month = any(other in ("month", "isoyear") for _, other, _ in fields)
                if years and not has_month:
                    changes = dict.fromkeys(years, f"isoyear({date.sql})")
                    yield from _moved(exam, date, f"isoyear({date.text})", changes)
        for call in (part for part in parts if part.calls("strftime") and len(part.operands) == 2):
            layout, date = sorted(call.operands, key=lambda each: not each.is_string)
            if "%V" in (layout.value or "") and "%Y" in (layout.value or ""):
                mended = (layout.value or "").replace("%Y", "%G")
                alike = [part for part in parts if part.value == layout.value]
                yield from _moved(exam, date, shown(mended), dict.fromkeys(alike, literal(mended)))


def _moved(exam: Exam, date: Expression, mend: str, changes: Changes) -> Iterator[Finding]:
    if date.is_per_row and (
        count := exam.data.count(f"{date.scope.rows()} AND year({date.sql}) <> isoyear({date.sql})")
    ):
        fact = f"the ISO week of {date.text} belongs to another year than the calendar's in {counted(count)}"
        yield exam.finding(fact, mend, changes)
