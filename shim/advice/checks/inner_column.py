"""Both sides of a subquery's `=` are its own column, where one was to be the outer query's.

Mistake: SELECT count(*) FROM loans l WHERE km = (SELECT max(km) FROM loans WHERE book = book)
Mend: SELECT count(*) FROM loans l WHERE km = (SELECT max(km) FROM loans WHERE book = l.book)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.checks.case import Finding

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Case


def check(case: Case) -> Iterator[Finding]:
    for scope in case.query.scopes:
        for condition in scope.conditions if scope.outer else ():
            if condition.kind != "=" or len({each.name.lower() for each in condition.operands}) > 1:
                continue
            left, right = condition.operands
            own = left.column
            outer = scope.outer.find([own.name]) if own and scope.outer else None
            if not own or not outer or own != right.column or own.source.scope is not scope:
                continue
            fact = f"{left.text} = {right.text} compares the subquery's {own.source.name} with itself"
            if outer.source.alias.lower() in ("", *(source.alias.lower() for source in scope.sources)):
                yield Finding(f"{fact}; give the outer {outer.source.name} an alias, and name it")
            else:
                mend = f"{own.text} = {case.query.spelled(outer.source.alias)}.{outer.text}"
                yield Finding(fact, mend, {condition: f"{own.sql} = {outer.sql}"}, about=condition)
