"""Each check's wrong and right queries, from checks.toml."""

import ast
import re
import shutil
import string
import sys
from functools import cache
from pathlib import Path

import pytest
from in_process import Call
from prepare import CLI_RELEASES, LATEST, ROOT
from sandbox import Sandbox

from shim.advice.checks.table import CUES, name_of
from shim.base.check_names import CHECK_NAMES
from shim.sql.statement import Statement
from shim.sql.tokens import identifier

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CASES = tomllib.loads((Path(__file__).parent / "checks.toml").read_text())
NAMES = list(dict.fromkeys(map(name_of, CUES)))
MANUAL = (ROOT / "docs" / "checks.md").read_text()
WRITES = re.compile(r"\b(CREATE|INSERT|UPDATE|DELETE|MERGE|COPY|SET)\b")
# Every letter but those that make a plural becomes another, so that names stay as related as they were.
LETTERS = "".join(sorted(set(string.ascii_lowercase) - set("seiy")))
CIPHER = str.maketrans(LETTERS + LETTERS.upper(), (LETTERS[7:] + LETTERS[:7]) + (LETTERS[7:] + LETTERS[:7]).upper())


def made(folder, script):
    """The oldest version writes the database, so that all can read it."""
    oldest = Sandbox(folder, min(CLI_RELEASES))
    oldest.ask_real("shop.db", script)
    return oldest.work / "shop.db"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return made(tmp_path_factory.mktemp("checks"), CASES["setup"])


@pytest.fixture(scope="module")
def renamed_database(tmp_path_factory):
    return made(tmp_path_factory.mktemp("renamed"), renamed(CASES["setup"]))


def applies(name, version):
    return version[:3] in CASES[name].get("engines", [version[:3]])


def cases_of(name, version):
    """Map each statement to the pattern of its one note, or to None."""
    wrong = {statement: pattern if applies(name, version) else None for statement, pattern in CASES[name]["wrong"]}
    return wrong | dict.fromkeys(CASES[name]["right"])


def said_to(statements, database):
    """Map each statement to the names and texts of its notes. A refusal counts as one, without a name."""
    said = {}
    with Call(str(database), read_only=True) as reading:
        for statement in statements:
            if WRITES.search(statement):
                with Call(shutil.copy(database, "copy.db")) as writing:
                    reply = writing.run(statement)
            else:
                reply = reading.run(statement)
            said[statement] = [(note.name, note.text) for note in reply.notes]
            if reply.error:
                assert "was not run" in reply.error.message, statement
                said[statement].append(("", f"{reply.error.message}; {reply.hint}"))
    return said


def assert_as_expected(cases, texts):
    faults = [
        f"{statement}\n    {texts[statement]}"
        for statement, pattern in cases.items()
        if len(texts[statement]) != bool(pattern) or (pattern and not re.search(pattern, texts[statement][0]))
    ]
    assert not faults, "\n".join(faults)


def renamed(sql):
    """Give every table, file, column and alias of the cases another name."""
    statement = Statement(sql)
    names, changes = own_names() | {"invoices"} | set(re.findall(r"\bAS ([a-z]\w*)", sql)), []
    for at, (token, word) in enumerate(zip(statement.tokens, statement.words, strict=True)):
        before, after = statement.word(at - 1), statement.word(at + 1)
        is_function = after == "(" and word in ("year", "month", "day", "date", "product")
        is_unit = before.isdecimal() or statement.word(at - 2) == "extract"
        if token.strip('"') in names and not is_function and not is_unit:
            changes.append((at, at, identifier(token.strip('"').translate(CIPHER))))
        elif re.fullmatch(r"'[\w*./]+\.(csv|jsonl?|parquet)'", token) or (
            before == "=" and statement.word(at - 2) == "column_name"
        ):
            changes.append((at, at, renamed_file(token)))
    return statement.text_with(changes)


def renamed_file(name):
    stem, dot, ending = name.rpartition(".")
    return stem.translate(CIPHER) + dot + ending if dot else name.translate(CIPHER)


@cache
def own_names():
    """The cases write their own names in lower case, and SQL's keywords and types in capitals."""
    return lower_case_names(CASES["setup"]) | set(
        re.findall(r"[a-z_]{2,}", " ".join(map(header_of, CASES["files"].values())))
    )


def lower_case_names(sql):
    statement = Statement(sql)
    return {
        token
        for at, token in enumerate(statement.tokens)
        if token.isidentifier() and token.islower() and token not in ("main", "true", "approx_unique")
        if statement.word(at + 1) != "(" or statement.word(at - 1) in ("table", "view", "references")
    }


def header_of(text):
    return "" if text[0] in "[{" else text.partition("\n")[0]


def renamed_header(text):
    keys = re.sub(r'"(\w+)":', lambda key: key[0].translate(CIPHER) if key[1] in own_names() else key[0], text)
    return header_of(text).translate(CIPHER) + keys[len(header_of(text)) :]


@pytest.mark.parametrize("name", NAMES)
def test_a_wrong_query_gets_one_note_and_a_right_one_none_whatever_the_names(here, database, renamed_database, name):
    for file, text in CASES["files"].items():
        (here / file).write_text(text)
        (here / renamed_file(file)).write_text(renamed_header(text))
    cases = cases_of(name, LATEST)
    said = said_to(cases, database)
    assert_as_expected(cases, {statement: [text for _, text in notes] for statement, notes in said.items()})
    assert {check for notes in said.values() for check, _ in notes} <= {name, "", *CASES[name].get("also", ())}
    for statement, notes in zip(cases, said_to(map(renamed, cases), renamed_database).values(), strict=True):
        assert [check for check, _ in notes] == [check for check, _ in said[statement]], renamed(statement)


def notes_through_the_shim(box, database, queries):
    """They share one call, since most of a call is its start."""
    box.write("queries.sql", "".join(f".print @@\n{query};\n" for query in queries))
    output = box.shell(f"duckdb -readonly {database} -f queries.sql > reply.txt 2>&1 && cat reply.txt")
    assert output.returncode == 0, output.stdout
    assert "advice failed" not in output.stdout, re.findall("advice failed.*", output.stdout)
    replies = output.stdout.split("@@\n")[1:]
    return {query: re.findall(r"(?m)^note: (.*)", reply) for query, reply in zip(queries, replies, strict=True)}


@pytest.mark.parametrize("version", sorted(set(CLI_RELEASES) - {LATEST}))
def test_the_wrong_queries_get_their_notes_from_the_trees_of_older_engines(tmp_path, database, version):
    box = Sandbox(tmp_path, version)
    for file, text in CASES["files"].items():
        box.write(file, text)
    cases = {query: pattern for name in NAMES for query, pattern in cases_of(name, version).items() if pattern}
    cases = {query: pattern for query, pattern in cases.items() if not WRITES.search(query)}
    assert_as_expected(cases, notes_through_the_shim(box, database, list(cases)))


def test_the_settings_and_the_manual_know_every_check():
    listed = re.findall(r"(?m)^(?:\| |### )`([a-z-]+)`", MANUAL)
    assert {*NAMES, "float-noise", "work-lost", "other-schemas"} == set(listed) <= set(CHECK_NAMES)


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    return made(tmp_path_factory.mktemp("books"), (ROOT / "tests" / "examples" / "books.sql").read_text())


def test_the_mistake_in_each_checks_docstring_gets_its_note_and_the_mend_none(books, here, monkeypatch):
    monkeypatch.chdir(books.parent)
    for module in (module for module in CUES if applies(name_of(module), LATEST)):
        docstring = ast.get_docstring(ast.parse((ROOT / "shim/advice/checks" / f"{module}.py").read_text()))
        mistake, mend = re.search(r"Mistake: (.*)\nMend: (.*)", docstring).groups()
        said = said_to([mistake, mend], books)
        assert [[check for check, _ in notes] for notes in said.values()] == [[name_of(module)], []], said


def test_the_manuals_examples_get_the_notes_that_it_shows(books, latest):
    examples = dict(re.findall(r"(?m)^(.*);\n-- note: (.*)", MANUAL))
    shutil.copytree(books.parent, latest.work, dirs_exist_ok=True)
    assert notes_through_the_shim(latest, books, list(examples)) == {query: [note] for query, note in examples.items()}
