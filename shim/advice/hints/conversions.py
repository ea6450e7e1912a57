"""How to read an expression as a number or as a time, as its values show."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.hints.date_layouts import ISO, epoch_of, layouts_of
from shim.advice.numbers import Shape, notation_of, shape_of
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.advice.hints.case import Case
    from shim.advice.hints.expressions import Node

MOST_EXAMPLES = 4
_MULTIPLES = ("k", "m", "mm", "mn", "b", "bn", "thousand", "million", "billion")
EXACT_DIGITS = 15  # of a DOUBLE
INTEGER = r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER"
NUMBER = rf"{INTEGER}|DOUBLE|FLOAT|DECIMAL\(.*\)"
MOMENT = r"DATE|TIMESTAMP[\w ]*"
_FAILED_VALUE = r"""(?s)(?:convert string|parse string|field format:) ['"](.*?)['"](?:, expected| to | according)"""


class Reading(NamedTuple):
    sql: str  # empty where the values allow no one reading; `why` then says what they are like
    why: str = ""


def is_a(kind: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, kind))


def json_as_text(case: Case, node: Node) -> str:
    bare = node.bare
    if bare.op == "->":
        return f"({case.text_of(bare.operands[0])} ->> {case.text_of(bare.operands[1])})"
    if bare.op in ("json_extract()", "json_value()"):
        return "json_extract_string" + case.span(bare.first + 1, bare.last)
    return f"({case.text_of(node)} ->> '$')"


def _text_and_values(case: Case, node: Node) -> tuple[str, list[str]]:
    text = json_as_text(case, node) if case.type_of(node) == "JSON" else case.text_of(node.bare)
    values = case.sample(node.first, text)
    failed = case.says(_FAILED_VALUE)  # it may lie past the sample
    is_its_own = failed and values and failed[1] not in values and literal(failed[1]) not in case.tokens
    return text, [*values, failed[1]] if failed and is_its_own else values


def _is_absent(value: str) -> bool:
    return not value.strip() or shape_of(value) == Shape.ABSENT


def _is_extreme(node: Node) -> bool:
    """The greatest text is not the greatest number, so there the cast goes inside."""
    return node.bare.op in ("min()", "max()") and len(node.bare.operands) == 1


def _inside(case: Case, call: Node, reading: Reading | None) -> Reading | None:
    if reading and reading.sql:
        return reading._replace(sql=case.with_operands(call, {call.operands[0]: reading.sql}))
    return reading


def as_number(case: Case, node: Node, target: str = "") -> Reading | None:
    """For text or JSON."""
    if _is_extreme(node):
        return _inside(case, node.bare, as_number(case, node.bare.operands[0], target))
    text, values = _text_and_values(case, node)
    what = f"{case.text_of(node)} is {case.type_of(node)}"
    present = [value for value in values if not _is_absent(value)]
    units = {re.sub(r"^-?[\d.,]+ ?", "", value) for value in present}
    unit = units.pop() if len(units) == 1 else ""
    if unit.isalpha() and unit not in present and unit.lower() not in _MULTIPLES:
        text, values = f"replace({text}, {literal(unit)}, '')", [value.removesuffix(unit) for value in values]
    elif present and all(shape_of(value) == Shape.TEXT for value in present):
        return Reading("", f"{what} with text like {literal(present[0][:30])}, not numbers")
    notation = notation_of([value for value in values if value.strip()])
    if notation is None:
        examples = ", ".join(literal(value[:30]) for value in present[:MOST_EXAMPLES])
        return Reading("", f"{what}, with numbers in several notations: {examples}")
    # Text with digits in it is the likeliest to be missed.
    unread = sorted((value for value in values if not notation.reads(value)), key=_is_absent)
    lost = f"{literal(unread[0][:30])} becomes NULL" if unread else ""
    is_long = all(value.isdecimal() for value in present) and any(len(value) > EXACT_DIGITS for value in present)
    cleaned = notation.sql(text)
    cleaned = case.shielded(text) if unread and cleaned == text and not node.bare.op else cleaned
    why = "; ".join(filter(None, [f"it is {case.type_of(node)}", lost, notation.assumption]))
    # Without TRY, text that we have not seen is an error, and is not lost in silence.
    return Reading(f"{'TRY_' * bool(unread)}CAST({cleaned} AS {target or ('HUGEINT' if is_long else 'DOUBLE')})", why)


def as_time(case: Case, node: Node) -> Reading | None:
    """For text, JSON or a number. None if its values are no dates."""
    if _is_extreme(node):
        return _inside(case, node.bare, as_time(case, node.bare.operands[0]))
    kind = case.type_of(node)
    if not is_a(kind, f"VARCHAR|JSON|{NUMBER}"):
        return None
    text, sample = _text_and_values(case, node)
    values = [value for value in sample if not _is_absent(value)]
    try_ = "TRY_" if len(values) < len(sample) else ""
    why = f"it is {kind}" + next((f"; {literal(value[:30])} becomes NULL" for value in sample if _is_absent(value)), "")
    if values and all(re.fullmatch(ISO, value.strip()) for value in values):
        has_offset = any(re.search(r":\d\d(\.\d+)? ?[-+]", value) for value in values)
        target = "TIMESTAMPTZ" if has_offset else "TIMESTAMP" if any(":" in value for value in values) else "DATE"
        if case.string_in(node) is not None:
            return Reading(f"{target} {text}")
        return Reading(f"{try_}CAST({case.shielded(text) if try_ else text} AS {target})", why)
    if epoch := epoch_of(values):
        target = "DOUBLE" if epoch[1] == "seconds" else "BIGINT"
        number = text if is_a(kind, INTEGER) else f"{try_}CAST({text} AS {target})"
        return Reading(epoch[0].format(number), f"it holds {epoch[1]} since 1970")
    text = f"CAST({text} AS VARCHAR)" if is_a(kind, NUMBER) else text
    readings = [f"{try_.lower()}strptime({text}, {_patterns(layouts)})" for layouts in layouts_of(values)]
    if len(readings) == 2:
        return Reading("", f"{literal(values[0])} is {readings[0]} if the month comes first, or else {readings[1]}")
    return Reading(readings[0], why) if readings else None


def as_list(case: Case, node: Node) -> Reading | None:
    """For JSON, or text that holds a JSON array or items with one kind of separator."""
    kind, text = case.type_of(node), case.text_of(node.bare)
    values = case.sample(node.first, text) if kind in ("VARCHAR", "JSON") else []
    has_scalars = any(re.match(r"""\[\s*["']?\w""", value) for value in values)
    if kind == "JSON" and has_scalars:
        return Reading(f"({text}) ->> '$[*]'", "it is JSON")
    if kind == "JSON" or (values and all(value.startswith("[") for value in values)):
        return Reading(f"CAST({text} AS {'VARCHAR' if has_scalars else 'JSON'}[])", f"it is {kind}")
    marks = set(re.findall(r"[,;|] ?", "\n".join(values)))
    return Reading(f"string_split({text}, {literal(marks.pop())})", "it is VARCHAR") if len(marks) == 1 else None


def _patterns(layouts: list[str]) -> str:
    listed = ", ".join(map(literal, layouts))
    return listed if len(layouts) == 1 else f"[{listed}]"
