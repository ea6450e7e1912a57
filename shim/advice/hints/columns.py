"""Hints for a column that is not there."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.advice.hints.tables import tables_of
from shim.sql.scopes import sources_at
from shim.sql.terms import COMPARISONS
from shim.sql.tokens import identifier, is_name, literal, unquote
from shim.values.near_names import letters, listed, only_slip

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from shim.advice.error_case import Case

_MISSING = (
    r'Referenced column "?(.+?)"? (?:was )?not found|does not have a column (?:named|with name) "(.+)"'
    r'|Referenced update column (.+) not found|Could not find key "(.+)" in'
    r'|Column "(.+)" does not exist on|Referenced table "(.+)" not found'
    r'|Column "(.+)" in \w+ list not found'
)
_BEFORE_A_VALUE = ("=", ">", "<", "like", "ilike", "then", "else", "|", "between", "date")
_BEFORE_A_LIST_OF_VALUES = ("in", "values", ",", "strftime", "read_csv", "date_trunc", "date_part", "date_diff")
_HOLDERS = """
    SELECT DISTINCT table_name FROM system.main.duckdb_columns()
    WHERE NOT internal AND lower(column_name) = lower({}) ORDER BY 1 LIMIT 3
"""


def name_that_needs_quotes(case: Case) -> Iterator[Fix]:
    """A column called `http.status`, `Order ID` or `order`, typed bare."""
    if case.at is None or not (case.kind == "Parser" or case.says(f"Function with name|{_MISSING}")):
        return
    for name in sorted(case.columns(case.at), key=len, reverse=True):
        for first in range(case.at, max(case.at - 4, -1), -1) if name.lower() in case.text.lower() else ():
            last = case.token_at(case.spans[first][0] + len(name) - 1)
            if case.span(first, last).lower() != name.lower() or last < case.at - 1 or case.quote(name) == name:
                continue
            if first < last:
                yield case.replace_all(first, last, identifier(name))
            else:  # elsewhere in the statement, it may be just that
                yield case.replace(first, last, identifier(name), "a keyword")


def unknown_qualifier(case: Case) -> Iterator[Fix]:
    """For `orders.id` where no table goes by that name."""
    index = case.named_by(r'Referenced table "(.+)" not found')
    if index is None:
        return
    first, last = case.statement.dotted(index)
    table, column = case.word(index), case.tokens[last]
    if case.statement.has("conflict") and table in ("new", "inserted", "values"):
        yield case.replace(first, last, f"excluded.{column}")
    uses = [at for at, word in enumerate(case.words) if word == table and case.word(at + 1) != "."]
    alias = uses[0] + 1 + (case.word(uses[0] + 1) == "as") if len(uses) == 1 else -1
    if is_name(case.word(alias) or "."):
        yield case.replace_all(first, last, f"{case.tokens[alias]}.{column}", "its alias")
    if not uses and case.columns_of(f"SELECT {column} FROM {table}"):
        joining = {"update": "FROM", "delete": "USING"}.get(case.statement.verb, "JOIN")
        yield Fix(f"{case.tokens[index]} is not among this query's tables: add {joining} {case.tokens[index]}")
    # In a write or beside a subquery, another table than was meant could make a column equal itself.
    if not case.statement.is_query or any(term.op == "query" for term in case.terms):
        return
    if near := only_slip(table, case.columns_by_source(index)):
        yield case.replace_all(first, last, f"{near}.{column}")
    qualifiers = {
        case.word(at - 2) for at, token in enumerate(case.tokens) if token == column and case.word(at - 1) == "."
    }
    if qualifiers == {table} and case.columns(index, column):
        yield case.replace_all(first, last, column, f"no table here is called {case.tokens[index]}")


def unknown_column(case: Case) -> Iterator[Fix]:
    index = case.named_by(_MISSING)
    if index is None:
        return
    first, last = case.statement.dotted(index)
    name = unquote(case.tokens[last])
    qualifier = case.span(first, last - 2) if index == last > first else ""
    columns = (qualifier and case.columns(index, f"{qualifier}.*")) or case.columns(index)
    for path in _nested_paths(columns, name):
        yield case.replace_all(first, last, ".".join(filter(None, [qualifier, *map(case.quote, path)])))
    if not any(term.op in ("->", "->>") and term.last == last for term in case.terms):
        yield from _key_in_json(case, columns, last if qualifier else first, last)
    if entries := case.says(r"Candidate Entries: (.*)"):  # the fields of a struct, which the message lists
        if (near := only_slip(name, re.findall(r'"(.*?)"', entries[1]))) and is_name(case.word(last)):
            yield case.replace(last, last, case.quote(near))
        return
    aliases = [unquote(token) for at, token in enumerate(case.tokens[:first]) if case.word(at - 1) in ("as", ")")]
    known = [each for each in [*columns, *([] if qualifier else aliases)] if each.lower() != name.lower()]
    near = only_slip(name, known) if index == last else None
    if first == last:
        yield from _text_without_its_quotes(case, index, near)
        yield from _of_other_dialects(case, index)
    if near:
        yield case.replace_all(last, last, case.quote(near))
    if qualifier:
        yield from _of_another_source(case, first, last)
    if columns:
        names = (
            list(map(case.quote, columns))
            if qualifier
            else _names_to_type(case, index) or list(map(case.quote, columns))
        )
        which = f"columns of {qualifier}" if qualifier else "columns"
        yield Fix(f"{which}: {listed(names, name)}{_elsewhere(case, columns, name)}")


def _names_to_type(case: Case, index: int) -> list[str]:
    """Those of a join, where `*` would rename the second `id` to `id_1`. None if there is one source."""
    if len(sources_at(case.statement, index)) < 2:
        return []
    columns = [(source, name) for source, names in case.columns_by_source(index).items() for name in names]
    counts = Counter(name.lower() for _, name in columns)
    qualified = [
        case.quote(name) if counts[name.lower()] == 1 else f"{source}.{case.quote(name)}" for source, name in columns
    ]
    # Those of a subquery without an alias, or of a source past the first few.
    others = [
        name
        for name in case.columns(index)
        if re.sub(r"_\d+$", "", name).lower() not in counts and name.lower() not in counts
    ]
    return qualified + list(map(case.quote, others))


def _nested_paths(columns: dict[str, Any], name: str, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for column, kind in columns.items():
        if prefix and column.lower() == name.lower():
            yield (*prefix, column)
        if kind.id == "struct":
            yield from _nested_paths(dict(kind.children), name, (*prefix, column))


def _key_in_json(case: Case, columns: dict[str, Any], first: int, last: int) -> Iterator[Fix]:
    keys = [unquote(token) for token in case.tokens[first : last + 1 : 2]]
    path = literal(keys[0] if first == last else "$." + ".".join(keys))
    owner = case.span(first - 2, first - 1) if case.word(first - 1) == "." else ""
    for column in (column for column, kind in columns.items() if str(kind) == "JSON"):
        value = f"({owner}{case.quote(column)} ->> {path})"
        if case.sample(first, value):
            yield case.replace_all(case.statement.dotted(first)[0], last, value)


def _text_without_its_quotes(case: Case, index: int, near: str | None) -> Iterator[Fix]:
    """As in `status = "paid"`, or `status = paid` after the shell has eaten the quotes."""
    name, is_quoted = unquote(case.tokens[index]), case.tokens[index].startswith('"')
    for owner, key in (term.operands for term in case.terms if term.op in ("->", "->>")):
        if key.first == index and case.type_of(owner):  # or else it is a lambda
            yield case.replace_term(key, literal(name), "a key is a string")
    could_be_text = is_quoted and (_is_place_for_a_value(case, index) or case.says("FROM clause is missing"))
    if could_be_text and not near:
        yield case.replace_all(index, index, literal(name), "double quotes name a column")
    for column, *values in (term.operands for term in case.suspects("=", "!=", "<>", "in", "not in")[:1]):
        if any(each.first == index for each in values) and name in case.sample(column.first, column.text):
            yield case.replace_all(index, index, literal(name), "text takes single quotes")
    if could_be_text and near and letters(near) != letters(name):
        yield Fix(f"double quotes name a column: write {literal(name)} for text, or {case.quote(near)} for that column")


def _is_place_for_a_value(case: Case, index: int) -> bool:
    """After an operator, or later than first in a list of values or arguments."""
    depths, before = case.statement.depths, case.word(index - 1)
    opening = next((at for at in reversed(range(index)) if depths[at] < depths[index]), None)
    if opening is not None and case.word(opening + 1) != "select" and before in ("(", "[", ","):
        return before != "(" or case.word(opening - 1) in _BEFORE_A_LIST_OF_VALUES
    return before in _BEFORE_A_VALUE or (before == "and" and case.word(index - 3) == "between")


def _of_another_source(case: Case, first: int, last: int) -> Iterator[Fix]:
    """Not in a join's condition, which could then compare a table with itself."""
    comparison = next((term for term in case.terms if term.op in COMPARISONS and term.holds(first)), None)
    if comparison and all("." in case.words[each.first : each.last] for each in comparison.operands):
        return
    name = unquote(case.word(last))
    holders = [source for source, columns in case.columns_by_source(first).items() if name in map(str.lower, columns)]
    if len(holders) == 1:
        yield case.replace_all(first, last, f"{holders[0]}.{case.tokens[last]}")


def _of_other_dialects(case: Case, index: int) -> Iterator[Fix]:
    """SQL Server's `SELECT total = a + b`, and Oracle's ROWNUM."""
    starts_item = index in case.clause(index, "select") and case.word(index - 1) in ("select", ",")
    for term in case.suspects()[-1:] if starts_item else []:
        if term.op == "=" and term.first == index and case.word(term.last + 1) in (",", "from", ""):
            yield case.replace_term(term, f"{term.operands[1].text} AS {case.tokens[index]}")
    if case.word(index) == "rownum":
        yield Fix("LIMIT n keeps the first rows, and row_number() OVER () numbers them")


def _elsewhere(case: Case, columns: dict[str, Any], name: str) -> str:
    if case.says("does not exist on (left|right) side"):
        return "; where the names differ, write ON a.x = b.y"
    for column, kind in columns.items():
        item = kind.children[0][1] if kind.id == "list" else kind
        if item is not kind and item.id == "struct" and name.lower() in (key.lower() for key, _ in item.children):
            return f"; {name} is inside a list: SELECT unnest({case.quote(column)}, recursive := true)"
    holders = case.probe.rows(_HOLDERS.format(literal(name)), vetted=True) if tables_of(case) else []
    return f"; {name} is in {', '.join(case.quote(table) for (table,) in holders)}" if holders else ""


RULES = [name_that_needs_quotes, unknown_qualifier, unknown_column]
