"""Consult the advisers. Each is loaded when a statement first concerns it, and none can fail a call."""

from __future__ import annotations

from shim.base.failure import Failure
from shim.engine.facts import WRITES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.advice.adviser import Adviser, Context, Note
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.sql.statement import Statement


class Advisers:
    def __init__(self, context: Context | None, on_fault: Callable[[Exception], None]) -> None:
        """There is no context where all checks are turned off."""
        self._context = context
        self._on_fault = on_fault
        self._prover: Adviser | None = None
        self._checker: Adviser | None = None
        self._concerned: list[Adviser] = []

    def before(self, statement: Statement, facts: Facts) -> None:
        """Raises the Failure with which an adviser refuses the statement."""
        self._concerned = []
        try:
            self._concerned = self._concerned_by(facts)
            for adviser in self._concerned:
                adviser.before(statement, facts)
        except Failure:
            self._concerned = []
            raise
        except Exception as fault:
            self._on_fault(fault)

    def after(self, outcome: Outcome) -> list[Note]:
        concerned, self._concerned = self._concerned, []
        return self._collect(concerned, lambda adviser: adviser.after(outcome))

    def closing(self) -> list[Note]:
        return self._collect(
            [each for each in (self._prover, self._checker) if each], lambda adviser: adviser.closing()
        )

    def _concerned_by(self, facts: Facts) -> list[Adviser]:
        concerned: list[Adviser] = []
        if self._context and facts.files:
            from shim.advice.files.prover import Prover

            self._prover = self._prover or Prover(self._context)
            concerned.append(self._prover)
        # A definition is checked where it is used.
        is_definition = facts.runs.defines or facts.runs.verb == "comment"
        if self._context and (facts.sources or facts.effect == WRITES) and not is_definition:
            if not self._checker:
                from shim.advice.checks.checker import Checker

                self._checker = Checker(self._context)
            concerned.append(self._checker)
        if self._context and facts.runs.verb == "show" and facts.runs.words == ["show", "tables"]:
            from shim.advice.schemas import OtherSchemas

            concerned.append(OtherSchemas(self._context))
        return concerned

    def _collect(self, advisers: list[Adviser], ask: Callable[[Adviser], list[Note]]) -> list[Note]:
        notes: list[Note] = []
        for adviser in advisers:
            try:
                notes += ask(adviser)
            except Exception as fault:
                self._on_fault(fault)
        return notes
