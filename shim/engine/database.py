"""An open database, and the state of our one session in it."""

from __future__ import annotations

import os

import _duckdb

from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure
from shim.engine.locks import is_new, one_creator_at_a_time, when_unlocked
from shim.engine.startup import Opening
from shim.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from shim.sql import Statement

    Row = tuple[Any, ...]

MEMORY = ":memory:"


class Options:
    """How databases are opened."""

    def __init__(self, *, read_only: bool = False, safe: bool = False, config: dict[str, Any] | None = None) -> None:
        self.read_only = read_only
        self.safe = safe
        self.time_limit_ms = 0
        # Otherwise `FROM rows` would find a Python variable of that name.
        self._config = {"python_enable_replacements": False, **(config or {})}
        if safe:
            self._config["enable_external_access"] = False
        self._early: Opening | None = None

    def open_early(self, path: str) -> None:
        """Begin what the first `connect` will finish. Creating a file has to wait for its turn."""
        if path in ("", MEMORY) or not is_new(path):
            self._early = Opening(path or MEMORY, self.read_only, self._config)

    def connect(self, path: str) -> _duckdb.DuckDBPyConnection:
        opening, self._early = self._early or Opening(path, self.read_only, self._config), None
        try:
            return opening.result()
        except ENGINE_ERRORS as error:
            raise to_failure(error) from None


class Database:
    def __init__(self, path: str, options: Options, note: Callable[[str], None]) -> None:
        self.path = path
        self.in_transaction = False
        # True while a second connection would see what ours sees: no transaction, temporary object or setting.
        self.is_shareable = True
        # On 1.x we keep the time limit ourselves.
        self.own_time_limit_ms = 0 if versions.HAS_MAX_EXECUTION_TIME else options.time_limit_ms
        self._has_run_more_than_queries = False
        self._logs_read = 0
        self._second_connection: _duckdb.DuckDBPyConnection | None = None
        self.connection = when_unlocked(lambda: one_creator_at_a_time(path, lambda: options.connect(path)), note)
        self.execute(_preamble(options))

    def execute(self, text: str, prefix: str = "", suffix: str = "") -> _duckdb.DuckDBPyConnection:
        """Run the user's text, with ours around it."""
        try:
            return self.connection.execute(prefix + text + suffix)
        except ENGINE_ERRORS as error:
            raise to_failure(error, text, prefix) from None

    def fetch(self, text: str, prefix: str = "") -> list[Row]:
        try:
            return self.connection.execute(prefix + text).fetchall()
        except ENGINE_ERRORS as error:
            raise to_failure(error, text, prefix) from None

    def look_up(self, query: str, *, aside: bool = False) -> list[Row] | None:
        """Answer a question of our own, or None. Asked aside, it cannot disturb a transaction or an open result."""
        try:
            return self._asking(aside).execute(query).fetchall()
        except ENGINE_ERRORS:
            return None

    def columns_of(self, query: str) -> dict[str, Any]:
        try:
            result = self._asking(self.in_transaction).execute(f"{query}\nLIMIT 0")
        except ENGINE_ERRORS:
            return {}
        columns = {column[0]: column[1] for column in result.description}
        result.fetchall()
        return columns

    def planning_error(self, text: str) -> Failure | None:
        try:
            self._asking(self.in_transaction).execute(f"EXPLAIN {text}").fetchall()
        except ENGINE_ERRORS as error:
            return to_failure(error, text, "EXPLAIN ")
        return None

    def _asking(self, aside: bool) -> _duckdb.DuckDBPyConnection:
        if aside and not self._second_connection:
            self._second_connection = self.connection.cursor()
            # Its errors are only for us, so it does no harm if the configuration is locked.
            self.look_up("SET errors_as_json = true; SET enable_progress_bar = false", aside=True)
        return self._second_connection if aside and self._second_connection else self.connection

    def setting(self, name: str) -> Any:
        rows = self.look_up(f"SELECT system.main.current_setting('{name}')")
        return rows[0][0] if rows else None

    def syntax_error(self, text: str) -> Failure | None:
        try:
            self.connection.extract_statements(text)
        except _duckdb.ParserException as error:
            return to_failure(error, text)
        except (*ENGINE_ERRORS, IndexError):
            pass  # 1.x also expands PRAGMA and PIVOT here, before the statements that they need have run
        return None

    def track(self, statement: Statement, succeeded: bool) -> None:
        verb = statement.verb
        self._has_run_more_than_queries |= not statement.is_query or verb == "call"
        if verb in ("begin", "start"):
            self.in_transaction = self.in_transaction or succeeded
        elif verb in ("commit", "end", "rollback", "abort"):
            # A failed COMMIT ends the transaction too.
            self.in_transaction = self.in_transaction and self.syntax_error(statement.text) is not None
        if verb in ("begin", "start", "set", "reset", "use", "pragma") or (
            verb == "create" and statement.mentions("temp")
        ):
            self.is_shareable = False

    def new_warnings(self) -> list[str]:
        if not versions.HAS_WARNINGS:
            return []
        query = "SELECT message FROM system.main.duckdb_logs() WHERE log_level = 'WARNING'"
        rows = self.look_up(query, aside=self.in_transaction) or []
        new, self._logs_read = rows[self._logs_read :], len(rows)
        return [message for (message,) in new]

    @property
    def needs_closing(self) -> bool:
        """False where closing would only free memory, which ending the process does sooner."""
        leftovers = [".tmp", f"{self.path}.tmp", f"{self.path}.wal"]
        return self._has_run_more_than_queries or any(map(os.path.exists, leftovers))

    def close(self) -> None:
        """Rolls back an open transaction, and folds the write-ahead log into the file."""
        try:
            self.connection.close()
        except ENGINE_ERRORS as error:
            raise to_failure(error) from None


def _preamble(options: Options) -> str:
    """All that we ever set, set first, since the configuration may be locked afterwards."""
    settings = ["errors_as_json = true", "enable_progress_bar_print = false", "enable_progress_bar = true"]
    if versions.HAS_WARNINGS:
        settings += ["logging_level = 'warning'", "enable_logging = true"]
    if options.time_limit_ms and versions.HAS_MAX_EXECUTION_TIME:
        settings.append(f"max_execution_time = {options.time_limit_ms}")
    if options.safe and versions.SAFE_MODE_LOCKS:
        settings.append("lock_configuration = true")
    return ";".join(f"SET {setting}" for setting in settings)
