"""Everything that a call says on stderr."""

from __future__ import annotations

import os

from shim.advice.counts import Counts
from shim.reader.observe import takes_notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.failure import Failure
    from shim.base.log import Entry
    from shim.reader.verdict import Verdict
    from shim.shell.output import Output

DEBUG_VARIABLE = "DUCKDB_SHIM_DEBUG"


class Place:
    """Where an error is in the user's script."""

    def __init__(self, fields: dict[str, str] | None = None, query: str = "", position: int | None = None) -> None:
        self.fields = fields or {}  # for an error in JSON
        self.query = query  # for one in plain text: what the real CLI would quote from
        self.position = position


class Messages:
    def __init__(self, output: Output, verdict: Verdict, entry: Entry, *, plain: bool) -> None:
        """`plain` is for a call under a format flag, which only speaks when something is wrong."""
        self.plain = plain
        # Where stderr is mixed into the data of a file or a filter, we add nothing to what the real CLI says.
        self.may_advise = not plain or takes_notes(verdict)
        self._may_tell_of_loss = not plain or takes_notes(verdict, is_loss=True)
        self.has_failed = False
        self.counts = Counts()
        self._output = output
        self._entry = entry
        self._warned: set[str] = set()

    def announce(self, line: str, *, patience: float = -1) -> None:
        """A banner, an estimate or progress."""
        if line and not self.plain:
            self._output.tell(line, must_arrive=False, patience=patience)

    def flush_counts(self, *, final: bool = False) -> None:
        for text in self.counts.take(final=final):
            if not self.plain:
                self._output.tell(f"note: {text}")

    def note(self, text: str, *, is_loss: bool = False) -> None:
        """`is_loss` marks a note of data that was misread or destroyed."""
        if self.may_advise or (is_loss and self._may_tell_of_loss):
            self._output.tell(f"note: {text}")

    def insist(self, line: str) -> None:
        """For what is never kept quiet: a guard that stops a script, or data that is not where it should be."""
        self._output.tell(line)

    def warn(self, line: str) -> None:
        if line and self.may_advise and line not in self._warned:
            self._warned.add(line)
            self._output.tell(line)

    def error(self, failure: Failure, place: Place | None = None, *, patience: float = -1) -> None:
        self.has_failed = True
        self._entry.errors.append(failure.kind)
        place = place or Place()
        if self.plain:
            from shim.render.plain_errors import plain_error

            text = plain_error(failure, place.query, place.position, with_hint=self.may_advise)
        else:
            from shim.render.errors import error_line

            text = error_line(failure, place.fields)
        self._output.tell(text, patience=patience)

    def advice_failed(self, fault: Exception) -> None:
        """Advice that trips must not cost the user an answer, so only whoever debugs the shim hears of it."""
        if os.environ.get(DEBUG_VARIABLE, "0") not in ("", "0"):
            import traceback

            self._output.tell("duckdb-shim: advice failed: " + "".join(traceback.format_exception(fault)))
