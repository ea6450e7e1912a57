"""What to expect of a statement: announce a large read, and tell how many rows may come back."""

from __future__ import annotations

from shim.background import Background
from shim.shell.results import COUNT_ROWS, SMALL_ROWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Database
    from shim.engine.reach import Reach
    from shim.render.plans import Node
    from shim.sql import Statement

ESTIMATE_FROM_ROWS = 1_000_000
FILTER_KEEPS = 0.2  # as the planner assumes where it knows no better
DESCRIBING = ("describe", "desc", "show")


class Forecaster:
    def __init__(self, database: Database, announce: Callable[[str], None]) -> None:
        self._database = database
        self._announce = announce
        self._ahead: tuple[str, Background[Node | None]] | None = None

    def rows(self, statement: Statement, reach: Reach) -> float | None:
        """None where nothing is known."""
        if not _needs_plan(statement, reach):
            is_known = _is_modest(reach) and statement.verb not in ("execute", "pragma")
            return _guess(statement, reach) if is_known else None
        ahead, self._ahead = self._ahead, None
        plan = ahead[1].result() if ahead and ahead[0] == statement.text else _plan(self._database, statement)
        return self._read(plan, statement, reach)

    def rows_meanwhile(self, statement: Statement, reach: Reach) -> Background[float | None]:
        """The same from a second connection, for a statement that is slow to bind."""
        other = self._database.second()
        return Background(
            lambda: self._read(_plan(other, statement), statement, reach) if _needs_plan(statement, reach) else None
        )

    def plan_ahead(self, statement: Statement, reach: Reach) -> None:
        """Plan the next statement while this one runs. Nothing in between may change what it means."""
        if _needs_plan(statement, reach):
            other = self._database.second()
            self._ahead = statement.text, Background(lambda: _plan(other, statement))

    def _read(self, plan: Node | None, statement: Statement, reach: Reach) -> float | None:
        from shim.engine.estimate import most_rows_returned, rows_returned, sources
        from shim.render.plans import estimate_line

        if plan is None:
            return None
        scans, returned = sources(plan), rows_returned(plan, statement)
        if sum(rows for _, rows in scans) >= ESTIMATE_FROM_ROWS and statement.verb != "call":
            self._announce(estimate_line(scans, returned if statement.is_query else None))
        if min(most_rows_returned(plan, statement), _guess(statement, reach)) > SMALL_ROWS:
            returned = max(returned, SMALL_ROWS + 1)  # a large result that is taken for a small one is slow to print
        if _is_modest(reach):
            return min(returned, reach.rows_returned)
        # The planner takes no account of these, so only an estimate that is too high anyway can be trusted.
        return None if statement.mentions("unnest", "recursive") and returned <= COUNT_ROWS else returned


def _is_modest(reach: Reach) -> bool:
    return reach.rows_read < ESTIMATE_FROM_ROWS and reach.rows_returned <= COUNT_ROWS


def _guess(statement: Statement, reach: Reach) -> float:
    return reach.rows_returned * (FILTER_KEEPS if statement.mentions("where") else 1)


def _may_be_much_smaller(statement: Statement, reach: Reach) -> bool:
    """If so, a plan of tables costs less than the engine's rendering, which it may show to be needless."""
    is_narrowed = statement.is_query and statement.mentions("group", "distinct", "limit", "(")
    return _guess(statement, reach) > SMALL_ROWS and is_narrowed and not reach.files


def _needs_plan(statement: Statement, reach: Reach) -> bool:
    # Planning a PIVOT reads its whole source.
    if not reach.repeatable or statement.mentions("pivot"):
        return False
    if _is_modest(reach) and not _may_be_much_smaller(statement, reach):
        return False
    if statement.verb == "create":
        return "table" in statement.words[:5] and "macro" not in statement.words[:5]
    return bool(statement.write_verb) or (statement.is_query and statement.verb not in DESCRIBING)


def _plan(database: Database, statement: Statement) -> Node | None:
    from shim.engine.plans import physical_plan

    return physical_plan(database, statement)
