"""The record of agents' calls: one JSON line each, of numbers and our own names alone."""

from __future__ import annotations

import os
import stat
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from shim.base.failure import Failure

    # Not `str`: the sentence that explains a hand-off may quote the call, and must not fit here.
    Reason = Literal[
        "command",
        "engine",
        "extension",
        "flag",
        "format",
        "interactive",
        "no-agent",
        "release",
        "shim-failed",
        "sql",
        "wrapper",
    ]

FORMAT = 1
FULL_BYTES = 4_000_000  # a full log becomes the older one, and a new one starts
MOST_BYTES = 5_000_000  # one that cannot be renamed stops growing here
OLDER_SUFFIX = ".1"
MOST_NAMES = 50
LONGEST_NAME = 40


class Entry:
    """What one call did. Fill it in as the call goes, and write it last."""

    def __init__(self, path: str | None, agent: str = "", reader: str = "") -> None:
        self.agent = agent
        self.reader = reader
        self.route: Literal["in-process", "hand-off", "refused"] = "in-process"
        self.rows_shown = 0
        self.rows_left_out = 0
        self.bytes_shown = 0
        self.bytes_left_out = 0
        self.errors: list[str] = []  # their kinds, such as "Binder"
        self.hints: list[str] = []
        self.checks: list[str] = []
        self.copies: Literal["", "kept", "not kept"] = ""  # of what it destroyed
        self._path = path
        self._reason = ""
        self._started = time.monotonic()

    def hand_off(self, reason: Reason, cause: str = "") -> None:
        """`cause` is a flag, dot command or extension as a table of ours names it, and never as the call does."""
        self.route = "hand-off"
        self._reason = f"{reason} {cause}".strip()

    def add_own_hint(self, failure: Failure) -> None:
        """For an error whose hint comes from the shim's settings or guards, and not from a rule."""
        if "hint" not in failure.fields:
            return
        if failure.kind == "INTERRUPT":
            self.hints.append("timeout")
        else:
            self.hints.append("read_only" if "read_only" in failure.message + failure.fields["hint"] else "guard")

    def write(self, status: int) -> None:
        """Writes once, and never fails or waits."""
        path, self._path = self._path, None
        if path:
            try:
                _append(path, self._line(status).encode())
            except (OSError, ValueError):
                pass

    def _line(self, status: int) -> str:
        fields = {
            "version": FORMAT,
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "agent": self.agent,
            "reader": self.reader,
            "route": self.route,
            "reason": self._reason,
            "seconds": round(time.monotonic() - self._started, 3),
            "status": status,
            "rows_shown": self.rows_shown,
            "rows_left_out": self.rows_left_out,
            "bytes_shown": self.bytes_shown,
            "bytes_left_out": self.bytes_left_out,
            "errors": self.errors,
            "hints": self.hints,
            "checks": self.checks,
            "copies": self.copies,
        }
        return "{" + ",".join(f'"{name}":{_as_json(value)}' for name, value in fields.items()) + "}\n"


def _as_json(value: object) -> str:
    from _json import encode_basestring_ascii  # `json` would load `re` and `enum`

    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value[:MOST_NAMES]))}]"
    if isinstance(value, str):
        return encode_basestring_ascii(value[:LONGEST_NAME])
    return str(value)


def _open(path: str) -> int:
    """A descriptor to append to. Raises OSError unless the path is, or can become, a plain file of this user's."""
    if not os.path.isdir(os.path.dirname(path)):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    try:
        require_own_file(os.lstat(path))  # before opening, which a pipe's reader or a device would notice
    except FileNotFoundError:
        pass
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    try:
        require_own_file(os.fstat(descriptor))
        os.fchmod(descriptor, 0o600)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def require_own_file(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a plain file")
    if status.st_uid != os.geteuid():
        raise OSError("it belongs to another user")


def _append(path: str, line: bytes) -> None:
    try:
        if os.path.getsize(path) >= FULL_BYTES:
            _set_aside(path)
    except OSError:
        pass  # there is no log yet, or another caller is setting it aside
    descriptor = _open(path)
    try:
        if os.fstat(descriptor).st_size < MOST_BYTES:
            os.write(descriptor, line)  # one appending write, so that parallel callers' lines do not mix
    finally:
        os.close(descriptor)


def _set_aside(path: str) -> None:
    """Of the callers that find the log full, one renames it. A second would put the new log over the older one."""
    import fcntl

    descriptor = _open(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        locked = os.fstat(descriptor)
        if locked.st_size >= FULL_BYTES and os.path.samestat(locked, os.lstat(path)):
            os.replace(path, path + OLDER_SUFFIX)
    finally:
        os.close(descriptor)
