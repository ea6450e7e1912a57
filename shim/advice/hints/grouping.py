"""Hints for aggregates, windows and set operations that do not fit the query around them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix, together
from shim.advice.hints.scopes import clauses_around, query_around, sources_at
from shim.sql.statement import SET_OPERATORS
from shim.sql.tokens import list_items

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.hints.expressions import Node

_TOTALS = ("sum()", "count()", "avg()", "min()", "max()", "median()", "stddev()")


def missing_group(case: Case) -> Iterator[Fix]:
    said = case.says(r'column "?(.+?)"? must appear in the GROUP BY clause')
    at = case.at if case.at is not None or not said else case.find(said[1])
    around = [node for node in case.nodes if at is not None and node.first <= at <= node.last]
    if not said or at is None or not around:
        return
    clauses, column = clauses_around(case.statement, at), case.text_of(around[0])
    windows = [node for node in around if _is_window(case, node)]
    if windows and "group" in clauses:
        yield from _window_over_groups(case, windows[0], around[0])
    elif at in clauses.get("having", ()):
        yield Fix(f"a condition on single rows belongs in WHERE; or aggregate it, as max({column})")
    elif at in clauses.get("order", ()):
        yield Fix(f"order by an aggregate, such as min({column}) or max({column})")
    elif "select" in clauses:
        yield from _ungrouped_item(case, clauses, around[-1], column)


def _is_window(case: Case, node: Node) -> bool:
    return node.op.endswith("()") and case.word(case.statement.closing(node.first + 1) + 1) == "over"


def _window_over_groups(case: Case, window: Node, column: Node) -> Iterator[Fix]:
    for summed in window.operands if window.op == "sum()" else ():
        if summed.first <= column.first <= summed.last:
            yield case.replace_node(window, case.with_operands(window, {summed: f"sum({case.text_of(summed)})"}))
    name = case.text_of(column)
    yield Fix(f"a window sees the groups, not the rows: put an aggregate in it, such as sum({name}) or max({name})")


def _ungrouped_item(case: Case, clauses: dict[str, range], item: Node, column: str) -> Iterator[Fix]:
    group, select = clauses.get("group"), clauses["select"]
    totals = [node for node in case.nodes if node.op in _TOTALS and node.first in select and not _is_window(case, node)]
    is_beside_total = any(item.first <= node.first <= item.last for node in totals)
    shows_total = _shows_its_own_total(case, select, totals)
    if [node.op for node in totals] in (["min()"], ["max()"]) and totals[0].operands and not shows_total:
        # SQLite takes the column from the row with the extreme, and elsewhere a key has been left out.
        extreme = f"arg_{totals[0].op[:3]}({case.text_of(item)}, {case.text_of(totals[0].operands[0])})"
        yield Fix(f"{extreme} takes it from the row with that {totals[0].op[:3]}; GROUP BY ALL groups by it")
    elif group is None:
        if not is_beside_total and not shows_total:
            end = case.spans[max(clauses[word][-1] for word in ("select", "from", "where") if word in clauses)][1]
            yield Fix("add GROUP BY ALL", f"{case.text[:end]} GROUP BY ALL{case.text[end:]}", end, end + 13)
        edits = [
            case.replace_node(each, f"{case.text_of(each)} OVER ()", "the total beside each row") for each in totals
        ]
        yield from together(case.text, edits)
    elif is_beside_total:
        yield Fix(f"aggregate {column} too, as any_value({column}) or max({column}); or group by it")
    elif not any(node.op.endswith("()") and node.first in select for node in case.nodes) and "having" not in clauses:
        keys = case.span(group.start + 2, group[-1])
        yield Fix(
            f"for one row of each group, write SELECT DISTINCT ON ({keys}) … ORDER BY; or use any_value({column})"
        )
    elif case.word(group.start + 2) not in ("rollup", "cube", "grouping", "all"):
        if _selects_every_key(case, select, group):
            yield case.replace(group.start, group[-1], "GROUP BY ALL")
        yield case.replace(group.start, group[-1], f"{case.span(group.start, group[-1])}, {case.text_of(item)}")


def _items(case: Case, tokens: range) -> list[list[str]]:
    words = case.words[tokens.start : tokens.stop]
    return [words[item.start : item.stop] for item in list_items(words)]


def _shows_its_own_total(case: Case, select: range, totals: list[Node]) -> bool:
    """As in `SELECT amount, avg(amount)`, where groups would only repeat the amount."""
    summed = (each for node in totals if node.op != "count()" for each in node.operands)
    return any(case.words[each.first : each.last + 1] in _items(case, select[1:]) for each in summed)


def _selects_every_key(case: Case, select: range, group: range) -> bool:
    """Otherwise GROUP BY ALL would merge groups."""
    selected = _items(case, select[1:])
    return all(
        "".join(key).isdecimal() or any(key in (item, item[:-2], item[-1:]) for item in selected)
        for key in _items(case, group[2:])
    )


def aggregate_in_wrong_place(case: Case) -> Iterator[Fix]:
    if case.at is None:
        return
    clauses = clauses_around(case.statement, case.at)
    totals = [node for node in case.suspects if node.op in _TOTALS]
    if case.says("GROUP BY clause cannot contain aggregates") and (group := clauses.get("group")):
        yield case.replace(group.start, group[-1], "GROUP BY ALL")
    elif case.says("WHERE clause cannot contain aggregates") and totals and "group" not in clauses:
        total = case.text_of(totals[0])
        yield Fix(f"put the aggregate in a subquery: (SELECT {total} FROM {sources_at(case.statement, case.at)[:80]})")
    elif case.says("aggregate function calls cannot be nested") and len(totals) > 1:
        inner, outer = map(case.text_of, totals[:2])
        yield Fix(f"compute {inner} in a subquery, and aggregate that; or {outer} OVER () puts it beside each group")


def columns_of_a_union(case: Case) -> Iterator[Fix]:
    if not case.says("same number of result columns"):
        return
    operators = [at for at, word in enumerate(case.words[:-2]) if word in SET_OPERATORS]
    sides = [query_around(case.statement, at) for at in (operators[0] - 1, operators[0] + 2)] if operators else []
    texts = [case.span(side[case.word(side[0]) == "all"], side[-1]) for side in sides]
    names = [", ".join(case.probe.columns_of(text)) for text in texts]
    found = (
        f"the sides give ({names[0]}) and ({names[1]}); " if names and all(names) and len("".join(names)) < 250 else ""
    )
    yield Fix(f"{found}select as many on each, or match them with UNION ALL BY NAME, which fills in NULL")


def several_rows(case: Case) -> Iterator[Fix]:
    if case.says("More than one row returned by a subquery"):
        is_compared = any(case.words[at : at + 3] == ["=", "(", "select"] for at in range(len(case.words)))
        test = "test with IN (SELECT …) instead of =; or " if is_compared else ""
        yield Fix(f"{test}aggregate in the subquery (max, sum, list), or end it with ORDER BY … LIMIT 1")


RULES = [missing_group, aggregate_in_wrong_place, columns_of_a_union, several_rows]
