"""Which query a token belongs to, and which tables its names can come from."""

from __future__ import annotations

from shim.sql.statement import PIVOT_VERBS, SET_OPERATORS, Statement

CLAUSES = ("from", "where", "group", "having", "window", "qualify", "order", "limit")
_ENDS_FROM = SET_OPERATORS | {"select", "returning", *CLAUSES[1:]}
_KINDS_OF_JOIN = frozenset("left right full inner outer cross natural asof semi anti positional".split())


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
        if depth <= 0 or statement.word(first + (words[first] == "all")) in ("select", "from", "with"):
            return range(first, last + 1)
        depth -= 1


def clauses_around(statement: Statement, index: int) -> dict[str, range]:
    """The tokens of each clause of that SELECT, by its first word, in the order in which they are written."""
    around = query_around(statement, index)
    starts: dict[str, int] = {}
    for at in _outermost(statement, around):
        word = statement.words[at]
        is_whole = word not in ("group", "order") or statement.word(at + 1) == "by"
        if word in ("select", *CLAUSES) and is_whole and statement.word(at - 1) not in ("distinct", "."):
            starts.setdefault(word, at)
    stops = [*list(starts.values())[1:], around.stop]
    return {word: range(start, stop) for (word, start), stop in zip(starts.items(), stops, strict=False)}


def select_in_scope(statement: Statement, index: int, select: str) -> str | None:
    """A query over the FROM clause in which this token is resolved; None if no safe one can be made."""
    sources = sources_at(statement, index)
    query = f"{_with_clause_before(statement, index)} SELECT {select}{f' FROM {sources}' if sources else ''}".strip()
    return None if Statement(query).write_verb or Statement(query).has(*PIVOT_VERBS) else query


def sources_at(statement: Statement, index: int) -> str:
    around = query_around(statement, index)
    level = _outermost(statement, around)
    words = [statement.words[at] for at in level]
    is_in_select = "select" in words and index > level[words.index("select")]
    if words[:1] in (["update"], ["insert"]) and not is_in_select and statement.target:
        return statement.text_of(*statement.target)
    if words[:2] == ["alter", "table"] and len(level) > 2:
        return statement.text_of(*statement.dotted(level[2]))
    start = next(
        (at for at in level[:-1] if statement.words[at] == "from" and statement.word(at - 1) != "distinct"), None
    )
    if start is None:
        return ""
    stop = next((at for at in level if at > start + 1 and statement.words[at] in _ENDS_FROM), around.stop)
    if start < index < stop:
        return _sources_seen_from(statement, [at for at in level if start < at < stop], index)
    return statement.text_of(start + 1, stop - 1)


def _outermost(statement: Statement, tokens: range) -> list[int]:
    return [at for at in tokens if statement.depths[at] == statement.depths[tokens[0]]]


def _sources_seen_from(statement: Statement, level: list[int], index: int) -> str:
    """For an error inside the FROM clause itself: the sources that come before it, without their conditions."""
    sources: list[list[int]] = [[]]
    in_condition = False
    for at in level:
        word = statement.words[at]
        if word in ("join", ",", "on", "using"):
            in_condition = word in ("on", "using")
            sources.append([])
        elif not in_condition and word not in _KINDS_OF_JOIN:
            sources[-1].append(at)
    return ", ".join(statement.text_of(each[0], each[-1]) for each in sources if each and each[-1] < index)


def _with_clause_before(statement: Statement, index: int) -> str:
    words, depths = statement.words, statement.depths
    start = next((at for at, word in enumerate(words) if word == "with" and not depths[at]), index)
    bodies = (at for at in range(start, index) if words[at] == "(" and words[at - 1] in ("as", "materialized"))
    ends = [end for at in bodies if not depths[at] and (end := statement.closing(at)) < index]
    return statement.text_of(start, ends[-1]) if ends else ""
