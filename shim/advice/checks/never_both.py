"""Two conditions on one value each fit some rows, but cannot both hold; or one of two always holds.

Mistake: SELECT count(*) FROM loans WHERE km < 3 AND km > 5
Mend: SELECT count(*) FROM loans WHERE km < 3 OR km > 5
"""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression

MOST_ON_ONE_VALUE = 4


def check(exam: Exam) -> Iterator[Finding]:
    for either in exam.expressions("or"):
        yield from _always_one(exam, either)
    for scope in exam.query.scopes:
        if scope.feeds_the_answer and not exam.found_nothing:
            continue
        by_value: dict[object, list[Expression]] = {}
        for condition in scope.conditions:
            if (value := _value_in(condition)) and not exam.is_explained(condition):
                by_value.setdefault(value.column or value.text, []).append(condition)
        for conditions in by_value.values():
            for one, other in combinations(conditions[:MOST_ON_ONE_VALUE], 2):
                yield from _exclusive(exam, one, other)


def _always_one(exam: Exam, either: Expression) -> Iterator[Finding]:
    """Every value differs from one of two others."""
    terms = either.terms("or")
    found = [term.comparison for term in terms if term.comparison and term.comparison[1] == "<>"]
    subjects, values = {subject.text for subject, _, _ in found}, {value.text for _, _, (value,) in found}
    if len(found) == len(terms) and len(subjects) == 1 < len(values):
        fact = f"{terms[0].text} OR {terms[1].text} holds for every value"
        yield exam.finding(fact, "AND", {either: " AND ".join(term.sql for term in terms)})


def _value_in(condition: Expression) -> Expression | None:
    if condition.comparison and condition.comparison[1] not in ("<>", "not in"):
        return condition.comparison[0] if condition.source else None
    is_pattern = condition.calls("~~", "~~*") and condition.operands[1].is_string and condition.source
    return condition.operands[0] if is_pattern else None


def _ends(condition: Expression) -> tuple[Expression | None, Expression | None]:
    """Return the least and the greatest value that it lets through, where it has them."""
    _, operator, bounds = condition.comparison or (None, "", [])
    is_least, is_greatest = operator in (">", ">=", "between"), operator in ("<", "<=", "between")
    return bounds[0] if is_least else None, bounds[-1] if is_greatest else None


def _exclusive(exam: Exam, one: Expression, other: Expression) -> Iterator[Finding]:
    scope, source, value = one.scope, one.source, _value_in(one)
    assert source and value
    if any(_ends(one)) and any(_ends(other)):
        # A range in which no row happens to lie is an answer. One that ends before it starts is a mistake.
        pairs = ((_ends(one)[0], _ends(other)[1]), (_ends(other)[0], _ends(one)[1]))
        cast = f"TRY_CAST({{}} AS {value.type})".format
        tests = [f"{cast(start.sql)} > {cast(end.sql)}" for start, end in pairs if start and end]
        if not tests or not value.type or not exam.data.has_any(f"WHERE {' OR '.join(tests)}"):
            return
    counts = f"SELECT count_if({one.sql}) AS a, count_if({other.sql}) AS b FROM {source.sql}"
    if not exam.data.ask(f"{counts} HAVING a > 0 AND b > 0 AND NOT bool_or({one.sql} AND {other.sql})"):
        return
    fact = f"no row has both {one.text} and {other.text}"
    common = 0
    if scope is exam.query.root and not scope.is_grouped and exam.printed:
        sides = (scope.sql({each: "true"}) for each in (one, other))
        common = exam.data.count("FROM (({}) INTERSECT ({}))".format(*sides))
    if common:
        yield exam.finding(f"{fact}; INTERSECT of two queries gives {counted(common)}", about=[one, other])
    elif one.comparison and other.comparison:  # a text may well lack one of two words
        changes = {one: f"{one.sql} OR {other.sql}", other: "true"}
        yield exam.finding(fact, "OR", changes, proviso="if either is enough")
