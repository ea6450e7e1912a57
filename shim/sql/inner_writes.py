"""Writes that stand in brackets inside another statement, as in `CREATE TABLE u AS WITH d AS (DELETE …) FROM d`."""

from __future__ import annotations

from shim.sql.tokens import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.statement import Statement

_VERBS = ("delete", "insert", "merge", "truncate", "update")


def inner_writes(statement: Statement) -> set[str]:
    """Their verbs. A column of such a name, with an alias after it, counts too."""
    words = statement.words
    if "with" not in words:
        return set()
    starts = (at for at in range(1, len(words)) if words[at] in _VERBS and words[at - 1] in ("(", ")"))
    return {words[at] for at in starts if statement.depths[at] and is_name(statement.word(at + 1) or ".")}
