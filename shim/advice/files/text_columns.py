"""Numbers that are read as text, and text that is read as something else."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.call import list_of
from shim.advice.files.dates import VERSION_NAME
from shim.advice.files.finding import Finding, Mend, shown, with_options
from shim.advice.files.table import VALUE
from shim.advice.files.usage import NAMED, READ
from shim.advice.numbers import Notation, Shape, notation_of, shape_of
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.table import Column, Table

MOST_ODD_VALUES = 40
MOST_STRAYS = 3
NUMERIC_SHARE = 0.8
_PLAIN = r" *-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)? *"
_FRACTION = r" *-?\d*(\.\d+([eE][-+]?\d+)?|\d[eE][-+]?\d+) *"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_GROUPED_BY_POINTS = r"0|-?[1-9]\d{0,2}(\.\d{3})*"
_WITH_UNIT = r"-?\d+(?:\.\d+)?( [^\W\d]{1,4}|kg|km|cm|mm|ms|°[CF])"
_AMOUNT = rf"\([$€£]?\d[\d,]*\.\d+\)|[$€£]?\d[\d,]*\.\d+-|[$€£]\d[\d.]*[kKMB]|{_WITH_UNIT}"
_WORDS = ("none", "nil", "-", "--", "?", ".", "..")  # marks for a missing number that can be text in their own right


class Spelling(NamedTuple):
    """What keeps a column from being numbers."""

    column: Column
    marks: list[str]  # for a missing value
    formatted: list[str]
    notation: Notation | None
    has_fractions: bool


def looks_numeric(column: Column) -> bool:
    """By its first rows. Most columns of text show what they are at once."""
    values = column.values
    if not any(value.strip()[0] in "-.$€£0123456789" or shape_of(value) == Shape.ABSENT for value in values[:5]):
        return False
    shapes = [shape_of(value) for value in set(values)]
    return Shape.CODE not in shapes and shapes.count(Shape.TEXT) <= MOST_STRAYS


def _is_dated(column: Column) -> bool:
    filled = (value for value in column.values if re.fullmatch(_ISO_DATE, value) or shape_of(value) != Shape.ABSENT)
    return bool(re.fullmatch(_ISO_DATE, next(filled, "")))


def _candidates(table: Table) -> list[Column]:
    as_text = "VARCHAR" if table.delimiter else "JSON"  # where a JSON file has strings, it means strings
    columns = [each for each in table.columns if each.type == as_text and not each.label and table.is_guessed(each)]
    return [each for each in columns if not each.values or _is_dated(each) or looks_numeric(each)]


def _aggregates_for(table: Table, column: Column) -> list[str]:
    """The odd values, how many there are, how many others, and whether those have fractions."""
    text, pattern = column.text, literal(_ISO_DATE if _is_dated(column) else _PLAIN)
    is_odd = f"NOT regexp_full_match({text}, {pattern}) AND {text} NOT IN {list_of(table.nulls)}"
    return [
        f"approx_top_k({text}, {MOST_ODD_VALUES}) FILTER ({is_odd})",
        f"count(*) FILTER ({is_odd})",
        f"count(*) FILTER (regexp_full_match({text}, {pattern}))",
        column.where(f"regexp_full_match({VALUE}, {literal(_FRACTION)})"),
    ]


def aggregates(table: Table) -> list[str]:
    return [aggregate for column in _candidates(table) for aggregate in _aggregates_for(table, column)]


def findings(table: Table) -> Iterator[Finding]:
    yield from numbers_as_text(table, _candidates(table))
    for column in table.columns:
        if table.delimiter and column.values and table.is_guessed(column):
            yield from _doubts(table, column)


def numbers_as_text(table: Table, columns: list[Column]) -> Iterator[Finding]:
    spellings = []
    for column in columns:
        table.survey(_aggregates_for(table, column))
        odd, odd_count, plain_count, fraction = map(table.answer, _aggregates_for(table, column))
        shapes = {value: shape_of(value) if value.strip() else Shape.ABSENT for value in sorted(odd or ())}
        marks, formatted, strays = (
            [value for value in shapes if shapes[value] == shape]
            for shape in (Shape.ABSENT, Shape.FORMATTED, Shape.TEXT)
        )
        if Shape.CODE in shapes.values() or not (plain_count or formatted) or (_is_dated(column) and formatted):
            continue
        if strays:
            yield from _strays(table, column, strays, odd_count, plain_count, has_fractions=bool(fraction))
        elif marks or formatted or not shapes:
            notation = notation_of([*column.values, *formatted, *filter(None, [fraction])]) if formatted else None
            spellings.append(Spelling(column, marks, formatted, notation, bool(fraction)))
    yield from _spelled(table, spellings)


def _strays(
    table: Table, column: Column, strays: list[str], odd_count: int, plain_count: int, *, has_fractions: bool
) -> Iterator[Finding]:
    """A few words among numbers. Among whole numbers they are often codes, such as sizes or chromosomes."""
    has_number = any(re.search(r"(^|[\s<>~])\d[\d.]*($|\s)", value) or not value.isascii() for value in strays)
    is_rare = odd_count <= 2 and plain_count >= 20 and all(len(value) > 3 for value in strays)
    is_mostly_numbers = plain_count >= NUMERIC_SHARE * (plain_count + odd_count) and len(strays) <= MOST_STRAYS
    if is_mostly_numbers and (has_fractions or has_number or is_rare or _is_dated(column) or not table.delimiter):
        said = (
            f" is read as text because of {shown(strays[0])}{table.place_of(column, strays[0])}, which no option mends"
        )
        yield Finding("read-as-text", said, column=column.name)


def _spelled(table: Table, spellings: list[Spelling]) -> Iterator[Finding]:
    marks = sorted({mark for each in spellings for mark in each.marks})
    nulls = _null_option(table, marks, [each.column for each in spellings]) if marks else {}
    by_option = [each for each in spellings if each.notation and each.notation.has_options]
    notations = _notation_options(table, by_option) if by_option else {}
    for each in spellings:
        column, notation = each.column, each.notation
        examples = ", ".join(map(shown, each.formatted[:1] + each.marks[:2]))
        said = " is read as text" + (f" because of values like {examples}" if examples else "")
        said += " because of spaces around its values" * (not examples and any(v != v.strip() for v in column.values))
        said += ", since its first rows are empty" * (not examples and not column.values)
        if each.formatted and not notation:
            yield Finding("read-as-text", f"{said}, in several notations", column=column.name, use=NAMED)
            continue
        mends = [Mend(casts={column.name: _cast(table, each)})]
        if (nulls or not each.marks) and (not notation or (notations and each in by_option)) and examples:
            mends.insert(0, Mend((nulls if each.marks else {}) | (notations if notation else {})))
        if not examples and not table.call.conditions:
            mends.insert(0, table.retyped(column, _type_of(each)))
        # With its currency or per cent sign, or typed as JSON, it is what the file says until it is computed with.
        is_faithful = set(notation.marks) & set("$€£%") if notation else not examples and not table.delimiter
        use = NAMED if is_faithful else READ
        proviso = _proviso(table, notation, by_option if notations and each in by_option else []) if notation else ""
        # A statement that names the mark knows of it, and would fail once the column is numbers.
        known = tuple(literal(mark.lower()) for mark in each.marks if mark.strip() and not each.formatted)
        yield Finding("read-as-text", said, tuple(mends), column.name, use, proviso=proviso, heeded_by=known)


def _cast(table: Table, spelling: Spelling) -> str:
    column = spelling.column
    text = column.text if table.delimiter else f"({column.text} ->> '$')"
    for mark in spelling.marks:
        text = f"nullif({text}, {literal(mark)})"
    if spelling.notation:
        return f"{spelling.notation.sql(text)}::DOUBLE"
    return f"{text}::{_type_of(spelling)}"


def _type_of(spelling: Spelling) -> str:
    if _is_dated(spelling.column):
        return "DATE"
    if spelling.has_fractions:
        return "DOUBLE"
    return "HUGEINT" if any(len(value) > 17 for value in spelling.column.values) else "BIGINT"


def _null_option(table: Table, marks: list[str], numeric: list[Column]) -> dict[str, str]:
    """Empty where it would also empty true text, such as Namibia's NA among other countries."""
    if not table.delimiter:
        return {}
    words = [mark for mark in marks if mark.lower() in _WORDS]
    for column in (each for each in table.columns if each.type == "VARCHAR" and each not in numeric):
        is_codes = all(value.isalpha() and value.isupper() for value in column.values)
        has_short_codes = is_codes and any(len(value) != 3 for value in column.values)
        at_risk = words + ["NA"] * ("NA" in marks and has_short_codes)
        if at_risk and table.has(column, f"{VALUE} IN {list_of(at_risk)}"):
            return {}
    return {"nullstr": list_of([*marks, *table.nulls])}


def _proviso(table: Table, notation: Notation, read_alike: list[Spelling]) -> str:
    if notation.point == "," == table.delimiter:
        return "if the comma is a decimal point"  # and no list
    # `1,200` has a separator of thousands where commas part the fields, or where another column shows what it is.
    is_shown = any(each.notation and not each.notation.doubt for each in read_alike)
    if not notation.doubt or is_shown or (table.delimiter == "," and "," in notation.marks):
        return ""
    return f"if {shown(notation.doubt)} means {notation.value(notation.doubt):.15g}"


def _notation_options(table: Table, spellings: list[Spelling]) -> dict[str, str]:
    """Empty unless they suit every column: an option holds for the whole file."""
    columns = [each.column for each in spellings]
    others = [each for each in table.columns if each not in columns and each.values]
    # They would make numbers of other text, such as `1,2,3`.
    is_digits_and_marks = (
        re.fullmatch(r"[-\d]*[,.][-\d,.]*", "".join(each.values)) for each in others if each.type == "VARCHAR"
    )
    if not table.delimiter or any(is_digits_and_marks):
        return {}
    notations = [each.notation for each in spellings if each.notation]
    sure = [each for each in notations if not each.doubt or table.delimiter == ","] or notations
    points = {each.point for each in sure}
    with_points = [each for each in others if each.type == "DOUBLE"]
    if points == {"."}:
        return {"thousands": "','"}
    if points == {","} and all(map(_is_grouped_by_points, with_points)):
        has_groups = with_points or any("." in each.marks for each in sure)
        return {"decimal_separator": "','"} | ({"thousands": "'.'"} if has_groups else {})
    return {}


def _is_grouped_by_points(column: Column) -> bool:
    return all(re.fullmatch(_GROUPED_BY_POINTS, value) for value in column.values)


def _doubts(table: Table, column: Column) -> Iterator[Finding]:
    values, as_text = column.values, (table.retyped(column, "VARCHAR"),)
    if column.type == "BOOLEAN" and set(values) == {"F"} and not table.has(column, f"{VALUE} = 'T'"):
        said = " is read as BOOLEAN, and holds nothing but 'F'"
        yield Finding("doubtful-type", said, as_text, column.name, proviso="if that is a letter")
    elif column.type == "DOUBLE" and (code := _code_among(values)):
        said = f" is read as DOUBLE, with values like {shown(code)}"
        yield Finding("doubtful-type", said, as_text, column.name, proviso="if they are codes")
    elif column.type == "DOUBLE" and re.search(VERSION_NAME, column.name):
        if padded := next((value for value in values if re.fullmatch(r"\d+\.[1-9]0", value)), ""):
            said = f" is read as DOUBLE, which changes {shown(padded)} to {padded[:-1]}"
            yield Finding("doubtful-type", said, as_text, column.name, proviso="if they are versions")
    elif column.type == "DOUBLE" and table.delimiter == ";" and "decimal_separator" not in table.call.options:
        fractions = [each for each in table.columns if each.type == "DOUBLE"]
        example = next((value for value in values if "." in value), "")
        is_otherwise = f"contains({VALUE}, '.') AND NOT regexp_full_match({VALUE}, {literal(_GROUPED_BY_POINTS)})"
        if example and all(map(_is_grouped_by_points, fractions)) and not table.has(column, is_otherwise):
            said = f" is read with a decimal point, in values like {shown(example)}"
            mend = with_options(thousands="'.'", decimal_separator="','")
            yield Finding("doubtful-type", said, (mend,), column.name, proviso="if points part thousands")
    elif column.type == "VARCHAR" and (unit := _common_unit(values)):
        cast = f"replace({column.text}, {literal(unit)}, '')::DOUBLE"
        if not table.has(column, f"{VALUE} <> '' AND NOT ends_with({VALUE}, {literal(unit)})"):
            said = f" is read as text because of values like {shown(values[0])}"
            yield Finding("read-as-text", said, (Mend(casts={column.name: cast}),), column.name, NAMED)
    elif column.type == "VARCHAR" and (example := _among_amounts(values)):
        said = f" is read as text because of values like {shown(example)}, which no option mends"
        yield Finding("read-as-text", said, column=column.name, use=NAMED)


def _among_amounts(values: list[str]) -> str:
    """One such as `(300.00)`, `45.10-`, `$5K` or `300 m`, where all are amounts."""
    example = next((value for value in values[:10] if value.strip()[0] in "($€£0123456789"), "")
    if not example:
        return ""
    odd = [value for value in values if shape_of(value) == Shape.TEXT]
    return odd[0] if odd and all(re.fullmatch(_AMOUNT, value.strip()) for value in odd) else ""


def _code_among(values: list[str]) -> str:
    """Such as `12E3`. Programs that mean a power of ten write a point or a sign."""
    is_bare = all(value.replace("E", "").isdecimal() for value in values)
    return next((value for value in values if "E" in value), "") if is_bare else ""


def _common_unit(values: list[str]) -> str:
    first = re.fullmatch(_WITH_UNIT, values[0])
    is_common = first and all((each := re.fullmatch(_WITH_UNIT, value)) and each[1] == first[1] for value in values)
    return first[1] if first and is_common else ""
