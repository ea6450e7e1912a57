"""The state of one in-process call: the database that is open, and how results are shown."""

from __future__ import annotations

import os

from shim.advice.advisers import Advisers
from shim.advice.subject import Context
from shim.base.failure import Failure, io_failure
from shim.engine.catalog import Catalog
from shim.engine.facts import WRITES
from shim.engine.outcome import Outcome
from shim.engine.preparation import Preparer
from shim.shell.display import Display
from shim.shell.execute import Executor
from shim.shell.output_budget import CUT_FOR_AGENT
from shim.shell.printing import Printer
from shim.shell.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.report import Note
    from shim.base.log import Entry
    from shim.base.settings import Settings
    from shim.engine.database import Database, Opener
    from shim.reader.verdict import Verdict
    from shim.script.plan import Plan
    from shim.shell.messages import Messages
    from shim.shell.output import Output
    from shim.sql.statement import Statement

# Python closes a database that nothing refers to, and that takes time which a call that only read can save.
_left_open: list[Database] = []


class Session:
    def __init__(
        self,
        plan: Plan,
        verdict: Verdict,
        settings: Settings,
        entry: Entry,
        opener: Opener,
        output: Output,
        messages: Messages,
    ) -> None:
        self.verdict = verdict
        self.output = output
        self.messages = messages
        self.entry = entry
        self.safe = opener.safe
        self.watch = Watch(output, messages, entry, shows_progress=verdict.shows_progress)
        self.display = Display(settings, plan.release, plain=plan.plain)
        self.is_incomplete = False  # a query was stopped early, or a read lost data
        self.read_only_origin = settings.origins["read_only"] if settings.read_only else ""
        self._plan = plan
        self._settings = settings
        self._opener = opener
        self._open: tuple[Executor, Advisers] | None = None
        self._created: list[str] = []  # database files that did not exist before
        self._has_written = False

    @property
    def is_open(self) -> bool:
        return self._open is not None

    @property
    def executor(self) -> Executor:
        assert self._open, "nothing runs without a database"
        return self._open[0]

    @property
    def database(self) -> Database:
        return self.executor.database

    def open(self, path: str, *, read_only: bool, was_missing: bool) -> None:
        database = self._opener.open(path, read_only=read_only)
        catalog, plan = Catalog(database), self._plan
        preparer = Preparer(
            database,
            catalog,
            plan.environment,
            stdin_is_script=bool(plan.stdin),
            read_only_origin=self.read_only_origin,
        )
        executor = Executor(database, catalog, preparer, self.output, self.messages, self.watch, self._printer)
        executor.call_may_write = plan.may_write
        settings, on_fault = self._settings, self.messages.advice_failed
        context = Context(self.verdict.conversation, database.absolute_path, settings.checks_off)
        advisers = Advisers(
            database, catalog, context, on_fault, with_checks=settings.checks, time_limit=settings.timeout or 0
        )
        self._open = executor, advisers
        self._track_creation(path, was_missing)

    def reopen(self, path: str, *, read_only: bool, anew: bool) -> None:
        from shim.engine.read_only import is_in_memory, refusal

        if self.read_only_origin and not is_in_memory(path):
            read_only = True
        if self.read_only_origin and anew and os.path.lexists(path):
            raise refusal(".open --new", self.read_only_origin)
        self.close()
        if anew and os.path.isfile(path):
            try:
                os.unlink(path)
            except OSError as error:
                raise io_failure(f'cannot replace "{path}"', error) from None
        self.open(path, read_only=read_only, was_missing=not os.path.lexists(path))

    def run(self, statement: Statement, following: Statement | None = None) -> Outcome:
        """Execute a statement between the advisers' questions. `advise` then gives their notes."""
        assert self._open
        executor, advisers = self._open
        facts, path = executor.facts(statement), statement.attached_path
        was_missing = bool(path) and not os.path.lexists(path)
        self._has_written = self._has_written or facts.effect == WRITES
        try:
            advisers.before(statement, facts)
        except Failure as refusal:
            outcome = Outcome(statement, facts)
            outcome.failure = refusal
            return outcome
        self.watch.stop_if_signalled()
        commits_nothing = statement.verb in ("commit", "end") and executor.database.is_aborted
        outcome = executor.execute(statement, following)
        if commits_nothing and not outcome.failure:
            self.messages.flush_counts()
            self.messages.note("the transaction had failed, so COMMIT rolled all of it back")
        self._track_creation(path, was_missing)
        self._count(outcome)
        return outcome

    def hints(self, failure: Failure, statement: Statement) -> list[Note]:
        assert self._open
        return self._open[1].hints(failure, statement)

    def advise(self, outcome: Outcome) -> None:
        assert self._open
        self._tell(self._open[1].after(outcome))

    def time_limit_in_force(self) -> str:
        """Says where it comes from, if that is the settings: the agent has not seen those."""
        settings = self._settings
        if not settings.timeout or self.database.time_limit_ms != settings.timeout_ms:
            return ""
        return f"{settings.origins['timeout']} allows a statement {settings.timeout:g} s"

    def catch_up(self) -> None:
        """Say what has been held back, before waiting for input or closing."""
        self.messages.flush_counts()
        for warning in self.database.new_warnings():
            self.messages.warn("warning: " + " ".join(warning.split()))

    def before_waiting(self) -> None:
        self.catch_up()
        self.output.release()

    def close(self, *, is_last: bool = False, goes_on: bool = False) -> None:
        """`goes_on` where the real CLI takes the session over, so that nothing is lost."""
        if not self._open:
            return
        self.catch_up()
        (executor, advisers), self._open = self._open, None
        notes = advisers.closing()
        executor.preparer.close()
        if not goes_on:
            self.messages.flush_counts(final=True)
            self._tell(notes)
        if executor.database.in_transaction and not goes_on:
            self.messages.note("the transaction was still open, so it was rolled back; COMMIT keeps its changes")
        if is_last and not executor.database.needs_closing:
            _left_open.append(executor.database)
            return
        for warning in executor.database.close():
            self.messages.insist(f"warning: {warning}")

    def finish(self) -> None:
        try:
            self.close(is_last=True)
        finally:
            self.messages.flush_counts(final=True)
            if self._created and not self._has_written:
                from shim.values.near_names import created_note

                for path in self._created:
                    self.messages.note(created_note(path, may_look=not self.safe))
            self.output.restore()

    def _printer(self, most_rows: float, describes: bool) -> Printer:
        caps = self.display.caps(self.verdict, self.output)
        return Printer(self.display, self.output, caps, most_rows, describes=describes)

    def _count(self, outcome: Outcome) -> None:
        if outcome.changed is not None:
            self.messages.counts.add(outcome.facts.runs, outcome.changed)
        if printed := outcome.printed:
            self.is_incomplete = self.is_incomplete or printed.stopped_early
            self.entry.rows_shown += printed.shown
            self.entry.rows_left_out += printed.count - printed.shown
            self.entry.bytes_shown += printed.size
            self.entry.bytes_left_out += printed.size_left_out
            if printed.was_cut and self.verdict.reader_unseen and self.output.is_stdout:
                self.messages.warn(CUT_FOR_AGENT)

    def _tell(self, notes: list[Note]) -> None:
        for note in notes:
            self.messages.flush_counts()
            self.messages.note(note.text, is_loss=note.proves_loss)
            self.entry.checks.append(note.name)
            self.is_incomplete = self.is_incomplete or note.proves_loss

    def _track_creation(self, path: str, was_missing: bool) -> None:
        if was_missing and os.path.isfile(path):
            self._created.append(path)
