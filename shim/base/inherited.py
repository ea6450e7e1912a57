"""What this process was started with, before Python changed it."""

from __future__ import annotations

import os


def read_proc(name: str) -> bytes:
    """A file under /proc; empty where there is none, or we may not read it."""
    try:
        with open(f"/proc/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def parse_environment(block: bytes) -> dict[str, str]:
    entries = (entry.partition("=") for entry in os.fsdecode(block).split("\0"))
    return {name: value for name, equals, value in entries if name and equals}


def original_environment() -> dict[str, str]:
    """Where no locale is set, Python sets LC_CTYPE, even under -I. The kernel still has what we were given."""
    environment = dict(os.environ)
    if environment.get("LC_CTYPE") not in ("C.UTF-8", "C.utf8", "UTF-8"):
        return environment
    if os.path.exists("/proc/self/environ"):
        return parse_environment(read_proc("self/environ"))
    import psutil

    return psutil.Process().environ()


def signals_ignored_by(pid: int) -> set[int]:
    mask = read_proc(f"{pid}/status").partition(b"SigIgn:")[2].split()
    return {number for number in range(1, 32) if mask and int(mask[0], 16) >> (number - 1) & 1}


def hold_closed_descriptors() -> list[int]:
    """Those of stdin, stdout and stderr that were closed. Nothing that we open may take their place."""
    held = []
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:
            held.append(os.open(os.devnull, os.O_RDWR))  # gets the lowest free number; `exec` closes it again
    return held


def tell(text: str) -> None:
    """A line on stderr, if that can be written."""
    try:
        os.write(2, os.fsencode(text + "\n"))
    except OSError:
        pass
