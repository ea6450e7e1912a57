"""One cell of the Markdown table: cut, on one line, and never mistakable for another value."""

from __future__ import annotations

# Unicode's control characters, and its two line breaks that are not among them.
CONTROLS = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029]))
SPACES = "".join(map(chr, [0x20, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]))
CUT_MARK = "…(+"
# In a line from the engine, this starts a cell that is still raw: its length, a colon, and as much as may be shown.
DEFERRED = "\x01"

_CONTROL_SET = frozenset(CONTROLS)
_ESCAPES = {ord(control): f"\\u{ord(control):04x}" for control in CONTROLS}
_ESCAPES |= {ord(raw): f"\\{letter}" for raw, letter in zip('\\"\b\f\n\r\t', '\\"bfnrt', strict=True)}
_REQUIRED_BY_JSON = {code: escape for code, escape in _ESCAPES.items() if code < 0x7F}


def cell(value: str | None, null_text: str | None, width: int, length: int = 0) -> str:
    """A width of 0 cuts nothing. `length` is that of the whole value, where only its start is given."""
    if value is None:
        return null_text or ""
    if 0 < width < (length := length or len(value)):
        value = f"{value[:width]}{CUT_MARK}{length - width} chars)"
    if value == null_text or (value and _could_mislead(value)):
        value = f'"{value.translate(_ESCAPES)}"'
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


def finish_line(line: str, null_text: str, width: int) -> str:
    """Render the cells that the engine has deferred."""
    pieces, done = [], 0
    while (mark := line.find(DEFERRED, done)) >= 0:
        start = line.index(":", mark) + 1
        length = int(line[mark + 1 : start - 1])
        end = start + (min(length, width) if width else length)
        pieces += [line[done:mark], cell(line[start:end], null_text, width, length)]
        done = end
    return "".join(pieces) + line[done:]


def json_string(value: str) -> str:
    return f'"{value.translate(_REQUIRED_BY_JSON)}"'
