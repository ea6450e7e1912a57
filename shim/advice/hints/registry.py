"""The registry of hints. A rule proposes fixes, and only one that the engine accepts is passed on.

The user's SQL is never changed. A fixed statement is planned, and a query of little data is also run, unseen.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.hints import (
    calling,
    casts,
    columns,
    dialect,
    grouping,
    nested,
    operands,
    quoting,
    readers,
    reading,
    remarks,
    slips,
    tables,
)
from shim.advice.hints.case import Case, Fix, reasons, replacement
from shim.advice.hints.operands import MISMATCH
from shim.base.failure import Failure
from shim.sql.sources import sources_of
from shim.sql.statement import RESHAPING_VERBS, Statement

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from shim.engine.probe import Probe

    Rule = Callable[[Case], Iterable[Fix]]

# These can also mend what another rule has written: `to_date(x)` becomes a cast, and the cast then gets x's layout.
_FOR_VALUES: list[Rule] = [*nested.RULES, *casts.RULES, *operands.RULES]
# The first rule whose fix holds wins, so the more particular ones come first.
RULES: list[Rule] = [
    calling.dot_command_in_sql,
    *quoting.RULES,
    *dialect.RULES,
    *readers.RULES,
    *_FOR_VALUES,
    *reading.RULES,
    *columns.RULES,
    *tables.RULES,
    *grouping.RULES,
    *slips.RULES,
    remarks.remark,
]
MOST_FIXES = 4
MOST_STEPS = 12  # a mistake that is made several times takes a step for each, and is named once
MOST_CHARACTERS = 600
LONGEST_STATEMENT = 100_000
MOST_ROWS_TRIED = 1_000_000
_HOPELESS = ("INTERRUPT", "INTERNAL", "FATAL", "Out of Memory", "Permission", "TransactionContext")
_BEFORE_RUNNING = ("Parser", "Binder", "Catalog")
_EVERY_VALUE = "SELECT max(hash(COLUMNS(*))) FROM ("


def hints_for_statement(failure: Failure, text: str, probe: Probe, conversation: str | None = None) -> dict[str, str]:
    """Each hint, with the name of its rule. A fix often uncovers the next mistake, so that one is named too."""
    hints: dict[str, str] = {}
    remaining: Failure | None = failure
    for _ in range(MOST_STEPS if len(text) <= LONGEST_STATEMENT else 0):
        if remaining is None or remaining.kind in _HOPELESS or len(hints) == MOST_FIXES:
            break
        rule, fix, remaining = _first_that_holds(Case(remaining, text, probe, conversation), RULES)
        if fix is None or len("; ".join({**hints, fix.hint: rule})) > MOST_CHARACTERS:
            break
        hints[fix.hint] = rule
        text = fix.statement
    return hints


def _first_that_holds(case: Case, rules: list[Rule]) -> tuple[str, Fix | None, Failure | None]:
    """A rule's name, its fix, and the error that remains after it."""
    for rule in rules if case.tokens else []:
        for fix in rule(case):
            remaining = case.probe.error_in(fix.statement) if fix.statement else None
            if not case.probe.seconds_left:
                return "", None, None  # the fix was not tried
            remaining = remaining or _unknown_source(fix.statement) or _error_when_run(fix.statement, case.probe)
            if remaining is None:
                return rule.__name__, fix, None
            if rules is RULES and (mended := _mended(case, fix, remaining)):
                return rule.__name__, *mended
            if _is_another_mistake(case, fix, remaining):
                return rule.__name__, fix, remaining
    return "", None, None


def _unknown_source(text: str) -> Failure | None:
    """The probe plans no table function that it does not know, so the engine has not said this itself."""
    names = (source.name for source in sources_of(Statement(text)) if source.is_call)
    name = next((name for name in names if name.replace("jsonb", "json") in dialect.ITEMS), None)
    return Failure("Catalog", f"Table Function with name {name} does not exist!", name=name) if name else None


def _error_when_run(text: str, probe: Probe) -> Failure | None:
    statement = Statement(text)
    is_plain_query = statement.verb in ("select", "from", "with") and not statement.has(*RESHAPING_VERBS)
    if not is_plain_query or probe.facts(statement).rows_read > MOST_ROWS_TRIED:
        return None
    failure = probe.failure_of(f"{_EVERY_VALUE}{text}\n)")
    if failure is None or failure.kind in _BEFORE_RUNNING:  # it has been planned, so that is our wrapping's fault
        return None
    failure.shift(-len(_EVERY_VALUE))
    return failure


def _mended(case: Case, fix: Fix, remaining: Failure) -> tuple[Fix, Failure | None] | None:
    """One edit in place of two, where the second lies within the first."""
    is_inside = remaining.position is None or fix.start <= remaining.position < fix.end
    if not fix.old or not is_inside or remaining.message == case.message or remaining.kind == "Parser":
        return None
    _, second, after = _first_that_holds(Case(remaining, fix.statement, case.probe), _FOR_VALUES)
    if not (second and second.old and fix.start <= second.start <= fix.end - len(second.old)):
        return None
    new = second.statement[fix.start : fix.end + second.end - second.start - len(second.old)]
    merged = replacement(case.text, fix.start, fix.start + len(fix.old), new, reasons([fix.why, second.why]))
    return (merged, after) if after is None or _is_another_mistake(case, merged, after) else None


def _lies_elsewhere(fix: Fix, remaining: Failure) -> bool:
    """For an error without a position."""
    if "name" in remaining.fields or re.search("lambda arrow|GROUP BY|ismatch|CSV Error", remaining.message):
        return True
    converts = re.search("(?i)strptime|cast|::|->", fix.statement[fix.start : fix.end])
    return remaining.kind not in _BEFORE_RUNNING and not converts


def _is_another_mistake(case: Case, fix: Fix, remaining: Failure) -> bool:
    if remaining.kind in _HOPELESS:
        return False
    if remaining.kind == "Parser":
        return case.failure.kind == "Parser" and (remaining.position or 0) > fix.end
    is_new = remaining.message != case.message
    if case.failure.kind == "Parser" and not fix.old:
        return True
    if remaining.position is None:
        return is_new and (case.failure.kind == "Parser" or _lies_elsewhere(fix, remaining))
    if not fix.start <= remaining.position < max(fix.end, fix.start + 1):
        was_at = case.failure.position
        if was_at is None:
            return is_new
        has_moved = remaining.position != was_at + (len(fix.statement) - len(case.text)) * (was_at > fix.start)
        return has_moved or (is_new and not (case.says(MISMATCH) and re.search(MISMATCH, remaining.message)))
    # Inside the new text, only an unknown name that the user wrote can be blamed on the user.
    name = remaining.fields.get("name", "").lower()
    is_unknown = remaining.fields.get("error_subtype") in ("MISSING_ENTRY", "COLUMN_NOT_FOUND")
    return is_unknown and is_new and case.find(name) is not None
