"""Try a fix unseen: whether it changes a query's answer, and whether an error is left after it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.sql.statement import RESHAPING_VERBS, Statement

if TYPE_CHECKING:
    from shim.base.failure import Failure
    from shim.engine.probe import Probe

MOST_ROWS_TRIED = 1_000_000
BEFORE_RUNNING = ("Parser", "Binder", "Catalog")
_EVERY_VALUE = "SELECT max(hash(COLUMNS(*))) FROM ("


def error_left_in(text: str, probe: Probe) -> Failure | None:
    """Any statement is planned, and a plain query of little data is also run."""
    if failure := probe.error_in(text):
        return failure
    statement = Statement(text)
    is_plain_query = statement.verb in ("select", "from", "with") and not statement.has(*RESHAPING_VERBS)
    if not is_plain_query or probe.facts(statement).rows_read > MOST_ROWS_TRIED:
        return None
    failure = probe.failure_of(f"{_EVERY_VALUE}{text}\n)")
    if failure is None or failure.kind in BEFORE_RUNNING:  # it has been planned, so that is our wrapping's fault
        return None
    failure.shift(-len(_EVERY_VALUE))
    return failure


def have_same_answer(first: str, second: str, probe: Probe) -> bool | None:
    """In any order of rows, and but for floating-point noise. None where that cannot be tried."""
    if probe.facts(Statement(first)).has(*VOLATILE_FUNCTIONS, "sample", "tablesample"):
        return None
    digests = [_digest(query, probe) for query in (first, second)]
    return None if None in digests else digests[0] == digests[1]


def _digest(query: str, probe: Probe) -> object:
    kinds = [str(kind) for kind in probe.columns_of(query).values()]
    cells = [f"printf('%.12g', #{at})" if kind in ("DOUBLE", "FLOAT") else f"#{at}" for at, kind in enumerate(kinds, 1)]
    return probe.ask(f"SELECT count(*), sum(hash({', '.join(cells)})) FROM ({query}\n)") if cells else None
