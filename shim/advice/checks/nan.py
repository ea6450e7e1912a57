"""NaN is greater than every number.

Mistake: SELECT count(*) FROM books WHERE weight > 400
Mend: SELECT count(*) FROM books WHERE weight > 400 AND NOT isnan(weight)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression, Scope


def check(exam: Exam) -> Iterator[Finding]:
    if exam.facts.has("isnan", "isfinite", "'nan'"):
        return
    yield from _comparisons(exam)
    for scope in exam.query.scopes:
        yield from _tops(exam, scope)


def _comparisons(exam: Exam) -> Iterator[Finding]:
    for condition in exam.expressions(">", ">=", "<", "<="):
        greater, lesser = condition.operands[:: 1 if condition.kind in (">", ">=") else -1]
        if count := _nans(exam, greater):
            fact = f"{greater.text} is NaN in {counted(count)}, which counts as greater than {lesser.text}"
            changes = {condition: f"{condition.sql} AND NOT isnan({greater.sql})"}
            yield exam.finding(fact, f"AND NOT isnan({greater.text})", changes)


def _tops(exam: Exam, scope: Scope) -> Iterator[Finding]:
    """The greatest values. Where those are printed, no question is needed unless one is `nan`."""
    shows_nan = any("nan" in row for row in exam.cells or ())
    uses = [(each.operands[0],) * 2 for each in scope.aggregates if shows_nan and each.name in ("max", "sum", "avg")]
    uses += [(each.operands[1],) * 2 for each in scope.aggregates if each.name in ("arg_max", "argmax", "max_by")]
    if scope.orders and scope.count_in("limit") and scope.modifiers["ORDER"]["orders"][0]["type"] == "DESCENDING":
        key = scope.meant_by(scope.orders[0])
        is_printed = any(item.kind == "star" or item is key or item.path == key.path != [] for item in scope.items)
        if not scope.is_grouped and (shows_nan or not is_printed):
            uses.append((scope.orders[0], key))
    for use, value in uses:
        if count := _nans(exam, value):
            fact = f"{value.text} is NaN in {counted(count)}, which spoils sums and is greater than every number"
            yield exam.finding(fact, f"nullif({value.text}, 'NaN')", {use: f"nullif({value.sql}, 'NaN')"})
            return


def _nans(exam: Exam, value: Expression) -> int:
    if value.is_fixed or not value.is_per_row or value.type not in ("DOUBLE", "FLOAT"):
        return 0
    # Unlike isnan, this lets the engine skip blocks by their statistics.
    return exam.data.count(f"{value.scope.rows()} AND {value.sql} = 'NaN'::{value.type}")
