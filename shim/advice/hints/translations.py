"""Write a call of another database's function in DuckDB's words."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints.date_patterns import SQL_SERVER_STYLES, to_strftime
from shim.advice.hints.dialect_functions import RENAMED, TEMPLATES
from shim.sql.tokens import literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

_UNITS = {
    **{
        "year": "years yy yyyy",
        "quarter": "quarters q qq",
        "month": "months mm mon",
        "week": "weeks wk iw isoweek week(monday)",
    },
    **{
        "day": "days dd d",
        "hour": "hours hh hh24",
        "minute": "minutes mi",
        "second": "seconds ss s",
        "millisecond": "milliseconds ms",
    },
}
_UNIT_OF = {spelling: unit for unit, others in _UNITS.items() for spelling in (unit, *others.split())}
_TYPE = r"(?i)(n?(var)?char|text|\w*int(eger)?|signed|decimal|numeric|float|double|real|date(time)?|time)(\(.*\))?"
# Where a translation can differ from the original, by a pattern over its text.
_REMARKS = {
    r"'week'": "ISO weeks start on Monday",
    r"^json_type": "its names differ, as VARCHAR for string",
    r"^list_distinct": "in any order",
    r"^count\(DISTINCT \(": "rows with a NULL count too",
    r"(?i)(?<!\)) AS \w*int(eger)?\)$": "it rounds",
    r"(?i) AS \w*char ?\(\d+\)\)$": "it cuts nothing",
}
_SIMPLE = r"""[\w.]+|'[^']*'|"[^"]*"|\w+\([^()]*\)|(?i:date|timestamp) '[^']*'"""


def _matched(pattern: str, text: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text):
        return found
    raise LookupError(text)


def _number_format(text: str) -> str:
    found = _matched(r"'(?:N(\d)|(?:FM)?(\$?)([9#,0]*[90#])(?:\.([09]+))?)'", text)
    if (found[3] or "").startswith("00"):  # padded with zeros
        raise LookupError(text)
    comma = "," if found[1] or "," in found[3] else ""
    return f"'{found[2] or ''}{{:{comma}.{found[1] or len(found[4] or '')}f}}'"


class _Argument:
    """Raises LookupError for an argument that is not of the kind that the template wants."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __format__(self, change: str) -> str:
        text = self.text
        if change in ("u", "d", "k"):  # a unit of time: as a string, as that of a difference, or as a keyword
            unit = _UNIT_OF[unquote(text).lower()]
            if change == "d" and unit == "week":  # each database counts weeks in its own way
                raise LookupError(text)
            return unit.upper() if change == "k" else literal(unit)
        if change in ("f", "g"):  # a date pattern: of any dialect, or of any but MySQL
            return literal(to_strftime(text, may_be_mysql=change == "f"))
        if change == "t":  # a type
            if not re.fullmatch(_TYPE, text):
                raise LookupError(text)
            return "DOUBLE" if text.lower() == "float" else text
        if change == "N":  # a pattern for numbers
            return _number_format(text)
        if change == "0":  # a number of places
            return _matched(r"\d", text)[0]
        if change == "p":  # a percentage, as a share
            return str(int(_matched(r"[2-9]|\d\d", text)[0]) / 100)
        if change == "m":  # what may be a date, and no number
            return f"{_Argument(_matched(r'(?s)[^0-9].*', text)[0]):b}"
        if change == "i":  # the number in an INTERVAL
            return text if text.isdecimal() else f"({text})"
        if change == "n" and text.lower() == "'now'":
            return "now()"
        if change and re.fullmatch(r"'\d{4}-\d\d-\d\d'", text):  # an operand, which must not be a bare string
            return f"DATE {text}"
        return f"({text})" if change and not re.fullmatch(_SIMPLE, text) else text


def new_names(name: str, is_missing: bool) -> Iterator[str]:
    """Those of functions that take the same arguments."""
    plain = name.replace("jsonb", "json")
    if plain in RENAMED:
        yield RENAMED[plain]
    elif is_missing:
        yield from (each for each in (plain, re.sub("^array_", "list_", name)) if each != name)


def translations(name: str, arguments: list[str]) -> Iterator[str]:
    name, listed = name.replace("jsonb", "json"), ", ".join(arguments)
    if name.startswith("try_") and (name, len(arguments)) not in TEMPLATES:
        yield from (f"TRY({each})" for each in translations(name[4:], arguments))
    if name == "trunc" and arguments[-1:] and arguments[-1].lower() in ("'d'", "'day'"):
        return  # the first day of the week in Oracle, and the day itself in Snowflake
    for template in TEMPLATES.get((name, len(arguments)), []):
        try:
            yield template.format(*map(_Argument, arguments))
        except LookupError:
            continue
    if name == "decode" and len(arguments) > 2:
        yield _decode(*arguments)
    elif name == "substring_index" and len(arguments) == 3 and arguments[2] in ("1", "-1"):
        yield f"split_part({listed})"
    elif name == "substring_index" and len(arguments) == 3 and re.fullmatch(r"-?\d+", arguments[2]):
        kept = f"{arguments[2]}:" if arguments[2][0] == "-" else f":{arguments[2]}"
        yield f"array_to_string(string_split({arguments[0]}, {arguments[1]})[{kept}], {arguments[1]})"
    elif name == "count" and len(arguments) > 1 and listed[:9].lower() == "distinct ":
        yield f"count(DISTINCT ({listed[9:]}))"
    elif name == "convert" and len(arguments) == 3 and arguments[2] in SQL_SERVER_STYLES:
        yield _styled(*arguments)
    elif name == "multiif" and len(arguments) % 2:
        branches = " ".join(
            f"WHEN {test} THEN {result}" for test, result in zip(arguments[::2], arguments[1::2], strict=False)
        )
        yield f"CASE {branches} ELSE {arguments[-1]} END"
    elif name == "field" and len(arguments) > 1:
        yield f"coalesce(list_position([{', '.join(arguments[1:])}], {arguments[0]}), 0)"
    elif name == "sha2" and arguments[1:] == ["256"]:
        yield f"sha256({arguments[0]})"
    elif name == "datename" and len(arguments) == 2 and arguments[0].lower() in ("month", "weekday", "dw"):
        yield f"{'month' if arguments[0].lower() == 'month' else 'day'}name({arguments[1]})"
    elif name == "datepart" and len(arguments) == 2 and arguments[0].lower() in ("weekday", "dw"):
        yield f"(dayofweek({arguments[1]}) + 1)"
    elif name == "named_struct":
        yield "{" + ", ".join(map(": ".join, zip(arguments[::2], arguments[1::2], strict=False))) + "}"
    elif name == "struct":
        fields = (re.sub(r"(?is)(.+)\s+as\s+(\w+)$", r"\2 := \1", each) for each in arguments)
        yield f"struct_pack({', '.join(fields)})"
    elif name == "datetime" or (name == "date" and (len(arguments) > 1 or listed.lower() == "'now'")):
        yield from _sqlite_moment(name, *arguments or ["'now'"])
    elif name == "group_concat" and len(arguments) == 1:
        parts = re.fullmatch(r"(?is)(.+?)(\s+order\s+by\s.+?)?\s+separator\s+('.*')", arguments[0])
        yield from [f"string_agg({parts[1]}, {parts[3]}{parts[2] or ''})"] if parts else []


def remark_on(expression: str) -> str:
    return next((remark for pattern, remark in _REMARKS.items() if re.search(pattern, expression)), "")


def _decode(value: str, *pairs: str) -> str:
    # Oracle's DECODE matches NULL with NULL.
    equals = {key: "=" if re.fullmatch(r"[\d.]+|'[^']*'", key) else "IS NOT DISTINCT FROM" for key in pairs}
    tests = [f"{_Argument(value):b} {equals[key]} {_Argument(key):b}" for key in pairs[:-1:2]]
    branches = " ".join(f"WHEN {test} THEN {result}" for test, result in zip(tests, pairs[1::2], strict=False))
    return f"CASE {branches}{f' ELSE {pairs[-1]}' if len(pairs) % 2 else ''} END"


def _styled(target: str, value: str, style: str) -> str:
    pattern = literal(SQL_SERVER_STYLES[style])
    text = re.fullmatch(r"(?i)n?(?:var)?char\s*(?:\((\d+)\))?", target)
    if not text:
        return f"CAST(strptime({value}, {pattern}) AS {target})"
    return f"left(strftime({value}, {pattern}), {text[1]})" if text[1] else f"strftime({value}, {pattern})"


def _sqlite_moment(name: str, moment: str, *modifiers: str) -> Iterator[str]:
    expression = "current_localtimestamp()" if moment.lower() == "'now'" else f"CAST({moment} AS TIMESTAMP)"
    for modifier in map(str.lower, modifiers):
        if shift := re.fullmatch(r"'([-+]?)(\d+) (year|month|day|hour|minute|second)s?'", modifier):
            expression += f" {shift[1] or '+'} INTERVAL {shift[2]} {shift[3].upper()}"
        elif start := re.fullmatch(r"'start of (year|month|day)'", modifier):
            expression = f"date_trunc('{start[1]}', {expression})"
        elif modifier == "'unixepoch'":
            expression = f"make_timestamp({_Argument(moment):b}::BIGINT * 1000000)"
        else:
            return
    yield f"CAST({expression} AS DATE)" if name == "date" else f"({expression})" if modifiers else expression
