"""Follow stdout through /proc to whoever reads it."""

from __future__ import annotations

import os
import stat
import time

from shim.reader import procfs
from shim.reader.agents import agent_running_as
from shim.reader.snapshot import FILE, HOLDS, PIPE, SHARES, TERMINAL, Process, Stream, stream_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_FILTERS = 4
NAMELESS_PIPES = ("pipe:", "host:")  # the second is gVisor's name for whatever comes from outside
EXEC_WAITS = (0.002, 0.005, 0.01, 0.02)


def trace(
    stream: Stream,
    pid: int,
    ancestors: list[Process],
    is_last_reader: Callable[[Process], bool],
    filters_left: int = MAX_FILTERS,
) -> None:
    """Fill in where a stream, the stdout of this process, leads. The search ends at a last reader of a pipe."""
    target = procfs.link(pid, "fd/1")
    is_pipe = stat.S_ISFIFO(procfs.stdout_mode(pid))
    for ancestor in ancestors:
        descriptors = procfs.descriptors_of(ancestor.pid, target)
        if descriptors is None:
            continue
        stream.held[ancestor.pid] = _way_of_holding(descriptors)
        reads = [procfs.reads(ancestor.pid, descriptor) for descriptor in descriptors] if is_pipe else []
        if any(reads):
            stream.readers.append(ancestor)
            stream.is_kept_open = not all(reads) and _is_own_shell(ancestor)
            if stream.is_kept_open:
                break
            if is_last_reader(ancestor):
                return

    if is_pipe:
        _trace_pipe(stream, target, pid, ancestors)
        if stream.is_kept_open and len(stream.readers) > 1:
            stream.readers = [reader for reader in stream.readers if not _is_own_shell(reader)]
    elif stream.kind == PIPE:
        _trace_socket(stream, target, ancestors)
    elif stream.kind == FILE:
        stream.path = target
        stream.appends = bool(procfs.open_flags(pid, 1) & os.O_APPEND)

    only_reader = stream.readers[0] if is_pipe and len(stream.readers) == 1 else None
    if filters_left and only_reader and only_reader.passes_lines_on:
        stream.onward = Stream(_stdout_kind(only_reader.pid))
        trace(stream.onward, only_reader.pid, ancestors, is_last_reader, filters_left - 1)


def _trace_pipe(stream: Stream, target: str, writer: int, ancestors: list[Process]) -> None:
    """Look for readers among all other processes."""
    known = {writer, *(ancestor.pid for ancestor in ancestors)}
    others = [other for other in procfs.pids() if other not in known]
    stream.readers += _after_exec([other for other in others if procfs.link(other, "fd/0") == target], ancestors)
    if not stream.readers:
        # Reading from any descriptor but stdin is rare, and costs far more to find.
        holders = ((other, procfs.descriptors_of(other, target) or []) for other in others)
        stream.readers = _after_exec([other for other, fds in holders if any(procfs.reads(other, n) for n in fds)], [])
    stream.leaves_view = all(stream.held.values()) and not stream.readers and target.startswith(NAMELESS_PIPES)


def _is_own_shell(process: Process) -> bool:
    agent = agent_running_as(process)
    return bool(agent and agent.own_shell)


def _way_of_holding(descriptors: list[int]) -> str:
    if 1 in descriptors or 2 in descriptors:
        return SHARES
    return HOLDS if descriptors else ""


def _trace_socket(stream: Stream, target: str, ancestors: list[Process]) -> None:
    """The two ends of a socket pair have nothing in common in /proc, so its maker stands for its reader."""
    own_pid = procfs.own_pid()
    all_share = all(stream.held.values())
    descriptors = procfs.descriptors_of(own_pid, target)
    maker = procfs.socket_maker(descriptors[0]) if descriptors else None
    # We cannot ask a filter's socket for its maker, and gVisor may answer with whoever asks.
    if maker is None or maker == os.getpid():
        givers = [ancestor for ancestor in ancestors if not stream.held.get(ancestor.pid)]
        stream.readers = givers[:1]
        stream.leaves_view = all_share
        return
    same_numbers = own_pid == os.getpid()
    stream.readers = [ancestor for ancestor in ancestors if same_numbers and ancestor.pid == maker]
    stream.leaves_view = all_share and not maker


def _after_exec(pids: list[int], ancestors: list[Process]) -> list[Process]:
    """These processes, with a moment's wait for any that a shell has forked but not yet made into its command."""
    shells = [ancestor.arguments for ancestor in ancestors if ancestor.is_shell]
    for wait in (0, *EXEC_WAITS):
        time.sleep(wait)
        found = [process for process in map(procfs.process, pids) if process]
        if all(process.name and process.arguments not in shells for process in found):
            break
    return found


def _stdout_kind(pid: int) -> str:
    if procfs.link(pid, "fd/1").startswith(("/dev/pts/", "/dev/tty")):
        return TERMINAL
    return stream_kind(procfs.stdout_mode(pid))
