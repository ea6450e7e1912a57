"""What a query reads from: a table, a file, a function or another query."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.checks.model import tree
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from shim.advice.checks.model.expression import Expression
    from shim.advice.checks.model.scope import Scope


class Source:
    def __init__(self, node: tree.Node, scope: Scope) -> None:
        self.node = node
        self.scope = scope
        self.table = ""  # its name, if it is stored in a database
        self.path = ""  # if it is one file, or one pattern
        self.function = ""
        self.inner: Scope | None = None  # the subquery, common table expression or view
        if node["type"] == "BASE_TABLE":
            written = ".".join(tree.table_path(node))
            self.path = written if written in scope.query.paths else ""
            self.table = "" if self.path else node["table_name"]
        elif node["type"] == "TABLE_FUNCTION":
            self.function = node["function"]["function_name"].lower()
            first = [each for each in tree.arguments(node["function"])[:1] if each["class"] == "CONSTANT"]
            written = (tree.constant(first[0])[0] or "") if first else ""
            self.path = written if written in scope.query.paths else ""
        elif node["type"] == "SUBQUERY" and not node.get("is_recursive"):
            self.inner = scope.nested(node["subquery"]["node"], reader=self)
        file_name = os.path.basename(self.path)
        self.alias: str = node.get("alias") or self.table or self.function or file_name.partition(".")[0]
        self.name: str = node.get("defined_as") or self.table or file_name or self.alias or "the subquery"
        self.renamed: list[str] = node.get("column_name_alias") or []

    @cached_property
    def relation(self) -> str:
        """Its SQL without an alias."""
        if self.inner:
            return f"({self.inner.sql()})"
        if self.table and not self.node.get("at_clause"):
            return ".".join(map(identifier, tree.table_path(self.node)))
        if self.sniffed:
            return self.sniffed
        if self.path and not self.function:
            return literal(self.path)
        bare: tree.Node = {**self.node, "alias": "", "column_name_alias": [], "sample": None}
        return self.scope.query.sql(tree.select_node(source=bare)).removeprefix("SELECT * FROM ")

    @cached_property
    def sniffed(self) -> str:
        """For a CSV file, a call that need not sniff it again. Empty too if the query reads it in several ways."""
        files = self.scope.query.facts.files
        reads = {file.options: file for file in files if (file.path, file.function) == (self.path, self.function)}
        return self.scope.query.data.sniffed(*reads.values()) if len(reads) == 1 else ""

    @property
    def sql(self) -> str:
        """As it can stand after FROM."""
        return self.named(self.relation)

    def named(self, relation: str) -> str:
        if not self.alias:
            return relation
        columns = f"({', '.join(map(identifier, self.renamed))})" if self.renamed else ""
        return f"{relation} AS {identifier(self.alias)}{columns}"

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By their names in lower case. Empty where it cannot be read alone, as in a lateral join."""
        data = self.scope.query.data
        if data.sees_schema or self.path:
            found = data.columns_of(f"FROM {self.sql}")
        else:
            found = data.listed_columns(self.table) if self.table and not self.renamed else {}
        return {name.lower(): Column(self, name, kind) for name, kind in found.items()}


class Column(NamedTuple):
    source: Source
    name: str
    type: str

    @property
    def sql(self) -> str:
        return ".".join(identifier(part) for part in (self.source.alias, self.name) if part)

    @property
    def text(self) -> str:
        return self.source.scope.query.spelled(self.name)

    @property
    def definition(self) -> Column | Expression | None:
        """What it is one query further in. None where it is stored, or comes from a UNION."""
        inner = self.source.inner
        if not inner or inner.branches:
            return None
        name = self.name.lower()
        stars = [item for item in inner.items if item.kind == "star"]
        if not stars:
            is_one_each = len(inner.items) == len(self.source.columns)
            return inner.items[list(self.source.columns).index(name)] if is_one_each else None
        if self.source.renamed or any(star.node.get(key) for star in stars for key in ("columns", "rename_list")):
            return None
        if any(entry["key"].lower() == name for star in stars for entry in star.node.get("replace_list") or ()):
            return None
        is_excluded = any(name in str(star.node.get("exclude_list")).lower() for star in stars)
        for item in inner.items:
            if item.kind != "star" and (item.alias or item.name).lower() == name:
                return item
            if item.kind == "star" and not is_excluded:
                table = item.node.get("relation_name")
                if found := inner.find([table, name] if table else [name]):
                    return found
        return None
