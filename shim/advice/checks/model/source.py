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
        if self.owner:
            return f"({self._beside(self.owner)})"
        return self._written({**self.node, "alias": "", "column_name_alias": [], "sample": None})

    @cached_property
    def owner(self) -> Source | None:
        """For the unnest in `FROM t, unnest(items)`, the source whose lists it takes apart."""
        query, sources = self.scope.query, self.scope.sources
        if self.function != "unnest" or query.data.columns_of(f"FROM {self._written(self.node)}"):
            return None
        return next(
            (each for each in sources[: sources.index(self)] if query.data.columns_of(self._beside(each))), None
        )

    def _beside(self, owner: Source) -> str:
        return f"SELECT {identifier(self.alias)}.* FROM {owner.sql}, {self._written(self.node)}"

    def _written(self, node: tree.Node) -> str:
        return self.scope.query.sql(tree.select_node(source=node)).removeprefix("SELECT * FROM ")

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
        """By their names in lower case. Empty where it cannot be read alone, as a lateral subquery."""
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
    struct: Column | None = None  # of which it is a field

    @property
    def sql(self) -> str:
        before = self.struct.sql if self.struct else self.source.alias and identifier(self.source.alias)
        return f"{before}.{identifier(self.name)}" if before else identifier(self.name)

    @property
    def text(self) -> str:
        return (f"{self.struct.text}." if self.struct else "") + self.source.scope.query.spelled(self.name)

    def field(self, name: str) -> Column | None:
        if not self.type.startswith("STRUCT"):
            return None
        found = self.source.scope.query.data.columns_of(f"SELECT {self.sql}.{identifier(name)} FROM {self.source.sql}")
        return next((Column(self.source, name.lower(), kind, self) for kind in found.values()), None)

    @property
    def definition(self) -> Column | Expression | None:
        """What it is one query further in. None where it is stored, or comes from a UNION."""
        inner = self.source.inner
        if not inner or inner.branches:
            return None
        if self.struct:
            whole = self.struct.definition
            column = whole if isinstance(whole, Column) else whole.column if whole else None
            return column.field(self.name) if column else None
        name = self.name.lower()
        stars = [item for item in inner.items if item.kind == "star"]
        if not stars and len(inner.items) == len(self.source.columns):
            return inner.items[list(self.source.columns).index(name)]
        if self.source.renamed or any(star.node.get(key) for star in stars for key in ("columns", "rename_list")):
            return None
        if f"{name}_1" in self.source.columns and any(item.unnests for item in inner.items):
            return None  # a struct was taken apart, and either of the two may be its field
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
