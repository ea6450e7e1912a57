"""Rows of a CSV file that are no records: a total, the header again, nothing but delimiters."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from shim.advice.files.finding import Finding, Mend, shown
from shim.advice.files.table import VALUE
from shim.advice.files.values import INTEGERS
from shim.advice.numbers import notation_of
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.csv_table import CsvTable
    from shim.advice.files.table import Column

    Label = tuple[Column, str]

TOTAL = r"(?i:(?:(?:grand|sub)[ -]?)?totals?:?|sum:?|summe|gesamt|totaal|totale)"
NOT_EMPTY = "trim(concat(*COLUMNS(*))) <> ''"
LABEL_COLUMNS = 10
ROUNDING = 0.002
MOST_SUMS = 20
_IS_TOTAL = f"regexp_full_match({VALUE}, {literal(TOTAL)})"


def _labels(table: CsvTable) -> list[Column]:
    return [column for column in table.columns if column.type == "VARCHAR"][:LABEL_COLUMNS]


def _headers(table: CsvTable) -> list[str]:
    """An aggregate, if the header can have come again: it makes text of every column."""
    columns = table.columns
    if len(columns) < 2 or not table.dialect.has_header or any(each.type != "VARCHAR" for each in columns):
        return []
    # A file that was joined on may bring its byte order mark, and DuckDB makes up a name for an empty one.
    named = [each for each in columns if not each.name.startswith("column")][-2:]
    same = " AND ".join(f"trim({each.text}, ' ' || chr(65279)) = {literal(each.name)}" for each in named)
    return [named[-1].where(same)] if named else []


def _empties(table: CsvTable) -> list[str]:
    """In a narrow table, a row without values is as likely to be a record. A line of spaces never is."""
    first = table.columns[0].text
    # Among nothing but numbers, a row is known by its position, and an empty one stands for missing values.
    is_keyed = any(column.values and column.type not in (*INTEGERS, "DOUBLE") for column in table.columns)
    if len(table.columns) > 2 and (is_keyed or not any(table.head[-1] if table.head else [True])):
        texts = ", ".join(column.text for column in table.columns)
        return [f"count(*) FILTER (CASE WHEN {first} < '!' THEN trim(concat({texts})) = '' END)"]
    is_padded = len(table.columns) == 2 and table.call.is_on("null_padding")
    return [f"count(*) FILTER (trim({first}) = '' AND {table.columns[1].text} IS NULL)"] if is_padded else []


def aggregates(table: CsvTable) -> list[str]:
    return [*(column.where(_IS_TOTAL) for column in _labels(table)), *_headers(table), *_empties(table)]


def findings(table: CsvTable) -> Iterator[Finding]:
    for aggregate in _headers(table):
        if table.answer(aggregate):
            column = _column_unlike_its_name(table)
            said = "its header comes again as a row, which makes every column text"
            yield _without([(column, column.name)], said)
    for aggregate in _empties(table):
        if count := table.answer(aggregate):
            said = f"{count} of its rows {'is' if count == 1 else 'are'} empty, and counted"
            yield Finding("extra-rows", said, (Mend(condition=NOT_EMPTY),), heeded_by=("concat", "null"))
    labelled = [column for column in _labels(table) if table.answer(column.where(_IS_TOTAL))]
    for columns in [labelled, *([each] for each in labelled if len(labelled) > 1)] if labelled else ():
        if labels := _labels_of_totals(table, columns):
            said = f"its row {shown(labels[0][1])} is a total, which sums would count again"
            yield _without(labels, said)._replace(proviso="if it is no record" * _is_amid_records(table, labels))
            break


def _column_unlike_its_name(table: CsvTable) -> Column:
    """One in which the name stands for nothing but the header."""
    named = [each for each in table.columns if not each.name.startswith("column")]
    return min(named, key=lambda each: each.values.count(each.name) or len(table.head) + 1)


def _without(labels: list[Label], said: str) -> Finding:
    condition = " AND ".join(f"{column.text} IS DISTINCT FROM {literal(label)}" for column, label in labels)
    heeded_by = tuple(literal(label.lower()) for _, label in labels)
    return Finding("extra-rows", said, (Mend(condition=condition),), heeded_by=heeded_by)


def _is_amid_records(table: CsvTable, labels: list[Label]) -> bool:
    """One row that is neither first nor last may add up by chance."""
    column, label = labels[0]
    return len(labels) == 1 and column.values.count(label) == 1 and label in column.values[1:-1]


def _labels_of_totals(table: CsvTable, labelled: list[Column]) -> list[Label]:
    """If the rows so labelled add up to the others; or to twice that, with subtotals and a grand total."""
    numbers = []
    for column in table.columns[: MOST_SUMS * 2]:
        notation = notation_of(column.values)
        if notation and any(map(notation.reads, column.values)):
            numbers.append(f"sum(TRY_CAST({notation.sql(f'trim({column.text})')} AS DOUBLE))")
    if not numbers or not table.extent.is_whole:
        return []
    tests = [f"coalesce({_IS_TOTAL.replace(VALUE, each.text)}, false)" for each in labelled]
    lists = [f"list(DISTINCT {each.text}) FILTER ({test})" for each, test in zip(labelled, tests, strict=True)]
    is_total, selected = f"({' OR '.join(tests)})", f"count(*), [{', '.join(lists)}], {', '.join(numbers[:MOST_SUMS])}"
    groups = table.extent.ask(f"SELECT {selected} FROM {table.rows} GROUP BY {is_total} ORDER BY {is_total}")
    if len(groups) < 2 or groups[0][0] < 2 or groups[0][0] <= groups[1][0]:
        return []
    (_, _, *sums), (count, labels, *totals) = groups
    pairs = [(each, total) for each, total in zip(sums, totals, strict=True) if each and total]
    times = (1, 2) if count > 2 else (1,)
    adds_up = any(math.isclose(each * n, total, rel_tol=ROUNDING) for each, total in pairs for n in times)
    found = zip(labelled, labels, strict=True)
    return [(column, label) for column, own in found for label in sorted(own)] if adds_up else []
