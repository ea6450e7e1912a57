"""A LIMIT cuts a list between rows that are tied, and that differ.

Mistake: SELECT count(*) AS n, genre FROM books GROUP BY genre ORDER BY n DESC LIMIT 1
Mend: SELECT count(*) AS n, genre FROM books GROUP BY genre ORDER BY n DESC LIMIT 2
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query.lineage import origin
from shim.query.scope import Expression
from shim.values.discretion import may_be_secret
from shim.values.showing import counted, shown, some

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Scope

SMALL_LIMIT = 25
MOST_TIED = 50
UNTIED_DIGITS = 7  # sums of money and means with as many digits do not tie


def check(exam: Exam) -> Iterator[Finding]:
    if exam.facts.has("sample", "tablesample", "random") or exam.is_mended:
        return
    for scope in exam.query.scopes:
        limit, offset = scope.count_in("limit"), scope.count_in("offset")
        if not limit or limit > SMALL_LIMIT or offset is None or offset > SMALL_LIMIT or not scope.orders:
            continue
        keys = [scope.meant_by(key) for key in scope.orders]
        if not _is_settled(exam, scope, keys, limit):
            yield from _tie(exam, scope, keys, limit, offset)


def _is_aggregated(key: Expression) -> bool:
    firsts = (key, *map(origin, key.references))
    return any(isinstance(each, Expression) and each.has_aggregate for each in firsts)


def _is_settled(exam: Exam, scope: Scope, keys: list[Expression], limit: int) -> bool:
    """Whether the keys or the printed rows already show that no tie matters."""
    if scope.branches or any(key.kind == "star" for key in keys) or scope.distinct_on:
        return True
    if len(keys) > 1 and not all(map(_is_aggregated, keys)):
        return True  # the writer has said who wins
    if scope is not exam.query.root or exam.cells is None:
        return False
    is_a_peek = limit > 1 and all(item.kind == "star" for item in scope.items) and not _is_aggregated(keys[0])
    if is_a_peek or len(exam.cells) < limit:
        return True
    names = [name.lower() for name in exam.printed.names] if exam.printed else []
    if keys[0] in scope.items and len(scope.items) == len(names):
        at = scope.items.index(keys[0])
    elif keys[0].kind == "column" and keys[0].name.lower() in names:
        at = names.index(keys[0].name.lower())
    else:
        return False
    values = [row[at] or "" for row in exam.cells]
    if limit > 1 and len(set(values)) == 1 and not _is_aggregated(keys[0]):
        return True  # a look at some of the latest rows, whose tie is in plain sight
    is_sum = any(part.calls("sum") for part in keys[0].walk())
    return is_sum and len(values[-1].strip("-0.").replace(".", "")) >= UNTIED_DIGITS and len(set(values)) == len(values)


def _tie(exam: Exam, scope: Scope, keys: list[Expression], limit: int, offset: int) -> Iterator[Finding]:
    modifiers = [node for kind, node in scope.modifiers.items() if kind in ("DISTINCT", "ORDER")]
    ordered = scope.selecting([key.sql for key in keys], modifiers=modifiers)
    end = offset + limit
    rows = exam.data.ask(f"SELECT COLUMNS(*)::VARCHAR FROM ({ordered} LIMIT {end + MOST_TIED})")
    if len(rows) <= end:
        return
    key = rows[end - 1][-len(keys) :]
    tied = [row[: -len(keys)] for row in rows if row[-len(keys) :] == key]
    beyond = sum(row[-len(keys) :] == key for row in rows[end:])
    if not beyond or key[0] is None or len(set(tied)) < 2:
        return
    # The engine may order tied rows in another way each time, so the printed ones tell which were left out.
    printed = set(map(tuple, exam.cells or ())) if scope is exam.query.root else set()
    at = next(at for at, cells in enumerate(zip(*tied, strict=True)) if len(set(cells)) > 1)
    left_out = dict.fromkeys(row[at] for row in tied if printed and row not in printed)
    examples = [shown(value, "") for value in left_out if not may_be_secret(value or "")][:2]
    name = keys[0].alias or keys[0].text
    value = "the same" if may_be_secret(key[0]) and keys[0] not in scope.items else shown(key[0], "")
    more = counted(beyond, "more row") if beyond < MOST_TIED else f"over {MOST_TIED - 1} more rows"
    fact = f"LIMIT {limit} cuts a tie: {name} is {value} in the last row and in {more}"
    if examples:
        names = exam.printed.names if exam.printed else []
        label = f"{names[at]} " if len(names) > 1 and names[at].isidentifier() else ""
        fact += f" (such as {label}{some(examples, 2)})"
    yield exam.finding(fact, f"LIMIT {limit + beyond}" if beyond < MOST_TIED else "a further key")
