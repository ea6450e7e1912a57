"""Our questions about the data. None is asked twice, and a slow one's yes or no is kept for later calls."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from shim.base import state
from shim.engine.catalog import Unknowable
from shim.engine.probe import OutOfTime, Unanswered

if TYPE_CHECKING:
    from shim.engine.database import Row
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe

WORTH_KEEPING_SECONDS = 0.003
# The only answers that are kept: they hold nothing of the data.
_KEPT: dict[str, list[Row]] = {"none": [], "yes": [(True,)], "no": [(False,)]}


class Answers:
    """They serve every statement of a call that reads the same data."""

    def __init__(self, identity: str = "") -> None:
        self.identity = identity  # changes whenever the data may have; empty where that cannot be told
        self.rows: dict[str, list[Row]] = {}
        self.columns: dict[str, dict[str, str]] = {}


class Questions:
    def __init__(
        self, probe: Probe, facts: Facts | None = None, answers: Answers | None = None, *, is_vetted: bool = False
    ) -> None:
        """`facts` are those of the statement whose parts the questions are made of."""
        self.probe = probe
        # Otherwise questions miss what an open transaction has created or altered. The catalog's lists do not.
        self.sees_schema = probe.sees_schema or bool(facts and probe.sees_sources_of(facts))
        self.may_not_bind = False  # set for a query with parts that cannot stand alone, such as a lateral join
        self._is_vetted = is_vetted  # known to read only what can be read again
        self._answers = answers or Answers()

    def ask(self, question: str) -> list[Row]:
        """Return no rows where it fails on the data, so put a question such that its rows are the evidence."""
        known, identity = self._answers.rows, self._answers.identity
        if question in known:
            return known[question]
        key = f"answer {identity} {question}"
        if identity and (kept := state.recall(key)) in _KEPT:
            return _KEPT[kept]
        started = time.monotonic()
        rows = self._rows(question)
        if identity and time.monotonic() - started > WORTH_KEEPING_SECONDS:
            for word, answer in _KEPT.items():
                if repr(rows) == repr(answer):  # since 1 == True
                    state.remember(key, word)
        known[question] = rows or []
        return known[question]

    def row(self, question: str) -> Row | None:
        return next(iter(self.ask(question)), None)

    def count(self, rows: str) -> int:
        """Count the rows of `FROM … WHERE …`."""
        row = self.row(f"SELECT count(*) {rows} HAVING count(*) > 0")
        return row[0] if row else 0

    def has_any(self, rows: str) -> bool:
        return bool(self.ask(f"SELECT true {rows} LIMIT 1"))

    def has_none(self, rows: str) -> bool:
        """Whether there certainly is no row, which a question that fails does not show."""
        return self.ask(f"SELECT count(*) = 0 FROM (SELECT true {rows} LIMIT 1)") == [(True,)]

    def ask_parser(self, question: str) -> list[Row]:
        if question not in self._answers.rows:
            self._answers.rows[question] = self.probe.ask(question, vetted=True) or self._unless_late()
        return self._answers.rows[question]

    def columns_of(self, query: str) -> dict[str, str]:
        """Return their names and types; none if the query cannot be planned."""
        if query not in self._answers.columns:
            found = self.probe.columns_of(query, vetted=self._is_vetted) or dict(self._unless_late())
            self._answers.columns[query] = {name: str(kind) for name, kind in found.items()}
        return self._answers.columns[query]

    def size(self, table: str) -> int:
        """Return about how many rows a table has; 0 if that is not known."""
        try:
            return self.probe.catalog.size(table.lower()) or 0
        except Unknowable:
            return 0

    def listed_columns(self, table: str) -> dict[str, str]:
        try:
            return self.probe.catalog.columns(table.lower()) or {}
        except Unknowable:
            return {}

    def may_be_view(self, name: str) -> bool:
        try:
            return self.sees_schema and bool(self.probe.catalog.views(name.lower()))
        except Unknowable:
            return False

    def _rows(self, question: str) -> list[Row] | None:
        if self.may_not_bind:
            return self.probe.ask(question, vetted=self._is_vetted) or self._unless_late()
        try:
            return self.probe.rows(question, vetted=self._is_vetted)
        except Unanswered:
            return None

    def _unless_late(self) -> list[Row]:
        if not self.probe.seconds_left:
            raise OutOfTime
        return []
