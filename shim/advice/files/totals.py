"""Rows that the others add up to, and that a sum would count again."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.advice.files.misread import TESTS_FOR_EMPTY, Misread
from shim.data.files.read import ReadFix
from shim.data.files.records import TOTAL, TOTAL_OF, adds_up, filled
from shim.data.files.table import VALUE
from shim.sql.tokens import literal
from shim.values.numbers import notation_of
from shim.values.showing import shown, shown_name

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.table import Column

    Label = tuple[Column, str]

LABEL_COLUMNS = 10  # of text, in a small file; in a large one, each costs a tenth of a scan
MOST_SUMS = 20
MOST_LABELS = 3  # that a condition lists
# The pattern is slow, and this spares it most values.
_MAY_BE_TOTAL = f"strlen({VALUE}) BETWEEN 3 AND 7 OR contains({VALUE}, 'otal') OR contains({VALUE}, 'OTAL')"
_IS_TOTAL = f"CASE WHEN {_MAY_BE_TOTAL} THEN regexp_full_match({VALUE}, {literal(TOTAL_OF)}) END"


def signs(table: CsvTable) -> dict[tuple[Column, bool], str]:
    """SQL that finds a total in a column: by its label, or in a small file also by the lack of one."""
    is_small, first = table.extent.is_small, table.columns[0]
    texts = [each for each in table.columns if each.type == "VARCHAR"][: LABEL_COLUMNS if is_small else 1]
    tests = {(column, True): _IS_TOTAL.replace(VALUE, column.text) for column in texts}
    return tests | {(first, False): f"{first.text} = ''"} if is_small and len(table.columns) > 1 else tests


def misreads(table: CsvTable) -> Iterator[Misread]:
    """A record may have such a word too, so each way to pick the rows is tried until they add up."""
    aggregates = {sign: f"bool_or({test})" for sign, test in signs(table).items()}
    table.survey(list(aggregates.values()))
    found = [sign for sign, aggregate in aggregates.items() if table.answer(aggregate)]
    labelled = [column for column, has_label in found if has_label]
    choices = [[each] for each in labelled]
    if len(labelled) > 1:
        choices.insert(0, labelled)
    ways = [(columns, pattern) for pattern in (TOTAL_OF, TOTAL) for columns in choices]
    ways += [([column], "") for column, has_label in found if not has_label]
    if labels := next(filter(None, (_labels_of_totals(table, *way) for way in ways)), None):
        column, label = labels[0]
        row = shown(label) if label else f"without {shown_name(column.name)}"
        condition, heeded_by = _without(labels)
        proviso = "if it is no record" if _is_amid_records(table, labels) else ""
        said = f"its row {row} is a total, which sums would count again"
        yield Misread("extra-rows", said, (ReadFix(condition=condition),), proviso=proviso, heeded_by=heeded_by)


def _without(labels: list[Label]) -> tuple[str, tuple[str, ...]]:
    """The condition that leaves them out, and the words by which a statement shows that it does so."""
    if not labels[0][1]:
        return f"concat({labels[0][0].text}) <> ''", TESTS_FOR_EMPTY
    if len(labels) > MOST_LABELS and not all(re.fullmatch(TOTAL, label) for _, label in labels):
        return " AND ".join(f"concat({column.text}) NOT ILIKE '%total%'" for column in dict(labels)), ("'total'",)
    condition = " AND ".join(f"{column.text} IS DISTINCT FROM {literal(label)}" for column, label in labels)
    return condition, ("'total'", *(literal(label.lower()) for _, label in labels))


def _is_amid_records(table: CsvTable, labels: list[Label]) -> bool:
    """One row that is neither first nor last may add up by chance."""
    column, label = labels[0]
    at = table.columns.index(column)
    values = [record[at] for record in table.records if len(filled(record)) > 1 and len(record) > at]
    return len(labels) == 1 and values.count(label) == 1 and label in values[1:-1]


def _labels_of_totals(table: CsvTable, labelled: list[Column], pattern: str) -> list[Label]:
    """If the rows so labelled add up to the others; or to twice that, with subtotals and a grand total."""
    sums = []
    for column in table.columns[: MOST_SUMS * 2]:
        notation = notation_of(column.values)
        if notation and any(map(notation.reads, column.values)):
            sums.append(f"sum(TRY_CAST({notation.sql(f'trim({column.text})')} AS DOUBLE))")
    if not sums or table.extent.is_peek:
        return []
    tests = [f"coalesce(regexp_full_match({each.text}, {literal(pattern)}), false)" for each in labelled]
    lists = [f"list(DISTINCT {each.text}) FILTER ({test})" for each, test in zip(labelled, tests, strict=True)]
    is_total, selected = f"({' OR '.join(tests)})", f"count(*), [{', '.join(lists)}], {', '.join(sums[:MOST_SUMS])}"
    groups = table.extent.rows(f"SELECT {selected} FROM {table.rows} GROUP BY {is_total} ORDER BY {is_total}")
    if len(groups) < 2 or groups[0][0] < 2 or groups[0][0] <= groups[1][0]:
        return []
    (_, _, *numbers), (count, labels, *totals) = groups
    if not pattern and (count > 1 or groups[0][0] < 3):
        return []  # these may well add up by chance
    times = (1, 2) if count > 2 else (1,)
    if not any(adds_up(each and each * n, total) for each, total in zip(numbers, totals, strict=True) for n in times):
        return []
    return [(column, label) for column, own in zip(labelled, labels, strict=True) for label in sorted(own)]
