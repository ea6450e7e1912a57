"""Each check's wrong and right queries, from checks.toml, on every engine."""

import ast
import re
import shutil
import sys
from pathlib import Path

import pytest
from prepare import CLI_RELEASES, ROOT
from sandbox import Sandbox, errors_in

from shim.advice.checks.registry import CUES, NAMES, module_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CASES = tomllib.loads((Path(__file__).parent / "checks.toml").read_text())
MANUAL = (ROOT / "docs" / "checks.md").read_text()
ROWS_WRITTEN = re.compile(r"[A-Z]+( .+:)? [\d,]+ rows?( in \d+ statements)?")


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    oldest = Sandbox(tmp_path_factory.mktemp("checks"), min(CLI_RELEASES))
    oldest.ask_real("shop.db", CASES["setup"])
    return oldest.work / "shop.db"


def findings_in(reply):
    return [note for note in re.findall(r"(?m)^note: (.*)", reply) if not ROWS_WRITTEN.fullmatch(note)]


def applies(name, box):
    return box.version[:3] in CASES[name].get("engines", [box.version[:3]])


def notes_of_queries(box, database, queries):
    """They share one call, since most of a call is its start."""
    box.write("queries.sql", "".join(f".print @@\n{query};\n" for query in queries))
    output = box.shell(f"duckdb -readonly {database} -f queries.sql 2>&1")
    assert output.returncode == 0, output.stdout
    assert "advice failed" not in output.stdout, output.stdout
    replies = output.stdout.split("@@\n")[1:]
    return {query: findings_in(reply) for query, reply in zip(queries, replies, strict=True)}


def notes_for(box, database, statements):
    """Each that is no query has a copy of the database to itself."""
    queries = [each for each in statements if not re.search(r"\b(CREATE|INSERT|UPDATE|DELETE|COPY|SET)\b", each)]
    notes = notes_of_queries(box, database, queries)
    for statement in set(statements) - set(queries):
        shutil.copy(database, box.work / "copy.db")
        result = box.agent("copy.db", "-c", statement)
        assert result.returncode == 0, errors_in(result)
        notes[statement] = findings_in(result.stderr)
    return notes


@pytest.mark.parametrize("name", CUES)
def test_a_wrong_query_gets_one_note_and_a_right_one_none(box, database, name):
    for file, text in CASES["files"].items():
        box.write(file, text)
    cases = CASES[name]
    wrong = dict(cases["wrong"]) if applies(name, box) else {}
    notes = notes_for(box, database, [*dict(cases["wrong"]), *cases["right"]])
    faults = [
        f"{statement}\n    {found}"
        for statement, found in notes.items()
        if (len(found) != 1 or not re.search(wrong[statement], found[0]) if statement in wrong else found)
    ]
    assert not faults, "\n".join(faults)


def example_of(name):
    """A check's summary, mistake and mend, from its docstring."""
    path = ROOT / f"{module_of(name).replace('.', '/')}.py"
    docstring = ast.get_docstring(ast.parse(path.read_text()))
    return re.fullmatch(r"(.*)\n\nMistake: (.*)\nMend: (.*)", docstring).groups()


def test_the_manual_has_each_check_as_its_file_describes_it():
    sections = dict(re.findall(r"(?s)### `(.*?)`\n\n(.*?)(?=\n#)", MANUAL))
    assert list(sections) == list(NAMES)
    for name, section in sections.items():
        assert " ".join(section.split()).startswith(example_of(name)[0])


def test_the_manuals_mistakes_get_its_notes_and_its_mends_none(box):
    box.ask_real("books.db", re.search(r"(?s)```sql\n(.*?)```", MANUAL)[1])
    examples = [example_of(name)[1:] for name in CUES if applies(name, box)]
    notes = notes_for(box, box.work / "books.db", [query for example in examples for query in example])
    for mistake, mend in examples:
        (note,) = notes[mistake]
        assert f"{mistake};\n-- note: {note}\n{mend};\n" in MANUAL
        assert notes[mend] == []
