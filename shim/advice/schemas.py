"""SHOW TABLES lists only the current schema, so an empty answer can look like an empty database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.adviser import Adviser, Note
from shim.advice.counts import counted

if TYPE_CHECKING:
    from shim.engine.outcome import Outcome

SECONDS = 0.5
_COUNT = """
    SELECT count(*), count(DISTINCT (database_name, schema_oid)) FROM (
        SELECT database_name, schema_oid FROM system.main.duckdb_tables() WHERE NOT internal UNION ALL
        SELECT database_name, schema_oid FROM system.main.duckdb_views() WHERE NOT internal)
"""


class OtherSchemas(Adviser):
    def after(self, outcome: Outcome) -> list[Note]:
        if not outcome.printed or outcome.printed.count:
            return []
        tables, schemas = (self.context.probe(SECONDS).ask(_COUNT) or [(0, 0)])[0]
        holders = "1 other schema holds" if schemas == 1 else f"{schemas} other schemas hold"
        text = f"{holders} {counted(tables, 'table')}; SHOW ALL TABLES lists them"
        return [Note("other-schemas", text)] if tables else []
