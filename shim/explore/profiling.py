"""Count a table's rows, and learn what its columns hold."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.data.keys import Relation
from shim.explore.column_types import DATES, NUMBERS, WHOLE_NUMBERS
from shim.sql.tokens import identifier
from shim.values.discretion import MOST_CATEGORIES, are_categories

if TYPE_CHECKING:
    from shim.explore.entries import LookEntry
    from shim.explore.overview import ColumnSummary
    from shim.explore.workspace import Workspace

LEAST_SAMPLE_ROWS = 1000
MOST_ROWS_COUNTED_EXACTLY = 100_000  # for the distinct values of a column
LEAST_SECRET_DIGITS = 9  # whole numbers that are all as long may be card or account numbers, so they get no range
_RANGED = rf"{NUMBERS}|{DATES}|BOOLEAN|TIME|INTERVAL"


def count_rows(entry: LookEntry, workspace: Workspace) -> None:
    entry.table.rows = workspace.fetch(f"SELECT count(*) FROM {entry.whole.sql}")[0][0]


def take_rows(entry: LookEntry, workspace: Workspace, most_cells: int) -> None:
    """Make its rows ready for questions: all of them, or the first ones."""
    table, columns = entry.table, entry.whole.columns
    most_rows = max(most_cells // len(columns), LEAST_SAMPLE_ROWS)
    if entry.is_quick_to_count:
        count_rows(entry, workspace)
    if table.rows is not None and table.rows <= most_rows:
        return
    stored, rows = workspace.store(f"FROM {entry.whole.sql} LIMIT {most_rows}")
    entry.sample = Relation(entry.whole.name, stored, columns)
    if rows < most_rows:
        entry.whole, table.rows = entry.sample, rows
    else:
        table.sampled_rows = rows


def describe_columns(entry: LookEntry, columns: list[ColumnSummary], workspace: Workspace) -> None:
    relation = entry.sample
    is_large = (entry.table.sampled_rows or entry.table.rows or 0) > MOST_ROWS_COUNTED_EXACTLY
    figures = ", ".join(_figures(each, is_large) for each in columns)
    rows, *found = workspace.fetch(f"SELECT count(*), {figures} FROM {relation.sql}")[0]
    few = []
    for column, (filled, *more) in zip(columns, found, strict=True):
        column.null_share = 1 - int(filled) / rows if rows else 0
        if not int(filled):
            continue
        if re.fullmatch(_RANGED, column.type) and not _may_be_secret(column, more):
            column.range = more[0], more[1]
        elif column.type == "VARCHAR":
            column.distinct, column.is_distinct_estimated = min(int(more[0]), int(filled)), is_large
            if column.distinct <= MOST_CATEGORIES * 1.5:  # allows for an estimate
                few.append(column)
    if few:
        _find_categories(few, relation, workspace)


def _figures(column: ColumnSummary, is_large: bool) -> str:
    name = identifier(column.name)
    figures = [f"count({name})"]
    if re.fullmatch(_RANGED, column.type):
        figures += [f"min({name})", f"max({name})"]
    elif column.type == "VARCHAR":
        figures.append(f"approx_count_distinct({name})" if is_large else f"count(DISTINCT {name})")
    return f"[{', '.join(f'{each}::VARCHAR' for each in figures)}]"


def _may_be_secret(column: ColumnSummary, bounds: list[str]) -> bool:
    is_long = all(len(bound.lstrip("-")) >= LEAST_SECRET_DIGITS for bound in bounds)
    return is_long and bool(re.fullmatch(WHOLE_NUMBERS, column.type))


def _find_categories(columns: list[ColumnSummary], relation: Relation, workspace: Workspace) -> None:
    histograms = ", ".join(f"histogram({identifier(each.name)})" for each in columns)
    for column, counts in zip(columns, workspace.fetch(f"SELECT {histograms} FROM {relation.sql}")[0], strict=True):
        column.distinct, column.is_distinct_estimated = len(counts), False
        if are_categories(counts, sum(counts.values())):
            column.categories = sorted(counts, key=lambda value: (-counts[value], value))
