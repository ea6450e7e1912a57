"""A statement as the rules see it. What is worked out about it is worked out once, for all of them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any, TypeVar

    from shim.base.background import Background
    from shim.base.failure import Failure
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement

    Value = TypeVar("Value")


class Context:
    """What holds for all the statements that run while one database is open."""

    def __init__(self, conversation: str | None, database_path: str, checks_off: frozenset[str]) -> None:
        self.conversation = conversation
        self.database_path = database_path
        self.checks_off = checks_off
        self._known: dict[object, Any] = {}

    def once(self, make: Callable[[Context], Value]) -> Value:
        """What a function or a class gives for this context, such as the memory of one kind of rule."""
        if make not in self._known:
            self._known[make] = make(self)
        known: Value = self._known[make]
        return known


class Subject:
    def __init__(self, statement: Statement, facts: Facts, probe: Probe, context: Context) -> None:
        self.statement = statement
        self.facts = facts
        self.probe = probe
        self.context = context
        self.outcome: Outcome | None = None  # None until it has run
        self.failure: Failure | None = None
        self.explained: set[Hashable] = set()  # the causes that a finding has named already
        self.beside: list[tuple[Probe, Background[Any]]] = []  # work on other threads, which ends with the advice
        self._known: dict[object, Any] = {}

    def once(self, make: Callable[[Subject], Value]) -> Value:
        """What a function or a class gives for this subject."""
        if make not in self._known:
            self._known[make] = make(self)
        known: Value = self._known[make]
        return known

    def failing_with(self, statement: Statement, failure: Failure) -> Subject:
        """The subject of the next hint: the statement after a fix, and the error that is left in it."""
        subject = Subject(statement, self.probe.facts(statement), self.probe, self.context)
        subject.failure = failure
        return subject
