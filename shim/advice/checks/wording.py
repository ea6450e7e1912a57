"""Values and counts, as notes give them."""

from __future__ import annotations

from shim.sql.tokens import literal

LONGEST_VALUE = 50


def quoted(value: str) -> str:
    """On one line, and with what cannot be seen made visible."""
    visible = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in value[:LONGEST_VALUE])
    return literal(visible) + "…" * (len(value) > LONGEST_VALUE)


def shown(value: str | None, kind: str = "") -> str:
    """In quotes if its type is text, or if it would not be read as one value without."""
    if value is None:
        return "NULL"
    is_plain = value.isprintable() and 0 < len(value) <= LONGEST_VALUE
    return value if is_plain and kind != "VARCHAR" else quoted(value)


def some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + ", …" * (len(names) > most)
