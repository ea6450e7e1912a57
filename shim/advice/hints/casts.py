"""Hints for a value that cannot be cast, whether the user wrote the cast or the engine added it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints.case import Case, Fix
from shim.advice.hints.conversions import INTEGER, MOMENT, NUMBER, Reading, as_number, as_time, is_a
from shim.advice.hints.date_layouts import layouts_of
from shim.advice.hints.expressions import COMPARISONS, Node
from shim.advice.hints.operands import (
    BETWEEN_NUMBER_AND_TIME,
    MIXERS,
    MOST_OPERANDS,
    MOST_SUSPECTS,
    converted,
    interval_as_number,
)
from shim.sql.tokens import literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator


_COMPARING = (*COMPARISONS, "between", "not between", "in", "not in", "nullif()")
_SPECIFIERS = {"%F": "%Y-%m-%d", "%R": "%H:%M", "%D": "%m/%d/%y", "%i": "%M", "%s": "%S", "%e": "%-d", "%k": "%-H"}
_WIDER = {"INT8": "BIGINT", "INT16": "BIGINT", "INT32": "BIGINT", "INT64": "HUGEINT"}


def casting(case: Case, *operations: str) -> list[Node]:
    """Those of these operations in which the cast may have failed."""
    if case.failure.kind != "Conversion":
        return []
    if column := case.says(r'(?s)^CSV Error.*?converting column "(.*?)"\. '):  # the reader has taken the cast over
        casts = (node for node in case.nodes if node.op in ("cast", "date()") and node.op in operations)
        return [node for node in casts if node.operands and unquote(case.tokens[node.operands[0].last]) == column[1]]
    found = [node for node in case.suspects if node.op in ("cast", "date()", *_COMPARING, *MIXERS, *operations)]
    return [
        node for node in found[: MOST_SUSPECTS if case.at is None else 2] if node.op in operations and node.operands
    ]


def _offer(case: Case, node: Node, reading: Reading | None, form: str = "{}") -> Iterator[Fix]:
    if reading:
        yield case.replace_node(node, form.format(reading.sql), reading.why) if reading.sql else Fix(reading.why)


def written_cast(case: Case) -> Iterator[Fix]:
    for node in casting(case, "cast", "date()"):
        operand, target = node.operands[0], case.type_of(node)
        source, text = case.type_of(operand), case.text_of(operand.bare)
        if too_large := case.says(r"out of range for the destination type U?(INT\d+)"):
            yield case.replace_node(node, f"CAST({text} AS {_WIDER.get(too_large[1], 'DOUBLE')})")
        elif target.startswith("DECIMAL") and case.says("out of range|Could not cast value"):
            yield case.replace_node(node, f"CAST({text} AS DECIMAL(38,{target.rpartition(',')[2]})")
        elif is_a(target, MOMENT):
            reading = as_time(case, operand)
            is_date = reading and re.search(r"AS DATE\)$|^DATE ", reading.sql)
            yield from _offer(case, node, reading, "{}::DATE" if target == "DATE" and not is_date else "{}")
            if source == "VARCHAR" and case.string_in(operand) is None:
                yield _leniently(case, node, target)
        elif is_a(target, NUMBER) and source in ("VARCHAR", "JSON") and case.string_in(operand) is None:
            yield from _offer(case, node, as_number(case, operand, target))
        elif is_a(target, NUMBER) and source == "INTERVAL":
            yield Fix(interval_as_number(case, operand))
        elif is_a(target, NUMBER) and is_a(source, MOMENT):
            yield Fix(f"epoch({text}) gives seconds since 1970, and strftime({text}, '%Y%m%d')::INT the digits")
        elif source == "VARCHAR" and target.endswith("[]"):
            yield Fix(f"only text like '[a, b]' casts to a list; string_split({text}, ',') splits other text")
        elif source == "VARCHAR" and target and case.string_in(operand) is None:
            yield _leniently(case, node, target)


def _leniently(case: Case, node: Node, target: str) -> Fix:
    """No edit, since the values that it would drop may well mean something."""
    text = case.text_of(node.operands[0].bare)
    cast = f"TRY_CAST({case.shielded(text)} AS {target})"
    unread = case.sample(node.first, f"CASE WHEN {cast} IS NULL THEN {text} END")
    examples = ", ".join(literal(value[:30]) for value in unread[:4]) or "such text"
    layout = f"; try_strptime({text}, [formats]) reads other layouts" if is_a(target, MOMENT) else ""
    return Fix(f"{cast} gives NULL for {examples}{layout}")


def compared_with_string(case: Case) -> Iterator[Fix]:
    """The engine casts a string in quotes to the type of what it is compared with."""
    for node in casting(case, *_COMPARING):
        strings = {each: text for each in node.operands if (text := case.string_in(each)) is not None}
        other = next((each for each in node.operands if each not in strings), None)
        if not strings or other is None:
            continue
        kind, text, values = case.type_of(other), case.text_of(other), list(strings.values())
        if values == [""] and kind not in ("", "VARCHAR") and node.op in ("=", "!=", "<>", "nullif()"):
            test = {"=": " IS NULL", "nullif()": ""}.get(node.op, " IS NOT NULL")
            yield case.replace_node(node, text + test, f"it is {kind}, which is never ''")
        elif is_a(kind, MOMENT):
            yield from _dates_as_written(case, node, other, strings)
        elif is_a(kind, NUMBER) and all(re.match(r"\d{4}-\d\d-\d\d", value) for value in values):
            if (reading := as_time(case, other)) and reading.sql:
                yield case.replace_operands(node, {other: reading.sql}, reading.why)
        elif is_a(kind, f"BOOLEAN|{NUMBER}"):
            examples = ", ".join(case.sample(other.first, text)[:3])
            yield Fix(f"{text} is {kind}" + (f", with values like {examples}" if examples else ""))


def _dates_as_written(case: Case, node: Node, moment: Node, strings: dict[Node, str]) -> Iterator[Fix]:
    for pattern, layout in ((r"\d{4}", "%Y"), (r"\d{4}-\d\d", "%Y-%m"), (r"\d\d:\d\d(:\d\d)?", "")):
        if all(re.fullmatch(pattern, value) for value in strings.values()):
            text = case.text_of(moment)
            yield case.replace_operands(node, {moment: f"strftime({text}, '{layout}')" if layout else f"{text}::TIME"})
            return
    if case.says("out of range"):
        months = {each: value[:7] for each, value in strings.items() if re.fullmatch(r"\d{4}-\d\d-(29|3[01])", value)}
        if months:
            yield case.replace_operands(node, {each: f"last_day(DATE '{month}-01')" for each, month in months.items()})
        return
    readings = layouts_of(list(strings.values()))
    if len(readings) == 1:
        kind = "TIMESTAMP" if any(":" in value for value in strings.values()) else "DATE"
        parsed = ", ".join(f"strptime({literal(value)}, {readings[0]})::{kind}::VARCHAR" for value in strings.values())
        for row in case.ask(f"SELECT {parsed}"):
            yield case.replace_operands(node, dict(zip(strings, map(literal, row), strict=True)))
    yield Fix("write a date as 'YYYY-MM-DD'")


def written_value(case: Case) -> Iterator[Fix]:
    """One that goes into a column of another type."""
    if case.failure.kind != "Conversion" or not case.statement.write_verb:
        return
    node = next((each for each in reversed(case.nodes) if each.first == case.at and each.op != "("), None)
    if node and case.type_of(node) == "VARCHAR" and case.says("(date|timestamp) field format"):
        yield from _offer(case, node, as_time(case, node))
    elif node and case.type_of(node) == "VARCHAR" and case.says("to (U?INT|DOUBLE|FLOAT|DECIMAL)"):
        yield from _offer(case, node, as_number(case, node))


def compared_across_types(case: Case) -> Iterator[Fix]:
    """The engine casts one side to the type of the other."""
    for node in casting(case, *_COMPARING):
        kinds = {each: case.type_of(each) for each in node.operands[:MOST_OPERANDS] if case.string_in(each) is None}
        if case.says("Unimplemented type for cast"):
            yield from converted(case, node, kinds, BETWEEN_NUMBER_AND_TIME)
        for operand in (each for each, kind in kinds.items() if kind == "VARCHAR"):
            reading = None
            if any(is_a(kind, NUMBER) for kind in kinds.values()):
                reading = as_number(case, operand)
            elif any(is_a(kind, MOMENT) for kind in kinds.values()):
                reading = as_time(case, operand)
            if reading:
                yield (
                    case.replace_operands(node, {operand: reading.sql}, reading.why)
                    if reading.sql
                    else Fix(reading.why)
                )


def text_among_results(case: Case) -> Iterator[Fix]:
    """As in `coalesce(amount, 'none')`."""
    for node in casting(case, *MIXERS):
        results = node.operands[node.op == "if()" : MOST_OPERANDS]
        others = [each for each in results if case.string_in(each) is None and case.type_of(each) != "VARCHAR"]
        others = [each for each in others if case.word(each.first) != "null"]
        if others and len(others) < len(results):
            changed = {each: f"CAST({case.text_of(each)} AS VARCHAR)" for each in others}
            yield case.replace_operands(node, changed, "all results must have one type")


def wrong_layout(case: Case) -> Iterator[Fix]:
    said = case.says(r'Could not parse string ".*" according to format specifier "(.*)"')
    for node in case.suspects if said else []:
        if node.op == "strptime()" and said and said[1] in case.text_of(node):
            yield from _offer(case, node, as_time(case, node.operands[0]))
            yield Fix(f"try_{case.text_of(node)} gives NULL for such text; a list of formats tries each in turn")


def unknown_specifier(case: Case) -> Iterator[Fix]:
    said = case.says(r"Failed to parse format specifier (.+): Unrecognized format")
    for node in (each for each in case.suspects if said and each.op in ("strftime()", "strptime()")):
        if not said or len(node.operands) != 2:
            continue
        pattern, value = sorted(node.operands, key=lambda each: case.string_in(each) != said[1])
        other = case.text_of(value)
        if said[1] == "%s" and node.op == "strftime()":
            yield case.replace_node(node, f"floor(epoch({other}))::BIGINT")
        meant = re.sub("%.", lambda code: _SPECIFIERS.get(code[0], code[0]), said[1])
        if meant != said[1]:
            yield case.replace_node(pattern, literal(meant))
        elif "%q" in meant.lower():
            yield Fix(f"no specifier gives the quarter: join quarter({other}) with ||")


def overflow(case: Case) -> Iterator[Fix]:
    said = case.says(r"Overflow in (multiplication|addition|subtraction) of U?(INT\d+)")
    operator = {"multiplication": "*", "addition": "+", "subtraction": "-"}[said[1]] if said else ""
    for node in [each for each in case.suspects if each.op == operator][:MOST_SUSPECTS]:
        left = node.operands[0]
        if said and is_a(case.type_of(left), INTEGER):
            yield case.replace_operands(
                node, {left: f"CAST({case.text_of(left.bare)} AS {_WIDER.get(said[2], 'DOUBLE')})"}
            )


def altered_type(case: Case) -> Iterator[Fix]:
    is_retyping = case.word(0) == "alter" and "type" in case.words[4:-1] and "using" not in case.words
    if case.failure.kind != "Conversion" or not is_retyping:
        return
    keyword = case.words.index("type", 4)
    column = keyword - (3 if case.word(keyword - 1) == "data" else 1)
    node, target = Node("", column, column), case.span(keyword + 1, len(case.words) - 1)
    reading = as_time(case, node) if re.match("(?i)date|timestamp", target) else as_number(case, node, target)
    if reading and reading.sql and case.sample(column, reading.sql):
        yield case.replace(keyword, len(case.words) - 1, f"TYPE {target} USING {reading.sql}", reading.why)


RULES = [
    written_cast,
    compared_with_string,
    compared_across_types,
    written_value,
    text_among_results,
    wrong_layout,
    unknown_specifier,
    overflow,
    altered_type,
]
