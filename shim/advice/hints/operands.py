"""Hints for a function or an operator that does not take the types of its operands."""

from __future__ import annotations

import re
from itertools import combinations
from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix, reasons
from shim.advice.hints.conversions import INTEGER, MOMENT, NUMBER, Reading, as_list, as_number, as_time, is_a
from shim.advice.hints.expressions import COMPARISONS
from shim.sql.statement import Statement

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.advice.hints.expressions import Node

    # From which types, to which, and how.
    Conversion = tuple[str, str, Callable[[Case, Node, Node], "Reading | None"]]

MOST_SUSPECTS = 6
MOST_OPERANDS = 8
MOST_DAYS = 1000  # a larger number is more likely to count seconds
MIXERS = ("case", "coalesce()", "ifnull()", "if()", "[")
MISMATCH = r"No function matches|Could not choose a best|Cannot (compare|mix|deduce|create a list|combine types)"
_TO_A_MOMENT = ("strptime()", "try_strptime()", "to_timestamp()")


def mismatch(case: Case) -> tuple[Node, dict[Node, str]] | None:
    """The innermost operation that the engine cannot bind, with the types of its operands."""
    if not case.says(MISMATCH):
        return None
    node = next((each for each in case.suspects[:MOST_SUSPECTS] if not case.type_of(each)), None)
    return node and (node, {operand: case.type_of(operand) for operand in node.operands[:MOST_OPERANDS]})


def time_arithmetic(case: Case) -> Iterator[Fix]:
    node, kinds = mismatch(case) or (None, {})
    if node is None or not node.operands:
        return
    left, right = node.operands[0], node.operands[min(len(kinds), 2) - 1]
    a, b = case.text_of(left), case.text_of(right)
    if node.op in ("+", "-") and is_a(kinds[left], MOMENT) and is_a(kinds[right], INTEGER):
        if kinds[left] == "DATE":
            yield case.replace_operands(node, {right: f"CAST({b} AS INTEGER)"})
        count = b if b.isdecimal() else f"({b})"
        if b.isdecimal() and int(b) <= MOST_DAYS:
            yield case.replace_node(node, f"{a} {node.op} INTERVAL {count} DAY", "if it counts days")
        yield Fix(f"name the unit: {a} {node.op} INTERVAL {count} DAY, or HOUR, or SECOND")
    elif node.op == "-" and kinds[left] == kinds[right] == "TIME":
        yield case.replace_node(node, f"to_microseconds(date_diff('microsecond', {b}, {a}))")
    elif node.op == "sum()" and kinds[left] == "INTERVAL":
        yield case.replace_node(node, f"to_seconds({case.with_operands(node, {left: f'epoch({a})'})})")
    elif "INTERVAL" in kinds.values() and not any(is_a(kind, f"VARCHAR|{MOMENT}") for kind in kinds.values()):
        span = next(operand for operand, kind in kinds.items() if kind == "INTERVAL")
        days = next((operand for operand in kinds if _is_days(case, operand)), None)
        if days:
            yield case.replace_operands(
                node, {days: f"to_days({case.text_of(days.bare)})"}, "two dates differ by a number"
            )
        if span.bare.op == "/":
            span = span.bare.operands[0]
        if span.bare.op or span.first == span.last:
            yield Fix(interval_as_number(case, span))
    elif node.op in ("extract()", "date_part()", "datepart()") and a.strip("'").lower() in ("day", "days"):
        if _is_days(case, right):
            yield case.replace_node(node, f"({case.text_of(right.bare)})", "two dates differ by a number of days")
    elif node.op in ("extract()", "epoch()") and _is_days(case, right) and "epoch" in case.text_of(node).lower():
        yield case.replace_node(node, f"(({case.text_of(right.bare)}) * 86400)", "two dates differ by a number of days")


def interval_as_number(case: Case, span: Node) -> str:
    text = case.text_of(span.bare)
    if "age" in Statement(text).calls:  # whose months `epoch` takes for 30 days
        return f"{text} is an INTERVAL: date_sub('day', earlier, later) gives a number of days, or of another unit"
    return f"{text} is an INTERVAL: epoch({text}) gives its seconds, and epoch({text}) / 86400 its days"


def _is_days(case: Case, node: Node) -> bool:
    return node.bare.op == "-" and all(case.type_of(each) == "DATE" for each in node.bare.operands)


def wrong_type(case: Case) -> Iterator[Fix]:
    """Tries each way to convert the operands, and keeps those with which the operation binds."""
    node, kinds = mismatch(case) or (None, {})
    if node is None or not kinds:
        return
    if node.op == "+" and _joins_text(case, kinds):
        yield _joined(case, node)
    if node.op in _TO_A_MOMENT and is_a(kinds[node.operands[0]], MOMENT):
        yield case.replace_node(node, case.text_of(node.operands[0]), f"it is {kinds[node.operands[0]]} already")
    if node.op == "to_timestamp()" and (moment := as_time(case, node.operands[0])) and moment.sql:
        yield case.replace_node(node, moment.sql, moment.why)

    yield from converted(case, node, kinds, _CONVERSIONS)


def converted(case: Case, node: Node, kinds: dict[Node, str], conversions: list[Conversion]) -> Iterator[Fix]:
    facts: list[Fix] = []
    for source, target, convert in conversions:
        able = [operand for operand, kind in kinds.items() if is_a(kind, source)]
        for chosen in _choices(able):
            # A NULL of that type shows whether it would bind, before any value is read.
            if not case.type_of(node, case.with_operands(node, dict.fromkeys(chosen, f"NULL::{target}"))):
                continue
            readings = {operand: reading for operand in chosen if (reading := convert(case, node, operand))}
            facts += [Fix(reading.why) for reading in readings.values() if not reading.sql]
            if len(readings) == len(chosen) and all(reading.sql for reading in readings.values()):
                why = reasons(reading.why for reading in readings.values())
                yield case.replace_operands(node, {operand: each.sql for operand, each in readings.items()}, why)
    yield from facts


def _choices(operands: list[Node]) -> Iterator[tuple[Node, ...]]:
    for count in (1, 2, 3):
        yield from combinations(operands[:4], count)


def _to_time(case: Case, node: Node, operand: Node) -> Reading | None:
    text = case.text_of(operand)
    if text.lower() == "'now'":
        return Reading("current_localtimestamp()")
    if written := re.fullmatch(r"(\d{4})(-?)(\d\d)\2(\d\d)", text):
        return Reading(f"DATE '{written[1]}-{written[3]}-{written[4]}'")
    has_time = any(is_a(case.type_of(each), f"{MOMENT}|INTERVAL") for each in node.operands[:MOST_OPERANDS])
    # Eight digits are a date only where no number will do.
    takes_number = case.type_of(node, case.with_operands(node, {operand: "NULL::DOUBLE"}))
    reading = as_time(case, operand)
    looks_like_number = reading and re.search(r"'%Y%m%d'|since 1970", reading.sql + reading.why)
    return None if looks_like_number and takes_number and not has_time else reading


def _to_year(case: Case, node: Node, operand: Node) -> Reading | None:
    years = [case.text_of(each) for each in node.operands if each != operand]
    is_year = node.op in (*COMPARISONS, "between", "in") and all(re.fullmatch(r"(19|20)\d\d", each) for each in years)
    return Reading(f"year({case.text_of(operand)})") if is_year else None


def _to_number(case: Case, node: Node, operand: Node) -> Reading | None:
    text = case.string_in(operand)
    if text is not None:
        return Reading(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else None
    reading = as_number(case, operand)
    return None if node.op in MIXERS and reading and not reading.sql else reading


def _to_count(case: Case, node: Node, operand: Node) -> Reading | None:
    values = case.sample(operand.first, case.text_of(operand))
    if not values or not all(re.fullmatch(r"-?\d{1,9}", value) for value in values):
        return None
    return Reading(case.string_in(operand) or f"CAST({case.text_of(operand.bare)} AS INTEGER)")


def _to_integer(case: Case, node: Node, operand: Node) -> Reading | None:
    if not node.op.endswith("()") and case.type_of(operand) != "BOOLEAN":
        return None
    if operand.bare.op == "/":
        return Reading(" // ".join(map(case.text_of, operand.bare.operands)), "a single / gives a DOUBLE")
    rounds = not is_a(case.type_of(operand), f"BOOLEAN|{INTEGER}")
    return Reading(f"CAST({case.text_of(operand.bare)} AS INTEGER)", "it rounds" if rounds else "")


def _to_text(case: Case, node: Node, operand: Node) -> Reading | None:
    # As text, 10 comes before 9.
    is_ordered = node.op in ("<", ">", "<=", ">=", "between", "not between", "greatest()", "least()")
    return None if is_ordered or node.op == "format()" else Reading(f"CAST({case.text_of(operand.bare)} AS VARCHAR)")


def _to_interval(case: Case, node: Node, operand: Node) -> Reading | None:
    text, values = case.text_of(operand.bare), case.sample(operand.first, case.text_of(operand))
    if not values or not all(
        re.fullmatch(r"(?i)(-?\d+ ?(year|month|week|day|hour|minute|second)s? ?)+", each) for each in values
    ):
        return None
    return Reading(f"CAST({text} AS INTERVAL)" if case.string_in(operand) is None else f"INTERVAL {text}")


def _to_list(case: Case, node: Node, operand: Node) -> Reading | None:
    return as_list(case, operand) if node.op.startswith(("list", "array")) else None


BETWEEN_NUMBER_AND_TIME: list[Conversion] = [
    (f"VARCHAR|JSON|{NUMBER}", "TIMESTAMP", _to_time),
    (MOMENT, "BIGINT", _to_year),
]
_CONVERSIONS: list[Conversion] = [
    *BETWEEN_NUMBER_AND_TIME,
    ("VARCHAR", "INTERVAL", _to_interval),
    ("VARCHAR|JSON", "VARCHAR[]", _to_list),
    ("VARCHAR|JSON", "DOUBLE", _to_number),
    ("VARCHAR", "INTEGER", _to_count),
    (f"BOOLEAN|{NUMBER}", "INTEGER", _to_integer),
    (f"BOOLEAN|TIME|UUID|{NUMBER}|{MOMENT}", "VARCHAR", _to_text),
]


def _joins_text(case: Case, kinds: dict[Node, str]) -> bool:
    """Beside a number, only a string in quotes shows that no sum is meant."""
    is_all_text = set(kinds.values()) == {"VARCHAR"}
    if any(is_a(kind, "INTERVAL") for kind in kinds.values()):
        return False
    strings = [text for operand in kinds if (text := case.string_in(operand)) is not None]
    if strings:
        return not any(re.fullmatch(r"[-\d.: ]*\d", text) for text in strings)
    return is_all_text and not any((reading := as_number(case, operand)) and reading.sql for operand in kinds)


def _joined(case: Case, node: Node) -> Fix:
    """The whole chain of `+`, and no other."""
    chain = [node]
    for each in case.suspects:
        chain += [each] if each.op == "+" and each.operands[0] == chain[-1] else []
    parts = [node.operands[0], *(each.operands[1] for each in chain)]
    return case.replace_node(chain[-1], " || ".join(map(case.text_of, parts)))


def text_added_to_number(case: Case) -> Iterator[Fix]:
    """In `'n: ' + 1.5`, the engine tries the text as a number."""
    said = case.says(r"Could not convert string ['\"](.*)['\"] to")
    for node in (each for each in case.suspects if said and each.op == "+"):
        if said and said[1] in map(case.string_in, node.operands):
            yield _joined(case, node)


RULES = [time_arithmetic, wrong_type, text_added_to_number]
