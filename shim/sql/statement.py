"""One statement, tokenised once, and what its own text says of it."""

from __future__ import annotations

from functools import cached_property

from shim.sql.tokens import CLOSING, OPENING, is_name, is_string, lex, unquote

PIVOT_VERBS = frozenset({"pivot", "pivot_wider"})
RESHAPING_VERBS = PIVOT_VERBS | {"summarize", "unpivot", "pivot_longer"}
DESCRIBING_VERBS = frozenset({"describe", "desc", "show"})
QUERY_VERBS = RESHAPING_VERBS | DESCRIBING_VERBS | {"select", "from", "values", "table", "with", "call"}
SET_OPERATORS = frozenset({"union", "except", "intersect"})
WRITE_VERBS = frozenset({"insert", "update", "delete", "merge", "copy", "truncate"})
_MODIFIERS = frozenset("or replace temp temporary local global recursive secure unique persistent".split())
# A name after one of these is a table's, even if a bracket follows it.
_BEFORE_A_NAME = frozenset({"as", "into", "exists", "view", "references", "with", "recursive"})
_BEFORE_THE_TARGET = frozenset("or replace ignore into from table if not exists".split())


class Statement:
    """One statement, without its semicolon. The lists have one item for each token."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.start = start  # in the chunk that it came from, in characters
        self.is_analysed = False
        first = (text[:40].lower().split(None, 1) or [""])[0]
        # The first keyword, inside any brackets. Most statements show it without being tokenised.
        self.verb = first if first.isalpha() else next((word for word in self.words if word != "("), "")
        # The verb by which it changes rows, also after or inside WITH; empty if there is none.
        self.write_verb, self.writes_inside_with = self._find_write_verb()
        # Whether it can stand in brackets as a subquery. It may still call `nextval`.
        self.is_query = self.verb in QUERY_VERBS and not self.write_verb

    @cached_property
    def tokens(self) -> list[str]:
        found = list(lex(self.text))
        self._starts = [token.start() for token in found]
        return [token[0] for token in found]

    @cached_property
    def words(self) -> list[str]:
        """The tokens in lower case."""
        return list(map(str.lower, self.tokens))

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [(start, start + len(token)) for token, start in zip(self.tokens, self._starts, strict=True)]

    @cached_property
    def depths(self) -> list[int]:
        """A bracket has the depth outside it."""
        depths, depth = [], 0
        for token in self.tokens:
            depth -= token in CLOSING
            depths.append(depth)
            depth += token in OPENING
        return depths

    @cached_property
    def keywords(self) -> set[str]:
        """The words that can be keywords: not those in quotes, after a dot, or given as an alias."""
        words = self.words
        if "." not in words and "select" not in words:
            return set(words)
        return {word for at, word in enumerate(words) if words[at - 1] not in (".", "as") or self.may_be_keyword(at)}

    @cached_property
    def calls(self) -> set[str]:
        """The names before a bracket: every function that it calls, and some keywords."""
        words = self.words
        if "(" not in words:
            return set()
        named = (at - 1 for at, word in enumerate(words) if word == "(" and at and is_name(words[at - 1]))
        return {unquote(words[at]) for at in named if not at or not self._introduces_name(at - 1)}

    def analyse(self) -> None:
        """Work out now what running it will ask for. Between two calls of the engine, that takes thrice as long."""
        self.is_analysed = True
        _ = self.keywords, self.calls, self.target_name

    def has(self, *keywords: str) -> bool:
        return not self.keywords.isdisjoint(keywords)

    def may_be_keyword(self, at: int) -> bool:
        if self.word(at - 1) == ".":
            return self.word(at - 2).isdecimal()  # as in `SELECT 1. FROM t`
        # Before the first SELECT, an AS leads to a query. After it, to a name or a type.
        return self.word(at - 1) != "as" or not is_name(self.words[at]) or at <= self._first_select

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def text_of(self, first: int, last: int) -> str:
        return self.text[self.spans[first][0] : self.spans[last][1]]

    def text_with(self, changes: list[tuple[int, int, str]]) -> str:
        """Each change is the first and last token to replace, and the new text. They may not overlap."""
        from shim.sql.edits import edited

        return edited(self.text, [(self.spans[first][0], self.spans[last][1], new) for first, last, new in changes])

    def closing(self, opening: int) -> int:
        """The bracket that closes this one; the last token if none does."""
        depths = self.depths
        return next((at for at in range(opening + 1, len(depths)) if depths[at] <= depths[opening]), len(depths) - 1)

    def dotted(self, at: int) -> tuple[int, int]:
        """The first and last token of the name, such as `a.b.c`, that this token is part of."""
        first = last = at
        while self.word(first - 1) == "." and is_name(self.word(first - 2) or "."):
            first -= 2
        while self.word(last + 1) == "." and is_name(self.word(last + 2) or "."):
            last += 2
        return first, last

    @property
    def as_query(self) -> str:
        """`CALL f()` is `FROM f()`, which streams. The length stays, and so do the positions of errors."""
        if self.verb != "call":
            return self.text
        start, end = self.spans[self.words.index("call")]
        return f"{self.text[:start]}FROM{self.text[end:]}"

    @property
    def has_matching_brackets(self) -> bool:
        return ")" not in self.words or (min(self.depths) == 0 == self.depths[-1] and self.tokens[-1] not in OPENING)

    @cached_property
    def _first_select(self) -> int:
        return self.words.index("select") if "select" in self.words else len(self.words)

    @cached_property
    def _modifiers(self) -> list[str]:
        """Those between CREATE and the kind of thing."""
        end = 1
        while self.word(end) in _MODIFIERS:
            end += 1
        return self.words[1:end]

    @cached_property
    def creates(self) -> str:
        """The kind of thing, such as `table`; empty if this is no CREATE."""
        return self.word(len(self._modifiers) + 1) if self.verb == "create" else ""

    @property
    def creates_temporary(self) -> bool:
        if self.creates == "secret":
            return "persistent" not in self._modifiers
        return self.verb == "create" and ("temp" in self._modifiers or "temporary" in self._modifiers)

    @property
    def defines(self) -> bool:
        """Whether it creates a view, a macro or a trigger."""
        return self.creates in ("view", "macro", "function", "trigger")

    @property
    def copies_database(self) -> bool:
        return self.verb == "copy" and self.words[1:3] == ["from", "database"]

    @property
    def only_declares(self) -> bool:
        """Whether it is DDL that copies no rows and returns none."""
        if self.creates == "table":
            return not self.has("as")
        return self.verb in ("alter", "comment", "drop") or self.creates not in ("", "secret")

    @cached_property
    def target(self) -> tuple[int, int] | None:
        """The first and last token of the name of what it creates, drops, prepares, executes or writes to."""
        if self.verb == "create":
            at = len(self._modifiers) + 2
        elif self.verb == "drop":
            at = 2
        elif self.verb in ("prepare", "execute") or (self.write_verb and self.verb != "with"):
            at = 1
        elif self.write_verb and not self.writes_inside_with:
            at = self._verbs_in_with()[-1] + 1
        else:
            return None
        while self.word(at) in _BEFORE_THE_TARGET and self.word(at + 1) not in ("", "(", ".", "as", "set"):
            at += 1
        return self.dotted(at) if is_name(self.word(at) or ".") else None

    @cached_property
    def target_name(self) -> str:
        """Unqualified and in lower case; empty if there is none."""
        return unquote(self.words[self.target[1]]) if self.target else ""

    @property
    def setting(self) -> str:
        """The name after SET, RESET or PRAGMA; `variable` for any variable."""
        if self.verb not in ("set", "reset", "pragma"):
            return ""
        return unquote(self.word(2 if self.word(1) in ("global", "session", "local") else 1) or " ")

    @property
    def attached_path(self) -> str:
        return unquote(next(filter(is_string, self.tokens), "''")) if self.verb == "attach" else ""

    @cached_property
    def explain_options(self) -> list[str]:
        """The words of `EXPLAIN ANALYZE` or `EXPLAIN (…)`, as they would stand in the brackets."""
        options = [word for word in self.words[1 : self._body_start] if word not in ("(", ")")]
        return ["analyze", ",", *options[1:]] if self.word(1) != "(" and len(options) > 1 else options

    @property
    def runs_its_body(self) -> bool:
        """Whether it is an EXPLAIN ANALYZE."""
        return self.verb == "explain" and not {"analyze", "analyse"}.isdisjoint(self.explain_options)

    @property
    def body(self) -> Statement | None:
        """The statement inside an EXPLAIN or a PREPARE. Its start is counted in this one's text."""
        return self._body if self.verb in ("explain", "prepare") else None

    @cached_property
    def _body(self) -> Statement | None:
        if not self.word(self._body_start):
            return None
        start = self.spans[self._body_start][0]
        return Statement(self.text[start:], start)

    @cached_property
    def _body_start(self) -> int:
        if self.verb == "prepare":
            return self.words.index("as") + 1 if "as" in self.words else len(self.words)
        at = 2 if self.word(1) in ("analyze", "analyse") else 1
        has_options = self.word(at) == "(" and self.word(at + 1) not in (*QUERY_VERBS, "(")
        return self.closing(at) + 1 if has_options else at

    def _introduces_name(self, at: int) -> bool:
        if self.words[at] == "as":  # a macro's body starts after AS too
            return self.creates not in ("macro", "function") and self.verb != "prepare"
        if self.words[at] == "table":
            return self.verb == "create" and at == len(self._modifiers) + 1
        return self.words[at] in _BEFORE_A_NAME

    def _find_write_verb(self) -> tuple[str, bool]:
        if self.verb != "with":
            return self.verb if self.verb in WRITE_VERBS else "", False
        writes = [at for at in self._verbs_in_with() if self.word(at) in WRITE_VERBS]
        if not writes:
            return "", False
        return self.words[writes[-1]], self.depths[writes[-1]] > 0

    def _verbs_in_with(self) -> list[int]:
        """Where a statement can start: inside each `AS (…)`, and after it. Elsewhere, `copy` is a name."""
        words = self.words
        bodies = [at for at, word in enumerate(words) if word == "(" and words[at - 1] in ("as", "materialized")]
        return sorted(start for at in bodies for start in (at + 1, self.closing(at) + 1))
