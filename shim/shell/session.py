"""One in-process call: its database, its settings, and the rules for going on after an error."""

from __future__ import annotations

import os
import time

from shim.advice.counts import Counts
from shim.advice.told import is_news
from shim.engine import versions
from shim.engine.database import MEMORY, Database, Options, open_database
from shim.failure import Failure, invalid_input
from shim.shell.output import io_failure
from shim.shell.preflight import Script, lacking_in
from shim.shell.script import Chunk, DotCommand
from shim.shell.settings import Settings
from shim.shell.statements import StatementRunner
from shim.shell.watch import Cancelled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

    from shim.reader.verdict import Verdict
    from shim.shell.output import Output
    from shim.shell.preflight import Plan
    from shim.shell.script import Unit
    from shim.shell.watch import Watch
    from shim.sql import Statement

MAX_READ_DEPTH = 50
_left_open: list[Database] = []  # held, or Python would close them after all


class Stop(Exception):
    """Nothing more of this call runs."""


class Quit(Exception):
    """Nothing more of this script runs."""


class _AlreadyReported(Exception):
    """A nested script has failed."""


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
        self.once = 0  # commands until `.once` ends, itself included
        self._runner: StatementRunner | None = None
        self._scripts: list[Script] = []  # those being read, outermost first
        self._queries_only = False  # after an error on stdin
        self._topics: set[str] = set()  # of this call
        self._created: list[str] = []  # database files that did not exist before

    @property
    def runner(self) -> StatementRunner:
        assert self._runner, "nothing runs without a database"
        return self._runner

    @property
    def database(self) -> Database:
        return self.runner.database

    def open(self, path: str, *, was_missing: bool) -> None:
        try:
            self._runner = StatementRunner(self, open_database(path or MEMORY, self.options))
        except Failure as failure:
            self.report(failure)
            raise Stop from None
        self._note_if_created(path, was_missing)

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

    def run_script(self, script: Script) -> bool:
        """Whether all of it succeeded. A file stops at an error; stdin goes on with plain queries."""
        try:
            units = iter(script.read(self.catch_up))
        except OSError as error:
            self.report(io_failure(f'Failed to open file "{script.name}"', error))
            return False
        succeeded = True
        self._scripts.append(script)
        try:
            for unit in units:
                self._check_may_run(unit, units)
                if not self.run_unit(unit):
                    succeeded = False
                    if self.settings.bail or (script.name and self.settings.bail is None):
                        break
                    self._queries_only = self._queries_only or not script.name
        except Quit:
            pass
        except OSError as error:
            self.report(io_failure(f'cannot read "{script.name or "stdin"}"', error))
            succeeded = False
        finally:
            self._scripts.pop()
        return succeeded

    def read_file(self, path: str) -> None:
        if os.path.exists(path) and not os.path.isfile(path) and path != os.devnull:
            raise Failure("IO", f'cannot open "{path}": .read takes a regular file; -f also takes a pipe')
        reading = [os.path.realpath(script.name) for script in self._scripts if script.name]
        if os.path.realpath(path) in reading or len(reading) >= MAX_READ_DEPTH:
            raise invalid_input(f'recursive .read of "{path}" (or more than {MAX_READ_DEPTH} nested files)')
        if not self.run_script(Script(path)):
            raise _AlreadyReported

    def quit(self, status: int) -> NoReturn:
        self.exit_status = status
        raise Stop if status else Quit

    def run_unit(self, unit: Unit) -> bool:
        if self.output.stdout_closed and not self._must_outlive_reader():
            raise Stop
        return self._run_command(unit) if isinstance(unit, DotCommand) else self._run_chunk(unit)

    def lacks(self, what: str) -> Failure:
        return Failure("Not implemented", f"{what} needs the real DuckDB CLI", hint="run it in a call of its own")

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
        script = self._scripts[-1] if self._scripts else None
        self.output.tell(describe(failure, unit, statement, script, self, self._runner))

    def _run_command(self, command: DotCommand) -> bool:
        from shim.shell.commands import run_command

        try:
            try:
                if self.settings.echo and self._scripts:
                    self.output.write_stdout(command.text + "\n")
                if "\0" in command.text:
                    raise _unreadable(command.text)
                run_command(self, command)
            finally:
                self._count_down_once(1)
        except Failure as failure:
            self.report(failure, command)
            return False
        except _AlreadyReported:
            return False
        return True

    def _run_chunk(self, chunk: Chunk) -> bool:
        statement, started = None, None if self.settings.timer_digits is None else _clocks()
        try:
            if not chunk.spans:
                self.output.write_stdout(chunk.text + "\n" if self.settings.echo and self._scripts else "")
                return True
            try:
                if (
                    versions.PARSES_CHUNK_FIRST
                    and _is_text(chunk.text)
                    and (error := self.database.syntax_error(chunk.text))
                ):
                    raise error
                for number, statement in enumerate(chunk.statements(), 1):
                    if self.settings.echo:
                        end = chunk.spans[number][0] if number < len(chunk.spans) else None
                        self.output.write(chunk.text[statement.start : end].rstrip() + "\n")
                    self._run_statement(statement)
                self._print_chunk_figures(started)
            finally:
                # As in the real CLI, SQL in an argument does not end `.once`.
                self._count_down_once(self.once if self._scripts else 0)
        except Failure as failure:
            self.report(failure, chunk, statement)
            if statement:
                self.runner.note_files_after_error(statement, failure)
            return False
        return True

    def _run_statement(self, statement: Statement) -> None:
        if not _is_text(statement.text):
            raise _unreadable(statement.text)
        if word := lacking_in(statement):
            raise self.lacks(word)
        path = statement.attached_path
        was_missing = bool(path) and not os.path.lexists(path)
        if not statement.is_query and statement.verb in ("create", "insert", "copy", "import", "call"):
            self.plan.may_write = True
        self.watch.begin(self.database)
        try:
            self.runner.run(statement)
        except Failure as failure:
            self.watch.end(succeeded=False)
            if self.watch.timed_out and failure.kind == "INTERRUPT":
                failure.message = "Query exceeded maximum execution time"
            raise
        self.watch.end(succeeded=True)
        self._note_if_created(path, was_missing)

    def _print_chunk_figures(self, started: tuple[float, float, float] | None) -> None:
        if started:
            real, user, system = (now - then for now, then in zip(_clocks(), started, strict=True))
            text = f"Run Time (s): real {real:.{self.settings.timer_digits}f} user {user:.6f} sys {system:.6f}\n"
            self.output.write_stdout(text)
        if self.settings.changes and self._scripts:
            self.output.write(f"changes: {self.counts.last:3}   total_changes: {self.counts.total}\n")

    def _count_down_once(self, commands: int) -> None:
        if self.once and commands:
            self.once -= commands
            if not self.once:
                self.output.restore()

    def _check_may_run(self, unit: Unit, rest: Iterator[Unit]) -> None:
        """After an error on stdin, stop before the first thing that is more than a plain query."""
        if not self._queries_only or self.settings.bail is False:
            return
        from shim.shell.reporting import first_effect, not_run_note

        if effect := first_effect(unit, self.runner):
            is_finite = self._scripts[-1].source is None
            self.output.note(not_run_note(effect, unit, rest if is_finite else None))
            raise Stop

    def _must_outlive_reader(self) -> bool:
        """`| head` must not cost a script its later writes. An endless stream of statements has to end, though."""
        return self.plan.has_effects and not any(
            script.source and not script.source.finished for script in self._scripts
        )

    def _note_if_created(self, path: str, was_missing: bool) -> None:
        if was_missing and os.path.isfile(path):
            self._created.append(path)


def _clocks() -> tuple[float, float, float]:
    import resource

    usage = resource.getrusage(resource.RUSAGE_SELF)
    return time.monotonic(), usage.ru_utime, usage.ru_stime


def _is_text(text: str) -> bool:
    return "\0" not in text and (text.isascii() or len(text.encode(errors="ignore").decode()) == len(text))


def _unreadable(text: str) -> Failure:
    if "\0" in text:
        return Failure("Parser", "NUL byte in the script", hint="if the file is UTF-16, save it as UTF-8")
    failure = Failure("Parser", "Invalid UTF-8 in query", hint="save the script as UTF-8")
    failure.position = next(at for at, character in enumerate(text) if "\ud800" <= character <= "\udfff")
    return failure
