"""Take a snapshot of the running system."""

from __future__ import annotations

import os

from shim.reader import procfs
from shim.reader.agents import agent_running_as, all_markers, shows_an_agent
from shim.reader.snapshot import PIPE, TERMINAL, Process, Snapshot, Stream, stream_kind
from shim.reader.verdict import AGENT, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

MAX_ANCESTORS = 64
COMMAND_BYTES = 1024


def observe(environment: dict[str, str], *, forced: bool) -> Snapshot:
    """Look around. Stdout is only traced where there is a sign of an agent, since that looks at every process."""
    own_pid = procfs.own_pid()
    system: ModuleType = procfs
    if not own_pid:
        from shim.reader import portable

        system = portable

    lineage = _lineage(system, own_pid or os.getpid())
    ancestors = lineage[1:]
    if os.isatty(1):
        stdout = Stream(TERMINAL, device=system.terminal_of(1))
    else:
        stdout = Stream(stream_kind(os.fstat(1).st_mode))
    if forced or shows_an_agent(environment, ancestors):
        for ancestor in ancestors:
            if not ancestor.passes_through:
                ancestor.environment = system.environment(ancestor.pid)
        if own_pid:
            from shim.reader.trace import trace

            trace(stdout, own_pid, ancestors, lambda reader: _settles_verdict(reader, environment, forced))
        end = stdout.end()
        if end.kind == PIPE and not own_pid:
            end.leaves_view = _may_be_read_by_agent(ancestors)
        if end.leaves_view and _hints_at_pipeline(system, ancestors, end):
            end.leaves_view = False
    return Snapshot(
        environment,
        stdin_is_terminal=os.isatty(0),
        controlling_terminal=lineage[0].terminal if lineage else "",
        ancestors=ancestors,
        stdout=stdout,
    )


def takes_notes(verdict: Verdict, *, is_loss: bool = False) -> bool:
    """Not where stderr goes into the data, as with `2>&1 | sort`. Word of lost data is worth a line in `tee`'s file."""
    if verdict.reader == AGENT or verdict.cuts_cells or (is_loss and verdict.through_tee):
        return True
    return not os.path.sameopenfile(1, 2)


def _lineage(system: ModuleType, pid: int) -> list[Process]:
    """A process and its ancestors, as far up as they can be seen."""
    found: list[Process] = []
    while pid and len(found) < MAX_ANCESTORS and (process := system.process(pid)):
        if found and process.runs_node and process.script.startswith("/"):
            process.script_target = os.path.realpath(process.script)
        if found and process.runs_python and process.script.startswith("/") and process.command:
            process.script_target = _module_started_by(process.script)
        found.append(process)
        pid = process.parent
    return found


def _module_started_by(script: str) -> str:
    """The module behind a command that an installer wrote for a Python package; empty for any other script."""
    try:
        if not os.path.isfile(script):
            return ""
        with open(script, "rb", buffering=0) as file:
            text = os.fsdecode(file.read(COMMAND_BYTES))
    except OSError:
        return ""
    module, _, rest = text.rpartition("\nfrom ")[2].partition(" import ")
    function = rest.partition("\n")[0]
    return module if function and f"sys.exit({function}" in rest else ""


def _settles_verdict(reader: Process, environment: dict[str, str], forced: bool) -> bool:
    """Whether other readers of its pipe would change nothing. Shells and harnesses may have passed that pipe on."""
    if reader.passes_through:
        return False
    is_harness = forced or reader.lacks_any(all_markers(environment), environment)
    return not is_harness or agent_running_as(reader) is not None


def _may_be_read_by_agent(ancestors: list[Process]) -> bool:
    """Where no descriptors show, the nearest program is the likely reader. An unknown one may be a test suite."""
    nearest = next((ancestor for ancestor in ancestors if not ancestor.passes_through), None)
    return nearest is None or nearest.environment is not None or agent_running_as(nearest) is not None


def _hints_at_pipeline(system: ModuleType, ancestors: list[Process], stdout: Stream) -> bool:
    """Where descriptors are hidden, only the shells above us can tell: by a second child, or by their commands."""
    for ancestor in ancestors:
        if not ancestor.passes_through:
            break
        if ancestor.is_shell and ancestor.pid not in stdout.held:
            command = " ".join(ancestor.arguments)
            runs_a_file = ancestor.script and not any(word[:1] == "-" and "c" in word for word in ancestor.arguments)
            if (
                runs_a_file
                or any(mark in command for mark in ("$(", "`", ">("))
                or system.has_several_children(ancestor.pid)
            ):
                return True
    return False
