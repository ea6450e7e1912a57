"""What a statement's own text reads from: tables, files and table functions."""

from __future__ import annotations

from shim.sql.statement import RESHAPING_VERBS
from shim.sql.tokens import identifier, is_name, is_string, list_items, literal, outside_brackets, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.sql.statement import Statement

    # The text, or the list of texts, that `getenv`, `getvariable` or `$` gives for a name. Empty for any other value.
    LookUp = Callable[[str, str], list[str]]

CSV_READERS = frozenset({"read_csv", "read_csv_auto"})
_FILE_READERS = CSV_READERS | {"read_parquet", "parquet_scan", "read_text", "read_blob", "glob", "sniff_csv"}
_FILE_READER_PREFIXES = ("read_json", "read_ndjson", "parquet_")

_BEFORE_SOURCE = RESHAPING_VERBS.union("from join using lateral table call copy update describe desc show".split())
_ENDS_SOURCES = frozenset("select where group having qualify window order limit values set returning with".split())
HAVE_FROM_INSIDE = frozenset({"extract", "substring", "trim", "overlay"})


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


class FileRead:
    """One of the files, or patterns, that a source names."""

    def __init__(self, path: str, function: str = "", options: str = "", paths: list[str] | None = None) -> None:
        self.path = path
        self.paths = paths or [path]  # the whole list that it stands in
        self.typed = self.paths  # before settings led elsewhere
        self.function = function  # empty for `FROM 'path'`
        self.options = options  # the other arguments, each after its comma
        self.expression = ""  # the first argument, where that takes a variable

    def found_at(self, paths: list[str]) -> list[FileRead]:
        """The same read, once for each of these."""
        files = [FileRead(path, self.function, self.options, paths) for path in paths]
        files[0].typed, files[0].expression = self.paths, self.expression
        return files

    @property
    def arguments(self) -> str:
        return literal(self.path) + self.options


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


def _starts_sources(words: list[str], at: int, enclosing: str) -> bool:
    word, before, after = words[at], words[at - 1], words[at + 1]
    if word == "from":
        is_comparison = before == "distinct" and words[at - 2] in ("is", "not")
        return enclosing not in HAVE_FROM_INSIDE and not is_comparison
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


def read_by(statement: Statement, call: Source, look_up: LookUp) -> FileRead | None:
    """The first of the files in its first argument. None unless that is made of strings, variables, `||` and lists."""
    opening = call.at + 1
    closing, inside = statement.closing(opening), statement.depths[opening] + 1
    commas = (at for at in range(opening, closing) if statement.words[at] == "," and statement.depths[at] == inside)
    end = next(commas, closing)
    paths = _paths_in(statement.tokens[opening + 1 : end], look_up)
    options = statement.text_of(end, closing - 1) if end < closing else ""
    if not paths:
        return None
    read = FileRead(paths[0], call.name, options, paths)
    if not {"(", "$"}.isdisjoint(statement.words[opening + 1 : end]):
        read.expression = statement.text_of(opening + 1, end - 1)
    return read


def queries_given(statement: Statement, call: Source, look_up: LookUp) -> list[str]:
    """Those that `query` or `query_table` runs. None for another function, or where they cannot be worked out."""
    given = read_by(statement, call, look_up) if call.name in ("query", "query_table") else None
    return [text if call.name == "query" else f"FROM {_as_source(text)}" for text in given.paths] if given else []


def _as_source(name: str) -> str:
    if '"' in name:
        return name
    return literal(name) if any(mark in name for mark in "/*?[") else ".".join(map(identifier, name.split(".")))


def _paths_in(tokens: list[str], look_up: LookUp) -> list[str]:
    tokens = tokens[1:] if [token.lower() for token in tokens[:2]] == ["array", "["] else tokens
    if tokens[:1] not in (["["], ["("]) or list(outside_brackets(tokens)) != [len(tokens) - 1]:
        return _joined(tokens, look_up)
    items = [_joined(tokens[1 + item.start : 1 + item.stop], look_up) for item in list_items(tokens[1:-1])]
    return [item[0] for item in items] if all(len(item) == 1 for item in items) else []


def _joined(tokens: list[str], look_up: LookUp) -> list[str]:
    """Of `a || b`. Only a variable that stands alone may hold a list."""
    terms, at = [], 0
    while at < len(tokens):
        function, rest = tokens[at].lower(), tokens[at + 1 : at + 4]
        if function in ("getenv", "getvariable") and rest[::2] == ["(", ")"] and rest[1][0] == "'":
            terms.append(look_up(function, unquote(rest[1])))
            at += 4
        elif function == "$" and rest and is_name(rest[0]):
            terms.append(look_up(function, unquote(rest[0])))
            at += 2
        elif tokens[at][0] == "'" or (tokens[at][0] == '"' and len(tokens) == 1):
            terms.append([unquote(tokens[at])])
            at += 1
        elif tokens[at][0] == "$" and is_string(tokens[at]):
            tag = tokens[at].index("$", 1) + 1
            terms.append([tokens[at][tag:-tag]])
            at += 1
        else:
            return []
        if tokens[at : at + 2] not in ([], ["|", "|"]):
            return []
        at += 2
    if len(terms) == 1:
        return terms[0]
    return ["".join(term[0] for term in terms)] if terms and all(len(term) == 1 for term in terms) else []
