"""What a check is given: the query, the data behind it, and the trial of a fix."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.checks.table import memory_of
from shim.advice.finding import Finding, Fix
from shim.advice.trials import answer_of, have_same_answer, what_differs
from shim.data.files.sniffing import sniffed_call
from shim.data.joins import Joins
from shim.engine.probe import OutOfTime
from shim.query.inner_query import query_in
from shim.query.query import Query
from shim.query.questions import Questions
from shim.query.signs import found_nothing

if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable, Iterator

    from shim.advice.subject import Subject
    from shim.advice.trials import Cells
    from shim.engine.outcome import Printed
    from shim.engine.probe import Probe
    from shim.query.scope import Expression
    from shim.query.writer import Changes


class _Offer(NamedTuple):
    changes: Changes
    reorders: bool
    is_sure: bool
    has_figure: bool


class Exam:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.facts = subject.facts
        self.memory = memory_of(subject)
        answers = self.memory.answers(self.facts, subject.probe)
        self.data = Questions(subject.probe, self.facts, answers, is_vetted=self.facts.repeatable)
        self.joins = Joins(self.data)
        self._offers: dict[str, _Offer] = {}  # by the SQL of their fixes
        self._mended: Changes = {}  # by the fixes that have passed. A figure is that of the fully mended query.
        self._mended_cells: Cells | None = None
        self._has_fix_in_words = False

    @cached_property
    def text(self) -> str:
        return query_in(self.facts.runs)

    @cached_property
    def query(self) -> Query:
        query = Query(self.text, self.facts, self.data, sniffed_call)
        if not self.subject.outcome and not self.facts.runs.is_query:
            self.data.may_not_bind |= not self.data.columns_of(self.text)  # the statement may be about to fail
        return query

    def read_ahead(self, probe: Probe) -> None:
        """Ask what nearly every check starts with, through a probe that works beside the statement."""
        self.data.probe = probe
        try:
            _ = [source.types for source in self.query.sources if source.table]
        finally:
            self.data.probe = self.subject.probe

    @property
    def printed(self) -> Printed | None:
        """None for a query inside another statement, such as a PIVOT, which prints something else."""
        outcome = self.subject.outcome
        return outcome.printed if outcome and self.text == self.facts.runs.text else None

    @property
    def cells(self) -> Cells | None:
        return self.printed.cells if self.printed else None

    @cached_property
    def found_nothing(self) -> bool:
        if self.memory.looks_for_removed(self.facts):
            return False
        if self.subject.outcome:
            return found_nothing(self.subject.outcome)
        takes_rows = self.facts.runs.write_verb in ("update", "delete")
        rows = self.query.root.rows() if takes_rows else f"FROM ({self.query.root.sql()})"
        return self.data.has_none(rows)

    @property
    def is_mended(self) -> bool:
        """Whether a mistake has been found, so that the rows at hand are not the ones that were meant."""
        return bool(self._mended) or self._has_fix_in_words

    def is_explained(self, expression: Expression) -> bool:
        return not self.subject.explained.isdisjoint(expression.walk())

    def expressions(self, *kinds: str) -> Iterator[Expression]:
        explained = self.subject.explained
        return (each for each in self.query.expressions if each.kind in kinds and each not in explained)

    def calls(self, *names: str) -> Iterator[Expression]:
        return (each for each in self.expressions("call") if each.name in names)

    def finding(
        self,
        fact: str,
        mend: str = "",
        changes: Changes | None = None,
        *,
        about: Iterable[Hashable] = (),
        proviso: str = "",
        reorders: bool = False,
        is_sure: bool = False,
        has_figure: bool = True,
    ) -> Finding:
        """Make a finding. With `changes`, which make the mend in the query, it stands only if the answer changes.

        No later check looks at what it is `about`, or at what it changes. With `reorders`, another order of the rows
        is another answer. If it `is_sure`, an empty answer may stay empty, as it does until a second mistake is mended.
        """
        causes = (fact, *about, *(changes or ()))
        if not changes:
            self._has_fix_in_words = True
            return Finding(fact, [Fix(f"use {mend}")] if mend else [], proviso, causes=causes)
        sql = self.query.root.sql({**self._mended, **changes})
        self._offers[sql] = _Offer(changes, reorders, is_sure, has_figure)
        return Finding(fact, [Fix(f"use {mend}", sql)], proviso, causes=causes, needs_fix=True)

    def tried(self, fix: Fix) -> Fix | None:
        """Return the fix with what it gives, or None if it fails or makes no difference to the answer."""
        offer = self._offers[fix.sql]
        if not self.data.columns_of(fix.sql):
            return None
        try:
            gives = self._difference(fix.sql, offer)
        except OutOfTime:
            gives = ""  # it has been planned, and the fact stands
        if gives is None:
            return None
        is_second = bool(self._mended)
        self._mended = {**self._mended, **offer.changes}
        self._has_fix_in_words |= not offer.has_figure
        if not gives or self._has_fix_in_words:
            return fix
        return fix._replace(gives=gives, why="with the above too" if is_second else "")

    def differ(self, one: Changes, other: Changes) -> bool:
        """Whether two ways to change the query give different answers."""
        first, second = (self.query.root.sql(changes) for changes in (one, other))
        return have_same_answer(first, second, self.subject.probe) is False

    def _difference(self, mended: str, offer: _Offer) -> str | None:
        """Return what the mended query gives, if that is short. None if it gives the same, or fails."""
        may_stay = offer.is_sure and self.found_nothing
        before = self._mended_cells if self._mended else self.cells
        if before is None or not self.printed:
            if offer.reorders or may_stay:
                return ""
            return None if have_same_answer(self.query.root.sql(self._mended), mended, self.subject.probe) else ""
        after = answer_of(mended, self.data)
        if after is None:
            return None
        types = list(self.data.columns_of(mended).values())
        gives = what_differs(before, after, self._labels(self.printed.names), types, in_order=offer.reorders)
        if gives is None and not may_stay:
            return None
        self._mended_cells = after
        return gives or ""

    def _labels(self, names: list[str]) -> list[str]:
        """Return what stands before each value of a row. The query's one figure needs no name."""
        is_figure = len(names) == 1 and not all(item.kind in ("column", "star") for item in self.query.root.items)
        return [f"{name} = " if name.isidentifier() and not is_figure else "" for name in names]
