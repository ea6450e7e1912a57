"""Errors are one line of JSON, and their positions refer to the user's text."""

import random

import pytest
from sandbox import commands, errors_in

KEPT = ("exception_type", "exception_message", "error_subtype", "position", "location", "name")
MISTAKES = [
    "SELECT 'é漢'; SELECT 'é', nope",
    "SELECT 'é漢', 1 FROM FROM",
    "SELECT 'é' FROM nope",
    "SELECT 'é', 'x'::INT",
    "/* é */ SELECT 1; CREATE TABLE t AS SELECT nope FROM range(2000000)",
    "BEGIN; SELECT 'é', nope FROM range(2000000)",
    "SET threads = 1; SELECT 'é', nope FROM range(5000)",
    "EXPLAIN ANALYZE SELECT 'é', nope",
    "CALL range('é', nope + 1)",
    "CREATE TABLE t(i INT PRIMARY KEY); INSERT INTO t VALUES (1), (1)",
    "SELECT 1 +",
    "SELECT error('é\n\"')",
]


@pytest.mark.parametrize("text", MISTAKES)
def test_fields_are_those_of_the_official_agent_mode(latest, oracle, text):
    (ours,), (official,) = errors_in(latest.agent("-c", text)), errors_in(oracle("-c", text))
    if "hint" in ours:  # which takes the place of DuckDB's guesses
        official["exception_message"] = official["exception_message"].partition("\nCandidate bindings")[0]
    assert {key: ours.get(key) for key in KEPT} == {key: official.get(key) for key in KEPT}


@pytest.mark.parametrize("text", [text for text in MISTAKES if "nope" in text and "CALL" not in text])
def test_positions_are_byte_offsets_in_every_version(box, text):
    (error,) = errors_in(box.agent("-c", text))
    assert text.encode()[int(error["position"]) :].startswith(b"nope")


def test_a_syntax_error_after_wide_characters(box):
    text = "SELECT 'é漢'; SELECT '🦆' FROM WHERE"
    assert text.encode()[int(errors_in(box.agent("-c", text))[0]["position"]) :] == b"WHERE"


def test_scripts_of_several_lines_get_line_and_near(box):
    box.write("a.sql", "-- first\nSELECT 1;\n\nSELECT 1,\n  nope + 1\nFROM range(3);\n")
    (error,) = errors_in(box.agent("-f", "a.sql"))
    assert [error[key] for key in ("file", "line", "near", "position")] == ["a.sql", "5", "nope + 1", "12"]
    (error,) = errors_in(box.agent(stdin="CREATE TABLE t(i INT NOT NULL);\nINSERT INTO t VALUES (NULL);\n"))
    assert (error["line"], error["near"]) == ("2", "INSERT INTO t VALUES (NULL)")
    assert "line" not in errors_in(box.agent("-c", "SELECT nope"))[0]


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["-c", ".nope"], "Invalid Input"),
        (["-c", "."], "Invalid Input"),
        (["-c", ".headers"], "Invalid Input"),
        (["-c", ".mode nope"], "Invalid Input"),
        (["-c", ".bail true"], "Invalid Input"),
        (["-c", ".read nope"], "IO"),
        (["-c", ".read ."], "IO"),
        (["-c", ".cd nope"], "IO"),
        (["-c", ".once no/pe"], "IO"),
        (["-f", "nope"], "IO"),
        (["-f", "."], "IO"),
    ],
)
def test_the_shells_own_errors_are_json_too(latest, arguments, kind):
    assert_one_error(latest, arguments, kind)


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["no/pe.db", "-c", "SELECT 1"], "IO"),
        (["garbage.db", "-c", "SELECT 1"], "IO"),
        (["-readonly", "nope.db", "-c", "SELECT 1"], "IO"),
        (["-c", b"SELECT '\xff'"], "Parser"),
        (["-c", "SELECT ?"], "Invalid Input"),
        (["-c", "SET errors_as_json = false; SELECT nope"], "Binder"),
    ],
)
def test_the_engines_unusual_errors_are_json_too(box, arguments, kind):
    box.write("garbage.db", "not a database\n" * 1000)
    assert_one_error(box, arguments, kind)


def assert_one_error(box, arguments, kind):
    result = box.agent(*arguments)
    assert ([error["exception_type"] for error in errors_in(result)], result.returncode) == ([kind], 1), result.stderr
    assert result.stdout == ""


def test_long_lists_shrink(box):
    box.write("a.csv", "x,y\n1,NA\n")
    queries = [
        "SELECT 'a'::TEXT + 1",
        "FROM read_csv('a.csv', nope = 1)",
        "FROM read_csv('a.csv', types = {'y': 'INT'})",
    ]
    errors = errors_in(box.agent(*commands(".bail off", *queries)))
    assert [len(error["exception_message"]) < 400 for error in errors] == [True] * 3
    assert "+(VARCHAR, INTEGER_LITERAL)" in errors[0]["exception_message"]
    assert "Line: 2" in errors[2]["exception_message"] and 'string "NA"' in errors[2]["exception_message"]


def test_warnings_go_to_stderr_once_and_without_colour(latest):
    result = latest.agent("-c", "PRAGMA threads = 1; PRAGMA threads = 1")
    assert result.stdout == "" and result.stderr.count("\nwarning: Using") == 1 and "\x1b" not in result.stderr


def test_no_input_gives_a_traceback(box):
    rng = random.Random(7)
    words = """SELECT FROM WITH AS INSERT INTO CALL EXPLAIN ANALYZE PIVOT EXECUTE PREPARE SET CREATE VIEW TABLE ATTACH
        PRAGMA DESCRIBE BEGIN ROLLBACK t x 1 top getenv read_csv range nvl max_execution_time
        ( ( ) ) [ ] , . * = ` 'a.csv' '' "x" é"""
    lines = [" " + " ".join(rng.choices(words.split(), k=rng.randint(1, 7))) + ";" for _ in range(700)]
    dots = ["maxrows", "maxbytes", "timer", "nullvalue", "separator", "tables", "schema", "headers", "read", "print"]
    for _ in range(100):
        argument = "".join(rng.choices('19x%\\."é ', k=rng.randint(0, 4)))
        command = rng.choice(dots)
        lines.append(f".{command} {'x' * (command == 'separator')}{argument}")  # an empty separator is handed off
    rng.shuffle(lines)
    result = box.agent(stdin=".bail off\nCREATE TABLE t(x INT);\n" + "\n".join(lines) + "\n.print the end")
    assert result.stdout.endswith("the end\n") and "Traceback" not in result.stderr
    assert [error for error in errors_in(result) if "duckdb-shim" in error["exception_message"]] == []
