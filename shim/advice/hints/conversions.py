"""How to read a term as a number, a time or a list, as its values show."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.error_case import reasons
from shim.advice.finding import Fix
from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.sql.tokens import literal
from shim.values.dates import ISO, epoch_of, layouts_of
from shim.values.discretion import are_categories, may_be_secret
from shim.values.missing import is_missing
from shim.values.numbers import Shape, notation_of, shape_of
from shim.values.showing import shown

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from shim.advice.error_case import Case
    from shim.sql.terms import Term

MOST_EXAMPLES = 4
EXACT_DIGITS = 15  # of a DOUBLE
INTEGER = r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER"
NUMBER = rf"{INTEGER}|DOUBLE|FLOAT|DECIMAL\(.*\)"
MOMENT = r"DATE|TIMESTAMP[\w ]*"
_UNIT = r"(?i)(?!(k|m|mm|mn|b|bn)$)[^\W\d_]{1,6}"  # such as kg, but no word for thousands or millions
_FAILED_VALUE = r"""(?s)(?:convert string|parse string|field format:) ['"](.*?)['"](?:, expected| to | according)"""


class Conversion(NamedTuple):
    sql: str  # empty where the values allow no one way; `why` then says what they are like
    why: str = ""


def offered(case: Case, term: Term, conversion: Conversion | None, form: str = "{}") -> Iterator[Fix]:
    """The conversion in the place of a term, or the fact that stands in its way."""
    if conversion and conversion.sql:
        yield case.replace_term(term, form.format(conversion.sql), conversion.why)
    elif conversion:
        yield Fix(conversion.why)


def is_a(kind: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, kind))


def examples(case: Case, values: Iterable[str], most: int = 1) -> str:
    """Some of these values that may be shown. That of a variable never may."""
    if case.subject.facts.has("getenv", "getvariable", "current_setting", "$"):
        return ""
    return ", ".join([shown(value) for value in values if not may_be_secret(value)][:most])


def labels(case: Case, sample: dict[str, int], most: int = 1) -> str:
    """The same for text that is no misread number or date, which only shows if its values are categories."""
    return examples(case, sample, most) if are_categories(sample, sum(sample.values())) else ""


def shielded(case: Case, column: str) -> str:
    """A column inside a TRY_CAST, which some versions would otherwise run as a CAST while they read a CSV file."""
    return f"trim({column})" if PUSHES_CASTS_INTO_READERS and case.subject.facts.text_bytes else column


def json_as_text(term: Term) -> str:
    bare = term.bare
    if bare.op == "->":
        return f"({bare.operands[0].text} ->> {bare.operands[1].text})"
    if bare.op in ("json_extract()", "json_value()"):
        return f"json_extract_string({', '.join(bare.arguments)})"
    return f"({term.text} ->> '$')"


def _text_and_sample(case: Case, term: Term) -> tuple[str, dict[str, int]]:
    text = json_as_text(term) if case.type_of(term) == "JSON" else term.bare.text
    sample = case.sample(term.first, text)
    failed = case.says(_FAILED_VALUE)  # it may lie past the sample
    if failed and sample and literal(failed[1]) not in case.tokens:
        sample.setdefault(failed[1], 1)
    return text, sample


def _inner(term: Term) -> Term:
    """Where the cast belongs. The greatest text is not the greatest number, and a subquery may give many values."""
    bare = term.bare
    return _inner(bare.operands[0]) if bare.op in ("min()", "max()", "query") and len(bare.operands) == 1 else term


def _around(term: Term, conversion: Conversion | None) -> Conversion | None:
    if conversion and conversion.sql:
        return conversion._replace(sql=term.text_with({_inner(term): conversion.sql}))
    return conversion


def as_number(case: Case, term: Term, target: str = "") -> Conversion | None:
    """For text or JSON."""
    if _inner(term) is not term:
        return _around(term, as_number(case, _inner(term), target))
    kind = case.type_of(term)
    text, sample = _text_and_sample(case, term)
    values = list(sample)
    present = [value for value in values if not is_missing(value)]
    units = {re.sub(r"^-?[\d.,]+ ?", "", value) for value in present}
    unit = units.pop() if len(units) == 1 else ""
    if re.fullmatch(_UNIT, unit) and unit not in present and examples(case, present):
        text, values = f"replace({text}, {literal(unit)}, '')", [value.removesuffix(unit) for value in values]
    elif present and all(shape_of(value) == Shape.TEXT for value in present):
        like = labels(case, {value: sample[value] for value in present})
        return Conversion("", f"{term.text} is {kind} with text{f' like {like}' if like else ''}, not numbers")
    notation = notation_of([value for value in values if value.strip()])
    if notation is None:
        some = examples(case, (value for value in present if shape_of(value) != Shape.TEXT), MOST_EXAMPLES)
        return Conversion("", f"{term.text} is {kind}, with numbers in several notations{some and ': '}{some}")
    # Text with digits in it is the likeliest to be missed.
    unread = sorted((value for value in values if not notation.reads(value)), key=is_missing)
    assumed = notation.assumption if examples(case, [notation.doubt or notation.negative]) else ""
    why = reasons([f"it is {kind}", _what_is_lost(case, unread, values), assumed])
    cleaned = notation.sql(text)
    if not target:
        is_long = all(map(str.isdecimal, present)) and any(len(value) > EXACT_DIGITS for value in present)
        target = "HUGEINT" if is_long else "DOUBLE"
    if not unread:  # without TRY, text that we have not seen is an error, and is not lost in silence
        return Conversion(f"CAST({cleaned} AS {target})", why)
    is_column = cleaned == text and not term.bare.op
    return Conversion(f"TRY_CAST({shielded(case, text) if is_column else cleaned} AS {target})", why)


def strays(case: Case, unread: Collection[str], values: Collection[str], most: int = 1) -> str:
    """Examples of the values that a cast cannot read. Where those are most of them, they are a column of text."""
    are_few = sum(not is_missing(value) for value in unread) <= len(values) / 2
    return examples(case, unread, most) if are_few else ""


def _what_is_lost(case: Case, unread: list[str], values: list[str]) -> str:
    return f"{strays(case, unread, values) or 'other text'} becomes NULL" if unread else ""


def as_time(case: Case, term: Term) -> Conversion | None:
    """For text, JSON or a number. None if its values are no dates."""
    if _inner(term) is not term:
        return _around(term, as_time(case, _inner(term)))
    kind = case.type_of(term)
    if not is_a(kind, f"VARCHAR|JSON|{NUMBER}"):
        return None
    text, sample = _text_and_sample(case, term)
    values = [value for value in sample if not is_missing(value)]
    missing = list(filter(is_missing, sample))
    lenient = "TRY_" if missing else ""
    why = reasons([f"it is {kind}", _what_is_lost(case, missing, values)])
    if values and all(re.fullmatch(ISO, value.strip()) for value in values):
        has_offset = any(re.search(r":\d\d(\.\d+)? ?[-+]", value) for value in values)
        target = "TIMESTAMPTZ" if has_offset else "TIMESTAMP" if any(":" in value for value in values) else "DATE"
        if term.string is not None:
            return Conversion(f"{target} {text}")
        return Conversion(f"{lenient}CAST({shielded(case, text) if missing else text} AS {target})", why)
    if epoch := epoch_of(values):
        form, unit = epoch
        number = f"{lenient}CAST({text} AS {'DOUBLE' if unit == 'seconds' else 'BIGINT'})"
        return Conversion(form.format(text if is_a(kind, INTEGER) else number), f"it holds {unit} since 1970")
    if is_a(kind, NUMBER):
        text = f"CAST({text} AS VARCHAR)"
    patterns = [literal(layouts[0]) if len(layouts) == 1 else str(layouts) for layouts in layouts_of(values)]
    ways = [f"{lenient.lower()}strptime({text}, {each})" for each in patterns]
    if len(ways) == 2:
        date = examples(case, values) or "it"
        return Conversion("", f"{date} is {ways[0]} if the month comes first, or else {ways[1]}")
    return Conversion(ways[0], why) if ways else None


def as_list(case: Case, term: Term) -> Conversion | None:
    """For JSON, or text that holds a JSON array or items with one kind of separator."""
    kind, text = case.type_of(term), term.bare.text
    values = case.sample(term.first, text) if kind in ("VARCHAR", "JSON") else {}
    has_scalars = any(re.match(r"""\[\s*["']?\w""", value) for value in values)
    if kind == "JSON" and has_scalars:
        return Conversion(f"({text}) ->> '$[*]'", "it is JSON")
    if kind == "JSON" or (values and all(value.startswith("[") for value in values)):
        return Conversion(f"CAST({text} AS {'VARCHAR' if has_scalars else 'JSON'}[])", f"it is {kind}")
    marks = set(re.findall(r"[,;|] ?", "\n".join(values)))
    return Conversion(f"string_split({text}, {literal(marks.pop())})", "it is VARCHAR") if len(marks) == 1 else None
