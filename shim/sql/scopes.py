"""Which tables the names at one place of a statement can come from. It also works on broken SQL."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from shim.sql.clauses import AFTER_SELECT, clauses_in, outermost, query_around, text_between
from shim.sql.tokens import identifier, is_name, unquote

if TYPE_CHECKING:
    from shim.sql.statement import Statement

_KINDS_OF_JOIN = frozenset("left right full inner outer cross natural asof semi anti positional".split())


def from_clause_at(statement: Statement, index: int) -> str:
    """What follows FROM in a query that sees what this token sees. Empty if it sees no table."""
    tokens = _source_tokens(statement, index)
    if index in tokens:
        return ", ".join(text for _, text in sources_at(statement, index))
    return text_between(statement, tokens.start, tokens.stop)


def sources_at(statement: Statement, index: int) -> list[tuple[str, str]]:
    """Each source that this token sees: the name that qualifies its columns, and its text without a condition."""
    tokens = _source_tokens(statement, index)
    sources: list[list[int]] = [[]]
    in_condition = False
    for at in outermost(statement, tokens):
        word = statement.words[at]
        if word in ("join", ",", "on", "using"):
            in_condition = word in ("on", "using")
            sources.append([])
        elif not in_condition and word not in _KINDS_OF_JOIN:
            sources[-1].append(at)
    seen = [each for each in sources if each and (index not in tokens or each[-1] < index)]
    return [(_name_of(statement, each), statement.text_of(each[0], each[-1])) for each in seen]


def _source_tokens(statement: Statement, index: int) -> range:
    around = query_around(statement, index)
    clauses = clauses_in(statement, around, ("select", "returning", *AFTER_SELECT))
    is_in_select = "select" in clauses and index > clauses["select"].start
    target = (
        statement.dotted(2) if statement.words[:2] == ["alter", "table"] and statement.word(2) else statement.target
    )
    if statement.words[around.start] in ("update", "insert", "alter") and target and not is_in_select:
        return range(target[0], target[1] + 1)
    return clauses.get("from", range(0))[1:]


def _name_of(statement: Statement, source: list[int]) -> str:
    """Its alias, its table's name or its file's stem. Empty if it has none of these."""
    names = [statement.tokens[at] for at in source if statement.words[at] not in ("(", ")")]
    if names and is_name(names[-1]):
        return names[-1]
    if len(names) == 1 and names[0].startswith("'"):
        stem = os.path.basename(unquote(names[0])).partition(".")[0]
        return stem if stem.isidentifier() else identifier(stem)
    return ""
