"""Try a fix for an error, unseen. It holds if no error is left, or if the one that is left is another mistake."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.error_case import Case, reasons
from shim.advice.report import HOPELESS
from shim.base.failure import Failure
from shim.engine.probe import BEFORE_RUNNING, OutOfTime
from shim.sql.effects import WRITES, effect_of_table_function
from shim.sql.sources import sources_of
from shim.sql.statement import RESHAPING_VERBS, Statement
from shim.sql.tokens import literal, unquote

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from shim.advice.finding import Fix
    from shim.engine.probe import Probe

MOST_ROWS_TRIED = 1_000_000
MISMATCH = r"No function matches|Could not choose a best|Cannot (compare|mix|deduce|create a list|combine types)"
_TABLE_FUNCTION = "FROM system.main.duckdb_functions() WHERE function_name = {} AND function_type LIKE 'table%'"
_EVERY_VALUE = "SELECT max(hash(COLUMNS(*))) FROM ("


def tried(case: Case, fix: Fix, mend: Callable[[Case], Iterable[Fix]] | None = None) -> Fix | None:
    """The fix with the error that remains after it, or None. `mend` proposes fixes for the fix's own new text."""
    remaining = _error_in(fix.sql, case.probe)
    if remaining is None:
        return fix
    if mend and (merged := _merged_with_next(case, fix, remaining, mend)):
        return merged
    return fix._replace(remaining=remaining) if _is_another_mistake(case, fix, remaining) else None


def _error_in(text: str, probe: Probe) -> Failure | None:
    """Any statement must be planned in time. A plain query of little data is also run, for as long as time lasts."""
    statement = Statement(text)
    failure = probe.error_in(text) or _missing_table_function(statement, probe)
    if not probe.seconds_left:
        raise OutOfTime
    is_plain_query = statement.verb in ("select", "from", "with") and not statement.has(*RESHAPING_VERBS)
    if failure or not is_plain_query or probe.facts(statement).rows_read > MOST_ROWS_TRIED:
        return failure
    failure = probe.failure_of(f"{_EVERY_VALUE}{text}\n)")
    if failure is None or failure.kind in BEFORE_RUNNING:  # it has been planned, so that is our wrapping's fault
        return None
    failure.shift(-len(_EVERY_VALUE))
    return failure


def _missing_table_function(statement: Statement, probe: Probe) -> Failure | None:
    """The probe plans no table function that it does not know, so the engine has not said this itself."""
    for name in (source.name for source in sources_of(statement) if source.is_call):
        if effect_of_table_function(name) == WRITES and not probe.rows(_TABLE_FUNCTION.format(literal(name))):
            return Failure("Catalog", f"Table Function with name {name} does not exist!", name=name)
    return None


def _new_span(case: Case, fix: Fix) -> range:
    """Where the new text stands after the fix. Of several edits, the first counts."""
    if fix.edit:
        return range(fix.edit[0], fix.edit[0] + len(fix.edit[2]))
    start = next((at for at, (old, new) in enumerate(zip(case.text, fix.sql, strict=False)) if old != new), 0)
    return range(start, start)


def _merged_with_next(case: Case, fix: Fix, remaining: Failure, mend: Callable[[Case], Iterable[Fix]]) -> Fix | None:
    """One edit in place of two, where the second lies within the first."""
    new = _new_span(case, fix)
    is_inside = remaining.position is None or remaining.position in new
    if not fix.edit or not is_inside or remaining.message == case.message or remaining.kind in ("Parser", *HOPELESS):
        return None
    inner = Case(case.subject.failing_with(Statement(fix.sql), remaining))
    second = next(filter(None, (tried(inner, each) if each.sql else each for each in mend(inner))), None)
    if not second or not second.edit or not (new.start <= second.edit[0] and second.edit[1] <= new.stop):
        return None
    text = second.sql[new.start : new.stop + len(second.sql) - len(fix.sql)]
    merged = case.replace_span(*fix.edit[:2], text, reasons([fix.why, second.why]))._replace(remaining=second.remaining)
    return merged if not merged.remaining or _is_another_mistake(case, merged, merged.remaining) else None


def _is_another_mistake(case: Case, fix: Fix, remaining: Failure) -> bool:
    new, was_at, now_at = _new_span(case, fix), case.failure.position, remaining.position
    is_new = remaining.message != case.message
    if remaining.kind in HOPELESS:
        return False
    if remaining.kind == "Parser":  # the parser must get past the edit, and further than before
        is_further = len(fix.sql) - (now_at or 0) < len(case.text) - (was_at or 0)
        return case.kind == "Parser" and (now_at or 0) > new.stop and is_further
    if case.kind == "Parser" and (now_at is None or not fix.edit):
        return True
    if now_at is None:
        return is_new and _lies_elsewhere(fix.sql[new.start : new.stop], remaining)
    if now_at in new or now_at == new.start:
        return is_new and _is_the_users_own(case, fix, remaining)
    if was_at is None:
        return is_new
    has_moved = case.text[:was_at] != fix.sql[:now_at] and case.text[was_at:] != fix.sql[now_at:]
    return has_moved or (is_new and not (case.says(MISMATCH) and re.search(MISMATCH, remaining.message)))


def _lies_elsewhere(new_text: str, remaining: Failure) -> bool:
    """Whether an error without a position is unlikely to come from the new text."""
    if "name" in remaining.fields or re.search("lambda arrow|GROUP BY|ismatch|CSV Error", remaining.message):
        return True
    return remaining.kind not in BEFORE_RUNNING and not re.search("(?i)strptime|cast|::|->", new_text)


def _is_the_users_own(case: Case, fix: Fix, remaining: Failure) -> bool:
    """Whether an error inside the new text is about a name or a value that the user wrote."""
    start, end, new = fix.edit or (0, 0, "")
    if remaining.kind == "Conversion":
        return new.startswith("'") and unquote(new) == unquote(case.text[start:end])
    is_unknown = remaining.fields.get("error_subtype") in ("MISSING_ENTRY", "COLUMN_NOT_FOUND")
    name = remaining.fields.get("name", "")
    return is_unknown and case.find(name) is not None and name != unquote(new or " ")
