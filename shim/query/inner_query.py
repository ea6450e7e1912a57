"""The query inside a statement. The engine gives a tree only for a SELECT."""

from __future__ import annotations

from itertools import pairwise

from shim.sql.clauses import next_clause, text_between
from shim.sql.common_tables import with_clause_before
from shim.sql.statement import RESHAPING_VERBS, Statement
from shim.sql.tokens import list_items, unquote

_STARTS_A_QUERY = ("select", "from", "with", "table")


def query_in(statement: Statement) -> str:
    """Empty if there is none. For an UPDATE or a DELETE, the rows that it takes; for a MERGE, those that it brings."""
    query = _query_as_typed(statement)
    if query and statement.has(*RESHAPING_VERBS):
        return _before_reshaping(Statement(query)) or query
    return query


def _query_as_typed(statement: Statement) -> str:
    if statement.is_query:
        return "" if statement.verb in ("call", "describe", "desc", "show") else statement.text
    if statement.writes_inside_with:
        return ""
    if statement.verb == "copy":
        return text_between(statement, 2, statement.closing(1)) if statement.word(1) == "(" else ""
    if not statement.target:
        return ""
    if statement.creates == "table":
        start = next_clause(statement, statement.target[1] + 1, "as") + 1
        has_no_data = statement.words[-2:] == ["no", "data"]
        return "" if has_no_data else text_between(statement, start, len(statement.words))
    if statement.write_verb == "insert":
        return inserted_rows(statement) if statement.has("select", "from", "table") else ""
    if statement.write_verb in ("update", "delete"):
        return _rows_taken(statement, statement.target)
    return _rows_merged(statement, statement.target) if statement.write_verb == "merge" else ""


def _before_reshaping(query: Statement) -> str:
    """The rows or the groups of which a PIVOT, an UNPIVOT or a SUMMARIZE makes its table. Empty for other queries."""
    verb = next_clause(query, 0, *RESHAPING_VERBS)
    if verb > next_clause(query, 0, "select", "from") or not query.word(verb):
        return ""
    common = text_between(query, 0, verb)
    if query.words[verb] == "summarize":
        is_query = query.word(verb + 1) in (*_STARTS_A_QUERY, "(")
        return f"{common} {text_between(query, verb + 1, len(query.words))}" if is_query else ""
    end = next_clause(query, verb, "order", "limit")
    on, using, group = (min(next_clause(query, verb, word), end) for word in ("on", "using", "group"))
    source = text_between(query, verb + 1, min(on, using, group))
    # Without GROUP BY every other column is a group, and an IN list leaves rows out.
    if not on < using < group < end or "in" in query.words[on:using]:
        return f"{common} FROM {source}"
    keys = f"{text_between(query, group + 2, end).rstrip(',')}, {text_between(query, on + 1, using)}".rstrip(",")
    return f"{common} SELECT {keys}, {text_between(query, using + 1, group)} FROM {source} GROUP BY ALL"


def view_parts(definition: Statement) -> tuple[str, list[str]]:
    """A view's query, and the names that it gives to the columns."""
    keyword = next_clause(definition, 0, "as")
    names = [unquote(definition.tokens[at]) for at in range(keyword) if definition.depths[at]]
    end = len(definition.words) - (definition.words[-1] == ";")  # as the catalog gives it
    return text_between(definition, keyword + 1, end), names[::2]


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
    end = next_clause(statement, start, "returning")
    conflicts = [at for at in range(start, end) if words[at] == "on" and statement.word(at + 1) == "conflict"]
    query = text_between(statement, start, min([end, *conflicts]))
    common = _with_clause(statement, target)
    return f"{common} FROM ({query}\n)" if common else query


def _rows_taken(statement: Statement, target: tuple[int, int]) -> str:
    """A count of them, or the new values that come from other tables."""
    first = target[0]
    end = next_clause(statement, first, "returning")
    where = min(next_clause(statement, first, "where"), end)
    is_update = statement.write_verb == "update"
    others = min(next_clause(statement, first, "from" if is_update else "using"), where)
    assignments = next_clause(statement, first, "set") if is_update else others
    values = _new_values(statement, assignments + 1, others, only_subqueries=others == where)
    if where == end and not values:
        return ""
    sources = ", ".join(
        filter(None, [text_between(statement, first, assignments), text_between(statement, others + 1, where)])
    )
    query = f"SELECT {', '.join(values) or 'count(*)'} FROM {sources} {text_between(statement, where, end)}"
    return f"{_with_clause(statement, target)} {query}".strip()


def _rows_merged(statement: Statement, target: tuple[int, int]) -> str:
    """The source's rows, with the values that they set where every match is updated alike."""
    words, common = statement.words, _with_clause(statement, target)
    using = next_clause(statement, target[1], "using")
    condition = next_clause(statement, using + 1, "on", "using")
    source = text_between(statement, using + 1, condition)
    end = next_clause(statement, condition, "returning")
    clauses = [at for at in range(condition, end) if words[at] == "when" and "matched" in words[at + 1 : at + 3]]
    matched = [(at, stop) for at, stop in pairwise([*clauses, end]) if words[at + 1] == "matched"]
    if len(matched) != 1 or words[matched[0][0] + 2 :][:3] != ["then", "update", "set"]:
        return f"{common} FROM {source}"
    values = _new_values(statement, matched[0][0] + 5, matched[0][1], only_subqueries=False)
    on = text_between(statement, condition, clauses[0])
    join = f"{text_between(statement, target[0], using)} RIGHT JOIN {source} {on}"
    return f"{common} SELECT {', '.join(values) or 1} FROM {join}"


def _new_values(statement: Statement, start: int, end: int, *, only_subqueries: bool) -> list[str]:
    values = []
    for item in list_items(statement.tokens[start:end]):
        first, stop = next_clause(statement, start + item.start, "=") + 1, start + item.stop
        words = statement.words[first:stop]
        if words and "default" not in words and ("select" in words or not only_subqueries):
            values.append(text_between(statement, first, stop))
    return values


def _with_clause(statement: Statement, target: tuple[int, int]) -> str:
    return with_clause_before(statement, target[0]) if statement.verb == "with" else ""
