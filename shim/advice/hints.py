"""The registry of hints. A rule proposes fixes, and only one that the engine accepts is passed on.

The user's SQL is never changed: a fixed statement is planned, to check it, and never run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice import rules_csv, rules_dialect, rules_names, rules_shell, rules_types
from shim.advice.case import Case

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from shim.advice.case import Fix
    from shim.engine.catalog import Catalog
    from shim.engine.database import Database
    from shim.failure import Failure

# The first rule whose fix holds wins, so the more particular ones come first.
RULES: list[Callable[[Case], Iterable[Fix]]] = [
    rules_shell.dot_command_in_sql,
    rules_dialect.other_quotes,
    rules_dialect.top,
    rules_dialect.function,
    rules_names.name_that_needs_quotes,
    rules_dialect.syntax,
    rules_dialect.type_name,
    rules_dialect.arrow_lambda,
    rules_names.unknown_column,
    rules_names.unknown_table,
    rules_names.unknown_file,
    rules_names.unknown_function,
    rules_names.unknown_option,
    rules_types.text_as_number,
    rules_types.text_as_time,
    rules_types.number_as_text,
    rules_csv.odd_value,
    rules_csv.mixed_line_ends,
    rules_types.missing_group,
    rules_types.condition_in_wrong_clause,
]
MOST_FIXES = 4
MOST_CHARACTERS = 600
LONGEST_STATEMENT = 100_000
_HOPELESS = ("INTERRUPT", "INTERNAL", "FATAL", "Out of Memory", "Permission", "Constraint", "TransactionContext")


def hint_for_statement(failure: Failure, text: str, database: Database, catalog: Catalog) -> str:
    """A fix often uncovers the next mistake. Naming that one too saves another turn."""
    hints: list[str] = []
    remaining: Failure | None = failure
    while remaining and remaining.kind not in _HOPELESS and len(hints) < MOST_FIXES and len(text) <= LONGEST_STATEMENT:
        fix, remaining = _first_that_holds(Case(remaining, text, database, catalog))
        if fix is None or fix.hint in hints or len("; ".join([*hints, fix.hint])) > MOST_CHARACTERS:
            break
        hints.append(fix.hint)
        text = fix.statement
    return "; ".join(hints)


def _first_that_holds(case: Case) -> tuple[Fix | None, Failure | None]:
    """A fix, and the error that remains after it."""
    for rule in RULES if case.tokens else []:
        for fix in rule(case):
            remaining = case.attempt(fix.statement) if fix.statement else None
            if remaining is None or _is_another_mistake(case, fix, remaining):
                return fix, remaining
    return None, None


def _is_another_mistake(case: Case, fix: Fix, remaining: Failure) -> bool:
    if remaining.kind in _HOPELESS:
        return False
    if remaining.kind == "Parser":
        return case.failure.kind == "Parser" and (remaining.position or 0) > fix.end + 1
    if remaining.position is None:
        return remaining.message != case.message and (case.failure.kind == "Parser" or "name" in remaining.fields)
    if not fix.start <= remaining.position <= fix.end:
        return remaining.message != case.message or remaining.position > fix.end
    # Inside the new text, only an unknown name that the user wrote can be blamed on the user.
    name = remaining.fields.get("name", "").lower()
    is_unknown = remaining.fields.get("error_subtype") in ("MISSING_ENTRY", "COLUMN_NOT_FOUND")
    return is_unknown and remaining.message != case.message and case.find(name) is not None
