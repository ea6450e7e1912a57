"""What came of executing a statement. Printing fills it in, and advice reads it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from shim.base.failure import Failure
    from shim.engine.facts import Facts
    from shim.render.fingerprint import Fingerprint
    from shim.sql.statement import Statement

KEPT_ROWS = 200


class Printed:
    """A table that was read and printed."""

    def __init__(self, names: list[str], types: list[str]) -> None:
        self.names = names
        self.types = types
        self.count = 0  # rows read
        self.shown = 0  # of those
        self.size = 0  # bytes printed
        self.size_left_out = 0  # bytes of rows that were read and not shown, as far as is known
        self.was_cut = False  # rows, columns or cells were left out
        self.has_cut_cells = False  # by .maxcellwidth
        self.stopped_early = False
        self.fingerprint: Fingerprint | None = None
        # Every row as text, with None for NULL, if there are at most KEPT_ROWS.
        self.cells: Sequence[Sequence[str | None]] | None = None

    @property
    def digest(self) -> str:
        """The footer's hash; empty where none was taken."""
        return str(self.fingerprint) if self.fingerprint else ""


class Outcome:
    def __init__(self, statement: Statement, facts: Facts) -> None:
        self.statement = statement
        self.facts = facts
        self.seconds = 0.0
        self.failure: Failure | None = None
        self.changed: int | None = None  # rows written, where the statement says
        self.printed: Printed | None = None
