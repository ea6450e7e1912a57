"""The typed Markdown table, with its caps and footer. A line is a row's cells, joined, without the outer bars."""

from __future__ import annotations

from functools import cache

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
# Besides its rows, a table may have a header, a rule, a marker, a line about columns and a footer.
_FRAME_LINES = 5
_MARKER_AND_FOOTER_BYTES = 130


class Caps:
    """None, for rows, and 0, for the others, mean no limit."""

    def __init__(self, rows: int | None, size: int, width: int, *, for_model: bool) -> None:
        self.rows = rows
        self.size = size
        self.width = width
        self.for_model = for_model
        # What the agent passes on of the whole call, where this result has to fit into that.
        self.room = 0
        self.room_in_lines = 0

    @property
    def bound(self) -> int:
        """What a whole result stays under."""
        return max(2 * self.size, SMALLEST_BOUND) if self.for_model and self.size else 0


def layout(types: list[str], null_text: str, width: int) -> Layout:
    def write(value: str) -> str:
        return cell(value, null_text, width)

    def write_json(value: str) -> str:
        return json_cell(value, null_text, width)

    writers = [write_json if kind == "JSON" else write for kind in types]
    return Layout(list(writers), SEPARATOR, null_text, start="| ", end=" |\n")


@cache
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
        self.measured = 0  # rows, which are measured until they are over the cap
        self.size = 0  # of those
        self.is_over_size = False
        self._last: list[Any] = []

    @property
    def is_full(self) -> bool:
        """Whether only the number of further rows matters, and the last few of them."""
        return self.capped and (self.is_over_size or not self.caps.size)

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

    def take_ends(self, *, is_complete: bool) -> tuple[list[str], list[str]]:
        """The first and the last lines that the caps let through. Together they are all lines, if no cap is reached."""
        last, self._last = self._last, []
        if not self.capped:
            middle = (self.count + 1) // 2
            return self.admitted[:middle], self.admitted[middle:]
        most = SAMPLE_ROWS if self.caps.rows is None else min(SAMPLE_ROWS, self.caps.rows)
        half = self.caps.size // 2 if self.caps.size else float("inf")
        head = _first(self.admitted[: most - most // 2], half)
        rest = min(most // 2, self.count - len(head)) if is_complete else 0
        return head, _last(self._lines_of(last[::-1][:rest])[::-1], half)

    def _admit(self, lines: list[str]) -> None:
        for line in lines:
            self.is_over_size = self.is_over_size or 0 < self.caps.size <= self.size
            self.capped = self.capped or self.is_over_size or len(self.admitted) == self.caps.rows
            self.measured += 1
            self.size += cost(line)
            if not self.capped:
                self.admitted.append(line)


class Table:
    """A result that can be written to fit any room. One that was stopped early has no fingerprint."""

    def __init__(self, sample: Sample, columns: list[str], fingerprint: Fingerprint | None, null_text: str) -> None:
        self.shown = 0  # rows; these two are as of the last rendering
        self.was_cut = False
        self._sample = sample
        self._columns = columns
        self._fingerprint = fingerprint
        self._null_text = null_text
        self._header = header(columns)
        self._head, self._tail = sample.take_ends(is_complete=fingerprint is not None)
        self.has_cut_cells = any(CUT_MARK in line for line in self._head + self._tail)

    @property
    def size_left_out(self) -> int:
        """If the rows that were left out are like the first ones."""
        return (self._sample.count - self.shown) * self._sample.size // max(self._sample.measured, 1)

    def render(self, size: int, lines: int) -> str:
        """Within so many bytes and lines, where 0 is no limit: first with fewer rows, and then with fewer columns."""
        caps, head, tail = self._sample.caps, self._head, self._tail
        marker, ending = self._marker_and_footer(len(head), len(tail), size, lines)
        text = self._header + _body(head + marker + tail) + ending
        if 0 < size < _size_of(text) or 0 < lines < text.count("\n"):
            head, tail = self._fewer_rows(size, lines)
            marker, ending = self._marker_and_footer(len(head), len(tail), size, lines)
            text = self._header + _body(head + marker + tail) + ending
        self.shown = len(head) + len(tail)
        self.was_cut = self.shown < self._sample.count or self._fingerprint is None or self.has_cut_cells
        bound = min(caps.bound, size + 1) if size else caps.bound
        if not 0 < bound <= _size_of(text):
            return text
        from shim.render.narrowing import narrow

        budget = bound - cost(_body(marker) + ending)
        columns, rows, left_out = narrow(self._columns, head + tail, budget, self._null_text, caps.width)
        narrowed = header(columns) + _body(rows[: len(head)] + marker + rows[len(head) :]) + left_out + ending
        if _size_of(narrowed) >= _size_of(text):
            return text
        self.was_cut = True
        return narrowed

    def _fewer_rows(self, size: int, lines: int) -> tuple[list[str], list[str]]:
        head, tail = self._head, self._tail
        if lines:
            most = max(lines - _FRAME_LINES, 1)
            head, tail = head[: most - most // 2], tail[::-1][: most // 2][::-1]
        if not size:
            return head, tail
        # A header that takes more than half of the room will lose columns.
        room = size - min(_size_of(self._header), size // 2) - _MARKER_AND_FOOTER_BYTES
        head = _first(head, room // 2)
        return head, _last(tail, room - sum(map(cost, head)))

    def _marker_and_footer(self, head: int, tail: int, size: int, lines: int) -> tuple[list[str], str]:
        caps, count, fingerprint = self._sample.caps, self._sample.count, self._fingerprint
        if fingerprint is not None and head + tail == count:
            return [], footer(count, fingerprint)
        commands = []
        if caps.rows is not None and (fingerprint is None or count > caps.rows):
            commands.append(".maxrows -1")
        if caps.size and (fingerprint is None or not self._would_fit_whole(size, lines)):
            commands.append(".maxbytes 0")
        advice = " ".join(commands)
        if fingerprint is None:
            ending = f"first {head} of at least {count} rows (query stopped early; {advice} for all)\n"
            return ["… more rows not read …"], ending
        shown = f"first {head} and last {tail}" if tail else f"first {head}"
        marker = [f"… {count - head - tail} rows omitted …"] if tail else []
        return marker, f"{shown} of {count} rows ({advice} for all), hash {fingerprint}\n"

    def _would_fit_whole(self, size: int, lines: int) -> bool:
        sample = self._sample
        ending = footer(sample.count, "0" * 16)
        whole = _size_of(self._header) + sample.size + len(ending)
        is_too_long = 0 < lines < sample.count + (self._header + ending).count("\n")
        return not (sample.is_over_size or 0 < sample.caps.bound <= whole or 0 < size < whole or is_too_long)


def _first(lines: list[str], size: float) -> list[str]:
    """Those that fit into so many bytes, but at least one."""
    return _within(lines, size) or lines[:1]


def _last(lines: list[str], size: float) -> list[str]:
    return _within(lines[::-1], size)[::-1]


def _within(lines: list[str], size: float) -> list[str]:
    used = 0
    for position, line in enumerate(lines):
        used += cost(line)
        if used > size:
            return lines[:position]
    return lines
