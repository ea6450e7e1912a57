"""Split a script as the real CLI does: into dot commands, and chunks of SQL that end with a line."""

from __future__ import annotations

import re

from shim.script.units import Chunk, DotCommand
from shim.sql.tokens import skip_comment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.script.units import Unit


def spans_in(text: str) -> list[tuple[int, int]]:
    """Where the statements of an argument start and end."""
    scanner = _Scanner(comments_nest=True)
    scanner.feed(text)
    return scanner.chunk(1).spans


def split_script(lines: Iterable[str]) -> Iterator[Unit]:
    """Each unit comes as soon as its last line has. The lines come without their ends."""
    scanner, first_line = _Scanner(comments_nest=False), 1
    for number, line in enumerate(lines, 1):
        line = line.removesuffix("\r")
        if scanner.is_empty:
            first_line, line = number, line.removeprefix("\ufeff")
            if line.startswith("."):
                yield DotCommand(line, number)
                continue
            if line.startswith("#"):
                yield Chunk(line, [], number)
                continue
        scanner.feed(line if scanner.is_empty else "\n" + line)
        if scanner.is_complete:
            yield scanner.chunk(first_line)
            scanner = _Scanner(comments_nest=False)
    if not scanner.is_empty:
        yield scanner.chunk(first_line)


class _Scanner:
    """Finds where statements start and end, looking at each character once however the text arrives.

    Comments nest for the parser, but not for the real CLI's reading of lines, so `/* data/*.csv */` can stand alone.
    """

    def __init__(self, *, comments_nest: bool) -> None:
        self._comments_nest = comments_nest
        self._comment_start = 0
        self._parts: list[str] = []
        self._size = 0
        self._spans: list[tuple[int, int]] = []
        self._start: int | None = None  # of the statement under way
        self._closer = ""  # what ends the string or name that we are in
        self._has_escapes = False
        self._comment_depth = 0

    @property
    def is_empty(self) -> bool:
        return not self._parts

    @property
    def is_complete(self) -> bool:
        return self._start is None and not self._comment_depth

    def chunk(self, line: int) -> Chunk:
        text = "".join(self._parts)
        # A comment that never ends is a statement, for the parser to refuse.
        start = self._comment_start if self._start is None and self._comment_depth else self._start
        spans = self._spans + ([] if start is None else [(start, self._size)])
        if spans and not self._comments_nest and text.count("/*") > 1:
            parser = _Scanner(comments_nest=True)
            parser.feed(text)
            return parser.chunk(line)
        return Chunk(text, spans, line)

    def feed(self, text: str) -> None:
        next_mark = re.compile(r"""[;'"$]|--[^\r\n]*|/\*|`[^`\n]*`""").search
        position = 0
        while position < len(text):
            if self._comment_depth and self._comments_nest:
                position, self._comment_depth = skip_comment(text, position, self._comment_depth)
            elif self._comment_depth:
                end = text.find("*/", position)
                position, self._comment_depth = (len(text), 1) if end < 0 else (end + 2, 0)
            elif self._closer:
                position = self._skip_quoted(text, position)
            else:
                mark = next_mark(text, position)
                end = mark.start() if mark else len(text)
                if self._start is None and (code := text[position:end].lstrip()):
                    self._start = self._size + end - len(code)
                position = self._enter(text, mark) if mark else end
        self._parts.append(text)
        self._size += len(text)

    def _enter(self, text: str, mark: re.Match[str]) -> int:
        at = mark.start()
        if mark[0].startswith("--"):
            return mark.end()
        if mark[0] == "/*":
            self._comment_depth, self._comment_start = 1, self._size + at
        elif mark[0] == ";":
            if self._start is not None:
                self._spans.append((self._start, self._size + at))
            self._start = None
        else:
            if self._start is None:
                self._start = self._size + at
            if mark[0] == "$":
                tag = not _ends_in_word(text, at) and re.compile(r"\$(?:[^\W\d]\w*)?\$").match(text, at)
                self._closer, self._has_escapes = tag[0] if tag else "", False
                return tag.end() if tag else mark.end()
            self._closer = "" if mark[0][0] == "`" else mark[0]
            self._has_escapes = mark[0] == "'" and at > 0 and text[at - 1] in "eE" and not _ends_in_word(text, at - 1)
        return mark.end()

    def _skip_quoted(self, text: str, position: int) -> int:
        if self._has_escapes:
            marks = re.compile(r"(?s)\\.|''|'").finditer(text, position)
            end = next((mark.start() for mark in marks if mark[0] == "'"), -1)
        else:
            end = text.find(self._closer, position)
        if end < 0:
            return len(text)
        end, self._closer = end + len(self._closer), ""
        return end


def _ends_in_word(text: str, end: int) -> bool:
    return end > 0 and (text[end - 1].isalnum() or text[end - 1] == "_")
