"""Look through every script of a call before any of it runs, so that a hand-off can take the call whole."""

from __future__ import annotations

import os
import re
import stat

from shim.engine import versions
from shim.failure import NeedsRealBinary
from shim.invocation import FLAGS
from shim.shell.pipes import ScriptInput, decode, descriptor_named
from shim.shell.script import Chunk, DotCommand, split_command, split_script
from shim.sql import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from shim.invocation import Invocation
    from shim.shell.script import Unit
    from shim.sql import Statement

# The CLI's own functions, and settings that would record our statements beside the user's.
_REAL_ONLY_WORDS = (
    *("sql_auto_complete", "sql_tokenize", "duckdb_format_sql", "shell_history"),
    *("check_peg_parser", "enable_peg_parser", "disable_peg_parser"),
    *("enable_profil", "profiling_output", "profile_output", "profiling_mode", "log_query_path", "enable_logging"),
    *("enable_progress_bar_print", "enable_print_progress_bar"),
    # The text that we put around a query would break these, or show in them.
    *("export_state", "to_aggregate_state", "max_expression_depth"),
    *(() if versions.HOLDS_RESULTS_NATIVELY else ("current_query",)),
)
_BUILT_INTO_THE_CLI = ("autocomplete", "shell")
_BEFORE_A_TABLE = ("from", "join", ",", "table", "describe", "summarize")
QUERIES_AHEAD_BYTES = 30_000
_READS_ONLY = frozenset({"explain", "set", "reset", "use", "attach", "detach", "load", "install", "pragma"})


class Script:
    """A file or stdin. `units` is None where it can only be read as it arrives."""

    def __init__(
        self, name: str, units: list[Unit] | None = None, source: ScriptInput | None = None, *, is_open: bool = False
    ) -> None:
        self.name = name
        self.units = units
        self.source = source
        self.is_open = is_open  # its end was not in sight, so it may never come

    def read(self, before_waiting: Callable[[], None]) -> Iterable[Unit]:
        """Raises OSError for a file that cannot be opened."""
        if self.units is not None:
            return self.units
        if self.source:
            return split_script(self.source.lines(before_waiting))
        if os.path.isfile(self.name):
            return read_units(self.name)
        return split_script(ScriptInput(os.open(self.name, os.O_RDONLY)).lines(before_waiting))


class Plan:
    """All that a call will do, in order."""

    def __init__(self, invocation: Invocation, environment: dict[str, str]) -> None:
        self.invocation = invocation
        self.environment = environment
        self.init: Script | None = None
        self.steps: list[tuple[str, str] | Unit | Script] = []  # a flag, a -c or -cmd, or a -f
        self.positional: list[Unit] = []
        self.stdin: Script | None = None
        self.has_effects = False  # anything beyond printing, as far as could be seen
        self.may_write = False
        self.creates_database = not os.path.lexists(invocation.database or ".")
        self.first_queries: list[Statement] = []

    def take_in(self, statement: Statement) -> None:
        if not statement.is_query or statement.verb == "call" or statement.mentions("nextval"):
            self.has_effects = True
            self.may_write = self.may_write or statement.verb not in _READS_ONLY

    def query_after(self, statement: Statement) -> Statement | None:
        """The next statement, in a call that is known to hold nothing but queries."""
        queries = self.first_queries
        if self.has_effects or not queries or queries.pop(0) is not statement:
            queries.clear()
        return queries[0] if queries else None


def make_plan(invocation: Invocation, environment: dict[str, str], *, extensions_match: bool, read_stdin: bool) -> Plan:
    """Raises NeedsRealBinary, with every descriptor as it was."""
    inspector = _Inspector(Plan(invocation, environment), extensions_match)
    try:
        inspector.inspect_call(read_stdin)
    except Exception:
        for source in inspector.sources:
            source.put_back()
        raise
    return inspector.plan


def read_units(path: str) -> list[Unit]:
    with open(path, "rb") as file:
        return _split(file.read())


def lacking_in(statement: Statement) -> str:
    """What this statement needs that only the real binary has; empty if nothing."""
    if statement.verb in ("load", "install") and unquote(statement.words[-1]) in _BUILT_INTO_THE_CLI:
        return f"the {unquote(statement.words[-1])} extension"
    if statement.mentions("getenv") and statement.creates == "trigger":
        return "getenv in a trigger"  # which may not refer to our temporary macro
    if statement.mentions(*_REAL_ONLY_WORDS):
        return next((word for word in statement.words if word.startswith(_REAL_ONLY_WORDS)), "")
    if (
        versions.LOSES_ROWS_OF_PIVOT_WRITES
        and statement.mentions("pivot")
        and {"pivot", "returning"} <= set(statement.words)
    ):
        return "PIVOT with RETURNING"
    return ""


def _reads_last_result(statement: Statement) -> bool:
    return any(word == "_" and statement.words[at - 1] in _BEFORE_A_TABLE for at, word in enumerate(statement.words))


def _split(data: bytes) -> list[Unit]:
    return list(split_script(decode(data).removesuffix("\n").split("\n"))) if data else []


class _Inspector:
    def __init__(self, plan: Plan, extensions_match: bool) -> None:
        self.plan = plan
        self.sources: list[ScriptInput] = []
        self._extensions_match = extensions_match
        self._folder = ""  # where .cd will have taken us
        self._files_seen: set[str] = set()
        self._has_sql = False
        self._queries_ahead_bytes = 0
        self._mentions_stdin = False

    def inspect_call(self, read_stdin: bool) -> None:
        plan, invocation = self.plan, self.plan.invocation
        self._check_flags()
        init = invocation.value_of("init")
        if init is None:
            init = os.path.expanduser("~/.duckdbrc")
            init = init if os.path.exists(init) else None
        if init is not None and invocation.value_of("no-init") is None:
            plan.init = self._script(init)

        for name, value in invocation.flags:
            if name in ("c", "s", "cmd"):
                plan.steps += self._inspect([split_command(value)])
            else:
                plan.steps.append(self._script(value) if name == "f" else (name, value))
        plan.positional = self._inspect([split_command(text) for text in invocation.positional_sql])
        if invocation.reads_stdin and read_stdin:
            plan.stdin = self._stdin()

    def _check_flags(self) -> None:
        invocation = self.plan.invocation
        for name, value in invocation.flags:
            if FLAGS[name].since > versions.RELEASE:
                raise NeedsRealBinary(f"-{name}")
            if name == "storage-version" and not _is_storage_version(value):
                raise NeedsRealBinary(f"-storage-version {value}")
        database = invocation.database or ""
        if not database.isprintable() or (database.startswith(":") and database != ":memory:"):
            raise NeedsRealBinary("this database name")
        if not self._extensions_match:
            from shim.shell.extensions import check_database

            check_database(database)

    def _script(self, path: str) -> Script:
        descriptor, has_earlier_effects = descriptor_named(path), self.plan.has_effects
        if descriptor is not None and os.path.exists(path) and not os.path.isfile(path):
            return self._look_at(path, descriptor, wait_for_a_line=True)
        units = self._inspect_file(path)
        if units is None and path != os.devnull:
            self.plan.has_effects = self.plan.may_write = True
        # An earlier step may write this file, so then it is read again in its turn.
        return Script(path, None if has_earlier_effects else units)

    def _stdin(self) -> Script:
        # An earlier statement may read stdin as data, also through a view, so it must find all of it there.
        if self._mentions_stdin:
            return Script("", source=ScriptInput(0), is_open=True)
        has_earlier_sql = self._has_sql
        script = self._look_at("", 0, wait_for_a_line=not has_earlier_sql)
        if has_earlier_sql and stat.S_ISFIFO(os.fstat(0).st_mode):
            self.sources.pop().put_back()
            return Script("", source=ScriptInput(0), is_open=script.is_open)
        return script

    def _look_at(self, name: str, descriptor: int, *, wait_for_a_line: bool) -> Script:
        source = ScriptInput(descriptor)
        self.sources.append(source)
        source.look_ahead(wait_for_a_line=wait_for_a_line)
        if source.finished:
            return Script(name, self._inspect(_split(source.seen)))
        return Script(name, source=source, is_open=True)

    def _inspect(self, units: list[Unit]) -> list[Unit]:
        for unit in units:
            if isinstance(unit, Chunk):
                self._queries_ahead_bytes += len(unit.text)
                if self._queries_ahead_bytes <= QUERIES_AHEAD_BYTES:
                    self.plan.first_queries += unit.keep_statements()
                for statement in unit.statements():
                    self._inspect_statement(statement)
            else:
                self._inspect_command(unit)
        return units

    def _inspect_statement(self, statement: Statement) -> None:
        if word := lacking_in(statement):
            raise NeedsRealBinary(word)
        if "_" in statement.text and re.search(r"(?<!\w)_(?!\w)", statement.text) and _reads_last_result(statement):
            raise NeedsRealBinary("the last result, _,")
        if not self._extensions_match:
            from shim.shell.extensions import check_statement

            check_statement(statement)
        self._has_sql = True
        self._mentions_stdin = self._mentions_stdin or statement.mentions("/dev/stdin", "/fd/0")
        self.plan.take_in(statement)

    def _inspect_command(self, command: DotCommand) -> None:
        from shim.shell.commands import resolve

        found = resolve(command)
        if found is None:
            return
        self.plan.has_effects = self.plan.has_effects or found.has_effects
        if found.name == "cd" and command.arguments:
            self._folder = os.path.join(self._folder, command.arguments[0])
        elif found.name == "read" and command.arguments and self.plan.invocation.value_of("safe") is None:
            self._inspect_file(command.arguments[0])

    def _inspect_file(self, name: str) -> list[Unit] | None:
        path = os.path.realpath(os.path.join(self._folder, name))
        if path in self._files_seen or not os.path.isfile(path) or not os.access(path, os.R_OK):
            return None
        self._files_seen.add(path)
        return self._inspect(read_units(path))


def _is_storage_version(value: str) -> bool:
    return value == "latest" or (versions.HAS_STORAGE_VERSIONS and bool(re.fullmatch(r"v\d+\.\d+\.\d+", value)))
