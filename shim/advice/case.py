"""A failed statement as the rules for hints see it: its tokens, the columns in scope, and a way to try a fix."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shim.engine.reach import Reach, reach_of
from shim.engine.runner import as_query
from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.failure import Failure
from shim.shell.listings import name_quoter
from shim.sql import SET_OPERATORS, Statement, is_name, is_string, lex, list_items, unquote

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.engine.catalog import Catalog
    from shim.engine.database import Database, Row

SAMPLED_VALUES = 500
CHEAP_ROWS = 5_000_000
_ENDS_FROM = SET_OPERATORS | {"select", "where", "group", "having", "qualify", "window", "order", "limit", "returning"}


class Fix(NamedTuple):
    hint: str
    statement: str = ""  # with the hint applied; empty for a hint that is only a fact
    start: int = 0  # of the new text in it
    end: int = 0


class Token(NamedTuple):
    text: str
    word: str  # in lower case
    start: int
    end: int
    depth: int  # a bracket has the depth outside it


class Call(NamedTuple):
    name: str
    arguments: list[str]
    start: int
    end: int


class Case:
    def __init__(self, failure: Failure, text: str, database: Database, catalog: Catalog) -> None:
        self.failure = failure
        self.message = failure.message
        self.text = text
        self.database = database
        self.catalog = catalog
        self.tokens: list[Token] = []
        depth = 0
        for token in lex(text):
            depth -= token[0] in (")", "]", "}")
            self.tokens.append(Token(token[0], token[0].lower(), token.start(), token.end(), depth))
            depth += token[0] in ("(", "[", "{")

    def word(self, index: int) -> str:
        return self.tokens[index].word if 0 <= index < len(self.tokens) else ""

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.message)

    def ask(self, query: str) -> list[Row]:
        return self.database.look_up(query) or []

    @cached_property
    def quote(self) -> Callable[[str], str]:
        return name_quoter(self.database)

    @cached_property
    def reach(self) -> Reach:
        return reach_of(Statement(self.text), self.catalog)

    @cached_property
    def code(self) -> str:
        """The text with comments blanked, and the insides of strings and quoted names filled with `_`."""
        characters = [" "] * len(self.text)
        for token in self.tokens:
            is_quoted = len(token.text) > 1 and (is_string(token.text) or token.text[0] == '"')
            shown = token.text[0] + "_" * (len(token.text) - 2) + token.text[-1] if is_quoted else token.text
            characters[token.start : token.end] = shown
        return "".join(characters)

    @cached_property
    def at(self) -> int | None:
        """The index of the token at fault."""
        position = self.failure.position
        if position is None:
            return None
        return next((index for index, token in enumerate(self.tokens) if token.end > position), len(self.tokens) - 1)

    def find(self, name: str) -> int | None:
        """The index of a token with this name, preferably the first one from the position of the error."""
        found = [index for index, token in enumerate(self.tokens) if unquote(token.word) == name.lower()]
        return next((index for index in found if index >= (self.at or 0)), found[0] if found else None)

    def dotted(self, index: int) -> tuple[int, int]:
        """The first and last token of the name, such as `a.b.c`, that this token is part of."""
        first = last = index
        while self.word(first - 1) == "." and is_name(self.word(first - 2) or "."):
            first -= 2
        while self.word(last + 1) == "." and is_name(self.word(last + 2) or "."):
            last += 2
        return first, last

    def closing(self, index: int) -> int:
        """The index of the bracket that closes the one at this index."""
        later = range(index + 1, len(self.tokens))
        return next(
            (each for each in later if self.tokens[each].depth <= self.tokens[index].depth), len(self.tokens) - 1
        )

    def span(self, first: int, last: int) -> str:
        return self.text[self.tokens[first].start : self.tokens[last].end]

    def calls(self) -> Iterator[Call]:
        """The calls that the error could be about: those around its position, innermost first, or else all."""
        for index in reversed(range(len(self.tokens) - 1)):
            token = self.tokens[index]
            if self.word(index + 1) == "(" and token.word.isidentifier() and self.word(index - 1) != ".":
                close = self.closing(index + 1)
                if self.at is None or index <= self.at <= close:
                    first = index + 2
                    items = list_items([each.word for each in self.tokens[first:close]])
                    arguments = [self.span(first + item[0], first + item[-1]) for item in items if item]
                    yield Call(token.word, arguments, token.start, self.tokens[close].end)

    def replace(self, start: int, end: int, new: str, why: str = "") -> Fix:
        old = self.text[start:end]
        hint = f"use {new} instead of {old}" if new else f"remove {old}"
        return Fix(
            hint + (f" ({why})" if why else ""), self.text[:start] + new + self.text[end:], start, start + len(new)
        )

    def replace_tokens(self, first: int, last: int, new: str, why: str = "") -> Fix:
        """Also replaces the same tokens further on, as a reader of the hint would."""
        fix = self.replace(self.tokens[first].start, self.tokens[last].end, new, why)
        words, text = [token.word for token in self.tokens[first : last + 1]], self.text
        is_call = self.word(last + 1) == "("
        for index in reversed(range(first, len(self.tokens) - len(words) + 1)):
            same = [token.word for token in self.tokens[index : index + len(words)]] == words
            if index == first or (index > last and same and is_call == (self.word(index + len(words)) == "(")):
                text = text[: self.tokens[index].start] + new + text[self.tokens[index + len(words) - 1].end :]
        return fix._replace(statement=text)

    def query_around(self, index: int) -> range:
        """The tokens of the innermost SELECT that holds this token."""
        depth = self.tokens[index].depth
        while True:
            first, last = index, index

            def inside(each: int, depth: int = depth) -> bool:
                token = self.tokens[each]
                return token.depth > depth or (token.depth == depth and token.word not in SET_OPERATORS)

            while first > 0 and inside(first - 1):
                first -= 1
            while last + 1 < len(self.tokens) and inside(last + 1):
                last += 1
            opener = self.word(first + (self.word(first) == "all"))
            if depth <= 0 or opener in ("select", "from", "with"):
                return range(first, last + 1)
            depth -= 1

    def scope(self, index: int, select: str = "*") -> str | None:
        """A query over the FROM clause in which this token is resolved; None if that cannot be bound safely."""
        around = self.query_around(index)
        level = [
            each
            for each in around
            if self.tokens[each].depth == min(self.tokens[around[0]].depth, self.tokens[index].depth)
        ]
        words = [self.word(each) for each in level]
        if words[:1] in (["update"], ["insert"]) and ("select" not in words or index < level[words.index("select")]):
            target = level[words.index("into") + 1 if "into" in words[:-1] else min(1, len(level) - 1)]
            source = self.span(*self.dotted(target))
        else:
            starts = [each for each in level[:-1] if self.word(each) == "from" and self.word(each - 1) != "distinct"]
            if not starts:
                return None
            ends = [each for each in level if each > starts[0] + 1 and self.word(each) in _ENDS_FROM]
            last = ends[0] - 1 if ends else around[-1]
            source = self.span(starts[0] + 1, last)
            if starts[0] < index <= last:
                source = self._without_conditions(starts[0] + 1, last)
        query = f"{self._with_clause_before(index)} SELECT {select} FROM {source}"
        statement = Statement(query.strip())
        can_bind = reach_of(statement, self.catalog).repeatable and not statement.mentions("pivot")
        return query if can_bind and statement.is_query else None

    def _without_conditions(self, first: int, last: int) -> str:
        """The sources of a FROM clause as a plain list, for an error in a join's own condition."""
        parts, in_condition = [], False
        for token in self.tokens[first : last + 1]:
            is_outer = token.depth == self.tokens[first].depth
            if is_outer and token.word in ("join", ",", "on", "using"):
                in_condition = token.word in ("on", "using")
                parts.append("" if in_condition else ",")
            elif not in_condition and not (
                is_outer and token.word in ("left", "right", "full", "inner", "outer", "cross")
            ):
                parts.append(token.text)
        return " ".join(parts)

    def _with_clause_before(self, index: int) -> str:
        start = next(
            (each for each, token in enumerate(self.tokens) if token.word == "with" and not token.depth), index
        )
        ends = [
            self.closing(each)
            for each in range(start, index)
            if self.word(each) == "(" and not self.tokens[each].depth and self.word(each - 1) in ("as", "materialized")
        ]
        ends = [end for end in ends if end < index]
        return self.span(start, ends[-1]) if ends else ""

    def columns(self, index: int, qualifier: str = "") -> dict[str, Any]:
        """The columns in scope at this token, with their types."""
        query = self.scope(index, f"{qualifier}.*" if qualifier else "*")
        return self.database.columns_of(query) if query else {}

    def sample(self, index: int, expression: str) -> list[str]:
        """Some values of an expression, where that is cheap."""
        query = self.scope(index, f"({expression})::VARCHAR")
        if query is None:
            return []
        statement = Statement(query.strip())
        is_one_source = statement.words.count("from") == 1 and "join" not in statement.words
        if not is_one_source and reach_of(statement, self.catalog).rows_returned > CHEAP_ROWS:
            return []
        return [value for (value,) in self.ask(f"{query} LIMIT {SAMPLED_VALUES}") if value and value.strip()]

    def shielded(self, column: str) -> str:
        """A column inside a TRY_CAST, which some versions would otherwise run as a CAST while they read a CSV file."""
        reads_files = PUSHES_CASTS_INTO_READERS and self.reach.text_bytes
        return f"trim({column})" if reads_files else column

    def attempt(self, text: str) -> Failure | None:
        """The error that a statement would meet before it runs. Nothing is run, and no pipe is opened."""
        statement = Statement(text)
        if error := self.database.syntax_error(text):
            return error
        can_plan = statement.is_query or statement.write_verb or statement.verb == "create"
        if not can_plan or statement.mentions("pivot"):
            return None
        if not reach_of(statement, self.catalog).repeatable:
            return None
        try:
            self.database.fetch(as_query(statement), "EXPLAIN ")
        except Failure as failure:
            return failure
        return None
