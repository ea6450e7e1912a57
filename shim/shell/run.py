"""Run a call in-process, from opening its database to its exit status."""

from __future__ import annotations

from shim.failure import Failure, invalid_input
from shim.reader.switches import mode_warning
from shim.shell.interpreter import run_script, run_unit
from shim.shell.preflight import Script
from shim.shell.session import Quit, Session, Stop
from shim.shell.watch import Cancelled, Watch, exit_as_if_signalled, exit_on_closed_pipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Options
    from shim.reader.verdict import Verdict
    from shim.shell.output import Output
    from shim.shell.preflight import Plan
    from shim.shell.script import Unit

FAILED, STOPPED_EARLY = 1, 3
TIMEOUT_VARIABLE = "DUCKDB_AGENT_TIMEOUT"


def run(plan: Plan, verdict: Verdict, options: Options, output: Output) -> int:
    if warning := mode_warning(plan.invocation, plan.environment):
        output.tell(warning)
    options.time_limit_ms = _time_limit_ms(plan, output)
    watch = Watch(output)
    session = Session(plan, verdict, options, output, watch)
    for phase in (_run_steps, Session.finish):
        try:
            try:
                phase(session)
            except Stop:
                pass
            except Exception as error:
                # It is too late to hand off: something may have run.
                session.report(Failure("INTERNAL", f"duckdb-shim failed: {error!r}", hint="-no-agent avoids the shim"))
            watch.disarm()
        except Cancelled:
            watch.announce_interrupt()
            watch.end(succeeded=False)

    if watch.signal:
        watch.announce_interrupt()
        exit_as_if_signalled(watch.signal)
    if session.exit_status or session.failed:
        return session.exit_status or FAILED
    if output.stdout_closed:
        exit_on_closed_pipe()
    return STOPPED_EARLY if session.stopped_early else 0


def _time_limit_ms(plan: Plan, output: Output) -> int:
    seconds = plan.environment.get(TIMEOUT_VARIABLE, "").strip() or "0"
    if seconds.isascii() and seconds.replace(".", "", 1).isdigit() and float(seconds) < 1e9:
        return max(round(float(seconds) * 1000), 1) if float(seconds) else 0
    output.tell(f"warning: ignoring {TIMEOUT_VARIABLE}={seconds} (expected a number of seconds)")
    return 0


def _run_steps(session: Session) -> None:
    plan, verdict = session.plan, session.verdict
    session.open(plan.invocation.database or "", was_missing=plan.creates_database)
    if plan.init and not run_script(session, plan.init):
        session.report(invalid_input(f'Encountered errors while executing init file "{plan.init.name}". Exiting.'))
        return
    if session.settings.banner and (verdict.forced or session.is_news("banner")):
        session.output.tell(verdict.banner)

    for step in plan.steps:
        if isinstance(step, tuple):
            session.settings.apply_flag(*step)
        elif isinstance(step, Script):
            if not run_script(session, step):
                return
        else:
            _run_argument(session, step)
    for unit in plan.positional:
        if not _run_argument(session, unit):
            return
    if plan.stdin:
        run_script(session, plan.stdin)


def _run_argument(session: Session, unit: Unit) -> bool:
    """False after `.quit`, which the real CLI only obeys in positional SQL."""
    try:
        if not run_unit(session, unit) and session.settings.bail is not False:
            raise Stop
    except Quit:
        return False
    return True
