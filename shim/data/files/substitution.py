"""A statement's query with a fixed read in the place of the one that was typed, to be compared with it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from shim.engine.catalog import Unknowable
from shim.engine.namesakes import Resolver
from shim.query.inner_query import query_in, view_parts
from shim.sql.arguments import MacroCall, macro_with
from shim.sql.sources import alias_of, queries_given, read_by, sources_of
from shim.sql.statement import Statement
from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.engine.catalog import Catalog
    from shim.sql.sources import Source

MOST_VIEWS = 5  # one inside the other


def query_of(statement: Statement) -> Statement | None:
    """The query whose rows it shows or stores. No query shows all that an UPDATE, a DELETE or a MERGE does."""
    if statement.write_verb in ("update", "delete", "merge"):
        return None
    query = view_parts(statement)[0] if statement.creates == "view" else query_in(statement)
    return Statement(query) if query else None


def with_read(query: Statement, read: FileRead, fixed: FileRead, catalog: Catalog, depth: int = 0) -> str:
    """Each view or macro that leads to the read is written out."""
    changes: list[tuple[int, int, str]] = []
    for source in sources_of(query):
        if changes and source.at <= changes[-1][1]:
            continue  # among the arguments of a call that is replaced
        file = read_by(query, source, catalog.texts_of) if source.is_call else None
        if read.paths == catalog.located(file.paths if file else [source.path]):
            relation, name = fixed.text, source.name if file else os.path.basename(source.path).partition(".")[0]
        elif depth < MOST_VIEWS and len(behind := _queries_behind(query, source, catalog)) == 1:
            body, columns = behind[0]
            changed = with_read(Statement(body), read, fixed, catalog, depth + 1)
            if changed == body:
                continue
            renaming = f" AS v({', '.join(map(identifier, columns))})" if columns else ""
            relation, name = f"(FROM ({changed}\n){renaming})", source.name
        else:
            continue
        alias = "" if alias_of(query, source) else f" AS {identifier(name)}"
        first, last = query.dotted(source.at)[0], query.closing(source.at + 1) if source.is_call else source.at
        changes.append((first, last, relation + alias))
    return query.text_with(changes)


def _queries_behind(query: Statement, source: Source, catalog: Catalog) -> list[tuple[str, list[str]]]:
    """Each that it may stand for, with the names given to its columns."""
    try:
        if not source.is_call:
            return list(map(view_parts, Resolver(catalog).views(query, source))) if catalog.views(source.name) else []
        if not catalog.macros(source.name, if_known=True):
            return [(text, []) for text in queries_given(query, source, catalog.texts_of)]
        call = MacroCall(query, source.at, is_source=True)
        macros = [macro_with(each, call.arguments) for each in Resolver(catalog).macros(query, call)]
    except Unknowable:
        return []
    return [(view_parts(each)[0].removeprefix("TABLE "), []) for each in macros]
