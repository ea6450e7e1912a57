"""Hints for a function or an operator that does not take the types of its operands."""

from __future__ import annotations

import re
from itertools import combinations
from typing import TYPE_CHECKING

from shim.advice.error_case import reasons
from shim.advice.error_trial import MISMATCH
from shim.advice.finding import Fix
from shim.advice.hints.conversions import INTEGER, MOMENT, NUMBER, Conversion, as_list, as_number, as_time, is_a
from shim.sql.terms import COMPARISONS

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.advice.error_case import Case
    from shim.sql.terms import Term

    # From which types, to which, and how: a function of the case, the operation and the operand.
    Converter = tuple[str, str, Callable[[Case, Term, Term], Conversion | None]]

MOST_SUSPECTS = 6
MOST_OPERANDS = 8
MOST_DAYS = 1000  # a larger number is more likely to count seconds
MIXERS = ("case", "coalesce()", "ifnull()", "if()", "[")
COMPARING = (*COMPARISONS, "between", "not between", "in", "not in", "nullif()")


def mismatches(case: Case) -> list[Term]:
    """The innermost operation that the engine cannot bind, if the error is about one."""
    suspects = case.suspects()[:MOST_SUSPECTS] if case.says(MISMATCH) else []
    term = next((each for each in suspects if not case.type_of(each)), None)
    return [term] if term and term.operands else []


def operand_types(case: Case, term: Term) -> dict[Term, str]:
    return {operand: case.type_of(operand) for operand in term.operands[:MOST_OPERANDS]}


def time_arithmetic(case: Case) -> Iterator[Fix]:
    for term in mismatches(case):
        kinds = operand_types(case, term)
        left, right = term.operands[0], term.operands[:2][-1]
        if term.op in ("+", "-") and is_a(kinds[left], MOMENT) and is_a(kinds[right], INTEGER):
            if kinds[left] == "DATE":
                yield case.replace_operands(term, {right: f"CAST({right.text} AS INTEGER)"})
            shifted = (
                f"{left.text} {term.op} INTERVAL {right.text if right.text.isdecimal() else f'({right.text})'} DAY"
            )
            if right.text.isdecimal() and int(right.text) <= MOST_DAYS:
                yield case.replace_term(term, shifted, "if it counts days")
            yield Fix(f"name the unit: {shifted}, or HOUR, or SECOND")
        elif term.op == "-" and kinds[left] == kinds[right] == "TIME":
            yield case.replace_term(term, f"to_microseconds(date_diff('microsecond', {right.text}, {left.text}))")
        elif term.op == "sum()" and kinds[left] == "INTERVAL":
            yield case.replace_term(term, f"to_seconds({term.text_with({left: f'epoch({left.text})'})})")
        elif "INTERVAL" in kinds.values() and not any(is_a(kind, f"VARCHAR|{MOMENT}") for kind in kinds.values()):
            for days in (operand for operand in kinds if _is_days(case, operand)):
                yield case.replace_operands(term, {days: f"to_days({days.bare.text})"}, "two dates differ by a number")
            span = next(operand.bare for operand, kind in kinds.items() if kind == "INTERVAL")
            if case.word(span.first) != "interval":
                yield interval_as_number(span.operands[0] if span.op == "/" else span)
        elif (
            part := re.match(r"(?i)(?:extract|date_?part)?\W*(day|epoch)s?\b(?! *[-+*/<=>])", term.text)
        ) and _is_days(case, right):
            days_or_seconds = f"({right.bare.text})" if part[1].lower() == "day" else f"(({right.bare.text}) * 86400)"
            yield case.replace_term(term, days_or_seconds, "two dates differ by a number of days")


def interval_as_number(span: Term) -> Fix:
    text = span.bare.text
    if re.search(r"(?i)\bage\s*\(", text):  # whose months `epoch` takes for 30 days
        return Fix(f"{text} is an INTERVAL: date_sub('day', earlier, later) gives a number of days, or of another unit")
    return Fix(f"{text} is an INTERVAL: epoch({text}) gives its seconds, and epoch({text}) / 86400 its days")


def _is_days(case: Case, term: Term) -> bool:
    return term.bare.op == "-" and all(case.type_of(each) == "DATE" for each in term.bare.operands)


def wrong_type(case: Case) -> Iterator[Fix]:
    for term in mismatches(case):
        kinds, first = operand_types(case, term), term.operands[0]
        if term.op == "+" and _joins_text(case, kinds):
            yield _joined(case, term)
        if term.op in ("strptime()", "try_strptime()", "to_timestamp()") and is_a(kinds[first], MOMENT):
            yield case.replace_term(term, first.text, f"it is {kinds[first]} already")
        if term.op == "to_timestamp()" and (time := as_time(case, first)) and time.sql:
            yield case.replace_term(term, time.sql, time.why)
        yield from converted(case, term, kinds, _CONVERTERS)


def converted(case: Case, term: Term, kinds: dict[Term, str], converters: list[Converter]) -> Iterator[Fix]:
    """Tries each way to convert the operands, and keeps those with which the operation binds."""
    facts: list[Fix] = []
    for source, target, convert in converters:
        able = [operand for operand, kind in kinds.items() if is_a(kind, source)][:4]
        for chosen in (each for count in (1, 2, 3) for each in combinations(able, count)):
            # A NULL of that type shows whether it would bind, before any value is read.
            stand_ins = {
                each: f"(SELECT NULL::{target})" if each.op == "query" else f"NULL::{target}" for each in chosen
            }
            if not case.type_at(term.first, term.text_with(stand_ins)):
                continue
            found = {operand: conversion for operand in chosen if (conversion := convert(case, term, operand))}
            facts += [Fix(each.why) for each in found.values() if not each.sql]
            if len(found) == len(chosen) and all(each.sql for each in found.values()):
                changed = {operand: each.sql for operand, each in found.items()}
                yield case.replace_operands(term, changed, reasons(each.why for each in found.values()))
    yield from facts


def as_number_beside(case: Case, term: Term, operand: Term) -> Conversion | None:
    """For an operand of text. As a DOUBLE, it would never equal a FLOAT with the same digits."""
    return as_number(case, operand, "FLOAT" if "FLOAT" in operand_types(case, term).values() else "")


def _to_time(case: Case, term: Term, operand: Term) -> Conversion | None:
    text = operand.text
    if text.lower() == "'now'":
        return Conversion("(now() AT TIME ZONE 'UTC')")
    if written := re.fullmatch(r"(\d{4})(-?)(\d\d)\2(\d\d)", text):
        return Conversion(f"DATE '{written[1]}-{written[3]}-{written[4]}'")
    has_time = any(is_a(kind, f"{MOMENT}|INTERVAL") for kind in operand_types(case, term).values())
    time = as_time(case, operand)
    # Eight digits, or a count of seconds, are a time only where no number will do.
    looks_like_number = time and re.search(r"'%Y%m%d'|since 1970", time.sql + time.why)
    if looks_like_number and not has_time and case.type_at(term.first, term.text_with({operand: "NULL::DOUBLE"})):
        return None
    return time


def _to_year(case: Case, term: Term, operand: Term) -> Conversion | None:
    years = [each.text for each in term.operands if each != operand]
    is_year = term.op in (*COMPARISONS, "between", "in") and all(re.fullmatch(r"(19|20)\d\d", each) for each in years)
    return Conversion(f"year({operand.text})") if is_year else None


def _to_number(case: Case, term: Term, operand: Term) -> Conversion | None:
    text = operand.string
    if text is not None:
        return Conversion(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else None
    conversion = as_number_beside(case, term, operand)
    return None if term.op in MIXERS and conversion and not conversion.sql else conversion


def _to_count(case: Case, term: Term, operand: Term) -> Conversion | None:
    values = case.sample(operand.first, operand.text)
    if not values or not all(re.fullmatch(r"-?\d{1,9}", value) for value in values):
        return None
    return Conversion(operand.string or f"CAST({operand.bare.text} AS INTEGER)")


def _to_integer(case: Case, term: Term, operand: Term) -> Conversion | None:
    if not term.op.endswith("()") and case.type_of(operand) != "BOOLEAN":
        return None
    if operand.bare.op == "/":
        return Conversion(" // ".join(each.text for each in operand.bare.operands), "a single / gives a DOUBLE")
    rounds = not is_a(case.type_of(operand), f"BOOLEAN|{INTEGER}")
    return Conversion(f"CAST({operand.bare.text} AS INTEGER)", "it rounds" if rounds else "")


def _to_text(case: Case, term: Term, operand: Term) -> Conversion | None:
    # As text, 10 comes before 9, and 7 is not 7.0.
    if term.op in (*COMPARING, "greatest()", "least()", "format()"):
        return None
    return Conversion(f"CAST({operand.bare.text} AS VARCHAR)")


def _to_interval(case: Case, term: Term, operand: Term) -> Conversion | None:
    text, values = operand.bare.text, case.sample(operand.first, operand.text)
    if not values or not all(
        re.fullmatch(r"(?i)(-?\d+ ?(year|month|week|day|hour|minute|second)s? ?)+", each) for each in values
    ):
        return None
    return Conversion(f"CAST({text} AS INTERVAL)" if operand.string is None else f"INTERVAL {text}")


def _to_list(case: Case, term: Term, operand: Term) -> Conversion | None:
    return as_list(case, operand) if term.op.startswith(("list", "array")) else None


TIME_AND_NUMBER: list[Converter] = [
    (f"VARCHAR|JSON|{NUMBER}", "TIMESTAMP", _to_time),
    (MOMENT, "BIGINT", _to_year),
]
_CONVERTERS: list[Converter] = [
    *TIME_AND_NUMBER,
    ("VARCHAR", "INTERVAL", _to_interval),
    ("VARCHAR|JSON", "VARCHAR[]", _to_list),
    ("VARCHAR|JSON", "DOUBLE", _to_number),
    ("VARCHAR", "INTEGER", _to_count),
    (f"BOOLEAN|{NUMBER}", "INTEGER", _to_integer),
    (f"BOOLEAN|TIME|UUID|{NUMBER}|{MOMENT}", "VARCHAR", _to_text),
]


def _joins_text(case: Case, kinds: dict[Term, str]) -> bool:
    """Beside a number, only a string in quotes shows that no sum is meant."""
    if "INTERVAL" in kinds.values():
        return False
    strings = [text for operand in kinds if (text := operand.string) is not None]
    if strings:
        return not any(re.fullmatch(r"[-\d.: ]*\d", text) for text in strings)
    numbers = (as_number(case, operand) for operand in kinds)
    return set(kinds.values()) == {"VARCHAR"} and not any(each and each.sql for each in numbers)


def _joined(case: Case, term: Term) -> Fix:
    """The whole chain of `+`, and no other."""
    chain = [term]
    for each in case.suspects("+"):
        if each.operands[0] is chain[-1]:
            chain.append(each)
    parts = [term.operands[0], *(each.operands[1] for each in chain)]
    return case.replace_term(chain[-1], " || ".join(part.text for part in parts))


def text_added_to_number(case: Case) -> Iterator[Fix]:
    """In `'n: ' + 1.5`, the engine tries the text as a number."""
    if said := case.says(r"Could not convert string ['\"](.*)['\"] to"):
        sums = (term for term in case.suspects("+") if any(each.string == said[1] for each in term.operands))
        yield from (_joined(case, term) for term in sums)


RULES = [time_arithmetic, wrong_type, text_added_to_number]
