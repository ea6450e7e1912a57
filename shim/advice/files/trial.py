"""A statement's query with the read as typed, and with a mended one: does a misread reach the answer?

Its words cannot always tell. DuckDB may hand the type of a cast or a set operation to the CSV reader, which then loses
nothing, and no plan shows when it does. And a `*` or a whole structure may end in the result, or in a subquery.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from shim.advice.checks.inside import query_in, view_parts
from shim.advice.files.usage import alias_of
from shim.engine.catalog import Unknowable
from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.engine.namesakes import Resolver
from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.sql.arguments import MacroCall, macro_with
from shim.sql.sources import queries_given, read_by, sources_of
from shim.sql.statement import SET_OPERATORS, Statement
from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.finding import Mend
    from shim.advice.files.usage import Usage
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.sql.sources import Source

CHANGING_VERBS = ("update", "delete", "merge")  # no query shows all that they do
MOST_VIEWS = 5  # one inside the other
_FLOATS = ("DOUBLE", "FLOAT")


def may_be_retyped(column: str, facts: Facts, usage: Usage) -> bool:
    return facts.has(*SET_OPERATORS) or (PUSHES_CASTS_INTO_READERS and usage.selects_cast_of(column))


class Trial:
    def __init__(self, statement: Statement, call: Call, mends: tuple[Mend, ...], probe: Probe) -> None:
        self._probe = probe
        query, mended = _query_of(statement), call.mended(list(mends))
        other = _with_call(Statement(query), call, mended, probe) if query and mended else query
        self._queries = (query, other) if other != query else ()
        self._columns = [{name: str(kind) for name, kind in probe.columns_of(each).items()} for each in self._queries]
        self._can_be_tried = bool(self._columns) and all(self._columns)

    def lacks_column(self, name: str) -> bool | None:
        """Whether only the mended read brings it into the result. None if that cannot be tried."""
        if not self._can_be_tried:
            return None
        typed, mended = ((len(each), str(each).count(name)) for each in self._columns)
        return typed != mended

    def has_same_answer(self, facts: Facts) -> bool | None:
        if not self._can_be_tried:
            return None
        types, mended_types = (list(each.values()) for each in self._columns)
        if types != mended_types:
            return False
        if facts.has(*VOLATILE_FUNCTIONS, "sample", "tablesample"):
            return None
        # A parallel sum varies in its last digits.
        cells = (f"printf('%.12g', #{at})" if kind in _FLOATS else f"#{at}" for at, kind in enumerate(types, 1))
        digest = f"SELECT count(*), sum(hash({', '.join(cells)})) FROM "
        digests = [self._probe.ask(f"{digest}({each}\n)") for each in self._queries]
        return None if None in digests else digests[0] == digests[1]


def _query_of(statement: Statement) -> str:
    if statement.creates == "view":
        return view_parts(statement)[0]
    return "" if statement.write_verb in CHANGING_VERBS else query_in(statement)


def _with_call(query: Statement, call: Call, mended: Call, probe: Probe, depth: int = 0) -> str:
    """With the mended call in the place of each read, and of each view or macro that leads to one."""
    changes: list[tuple[int, int, str]] = []
    for source in sources_of(query):
        if changes and source.at <= changes[-1][1]:
            continue  # among the arguments of a call that is replaced
        read = read_by(query, source, probe.catalog.texts_of) if source.is_call else None
        if call.paths == probe.catalog.located(read.paths if read else [source.path]):
            relation, name = mended.text, source.name if read else os.path.basename(source.path).partition(".")[0]
        elif depth < MOST_VIEWS and len(behind := _queries_behind(query, source, probe)) == 1:
            body, columns = behind[0]
            changed = _with_call(Statement(body), call, mended, probe, depth + 1)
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


def _queries_behind(query: Statement, source: Source, probe: Probe) -> list[tuple[str, list[str]]]:
    """Each that it may stand for, with the names given to its columns."""
    catalog = probe.catalog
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
