"""What a proof finds in a file, and what might mend it."""

from __future__ import annotations

from typing import NamedTuple

from shim.advice.files.usage import NAMED, READ
from shim.sql.tokens import literal

SHOWN_CHARACTERS = 40
UNREADABLE = "unreadable"  # only ever a hint, so not among the kinds of note


class Mend(NamedTuple):
    options: dict[str, str] = {}  # noqa: RUF012  # SQL text; an empty one takes the option away
    types: dict[str, str] = {}  # noqa: RUF012
    casts: dict[str, str] = {}  # noqa: RUF012
    condition: str = ""
    paths: list[str] | None = None
    header: list[str] | None = None  # the names that the columns must then have


class Finding(NamedTuple):
    kind: str
    text: str  # goes on from the column's name, if there is one
    mends: tuple[Mend, ...] = ()  # the best first; none is offered untried
    column: str = ""  # empty if it concerns the rows, and so every statement
    use: str = READ  # what a statement must do with the column for it to matter
    is_loss: bool = False
    proviso: str = ""  # where the file leaves it open, the case in which the mend is right: "if …"
    heeded_by: tuple[str, ...] = ()  # words, any of which shows that a statement sees to it
    path: str = ""  # of the one file among several
    keys: tuple[str, ...] = ()  # that lead to the value inside the column that it concerns
    harmless: frozenset[str] = frozenset()  # uses of the column that give the same either way: see `Usage.uses_of`
    is_late: bool = False  # so that the first rows are as the file has them

    @property
    def is_sure(self) -> bool:
        """Whether its mend belongs in any call that reads the file rightly."""
        return bool(self.mends) and not self.proviso and self.use != NAMED

    @property
    def subject(self) -> tuple[str, str]:
        return self.kind, self.column


def with_options(**options: str) -> Mend:
    return Mend(options)


def printable(text: str) -> str:
    cut = "".join(each if each.isprintable() else " " for each in text[:SHOWN_CHARACTERS])
    return cut + "…" * (len(text) > SHOWN_CHARACTERS)


def shown(value: str) -> str:
    return literal(printable(value))
