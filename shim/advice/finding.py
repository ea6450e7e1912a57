"""A rule, what it finds, and the fixes that it proposes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable

    from shim.advice.subject import Subject
    from shim.base.failure import Failure
    from shim.sql.edits import Edit

# A loss makes a query exit 3, and refuses a statement that would store it. A refusal is for a guard alone.
NOTE, LOSS, REFUSAL = range(3)


class Fix(NamedTuple):
    label: str  # such as "use IS NULL"
    sql: str = ""  # what the trial runs; a fix that has none cannot be made for the user, and is only named
    why: str = ""  # follows in brackets
    edit: Edit | None = None  # where one span of the statement's text was replaced
    gives: str = ""  # from the trial: the answer after it, where that is short
    remaining: Failure | None = None  # from the trial: the next mistake, which it has uncovered


class Finding(NamedTuple):
    fact: str  # what the data showed; a hint may have only a fix
    fixes: Iterable[Fix] = ()  # the best first; they are drawn only until one passes its trial
    proviso: str = ""  # where the data leaves it open, the case in which the fix is right: "if the day comes first"
    weight: int = NOTE
    causes: tuple[Hashable, ...] = ()  # a later finding that shares one is dropped
    needs_fix: bool = False  # it only stands if one of its fixes passes
    name: str = ""  # for the settings and the log, where that is not its rule's


class Rule(NamedTuple):
    name: str
    find: Callable[[Subject], Iterable[Finding]]
    # One of `advice.trials`. It gives the fix as it held, or None. Without a trial, the first fix is taken.
    trial: Callable[[Subject, Fix], Fix | None] | None = None
    # A guard runs before its statement, has no budget, and refuses the statement unless it comes to an end.
    is_guard: bool = False
    goes_first: bool = False  # a hint for a mistake in the SQL, for which the file must not be blamed
