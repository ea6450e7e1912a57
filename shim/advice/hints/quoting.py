"""Hints for quotes: those of other databases, those that a shell has escaped, and those that are missing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.engine.versions import TAKES_BACKTICKS
from shim.sql.edits import edited
from shim.sql.tokens import identifier, literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case

_SHELL_KEPT = "the shell kept the backslash"


def escapes(case: Case) -> Iterator[Fix]:
    for meant in ("!=", *'!"$*`'):
        came = "\\" + meant
        if came in case.code or (meant == "$" and "'\\$" in case.text and case.says("(?i)json|path")):
            yield Fix(f"use {meant} instead of {came}", case.text.replace(came, meant), _SHELL_KEPT)
    if "\\n" in case.code:
        yield Fix("use a space or a real line break instead of \\n", case.text.replace("\\n", " "))
    if case.kind == "Parser" and "\\'" in case.text:
        is_outside = case.code[case.text.index("\\'")] == "\\"
        meant, why = ("'", _SHELL_KEPT) if is_outside else ("''", "inside a string")
        yield Fix(f"use {meant} instead of \\'", case.text.replace("\\'", meant), why)
    if any(quote in case.code for quote in "‘’“”"):
        yield Fix("use straight quotes instead of curly ones", case.text.translate(str.maketrans("‘’“”", "''\"\"")))


def apostrophe(case: Case) -> Iterator[Fix]:
    if case.kind != "Parser":
        return
    for found in re.finditer(r"(?<![\w'])'[^'\n]*?\b(\w+)'(\w+)[^'\n]*'(?!\w)", case.text):
        if case.code[found.start()] == "'" and case.code[found.start(2)] != "_":
            yield case.replace_span(found.start(1), found.end(2), f"{found[1]}''{found[2]}", "inside a string")
    if case.says("unterminated (quoted )?string"):
        yield Fix("a string lacks its closing quote; inside a string, ' is written ''")


def bare_pattern(case: Case) -> Iterator[Fix]:
    """The `/*` in `data/*.csv` starts a comment."""
    found = re.search(r"(?<=[\s(])[\w./~-]*/\*[\w./*-]*\.[a-z]+", case.text)
    if found and case.kind == "Parser" and case.code[found.start()] == found[0][0] != "_":
        yield case.replace_span(*found.span(), literal(found[0]), "a path is a string")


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
    if "[" in case.words and case.kind in ("Parser", "Binder", "Catalog"):
        names = re.finditer(r"""(?<![\w)\]"'])\[[^\W\d][^\[\]',]*\]""", case.code)
        spans = [name.span() for name in names]
        is_at_fault = any(start <= (case.failure.position or 0) <= end for start, end in spans)
        if spans and (case.kind == "Parser" or is_at_fault or "[]" in case.message):
            yield _requoted(case, spans, "use double quotes instead of [brackets], which make a list")


def _requoted(case: Case, spans: list[tuple[int, int]], hint: str) -> Fix:
    edits = [(start, end, identifier(case.text[start + 1 : end - 1])) for start, end in spans]
    return Fix(hint, edited(case.text, edits))


def name_in_single_quotes(case: Case) -> Iterator[Fix]:
    """As in `sum('Unit Price')`."""
    if not case.says("STRING_LITERAL|Could not convert string|field format|non-integer literal|\\(VARCHAR\\)"):
        return
    why = "single quotes make text"
    for term in case.suspects()[:2]:
        for operand in (each for each in term.operands if case.word(each.last + 1) != "," or term.op == "round()"):
            if (name := operand.string) and name in case.columns(operand.first):
                yield case.replace_term(term, term.text_with({operand: identifier(name)}), why)
    if case.at is not None and case.says("non-integer literal") and case.tokens[case.at][0] == "'":
        yield case.replace(case.at, case.at, identifier(unquote(case.tokens[case.at])), why)


RULES = [escapes, apostrophe, bare_pattern, other_quotes, name_in_single_quotes]
