"""Excel workbooks, as a library writes them, read by DuckDB's own extension."""

from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from prepare import EXCEL, WITH_EXCEL
from sandbox import Sandbox, commands, errors_in, notes_in, rows_in
from saved_files import advised_source

HEADER = ["id", "name", "eur"]
ROWS = [[1, "a", 10], [2, "b", 20], [3, "c", 30], [4, "d", 40]]
LONG = [[n, "x", 0] for n in range(5, 400)]
TABLE = [HEADER, *ROWS]
LOAD = f"LOAD '{EXCEL}'"


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path, WITH_EXCEL)


def save(box, *sheets, formatted="", epoch=WINDOWS_EPOCH):
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Q{number} & more")
        for row in rows:
            sheet.append(row)
        if formatted:
            sheet[formatted].number_format = "0.00"
    book.save(box.work / "s.xlsx")


def advice(box, statement):
    result = box.agent(*commands(LOAD, statement))
    return notes_in(result) + [error.get("hint") for error in errors_in(result)], result


@pytest.mark.parametrize(
    ("rows", "status", "words"),
    [
        ([HEADER, *ROWS[:2], [], *ROWS[2:]], 3, "stops at blank row 4, and leaves out 2 rows"),
        ([HEADER, *LONG[:200], [], [], *LONG[200:], *ROWS], 3, "stops at blank row 202, and leaves out 199 rows"),
        ([["Report"], [], *TABLE], 3, "its header is in row 3, below a title"),
        ([["Report"], *([None, *row] for row in TABLE)], 0, "its header is in row 2, below a title"),
        ([*TABLE, [None, "Total", 100]], 0, "row 6 is a total"),
        ([*TABLE, [None, "Total", "=SUM(C2:C5)"]], 0, "row 6 is a total"),
        ([*TABLE, ["Total", None, 100], ["Source: the ledger"]], 1, "row 6 is a total"),
        ([["Report"], [], HEADER, *ROWS[:2], [], *ROWS[2:], ["Total", None, 100]], 3, "below a title"),
    ],
)
def test_the_advised_call_gives_the_true_table(box, rows, status, words):
    save(box, rows)
    (said,), result = advice(box, "FROM 's.xlsx' ORDER BY ALL")
    assert words in said and result.returncode == status
    further, followed = advice(box, f"SELECT count(*), sum(eur) FROM {advised_source(said)}")
    assert (further, rows_in(followed)) == ([], [["399" if len(rows) > 100 else "4", "100.0"]])


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *LONG],
        [[], *([None, *row] for row in TABLE)],
        [*TABLE, [], [None, "Total", 100], [], ["Source: the ledger"]],
        [*TABLE, [5, "Total", 7]],
        [],
    ],
)
def test_a_right_read_gets_silence(box, rows):
    save(box, rows or TABLE, [], formatted="F30")
    said, result = advice(box, "FROM 's.xlsx'")
    assert (said, result.returncode) == ([], 0)


def test_storing_half_a_sheet_is_refused_unless_that_is_asked_for(box):
    save(box, [HEADER, *ROWS[:2], [], *ROWS[2:]])
    _, result = advice(box, "CREATE TABLE t AS FROM 's.xlsx'")
    assert "(stop_at_empty=true accepts the loss)" in errors_in(result)[0]["exception_message"]
    _, result = advice(box, "CREATE TABLE t (id INT, name TEXT, eur INT); COPY t FROM 's.xlsx'")
    assert "stops at blank row 4" in errors_in(result)[0]["exception_message"]
    assert advice(box, "CREATE TABLE t AS FROM read_xlsx('s.xlsx', stop_at_empty=true)")[1].returncode == 0


def test_a_padded_range_is_told(box):
    save(box, TABLE)
    (said,), _ = advice(box, "SELECT count(*) FROM read_xlsx('s.xlsx', range='A1:C20')")
    assert "15 of its rows" in said and rows_in(advice(box, f"SELECT count(*) FROM {advised_source(said)}")[1]) == [
        ["4"]
    ]


def test_other_sheets_and_tables_are_named(box):
    save(box, [*TABLE, [], ["Costs"], ["item", "n"], ["pen", 1], ["ink", 2]], TABLE)
    (said,), result = advice(box, "SELECT count(*) FROM 's.xlsx'")
    assert "another table starts in row 7" in said and "'Q1 & more'" in said and result.returncode == 0
    assert advice(box, "FROM read_xlsx('s.xlsx', sheet='Q1 & more')")[0] == []


def test_cells_of_another_type_than_the_first(box):
    save(box, [["day", "memo"], [date(2024, 1, 2), None], [datetime(2024, 1, 3, 10, 30), "late"]])
    assert advice(box, "FROM 's.xlsx'")[0][0].endswith("use read_xlsx('s.xlsx', empty_as_varchar=true)")
    assert "without the times" in advice(box, "FROM read_xlsx('s.xlsx', empty_as_varchar=true)")[0][0]


def test_a_workbook_that_counts_its_days_from_1904(box):
    save(box, [["day"], [date(2024, 3, 25)]], epoch=MAC_EPOCH)
    (said,), result = advice(box, "FROM 's.xlsx'")
    further, followed = advice(box, f"FROM {advised_source(said)}")
    assert (result.returncode, further, rows_in(followed)) == (3, [], [["2024-03-25"]])


def test_a_row_of_units(box):
    save(box, [HEADER, ["no.", "text", "EUR"], *ROWS])
    assert advice(box, "FROM 's.xlsx'")[0] == ["s.xlsx: row 2 is read as a record, which makes numbers text"]
