"""What earlier proofs found to be read rightly, so that it need not be proven again.

Only digests are kept, which hold no value, name or path. What is not remembered is proven anew.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim import VERSION
from shim.base import state
from shim.engine import versions

if TYPE_CHECKING:
    from collections.abc import Iterable

    from shim.data.files.read import FileRead

# The parts of a read that are no column. No column's name holds a NUL.
WHOLE, START, ROWS = "\0whole", "\0start", "\0rows"
_CHANGEABLE = ("getvariable", "getenv", "$")


class Proven:
    def __init__(self, read: FileRead) -> None:
        from xxhash import xxh3_64_intdigest

        self._digest = xxh3_64_intdigest
        call = f"{read.source(read.reader())} {read.stores_rejects}"
        self._key = f"proven {VERSION} {versions.VERSION} {call} {read.stamp}"
        self._seed = self._digest(self._key.encode(errors="surrogatepass"))
        self._is_lasting = not any(word in value.lower() for value in read.options.values() for word in _CHANGEABLE)
        self._known = set((state.recall(self._key) or "").split()) if self._is_lasting else set()

    def has(self, parts: Iterable[str]) -> bool:
        return self._known.issuperset(map(self._entry, parts))

    def add(self, parts: Iterable[str]) -> None:
        self._known.update(map(self._entry, parts))
        if self._is_lasting and self._known:
            state.remember(self._key, " ".join(sorted(self._known)))

    def _entry(self, part: str) -> str:
        return f"{self._digest(part.encode(errors='surrogatepass'), self._seed):x}"


def null_tests(columns: Iterable[str]) -> list[str]:
    """The parts that say of these columns that no word in them stands for NULL."""
    return [f"\0null {name}" for name in columns]
