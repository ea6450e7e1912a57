"""One in-process call: its database, its settings, and what it has to tell."""

from __future__ import annotations

import os

from shim.advice.counts import Counts
from shim.advice.told import is_news
from shim.engine.database import MEMORY, Database, Options, open_database
from shim.failure import Failure
from shim.shell.output import io_failure
from shim.shell.settings import Settings
from shim.shell.statements import StatementRunner
from shim.shell.watch import Cancelled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from shim.reader.verdict import Verdict
    from shim.shell.output import Output
    from shim.shell.preflight import Plan, Script
    from shim.shell.script import Unit
    from shim.shell.watch import Watch
    from shim.sql import Statement

_left_open: list[Database] = []  # held, or Python would close them after all


class Stop(Exception):
    """Nothing more of this call runs."""


class Quit(Exception):
    """Nothing more of this script runs."""


class Session:
    def __init__(self, plan: Plan, verdict: Verdict, options: Options, output: Output, watch: Watch) -> None:
        self.plan = plan
        self.verdict = verdict
        self.options = options
        self.output = output
        self.watch = watch
        self.settings = Settings()
        self.counts = Counts()
        self.failed = False
        self.stopped_early = False
        self.exit_status = 0  # from `.exit N`
        self.scripts: list[Script] = []  # those being read, outermost first
        self.stdin_has_failed = False
        self._runner: StatementRunner | None = None
        self._topics: set[str] = set()  # of this call
        self._created: list[str] = []  # database files that did not exist before

    @property
    def runner(self) -> StatementRunner:
        assert self._runner, "nothing runs without a database"
        return self._runner

    @property
    def database(self) -> Database:
        return self.runner.database

    @property
    def allows_only_queries(self) -> bool:
        return self.stdin_has_failed and self.settings.bail is not False

    def open(self, path: str, *, was_missing: bool) -> None:
        try:
            self._runner = StatementRunner(self, open_database(path or MEMORY, self.options))
        except Failure as failure:
            self.report(failure)
            raise Stop from None
        self.track_creation(path, was_missing)

    def reopen(self, path: str, *, read_only: bool, anew: bool) -> None:
        self.close()
        self.options.read_only = read_only
        if anew and os.path.isfile(path):
            try:
                os.unlink(path)
            except OSError as error:
                self.report(io_failure(f'cannot replace "{path}"', error))
                raise Stop from None
        self.open(path, was_missing=not os.path.lexists(path))

    def close(self, *, is_last: bool = False) -> None:
        if not self._runner:
            return
        self.catch_up()
        self._runner.close()
        database, self._runner = self.database, None
        if database.in_transaction:
            self.output.note("the transaction was still open, so it was rolled back; COMMIT keeps its changes")
        if is_last and not database.needs_closing:
            _left_open.append(database)
            return
        try:
            database.close()
        except Failure as failure:
            self.report(failure)

    def finish(self) -> None:
        self.close(is_last=True)
        for text in self.counts.take(final=True):
            self.output.note(text)
        if self._created and not self.plan.may_write:
            from shim.advice.files import created_note

            for path in self._created:
                self.output.note(created_note(path, may_look=not self.options.safe))
        try:
            self.output.restore()
        except Failure as failure:
            self.report(failure)

    def quit(self, status: int) -> NoReturn:
        self.exit_status = status
        raise Stop if status else Quit

    def track_creation(self, path: str, was_missing: bool) -> None:
        if was_missing and os.path.isfile(path):
            self._created.append(path)

    def is_news(self, topic: str) -> bool:
        is_repeat = topic in self._topics
        self._topics.add(topic)
        return not is_repeat and is_news(self.verdict.conversation, topic)

    def announce(self, line: str) -> None:
        self.flush_counts()
        self.output.tell(line)

    def flush_counts(self) -> None:
        for text in self.counts.take():
            self.output.note(text)

    def catch_up(self) -> None:
        """Say what has been held back, before waiting for input or closing."""
        self.flush_counts()
        for warning in self.database.new_warnings():
            if warning not in self._topics:
                self._topics.add(warning)
                self.output.tell("warning: " + " ".join(warning.split()))

    def report(self, failure: Failure, unit: Unit | None = None, statement: Statement | None = None) -> None:
        from shim.shell.reporting import describe

        if self.watch.signal:
            raise Cancelled
        self.failed = True
        self.flush_counts()
        self.output.tell(describe(failure, unit, statement, self))
