"""The engine's parse tree, as JSON: its shapes on each version, and the way back to SQL."""

from __future__ import annotations

import json
import os
import re
from typing import TYPE_CHECKING, Any

from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.advice.checks.data import Data

Node = dict[str, Any]

MOST_INLINED = 100  # a chain of common table expressions that each read the last one twice doubles at every step
_HOLE = f"hole{os.urandom(6).hex()}_"


class Unreadable(Exception):
    """The query is of a kind, or a size, that the checks leave alone."""


def parse(query: str, data: Data) -> Node:
    rows = data.ask_parser(f"SELECT json_serialize_sql({literal(query)})")
    statements = json.loads(rows[0][0]).get("statements", []) if rows else []
    if len(statements) != 1:
        raise Unreadable
    node: Node = statements[0]["node"]
    return node


def unparse(node: Node, data: Data, edit: Callable[[Node], Node | str]) -> str:
    """The SQL of a query. `edit` is asked about each node, and gives a node or SQL to stand in its place."""
    fillings: list[str] = []

    def copy(value: Any) -> Any:
        if isinstance(value, list):
            return [copy(item) for item in value]
        if not isinstance(value, dict):
            return value
        edited = edit(value)
        if isinstance(edited, dict):
            return {key: copy(item) if item else item for key, item in edited.items()}
        name = f"{_HOLE}{len(fillings)}"
        is_expression = "class" in value
        fillings.append(f"({edited})" if is_expression else edited)
        return column_node(name, value.get("alias", "")) if is_expression else table_node(name)

    document = json.dumps({"error": False, "statements": [{"node": copy(node)}]})
    rows = data.ask_parser(f"SELECT json_deserialize_sql({literal(document)})")
    if not rows:
        raise Unreadable
    return re.sub(rf"{_HOLE}(\d+)", lambda hole: fillings[int(hole[1])], rows[0][0])


def column_node(name: str, alias: str = "") -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": alias, "column_names": [name]}


def table_node(name: str) -> Node:
    return {"type": "BASE_TABLE", "table_name": name, "qualified_name": {"path": [name]}}


def select_node(item: Node | None = None, source: Node | None = None, where: Node | None = None) -> Node:
    return {
        "type": "SELECT_NODE",
        "cte_map": {"map": []},
        "select_list": [item or {"class": "STAR", "type": "STAR", "exclude_list": [], "columns": False}],
        "from_table": source or {"type": "EMPTY"},
        "where_clause": where,
        "aggregate_handling": "STANDARD_HANDLING",
    }


def arguments(node: Node) -> list[Node]:
    return node.get("children") or [argument["expression"] for argument in node.get("arguments") or ()]


def branches(node: Node) -> list[Node]:
    return node.get("children") or [node["left"], node["right"]]


def table_path(node: Node) -> list[str]:
    parts = (node.get("catalog_name"), node.get("schema_name"), node["table_name"])
    return node.get("qualified_name", {}).get("path") or [part for part in parts if part]


def constant(node: Node) -> tuple[str | None, bool]:
    """Its value as text, and whether it is a string."""
    if "literal" in node:
        kind = node["literal"]["kind"]
        return None if kind == "NULL_LITERAL" else node["literal"].get("text", ""), kind == "STRING"
    value = node["value"]
    if value["is_null"]:
        return None, False
    number, scale = value["value"], (value["type"].get("type_info") or {}).get("scale")
    if scale and isinstance(number, int):
        number /= 10**scale
    return str(number), value["type"]["id"] == "VARCHAR"


def cast_type(node: Node) -> str:
    """The type's name. A DECIMAL has its digits too, unless they are those of a bare one."""
    described = node.get("cast_type") or {}
    details = described.get("type_info") or {}
    digits: list[object]
    if written := node.get("type_expr") or details.get("expr"):
        name, digits = written["type_name"].upper(), [constant(each)[0] for each in _constants(written)]
    else:
        name, digits = (
            details.get("user_type_name", described["id"]).upper(),
            [details.get("width"), details.get("scale")],
        )
    if name not in ("DECIMAL", "NUMERIC", "DEC"):
        return str(name)
    return "DECIMAL" if digits in ([], [18, 3]) else f"DECIMAL({','.join(map(str, digits))})"


def _constants(node: Node) -> list[Node]:
    return [each for each in arguments(node) if each["class"] == "CONSTANT"]


def expressions_in(value: Any) -> Iterator[Node]:
    """The outermost ones."""
    if isinstance(value, dict) and "class" in value:
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            if item:
                yield from expressions_in(item)


class Inliner:
    """Writes each common table expression and view out where it is read, so that any part can be asked alone."""

    def __init__(self, view_named: Callable[[str], tuple[Node, list[str]] | None]) -> None:
        self._view_named = view_named
        self._count = 0

    def inlined(self, value: Any, visible: dict[str, Any]) -> Any:
        """`visible` maps a name to its entry of a WITH, and to what that entry sees in turn."""
        if isinstance(value, list):
            return [self.inlined(item, visible) for item in value]
        if not isinstance(value, dict):
            return value
        if value.get("cte_map", {}).get("map"):
            for entry in value["cte_map"]["map"]:
                visible = {**visible, entry["key"].lower(): (entry, visible)}
            value = {**value, "cte_map": {"map": []}}
        if value.get("type") == "CTE_NODE":  # 1.4's wrapper for MATERIALIZED
            return self.inlined(value["child"], visible)
        if value.get("type") == "BASE_TABLE" and (subquery := self._definition(value, visible)):
            return subquery
        return {key: self.inlined(item, visible) if item else item for key, item in value.items()}

    def _definition(self, table: Node, visible: dict[str, Any]) -> Node | None:
        *qualifiers, name = table_path(table)
        is_recursive = False
        if not qualifiers and name.lower() in visible:
            if not visible[name.lower()]:
                return None  # a recursive one, inside itself
            entry, seen = visible[name.lower()]
            body = entry["value"].get("query_node") or entry["value"]["query"]["node"]
            names = entry["value"].get("aliases") or []
            if is_recursive := body["type"] == "RECURSIVE_CTE_NODE":
                own = self.inlined(entry, {**seen, name.lower(): None})
                body = {**select_node(source=table_node(name)), "cte_map": {"map": [own]}}
        elif qualifiers in ([], ["main"]) and (view := self._view_named(name.lower())):
            (body, names), seen = view, {}
        else:
            return None
        self._count += 1
        if self._count > MOST_INLINED:
            raise Unreadable
        renamed = table.get("column_name_alias") or []
        return {
            "type": "SUBQUERY",
            "alias": table.get("alias") or name,
            "sample": table.get("sample"),
            "subquery": {"node": body if is_recursive else self.inlined(body, seen)},
            "column_name_alias": renamed + names[len(renamed) :],
            # Ours, which the engine ignores.
            "defined_as": name,
            "is_recursive": is_recursive,
        }
