"""Hints for JSON, lists and structs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix, replacement, together
from shim.advice.hints.casts import casting
from shim.advice.hints.conversions import as_list, json_as_text
from shim.advice.hints.operands import MIXERS, MOST_OPERANDS, mismatch
from shim.advice.hints.scopes import clauses_around
from shim.sql.tokens import is_name, literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.hints.expressions import Node

_ARROWS = ("->", "->>")
_EQUALITIES = ("=", "==", "!=", "<>", "in", "not in")
_TAKE_TEXT = (*_EQUALITIES, "like", "ilike", "||", *MIXERS)
_OVER_A_LIST = ("sum()", "avg()", "median()")


def json_where_text_is_meant(case: Case) -> Iterator[Fix]:
    if not case.says("Malformed JSON|json_extract|->|lambda|cast value to numerical"):
        return
    edits, why = [], "text needs ->>, as -> gives JSON"
    for node in case.nodes:
        is_beside_text = node.op in _TAKE_TEXT and any(case.string_in(each) is not None for each in node.operands)
        values = [each for each in node.operands[:MOST_OPERANDS] if is_beside_text and case.type_of(each) == "JSON"]
        if values:
            edits.append(case.replace_operands(node, {each: json_as_text(case, each) for each in values}, why))
        elif (case.word(node.first - 1), case.word(node.last + 1)) == ("case", "when") and case.type_of(node) == "JSON":
            edits.append(case.replace_node(node, json_as_text(case, node), why))
    yield from together(case.text, edits)


def json_key_or_path(case: Case) -> Iterator[Fix]:
    if said := case.says(r'Referenced column "(.+?)"'):
        for owner, key in (node.operands for node in case.nodes if node.op in _ARROWS):
            if unquote(case.text_of(key)) == said[1] and case.type_of(owner):  # or else it is a lambda
                yield case.replace_node(key, literal(said[1]), "a key is a string")
    for node in case.nodes if case.says("JSON path error") else ():
        path = case.string_in(node) or ""
        meant = re.sub(r"^\$(?=\w)", "$.", path).replace("[]", "[*]").replace("\\$", "$").replace("[-1]", "[#-1]")
        if path.startswith("$") and meant != path:
            yield case.replace_node(node, literal(meant))


def arrow_without_brackets(case: Case) -> Iterator[Fix]:
    """An arrow binds more loosely than it looks."""
    if case.failure.kind not in ("Binder", "Conversion"):
        return
    for node in (each for each in case.nodes if each.op in _ARROWS and each.operands[1].op == "cast"):
        key = node.operands[1].operands[0]
        if case.string_in(key) is not None and case.word(key.last + 1) == ":":
            yield case.replace_node(node, f"({case.span(node.first, key.last)}){case.span(key.last + 1, node.last)}")
    if not case.says(r"json_extract|->|lambda|cast value to numerical|to BOOL|Malformed JSON"):
        return
    operations = (node for node in case.nodes if node.op not in (*_ARROWS, "(", "cast") and not node.op.endswith("()"))
    arrows = (each for node in operations for each in node.operands if each.op in _ARROWS)
    keyed = (arrow for arrow in arrows if not is_name(case.word(arrow.last)))  # and so no lambda
    edits = [case.replace_node(arrow, f"({case.text_of(arrow)})", "an arrow binds loosely") for arrow in keyed]
    yield from together(case.text, edits)


def list_as_one_value(case: Case) -> Iterator[Fix]:
    found = mismatch(case)
    for node in [found[0]] if found else casting(case, *_EQUALITIES, "@>", "&&"):
        if not node.operands:
            continue
        items, others = node.operands[0], node.operands[1:]
        if node.op in _EQUALITIES and len(others) == 1 and case.string_in(items) is not None:
            items, others = others[0], (items,)
        kind, text = case.type_of(items), case.text_of(items)
        if kind == "JSON" and node.op == "@>":
            yield case.replace_node(node, f"json_contains({text}, {case.text_of(others[0])})")
        elif kind.startswith("STRUCT") and kind.endswith(")"):
            yield Fix(f"{text} is a {kind[:120]}: name a field, as {text}.{kind[7:].split()[0]}")
        elif kind.endswith("]") and len(others) == 0 and node.op in _OVER_A_LIST:
            yield Fix(f"{text} is a list: list_{node.op[:-2]}({text}) works within each row; unnest({text}) gives rows")
        elif kind.endswith("]"):
            yield from _for_each_item(case, node, text, others)


def _for_each_item(case: Case, node: Node, items: str, others: tuple[Node, ...]) -> Iterator[Fix]:
    why = "it is a list"
    negation = "NOT " if node.op.startswith("not ") or node.op in ("!=", "<>") else ""
    values = list(map(case.text_of, others))
    if braces := re.fullmatch(r"'\{([\w ,-]*)\}'", "".join(values)):
        yield case.replace_node(others[0], f"[{', '.join(literal(each.strip()) for each in braces[1].split(','))}]")
    elif node.op in (*_EQUALITIES, "@>", "&&") and len(values) == 1:
        yield case.replace_node(node, f"{negation}list_contains({items}, {values[0]})", why)
    elif node.op in _EQUALITIES:
        yield case.replace_node(node, f"{negation}list_has_any({items}, [{', '.join(values)}])", why)
    elif node.op.endswith("like"):
        test = f"x {node.op.removeprefix('not ').upper()} {values[0]}"
        matching = f"list_filter({items}, lambda x: {test})"
        whole = (case.string_in(others[0]) or "").strip("%")
        if case.sample(node.first, f"unnest({matching})") == [whole]:
            yield case.replace_node(node, f"{negation}list_contains({items}, {literal(whole)})", why)
        yield case.replace_node(node, f"len({matching}) {'=' if negation else '>'} 0", why)
    elif node.op.endswith("()"):
        each = case.with_operands(node, {node.operands[0]: "x"})
        if case.type_of(node, f"list_transform({items}, lambda x: {each})"):
            yield Fix(f"{items} is a list: list_transform({items}, lambda x: {each}) works on each item")


def unnest_of_no_list(case: Case) -> Iterator[Fix]:
    if not case.says(r"UNNEST\(\) can only be applied|UNNEST requires a single list|'unnest\("):
        return
    for node in (each for each in case.suspects if each.op == "unnest()" and each.operands):
        value = node.operands[0]
        if case.type_of(value).startswith("MAP"):
            yield case.replace_operands(node, {value: f"map_entries({case.text_of(value)})"})
        elif reading := as_list(case, value):
            yield case.replace_operands(node, {value: reading.sql}, reading.why)


def list_comes_second(case: Case) -> Iterator[Fix]:
    for node in case.suspects[:2] if case.failure.kind in ("Binder", "Conversion") else []:
        if node.op.startswith(("list_", "array_")) and len(node.operands) == 2:
            first, second = node.operands
            if case.type_of(second).endswith("]") and case.type_of(first)[-1:] not in ("]", ""):
                swapped = {first: case.text_of(second), second: case.text_of(first)}
                yield case.replace_operands(node, swapped, "the list comes first")


def unnest_out_of_place(case: Case) -> Iterator[Fix]:
    if not case.says("UNNEST not supported here|Cannot group on an UNNEST|UNNEST.* (aggregate|GROUP BY)"):
        return
    for node in (each for each in case.suspects if each.op == "unnest()" and each.operands):
        items = case.text_of(node.operands[0])
        if case.word(node.first - 1) == "in":
            yield case.replace(node.first - 1, node.last, f"IN {items}")
        if "from" in clauses_around(case.statement, node.first):
            yield Fix(f"unnest in FROM: add `, unnest({items}) AS u(item)` after the table, and write item here")


def field_of_no_struct(case: Case) -> Iterator[Fix]:
    said = case.says(r"Cannot extract field '(.+)' from expression")
    index = case.find(said[1]) if said else None
    if not said or index is None or case.word(index - 1) != ".":
        return
    first, last = case.statement.dotted(index)
    if first == index:
        return
    owner, path = case.span(first, index - 2), case.span(index, last)
    kind = str(case.columns(index, f"{owner} AS v").get("v", ""))
    if kind.endswith("]"):
        each = f"list_transform({owner}, lambda x: x.{path})"
        yield Fix(
            f"{owner} is a list: {each} gives every {path}, "
            f"unnest({owner}).{path} a row for each, and {owner}[1].{path} the first"
        )
    elif kind == "VARCHAR":
        yield case.replace(first, last, f"({owner} ->> {literal('$.' + path)})", "it is VARCHAR")


def star_of_nested_struct(case: Case) -> Iterator[Fix]:
    if case.failure.kind == "Parser":
        for found in re.finditer(r"""(?<![\w.])((?:(?:\w+|"_*")\.)+(?:\w+|"_*"))\.\*""", case.code):
            yield replacement(case.text, *found.span(), f"unnest({case.text[slice(*found.span(1))]})")
        for node in (
            each for each in case.nodes if case.words[each.last + 1 : each.last + 3] == [".", "*"] and each.op
        ):
            yield case.replace(node.first, node.last + 2, f"unnest({case.text_of(node.bare)})")


def alias_without_column_name(case: Case) -> Iterator[Fix]:
    """In `FROM unnest(tags) AS tag`, some versions take `tag` for the whole row, a struct."""
    if case.failure.kind not in ("Binder", "Conversion"):
        return
    for node in (each for each in case.nodes if each.op in ("unnest()", "generate_series()", "range()")):
        alias = node.last + 1 + (case.word(node.last + 1) == "as")
        name, sources = case.word(alias), clauses_around(case.statement, node.first).get("from", ())
        is_used = name.isidentifier() and case.words.count(name) > 1 and case.word(alias + 1) != "("
        if alias in sources and is_used and case.says("STRUCT"):
            yield case.replace(node.first, alias, f"{case.text_of(node)} AS u({case.tokens[alias]})")


RULES = [
    star_of_nested_struct,
    alias_without_column_name,
    json_key_or_path,
    json_where_text_is_meant,
    arrow_without_brackets,
    list_comes_second,
    list_as_one_value,
    unnest_of_no_list,
    unnest_out_of_place,
    field_of_no_struct,
]
