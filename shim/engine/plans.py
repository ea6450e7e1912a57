"""Plans from the engine: the user's EXPLAIN, and our own for an estimate."""

from __future__ import annotations

import json

from shim.base.failure import Failure
from shim.engine import versions
from shim.render.plans import Node, Profile, compact_plan, compact_profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shim.engine.database import Database
    from shim.sql.statement import Statement

_ESTIMATE = "Estimated Cardinality"


def read_plan(document: str) -> Node | None:
    try:
        return _node(json.loads(document)[0])
    except (ValueError, RecursionError):
        return None


def file_scans(plan: Node) -> list[Node]:
    """A list among their details, such as the columns under `Projections`, has an item on each line."""
    return [node for _, node in plan.walk() if node.name.startswith("READ_") or "PARQUET" in node.name]


def explain(database: Database, statement: Statement) -> str:
    """The text of the user's EXPLAIN: compact, unless it names a format."""
    options, body = statement.explain_options, statement.body
    if versions.HAS_COMPACT_PLANS:  # where the default format is the shell's choice
        options = " ".join(options).replace("format default", "").strip(" ,").replace(",  ,", ",").split()
    if "format" in options or "sql" in options or body is None:
        return "".join(text if text.endswith("\n") else text + "\n" for *_, text in database.fetch(statement.text))

    analyze = any(word in options for word in ("analyze", "analyse"))
    is_native = versions.HAS_COMPACT_PLANS and not analyze
    prefix = f"EXPLAIN ({' '.join([*options, ',']) if options else ''} FORMAT {'compact' if is_native else 'json'}) "
    try:
        rows = database.fetch(body.text, prefix)
    except Failure as failure:
        failure.shift(body.start)
        raise
    return "".join(text if is_native else _compact(json.loads(text)) for _, text in rows)


def _compact(document: Any) -> str:
    if isinstance(document, list):
        return "".join(compact_plan(_node(root)) for root in document)
    # 2.0 groups the figures that 1.x keeps at the top.
    roots = document.get("operator") or document.get("children") or []
    seconds = document.get("query", {}).get("total_time") or document.get("latency") or 0
    bytes_read = document.get("io", document).get("total_bytes_read") or 0
    return compact_profile(Profile([_node(root) for root in roots], seconds, bytes_read))


def _node(fields: dict[str, Any]) -> Node:
    details = dict(fields.get("extra_info") or {})
    estimate = str(details.pop(_ESTIMATE, "")).lstrip("~")
    if fields.get("row_groups_scanned", 0) < fields.get("total_row_groups_to_scan", 0):
        details["Row Groups Scanned"] = f"{fields['row_groups_scanned']} / {fields['total_row_groups_to_scan']}"
    return Node(
        (fields.get("type") or fields.get("operator_type") or fields["name"]).strip(),
        {key: "\n".join(value) if isinstance(value, list) else value for key, value in details.items()},
        [_node(child) for child in fields.get("children", [])],
        estimate=int(estimate) if estimate.isdecimal() else None,
        rows=fields.get("intermediate_rows", fields.get("operator_cardinality")),
        seconds=fields.get("timing", fields.get("operator_timing", 0)),
    )
