"""One SELECT, or one UNION, EXCEPT or INTERSECT: its clauses, and what its names mean."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from shim.advice.checks.model import tree
from shim.advice.checks.model.expression import Expression
from shim.advice.checks.model.source import Source

if TYPE_CHECKING:
    from collections.abc import Iterable

    from shim.advice.checks.model.query import Changes, Query
    from shim.advice.checks.model.source import Column


class Join:
    def __init__(self, node: tree.Node, left: list[Source], right: list[Source], on: list[Expression]) -> None:
        self.node = node
        self.left = left
        self.right = right
        self.on = on  # the terms of its AND
        self.kind: str = node["join_type"]  # INNER, LEFT, RIGHT, FULL, SEMI or ANTI
        self.method: str = node["ref_type"]  # REGULAR, NATURAL, CROSS, ASOF or POSITIONAL


class Scope:
    def __init__(self, node: tree.Node, query: Query, outer: Scope | None, reader: Source | None) -> None:
        self.node = node
        self.query = query
        self.outer = outer  # the query around it, whose columns it can name
        self.reader = reader  # what it is in the FROM of another
        query.scopes.append(self)
        self.expressions: list[Expression] = []  # all of them, with their parts
        self.sources: list[Source] = []
        self.joins: list[Join] = []
        is_set_operation = node["type"] == "SET_OPERATION_NODE"
        self.branches = [Scope(each, query, outer, None) for each in tree.branches(node)] if is_set_operation else []
        if node.get("from_table", {"type": "EMPTY"})["type"] != "EMPTY":
            self._add_sources(node["from_table"])
        self.items = self._add(node.get("select_list"))
        self.aliases = {item.alias.lower(): item for item in self.items if item.alias}
        self.where = self._add_terms(node.get("where_clause"))
        self._groups = self._add(node.get("group_expressions"))
        self.having = self._add_terms(node.get("having")) + self._add_terms(node.get("qualify"))
        self.modifiers = {each["type"].removesuffix("_MODIFIER"): each for each in node.get("modifiers") or ()}
        self.orders = self._add(self.modifiers.get("ORDER"))

    def nested(self, node: tree.Node, reader: Source | None = None) -> Scope:
        return Scope(node, self.query, self.outer if reader else self, reader)

    def _add(self, nodes: object) -> list[Expression]:
        added = [Expression(node, self) for node in tree.expressions_in(nodes)]
        self.expressions += [part for expression in added for part in expression.walk()]
        return added

    def _add_terms(self, node: tree.Node | None) -> list[Expression]:
        return [term for condition in self._add(node) for term in condition.terms("and")]

    def _add_sources(self, node: tree.Node) -> list[Source]:
        if node["type"] != "JOIN":
            self.sources.append(Source(node, self))
            return self.sources[-1:]
        left, right = self._add_sources(node["left"]), self._add_sources(node["right"])
        self.joins.append(Join(node, left, right, self._add_terms(node.get("condition"))))
        return left + right

    def find(self, path: list[str]) -> Column | None:
        """The column or field of this name, here or further out. Of two that USING merges, the first."""
        if column := self._column(path):
            return column
        struct = self.find(path[:-1]) if len(path) > 1 else None
        return struct.field(path[-1]) if struct else None

    def _column(self, path: list[str]) -> Column | None:
        name = path[-1].lower()
        candidates = [source for source in self.sources if len(path) == 1 or source.alias.lower() == path[-2].lower()]
        for source in candidates:
            if name in source.columns:
                return source.columns[name]
        is_certain = all(source.columns for source in candidates)
        return self.outer._column(path) if self.outer and is_certain else None

    def lacks(self, name: str) -> bool:
        """Whether it is certain that none of its own sources has this column."""
        return all(source.columns and name.lower() not in source.columns for source in self.sources)

    def meant_by(self, key: Expression) -> Expression:
        """What a key of ORDER BY or GROUP BY stands for: it may give the alias or the position of an item."""
        if key.kind == "constant" and not key.is_string and (key.value or "").isdecimal():
            before = self.items[: int(key.value or 0)]
            if before and all(item.kind != "star" for item in before):
                return before[-1]
        if key in self.orders and len(key.path) == 1:
            return self.aliases.get(key.name.lower(), key)
        return key.aliased or key

    @cached_property
    def groups(self) -> list[Expression]:
        if self.node.get("aggregate_handling") == "FORCE_AGGREGATES":
            return [item for item in self.items if item.is_per_row and not item.is_fixed and not _uses_aggregate(item)]
        return [self.meant_by(key) for key in self._groups]

    @cached_property
    def aggregates(self) -> list[Expression]:
        return [expression for expression in self.expressions if expression.is_aggregate]

    @property
    def is_grouped(self) -> bool:
        return bool(self.aggregates or self.groups)

    @property
    def passes_rows(self) -> bool:
        """Whether each row that meets its WHERE comes out as one row."""
        reduces = self.is_grouped or self.having or self.node.get("sample") or self.modifiers.keys() - {"ORDER"}
        return not reduces and not self.branches

    @property
    def conditions(self) -> list[Expression]:
        """Those that every one of its rows meets."""
        return self.where + [term for join in self.joins if join.kind == "INNER" for term in join.on]

    def count_in(self, clause: str) -> int | None:
        """The number after `limit` or `offset`; 0 without one, and None if it is no plain number."""
        node = self.modifiers.get("LIMIT", {}).get(clause)
        if not node:
            return 0
        is_plain = node["class"] == "CONSTANT" and self.modifiers["LIMIT"].get("limit_type", "ROW_COUNT") == "ROW_COUNT"
        value = (tree.constant(node)[0] or "") if is_plain else ""
        return int(value) if value.isdecimal() else None

    def sql(self, changes: Changes | None = None) -> str:
        return self.query.sql(self.node, changes)

    def rows(self, without: Iterable[Expression] = (), changes: Changes | None = None) -> str:
        """`FROM … WHERE …`, to which more can be added with AND. Conditions on an outer query are left out."""
        edits: dict[object, str | tree.Node] = dict(changes or {})
        for condition in self.where:
            edits.update(condition.written_out)
            if self.outer and any(source and source.scope is not self for source in condition.sources):
                edits[condition] = "true"
        edits.update(dict.fromkeys(without, "true"))
        node = tree.select_node(source=self.node.get("from_table"), where=self.node.get("where_clause"))
        return self.query.sql(node, edits).removeprefix("SELECT * ") + ("" if self.where else " WHERE true")


def _uses_aggregate(item: Expression) -> bool:
    return any(
        each.aliased and (each.aliased.has_aggregate or _uses_aggregate(each.aliased)) for each in item.references
    )
