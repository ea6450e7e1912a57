"""The query inside a statement. The engine gives a tree only for a SELECT."""

from __future__ import annotations

from shim.sql.tokens import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.statement import Statement

_STARTS_A_QUERY = ("select", "from", "with", "table")


def query_in(statement: Statement) -> str:
    """Empty if there is none. For an UPDATE or a DELETE, a count of the rows that it takes."""
    if statement.is_query:
        return "" if statement.verb in ("call", "describe", "desc", "show") else statement.text
    if statement.writes_inside_with:
        return ""
    if statement.verb == "copy":
        return _between(statement, 2, statement.closing(1)) if statement.word(1) == "(" else ""
    if not statement.target:
        return ""
    if statement.creates == "table":
        start = _find(statement, statement.target[1] + 1, "as") + 1
        has_no_data = statement.words[-2:] == ["no", "data"]
        return "" if has_no_data else _between(statement, start, len(statement.words))
    if statement.write_verb == "insert":
        return inserted_rows(statement) if statement.has("select", "from", "table") else ""
    if statement.write_verb in ("update", "delete"):
        return _rows_taken(statement, statement.target)
    return ""


def view_parts(definition: Statement) -> tuple[str, list[str]]:
    """A view's query, and the names that it gives to the columns."""
    keyword = _find(definition, 0, "as")
    names = [unquote(definition.tokens[at]) for at in range(keyword) if definition.depths[at]]
    return _between(definition, keyword + 1, len(definition.words)), names[::2]


def inserted_rows(statement: Statement) -> str:
    """The query or the VALUES of an INSERT."""
    target = statement.target
    assert target
    words, start = statement.words, target[1] + 1
    while start < len(words) and words[start] not in (*_STARTS_A_QUERY, "values"):
        if words[start] == "(" and statement.word(start + 1) in (*_STARTS_A_QUERY, "("):
            break
        start = statement.closing(start) + 1 if words[start] == "(" else start + 1
    if not statement.word(start) or statement.word(start - 1) == "default":
        return ""
    end = _find(statement, start, "returning")
    conflicts = [at for at in range(start, end) if words[at] == "on" and statement.word(at + 1) == "conflict"]
    query = _between(statement, start, min([end, *conflicts]))
    common = _with_clause(statement, target)
    return f"{common} FROM ({query}\n)" if common else query


def _rows_taken(statement: Statement, target: tuple[int, int]) -> str:
    first = target[0]
    where = _find(statement, first, "where")
    end = _find(statement, first, "returning")
    if where >= end:
        return ""
    is_update = statement.write_verb == "update"
    others = min(_find(statement, first, "from" if is_update else "using"), where)
    while is_update and others < where and statement.words[others - 1] == "distinct":
        others = min(_find(statement, others + 1, "from"), where)
    tables = [
        _between(statement, first, _find(statement, first, "set") if is_update else others),
        _between(statement, others + 1, where),
    ]
    sources = ", ".join(filter(None, tables))
    return (
        f"{_with_clause(statement, target)} SELECT count(*) FROM {sources} {_between(statement, where, end)}".lstrip()
    )


def _with_clause(statement: Statement, target: tuple[int, int]) -> str:
    if statement.verb != "with":
        return ""
    return _between(statement, 0, max(at for at in range(target[0]) if statement.words[at] == statement.write_verb))


def _find(statement: Statement, start: int, keyword: str) -> int:
    """Where it next stands outside brackets; the end if it does not."""
    words = statement.words
    found = (at for at in range(start, len(words)) if words[at] == keyword and not statement.depths[at])
    return next((at for at in found if words[at - 1] != "."), len(words))


def _between(statement: Statement, start: int, end: int) -> str:
    return statement.text_of(start, end - 1) if start < end else ""
