"""Run scripts, dot commands and chunks of SQL, by the rules for going on after an error."""

from __future__ import annotations

import os
import time

from shim.base.failure import Failure, invalid_input, io_failure
from shim.engine import versions
from shim.script.needs import need_of_unit
from shim.script.scripts import Script
from shim.script.units import Chunk, DotCommand
from shim.shell.flow import HandOver, NotAfterAnError, NotOurs, Quit, Stop
from shim.shell.journal import Journal
from shim.sql.effects import READS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.script.plan import Plan
    from shim.script.units import Unit
    from shim.shell.session import Session
    from shim.sql.statement import Statement

MAX_READ_DEPTH = 50
ANALYSED_AT_ONCE, LONG_CHUNK = 100, 10_000  # statements, and characters
# With nobody left to read, a stream that sends this many queries in a row is taken to be endless.
MOST_UNREAD_QUERIES = 100


class Interpreter:
    def __init__(self, session: Session, plan: Plan) -> None:
        self.journal = Journal(is_needed=not plan.is_whole)
        self._session = session
        self._plan = plan
        self._scripts: list[Script] = []  # those being read, outermost first
        self._stdin_has_failed = False
        self._may_have_effects: bool | None = None
        self._unread_queries = 0

    def run_script(self, script: Script) -> bool:
        """Whether it may be followed by more. A file stops at an error; stdin goes on with plain queries."""
        try:
            units = script.read(self._session.before_waiting)
        except OSError as error:
            failure = io_failure(f'Failed to open file "{script.name}"', error)
            words = "Error: cannot open" if script.is_nested else versions.UNREADABLE_SCRIPT
            failure.plain_text = f'{words} "{script.name}"'
            self.report(failure)
            return False
        self._scripts.append(script)
        try:
            return self._run_units(script, units)
        except Quit:
            return True
        except HandOver as hand_over:
            hand_over.add_rest(script, units)
            raise
        except NotAfterAnError as effect:
            from shim.shell.reporting import not_run_note

            is_whole = not script.is_open and len(self._scripts) == 1
            self._session.messages.insist("note: " + not_run_note(effect, units if is_whole else None))
            raise Stop from None
        except OSError as error:
            self.report(io_failure(f'cannot read "{script.name or "stdin"}"', error))
            return False
        finally:
            self._scripts.pop()

    def run_unit(self, unit: Unit) -> bool:
        """Whether it succeeded."""
        self._session.watch.stop_if_signalled()
        if self._session.output.stdout_closed:
            self._stop_unless_effects_may_follow()
        if need := need_of_unit(unit, self._plan.release, plain=self._plan.plain):
            if self._allows_only_queries:
                raise NotAfterAnError(unit.text, unit.line, 0)
            raise HandOver(need, unit)
        return self._run_command(unit) if isinstance(unit, DotCommand) else self._run_chunk(unit)

    def report(self, failure: Failure, unit: Unit | None = None, statement: Statement | None = None) -> None:
        from shim.shell.reporting import report

        self._session.watch.stop_if_signalled()
        entry = self._session.entry
        hints_before = len(entry.hints)
        report(self._session, failure, self._scripts[-1] if self._scripts else None, unit, statement)
        if len(entry.hints) == hints_before:
            entry.add_own_hint(failure)

    @property
    def _allows_only_queries(self) -> bool:
        return self._stdin_has_failed and self._session.display.bail is not False

    def _run_units(self, script: Script, units: Iterator[Unit]) -> bool:
        succeeded = True
        for unit in units:
            if not self.run_unit(unit):
                succeeded, bail = False, self._session.display.bail
                if bail or (script.name and bail is None):
                    break
                self._stdin_has_failed = self._stdin_has_failed or not script.name
        return succeeded

    def _stop_unless_effects_may_follow(self) -> None:
        """`| head` must not cost a script its later writes. A stream that may never end has to stop, though."""
        self._unread_queries += 1
        for script in self._scripts if self._unread_queries % MOST_UNREAD_QUERIES == 0 else ():
            if script.source and script.is_open:
                script.source.look_ahead(wait_for_a_line=False)
            if script.is_open:
                self._session.messages.note("stdout is closed and only queries keep coming, so the rest was not run")
                raise Stop
        if self._may_have_effects is None:
            self._may_have_effects = not self._plan.is_whole or any(map(self._has_effects, self._plan.units))
        if not self._may_have_effects:
            raise Stop

    def _has_effects(self, unit: Unit) -> bool:
        if isinstance(unit, Chunk):
            return any(self._session.executor.facts(statement).effect != READS for statement in unit.statements)
        from shim.script.commands import AFFECTS, COMMANDS, full_name

        command = COMMANDS.get(full_name(unit))
        return bool(command and command.kind == AFFECTS and unit.arguments)

    def _run_command(self, command: DotCommand) -> bool:
        from shim.shell.commands import run_command

        if self._allows_only_queries and self._has_effects(command):
            raise NotAfterAnError(command.text, command.line, 0)
        try:
            try:
                self._echo_line(command.text)
                if "\0" in command.text:
                    raise _unreadable(command.text)
                sequel = run_command(self._session, command)
                self.journal.add_command(command)
                if isinstance(sequel, Script):
                    return self._read(sequel)
                return all(self._run_statement(statement, command) for statement in sequel or ())
            finally:
                self._session.output.end_command(is_sql=False)
        except NotOurs as unmatched:
            raise HandOver(unmatched.need, command) from None
        except Failure as failure:
            self.report(failure, command)
            if not self._session.is_open:
                raise Stop from None
            return False

    def _read(self, script: Script) -> bool:
        path = script.name
        if os.path.exists(path) and not os.path.isfile(path) and path != os.devnull:
            raise Failure("IO", f'cannot open "{path}": .read takes a regular file; -f also takes a pipe')
        reading = [os.path.realpath(each.name) for each in self._scripts if each.name]
        if os.path.realpath(path) in reading or len(reading) >= MAX_READ_DEPTH:
            raise invalid_input(f'recursive .read of "{path}" (or more than {MAX_READ_DEPTH} nested files)')
        return self.run_script(script)

    def _run_chunk(self, chunk: Chunk) -> bool:
        session = self._session
        started = None if session.display.timer_digits is None else _clocks()
        try:
            if not chunk.spans:
                self._echo_line(chunk.text)
                return True
            try:
                parses_first = versions.PARSES_CHUNK_FIRST and len(chunk.spans) > 1 and _is_text(chunk.text)
                if parses_first and (error := session.database.syntax_error(chunk.text)):
                    raise error
                if not self._run_statements(chunk):
                    return False
                self._print_figures(started)
            finally:
                if self._scripts:  # as in the real CLI, SQL in an argument does not end `.once`
                    session.output.end_command(is_sql=True)
        except Failure as failure:
            self.report(failure, chunk)
            return False
        return True

    def _run_statements(self, chunk: Chunk) -> bool:
        session, statements = self._session, chunk.take_statements()
        first_of_next = chunk.following.statements[:1] if chunk.following else []
        if statements and not statements[0].is_analysed:
            _analyse_ahead(statements, chunk.following)
        statements.reverse()  # so that each can go once it has run
        while statements:
            statement = statements.pop()
            if self._allows_only_queries and session.executor.facts(statement).effect != READS:
                raise NotAfterAnError(statement.text, chunk.line_at(statement.start), len(statements))
            if session.display.echo:
                end = statements[-1].start if statements else None
                session.output.write(chunk.text[statement.start : end].rstrip() + "\n")
            if not self._run_statement(statement, chunk, next(iter(statements[-1:] or first_of_next), None)):
                return False
        return True

    def _run_statement(self, typed: Statement, unit: Unit, following: Statement | None = None) -> bool:
        session = self._session
        if not _is_text(typed.text):
            self.report(_unreadable(typed.text), unit, typed)
            return False
        outcome = session.run(session.executor.preparer.completed(typed), following)
        self.journal.add_outcome(outcome, session.database)
        if outcome.facts.effect != READS:
            self._unread_queries = 0
        if outcome.failure:
            outcome.failure.relocate(outcome.statement.text, typed.text)
            self.report(outcome.failure, unit, typed)
        session.advise(outcome)
        session.watch.stop_if_signalled()
        return not outcome.failure

    def _echo_line(self, text: str) -> None:
        if self._session.display.echo and self._scripts:
            self._session.output.write_stdout(text + "\n")

    def _print_figures(self, started: tuple[float, float, float] | None) -> None:
        display, output, counts = self._session.display, self._session.output, self._session.messages.counts
        if started:
            real, user, system = (now - then for now, then in zip(_clocks(), started, strict=True))
            output.write_stdout(
                f"Run Time (s): real {real:.{display.timer_digits}f} user {user:.6f} sys {system:.6f}\n"
            )
        if display.changes and self._scripts:
            output.write(f"changes: {counts.last:3}   total_changes: {counts.total}\n")


def _analyse_ahead(statements: list[Statement], following: Chunk | None) -> None:
    ahead = statements[:ANALYSED_AT_ONCE]
    while following and len(ahead) < ANALYSED_AT_ONCE and len(following.text) < LONG_CHUNK:
        ahead += following.statements
        following = following.following
    for statement in ahead:
        statement.analyse()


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
