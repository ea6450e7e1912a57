"""Find the call that passes the proofs which a read has failed. Every read that the shim advises comes from here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.misread import UNREADABLE, Misread
from shim.advice.files.proof import causes, failure_of, misreads
from shim.data.files.extent import Extent
from shim.data.files.proven import START, WHOLE, Proven
from shim.data.files.sniffing import bound_types
from shim.engine.probe import Unanswered

if TYPE_CHECKING:
    from shim.data.files.read import FileRead
    from shim.engine.probe import Probe

MOST_STEPS = 5  # one fix may bring the next fault to light
MOST_TRIALS = 24
MOST_BYTES_TRIED = 64 << 20  # past this, a fix is tried on the first rows; the statement that uses it is proven anyway
_GRAVE = (UNREADABLE, "encoding", "one-column", "ignored-errors", "ragged-lines")


class Fixer:
    def __init__(self, probe: Probe, *, is_peek: bool = False) -> None:
        self._probe = probe
        self._is_peek = is_peek
        self._trials_left = MOST_TRIALS

    def fixed(self, read: FileRead, found: list[Misread], steps: int = MOST_STEPS) -> FileRead | None:
        """The read with all of these fixed, once it has run and nothing else that is sure is found in it."""
        for rank in range(max(len(each.fixes) for each in found) if steps else 0):
            fixes = [each.fixes[min(rank, len(each.fixes) - 1)] for each in found]
            tried = read.fixed(fixes)
            left = self._try(tried, next((each.header for each in fixes if each.header), [])) if tried else None
            if tried is None or left is None or any(_is_as_bad(each, found) for each in left):
                continue
            further = [each for each in left if each.is_sure]
            if result := self.fixed(tried, further, steps - 1) if further else tried:
                return result
        return None

    def _try(self, read: FileRead, names: list[str]) -> list[Misread] | None:
        """What is still wrong. None where the read could not be tried, or does not give these names to its columns."""
        self._trials_left -= 1
        if self._trials_left < 0 or not read.files:
            return None
        extent = Extent(read, self._probe, is_peek=self._is_peek or read.size > MOST_BYTES_TRIED)
        proven, part = Proven(read), START if extent.is_peek else WHOLE
        try:
            if names and not _has_names(list(bound_types(extent.read, extent.probe)), names, read):
                return None
            if not extent.is_small and proven.has([f"{part} runs"]):
                return []
            if failure := failure_of(extent):
                return causes(extent, failure)[:1] or None
            left = list(misreads(extent))
        except Unanswered:
            return causes(extent, failure_of(extent))[:1] or None
        if not left and not extent.is_small:
            proven.add([part, f"{part} runs"])
        return left


def _is_as_bad(left: Misread, before: list[Misread]) -> bool:
    """Whether a fix has left its fault in place, or leads to one that cannot be fixed for sure."""
    if any((left.topic, left.text) == (each.topic, each.text) for each in before):
        return True
    is_alike = any(left.topic == each.topic for each in before)
    return not left.is_sure and (left.is_loss or left.kind in _GRAVE or (is_alike and not left.proviso))


def _has_names(columns: list[str], names: list[str], read: FileRead) -> bool:
    if read.copy_target or {"names", "columns", "normalize_names"} & set(read.options):
        return len(columns) >= len(names)
    pairs = zip(columns, names, strict=False)
    return len(columns) >= len(names) and all(own.startswith(name.strip(" '")) for own, name in pairs)
