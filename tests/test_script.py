"""Splitting scripts."""

import random

import pytest
from sandbox import errors_in, rows_in

from shim.script.scripts import split_command
from shim.script.splitting import split_script
from shim.script.units import Chunk, DotCommand, split_arguments
from shim.sql.statement import Statement
from shim.sql.tokens import lex

VALUES = [
    "'a;b'",
    "'it''s;'",
    "'x\n.print no\n;'",
    "$$;'$$",
    "$t$ $$;\n# $t$",
    "'--'",
    "'/*'",
    '1 AS "a;""b"',
    "1 AS a$b",
]
FILLERS = [" ", "\n", " -- c;'\n", " /* ; ' \n.print no\n */ "]
ONLY_FOR_THE_PARSER = ["E'\\';'", "e'\\\\'", "/* /* ; */ , */ 1"]


def random_script(rng, values):
    """A script, and the statements and dot commands in it."""
    text, expected = "", []
    for _ in range(rng.randint(1, 8)):
        if text[-1:] in ("", "\n") and rng.random() < 0.3:
            line = rng.choice([".print x;", "# it's", "", "  ", "-- ;", ";"])
            text, expected = f"{text}{line}\n", expected + ([line] if line.startswith(".") else [])
        else:
            statement = f"SELECT{rng.choice(FILLERS)}{rng.choice(values)}{rng.choice(['', *FILLERS])}"
            text, expected = text + statement + rng.choice(["; ", ";\n", ";; -- c\n"]), [*expected, statement]
    return text, expected


def found_in(units):
    return [each.text for unit in units for each in (unit.statements if isinstance(unit, Chunk) else [unit])]


def test_generated_scripts_split_into_their_parts():
    rng = random.Random(4)
    for _ in range(3000):
        text, expected = random_script(rng, VALUES + ONLY_FOR_THE_PARSER)
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
            assert found_in(split_script(saved.split("\n"))) == expected, text
        assert all(";" not in Statement(each).tokens for each in expected if each[0] != "."), text


def test_any_text_can_be_split():
    rng = random.Random(5)
    for _ in range(5000):
        text = "".join(rng.choices([*"';\"$e\\ \n.#(a", "--", "/*", "*/", "\ufeff", "\udcff"], k=rng.randint(0, 14)))
        for unit in [*split_script(text.split("\n")), split_command(text)]:
            assert isinstance(unit, DotCommand) or all(each.text.strip() for each in unit.statements)
        assert all(token[0] for token in lex(text))


def test_generated_scripts_run_as_in_the_real_cli(box):
    rng = random.Random(6)
    script = ".mode list\n" + "".join(random_script(rng, VALUES)[0] + "\n" for _ in range(150)) + "SELECT 'no end'"
    ours, real = box.agent(stdin=script), box.real(stdin=script)
    assert (ours.stdout, ours.returncode) == (real.stdout, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a  b", ["a", "b"]),
        (r"""'a\t b' "c\t\"d" e\tf "\101" '' """, [r"a\t b", 'c\t"d', "e\tf", "A", ""]),
        ('"open', ["open"]),
    ],
)
def test_arguments_of_dot_commands(text, words):
    assert split_arguments(text) == words


@pytest.mark.parametrize(
    "middle",
    ["/* data/*.csv */\n", "/* data/*.csv\n*/\n", "/* a /* b; */ c */\n", "/* oops\n", "/* a/*.csv */ ", "-- c\r"],
)
def test_no_comment_swallows_a_statement(box, middle):
    script = f"CREATE TABLE t(a INT);\n{middle}INSERT INTO t VALUES (1);\nFROM t;\n"
    for arguments, stdin in ((["-c", script], ""), ([], script)):
        ours, real = box.agent("-agent", "-csv", *arguments, stdin=stdin), box.real("-csv", *arguments, stdin=stdin)
        assert ours.stdout.endswith("a\n1\n") or ours.returncode == 1
        assert ours.returncode == real.returncode or "\r" in middle, (arguments, ours.stderr, real.stderr)


def test_a_script_saved_on_windows(box):
    box.write("a.sql", "\ufeff.print hi\r\n\r\nSELECT 'a\r\nb' AS v;\r\n.print bye")
    assert box.agent("-f", "a.sql").stdout == 'hi\n| v:VARCHAR |\n|---|\n| "a\\nb" |\nbye\n'


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "UTF-16"), ("latin-1", "UTF-8")])
def test_a_script_in_another_encoding_names_the_cause(box, encoding, cause):
    box.write("a.sql", "SELECT 'café';\n".encode(encoding))
    result = box.agent("-f", "a.sql")
    assert (result.returncode, result.stdout) == (1, "") and cause in errors_in(result)[0]["hint"]


def test_a_script_of_fifty_megabytes(latest):
    lines = ["-- a comment; with 'quotes\n"] * 400_000 + ["SELECT length('", *["x" * 98 + ";\n"] * 400_000, "');"]
    latest.write("big.sql", "".join(lines))
    assert rows_in(latest.agent("-f", "big.sql")) == [["40000000"]]


def test_a_file_that_reads_itself(box):
    box.write("a.sql", ".print once\n.read ./a.sql\n")
    result = box.agent("-f", "a.sql")
    assert (result.stdout, result.returncode) == ("once\n", 1)
    assert "recursive .read" in errors_in(result)[0]["exception_message"]
