"""The state of one in-process call: the database that is open, and how results are shown."""

from __future__ import annotations

import os

from shim.advice.counts import count_note
from shim.advice.runner import Runner
from shim.advice.subject import Context
from shim.base.failure import Failure, io_failure
from shim.engine.catalog import Catalog
from shim.engine.outcome import Outcome
from shim.engine.preparation import Preparer
from shim.shell.display import Display
from shim.shell.execute import Executor
from shim.shell.output_budget import CUT_FOR_AGENT
from shim.shell.printing import Printer
from shim.shell.watch import Watch
from shim.sql.effects import READS, WRITES
from shim.undo.folder import sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.advice.report import Note
    from shim.base.log import Entry
    from shim.base.settings import Settings
    from shim.engine.database import Database, Opener
    from shim.engine.facts import Facts
    from shim.reader.verdict import Verdict
    from shim.script.plan import Plan
    from shim.shell.messages import Messages
    from shim.shell.output import Output
    from shim.sql.statement import Statement
    from shim.undo.safeguard import Safeguard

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
        self._open: tuple[Executor, Runner] | None = None
        self._created: list[str] = []  # database files that did not exist before
        self._has_written = False
        self._has_a_file = False  # a database, open or attached
        self._safeguard: Safeguard | None = None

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
        executor.call_may_write = plan.may_write(reads_all=False)
        settings, on_fault = self._settings, self.messages.advice_failed
        context = Context(self.verdict.conversation, database.absolute_path, settings.checks_off)
        runner = Runner(
            database, catalog, context, on_fault, with_checks=settings.checks, time_limit=settings.timeout or 0
        )
        self._open, self._has_a_file = (executor, runner), bool(path)
        self._track_creation(path, was_missing)

    def reopen(self, path: str, *, read_only: bool, anew: bool) -> None:
        from shim.engine.read_only import is_in_memory, refusal

        if self.read_only_origin and not is_in_memory(path):
            read_only = True
        if self.read_only_origin and anew and os.path.lexists(path):
            raise refusal(".open --new", self.read_only_origin)
        self.close()
        was_missing = not os.path.lexists(path)
        if anew and os.path.isfile(path):
            try:
                self.replace_file(".open", path, lambda: os.unlink(path))
            except OSError as error:
                raise io_failure(f'cannot replace "{path}"', error) from None
        self.open(path, read_only=read_only, was_missing=was_missing)

    def run(self, statement: Statement, following: Statement | None = None) -> Outcome:
        """Execute a statement between the rules' questions. `advise` then gives their notes."""
        assert self._open
        executor, runner = self._open
        facts, path = executor.facts(statement), statement.attached_path
        was_missing = bool(path) and not os.path.lexists(path)
        self._has_written = self._has_written or facts.effect == WRITES
        self._has_a_file = self._has_a_file or statement.verb == "attach"
        safeguard = self.safeguard() if self._may_concern_undo(statement, facts) else None
        try:
            findings = runner.before(statement, facts)
            if safeguard:
                safeguard.before(statement, facts, following, findings[0].text if findings else "")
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
        loss = self._follow_for_undo(safeguard, outcome) if safeguard else ""
        self._count(outcome, is_told=bool(loss))
        self._tell_loss(loss)
        return outcome

    def safeguard(self) -> Safeguard:
        """It is loaded for the first step that may concern it, so a call that only reads pays nothing."""
        if not self._safeguard:
            from shim.undo.keeper import keeper_of_call
            from shim.undo.safeguard import Safeguard

            self._safeguard = Safeguard(keeper_of_call(self._settings.undo_bytes), self.verdict.conversation)
        if self._open and not self._safeguard.is_watching:
            self._safeguard.watch(self.database, self.executor.probe(0), self._created)
        return self._safeguard

    def replace_file(self, command: str, path: str, write: Callable[[], None]) -> None:
        """For a dot command that empties or deletes a file."""
        self._tell_loss(self.safeguard().around_command(command, path, write))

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
        (executor, runner), self._open = self._open, None
        notes = runner.closing()
        executor.preparer.close()
        if not goes_on:
            self.messages.flush_counts(final=True)
            self._tell(notes)
        if executor.database.in_transaction and not goes_on:
            self.messages.note("the transaction was still open, so it was rolled back; COMMIT keeps its changes")
        if self._safeguard and not goes_on:
            self._tell_loss(self._safeguard.close(lambda: self._close_database(executor.database, is_last)))
        else:
            self._close_database(executor.database, is_last)

    def finish(self) -> None:
        try:
            self.close(is_last=True)
        finally:
            self.messages.flush_counts(final=True)
            if self._created and not self._has_written:
                from shim.values.near_names import created_note

                for path in self._created:
                    self.messages.note(created_note(path, may_look=not self.safe))
            try:
                self.output.restore()
            finally:
                self._finish_copies()

    def _close_database(self, database: Database, is_last: bool) -> None:
        if is_last and not database.needs_closing:
            _left_open.append(database)
            return
        for warning in database.close():
            self.messages.insist(f"warning: {warning}")

    def _may_concern_undo(self, statement: Statement, facts: Facts) -> bool:
        if facts.effect == READS:
            return False
        if self._safeguard and self._safeguard.is_watching:
            return True
        may_write_a_file = facts.runs.verb in ("copy", "export", "explain") or facts.runs.has("secret")
        return facts.effect == WRITES and (self._has_a_file or may_write_a_file)

    def _follow_for_undo(self, safeguard: Safeguard, outcome: Outcome) -> str:
        if outcome.facts.runs.verb in ("attach", "detach"):
            safeguard.watch(self.database, self.executor.probe(0), self._created)
        return safeguard.after(
            outcome, "" if outcome.changed is None else count_note(outcome.facts.runs, outcome.changed)
        )

    def _tell_loss(self, note: str) -> None:
        if note:
            self.messages.flush_counts()
            self.messages.note(note, is_loss=True)

    def _finish_copies(self) -> None:
        if self._safeguard:
            self._safeguard.finish()
            self._tell_loss(self._safeguard.teller.retraction())
            self.entry.copies = self._safeguard.keeper.verdict
        sweep()

    def _printer(self, most_rows: float, describes: bool) -> Printer:
        caps = self.display.caps(self.verdict, self.output)
        return Printer(self.display, self.output, caps, most_rows, describes=describes)

    def _count(self, outcome: Outcome, *, is_told: bool) -> None:
        if outcome.changed is not None:
            self.messages.counts.add(outcome.facts.runs, outcome.changed, is_told=is_told)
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
