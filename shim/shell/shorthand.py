"""The 2.0 CLI takes a bare name for `FROM name`, and bare expressions for `SELECT expressions`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.sql import Statement


def missing_keyword(database: Database, statement: Statement) -> str:
    """For a statement that does not parse: what would make it one, with a space; empty if nothing would."""
    words = statement.words
    if len(words) in (1, 3, 5) and set(words[1::2]) <= {"."} and (words[0][0] == '"' or words[0].isidentifier()):
        keyword = "FROM "
    elif words and (not words[0].isidentifier() or words[1:2] == ["("]) and "from" not in words:
        keyword = "SELECT "
    else:
        return ""
    return "" if database.syntax_error(keyword + statement.text) else keyword
