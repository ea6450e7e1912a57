"""What a proof finds in a file, and what might fix it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.values.discretion import may_be_secret
from shim.values.showing import shown

if TYPE_CHECKING:
    from shim.data.files.read import ReadFix

UNREADABLE = "unreadable"  # only ever a hint, so no name that the settings know
TESTS_FOR_EMPTY = ("concat", "null")  # a statement with one of these words sees to empty rows itself
# In the message of a failure.
READ_FAILED = (
    "CSV Error|Error when sniffing|CSV Parser state|The CSV Reader|not latin-1|(?i:schema mismatch)|in Parquet file"
    "|Malformed JSON|JSON transform error|Expected top-level JSON|parallel scanner"
    "|failed to cast column|Failed to parse cell"
)


class Misread(NamedTuple):
    kind: str
    text: str  # of a column, it goes on from "NAME is"
    fixes: tuple[ReadFix, ...] = ()  # the best first; none is offered untried
    column: str = ""  # empty if it concerns the rows, and so every statement
    keys: tuple[str, ...] = ()  # that lead to the value inside the column
    is_loss: bool = False
    proviso: str = ""  # where the file leaves it open, the case in which the fix is right: "if …"
    path: str = ""  # of the one file among several
    as_meant: str = ""  # for a loss, the option by which the user can ask for this reading
    heeded_by: tuple[str, ...] = ()  # words, any of which shows that a statement sees to it
    needs_name: bool = False  # it only matters to a statement that names the column
    keeps_number: bool = False  # so it does not matter to one that only computes with it
    is_late: bool = False  # so that the first rows are as the file has them

    @property
    def is_sure(self) -> bool:
        """Whether its fix belongs in any call that reads the file rightly."""
        return bool(self.fixes) and not self.proviso and not self.needs_name

    @property
    def topic(self) -> tuple[str, str]:
        return self.kind, self.column


def example(value: str) -> str:
    """A value of a column that the statement uses. Of one that may be a secret, only the outline is shown."""
    if not may_be_secret(value):
        return shown(value)
    return shown(re.sub(r"[^\W\d]", "x", re.sub(r"\d", "#", value)))
