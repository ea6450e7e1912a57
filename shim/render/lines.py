"""Rows as lines of text, the same in every format but the padded one.

Python writes the lines of a small result. The engine writes those of a large one, but can only put quotes around a
cell. It defers each that needs more, as MARK, its column's name, MARK, its text, MARK.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    Cells = Sequence[str | None]
    Writer = Callable[[str], str]

# No value holds these, since they are made anew for each call.
MARK = "\x01" + os.urandom(6).hex()
NULL_MARK = "\x02" + MARK[1:]


class JsonTypes:
    """Patterns for the names of types whose values stand without quotes."""

    def __init__(self, *, bare: str, cast: str) -> None:
        self.bare = bare
        self.cast = cast  # those of them that the engine casts to JSON; may be empty


class Recipe:
    """What the engine must know to write lines, before any column is known."""

    def __init__(
        self,
        separator: str,
        null: str,
        odd: str,
        only_quoted: str = "",
        *,
        longest: int = 0,
        json: JsonTypes | None = None,
    ) -> None:
        self.separator = separator
        self.null = null
        self.odd = odd  # finds every cell that is not written as it is, or could be taken for NULL or for two cells
        self.only_quoted = only_quoted  # finds some of those, which need quotes around them and nothing more
        self.doubles_quotes = False  # inside those
        self.longest = longest  # in bytes, of a cell that is not deferred; 0 for any
        self.json = json  # each cell then follows its name, and text is in quotes

    def labels(self, names: list[str]) -> list[str]:
        return [f'"{name}":' if self.json else "" for name in names]

    def read(self, line: str, labels: list[str]) -> Cells:
        """The cells from which the engine wrote a line."""
        cells: list[str | None] = []
        at = 0
        for label, next_label in zip(labels, [*labels[1:], None], strict=True):
            at += len(label)
            if line.startswith(MARK, at):
                start = line.index(MARK, at + 1) + len(MARK)
                end = line.index(MARK, start)
                cells.append(line[start:end])
                end += len(MARK)
            elif (self.json or self.only_quoted) and line.startswith('"', at):
                end = line.index('"', at + 1) + 1
                while line.startswith('"', end):
                    end = line.index('"', end + 1) + 1
                cells.append(line[at + 1 : end - 1].replace('""', '"'))
            else:
                end = len(line) if next_label is None else line.index(self.separator, at)
                cells.append(None if line[at:end] == self.null else line[at:end])
            at = end + len(self.separator)
        return cells


class Layout:
    """How one result is written: `opening`, its rows with `between` them, and `closing`."""

    def __init__(self, writers: list[Writer], separator: str, null: str, *, start: str = "", end: str = "") -> None:
        self.writers = writers  # one a column
        self.labels = [""] * len(writers)  # one before each cell
        self.separator = separator
        self.null = null
        self.start, self.end = start, end  # of each row
        self.opening = self.between = self.closing = ""
        self.if_empty = ""  # stands for all of that

    def lines(self, rows: Sequence[Cells]) -> list[str]:
        """Cells beyond the last column are ignored."""
        template = self.separator.replace("%", "%%").join(label.replace("%", "%%") + "%s" for label in self.labels)
        columns = map(self._written, self.writers, zip(*rows, strict=True))
        return list(map(template.__mod__, zip(*columns, strict=True)))

    def from_cells(self, batches: Iterable[Sequence[Cells]]) -> Iterator[bytes]:
        glue = self.end + self.between + self.start
        return self._framed([encoded(glue.join(self.lines(rows)))] for rows in batches)

    def from_lines(self, batches: Iterable[list[bytes]], names: list[str]) -> Iterator[bytes]:
        """The lines are the engine's, which knows the columns by these names."""
        mark, writers = MARK.encode(), dict(zip(map(str.encode, names), self.writers, strict=True))
        for text in self._framed(batches):
            if mark[0] not in text:
                yield text
                continue
            parts = text.split(mark)
            deferred = zip(parts[1::3], parts[2::3], strict=True)
            parts[2::3] = [writers[name](cell.decode()).encode() for name, cell in deferred]
            del parts[1::3]
            yield b"".join(parts)

    def _framed(self, batches: Iterable[list[bytes]]) -> Iterator[bytes]:
        before, ending = self.opening, self.if_empty
        for lines in batches:
            # The ends go on first, so that the large text is copied only once.
            lines[0] = encoded(before + self.start) + lines[0]
            lines[-1] += encoded(self.end)
            yield encoded(self.end + self.between + self.start).join(lines)
            before, ending = self.between, self.closing
        yield encoded(ending)

    def _written(self, write: Writer, column: Cells) -> Iterable[str | None]:
        if None in column:
            return [self.null if cell is None else write(cell) for cell in column]
        return column if write is str else map(write, column)  # type: ignore[arg-type]  # none is None


def encoded(text: str) -> bytes:
    """A separator comes from the command line, which may hold any bytes."""
    return text.encode(errors="surrogateescape")


def exactly(text: str) -> str:
    """The engine's pattern for this text."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)
