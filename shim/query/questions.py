"""Our questions about the data. None is asked twice, and a slow one's yes or no is kept for later calls."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, TypeVar

from shim.base import state
from shim.engine.catalog import Unknowable

if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Row
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.sql.sources import FileRead

Answer = TypeVar("Answer")

LEAST_SECONDS, MOST_SECONDS = 0.3, 5.0  # between these, the checks may take as long as the statement did
MOST_SLOWDOWN = 5
WORTH_KEEPING_SECONDS = 0.003
# The only answers that are kept: they hold nothing of the data.
_KEPT: dict[str, list[Row]] = {"none": [], "yes": [(True,)], "no": [(False,)]}


class OutOfTime(Exception):
    pass


class Answers:
    """They serve every statement of a call that reads the same data."""

    def __init__(self, identity: str) -> None:
        self.identity = identity  # changes whenever the data may have; empty where that cannot be told
        self.rows: dict[str, list[Row]] = {}
        self.columns: dict[str, dict[str, str]] = {}


class Questions:
    def __init__(
        self,
        new_probe: Callable[[float], Probe],
        facts: Facts,
        seconds: float,
        answers: Answers,
        sniff: Callable[[FileRead, Probe], str | None],
    ) -> None:
        self._new_probe = new_probe
        self._seconds_left = max(seconds, LEAST_SECONDS)
        self._clocks = time.monotonic(), time.process_time()
        probe = new_probe(seconds)
        self._catalog = probe.catalog
        # Otherwise questions miss what an open transaction has created or altered. The catalog's lists do not.
        self.sees_schema = probe.sees_schema or probe.sees_sources_of(facts)
        self._identity = answers.identity
        self._sniff = sniff
        self._waited = self._charged = 0.01  # seconds
        self._answers = answers.rows
        self._columns = answers.columns

    def ask(self, question: str) -> list[Row]:
        """No rows where it fails, so a question is put such that its rows are the evidence."""
        if question not in self._answers:
            self._answers[question] = self._recalled_or_asked(question)
        return self._answers[question]

    def row(self, question: str) -> Row | None:
        return next(iter(self.ask(question)), None)

    def count(self, rows: str) -> int:
        """Of `FROM … WHERE …`."""
        row = self.row(f"SELECT count(*) {rows} HAVING count(*) > 0")
        return row[0] if row else 0

    def ask_parser(self, question: str) -> list[Row]:
        if question not in self._answers:
            self._answers[question] = self._timed(lambda probe: probe.ask(question)) or []
        return self._answers[question]

    def columns_of(self, query: str) -> dict[str, str]:
        """Their names and types. Empty if the query cannot be planned."""
        if query not in self._columns:
            found = self._timed(lambda probe: probe.columns_of(query) or None) or {}
            self._columns[query] = {name: str(kind) for name, kind in found.items()}
        return self._columns[query]

    def sniffed(self, file: FileRead) -> str:
        return self._timed(lambda probe: self._sniff(file, probe)) or ""

    def size(self, table: str) -> int | None:
        try:
            return self._catalog.size(table.lower())
        except Unknowable:
            return None

    def listed_columns(self, table: str) -> dict[str, str]:
        try:
            return self._catalog.columns(table.lower()) or {}
        except Unknowable:
            return {}

    def may_be_view(self, name: str) -> bool:
        try:
            return self.sees_schema and bool(self._catalog.views(name.lower()))
        except Unknowable:
            return False

    def _recalled_or_asked(self, question: str) -> list[Row]:
        key = f"answer {self._identity} {question}"
        kept = state.recall(key) if self._identity else None
        if kept in _KEPT:
            return _KEPT[kept]
        started = time.monotonic()
        rows = self._timed(lambda probe: probe.ask(question))
        if self._identity and time.monotonic() - started > WORTH_KEEPING_SECONDS:
            for word, answer in _KEPT.items():
                if repr(rows) == repr(answer):  # since 1 == True
                    state.remember(key, word)
        return rows or []

    def _timed(self, ask: Callable[[Probe], Answer | None]) -> Answer | None:
        """Time in which other programs had the processor is not counted, or a busy machine would get no notes."""
        self._charge()
        stretched = self._seconds_left * min(self._waited / self._charged, MOST_SLOWDOWN)
        probe = self._new_probe(min(stretched, MOST_SECONDS - self._waited))
        answer = ask(probe)
        if answer is None and not probe.seconds_left:
            raise OutOfTime
        return answer

    def _charge(self) -> None:
        now, worked = time.monotonic(), time.process_time()
        waited = now - self._clocks[0]
        charged = min(waited, worked - self._clocks[1])
        self._clocks = now, worked
        self._waited += waited
        self._charged += charged
        self._seconds_left -= charged
