"""Run one statement, exactly once. No single recipe gives text for every kind, so the route is chosen first."""

from __future__ import annotations

from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure
from shim.engine.rows import Rows, may_be_renamed
from shim.failure import Failure, invalid_input
from shim.sql import Statement, identifier, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.engine.projections import Projection

# On 1.x, where the engine does not say whether a statement returns a table.
_RETURN_TABLES = ("returning", "return_files", "return_stats")


def as_query(statement: Statement) -> str:
    """`CALL f()` is `FROM f()`, which streams. The length stays, and so do the positions of errors."""
    if statement.verb != "call":
        return statement.text
    at = statement.lower.index("call")
    return f"{statement.text[:at]}FROM{statement.text[at + 4 :]}"


def run_query(
    database: Database, statement: Statement, projection: Projection, *, can_rebind: bool, is_small: bool
) -> Rows:
    """Stream a query, as a subquery of the projection."""
    text, prefix = as_query(statement), f"SELECT {projection.sql} FROM ("
    # The subquery renames duplicate columns, and our connection cannot ask for the true names while it streams.
    # Another connection can, unless it would see other things; then we have to ask beforehand.
    asks_first = not (is_small or database.is_shareable) and can_rebind
    described = database.fetch(text, "DESCRIBE ") if asks_first else None
    rows = Rows(database.execute(text, prefix, "\n)"), projection, text, prefix)
    if may_be_renamed(rows.names):
        rows.read_ahead()
        if not described and (rows.finished or database.is_shareable) and can_rebind:
            described = (database if rows.finished else database.second()).look_up(f"DESCRIBE {text}")
        if described and len(described) == len(rows.names):
            rows.names = [row[0] for row in described]
        else:
            _restore_names(rows, statement)
    return rows


def _restore_names(rows: Rows, statement: Statement) -> None:
    from shim.engine.names import names_as_typed

    rows.names = names_as_typed(rows.names, statement)


def find_lost_error(database: Database, statement: Statement, can_run_again: bool) -> Failure:
    """The cause of an interrupt that nobody asked for. A query without effects will meet it again."""
    if can_run_again and not database.in_transaction:
        prefix = "SELECT system.main.max(system.main.hash(COLUMNS(*))) FROM ("
        try:
            database.execute(as_query(statement), prefix, "\n)").fetchall()
        except Failure as failure:
            return failure
    hint = "CREATE TEMP TABLE t AS <the query> shows the cause"
    return invalid_input(f"the query failed in a later row, and DuckDB {versions.VERSION} lost the message", hint=hint)


class Verbatim:
    """Runs statements as they were typed, to their end, and holds whatever table they return."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._prepared: dict[str, Statement] = {}

    def run(self, statement: Statement, projection: Projection) -> Rows | int | None:
        """A table, or the number of rows changed, or nothing."""
        try:
            if versions.HOLDS_RESULTS_NATIVELY:
                outcome = self._submit(statement.text, projection)
            else:
                outcome = self._run_on_1x(statement, projection)
        except ENGINE_ERRORS as error:
            raise to_failure(error, statement.text) from None
        if statement.verb == "prepare" and "as" in statement.words:
            body = statement.tokens[statement.words.index("as") + 1 :]
            self._prepared[statement.words[1].strip('"')] = Statement(" ".join(body))
        return outcome

    def meaning(self, statement: Statement) -> Statement:
        """The statement that an EXECUTE runs; any other statement itself."""
        if statement.verb != "execute" or len(statement.words) < 2:
            return statement
        return self._prepared.get(statement.words[1].strip('"'), statement)

    def _submit(self, text: str, projection: Projection) -> Rows | int | None:
        connection = self._database.connection
        result = connection._submit(text)
        if result.return_type != "query_result":
            count: int = result.rowcount
            result.drain()
            return count if count >= 0 else None
        names = [column[0] for column in result.description]
        held = connection._register_collection(result)
        rows = Rows(
            connection.execute(f"SELECT {projection.sql} FROM {identifier(held.name)}"), projection, "", keep_alive=held
        )
        rows.names = names
        return rows

    def _run_on_1x(self, statement: Statement, projection: Projection) -> Rows | int | None:
        connection, meaning = self._database.connection, self.meaning(statement)
        if not self._returns_table(meaning):
            result = connection.execute(statement.text)
            counts = result.description and result.description[0][0] == "Count" and result.fetchall()
            return int(counts[0][0]) if counts else None
        relation = connection.sql(statement.text)
        if relation is None:
            return None
        rows = Rows(relation.project(projection.sql), projection, "")
        if may_be_renamed(rows.names):
            _restore_names(rows, meaning)
        return rows

    def _returns_table(self, statement: Statement) -> bool:
        if statement.verb == "pragma":
            parsed = self._database.connection.extract_statements(statement.text)
            return len(parsed) == 1 and parsed[0].type.name == "SELECT"
        if statement.is_query or statement.verb in ("checkpoint", "force", "execute"):
            return True
        if statement.verb in ("create", "update") and statement.mentions("secret", "extensions"):
            return "secret" in statement.words[:5] or statement.words[1] == "extensions"
        has_word = statement.mentions(*_RETURN_TABLES) and any(
            unquote(word) in _RETURN_TABLES for word in statement.words
        )
        return bool(statement.write_verb) and has_word
