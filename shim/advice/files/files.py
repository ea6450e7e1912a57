"""The files behind a call, and what is remembered of them: digests, which hold no value, name or path."""

from __future__ import annotations

import os
import stat

from shim import VERSION
from shim.base import state
from shim.engine import versions
from shim.engine.patterns import is_device, matches


class Files:
    """Regular local files. Nothing else can be read again."""

    def __init__(self, statuses: dict[str, os.stat_result]) -> None:
        self.paths = list(statuses)
        self.sizes = {path: status.st_size for path, status in statuses.items()}
        self.size = sum(self.sizes.values())
        stamps = [
            (each.st_dev, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses.values()
        ]
        self._identity = f"files {VERSION} {versions.VERSION} {stamps}"

    def recall(self, question: str) -> str | None:
        return state.recall(f"{self._identity} {question}")

    def remember(self, question: str, verdict: str = "") -> None:
        state.remember(f"{self._identity} {question}", verdict)

    def digest(self, name: str) -> str:
        from xxhash import xxh3_64_hexdigest

        return xxh3_64_hexdigest(f"{self._identity[-200:]} {name.lower()}".encode(errors="surrogatepass"))


def files_named(patterns: list[str]) -> Files | None:
    """None if one is a pipe or a URL, or is not there."""
    paths = [path for pattern in patterns for path in matches(pattern)]
    if any("://" in path or is_device(path) for path in paths):
        return None
    try:
        statuses = {path: os.stat(path) for path in paths}
    except (OSError, ValueError):
        return None
    return Files(statuses) if all(stat.S_ISREG(each.st_mode) for each in statuses.values()) else None
