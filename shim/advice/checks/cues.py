"""Which checks a statement's words leave open. Most statements leave none, and are never parsed."""

from __future__ import annotations

from shim.advice.checks.registry import CUES
from shim.sql.tokens import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.sql.statement import Statement

DECIMALS = ("decimal", "numeric", "dec")
_GROUPS = {name: [frozenset(group.split()) for group in groups] for name, groups in CUES.items()}
_AGGREGATES = ("count", "sum", "avg", "mean", "min", "max", "median", "count_if")


def cued_checks(facts: Facts, signs: frozenset[str]) -> list[str]:
    """`signs` are those of its outcome."""
    words = set(signs)
    if facts.sources > 1 or facts.has("join", "unnest"):
        words.add("SOURCES")
    for text in facts.texts:
        words |= text.keywords | signs_in(text)
    return [name for name, groups in _GROUPS.items() if not any(map(words.isdisjoint, groups))]


def signs_in(statement: Statement) -> set[str]:
    signs = set()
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
        elif word + after in ("<>", "!="):
            signs.add("UNEQUAL")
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


def signs_of(outcome: Outcome | None) -> frozenset[str]:
    if not outcome:
        return frozenset()
    cells = outcome.printed.cells if outcome.printed else None
    found = {"NOTHING": _found_nothing(outcome), "NAN": any("nan" in row for row in cells or ())}
    return frozenset(sign for sign, is_there in found.items() if is_there)


def _found_nothing(outcome: Outcome) -> bool:
    """No rows, or a column of an aggregating query with nothing but zeros and NULLs."""
    printed = outcome.printed
    if not printed:
        return outcome.changed == 0
    if not printed.count:
        return True
    columns = zip(*printed.cells or (), strict=True)
    return any(all(map(_is_blank, column)) for column in columns) and outcome.facts.has(*_AGGREGATES)


def _is_blank(cell: str | None) -> bool:
    return cell in (None, "nan", "-nan") or (bool(cell) and not str(cell).strip("0."))
