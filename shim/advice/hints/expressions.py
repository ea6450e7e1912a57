"""The expressions in a statement, each with its operands.

The engine's own tree gives no ends, and none at all for a write or for broken SQL. This reader passes over whatever
it does not know. It reads `->` as it is meant, and not as DuckDB does, where it binds last of all.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.sql.tokens import OPENING, is_name, is_string

if TYPE_CHECKING:
    from shim.sql.statement import Statement

COMPARISONS = ("=", "==", "!=", "<>", "<", ">", "<=", ">=")
_WEAKEST_FIRST = [
    ("or",),
    ("and",),
    (*COMPARISONS, "is"),
    ("between", "in", "like", "ilike", "regexp", "rlike", "contains"),
    ("||", "->", "->>", "@>", "<@", "&&", "~", "~*", "!~", "!~*", "<=>", "?", "#>", "#>>"),
    ("+", "-"),
    ("*", "/", "//", "%", "div", "mod"),
    ("^", "**"),
]
_STRENGTH = {operator: strength for strength, level in enumerate(_WEAKEST_FIRST, 1) for operator in level}
_STRUCTURE = frozenset(
    """select from where group by having qualify order limit as on using join and or not when then else end distinct
    union all except intersect with set values into asc desc partition over in is between like ilike returning
    lateral""".split()
)
_TYPED_LITERALS = ("date", "time", "timestamp", "timestamptz")
_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond")


class Node(NamedTuple):
    # An operator such as `not like`, a function as `sum()`, `cast`, `case`, an opening bracket, or nothing for a leaf.
    op: str
    first: int
    last: int
    operands: tuple[Node, ...] = ()

    @property
    def bare(self) -> Node:
        """Without brackets around it."""
        return self.operands[0].bare if self.op == "(" and len(self.operands) == 1 else self


def expressions_of(statement: Statement) -> list[Node]:
    """Each comes before those that hold it."""
    reader = _Reader(statement)
    reader.scan(0, len(statement.tokens))
    return reader.nodes


class _Reader:
    def __init__(self, statement: Statement) -> None:
        self.nodes: list[Node] = []
        self._statement = statement
        self._word = statement.word

    def scan(self, at: int, stop: int) -> tuple[Node, ...]:
        found = []
        while at < stop:
            node = self._expression(at, 0)
            found += [node] if node else []
            at = node.last + 1 if node else at + 1
        return tuple(found)

    def _add(self, op: str, first: int, last: int, *operands: Node) -> Node:
        self.nodes.append(Node(op, first, last, operands))
        return self.nodes[-1]

    def _expression(self, at: int, weaker: int) -> Node | None:
        left = self._term(at)
        while left:
            operator, after = self._operator(left.last + 1)
            strength = _STRENGTH.get(operator.removeprefix("not "), 0)
            right = self._expression(after, strength) if strength > weaker else None
            if right is None:
                break
            operands = [left, right]
            if operator.endswith("between") and (upper := self._expression(right.last + 2, strength)):
                operands.append(upper)
            elif operator.endswith("in") and right.op == "(":
                operands[1:] = right.operands
            left = self._add(operator, left.first, max(right.last, operands[-1].last), *operands)
        return left

    def _operator(self, at: int) -> tuple[str, int]:
        """With the token after it."""
        if self._word(at) == "not":
            return f"not {self._word(at + 1)}", at + 2
        if self._word(at) == "is":
            return "is", at + 1 + (self._word(at + 1) == "not")
        for last in (at + 2, at + 1):  # the lexer gives each symbol as a token
            if self._word(last) and self._statement.text_of(at, last) in _STRENGTH:
                return self._statement.text_of(at, last), last + 1
        return self._word(at), at + 1

    def _term(self, at: int) -> Node | None:
        node = self._primary(at)
        while node:
            after = node.last + 1
            if self._word(after) == "[":
                close = self._statement.closing(after)
                node = self._add("[]", at, close, node, *self.scan(after + 1, close))
            elif self._word(after) == self._word(after + 1) == ":" and self._word(after + 2):
                node = self._add("cast", at, self._end_of_type(after + 2), node)
            elif self._word(after) == "." and is_name(self._word(after + 1) or "."):
                node = self._add(".", at, self._with_brackets(after + 1), node)
            else:
                break
        return node

    def _primary(self, at: int) -> Node | None:
        word, following = self._word(at), self._word(at + 1)
        if not word or word in _STRUCTURE:
            return None
        if word in OPENING:
            close = self._statement.closing(at)
            inside = self.scan(at + 1, close)
            is_query = following in ("select", "from", "with")
            return self._add("", at, close) if is_query else self._add(word, at, close, *inside)
        if word == "-":
            operand = self._primary(at + 1)
            return operand and self._add("", at, operand.last)
        if word == "case":
            return self._case(at)
        if word == "interval" and following:
            last = self._statement.closing(at + 1) if following == "(" else at + 1
            return self._add("", at, last + (self._word(last + 1).removesuffix("s") in _UNITS))
        if word in _TYPED_LITERALS and is_string(following):
            return self._add("", at, at + 1)
        if word[0].isdecimal():
            return self._add("", at, at + 2 * (following == "." and self._word(at + 2)[:1].isdecimal()))
        if is_name(word) and following == "(":
            return self._call(at)
        return self._add("", at, self._statement.dotted(at)[1]) if is_name(word) or is_string(word) else None

    def _call(self, at: int) -> Node:
        last = self._statement.closing(at + 1)
        arguments = self.scan(at + 2, last)
        if self._word(at) in ("cast", "try_cast") and arguments:
            return self._add("cast", at, last, arguments[0])
        for clause in ("within", "group", "filter", "over"):
            if self._word(last + 1) == clause and (clause != "group" or self._word(last) == "within"):
                end = self._with_brackets(last + 1)
                inside = self.scan(last + 3, end)
                arguments += inside if clause == "group" else ()
                last = end + (clause == "over" and end == last + 1 and bool(self._word(end + 1)))
        return self._add(f"{self._word(at)}()", at, last, *arguments)

    def _case(self, at: int) -> Node:
        """Its operands are its results."""
        results, last = [], at
        while self._word(last + 1) not in ("end", ")", ""):
            node = self._expression(last + 1, 0)
            results += [node] if node and self._word(last) in ("then", "else") else []
            last = node.last if node else last + 1
        return self._add("case", at, last + (self._word(last + 1) == "end"), *results)

    def _with_brackets(self, at: int) -> int:
        return self._statement.closing(at + 1) if self._word(at + 1) == "(" else at

    def _end_of_type(self, at: int) -> int:
        last = self._with_brackets(at) + (self._word(at + 1) == "precision")
        return last + 2 * (self._word(last + 1) == "[" and self._word(last + 2) == "]")
