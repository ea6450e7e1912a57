"""DuckDB's result hash, for results so small that asking the engine would take longer than the query."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

NULL_HASH = 0x9E3779B97F4A7C15
MASK = (1 << 64) - 1
_MIXER = 0xD6E8FEB86659FD93


def row_hash(cells: Iterable[str | None]) -> int:
    """A result's hash is the sum of these, modulo 2**64."""
    number = 0
    for text in cells:
        number = _hash_number(number ^ (NULL_HASH if text is None else _hash_text(text)))
    return number


def _hash_number(number: int) -> int:
    """SQL's hash(UBIGINT)."""
    number = (number ^ number >> 32) * _MIXER & MASK
    number = (number ^ number >> 32) * _MIXER & MASK
    return number ^ number >> 32


def _hash_text(text: str) -> int:
    """SQL's hash(VARCHAR)."""
    data = text.encode()
    number = 0xE17A1465 ^ len(data) * 0xC6A4A7935BD1E995 & MASK
    for start in range(0, len(data), 8):
        number = (number ^ int.from_bytes(data[start : start + 8], "little")) * _MIXER & MASK
    return _hash_number(number)
