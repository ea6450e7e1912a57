"""Tell numbers that were read as text from real text, and find how to read them."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from shim.sql.tokens import literal
from shim.values.missing import MISSING_MARKS

CURRENCIES = "$€£¥₹₩"
_SPACES = " \xa0\u202f"
# Other ways to write a negative number, with SQL that brings its sign to the front. A bare (1) marks a footnote.
_NEGATIVES = {
    r"−(.+)": "replace({}, '−', '-')",
    r"\((..+)\)": "translate({}, '()', '-')",
    r"(.*[.,]\d+)-": "regexp_replace({}, '(.+)-$', '-\\1')",
}


def _written_with(point: str, group: str) -> str:
    digits = rf"(\d+|[1-9]\d{{0,2}}([{group}{_SPACES}']\d{{3}})+)([{point}]\d+)?"
    return f"([-+]?[{CURRENCIES}][{_SPACES}]?|[{CURRENCIES}]-){digits}|[-+]?{digits}([{_SPACES}]?[%{CURRENCIES}])?"


class Shape(Enum):
    """The first whose pattern fits is a value's shape."""

    ABSENT = "(?i)" + "|".join(map(re.escape, MISSING_MARKS))
    # Postcodes and account numbers, which DuckDB keeps as text on purpose; telephone numbers; IP addresses.
    CODE = rf"0\d+|\d+([{_SPACES}]\d{{3}}){{2,}}|\d+(\.\d+){{3}}"
    PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))"
    FORMATTED = f"{_written_with('.', ',')}|{_written_with(',', '.')}"
    TEXT = r"(?s).*"


def shape_of(value: str) -> Shape:
    value = value.strip()
    if (signed := _with_sign_first(value)) != value:
        return Shape.FORMATTED if shape_of(signed) in (Shape.PLAIN, Shape.FORMATTED) else Shape.TEXT
    # No code or formatted number starts with a letter, and their patterns are slow to compile.
    shapes = (Shape.ABSENT, Shape.PLAIN, Shape.TEXT) if value[:1].isalpha() else Shape
    return next(shape for shape in shapes if re.fullmatch(shape.value, value, re.ASCII))


def _negative_form(value: str) -> re.Match[str] | None:
    may_be_one = value.startswith(("−", "(")) or value.endswith("-")
    return next(filter(None, (re.fullmatch(form, value) for form in _NEGATIVES)), None) if may_be_one else None


def _with_sign_first(value: str) -> str:
    form = _negative_form(value)
    return f"-{form[1]}" if form else value


class Notation(NamedTuple):
    """How one column writes its numbers."""

    point: str
    marks: str  # to be dropped: separators of thousands, currencies, per cent
    doubt: str  # a value such as 1,200 or 1.200 €, if nothing shows what its comma or point is
    negative: str = ""  # a value such as (50), whose sign is not a hyphen in front

    def sql(self, column: str) -> str:
        """The column's text, in a form that casts to a number."""
        if form := _negative_form(self.negative):
            column = _NEGATIVES[form.re.pattern].format(column)
        if len(self.marks) > 1:
            column = f"regexp_replace({column}, {literal(f'[{self.marks}]')}, '', 'g')"
        elif self.marks:
            column = f"replace({column}, {literal(self.marks)}, '')"
        return f"replace({column}, ',', '.')" if self.point == "," else column

    @property
    def has_options(self) -> bool:
        """Whether the CSV reader can be told of it."""
        return set(self.marks) <= set(",.") and not self.negative

    def reads(self, value: str) -> bool:
        return bool(re.fullmatch(Shape.PLAIN.value, self._cleaned(value), re.ASCII))

    def value(self, text: str) -> float:
        return float(self._cleaned(text))

    @property
    def assumption(self) -> str:
        shown = self.doubt or self.negative
        return shown and f"{literal(shown)} is read as {self.value(shown):.15g}"

    def _cleaned(self, value: str) -> str:
        if self.negative.startswith("("):
            value = value.replace("(", "-").replace(")", "")
        elif self.negative:
            value = _with_sign_first(value.strip())
        return "".join(character for character in value if character not in self.marks).replace(self.point, ".").strip()


def _is_formatted_with_a_mark(value: str) -> bool:
    return shape_of(value) == Shape.FORMATTED and ("," in value or "." in value)


def notation_of(values: list[str]) -> Notation | None:
    """None where no one notation gives every number its value, and turns nothing else into a number."""
    distinct = list(dict.fromkeys(value.strip() for value in values))
    numbers = [value for value in distinct if shape_of(value) in (Shape.PLAIN, Shape.FORMATTED, Shape.CODE)]
    negatives = {form.re.pattern: form[0] for form in map(_negative_form, reversed(numbers)) if form}
    negative = next(iter(negatives.values()), "")
    if negative.startswith("("):
        numbers += [value for value in distinct if re.fullmatch(r"\(\d\)", value)]
        if all(re.fullmatch(r"\(\d+\)", value) for value in numbers):
            return None  # years, or area codes
    strays = set(distinct) - set(numbers)
    numbers = [re.sub(r"^\((\d)\)$", r"-\1", _with_sign_first(value)) for value in numbers]

    def all_fit(pattern: str) -> bool:
        return all(re.fullmatch(pattern, value, re.ASCII) for value in numbers)

    has_comma = all_fit(_written_with(",", "."))
    if all_fit(f"{Shape.PLAIN.value}|{_written_with('.', ',')}"):
        point, doubt = ".", next(filter(_is_formatted_with_a_mark, numbers), "") if has_comma else ""
    elif has_comma:
        point, doubt = ",", ""
    else:
        return None
    marks = set("".join(numbers)) & set(f",.'%{CURRENCIES}{_SPACES}") - {point}
    if len(marks & set(f"%{CURRENCIES}")) > 1 or ("%" in marks and not all("%" in value for value in numbers)):
        return None  # they are in different units
    notation = Notation(point, "".join(sorted(marks)), doubt, negative)
    return None if len(negatives) > 1 or any(map(notation.reads, strays)) else notation
