"""Tokens and quoting."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

OPENING, CLOSING = frozenset("([{"), frozenset(")]}")
# Patterns are compiled on first use, through re's own cache: most calls need few of them.
_TOKEN = (
    r"(?s)--[^\r\n]*|/\*|[eE]'(?:[^'\\]+|\\.|'')*'?|\w[\w$]*|'[^']*(?:''[^']*)*'?|\"[^\"]*(?:\"\"[^\"]*)*\"?"
    r"|`[^`\n]*`|(\$(?:[^\W\d]\w*)?\$)(?:.*?\1|.*)|[^\s\ufeff]"
)


def lex(text: str) -> Iterator[re.Match[str]]:
    """The tokens of a text, without its comments."""
    pattern = re.compile(_TOKEN)
    return _between_comments(text, pattern) if "/*" in text or "--" in text else pattern.finditer(text)


def _between_comments(text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    position = 0
    while token := pattern.search(text, position):
        position = token.end()
        if token[0] == "/*":
            position = skip_comment(text, position, 1)[0]
        elif not token[0].startswith("--"):
            yield token


def skip_comment(text: str, position: int, depth: int) -> tuple[int, int]:
    """Block comments nest. Returns where this one ends and 0, or the end of the text and the depth there."""
    for mark in re.compile(r"/\*|\*/").finditer(text, position):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end(), 0
    return len(text), depth


def is_string(token: str) -> bool:
    return token.endswith("'") or (len(token) > 3 and token[0] == token[-1] == "$")


def is_name(token: str) -> bool:
    return token[0] in '"`' or ((token[0].isalpha() or token[0] == "_") and not token.endswith("'"))


def unquote(token: str) -> str:
    """The text of a plain string or a quoted name; any other token as it is."""
    mark = token[0]
    return token[1:-1].replace(mark * 2, mark) if mark in "'\"`" else token


def outside_brackets(tokens: list[str]) -> Iterator[int]:
    depth = 0
    for at, token in enumerate(tokens):
        depth += (token in OPENING) - (token in CLOSING)
        if not depth:
            yield at


def list_items(tokens: list[str]) -> list[range]:
    """The tokens between commas. The last comma may have nothing after it."""
    commas = [at for at in outside_brackets(tokens) if tokens[at] == ","]
    ends = commas if tokens[-1:] == [","] else [*commas, len(tokens)]
    return [range(before + 1, end) for before, end in zip([-1, *commas], ends, strict=False)]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
