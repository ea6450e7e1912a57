"""Follow stdout through /proc to whoever reads it."""

from __future__ import annotations

import os
import time

from shim.reader import procfs
from shim.reader.observe import stream_kind
from shim.reader.snapshot import FILE, OTHER, PIPE, TERMINAL, Process, Stream

MAX_CATS = 4
EXEC_WAITS = (0.002, 0.005, 0.01, 0.02)


def trace_stdout(pid: int, ancestors: list[Process], kind: str, cats_left: int = MAX_CATS) -> Stream:
    """Where the stdout of a process leads. Also notes, on each ancestor, whether it holds the end of that road."""
    target = procfs.link(pid, "fd/1")
    held = {ancestor.pid: procfs.descriptors_of(ancestor.pid, target) for ancestor in ancestors}
    for ancestor in ancestors:
        descriptors = held[ancestor.pid]
        if descriptors is not None:
            ancestor.holds_stdout = "shares" if {1, 2} & set(descriptors) else "holds" if descriptors else ""
    if kind == FILE:
        return Stream(FILE, path=target, appends=bool(procfs.open_flags(pid, 1) & os.O_APPEND))
    if kind != PIPE:
        return Stream(kind)

    all_share = all(descriptors != [] for descriptors in held.values())
    if target.startswith("socket:"):
        return _trace_socket(target, ancestors, all_share)

    readers = [each for each in ancestors if any(procfs.reads(each.pid, fd) for fd in held[each.pid] or [])]
    others = [other for other in procfs.pids() if other != pid and other not in held]
    readers += _after_exec([other for other in others if procfs.link(other, "fd/0") == target], ancestors)
    if not readers:
        # Reading from any descriptor but stdin is rare, and costs far more to find.
        holders = ((other, procfs.descriptors_of(other, target) or []) for other in others)
        readers = _after_exec([other for other, fds in holders if any(procfs.reads(other, fd) for fd in fds)], [])

    stream = Stream(PIPE, readers=readers, leaves_view=all_share and not readers and target.startswith("pipe:"))
    if cats_left and len(readers) == 1 and readers[0].name == "cat" and readers[0].arguments[1:] in ([], ["-"]):
        stream.onward = trace_stdout(readers[0].pid, ancestors, _stdout_kind(readers[0].pid), cats_left - 1)
    return stream


def _trace_socket(target: str, ancestors: list[Process], all_share: bool) -> Stream:
    """The two ends of a socket pair have nothing in common in /proc, so its maker stands for its reader."""
    own_pid = procfs.own_pid()
    descriptors = procfs.descriptors_of(own_pid, target)
    if not descriptors:
        # The socket is a cat's. Only the ancestor that gave it to the shell above us can be reading it.
        sharers = [ancestor for ancestor in ancestors if ancestor.holds_stdout]
        above = ancestors[ancestors.index(sharers[-1]) + 1 :] if sharers else []
        return Stream(PIPE, readers=above[:1], leaves_view=all_share)
    maker = procfs.socket_maker(descriptors[0])
    same_numbers = own_pid == os.getpid()
    readers = [ancestor for ancestor in ancestors if same_numbers and ancestor.pid == maker]
    return Stream(PIPE, readers=readers, leaves_view=all_share and not maker)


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
    try:
        return stream_kind(os.stat(f"/proc/{pid}/fd/1").st_mode)
    except OSError:
        return OTHER
