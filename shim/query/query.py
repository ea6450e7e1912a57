"""A whole query, with its common table expressions and views written out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.query import tree
from shim.query.inlining import Inliner
from shim.query.scope import Scope
from shim.query.writer import Writer

if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.query.questions import Questions
    from shim.query.writer import Sniff


class Query(Writer):
    def __init__(self, text: str, facts: Facts, data: Questions, sniff: Sniff) -> None:
        node = tree.parse(text, data)
        if facts.has("with") or len(facts.texts) > 1:
            node = Inliner(data, facts.source_names).inlined(node, {})
        super().__init__(node, facts, data, sniff)
        self.root = Scope(self.node, self, None, None)
        self.scopes = list(self.root.walk())  # each before those inside it
        self.sources = [source for scope in self.scopes for source in scope.sources]
        self.expressions = [expression for scope in self.scopes for expression in scope.expressions]
        data.may_not_bind = self._has_dependent_parts()

    def _has_dependent_parts(self) -> bool:
        """Whether a part names what stands around or beside it, or something that we cannot place."""
        if any(source.function or source.node["type"] == "PIVOT" for source in self.sources if not source.path):
            return True
        for reference in self.expressions:
            may_reach_out = reference.scope.outer or (reference.scope.reader and reference.scope.reader.scope.joins)
            if reference.kind != "column" or not may_reach_out or reference.aliased:
                continue
            if not reference.column or reference.column.source.scope is not reference.scope:
                return True
        return any(each.kind == "parameter" for each in self.expressions)
