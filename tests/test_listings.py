"""What `.tables`, `.schema` and `.help agent` print, and how much of it."""

import random
import re

import pytest
from sandbox import commands, notes_in

from shim.render.listings import LEAST_BYTES, Entry, fitted

COLUMNS = ", ".join(f"column_{number} VARCHAR" for number in range(12))
MANY = "".join(f"CREATE TABLE table_{number}({COLUMNS});" for number in range(299))
MANY += "CREATE SCHEMA crm; CREATE TABLE crm.users(id INT, has_churned BOOL, name TEXT);"


@pytest.mark.parametrize("command", [".tables", ".schema"])
def test_a_model_gets_every_name_and_as_many_columns_as_fit(latest, command):
    text = latest.agent(*commands(MANY, command)).stdout
    assert 9000 < len(text.encode()) <= 10_000
    assert set(re.findall(r"table_\d+|users", text)) == {"users", *(f"table_{number}" for number in range(299))}
    assert re.search(rf"\n\d+ of 300 shown in full \({command} NAME for one, .*\)\n$", text)


@pytest.mark.parametrize("command", [".tables", ".schema"])
def test_files_pipes_and_an_explicit_cap_get_all(latest, command):
    latest.ask_real("many.db", MANY)
    script = f"""duckdb many.db {command} > a; duckdb many.db {command} | cat > b
        duckdb many.db '.once c' {command}; duckdb many.db '.maxbytes 0' {command}"""
    whole = latest.shell(script, route=None).stdout
    assert whole.count("\n") == 300 and "shown in full" not in whole
    assert [(latest.work / name).read_text().count("column_11") for name in "abc"] == [299] * 3


def test_any_list_stays_within_its_room():
    chance = random.Random(3)
    for _ in range(200):
        schemas, width = chance.choice([1, 3, 200]), chance.choice([10, 300, 30_000])
        names = [("é" * chance.randrange(30) + str(number)) for number in range(chance.choice([1, 20, 400]))]
        entries = [Entry(f"s{chance.randrange(schemas)}", name, "x" * chance.randrange(width) + "\n") for name in names]
        size, lines = chance.choice([1, 1000, 10_000]), chance.choice([0, 5, 250])
        text = fitted(entries, ".tables", size, lines)
        assert len(text.encode()) <= max(size, LEAST_BYTES) and text.count("\n") <= (lines or len(text))
        assert text == "".join(entry.text for entry in entries) or f" of {len(entries)} shown in full" in text


def test_tables_are_found_by_a_column(box):
    setup = "CREATE TABLE churn(a INT, b INT); CREATE TABLE users(id INT, has_churned BOOL); CREATE TABLE z(c INT)"
    by_name, by_column = (
        "memory.main.churn (table, ~0 rows): a INTEGER, b INTEGER",
        "memory.main.users (table, ~0 rows): has_churned BOOLEAN, … 1 more",
    )
    lines = box.agent(*commands(setup, ".tables %churn%", ".tables churn", ".tables churned")).stdout.splitlines()
    assert lines == [by_name, by_column, by_name, by_column]


def test_schema_takes_a_qualified_name(box):
    setup = "CREATE SCHEMA s; CREATE TABLE s.t(a INT); CREATE INDEX i ON s.t(a); CREATE TABLE t(b INT)"
    for name in ("s.t", "memory.s.t", "s.*"):
        assert (
            box.agent(*commands(setup, f".schema {name}")).stdout
            == "CREATE INDEX i ON s.t(a);\nCREATE TABLE s.t(a INTEGER);\n"
        )


def test_show_tables_says_when_the_tables_are_elsewhere(box):
    setup = "CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t(i INT); CREATE TABLE b.t(i INT);"
    setup += "CREATE VIEW b.v AS FROM a.t"
    assert notes_in(box.agent("my.db", *commands("SHOW TABLES", setup, "SHOW TABLES", "USE a", "SHOW TABLES"))) == [
        "2 other schemas hold 3 tables; SHOW ALL TABLES lists them"
    ]


def test_the_help_for_agents_locks_no_command_out_of_gemini(latest):
    text = latest.agent("-c", ".help agent").stdout
    assert not {".tables", ".schema", ".databases"} & set(re.split(r"""[\s,`"';()|&\[\]{}<>=]""", text))
