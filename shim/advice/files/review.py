"""Prove one read of a statement, and keep the misreads that reach its answer."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files import proof
from shim.advice.files.fixer import Fixer
from shim.advice.files.wording import findings_on
from shim.data.files.extent import Extent
from shim.data.files.proven import ROWS, START, WHOLE, null_tests
from shim.data.files.read import JSON
from shim.data.files.target import with_table_types
from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.engine.probe import Unanswered
from shim.sql.statement import DESCRIBING_VERBS

if TYPE_CHECKING:
    from shim.advice.files.misread import Misread
    from shim.advice.files.progress import Progress
    from shim.data.files.read import FileRead, ReadFix
    from shim.data.files.usage import Usage


def review(progress: Progress, usage: Usage, off: frozenset[str]) -> None:
    """Each step leaves its findings in `progress`, since time may run out during the next."""
    read = progress.read
    extent = Extent(read, usage.probe, usage, is_peek=usage.is_peek)
    found: list[Misread] = []
    try:
        found.extend(proof.misreads(extent))
        _remember(progress, extent, usage, found)
        if any(each.column for each in found) and (typed := with_table_types(read, usage)) is not read:
            read, found = typed, list(proof.misreads(Extent(typed, usage.probe, usage)))
    except Unanswered as unanswered:
        if read.is_off("auto_detect"):
            progress.is_checked = True  # DuckDB guesses nothing, also of a file that its sniffer cannot make out
        # A read that fails by itself gets a hint.
        elif not usage.facts.runs.is_query and not proof.failure_of(Extent(read, usage.probe)):
            progress.unanswered = unanswered
    else:
        progress.is_checked = True

    found = [each for each in found if each.kind not in off and not _is_heeded(each, usage)]
    told = [_weighed(each, usage) for each in found if _touches(read, each, usage)]
    progress.findings = findings_on(read, told, [], None)
    told = [tried for each in told if (tried := _tried(read, each, usage))]
    progress.told, progress.findings = told, findings_on(read, told, [], None)
    others = [each for each in found if each.topic not in {other.topic for other in told}]
    progress.findings = findings_on(read, told, others, Fixer(usage.probe, is_peek=usage.is_peek))


def _remember(progress: Progress, extent: Extent, usage: Usage, found: list[Misread]) -> None:
    if len(extent.paths) < len(extent.read.files) and not extent.is_peek:
        return
    if not found and not extent.is_narrowed:
        progress.is_right = not extent.is_peek
        progress.proven.add(
            [START if extent.is_peek else WHOLE, *null_tests(() if extent.is_peek else usage.null_tested)]
        )
    elif not extent.is_peek and not any(_is_of_rows(each) or usage.reads(each.column) for each in found):
        progress.proven.add([ROWS, *(usage.projections or ()), *null_tests(usage.null_tested)])


def _is_of_rows(misread: Misread) -> bool:
    """Whether no plan can show that it leaves a statement alone."""
    return not misread.column or (misread.kind == "dropped-columns" and not misread.keys)


def _is_heeded(misread: Misread, usage: Usage) -> bool:
    if misread.kind == "read-as-text" and usage.converts(misread.column):
        return True
    if misread.keeps_number and usage.only_computes_with(misread.column):
        return True
    return any(map(usage.says, misread.heeded_by))


def _touches(read: FileRead, misread: Misread, usage: Usage) -> bool:
    if not misread.column:
        return True
    if _is_of_rows(misread):
        return _would_show_column(read, misread, usage)
    keys = () if misread.kind == "dropped-columns" else misread.keys  # no plan has a key that is left out
    return (usage.names(misread.column) or not misread.needs_name) and usage.reads(misread.column, keys)


def _would_show_column(read: FileRead, misread: Misread, usage: Usage) -> bool:
    """Whether the fixed read would bring a column that is left out into the result."""
    queries = _both_queries(read, misread.fixes[-1], usage)
    typed, fixed = map(usage.probe.columns_of, queries) if queries else ({}, {})
    if not typed or not fixed:
        return usage.has_star
    return len(typed) != len(fixed) or str(typed).count(misread.column) != str(fixed).count(misread.column)


def _weighed(misread: Misread, usage: Usage) -> Misread:
    """Nothing is lost to a statement that reads no rows, or only right ones."""
    reads_no_rows = usage.statement.verb in DESCRIBING_VERBS or (misread.is_loss and usage.scans == [])
    return misread._replace(is_loss=False) if reads_no_rows or (misread.is_late and usage.is_peek) else misread


def _tried(read: FileRead, misread: Misread, usage: Usage) -> Misread | None:
    """None if the answer is the same with the fixed read, as where DuckDB hands the type of a cast to its reader."""
    if not misread.is_loss or _is_of_rows(misread) or not misread.fixes:
        return misread
    from shim.advice.trials import have_same_answer

    # For CSV, the last fix changes this column alone.
    fix = misread.fixes[0 if read.format == JSON and misread.kind == "changed-values" else -1]
    queries = _both_queries(read, fix, usage)
    typed, fixed = (list(map(str, usage.probe.columns_of(each).values())) for each in queries) if queries else ([], [])
    if not queries or not typed or typed != fixed:
        return misread
    if usage.facts.has(*VOLATILE_FUNCTIONS, "sample", "tablesample"):
        return misread._replace(is_loss=False)
    if usage.statement.has("order"):
        queries = [f"SELECT row_number() OVER (), * FROM ({each}\n)" for each in queries]
    if not have_same_answer(queries[0], queries[1], usage.probe):
        return misread
    return misread._replace(is_loss=False) if misread.kind in ("quotes", "date-order") else None  # no cast undoes these


def _both_queries(read: FileRead, fix: ReadFix, usage: Usage) -> list[str]:
    """The statement's query as it was typed, and with the fix. None if there is no such pair."""
    from shim.data.files.substitution import query_of, with_read

    query, fixed = query_of(usage.statement), read.fixed([fix])
    other = with_read(query, read, fixed, usage.probe.catalog) if query and fixed else ""
    return [query.text, other] if query and other and other != query.text else []
