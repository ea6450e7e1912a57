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


class Query(Writer):
    def __init__(self, text: str, facts: Facts, data: Questions) -> None:
        super().__init__(facts, data)
        self.root = Scope(Inliner(data).inlined(tree.parse(text, data), {}), self, None, None)
        self.scopes = list(self.root.walk())  # each before those inside it
        self.sources = [source for scope in self.scopes for source in scope.sources]
        self.expressions = [expression for scope in self.scopes for expression in scope.expressions]
