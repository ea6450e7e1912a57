"""Hints for a column that is not there."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from shim.advice.hints.case import Case, Fix
from shim.advice.hints.expressions import COMPARISONS
from shim.advice.hints.scopes import clauses_around
from shim.advice.names import letters, listed, only_slip
from shim.sql.tokens import is_name, literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_SOURCES = 8
MISSING_COLUMN = (
    r'Referenced column "?(.+?)"? (?:was )?not found|does not have a column (?:named|with name) "(.+)"'
    r'|Referenced update column (.+) not found|Could not find key "(.+)" in'
    r'|Column "(.+)" does not exist on|Referenced table "(.+)" not found'
    r'|Column "(.+)" in \w+ list not found'
)
_BEFORE_A_VALUE = frozenset({"=", ">", "<", "like", "ilike", "then", "else", "when", "|", "between", "and", "date"})
_HOLDERS = """
    SELECT DISTINCT table_name FROM duckdb_columns() WHERE NOT internal AND lower(column_name) = {} ORDER BY 1 LIMIT 3
"""


def unknown_column(case: Case) -> Iterator[Fix]:
    said = case.says(MISSING_COLUMN)
    index = case.find(next(filter(None, said.groups()))) if said else None
    if index is None:
        return
    first, last = case.statement.dotted(index)
    name = unquote(case.tokens[last])
    qualifier = case.span(first, last - 2) if index == last > first else ""
    columns = (qualifier and case.columns(index, f"{qualifier}.*")) or case.columns(index)

    for path in _nested_paths(columns, name):
        yield case.replace_all(first, last, ".".join(filter(None, [qualifier, *map(case.quote, path)])))
    yield from _key_in_json(case, columns, first if not qualifier else last, last)
    if entries := case.says(r"Candidate Entries: (.*)"):  # the fields of a struct, which the message lists
        near = only_slip(name, re.findall(r'"(.*?)"', entries[1]))
        yield from [case.replace(last, last, case.quote(near))] if near and is_name(case.word(last)) else []
        return
    if index < last:
        yield from _other_qualifier(case, index, first, last)
    is_quoted = first == last and case.tokens[index].startswith('"')
    could_be_value = is_quoted and _could_be_a_value(case, index)
    aliases = [unquote(token) for at, token in enumerate(case.tokens[:first]) if case.word(at - 1) in ("as", ")")]
    known = [each for each in [*columns, *([] if qualifier else aliases)] if each.lower() != name.lower()]
    near = only_slip(name, known) if index == last else None
    if first == last and _is_among_the_values(case, index, name):
        yield case.replace_all(index, index, literal(name), "text takes single quotes")
    if near and could_be_value and letters(near) != letters(name):
        yield Fix(f"double quotes name a column: write {literal(name)} for text, or {case.quote(near)} for that column")
    if near:
        yield case.replace_all(last, last, case.quote(near))
    if could_be_value or (is_quoted and case.says("FROM clause is missing")):
        yield case.replace_all(index, index, literal(name), "double quotes name a column")
    if qualifier:
        yield from _of_another_source(case, first, last)
    if first == last:
        yield from _of_other_dialects(case, index)
    if columns:
        which = f"columns of {qualifier}" if qualifier else "columns"
        yield Fix(f"{which}: {listed(map(case.quote, columns), name)}{_elsewhere(case, columns, name)}")


def _key_in_json(case: Case, columns: dict[str, Any], first: int, last: int) -> Iterator[Fix]:
    keys = [unquote(token) for token in case.tokens[first : last + 1 : 2]]
    path = literal(keys[0] if first == last else "$." + ".".join(keys))
    owner = case.span(first - 2, first - 1) if case.word(first - 1) == "." else ""
    for column in (column for column, kind in columns.items() if str(kind) == "JSON"):
        value = f"({owner}{case.quote(column)} ->> {path})"
        if case.sample(first, value):
            yield case.replace_all(case.statement.dotted(first)[0], last, value)


def _is_among_the_values(case: Case, index: int, name: str) -> bool:
    """In `status = paid`, whose quotes the shell may have eaten."""
    for node in (each for each in case.suspects if each.op in ("=", "!=", "<>", "in", "not in")):
        column = node.operands[0]
        if column.last < index and any(each.first == index for each in node.operands):
            return name in case.sample(column.first, case.text_of(column))
    return False


def _of_another_source(case: Case, first: int, last: int) -> Iterator[Fix]:
    """Not in a join's condition, which could then compare a table with itself."""
    comparison = next(
        (node for node in case.nodes if node.op in COMPARISONS and node.first <= first <= node.last), None
    )
    if comparison and all("." in case.words[each.first : each.last] for each in comparison.operands):
        return
    sources = clauses_around(case.statement, first).get("from", ())
    names = dict.fromkeys(case.tokens[at] for at in sources if case.word(at + 1) in (".", "on", "using", "join", ","))
    holders = [name for name in list(names)[:MOST_SOURCES] if case.columns(first, f"{name}.{case.tokens[last]}")]
    if len(holders) == 1:
        yield case.replace_all(first, last, f"{holders[0]}.{case.tokens[last]}")


def _of_other_dialects(case: Case, index: int) -> Iterator[Fix]:
    is_selected = index in clauses_around(case.statement, index).get("select", ())
    for node in case.suspects[:1] if is_selected and case.word(index - 1) in ("select", ",") else []:
        is_item = case.word(node.last + 1) in (",", "from", "") and node is case.suspects[-1]
        if node.op == "=" and node.first == index and is_item:
            yield case.replace_node(node, f"{case.text_of(node.operands[1])} AS {case.tokens[index]}")
    if case.word(index) == "rownum":
        yield Fix("LIMIT n keeps the first rows, and row_number() OVER () numbers them")


def _elsewhere(case: Case, columns: dict[str, Any], name: str) -> str:
    if case.says("does not exist on (left|right) side"):
        return "; where the names differ, write ON a.x = b.y"
    for column, kind in columns.items():
        item = kind.children[0][1] if kind.id == "list" else kind
        if item is not kind and item.id == "struct" and name.lower() in (key.lower() for key, _ in item.children):
            return f"; {name} is inside a list: SELECT unnest({case.quote(column)}, recursive := true)"
    holders = [case.quote(table) for (table,) in case.ask(_HOLDERS.format(literal(name.lower())))]
    return f"; {name} is in {', '.join(holders)}" if holders else ""


def _other_qualifier(case: Case, index: int, first: int, last: int) -> Iterator[Fix]:
    """For `orders.id` where no table goes by that name."""
    words, table, column = case.words, case.word(index), case.word(last)
    uses = [at for at, word in enumerate(words) if word == table and case.word(at + 1) != "."]
    if len(uses) == 1:
        alias = uses[0] + 1 + (case.word(uses[0] + 1) == "as")
        if alias < len(words) and is_name(words[alias]):
            yield case.replace_all(first, last, f"{case.tokens[alias]}.{case.tokens[last]}", "its alias")
    # Bare, the name could bind to another table than was meant, and compare a column with itself.
    qualifiers = {words[at - 2] for at, word in enumerate(words) if word == column and case.word(at - 1) == "."}
    has_subquery = any(
        depth and word in ("select", "from") for word, depth in zip(words, case.statement.depths, strict=True)
    )
    if case.statement.has("conflict") and case.word(index) in ("new", "inserted", "values"):
        yield case.replace(first, last, f"excluded.{case.tokens[last]}")
    is_a_table = (
        not uses and case.says("Referenced table") and column in map(str.lower, case.probe.columns_of(f"FROM {table}"))
    )
    if is_a_table:
        joining = {"update": "FROM", "delete": "USING"}.get(case.statement.verb, "JOIN")
        yield Fix(f"{case.tokens[index]} is not among this query's tables: add {joining} {case.tokens[index]}")
    if (
        case.statement.is_query
        and qualifiers == {table}
        and not has_subquery
        and unquote(column) in map(str.lower, case.columns(index))
    ):
        why = f"no table here is called {case.tokens[index]}"
        yield case.replace_all(first, last, case.tokens[last], why)


def _could_be_a_value(case: Case, index: int) -> bool:
    """After an operator, or later than first in a list of values or arguments."""
    depth = case.statement.depths[index]
    opening = next((at for at in reversed(range(index)) if case.statement.depths[at] < depth), None)
    before = case.word(index - 1)
    if opening is not None and case.word(opening + 1) != "select" and before in ("(", "[", ","):
        return before != "(" or case.word(opening - 1) in (
            "in",
            "values",
            ",",
            "strftime",
            "read_csv",
            "date_trunc",
            "date_part",
            "date_diff",
        )
    return before in _BEFORE_A_VALUE - {"when", "and"} or (before == "and" and case.word(index - 3) == "between")


def _nested_paths(columns: dict[str, Any], name: str, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for column, kind in columns.items():
        if prefix and column.lower() == name.lower():
            yield (*prefix, column)
        if kind.id == "struct":
            yield from _nested_paths(dict(kind.children), name, (*prefix, column))


RULES = [unknown_column]
