"""Give the real CLI the rest of a call, with the session as it stands, so that a late line does not end a script."""

from __future__ import annotations

import os
import shlex
import tempfile
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shim.base.failure import Failure
from shim.base.flags import FLAGS, OPEN
from shim.engine import versions
from shim.engine.locks import take_turn
from shim.engine.snapshots import has_own_tables, left_behind, snapshot
from shim.script.commands import full_name
from shim.script.input import ScriptInput
from shim.shell.forecasting import PLANNING_SECONDS
from shim.sql.statement import Statement
from shim.undo.folder import SCRATCH, new_entry, remove

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.script.plan import Plan, Step
    from shim.shell.flow import HandOver
    from shim.shell.journal import Journal
    from shim.shell.session import Session

_ONLY_ON_2 = ("maxbytes", "maxcellwidth")
# A database that is opened anew gives the next value in place of the last.
_NO_CURRVAL = """CREATE OR REPLACE TEMP MACRO currval(name) AS
    error('currval cannot follow a late hand-off; pass the script with -f FILE')::BIGINT"""
_ANY_SEQUENCE = "SELECT 1 FROM system.main.duckdb_sequences() WHERE last_value IS NOT NULL"
_NOT_AGAIN = ("init", "no-init", "readonly", "no-stdin")


def hand_over(
    request: HandOver,
    session: Session,
    journal: Journal,
    plan: Plan,
    later: list[Step],
    run_real: Callable[[list[str]], int] | None,
) -> int:
    """Returns the real CLI's status. Raises Failure where it cannot take over, and then nothing more has run."""
    obstacle = "there is none" if run_real is None else _obstacle(session, journal)
    if obstacle or run_real is None:
        raise _refusal(request, obstacle)
    database = session.database
    arguments = [database.absolute_path, "-init", os.devnull]
    if database.is_read_only:
        arguments.append("-readonly")
    settled = [step for step in plan.steps if not step.content and (step not in later or _is_opening(step))]
    arguments += [word for step in settled if step.flag not in _NOT_AGAIN for word in _as_typed(step)]
    with _scratch_folder(request) as folder:
        if database.in_transaction:
            database.fetch("ROLLBACK")
        try:
            prologue = _prologue(session, journal, folder)
        except Failure as failure:
            raise _refusal(request, f"the session could not be carried over ({failure.message})") from None
        for path in database.writable_files().values():
            take_turn(path)  # or another shim could open it before the real binary does
        database.skip_checkpoint()  # which would renumber rows
        session.close(goes_on=True)
        session.messages.flush_counts(final=True)
        arguments += ["-cmd", f".read {_script_file(prologue)}", *_rest_of_scripts(request, plan)]
        arguments += [word for step in later if not _is_opening(step) for word in _as_typed(step)]
        plan.put_back()
        session.entry.hand_off(request.need.kind, request.need.name)
        session.watch.stand_down()
        return run_real(arguments if plan.invocation.reads_stdin else [*arguments, "-no-stdin"])


@contextmanager
def _scratch_folder(request: HandOver) -> Iterator[str]:
    """If we are killed, the next call removes it."""
    try:
        folder, claim = new_entry(SCRATCH)
    except OSError as error:
        raise _refusal(request, f"the session could not be carried over (TMPDIR: {error.strerror})") from None
    try:
        yield folder
    finally:
        remove(folder)
        os.close(claim)


def _obstacle(session: Session, journal: Journal) -> str:
    if session.safe:
        return "-safe keeps the session from being carried over"
    obstacle = journal.obstacle() or left_behind(session.database)
    if not obstacle and journal.has_used_rowid and has_own_tables(session.database):
        obstacle = "the rowids of tables in memory"
    return obstacle and f"{obstacle} cannot be carried over to it"


def _refusal(request: HandOver, obstacle: str) -> Failure:
    message = f"{request.need.text} needs the real DuckDB CLI, and {obstacle}; nothing from there on was run"
    return Failure("Not implemented", message, hint="pass the script with -f FILE, so that all of it is in sight")


def _prologue(session: Session, journal: Journal, folder: str) -> str:
    """A script that brings the real CLI to where we are."""
    database = session.database
    later = {key: text for key, text in journal.after_tables.items() if _still_applies(session, key, text)}
    if versions.FORGETS_CURRVAL and database.look_up(_ANY_SEQUENCE):
        later["currval"] = _NO_CURRVAL
    tables = snapshot(database, folder)
    transaction = journal.transaction.texts if journal.transaction else []
    statements = [*journal.before_tables, *tables, *later.values(), *transaction]
    lines = [".bail on", f".output {os.devnull}", *(text.rstrip("; \n") + "\n;" for text in statements), ".output"]
    if tables:
        lines.append(f".system rm -r {shlex.quote(folder)}")
    lines += [each.text for each in journal.commands if versions.RELEASE >= (2, 0) or full_name(each) not in _ONLY_ON_2]
    output = session.output
    if not output.is_stdout:  # opening the file again would empty it
        os.set_inheritable(output.descriptor, True)
        lines.append(f"{'.once' if output.is_for_one_command else '.output'} '|cat >> /dev/fd/{output.descriptor}'")
    return "".join(line + "\n" for line in lines)


def _still_applies(session: Session, key: str, text: str) -> bool:
    body = Statement(text).body if key.startswith("prepare ") else None
    if body:  # its table may be gone, and then it could not be executed either
        error = session.executor.probe(PLANNING_SECONDS).error_in(body.text)
        return not error or error.kind != "Catalog"
    if key == "max_execution_time":  # after a RESET, the limit of the settings holds
        return versions.HAS_MAX_EXECUTION_TIME and not Statement(text).has("reset", "default")
    return True


def _rest_of_scripts(request: HandOver, plan: Plan) -> list[str]:
    arguments: list[str] = []
    for script, text in request.rests:
        if script.is_nested or script is plan.init:
            arguments += ["-cmd", f".read {_script_file(text)}"]
        elif script.source:
            source = script.source if script.units is None else ScriptInput(script.source.descriptor)
            source.put_back(text.encode(errors="surrogateescape"))
            arguments += ["-f", f"/dev/fd/{source.descriptor}"] if script.name else []
        else:
            arguments += ["-f", _script_file(text)]
    return arguments


def _script_file(text: str) -> str:
    """The path of a nameless file that a child can read."""
    with tempfile.TemporaryFile() as file:
        file.write(text.encode(errors="surrogateescape"))
        file.seek(0)
        descriptor = os.dup(file.fileno())
    os.set_inheritable(descriptor, True)
    return f"/dev/fd/{descriptor}"


def _is_opening(step: Step) -> bool:
    return bool(step.flag) and FLAGS[step.flag].kind == OPEN


def _as_typed(step: Step) -> list[str]:
    if not step.flag:
        return [step.value]
    return [f"-{step.flag}", step.value] if FLAGS[step.flag].takes_value else [f"-{step.flag}"]
