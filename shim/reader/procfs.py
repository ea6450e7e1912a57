"""Processes, as Linux shows them in /proc.

psutil has no view of pipes, and importing it would add two thirds to the time of a hand-off.
"""

from __future__ import annotations

import os
import sys

from shim.base.inherited import parse_environment, read_proc
from shim.reader.snapshot import Process


def own_pid() -> int:
    """Our number in /proc, which is not getpid() where a PID namespace kept the outer /proc; 0 without /proc."""
    try:
        return int(os.readlink("/proc/self"))
    except OSError:
        return 0


def process(pid: int) -> Process | None:
    """None for a process that has gone, or is hidden."""
    fields = read_proc(f"{pid}/stat").rpartition(b")")[2].split()
    if len(fields) < 20:
        return None
    return Process(
        pid,
        os.fsdecode(read_proc(f"{pid}/cmdline").rstrip(b"\0")).split("\0"),
        parent=int(fields[1]),
        started=int(fields[19]),
        executable=link(pid, "exe"),
        terminal=fields[4].decode() if fields[4] != b"0" else "",
    )


def environment(pid: int) -> dict[str, str] | None:
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:
            block = file.read()
    except OSError:
        return None
    # A process that renamed itself may have written its title, and padding, over any part of it.
    is_intact = not block or (block.endswith(b"\0") and all(b"=" in entry for entry in block[:-1].split(b"\0")))
    return parse_environment(block) if is_intact else None


def terminal_of(descriptor: int) -> str:
    return str(os.fstat(descriptor).st_rdev)


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def has_several_children(pid: int) -> bool:
    return len(read_proc(f"{pid}/task/{pid}/children").split()) > 1


def link(pid: int, name: str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/{name}")
    except OSError:
        return ""


def stdout_mode(pid: int) -> int:
    try:
        return os.stat(f"/proc/{pid}/fd/1").st_mode
    except OSError:
        return 0


def descriptors_of(pid: int, target: str) -> list[int] | None:
    """The descriptors on which a process has `target` open; None if we may not look."""
    try:
        names = os.listdir(f"/proc/{pid}/fd")
    except OSError:
        return None
    links = {int(name): link(pid, f"fd/{name}") for name in names}
    # From another user namespace, the names can be listed but not followed.
    return [number for number, text in links.items() if text == target] if any(links.values()) else None


def open_flags(pid: int, descriptor: int) -> int:
    flags = read_proc(f"{pid}/fdinfo/{descriptor}").partition(b"flags:")[2].split()
    return int(flags[0], 8) if flags else os.O_WRONLY


def reads(pid: int, descriptor: int) -> bool:
    return not open_flags(pid, descriptor) & os.O_WRONLY


def socket_maker(descriptor: int) -> int:
    """The process that made a socket pair; 0 if it is outside our PID namespace."""
    import _socket

    socket = _socket.socket(fileno=descriptor)
    try:
        # A pid, a user and a group. gVisor refuses to give less than all three.
        credentials = socket.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    finally:
        socket.detach()
    return int.from_bytes(credentials[:4], sys.byteorder)
