"""Run scripts, dot commands and chunks of SQL, by the rules for going on after an error."""

from __future__ import annotations

import os
import time

from shim.engine import versions
from shim.failure import Failure, invalid_input
from shim.shell.output import io_failure
from shim.shell.preflight import Script, lacking_in
from shim.shell.script import DotCommand
from shim.shell.session import Quit, Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.shell.script import Chunk, Unit
    from shim.shell.session import Session
    from shim.sql import Statement

MAX_READ_DEPTH = 50


class _AlreadyReported(Exception):
    """A nested script has failed."""


class _NotAfterAnError(Exception):
    """Something that is more than a plain query is next."""

    def __init__(self, text: str, line: int, rest_of_unit: int) -> None:
        self.text, self.line, self.rest_of_unit = text, line, rest_of_unit


def run_script(session: Session, script: Script) -> bool:
    """Whether all of it succeeded. A file stops at an error; stdin goes on with plain queries."""
    try:
        units = iter(script.read(session.catch_up))
    except OSError as error:
        session.report(io_failure(f'Failed to open file "{script.name}"', error))
        return False
    succeeded = True
    session.scripts.append(script)
    try:
        for unit in units:
            if not run_unit(session, unit):
                succeeded, bail = False, session.settings.bail
                if bail or (script.name and bail is None):
                    break
                session.stdin_has_failed = session.stdin_has_failed or not script.name
    except Quit:
        pass
    except _NotAfterAnError as effect:
        from shim.shell.reporting import not_run_note

        is_whole = not script.is_open and len(session.scripts) == 1
        session.output.note(not_run_note(effect.text, effect.line, effect.rest_of_unit, units if is_whole else None))
        raise Stop from None
    except OSError as error:
        session.report(io_failure(f'cannot read "{script.name or "stdin"}"', error))
        succeeded = False
    finally:
        session.scripts.pop()
    return succeeded


def read_file(session: Session, path: str) -> None:
    if os.path.exists(path) and not os.path.isfile(path) and path != os.devnull:
        raise Failure("IO", f'cannot open "{path}": .read takes a regular file; -f also takes a pipe')
    reading = [os.path.realpath(script.name) for script in session.scripts if script.name]
    if os.path.realpath(path) in reading or len(reading) >= MAX_READ_DEPTH:
        raise invalid_input(f'recursive .read of "{path}" (or more than {MAX_READ_DEPTH} nested files)')
    if not run_script(session, Script(path)):
        raise _AlreadyReported


def run_unit(session: Session, unit: Unit) -> bool:
    # `| head` must not cost a script its later writes. A stream of statements that may never end has to stop, though.
    if session.output.stdout_closed and (not session.plan.has_effects or any(each.is_open for each in session.scripts)):
        raise Stop
    return _run_command(session, unit) if isinstance(unit, DotCommand) else _run_chunk(session, unit)


def _run_command(session: Session, command: DotCommand) -> bool:
    from shim.shell.commands import has_effects, run_command

    if session.allows_only_queries and has_effects(command):
        raise _NotAfterAnError(command.text, command.line, 0)
    try:
        try:
            _echo_line(session, command.text)
            if "\0" in command.text:
                raise _unreadable(command.text)
            run_command(session, command)
        finally:
            session.output.end_command(is_sql=False)
    except Failure as failure:
        session.report(failure, command)
        return False
    except _AlreadyReported:
        return False
    return True


def _run_chunk(session: Session, chunk: Chunk) -> bool:
    statement, started = None, None if session.settings.timer_digits is None else _clocks()
    try:
        if not chunk.spans:
            _echo_line(session, chunk.text)
            return True
        try:
            parses_first = versions.PARSES_CHUNK_FIRST and _is_text(chunk.text)
            if parses_first and (error := session.database.syntax_error(chunk.text)):
                raise error
            for number, statement in enumerate(chunk.statements(), 1):
                if session.allows_only_queries and not session.runner.is_plain_query(statement):
                    raise _NotAfterAnError(statement.text, chunk.line_at(statement.start), len(chunk.spans) - number)
                if session.settings.echo:
                    end = chunk.spans[number][0] if number < len(chunk.spans) else None
                    session.output.write(chunk.text[statement.start : end].rstrip() + "\n")
                _run_statement(session, statement)
            _print_figures(session, started)
        finally:
            if session.scripts:  # as in the real CLI, SQL in an argument does not end `.once`
                session.output.end_command(is_sql=True)
    except Failure as failure:
        session.report(failure, chunk, statement)
        if statement:
            session.runner.note_files_after_error(statement, failure)
        return False
    return True


def _run_statement(session: Session, statement: Statement) -> None:
    if not _is_text(statement.text):
        raise _unreadable(statement.text)
    if word := lacking_in(statement):
        raise too_late_to_hand_off(word)
    path = statement.attached_path
    was_missing = bool(path) and not os.path.lexists(path)
    session.plan.take_in(statement)
    session.watch.begin(session.database, session.database.own_time_limit_ms)
    try:
        session.runner.run(statement)
    except Failure as failure:
        session.watch.end(succeeded=False)
        if session.watch.timed_out and failure.kind == "INTERRUPT":
            failure.message = "Query exceeded maximum execution time"
        raise
    session.watch.end(succeeded=True)
    session.track_creation(path, was_missing)


def too_late_to_hand_off(what: str) -> Failure:
    return Failure("Not implemented", f"{what} needs the real DuckDB CLI", hint="run it in a call of its own")


def _echo_line(session: Session, text: str) -> None:
    if session.settings.echo and session.scripts:
        session.output.write_stdout(text + "\n")


def _print_figures(session: Session, started: tuple[float, float, float] | None) -> None:
    if started:
        real, user, system = (now - then for now, then in zip(_clocks(), started, strict=True))
        digits = session.settings.timer_digits
        session.output.write_stdout(f"Run Time (s): real {real:.{digits}f} user {user:.6f} sys {system:.6f}\n")
    if session.settings.changes and session.scripts:
        session.output.write(f"changes: {session.counts.last:3}   total_changes: {session.counts.total}\n")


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
