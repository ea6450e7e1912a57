"""Hints for slips of the pen: a keyword misspelt, a clause out of order, a comma or a bracket too few or too many."""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.render.errors import excerpt
from shim.sql.clauses import AFTER_SELECT, clauses_around, outermost
from shim.sql.statement import SET_OPERATORS
from shim.sql.tokens import identifier, is_name
from shim.values.near_names import is_slip

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case

# Not DELETE, DROP or UPDATE, where a wrong guess costs data.
_KEYWORDS = """select from where group order having limit distinct between union join inner left create table insert
    into values describe summarize partition qualify when then else like with""".split()
_AFTER_AN_ALIAS = (",", ")", "", "as", *AFTER_SELECT)
_JOINED = {
    "groupby": "GROUP BY",
    "orderby": "ORDER BY",
    "partitionby": "PARTITION BY",
    "elseif": "WHEN",
    "elif": "WHEN",
}


def _near(case: Case) -> list[int]:
    """The parser may get a word or two past the mistake."""
    return [] if case.at is None else [each for each in (case.at, case.at - 1, case.at - 2) if each >= 0]


def star_of_nested_struct(case: Case) -> Iterator[Fix]:
    for term in case.terms:
        if case.words[term.last + 1 : term.last + 3] == [".", "*"] and term.first < term.last:
            yield case.replace(term.first, term.last + 2, f"unnest({term.bare.text})")


def misspelt_keyword(case: Case) -> Iterator[Fix]:
    for at in _near(case):
        word = case.word(at)
        if word in _JOINED:
            yield case.replace(at, at, _JOINED[word])
        elif word.isalpha() and word not in _KEYWORDS:
            yield from (case.replace(at, at, each.upper()) for each in _KEYWORDS if is_slip(word, each))
        elif word in ("group", "order", "partition") and case.word(at + 1) not in ("by", ""):
            yield case.replace(at, at + 1, f"{case.tokens[at]} BY {case.tokens[at + 1]}")


def clauses_out_of_order(case: Case) -> Iterator[Fix]:
    for at in _near(case)[:1]:
        clauses = clauses_around(case.statement, at)
        written = [word for word in clauses if word != "select"]
        word = case.word(at)
        if word in AFTER_SELECT and case.word(at - 1) != "over" and written != sorted(written, key=AFTER_SELECT.index):
            in_order = sorted(written, key=AFTER_SELECT.index)
            names = (f"{each} by".upper() if each in ("group", "order") else each.upper() for each in in_order)
            yield Fix(f"the clauses go in this order: {', '.join(names)}")
        elif word == "where" and clauses.get("where", range(at, at)).start < at:
            yield Fix("a query has one WHERE: join the conditions with AND")
        elif word == "join" and at in clauses.get("where", ()):
            yield Fix("every JOIN goes before WHERE")
        elif word in SET_OPERATORS and at and {"order", "limit"} & set(clauses_around(case.statement, at - 1)):
            yield Fix(f"a SELECT with its own ORDER BY or LIMIT needs brackets: (SELECT …) {word.upper()} … (SELECT …)")


def unmatched(case: Case) -> Iterator[Fix]:
    """Where the missing half belongs cannot be known."""
    depths = case.statement.depths
    if min(depths) < 0:
        at = depths.index(-1)
        yield Fix(f"one ) too many, or a ( is missing, at: {case.span(max(at - 5, 0), at)[-40:]}")
    elif case.words.count("(") > case.words.count(")"):
        lowest_after = list(accumulate(reversed([*depths[1:], len(depths)]), min))[::-1]
        at = max((at for at, word in enumerate(case.words) if word == "(" and lowest_after[at] > depths[at]), default=0)
        yield Fix(f"a ) is missing: nothing closes {excerpt(case.text[case.spans[max(at - 1, 0)][0] :])}")
    elif case.words.count("case") > case.words.count("end"):
        yield Fix("a CASE lacks its END")


def commas(case: Case) -> Iterator[Fix]:
    for at in filter(None, _near(case)[:2]):
        word, before, after = case.word(at), case.word(at - 1), case.word(at + 1)
        if word == "," and (before in (",", "(") or after in (*AFTER_SELECT, "select", ")", "")):
            yield case.replace(at - 1, at, case.tokens[at - 1])
        elif before == ")" and word == "with" and after:
            yield case.replace(at - 1, at + 1, f"), {case.tokens[at + 1]}", "one WITH serves all")
        elif before == ")" and after == "as" and case.word(at + 2) == "(":
            yield case.replace(at - 1, at + 1, f"), {case.span(at, at + 1)}")
        elif at > 1 and _is_in_select_list(case, at) and _starts_an_item(case, at):
            yield case.replace(at - 1, at, f"{case.tokens[at - 1]}, {case.tokens[at]}")


def _is_in_select_list(case: Case, at: int) -> bool:
    return at in outermost(case.statement, case.clause(at, "select"))


def _starts_an_item(case: Case, at: int) -> bool:
    """A call or a column, right after another item of the same list."""
    follows_item = case.word(at - 1) not in ("select", "distinct", "as") and case.word(at - 1)[-1] not in ",.+-*/|=<>("
    if not (follows_item and is_name(case.word(at))):
        return False
    return case.word(at + 1) in ("(", ".") or case.word(at) in ("case", *map(str.lower, case.columns(at)))


def alias(case: Case) -> Iterator[Fix]:
    """One that is a keyword, starts with a digit or has several words."""
    for at in filter(None, _near(case)):
        if not _is_in_select_list(case, at):
            continue
        first = next((each + 1 for each in range(at, max(at - 4, 0), -1) if case.word(each) == "as"), 0)
        stop = next((each for each in range(first + 1, at + 6) if case.word(each) in _AFTER_AN_ALIAS), 0)
        if first and stop > at and case.word(first) and all(word[0] not in '(.)"' for word in case.words[first:stop]):
            yield case.replace_all(first, stop - 1, identifier(case.span(first, stop - 1)))
        is_unit = case.word(at - 1).isdecimal() and case.word(at - 2) in ("+", "-")
        is_last = case.word(at + 1) in (",", "from") and case.word(at) not in ("end", "null")
        if case.tokens[at].isidentifier() and is_last and not is_unit:
            yield case.replace(
                at - 1, at, f"{case.tokens[at - 1]} AS {case.quote(case.tokens[at])}", "this alias needs AS"
            )


def keyword_as_name(case: Case) -> Iterator[Fix]:
    """A name that the statement itself gives, or a table's. A column is quoted by what the catalog says."""
    for at in filter(None, _near(case)):
        token, before = case.tokens[at], case.word(at - 1)
        if not token.isalpha() or case.word(at) == "select":
            continue
        is_given = any(case.word(each - 1) == "as" for each, word in enumerate(case.words) if word == case.word(at))
        is_new_column = case.statement.creates == "table" and before in ("(", ",")
        is_source = before in ("from", "join", "into", "update") or case.word(at + 1) == "."
        if is_source and case.columns_of(f"FROM {identifier(token)}"):
            yield case.replace_all(at, at, identifier(token), "it is a keyword")
        elif (is_given or is_new_column) and case.quote(token) != token:
            yield case.replace(at - 1, at, case.span(at - 1, at).removesuffix(token) + identifier(token), "a keyword")
        elif case.word(at + 1) == "." and case.quote(token) != token:
            yield Fix(f"{token} is a keyword: choose another alias, or write {identifier(token)}")


RULES = [star_of_nested_struct, misspelt_keyword, clauses_out_of_order, unmatched, commas, alias, keyword_as_name]
