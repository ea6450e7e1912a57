"""What a statement's own text reads from: tables, files and table functions."""

from __future__ import annotations

import os

from shim.sql.statement import RESHAPING_VERBS, Statement
from shim.sql.tokens import identifier, is_name, is_string, literal, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # The text, or the list of texts, that the engine gives for a constant. Empty for any other value.
    Evaluate = Callable[[str], list[str]]

CSV_READERS = frozenset({"read_csv", "read_csv_auto"})
_FILE_READERS = CSV_READERS | set("read_parquet parquet_scan read_xlsx read_text read_blob glob sniff_csv".split())
_FILE_READER_PREFIXES = ("read_json", "read_ndjson", "parquet_")
# What a path may be computed with. None of it has an effect, or another value the next time.
IN_A_PATH = frozenset(
    """array as cast concat concat_ws date format getvariable list_value lower lpad printf replace strftime string_split
    text trim upper varchar""".split()
)

_BEFORE_SOURCE = RESHAPING_VERBS.union("from join using lateral table call copy update describe desc show".split())
_ENDS_SOURCES = frozenset("select where group having qualify window order limit values set returning with".split())
_AFTER_A_SOURCE = _ENDS_SOURCES.union(
    """anti asof cross except full inner intersect join left natural on positional right semi union using""".split()
)
_HAVE_FROM_INSIDE = frozenset({"extract", "substring", "trim", "overlay"})


class Source:
    """A name or a string where a table can stand. One that we cannot read, such as `U&'…'`, has no name."""

    def __init__(self, statement: Statement, at: int) -> None:
        word, after = statement.words[at], statement.word(at + 1)
        self.at = at
        self.is_call = is_name(word) and after == "("
        self.name = unquote(word) if word[0] == "'" or (is_name(word) and after != "&") else ""
        first = statement.dotted(at)[0] if word[0] != "'" else at
        self.qualifiers = list(map(unquote, statement.words[first:at:2]))
        self.path = ".".join(map(unquote, statement.tokens[first : at + 1 : 2]))  # if it names a file


class FileSource:
    """One of the files, or patterns, that a source names."""

    def __init__(self, path: str, function: str = "", options: str = "", paths: list[str] | None = None) -> None:
        self.path = path
        self.paths = paths or [path]  # the whole list that it stands in
        self.typed = self.paths  # before settings led elsewhere
        self.function = function  # empty for `FROM 'path'`
        self.options = options  # the other arguments, each after its comma
        self.expression = ""  # the first argument, where that is computed
        self.found: dict[str, os.stat_result] | None = None  # the files that the path matches, if all are regular

    def found_at(self, paths: list[str]) -> list[FileSource]:
        """The same read, once for each of these."""
        files = [FileSource(path, self.function, self.options, paths) for path in paths]
        files[0].typed, files[0].expression = self.paths, self.expression
        return files

    @property
    def arguments(self) -> str:
        return literal(self.path) + self.options


class Import(Statement):
    """A statement that `.import` stands for, which ignores errors without the user having asked for that."""


def is_file_reader(function: str) -> bool:
    return function in _FILE_READERS or function.startswith(_FILE_READER_PREFIXES)


def sources_of(statement: Statement) -> list[Source]:
    if statement.keywords.isdisjoint(_BEFORE_SOURCE):
        return []
    sources, words = [], [*statement.words, "", ""]
    # For each open bracket: the word before it, and whether a comma after it leads to another source.
    brackets, in_sources, at_source = [("", False)], False, False
    for at, word in enumerate(statement.words):
        before, after = words[at - 1], words[at + 1]
        can_be_keyword = before not in (".", "as") or statement.may_be_keyword(at)
        if word == "(":
            brackets.append((before, in_sources))
            in_sources = at_source
        elif word == ")":
            in_sources = brackets.pop()[1] if len(brackets) > 1 else False
            at_source = False
        elif word == ",":
            at_source = in_sources
        elif word in _BEFORE_SOURCE and can_be_keyword and _starts_sources(words, at, brackets[-1][0]):
            in_sources = at_source = True
        elif word in _ENDS_SOURCES and can_be_keyword and not (before == "as" and in_sources and not at_source):
            in_sources = in_sources and word == "with" and after == "ordinality"
            at_source = False
        elif at_source and word not in (".", ":") and not (after in (".", ":") and is_name(word)):
            sources.append(Source(statement, at))
            at_source = False
    return sources


def alias_of(statement: Statement, source: Source) -> int | None:
    """Where the name stands that is given to a source."""
    at = (statement.closing(source.at + 1) if source.is_call else source.at) + 1
    if statement.word(at) == "as":
        at += 1
    return at if is_name(statement.word(at) or ".") and statement.word(at) not in _AFTER_A_SOURCE else None


def _starts_sources(words: list[str], at: int, enclosing: str) -> bool:
    word, before, after = words[at], words[at - 1], words[at + 1]
    if word == "from":
        is_comparison = before == "distinct" and words[at - 2] in ("is", "not")
        return enclosing not in _HAVE_FROM_INSIDE and not is_comparison
    if word == "using":
        return words[0] in ("delete", "merge", "with") and after != "sample"
    if word == "table":
        return before not in ("create", "replace", "temp", "temporary", "alter", "drop", "on", "truncate")
    if word in ("call", "copy", "update"):  # these are not reserved, so only a verb where a statement can start
        starts_with_body = before == "(" and words[at - 2] in ("as", "materialized")
        follows_with = before == ")" and words[0] == "with" and word == "update" and after not in ("from", ",", "")
        return at == 0 or starts_with_body or follows_with
    if word == "desc":  # also in ORDER BY
        return before in ("", "(", "as")
    return True


def read_by(statement: Statement, call: Source, evaluate: Evaluate) -> FileSource | None:
    """The first of the files in its first argument. None where that cannot be worked out without an effect."""
    opening = call.at + 1
    closing, inside = statement.closing(opening), statement.depths[opening] + 1
    commas = (at for at in range(opening, closing) if statement.words[at] == "," and statement.depths[at] == inside)
    end = next(commas, closing)
    if end <= opening + 1:
        return None
    argument = Statement(statement.text_of(opening + 1, end - 1))
    plain = _plain_strings(argument.tokens)
    paths = plain or _computed(argument, evaluate)
    if not paths:
        return None
    source = FileSource(paths[0], call.name, statement.text_of(end, closing - 1) if end < closing else "", paths)
    source.expression = "" if plain else argument.text
    return source


def queries_given(statement: Statement, call: Source, evaluate: Evaluate) -> list[str]:
    """Those that `query` or `query_table` runs. None for another function, or where they cannot be worked out."""
    given = read_by(statement, call, evaluate) if call.name in ("query", "query_table") else None
    return [text if call.name == "query" else f"FROM {_as_source(text)}" for text in given.paths] if given else []


def _as_source(name: str) -> str:
    if '"' in name:
        return name
    return literal(name) if any(mark in name for mark in "/*?[") else ".".join(map(identifier, name.split(".")))


def _plain_strings(tokens: list[str]) -> list[str]:
    """For a string, several joined by `||`, or a list of them, which the engine need not be asked about."""
    if len(tokens) == 1 and tokens[0][0] == '"':
        return [unquote(tokens[0])]
    if tokens[0] == "(" and tokens[-1] == ")" and len(tokens) > 2:
        return _plain_strings(tokens[1:-1])
    if (
        len(tokens) % 3 == 1
        and all(token[0] == "'" for token in tokens[::3])
        and {*tokens[1::3], *tokens[2::3]} <= {"|"}
    ):
        return ["".join(map(unquote, tokens[::3]))]
    is_list = tokens[0] == "[" and tokens[-1] == "]" and set(tokens[2:-1:2]) <= {","}
    items = tokens[1:-1:2]
    return list(map(unquote, items)) if is_list and all(item[0] == "'" for item in items) else []


def _computed(expression: Statement, evaluate: Evaluate) -> list[str]:
    """Only our shell has `getenv`, so its values are written in."""
    words, changes = expression.words, []
    for at, word in enumerate(words):
        if word == "getenv" and words[at + 1 : at + 4 : 2] == ["(", ")"] and is_string(words[at + 2]):
            changes.append((at, at + 3, literal(os.environ.get(unquote(expression.tokens[at + 2]), ""))))
        elif word == "?" or (is_name(word) and word not in IN_A_PATH and expression.word(at - 1) != "$"):
            return []
    constant = expression.text_with(changes)
    return _plain_strings(Statement(constant).tokens) or evaluate(constant)
