"""Take a snapshot of the running system."""

from __future__ import annotations

import os
import stat

from shim.reader import procfs
from shim.reader.agents import NODE_RUNTIMES, agent_running_as, all_markers
from shim.reader.snapshot import FILE, OTHER, PIPE, TERMINAL, Process, Snapshot, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

MAX_ANCESTORS = 64


def observe(environment: dict[str, str], *, forced: bool) -> Snapshot:
    """Look around. Stdout is only traced where there is a sign of an agent, since that looks at every process."""
    own_pid = procfs.own_pid()
    system: ModuleType = procfs
    if not own_pid:
        from shim.reader import portable

        system = portable

    ancestors = _lineage(system, own_pid or os.getpid())[1:]
    terminal = system.terminal_of(1) if os.isatty(1) else ""
    stdout = Stream(TERMINAL if terminal else stream_kind(os.fstat(1).st_mode))
    if forced or all_markers(environment) or any(map(agent_running_as, ancestors)):
        for ancestor in ancestors:
            if not ancestor.passes_through:
                ancestor.environment = system.environment(ancestor.pid)
        if own_pid:
            from shim.reader.trace import trace_stdout

            stdout = trace_stdout(own_pid, ancestors, stdout.kind)
        if stdout.kind == PIPE and (stdout.leaves_view or not own_pid):
            stdout.leaves_view = not _hints_at_pipeline(system, ancestors)
    return Snapshot(environment, stdin_is_terminal=os.isatty(0), terminal=terminal, ancestors=ancestors, stdout=stdout)


def stream_kind(mode: int) -> str:
    if stat.S_ISREG(mode):
        return FILE
    return PIPE if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) else OTHER


def _lineage(system: ModuleType, pid: int) -> list[Process]:
    """A process and its ancestors, as far up as they can be seen."""
    found: list[Process] = []
    while pid and len(found) < MAX_ANCESTORS and (process := system.process(pid)):
        if process.name in NODE_RUNTIMES and process.script.startswith("/"):
            process.script_target = os.path.realpath(process.script)
        found.append(process)
        pid = process.parent
    return found


def _hints_at_pipeline(system: ModuleType, ancestors: list[Process]) -> bool:
    """Where descriptors are hidden, only the shells above us can tell: by a second child, or by their commands."""
    for ancestor in ancestors:
        if not ancestor.passes_through:
            break
        if ancestor.is_shell and ancestor.holds_stdout is None:
            command = " ".join(ancestor.arguments)
            runs_a_file = ancestor.script and not any(word[:1] == "-" and "c" in word for word in ancestor.arguments)
            if (
                runs_a_file
                or any(mark in command for mark in ("$(", "`", ">("))
                or system.has_several_children(ancestor.pid)
            ):
                return True
    return False
