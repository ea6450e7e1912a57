"""The words for what a call has destroyed, on any route. The way back is given once a call."""

from __future__ import annotations

import os

from shim.base.failure import Failure
from shim.values.showing import shown_file

COMMAND = "duckdb-shim undo"
MOST_NOTES = 10
NO_SECRETS = "a secret is never copied"


class Teller:
    def __init__(self) -> None:
        self.has_given_way_back = False
        self.has_missed_a_copy = False
        self.lost_copies = ""  # why the call's copies were removed again
        self.notes_left = MOST_NOTES
        self._faults: set[str] = set()

    def kept(self, loss: str, what: str) -> str:
        """The note on a loss that undo makes good. `what` is `it`, `them` or a path."""
        if self.lost_copies:
            return self.not_kept(loss or "data was destroyed", self.lost_copies)
        was_given, self.has_given_way_back = self.has_given_way_back, True
        if was_given:
            return self.plain(loss)
        return self.plain("; ".join(filter(None, (loss, f"{COMMAND} restores {what}"))))

    def not_kept(self, loss: str, fault: str) -> str:
        """Past the limit of notes too, where the cause is a new one."""
        self.has_missed_a_copy = True
        if fault in self._faults:
            return self.plain(f"{loss}; no copy was kept")
        self._faults.add(fault)
        return f"{loss}; no copy was kept, so this cannot be undone ({fault})"

    def retraction(self) -> str:
        """The last note of a call whose way back has since been lost; empty for any other."""
        if not (self.lost_copies and self.has_given_way_back) or self.lost_copies in self._faults:
            return ""
        return f"this call cannot be undone after all: {self.lost_copies}"

    def plain(self, loss: str) -> str:
        """Empty once the call has had its share of notes."""
        if not loss or not (self.notes_left or COMMAND in loss):
            return ""
        self.notes_left = max(self.notes_left - 1, 0)
        return loss


def refusal(label: str, evidence: str, fault: str, instead: str) -> Failure:
    return Failure("Permission", f"{label} was not run: {evidence}, and no copy can be kept ({fault})", hint=instead)


def shown_path(path: str) -> str:
    """Relative to the working folder, if it lies there."""
    try:
        relative = os.path.relpath(path)
    except OSError:
        relative = path
    return shown_file(path if relative.startswith("..") else relative)
