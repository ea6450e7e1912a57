"""Proves the files that a statement reads: beside a query, and before a statement that would store what it reads.

A verdict that is remembered must cost next to nothing, so the proofs are only imported when one is needed.
"""

from __future__ import annotations

from shim.advice.adviser import Adviser, Note
from shim.advice.files.call import PARQUET, READ_FAILED, calls_in
from shim.advice.files.files import files_named
from shim.advice.files.kinds import KINDS
from shim.advice.files.usage import Usage
from shim.advice.files.verdicts import Verdict
from shim.base.background import Background
from shim.base.failure import invalid_input
from shim.engine.patterns import is_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.advice.adviser import Context
    from shim.advice.files.call import Call
    from shim.advice.files.wording import Advice
    from shim.base.failure import Failure
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement

SECONDS = 15
MOST_READS = 16  # in one statement


class Prover(Adviser):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._advice: Callable[[], list[Advice]] = list  # on the statement under way
        self._beside: Probe | None = None
        self._on_definitions: dict[str, list[Note]] = {}  # by their names
        self._said: set[tuple[str, bool]] = set()

    def before(self, statement: Statement, facts: Facts) -> None:
        self._abandon()
        statement = facts.with_arguments
        if statement.runs_its_body and statement.body:
            statement = statement.body
        if statement.verb in ("explain", "prepare") or self.context.checks_off >= KINDS.keys():
            return
        facts = self.context.probe(0).exact_facts(facts)
        calls = [call for call in calls_in(statement, facts.files)[:MOST_READS] if _can_be_misread(call)]
        if not calls:
            return
        usage, off = Usage(facts), self.context.checks_off
        verdicts = [verdict for call in calls if (verdict := self._verdict(call, usage)) and verdict.may_matter(off)]
        if not verdicts:
            return

        def review(probe: Probe) -> list[Advice]:
            from shim.advice.files.relevance import Review

            return Review(probe, statement, facts, usage, off).advice(verdicts)

        if statement.write_verb or statement.creates == "table":
            advice = review(self.context.probe(SECONDS))
            _refuse_loss(advice)
            self._advice = lambda: advice
        elif beside := self.context.probe(SECONDS).beside():
            self._beside = beside
            self._advice = Background(lambda: review(beside)).result
        else:
            self._advice = lambda: review(self.context.probe(SECONDS))

    def after(self, outcome: Outcome) -> list[Note]:
        failure = outcome.failure
        if failure and not _may_come_of_a_misread(failure):
            self._abandon()
        pending, self._advice, self._beside = self._advice, list, None
        advice = [each for each in pending() if not failure or each.kind != "dropped-columns"]  # that is the hint
        notes = [Note(each.kind, each.text, each.is_loss and not failure) for each in advice]
        if outcome.statement.defines:
            self._keep_for_closing(outcome, notes)  # a query of the view would say the same
            return []
        return list(filter(self._is_new, notes))

    def closing(self) -> list[Note]:
        self._abandon()
        return [note for notes in self._on_definitions.values() for note in notes if self._is_new(note)]

    def _verdict(self, call: Call, usage: Usage) -> Verdict | None:
        files = files_named(call.paths)
        if files and call.copy_target:
            from shim.advice.files.targets import columns_of_target

            call.table_types = columns_of_target(call.copy_target, self.context.probe(SECONDS))
        return Verdict(call, files, usage) if files and (call.table_types or not call.copy_target) else None

    def _keep_for_closing(self, outcome: Outcome, notes: list[Note]) -> None:
        """A definition that replaces another may have heeded its notes, also for the views that build on it."""
        statement, kept = outcome.statement, self._on_definitions
        name = statement.text_of(*statement.target).lower() if statement.target else ""
        if name in kept and (outcome.failure or statement.words[2:5] == ["if", "not", "exists"]):
            return
        if heeded := {note.text for note in kept.get(name, [])} - {note.text for note in notes}:
            kept.update({other: [note for note in kept[other] if note.text not in heeded] for other in kept})
        kept[name] = notes

    def _is_new(self, note: Note) -> bool:
        """A script's statements need not each repeat it."""
        is_new = self._said.isdisjoint({(note.text, True), (note.text, note.proves_loss)})
        self._said.add((note.text, note.proves_loss))
        return is_new

    def _abandon(self) -> None:
        pending, beside = self._advice, self._beside
        self._advice, self._beside = list, None
        if beside:
            beside.cancel()
            pending()  # its thread must not outlive the statement


def _can_be_misread(call: Call) -> bool:
    if call.format == PARQUET:
        return len(call.paths) > 1 or is_pattern(call.paths[0])
    return not call.has_foreign_encoding


def _may_come_of_a_misread(failure: Failure) -> bool:
    """A read that fails gets a hint instead."""
    import re

    return failure.kind in ("Binder", "Conversion") and not re.search(READ_FAILED, failure.message)


def _refuse_loss(advice: list[Advice]) -> None:
    for each in advice:
        if each.is_loss:
            remedy = each.remedy or "mend the file, or spell out this reading in the call's options"
            raise invalid_input(f"Not run, since it would store a misread file. {each.fault}", hint=remedy)
