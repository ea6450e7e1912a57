"""How a message shows a value, and which values it may show."""

import random
import unicodedata

import duckdb
import pytest

from shim.values.discretion import are_categories, is_near_twin
from shim.values.missing import MISSING_MARKS, is_missing, is_missing_sql
from shim.values.showing import on_one_line, shown, shown_name


def test_no_text_can_forge_or_disguise_a_line():
    chance = random.Random(1)
    alphabet = "a 'é\"\\\n\r\t\0\x1b\x7f\x85\xa0\u2028\u2029\u202e\u2066\u200f\ud800漢"
    for _ in range(2000):
        text = "".join(chance.choices(alphabet, k=chance.randrange(120)))
        for line in (shown(text), shown(text, "INTEGER"), shown_name(text), on_one_line(text)):
            assert len(line.splitlines()) <= 1
            assert not {unicodedata.category(each) for each in line} & {"Cc", "Cf", "Cs", "Zl", "Zp"}


def test_a_short_printable_value_is_shown_as_its_literal():
    for value in ("", "it's", " é 漢 ", "a\\b"):
        assert duckdb.execute(f"SELECT {shown(value)}").fetchone() == (value,)


@pytest.mark.parametrize(
    ("values", "rows", "may_be_shown"),
    [
        (["paid", "open", "void"], 40, True),
        (["Y", "N"], 2, True),
        (["Brand#13", "1-URGENT", "2024-03-01", "North America"], 100, True),
        (["hunter2", "letmein"], 2, False),
        (["Ann Lee", "Bo Diaz", "Cy Wu"], 3, False),
        (["Ann", "Bob", "Cy"], 3, False),
        (["Tr0ub4dor"], 3, False),
        (["123", "456"], 2, False),
        (["sk-live-AAA111", "sk-live-BBB222"], 5000, False),
        (["a@example.org", "b@example.org"], 5000, False),
        (["078-05-1120", "219-09-9999"], 5000, False),
        (["kQzRtYwPmNvB", "xLpOiUyTrEwQ"], 5000, False),
        ([f"town {n}" for n in range(21)], 5000, False),
    ],
)
def test_categories(values, rows, may_be_shown):
    assert are_categories(values, rows) == may_be_shown


@pytest.mark.parametrize(
    ("typed", "value", "is_twin"),
    [
        ("ghent", "Ghent ", True),
        ("recieved", "received", True),
        ("42", "0042", True),
        ("New York", "New York City", True),
        ("sk-live", "sk-live-AAA111", False),
        ("ann.lee", "ann.lee@example.org", False),
        ("test", "hunter2", False),
    ],
)
def test_near_twins(typed, value, is_twin):
    assert is_near_twin(typed, value) == is_twin


def test_python_and_sql_agree_on_missing_marks():
    for value in (*MISSING_MARKS, " N/A ", "\\N", "", "0", "nah", "NaN"):
        assert duckdb.execute(f"SELECT {is_missing_sql('?')}", [value]).fetchone() == (is_missing(value),)
