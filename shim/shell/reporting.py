"""Put an error in its place in the user's script, find its hint, and say what it kept from running."""

from __future__ import annotations

from shim.engine import versions
from shim.render.errors import EXCERPT_CHARACTERS, excerpt
from shim.script.units import Chunk, DotCommand
from shim.shell.messages import Place
from shim.shell.watch import TIMED_OUT
from shim.sql.statement import Statement
from shim.sql.tokens import is_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.base.failure import Failure
    from shim.script.scripts import Script
    from shim.script.units import Unit
    from shim.shell.flow import NotAfterAnError
    from shim.shell.session import Session


def report(
    session: Session, failure: Failure, script: Script | None, unit: Unit | None, statement: Statement | None
) -> None:
    if isinstance(unit, Chunk) and statement is None and failure.kind == "Parser":
        statement = _statement_at_fault(failure, unit)
    if session.read_only_origin:
        from shim.engine.read_only import explain_refusal

        explain_refusal(failure, session.read_only_origin)
    if failure.message == TIMED_OUT and (limit := session.time_limit_in_force()):
        failure.fields["hint"] = limit
    if "hint" not in failure.fields and session.messages.may_advise:
        try:
            hints = _hints(session, failure, unit, statement)
        except Exception as fault:  # the rules guess at broken SQL, and one that trips must not cost the error itself
            session.messages.advice_failed(fault)
        else:
            failure.fields |= {"hint": "; ".join(hints)} if hints else {}
            session.entry.hints += hints.values()
    session.watch.stop_if_signalled()
    session.messages.flush_counts()
    if not session.messages.plain:
        from shim.advice.short_errors import shorten

        failure.message = shorten(failure.message, failure.fields.get("hint", ""))
    session.messages.error(failure, _place(failure, script, unit, statement))


def _hints(session: Session, failure: Failure, unit: Unit | None, statement: Statement | None) -> dict[str, str]:
    """Each with the name of its rule."""
    from shim.advice.hints.calling import hint_for_command, hint_for_missing_file

    if statement:
        return {hint.text: hint.name for hint in session.hints(failure, statement)}
    if not session.safe and (hint := hint_for_missing_file(failure)):
        return {hint: "missing_file"}
    if isinstance(unit, DotCommand) and failure.kind == "Invalid Input" and (hint := hint_for_command(failure, unit)):
        return {hint: "dot_command"}
    return {}


def _place(failure: Failure, script: Script | None, unit: Unit | None, statement: Statement | None) -> Place:
    is_one_line = script is None or (script.units is not None and len(script.units) == 1)
    is_one_line = is_one_line and (unit is None or "\n" not in unit.text.strip())
    place = Place()
    if isinstance(unit, Chunk) and statement:
        at = statement.start + (failure.position or 0)
        if failure.position is not None:
            start, end = (0, len(unit.text)) if failure.kind == "Parser" else _quoted_span(unit, statement)
            # From 1.5 on, the CLI looks for the place in the wrong text, and quotes nothing if it is not there.
            if (versions.QUOTES_LATER_STATEMENTS or at < end - start) and statement.verb != "call":
                place.query, place.position = unit.text[start:end], at - start
            place.fields["position"] = str(len(unit.text[:at].encode(errors="surrogateescape")))
            if failure.length is not None:
                place.fields["location"] = f"[{place.fields['position']},{failure.length}]"
        if not is_one_line:
            place.fields["line"] = str(unit.line_at(at))
            place.fields["near"] = excerpt(unit.text[at : statement.start + len(statement.text)])
    elif unit and not is_one_line:
        place.fields["line"] = str(unit.line)
    if "line" in place.fields and script and script.name:
        place.fields["file"] = script.name
    return place


def _quoted_span(chunk: Chunk, statement: Statement) -> tuple[int, int]:
    """What the engine takes for the statement's own text, when the real CLI gives it the whole chunk."""
    start, end = statement.start, statement.start + len(statement.text)
    is_first, is_last = start == chunk.spans[0][0], start == chunk.spans[-1][0]
    if not is_first:
        previous_end = next(span[1] for span in reversed(chunk.spans) if span[0] < start)
        start -= len(chunk.text[previous_end + 1 : start].lstrip())
    return 0 if is_first else start, len(chunk.text) if is_last else end + versions.QUOTES_SEMICOLON


def _statement_at_fault(failure: Failure, chunk: Chunk) -> Statement | None:
    """For an error in parsing a whole chunk. Makes its position relative to that statement."""
    if failure.position is None:
        return next(iter(chunk.statements), None)
    start, end = next((span for span in reversed(chunk.spans) if span[0] <= failure.position), chunk.spans[0])
    failure.position = max(failure.position - start, 0)
    return Statement(chunk.text[start:end], start)


def not_run_note(effect: NotAfterAnError, later: Iterator[Unit] | None) -> str:
    others = " and all after it"
    if later is not None:
        count = effect.rest_of_unit + sum(1 if isinstance(unit, DotCommand) else len(unit.spans) for unit in later)
        others = f" and {count} more" if count else ""
    skipped = f"{excerpt(_without_values(effect.text))} (line {effect.line}){others}"
    return f"stopped after the error; not run: {skipped}; .bail off runs everything"


def _without_values(text: str) -> str:
    """Up to its first string or assignment, which may be a secret that the agent has not seen."""
    if text.startswith("."):
        runs_a_program = text.startswith((".sh", ".sy")) or "|" in text or "://" in text
        return f"{text.split()[0]} …" if runs_a_program else text
    statement = Statement(text[: 10 * EXCERPT_CHARACTERS])
    for word, (start, _) in zip(statement.words, statement.spans, strict=True):
        if is_string(word) or (statement.setting and word in ("=", "to", "(")):
            return f"{text[:start]}…"
        if word == "(" and (statement.creates == "secret" or statement.verb == "attach"):
            return f"{text[:start]}…"
    return text
