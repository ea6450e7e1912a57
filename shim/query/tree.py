"""The engine's parse tree, as JSON: its shapes on each version, and the way back to SQL."""

from __future__ import annotations

import json
import os
import re
from typing import TYPE_CHECKING, Any

from shim.engine.probe import Unanswered
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.query.questions import Questions

Node = dict[str, Any]

_HOLE = f"hole{os.urandom(6).hex()}_"


class Unreadable(Unanswered):
    """The query is of a kind that the engine gives no tree for."""


def parse(query: str, data: Questions) -> Node:
    return node_in(serialized([query], data).get(query, ""))


def serialized(queries: list[str], data: Questions) -> dict[str, str]:
    """The tree of each as JSON, from one question."""
    rows = data.ask_parser(f"SELECT json_serialize_sql(unnest([{', '.join(map(literal, queries))}]))")
    return {query: document for query, (document,) in zip(queries, rows, strict=False)}


def node_in(document: str) -> Node:
    statements = json.loads(document or "{}").get("statements", [])
    if len(statements) != 1:
        raise Unreadable
    node: Node = statements[0]["node"]
    return node


def unparse(node: Node, data: Questions, edit: Callable[[Node], Node | str]) -> str:
    """The SQL of a query. `edit` is asked about each node, and gives a node or SQL to stand in its place."""
    fillings: list[str] = []

    def copy(value: Any) -> Any:
        if isinstance(value, list):
            return [copy(item) for item in value]
        if not isinstance(value, dict):
            return value
        edited = value["sql"] if value.get("class") == "RAW" else edit(value)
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


def raw_node(sql: str, alias: str = "") -> Node:
    """Return an expression that is given as SQL."""
    return {"class": "RAW", "sql": sql, "alias": alias}


def order_node(sql: str) -> Node:
    return {"type": "ASCENDING", "null_order": "ORDER_DEFAULT", "expression": raw_node(sql)}


def table_node(*path: str) -> Node:
    parts = dict(zip(("table_name", "schema_name", "catalog_name"), reversed(path), strict=False))
    return {"type": "BASE_TABLE", **parts, "qualified_name": {"path": list(path)}}


def select_node(item: Node | None = None, source: Node | None = None, where: Node | None = None) -> Node:
    return {
        "type": "SELECT_NODE",
        "cte_map": {"map": []},
        "select_list": [item or {"class": "STAR", "type": "STAR", "exclude_list": [], "columns": False}],
        "from_table": source or {"type": "EMPTY"},
        "where_clause": where,
        "aggregate_handling": "STANDARD_HANDLING",
    }


def is_bare_star(node: Node) -> bool:
    changes = ("columns", "expr", "exclude_list", "qualified_exclude_list", "replace_list", "rename_list")
    return not any(map(node.get, (*changes, "relation_name")))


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
