"""A failed statement as the rules for hints see it: the place at fault, what is in scope there, and ways to edit it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shim.advice.finding import Fix
from shim.engine.listings import KEYWORDS
from shim.sql.clauses import clauses_around
from shim.sql.common_tables import with_clause_before
from shim.sql.edits import edited
from shim.sql.scopes import from_clause_at, sources_at
from shim.sql.statement import PIVOT_VERBS, Statement
from shim.sql.terms import Term, terms_of
from shim.sql.tokens import identifier, is_string, lex, unquote

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.advice.subject import Subject
    from shim.data.files.read import FileRead
    from shim.sql.edits import Edit

SAMPLED_ROWS = 100_000
SAMPLED_VALUES = 500
CHEAP_ROWS = 5_000_000  # for a question that joins or groups
MOST_SOURCES = 8
LONGEST_QUOTED = 80
_KEYWORDS: set[str] = set()  # asked for once


def reasons(whys: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(part for why in whys for part in why.split("; ") if part))


def _length_in_common(a: list[str], b: list[str]) -> int:
    return next((at for at, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b)))


class Case:
    def __init__(self, subject: Subject) -> None:
        assert subject.failure
        self.subject, self.probe, self.statement = subject, subject.probe, subject.statement
        self.failure, self.kind, self.message = subject.failure, subject.failure.kind, subject.failure.message
        self.text, self.tokens, self.words = self.statement.text, self.statement.tokens, self.statement.words
        self.word, self.span, self.spans = self.statement.word, self.statement.text_of, self.statement.spans
        self._columns: dict[str, dict[str, Any]] = {}

    # The place at fault.

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.message)

    @cached_property
    def code(self) -> str:
        """The text with comments blanked, and the insides of strings and quoted names filled with `_`."""
        characters = [" "] * len(self.text)
        for token, (start, end) in zip(self.tokens, self.spans, strict=True):
            is_quoted = len(token) > 1 and (is_string(token) or token[0] == '"')
            characters[start:end] = token[0] + "_" * (len(token) - 2) + token[-1] if is_quoted else token
        return "".join(characters)

    def matches(self, pattern: str) -> list[re.Match[str]]:
        """Those in the code, in any letter case. A space in the pattern stands for any white space."""
        space = r"(?:(?<!\s)\s+)"  # only from the start of a run, or a long comment would take quadratic time
        return list(re.finditer(pattern.replace(" ", space), self.code, re.IGNORECASE | re.DOTALL))

    @cached_property
    def at(self) -> int | None:
        """The index of the token at fault."""
        if self.failure.position is None:
            return None
        index = self.token_at(self.failure.position)
        return index + 1 if self.word(index) == "lateral" and self.word(index + 1) else index

    def token_at(self, position: int) -> int:
        return next((index for index, (_, end) in enumerate(self.spans) if end > position), len(self.spans) - 1)

    def find(self, name: str) -> int | None:
        """The index of a token with this name, preferably the first one from the position of the error."""
        found = [index for index, word in enumerate(self.words) if unquote(word) == name.lower()]
        return next((index for index in found if index >= (self.at or 0)), found[0] if found else None)

    def named_by(self, pattern: str) -> int | None:
        """The token that the message names, in whichever group of this pattern matches."""
        said = self.says(pattern)
        return self.find(next(filter(None, said.groups()), "")) if said else None

    @cached_property
    def terms(self) -> list[Term]:
        return terms_of(self.statement)

    def suspects(self, *operations: str) -> list[Term]:
        """Those operations, of these kinds or of any, that the error could be about, innermost first."""
        around = (term for term in self.terms if self.at is None or term.holds(self.at))
        return [term for term in around if (term.op in operations if operations else term.op not in ("", "query"))]

    def calls(self) -> list[Term]:
        """The calls that the error could be about. The parser may only trip after one."""
        calls = (term for term in self.terms if term.op.endswith("()"))
        return [call for call in calls if self.at is None or call.first <= self.at <= call.closing + 1]

    def clause(self, index: int, keyword: str) -> range:
        """The tokens of a clause of the query around this token; none if it has no such clause."""
        return clauses_around(self.statement, index).get(keyword, range(0))

    # What is in scope.

    def query_at(self, index: int, select: str, sources: str = "") -> str:
        """A query over the sources that this token sees, or over some of them."""
        sources = sources or from_clause_at(self.statement, index)
        return f"{with_clause_before(self.statement, index)} SELECT {select}{f' FROM {sources}' if sources else ''}"

    def columns_of(self, query: str) -> dict[str, Any]:
        if query not in self._columns:
            is_safe = not self.statement.has(*PIVOT_VERBS) or not Statement(query).has(*PIVOT_VERBS)
            self._columns[query] = self._bound(query) if is_safe else {}  # binding a PIVOT runs it
        return self._columns[query]

    def _bound(self, query: str) -> dict[str, Any]:
        facts = self.subject.facts
        if facts.text_bytes and facts.repeatable:
            from shim.data.files.usage import with_stand_ins

            query = with_stand_ins(Statement(query.strip()), self._reads, self.probe).text
        return self.probe.columns_of(query)

    @cached_property
    def _reads(self) -> list[FileRead]:
        from shim.data.files.read import reads_in

        return reads_in(self.statement, self.probe.exact_facts(self.subject.facts).files)

    def columns(self, index: int, select: str = "*") -> dict[str, Any]:
        """The columns in scope at this token, with their types."""
        return self.columns_of(self.query_at(index, select))

    def columns_by_source(self, index: int) -> dict[str, dict[str, Any]]:
        names = [name for name, _ in sources_at(self.statement, index)[:MOST_SOURCES] if name]
        return {name: columns for name in names if (columns := self.columns(index, f"{name}.*"))}

    def type_of(self, term: Term) -> str:
        return self.type_at(term.first, term.text)

    def type_at(self, index: int, expression: str) -> str:
        """The type that an expression would have at this token. Empty if the engine cannot tell."""
        return str(self.columns(index, f"({self.spelt_out(index, expression)}) AS v").get("v", ""))

    def spelt_out(self, index: int, expression: str) -> str:
        """The expression, with each alias of the SELECT list replaced by what it stands for."""
        select, depths = self.clause(index, "select"), self.statement.depths
        named = (term for term in self.terms if term.last + 2 in select and self.word(term.last + 1) == "as")
        earlier = (term for term in named if term.last < index and depths[term.last] == depths[select[0]])
        aliases = {self.word(term.last + 2): term.text for term in earlier}
        for token in reversed(list(lex(expression))):
            name, before, rest = token[0].lower(), expression[: token.start()], expression[token.end() :]
            is_alone = not before.endswith(".") and not rest.startswith("(")
            if name in aliases and is_alone and name not in map(str.lower, self.columns(index)):
                expression = f"{before}({aliases[name]}){rest}"
        return expression

    def sample(self, index: int, expression: str) -> dict[str, int]:
        """The distinct values of an expression in the first rows, with their counts, where that is cheap."""
        select = f"({self.spelt_out(index, expression)})::VARCHAR AS v"
        query, sources = self.query_at(index, select), sources_at(self.statement, index)
        if len(sources) > 1:  # a join is slow, and may match no row
            alone = (self.query_at(index, select, text) for _, text in sources[:MOST_SOURCES])
            query = next(filter(self.columns_of, alone), query)
        statement = Statement(query.strip())
        is_one_source = statement.words.count("from") == 1 and "join" not in statement.words
        if statement.has(*PIVOT_VERBS) or not (is_one_source or self.is_cheap(query)):
            return {}
        numbered = f"SELECT v, row_number() OVER () AS n FROM ({query}\nLIMIT {SAMPLED_ROWS}) WHERE v IS NOT NULL"
        grouped = f"SELECT v, count(*) FROM ({numbered}) GROUP BY v ORDER BY min(n) LIMIT {SAMPLED_VALUES}"
        return dict(self.probe.ask(grouped) or ())

    def is_cheap(self, query: str) -> bool:
        return self.probe.facts(Statement(query.strip())).rows_read <= CHEAP_ROWS

    def quote(self, name: str) -> str:
        """The name, in quotes if SQL needs them."""
        if not _KEYWORDS:
            _KEYWORDS.update(word for (word,) in self.probe.rows(KEYWORDS, vetted=True))
        return name if name.isidentifier() and name.lower() not in _KEYWORDS else identifier(name)

    # Edits.

    def replace_span(self, start: int, end: int, new: str, why: str = "") -> Fix:
        old = self.text[start:end]
        label = f"use {new} instead of {old}" if new else f"remove {old}"
        return Fix(label, edited(self.text, [(start, end, new)]), why, (start, end, new))

    def replace(self, first: int, last: int, new: str, why: str = "") -> Fix:
        fix = self.replace_span(self.spans[first][0], self.spans[last][1], new, why)
        if new and len(self.span(first, last)) > LONGEST_QUOTED:
            return fix._replace(label=self._narrowed(first, last, Statement(new)) or fix.label)
        return fix

    def _narrowed(self, first: int, last: int, new: Statement) -> str:
        """A label that quotes only the tokens that change, and as many beside them as make the place plain."""
        old = self.tokens[first : last + 1]
        before = _length_in_common(old, new.tokens)
        after = _length_in_common(old[before:][::-1], new.tokens[before:][::-1])
        while before or after:
            before, after = max(before - 1, 0), max(after - 1, 0)
            quoted = self.span(first + before, last - after)
            if self.text.count(quoted) == 1:
                return f"use {new.text_of(before, len(new.tokens) - 1 - after)} instead of {quoted}"
        return ""

    def replace_term(self, term: Term, new: str, why: str = "") -> Fix:
        return self.replace(term.first, term.last, new, why)

    def replace_all(self, first: int, last: int, new: str, why: str = "") -> Fix:
        """Also replaces the same tokens further on, as a reader of the hint would."""
        words, changes = self.words[first : last + 1], [(first, last, new)]
        for index in range(last + 1, len(self.words)):
            after = index + len(words)
            is_same = self.words[index:after] == words and (self.word(after) == "(") == (self.word(last + 1) == "(")
            if is_same and index > changes[-1][1]:
                changes.append((index, after - 1, new))
        return self.replace(first, last, new, why)._replace(sql=self.statement.text_with(changes))

    def replace_operands(self, term: Term, changed: dict[Term, str], why: str = "") -> Fix:
        """Quotes the whole operation only where the operand alone would not show which place is meant."""
        operand = next(iter(changed))
        if len(changed) == 1 and len(re.findall(rf"(?<!\w){re.escape(operand.text)}(?!\w)", self.text)) == 1:
            return self.replace_term(operand, changed[operand], why)
        return self.replace_term(term, term.text_with(changed), why)

    def together(self, fixes: Iterable[Fix]) -> Iterator[Fix]:
        """Several edits as one fix, for mistakes that the engine reports as one and the same."""
        edits: list[Edit] = []
        kept = []
        for edit, fix in sorted(((fix.edit, fix) for fix in fixes if fix.edit), key=lambda each: each[0]):
            if not edits or edit[0] >= edits[-1][1]:
                edits.append(edit)
                kept.append(fix)
        if kept:
            label = "; ".join(dict.fromkeys(fix.label for fix in kept))
            yield Fix(label, edited(self.text, edits), reasons(fix.why for fix in kept), edits[0])
