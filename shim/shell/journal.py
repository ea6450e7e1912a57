"""What it would take to bring the real CLI to this session's state, in a call whose end is out of sight."""

from __future__ import annotations

from shim.base.stamps import stamp_of
from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.engine.tracking import BEGINS, ENDS
from shim.sql.effects import READS
from shim.sql.statement import Statement
from shim.sql.tokens import unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.engine.outcome import Outcome
    from shim.script.units import DotCommand

LONGEST_TRANSACTION = 64 << 20  # in characters
_SEQUENCES = "SELECT sequence_oid, last_value FROM system.main.duckdb_sequences() ORDER BY ALL"
_VOLATILE_DEFAULTS = f"""SELECT 1 FROM system.main.duckdb_columns()
    WHERE system.main.regexp_matches(column_default, '{"|".join(sorted(VOLATILE_FUNCTIONS))}', 'i')"""
_DEFINITIONS = ("macro", "function", "view")


class Transaction:
    """One that is open. It would be rolled back here and run again there, which must give the same rows."""

    def __init__(self, database: Database) -> None:
        self.texts: list[str] = []
        self.of_session: list[Statement] = []
        self.fault = ""  # what it did that cannot be done again
        self._database = database
        self._sequences = database.look_up(_SEQUENCES)
        self._files: dict[str, object] = {}  # as they were when it read them
        self._size = 0
        self._is_volatile = False
        self._has_printed = False

    def add(self, outcome: Outcome) -> None:
        statement, facts = outcome.statement, outcome.facts
        self._has_printed = self._has_printed or outcome.printed is not None
        if outcome.failure:
            self.fault = "met an error"
        if outcome.failure or facts.effect == READS:
            return
        self._is_volatile = self._is_volatile or facts.has(*VOLATILE_FUNCTIONS)
        for file in facts.files:
            self._files.setdefault(file.path, stamp_of(file.path))
        self._size += len(statement.text)
        if not statement.write_verb:
            self.of_session.append(statement)
        if statement.setting == "variable":
            self.fault = "set a variable"
        elif statement.verb == "export" or (statement.verb == "copy" and statement.has("to")):
            self.fault = "written a file"
        elif not facts.repeatable:
            self.fault = "used a sequence, a pipe or a URL"
        elif self._size > LONGEST_TRANSACTION:
            self.fault = "passed 64 MiB"
        elif not self.fault:
            self.texts.append(statement.text)

    def obstacle(self) -> str:
        if self.fault:
            return self.fault
        if self._database.look_up(_SEQUENCES) != self._sequences:
            return "used a sequence"
        if any(stamp is None or stamp != stamp_of(path) for path, stamp in self._files.items()):
            return "read a file that may have changed since"
        if self._has_printed and (self._is_volatile or self._database.look_up(_VOLATILE_DEFAULTS)):
            return "shown rows that may hold a random value or the time"
        return ""


class Journal:
    """Tables, sequences and variables are not in it: those are read from the engine, as they then are."""

    def __init__(self, *, is_needed: bool) -> None:
        self.commands: list[DotCommand] = []
        self._is_needed = is_needed
        self._clear()

    def _clear(self) -> None:
        self.before_tables: list[str] = []
        self.after_tables: dict[str, str] = {}  # only the last statement about each thing counts
        self.transaction: Transaction | None = None
        self.has_used_rowid = False
        self._has_prepared_a_variable = False
        self._obstacle = "" if self._is_needed else "the state of a script that changed as it ran"

    def obstacle(self) -> str:
        """What keeps the session from being carried over; empty if nothing does."""
        fault = self.transaction.obstacle() if self.transaction else ""
        return self._obstacle or (fault and f"a transaction that has {fault}")

    def add_command(self, command: DotCommand) -> None:
        from shim.script.commands import COMMANDS, SETS, full_name

        name = full_name(command)
        if name == "open":
            self._clear()
        elif name == "cd" and self.transaction:
            self.transaction.fault = "changed the folder"
        elif name == "cd" and self.before_tables:
            self._obstacle = "an attachment from before .cd"
        elif COMMANDS[name].kind == SETS and command.arguments:
            self.commands.append(command)

    def add_outcome(self, outcome: Outcome, database: Database) -> None:
        statement = outcome.statement
        if not self._is_needed:
            return
        if "setseed" in outcome.facts.calls or statement.setting == "seed":
            self._obstacle = "the seed of random()"
        if statement.verb == "prepare" and ("getvariable" in outcome.facts.calls or statement.has("$")):
            self._has_prepared_a_variable = True
        elif statement.setting == "variable" and self._has_prepared_a_variable:
            self._obstacle = "the value that a variable had when a statement was prepared"
        self.has_used_rowid = self.has_used_rowid or "rowid" in statement.words
        if statement.verb in BEGINS and not outcome.failure:
            self.transaction = Transaction(database)
        if self.transaction and not database.in_transaction:
            self._end(self.transaction, is_committed=statement.verb in ENDS[:2] and not outcome.failure)
        elif self.transaction:
            self.transaction.add(outcome)
        elif not outcome.failure and outcome.facts.effect != READS:
            self._add_to_session(statement)

    def _end(self, transaction: Transaction, *, is_committed: bool) -> None:
        self.transaction = None
        for statement in transaction.of_session:
            if is_committed or statement.verb not in ("create", "drop", "attach", "detach"):  # a rollback leaves others
                self._add_to_session(statement)

    def _add_to_session(self, statement: Statement) -> None:
        kind = statement.creates if statement.creates_temporary else ""
        if statement.verb in ("attach", "detach", "load") or kind in ("secret", "type"):
            self.before_tables.append(statement.text)
        elif statement.verb == "deallocate":
            self.after_tables.pop(f"prepare {unquote(statement.words[-1])}", None)
        elif self._changes_what_is_replayed(statement):
            self._obstacle = f"the {statement.verb.upper()} of something temporary"
        elif kind in _DEFINITIONS or statement.verb in ("prepare", "use"):
            self._add_last(f"{kind.replace('function', 'macro') or statement.verb} {statement.target_name}", statement)
        elif statement.verb == "drop" and statement.word(1) in _DEFINITIONS:
            self.after_tables.pop(f"{statement.word(1).replace('function', 'macro')} {statement.target_name}", None)
        elif statement.setting not in ("", "variable") and not (statement.verb == "pragma" and statement.calls):
            self._add_last(statement.setting, statement)

    def _changes_what_is_replayed(self, statement: Statement) -> bool:
        """Whether it alters a temporary view or macro, or drops a secret or a type, that would come back as it was."""
        names = set(map(unquote, statement.words[2:]))
        if statement.verb in ("alter", "comment"):
            return any(key.startswith(_DEFINITIONS) and key.partition(" ")[2] in names for key in self.after_tables)
        is_drop = statement.verb == "drop" and statement.has("secret", "type")
        return is_drop and any(Statement(text).creates for text in self.before_tables)

    def _add_last(self, key: str, statement: Statement) -> None:
        self.after_tables.pop(key, None)
        self.after_tables[key] = statement.text
