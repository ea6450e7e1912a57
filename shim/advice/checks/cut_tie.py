"""A LIMIT cuts a list of top groups between two that are tied.

Mistake: SELECT count(*) AS n, genre FROM books GROUP BY genre ORDER BY n DESC LIMIT 1
Mend: SELECT count(*) AS n, genre FROM books GROUP BY genre ORDER BY n DESC LIMIT 2
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.checks.case import Finding
from shim.advice.checks.wording import shown, some
from shim.advice.counts import counted
from shim.query.lineage import origin
from shim.query.scope import Expression

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Case
    from shim.query.scope import Scope


SMALL_LIMIT = 25
MOST_TIED = 50
UNTIED_DIGITS = 7  # sums of money and means with as many digits do not tie


def check(case: Case) -> Iterator[Finding]:
    if case.query.facts.has("sample", "tablesample", "random"):
        return
    for scope in case.query.scopes:
        limit, offset = scope.count_in("limit"), scope.count_in("offset")
        if not limit or limit > SMALL_LIMIT or offset != 0 or not scope.orders or "DISTINCT" in scope.modifiers:
            continue
        keys = [scope.meant_by(key) for key in scope.orders]
        if _is_aggregated(keys[0]) and not _is_settled(case, scope, keys, limit):
            yield from _tie(case, scope, keys, limit)


def _is_aggregated(key: Expression) -> bool:
    firsts = (key, *map(origin, key.references))
    return any(isinstance(each, Expression) and each.has_aggregate for each in firsts)


def _is_settled(case: Case, scope: Scope, keys: list[Expression], limit: int) -> bool:
    """Whether the keys or the printed rows already show that there is no tie."""
    if len(keys) > 1 and not all(map(_is_aggregated, keys)):
        return True  # the writer has said who wins
    if all(item.kind != "star" and item.sql in {key.sql for key in keys} for item in scope.items):
        return True  # the rows look the same whoever wins
    if scope is not case.query.root or not case.cells:
        return False
    if len(case.cells) < limit:
        return True
    if keys[0] not in scope.items or len(scope.items) != len(case.cells[-1]):
        return False
    values = [row[scope.items.index(keys[0])] or "" for row in case.cells]
    is_sum = any(part.calls("sum") for part in keys[0].walk())
    return is_sum and len(values[-1].strip("-0.").replace(".", "")) >= UNTIED_DIGITS and len(set(values)) == len(values)


def _tie(case: Case, scope: Scope, keys: list[Expression], limit: int) -> Iterator[Finding]:
    added = [{**key.node, "alias": f"tied_{at}"} for at, key in enumerate(keys)]
    ordered = {"select_list": [*scope.node["select_list"], *added], "modifiers": [scope.modifiers["ORDER"]]}
    names = ", ".join(each["alias"] for each in added)
    following = f"{scope.sql({scope: ordered})} LIMIT {MOST_TIED + 1} OFFSET {limit - 1}"
    rows = case.data.ask(f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT {names}, #1 FROM ({following}))")
    tied = [row for row in rows if row[: len(keys)] == rows[0][: len(keys)]]
    if len(tied) < 2 or tied[0][0] is None:
        return
    # The engine may order tied rows in another way each time, so the printed ones tell which were left out.
    printed = {row[0] for row in case.cells or ()} if scope is case.query.root else set()
    hidden = (
        [shown(row[-1]) for row in tied if row[-1] not in printed] if printed and keys[0] is not scope.items[0] else []
    )
    more = counted(len(tied) - 1, "more row") if len(tied) <= MOST_TIED else f"over {MOST_TIED - 1} more rows"
    example = f" (such as {some(hidden[:2], 2)})" if hidden else ""
    name = keys[0].alias or keys[0].text
    fact = f"LIMIT {limit} cuts a tie: {name} is {shown(tied[0][0])} in the last row and in {more}{example}"
    yield Finding(fact, f"LIMIT {limit + len(tied) - 1}" if len(tied) <= MOST_TIED else "a further key")
