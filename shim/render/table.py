"""The typed Markdown table, with its caps and footer. A line is a row's cells, joined, without the outer bars."""

from __future__ import annotations

from shim.render.cells import CUT_MARK, MAY_MISLEAD, ONLY_PADDED, SEPARATOR, cell, cost, json_cell
from shim.render.lines import Layout, Recipe, encoded, exactly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from shim.render.fingerprint import Fingerprint

SAMPLE_ROWS = 40
FOOTER_FROM_ROWS = 10
SMALLEST_BOUND = 300  # a header, a row and a footer need this much, however low .maxbytes is
# Besides its rows, a table has a blank line, a header, a rule, a marker and a footer.
_FRAME_LINES = 5
_MARKER_AND_FOOTER_BYTES = 130


class Caps:
    """None, for rows, and 0, for the others, mean no limit."""

    def __init__(self, rows: int | None, size: int, width: int, *, for_model: bool) -> None:
        self.rows = rows
        self.size = size
        self.width = width
        self.for_model = for_model
        # This result's share of the whole call, header and footer included.
        self.room = 0
        self.room_in_lines = 0

    @property
    def bound(self) -> int:
        """What a whole result stays under."""
        if not (self.for_model and self.size):
            return 0
        bound = max(2 * self.size, SMALLEST_BOUND)
        return min(bound, self.room or bound)


def layout(types: list[str], null_text: str, width: int) -> Layout:
    def write(value: str) -> str:
        return cell(value, null_text, width)

    def write_json(value: str) -> str:
        return json_cell(value, null_text, width)

    writers = [write_json if kind == "JSON" else write for kind in types]
    return Layout(list(writers), SEPARATOR, null_text, start="| ", end=" |\n")


def recipe(null_text: str, width: int) -> Recipe | None:
    if "|" in null_text or null_text.endswith(" ") or null_text.startswith('"'):
        return None  # its lines could not be read back
    return Recipe(SEPARATOR, null_text, f"{MAY_MISLEAD}|^{exactly(null_text)}$", ONLY_PADDED, longest=width)


def headings(names: list[str], types: list[str], null_text: str, width: int) -> list[str]:
    kinds = ("NULL" if kind == '"NULL"' else cell(kind, None, width) for kind in types)
    return [f"{cell(name, null_text, width)}:{kind}" for name, kind in zip(names, kinds, strict=True)]


def header(columns: list[str]) -> str:
    return f"| {SEPARATOR.join(columns)} |\n{'|---' * len(columns)}|\n"


def footer(count: int, fingerprint: Fingerprint | str) -> str:
    return f"{count} rows, hash {fingerprint}\n" if count == 0 or count >= FOOTER_FROM_ROWS else ""


def _body(lines: list[str]) -> str:
    return "| " + " |\n| ".join(lines) + " |\n" if lines else ""


def _size_of(text: str) -> int:
    return len(encoded(text))


class Sample:
    """Takes every row of a result, and keeps those that could be shown."""

    def __init__(self, caps: Caps, lines_of: Callable[[Sequence[Any]], list[str]]) -> None:
        self.caps = caps
        self._lines_of = lines_of
        self.count = 0
        self.capped = False
        self.admitted: list[str] = []
        self.shown = 0  # these two are known once it is rendered
        self.was_cut = False
        self._last: list[Any] = []
        self._measured = 0  # rows, which are measured until they are over the cap
        self._size = 0  # of those
        self._over_size = False

    @property
    def is_full(self) -> bool:
        """Whether only the number of further rows matters, and the last few of them."""
        return self.capped and (self._over_size or not self.caps.size)

    def add(self, rows: Sequence[Any]) -> None:
        for start in range(0, len(rows), SAMPLE_ROWS):
            if self.is_full:
                break
            self._admit(self._lines_of(rows[start : start + SAMPLE_ROWS]))
        self.count += len(rows)
        self._last = [*self._last, *rows[-SAMPLE_ROWS // 2 :]][-SAMPLE_ROWS // 2 :]

    def end_with(self, last: Sequence[Any], count: int) -> None:
        """In place of adding the rest of so many rows."""
        self.count, self._last = count, list(last)

    @property
    def size_left_out(self) -> int:
        """If the rows that were left out are like the first ones."""
        return (self.count - self.shown) * self._size // max(self._measured, 1)

    def render(self, columns: list[str], fingerprint: Fingerprint | None, null_text: str) -> str:
        """There is no fingerprint if the query was stopped early."""
        heading, bound = header(columns), self.caps.bound
        head, tail = self._choose(_size_of(heading), complete=fingerprint is not None)
        marker, ending = self._marker_and_footer(len(head), len(tail), fingerprint, _size_of(heading))
        text = heading + _body(head + marker + tail) + ending
        self.shown = len(head) + len(tail)
        self.was_cut = self.shown < self.count or fingerprint is None or CUT_MARK in text
        if not 0 < bound <= _size_of(text):
            return text
        from shim.render.narrowing import narrow

        budget = bound - cost(_body(marker) + ending)
        columns, lines, left_out = narrow(columns, head + tail, budget, null_text, self.caps.width)
        narrowed = header(columns) + _body(lines[: len(head)] + marker + lines[len(head) :]) + left_out + ending
        if _size_of(narrowed) >= _size_of(text):
            return text
        self.was_cut = True
        return narrowed

    def _admit(self, lines: list[str]) -> None:
        for line in lines:
            self._over_size = self._over_size or 0 < self.caps.size <= self._size
            self.capped = self.capped or self._over_size or len(self.admitted) == self.caps.rows
            self._measured += 1
            self._size += cost(line)
            if not self.capped:
                self.admitted.append(line)

    def _choose(self, header_size: int, *, complete: bool) -> tuple[list[str], list[str]]:
        caps = self.caps
        most = SAMPLE_ROWS if caps.rows is None else min(SAMPLE_ROWS, caps.rows)
        head, tail = self._ends(most, caps.size, complete) if self.capped else (self.admitted, [])
        # A header that takes more than half of the room will lose columns.
        room = caps.room - min(header_size + _MARKER_AND_FOOTER_BYTES, caps.room // 2 + _MARKER_AND_FOOTER_BYTES)
        is_too_large = 0 < caps.room <= caps.bound and sum(map(cost, head + tail)) > room
        is_too_long = 0 < caps.room_in_lines < len(head + tail) + _FRAME_LINES
        if not (is_too_large or is_too_long) or (not self.capped and self._fits_whole(header_size)):
            return head, tail
        most = min(most, max(caps.room_in_lines - _FRAME_LINES, 1)) if caps.room_in_lines else most
        return self._ends(most, min(max(room, 1), caps.size) if caps.room else caps.size, complete)

    def _ends(self, most: int, size: int, complete: bool) -> tuple[list[str], list[str]]:
        candidates = self.admitted[: most - most // 2]
        head = _within_half(candidates, size) or candidates[:1]
        rest = min(most // 2, self.count - len(head)) if complete else 0
        return head, _within_half(self._lines_of(self._last[::-1][:rest]), size)[::-1]

    def _fits_whole(self, header_size: int) -> bool:
        size = header_size + self._size + len(footer(self.count, "0" * 16))
        is_too_long = 0 < self.caps.room_in_lines < self.count + _FRAME_LINES - 1
        return not (self._over_size or 0 < self.caps.bound <= size or is_too_long)

    def _marker_and_footer(
        self, head: int, tail: int, fingerprint: Fingerprint | None, header_size: int
    ) -> tuple[list[str], str]:
        caps, stopped = self.caps, fingerprint is None
        if fingerprint is not None and head + tail == self.count:
            return [], footer(self.count, fingerprint)
        advice = " ".join(
            [".maxrows -1"] * (caps.rows is not None and (stopped or self.count > caps.rows))
            + [".maxbytes 0"] * (caps.size > 0 and (stopped or not self._fits_whole(header_size)))
        )
        if fingerprint is None:
            ending = f"first {head} of at least {self.count} rows (query stopped early; {advice} for all)\n"
            return ["… more rows not read …"], ending
        shown = f"first {head} and last {tail}" if tail else f"first {head}"
        marker = [f"… {self.count - head - tail} rows omitted …"] if tail else []
        return marker, f"{shown} of {self.count} rows ({advice} for all), hash {fingerprint}\n"


def _within_half(lines: list[str], size: int) -> list[str]:
    used = 0
    for position, line in enumerate(lines):
        used += cost(line)
        if size and used > size // 2:
            return lines[:position]
    return lines
