"""One statement's turn with the checks."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from shim.advice.adviser import Note
from shim.advice.checks.case import Case
from shim.advice.checks.registry import GUARD, module_of
from shim.base.failure import Failure
from shim.query.inner_query import query_in
from shim.query.query import Query
from shim.query.questions import OutOfTime, Questions
from shim.query.tree import Unreadable

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.case import Finding
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome


def load(names: list[str]) -> None:
    for name in names:
        import_module(module_of(name))


class Examination:
    def __init__(self, facts: Facts, outcome: Outcome | None, *, found_nothing: bool) -> None:
        self._facts = facts
        self._outcome = outcome
        self._found_nothing = found_nothing
        self.is_complete = False

    def notes(self, names: list[str], data: Questions, most: int) -> list[Note]:
        notes: dict[str, Note] = {}
        try:
            text = query_in(self._facts.runs)
            # What a PIVOT or a RETURNING prints is not what the query inside it gives.
            printed = self._outcome.printed if self._outcome and text == self._facts.runs.text else None
            case = Case(Query(text, self._facts, data), printed, found_nothing=self._found_nothing)
            for name, finding in _findings(case, names):
                if name == GUARD and not self._outcome:
                    self._refuse(finding)
                if note := case.note_for(finding):
                    case.explained.add(finding.about)
                    notes[note] = Note(name, note)
                if len(notes) == most:
                    break
            self.is_complete = True
        except (OutOfTime, Unreadable, RecursionError):
            pass
        return list(notes.values())

    def _refuse(self, finding: Finding) -> None:
        verb = self._facts.runs.write_verb
        if verb in ("update", "delete"):
            raise Failure("Binder", f"{verb.upper()} was not run: {finding.fact}", hint=f"use {finding.mend}")


def _findings(case: Case, names: list[str]) -> Iterator[tuple[str, Finding]]:
    for name in names:
        for finding in import_module(module_of(name)).check(case):
            yield name, finding
