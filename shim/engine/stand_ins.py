"""What the real CLI has and the Python package lacks: getenv(), and max_execution_time on 1.x."""

from __future__ import annotations

from shim.base.failure import Failure, invalid_input
from shim.engine.database import TIME_LIMIT, is_reset
from shim.sql.tokens import literal, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement

_RUN_STRINGS = frozenset({"query", "json_execute_serialized_sql"})


class Getenv:
    """A temporary macro that holds only the variables that have been asked for, so that no plan can show others."""

    def __init__(self, database: Database, environment: dict[str, str]) -> None:
        self._database = database
        self._environment = environment
        self._names: set[str] = set()

    def provide(self, facts: Facts) -> None:
        """Define it before each statement that calls it, since a ROLLBACK may have taken it away."""
        arguments = [
            user.tokens[at + 2 : at + 4]
            for user in facts.texts
            for at, word in enumerate(user.words)
            if unquote(word) == "getenv" and user.word(at + 1) == "("
        ]
        if not _RUN_STRINGS.isdisjoint(facts.calls) and any("getenv" in user.text.lower() for user in facts.texts):
            arguments.append([])  # the call is inside a string, where we cannot see its argument
        if not arguments:
            return
        if self._database.setting("enable_external_access") is False:
            raise Failure("Permission", "getenv is disabled through configuration")
        for argument in arguments:
            is_literal = len(argument) == 2 and argument[0].startswith("'") and argument[1] == ")"
            self._names |= {unquote(argument[0])} if is_literal else self._environment.keys()
        pairs = ", ".join(
            f"{_text(name)}: {_text(self._environment[name])}" for name in self._names & self._environment.keys()
        )
        value = f"coalesce((MAP {{{pairs}}}::MAP(VARCHAR, VARCHAR))[name], '')"
        self._database.has_own_state = True
        self._database.look_up(
            f"CREATE OR REPLACE TEMP MACRO getenv(name) AS CASE WHEN name IS NOT NULL THEN {value} END"
        )

    def withdraw_if_forbidden(self) -> None:
        if self._names and self._database.setting("enable_external_access") is False:
            self._names = set()
            self._database.look_up("DROP MACRO IF EXISTS temp.getenv")


def _text(value: str) -> str:
    return literal(value.encode(errors="replace").decode())


def set_time_limit(database: Database, statement: Statement, probe: Probe) -> None:
    """Carry out a SET or RESET of max_execution_time."""
    if database.setting("lock_configuration"):
        raise invalid_input(f'Cannot change configuration option "{TIME_LIMIT}" - the configuration has been locked')
    if is_reset(statement):
        database.time_limit_ms = database.operators_limits.get(TIME_LIMIT, 0)
        return
    value = statement.tokens[list(map(unquote, statement.words)).index(TIME_LIMIT) + 2 :]
    rows = probe.ask(f"SELECT ({' '.join(value)})::BIGINT")
    if rows is None:
        raise invalid_input(f"{TIME_LIMIT} takes a number of milliseconds")
    database.time_limit_ms = max(rows[0][0] or 0, 0)
