"""An open database, and the state of our one session in it."""

from __future__ import annotations

import os

import _duckdb

from shim.background import Background
from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure
from shim.engine.startup import connect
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

    def __init__(
        self,
        note: Callable[[str], None],
        *,
        read_only: bool = False,
        safe: bool = False,
        config: dict[str, Any] | None = None,
    ) -> None:
        self.read_only = read_only
        self.safe = safe
        self.time_limit_ms = 0
        self._note = note
        # Otherwise `FROM rows` would find a Python variable of that name.
        self._config = {"python_enable_replacements": False, **(config or {})}
        if safe:
            self._config["enable_external_access"] = False
        self._early: Background[_duckdb.DuckDBPyConnection] | None = None

    def open_early(self, path: str) -> None:
        """Begin what the first `connect` will finish."""
        self._early = Background(lambda: self._connect(path or MEMORY))

    def connect(self, path: str) -> _duckdb.DuckDBPyConnection:
        early, self._early = self._early, None
        return early.result() if early else self._connect(path)

    def _connect(self, path: str) -> _duckdb.DuckDBPyConnection:
        def attempt() -> _duckdb.DuckDBPyConnection:
            try:
                return connect(path, self.read_only, self._config)
            except ENGINE_ERRORS as error:
                raise to_failure(error) from None

        if path == MEMORY:
            return attempt()
        from shim.engine.locks import when_unlocked

        return when_unlocked(path, attempt, self._note)


def open_database(path: str, options: Options) -> Database:
    database = Database(path, options.connect(path))
    database.execute(_preamble(options))
    if not versions.HAS_MAX_EXECUTION_TIME:
        database.own_time_limit_ms = options.time_limit_ms
    return database


class Database:
    def __init__(self, path: str, connection: _duckdb.DuckDBPyConnection) -> None:
        self.path = path
        self.connection = connection
        self.in_transaction = False
        # True while a second connection would see what ours sees: no transaction, temporary object or setting.
        self.is_shareable = True
        self.own_time_limit_ms = 0  # on 1.x, where the engine has no limit of its own
        self._has_run_more_than_queries = False
        self._logs_read = 0

    def second(self) -> Database:
        """Another connection, which can disturb neither a transaction nor an open result of this one."""
        return Database(self.path, self.connection.cursor())

    def harmless(self) -> Database:
        """A connection on which a question of ours may fail. In a transaction, that would abort it."""
        if not self.in_transaction:
            return self
        other = self.second()
        other.look_up("SET errors_as_json = true")
        return other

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

    def look_up(self, query: str) -> list[Row] | None:
        """Answer a question of our own; None if that fails."""
        try:
            return self.connection.execute(query).fetchall()
        except ENGINE_ERRORS:
            return None

    def columns_of(self, query: str) -> dict[str, Any]:
        if self.look_up(f"{query}\nLIMIT 0") is None:
            return {}
        return {column[0]: column[1] for column in self.connection.description}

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

    def has_parameters(self, statement: Statement) -> bool:
        """The real CLI refuses these before the engine sees them, so an open transaction survives."""
        if not statement.mentions("?", "$") or not {"?", "$"} & set(statement.tokens):
            return False
        try:
            names = [
                name for each in self.connection.extract_statements(statement.text) for name in each.named_parameters
            ]
        except (*ENGINE_ERRORS, IndexError):
            return False
        return any(name.isdecimal() or not versions.HAS_DOLLAR_VARIABLES for name in names)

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
        rows = self.harmless().look_up(query) or []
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
