"""DuckDB's result hash: the sum, modulo 2**64, of one number a row."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

NULL_HASH = 0x9E3779B97F4A7C15
LONG_TEXT = 4000  # from here, asking the engine is quicker than hashing in Python
_MASK = (1 << 64) - 1
_MIXER = 0xD6E8FEB86659FD93


class Fingerprint:
    """The engine hashes the rows of a large result. For a small one that would take longer than the query."""

    def __init__(self, hash_long_text: Callable[[str], int | None], total: int = 0) -> None:
        self._hash_long_text = hash_long_text
        self._sum = total
        self._unhashed: Sequence[Sequence[str | None]] = ()  # most small results never show their hash

    def add_hashes(self, total: int) -> None:
        self._sum += total

    def add_rows(self, rows: Sequence[Sequence[str | None]]) -> None:
        if self._unhashed:
            self._sum += _sum_of_hashes(self._unhashed, self._hash_cell)
        self._unhashed = rows

    def __str__(self) -> str:
        self.add_rows(())
        return f"{self._sum & _MASK:016x}"

    def _hash_cell(self, text: str | None) -> int:
        if text is None:
            return NULL_HASH
        return (len(text) >= LONG_TEXT and self._hash_long_text(text)) or _hash_text(text)


def _sum_of_hashes(rows: Sequence[Sequence[str | None]], hash_cell: Callable[[str | None], int]) -> int:
    """A row's number starts at 0, and each cell in turn is mixed into it.

    All rows are mixed at once, as the 128-bit lanes of one integer: wide enough that no product spills over.
    """
    masks = int.from_bytes(_MASK.to_bytes(16, "little") * len(rows), "little")
    numbers = 0
    for column in zip(*rows, strict=True):
        lanes = {text: hash_cell(text).to_bytes(16, "little") for text in set(column)}
        numbers = _hash_numbers(numbers ^ int.from_bytes(b"".join(map(lanes.__getitem__, column)), "little"), masks)
    return numbers % ((1 << 128) - 1)  # 2**128 leaves 1, so this adds up the lanes


def _hash_numbers(numbers: int, masks: int = _MASK) -> int:
    """SQL's hash(UBIGINT), of each lane."""
    numbers = (numbers ^ numbers >> 32 & masks) * _MIXER & masks
    numbers = (numbers ^ numbers >> 32 & masks) * _MIXER & masks
    return numbers ^ numbers >> 32 & masks


def _hash_text(text: str) -> int:
    """SQL's hash(VARCHAR)."""
    data = text.encode()
    number = 0xE17A1465 ^ len(data) * 0xC6A4A7935BD1E995 & _MASK
    for start in range(0, len(data), 8):
        number = (number ^ int.from_bytes(data[start : start + 8], "little")) * _MIXER & _MASK
    return _hash_numbers(number)
