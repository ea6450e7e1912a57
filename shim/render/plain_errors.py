"""An error as the real CLI writes it without agent mode."""

from __future__ import annotations

import re

from shim.render.widths import width_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.failure import Failure

SIDE_COLUMNS = 60  # of the line at fault, on either side of the place
SLACK = 4  # a cut may move this far, to fall between words


def plain_error(failure: Failure, query: str, position: int | None, *, with_hint: bool) -> str:
    text = failure.plain_text or f"{failure.kind} Error: {failure.message}"
    if position is not None and position < len(query):
        text += "\n\n" + _excerpt(query, position, failure.length or 1)
    if with_hint and "hint" in failure.fields:
        text += f"\nhint: {failure.fields['hint']}"
    return text.encode(errors="replace").decode()


def _excerpt(query: str, position: int, length: int) -> str:
    """`length` is in bytes."""
    *earlier, before = re.split(r"\r\n|\r|\n", query[:position])
    line, at = before + re.split(r"[\r\n]", query[position:], maxsplit=1)[0], len(before)
    start, end = _cut(line, range(at, 0, -1)), _cut(line, range(at, len(line)))
    lead = f"LINE {len(earlier) + 1}: {'' if start is None else '...'}{line[start:at]}"
    marked = line[at:end].encode()[:length].decode(errors="ignore")
    return f"{lead}{line[at:end]}{'' if end is None else '...'}\n{' ' * width_of(lead)}{'^' * max(width_of(marked), 1)}"


def _cut(line: str, outward: range) -> int | None:
    width = 0
    for at in outward:
        width += width_of(line[at : at + 1])
        if width >= SIDE_COLUMNS:
            near = range(max(at - SLACK, 0), min(at + SLACK, len(line)))
            return next((each for each in near if re.match(r"[\s!-/:-@[-^`{-~]", line[each], re.ASCII)), at)
    return None
