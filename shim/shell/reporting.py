"""Put an error in its place in the user's script, and say what it kept from running."""

from __future__ import annotations

from shim.advice.messages import shorten
from shim.render.errors import error_line, excerpt
from shim.shell.script import Chunk, DotCommand
from shim.sql import Statement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.failure import Failure
    from shim.shell.script import Unit
    from shim.shell.session import Session


HINT_MILLISECONDS = 1500


def describe(failure: Failure, unit: Unit | None, statement: Statement | None, session: Session) -> str:
    if isinstance(unit, Chunk) and statement is None:
        statement = _statement_at_fault(failure, unit)
    if "hint" not in failure.fields and (hint := _hint(failure, unit, statement, session)):
        failure.fields["hint"] = hint
    failure.message = shorten(failure.message, has_hint="hint" in failure.fields)

    script = session.scripts[-1] if session.scripts else None
    is_one_line = script is None or (script.units is not None and len(script.units) == 1)
    is_one_line = is_one_line and (unit is None or "\n" not in unit.text.strip())
    place: dict[str, str] = {}
    if isinstance(unit, Chunk) and statement:
        at = statement.start + (failure.position or 0)
        if failure.position is not None:
            place["position"] = str(len(unit.text[:at].encode(errors="surrogateescape")))
            if failure.length is not None:
                place["location"] = f"[{place['position']},{failure.length}]"
        if not is_one_line:
            place |= {
                "line": str(unit.line_at(at)),
                "near": excerpt(unit.text[at : statement.start + len(statement.text)]),
            }
    elif unit and not is_one_line:
        place["line"] = str(unit.line)
    if "line" in place and script and script.name:
        place["file"] = script.name
    return error_line(failure, place)


def _hint(failure: Failure, unit: Unit | None, statement: Statement | None, session: Session) -> str:
    from shim.advice.hints import hint_for_statement
    from shim.advice.rules_shell import hint_for_command, hint_for_missing_file

    try:
        if statement:
            database = session.database.harmless()
            session.watch.begin(database, HINT_MILLISECONDS)
            return hint_for_statement(failure, statement.text, database, session.runner.catalog)
        if not session.options.safe and (hint := hint_for_missing_file(failure)):
            return hint
        return (
            hint_for_command(failure, unit) if isinstance(unit, DotCommand) and failure.kind == "Invalid Input" else ""
        )
    except Exception:
        return ""  # the rules guess at broken SQL, and a rule that trips must not cost the user the error itself
    finally:
        session.watch.end(succeeded=False)


def _statement_at_fault(failure: Failure, chunk: Chunk) -> Statement | None:
    """For an error in parsing a whole chunk. Makes its position relative to that statement."""
    if failure.position is None:
        return next(chunk.statements(), None)
    start, end = next((span for span in reversed(chunk.spans) if span[0] <= failure.position), chunk.spans[0])
    failure.position = max(failure.position - start, 0)
    return Statement(chunk.text[start:end], start)


def not_run_note(text: str, line: int, rest_of_unit: int, later: Iterator[Unit] | None) -> str:
    others = " and all after it"
    if later is not None:
        count = rest_of_unit + sum(1 if isinstance(unit, DotCommand) else len(unit.spans) for unit in later)
        others = f" and {count} more" if count else ""
    return f"stopped after the error; not run: {excerpt(text)} (line {line}){others}; .bail off runs everything"
