"""The 2.0 CLI takes a bare name for `FROM name`, and bare expressions for `SELECT expressions`."""

from __future__ import annotations

from shim.sql.tokens import is_name, list_items

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.sql.statement import Statement


def missing_keyword(database: Database, statement: Statement) -> str:
    """For a statement that does not parse: what would make it one, with a space; empty if nothing would."""
    words, text = statement.words, statement.text
    expressions = [_without_alias(words, item) for item in list_items(words)]
    if not all(expressions) or not statement.has_matching_brackets:
        return ""
    keyword = "FROM " if len(expressions) == 1 and _is_table_name([words[at] for at in expressions[0]]) else "SELECT "
    # In brackets, neither a clause nor an alias without AS can pass for part of an expression.
    alone = ", ".join(f"({statement.text_of(each[0], each[-1])})" for each in expressions)
    return "" if database.syntax_error(f"SELECT {alone}") or database.syntax_error(keyword + text) else keyword


def _without_alias(words: list[str], item: range) -> range:
    if len(item) > 2 and words[item[1]] == ":" and words[item[2]] != ":":
        return item[2:]
    return item[:-2] if len(item) > 2 and words[item[-2]] == "as" else item


def _is_table_name(words: list[str]) -> bool:
    is_constant = words in (["true"], ["false"], ["null"])
    return len(words) % 2 == 1 and set(words[1::2]) <= {"."} and all(map(is_name, words[::2])) and not is_constant
