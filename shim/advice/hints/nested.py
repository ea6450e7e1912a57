"""Hints for JSON, lists and structs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.advice.hints.casts import casting
from shim.advice.hints.conversions import as_list, json_as_text
from shim.advice.hints.operands import MIXERS, MOST_OPERANDS, mismatches
from shim.sql.tokens import is_name, literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case
    from shim.sql.terms import Term

_ARROWS = ("->", "->>")
_EQUALITIES = ("=", "==", "!=", "<>", "in", "not in")
_TAKE_TEXT = (*_EQUALITIES, "like", "ilike", "||", *MIXERS)
_OVER_A_LIST = ("sum()", "avg()", "median()")


def json_where_text_is_meant(case: Case) -> Iterator[Fix]:
    if not case.says("Malformed JSON|json_extract|->|lambda|cast value to numerical"):
        return
    edits, why = [], "text needs ->>, as -> gives JSON"
    for term in case.terms:
        is_beside_text = term.op in _TAKE_TEXT and any(each.string is not None for each in term.operands)
        values = [each for each in term.operands[:MOST_OPERANDS] if is_beside_text and case.type_of(each) == "JSON"]
        if values:
            edits.append(case.replace_operands(term, {each: json_as_text(each) for each in values}, why))
        elif (case.word(term.first - 1), case.word(term.last + 1)) == ("case", "when") and case.type_of(term) == "JSON":
            edits.append(case.replace_term(term, json_as_text(term), why))
    yield from case.together(edits)


def json_path(case: Case) -> Iterator[Fix]:
    for term in case.terms if case.says("JSON path error") else ():
        path = term.string or ""
        meant = re.sub(r"^\$(?=\w)", "$.", path).replace("[]", "[*]").replace("\\$", "$").replace("[-1]", "[#-1]")
        if path.startswith("$") and meant != path:
            yield case.replace_term(term, literal(meant))


def arrow_without_brackets(case: Case) -> Iterator[Fix]:
    """An arrow binds more loosely than it looks."""
    if case.kind not in ("Binder", "Conversion"):
        return
    for term in (each for each in case.terms if each.op in _ARROWS and each.operands[1].op == "cast"):
        key = term.operands[1].operands[0]
        if key.string is not None and case.word(key.last + 1) == ":":
            yield case.replace_term(term, f"({case.span(term.first, key.last)}){case.span(key.last + 1, term.last)}")
    if not case.says(r"json_extract|->|lambda|cast value to numerical|to BOOL|Malformed JSON"):
        return
    operations = (
        term for term in case.terms if term.op not in (*_ARROWS, "(", "cast", "query") and not term.op.endswith("()")
    )
    arrows = (each for term in operations for each in term.operands if each.op in _ARROWS)
    keyed = (arrow for arrow in arrows if not is_name(case.word(arrow.last)))  # and so no lambda
    edits = [case.replace_term(arrow, f"({arrow.text})", "an arrow binds loosely") for arrow in keyed]
    yield from case.together(edits)


def list_as_one_value(case: Case) -> Iterator[Fix]:
    for term in mismatches(case) or casting(case, *_EQUALITIES, "@>", "&&"):
        items, others = term.operands[0], term.operands[1:]
        if term.op in _EQUALITIES and len(others) == 1 and items.string is not None:
            items, others = others[0], (items,)
        kind, text = case.type_of(items), items.text
        if kind == "JSON" and term.op == "@>":
            yield case.replace_term(term, f"json_contains({text}, {others[0].text})")
        elif kind.startswith("STRUCT") and kind.endswith(")"):
            yield Fix(f"{text} is a {kind[:120]}: name a field, as {text}.{kind[7:].split()[0]}")
        elif kind.endswith("]") and len(others) == 0 and term.op in _OVER_A_LIST:
            yield Fix(f"{text} is a list: list_{term.op[:-2]}({text}) works within each row; unnest({text}) gives rows")
        elif kind.endswith("]"):
            yield from _for_each_item(case, term, text, others)


def _for_each_item(case: Case, term: Term, items: str, others: tuple[Term, ...]) -> Iterator[Fix]:
    why = "it is a list"
    negation = "NOT " if term.op.startswith("not ") or term.op in ("!=", "<>") else ""
    values = [each.text for each in others]
    if braces := re.fullmatch(r"'\{([\w ,-]*)\}'", "".join(values)):
        yield case.replace_term(others[0], f"[{', '.join(literal(each.strip()) for each in braces[1].split(','))}]")
    elif term.op in (*_EQUALITIES, "@>", "&&") and len(values) == 1:
        yield case.replace_term(term, f"{negation}list_contains({items}, {values[0]})", why)
    elif term.op in _EQUALITIES:
        yield case.replace_term(term, f"{negation}list_has_any({items}, [{', '.join(values)}])", why)
    elif term.op.endswith("like"):
        test = f"x {term.op.removeprefix('not ').upper()} {values[0]}"
        matching = f"list_filter({items}, lambda x: {test})"
        yield case.replace_term(term, f"len({matching}) {'=' if negation else '>'} 0", why)
    elif term.op.endswith("()"):
        each = term.text_with({term.operands[0]: "x"})
        if case.type_at(term.first, f"list_transform({items}, lambda x: {each})"):
            yield Fix(f"{items} is a list: list_transform({items}, lambda x: {each}) works on each item")


def unnest_of_no_list(case: Case) -> Iterator[Fix]:
    if not case.says(r"UNNEST\(\) can only be applied|UNNEST requires a single list|'unnest\("):
        return
    for term in (each for each in case.suspects("unnest()") if each.operands):
        value = term.operands[0]
        if case.type_of(value).startswith("MAP"):
            yield case.replace_operands(term, {value: f"map_entries({value.text})"})
        elif conversion := as_list(case, value):
            yield case.replace_operands(term, {value: conversion.sql}, conversion.why)


def list_comes_second(case: Case) -> Iterator[Fix]:
    for term in case.suspects()[:2] if case.kind in ("Binder", "Conversion") else []:
        if term.op.startswith(("list_", "array_")) and len(term.operands) == 2:
            first, second = term.operands
            if case.type_of(second).endswith("]") and case.type_of(first)[-1:] not in ("]", ""):
                swapped = {first: second.text, second: first.text}
                yield case.replace_operands(term, swapped, "the list comes first")


def unnest_out_of_place(case: Case) -> Iterator[Fix]:
    if not case.says("UNNEST not supported here|Cannot group on an UNNEST|UNNEST.* (aggregate|GROUP BY)"):
        return
    for term in (each for each in case.suspects("unnest()") if each.operands):
        items = term.operands[0].text
        if case.word(term.first - 1) == "in":
            yield case.replace(term.first - 1, term.last, f"IN {items}")
        if case.clause(term.first, "from"):
            yield Fix(f"unnest in FROM: add `, unnest({items}) AS u(item)` after the table, and write item here")


def field_of_no_struct(case: Case) -> Iterator[Fix]:
    index = case.named_by(r"Cannot extract field '(.+)' from expression")
    if index is None or case.statement.dotted(index)[0] == index:
        return
    first, last = case.statement.dotted(index)
    owner, path = case.span(first, index - 2), case.span(index, last)
    kind = case.type_at(index, owner)
    if kind.endswith("]"):
        each = f"list_transform({owner}, lambda x: x.{path})"
        yield Fix(
            f"{owner} is a list: {each} gives every {path}, "
            f"unnest({owner}).{path} a row for each, and {owner}[1].{path} the first"
        )
    elif kind == "VARCHAR":
        yield case.replace(first, last, f"({owner} ->> {literal('$.' + path)})", "it is VARCHAR")


def alias_without_column_name(case: Case) -> Iterator[Fix]:
    """In `FROM unnest(tags) AS tag`, some versions take `tag` for the whole row, a struct."""
    if case.kind not in ("Binder", "Conversion"):
        return
    for term in (each for each in case.terms if each.op in ("unnest()", "generate_series()", "range()")):
        alias = term.last + 1 + (case.word(term.last + 1) == "as")
        name, sources = case.word(alias), case.clause(term.first, "from")
        is_used = name.isidentifier() and case.words.count(name) > 1 and case.word(alias + 1) != "("
        if alias in sources and is_used and case.says("STRUCT"):
            yield case.replace(term.first, alias, f"{term.text} AS u({case.tokens[alias]})")


RULES = [
    alias_without_column_name,
    json_path,
    json_where_text_is_meant,
    arrow_without_brackets,
    list_comes_second,
    list_as_one_value,
    unnest_of_no_list,
    unnest_out_of_place,
    field_of_no_struct,
]
