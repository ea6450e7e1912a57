"""Hints for slips of the pen: a keyword misspelt, a clause out of order, a comma or a bracket too few or too many."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix
from shim.advice.hints.scopes import CLAUSES, clauses_around, query_around
from shim.advice.names import is_slip
from shim.render.errors import excerpt
from shim.sql.statement import SET_OPERATORS
from shim.sql.tokens import identifier, is_name

if TYPE_CHECKING:
    from collections.abc import Iterator

# Not DELETE, DROP or UPDATE, where a wrong guess costs data.
_KEYWORDS = """select from where group order having limit distinct between union join inner left create table insert
    into values describe summarize partition qualify when then else like with""".split()
_JOINED = {
    "groupby": "GROUP BY",
    "orderby": "ORDER BY",
    "partitionby": "PARTITION BY",
    "elseif": "WHEN",
    "elif": "WHEN",
}


def _near(case: Case) -> list[int]:
    """The parser may get a word or two past the mistake."""
    at = case.at if case.failure.kind == "Parser" else None
    return [] if at is None else [each for each in (at, at - 1, at - 2) if each >= 0]


def _if_it_parses(case: Case, fix: Fix) -> Iterator[Fix]:
    """A guess is only believed where the parser then gets well past it."""
    error = case.probe.syntax_error(fix.statement)
    if error is None or (error.position or 0) > fix.end + 4:
        yield fix


def misspelt_keyword(case: Case) -> Iterator[Fix]:
    for at in _near(case):
        word = case.word(at)
        meant = [each.upper() for each in _KEYWORDS if word not in _KEYWORDS and is_slip(word, each)]
        meant += [_JOINED[word]] if word in _JOINED else []
        for keyword in meant if word.isalpha() else []:
            yield from _if_it_parses(case, case.replace(at, at, keyword))
        if word in ("group", "order", "partition") and case.word(at + 1) not in ("by", ""):
            yield from _if_it_parses(case, case.replace(at, at + 1, f"{case.tokens[at]} BY {case.tokens[at + 1]}"))


def clauses_out_of_order(case: Case) -> Iterator[Fix]:
    for at in _near(case)[:1]:
        clauses = clauses_around(case.statement, at)
        written = [word for word in clauses if word != "select"]
        word = case.word(at)
        if word in CLAUSES and case.word(at - 1) != "over" and written != sorted(written, key=CLAUSES.index):
            names = (each.upper() + " BY" * (each in ("group", "order")) for each in sorted(written, key=CLAUSES.index))
            yield Fix(f"the clauses go in this order: {', '.join(names)}")
        elif word == "where" and clauses.get("where", range(at, at)).start < at:
            yield Fix("a query has one WHERE: join the conditions with AND")
        elif word == "join" and at in clauses.get("where", ()):
            yield Fix("every JOIN goes before WHERE")
        elif word in SET_OPERATORS and at and {"order", "limit"} & set(clauses_around(case.statement, at - 1)):
            yield Fix(f"a SELECT with its own ORDER BY or LIMIT needs brackets: (SELECT …) {word.upper()} … (SELECT …)")


def unmatched(case: Case) -> Iterator[Fix]:
    """Where the missing half belongs cannot be known."""
    if not _near(case):
        return
    depths = case.statement.depths
    if min(depths) < 0:
        at = depths.index(-1)
        yield Fix(f"one ) too many, or a ( is missing, at: {case.span(max(at - 5, 0), at)[-40:]}")
    elif case.words.count("(") > case.words.count(")"):
        unclosed: list[int] = []
        for at, word in enumerate(case.words):
            unclosed = [*unclosed, at] if word == "(" else unclosed[:-1] if word == ")" else unclosed
        at = unclosed[-1]
        yield Fix(f"a ) is missing: nothing closes {excerpt(case.text[case.spans[max(at - 1, 0)][0] :])}")
    elif case.words.count("case") > case.words.count("end"):
        yield Fix("a CASE lacks its END")


def commas(case: Case) -> Iterator[Fix]:
    for at in _near(case)[:2]:
        word, before, after = case.word(at), case.word(at - 1), case.word(at + 1)
        if word == "," and at and (before in (",", "(") or after in (*CLAUSES, "select", ")", "")):
            kept = case.tokens[at - 1]
            yield from _if_it_parses(case, case.replace(at - 1, at, kept))
        elif before == ")" and word == "with" and after:
            yield from _if_it_parses(
                case, case.replace(at - 1, at + 1, f"), {case.tokens[at + 1]}", "one WITH serves all")
            )
        elif before == ")" and after == "as" and case.word(at + 2) == "(":
            yield from _if_it_parses(case, case.replace(at - 1, at + 1, f"), {case.span(at, at + 1)}"))
        elif at > 1 and at in clauses_around(case.statement, at).get("select", ()) and _starts_an_item(case, at):
            yield from _if_it_parses(case, case.replace(at - 1, at, f"{case.tokens[at - 1]}, {case.tokens[at]}"))


def _starts_an_item(case: Case, at: int) -> bool:
    """A call or a column, right after another item of the same list."""
    is_outermost = case.statement.depths[at] == case.statement.depths[query_around(case.statement, at)[0]]
    follows_item = case.word(at - 1) not in ("select", "distinct", "as") and case.word(at - 1)[-1] not in ",.+-*/|=<>("
    if not (is_outermost and follows_item and is_name(case.word(at))):
        return False
    return case.word(at + 1) in ("(", ".") or case.word(at) in ("case", *map(str.lower, case.columns(at)))


def alias(case: Case) -> Iterator[Fix]:
    """One that is a keyword, starts with a digit or has several words."""
    for at in _near(case):
        first = next((each + 1 for each in range(at, max(at - 4, 0), -1) if case.word(each) == "as"), None)
        last = first
        while last is not None and case.word(last + 1) not in (",", ")", "", "as", *CLAUSES) and last < at + 4:
            last += 1
        is_selected = first in clauses_around(case.statement, at).get("select", ())
        if (
            first
            and last
            and case.word(last)
            and is_selected
            and not {"(", ".", ")"} & set(case.words[first : last + 1])
        ):
            yield from _if_it_parses(case, case.replace_all(first, last, identifier(case.span(first, last))))
        word = case.tokens[at]
        if at and word.isidentifier() and case.word(at + 1) in (",", "from") and case.word(at) not in ("end", "null"):
            is_unit = case.word(at - 1).isdecimal() and case.word(at - 2) in ("+", "-")
            fix = case.replace(at - 1, at, f"{case.tokens[at - 1]} AS {case.quote(word)}", "this alias needs AS")
            yield from _if_it_parses(case, fix) if not is_unit else ()


def keyword_as_name(case: Case) -> Iterator[Fix]:
    """Only a name that the statement itself gives: others are quoted by what the catalog says."""
    for at in _near(case):
        word = case.word(at)
        is_given = any(case.word(each - 1) == "as" for each, other in enumerate(case.words) if other == word)
        is_new_column = case.statement.creates == "table" and case.word(at - 1) in ("(", ",")
        if at and word.isalpha() and word != "select" and (is_given or is_new_column) and case.quote(word) != word:
            fix = case.replace(
                at - 1,
                at,
                case.span(at - 1, at).removesuffix(case.tokens[at]) + identifier(case.tokens[at]),
                "a keyword",
            )
            yield from _if_it_parses(case, fix)
        elif word.isalpha() and case.quote(word) != word and case.word(at + 1) == ".":
            yield Fix(f"{case.tokens[at]} is a keyword: choose another alias, or write {identifier(case.tokens[at])}")


RULES = [misspelt_keyword, clauses_out_of_order, unmatched, commas, alias, keyword_as_name]
