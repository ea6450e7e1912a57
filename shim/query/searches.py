"""Conditions that look for strings in a stored value, however they are written."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from shim.query.lineage import stored

if TYPE_CHECKING:
    from shim.query.lineage import Stored
    from shim.query.scope import Expression

# Each as a pattern of LIKE.
_PATTERNS = {"contains": "%{}%", "starts_with": "{}%", "ends_with": "%{}"}
_PATTERNS |= dict.fromkeys(("~~", "~~*", "!~~", "!~~*"), "{}")
_IN_LIST = ("contains", "list_contains", "list_has", "array_contains", "array_has")  # `'a' IN tags` is the first


class Search(NamedTuple):
    condition: Expression
    subject: Expression
    strings: list[Expression]
    home: Stored
    name: str  # of the subject, for a note
    excludes: bool = False
    pattern: str = ""  # makes a pattern of LIKE from a string; empty where the whole value is compared

    def test(self, value: str, string: Expression) -> str:
        """Return SQL for whether a value fits one of the strings."""
        function = self.condition.name.removeprefix("!") if self.pattern else "="
        return f"{function}({value}, {string.sql})" if function[0].isalpha() else f"{value} {function} {string.sql}"

    def core(self, string: Expression) -> str:
        """Return a string's text, without the wildcards around it."""
        return (string.value or "").strip("%" if self.pattern else "")


def search_in(condition: Expression) -> Search | None:
    if condition.comparison and condition.comparison[1] in ("=", "<>", "in", "not in"):
        subject, operator, strings = condition.comparison
    elif condition.calls(*_PATTERNS, *_IN_LIST) and len(condition.operands) == 2:
        subject, operator, strings = condition.operands[0], condition.name, condition.operands[1:]
    else:
        return None
    home = stored(subject) if all(string.is_string for string in strings) else None
    if not home:
        return None
    if subject.type == "VARCHAR[]" and operator in _IN_LIST:
        return Search(condition, subject, strings, home._replace(sql=f"unnest({home.sql})"), f"item of {subject.text}")
    if subject.type.startswith("ENUM"):
        home = home._replace(sql=f"({home.sql})::VARCHAR")
    elif subject.type != "VARCHAR":
        return None
    is_negated = condition.parent is not None and condition.parent.kind == "not"
    excludes = is_negated != (operator in ("<>", "not in", "!~~", "!~~*"))
    return Search(condition, subject, strings, home, subject.text, excludes, _PATTERNS.get(operator, ""))
