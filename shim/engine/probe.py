"""Our own questions to the engine, for estimates, hints and checks.

A question leaves no trace. It is only put if it reads, and reads nothing that can be read but once; it cannot abort
a transaction; and it ends at the probe's deadline.
"""

from __future__ import annotations

import _thread
import time

from shim.base.failure import Failure
from shim.engine.database import ANYTHING
from shim.engine.facts import facts_of
from shim.engine.interrupter import INTERRUPTER
from shim.sql.effects import READS
from shim.sql.statement import PIVOT_VERBS, Statement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shim.engine.catalog import Catalog
    from shim.engine.database import Database, Row
    from shim.engine.facts import Facts

BEFORE_RUNNING = ("Parser", "Binder", "Catalog")
_CATALOG_PREFIXES = ("duckdb_", "pragma_", "pg_", "sqlite_")


class OutOfTime(BaseException):
    """The deadline has passed. No `except Exception` may take this for a question's answer."""


class Unanswered(Exception):
    """A question may not be put, or it failed on the data. `failure` is the engine's error, if there is one."""

    def __init__(self, failure: Failure | None = None) -> None:
        super().__init__(failure.message if failure else "it cannot be asked without an effect")
        self.failure = failure


class BrokenQuestion(Exception):
    """Our own SQL is wrong."""


class SideConnection:
    """A second connection, opened when it is first needed. A question that is stuck there holds up nothing else."""

    def __init__(self, session: Database) -> None:
        self._session = session
        self._database: Database | None = None

    @property
    def database(self) -> Database:
        self._database = self._database or self._session.second(with_positions=True)
        return self._database

    def abandon(self) -> None:
        self._database = None
        self._session.has_stuck_question = True


class Probe:
    def __init__(
        self, database: Database, catalog: Catalog, seconds: float, side: SideConnection | None = None
    ) -> None:
        """Given a side connection, it asks there whenever that sees what the session sees."""
        self.catalog = catalog
        self.is_asking_aside = False
        self._session = self._last_asked = database
        self._side = side or SideConnection(database)
        self._prefers_side = side is not None
        self._deadline = time.monotonic() + seconds
        self._is_cancelled = False

    @property
    def sees_session(self) -> bool:
        """In a transaction we ask on the side connection, which misses what is uncommitted or temporary."""
        session = self._session
        return not session.in_transaction or not (session.has_own_state or session.uncommitted)

    @property
    def sees_schema(self) -> bool:
        session = self._session
        return not session.in_transaction or not (session.has_own_state or session.has_uncommitted_schema)

    @property
    def is_untouched(self) -> bool:
        """Whether this call has changed nothing, not even a setting."""
        return self._session.has_only_read

    @property
    def memory_limit(self) -> str:
        return self._session.memory_limit

    @property
    def seconds_left(self) -> float:
        return 0 if self._is_cancelled else max(self._deadline - time.monotonic(), 0)

    def allow(self, seconds: float) -> None:
        """Set a new deadline."""
        self._deadline = time.monotonic() + seconds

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
        self._is_cancelled = True

    def stop_interrupting(self) -> None:
        """For whoever has ended the asking thread by force, which may have skipped its clean-up."""
        INTERRUPTER.release(self._last_asked)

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

    def rows(self, query: str, *, vetted: bool = False) -> list[Row]:
        """For a question that must be sound SQL. Raises OutOfTime, Unanswered or BrokenQuestion.

        `vetted` says that the caller knows it to read only what can be read again, which spares working that out.
        """
        answer = self._answer_to(query, vetted)
        if isinstance(answer, list):
            return answer
        if not self.seconds_left:
            raise OutOfTime
        # Outside the session's view, a name may be missing through no fault of ours.
        if answer and answer.kind in BEFORE_RUNNING and (self.sees_session or answer.kind == "Parser"):
            raise BrokenQuestion(f"{answer.message} in: {query}")
        raise Unanswered(answer)

    def ask(self, query: str, *, vetted: bool = False) -> list[Row] | None:
        """For a question that holds SQL of the user's which may be wrong. None where it has no answer."""
        answer = self._answer_to(query, vetted)
        return answer if isinstance(answer, list) else None

    def failure_of(self, query: str, *, vetted: bool = False) -> Failure | None:
        """The error that a query meets when it runs. None also where it cannot be tried, or time runs out."""
        answer = self._answer_to(query, vetted)
        return answer if isinstance(answer, Failure) else None

    def columns_of(self, query: str, *, vetted: bool = False) -> dict[str, Any]:
        if self.ask(f"SELECT * FROM ({query}\n) LIMIT 0", vetted=vetted) is None:
            return {}
        return {column[0]: column[1] for column in self._last_asked.connection.description}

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
        """The physical plan, as JSON. It is made once, whichever thread asks first."""
        if not facts.planning.acquire(timeout=min(self.seconds_left, _thread.TIMEOUT_MAX)):
            return None
        try:
            if statement.text not in facts.plans:
                answer = self._bind("EXPLAIN (FORMAT json) ", statement, facts)
                if isinstance(answer, list):
                    facts.plans[statement.text] = next((row[1] for row in answer if row[0] == "physical_plan"), None)
            return facts.plans.get(statement.text)
        finally:
            facts.planning.release()

    def names_of(self, query: Statement, facts: Facts) -> list[str] | None:
        """The names of a query's columns, duplicates and all."""
        answer = self._bind("DESCRIBE ", query, facts)
        return [row[0] for row in answer] if isinstance(answer, list) else None

    @property
    def _database(self) -> Database:
        if self._session.in_transaction or (self._prefers_side and self._session.is_shareable):
            return self._side.database
        return self._session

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

    def _answer_to(self, query: str, vetted: bool) -> list[Row] | Failure | None:
        return self._fetch(query) if vetted or self._may_run(query) else None

    def _fetch(self, text: str, prefix: str = "") -> list[Row] | Failure | None:
        if not self.seconds_left:
            return None
        database = self._last_asked = self._database
        try:
            INTERRUPTER.watch(database, lambda: not self.seconds_left)
            self.is_asking_aside = database is not self._session
            return database.fetch(text, prefix)
        except Failure as failure:
            return None if failure.kind == "INTERRUPT" or not self.seconds_left else failure
        except RuntimeError:
            return None  # no thread could be started
        finally:
            self.is_asking_aside = False
            INTERRUPTER.release(database)
