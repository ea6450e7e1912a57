"""A column whose name starts with a digit stands without quotes, and is read as a number.

Mistake: SELECT 2B FROM (SELECT price AS "2B" FROM books)
Mend: SELECT "2B" FROM (SELECT price AS "2B" FROM books)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


def check(exam: Exam) -> Iterator[Finding]:
    for number in exam.expressions("constant"):
        if number.is_string or not number.value:
            continue
        # The letters of `2B` become the alias of the item that ends in it.
        item = [number, *number.ancestors()][-1]
        name = number.value + item.alias if item.alias and item.last_part is number else ""
        if not name or name.lower() not in exam.facts.runs.words:
            is_taken_alone = number in number.scope.items or (number.parent and number.parent.is_aggregate)
            name = number.value if is_taken_alone and len(number.value) > 1 and not number.alias else ""
        if name and (column := number.scope.find([name])):
            fact = f"{name} is read as the number {number.value}, not as the column"
            yield exam.finding(fact, column.text, {number: column.sql})
