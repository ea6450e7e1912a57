"""Become the real binary, as if it had been called directly."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would load `enum`
import os
import stat
import sys

from shim.base.inherited import signals_ignored_by, tell
from shim.reader.switches import forced_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation
    from shim.real.find import RealBinary

CANNOT_RUN, NOT_FOUND = 126, 127

# The variables at which DuckDB 2.0 switches its own agent mode on.
DUCKDB_MARKERS = (
    *("AI_AGENT", "AGENT", "CLAUDECODE", "CODEX_CI", "CODEX_SANDBOX", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI"),
    *("COPILOT_AGENT", "COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
)


def plain_arguments(
    real: RealBinary | None, invocation: Invocation, environment: dict[str, str], *, agents_terminal: bool
) -> list[str]:
    """For people and programs. DuckDB's own agent mode cuts its table wherever that goes, and loses piped input."""
    turn_off = own_mode_comes_on(invocation, environment) and not _is_wanted(invocation, environment)
    return adapted_arguments(real, invocation, turn_own_mode_off=turn_off, agents_terminal=agents_terminal)


def adapted_arguments(
    real: RealBinary | None, invocation: Invocation, *, turn_own_mode_off: bool, agents_terminal: bool
) -> list[str]:
    """The user's arguments, changed only where the real binary would mislead, stall or not understand."""
    arguments = invocation.arguments
    if not (turn_own_mode_off or invocation.switch_positions or agents_terminal) or not (real and real.version):
        return arguments
    if turn_own_mode_off or not real.release.has("-agent"):
        arguments = [word for at, word in enumerate(arguments) if at not in invocation.switch_positions]
    if turn_own_mode_off and real.release.has("-agent"):
        arguments = ["-no-agent", *arguments]
    # Nobody at an agent's terminal quits a pager, or answers the colour probe.
    if agents_terminal and real.release.has(".pager"):
        arguments = ["-cmd", ".pager off", *arguments]
    if agents_terminal and real.release.has("-dark-mode"):
        arguments = ["-dark-mode", *arguments]
    return arguments


def own_mode_comes_on(invocation: Invocation, environment: dict[str, str]) -> bool:
    """In a release that has an agent mode of its own."""
    forced = forced_mode(invocation, environment)
    if forced is not None:
        return forced
    return not invocation.sets_mode and not os.isatty(1) and any(map(environment.get, DUCKDB_MARKERS))


def _is_wanted(invocation: Invocation, environment: dict[str, str]) -> bool:
    """Whether a forced mode can do no harm, as far as the arguments show."""
    if not forced_mode(invocation, environment):
        return False
    if invocation.reads_stdin:
        return os.isatty(0) and os.isatty(1)
    has_file = any(name in ("f", "init") for name, _ in invocation.flags)
    if has_file or not invocation.sets_mode or not invocation.only_runs_scripts:
        return False
    return not any(".read" in argument or may_name_a_pipe(argument) for argument in invocation.arguments)


def may_name_a_pipe(text: str) -> bool:
    """Whether a statement or a dot command may name something that can be read only once."""
    if any(mark in text.lower() for mark in ("/dev/", "/proc/", "getenv")):
        return True
    pieces = text.split() if text.startswith(".") else []
    return any(map(_is_pipe, {*pieces, *text.replace('"', "'").split("'")}))


def _is_pipe(path: str) -> bool:
    path = os.path.expanduser(path) if path.startswith("~/") else path
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def become(
    real: RealBinary | None, arguments: list[str], environment: dict[str, str], reason: str, caller: int = 0
) -> int:
    """Returns only if that fails, with the exit status. `caller` is the process that started the shim."""
    if real is None:
        tell(
            f"duckdb-shim: this call needs the real DuckDB CLI ({reason}), and there is none on PATH.\n"
            "`duckdb-shim install` fetches it; or set DUCKDB_SHIM_REAL to its path."
        )
        return NOT_FOUND
    _restore_signals(caller or os.getppid())
    # The kernel has replaced the name that was typed with the launcher's path.
    found_on_path = os.path.dirname(sys.argv[0]) in environment.get("PATH", "").split(":")
    try:
        os.execve(real.path, ["duckdb" if found_on_path else real.path, *arguments], environment)
    except OSError as error:
        tell(f"duckdb-shim: cannot run {real.path}: {error.strerror}")
        return CANNOT_RUN


def _restore_signals(caller: int) -> None:
    """Python has set these two to be ignored, and forgotten how they were. A shell passes on what it has itself."""
    ignored = signals_ignored_by(caller) & {_signal.SIGPIPE, _signal.SIGXFSZ}
    if ignored and not _is_shell(caller):
        ignored = set()
    for number in {_signal.SIGPIPE, _signal.SIGXFSZ} - ignored:
        _signal.signal(number, _signal.SIG_DFL)


def _is_shell(pid: int) -> bool:
    from shim.reader import procfs

    process = procfs.process(pid)
    return bool(process and process.is_shell)
