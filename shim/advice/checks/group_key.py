"""GROUP BY takes a column where its alias was meant, so a key comes twice; or the key itself is counted.

Mistake: SELECT lent::DATE AS lent, count(*) FROM loans GROUP BY lent
Mend: SELECT lent::DATE AS lent, count(*) FROM loans GROUP BY 1
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression, Scope


def check(exam: Exam) -> Iterator[Finding]:
    for scope in exam.query.scopes:
        for group in (group for group in scope.groups if group.kind == "column"):
            yield from _shadowed(exam, scope, group)
            yield from _counted_in_itself(exam, scope, group)


def _shadowed(exam: Exam, scope: Scope, group: Expression) -> Iterator[Finding]:
    item = scope.aliases.get(group.name.lower()) if len(group.path) == 1 else None
    if not item or item.kind == "column" or not item.is_per_row or group in scope.items:
        return
    keys = ", ".join((item if each is group else each).sql for each in scope.groups)
    if exam.data.has_any(f"{scope.rows()} GROUP BY {keys} HAVING count(DISTINCT {group.sql}) > 1"):
        fact = (
            f"GROUP BY {group.text} takes the column and not the alias, so the result has the same {group.text} twice"
        )
        yield exam.finding(fact, f"GROUP BY {item.text}", {group: item.sql})


def _counted_in_itself(exam: Exam, scope: Scope, group: Expression) -> Iterator[Finding]:
    if (
        scope is not exam.query.root
        or not exam.printed
        or exam.printed.count < 2
        or not group.column
        or len(scope.node.get("group_sets") or ()) > 1
    ):
        return
    for item in scope.items:
        if item.calls("count") and item.is_distinct and item.operands[0].column == group.column:
            fact = f"{item.text} is always 1 under GROUP BY {group.text}"
            is_alone = len(scope.items) == 1
            yield exam.finding(f"{fact}; counting the groups gives {exam.printed.count}" if is_alone else fact)
