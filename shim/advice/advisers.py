"""The runner, and beside it those kinds of advice that have no module `rules` yet."""

from __future__ import annotations

import os
import sys

from shim.advice import adviser
from shim.advice.runner import Runner
from shim.base.failure import Failure
from shim.engine.probe import Probe
from shim.sql.effects import WRITES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shim.advice.report import Note
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.sql.statement import Statement

_OLD = {"files": ("prover", "Prover"), "checks": ("checker", "Checker")}


def has_rules(kind: str) -> bool:
    return os.path.exists(f"{os.path.dirname(__file__)}/{kind}/rules.py")


class Advisers(Runner):
    _old: dict[str, Any] | None = None
    _concerned: tuple[Any, ...] = ()

    def before(self, statement: Statement, facts: Facts) -> list[Note]:
        self._concerned = ()
        is_definition = facts.runs.defines or facts.runs.verb == "comment"
        wanted = {"files": facts.files, "checks": (facts.sources or facts.effect == WRITES) and not is_definition}
        concerned = [self._of(kind) for kind in _OLD if self._with_checks and wanted[kind] and not has_rules(kind)]
        try:
            for each in concerned:
                each.before(statement, facts)
        except Failure:
            raise
        except Exception as fault:
            self._on_fault(fault)
        found = super().before(statement, facts)
        self._concerned = tuple(concerned)
        return found + [note for each in concerned for note in getattr(each, "_held", None) or ()]

    def after(self, outcome: Outcome) -> list[Note]:
        concerned, self._concerned = self._concerned, ()
        notes: list[Note] = []
        for each in concerned:
            try:
                notes += each.after(outcome)
            except Exception as fault:
                self._on_fault(fault)
        return notes + super().after(outcome)

    def hints(self, failure: Failure, statement: Statement) -> list[Note]:
        found = super().hints(failure, statement)
        if found or has_rules("hints"):
            return found
        from shim.advice.report import Note

        __import__("shim.advice.hints.registry")
        old = sys.modules["shim.advice.hints.registry"].hints_for_statement
        hints = old(failure, statement.text, self._old_context().probe(1.5), self._context.conversation)
        return [Note(name, text) for text, name in hints.items()]

    def closing(self) -> list[Note]:
        return [note for each in (self._old or {}).values() for note in each.closing()] + super().closing()

    def _old_context(self) -> adviser.Context:
        context = self._context
        return adviser.Context(
            lambda seconds: Probe(self._database, self._catalog, seconds),
            context.conversation,
            context.database_path,
            context.checks_off,
        )

    def _of(self, kind: str) -> Any:
        self._old = self._old or {}
        if kind not in self._old:
            name = f"shim.advice.{kind}.{_OLD[kind][0]}"
            __import__(name)
            self._old[kind] = getattr(sys.modules[name], _OLD[kind][1])(self._old_context())
        return self._old[kind]
