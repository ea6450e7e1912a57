"""Turn parts of a query's tree back into SQL."""

from __future__ import annotations

import re
from itertools import count
from typing import TYPE_CHECKING, Any

from shim.query import tree
from shim.sql.tokens import identifier
from shim.values.showing import shown_name

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.query.questions import Questions
    from shim.sql.sources import FileSource

    # For an expression, source, join or scope: the SQL to put in its place, or the fields of its node to change.
    Changes = Mapping[Any, str | tree.Node]
    # Gives a call that detects no file's layout again: one to be run, or else one that only has the columns.
    Sniff = Callable[[FileSource, Probe, bool], str | None]


class Writer:
    def __init__(self, node: tree.Node, facts: Facts, data: Questions, sniff: Sniff) -> None:
        self._sniff = sniff
        self._numbers = count(1)
        self.node = node  # of the whole query
        self.facts = facts
        self.data = data
        self.paths = {file.path for file in facts.files}
        self._stand_ins: dict[int, Callable[[], str]] = {}

    def new_alias(self) -> str:
        return f"subquery_{next(self._numbers)}"

    def sniffed(self, path: str, function: str, *, is_run: bool = True) -> str:
        """Empty where there is no such call, or the query reads the file in several ways."""
        reads = {file.options: file for file in self.facts.files if (file.path, file.function) == (path, function)}
        if len(reads) != 1:
            return ""
        return self._sniff(reads.popitem()[1], self.data.probe, is_run) or ""

    def stand_in(self, node: tree.Node, sql: Callable[[], str]) -> None:
        """Write this SQL wherever the node stands, unless it is empty."""
        self._stand_ins[id(node)] = sql

    def sql(self, node: tree.Node, changes: Changes | None = None) -> str:
        """Return the SQL of a query that is made of the tree's nodes."""
        by_node = {id(part.node): change for part, change in (changes or {}).items()}

        def edit(each: tree.Node) -> tree.Node | str:
            change = by_node.get(id(each))
            if isinstance(change, dict):
                return {**each, **change}
            if change is None and id(each) in self._stand_ins:
                return self._stand_ins[id(each)]() or each
            return each if change is None else change

        return tree.unparse(node, self.data, edit)

    def spelled(self, name: str) -> str:
        """Return a name for a note: in quotes if it needs them, or had them."""
        is_plain = re.fullmatch(r"[^\W\d]\w*", name) and identifier(name) not in self.facts.runs.text
        return shown_name(name if is_plain else identifier(name))
