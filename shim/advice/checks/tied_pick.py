"""row_number, DISTINCT ON, arg_max, first or an ASOF join picks any one of several tied rows that differ.

Mistake: SELECT arg_max(loan, lent::DATE) FROM loans WHERE book > 0
Mend: SELECT arg_max(loan, lent) FROM loans WHERE book > 0
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from shim.query import tree
from shim.query.lineage import origin
from shim.query.links import links_in, listed
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding
    from shim.query.scope import Expression, Join, Scope
    from shim.query.writer import Changes

_BY_SECOND = {"arg_max": "DESC", "argmax": "DESC", "max_by": "DESC", "arg_min": "", "argmin": "", "min_by": ""}


class Pick(NamedTuple):
    name: str
    keys: list[Expression]  # on which the rows tie
    rows: str  # a query that ends in the columns `added_0` and so on: those of the groups, and then the keys
    groups: int
    directions: list[str]  # of each key
    settled: Callable[[str], Changes]  # lets a hash of each row, after this operator, decide its ties
    taken: int = 1  # rows from each group


def check(exam: Exam) -> Iterator[Finding]:
    if exam.facts.has("sample", "tablesample", "random") or exam.is_mended:
        return
    for scope in exam.query.scopes:
        for pick in (*_numbered(exam, scope), *_distinct_on(scope), *_aggregated(scope)):
            # Tied rows that are alike, or whose differences the query does not take, do no harm.
            if (groups := _tied_groups(exam, pick)) and exam.differ(pick.settled(""), pick.settled("~")):
                where = f" in {counted(groups, 'group')}" if pick.groups else ""
                fact = f"{pick.name} takes any of the rows that tie on {listed(pick.keys)}{where}, and they differ"
                yield exam.finding(fact, "a further key")
        for join in scope.joins:
            if join.method == "ASOF" and len(join.right) == 1:
                yield from _as_of(exam, scope, join)


def _tied_groups(exam: Exam, pick: Pick) -> int:
    """Count the groups in which a tie spans the last row that is taken."""
    names = [f"added_{at}" for at in range(pick.groups + len(pick.keys))]
    groups, keys = ", ".join(names[: pick.groups]) or "NULL", names[pick.groups :]
    order = ", ".join(f"{key} {direction}" for key, direction in zip(keys, pick.directions, strict=True))
    ties = (
        f"SELECT count(*) AS n, sum(count(*)) OVER (PARTITION BY {groups} ORDER BY {order}) AS last FROM ({pick.rows})"
    )
    return exam.data.count(
        f"FROM ({ties} GROUP BY {', '.join(names)}) WHERE last - n < {pick.taken} AND last > {pick.taken}"
    )


def _direction(order: tree.Node) -> str:
    return ("DESC" if order["type"] == "DESCENDING" else "") + (
        " NULLS FIRST" if "FIRST" in order["null_order"] else ""
    )


def _hash_of_rows(scope: Scope) -> str:
    values = (
        scope.groups if scope.is_grouped else [each for source in scope.sources for each in source.columns.values()]
    )
    return f"hash({', '.join(value.sql for value in values) or 1})"


def _further(orders: list[tree.Node], key: str, operator: str) -> list[tree.Node]:
    return [*orders, tree.order_node(operator + key)]


def _numbered(exam: Exam, scope: Scope) -> Iterator[Pick]:
    for window in (each for each in scope.expressions if each.kind == "window" and each.orders):
        count = (
            _rows_kept(exam, window) if window.name == "row_number" else int(window.name in ("first_value", "first"))
        )
        if count and all(key.kind != "constant" for key in window.orders):
            added = [each.sql for each in (*window.partitions, *window.orders)]
            rows = scope.selecting(added, qualify=None, modifiers=[])
            orders = window.node["orders"]
            settled = partial(_window_settled, window)
            yield Pick(
                window.name, window.orders, rows, len(window.partitions), [*map(_direction, orders)], settled, count
            )


def _window_settled(window: Expression, operator: str) -> Changes:
    return {window: {"orders": _further(window.node["orders"], _hash_of_rows(window.scope), operator)}}


def _rows_kept(exam: Exam, window: Expression) -> int:
    """Return the last number that a condition lets through, as the 3 of `<= 3`; 0 if there is none."""
    for condition in exam.expressions("=", "<", "<="):
        if condition.comparison and origin(condition.comparison[0]) is window:
            _, operator, (bound,) = condition.comparison
            if operator in ("=", "<", "<=") and (bound.value or "").isdecimal():
                return int(bound.value or 0) - int(operator == "<")
    return 0


def _distinct_on(scope: Scope) -> Iterator[Pick]:
    groups = [scope.meant_by(target).sql for target in scope.distinct_on]
    if not groups or not scope.orders or any(key.kind == "star" for key in scope.orders):
        return
    orders = scope.modifiers["ORDER"]["orders"]
    keys = {scope.meant_by(key): _direction(order) for key, order in zip(scope.orders, orders, strict=True)}
    keys = {key: direction for key, direction in keys.items() if key.sql not in groups}

    def settled(operator: str) -> Changes:
        order = {**scope.modifiers["ORDER"], "orders": _further(orders, _hash_of_rows(scope), operator)}
        return {scope: {"modifiers": list({**scope.modifiers, "ORDER": order}.values())}}

    if keys:  # without any, the writer has said that any row will do
        rows = scope.selecting([*groups, *(key.sql for key in keys)], modifiers=[])
        yield Pick("DISTINCT ON", list(keys), rows, len(groups), list(keys.values()), settled)


def _aggregated(scope: Scope) -> Iterator[Pick]:
    for call in scope.aggregates:
        if call.name in _BY_SECOND and len(call.operands) == 2:
            keys, directions = call.operands[1:], [_BY_SECOND[call.name]]
        elif call.name in ("first", "last") and call.orders:
            keys, directions = call.orders, [*map(_direction, call.node["order_bys"]["orders"])]
            if call.name == "last":
                directions = ["" if "DESC" in each else "DESC" for each in directions]
        else:
            continue
        values = ", ".join(f"{each.sql} AS added_{at}" for at, each in enumerate([*scope.groups, *keys]))
        rows = f"SELECT {values} {scope.rows()} AND {call.filter.sql if call.filter else 'true'}"
        yield Pick(call.text, keys, rows, len(scope.groups), directions, partial(_aggregate_settled, call))


def _aggregate_settled(call: Expression, operator: str) -> Changes:
    value = f"hash({call.operands[0].sql})"
    if call.name in _BY_SECOND:
        key = call.operands[1]
        return {key: f"CASE WHEN {key.sql} IS NOT NULL THEN ({key.sql}, {operator}{value}) END"}
    order = call.node["order_bys"]
    return {call: {"order_bys": {**order, "orders": _further(order["orders"], value, operator)}}}


def _as_of(exam: Exam, scope: Scope, join: Join) -> Iterator[Finding]:
    (right,) = join.right
    keys = [link.own for link in links_in(scope) if link.join is join and link.source is right]
    keys += [each for term in join.on if term.kind != "=" for each in term.operands if each.source is right]
    if keys and not exam.joins.is_unique(right, keys):
        row = ", ".join(column.sql for column in right.columns.values())
        one_each = f"(FROM {right.sql} QUALIFY row_number() OVER (PARTITION BY {', '.join(key.sql for key in keys)}"
        if exam.differ(*({right: right.named(f"{one_each} ORDER BY {way}hash({row})) = 1)")} for way in ("", "~"))):
            fact = f"the ASOF join takes any of the rows of {right.name} that tie on {listed(keys)}, and they differ"
            yield exam.finding(fact, f"one row of {right.name} for each")
    if join.kind == "INNER":
        outer: Changes = {join: {"join_type": "LEFT"}}
        rows = scope.rows(changes=outer)
        if keys and (count := exam.data.count(f"{rows} AND {keys[-1].sql} IS NULL")):
            fact = f"the ASOF join drops {counted(count)} with no such row in {right.name}"
            yield exam.finding(fact, "ASOF LEFT JOIN", outer)._replace(name="join-drops")
