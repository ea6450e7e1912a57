"""DECIMAL or NUMERIC without digits keeps three places, where PostgreSQL's keeps all.

Mistake: SELECT sum(fee::NUMERIC) FROM loans
Mend: SELECT sum(fee::DECIMAL(18, 4)) FROM loans
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.inner_query import inserted_rows
from shim.sql.tokens import identifier
from shim.values.showing import counted, shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.questions import Questions


MOST_PLACES = 12


def check(exam: Exam) -> Iterator[Finding]:
    for cast in exam.expressions("cast"):
        value = cast.operands[0]
        if cast.name != "DECIMAL" or not value.is_per_row or value.is_fixed or value.type.endswith(("INT", "INTEGER")):
            continue
        if cast.parent and cast.parent.calls("round") and cast.parent.operands[-1].value in (None, *"0123"):
            continue  # PostgreSQL rounds no other type
        if found := _rounding(exam.data, value.sql, value.text, cast.scope.rows()):
            fact, wider = found
            yield exam.finding(fact, wider, {cast: f"TRY_CAST({value.sql} AS {wider})"})


def check_insert(exam: Exam) -> Iterator[Finding]:
    """Look at an INSERT into a table that was created with such a column."""
    statement = exam.facts.runs
    rows = inserted_rows(statement)
    if not rows or not statement.target:
        return
    first, last = statement.target
    named = statement.text_of(last + 1, statement.closing(last + 1)) if statement.word(last + 1) == "(" else ""
    listed = named[1:-1] if named and not rows.startswith(named) else "*"
    columns = exam.data.columns_of(f"SELECT {listed} FROM {statement.text_of(first, last)}")
    exam.data.may_not_bind = True  # the rows may have a DEFAULT, or lack the column
    for at, (name, kind) in enumerate(columns.items(), 1):
        value = identifier(name) if statement.words[last + 1 : last + 3] == ["by", "name"] else f"#{at}"
        if kind == "DECIMAL(18,3)" and (found := _rounding(exam.data, value, shown_name(name), f"FROM ({rows}\n)")):
            yield exam.finding(*found)
            return


def _rounding(data: Questions, value: str, name: str, rows: str) -> tuple[str, str] | None:
    """The fact, and a type that rounds nothing."""
    is_rounded = "abs(v - round(v, {})) > 1e-12 * abs(v)".format
    needs = ", ".join(f"bool_or({is_rounded(places)})" for places in range(4, MOST_PLACES))
    example = "format('{:.12g}', arg_max(v, abs(v - round(v, 3)) / abs(v)))"
    row = data.row(
        f"SELECT count(*), {example}, max(abs(v)), {needs} FROM (SELECT TRY_CAST({value} AS DOUBLE) AS v {rows}) "
        f"WHERE isfinite(v) AND {is_rounded(3)} HAVING count(*) > 0"
    )
    if not row:
        return None
    count, example, greatest, *needs_more = row
    places = 4 + sum(needs_more)
    fact = (
        f"a bare DECIMAL or NUMERIC keeps 3 places, and rounds {counted(count, 'value')} of {name}, such as {example}"
    )
    return fact, f"DECIMAL({18 if greatest < 10 ** (16 - places) and places < 7 else 38}, {places})"
