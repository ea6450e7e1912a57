"""A macro or a prepared statement with its constant arguments written in, so that its paths can be read."""

from __future__ import annotations

from shim.sql.sources import IN_A_PATH, Source, sources_of
from shim.sql.statement import Statement
from shim.sql.tokens import is_name, list_items, unquote

_CONSTANT_WORDS = frozenset("true false null getenv timestamp interval".split()) | IN_A_PATH


class MacroCall:
    def __init__(self, statement: Statement, at: int, is_source: bool) -> None:
        self.name = unquote(statement.words[at])
        self.qualifiers = list(map(unquote, statement.words[statement.dotted(at)[0] : at : 2]))
        self.arguments = arguments_at(statement, at + 1)
        self.is_source = is_source


def calls_of(name: str, statement: Statement, sources: list[Source]) -> list[MacroCall]:
    places = {source.at for source in sources}
    named = (at for at, word in enumerate(statement.words) if statement.word(at + 1) == "(" and unquote(word) == name)
    return [MacroCall(statement, at, at in places) for at in named]


def arguments_at(statement: Statement, opening: int) -> dict[str, str]:
    """By name, or by position from 1. One that is no constant has an empty text."""
    arguments: dict[str, str] = {}
    if statement.word(opening) != "(" or statement.word(opening + 1) in (")", ""):
        return arguments
    for number, item in enumerate(list_items(statement.tokens[opening + 1 : statement.closing(opening)]), 1):
        first, end, key = opening + 1 + item.start, opening + 1 + item.stop, str(number)
        if statement.word(first + 1) + statement.word(first + 2) in (":=", "=>"):
            first, key = first + 3, unquote(statement.words[first])
        is_constant = all(_is_part_of_constant(statement, at) for at in range(first, end))
        arguments[key] = statement.text_of(first, end - 1) if first < end and is_constant else ""
    return arguments


def _is_part_of_constant(statement: Statement, at: int) -> bool:
    word = statement.words[at]
    return not is_name(word) or word in _CONSTANT_WORDS or statement.word(at - 1) == ":" == statement.word(at - 2)


def prepared_with(prepared: Statement, arguments: dict[str, str]) -> Statement:
    """`?`, `?1`, `$1` and `$name` take their values."""
    changes, last_number = [], 0
    for at, word in enumerate(prepared.words):
        if word not in ("?", "$"):
            continue
        after = prepared.word(at + 1)
        is_numbered = after.isdecimal() and prepared.spans[at][1] == prepared.spans[at + 1][0]
        is_bare = word == "?" and not is_numbered
        last_number = last_number + 1 if is_bare else max(last_number, int(after) if is_numbered else 0)
        if value := arguments.get(str(last_number) if is_bare else unquote(after or " ")):
            changes.append((at, at + (not is_bare), f"({value})" if len(Statement(value).tokens) > 1 else value))
    return _changed(prepared, changes)


def macro_with(definition: Statement, arguments: dict[str, str]) -> Statement:
    """Only what it passes on to table functions. An unknown value is `?`, since a name would pass for a string."""
    calls = [source.at + 1 for source in sources_of(definition) if source.is_call]
    if not calls:
        return definition
    words, lists = definition.words, parameter_lists(definition)
    values = dict.fromkeys((name for names in lists for name in names), "?")
    if len(lists) == 1 and definition.target:
        defaults = arguments_at(definition, definition.target[1] + 1)
        for number, name in enumerate(lists[0], 1):
            values[name] = arguments.get(name, arguments.get(str(number), defaults.get(name))) or "?"
    passed = sorted({at for call in calls for at in range(call + 1, definition.closing(call))})
    mentions = (at for at in passed if is_name(words[at]) and not _is_label(definition, at))
    return _changed(definition, [(at, at, value) for at in mentions if (value := values.get(unquote(words[at])))])


def parameter_lists(definition: Statement) -> list[list[str]]:
    """One for each macro that a CREATE MACRO gives the name."""
    words, first = definition.words, definition.target[1] + 1 if definition.target else 0
    later = (
        at for at in range(first, len(words)) if words[at - 1 : at + 1] == [",", "("] and not definition.depths[at]
    )
    lists = []
    for opening in (at for at in (first, *later) if definition.word(definition.closing(at) + 1) == "as"):
        declared = words[opening + 1 : definition.closing(opening)]
        lists.append([unquote(declared[item.start]) for item in list_items(declared) if item])
    return lists


def _is_label(text: Statement, at: int) -> bool:
    """The name of an option, a key or a function."""
    is_cast = text.word(at + 1) == ":" == text.word(at + 2)
    return text.word(at - 1) == "." or (text.word(at + 1) in ("=", ":", "(", ".") and not is_cast)


def _changed(statement: Statement, changes: list[tuple[int, int, str]]) -> Statement:
    spaced = [(first, last, f" {value} ") for first, last, value in changes]  # or `LIMIT?` would become one word
    return Statement(statement.text_with(spaced), statement.start) if changes else statement
