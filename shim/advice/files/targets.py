"""A table that is filled straight from a CSV file hands its own types to the reader, so that DuckDB guesses none."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.sql.sources import CSV_READERS, sources_of
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, is_name, unquote

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.engine.catalog import Catalog
    from shim.engine.probe import Probe

_COME_BETWEEN = "where join group order limit offset distinct qualify union except intersect using conflict or".split()


def columns_of_target(target: str, probe: Probe) -> dict[str, str]:
    """For `t` or `t (a, b)`."""
    text = Statement(target)
    opening = text.words.index("(") if "(" in text.words else 0
    listed = text.text_of(opening + 1, len(text.words) - 2) if opening else "*"
    rows = probe.ask(f"DESCRIBE SELECT {listed} FROM {text.text_of(0, opening - 1)}")
    return {row[0]: row[1] for row in rows or ()}


def with_table_types(call: Call, statement: Statement, probe: Probe) -> Call | None:
    """For `INSERT INTO t SELECT a, b FROM file`, with no work between the two. None for any other statement."""
    if statement.verb != "insert" or not statement.target:
        return None
    selected = _plain_selection(statement, probe.catalog, call)
    if selected is None and not PUSHES_CASTS_INTO_READERS:
        return None
    plan = probe.plan_of(statement, probe.facts(statement)) or ""
    if selected is None:
        passed = _passed_straight(plan)
        types = columns_of_target(statement.text_of(*statement.target), probe) if passed else {}
        return call.filling(dict(zip(passed, types.values(), strict=True))) if 0 < len(passed) == len(types) else None
    names = list(probe.columns_of(f"FROM {call.reader()}"))
    if "*" not in selected:
        by_lower = {name.lower(): name for name in names}
        names = [by_lower[name] for name in selected if name in by_lower]
    # Some versions cast afterwards where only some of the table's columns are filled.
    plan = plan.replace('\\"', '"')
    is_cast = any(f"CAST({written} AS " in plan for name in names for written in (name, identifier(name)))
    if is_cast or len(set(names)) < len(names):
        return None

    first, last = statement.target
    if statement.word(last + 1) == "(" and statement.word(last + 2) not in ("select", "from"):
        last = statement.closing(last + 1)
    types = columns_of_target(statement.text_of(first, last), probe)
    if statement.words[last + 1 : last + 3] == ["by", "name"] or not types:
        # A table that an open transaction has made is not to be seen. Text then stands for types that we cannot doubt.
        by_name = {name.lower(): kind for name, kind in types.items()}
        return call.filling({name: by_name.get(name.lower(), "VARCHAR") for name in names})
    return call.filling(dict(zip(names, types.values(), strict=False)))


def projected(details: dict[str, Any]) -> list[str]:
    """The columns that a node of a plan gives."""
    listed = details.get("Projections", [])
    return [listed] if isinstance(listed, str) else listed


def _passed_straight(plan: str) -> list[str]:
    """The reader's columns in the table's order, if they reach it through views and subqueries without a cast."""
    nodes, lists = json.loads(plan)[0]["children"] if plan else [], []
    while len(nodes) == 1 and "Filters" not in (details := nodes[0]["extra_info"]):
        lists.append(projected(details))
        if nodes[0]["name"].startswith("READ_CSV"):
            return lists[0] if all(sorted(each) == sorted(lists[-1]) for each in lists) else []
        nodes = nodes[0]["children"] if nodes[0]["name"] == "PROJECTION" else []
    return []


def _plain_selection(statement: Statement, catalog: Catalog, call: Call) -> list[str] | None:
    """The names, or the `*`, that an INSERT takes from one file. None if it computes, filters or joins."""
    words = statement.words[: statement.words.index("returning") if statement.has("returning") else None]
    if words.count("from") != 1 or any(word in _COME_BETWEEN for word in words):
        return None
    source = words.index("from")
    reads = sources_of(statement)
    if not any(
        each.name in CSV_READERS if each.is_call else catalog.located([each.path]) == call.paths for each in reads
    ):
        return None  # a view or a macro
    if "select" not in words:
        return ["*"]
    start = words.index("select") + 1
    listed = words[start : source if start <= source else None]
    if not all(is_name(word) or word in (",", ".", "*") for word in listed):
        return None
    return [unquote(word) for at, word in enumerate(listed) if listed[at - 1] != "as"]
