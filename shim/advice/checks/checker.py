"""Decides when the checks look at a statement. All that only some statements need is imported late."""

from __future__ import annotations

import os

from shim.advice.adviser import Adviser, Note
from shim.advice.checks.cues import DECIMALS, cued_checks, signs_in, signs_of
from shim.advice.checks.memory import Memory
from shim.advice.checks.registry import GUARD
from shim.base.background import Background
from shim.engine.startup import MEMORY
from shim.query.inner_query import query_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.adviser import Context
    from shim.advice.checks.sniffing import Sniffer
    from shim.advice.checks.work_lost import Work
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe
    from shim.query.questions import Answers, Questions
    from shim.sql.statement import Statement

MOST_NOTES = 2
MOST_TOKENS = 5000  # the tree of a longer statement alone would take too long
MOST_FLOAT_RESULTS = 50  # of one call, since each leaves a file
WORTH_PREPARING_ROWS = 10_000
PREPARING_SECONDS = 1


class Checker(Adviser):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._memory = Memory(context)
        self._held: list[Note] | None = None  # found before a statement that changes what it reads
        self._sniffer: Sniffer | None = None
        self._preparing: tuple[Background[None], Probe | None] | None = None
        self._bare_decimals: set[str] = set()  # the tables with such a column
        self._float_results = 0
        self._answers: Answers | None = None
        self._work: Work | None = None

    def before(self, statement: Statement, facts: Facts) -> None:
        self._finish_preparing(cancel=True)
        self._held = None
        if _changes_what_it_reads(facts):
            self._held = self._look(facts, None)
        elif facts.rows_read > WORTH_PREPARING_ROWS:
            self._prepare(facts)

    def after(self, outcome: Outcome) -> list[Note]:
        self._finish_preparing(cancel=bool(outcome.failure))
        self._follow_work(outcome)
        facts = outcome.facts
        if outcome.failure:
            return []
        if self._held is None:
            notes = self._look(facts, outcome) + self._rounded_on_insert(outcome) + self._float_noise(outcome)
            return notes[:MOST_NOTES]
        if outcome.changed == 0 and facts.runs.write_verb in ("insert", "update", "delete"):
            return self._look(facts, outcome) or self._held  # nothing has changed after all
        if _takes_rows(facts):
            self._memory.add_removal(facts)
        return self._held

    def closing(self) -> list[Note]:
        self._finish_preparing(cancel=True)
        self._memory.close()
        return self._work.closing() if self._work else []

    def _checks_for(self, facts: Facts, signs: frozenset[str]) -> list[str]:
        is_routine = self._memory.is_routine(facts, signs)
        if is_routine and not (_takes_rows(facts) and facts.runs.has("(")):
            return []
        cued = cued_checks(facts, signs) if query_in(facts.runs) else []
        names = [name for name in cued if name not in self.context.checks_off]
        if not names:
            return []
        probe = self.context.probe(0)
        if is_routine or not probe.sees_sources_of(facts) or len(facts.runs.tokens) > MOST_TOKENS:
            return [GUARD] if GUARD in names and _takes_rows(facts) else []
        return [] if self._memory.is_known_clean(facts) else names

    def _look(self, facts: Facts, outcome: Outcome | None) -> list[Note]:
        """Without an outcome, the statement has yet to run."""
        if not facts.sources:
            return []
        signs = signs_of(outcome)
        names = self._checks_for(facts, signs)
        if not names:
            return []
        from shim.advice.checks.examination import Examination, load

        load(names)
        found_nothing = "NOTHING" in signs and not self._memory.looks_for_removed(facts)
        examination = Examination(facts, outcome, found_nothing=found_nothing)
        notes = examination.notes(names, self._data(facts, outcome), MOST_NOTES)
        self._memory.add_look(facts, signs)
        if examination.is_complete and not notes and not facts.runs.write_verb:
            self._memory.add_clean(facts)
        return notes

    def _data(self, facts: Facts, outcome: Outcome | None) -> Questions:
        from shim.query.questions import Answers, Questions

        seconds = outcome.seconds if outcome else 0
        identity = self._memory.identity(facts)
        if not (identity and self._answers and self._answers.identity == identity):
            self._answers = Answers(identity)
        return Questions(self.context.probe, facts, seconds, self._answers, self._the_sniffer().call_for)

    def _rounded_on_insert(self, outcome: Outcome) -> list[Note]:
        """A table's types do not say that its DECIMAL was a bare one, so only this call's tables are known."""
        statement = outcome.facts.runs
        if statement.creates == "table" and statement.has(*DECIMALS) and "BARE_DECIMAL" in signs_in(statement):
            self._bare_decimals.add(statement.target_name)
        if not self._bare_decimals or statement.verb != "insert" or statement.target_name not in self._bare_decimals:
            return []
        is_off = "bare-decimal" in self.context.checks_off or len(statement.tokens) > MOST_TOKENS
        if is_off or not self.context.probe(0).sees_session or self._memory.is_routine(outcome.facts, frozenset()):
            return []
        from shim.advice.checks.bare_decimal import rounded_on_insert

        self._memory.add_look(outcome.facts, frozenset())
        return rounded_on_insert(statement, self._data(outcome.facts, outcome))

    def _prepare(self, facts: Facts) -> None:
        """Load the checks and sniff the files while the engine works, and leaves Python idle."""
        is_ready = self._sniffer and not facts.text_bytes
        names = [] if is_ready else self._checks_for(facts, frozenset())
        if not names:
            return
        probe = self.context.probe(PREPARING_SECONDS).beside() if facts.text_bytes else None

        def prepare() -> None:
            from shim.advice.checks.examination import load

            load(names)
            sniffer = self._the_sniffer()
            for file in facts.files:
                if probe:
                    sniffer.call_for(file, probe)

        self._preparing = (Background(prepare), probe)

    def _finish_preparing(self, *, cancel: bool) -> None:
        if self._preparing:
            (work, probe), self._preparing = self._preparing, None
            if probe and cancel:
                probe.cancel()
            work.result()

    def _the_sniffer(self) -> Sniffer:
        from shim.advice.checks.sniffing import Sniffer

        self._sniffer = self._sniffer or Sniffer()
        return self._sniffer

    def _float_noise(self, outcome: Outcome) -> list[Note]:
        printed = outcome.printed
        if not printed or not printed.cells or "float-noise" in self.context.checks_off:
            return []
        if not {"DOUBLE", "FLOAT"} & set(printed.types) or not outcome.facts.calls:
            return []
        self._float_results += 1
        if self._float_results > MOST_FLOAT_RESULTS:
            return []
        from shim.advice.checks.float_noise import noise_in

        return noise_in(printed, self.context.conversation)

    def _follow_work(self, outcome: Outcome) -> None:
        if not self._work and outcome.facts.runs.creates == "table" and self.context.database_path == MEMORY:
            from shim.advice.checks.work_lost import Work

            self._work = Work(self.context)
        if self._work:
            self._work.follow(outcome)


def _takes_rows(facts: Facts) -> bool:
    return facts.runs.write_verb in ("update", "delete")


def _changes_what_it_reads(facts: Facts) -> bool:
    """Afterwards the data would no longer show what such a statement met."""
    statement = facts.runs
    if statement.is_query or not facts.sources:
        return False
    if _takes_rows(facts) or statement.write_verb == "merge":
        return True
    if statement.verb == "copy":
        strings = [token[1:-1] for token in statement.tokens[statement.closing(1) :] if token[0] == "'"]
        return not set(map(os.path.realpath, strings)).isdisjoint(os.path.realpath(each.path) for each in facts.files)
    return statement.target_name in facts.source_names
