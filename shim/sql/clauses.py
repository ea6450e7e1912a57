"""Where the clauses of a statement start and end. All of it also works on broken SQL."""

from __future__ import annotations

from shim.sql.statement import SET_OPERATORS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from shim.sql.statement import Statement

AFTER_SELECT = ("from", "where", "group", "having", "window", "qualify", "order", "limit")


def starts_clause(statement: Statement, at: int) -> bool:
    """False for a keyword that is a name there, or part of IS DISTINCT FROM or WITHIN GROUP."""
    word = statement.words[at]
    if word == "from" and statement.word(at - 1) == "distinct":
        return statement.word(at - 2) not in ("is", "not")
    if word in ("group", "order"):
        return statement.word(at + 1) == "by"
    return statement.may_be_keyword(at)


def next_clause(statement: Statement, start: int, *keywords: str) -> int:
    """The next token that starts one of these clauses, inside the same brackets; their end if there is none."""
    words, depths = statement.words, statement.depths
    for at in range(start, len(words)):
        if depths[at] < depths[start]:
            return at
        if depths[at] == depths[start] and words[at] in keywords and starts_clause(statement, at):
            return at
    return len(words)


def outermost(statement: Statement, tokens: range) -> list[int]:
    """Those of these tokens that are not in brackets among them."""
    return [at for at in tokens if statement.depths[at] == statement.depths[tokens[0]]]


def query_around(statement: Statement, index: int) -> range:
    """The tokens of the innermost SELECT that holds this token."""
    depths, words = statement.depths, statement.words
    depth = depths[index]

    def is_inside(at: int) -> bool:
        return depths[at] > depth or (depths[at] == depth and words[at] not in SET_OPERATORS)

    while True:
        first = last = index
        while first > 0 and is_inside(first - 1):
            first -= 1
        while last + 1 < len(words) and is_inside(last + 1):
            last += 1
        verb = statement.word(first + 1) if words[first] == "all" else words[first]
        if depth <= 0 or verb in ("select", "from", "with"):
            return range(first, last + 1)
        depth -= 1


def clauses_in(
    statement: Statement, tokens: range, keywords: Collection[str] = ("select", *AFTER_SELECT)
) -> dict[str, range]:
    """The tokens of each clause by its first word, which they include, in the order in which they are written."""
    starts: dict[str, int] = {}
    for at in outermost(statement, tokens):
        if statement.words[at] in keywords and starts_clause(statement, at):
            starts.setdefault(statement.words[at], at)
    stops = [*list(starts.values())[1:], tokens.stop]
    return {word: range(start, stop) for (word, start), stop in zip(starts.items(), stops, strict=False)}


def clauses_around(statement: Statement, index: int) -> dict[str, range]:
    """The clauses of the innermost SELECT that holds this token."""
    return clauses_in(statement, query_around(statement, index))


def text_between(statement: Statement, start: int, stop: int) -> str:
    """The text from one token up to another, which is left out."""
    return statement.text_of(start, stop - 1) if start < stop else ""
