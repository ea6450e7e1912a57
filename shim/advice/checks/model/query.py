"""A whole query, with its common table expressions and views written out."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from shim.advice.checks.model import tree
from shim.advice.checks.model.inlining import Inliner
from shim.advice.checks.model.scope import Scope
from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from collections.abc import Mapping

    from shim.advice.checks.data import Data
    from shim.engine.facts import Facts

    # For an expression, source, join or scope: the SQL to put in its place, or the fields of its node to change.
    Changes = Mapping[Any, str | tree.Node]


class Query:
    def __init__(self, text: str, facts: Facts, data: Data) -> None:
        self.data = data
        self.facts = facts
        self.paths = {file.path for file in facts.files}
        self.scopes: list[Scope] = []  # each before those inside it
        node = Inliner(data).inlined(tree.parse(text, data), {})
        self.root = Scope(node, self, None, None)
        self.sources = [source for scope in self.scopes for source in scope.sources]
        self.expressions = [expression for scope in self.scopes for expression in scope.expressions]
        self._files = {id(source.node): source for source in self.sources if source.path}

    def sql(self, node: tree.Node, changes: Changes | None = None) -> str:
        """The SQL of a query made of this one's nodes."""
        by_node = {id(part.node): change for part, change in (changes or {}).items()}

        def edit(each: tree.Node) -> tree.Node | str:
            change = by_node.get(id(each))
            if isinstance(change, dict):
                return {**each, **change}
            file = self._files.get(id(each))
            if change is None and file and not each.get("sample") and file.sniffed:
                return file.sql
            return each if change is None else change

        return tree.unparse(node, self.data, edit)

    def spelled(self, name: str) -> str:
        """A name for a note: in quotes if it needs them, or had them."""
        is_plain = re.fullmatch(r"[^\W\d]\w*", name) and identifier(name) not in self.facts.runs.text
        return name if is_plain else identifier(name)
