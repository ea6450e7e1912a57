"""Fit a reply into its reader's room, by dropping detail before whole parts."""

from __future__ import annotations

import heapq
from typing import TYPE_CHECKING

from shim.reader.verdict import Room
from shim.render.lines import encoded
from shim.values.showing import on_one_line

if TYPE_CHECKING:
    from collections.abc import Callable

    Forms = list[list[str]]  # the lines of one part, from its fullest form to its shortest

LAST_LINE_BYTES = 200


def fitted(parts: list[Forms], room: Room, last_line: Callable[[int], str]) -> str:
    """The longest part is shortened first. `last_line` says how to get more, given how many parts were left out."""
    chosen = [0] * len(parts)
    texts = [_text(forms[0]) for forms in parts]
    used = Room(sum(len(encoded(text)) for text in texts), sum(text.count("\n") for text in texts))
    if room.holds(used):
        return "".join(texts)
    used = Room(used.size + LAST_LINE_BYTES, used.lines + 1)

    def replace(at: int, text: str) -> None:
        used.size += len(encoded(text)) - len(encoded(texts[at]))
        used.lines += text.count("\n") - texts[at].count("\n")
        texts[at] = text

    longest = [(-len(text), at) for at, text in enumerate(texts)]
    heapq.heapify(longest)
    while longest and not room.holds(used):
        _, at = heapq.heappop(longest)
        if chosen[at] + 1 < len(parts[at]):
            chosen[at] += 1
            replace(at, _text(parts[at][chosen[at]]))
            heapq.heappush(longest, (-len(texts[at]), at))
    kept = len(parts)
    while kept and not room.holds(used):
        kept -= 1
        replace(kept, "")
    return "".join(texts) + last_line(len(parts) - kept) + "\n"


def _text(lines: list[str]) -> str:
    return "".join(on_one_line(line) + "\n" for line in lines)
