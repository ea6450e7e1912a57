"""The Markdown of the real CLI without agent mode, whose columns are padded to one width."""

from __future__ import annotations

import marshal
import re
from itertools import repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from shim.render.formats import Style
    from shim.render.lines import Cells


def padded_table(names: list[str], types: list[str], batches: Iterable[Sequence[Cells]], style: Style) -> Iterator[str]:
    """Cells beyond the last column are ignored."""
    names = _texts(names, style)
    widths = list(_widths(names, style))
    is_number = [bool(re.search(style.numbers, kind)) for kind in types]
    held: list[bytes] = []  # a fifth of the memory that the strings would take
    for batch in batches:
        if style.like_sqlite and not held:  # its types are those of the first row's values
            is_number = [number and cell is not None for number, cell in zip(is_number, batch[0], strict=False)]
        columns = [_texts(column, style) for _, column in zip(names, zip(*batch, strict=True), strict=False)]
        widths = [max(width, *_widths(column, style)) for width, column in zip(widths, columns, strict=True)]
        held.append(marshal.dumps(columns))
    if held or not style.like_sqlite:
        yield _header(names, widths, is_number, style)
    for each in held:
        padded = map(_padded, marshal.loads(each), widths, repeat(style))
        yield "| " + " |\n| ".join(map(" | ".join, zip(*padded, strict=True))) + " |\n"


def _header(names: list[str], widths: list[int], is_number: list[bool], style: Style) -> str:
    gaps = map(int.__sub__, widths, _widths(names, style))
    centred = (" " * (gap // 2) + name + " " * (gap - gap // 2) for name, gap in zip(names, gaps, strict=True))
    rules = ("-" * (width + 1) + (":" if number else "-") for width, number in zip(widths, is_number, strict=True))
    return f"| {' | '.join(centred)} |\n|{'|'.join(rules)}|\n"


def _texts(column: Cells, style: Style) -> list[str]:
    null = style.null_text
    if style.like_sqlite:
        return [null if cell is None else cell.partition("\0")[0] for cell in column]
    return [null if cell is None else cell.replace("|", "\\|") for cell in column]


def _is_plain(column: list[str]) -> bool:
    text = "".join(column)
    return text.isascii() and text.isprintable()


def _widths(column: list[str], style: Style) -> Iterable[int]:
    if _is_plain(column):
        return map(len, column)
    from shim.render.widths import width_of, width_of_last_line

    return map(width_of if style.like_sqlite else width_of_last_line, column)


def _padded(column: list[str], width: int, style: Style) -> Iterable[str]:
    if _is_plain(column):
        return map(str.ljust, column, repeat(width))
    return [cell + " " * (width - used) for cell, used in zip(column, _widths(column, style), strict=True)]
