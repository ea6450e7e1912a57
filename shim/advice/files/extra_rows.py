"""Rows of a CSV file that are no records: the header again, footnotes, nothing but delimiters, or a total."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.advice.files import totals
from shim.advice.files.misread import TESTS_FOR_EMPTY, Misread
from shim.data.files.read import ReadFix, list_of
from shim.data.files.records import filled, is_footnote
from shim.data.files.table import INTEGERS
from shim.sql.tokens import literal
from shim.values.missing import is_missing_sql
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.table import Column

KIND = "extra-rows"
NOT_EMPTY = "trim(concat(*COLUMNS(*))) <> ''"
MOST_COLUMNS = 20  # that are searched for one without gaps
MOST_NOTES = 50


def may_be_extra(table: CsvTable) -> str:
    """SQL that is true of each row that `misreads` may report."""
    return " OR ".join(f"({test})" for test in (*totals.signs(table).values(), _is_header(table), _may_be_bare(table)))


def aggregates(table: CsvTable) -> list[str]:
    return [f"bool_or({may_be_extra(table)})"]


def misreads(table: CsvTable) -> Iterator[Misread]:
    if not table.answer(aggregates(table)[0]):
        return
    has_header, has_bare = f"bool_or({_is_header(table)})", f"bool_or({_may_be_bare(table)})"
    table.survey([has_header, has_bare])
    if table.answer(has_header):
        yield _header_again(table)
    if table.answer(has_bare):
        yield from _bare_rows(table)
    yield from totals.misreads(table)


def _named(table: CsvTable) -> list[Column]:
    """DuckDB makes up a name for an empty one."""
    return [each for each in table.columns if not each.name.startswith("column")]


def _is_header(table: CsvTable) -> str:
    """A header that comes again makes text of every column. A file that was joined on may bring its byte order mark."""
    if len(table.columns) < 2 or not table.dialect.has_header or any(each.type != "VARCHAR" for each in table.columns):
        return "false"
    names = list_of(each.name for each in _named(table))
    return " AND ".join(f"trim({each.text}, ' ' || chr(65279)) IN {names}" for each in _named(table)[-5:]) or "false"


def _header_again(table: CsvTable) -> Misread:
    named = _named(table)
    is_moved = " OR ".join(f"trim({each.text}, ' ' || chr(65279)) <> {literal(each.name)}" for each in named[-5:])
    if place := table.place_where(f"{_is_header(table)} AND ({is_moved})"):
        return Misread(KIND, f"{place} is its header again, with the columns in another order")
    column = min(named, key=lambda each: each.values.count(each.name) or len(table.head) + 1)
    fix = ReadFix(condition=f"{column.text} IS DISTINCT FROM {literal(column.name)}")
    said = "its header comes again as a row, which makes every column text"
    return Misread(KIND, said, (fix,), heeded_by=(literal(column.name.lower()),))


def _may_be_bare(table: CsvTable) -> str:
    """A quick test, which each row passes that is empty or has nothing but prose in its first field."""
    if len(table.columns) < 2:
        return "false"
    first, second, last = (table.columns[at].text for at in (0, 1, -1))
    return f"coalesce({second}, '') < '!' AND coalesce({last}, '') < '!' AND ({first} < '!' OR contains({first}, ' '))"


def _bare_rows(table: CsvTable) -> Iterator[Misread]:
    first, *others = table.columns
    is_bare = f"trim(concat({', '.join(each.text for each in others)})) = ''"
    rows = f"SELECT row_number() OVER () AS n, trim({first.text}) AS text, {is_bare} AS bare FROM {table.rows}"
    asked = f"count(*) FILTER (bare AND text = ''), max(n) - max(n) FILTER (NOT bare), arg_max(text, n, {MOST_NOTES})"
    empty, below_records, last_texts = table.extent.rows(f"SELECT {asked} FROM ({rows})")[0]
    below = last_texts[: below_records or 0]
    notes = filled(below)
    first_fields = [record[0] for record in table.records if len(filled(record)) > 1]
    is_set_apart = bool(below) and not below[-1]
    # Among nothing but numbers, or in a narrow table, an empty row may stand for missing values.
    is_keyed = any(column.values and column.type not in (*INTEGERS, "DOUBLE") for column in table.columns)
    is_wide = len(others) > 1 or table.read.is_on("null_padding")
    if notes and (any(is_footnote(note, first_fields) for note in notes) or (is_set_apart and " " in notes[-1])):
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
    gaps = {each.text: f"count(*) FILTER ({is_missing_sql(f'concat({each.text})')})" for each in columns[:MOST_COLUMNS]}
    table.survey(list(gaps.values()))
    return tuple(ReadFix(condition=f"concat({text}) <> ''") for text in gaps if table.answer(gaps[text]) == count)[:1]
