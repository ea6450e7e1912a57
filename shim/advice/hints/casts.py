"""Hints for a value that cannot be cast, whether the user wrote the cast or the engine added it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.finding import Fix
from shim.advice.hints.conversions import (
    INTEGER,
    MOMENT,
    NUMBER,
    as_number,
    as_time,
    is_a,
    labels,
    offered,
    shielded,
    strays,
)
from shim.advice.hints.operands import (
    COMPARING,
    MIXERS,
    MOST_SUSPECTS,
    TIME_AND_NUMBER,
    as_number_beside,
    converted,
    interval_as_number,
    operand_types,
)
from shim.sql.tokens import literal, unquote
from shim.values.dates import layouts_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.error_case import Case
    from shim.advice.hints.conversions import Conversion
    from shim.sql.terms import Term

_CASTS = ("cast", "date()")
_SPECIFIERS = {"%F": "%Y-%m-%d", "%R": "%H:%M", "%D": "%m/%d/%y", "%i": "%M", "%s": "%S", "%e": "%-d", "%k": "%-H"}
_WIDER = {"INT8": "BIGINT", "INT16": "BIGINT", "INT32": "BIGINT", "INT64": "HUGEINT"}


def casting(case: Case, *operations: str) -> list[Term]:
    """Those of these operations in which the cast may have failed."""
    if case.kind != "Conversion":
        return []
    if column := case.says(r'(?s)^CSV Error.*?converting column "(.*?)"\. '):  # the reader has taken the cast over
        casts = (term for term in case.terms if term.op in _CASTS and term.op in operations and term.operands)
        return [term for term in casts if unquote(case.tokens[term.operands[0].last]) == column[1]]
    found = case.suspects(*_CASTS, *COMPARING, *MIXERS, *operations)[: MOST_SUSPECTS if case.at is None else 2]
    return [term for term in found if term.op in operations and term.operands]


def _towards(case: Case, term: Term, target: str) -> Conversion | None:
    """How a term's values become values of a type."""
    if is_a(target, MOMENT):
        return as_time(case, term)
    is_text = case.type_of(term) in ("VARCHAR", "JSON")
    return as_number(case, term, target) if is_text and is_a(target, NUMBER) else None


def written_cast(case: Case) -> Iterator[Fix]:
    for term in casting(case, *_CASTS):
        operand, target = term.operands[0], case.type_of(term)
        source, text = case.type_of(operand), operand.bare.text
        if too_large := case.says(r"out of range for the destination type U?(INT\d+)"):
            yield case.replace_term(term, f"CAST({text} AS {_WIDER.get(too_large[1], 'DOUBLE')})")
        elif target.startswith("DECIMAL") and case.says("out of range|Could not cast value"):
            yield case.replace_term(term, f"CAST({text} AS DECIMAL(38,{target.rpartition(',')[2]})")
        elif is_a(target, NUMBER) and source == "INTERVAL":
            yield interval_as_number(operand)
        elif is_a(target, NUMBER) and is_a(source, MOMENT):
            yield Fix(f"epoch({text}) gives seconds since 1970, and strftime({text}, '%Y%m%d')::INT the digits")
        elif source == "VARCHAR" and target.endswith("[]"):
            yield Fix(f"only text like '[a, b]' casts to a list; string_split({text}, ',') splits other text")
        elif operand.string is None or is_a(target, MOMENT):
            conversion = _towards(case, operand, target)
            needs_date = target == "DATE" and conversion and not re.search(r"AS DATE\)$|^DATE ", conversion.sql)
            yield from offered(case, term, conversion, "{}::DATE" if needs_date else "{}")
            if source == "VARCHAR" and target and operand.string is None:
                yield _leniently(case, operand, target)


def _leniently(case: Case, operand: Term, target: str) -> Fix:
    """No edit, since the values that it would drop may well mean something."""
    text = operand.bare.text
    cast = f"TRY_CAST({shielded(case, text)} AS {target})"
    sample = case.sample(operand.first, f"CASE WHEN {cast} IS NULL THEN {text} END")
    unread = labels(case, sample, 4) or strays(case, sample, case.sample(operand.first, text), 4)
    layout = f"; try_strptime({text}, [formats]) reads other layouts" if is_a(target, MOMENT) else ""
    return Fix(f"{cast} gives NULL for {unread or 'such text'}{layout}")


def compared_with_string(case: Case) -> Iterator[Fix]:
    """The engine casts a string in quotes to the type of what it is compared with."""
    for term in casting(case, *COMPARING):
        strings = {each: each.string for each in term.operands if each.string is not None}
        other = next((each for each in term.operands if each not in strings), None)
        if not strings or other is None:
            continue
        kind, values = case.type_of(other), list(strings.values())
        if values == [""] and kind not in ("", "VARCHAR") and term.op in ("=", "!=", "<>", "nullif()"):
            test = {"=": " IS NULL", "nullif()": ""}.get(term.op, " IS NOT NULL")
            yield case.replace_term(term, other.text + test, f"it is {kind}, which is never ''")
        elif is_a(kind, MOMENT) and not case.says("out of range"):
            yield from _dates_as_written(case, term, other, strings)
        elif is_a(kind, f"BOOLEAN|{NUMBER}"):
            are_dates = all(re.match(r"\d{4}-\d\d-\d\d", value) for value in values)
            if are_dates and (time := as_time(case, other)) and time.sql:
                yield case.replace_operands(term, {other: time.sql}, time.why)
            yield Fix(f"{other.text} is {kind}, not text")


def _dates_as_written(case: Case, term: Term, moment: Term, strings: dict[Term, str]) -> Iterator[Fix]:
    parts = {r"\d{4}": "strftime({}, '%Y')", r"\d{4}-\d\d": "strftime({}, '%Y-%m')", r"\d\d(:\d\d)+": "{}::TIME"}
    for pattern, part in parts.items():
        if all(re.fullmatch(pattern, value) for value in strings.values()):
            yield case.replace_operands(term, {moment: part.format(moment.text)})
    orders = layouts_of(list(strings.values()))
    if len(orders) == 1:
        kind = "TIMESTAMP" if any(":" in value for value in strings.values()) else "DATE"
        parsed = ", ".join(f"strptime({each.text}, {orders[0]})::{kind}::VARCHAR" for each in strings)
        for row in case.probe.ask(f"SELECT {parsed}") or ():
            yield case.replace_operands(term, dict(zip(strings, map(literal, row), strict=True)))
    yield Fix("write a date as 'YYYY-MM-DD'")


def compared_across_types(case: Case) -> Iterator[Fix]:
    """The engine casts one side to the type of the other."""
    for term in casting(case, *COMPARING):
        kinds = {each: kind for each, kind in operand_types(case, term).items() if each.string is None}
        if case.says("Unimplemented type for cast"):
            yield from converted(case, term, kinds, TIME_AND_NUMBER)
        target = next((kind for kind in kinds.values() if is_a(kind, f"{NUMBER}|{MOMENT}")), "")
        for operand in (each for each, kind in kinds.items() if kind == "VARCHAR" and target):
            conversion = as_time(case, operand) if is_a(target, MOMENT) else as_number_beside(case, term, operand)
            if conversion and conversion.sql:
                yield case.replace_operands(term, {operand: conversion.sql}, conversion.why)
            elif conversion:
                yield Fix(conversion.why)


def written_value(case: Case) -> Iterator[Fix]:
    """Text that goes into a column of another type."""
    term = next((each for each in reversed(case.terms) if each.first == case.at and each.op != "("), None)
    if term and case.kind == "Conversion" and case.statement.write_verb and case.type_of(term) == "VARCHAR":
        if case.says("(date|timestamp) field format"):
            yield from offered(case, term, as_time(case, term))
        elif case.says("to (U?INT|DOUBLE|FLOAT|DECIMAL)"):
            yield from offered(case, term, as_number(case, term))


def altered_type(case: Case) -> Iterator[Fix]:
    for found in case.matches(r"^alter table .* (\S+) (?:set data )?type ((?!.*\busing\b).+)"):
        column = next((term for term in case.terms if case.spans[term.first][0] == found.start(1)), None)
        target = found[2].strip()
        kind = case.type_at(0, f"NULL::{target}")
        if column and (conversion := _towards(case, column, kind)) and case.sample(column.first, conversion.sql):
            yield case.replace_span(*found.span(2), f"{target} USING {conversion.sql}", conversion.why)


def text_among_results(case: Case) -> Iterator[Fix]:
    """As in `coalesce(amount, 'none')`."""
    for term in casting(case, *MIXERS):
        results = list(operand_types(case, term).items())[1 if term.op == "if()" else 0 :]
        others = [each for each, kind in results if kind != "VARCHAR" and each.text.lower() != "null"]
        if others and len(others) < len(results):
            changed = {each: f"CAST({each.text} AS VARCHAR)" for each in others}
            yield case.replace_operands(term, changed, "all results must have one type")


def wrong_layout(case: Case) -> Iterator[Fix]:
    if said := case.says(r'Could not parse string ".*" according to format specifier "(.*)"'):
        for call in (each for each in case.suspects("strptime()") if said[1] in each.text):
            yield from offered(case, call, as_time(case, call.operands[0]))
            yield Fix(f"try_{call.text} gives NULL for such text; a list of formats tries each in turn")


def unknown_specifier(case: Case) -> Iterator[Fix]:
    if said := case.says(r"Failed to parse format specifier (.+): Unrecognized format"):
        typed, meant = said[1], re.sub("%.", lambda code: _SPECIFIERS.get(code[0], code[0]), said[1])
        for call in (each for each in case.suspects("strftime()", "strptime()") if len(each.operands) == 2):
            pattern, value = sorted(call.operands, key=lambda each: each.string != typed)
            if typed == "%s" and call.op == "strftime()":
                yield case.replace_term(call, f"floor(epoch({value.text}))::BIGINT")
            if meant != typed:
                yield case.replace_term(pattern, literal(meant))
            elif "%q" in meant.lower():
                yield Fix(f"no specifier gives the quarter: join quarter({value.text}) with ||")


def overflow(case: Case) -> Iterator[Fix]:
    if said := case.says(r"Overflow in (multiplication|addition|subtraction) of U?(INT\d+)"):
        for term in case.suspects({"multiplication": "*", "addition": "+", "subtraction": "-"}[said[1]])[
            :MOST_SUSPECTS
        ]:
            left, wider = term.operands[0], _WIDER.get(said[2], "DOUBLE")
            if is_a(case.type_of(left), INTEGER):
                yield case.replace_operands(term, {left: f"CAST({left.bare.text} AS {wider})"})


def date_too_late_to_summarize(case: Case) -> Iterator[Fix]:
    said = case.says(r"can't be cast to the destination type INT64 when casting from source column (.+)")
    if said and case.word(0) == "summarize" and case.word(1):
        name, source = case.quote(said[1]), case.span(1, len(case.words) - 1)
        if case.word(1) in ("select", "with", "from"):
            source = f"({source})"
        query = f"SELECT * REPLACE ({name}::VARCHAR AS {name}) FROM {source}"
        yield case.replace(1, len(case.words) - 1, query, "SUMMARIZE fails on dates so far away")


RULES = [
    written_cast,
    compared_with_string,
    compared_across_types,
    written_value,
    altered_type,
    text_among_results,
    wrong_layout,
    unknown_specifier,
    overflow,
    date_too_late_to_summarize,
]
