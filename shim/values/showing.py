"""The one way in which a message shows a value, a name or a count. `discretion` says which values it may show."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LONGEST_VALUE = 50
LONGEST_NAME = 80
# Beside the control characters, these break a line or change the order in which it is read.
_MISLEADING = frozenset("\u061c\u200e\u200f\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def shown(value: str | None, kind: str = "VARCHAR") -> str:
    """A value of a type, in quotes if it is text or would not be read as one value without them."""
    if value is None:
        return "NULL"
    if kind != "VARCHAR" and value.isprintable() and 0 < len(value) <= LONGEST_VALUE:
        return value
    quoted = "'" + _visible(value[:LONGEST_VALUE]).replace("'", "''") + "'"
    return quoted + "…" if len(value) > LONGEST_VALUE else quoted


def shown_name(name: str) -> str:
    """The name of a column or a table."""
    return _visible(shortened(name, LONGEST_NAME))


def shown_file(path: str) -> str:
    """Whole, since its end is what tells it from others, and the reader may have to type it."""
    return _visible(path)


def shortened(text: str, most: int) -> str:
    return text[:most] + "…" if len(text) > most else text


def on_one_line(message: str) -> str:
    """Escapes only what could forge or disguise a line, so that SQL in the message still runs."""
    if message.isprintable():
        return message
    return "".join(_escaped(each) if _could_mislead(each) else each for each in message)


def counted(count: int, noun: str = "row") -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def some(texts: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    listed = ", ".join(texts[:most])
    return f"{listed} and {len(texts) - most} more" if len(texts) > most else listed


def _visible(text: str) -> str:
    return "".join(each if each.isprintable() else _escaped(each) for each in text)


def _could_mislead(character: str) -> bool:
    is_control = character < " " or "\x7f" <= character <= "\x9f"
    return is_control or character in _MISLEADING or "\ud800" <= character <= "\udfff"


def _escaped(character: str) -> str:
    return ascii(character)[1:-1]
