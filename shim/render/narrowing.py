"""Make a table fit whose rows are too wide, however few they are."""

from __future__ import annotations

from shim.render.cells import CUT_END, CUT_MARK, SEPARATOR, cell, cost, cut, read_cell


def narrow(
    columns: list[str], lines: list[str], budget: int, null_text: str, width: int
) -> tuple[list[str], list[str], str]:
    """Leave out the last columns until the table fits; if the first alone is too much, cut its cells."""
    rows = [line.split(SEPARATOR) for line in lines]
    budget -= cost(f"first {len(columns)} of {len(columns)} columns, cells cut (.maxbytes 0 for all)") + 3 * len(rows)
    kept, size = 0, 0
    for position, heading in enumerate(columns):
        size += cost(heading) + 2 + sum(cost(row[position]) - 2 for row in rows)
        if size >= budget:
            break
        kept += 1
    if kept:
        left_out = f"first {kept} of {len(columns)} columns (.maxbytes 0 for all)\n" if kept < len(columns) else ""
        return columns[:kept], [SEPARATOR.join(row[:kept]) for row in rows], left_out

    cells = [columns[0], *(row[0] for row in rows)]
    for position in sorted(range(len(cells)), key=lambda each: -len(cells[each])):
        excess = sum(map(cost, cells)) - budget
        if excess >= 0:
            cells[position] = _shorten(cells[position], cost(cells[position]) - excess, null_text, width)
    which = f"first 1 of {len(columns)} columns, " if len(columns) > 1 else ""
    return cells[:1], cells[1:], f"{which}cells cut (.maxbytes 0 for all)\n"


def _shorten(text: str, size: int, null_text: str, width: int) -> str:
    """Cut a cell again, to fewer than `size` bytes if its mark allows."""
    try:
        value = read_cell(text, null_text) or ""
    except ValueError:
        value = text  # a heading, of which only a part is quoted
    length = len(value)
    if 0 < width < length and value[width:].startswith(CUT_MARK) and value.endswith(CUT_END):
        hidden = value[width + len(CUT_MARK) : -len(CUT_END)]
        value, length = (value[:width], width + int(hidden)) if hidden.isdecimal() else (value, length)
    keep = min(len(value), max(size, 0))
    while True:
        shorter = cell(cut(value[:keep], length), null_text, 0)
        if cost(shorter) < size or not keep:
            return min(text, shorter, key=cost)
        keep = min(keep - 1, keep * max(size, 0) // cost(shorter))
