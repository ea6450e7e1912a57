"""When a statement's forecast is made: before it, beside it or the one before, or only once its result is long."""

from __future__ import annotations

from functools import cache

from shim.base.background import Background
from shim.engine.forecast import Forecast, forecast, has_large_read, is_slow_to_plan, needs_plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.facts import Facts
    from shim.engine.probe import Probe
    from shim.shell.messages import Messages
    from shim.sql.statement import Statement

PLANNING_SECONDS = 10


class Expectation:
    def __init__(
        self,
        at_start: Forecast,
        *,
        meanwhile: Background[Forecast] | None = None,
        on_demand: Callable[[], Forecast] | None = None,
    ) -> None:
        self.at_start = at_start  # what is known when the statement starts
        self.meanwhile = meanwhile  # which may announce a read, and so must end before anything is printed
        self._final = meanwhile.result if meanwhile else on_demand

    def rows(self) -> float | None:
        """This may have to plan the query."""
        return (self._final() if self._final else self.at_start).rows


class Forecaster:
    """Lives as long as its database is open."""

    def __init__(self, new_probe: Callable[[], Probe], messages: Messages) -> None:
        self._new_probe = new_probe
        self._messages = messages
        self._ahead: tuple[Statement, Background[Forecast]] | None = None

    def plan_ahead(self, statement: Statement, facts: Facts) -> None:
        """For the next query, where nothing in between can change what it means."""
        is_put_off = is_slow_to_plan(facts) and not has_large_read(facts)
        if needs_plan(statement, facts) and not is_put_off and (probe := self._new_probe().beside()):
            self._ahead = statement, Background(lambda: forecast(statement, facts, probe))

    def expect(self, statement: Statement, facts: Facts) -> Expectation:
        """A large read is announced as soon as it is known."""
        ahead = self._ahead[1] if self._ahead and self._ahead[0] is statement else None
        is_slow = statement.is_query and needs_plan(statement, facts) and is_slow_to_plan(facts)
        beside = self._new_probe().beside() if is_slow and not (ahead and ahead.is_done) else None

        def make() -> Forecast:
            probe = beside or self._new_probe()
            probe.allow(PLANNING_SECONDS)
            expected = ahead.result() if ahead else forecast(statement, facts, probe)
            if expected.line:
                self._messages.flush_counts()
                self._messages.announce(expected.line)
            return expected

        if not beside:
            return Expectation(make())
        if has_large_read(facts):
            return Expectation(Forecast(), meanwhile=Background(make))
        return Expectation(Forecast(), on_demand=cache(make))
