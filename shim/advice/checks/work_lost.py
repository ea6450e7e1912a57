"""A call writes tables in memory, and ends without having shown or exported them.

Mistake: duckdb -c "CREATE TABLE sales AS FROM 'tills.csv'"
Mend: duckdb work.db -c "CREATE TABLE sales AS FROM 'tills.csv'"
"""

from __future__ import annotations

from shim.advice.finding import Finding
from shim.advice.lost_tables import remember_lost
from shim.engine.catalog import Unknowable
from shim.values.showing import shown_name, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.subject import Context, Subject
    from shim.engine.catalog import Catalog

MOST_NAMED = 3
MOST_REMEMBERED = 20
# Not those that were dropped, or made in an attached file.
_IN_MEMORY = """SELECT table_name FROM system.main.duckdb_tables()
    WHERE database_name IN (SELECT database_name FROM system.main.duckdb_databases() WHERE path IS NULL)"""


class Work:
    """The tables that a call without a database file has written."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._written: dict[str, None] = {}
        self._unused: dict[str, None] = {}  # not read since they were last written
        self._has_failed = False
        self._catalog: Catalog | None = None

    def follow(self, subject: Subject) -> None:
        outcome, self._catalog = subject.outcome, subject.probe.catalog
        assert outcome
        statement = outcome.facts.runs
        if outcome.failure:
            self._has_failed = True  # what would have used the tables may not have run
            return
        target = statement.target_name
        is_export = statement.verb == "copy" and statement.has("to")
        if statement.verb == "export" or statement.copies_database:
            self._unused.clear()
        if outcome.facts.sources and not statement.defines:
            for name in outcome.facts.source_names:
                self._unused.pop(name, None)
        if statement.creates == "table" or (target in self._written and statement.write_verb and not is_export):
            self._written[target] = None
            if not outcome.printed:
                self._unused[target] = None

    def closing(self) -> list[Finding]:
        try:
            rows = self._catalog.ask(_IN_MEMORY) if self._catalog and self._written else []
        except Unknowable:
            return []
        in_memory = {name.lower(): name for (name,) in rows}
        for table in [table for table in self._written if table in in_memory][-MOST_REMEMBERED:]:
            remember_lost(self._context.conversation, table)
        lost = [shown_name(in_memory[table]) for table in self._unused if table in in_memory]
        if not lost or self._has_failed or "work-lost" in self._context.checks_off:
            return []
        was, it = ("was", "it") if len(lost) == 1 else ("were", "them")
        fact = f"{some(lost, MOST_NAMED)} {was} in memory, and ended with this call"
        return [Finding(f"{fact}; to keep {it}, name a database file: duckdb work.db …", name="work-lost")]
