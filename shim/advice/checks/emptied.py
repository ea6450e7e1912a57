"""TRY_CAST or try_strptime turns values into NULL that are numbers or dates in another spelling.

Mistake: SELECT sum(TRY_CAST(n AS INTEGER)) FROM (SELECT format('{:,}', price * 40) AS n FROM books)
Mend: SELECT sum(TRY_CAST(replace(n, ',', '') AS INTEGER)) FROM (SELECT format('{:,}', price * 40) AS n FROM books)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.text_reading import MOST_TRIED, either_order, readings_of
from shim.query.lineage import origin
from shim.query.scope import Column
from shim.values.discretion import may_be_secret
from shim.values.missing import is_missing_sql
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression


def check(exam: Exam) -> Iterator[Finding]:
    attempts: dict[tuple[object, str], list[Expression]] = {}
    for each in exam.expressions("cast", "call", "try"):
        if (text := _text_read_by(each)) and text.is_per_row and not text.is_fixed and text.type == "VARCHAR":
            attempts.setdefault((each.scope, text.sql), []).append(each)
    for alike in attempts.values():
        if not any(map(_expects_failure, alike)) and (finding := _emptied(exam, alike)):
            yield finding


def _text_read_by(attempt: Expression) -> Expression | None:
    if attempt.kind == "try":
        attempt = attempt.operands[0]
        return attempt.operands[0] if attempt.kind == "cast" or attempt.calls("strptime") else None
    is_attempt = attempt.calls("try_strptime") or (attempt.kind == "cast" and attempt.node["try_cast"])
    return attempt.operands[0] if is_attempt else None


def _expects_failure(attempt: Expression) -> bool:
    """Whether the query looks for the values that fail, or has another way to read them."""
    uses = [attempt, *(each for each in attempt.scope.expressions if each.aliased is attempt)]
    for above in (above for use in uses for above in use.ancestors()):
        has_other_way = above.kind == "coalesce" and sum(not each.is_fixed for each in above.operands) > 1
        if has_other_way or above.kind in ("is null", "is not null", "case") or above.calls("count"):
            return True
    return False


def _emptied(exam: Exam, alike: list[Expression]) -> Finding | None:
    attempt, scope = alike[0], alike[0].scope
    text = _text_read_by(attempt)
    assert text
    results = {*alike, *(each for each in scope.expressions if each.aliased and attempt in each.aliased.walk())}
    conditions = [each for each in scope.conditions if not results.isdisjoint(each.walk())]
    pairs = f"SELECT {text.sql} AS v, {attempt.sql} IS NULL AS fails {scope.rows(without=conditions)}"
    # Where the others are read, a word such as 'unknown' is what TRY_CAST is there for.
    with_digits = "min(v) FILTER (if(fails, regexp_matches(v, '[0-9]'), false))"
    present = f"FROM ({pairs}) WHERE if(fails, NOT {is_missing_sql('v')}, true)"
    row = exam.data.row(f"SELECT count(*), count_if(fails), {with_digits}, min(v) {present}")
    if not row or not row[1] or not (row[2] or row[0] == row[1]):
        return None
    every, failing, with_digit, first = row
    name = "TRY_CAST" if attempt.kind == "cast" else attempt.name or "TRY"
    fact = f"{name} turns {'every value' if failing == every else counted(failing, 'value')} of {text.text} into NULL"
    if not may_be_secret(with_digit or first):
        fact += f", such as {shown(with_digit or first)}"
    column = origin(text)
    about = [*alike, ("text column", column.name.lower())] if isinstance(column, Column) else alike
    sample = exam.data.ask(f"SELECT v {present} GROUP BY v ORDER BY max(fails) DESC, v LIMIT {MOST_TRIED}")
    readings = readings_of([value for (value,) in sample])
    if not readings or attempt.kind == "try" or bool(readings[0].layouts) != attempt.type.startswith(("DATE", "TIME")):
        return exam.finding(fact, about=about)
    if len(readings) > 1:
        return exam.finding(fact, either_order(readings, text.text), about=about)
    changes = {each: f"TRY_CAST({readings[0].sql(text.sql, each.type)} AS {each.type})" for each in alike}
    return exam.finding(fact, readings[0].sql(text.text, attempt.type), changes, about=about)
