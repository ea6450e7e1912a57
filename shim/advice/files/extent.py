"""How much of some files the proofs look at: all of them, or a bounded part."""

from __future__ import annotations

import os
from typing import IO, TYPE_CHECKING, TypeVar

from shim.advice.files.call import COMPRESSED, CSV
from shim.engine.patterns import escaped

if TYPE_CHECKING:
    from shim.advice.files.call import Call
    from shim.advice.files.files import Files
    from shim.engine.database import Row
    from shim.engine.probe import Probe

Item = TypeVar("Item")

WHOLE_BYTES = 64 << 20
SMALL_BYTES = 2 << 20  # below this, no short cut is worth taking
SNIFFED_ROWS = 20_480  # as far as DuckDB looks before it guesses
START_ROWS = 100_000
MOST_FILES = 8
START_BYTES = 4 << 20
SAMPLE_BYTES = 128 << 10
SAMPLES = 32  # the last of them is the end


class Unanswered(Exception):
    """The engine refused a question, failed at it or ran out of time, so that nothing is proven."""


class Extent:
    def __init__(self, probe: Probe, files: Files, *, is_peek: bool) -> None:
        self.probe = probe
        self.files = files
        self.is_small = files.size <= SMALL_BYTES
        self.is_peek = is_peek and not self.is_small
        self.is_whole = files.size <= WHOLE_BYTES and not self.is_peek
        self.paths = files.paths if self.is_whole else spread(files.paths, 1 if self.is_peek else MOST_FILES)
        self._excerpts: dict[str, IO[bytes] | None] = {}

    def ask(self, query: str) -> list[Row]:
        rows = self.probe.ask(query)
        if rows is None:
            raise Unanswered(query)
        return rows

    def has_rows(self, query: str) -> bool:
        """For a scan that mostly finds nothing, which is worth remembering."""
        if not self.is_small and self.files.recall(query) is not None:
            return False
        found = bool(self.ask(f"SELECT 1 FROM ({query}) LIMIT 1"))
        if not found and not self.is_small and "/dev/fd/" not in query:
            self.files.remember(query)
        return found

    def scanned(self, paths: list[str], call: Call) -> tuple[list[str], str]:
        """What to read in place of these files, which the engine has opened, and the LIMIT clause for it."""
        if self.is_whole:
            return list(map(escaped, paths)), ""
        if not self.is_peek and all(_is_in_lines(path, call) for path in paths):
            return [self._excerpt(path) for path in paths], ""
        return list(map(escaped, paths)), f" LIMIT {SNIFFED_ROWS if self.is_peek else START_ROWS}"

    def close(self) -> None:
        for excerpt in filter(None, self._excerpts.values()):
            self.probe.catalog.own_copies.pop(_path_of(excerpt), None)
            excerpt.close()

    def _excerpt(self, path: str) -> str:
        if path not in self._excerpts:
            is_long = self.files.sizes[path] > START_BYTES + SAMPLES * SAMPLE_BYTES
            self._excerpts[path] = _copy_samples(path) if is_long else None
        excerpt = self._excerpts[path]
        if excerpt is None:
            return escaped(path)
        self.probe.catalog.own_copies[_path_of(excerpt)] = excerpt.tell()
        return _path_of(excerpt)


def spread(paths: list[Item], most: int) -> list[Item]:
    """The first, the last and some between."""
    if len(paths) <= most or most == 1:
        return paths[:most]
    return [paths[at * (len(paths) - 1) // (most - 1)] for at in range(most)]


def first_bytes(path: str, count: int) -> bytes:
    """Only for a file that the engine has read: where it may not, neither may we."""
    import gzip
    import zlib

    try:
        with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
            return b"" if path.endswith(".zst") else bytes(file.read(count))
    except (OSError, EOFError, zlib.error) as error:
        raise Unanswered(path) from error


def _is_in_lines(path: str, call: Call) -> bool:
    """Whether it can be cut at any line feed."""
    if path.endswith(COMPRESSED) or "compression" in call.options or "16" in call.options.get("encoding", ""):
        return False
    return call.format == CSV or "ndjson" in call.function or path.lower().endswith((".jsonl", ".ndjson"))


def _path_of(excerpt: IO[bytes]) -> str:
    return f"/dev/fd/{excerpt.fileno()}"


def _copy_samples(path: str) -> IO[bytes]:
    """Whole lines from the start, the end and in between, in a file that has no name."""
    import tempfile

    excerpt = tempfile.TemporaryFile()  # noqa: SIM115  # closed with the extent
    with open(path, "rb") as file:
        start = file.read(START_BYTES) + file.readline(SAMPLE_BYTES)
        if start.count(b'"') % 2:
            start += _rest_of_quote(file)
        excerpt.write(start[: start.rfind(b"\n") + 1])
        rest = os.fstat(file.fileno()).st_size - len(start)
        for number in range(1, SAMPLES + 1):
            file.seek(len(start) + rest * number // SAMPLES - SAMPLE_BYTES)
            lines = file.read(SAMPLE_BYTES).split(b"\n")[1 : None if number == SAMPLES else -1]
            # Where a quote spans lines, there is no telling at which of them a record starts.
            if not any(line.replace(b'\\"', b"").count(b'"') % 2 for line in lines):
                excerpt.write(b"\n".join(lines).rstrip(b"\n") + b"\n")
    excerpt.flush()
    return excerpt


def _rest_of_quote(file: IO[bytes]) -> bytes:
    lines = file.readlines(SAMPLE_BYTES)
    closing = next((at for at, line in enumerate(lines) if line.count(b'"') % 2), -1)
    return b"".join(lines[: closing + 1])
