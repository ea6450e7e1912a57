"""Hints for the SQL of other databases, and of DuckDB 1.x."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.case import Case, Fix
from shim.advice.dialect_functions import RENAMED, remark_on, translations
from shim.engine.versions import TAKES_BACKTICKS
from shim.sql import identifier

if TYPE_CHECKING:
    from collections.abc import Iterator

_TERM = r"""((?:\w+\.)?(?:\w+|"_*"|'_*'))"""
# Only where these two terms are the operator's whole operands.
_OPERATION = rf"(?:\b(?:select|where|and|or|not|when|on|having)\b|[(,]) ?\K{_TERM}%s{_TERM}(?= ?(?:$|[\w),]))"
# Where LIMIT, which comes last, keeps the same rows as a filter that comes first.
_ONE_PLAIN_SELECT = r"^select (?!distinct|.*\b(?:union|except|intersect|minus)\b)[^()]*(?: from \(.*\)(?: \w+)?)?"
# A pattern over the code, what to write instead, and why. `{1}` is the first group.
SYNTAX = [
    (r"\blimit (\d+) ?, ?(\d+)", "LIMIT {2} OFFSET {1}", ""),
    (r"\bminus\b", "EXCEPT", ""),
    (r"\* except ?\(", "* EXCLUDE (", ""),
    (_OPERATION % " not (?:regexp|rlike) ", "NOT regexp_matches({1}, {2})", ""),
    (_OPERATION % " (?:regexp|rlike) ", "regexp_matches({1}, {2})", ""),
    (r"(?<![:\w])(\w+):(\w+(?:\.\w+)*)(?=::|\b)", "({1} ->> '$.{2}')", ""),
    (r"\bdiv\b", "//", "it rounds down only between integers"),
    (_OPERATION % " ?<=> ?", "{1} IS NOT DISTINCT FROM {2}", ""),
    (r"\bsafe_cast\b", "TRY_CAST", ""),
    (r"\b(?:sysdate|systimestamp)\b(?! ?\()", "current_localtimestamp()", ""),
    (_ONE_PLAIN_SELECT + r" \Kwhere rownum ?<= ?(\d+) ?$", "LIMIT {1}", ""),
    (r"\binsert ignore\b", "INSERT OR IGNORE", ""),
    (r"^replace into\b", "INSERT OR REPLACE INTO", "columns left out keep their values"),
    (r"^show (?:full )?(?:columns|fields) (?:from|in)\b", "DESCRIBE", ""),
    (r"^show create table (\w+)", "SELECT sql FROM duckdb_tables() WHERE table_name = '{1}'", ""),
    (r"^select (.+?) into ((?:\w+\.)?\w+) from\b", "CREATE TABLE {2} AS SELECT {1} FROM", ""),
    (r"\blateral view explode ?\(([\w.]+)\) (\w+) as (\w+)", ", unnest({1}) AS {2}({3})", ""),
    (r"\[(?:safe_)?offset ?\((\d+)\)\]", "[{1} + 1]", "lists start at 1"),
    (r"\[(?:safe_)?ordinal ?\((\d+)\)\]", "[{1}]", ""),
    (r"\bn?varchar ?\(max\)", "VARCHAR", ""),
    (r" ?\bwith ?\(nolock\)", "", ""),
    (r" engine ?= ?\w+", "", ""),
    (r"\bgroup by ([\w., ]+?) with rollup\b", "GROUP BY ROLLUP ({1})", ""),
    (r"\b(?:from|join) \K([\w.~-]*[/-][\w./*-]+\.(?:csv|tsv|parquet|jsonl?|ndjson))\b", "'{1}'", "a path is a string"),
    (r"\b(\w+) ?\( ?\K\w+ ?:= ?", "", "this function takes no named arguments"),
]
TYPES = {
    **dict.fromkeys(
        ("varchar2", "nvarchar2", "clob", "ntext", "longtext", "mediumtext", "tinytext", "citext"), "VARCHAR"
    ),
    **dict.fromkeys(("datetime2", "smalldatetime", "timestamp_ntz"), "TIMESTAMP"),
    **dict.fromkeys(("timestamp_tz", "timestamp_ltz", "datetimeoffset"), "TIMESTAMPTZ"),
    **dict.fromkeys(("bytes", "longblob", "raw"), "BLOB"),
    **{"number": "DECIMAL", "float64": "DOUBLE", "binary_double": "DOUBLE", "jsonb": "JSON", "unsigned": "UBIGINT"},
    **{"money": "DECIMAL(19,4)", "uniqueidentifier": "UUID", "mediumint": "INTEGER"},
}
_SEQUENCE = "there is no {0}: run CREATE SEQUENCE ids, and give the column INTEGER DEFAULT nextval('ids')"


def other_quotes(case: Case) -> Iterator[Fix]:
    ticked = [at for at, token in enumerate(case.tokens) if len(token.text) > 2 and token.text[0] == "`"]
    for at in ticked:
        if re.fullmatch(r"`\w+(\.\w+)+`", case.tokens[at].text):  # BigQuery quotes a whole path
            yield case.replace_tokens(at, at, case.tokens[at].text[1:-1])
    if ticked and not TAKES_BACKTICKS:
        spans = [(case.tokens[at].start, case.tokens[at].end) for at in ticked]
        yield _requoted(case, spans, "use double quotes instead of backticks")
    if case.failure.kind in ("Parser", "Binder", "Catalog"):
        names = re.finditer(r"""(?<![\w)\]"'])\[[^\W\d][^\[\]',]*\]""", case.code)
        spans = [name.span() for name in names]
        is_at_fault = any(start <= (case.failure.position or 0) <= end for start, end in spans)
        if spans and (case.failure.kind == "Parser" or is_at_fault or "[]" in case.message):
            yield _requoted(case, spans, "use double quotes instead of [brackets], which make a list")
    if case.failure.kind == "Parser" and "\\'" in case.text:
        at = case.text.index("\\'")
        yield Fix("use '' instead of \\' (inside a string)", case.text.replace("\\'", "''"), at, at)


def _requoted(case: Case, spans: list[tuple[int, int]], hint: str) -> Fix:
    text = case.text
    for start, end in reversed(spans):
        text = text[:start] + identifier(text[start + 1 : end - 1]) + text[end:]
    return Fix(hint, text, spans[0][0], spans[0][0])


def top(case: Case) -> Iterator[Fix]:
    found = re.search(
        r"(?i)\bselect\s+(?:distinct\s+)?(top\s*\(?\s*(\d+)\s*\)?)(\s+percent\b|\s+with\s+ties\b)?", case.code
    )
    if found and not found[3] and not {"union", "except", "intersect"} & {token.word for token in case.tokens}:
        index = next(at for at, token in enumerate(case.tokens) if token.start == found.start())
        end = case.tokens[case.query_around(index)[-1]].end
        text = f"{case.text[: found.start(1)]}{case.text[found.end(1) : end]} LIMIT {found[2]}{case.text[end:]}"
        yield Fix(
            f"use LIMIT {found[2]} at the end instead of {found[1].strip()}", text, found.start(1), found.start(1)
        )


def function(case: Case) -> Iterator[Fix]:
    for call in case.calls():
        for expression in translations(call.name, call.arguments):
            yield case.replace(call.start, call.end, expression, remark_on(expression))
        if call.name in RENAMED:
            index = next(at for at, token in enumerate(case.tokens) if token.start == call.start)
            fix = case.replace_tokens(index, index, RENAMED[call.name])
            yield fix._replace(hint=f"use {RENAMED[call.name]}() instead of {case.tokens[index].text}()")
    ordered = re.search(r"(?is)\b(?:listagg|string_agg)\s*\(([^()]*)\)\s*within\s+group\s*\(([^()]*)\)", case.code)
    if ordered:
        arguments, order = (case.text[slice(*ordered.span(group))] for group in (1, 2))
        separator = "" if "," in ordered[1] else ", ''"
        yield case.replace(*ordered.span(), f"string_agg({arguments}{separator} {order})")


def syntax(case: Case) -> Iterator[Fix]:
    counter = re.search(r"(?i)\bauto_?increment\b|\b(?:big)?serial\b|\bidentity\b", case.code)
    if counter and case.word(0) == "create" and counter[0].lower() in case.message.lower():
        yield Fix(_SEQUENCE.format(counter[0].upper()))
    for pattern, template, why in SYNTAX:
        # As in Perl, what stands before \K must match but is not replaced.
        context, _, body = pattern.replace(" ?", r"\s*").replace(" ", r"\s+").rpartition(r"\K")
        if found := re.search(f"(?is){context}(?P<old>{body})", case.code):
            groups = [
                case.text[slice(*found.span(at))] for at in range(found.re.groupindex["old"], found.re.groups + 1)
            ]
            start, end = found.span("old")
            if case.failure.position is None or start - 30 <= case.failure.position <= end + 30:
                yield case.replace(start + len(groups[0]) - len(groups[0].lstrip()), end, template.format(*groups), why)


def type_name(case: Case) -> Iterator[Fix]:
    said = case.says(r"Type with name (\w+) does not exist")
    if said and said[1].lower() in TYPES and (index := case.find(said[1])) is not None:
        # Oracle's bare NUMBER has any scale, and our bare DECIMAL has three places.
        is_bare_number = said[1].lower() == "number" and case.word(index + 1) != "("
        yield case.replace_tokens(index, index, "DOUBLE" if is_bare_number else TYPES[said[1].lower()])


def arrow_lambda(case: Case) -> Iterator[Fix]:
    if not case.says("lambda arrow"):
        return
    text = case.text
    hints: list[str] = []
    for arrow in reversed(list(re.finditer(r"(?<=,)\s*((\w+)\s*->|\(([\w\s,]+)\)\s*->)(?!>|\s*')", case.code))):
        new = f"lambda {arrow[2] or arrow[3].strip()}:"
        hints.insert(0, case.replace(*arrow.span(1), new).hint)
        text = text[: arrow.start(1)] + new + text[arrow.end(1) :]
    if hints:
        yield Fix("; ".join(dict.fromkeys(hints)), text)
