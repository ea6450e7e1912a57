"""A failed statement as the rules for hints see it: the place at fault, what is in scope there, and ways to edit it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shim.advice.hints.expressions import Node, expressions_of
from shim.advice.hints.scopes import clauses_around, select_in_scope
from shim.engine.listings import KEYWORDS, name_quoter
from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.sql.statement import Statement
from shim.sql.tokens import is_string, lex, list_items, unquote

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from shim.base.failure import Failure
    from shim.engine.database import Row
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe

SAMPLED_ROWS = 100_000
SAMPLED_VALUES = 500
CHEAP_ROWS = 5_000_000


class Fix(NamedTuple):
    advice: str
    statement: str = ""  # with the advice applied; empty for a hint that is only a fact
    start: int = 0  # of the new text in it
    end: int = 0
    old: str = ""  # where one piece of text was replaced
    why: str = ""

    @property
    def hint(self) -> str:
        return f"{self.advice} ({self.why})" if self.why else self.advice


class Call(NamedTuple):
    name: str
    arguments: list[str]
    first: int
    last: int


def replacement(text: str, start: int, end: int, new: str, why: str = "") -> Fix:
    old = text[start:end]
    advice = f"use {new} instead of {old}" if new else f"remove {old}"
    return Fix(advice, text[:start] + new + text[end:], start, start + len(new), old, why)


def together(text: str, edits: list[Fix]) -> Iterator[Fix]:
    """Several edits of one text as one fix, for mistakes that the engine reports as one and the same."""
    kept: list[Fix] = []
    for edit in sorted(edits, key=lambda each: -each.start):
        if not kept or edit.start + len(edit.old) <= kept[-1].start:
            text = edit.statement[: edit.end] + text[edit.start + len(edit.old) :]
            kept.append(edit)
    if len(kept) > 1:
        hints = dict.fromkeys(edit.hint for edit in reversed(kept))
        yield Fix("; ".join(hints), text, kept[-1].start, kept[-1].end)
    else:
        yield from kept


def reasons(whys: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(part for why in whys for part in why.split("; ") if part))


class Case:
    def __init__(self, failure: Failure, text: str, probe: Probe, conversation: str | None = None) -> None:
        self.failure = failure
        self.message = failure.message
        self.text = text
        self.probe = probe
        self.conversation = conversation
        self.statement = statement = Statement(text)
        self.tokens, self.words, self.spans = statement.tokens, statement.words, statement.spans
        self.word, self.span = statement.word, statement.text_of
        self._columns: dict[str, dict[str, Any]] = {}

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.message)

    def ask(self, query: str) -> list[Row]:
        return self.probe.ask(query) or []

    @cached_property
    def quote(self) -> Callable[[str], str]:
        return name_quoter(self.ask(KEYWORDS))

    @cached_property
    def facts(self) -> Facts:
        return self.probe.facts(self.statement)

    @cached_property
    def code(self) -> str:
        """The text with comments blanked, and the insides of strings and quoted names filled with `_`."""
        characters = [" "] * len(self.text)
        for token, (start, end) in zip(self.tokens, self.spans, strict=True):
            is_quoted = len(token) > 1 and (is_string(token) or token[0] == '"')
            characters[start:end] = token[0] + "_" * (len(token) - 2) + token[-1] if is_quoted else token
        return "".join(characters)

    @cached_property
    def at(self) -> int | None:
        """The index of the token at fault."""
        if self.failure.position is None:
            return None
        index = self.token_at(self.failure.position)
        return index + (self.word(index) == "lateral" and bool(self.word(index + 1)))

    def token_at(self, position: int) -> int:
        return next((index for index, (_, end) in enumerate(self.spans) if end > position), len(self.spans) - 1)

    def find(self, name: str) -> int | None:
        """The index of a token with this name, preferably the first one from the position of the error."""
        found = [index for index, word in enumerate(self.words) if unquote(word) == name.lower()]
        return next((index for index in found if index >= (self.at or 0)), found[0] if found else None)

    @cached_property
    def nodes(self) -> list[Node]:
        return expressions_of(self.statement)

    @cached_property
    def suspects(self) -> list[Node]:
        """The operations that the error could be about: those around its position, innermost first, or else all."""
        return [node for node in self.nodes if node.op and (self.at is None or node.first <= self.at <= node.last)]

    def calls(self) -> Iterator[Call]:
        """Likewise the calls, each with its arguments as they are written."""
        for index in reversed(range(len(self.words) - 1)):
            if self.words[index + 1] == "(" and self.words[index].isidentifier() and self.word(index - 1) != ".":
                first, close = index + 2, self.statement.closing(index + 1)
                if self.at is None or index <= self.at <= close + 1:
                    items = list_items(self.words[first:close])
                    arguments = [self.span(first + item[0], first + item[-1]) for item in items if item]
                    yield Call(self.words[index], arguments, index, close)

    def text_of(self, node: Node) -> str:
        return self.span(node.first, node.last)

    def string_in(self, node: Node) -> str | None:
        """The value of a string literal."""
        token = self.tokens[node.first]
        return unquote(token) if node.first == node.last and token[0] == "'" else None

    def replace(self, first: int, last: int, new: str, why: str = "") -> Fix:
        return replacement(self.text, self.spans[first][0], self.spans[last][1], new, why)

    def replace_node(self, node: Node, new: str, why: str = "") -> Fix:
        return self.replace(node.first, node.last, new, why)

    def replace_all(self, first: int, last: int, new: str, why: str = "") -> Fix:
        """Also replaces the same tokens further on, as a reader of the hint would."""
        words, text = self.words[first : last + 1], self.text
        is_call = self.word(last + 1) == "("
        for index in reversed(range(first, len(self.words) - len(words) + 1)):
            is_same = self.words[index : index + len(words)] == words
            if index == first or (index > last and is_same and is_call == (self.word(index + len(words)) == "(")):
                text = text[: self.spans[index][0]] + new + text[self.spans[index + len(words) - 1][1] :]
        return self.replace(first, last, new, why)._replace(statement=text)

    def with_operands(self, node: Node, changed: dict[Node, str]) -> str:
        """The text of an operation, with some of its operands changed."""
        text, end = "", self.spans[node.first][0]
        for operand in sorted(changed, key=lambda each: each.first):
            text += self.text[end : self.spans[operand.first][0]] + changed[operand]
            end = self.spans[operand.last][1]
        return text + self.text[end : self.spans[node.last][1]]

    def replace_operands(self, node: Node, changed: dict[Node, str], why: str = "") -> Fix:
        """Quotes the whole operation only where the operand alone would not show which place is meant."""
        operand = next(iter(changed))
        if len(changed) == 1 and len(re.findall(rf"(?<!\w){re.escape(self.text_of(operand))}(?!\w)", self.text)) == 1:
            return self.replace_node(operand, changed[operand], why)
        return self.replace_node(node, self.with_operands(node, changed), why)

    def columns(self, index: int, select: str = "*") -> dict[str, Any]:
        """The columns in scope at this token, with their types."""
        query = select_in_scope(self.statement, index, select)
        if query and query not in self._columns:
            self._columns[query] = self.probe.columns_of(query)
        return self._columns[query] if query else {}

    def type_of(self, node: Node, instead: str = "") -> str:
        """That of an expression, or of another in its place. Empty if the engine cannot tell."""
        return self.type_at(node.first, instead or self.text_of(node))

    def type_at(self, index: int, expression: str) -> str:
        return str(self.columns(index, f"({self._spelt_out(index, expression)}) AS v").get("v", ""))

    def _spelt_out(self, index: int, expression: str) -> str:
        """With each alias of the SELECT list replaced by what it stands for."""
        select, depths = clauses_around(self.statement, index).get("select", range(0)), self.statement.depths
        named = (node for node in self.nodes if node.last + 2 in select and self.word(node.last + 1) == "as")
        earlier = (node for node in named if node.last < index and depths[node.last] == depths[select[0]])
        aliases = {self.word(node.last + 2): self.text_of(node) for node in earlier}
        for token in reversed(list(lex(expression))):
            name, rest = token[0].lower(), expression[token.end() :]
            if name in aliases and not rest.startswith("(") and name not in map(str.lower, self.columns(index)):
                expression = f"{expression[: token.start()]}({aliases[name]}){rest}"
        return expression

    def sample(self, index: int, expression: str) -> list[str]:
        """Distinct values of an expression, from the first rows, where that is cheap."""
        query = select_in_scope(self.statement, index, f"({self._spelt_out(index, expression)})::VARCHAR AS v")
        if query is None:
            return []
        statement = Statement(query)
        is_one_source = statement.words.count("from") == 1 and "join" not in statement.words
        if not is_one_source and self.probe.facts(statement).rows_read > CHEAP_ROWS:
            return []
        numbered = f"SELECT v, row_number() OVER () AS n FROM ({query}\nLIMIT {SAMPLED_ROWS})"
        rows = self.ask(f"SELECT v FROM ({numbered}) GROUP BY v ORDER BY min(n) LIMIT {SAMPLED_VALUES}")
        return [value for (value,) in rows if value is not None]

    def shielded(self, column: str) -> str:
        """A column inside a TRY_CAST, which some versions would otherwise run as a CAST while they read a CSV file."""
        reads_files = PUSHES_CASTS_INTO_READERS and self.facts.text_bytes
        return f"trim({column})" if reads_files else column
