"""Find the real binary: DUCKDB_SHIM_REAL, else the next `duckdb` on PATH, else the one recorded at install time."""

from __future__ import annotations

import os
import sys

from shim.base.releases import Release
from shim.real import version as versions

REAL_VARIABLE = "DUCKDB_SHIM_REAL"
_CHANGE_ANSWERS = ("cmd", "init", "no-init", "readonly", "safe", "storage-version", "unredacted", "unsigned")


class Recorded:
    """What the installer chose. The launcher passes it in, so that no call has to read a file."""

    def __init__(
        self, path: str = "", stamp: str = "", version: str = "", passed_over: tuple[str, ...] = (), build: str = ""
    ) -> None:
        self.path = path
        self.stamp = stamp  # `version` and `build` hold while the file still has this stamp
        self.version = version
        self.passed_over = passed_over  # binaries that were on PATH, and were not chosen
        self.build = build


class RealBinary:
    def __init__(self, path: str, source: str, version: str | None = None, build: str = "") -> None:
        self.build = build  # what it said of its build when it was installed; empty if it has to be asked
        self.path = path
        self.source = source
        self._version = version

    @property
    def version(self) -> str:
        """Such as `2.0.1`; empty if it will not say. The first time, this may cost a process."""
        if self._version is None:
            self._version = versions.version_of(self.path)
        return self._version

    @property
    def release(self) -> Release:
        return Release(self.version)

    @property
    def added_flag(self) -> str:
        """A flag that this wrapper script seems to give the binary, and that an in-process call would miss."""
        text = versions.head(self.path)
        words = text.decode(errors="replace").split() if text.startswith(b"#!") else []
        return next((word for word in words if word.startswith("-") and word.lstrip("-") in _CHANGE_ANSWERS), "")


class NoRealBinary(Exception):
    """DUCKDB_SHIM_REAL names something that cannot be used."""


def find_real(environment: dict[str, str], recorded: Recorded) -> RealBinary | None:
    if named := environment.get(REAL_VARIABLE):
        if real := candidate(named, REAL_VARIABLE, recorded):
            return real
        raise NoRealBinary(f"{REAL_VARIABLE} names {named}, which is not a real DuckDB CLI that can be run")
    places = [(path, "PATH") for path in on_path(environment) if path not in recorded.passed_over]
    # A binary that we moved aside stood where we stand, so it is the next on PATH.
    was_moved_aside = os.path.basename(recorded.path).startswith("duckdb.real")
    places.insert(0 if was_moved_aside else len(places), (recorded.path, "the install record"))
    # The duckdb-cli wheel, installed beside us, has lost its launcher to ours.
    places += [(os.path.join(folder, "duckdb_cli", "duckdb"), "the duckdb-cli package") for folder in sys.path]
    places += [(path, "PATH") for path in on_path(environment) if path in recorded.passed_over]
    for path, source in places:
        if os.path.isabs(path) and (real := candidate(path, source, recorded)):
            return real
    return None


def on_path(environment: dict[str, str]) -> list[str]:
    """Where PATH could have a `duckdb`, starting after our own folder. The working directory is never searched."""
    folders = [
        folder.rstrip("/") for folder in environment.get("PATH", os.defpath).split(":") if folder.startswith("/")
    ]
    own = os.path.dirname(sys.argv[0])
    start = folders.index(own) + 1 if own in folders else 0
    return [f"{folder}/duckdb" for folder in dict.fromkeys(folders[start:] + folders[:start])]


def candidate(path: str, source: str, recorded: Recorded) -> RealBinary | None:
    """The real binary at this path; None if there is none, or it is a copy of this shim or leads back to one."""
    if not os.path.isfile(path) or not os.access(path, os.X_OK) or is_shim(path):
        return None
    if not versions.is_plain_binary(path):
        version = versions.version_of(path)
        return None if version == versions.SHIM_REPLY else RealBinary(path, source, version)
    if versions.stamp(path) == recorded.stamp:
        return RealBinary(path, source, recorded.version, recorded.build)
    return RealBinary(path, source)


def is_shim(path: str) -> bool:
    head = versions.head(path)
    return head.startswith(b"#!") and b"shim.launch" in head
