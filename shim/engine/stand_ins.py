"""What the real CLI has and the Python package lacks: getenv(), and max_execution_time on 1.x."""

from __future__ import annotations

from shim.failure import Failure, invalid_input
from shim.sql import literal, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.sql import Statement


class Getenv:
    """A temporary macro that holds only the variables that have been asked for, so that no plan can show others."""

    def __init__(self, database: Database, environment: dict[str, str]) -> None:
        self._database = database
        self._environment = environment
        self._names: set[str] = set()

    def provide(self, users: list[Statement]) -> None:
        """Define it before each statement that calls it, since a ROLLBACK may have taken it away."""
        arguments = [
            user.tokens[at + 2 : at + 4]
            for user in users
            for at, word in enumerate(user.words)
            if unquote(word) == "getenv" and user.words[at + 1 : at + 2] == ["("]
        ]
        if any({"query", "json_execute_serialized_sql"} & set(user.words) for user in users):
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
        self._database.is_shareable = False
        self._database.look_up(
            f"CREATE OR REPLACE TEMP MACRO getenv(name) AS CASE WHEN name IS NOT NULL THEN {value} END"
        )

    def withdraw_if_forbidden(self) -> None:
        if self._names and self._database.setting("enable_external_access") is False:
            self._names = set()
            self._database.look_up("DROP MACRO IF EXISTS temp.getenv")


def _text(value: str) -> str:
    return literal(value.encode(errors="replace").decode())


def set_time_limit(database: Database, statement: Statement) -> bool:
    """Carry out a SET or RESET of max_execution_time. False if the statement is neither."""
    words = statement.words
    at = 2 if words[1:2] in (["global"], ["session"], ["local"]) else 1
    if statement.verb not in ("set", "reset", "pragma") or [unquote(word) for word in words[at : at + 1]] != [_LIMIT]:
        return False
    if database.setting("lock_configuration"):
        raise invalid_input(f'Cannot change configuration option "{_LIMIT}" - the configuration has been locked')
    milliseconds = 0
    if statement.verb != "reset" and words[at + 2 :] != ["default"]:
        try:
            value = " ".join(statement.tokens[at + 2 :])
            milliseconds = database.harmless().fetch(f"SELECT ({value})::BIGINT")[0][0] or 0
        except Failure:
            raise invalid_input(f"{_LIMIT} takes a number of milliseconds") from None
    database.own_time_limit_ms = max(milliseconds, 0)
    return True


_LIMIT = "max_execution_time"
