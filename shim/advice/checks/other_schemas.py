"""SHOW TABLES lists only the current schema, so an empty answer can look like an empty database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.checks.exam import Exam
    from shim.advice.finding import Finding

_COUNT = """
    SELECT count(*), count(DISTINCT (database_name, schema_oid)) FROM (
        SELECT database_name, schema_oid FROM system.main.duckdb_tables() WHERE NOT internal UNION ALL
        SELECT database_name, schema_oid FROM system.main.duckdb_views() WHERE NOT internal)
"""


def check(exam: Exam) -> Iterator[Finding]:
    ((tables, schemas),) = exam.subject.probe.rows(_COUNT)
    if tables:
        holders = "1 other schema holds" if schemas == 1 else f"{schemas} other schemas hold"
        yield exam.finding(f"{holders} {counted(tables, 'table')}; SHOW ALL TABLES lists them")
