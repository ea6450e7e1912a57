"""NOT IN is never true once its list holds a NULL.

Mistake: SELECT count(*) FROM books WHERE book_id NOT IN (SELECT book FROM loans)
Mend: SELECT count(*) FROM books WHERE NOT EXISTS (FROM loans WHERE book = book_id)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


def check(exam: Exam) -> Iterator[Finding]:
    for condition in exam.expressions("not in"):
        subject, *listed = condition.operands
        if subquery := condition.subquery:
            values = f"FROM ({subquery.sql()}) AS listed(listed_value)"
            if count := exam.data.count(f"{values} WHERE listed_value IS NULL"):
                item = next(iter(subquery.items), None)
                name = item.text if item and item.kind != "star" else "its column"
                yield exam.finding(
                    f"NOT IN is never true here: {name} is NULL in {counted(count)} of the subquery",
                    "NOT EXISTS",
                    {condition: f"NOT EXISTS ({values} WHERE listed_value = {subject.sql})"},
                )
        elif any(value.is_null for value in listed) and (others := [value for value in listed if not value.is_null]):
            yield exam.finding(
                "NOT IN is never true with NULL in its list",
                "the list without NULL",
                {condition: f"{subject.sql} NOT IN ({', '.join(value.sql for value in others)})"},
            )
    for condition in exam.expressions("in"):
        subject, *listed = condition.operands
        if any(value.is_null for value in listed) and subject.is_per_row:
            rows = subject.scope.rows(without=subject.scope.where)
            if count := exam.data.count(f"{rows} AND {subject.sql} IS NULL"):
                yield exam.finding(
                    f"IN never matches NULL, and {subject.text} is NULL in {counted(count)}",
                    f"OR {subject.text} IS NULL",
                    {condition: f"{condition.sql} OR {subject.sql} IS NULL"},
                )
