"""How many rows a result is likely to have at most. This only decides who writes them: Python, or the engine."""

from __future__ import annotations

import os

from shim.engine.estimate import limit_of
from shim.engine.facts import UNBOUNDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.sql.statement import Statement

HEAD_BYTES = 1 << 16
_A_ROW_A_LINE = (".csv", ".tsv", ".jsonl", ".ndjson")


def likely_rows(statement: Statement, facts: Facts) -> float:
    """Without a plan, which a large file's query does not wait for."""
    if not statement.is_query:
        return UNBOUNDED
    most = min(limit_of(statement), facts.rows_returned)
    reads_one_file = facts.sources == len(facts.files) == 1 and facts.rows_returned <= facts.text_bytes
    if reads_one_file and facts.repeatable and facts.files[0].path.lower().endswith(_A_ROW_A_LINE):
        return min(most, _lines_in(facts.files[0].path, facts.text_bytes))
    return most


def _lines_in(path: str, size: int) -> float:
    """If they are as long as the first ones."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError:
        return UNBOUNDED  # a pattern
    return (len(head.splitlines()) * size) // max(len(head), 1)
