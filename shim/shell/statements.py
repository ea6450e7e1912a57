"""Take one statement through the engine: estimate it, run it once, and print what it returns."""

from __future__ import annotations

import os

from shim.engine import versions
from shim.engine.catalog import Catalog
from shim.engine.locks import when_unlocked
from shim.engine.reach import Reach, reach_of
from shim.engine.rows import Rows
from shim.engine.runner import Verbatim, find_lost_error, run_query
from shim.failure import Failure
from shim.reader.verdict import AGENT
from shim.shell.pipes import descriptor_named, make_rereadable
from shim.shell.results import COUNT_ROWS, Printer
from shim.sql import Statement, is_string, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.engine.stand_ins import Getenv
    from shim.shell.session import Session

ESTIMATE_FROM_ROWS = 1_000_000
_DESCRIBING = ("describe", "desc", "show")
# Statements without these have no source of rows, so there is nothing to find out about them.
_SIGNS_OF_REACH = ("from", "select", "getenv", "nextval", "pivot")


class StatementRunner:
    """Lives as long as its database is open."""

    def __init__(self, session: Session, database: Database) -> None:
        self._session = session
        self.database = database
        self.catalog = Catalog(database)
        self._verbatim = Verbatim(database)
        self._getenv: Getenv | None = None

    def reach(self, statement: Statement) -> Reach:
        is_rows_only = statement.verb == "insert" and len(statement.text) > 10_000
        if is_rows_only and not statement.mentions(*_SIGNS_OF_REACH):
            statement = Statement(statement.text[:1000])
        has_reach = statement.is_query or statement.write_verb or statement.mentions(*_SIGNS_OF_REACH)
        return reach_of(statement, self.catalog) if has_reach else Reach()

    def is_plain_query(self, statement: Statement) -> bool:
        if statement.verb == "explain":
            return not statement.mentions("analyze", "analyse", "nextval")
        return statement.is_query and statement.verb != "call" and not self.reach(statement).writes

    def run(self, statement: Statement) -> None:
        if statement.verb == "explain" or statement.is_query:
            # We are about to put text around it, which could make bad SQL good.
            if not versions.PARSES_CHUNK_FIRST and self.database.syntax_error(statement.text):
                self.database.fetch(statement.text)
        elif versions.HAS_BARE_EXPRESSIONS and (query := self._spelt_out(statement)):
            return self._run_spelt_out(statement, query)

        meaning = self._verbatim.meaning(statement)
        reach = self.reach(meaning)
        self._prepare_for(statement, reach)
        succeeded, changed = False, None
        try:
            changed = self._execute(statement, meaning, reach)
            succeeded = True
        finally:
            self.database.track(statement, succeeded)
            if not statement.is_query or statement.verb == "call":
                self.catalog.track(meaning, changed)
        self._follow_up(statement, meaning, reach, changed)
        return None

    def _prepare_for(self, statement: Statement, reach: Reach) -> None:
        if reach.with_getenv:
            from shim.engine.stand_ins import Getenv

            self._getenv = self._getenv or Getenv(self.database, self._session.plan.environment)
            self._getenv.provide(reach.with_getenv)
        if not reach.repeatable and _is_bound_twice_by_duckdb(statement):
            for file in reach.files:
                descriptor = descriptor_named(file.path)
                is_script = descriptor == 0 and self._session.plan.stdin is not None
                if descriptor is not None and not is_script and os.path.exists(file.path):
                    make_rereadable(descriptor)

    def _execute(self, statement: Statement, meaning: Statement, reach: Reach) -> int | None:
        """Returns the number of rows changed, if the statement reports one."""
        session = self._session
        if statement.verb == "explain":
            from shim.engine.plans import explain

            text = explain(self.database, statement)
            session.flush_counts()
            session.output.write(text)
            return None
        if not versions.HAS_MAX_EXECUTION_TIME and statement.mentions("max_execution_time"):
            from shim.engine.stand_ins import set_time_limit

            if set_time_limit(self.database, statement):
                return None

        printer = Printer(
            session.settings,
            session.output,
            for_model=session.verdict.reader == AGENT and session.output.is_stdout,
            expected_rows=self._estimate(statement, reach),
            describes=statement.verb in _DESCRIBING,
        )
        outcome: Rows | int | None
        if statement.is_query and not statement.mentions("current_query"):
            outcome = run_query(
                self.database,
                statement,
                printer.projection,
                can_rebind=reach.repeatable,
                is_small=printer.is_small,
            )
        elif statement.verb == "attach" and not self.database.in_transaction:
            outcome = when_unlocked(lambda: self._verbatim.run(statement, printer.projection), session.output.note)
        else:
            outcome = self._verbatim.run(statement, printer.projection)
        if not isinstance(outcome, Rows):
            return outcome

        session.flush_counts()
        try:
            printer.print(outcome, must_finish=reach.writes or bool(meaning.write_verb))
        except Failure as failure:
            is_ours = session.watch.signal or session.watch.timed_out
            if versions.LOSES_LATE_ERRORS and failure.kind == "INTERRUPT" and not is_ours:
                raise find_lost_error(self.database, statement, reach.repeatable) from None
            raise
        session.stopped_early = session.stopped_early or printer.stopped_early
        if printer.was_cut and session.verdict.reader_unseen and session.output.is_stdout:
            session.output.note("this result was cut for an agent; if a program reads it, pass -csv")
        return None

    def _estimate(self, statement: Statement, reach: Reach) -> float | None:
        """Announce a large read. Returns how many rows to expect, or None."""
        if statement.verb in ("execute", "pragma"):
            return None
        if reach.rows_read < ESTIMATE_FROM_ROWS and reach.rows_returned <= COUNT_ROWS:
            return reach.rows_returned
        makes_table = (
            statement.verb == "create" and "table" in statement.words[:5] and "macro" not in statement.words[:5]
        )
        has_plan = (statement.is_query and statement.verb not in _DESCRIBING) or statement.write_verb or makes_table
        # Planning a PIVOT reads its source, and planning a COPY FROM only guesses.
        if not has_plan or statement.mentions("pivot") or not reach.repeatable:
            return None

        from shim.engine.estimate import rows_returned, sources
        from shim.engine.plans import physical_plan
        from shim.render.plans import estimate_line

        plan = physical_plan(self.database, statement)
        if plan is None:
            return None
        scans, returned = sources(plan), rows_returned(plan, statement)
        if sum(rows for _, rows in scans) >= ESTIMATE_FROM_ROWS and statement.verb != "call":
            self._session.flush_counts()
            self._session.output.tell(estimate_line(scans, returned if statement.is_query else None))
        return None if statement.mentions("unnest", "recursive") and returned <= COUNT_ROWS else returned

    def _follow_up(self, statement: Statement, meaning: Statement, reach: Reach, changed: int | None) -> None:
        session = self._session
        if changed is not None:
            session.counts.add(meaning, changed)
        if statement.verb in ("set", "reset", "pragma"):
            if self._getenv:
                self._getenv.withdraw_if_forbidden()
            if statement.mentions("progress_bar"):
                is_on, delay = map(self.database.setting, ("enable_progress_bar", "progress_bar_time"))
                session.watch.first_progress = delay / 1000 if is_on else None
        self._note_files(reach)

    def note_files_after_error(self, statement: Statement, failure: Failure) -> None:
        """A misread file is often the cause of an unknown column or a mismatch of types."""
        if failure.kind in ("Binder", "Conversion"):
            self._note_files(self.reach(statement))

    def _note_files(self, reach: Reach) -> None:
        if reach.files:
            from shim.advice.csv_notes import csv_notes

            for note in csv_notes(self.database, reach.files, self._session.is_news):
                self._session.output.note(note)

    def _spelt_out(self, statement: Statement) -> str:
        """The keyword that the 2.0 CLI lets a statement leave out: FROM before a name, SELECT before expressions."""
        if statement.write_verb or len(statement.text) > 1000 or not self.database.syntax_error(statement.text):
            return ""
        words = statement.words
        if len(words) in (1, 3, 5) and set(words[1::2]) <= {"."} and (words[0][0] == '"' or words[0].isidentifier()):
            return "FROM " if not self.database.syntax_error(f"FROM {statement.text}") else ""
        is_expression = (not words[0].isidentifier() or words[1:2] == ["("]) and "from" not in words
        return "SELECT " if is_expression and not self.database.syntax_error(f"SELECT {statement.text}") else ""

    def _run_spelt_out(self, statement: Statement, keyword: str) -> None:
        try:
            self.run(Statement(keyword + statement.text))
        except Failure as failure:
            failure.position = None if failure.position is None else max(failure.position - len(keyword), 0)
            raise


def attached_path(statement: Statement) -> str:
    return unquote(next(filter(is_string, statement.tokens), "''")) if statement.verb == "attach" else ""


def _is_bound_twice_by_duckdb(statement: Statement) -> bool:
    """Each of these reads its source once to learn the columns, and again for the rows."""
    defines = statement.verb == "create" and not {"view", "macro", "function"}.isdisjoint(statement.words[:5])
    return (
        defines or statement.verb == "prepare" or not {"pivot", "pivot_wider", "summarize"}.isdisjoint(statement.words)
    )
