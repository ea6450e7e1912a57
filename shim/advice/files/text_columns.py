"""Numbers that are read as text: because of a mark for a missing value, their notation, a unit or a stray word."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.misread import Misread, example
from shim.data.files.read import ReadFix, list_of
from shim.data.files.table import VALUE
from shim.sql.tokens import literal
from shim.values.missing import is_missing, is_missing_sql
from shim.values.numbers import CURRENCIES, Notation, Shape, notation_of, shape_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.table import Column, Table

KIND = "read-as-text"
MOST_ODD_VALUES = 40
MOST_STRAYS = 3
NUMERIC_SHARE = 0.8
GROUPED_BY_POINTS = r"0|-?[1-9]\d{0,2}(\.\d{3})*"
_PLAIN = r" *(-?(0|[1-9]\d*)(\.\d*)?|-?\.\d+|\+\d{1,6}(\.\d*)?)([eE][-+]?\d+)? *"  # a longer + is a telephone's
_FRACTION = r" *-?\d*(\.\d+([eE][-+]?\d+)?|\d[eE][-+]?\d+) *"
_NO_LETTER = r"[\x00-@\[-`{-\xbf\x{2000}-\x{2bff}\x{3000}]"  # the engine takes 10 ms to compile the exact class
_NO_WORD = rf"{_NO_LETTER}*\d{_NO_LETTER}*"
_NUMBER_STARTS, _SIGNS = f"-+(.0123456789{CURRENCIES}", f"%{CURRENCIES}"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_WITH_UNIT = r"-?\d+(?:\.\d+)?( [^\W\d]{1,4}|kg|km|cm|mm|ms|°[CF])"
_WORDS = ("none", "nil", "-", "--", "?", ".", "..")  # marks for a missing number that can be text in their own right


class Spelling(NamedTuple):
    """What keeps a column from being numbers."""

    column: Column
    marks: list[str]  # for a missing value
    formatted: list[str]
    notation: Notation | None
    has_fractions: bool


def _looks_numeric(column: Column) -> bool:
    """By its first rows. Most columns of text show what they are at once."""
    if not any(value.strip()[0] in _NUMBER_STARTS or is_missing(value) for value in column.values[:5]):
        return False
    shapes = [shape_of(value) for value in set(column.values)]
    return Shape.CODE not in shapes and shapes.count(Shape.TEXT) <= MOST_STRAYS


def _is_dated(column: Column) -> bool:
    return bool(re.match(_ISO_DATE, next((value for value in column.values if not is_missing(value)), "")))


def _texts(table: Table) -> list[Column]:
    as_text = "VARCHAR" if table.delimiter else "JSON"  # where a JSON file has strings, it means strings
    return [each for each in table.used if each.type == as_text and not each.is_nested and table.is_guessed(each)]


def _candidates(table: Table) -> list[Column]:
    return [each for each in _texts(table) if not each.values or _is_dated(each) or _looks_numeric(each)]


def _aggregates_for(table: Table, column: Column) -> list[str]:
    """Words and other notations are drawn apart, so that a rare mark is not lost among many numbers."""
    text = column.text
    is_plain = f"regexp_full_match({text}, {literal(_ISO_DATE if _is_dated(column) else _PLAIN)})"
    is_wordless = f"regexp_full_match({text}, {literal(_NO_WORD)})"
    # 0 is a number, 1 one in another notation, and 2 a word.
    is_null = f"{text} IS NULL OR {text} IN {list_of(table.nulls)}"
    sort = f"CASE WHEN {is_null} THEN NULL WHEN {is_plain} THEN 0 WHEN {is_wordless} THEN 1 ELSE 2 END"
    return [
        f"approx_top_k({text}, {MOST_ODD_VALUES}) FILTER ({sort} = 2)",
        f"approx_top_k({text}, {MOST_ODD_VALUES}) FILTER ({sort} = 1)",
        f"count(*) FILTER ({sort} = 2)",
        f"count(*) FILTER ({sort} < 2)",
        column.where(f"contains({VALUE}, '.') AND regexp_full_match({VALUE}, {literal(_FRACTION)})"),
    ]


def aggregates(table: Table) -> list[str]:
    return [aggregate for column in _candidates(table) for aggregate in _aggregates_for(table, column)]


def misreads(table: Table) -> Iterator[Misread]:
    found = list(numbers_as_text(table, _candidates(table)))
    yield from found
    for column in _texts(table) if table.delimiter else ():
        if column.values and all(each.column != column.name for each in found):
            yield from _with_unit(table, column)
            yield from _marks_among_words(table, column)


def numbers_as_text(table: Table, columns: list[Column]) -> Iterator[Misread]:
    spellings = []
    for column in columns:
        table.survey(_aggregates_for(table, column))
        words, others, word_count, number_count, fraction = map(table.answer, _aggregates_for(table, column))
        odd = sorted([*(words or ()), *(others or ())])
        marks = [value for value in odd if is_missing(value)]
        formatted = [value for value in odd if shape_of(value) == Shape.FORMATTED]
        strays = [value for value in odd if shape_of(value) == Shape.TEXT and value not in marks]
        if not number_count or Shape.CODE in map(shape_of, odd) or (_is_dated(column) and formatted):
            continue
        notation = notation_of([*column.values, *formatted, *filter(None, [fraction])]) if formatted else None
        spelling = Spelling(column, marks, formatted, notation, bool(fraction or formatted))
        wordless_strays = sum(map(column.values.count, set(strays).intersection(others or ())))
        if strays and number_count - wordless_strays >= NUMERIC_SHARE * (number_count + word_count):
            yield from _strays(table, spelling, strays, is_rare=word_count <= 2 and number_count >= 20)
        elif not strays and (marks or formatted or not odd):
            spellings.append(spelling)
    yield from _spelled(table, spellings)


def _strays(table: Table, spelling: Spelling, strays: list[str], *, is_rare: bool) -> Iterator[Misread]:
    """A few words among numbers. Among whole numbers they are often codes, such as sizes or chromosomes."""
    column = spelling.column
    has_number = any(re.search(r"(^|[\s<>~])\d[\d.]*($|\s)", value) or not value.isascii() for value in strays)
    is_no_code = spelling.has_fractions or has_number or (is_rare and all(len(value) > 3 for value in strays))
    has_times = _is_dated(column) and all(re.match(rf"{_ISO_DATE}[ T]\d", value) for value in strays)
    if not has_times and (len(strays) > MOST_STRAYS or not (is_no_code or _is_dated(column) or not table.delimiter)):
        return
    said = f"read as text because of {example(strays[0])}{table.place_of(column, strays[0])}"
    if has_times:
        nulls = _null_option(table, spelling.marks, [column]) if spelling.marks else {}
        yield Misread(KIND, said, (table.retyped(column, "TIMESTAMP").with_options(nulls),), column.name)
    elif all(example(value) == literal(value) and not re.search(r"\d", value) for value in strays):
        as_marks = next(_spelled(table, [spelling._replace(marks=[*spelling.marks, *strays])]))
        yield as_marks._replace(text=said, proviso=as_marks.proviso or "if that stands for a missing value")
    else:
        yield Misread(KIND, said, column=column.name)


def _spelled(table: Table, spellings: list[Spelling]) -> Iterator[Misread]:
    marks = sorted({mark for each in spellings for mark in each.marks})
    nulls = _null_option(table, marks, [each.column for each in spellings]) if marks else {}
    by_option = [each for each in spellings if each.notation and each.notation.has_options]
    notations = _notation_options(table, by_option) if by_option else {}
    for each in spellings:
        column, notation = each.column, each.notation
        examples = ", ".join(map(example, each.formatted[:1] + each.marks[:2]))
        said = f"read as text because of values like {examples}" if examples else _without_odd_values(column)
        if each.formatted and not notation:
            yield Misread(KIND, f"{said}, in several notations", column=column.name, needs_name=True)
            continue
        fixes = [ReadFix(casts={column.name: _cast(table, each)})]
        has_options = bool(notations) and each in by_option
        if examples and (nulls or not each.marks) and (has_options or not notation):
            fixes.insert(0, ReadFix((nulls if each.marks else {}) | (notations if notation else {})))
        elif not examples and not table.read.conditions:
            fixes.insert(0, table.retyped(column, _type_of(each)))
        # With its currency or per cent sign, or typed as JSON, it is what the file says until it is computed with.
        is_faithful = not set(notation.marks).isdisjoint(_SIGNS) if notation else not examples and not table.delimiter
        proviso = _proviso(table, notation, by_option if has_options else []) if notation else ""
        # A statement that names the mark knows of it, and would fail once the column is numbers.
        known = tuple(literal(mark.lower()) for mark in each.marks if mark.strip() and not each.formatted)
        yield Misread(KIND, said, tuple(fixes), column.name, proviso=proviso, heeded_by=known, needs_name=is_faithful)


def _without_odd_values(column: Column) -> str:
    if not column.values:
        return "read as text, since its first rows are empty"
    is_spaced = any(value != value.strip() for value in column.values)
    return "read as text because of spaces around its values" if is_spaced else "read as text"


def _cast(table: Table, spelling: Spelling) -> str:
    column = spelling.column
    text = column.text if table.delimiter else f"({column.text} ->> '$')"
    for mark in spelling.marks:
        text = f"nullif({text}, {literal(mark)})"
    return f"{spelling.notation.sql(text) if spelling.notation else text}::{_type_of(spelling)}"


def _type_of(spelling: Spelling) -> str:
    if _is_dated(spelling.column):
        return "DATE"
    if spelling.has_fractions or any("e" in value.lower() for value in spelling.column.values if value[0].isdigit()):
        return "DOUBLE"
    return "HUGEINT" if any(len(value) > 17 for value in spelling.column.values) else "BIGINT"


def _null_option(table: Table, marks: list[str], numeric: list[Column]) -> dict[str, str]:
    """Empty where it would also empty true text, such as Namibia's NA among other countries."""
    if not table.delimiter:
        return {}
    words = [mark for mark in marks if mark.lower() in _WORDS or not is_missing(mark)]
    for column in (each for each in table.columns if each.type == "VARCHAR" and each not in numeric):
        is_codes = all(value.isalpha() and value.isupper() for value in column.values)
        has_short_codes = is_codes and any(len(value) != 3 for value in column.values)
        at_risk = [*words, "NA"] if "NA" in marks and has_short_codes else words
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
    return f"if {example(notation.doubt)} means {notation.value(notation.doubt):.15g}"


def _notation_options(table: Table, spellings: list[Spelling]) -> dict[str, str]:
    """Empty unless they suit every column: an option holds for the whole file."""
    columns = [each.column for each in spellings]
    others = [each for each in table.columns if each not in columns and each.values]
    # They would make numbers of other text, such as `1,2,3`.
    texts = ("".join(each.values) for each in others if each.type == "VARCHAR")
    if not table.delimiter or any(re.fullmatch(r"[-\d]*[,.][-\d,.]*", text) for text in texts):
        return {}
    notations = [each.notation for each in spellings if each.notation]
    sure = [each for each in notations if not each.doubt or table.delimiter == ","] or notations
    points = {each.point for each in sure}
    with_points = [each for each in others if each.type == "DOUBLE"]
    if points == {"."}:
        return {"thousands": "','"}
    if points == {","} and all(map(is_grouped_by_points, with_points)):
        has_groups = with_points or any("." in each.marks for each in sure)
        return {"decimal_separator": "','"} | ({"thousands": "'.'"} if has_groups else {})
    return {}


def is_grouped_by_points(column: Column) -> bool:
    return all(re.fullmatch(GROUPED_BY_POINTS, value) for value in column.values)


def _with_unit(table: Table, column: Column) -> Iterator[Misread]:
    first = re.fullmatch(_WITH_UNIT, column.values[0])
    is_otherwise = first and f"{VALUE} <> '' AND TRY_CAST(replace({VALUE}, {literal(first[1])}, '') AS DOUBLE) IS NULL"
    if first and is_otherwise and not table.has(column, is_otherwise):
        fix = ReadFix(casts={column.name: f"replace({column.text}, {literal(first[1])}, '')::DOUBLE"})
        said = f"read as text because of values like {example(first[0])}"
        yield Misread(KIND, said, (fix,), column.name, needs_name=True)


def _marks_among_words(table: Table, column: Column) -> Iterator[Misread]:
    """In a column of text, a mark for a missing value only misleads a statement that looks for NULL."""
    if column.name.lower() not in table.extent.null_tested or "nullstr" in table.read.options:
        return
    marks = table.answer(f"list(DISTINCT {column.text}) FILTER ({column.text} <> '' AND {is_missing_sql(column.text)})")
    # A writer has one way to leave a value out, so beside empty fields a word means something.
    if marks and not table.has(column, f"{VALUE} = ''"):
        marks = sorted(marks)
        fix = ReadFix({"nullstr": list_of([*marks, ""])})
        known = tuple(literal(mark.lower()) for mark in marks)
        said = f"never NULL, but holds {example(marks[0])}"
        yield Misread(KIND, said, (fix,), column.name, proviso="if that stands for a missing value", heeded_by=known)
