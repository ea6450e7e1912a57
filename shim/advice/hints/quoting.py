"""Hints for quotes: those of other databases, those that a shell has escaped, and those that are missing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix, replacement
from shim.advice.hints.columns import MISSING_COLUMN
from shim.engine.versions import TAKES_BACKTICKS
from shim.sql.tokens import identifier, literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

_SHELL_KEPT = "the shell kept the backslash"


def escapes(case: Case) -> Iterator[Fix]:
    for meant in '!"$*`':
        came = "\\" + meant
        is_at_fault = came in case.code or (came == "\\$" and "'\\$" in case.text and case.says("(?i)json|path"))
        if is_at_fault:
            at = case.text.index(came)
            rest = "=" * case.text.startswith("\\!=", at)
            yield Fix(
                f"use {meant}{rest} instead of {came}{rest}", case.text.replace(came, meant), at, at, why=_SHELL_KEPT
            )
    if "\\n" in case.code:
        at = case.code.index("\\n")
        yield Fix("use a space or a real line break instead of \\n", case.text.replace("\\n", " "), at, at)
    if case.failure.kind == "Parser" and "\\'" in case.text:
        at = case.text.index("\\'")
        is_outside = case.code[at] == "\\"
        meant, why = ("'", _SHELL_KEPT) if is_outside else ("''", "inside a string")
        yield Fix(f"use {meant} instead of \\'", case.text.replace("\\'", meant), at, at, why=why)
    if curly := re.search("[‘’“”]", case.code):
        straight = case.text.translate(str.maketrans("‘’“”", "''\"\""))
        yield Fix("use straight quotes instead of curly ones", straight, curly.start(), curly.start())


def apostrophe(case: Case) -> Iterator[Fix]:
    if case.failure.kind != "Parser":
        return
    for found in re.finditer(r"(?<![\w'])'[^'\n]*?\b(\w+)'(\w+)[^'\n]*'(?!\w)", case.text):
        if case.code[found.start()] == "'" and case.code[found.start(2)] != "_":
            yield replacement(case.text, found.start(1), found.end(2), f"{found[1]}''{found[2]}", "inside a string")
    if case.says("unterminated (quoted )?string"):
        yield Fix("a string lacks its closing quote; inside a string, ' is written ''")


def bare_pattern(case: Case) -> Iterator[Fix]:
    """The `/*` in `data/*.csv` starts a comment."""
    found = re.search(r"(?<=[\s(])[\w./~-]*/\*[\w./*-]*\.[a-z]+", case.text)
    if found and case.failure.kind == "Parser" and case.code[found.start()] == found[0][0] != "_":
        yield replacement(case.text, *found.span(), literal(found[0]), "a path is a string")


def other_quotes(case: Case) -> Iterator[Fix]:
    ticked = [at for at, token in enumerate(case.tokens) if len(token) > 2 and token[0] == "`"]
    for at in ticked:
        inside = case.tokens[at][1:-1]
        if case.word(at - 1) == "." and case.word(at - 2) in ("parquet", "csv", "json"):  # Spark names a file so
            yield case.replace(at - 2, at, literal(inside))
        elif re.fullmatch(r"\w+(\.\w+)+", inside):  # BigQuery quotes a whole path
            yield case.replace_all(at, at, inside)
    if ticked and not TAKES_BACKTICKS:
        yield _requoted(case, [case.spans[at] for at in ticked], "use double quotes instead of backticks")
    if case.failure.kind in ("Parser", "Binder", "Catalog"):
        names = re.finditer(r"""(?<![\w)\]"'])\[[^\W\d][^\[\]',]*\]""", case.code)
        spans = [name.span() for name in names]
        is_at_fault = any(start <= (case.failure.position or 0) <= end for start, end in spans)
        if spans and (case.failure.kind == "Parser" or is_at_fault or "[]" in case.message):
            yield _requoted(case, spans, "use double quotes instead of [brackets], which make a list")


def _requoted(case: Case, spans: list[tuple[int, int]], hint: str) -> Fix:
    text = case.text
    for start, end in reversed(spans):
        text = text[:start] + identifier(text[start + 1 : end - 1]) + text[end:]
    return Fix(hint, text, spans[0][0], spans[0][0])


def name_that_needs_quotes(case: Case) -> Iterator[Fix]:
    """A column called `http.status`, `Order ID` or `order`, typed bare."""
    if case.at is None or not (case.failure.kind in ("Parser", "Catalog") or case.says(MISSING_COLUMN)):
        return
    near = range(max(case.at - 3, 0), case.at + 1)
    for name in sorted(case.columns(case.at), key=len, reverse=True):
        for first in reversed(near) if case.quote(name) != name else ():
            last = case.token_at(case.spans[first][0] + len(name) - 1)
            if case.span(first, last).lower() == name.lower() and last >= case.at - 1:
                if first < last:
                    yield case.replace_all(first, last, identifier(name))
                else:  # a keyword, which elsewhere in the statement may be just that
                    yield case.replace(first, last, identifier(name), "a keyword")


def name_in_single_quotes(case: Case) -> Iterator[Fix]:
    """As in `sum('Unit Price')`."""
    if not case.says("STRING_LITERAL|Could not convert string|field format|non-integer literal|\\(VARCHAR\\)"):
        return
    why = "single quotes make text"
    for node in case.suspects[:2]:
        for operand in (each for each in node.operands if case.word(each.last + 1) != "," or node.op == "round()"):
            if (name := case.string_in(operand)) and name in case.columns(operand.first):
                yield case.replace_node(node, case.with_operands(node, {operand: identifier(name)}), why)
    if case.at is not None and case.says("non-integer literal") and case.tokens[case.at][0] == "'":
        yield case.replace(case.at, case.at, identifier(unquote(case.tokens[case.at])), why)


RULES = [escapes, apostrophe, bare_pattern, other_quotes, name_that_needs_quotes, name_in_single_quotes]
