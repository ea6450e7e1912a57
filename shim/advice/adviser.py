"""What looks at a statement and its outcome, and may have something to say."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement


class Note:
    def __init__(self, name: str, text: str, proves_loss: bool = False) -> None:
        self.name = name  # of its kind, for the log and the settings
        self.text = text
        self.proves_loss = proves_loss  # the call then exits 3


class Context:
    def __init__(
        self, probe: Callable[[float], Probe], conversation: str | None, database_path: str, checks_off: frozenset[str]
    ) -> None:
        self.probe = probe  # makes one that gives up after so many seconds
        self.conversation = conversation
        self.database_path = database_path
        self.checks_off = checks_off


class Adviser:
    """Lives as long as its database is open."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def before(self, statement: Statement, facts: Facts) -> None:
        """May raise a Failure, to refuse the statement."""

    def after(self, outcome: Outcome) -> list[Note]:
        """Also called after a failure."""
        return []

    def closing(self) -> list[Note]:
        return []
