"""Signs in a statement's words, and in its outcome, that tell without parsing it which checks can apply."""

from __future__ import annotations

from functools import lru_cache

from shim.sql.tokens import is_name, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.sql.statement import Statement


DECIMALS = ("decimal", "numeric", "dec")
_AGGREGATES = ("count", "sum", "avg", "mean", "min", "max", "median", "count_if")
_PAIRS = {"<>": "UNEQUAL", "!=": "UNEQUAL", "->": "ARROW", "distincton": "DISTINCT_ON"}


def words_behind(facts: Facts) -> set[str]:
    """Return the keywords and signs of a statement and of the definitions that it uses."""
    words = {"SOURCES"} if facts.sources > 1 or facts.has("join", "unnest") else set()
    for text in facts.texts:
        words |= text.keywords | signs_in(text)
    return words


@lru_cache(8)
def signs_in(statement: Statement) -> set[str]:
    signs = (
        {"STAR"} if statement.words.count("from") > statement.words.count("select") or statement.has("table") else set()
    )
    words = ["", *statement.words, ""]
    for at, (before, word, after) in enumerate(zip(words, words[1:], words[2:], strict=False)):
        if word[-1] == "'" and before not in ("from", "join"):
            signs.add("STRING")
            if word[1:5].isdecimal() and word[5:6] in ("-", "/"):
                signs.add("DATE")
        elif word == "null" and (before in ("=", ">", "when") or after in ("=", "<", "!")):
            signs.add("EQUALS_NULL")
        elif word in ("select", "from") and before == "(":
            signs.add("SUBQUERY")
        elif word in DECIMALS and after != "(":
            signs.add("BARE_DECIMAL")
        elif (before, after) == ("as", ")"):
            signs.add(word)  # a type
        elif word + after in _PAIRS:
            signs.add(_PAIRS[word + after])
        elif word == "columns" or (word == "*" and before in ("select", "distinct", ",", ".")):
            signs.add("STAR")
        elif word == "[" and (after == "0" or after[:1] == "'") and (before in (")", "]") or is_name(before or ".")):
            signs.add("SUBSCRIPT")
        elif word[0].isdecimal() and (not word.isdecimal() or (len(word) == 4 and before in ("select", ",", "("))):
            signs.add("NUMBER_NAME")
        elif word == "=" and _may_name_one_column(statement, at):
            signs.add("SAME_NAME")
    return signs


def _may_name_one_column(statement: Statement, equals: int) -> bool:
    """`id = id` and `t.id = id` may; `t.id = u.id` does not."""
    if not statement.word(equals + 1):
        return False
    left, right = (statement.dotted(at) for at in (equals - 1, equals + 1))
    names = [list(map(unquote, statement.words[first : last + 1 : 2])) for first, last in (left, right)]
    return all(one == other for one, other in zip(*map(reversed, names), strict=False))


def signs_of(outcome: Outcome) -> frozenset[str]:
    cells = outcome.printed.cells if outcome.printed else None
    found = {
        "NOTHING": found_nothing(outcome),
        "NAN": any("nan" in row for row in cells or ()),
        "NULLS": any(set(column) == {None} for column in zip(*cells or (), strict=True)),
        "STORED_LEFT": not outcome.printed and outcome.facts.has("left"),
    }
    return frozenset(sign for sign, is_there in found.items() if is_there)


def found_nothing(outcome: Outcome) -> bool:
    """Whether it has no rows, or it aggregates and a column has nothing but zeros and NULLs."""
    printed = outcome.printed
    if not printed:
        return outcome.changed == 0
    if not printed.count:
        return True
    columns = zip(*printed.cells or (), strict=True)
    return any(all(map(_is_blank, column)) for column in columns) and outcome.facts.has(*_AGGREGATES)


def _is_blank(cell: str | None) -> bool:
    return cell in (None, "nan", "-nan") or (bool(cell) and not str(cell).strip("0."))
