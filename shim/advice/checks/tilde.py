"""Before DuckDB 2.0, `~` matches the whole text, where PostgreSQL's looks for a part of it.

Mistake: SELECT count(*) FROM books WHERE title ~ 'ak'
Mend: SELECT count(*) FROM books WHERE regexp_matches(title, 'ak')
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding


def check(exam: Exam) -> Iterator[Finding]:
    # The tree has one name for all three ways to write it, and the other two say that they mean the whole text.
    if exam.facts.has("similar", "regexp_full_match"):
        return
    for match in exam.calls("regexp_full_match"):
        subject, pattern = match.operands[:2]
        partial = f"regexp_matches({subject.sql}, {pattern.sql})"
        rows = match.scope.rows(without=match.scope.where)
        if count := exam.data.count(f"{rows} AND {partial} AND NOT {match.sql}"):
            fact = f"~ must match the whole text on this version, and misses {counted(count)} where it matches a part"
            yield exam.finding(fact, f"regexp_matches({subject.text}, {pattern.text})", {match: partial})
