"""What a script is made of: dot commands, and chunks of SQL.

Splitting SQL takes `re`, whose import is a tenth of a hand-off, so it waits until somebody asks for the statements.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match

    from shim.sql.statement import Statement

    Spans = list[tuple[int, int]]

_ESCAPES = {"a": "\a", "b": "\b", "t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r"}


class DotCommand:
    def __init__(self, text: str, line: int = 1) -> None:
        self.text = text
        self.line = line
        self.name, *self.arguments = split_arguments(text[1:]) or [""]


class Chunk:
    """SQL that is parsed together. An error skips the rest of it."""

    def __init__(self, text: str, spans: Spans | Callable[[], Spans], line: int = 1) -> None:
        self.text = text
        self.line = line
        self._spans = spans
        self.following: Chunk | None = None  # the next unit that is not blank, if that is known and is SQL
        self._statements: list[Statement] | None = None

    @property
    def spans(self) -> Spans:
        if callable(self._spans):
            self._spans = self._spans()
        return self._spans

    @property
    def is_blank(self) -> bool:
        """Whether it is a line of a script with no SQL. An argument is not split to find that out."""
        return not self._spans

    @property
    def statements(self) -> list[Statement]:
        if self._statements is None:
            from shim.sql.statement import Statement

            self._statements = [Statement(self.text[start:end], start) for start, end in self.spans]
        return self._statements

    def take_statements(self) -> list[Statement]:
        """For running them. The tokens of a whole long script would fill memory, so the chunk lets go of them."""
        statements, self._statements = self.statements, None
        return statements

    def line_at(self, position: int) -> int:
        return self.line + self.text.count("\n", 0, position)


Unit = DotCommand | Chunk


def split_arguments(text: str) -> list[str]:
    """Single quotes keep backslashes; double quotes and bare words resolve them."""
    if not any(mark in text for mark in "'\"\\"):
        return text.split()
    import re

    words = re.finditer(r"""(?s)'([^']*)'?|"((?:[^"\\]|\\.?)*)"?|(\S+)""", text)
    return [word[1] if word[1] is not None else _resolve_backslashes(word[2] or word[3] or "") for word in words]


def _resolve_backslashes(text: str) -> str:
    import re

    def resolve(escape: Match[str]) -> str:
        return chr(int(escape[1], 8)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"(?s)\\(?:([0-7]{1,3})|(.))", resolve, text)
