"""Hints for values of the wrong type, and for clauses that do not fit together."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.case import Case, Fix
from shim.advice.numbers import Shape, notation_of, shape_of
from shim.sql import is_name, is_string, list_items, literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

_MISMATCH = r"No function matches|Cannot compare values of type|Cannot mix values of type|Could not choose a best"
_TIME_TYPES = r"\b(DATE|TIMESTAMP|INTERVAL)\b"
_DATE_LAYOUTS = {r"\d{4}/\d\d?/\d\d?": "%Y/%m/%d", r"\d\d?\.\d\d?\.\d{4}": "%d.%m.%Y", r"\d{8}": "%Y%m%d"}
MOST_EXAMPLES = 4
_AFTER_WHERE = ("group", "having", "window", "qualify", "order", "limit", "offset")


def _operands(case: Case, kinds: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """The columns of these types that stand next to the operator at fault, or in the call at fault."""
    if case.at is None or not case.says(_MISMATCH):
        return
    columns = {name.lower(): kind.id for name, kind in case.columns(case.at).items()}
    if case.word(case.at + 1) == "(" and is_name(case.word(case.at)):
        near = list(range(case.at + 2, case.closing(case.at + 1)))
    else:
        near = [case.at + offset for offset in (0, -1, 1, 2, -2, 3, 4)]
    for index in near:
        is_column = is_name(case.word(index) or ".") and case.word(index + 1) not in (".", "(")
        if is_column and case.word(index - 1) != ":" and columns.get(unquote(case.word(index))) in kinds:
            yield case.dotted(index)


def _cast(case: Case, first: int, last: int, expression: str, why: str = "") -> Fix:
    return case.replace(case.tokens[first].start, case.tokens[last].end, expression, why)


def text_as_number(case: Case) -> Iterator[Fix]:
    if case.says(r"'\+\((VARCHAR|STRING_LITERAL), (VARCHAR|STRING_LITERAL)\)'") and case.at is not None:
        plus = next((at for at in range(case.at, len(case.tokens)) if case.word(at) == "+"), case.at)
        if is_string(case.word(plus - 1)) or is_string(case.word(plus + 1) or "."):
            yield case.replace_tokens(plus, plus, "||", "to join text")
    for first, last in _operands(case, ("varchar",)):
        column = case.span(first, last)
        values = case.sample(last, column)
        shapes = {shape_of(value) for value in values} - {Shape.ABSENT}
        if _is_about_time(case):
            continue
        if shapes == {Shape.TEXT}:
            if not _time_cast(values, column):
                example = literal(values[0][:30])
                yield Fix(
                    f"{column} is VARCHAR with text like {example}: TRY_CAST to a number gives NULL, || joins text"
                )
            continue
        notation = notation_of(values)
        if notation is None:
            examples = [literal(value[:30]) for value in dict.fromkeys(values) if shape_of(value) != Shape.ABSENT]
            yield Fix(f"{column} is VARCHAR, with numbers in several notations: {', '.join(examples[:MOST_EXAMPLES])}")
            continue
        odd = next((literal(value[:30]) for value in values if not notation.reads(value)), "other text")
        why = "; ".join(filter(None, ["it is VARCHAR", f"{odd} becomes NULL", notation.assumption]))
        text = notation.sql(column)
        yield _cast(case, first, last, f"TRY_CAST({case.shielded(column) if text == column else text} AS DOUBLE)", why)


def _is_about_time(case: Case) -> bool:
    first_line, _, candidates = case.message.partition("\n")
    takes_numbers = re.search(r"\([^)]*\b(DOUBLE|DECIMAL)\b[^)]*\) ->", candidates)
    return bool(re.search(_TIME_TYPES, first_line) or (re.search(_TIME_TYPES, candidates) and not takes_numbers))


def text_as_time(case: Case) -> Iterator[Fix]:
    for first, last in _operands(case, ("varchar",)):
        column = case.span(first, last)
        if expression := _time_cast(case.sample(last, column), case.shielded(column)):
            yield _cast(case, first, last, expression, "it is VARCHAR")


def _time_cast(sample: list[str], column: str) -> str:
    """Nothing where the values could be read in two ways, as 01/02/2024 can."""
    values = [value for value in sample if shape_of(value) != Shape.ABSENT]
    try_ = "TRY_" if len(values) < len(sample) else ""

    def all_match(pattern: str) -> bool:
        return bool(values) and all(re.fullmatch(pattern, value) for value in values)

    if all_match(r"\d{4}-\d\d-\d\d([ T].*)?"):
        return f"{try_}CAST({column} AS {'DATE' if all_match('.{10}') else 'TIMESTAMP'})"
    layout = next((layout for pattern, layout in _DATE_LAYOUTS.items() if all_match(pattern)), "")
    if all_match(r"\d\d?/\d\d?/\d{4}"):
        day_first, day_second = (any(int(value.split("/")[at]) > 12 for value in values) for at in (0, 1))
        layout = "" if day_first == day_second else "%d/%m/%Y" if day_first else "%m/%d/%Y"
    return layout and f"{try_.lower()}strptime({column}, '{layout}')"


def number_as_text(case: Case) -> Iterator[Fix]:
    if case.says(r"'(!?~~\*?|substr(ing)?|left|right|length|len|lower|upper|replace|trim|starts_with|[lr]pad)\("):
        for first, last in _operands(case, ("bigint", "integer", "smallint", "double", "decimal", "date", "timestamp")):
            yield _cast(case, first, last, f"CAST({case.span(first, last)} AS VARCHAR)")


def missing_group(case: Case) -> Iterator[Fix]:
    if case.at is None or not case.says("must appear in the GROUP BY clause"):
        return
    level = _clause_tokens(case, case.at)
    after = next((at for at in level if case.word(at) in _AFTER_WHERE[1:] and at > case.at), level[-1] + 1)
    group = next((at for at in level if case.word(at) == "group" and case.word(at + 1) == "by"), None)
    end = case.tokens[after - 1].end
    if group is None:
        yield Fix("add GROUP BY ALL", f"{case.text[:end]} GROUP BY ALL{case.text[end:]}", end, end + 13)
    elif group > case.at and case.word(group + 2) not in ("rollup", "cube", "grouping"):
        start = case.tokens[group].start
        if _selects_every_key(case, level, group, after):
            yield case.replace(start, end, "GROUP BY ALL")
        else:
            yield case.replace(start, end, f"{case.text[start:end]}, {case.span(*case.dotted(case.at))}")


def _selects_every_key(case: Case, level: list[int], group: int, after: int) -> bool:
    """Otherwise GROUP BY ALL would merge groups."""

    def items(first: int, stop: int) -> list[list[str]]:
        words = [token.word for token in case.tokens[first:stop]]
        return [words[item.start : item.stop] for item in list_items(words)]

    select = next((at for at in level if case.word(at) == "select"), group)
    selected = items(select + 1, next((at for at in level if at > select and case.word(at) == "from"), group))
    return all(
        "".join(key).isdecimal() or any(key in (item, item[:-2], item[-1:]) for item in selected)
        for key in items(group + 2, after)
    )


def condition_in_wrong_clause(case: Case) -> Iterator[Fix]:
    if case.says("WHERE clause cannot contain window"):
        yield Fix("move that condition to QUALIFY, which filters on window functions")
    elif case.says("WHERE clause cannot contain aggregates"):
        yield Fix("move that condition to HAVING, after GROUP BY; or put the aggregate in a subquery")


def _clause_tokens(case: Case, index: int) -> list[int]:
    around = case.query_around(index)
    return [at for at in around if case.tokens[at].depth == case.tokens[around[0]].depth or at == around[-1]]
