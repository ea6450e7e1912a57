"""Change SQL by replacing spans of its text."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

Edit = tuple[int, int, str]  # the first character, the one after the last, and the new text


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits may not overlap. `Statement.text_with` takes them by token."""
    pieces, position = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]
