"""Keep the time limit of each statement in the real binary.

DuckDB 2.0 has a limit of its own. Elsewhere a watchdog interrupts the binary, and must learn when statements start:
from the engine's log of queries, or, where no SET would last or stay unseen, by pacing the scripts.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would load `enum`
import _thread
import os
import select

from shim.base.flags import Invocation
from shim.real.child import TICK_SECONDS
from shim.real.version import is_plain_binary
from shim.route.survey import is_named
from shim.script.units import DotCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.settings import Settings
    from shim.real.find import RealBinary
    from shim.route.pacing import Pacer
    from shim.route.survey import Survey

# An engine that is blocked in a read cannot be interrupted. Its write-ahead log makes it safe to end.
GRACE_SECONDS = 2.0
# After these, a statement of ours would print something, or take the user's turn.
_REVEALING = ("echo", "timer", "changes", "once")


def limit_time(
    invocation: Invocation, real: RealBinary, survey: Survey, settings: Settings
) -> tuple[list[str], Watchdog | None]:
    """The arguments, and the watchdog if the binary cannot do without one."""
    has_own_limit = real.release.has("max_execution_time")
    can_set = _setting_would_last_unseen(survey)
    has_own_limit = has_own_limit and not survey.all.resets("max_execution_time")  # to DuckDB's default, which is none
    if has_own_limit and can_set and (not survey.init.statements or survey.all.sets("max_execution_time")):
        return with_setting(invocation, f"SET max_execution_time = {settings.timeout_ms}"), None
    is_wrapped = not is_plain_binary(real.path)  # a wrapper may not pass our descriptors on
    reads_log = can_set and not is_wrapped and not survey.all.sets("log_query_path")
    return invocation.arguments, Watchdog(settings.timeout, survey, reads_log=reads_log, is_wrapped=is_wrapped)


def _setting_would_last_unseen(survey: Survey) -> bool:
    plan = survey.plan
    if not plan or (survey.invocation.reads_stdin and not plan.is_whole):
        return False
    is_locked = survey.has_flag("safe") or survey.all.named("safe_mode") or survey.all.sets("lock_configuration")
    if is_locked or survey.init.named(*_REVEALING, "read") or survey.init.sets("enable_external_access"):
        return False
    if not (opens := survey.all.named("open")):
        return True
    in_arguments = [step.content for step in plan.steps]
    is_revealed = survey.has_flag("echo") or survey.all.named(*_REVEALING)
    return not is_revealed and all(command in in_arguments for command in opens)


def with_setting(invocation: Invocation, setting: str) -> list[str]:
    """The arguments, with a SET before all others and after each `.open` among them."""
    arguments = list(invocation.arguments)
    for flag, at in reversed(invocation.values):
        text = arguments[at]
        if flag in ("", "c", "s", "cmd") and text.startswith(".") and is_named(DotCommand(text), "open"):
            arguments[at + 1 : at + 1] = ["-cmd", setting] if flag else [setting]
    return ["-cmd", setting, *arguments]


class Watchdog:
    def __init__(self, seconds: float, survey: Survey, *, reads_log: bool, is_wrapped: bool) -> None:
        self.has_fired = False
        self._seconds = seconds
        self._survey = survey
        self._reads_log = reads_log
        self._is_wrapped = is_wrapped
        self._allowed = seconds  # for the statements that have started since the clock last did
        self._spent = 0.0
        self._cpu_seconds = -1.0

    def connect(self, arguments: list[str], pacer: Pacer) -> list[str]:
        """Before the binary starts: the arguments that tie it to this watchdog."""
        if not self._reads_log:
            return pacer.time(Invocation(arguments), self.allow, paces_files=not self._is_wrapped)
        self.allow(len(self._survey.init.statements))
        self._log, childs_end = os.pipe()
        os.set_inheritable(childs_end, True)
        return with_setting(Invocation(arguments), f"SET log_query_path = '/dev/fd/{childs_end}'")

    def start(self) -> None:
        """After the binary has started."""
        if self._reads_log:
            _thread.start_new_thread(self._follow_log, ())

    def allow(self, statements: int) -> None:
        self._allowed, self._spent = self._seconds * max(statements, 1), 0.0

    def tick(self, pid: int) -> None:
        """Counting ticks leaves out the time for which both processes were stopped."""
        self._spent += TICK_SECONDS
        if self._is_wrapped:
            pid = _binary_under(pid)
        if self.has_fired:
            if self._spent > GRACE_SECONDS:
                _send(pid, _signal.SIGKILL)
        elif self._is_between_statements(pid):
            self._spent = 0.0
        elif self._spent > self._allowed + TICK_SECONDS:
            self.has_fired, self._spent = True, 0.0
            _send(pid, _signal.SIGINT)

    def _follow_log(self) -> None:
        while os.read(self._log, 1 << 16):
            self.allow(1)

    def _is_between_statements(self, pid: int) -> bool:
        """Whether it does no work, and waits for more of its script or for a command that it started."""
        try:
            import psutil
        except ImportError:  # a broken installation is one reason for a hand-off
            return self._may_wait_for_script()
        try:
            process = psutil.Process(pid)
            before, self._cpu_seconds = self._cpu_seconds, sum(process.cpu_times()[:2])
            if before != self._cpu_seconds:
                return False
            return self._may_wait_for_script() or bool(process.children())
        except psutil.Error:
            return False

    def _may_wait_for_script(self) -> bool:
        if self._survey.is_whole:
            return False
        return not self._survey.invocation.reads_stdin or not select.select([0], [], [], 0)[0]


def _send(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except ProcessLookupError:  # a wrapper's child may just have ended
        pass


def _binary_under(wrapper: int) -> int:
    """A wrapper that does not exec is idle, and may not pass a signal on."""
    try:
        import psutil
    except ImportError:
        return wrapper
    try:
        processes = [psutil.Process(wrapper), *psutil.Process(wrapper).children(recursive=True)]
        return next((int(each.pid) for each in processes if "duckdb" in os.path.basename(each.exe())), wrapper)
    except psutil.Error:
        return wrapper
