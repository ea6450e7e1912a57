"""`<>`, NOT IN and NOT LIKE also remove the rows where the value is NULL.

Mistake: SELECT count(*) FROM books WHERE genre <> 'crime'
Mend: SELECT count(*) FROM books WHERE genre IS DISTINCT FROM 'crime'
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.values.missing import is_missing
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


# To leave out one of these is to ask for the rows that have a value.
_PLACEHOLDER = r"(?i)0+(\.0*)?|-1|-?99+|nan|unknown|missing"
_OPERATORS = {"<>": "<>", "not in": "NOT IN", "!~~": "NOT LIKE", "!~~*": "NOT ILIKE"}


def check(exam: Exam) -> Iterator[Finding]:
    if exam.found_nothing:
        return  # it looked for faults
    for scope in exam.query.scopes:
        for condition in scope.where:
            operator, operands = _exclusion(condition)
            if not operator or condition.subquery or condition in exam.subject.explained:
                continue
            subject, *values = operands
            if not all(map(_is_real_value, values)) or not subject.column or _is_used_again(subject):
                continue
            if count := exam.data.count(f"{scope.rows(without=[condition])} AND {subject.sql} IS NULL"):
                fact = f"{operator} also leaves out the {counted(count)} where {subject.text} is NULL"
                mend = f"IS DISTINCT FROM {values[0].text}" if operator == "<>" else f"OR {subject.text} IS NULL"
                yield exam.finding(fact, mend, {condition: f"{condition.sql} OR {subject.sql} IS NULL"})


def _exclusion(condition: Expression) -> tuple[str, list[Expression]]:
    if condition.kind == "not" and condition.operands[0].kind == "=":
        return "<>", condition.operands[0].operands
    return _OPERATORS.get(condition.name or condition.kind, ""), condition.operands


def _is_real_value(value: Expression) -> bool:
    text = (value.value or "").strip()
    return value.kind == "constant" and not is_missing(text) and not re.fullmatch(_PLACEHOLDER, text)


def _is_used_again(subject: Expression) -> bool:
    """A query that groups by the column, or works with it, is about the rows that have a value."""
    scope = subject.scope
    others = (each for each in scope.expressions if each is not subject and each.name.lower() == subject.name.lower())
    return any(
        each.column == subject.column and (scope.is_grouped or each not in scope.items) and not _is_excluded_too(each)
        for each in others
    )


def _is_excluded_too(reference: Expression) -> bool:
    return reference.parent in reference.scope.where and reference.parent is not None and reference.parent.kind == "<>"
