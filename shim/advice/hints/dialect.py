"""Hints for the SQL of other databases, and of DuckDB 1.x."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.advice.hints.dialect_functions import OPERATORS, RENAMED
from shim.advice.hints.dialect_syntax import SYNTAX, TYPES
from shim.advice.hints.translations import filled, translations
from shim.sql.clauses import query_around
from shim.sql.edits import edited
from shim.sql.statement import SET_OPERATORS
from shim.sql.tokens import is_name
from shim.values.near_names import is_slip, letters

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case
    from shim.sql.terms import Term

NEAR_CHARACTERS = 30
_NOT_AN_ALIAS = ("where", "group", "order", "limit", "join", "left", "cross", "inner", "on", "union", "with")
_BEFORE_A_SOURCE = ("from", "join", ",", "lateral")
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


def top(case: Case) -> Iterator[Fix]:
    if "top" not in case.words:
        return
    for found in case.matches(r"\bselect (?:distinct )?(top ?(?:\( ?(\d+) ?\)|(\d+)\b))( percent| with ties)?"):
        if found[4] or case.statement.has(*SET_OPERATORS):
            yield Fix("write LIMIT n, or LIMIT n%, at the end; for ties, QUALIFY rank() OVER (ORDER BY …) <= n")
        limit = f"LIMIT {found[2] or found[3]}"
        end = case.spans[query_around(case.statement, case.token_at(found.start()))[-1]][1]
        text = edited(case.text, [(*found.span(1), ""), (end, end, f" {limit}")])
        yield Fix(f"use {limit} at the end instead of {found[1]}", text)


def rows_of_items(case: Case) -> Iterator[Fix]:
    for call in case.calls():
        for items in ITEMS.get(_name_of(call), []):
            value = re.sub(r"(?i)^input\s*=>\s*", "", ", ".join(call.arguments))
            new, last = f"unnest({items.format(value)})", call.closing
            is_source = call.first in case.clause(call.first, "from") and case.word(call.first - 1) in _BEFORE_A_SOURCE
            alias = last + 1 + (case.word(last + 1) == "as")
            if is_source and (not is_name(case.word(alias) or ".") or case.word(alias) in _NOT_AN_ALIAS):
                new += " AS u(value)"
            elif is_source and case.word(alias + 1) != "(":
                name, last = case.tokens[alias], alias
                new += f" AS {name}(value)" if "value" in case.words else f" AS u({name})"
            if case.says(rf'(?i)name "?{case.word(call.first)}\b'):
                yield case.replace(call.first - (case.word(call.first - 1) == "lateral"), last, new)


def _name_of(call: Term) -> str:
    return call.op.removesuffix("()").replace("jsonb", "json")


def count_since_1970(case: Case) -> Iterator[Fix]:
    """The function takes seconds, but the values may be finer."""
    for call in (each for each in case.suspects("from_unixtime()") if len(each.operands) == 1):
        from shim.advice.hints.conversions import as_time

        if (time := as_time(case, call.operands[0])) and time.sql:
            yield case.replace_term(call, time.sql, time.why)


def function(case: Case) -> Iterator[Fix]:
    for call in case.calls():
        name = _name_of(call)
        for expression, proviso in translations(name, call.arguments, partial(case.type_at, call.first)):
            yield case.replace(call.first, call.closing, expression, proviso)
        ours, _, proviso = RENAMED.get(name, name).partition(" -- ")
        if ours != case.word(call.first):
            label = f"use {ours}() instead of {case.tokens[call.first]}()"
            yield case.replace_all(call.first, call.first, ours, proviso)._replace(label=label)


def operator(case: Case) -> Iterator[Fix]:
    for term in case.terms:
        templates = OPERATORS.get(term.op.removeprefix("not "), [])
        negation = "NOT " if term.op.startswith("not ") else ""
        operands = [each.text for each in term.operands] if templates else []
        for expression, proviso in filled(templates, operands, partial(case.type_at, term.first)):
            yield case.replace_term(term, negation + expression, proviso)


def syntax(case: Case) -> Iterator[Fix]:
    position, present = case.failure.position, set(case.words)
    for _, pattern, template, *why in (row for row in SYNTAX if not present.isdisjoint(row[0].split())):
        context, _, body = pattern.rpartition(r"\K")
        for found in case.matches(f"{context}(?P<old>{body})"):
            numbers = range(found.re.groupindex["old"], found.re.groups + 1)
            groups = [case.text[found.start(number) : found.end(number)] for number in numbers]
            start, end = found.span("old")
            is_near = position is None or start - NEAR_CHARACTERS <= position <= end + NEAR_CHARACTERS
            if (is_near or case.says("Circular|does not exist")) and (new := template.format(*groups)) != groups[0]:
                yield case.replace_span(end - len(groups[0].lstrip()), end, new, *why)
                break


def type_name(case: Case) -> Iterator[Fix]:
    index = case.named_by(r"Type with name (\w+) does not exist")
    # A bare NUMBER has any scale in Oracle, and none in Snowflake.
    if (
        index is not None
        and case.word(index) in TYPES
        and (case.word(index) != "number" or case.word(index + 1) == "(")
    ):
        yield case.replace(index, index, *TYPES[case.word(index)].split(" -- "))


def arrow_lambda(case: Case) -> Iterator[Fix]:
    if case.says("lambda arrow"):
        arrows = case.matches(r"(?<=,) ?((\w+) ?->|\(([\w\s,]+)\) ?->)(?!>|\s*')")
        yield from case.together(case.replace_span(*each.span(1), f"lambda {each[2] or each[3]}:") for each in arrows)


def misspelt_function(case: Case) -> Iterator[Fix]:
    """Only a slip, in a long name: a short one that merely looks alike may mean something else."""
    said = case.says(r'Function with name (\w+) does not exist!\nDid you mean "(\w+)"')
    if said and (index := case.find(said[1])) is not None:
        typed, near = said[1].lower(), said[2]
        is_likely = sorted(typed) == sorted(near) or (len(typed) > 5 and len(typed) != len(near))
        if letters(typed) == letters(near) or (is_likely and is_slip(typed, near)):
            yield case.replace_all(index, index, near)


RULES = [
    top,
    rows_of_items,
    count_since_1970,
    function,
    operator,
    syntax,
    type_name,
    arrow_lambda,
    misspelt_function,
]
