"""How far the proof of one read has come. Time may run out at any step, and what was found until then stands."""

from __future__ import annotations

from shim.data.files.proven import Proven

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.files.misread import Misread
    from shim.advice.finding import Finding
    from shim.data.files.read import FileRead
    from shim.engine.probe import Unanswered


class Progress:
    def __init__(self, read: FileRead) -> None:
        self.read = read
        self.proven = Proven(read)
        self.is_checked = False  # every question has had its answer
        self.is_right = False  # in all its rows and columns
        self.unanswered: Unanswered | None = None  # where a proof failed though the read does not
        self.told: list[Misread] = []
        self.findings: list[Finding] = []
