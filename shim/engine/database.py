"""An open database, and the state of our one session in it."""

from __future__ import annotations

import os

import _duckdb

from shim.base.background import Background
from shim.base.failure import Failure
from shim.engine import versions
from shim.engine.errors import ENGINE_ERRORS, to_failure
from shim.engine.startup import MEMORY, connect
from shim.sql.tokens import identifier

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from shim.sql.statement import Statement

    Row = tuple[Any, ...]

ANYTHING = ""
TIME_LIMIT = "max_execution_time"
# The limits that a settings file can set, by each name that the engine has for them.
_RESOURCES = {
    "memory_limit": "memory_limit",
    "max_memory": "memory_limit",
    "threads": "threads",
    "worker_threads": "threads",
}
_WRITABLE_FILES = (
    "SELECT database_name, path FROM system.main.duckdb_databases() WHERE type = 'duckdb' AND NOT readonly"
)


def is_reset(statement: Statement) -> bool:
    return statement.verb == "reset" or statement.words[-1] == "default"


class Opener:
    """Opens the databases of a call."""

    def __init__(
        self,
        note: Callable[[str], None],
        *,
        safe: bool = False,
        time_limit_ms: int = 0,
        config: dict[str, Any] | None = None,
    ) -> None:
        self.safe = safe
        self._time_limit_ms = time_limit_ms
        self._note = note
        self._config = config or {}
        self._early: Background[_duckdb.DuckDBPyConnection] | None = None

    def begin(self, path: str, *, read_only: bool) -> None:
        """Start on another thread what the first `open` will finish."""
        self._early = Background(lambda: self._connect(path or MEMORY, read_only))

    @property
    def is_waiting(self) -> bool:
        return self._early is not None and not self._early.is_done

    def open(self, path: str, *, read_only: bool = False) -> Database:
        early, self._early = self._early, None
        try:
            database = Database(path or MEMORY, early.result() if early else self._connect(path or MEMORY, read_only))
        except Failure as failure:
            if versions.NAMES_UNOPENED_DATABASE:
                failure.plain_text = f'Error: unable to open database "{path}": {failure.kind} Error: {failure.message}'
            raise
        database.is_read_only = read_only
        database.absolute_path = os.path.abspath(path) if os.path.exists(path) else database.path
        database.execute(";".join(f"SET {setting}" for setting in self._first_settings()))
        database.time_limit_ms = self._time_limit_ms
        database.operators_limits = {name: self._config[name] for name in _RESOURCES.values() if name in self._config}
        if self._time_limit_ms:
            database.operators_limits[TIME_LIMIT] = self._time_limit_ms
        return database

    def _connect(self, path: str, read_only: bool) -> _duckdb.DuckDBPyConnection:
        # The package would follow a link first, and name the database after its target. The prefix keeps it from that.
        typed = f"duckdb:{path}" if os.path.islink(os.path.expanduser(path)) else path

        def attempt() -> _duckdb.DuckDBPyConnection:
            try:
                return connect(typed, read_only, self._config)
            except ENGINE_ERRORS as error:
                raise to_failure(error) from None

        if path == MEMORY:
            return attempt()
        from shim.engine.locks import when_unlocked

        return when_unlocked(path, attempt, self._note)

    def _first_settings(self) -> list[str]:
        """All that we ever set, set first, since the configuration may be locked afterwards."""
        settings = ["errors_as_json = true", "enable_progress_bar_print = false", "enable_progress_bar = true"]
        if versions.HAS_WARNINGS:
            settings += ["logging_level = 'warning'", "enable_logging = true"]
        if self._time_limit_ms and versions.HAS_MAX_EXECUTION_TIME:
            settings.append(f"{TIME_LIMIT} = {self._time_limit_ms}")
        if self.safe:  # like the real CLI, only once the database is open
            settings.append("enable_external_access = false")
            if versions.SAFE_MODE_LOCKS:
                settings.append("lock_configuration = true")
        return settings


class Database:
    def __init__(self, path: str, connection: _duckdb.DuckDBPyConnection) -> None:
        self.path = path
        self.absolute_path = path  # which still holds after `.cd`
        self.is_read_only = False
        self.connection = connection
        self.in_transaction = False
        self.uncommitted: set[str] = set()  # the names of what the transaction has changed; ANYTHING if it is not known
        self.has_uncommitted_schema = False
        self.has_failed_in_transaction = False
        self.has_own_state = False  # a temporary object, a variable or a setting, which another connection would miss
        self.has_only_read = True
        self.has_stuck_question = False  # of ours, on another connection, where nothing can interrupt it
        self.checkpoints_at_close = True
        self.may_reorder_rows = False  # of a query without ORDER BY, from one run to the next
        self.time_limit_ms = 0  # the one in force; 1.x has none of its own
        self.operators_limits: dict[str, Any] = {}  # from the settings file, by the engine's names
        self._logs_read = 0
        self._memory_limit = ""

    @property
    def is_shareable(self) -> bool:
        """Whether a second connection would see what ours sees."""
        return not (self.in_transaction or self.has_own_state)

    @property
    def memory_limit(self) -> str:
        """As the engine words it, such as `1.5 GiB`."""
        self._memory_limit = self._memory_limit or self.setting("memory_limit") or "0 bytes"
        return self._memory_limit

    def second(self, *, with_positions: bool = False) -> Database:
        """Another connection, which can disturb neither a transaction nor an open result of this one.

        Its errors only have a kind and a message, unless `with_positions` spends a statement on that.
        """
        other = Database(self.path, self.connection.cursor())
        if with_positions:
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
        """A fixed question about the catalog or the settings, which only fails where every statement would.

        Whatever holds a user's text or reads their data is asked through a `Probe`.
        """
        try:
            return self.connection.execute(query).fetchall()
        except ENGINE_ERRORS:
            return None

    def setting(self, name: str) -> Any:
        rows = self.look_up(f"SELECT system.main.current_setting('{name}')")
        return rows[0][0] if rows else None

    def follow_limits(self, statement: Statement) -> None:
        """After a SET or RESET. For an agent, the default of a limit is the operator's and not the engine's."""
        self._memory_limit = ""  # the statement may have changed it
        name = _RESOURCES.get(statement.setting, statement.setting)
        value = self.operators_limits.get(name) if is_reset(statement) else None
        if name == TIME_LIMIT and not versions.HAS_MAX_EXECUTION_TIME:
            return
        if value:
            self.execute(f"SET {name} = '{value}'")
        if name == TIME_LIMIT:
            self.time_limit_ms = self.setting(name) or 0

    def syntax_error(self, text: str) -> Failure | None:
        try:
            self.connection.extract_statements(text)
        except _duckdb.ParserException as error:
            return to_failure(error, text)
        except (*ENGINE_ERRORS, IndexError):
            pass  # 1.x also expands PRAGMA and PIVOT here, before the statements that they need have run
        return None

    def parameters_of(self, text: str) -> list[str]:
        try:
            return [name for each in self.connection.extract_statements(text) for name in each.named_parameters]
        except (*ENGINE_ERRORS, IndexError):
            return []

    def new_warnings(self) -> list[str]:
        if not versions.HAS_WARNINGS:
            return []
        query = "SELECT message FROM system.main.duckdb_logs() WHERE log_level IN ('WARNING', 'ERROR')"
        rows = (self.second() if self.in_transaction else self).look_up(query) or []
        new, self._logs_read = rows[self._logs_read :], len(rows)
        return [message for (message,) in new]

    @property
    def needs_closing(self) -> bool:
        """False where closing would only free memory, which ending the process does sooner."""
        return not self.has_only_read or any(map(os.path.exists, [".tmp", f"{self.path}.tmp", f"{self.path}.wal"]))

    @property
    def is_aborted(self) -> bool:
        """Whether an error has doomed the open transaction. Not every error does."""
        return self.in_transaction and self.has_failed_in_transaction and self.look_up("SELECT 1") is None

    def writable_files(self) -> dict[str, str]:
        """Their paths, by the names of the databases."""
        return {name: path for name, path in self.look_up(_WRITABLE_FILES) or [] if path}

    def skip_checkpoint(self) -> None:
        """Leave the write-ahead log for the next process to open."""
        self.checkpoints_at_close = False
        self.look_up("PRAGMA disable_checkpoint_on_shutdown")

    def close(self) -> list[str]:
        """Roll back an open transaction, and fold each write-ahead log into its file. Returns warnings."""
        if self.in_transaction:
            self.look_up("ROLLBACK")
        files = self.writable_files() if self.checkpoints_at_close and not self.has_only_read else {}
        warnings = [warning for name, path in files.items() if (warning := self._checkpoint(name, path))]
        if self.has_stuck_question:
            return warnings  # closing would wait for it, and all is on disk
        try:
            self.connection.close()
        except ENGINE_ERRORS as error:
            raise to_failure(error) from None
        return warnings

    def _checkpoint(self, name: str, path: str) -> str:
        """Closing would do this too, but would keep a failure to itself."""
        try:
            if os.path.exists(f"{path}.wal"):
                self.fetch(f"CHECKPOINT {identifier(name)}")
        except Failure as failure:
            return f"{failure.message}. The changes are committed, but only in {path}.wal: keep it beside the database"
        return ""
