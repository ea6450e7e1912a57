"""The functions of PostgreSQL, MySQL, SQLite, SQL Server, Oracle, BigQuery, Snowflake and Spark, in DuckDB's words."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.date_patterns import to_strftime
from shim.sql import literal, unquote

if TYPE_CHECKING:
    from collections.abc import Iterator

_RENAMED_FROM = {
    "coalesce": "nvl isnull",
    "if": "iif iff",
    "random": "rand",
    "uuid": "newid uuid_generate_v4 generate_uuid uuid_string",
    "unnest": "explode",
    "len": "size array_size cardinality",
    "trim": "btrim",
    "trunc": "truncate",
    "count": "count_big",
    "stddev_samp": "stdev",
    "stddev_pop": "stdevp std",
    "quantile_cont": "percentile",
    "approx_quantile": "percentile_approx approx_percentile",
    "approx_count_distinct": "approx_distinct",
    "regexp_matches": "regexp_like regexp_contains rlike",
    "json_extract_string": "get_json_object json_extract_scalar",
    "json": "parse_json",
    "json_object": "json_build_object jsonb_build_object object_construct",
    "json_array": "json_build_array",
    "json_group_array": "json_agg jsonb_agg json_arrayagg",
    "json_array_length": "jsonb_array_length",
    "list_value": "array_construct",
    "generate_series": "generate_array",
    "to_timestamp": "from_unixtime timestamp_seconds",
    "epoch_ms": "timestamp_millis unix_millis",
    "epoch": "unix_seconds",
    "current_localtimestamp": "getdate sysdate sysdatetime current_datetime",
    "today": "curdate",
    "make_date": "datefromparts date_from_parts",
    "last_day": "eomonth",
    "repeat": "replicate",
    "bool_or": "logical_or boolor_agg",
    "bool_and": "logical_and booland_agg every",
    "starts_with": "startswith",
    "ends_with": "endswith",
}
RENAMED = {name: ours for ours, names in _RENAMED_FROM.items() for name in names.split()}

# "names/number of arguments" -> templates, of which the engine will accept at most one. A letter after the argument's
# number says how it is changed: see `_Argument`.
_TEMPLATES = {
    "nvl2/3": ["CASE WHEN {0} IS NOT NULL THEN {1} ELSE {2} END"],
    "isnull/1": ["({0:b} IS NULL)"],
    "zeroifnull/1": ["coalesce({0}, 0)"],
    "nullifzero/1": ["nullif({0}, 0)"],
    "safe_divide try_divide/2": ["({0:b} / nullif({1}, 0))"],
    "div0/2": ["if({1} = 0, 0, {0:b} / {1:b})"],
    "total/1": ["coalesce(sum({0}), 0)"],
    "collect_list/1": ["list({0}) FILTER ({0:b} IS NOT NULL)"],
    "collect_set/1": ["list(DISTINCT {0}) FILTER ({0:b} IS NOT NULL)"],
    "sort_array/1": ["list_sort({0}, 'ASC', 'NULLS FIRST')"],
    "regexp_substr/2": ["nullif(regexp_extract({0}, {1}), '')"],
    "to_number to_double/1": ["CAST({0} AS DOUBLE)"],
    "try_to_number try_to_double/1": ["TRY_CAST({0} AS DOUBLE)"],
    "to_char to_varchar/1": ["CAST({0} AS VARCHAR)"],
    "convert/2": ["CAST({1} AS {0:t})", "CAST({0} AS {1:t})"],
    "try_convert/2": ["TRY_CAST({1} AS {0:t})"],
    "charindex locate/2": ["strpos({1}, {0})"],
    "initcap/1": ["array_to_string([upper(w[1]) || lower(w[2:]) FOR w IN split({0}, ' ')], ' ')"],
    "space/1": ["repeat(' ', {0})"],
    "json_unquote/1": ["({0:b} ->> '$')"],
    "to_char to_varchar/2": ["strftime({0}, {1:g})", "strftime(CAST({0} AS TIMESTAMP), {1:g})"],
    "date_format format/2": ["strftime({0}, {1:f})", "strftime(CAST({0} AS TIMESTAMP), {1:f})"],
    "format_date format_timestamp format_datetime/2": ["strftime({1}, {0:g})"],
    "to_date/1": ["CAST({0} AS DATE)"],
    "try_to_date/1": ["TRY_CAST({0} AS DATE)"],
    "to_date/2": ["strptime({0}, {1:g})::DATE"],
    "to_timestamp/2": ["strptime({0}, {1:g})"],
    "str_to_date/2": ["strptime({0}, {1:f})"],
    "parse_date/2": ["strptime({1}, {0:g})::DATE"],
    "parse_timestamp parse_datetime/2": ["strptime({1}, {0:g})"],
    "from_unixtime/2": ["strftime(to_timestamp({0}), {1:f})"],
    "unix_timestamp unixepoch/0": ["floor(epoch(now()))::BIGINT"],
    "unix_timestamp unixepoch/1": ["floor(epoch({0}))::BIGINT"],
    "julianday/1": ["(julian({0:n}::TIMESTAMP) - 0.5)"],
    "dateadd timestampadd date_add timeadd/3": ["({2:b} + INTERVAL {1:i} {0:k})"],
    "date_sub subdate timestamp_sub datetime_sub/2": ["({0:b} - {1})"],
    "adddate timestamp_add datetime_add/2": ["({0:b} + {1})"],
    "add_months/2": ["({0:b} + INTERVAL {1:i} MONTH)"],
    "datediff date_diff/2": ["date_diff('day', {1}, {0})"],
    "datediff date_diff/3": ["date_diff({0:d}, {1}, {2})", "date_diff({2:d}, {1}, {0})"],
    "timestampdiff/3": ["date_sub({0:u}, {1}, {2})"],
    "timestamp_diff/3": ["date_sub({2:u}, {1}, {0})"],
    "datetime_diff/3": ["date_diff({2:d}, {1}, {0})"],
    "date_trunc datetrunc timestamp_trunc datetime_trunc trunc/2": ["date_trunc({1:u}, {0})", "date_trunc({0:u}, {1})"],
    "datepart date_part/2": ["date_part({0:u}, {1})"],
}
TEMPLATES = {
    (name, int(key.rpartition("/")[2])): templates
    for key, templates in _TEMPLATES.items()
    for name in key.rpartition("/")[0].split()
}
_UNITS = {
    **{"year": "years yy yyyy", "quarter": "quarters q qq", "month": "months mm mon", "week": "weeks wk iw"},
    **{"day": "days dd d", "hour": "hours hh hh24", "minute": "minutes mi", "second": "seconds ss"},
}
_UNIT_OF = {spelling: unit for unit, others in _UNITS.items() for spelling in (unit, *others.split())}
_TYPE = r"(?i)(n?(var)?char|text|\w*int(eger)?|signed|decimal|numeric|float|double|real|date(time)?|time)(\(.*\))?"
# Where a translation can differ from the original, by a pattern over its text.
_REMARKS = {
    r"'week'": "ISO weeks start on Monday",
    r"(?i) AS \w*int(eger)?\)$": "it rounds",
    r"(?i) AS \w*char ?\(\d+\)\)$": "it cuts nothing",
}
_SIMPLE = r"""[\w.]+|'[^']*'|"[^"]*"|\w+\([^()]*\)|(?i:date|timestamp) '[^']*'"""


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
        if change == "i":  # the number in an INTERVAL
            return text if text.isdecimal() else f"({text})"
        if change == "n" and text.lower() == "'now'":
            return "now()"
        if change and re.fullmatch(r"'\d{4}-\d\d-\d\d'", text):  # an operand, which must not be a bare string
            return f"DATE {text}"
        return f"({text})" if change and not re.fullmatch(_SIMPLE, text) else text


def translations(name: str, arguments: list[str]) -> Iterator[str]:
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
        yield f"split_part({', '.join(arguments)})"
    elif name in ("date", "datetime") and arguments:
        yield from _sqlite_moment(name, *arguments)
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
