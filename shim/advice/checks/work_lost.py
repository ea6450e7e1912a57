"""A call writes tables in memory, and ends without having shown or exported them.

Mistake: duckdb -c "CREATE TABLE sales AS FROM 'tills.csv'"
Mend: duckdb work.db -c "CREATE TABLE sales AS FROM 'tills.csv'"
"""

from __future__ import annotations

import os

from shim.advice.adviser import Note
from shim.base import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.adviser import Context
    from shim.engine.outcome import Outcome

MOST_NAMED = 3
MOST_REMEMBERED = 20
SECONDS = 0.3


def was_lost(conversation: str | None, table: str) -> bool:
    """Whether an earlier call in this folder wrote such a table in memory."""
    return state.recall(_key(conversation, table.lower())) is not None


def _key(conversation: str | None, table: str) -> str:
    return f"lost {conversation} {os.path.abspath('.') if os.path.exists('.') else ''} {table}"


class Work:
    """The tables that a call without a database file has written."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._written: dict[str, None] = {}
        self._unused: dict[str, None] = {}  # not read since they were last written
        self._has_failed = False

    def follow(self, outcome: Outcome) -> None:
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

    def closing(self) -> list[Note]:
        if not self._written:
            return []
        # Not those that were dropped, or made in an attached file.
        rows = self._context.probe(SECONDS).ask(
            "SELECT table_name FROM duckdb_tables() "
            "WHERE database_name IN (SELECT database_name FROM duckdb_databases() WHERE path IS NULL)"
        )
        in_memory = {name.lower(): name for (name,) in rows or ()}
        for table in [table for table in self._written if table in in_memory][-MOST_REMEMBERED:]:
            state.remember(_key(self._context.conversation, table))
        lost = [in_memory[table] for table in self._unused if table in in_memory]
        if not lost or self._has_failed or "work-lost" in self._context.checks_off:
            return []
        names = ", ".join(name if name.isprintable() else ascii(name) for name in lost[:MOST_NAMED])
        if len(lost) > MOST_NAMED:
            names += f" and {len(lost) - MOST_NAMED} more"
        was, it = ("was", "it") if len(lost) == 1 else ("were", "them")
        text = (
            f"{names} {was} in memory, and ended with this call; to keep {it}, name a database file: duckdb work.db …"
        )
        return [Note("work-lost", text)]
