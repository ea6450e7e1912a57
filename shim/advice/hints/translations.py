"""Write a call of another database's function in DuckDB's words, by the templates of `dialect_functions`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints.date_patterns import SQL_SERVER_STYLES, to_strftime
from shim.advice.hints.dialect_functions import TEMPLATES
from shim.sql.tokens import literal, unquote

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_SPELLINGS = {
    "year": "years yy yyyy",
    "quarter": "quarters q qq",
    "month": "months mm mon",
    "week": "weeks wk iw isoweek week(monday)",
    "day": "days dd d",
    "hour": "hours hh hh24",
    "minute": "minutes mi",
    "second": "seconds ss s",
    "millisecond": "milliseconds ms",
}
_UNIT_OF = {spelling: unit for unit, others in _SPELLINGS.items() for spelling in (unit, *others.split())}
_SIMPLE = r"""[\w.]+|'[^']*'|"[^"]*"|\w+\([^()]*\)|(?i:date|timestamp\w*) '[^']*'"""
_ZONE = r"'(UTC|GMT|\w+/[\w/-]+)'|[^'].*"

# What an argument's type must be. One that the engine cannot tell is empty, and may have a fraction.
TYPES = {
    "INTEGER": r"\w*INT(EGER)?",
    "DECIMAL": "DECIMAL.*|",
    "FRACTION": "DECIMAL.*|DOUBLE|FLOAT|",
    "MOMENT": "DATE|TIMESTAMP.*|VARCHAR",
    "TIMESTAMP": "TIMESTAMP",
    "TIMESTAMPTZ": "TIMESTAMP WITH TIME ZONE",
}


class Argument:
    """One argument of a call. A method for each kind writes it, and raises LookupError if it is of another kind."""

    def __init__(self, text: str, type_of: Callable[[str], str], provisos: list[str]) -> None:
        self.text = text
        self._type_of = type_of
        self._provisos = provisos

    def __format__(self, kind: str) -> str:
        if not kind:
            return self.text
        if kind.startswith("="):
            word = unquote(self.text).lower()
            _require(_UNIT_OF.get(word, word) in kind[1:].split("|"))
            return ""
        if kind in TYPES:
            _require(self._has_type(kind))
            return self.operand()
        if kind.startswith("as "):
            return self.operand() if self._has_type(kind[3:]) else f"{self._bracketed()}::{kind[3:]}"
        if kind.startswith("pattern "):
            return self._pattern(kind.split()[1:])
        return str(getattr(self, kind)())

    def _has_type(self, name: str) -> bool:
        return bool(re.fullmatch(TYPES.get(name, name), self._type_of(self.text)))

    def _matching(self, pattern: str) -> re.Match[str]:
        if found := re.fullmatch(pattern, self.text, re.IGNORECASE | re.DOTALL):
            return found
        raise LookupError(self.text)

    def _unless(self, pattern: str, proviso: str) -> None:
        if not re.fullmatch(pattern, self.text, re.IGNORECASE | re.DOTALL):
            self._provisos.append(proviso)

    def _pattern(self, notations: list[str]) -> str:
        """A date pattern, in the first of these notations that explains it."""
        typed = self._matching("'([^']+)'")[1]
        pattern = next(filter(None, (to_strftime(typed, notation) for notation in notations)), "")
        _require(bool(pattern))
        if re.search("(?<!FM)(Month|Day)", typed):
            self._provisos.append("names are not padded")
        return literal(pattern)

    def operand(self) -> str:
        """Fit to stand beside an operator, where a bare string would have no type."""
        if re.fullmatch(r"'\d{4}-\d\d-\d\d'", self.text):
            return f"DATE {self.text}"
        if re.fullmatch(r"'\d{4}-\d\d-\d\d[ T][\d:.]+'", self.text):
            return f"TIMESTAMP {self.text}"
        return self._bracketed()

    def _bracketed(self) -> str:
        if self.text.lower() == "'now'":
            return "(now() AT TIME ZONE 'UTC')"
        is_simple = re.fullmatch(_SIMPLE, self.text) or re.fullmatch(r"(?i)interval \S+ \w+", self.text)
        return self.text if is_simple else f"({self.text})"

    def keyword(self) -> str:
        """A unit of time, as INTERVAL takes it."""
        return _UNIT_OF[unquote(self.text).lower()].upper()

    def unit(self) -> str:
        """A unit of time, as date_trunc and date_part take it. Our milliseconds include the seconds."""
        _require(self.keyword() != "MILLISECOND")
        if self.keyword() == "WEEK":
            self._provisos.append("ISO weeks start on Monday")
        return literal(self.keyword().lower())

    def trunc_unit(self) -> str:
        """For TRUNC, 'D' and 'DAY' are the first day of the week in Oracle, and the day itself in Snowflake."""
        _require(self.text.lower() not in ("'d'", "'day'"))
        return self.unit()

    def boundary(self) -> str:
        """A unit whose boundaries every database puts in the same place."""
        _require(self.keyword() != "WEEK")
        return literal(self.keyword().lower())

    def fixed_unit(self) -> str:
        """A unit that always has the same length."""
        _require(self.keyword() not in ("YEAR", "QUARTER", "MONTH"))
        return literal(self.keyword().lower())

    def count(self) -> str:
        """The number in an INTERVAL."""
        if self.text.isdecimal():
            return self.text
        if self._has_type("FRACTION"):
            self._provisos.append("a fraction is cut off")
        return f"({self.text})"

    def zone(self) -> str:
        """The name of a time zone. The engine takes no offset there."""
        if self.text == "'+00:00'":
            return "'UTC'"
        self._matching(_ZONE)
        return self.operand()

    def source_zone(self) -> str:
        self._unless(r"'(UTC|GMT|\+00:00)'", "an hour that the clocks repeat or skip may be read otherwise")
        return self.zone()

    def offset(self) -> str:
        found = self._matching(r"'(?:UTC|GMT|\+?(-?\d\d?:\d\d))'")
        return literal(found[1] or "00:00")

    def integer_type(self) -> str:
        return self._matching(r"\w*int(eger)?")[0]

    def type(self) -> str:
        """As CONVERT takes it."""
        name = self._matching(
            r"(n?(var)?char|text|\w*int(eger)?|signed|decimal|numeric|float|real|date|time)\w*(\(.*\))?"
        )[0]
        self._unless(r"(?!decimal$|numeric$).*", "it keeps three places")
        self._unless(r"(?!.*char\(\d+\)).*", "it cuts nothing")
        return {"float": "DOUBLE", "signed": "BIGINT"}.get(name.lower(), name)

    def style(self) -> str:
        """The number of one of SQL Server's date styles, as a pattern."""
        return literal(SQL_SERVER_STYLES[self.text])

    def length(self) -> str:
        """That of a type of text."""
        return self._matching(r"n?(?:var)?char\s*(?:\((\d+)\))?")[1] or "30"

    def _number_pattern(self) -> re.Match[str]:
        """A number of places, as in MySQL; .NET's 'N2'; or a picture such as 'FM9,990.00' that pads with no zeros."""
        return self._matching(r"(?:'N)?(?P<places>\d)'?|'(FM)?(?P<sign>\$?)(?P<whole>(?!00)[9#,0]+)(?P<part>\.[09]+)?'")

    def places(self) -> str:
        found = self._number_pattern()
        return found["places"] or str(len(found["part"] or ".") - 1)

    def digits(self) -> str:
        """A pattern for numbers, as format takes it."""
        found = self._number_pattern()
        self._unless(r"\d|'N\d'|'FM\$?[9,]*0(\.0+)?'", "it pads nothing, and writes every zero")
        comma = "," if found["places"] or "," in found["whole"] else ""
        return f"'{found['sign'] or ''}{{:{comma}.{self.places()}f}}'"

    def percentage(self) -> str:
        return str(int(self._matching(r"[2-9]|\d\d")[0]) / 100)

    def positive(self) -> str:
        return self._matching(r"[1-9]\d*")[0]

    def negative(self) -> str:
        return self._matching(r"-[1-9]\d*")[0]

    def no_letters(self) -> str:
        return self._matching(r"'[\W\d_]*'")[0]

    def json_path(self) -> str:
        """PostgreSQL's '{a,0}' as a JSON pointer, in which a number is a key or a position, as it is there."""
        keys = self._matching(r"'\{([\w, ]+)\}'")[1]
        return literal("".join(f"/{key.strip()}" for key in keys.split(",")))


def _require(holds: bool) -> None:
    if not holds:
        raise LookupError


def filled(templates: list[str], arguments: list[str], type_of: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Each template that suits the arguments, filled in, with the ways in which its value can differ."""
    for template in templates:
        form, _, proviso = template.partition(" -- ")
        provisos = [proviso] if proviso else []
        try:
            expression = form.format(*(Argument(text, type_of, provisos) for text in arguments))
        except LookupError:
            continue
        if re.match(r"strptime\(.*%y", expression):
            provisos.append("years from 69 on are 19xx")
        yield expression, "; ".join(dict.fromkeys(provisos))


def translations(name: str, arguments: list[str], type_of: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """The same for a call of this function."""
    if name.startswith("try_") and (name, len(arguments)) not in TEMPLATES:
        for expression, proviso in translations(name.removeprefix("try_"), arguments, type_of):
            yield f"TRY({expression})", proviso
    yield from filled(TEMPLATES.get((name, len(arguments)), []), arguments, type_of)
    if name in _VARIADIC and arguments:
        yield from filled(list(_VARIADIC[name](arguments)), arguments, type_of)


# Each of the functions below makes templates for a call that takes any number of arguments.


def _verbatim(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _decode(arguments: list[str]) -> Iterator[str]:
    branches = []
    for at in range(1, len(arguments) - 1, 2):
        # DECODE matches NULL with NULL.
        equals = "=" if re.fullmatch(r"[\d.]+|'[^']*'", arguments[at]) else "IS NOT DISTINCT FROM"
        branches.append(f"WHEN {{0:operand}} {equals} {{{at}:operand}} THEN {{{at + 1}}}")
    if len(arguments) % 2 == 0:
        branches.append(f"ELSE {{{len(arguments) - 1}}}")
    yield f"CASE {' '.join(branches)} END"


def _multi_if(arguments: list[str]) -> Iterator[str]:
    branches = [f"WHEN {{{at}}} THEN {{{at + 1}}}" for at in range(0, len(arguments) - 1, 2)]
    yield f"CASE {' '.join(branches)} ELSE {{{len(arguments) - 1}}} END"


def _field(arguments: list[str]) -> Iterator[str]:
    yield f"coalesce(list_position([{_verbatim(', '.join(arguments[1:]))}], {{0}}), 0) -- case matters"


def _count_distinct(arguments: list[str]) -> Iterator[str]:
    if len(arguments) > 1 and (first := re.match(r"(?is)distinct\s+(.+)", arguments[0])):
        values = list(map(_verbatim, [first[1], *arguments[1:]]))
        present = " AND ".join(f"{value} IS NOT NULL" for value in values)
        yield f"count(DISTINCT ({', '.join(values)})) FILTER ({present})"


def _group_concat(arguments: list[str]) -> Iterator[str]:
    if parts := re.fullmatch(r"(?is)([^,]+?)(\s+order\s+by\s.+?)?\s+separator\s+('.*')", ", ".join(arguments)):
        yield _verbatim(f"string_agg({parts[1]}, {parts[3]}{parts[2] or ''})")


def _named_struct(arguments: list[str]) -> Iterator[str]:
    fields = [f"{{{at}}}: {{{at + 1}}}" for at in range(0, len(arguments), 2)]
    yield "{{" + ", ".join(fields) + "}}"


def _struct(arguments: list[str]) -> Iterator[str]:
    fields = [re.sub(r"(?is)(.+)\s+as\s+(\w+)$", r"\2 := \1", each) for each in arguments]
    yield _verbatim(f"struct_pack({', '.join(fields)})")


def _json_path(arrow: str, arguments: list[str]) -> Iterator[str]:
    keys = arguments[1:]
    if keys and all(re.fullmatch(r"'[\w -]+'", key) for key in keys):
        yield f"({{0:operand}} {arrow} '/{'/'.join(map(unquote, keys))}')"


def _sqlite_moment(form: str, arguments: list[str]) -> Iterator[str]:
    moment = "{0:operand}" if arguments[0].lower() == "'now'" else "{0:as TIMESTAMP}"
    proviso, is_first_of_month = "", False
    for modifier in map(str.lower, arguments[1:]):
        if shift := re.fullmatch(r"'([-+]?)(\d+) (year|month|day|hour|minute|second)s?'", modifier):
            moment += f" {shift[1] or '+'} INTERVAL {shift[2]} {shift[3].upper()}"
            if shift[3] not in ("year", "month"):
                is_first_of_month = False
            elif not is_first_of_month:
                proviso = " -- a day past the month's end becomes its last day, where SQLite runs over"
        elif start := re.fullmatch(r"'start of (year|month|day)'", modifier):
            moment = f"date_trunc('{start[1]}', {moment})"
            is_first_of_month = start[1] != "day"
        elif modifier == "'unixepoch'":
            moment = "make_timestamp({0:as BIGINT} * 1000000)"
        else:
            return
    yield form.format(moment) + proviso


_VARIADIC: dict[str, Callable[[list[str]], Iterator[str]]] = {
    "decode": _decode,
    "multiif": _multi_if,
    "field": _field,
    "count": _count_distinct,
    "group_concat": _group_concat,
    "named_struct": _named_struct,
    "struct": _struct,
    "json_extract_path": lambda arguments: _json_path("->", arguments),
    "json_extract_path_text": lambda arguments: _json_path("->>", arguments),
    "date": lambda arguments: _sqlite_moment("CAST({} AS DATE)", arguments),
    "datetime": lambda arguments: _sqlite_moment("date_trunc('second', {})", arguments),
}
