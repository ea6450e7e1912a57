"""The DuckDB releases that we support, and the first release that has each thing that we rely on."""

from __future__ import annotations

# An agent's call runs in-process on these lines. They follow one another, so one range names them to an installer.
SUPPORTED_LINES = ((1, 4), (1, 5), (2, 0))
SUPPORTED_NAMES = [f"{major}.{minor}" for major, minor in SUPPORTED_LINES]

# Flags, dot commands and settings stand as they are typed. Every supported release has the flags that are not listed.
FIRST_WITH = {
    "-h": (1, 5, 0),
    "stop at an error in a file": (1, 5, 0),
    ".pager": (1, 5, 0),
    "-no-init": (1, 5, 1),
    "-dark-mode": (1, 5, 4),
    "-light-mode": (1, 5, 4),
    "-agent": (2, 0, 0),
    "-no-agent": (2, 0, 0),
    "-connect": (2, 0, 0),
    "-serve": (2, 0, 0),
    "-format": (2, 0, 0),
    "-format-file": (2, 0, 0),
    "-manual": (2, 0, 0),
    "max_execution_time": (2, 0, 0),
}
_DROPPED_FOR_ONE_RELEASE = {"-jsonlines": (1, 5, 0)}


class Release:
    """A version such as `1.5.6` or `2.1.0-dev7`. One that cannot be read has no line, and has nothing."""

    def __init__(self, version: str) -> None:
        self.version = version
        parts = version.partition("-")[0].split(".")[:3]
        self.number = tuple(int(part) for part in parts if part.isdecimal())
        self.line = self.number[:2]
        self.is_supported = self.line in SUPPORTED_LINES

    def has(self, name: str) -> bool:
        return self.number >= FIRST_WITH[name]

    def lacks_flag(self, flag: str) -> bool:
        return self.number < FIRST_WITH.get(flag, ()) or self.number == _DROPPED_FOR_ONE_RELEASE.get(flag)
