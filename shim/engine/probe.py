"""Our own questions to the engine, for estimates, hints and checks.

A question leaves no trace. It is only put if it reads, and reads nothing that can be read but once; it cannot abort
a transaction; it ends at the probe's deadline; and where it fails, the answer is None.
"""

from __future__ import annotations

import _thread
import time

from shim.base.failure import Failure
from shim.engine.database import ANYTHING
from shim.engine.facts import READS, facts_of
from shim.sql.statement import PIVOT_VERBS, Statement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shim.engine.catalog import Catalog
    from shim.engine.database import Database, Row
    from shim.engine.facts import Facts

# An interrupt that comes before the engine has started on a question is lost, so it is repeated.
REPEAT_SECONDS = 0.02
_CATALOG_PREFIXES = ("duckdb_", "pragma_", "pg_", "sqlite_")


class Probe:
    def __init__(self, database: Database, catalog: Catalog, seconds: float) -> None:
        self.catalog = catalog
        # In a transaction we ask on a second connection, which misses what is uncommitted or temporary.
        self.sees_session = not database.in_transaction or not (database.has_own_state or database.uncommitted)
        self.sees_schema = not database.in_transaction or not (
            database.has_own_state or database.has_uncommitted_schema
        )
        self.is_untouched = database.has_only_read  # this call has changed nothing, not even a setting
        self._session = database
        self._second: Database | None = None
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def sees_sources_of(self, facts: Facts) -> bool:
        """Whether its questions find what a statement reads as the statement does."""
        if self.sees_session:
            return True
        names = facts.source_names
        reads_catalog = facts.has("information_schema") or any(name.startswith(_CATALOG_PREFIXES) for name in names)
        if self._session.has_own_state or reads_catalog:
            return False
        return self._session.uncommitted.isdisjoint({ANYTHING, *names})

    def beside(self) -> Probe | None:
        """One for another thread, while a statement runs. None if its connection would see other things."""
        if not self._session.is_shareable:
            return None
        second = self._session.second()
        second.has_only_read = self.is_untouched
        return Probe(second, self.catalog.copy_for(second), self.seconds_left)

    def cancel(self) -> None:
        """From any thread: end the question under way, and put no more."""
        self._deadline = 0

    def facts(self, statement: Statement) -> Facts:
        return facts_of(statement, self.catalog)

    def exact_facts(self, facts: Facts) -> Facts:
        """For saying what a statement does read, where a guard asks what it may."""
        if not (facts.has_namesakes or facts.has("with")):
            return facts
        from shim.engine.namesakes import Resolver

        resolver = Resolver(self.catalog)
        if len(facts.texts) == 1 and resolver.live_part(facts.texts[0]) is facts.texts[0]:
            return facts  # a second walk would only list the same files again
        return facts_of(facts.with_arguments, self.catalog, resolver=resolver)

    def ask(self, query: str) -> list[Row] | None:
        answer = self._fetch(query) if self._may_run(query) else None
        return answer if isinstance(answer, list) else None

    def failure_of(self, query: str) -> Failure | None:
        """The error that a query meets when it runs. None also where it cannot be tried, or time runs out."""
        answer = self._fetch(query) if self._may_run(query) else None
        return answer if isinstance(answer, Failure) else None

    def columns_of(self, query: str) -> dict[str, Any]:
        if self.ask(f"SELECT * FROM ({query}\n) LIMIT 0") is None:
            return {}
        return {column[0]: column[1] for column in self._database.connection.description}

    def syntax_error(self, text: str) -> Failure | None:
        return self._session.syntax_error(text)

    def error_in(self, text: str) -> Failure | None:
        """The error that a statement would meet before it runs. Where it may not be bound, only its syntax counts."""
        if error := self.syntax_error(text):
            return error
        statement = Statement(text)
        answer = self._bind("EXPLAIN ", statement, self.facts(statement))
        return answer if isinstance(answer, Failure) else None

    def plan_of(self, statement: Statement, facts: Facts) -> str | None:
        """The physical plan, as JSON."""
        answer = self._bind("EXPLAIN (FORMAT json) ", statement, facts)
        return next((row[1] for row in answer if row[0] == "physical_plan"), None) if isinstance(answer, list) else None

    def names_of(self, query: Statement, facts: Facts) -> list[str] | None:
        """The names of a query's columns, duplicates and all."""
        answer = self._bind("DESCRIBE ", query, facts)
        return [row[0] for row in answer] if isinstance(answer, list) else None

    @property
    def _database(self) -> Database:
        if not self._session.in_transaction:
            return self._session
        self._second = self._second or self._session.second()
        return self._second

    def _may_run(self, query: str) -> bool:
        statement = Statement(query.lstrip())
        # What the user's statement calls has been looked up already, and what we call is built in.
        facts = facts_of(statement, self.catalog, lists_macros=False)
        return facts.effect == READS and facts.repeatable and ";" not in statement.tokens

    def _bind(self, prefix: str, statement: Statement, facts: Facts) -> list[Row] | Failure | None:
        can_plan = statement.is_query or statement.write_verb or statement.verb == "create"
        # Planning a PIVOT runs a statement of its own, over the whole source.
        if not can_plan or not facts.repeatable or statement.has(*PIVOT_VERBS, ";"):
            return None
        return self._fetch(statement.as_query, prefix)

    def _fetch(self, text: str, prefix: str = "") -> list[Row] | Failure | None:
        if not self.seconds_left:
            return None
        answered, guard = _thread.allocate_lock(), _thread.allocate_lock()
        answered.acquire()
        try:
            database = self._database
            _thread.start_new_thread(self._interrupt_when_late, (database, answered, guard))
            return database.fetch(text, prefix)
        except Failure as failure:
            return None if failure.kind == "INTERRUPT" or not self.seconds_left else failure
        except RuntimeError:
            return None  # no thread could be started
        finally:
            with guard:
                answered.release()

    def _interrupt_when_late(self, database: Database, answered: _thread.LockType, guard: _thread.LockType) -> None:
        while not answered.acquire(timeout=REPEAT_SECONDS):
            with guard:  # so that no interrupt can hit the next statement
                if answered.locked() and not self.seconds_left:
                    database.connection.interrupt()
