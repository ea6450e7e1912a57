"""A table that is filled straight from a CSV file hands its own types to the reader, so that DuckDB guesses none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.files.read import CSV
from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.sql.tokens import is_name, unquote

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.data.files.usage import Usage
    from shim.engine.probe import Probe
    from shim.render.plans import Node
    from shim.sql.statement import Statement


def columns_of_target(statement: Statement, probe: Probe) -> dict[str, str]:
    """Those that an INSERT or a COPY fills, with their types."""
    assert statement.target
    first, last = statement.target
    # A question does not see the table that an open transaction has made, but the catalog does.
    types = probe.columns_of(f"FROM {statement.text_of(first, last)}", vetted=True) if probe.sees_schema else {}
    types = {name: str(kind) for name, kind in (types or probe.catalog.columns(statement.target_name) or {}).items()}
    if statement.word(last + 1) != "(" or statement.word(last + 2) in ("select", "from", "with"):
        return types
    by_lower = {name.lower(): name for name in types}
    listed = (by_lower.get(unquote(word)) for word in statement.words[last + 2 : statement.closing(last + 1) : 2])
    return {name: types[name] for name in listed if name}


def with_table_types(read: FileRead, usage: Usage) -> FileRead:
    """For an INSERT, with the types of those columns that reach the table with no cast or other work in between."""
    statement, probe = usage.statement, usage.probe
    if statement.write_verb != "insert" or not statement.target or read.format != CSV or not usage.plan:
        return read
    from shim.data.files.substitution import query_of

    query, scan = query_of(statement), _scan_passed_on(usage.plan)
    if not query or not scan or not (PUSHES_CASTS_INTO_READERS or _only_lists_columns(query, usage)):
        return read
    own, given = probe.columns_of(f"FROM {read.reader()}", vetted=True), probe.columns_of(query.text)
    target = columns_of_target(statement, probe)
    if statement.words[statement.target[1] + 1 :][:2] == ["by", "name"]:
        by_lower = {name.lower(): kind for name, kind in target.items()}
        target = {name: by_lower.get(name.lower(), "") for name in given}
    scanned = [*scan.details.get("Projections", "").splitlines(), *[""] * len(given)]
    types = {}
    for (name, kind), in_its_place, wanted in zip(given.items(), scanned, target.values(), strict=False):
        # A plan shows an alias in the place of its expression, but a cast there has changed the type.
        column = name if name in own else in_its_place
        if wanted and column in own and own[column] == kind:
            types[column] = wanted
    return read.replaced(table_types=types) if types else read


def _only_lists_columns(query: Statement, usage: Usage) -> bool:
    """Before 2.0, nothing else hands types on, and a plan shows a column's name in the place of its cast."""
    listed = query.words[1 : query.words.index("from")] if query.verb == "select" and query.has("from") else []
    names = [word for word in listed if is_name(word) and word != "as"]
    is_plain = all(is_name(word) or word in (",", ".", "*") for word in listed)
    return is_plain and len(set(names)) == len(names) and len(usage.facts.texts) == query.words.count("from") == 1


def _scan_passed_on(node: Node) -> Node | None:
    while len(node.children) == 1 and node.name.endswith(("INSERT", "PROJECTION")):
        if "(" in node.details.get("Projections", ""):
            return None
        node = node.children[0]
    return node if node.name.startswith("READ_CSV") and not node.details.get("Filters") else None
