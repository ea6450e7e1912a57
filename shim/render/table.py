"""The typed Markdown table, with its caps and footer. A line is a row's cells, joined, without the outer bars."""

from __future__ import annotations

from shim.render.cells import CUT_MARK, cell, read_cell
from shim.render.fingerprint import Fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Row

SEPARATOR = " | "  # never occurs inside a cell, whose bars are escaped
SAMPLE_ROWS = 40
FOOTER_FROM_ROWS = 10
SMALLEST_BOUND = 300  # a header, a row and a footer need this much, however low .maxbytes is
_FRAME_BYTES = len("|  |\n")


class Caps:
    """None, for rows, and 0, for the others, mean no limit."""

    def __init__(self, rows: int | None, size: int, width: int, *, bounded: bool) -> None:
        self.rows = rows
        self.size = size
        self.width = width
        # What a whole result, header and footer included, stays under.
        self.bound = max(2 * size, SMALLEST_BOUND) if bounded and size else 0


def headings(names: list[str], types: list[str], null_text: str, width: int) -> list[str]:
    kinds = ("NULL" if kind == '"NULL"' else cell(kind, None, width) for kind in types)
    return [f"{cell(name, null_text, width)}:{kind}" for name, kind in zip(names, kinds, strict=True)]


def header(columns: list[str]) -> str:
    return f"| {SEPARATOR.join(columns)} |\n{'|---' * len(columns)}|\n"


def body(lines: list[str]) -> str:
    return "| " + " |\n| ".join(lines) + " |\n" if lines else ""


def footer(count: int, fingerprint: Fingerprint) -> str:
    return f"{count} rows, hash {fingerprint}\n" if count == 0 or count >= FOOTER_FROM_ROWS else ""


def _cost(line: str) -> int:
    return len(line.encode(errors="surrogateescape")) + _FRAME_BYTES


class Sample:
    """Takes every row of a result, and keeps those that could be shown."""

    def __init__(self, caps: Caps, line_of: Callable[[Row], str]) -> None:
        self.caps = caps
        self._line_of = line_of
        self.count = 0
        self.capped = False
        self.admitted: list[str] = []
        self._last: list[Row] = []
        self._size = 0  # of the rows so far, counted until they are over the cap
        self._over_size = False

    def add(self, rows: list[Row]) -> None:
        caps = self.caps
        for row in rows:
            self._over_size = self._over_size or 0 < caps.size <= self._size
            self.capped = self.capped or self._over_size or len(self.admitted) == caps.rows
            if self.capped and (self._over_size or not caps.size):
                break  # only the number of further rows matters, and the last few of them
            line = self._line_of(row)
            self._size += _cost(line)
            if not self.capped:
                self.admitted.append(line)
        self.count += len(rows)
        self._last = (self._last + rows[-SAMPLE_ROWS // 2 :])[-SAMPLE_ROWS // 2 :]

    def render(self, columns: list[str], fingerprint: Fingerprint | None, null_text: str) -> tuple[str, bool]:
        """The table, and whether it leaves anything out. There is no fingerprint if the query was stopped early."""
        head, tail = self._choose(complete=fingerprint is not None)
        marker, ending = self._marker_and_footer(len(head), len(tail), fingerprint, columns)
        text = header(columns) + body(head + marker + tail) + ending
        if 0 < self.caps.bound <= len(text.encode(errors="surrogateescape")):
            budget = self.caps.bound - _cost(body(marker) + ending)
            columns, lines, left_out = _narrow(columns, head + tail, budget, null_text, self.caps.width)
            return header(columns) + body(lines[: len(head)] + marker + lines[len(head) :]) + left_out + ending, True
        return text, len(head) + len(tail) < self.count or fingerprint is None or CUT_MARK in text

    def _choose(self, complete: bool) -> tuple[list[str], list[str]]:
        if not self.capped:
            return self.admitted, []
        most = SAMPLE_ROWS if self.caps.rows is None else min(SAMPLE_ROWS, self.caps.rows)
        candidates = self.admitted[: most - most // 2]
        head = self._within_half(candidates) or candidates[:1]
        room = min(most // 2, self.count - len(head)) if complete else 0
        return head, self._within_half([self._line_of(row) for row in self._last[::-1][:room]])[::-1]

    def _within_half(self, lines: list[str]) -> list[str]:
        size = 0
        for position, line in enumerate(lines):
            size += _cost(line)
            if self.caps.size and size > self.caps.size // 2:
                return lines[:position]
        return lines

    def _marker_and_footer(
        self, head: int, tail: int, fingerprint: Fingerprint | None, columns: list[str]
    ) -> tuple[list[str], str]:
        caps, stopped = self.caps, fingerprint is None
        if fingerprint is not None and head + tail == self.count:
            return [], footer(self.count, fingerprint)
        over_bound = 0 < caps.bound <= self._size + _cost(header(columns) + footer(self.count, Fingerprint()))
        advice = " ".join(
            [".maxrows -1"] * (caps.rows is not None and (stopped or self.count > caps.rows))
            + [".maxbytes 0"] * (caps.size > 0 and (stopped or self._over_size or over_bound))
        )
        if fingerprint is None:
            ending = f"first {head} of at least {self.count} rows (query stopped early; {advice} for all)\n"
            return ["… more rows not read …"], ending
        shown = f"first {head} and last {tail}" if tail else f"first {head}"
        marker = [f"… {self.count - head - tail} rows omitted …"] if tail else []
        return marker, f"{shown} of {self.count} rows ({advice} for all), hash {fingerprint}\n"


def _narrow(
    columns: list[str], lines: list[str], budget: int, null_text: str, width: int
) -> tuple[list[str], list[str], str]:
    """Leave out the last columns until the table fits; if the first alone is too much, cut its cells."""
    rows = [line.split(SEPARATOR) for line in lines]
    budget -= _cost(f"first {len(columns)} of {len(columns)} columns, cells cut (.maxbytes 0 for all)") + 3 * len(rows)
    kept, size = 0, 0
    for position, heading in enumerate(columns):
        size += _cost(heading) + 2 + sum(_cost(row[position]) - 2 for row in rows)
        if size >= budget:
            break
        kept += 1
    if kept:
        left_out = f"first {kept} of {len(columns)} columns (.maxbytes 0 for all)\n"
        return columns[:kept], [SEPARATOR.join(row[:kept]) for row in rows], left_out * (kept < len(columns))

    cells = [columns[0], *(row[0] for row in rows)]
    for position in sorted(range(len(cells)), key=lambda each: -len(cells[each])):
        excess = sum(map(_cost, cells)) - budget
        if excess >= 0:
            cells[position] = _shorten(cells[position], _cost(cells[position]) - excess, null_text, width)
    which = f"first 1 of {len(columns)} columns, " if len(columns) > 1 else ""
    return cells[:1], cells[1:], f"{which}cells cut (.maxbytes 0 for all)\n"


def _shorten(text: str, size: int, null_text: str, width: int) -> str:
    """Cut a cell again, to fewer than `size` bytes if its mark allows."""
    try:
        value = read_cell(text, null_text) or ""
    except ValueError:
        value = text  # a heading, of which only a part is quoted
    length = len(value)
    if 0 < width < length and value[width:].startswith(CUT_MARK) and value.endswith(" chars)"):
        hidden = value[width + len(CUT_MARK) : -len(" chars)")]
        value, length = (value[:width], width + int(hidden)) if hidden.isdecimal() else (value, length)
    keep = min(len(value), max(size, 0))
    while True:
        shorter = cell(f"{value[:keep]}{CUT_MARK}{length - keep} chars)", null_text, 0)
        if _cost(shorter) < size or not keep:
            return min(text, shorter, key=_cost)
        keep = min(keep - 1, keep * max(size, 0) // _cost(shorter))
