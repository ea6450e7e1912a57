"""Rows of a CSV file that are no records: a total, the header again, footnotes, nothing but delimiters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread
from shim.data.files.read import ReadFix
from shim.data.files.records import TOTAL, adds_up, filled, is_footnote, kind_of
from shim.data.files.table import INTEGERS, VALUE
from shim.sql.tokens import literal
from shim.values.missing import is_missing_sql
from shim.values.numbers import notation_of
from shim.values.showing import counted, shown

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.table import Column

    Label = tuple[Column, str]

KIND = "extra-rows"
NOT_EMPTY = "trim(concat(*COLUMNS(*))) <> ''"
TESTS_FOR_EMPTY = ("concat", "null")
LABEL_COLUMNS = 10  # of text, in a small file; in a large one, each costs a tenth of a scan
MOST_SUMS = 20
MOST_NOTES = 50
_IS_TOTAL = f"CASE WHEN strlen({VALUE}) BETWEEN 3 AND 13 THEN regexp_full_match({VALUE}, {literal(TOTAL)}) END"


def _labels(table: CsvTable) -> list[Column]:
    return [each for each in table.columns if each.type == "VARCHAR"][: LABEL_COLUMNS if table.extent.is_small else 1]


def _is_header(table: CsvTable) -> str:
    """A header that comes again makes text of every column."""
    # DuckDB makes up a name for an empty one, and a file that was joined on may bring its byte order mark.
    named = [each for each in table.columns if not each.name.startswith("column")][-2:]
    if len(table.columns) < 2 or not table.dialect.has_header or any(each.type != "VARCHAR" for each in table.columns):
        return "false"
    return " AND ".join(f"trim({each.text}, ' ' || chr(65279)) = {literal(each.name)}" for each in named) or "false"


def _may_be_bare(table: CsvTable) -> str:
    """A quick test, which each row passes that is empty or has nothing but prose in its first field."""
    if len(table.columns) < 2:
        return "false"
    first, second, last = (table.columns[at].text for at in (0, 1, -1))
    return f"coalesce({second}, '') < '!' AND coalesce({last}, '') < '!' AND ({first} < '!' OR contains({first}, ' '))"


def may_be_extra(table: CsvTable) -> str:
    """SQL that is true of each row that `misreads` may report."""
    totals = (_IS_TOTAL.replace(VALUE, column.text) for column in _labels(table))
    return " OR ".join(f"({test})" for test in (*totals, _is_header(table), _may_be_bare(table)))


def aggregates(table: CsvTable) -> list[str]:
    return [f"bool_or({may_be_extra(table)})"]


def misreads(table: CsvTable) -> Iterator[Misread]:
    if not table.answer(aggregates(table)[0]):
        return
    has_header, has_bare = (f"bool_or({test})" for test in (_is_header(table), _may_be_bare(table)))
    table.survey([has_header, has_bare, *(column.where(_IS_TOTAL) for column in _labels(table))])
    if table.answer(has_header):
        named = [each for each in table.columns if not each.name.startswith("column")]
        column = min(named, key=lambda each: each.values.count(each.name) or len(table.head) + 1)
        yield _without([(column, column.name)], "its header comes again as a row, which makes every column text")
    if table.answer(has_bare):
        yield from _bare_rows(table)
    labelled = [column for column in _labels(table) if table.answer(column.where(_IS_TOTAL))]
    for columns in [labelled, *([each] for each in labelled if len(labelled) > 1)] if labelled else ():
        if labels := _labels_of_totals(table, columns):
            said = f"its row {shown(labels[0][1])} is a total, which sums would count again"
            proviso = "if it is no record" if _is_amid_records(table, labels) else ""
            yield _without(labels, said)._replace(proviso=proviso)
            break


def _bare_rows(table: CsvTable) -> Iterator[Misread]:
    first, *others = table.columns
    is_bare = f"trim(concat({', '.join(each.text for each in others)})) = ''"
    rows = f"SELECT row_number() OVER () AS n, trim({first.text}) AS text, {is_bare} AS bare FROM {table.rows}"
    asked = f"count(*) FILTER (bare AND text = ''), max(n) - max(n) FILTER (NOT bare), arg_max(text, n, {MOST_NOTES})"
    empty, below_records, last_texts = table.extent.rows(f"SELECT {asked} FROM ({rows})")[0]
    below = last_texts[: below_records or 0]
    notes = filled(below)
    kinds = {kind_of(record[0]) for record in table.records if len(filled(record)) > 1}
    is_set_apart = bool(below) and not below[-1]
    # Among nothing but numbers, or in a narrow table, an empty row may stand for missing values.
    is_keyed = any(column.values and column.type not in (*INTEGERS, "DOUBLE") for column in table.columns)
    is_wide = len(others) > 1 or table.read.is_on("null_padding")
    if notes and (any(is_footnote(note, kinds) for note in notes) or (is_set_apart and " " in notes[-1])):
        count = len(below) + empty - below.count("")
        said = f"the notes below the table are read as {counted(len(below))}"
        yield Misread(KIND, said, _without_bare_rows(table, count, others), heeded_by=TESTS_FOR_EMPTY)
    elif empty and is_wide and (is_keyed or below):
        yield empty_rows(empty)


def empty_rows(count: int) -> Misread:
    said = f"{count} of its rows {'is' if count == 1 else 'are'} empty, and counted"
    return Misread(KIND, said, (ReadFix(condition=NOT_EMPTY),), heeded_by=TESTS_FOR_EMPTY)


def _without_bare_rows(table: CsvTable, count: int, columns: list[Column]) -> tuple[ReadFix, ...]:
    """A test of a column that every record has a value in."""
    gaps = {each.text: f"count(*) FILTER ({is_missing_sql(f'concat({each.text})')})" for each in columns[:MOST_SUMS]}
    table.survey(list(gaps.values()))
    return tuple(ReadFix(condition=f"concat({text}) <> ''") for text in gaps if table.answer(gaps[text]) == count)[:1]


def _without(labels: list[Label], said: str) -> Misread:
    condition = " AND ".join(f"{column.text} IS DISTINCT FROM {literal(label)}" for column, label in labels)
    heeded_by = tuple(literal(label.lower()) for _, label in labels)
    return Misread(KIND, said, (ReadFix(condition=condition),), heeded_by=heeded_by)


def _is_amid_records(table: CsvTable, labels: list[Label]) -> bool:
    """One row that is neither first nor last may add up by chance."""
    column, label = labels[0]
    at = table.columns.index(column)
    values = [record[at] for record in table.records if len(filled(record)) > 1 and len(record) > at]
    return len(labels) == 1 and values.count(label) == 1 and label in values[1:-1]


def _labels_of_totals(table: CsvTable, labelled: list[Column]) -> list[Label]:
    """If the rows so labelled add up to the others; or to twice that, with subtotals and a grand total."""
    sums = []
    for column in table.columns[: MOST_SUMS * 2]:
        notation = notation_of(column.values)
        if notation and any(map(notation.reads, column.values)):
            sums.append(f"sum(TRY_CAST({notation.sql(f'trim({column.text})')} AS DOUBLE))")
    if not sums or table.extent.is_peek:
        return []
    tests = [f"coalesce({_IS_TOTAL.replace(VALUE, each.text)}, false)" for each in labelled]
    lists = [f"list(DISTINCT {each.text}) FILTER ({test})" for each, test in zip(labelled, tests, strict=True)]
    is_total, selected = f"({' OR '.join(tests)})", f"count(*), [{', '.join(lists)}], {', '.join(sums[:MOST_SUMS])}"
    groups = table.extent.rows(f"SELECT {selected} FROM {table.rows} GROUP BY {is_total} ORDER BY {is_total}")
    if len(groups) < 2 or groups[0][0] < 2 or groups[0][0] <= groups[1][0]:
        return []
    (_, _, *numbers), (count, labels, *totals) = groups
    times = (1, 2) if count > 2 else (1,)
    if not any(adds_up(each and each * n, total) for each, total in zip(numbers, totals, strict=True) for n in times):
        return []
    return [(column, label) for column, own in zip(labelled, labels, strict=True) for label in sorted(own)]
