"""One cell of the Markdown table: cut, on one line, and never mistakable for another value."""

from __future__ import annotations

# Unicode's control characters, and its two line breaks that are not among them.
CONTROLS = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029]))
SPACES = "".join(map(chr, [0x20, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]))
JSON_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
CUT_MARK = "…(+"

_CONTROL_SET = frozenset(CONTROLS)
_RARE = {ord(each): f"\\u{ord(each):04x}" for each in CONTROLS if each not in JSON_ESCAPES} | {8: "\\b", 12: "\\f"}
_ALL = _RARE | {ord(raw): escape for raw, escape in JSON_ESCAPES.items()}
_REQUIRED_BY_JSON = {code: escape for code, escape in _ALL.items() if code < 0x7F}


def cell(value: str | None, null_text: str | None, width: int) -> str:
    """A width of 0 cuts nothing."""
    if value is None:
        return null_text or ""
    if 0 < width < len(value):
        value = f"{value[:width]}{CUT_MARK}{len(value) - width} chars)"
    if value == null_text or (value and _could_mislead(value)):
        value = f'"{value.translate(_ALL)}"'
    return value.replace("|", "\\|")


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


def escape_rare(lines: list[str]) -> list[str]:
    """Finish lines from the engine, which quotes cells but leaves the rare control characters to us."""
    return lines if all(map(str.isprintable, lines)) else [line.translate(_RARE) for line in lines]


def json_string(value: str) -> str:
    return f'"{value.translate(_REQUIRED_BY_JSON)}"'
