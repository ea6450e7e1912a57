"""Write each common table expression and view out where it is read, so that any part can be asked alone."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from shim.engine.namesakes import Entry, meant_among, relations_named
from shim.query import tree
from shim.query.inner_query import view_parts
from shim.sql.statement import Statement

if TYPE_CHECKING:
    from shim.query.questions import Questions

# Further ones are left whole. A chain in which each reads the last one twice would double at every step.
MOST_INLINED = 60


class Ambiguous(Exception):
    """It cannot be told which table or view a name means."""


class Inliner:
    def __init__(self, data: Questions, names: set[str]) -> None:
        """`names` are those of all the sources that the query may lead to."""
        self._names = names
        self._data = data
        self._count = 0

    def inlined(self, value: Any, visible: dict[str, Any], view: Entry | None = None) -> Any:
        """`visible` maps a name to its entry of a WITH, and to what that entry sees in turn.

        `view` is the one that holds the value, if that is in another schema than the session's.
        """
        if isinstance(value, list):
            return [self.inlined(item, visible, view) for item in value]
        if not isinstance(value, dict):
            return value
        if value.get("cte_map", {}).get("map"):
            for entry in value["cte_map"]["map"]:
                visible = {**visible, entry["key"].lower(): (entry, visible)}
            value = {**value, "cte_map": {"map": []}}
        if value.get("type") == "CTE_NODE":  # 1.4's wrapper for MATERIALIZED
            return self.inlined(value["child"], visible, view)
        if value.get("type") != "BASE_TABLE":
            return {key: self.inlined(item, visible, view) if item else item for key, item in value.items()}
        *qualifiers, name = tree.table_path(value)
        if not qualifiers and name.lower() in visible:
            return self._common_table(value, visible, view)
        return self._stored(value, view)

    def _common_table(self, table: tree.Node, visible: dict[str, Any], view: Entry | None) -> tree.Node:
        name = table["table_name"]
        entry, seen = visible[name.lower()]
        body = entry["value"].get("query_node") or entry["value"]["query"]["node"]
        names = entry["value"].get("aliases") or []
        if body["type"] != "RECURSIVE_CTE_NODE" and self._may_inline():
            return _subquery(table, self.inlined(body, seen, view), names)
        entries = [other for key, (other, _) in seen.items() if key != name.lower()]
        body = {**tree.select_node(source=tree.table_node(name)), "cte_map": {"map": [*entries, entry]}}
        return {**_subquery(table, body, names), "is_opaque": True}

    def _stored(self, table: tree.Node, view: Entry | None) -> tree.Node:
        """Raises Ambiguous only inside a view, which is then left whole."""
        name = table["table_name"]
        try:
            entry = self._entry(table, view) if view or self._data.may_be_view(name) else None
        except Ambiguous:
            if view:
                raise
            return table
        if entry and entry.definition and self._may_inline() and (subquery := self._view(table, entry)):
            return subquery
        return {**table, **tree.table_node(entry.database, entry.schema, name)} if entry and view else table

    def _view(self, table: tree.Node, entry: Entry) -> tree.Node | None:
        text, names = _parts_of(entry.definition)
        try:
            body = tree.node_in(self._views[text]) if text in self._views else tree.parse(text, self._data)
        except tree.Unreadable:
            return None
        try:
            body = self.inlined(body, {}, None if entry.is_in_own_schema else entry)
            return {**_subquery(table, body, names), "is_view": True}
        except Ambiguous:
            return None

    def _entry(self, table: tree.Node, view: Entry | None) -> Entry | None:
        """None for a file."""
        *qualifiers, name = map(str.lower, tree.table_path(table))
        named = self._entries.get(name) or [Entry(*row) for row in self._data.ask(relations_named(name))]
        found = meant_among(named, qualifiers, view)
        if named and len(found) != 1:
            raise Ambiguous
        return found[0] if found else None

    @cached_property
    def _entries(self) -> dict[str, list[Entry]]:
        """Listing the catalog once for all the names spares a listing for each view."""
        entries: dict[str, list[Entry]] = {}
        for row in self._data.ask(relations_named(*sorted(self._names))) if self._names else ():
            entries.setdefault(Entry(*row).name, []).append(Entry(*row))
        return entries

    @cached_property
    def _views(self) -> dict[str, str]:
        """Their trees, by their queries. One question for all spares most of a millisecond for each."""
        views = [entry.definition for entries in self._entries.values() for entry in entries if entry.definition]
        return tree.serialized([_parts_of(each)[0] for each in views[:MOST_INLINED]], self._data) if views else {}

    def _may_inline(self) -> bool:
        self._count += 1
        return self._count <= MOST_INLINED


@lru_cache(MOST_INLINED)
def _parts_of(definition: str) -> tuple[str, list[str]]:
    return view_parts(Statement(definition))


def _subquery(table: tree.Node, body: tree.Node, names: list[str]) -> tree.Node:
    renamed = table.get("column_name_alias") or []
    return {
        "type": "SUBQUERY",
        "alias": table.get("alias") or table["table_name"],
        "sample": table.get("sample"),
        "subquery": {"node": body},
        "column_name_alias": renamed + names[len(renamed) :],
        "defined_as": table["table_name"],  # ours, as are `is_opaque` and `is_view`; the engine ignores them
    }
