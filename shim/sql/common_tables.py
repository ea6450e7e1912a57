"""The names that a WITH defines: which sources mean them, and which are never used."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.sql.sources import is_file_reader, sources_of
from shim.sql.statement import Statement
from shim.sql.tokens import is_name, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.sql.sources import Source


class CommonTable(NamedTuple):
    name: str
    body: range  # the tokens between its brackets
    scope: range  # those among which the name means it


def common_tables(statement: Statement) -> Iterator[CommonTable]:
    words, depths = statement.words, statement.depths
    for start in (at for at, word in enumerate(words) if word == "with"):
        end = next((at for at in range(start, len(words)) if depths[at] < depths[start]), len(words))
        is_recursive = statement.word(start + 1) == "recursive"
        name = start + 1 + is_recursive
        while is_name(statement.word(name) or ".") and statement.word(name + 1) in ("as", "(", "using"):
            before_body = (at for at in range(name, end) if words[at] in ("as", "materialized"))
            opening = next((at + 1 for at in before_body if statement.word(at + 1) == "("), None)
            if opening is None:
                break
            closing = statement.closing(opening)
            scope = range(opening if is_recursive else closing, end)
            yield CommonTable(unquote(words[name]), range(opening + 1, closing), scope)
            name = closing + 2 if statement.word(closing + 1) == "," else len(words)


def with_clause_before(statement: Statement, index: int) -> str:
    """The statement's outermost WITH, with those of its tables that end before a token. Empty if none does."""
    outer = (each for each in common_tables(statement) if each.body and statement.depths[each.body.start - 1] == 0)
    ends = [each.body.stop for each in outer if each.body.stop < index]
    if not ends:
        return ""
    start = next(at for at, word in enumerate(statement.words) if word == "with" and not statement.depths[at])
    return statement.text_of(start, ends[-1])


def meant_by(source: Source, tables: list[CommonTable]) -> CommonTable | None:
    """The innermost of that name."""
    named = (each for each in tables if each.name == source.name and source.at in each.scope and not source.qualifiers)
    return max(named, key=lambda each: each.scope.start, default=None)


def without_unused(statement: Statement) -> Statement:
    """With an empty query in the place of each that nothing reads. The engine does not even bind those."""
    sources = sources_of(statement)
    # A macro or `query` may name one out of our sight.
    calls = {source.name for source in sources if source.is_call} - {"generate_series", "range", "unnest"}
    if statement.writes_inside_with or not all(map(is_file_reader, calls)):
        return statement
    tables, unused = list(common_tables(statement)), list[range]()
    meant = {source.at: meant_by(source, tables) for source in sources}
    for table in sorted(tables, key=lambda each: -each.body.stop):
        is_read = any(
            each is table and all(at not in body for body in (table.body, *unused)) for at, each in meant.items()
        )
        if table.body and not is_read and all(table.body.start not in body for body in unused):
            unused.append(table.body)
    emptied = [(body[0], body[-1], "SELECT 1") for body in unused]
    return Statement(statement.text_with(emptied), statement.start) if unused else statement
