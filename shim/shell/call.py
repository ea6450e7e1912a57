"""Run a call in-process, from opening its database to its exit status."""

from __future__ import annotations

from shim.base.failure import Failure, invalid_input
from shim.reader.verdict import AGENT
from shim.script.scripts import Script
from shim.shell.flow import HandOver, Quit, Stop
from shim.shell.interpreter import Interpreter
from shim.shell.watch import FAILED, Cancelled, exit_as_if_signalled, exit_on_closed_pipe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.script.plan import Plan, Step
    from shim.shell.session import Session

INCOMPLETE = 3
OTHER_COMMANDS = (
    "duckdb-shim look [PATH] profiles all tables, keys and joins, duckdb-shim diff A B [--db FILE] shows what changed"
)
_LISTINGS = ("duckdb_tables", "duckdb_columns", "information_schema")


class Run:
    def __init__(
        self, plan: Plan, session: Session, read_only: bool, run_real: Callable[[list[str]], int] | None
    ) -> None:
        self._plan = plan
        self._session = session
        self._read_only = read_only
        self._run_real = run_real
        self._interpreter = Interpreter(session, plan)
        self._later = plan.steps[::-1]  # those that have not begun, the next one last
        self._status = 0  # of `.exit N`, or of the real CLI after a hand-over

    def run(self) -> int:
        session, watch = self._session, self._session.watch
        for phase in (self._run_or_hand_over, session.finish):
            try:
                self._run_phase(phase)
                watch.disarm()
            except Cancelled:
                watch.announce_interrupt()
                watch.end(succeeded=False)

        if watch.signal:
            watch.announce_interrupt()
        try:
            session.output.finish(self._exit_status(), session.entry)
        except Failure as failure:
            session.messages.error(failure)
        if number := watch.signal or -min(self._status, 0):
            exit_as_if_signalled(number, session.entry)
        if session.output.stdout_closed and not (self._status or session.messages.has_failed):
            exit_on_closed_pipe(session.entry)
        session.entry.write(self._exit_status())
        return self._exit_status()

    def _exit_status(self) -> int:
        if self._status:
            return self._status
        if self._session.messages.has_failed:
            return FAILED
        return INCOMPLETE if self._session.is_incomplete else 0

    def _run_phase(self, phase: Callable[[], None]) -> None:
        try:
            phase()
        except Stop as stop:
            self._status = stop.status
        except Failure as failure:
            self._interpreter.report(failure)
        except Exception as error:
            # It is too late to hand off: something may have run.
            hint = "-no-agent avoids the shim"
            self._session.watch.stop_if_signalled()
            self._session.messages.error(Failure("INTERNAL", f"duckdb-shim failed: {error!r}", hint=hint))
            self._session.messages.advice_failed(error)

    def _run_or_hand_over(self) -> None:
        try:
            self._run_steps()
        except HandOver as request:
            from shim.shell.hand_over import hand_over

            journal, later = self._interpreter.journal, self._later[::-1]
            self._status = hand_over(request, self._session, journal, self._plan, later, self._run_real)

    def _run_steps(self) -> None:
        plan, session = self._plan, self._session
        session.open(plan.invocation.database or "", read_only=self._read_only, was_missing=plan.creates_database)
        if plan.init and not self._interpreter.run_script(plan.init):
            if session.display.bail is not False:
                raise invalid_input(f'Encountered errors while executing init file "{plan.init.name}". Exiting.')
            session.messages.has_failed = False  # the file allows for its errors, and they are not this call's
        if session.display.banner:
            self._greet()
        while self._later:
            self._run_step(self._later.pop())
        if plan.stdin:
            self._interpreter.run_script(plan.stdin)

    def _greet(self) -> None:
        """A format has no banner. There, a model that lists a database by hand is told of the quicker way."""
        plan, messages, verdict = self._plan, self._session.messages, self._session.verdict
        if plan.plain and not (verdict.reader == AGENT and verdict.conversation and _lists_a_database(plan)):
            return
        from shim.advice.said_once import is_news

        if plan.plain:
            if is_news(verdict.conversation, "other commands"):
                messages.note(OTHER_COMMANDS)
        elif is_news(verdict.conversation, "banner"):
            is_untold = is_news(verdict.conversation, "other commands")
            messages.announce(f"{verdict.banner}; {OTHER_COMMANDS}" if is_untold else verdict.banner)
        elif verdict.forced:
            messages.announce(verdict.banner)

    def _run_step(self, step: Step) -> None:
        if step.content is None:
            self._session.display.apply_flag(step.flag, step.value)
        elif isinstance(step.content, Script):
            if not self._interpreter.run_script(step.content):
                raise Stop
        else:
            try:
                if not self._interpreter.run_unit(step.content) and self._session.display.bail is not False:
                    raise Stop
            except Quit:
                if not step.flag:  # the real CLI only obeys `.quit` in positional SQL
                    raise Stop from None
            except HandOver as request:
                if not request.rests:  # it is this very step that the real CLI is to run
                    self._later.append(step)
                raise


def _lists_a_database(plan: Plan) -> bool:
    texts = (unit.text.lower() for unit in plan.units)
    return bool(plan.invocation.database) and any(name in text for text in texts for name in _LISTINGS)
