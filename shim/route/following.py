"""Take the route that was chosen for an agent's call."""

from __future__ import annotations

import os
from _signal import SIGPIPE  # type: ignore[import-not-found]  # `signal` would load `enum`

from shim.base.failure import Failure
from shim.base.flags import Invocation
from shim.base.inherited import tell
from shim.reader.observe import takes_notes
from shim.reader.switches import forced_mode
from shim.real.handoff import become
from shim.route.call import HandOff, InProcess

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.route.call import Call, Guards, Route, Served

FAILED = 1
_CLOSED_PIPE_NOTE = "note: stdout was closed, which ended the real binary; any write after that result was not run"


def follow(call: Call, served: Served, route: Route) -> int:
    if isinstance(route, InProcess):
        from shim.shell.start import start

        run_real = (lambda arguments: _run_rest(call, served, arguments)) if call.real else None
        return start(route.plan, served.verdict, served.settings, served.entry, config=route.config, run_real=run_real)
    if isinstance(route, HandOff):
        return _hand_off(call, served, route)
    _report(call, served, route.failure)
    served.entry.write(FAILED)
    return FAILED


def _hand_off(call: Call, served: Served, route: HandOff) -> int:
    from shim.advice.said_once import is_news

    if takes_notes(served.verdict):
        if route.notice and is_news(served.verdict.conversation, "no checks"):
            tell(route.notice)
        for warning in served.settings.warnings:
            tell(warning)
    for descriptor in call.closed_descriptors:  # or the binary would open the database there, and print into it
        os.set_inheritable(descriptor, True)
    guards = route.guards
    has_work_left = guards.watchdog or guards.escort or guards.failure_notes or guards.tells_of_closed_pipe
    if not (has_work_left or guards.holds_box or served.settings.log):
        return become(call.real, route.arguments, call.environment | guards.variables, route.reason)

    from shim.real.child import end_like, shell_status

    def run(arguments: list[str]) -> int:
        return _run_child(call, served, arguments, guards, route.reason)

    if guards.holds_box and (survey := guards.survey):
        from shim.route.cut_box import run_uncut

        status = run_uncut(run, route.arguments, may_run_twice=survey.may_run_twice and not guards.watchdog)
    else:
        status = run(route.arguments)
    served.entry.write(shell_status(status))
    return end_like(status)


def _run_rest(call: Call, served: Served, arguments: list[str]) -> int:
    """For the shell, which has met something in a slowly arriving script that only the real binary can do."""
    from shim.route.guards import guard
    from shim.script.plan import make_plan

    invocation = Invocation(arguments)
    plan = make_plan(invocation, call.environment, call.real.version if call.real else "", read_stdin=False)
    plan.put_back()
    arguments, guards = guard(call.real, invocation, call.environment, plan, served)
    return _run_child(call, served, arguments, guards, "")


def _run_child(call: Call, served: Served, arguments: list[str], guards: Guards, reason: str) -> int:
    if not (escort := guards.escort):
        return _run_watched(call, served, arguments, guards, reason)
    from shim.undo.keeper import keeper_of_call

    keeper, status = keeper_of_call(served.settings.undo_bytes), FAILED
    try:
        escort.start(keeper, served.verdict.conversation)
        if not escort.refusal:
            status = _run_watched(call, served, arguments, guards, reason)
    finally:
        notes = escort.finish(has_failed=status != 0)
    served.entry.copies = keeper.verdict
    for note in notes if takes_notes(served.verdict, is_loss=True) else ():
        tell(f"note: {note}")
    if escort.refusal:
        _report(call, served, escort.refusal)
    return FAILED if escort.refusal else status


def _run_watched(call: Call, served: Served, arguments: list[str], guards: Guards, reason: str) -> int:
    from shim.real.child import Child

    watchdog, escort, caller, pacer = guards.watchdog, guards.escort, os.getppid(), None
    if guards.survey and (watchdog or (escort and escort.arriving)):
        from shim.route.pacing import Pacer

        pacer = Pacer(guards.survey, escort)
        arguments = watchdog.connect(arguments, pacer) if watchdog else arguments
    child = Child(lambda: become(call.real, arguments, call.environment | guards.variables, reason, caller))
    if pacer:
        pacer.start(child.pid)
    if watchdog:
        watchdog.start()
    status = child.wait(watchdog.tick if watchdog else None)

    if watchdog and watchdog.has_fired:
        settings = served.settings
        hint = f"{settings.origins['timeout']} allows a statement {settings.timeout:g} s, so the call was interrupted"
        _report(call, served, Failure("INTERRUPT", "Query exceeded maximum execution time", hint=hint))
        return FAILED
    if guards.tells_of_closed_pipe and status == -SIGPIPE:
        tell(_CLOSED_PIPE_NOTE)
    for note in guards.failure_notes if status == FAILED and takes_notes(served.verdict) else ():
        tell(note)
    return status


def _report(call: Call, served: Served, failure: Failure) -> None:
    served.entry.errors.append(failure.kind)
    served.entry.add_own_hint(failure)
    forced = forced_mode(call.invocation, call.environment)
    if forced or (forced is None and not call.invocation.format_flag):
        from shim.render.errors import error_line

        tell(error_line(failure))
    else:
        hint = failure.fields.get("hint")
        tell(f"{failure.kind} Error: {failure.message}" + (f"\nhint: {hint}" if hint else ""))
