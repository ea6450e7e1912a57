"""What to expect of a statement: how many rows it will read, and how many may come back."""

from __future__ import annotations

from shim.sql.statement import DESCRIBING_VERBS, PIVOT_VERBS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement

ESTIMATE_FROM_ROWS = 1_000_000
# A result that is expected to have no more rows is read to its end, even if few are shown.
COUNT_ROWS = 1_000_000
# Up to here, planning the engine's rendering takes longer than rendering in Python.
SMALL_ROWS = 2000
# Past these, planning a query a second time takes longer than the engine's rendering.
QUICKLY_PLANNED_SOURCES, QUICKLY_PLANNED_TOKENS = 3, 500
_AGGREGATES = ("count", "sum", "avg", "min", "max")
FILTER_KEEPS = 0.2  # as the planner assumes where it knows no better


class Forecast:
    def __init__(self, rows: float | None = None, *, is_small: bool = False, line: str = "") -> None:
        self.rows = rows  # None where nothing is known
        self.is_small = is_small  # surely so: a large result that is taken for a small one is slow to print
        self.line = line  # announces a large read


def forecast(statement: Statement, facts: Facts, probe: Probe) -> Forecast:
    if statement.verb in DESCRIBING_VERBS:
        return Forecast(is_small=True)
    if not needs_plan(statement, facts):
        is_known = _is_modest(facts) and facts.runs.verb not in ("execute", "pragma")
        return Forecast(_guess(facts), is_small=_guess(facts) <= SMALL_ROWS) if is_known else Forecast()

    from shim.engine.estimate import (
        known_rows_returned,
        most_rows_returned,
        reads_only_its_limit,
        rows_returned,
        sources,
    )
    from shim.engine.plans import read_plan
    from shim.render.plans import estimate_line

    document = probe.plan_of(statement, facts)
    plan = read_plan(document) if document else None
    if plan is None:
        return Forecast()
    scans, returned = sources(plan), rows_returned(plan, statement)
    expected = Forecast(min(returned, facts.rows_returned) if _is_modest(facts) else returned)
    is_large = sum(rows for _, rows in scans) >= ESTIMATE_FROM_ROWS and not reads_only_its_limit(plan, statement)
    if is_large and statement.verb != "call":
        expected.line = estimate_line(scans, known_rows_returned(plan, statement))
    # The planner takes no account of these, so only an estimate that is too high anyway can be trusted.
    if ("unnest" in facts.calls or facts.has("recursive")) and returned <= COUNT_ROWS:
        expected.rows = None
    elif min(returned, facts.rows_returned) <= SMALL_ROWS:
        expected.is_small = min(most_rows_returned(plan, statement), _guess(facts)) <= SMALL_ROWS
    return expected


def needs_plan(statement: Statement, facts: Facts) -> bool:
    if not facts.repeatable or statement.has(*PIVOT_VERBS):
        return False
    if _is_modest(facts) and not _may_be_much_smaller(statement, facts):
        return False
    is_query = statement.is_query and statement.verb not in DESCRIBING_VERBS
    return is_query or bool(statement.write_verb) or statement.creates == "table"


def has_large_read(facts: Facts) -> bool:
    """Whether it may have one, which is then announced."""
    return facts.rows_read >= ESTIMATE_FROM_ROWS


def is_slow_to_plan(facts: Facts) -> bool:
    """Planning sniffs each file of text anew."""
    if facts.text_bytes or any(file.path.endswith((".gz", ".zst")) for file in facts.files):
        return True
    tokens = sum(len(text.tokens) for text in facts.texts)
    return max(facts.sources, len(facts.texts)) > QUICKLY_PLANNED_SOURCES or tokens > QUICKLY_PLANNED_TOKENS


def _is_modest(facts: Facts) -> bool:
    return not has_large_read(facts) and (facts.rows_returned <= COUNT_ROWS or _is_one_row(facts.runs))


def _guess(facts: Facts) -> float:
    if _is_one_row(facts.runs):
        return 1
    return facts.rows_returned * (FILTER_KEEPS if facts.runs.has("where") else 1)


def _is_one_row(query: Statement) -> bool:
    """As far as its start shows, as that of `SELECT count(*)` does."""
    is_aggregate = query.verb == "select" and query.word(1) in _AGGREGATES and query.word(2) == "("
    return is_aggregate and not query.has("group", "over", "union", "unnest", "unlist")


def _may_be_much_smaller(statement: Statement, facts: Facts) -> bool:
    """If so, a plan of tables costs less than the engine's rendering, which it may show to be needless."""
    is_narrowed = statement.is_query and statement.has("group", "distinct", "limit", "(")
    return _guess(facts) > SMALL_ROWS and is_narrowed and not is_slow_to_plan(facts)
