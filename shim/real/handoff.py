"""Become the real binary, as if it had been called directly."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would load `enum`
import os
import stat
import sys

from shim.inherited import signals_ignored_by
from shim.invocation import FLAGS, REAL
from shim.reader.switches import forced_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from shim.invocation import Invocation
    from shim.real.find import RealBinary

# The variables at which DuckDB 2.0 switches its own agent mode on.
DUCKDB_MARKERS = (
    *("AI_AGENT", "AGENT", "CLAUDECODE", "CODEX_CI", "CODEX_SANDBOX", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI"),
    *("COPILOT_AGENT", "COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
)
# Of the flags that are formats to us, these do not turn DuckDB's own detection off.
_NOT_MODES = ("noheader", "separator", "newline")


def arguments_for(
    real: RealBinary, invocation: Invocation, environment: dict[str, str], *, agents_terminal: bool
) -> list[str]:
    """The user's arguments, changed only where the real binary would mislead, stall or not understand."""
    arguments = invocation.arguments
    without_switches = [word for at, word in enumerate(arguments) if at not in invocation.switch_positions]
    if _own_mode_would_mislead(invocation, environment) and real.release >= (2, 0):
        arguments = ["-no-agent", *without_switches]
    elif invocation.switch_positions and () < real.release < (2, 0):
        arguments = without_switches
    if agents_terminal and real.release >= (1, 5):
        # Nobody there answers the colour probe, or quits a pager.
        arguments = ["-dark-mode", "-cmd", ".pager off", *arguments]
    return arguments


def _own_mode_would_mislead(invocation: Invocation, environment: dict[str, str]) -> bool:
    """DuckDB's own agent mode cuts its table wherever that goes, and loses piped input in every format."""
    sets_mode = any(FLAGS[name].kind == "format" and name not in _NOT_MODES for name, _ in invocation.flags)
    forced = forced_mode(invocation, environment)
    if forced is None:
        return not sets_mode and not os.isatty(1) and any(map(environment.get, DUCKDB_MARKERS))
    if not forced or (os.isatty(0) and os.isatty(1) and invocation.reads_stdin):
        return False
    runs_no_sql = any(FLAGS[name].kind == REAL for name, _ in invocation.flags)
    return not sets_mode or runs_no_sql or _may_read_a_pipe(invocation)


def _may_read_a_pipe(invocation: Invocation) -> bool:
    """False only where all the SQL is in sight, and none of it can name a pipe."""
    if invocation.reads_stdin or any(name in ("f", "init") for name, _ in invocation.flags):
        return True
    pieces = [piece for argument in invocation.arguments for piece in argument.replace('"', "'").split("'")]
    if any(".read" in piece or "getenv" in piece.lower() or piece.startswith(("/dev/", "/proc/")) for piece in pieces):
        return True
    return any(os.path.exists(piece) and stat.S_ISFIFO(os.stat(piece).st_mode) for piece in pieces)


def hand_off(real: RealBinary, arguments: list[str], environment: dict[str, str]) -> NoReturn:
    """Raises OSError if the binary cannot be run."""
    _restore_signals()
    # The kernel has replaced the name that was typed with the launcher's path.
    found_on_path = os.path.dirname(sys.argv[0]) in environment.get("PATH", "").split(":")
    os.execve(real.path, ["duckdb" if found_on_path else real.path, *arguments], environment)


def _restore_signals() -> None:
    """Python has set these two to be ignored, and forgotten how they were. A shell passes on what it has itself."""
    parent = os.getppid()
    ignored = signals_ignored_by(parent) & {_signal.SIGPIPE, _signal.SIGXFSZ}
    if ignored and not _is_shell(parent):
        ignored = set()
    for number in {_signal.SIGPIPE, _signal.SIGXFSZ} - ignored:
        _signal.signal(number, _signal.SIG_DFL)


def _is_shell(pid: int) -> bool:
    from shim.reader import procfs

    process = procfs.process(pid)
    return bool(process and process.is_shell)
