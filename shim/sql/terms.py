"""The expressions in a statement, each with its operands.

The engine's own tree gives no ends, and none at all for a write or for broken SQL. This reader passes over whatever
it does not know. It reads `->` as it is meant, and not as DuckDB does, where it binds last of all.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.sql.edits import edited
from shim.sql.tokens import OPENING, is_name, is_string, list_items, unquote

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


class Term:
    """An expression, by its first and last token."""

    def __init__(self, statement: Statement, op: str, first: int, last: int, *operands: Term) -> None:
        # An operator such as `not like`, a function as `sum()`, `cast`, `case`, an opening bracket, or nothing for a
        # leaf. A subquery is a `query`, whose operand is what it selects, if that is one item.
        self.op = op
        self.first = first
        self.last = last
        self.operands = operands
        self._statement = statement

    @property
    def text(self) -> str:
        return self._statement.text_of(self.first, self.last)

    @property
    def string(self) -> str | None:
        """The value of a string literal."""
        token = self._statement.tokens[self.first]
        return unquote(token) if self.first == self.last and token[0] == "'" else None

    @property
    def bare(self) -> Term:
        """The term without the brackets around it."""
        return self.operands[0].bare if self.op == "(" and len(self.operands) == 1 else self

    @property
    def closing(self) -> int:
        """The bracket that ends a call's arguments. A FILTER or an OVER may follow it."""
        return self._statement.closing(self.first + 1)

    @property
    def arguments(self) -> list[str]:
        """Those of a call as they are written, also where they are no expressions."""
        first = self.first + 2
        items = list_items(self._statement.words[first : self.closing])
        return [self._statement.text_of(first + item[0], first + item[-1]) for item in items if item]

    def holds(self, index: int) -> bool:
        return self.first <= index <= self.last

    def text_with(self, changed: dict[Term, str]) -> str:
        """Its text, with other texts in the place of some terms inside it."""
        spans = self._statement.spans
        start = spans[self.first][0]
        edits = [(spans[each.first][0] - start, spans[each.last][1] - start, new) for each, new in changed.items()]
        return edited(self.text, edits)


def terms_of(statement: Statement) -> list[Term]:
    """Each term comes before those that hold it."""
    reader = _Reader(statement)
    reader.scan(0, len(statement.tokens))
    return reader.terms


class _Reader:
    def __init__(self, statement: Statement) -> None:
        self.terms: list[Term] = []
        self._statement = statement
        self._word = statement.word

    def scan(self, at: int, stop: int) -> tuple[Term, ...]:
        found = []
        while at < stop:
            term = self._expression(at, 0)
            found += [term] if term else []
            at = term.last + 1 if term else at + 1
        return tuple(found)

    def _add(self, op: str, first: int, last: int, *operands: Term) -> Term:
        self.terms.append(Term(self._statement, op, first, last, *operands))
        return self.terms[-1]

    def _expression(self, at: int, weaker: int) -> Term | None:
        left = self._suffixed(at)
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
        """The operator that starts at a token, and the token after it."""
        if self._word(at) == "not":
            return f"not {self._word(at + 1)}", at + 2
        if self._word(at) == "is":
            return "is", at + 1 + (self._word(at + 1) == "not")
        for last in (at + 2, at + 1):  # the lexer gives each symbol as a token
            if self._word(last) and self._statement.text_of(at, last) in _STRENGTH:
                return self._statement.text_of(at, last), last + 1
        return self._word(at), at + 1

    def _suffixed(self, at: int) -> Term | None:
        term = self._primary(at)
        while term:
            after = term.last + 1
            if self._word(after) == "[":
                close = self._statement.closing(after)
                term = self._add("[]", at, close, term, *self.scan(after + 1, close))
            elif self._word(after) == self._word(after + 1) == ":" and self._word(after + 2):
                term = self._add("cast", at, self._end_of_type(after + 2), term)
            elif self._word(after) == "." and is_name(self._word(after + 1) or "."):
                term = self._add(".", at, self._with_brackets(after + 1), term)
            else:
                break
        return term

    def _primary(self, at: int) -> Term | None:
        word, following = self._word(at), self._word(at + 1)
        if not word or word in _STRUCTURE:
            return None
        if word in OPENING:
            close = self._statement.closing(at)
            inside = self.scan(at + 1, close)
            if following not in ("select", "from", "with"):
                return self._add(word, at, close, *inside)
            selects_one = following == "select" and inside and self._word(inside[0].last + 1) in ("from", "as", ")")
            return self._add("query", at, close, *(inside[:1] if selects_one else ()))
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
            has_fraction = following == "." and self._word(at + 2)[:1].isdecimal()
            return self._add("", at, at + 2 if has_fraction else at)
        if is_name(word) and following == "(":
            return self._call(at)
        return self._add("", at, self._statement.dotted(at)[1]) if is_name(word) or is_string(word) else None

    def _call(self, at: int) -> Term:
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

    def _case(self, at: int) -> Term:
        """Its operands are its results."""
        results, last = [], at
        while self._word(last + 1) not in ("end", ")", ""):
            term = self._expression(last + 1, 0)
            results += [term] if term and self._word(last) in ("then", "else") else []
            last = term.last if term else last + 1
        return self._add("case", at, last + (self._word(last + 1) == "end"), *results)

    def _with_brackets(self, at: int) -> int:
        return self._statement.closing(at + 1) if self._word(at + 1) == "(" else at

    def _end_of_type(self, at: int) -> int:
        last = self._with_brackets(at) + (self._word(at + 1) == "precision")
        return last + 2 * (self._word(last + 1) == "[" and self._word(last + 2) == "]")
