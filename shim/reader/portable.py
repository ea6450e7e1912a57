"""Processes, as psutil shows them where there is no /proc."""

from __future__ import annotations

import os

import psutil

from shim.reader.snapshot import Process


def process(pid: int) -> Process | None:
    """None for a process that has gone. What we may not read is left empty."""
    try:
        facts = psutil.Process(pid).as_dict(["cmdline", "name", "ppid", "create_time", "exe", "terminal"])
    except psutil.Error:
        return None
    return Process(
        pid,
        facts["cmdline"] or [facts["name"] or ""],
        parent=facts["ppid"] or 0,
        started=facts["create_time"] or 0,
        executable=facts["exe"] or "",
        terminal=facts["terminal"] or "",
    )


def environment(pid: int) -> dict[str, str] | None:
    try:
        # macOS gives an empty one for a process that is restricted, or has changed its title.
        return psutil.Process(pid).environ() or None
    except psutil.Error:
        return None


def terminal_of(descriptor: int) -> str:
    return os.ttyname(descriptor)


def has_several_children(pid: int) -> bool:
    try:
        return len(psutil.Process(pid).children()) > 1
    except psutil.Error:
        return False
