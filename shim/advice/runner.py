"""Run the rules. Only here is a rule that trips isolated, the budget kept, a fix tried, and a line worded.

Each kind of rule has a module `rules`, which is loaded when a statement first concerns it. It has those of these
functions that it needs. They choose quickly, and leave every question to the rules that they return.

    before(subject) -> rules     its guards, and rules that must see the data as the statement will find it
    after(subject) -> rules      once the statement has run, also if it has failed
    for_error(subject) -> rules  hints for `subject.failure`, the most particular first
    closing(context) -> findings when the database closes
"""

from __future__ import annotations

import sys

from shim.base.failure import Failure
from shim.engine.probe import Probe, SideConnection
from shim.sql.effects import WRITES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from shim.advice.budget import Budget
    from shim.advice.finding import Rule
    from shim.advice.report import Note, Report
    from shim.advice.subject import Context, Subject
    from shim.base.background import Background
    from shim.engine.catalog import Catalog
    from shim.engine.database import Database
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.sql.statement import Statement

FILES, CHECKS, HINTS = "files", "checks", "hints"
CLOSING_SECONDS = 0.5


class Runner:
    """Lives as long as its database is open."""

    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        context: Context,
        on_fault: Callable[[Exception], None],
        *,
        with_checks: bool = True,
        time_limit: float = 0,
    ) -> None:
        """`time_limit` is the operator's for one statement. It is the only limit that a guard has."""
        self._database = database
        self._catalog = catalog
        self._context = context
        self._on_fault = on_fault
        self._with_checks = with_checks
        self._guard_seconds = time_limit or float("inf")
        self._side = SideConnection(database)
        self._budget: Budget | None = None
        self._kinds: list[str] = []  # those that the present statement concerns
        self._loaded: set[str] = set()
        self._cancelled: list[Background[Any]] = []
        self._subject: Subject | None = None
        self._report: Report | None = None

    def before(self, statement: Statement, facts: Facts) -> list[Note]:
        """Returns what has been found already, which `after` gives again. Raises the Failure of a refusal."""
        self._finish()
        self._kinds = _kinds_concerned_by(facts) if self._with_checks else []
        if not self._kinds:
            return []
        subject = self._subject = self._new_subject(statement, facts)
        try:
            rules = self._rules("before", subject, self._kinds)
            for guard in (rule for rule in rules if rule.is_guard):
                subject.probe.allow(self._guard_seconds)
                self._the_report().guard(guard, subject)
        except Failure:
            self._finish()
            raise
        self._take_notes([rule for rule in rules if not rule.is_guard], subject)
        return list(self._report.notes) if self._report else []

    def after(self, outcome: Outcome) -> list[Note]:
        subject = self._subject
        if not subject:
            return []
        subject.outcome, subject.failure = outcome, outcome.failure
        if self._report and outcome.failure:
            self._report.notes.clear()  # they were about what it would have done
        try:
            self._take_notes(self._rules("after", subject, self._kinds), subject)
            return list(self._report.notes) if self._report else []
        finally:
            self._finish()

    def hints(self, failure: Failure, statement: Statement) -> list[Note]:
        """For a statement that has failed. A fix often uncovers the next mistake, so that one is named too."""
        from shim.advice.report import hints_for
        from shim.engine.facts import facts_of

        subject = self._subject
        if not subject or subject.statement is not statement:
            subject = self._new_subject(statement, facts_of(statement, self._catalog))
        subject.failure = failure
        found: list[Note] = []

        def rules_for(step: Subject) -> list[Rule]:
            rules = self._rules("for_error", step, [FILES, HINTS] if step.facts.files else [HINTS])
            return sorted(rules, key=lambda rule: not rule.goes_first)

        if rules := rules_for(subject):
            self._within_budget(subject, lambda: hints_for(subject, rules, rules_for, found, self._on_fault))
        return list(found)

    def closing(self) -> list[Note]:
        self._finish()
        # The engine refuses to close while a cancelled question is still on its way out.
        if not all(work.wait(CLOSING_SECONDS) for work in self._cancelled):
            self._database.has_stuck_question = True
        findings = self._rules("closing", self._context, sorted(self._loaded))
        if not findings:
            return []
        from shim.advice.report import note_on

        return [note_on(finding, finding.name, next(iter(finding.fixes), None)) for finding in findings]

    def _new_subject(self, statement: Statement, facts: Facts) -> Subject:
        from shim.advice.subject import Subject

        return Subject(statement, facts, Probe(self._database, self._catalog, 0, self._side), self._context)

    def _rules(self, moment: str, argument: Subject | Context, kinds: list[str]) -> list[Any]:
        chosen: list[Any] = []
        for kind in kinds:
            try:
                name = f"shim.advice.{kind}.rules"
                __import__(name)
                self._loaded.add(kind)
                if choose := getattr(sys.modules[name], moment, None):
                    chosen += choose(argument)
            except Exception as fault:
                self._on_fault(fault)
                if moment == "before" and self._subject and self._subject.facts.effect == WRITES:
                    self._the_report().refuse_unchecked(self._subject, kind, fault)  # a guard may be missing
        return chosen

    def _the_report(self) -> Report:
        from shim.advice.report import Report

        self._report = self._report or Report(self._on_fault)
        return self._report

    def _take_notes(self, rules: list[Rule], subject: Subject) -> None:
        if rules:
            report = self._the_report()
            self._within_budget(subject, lambda: report.consult(rules, subject))

    def _within_budget(self, subject: Subject, work: Callable[[], None]) -> None:
        from shim.advice.budget import Budget

        self._budget = self._budget or Budget()
        try:
            if not self._budget.run(subject, work):
                self._side.abandon()
        except RuntimeError as fault:  # no thread could be started
            self._on_fault(fault)

    def _finish(self) -> None:
        for probe, work in self._subject.beside if self._subject else ():
            probe.cancel()
            self._cancelled = [each for each in (*self._cancelled, work) if not each.is_done]
        self._subject = self._report = None


def _kinds_concerned_by(facts: Facts) -> list[str]:
    kinds = [FILES] if facts.files or not facts.repeatable else []
    statement = facts.runs
    is_definition = statement.defines or statement.verb == "comment"  # which is checked where it is used
    if (facts.sources or facts.effect == WRITES or statement.verb == "show") and not is_definition:
        kinds.append(CHECKS)
    return kinds
