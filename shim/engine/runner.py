"""Run one statement, exactly once. No single recipe gives text for every kind, so the route is chosen first."""

from __future__ import annotations

from shim.base.failure import Failure, invalid_input
from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure
from shim.engine.rows import BATCH_ROWS, Rows, may_be_renamed
from shim.render.lines import MARK
from shim.sql.statement import DESCRIBING_VERBS, PIVOT_VERBS
from shim.sql.tokens import identifier, is_name, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shim.engine.database import Database
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.engine.projections import Projection
    from shim.sql.statement import Statement

_NO_SUCCESS = "(SELECT true AS Success WHERE false)"
_HELD = f"held_{MARK[1:]}"
# For a query that computes. With more rows or fewer columns, that may take longer than bringing the result to Python.
MOST_ROWS_READ_AGAIN, LEAST_COLUMNS_FILTERED_AGAIN = 2_000_000, 8
_CLAUSES = "distinct except fetch group having intersect limit offset order qualify sample tablesample union".split()
_QUICK_CALLS = frozenset("and cast exclude generate_series in not or range select where".split())
_HAVE_FIXED_NAMES = DESCRIBING_VERBS | {"summarize"}


def hides_duplicate_names(statement: Statement, facts: Facts) -> bool:
    """Whether only the engine could say that two columns share a name, and may not be asked a second time."""
    if facts.repeatable or not statement.is_query or (facts.sources < 2 and not statement.has("join", "values")):
        return False
    words = statement.words
    has_star = any(word == "*" and words[at - 1] in ("select", ",", ".", "distinct") for at, word in enumerate(words))
    return has_star or statement.verb == "from" or "columns" in statement.calls or not statement.has("select")


def run_query(
    database: Database, statement: Statement, facts: Facts, projection: Projection, probe: Probe, *, is_small: bool
) -> Rows:
    """Stream a query, as a subquery of the projection."""
    text, prefix = statement.as_query, projection.prefix + "("
    # The subquery renames duplicate columns, and our connection cannot ask for the true names while it streams.
    # Another connection can, unless it would see other things; then we have to ask beforehand.
    asks_first = not is_small and not database.is_shareable
    names = _true_names(database, statement, facts, probe) if asks_first else None
    rows = Rows(database, database.execute(text, prefix, "\n)" + projection.suffix), text, prefix)
    if _is_quick_to_repeat(database, statement, facts, len(rows.names)):
        rows.read_again = lambda projection, offset: _read_from(database, text, projection, offset)
    rows.read_ahead()
    if may_be_renamed(rows.names):
        if not asks_first and not database.is_shareable:
            rows.read_ahead(BATCH_ROWS)
        if not asks_first and (asker := probe if rows.finished else probe.beside()):
            names = _true_names(database, statement, facts, asker)
        if names and len(names) == len(rows.names) and all(map(str.startswith, rows.names, names)):
            rows.names = names
        else:
            _restore_names(rows, statement)
    return rows


def _is_quick_to_repeat(database: Database, statement: Statement, facts: Facts, columns: int) -> bool:
    """Whether a query only picks columns of one table, or filters and computes a little, and keeps the rows' order."""
    is_stored = facts.repeatable and facts.sources == len(facts.texts) == 1 and not facts.files
    if not is_stored or statement.verb not in ("select", "from", "table") or not database.is_shareable:
        return False
    words = statement.words
    if database.may_reorder_rows or statement.has(*_CLAUSES):
        return False
    if any(word.startswith(("current_", "localtime")) for word in words):
        return False
    if statement.has("where") and columns < LEAST_COLUMNS_FILTERED_AGAIN:
        return False
    if not statement.has("where") and all(word in "*,." or is_name(word) for word in words):
        return True
    return facts.rows_read <= MOST_ROWS_READ_AGAIN and facts.calls <= _QUICK_CALLS and words.count("select") < 2


def _read_from(database: Database, query: str, projection: Projection, offset: int) -> Any:
    before, after = ("(FROM (", f"\n) OFFSET {offset})") if offset else ("(", "\n)")
    return database.execute(query, projection.prefix + before, after + projection.suffix)


def _true_names(database: Database, statement: Statement, facts: Facts, probe: Probe) -> list[str] | None:
    if statement.verb in _HAVE_FIXED_NAMES or not facts.repeatable or statement.has(*PIVOT_VERBS):
        return None
    if probe.sees_session:
        return probe.names_of(statement, facts)
    # In the user's transaction. This fails only as the statement itself would, so its error stands for that one.
    return [row[0] for row in database.fetch(statement.as_query, "DESCRIBE ")]


def _restore_names(rows: Rows, statement: Statement) -> None:
    from shim.engine.names import names_as_typed

    rows.names = names_as_typed(rows.names, statement)


def find_lost_error(statement: Statement, probe: Probe) -> Failure:
    """The cause of an interrupt that nobody asked for. A query without effects will meet it again."""
    prefix = "SELECT system.main.max(system.main.hash(COLUMNS(*))) FROM ("
    if probe.sees_session and (failure := probe.failure_of(f"{prefix}{statement.as_query}\n)")):
        failure.shift(-len(prefix))
        return failure
    hint = "CREATE TEMP TABLE t AS <the query> shows the cause"
    return invalid_input(f"the query failed in a later row, and DuckDB {versions.VERSION} lost the message", hint=hint)


def run_as_typed(database: Database, statement: Statement, facts: Facts, projection: Projection) -> Rows | int | None:
    """Run a statement to its end. Returns the table that it gives, or the number of rows changed, or nothing."""
    try:
        if versions.HOLDS_RESULTS_NATIVELY:
            return _submit(database, statement.text, projection)
        return _run_on_1x(database, statement.text, facts.runs, projection)
    except ENGINE_ERRORS as error:
        raise to_failure(error, statement.text) from None


def run_declaration(database: Database, statement: Statement) -> None:
    """Run a statement that neither returns nor counts rows."""
    try:
        if versions.HOLDS_RESULTS_NATIVELY:
            database.connection._submit(statement.text).drain()
        else:
            database.connection.execute(statement.text)
    except ENGINE_ERRORS as error:
        raise to_failure(error, statement.text) from None


def run_pragma(database: Database, statement: Statement, facts: Facts, projection: Projection) -> Rows | int | None:
    """As typed, and with the empty table that the CLI prints and the package drops."""
    try:
        has_table = _kinds_of(database, statement) == ["PRAGMA"]
    except ENGINE_ERRORS as error:
        raise to_failure(error, statement.text) from None
    result = run_as_typed(database, statement, facts, projection)
    if not has_table:
        return result
    return Rows(database, database.execute(projection.prefix + _NO_SUCCESS + projection.suffix))


def _submit(database: Database, text: str, projection: Projection) -> Rows | int | None:
    connection = database.connection
    result = connection._submit(text)
    if result.return_type != "query_result":
        count: int = result.rowcount
        result.drain()
        return count if count >= 0 else None
    names = [column[0] for column in result.description]
    held = connection._register_collection(result)

    def read(projection: Projection, offset: int) -> Any:
        return _read_from(database, f"FROM {identifier(held.name)}", projection, offset)

    rows = Rows(database, read(projection, 0), read_again=read)  # which also keeps the result alive
    rows.names = names
    return rows


def _run_on_1x(database: Database, text: str, runs: Statement, projection: Projection) -> Rows | int | None:
    if not _returns_table(database, runs):
        result = database.connection.execute(text)
        counts = result.description and result.description[0][0] == "Count" and result.fetchall()
        return int(counts[0][0]) if counts else None
    if runs.verb == "pragma":  # which the parser turns into a query; one that lists tables would show the view below
        query = database.connection.extract_statements(text)[0].query.rstrip("; \n\t")
        return Rows(database, _read_from(database, query, projection, 0))
    relation = database.connection.sql(text)
    if relation is None:
        return None
    # Through a temporary view: to run a relation itself, the package first turns all of its rows into text.
    database.connection.register(_HELD, relation)

    def read(projection: Projection, offset: int) -> Any:
        return _read_from(database, f"FROM {_HELD}", projection, offset)

    rows = Rows(database, read(projection, 0), read_again=read if runs.write_verb else None)
    rows.held_view = _HELD
    if may_be_renamed(rows.names):
        _restore_names(rows, runs)
    return rows


def _returns_table(database: Database, statement: Statement) -> bool:
    """On 1.x, where the engine does not say."""
    if statement.verb == "pragma":
        return _kinds_of(database, statement) == ["SELECT"]
    if statement.is_query or statement.verb in ("checkpoint", "force", "execute") or statement.creates == "secret":
        return True
    if statement.words[:2] == ["update", "extensions"] and not statement.has("set"):
        return True
    if statement.verb == "copy":  # whose options may be in quotes
        return any(unquote(word) in ("return_files", "return_stats") for word in statement.words)
    return bool(statement.write_verb) and statement.has("returning")


def _kinds_of(database: Database, statement: Statement) -> list[str]:
    return [each.type.name for each in database.connection.extract_statements(statement.text)]
