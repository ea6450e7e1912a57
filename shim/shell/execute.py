"""Execute one statement: facts, estimate, run once, print. All that came of it is one outcome."""

from __future__ import annotations

import time

from shim.base.failure import Failure
from shim.engine import versions
from shim.engine.facts import UNBOUNDED, facts_of
from shim.engine.forecast import COUNT_ROWS
from shim.engine.outcome import Outcome
from shim.engine.probe import BEFORE_RUNNING, Probe
from shim.engine.rows import Rows, reset_buffer, widen_buffer
from shim.engine.runner import (
    find_lost_error,
    hides_duplicate_names,
    run_as_typed,
    run_declaration,
    run_pragma,
    run_query,
)
from shim.engine.tracking import track
from shim.shell.forecasting import PLANNING_SECONDS, Forecaster
from shim.shell.watch import TIMED_OUT
from shim.sql.effects import READS
from shim.sql.statement import DESCRIBING_VERBS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.catalog import Catalog
    from shim.engine.database import Database
    from shim.engine.facts import Facts
    from shim.engine.forecast import Forecast
    from shim.engine.preparation import Preparer
    from shim.shell.forecasting import Expectation
    from shim.shell.messages import Messages
    from shim.shell.output import Output
    from shim.shell.printing import Printer
    from shim.shell.watch import Watch
    from shim.sql.statement import Statement

CUT_CELLS = "note: long cells were cut (.maxcellwidth 0 for all)"


class Executor:
    """Lives as long as its database is open."""

    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        preparer: Preparer,
        output: Output,
        messages: Messages,
        watch: Watch,
        printer_for: Callable[[float, bool], Printer],
    ) -> None:
        self.database = database
        self.preparer = preparer
        self.call_may_write = False
        self._catalog = catalog
        self._output = output
        self._messages = messages
        self._watch = watch
        self._printer_for = printer_for
        self._next: tuple[Statement, Facts] | None = None  # the statement that is about to run
        self._forecaster = Forecaster(lambda: self.probe(PLANNING_SECONDS), messages)

    def probe(self, seconds: float) -> Probe:
        return Probe(self.database, self._catalog, seconds)

    def facts(self, statement: Statement) -> Facts:
        if not self._next or self._next[0] is not statement:
            self._next = statement, facts_of(statement, self._catalog)
        return self._next[1]

    def execute(self, statement: Statement, following: Statement | None) -> Outcome:
        """`following` is the statement right after this one, if that is known."""
        outcome, self._next = Outcome(statement, self.facts(statement)), None
        runnable, started = statement, time.monotonic()
        if outcome.facts.effect != READS and "/dev/" in statement.text:
            self._output.release()  # as for COPY TO '/dev/stdout', where the engine writes
        self._watch.begin(self.database)
        try:
            runnable, facts = self.preparer.prepare(statement, outcome.facts)
            if not self._run_without_rows(runnable):
                self._run_and_print(runnable, facts, following, outcome)
        except Failure as failure:
            outcome.failure = self._explained(failure, runnable)
            outcome.failure.relocate(runnable.text, statement.text)
        self._watch.end(succeeded=not outcome.failure)
        outcome.seconds = time.monotonic() - started
        track(outcome, self.database, self._catalog)
        if statement.setting and not outcome.failure:
            self._follow_setting(statement)
        return outcome

    def _run_without_rows(self, statement: Statement) -> bool:
        """False for a statement that may return or change rows."""
        if statement.verb == "explain":
            from shim.engine.plans import explain

            text = explain(self.database, statement)
            self._messages.flush_counts()
            self._output.write(text)
        elif statement.setting == "max_execution_time" and not versions.HAS_MAX_EXECUTION_TIME:
            from shim.engine.stand_ins import set_time_limit

            set_time_limit(self.database, statement, self.probe(PLANNING_SECONDS))
        elif statement.only_declares:
            run_declaration(self.database, statement)
        else:
            return False
        return True

    def _run_and_print(self, statement: Statement, facts: Facts, following: Statement | None, outcome: Outcome) -> None:
        probe = self.probe(PLANNING_SECONDS)
        expected = self._forecaster.expect(statement, facts)
        if following and following.is_query and facts.effect == READS and self.database.is_shareable:
            self._forecaster.plan_ahead(following, self.facts(following))

        printer = self._printer_for(_most_rows(statement, facts, expected.at_start), statement.verb in DESCRIBING_VERBS)
        has_wide_buffer = printer.streams_lines and widen_buffer(self.database, facts)
        try:
            try:
                result = self._start(statement, facts, printer, probe)
            finally:
                if expected.meanwhile:
                    expected.meanwhile.result()
            if isinstance(result, Rows):
                self._messages.flush_counts()
                outcome.printed = printer.print(result, expected.rows, must_finish=self._must_finish(facts, expected))
                if outcome.printed.has_cut_cells and printer.cuts_cells_unasked:
                    self._messages.warn(CUT_CELLS)
        finally:
            if has_wide_buffer:
                reset_buffer(self.database)
        # For a write inside WITH, the engine's count is the query's first cell.
        if not isinstance(result, Rows) and facts.runs.verb != "pragma" and not facts.runs.writes_inside_with:
            outcome.changed = result

    def _must_finish(self, facts: Facts, expected: Expectation) -> bool:
        """Even with nobody reading: an error in a late row has to stop the writes after it."""
        if facts.effect != READS:
            return True
        rows = expected.rows() if self.call_may_write else None
        return rows is not None and rows <= COUNT_ROWS

    def _start(self, statement: Statement, facts: Facts, printer: Printer, probe: Probe) -> Rows | int | None:
        projection = printer.projection(over_files=bool(facts.files) or not facts.repeatable)
        is_held = versions.HOLDS_RESULTS_NATIVELY and hides_duplicate_names(statement, facts)
        if statement.is_query and "current_query" not in facts.calls and not is_held:
            try:
                return run_query(self.database, statement, facts, projection, probe, is_small=printer.is_small)
            except Failure as failure:
                has_begun = printer.is_format and failure.kind not in (*BEFORE_RUNNING, "INTERRUPT")
                if has_begun and versions.PRINTS_HEADER_BEFORE_ERROR and (names := probe.names_of(statement, facts)):
                    printer.print_opening(names)
                raise
        if statement.verb == "pragma" and printer.is_format and versions.PRAGMAS_RETURN_SUCCESS:
            return run_pragma(self.database, statement, facts, projection)
        if path := statement.attached_path:
            from shim.engine.locks import when_unlocked

            return when_unlocked(
                path, lambda: run_as_typed(self.database, statement, facts, projection), self._messages.note
            )
        return run_as_typed(self.database, statement, facts, projection)

    def _explained(self, failure: Failure, statement: Statement) -> Failure:
        if failure.kind == "Parser" and (statement.is_query or statement.verb == "explain"):
            # It may have stumbled over our text, after the user's.
            return self.database.syntax_error(statement.text) or failure
        if failure.kind == "INTERRUPT" and self._watch.timed_out:
            failure.message = TIMED_OUT
        elif failure.kind == "INTERRUPT" and versions.LOSES_LATE_ERRORS and not self._watch.signal:
            return find_lost_error(statement, self.probe(float("inf")))
        return failure

    def _follow_setting(self, statement: Statement) -> None:
        self.preparer.follow_setting()
        self.database.follow_limits(statement)
        if "progress_bar" in statement.setting:
            is_on, delay = map(self.database.setting, ("enable_progress_bar", "progress_bar_time"))
            self._watch.first_progress = delay / 1000 if is_on else None


def _most_rows(statement: Statement, facts: Facts, expected: Forecast) -> float:
    """How many rows a result is likely to have at most. This only decides who writes them: Python, or the engine."""
    if expected.is_small:
        return expected.rows or 0
    from shim.engine.estimate import limit_of

    return min(limit_of(statement), facts.rows_returned) if statement.is_query else UNBOUNDED
