"""SQL as text: tokens, statements and quoting."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

RESHAPING_VERBS = frozenset({"summarize", "pivot", "unpivot", "pivot_wider", "pivot_longer"})
QUERY_VERBS = RESHAPING_VERBS | {"select", "from", "values", "table", "with", "call", "show", "describe", "desc"}
SET_OPERATORS = frozenset({"union", "except", "intersect"})
WRITE_VERBS = frozenset({"insert", "update", "delete", "merge", "copy", "truncate"})
_MODIFIERS = frozenset({"or", "replace", "temp", "temporary", "local", "global", "recursive", "secure"})

# Patterns are compiled on first use, through re's own cache: most calls need few of them.
_TOKEN = (
    r"(?s)--[^\r\n]*|/\*|[eE]'(?:[^'\\]+|\\.|'')*'?|\w[\w$]*|'[^']*(?:''[^']*)*'?|\"[^\"]*(?:\"\"[^\"]*)*\"?"
    r"|`[^`\n]*`|(\$(?:[^\W\d]\w*)?\$)(?:.*?\1|.*)|[^\s\ufeff]"
)


def lex(text: str) -> Iterator[re.Match[str]]:
    """The tokens of a text, without its comments."""
    pattern = re.compile(_TOKEN)
    if "/*" not in text and "--" not in text:
        yield from pattern.finditer(text)
        return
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
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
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


class Statement:
    """One statement, without its semicolon."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.start = start  # in the chunk that it came from, in characters
        self.lower = text.lower()
        self._tokens: list[str] | None = None
        self._words: list[str] | None = None
        first = (self.lower[:40].split(None, 1) or [""])[0]
        # The first keyword, inside any brackets.
        self.verb = first if first.isalpha() else next((word for word in self.words if word != "("), "")
        # The verb by which it changes rows, also after or inside WITH; empty if there is none.
        self.write_verb, self.writes_inside_with = self._find_write_verb()
        # Whether it can stand in brackets as a subquery. It may still call `nextval`.
        self.is_query = self.verb in QUERY_VERBS and not self.write_verb

    @property
    def tokens(self) -> list[str]:
        if self._tokens is None:
            self._tokens = [token[0] for token in lex(self.text)]
        return self._tokens

    @property
    def words(self) -> list[str]:
        """The tokens in lower case."""
        if self._words is None:
            self._words = [token.lower() for token in self.tokens]
        return self._words

    @property
    def has_matching_brackets(self) -> bool:
        depth = 0
        for token in self.tokens if ")" in self.text else ():
            depth += (token == "(") - (token == ")")
            if depth < 0:
                return False
        return depth == 0

    @property
    def creates(self) -> str:
        """The kind of thing, such as `table`; empty if this is no CREATE."""
        return next((word for word in self.words[1:7] if word not in _MODIFIERS), "") if self.verb == "create" else ""

    @property
    def defines(self) -> bool:
        """Whether it creates a view, a macro or a trigger."""
        return self.creates in ("view", "macro", "function", "trigger")

    @property
    def is_bound_twice(self) -> bool:
        """By DuckDB itself, or now and again when it is used."""
        return self.defines or not RESHAPING_VERBS.isdisjoint(self.words) or self.verb == "prepare"

    @property
    def attached_path(self) -> str:
        return unquote(next(filter(is_string, self.tokens), "''")) if self.verb == "attach" else ""

    def mentions(self, *parts: str) -> bool:
        """A quick test that errs towards yes: it also looks in strings, comments and longer words."""
        return any(map(self.lower.__contains__, parts))

    def _find_write_verb(self) -> tuple[str, bool]:
        if self.verb != "with":
            return self.verb if self.verb in WRITE_VERBS else "", False
        words, depth, found, in_body = self.words, 0, "", False
        for position, word in enumerate(words):
            depth += (word == "(") - (word == ")")
            if depth == 0 and word in ("select", "from", "values"):
                in_body = True
            elif word in WRITE_VERBS:
                if depth == 0 and not in_body and words[position - 1] == ")":
                    return word, False
                starts_body = words[position - 1] == "(" and words[position - 2] in ("as", "materialized")
                if starts_body or (depth and words[position - 1] == ")"):
                    found = word
        return found, bool(found)
