"""Hints for the SQL of other databases, and of DuckDB 1.x."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix, replacement, together
from shim.advice.hints.conversions import as_time
from shim.advice.hints.dialect_functions import OPERATORS, RENAMED
from shim.advice.hints.dialect_syntax import SYNTAX, TYPES
from shim.advice.hints.scopes import clauses_around, query_around
from shim.advice.hints.translations import filled, translations
from shim.advice.names import is_slip, letters
from shim.sql.statement import SET_OPERATORS
from shim.sql.tokens import is_name

if TYPE_CHECKING:
    from collections.abc import Iterator

NEAR_CHARACTERS = 30
_OF_SEVERAL = {"min()": "least", "max()": "greatest"}
_NOT_AN_ALIAS = ("where", "group", "order", "limit", "join", "left", "cross", "inner", "on", "union", "with")
# Functions that give a row for each item, and the lists that hold those items.
ITEMS = {
    "json_array_elements": ["CAST({} AS JSON[])"],
    "json_array_elements_text": ["({}) ->> '$[*]'"],
    "json_object_keys": ["json_keys({})"],
    "openjson": ["CAST({} AS JSON[])"],
    "flatten": ["{}", "CAST({} AS JSON[])"],
    "explode": ["{}"],
    **{name: ["string_split({})"] for name in ("string_split", "split_to_table", "string_to_table")},
}


def _may_be_dialect(case: Case) -> bool:
    return case.failure.kind in ("Parser", "Binder", "Catalog") or bool(
        case.says('not recognized|not handled|format: "now"')
    )


def top(case: Case) -> Iterator[Fix]:
    found = re.search(
        r"(?i)\bselect\s+(?:distinct\s+)?(top\s*(?:\(\s*)?(\d+)(?:\s*\))?)(\s+percent\b|\s+with\s+ties\b)?", case.code
    )
    if found and not found[3] and not case.statement.has(*SET_OPERATORS):
        end = case.spans[query_around(case.statement, case.token_at(found.start()))[-1]][1]
        text = f"{case.text[: found.start(1)]}{case.text[found.end(1) : end]} LIMIT {found[2]}{case.text[end:]}"
        yield Fix(f"use LIMIT {found[2]} at the end instead of {found[1]}", text, found.start(1), found.start(1))


def rows_of_items(case: Case) -> Iterator[Fix]:
    if not case.says("Function with name"):
        return
    for call in case.calls():
        lists = ITEMS.get(call.name.replace("jsonb_", "json_"), []) if call.name in case.message.lower() else []
        for items in lists:
            value = re.sub(r"(?i)^input\s*=>\s*", "", ", ".join(call.arguments))
            new, last = f"unnest({items.format(value)})", call.last
            if call.first in clauses_around(case.statement, call.first).get("from", ()):
                alias = last + 1 + (case.word(last + 1) == "as")
                has_alias = is_name(case.word(alias) or ".") and case.word(alias) not in _NOT_AN_ALIAS
                if not has_alias:
                    new += " AS u(value)"
                elif case.word(alias + 1) != "(":
                    name = case.tokens[alias]
                    new, last = f"{new} AS {name}(value)" if "value" in case.words else f"{new} AS u({name})", alias
            yield case.replace(call.first - (case.word(call.first - 1) == "lateral"), last, new)


def count_since_1970(case: Case) -> Iterator[Fix]:
    """The function takes seconds, but the values may be finer."""
    for node in (each for each in case.suspects if each.op == "from_unixtime()" and len(each.operands) == 1):
        if (reading := as_time(case, node.operands[0])) and reading.sql:
            yield case.replace_node(node, reading.sql, reading.why)


def extreme_of_several(case: Case) -> Iterator[Fix]:
    """SQLite's `max(a, b)`. Here it is an aggregate, which lists the top b values."""
    if case.failure.kind == "Binder" and case.says(r"aggregate|GROUP BY|'(min|max)\(|\[\]|MIN/MAX"):
        calls = (node for node in case.nodes if node.op in _OF_SEVERAL and len(node.operands) > 1)
        renamed = [
            case.replace_node(node, _OF_SEVERAL[node.op] + case.span(node.first + 1, node.last), "it passes over NULL")
            for node in calls
        ]
        yield from together(case.text, renamed)


def function(case: Case) -> Iterator[Fix]:
    if not _may_be_dialect(case):
        return
    for call in case.calls():
        name = call.name.replace("jsonb", "json")
        for expression, proviso in translations(name, call.arguments, partial(case.type_at, call.first)):
            yield case.replace(call.first, call.last, expression, proviso)
        ours, _, proviso = RENAMED.get(name, name).partition(" -- ")
        if ours != call.name:
            fix = case.replace(call.first, call.first, ours, proviso)
            yield fix._replace(advice=f"use {ours}() instead of {fix.old}()")


def operator(case: Case) -> Iterator[Fix]:
    if not _may_be_dialect(case):
        return
    for node in case.nodes:
        templates = OPERATORS.get(node.op.removeprefix("not "), [])
        negation = "NOT " if node.op.startswith("not ") else ""
        operands = list(map(case.text_of, node.operands))
        for expression, proviso in filled(templates, operands, partial(case.type_at, node.first)):
            yield case.replace_node(node, negation + expression, proviso)


def misspelt_function(case: Case) -> Iterator[Fix]:
    """Only a slip, in a long name: a short one that merely looks alike may mean something else."""
    said = case.says(r'Function with name (\w+) does not exist!\nDid you mean "(\w+)"')
    if said and (index := case.find(said[1])) is not None:
        typed, near = said[1].lower(), said[2]
        is_slipped = is_slip(typed, near) and (
            sorted(typed) == sorted(near) or (len(typed) > 5 and len(typed) != len(near))
        )
        if letters(typed) == letters(near) or is_slipped:
            yield case.replace_all(index, index, near)


def syntax(case: Case) -> Iterator[Fix]:
    if not _may_be_dialect(case):
        return
    position, present = case.failure.position, {"", *case.words}
    for _, pattern, template, *why in (row for row in SYNTAX if row[0] in present):
        for found in re.finditer(as_regex(pattern), case.code):
            groups = [
                case.text[slice(*found.span(at))] for at in range(found.re.groupindex["old"], found.re.groups + 1)
            ]
            start, end = found.span("old")
            is_near = position is None or start - NEAR_CHARACTERS <= position <= end + NEAR_CHARACTERS
            if (is_near or case.says("Circular|does not exist")) and (new := template.format(*groups)) != groups[0]:
                yield replacement(case.text, end - len(groups[0].lstrip()), end, new, *why)
                break


def as_regex(pattern: str) -> str:
    space = r"(?:(?<!\s)\s+)"  # only from the start of a run, or a long comment would take quadratic time
    context, _, body = pattern.replace(" ", space).rpartition(r"\K")
    return f"(?is){context}(?P<old>{body})"


def type_name(case: Case) -> Iterator[Fix]:
    said = case.says(r"Type with name (\w+) does not exist")
    if said and said[1].lower() in TYPES and (index := case.find(said[1])) is not None:
        # A bare NUMBER has any scale in Oracle, and none in Snowflake.
        if said[1].lower() == "number" and case.word(index + 1) != "(":
            yield Fix("write BIGINT or HUGEINT for whole numbers, and DECIMAL(38, places) for exact fractions")
        yield case.replace(index, index, *TYPES[said[1].lower()].split(" -- "))
    if said := case.says(r"is of type (\w+), trying to drop type (\w+)"):
        yield Fix(f"it is a {said[1].lower()}: DROP {said[1].upper()} drops it")


def arrow_lambda(case: Case) -> Iterator[Fix]:
    if not case.says("lambda arrow"):
        return
    arrows = re.finditer(r"(?<=,)\s*((\w+)\s*->|\(([\w\s,]+)\)\s*->)(?!>|\s*')", case.code)
    edits = [replacement(case.text, *each.span(1), f"lambda {each[2] or each[3].strip()}:") for each in arrows]
    yield from together(case.text, edits)


RULES = [
    top,
    rows_of_items,
    count_since_1970,
    extreme_of_several,
    function,
    operator,
    syntax,
    type_name,
    arrow_lambda,
    misspelt_function,
]
