"""One cell of the Markdown table: cut, on one line, and never mistakable for another value."""

from __future__ import annotations

import re
from _json import encode_basestring  # the `json` package takes 2 ms to import

from shim.render.lines import encoded

# Unicode's control characters, and its two line breaks that are not among them.
CONTROLS = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029]))
SPACES = "".join(map(chr, [0x20, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]))
CUT_MARK, CUT_END = "…(+", " chars)"
SEPARATOR = " | "  # never occurs inside a cell, whose bars are escaped
# For the engine's patterns: a bar, a control character or an unusual space.
_ODD = r"|\x00-\x1f\x7f-\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}"
MAY_MISLEAD = f'[{_ODD}]|^[ "]| $'
ONLY_PADDED = rf'^ [^{_ODD}"\\]*$|^[^{_ODD}"\\]* $'

json_string = encode_basestring
_CONTROL_SET = frozenset(CONTROLS)
_CONTROL_ESCAPES = {ord(control): f"\\u{ord(control):04x}" for control in CONTROLS}


def cell(value: str | None, null_text: str | None, width: int) -> str:
    """A width of 0 cuts nothing."""
    if value is None:
        return null_text or ""
    if 0 < width < len(value):
        value = cut(value[:width], len(value))
    if value == null_text or (value and _could_mislead(value)):
        value = json_string(value)
        value = value if value.isprintable() else value.translate(_CONTROL_ESCAPES)
    return value.replace("|", "\\|")


def json_cell(value: str, null_text: str, width: int) -> str:
    """JSON has quotes and escapes of its own, so it can be put on one line and stay the same value."""
    if 0 < width < len(value):
        value = cut(value[:width], len(value))
    if not value.isprintable():
        value = re.sub(r"[\t\n\r][\t\n\r ]*", " ", value).translate(_CONTROL_ESCAPES)
    value = value.strip(" ").replace("|", "\\|")
    return f"{value} " if value == null_text else value


def cut(kept: str, length: int) -> str:
    return f"{kept}{CUT_MARK}{length - len(kept)}{CUT_END}"


def cost(line: str) -> int:
    """The bytes of a row with these cells."""
    return len(encoded(line)) + len("|  |\n")


def _could_mislead(value: str) -> bool:
    return (
        value[0] in SPACES
        or value[-1] in SPACES
        or value[0] == value[-1] == '"'
        or not (value.isprintable() or _CONTROL_SET.isdisjoint(value))
    )


def read_cell(text: str, null_text: str) -> str | None:
    """The inverse of `cell`, but for the cut."""
    import json

    if text == null_text:
        return None
    text = text.replace("\\|", "|")
    return str(json.loads(text)) if len(text) > 1 and text[0] == text[-1] == '"' else text
