"""Under a format flag, stderr is the real binary's, and then what helps."""

import random

import pytest
from sandbox import commands

FAILING = [
    "SELECT nope",
    "  /* c */ SELECT nope -- x\n; -- y",
    "SELECT 1; SELECT nope; SELECT 2",
    "SELECT\n 'a'::INT; SELECT 2;",
    "SELECT 'é日本',\tnope, '" + "日" * 50 + "'",
    "SELECT 1;\nSELECT 1 1 1",
    "SELECT (1",
    "SELECT\r\n nope",
    "CALL nope()",
    "SELECT abs('a', 'b')",
    "FROM 'no.csv'",
    "CREATE TABLE t(a INT PRIMARY KEY); INSERT INTO t VALUES (1), (1)",
    ".read no.sql",
]


def without_hints(result):
    return [line for line in result.stderr.splitlines() if not line.startswith("hint: ")]


def long_lines(seed):
    rng = random.Random(seed)
    for _ in range(8):
        terms = ["1" * rng.randint(1, 12) + rng.choice(["+", " + "]) for _ in range(rng.randint(1, 40))]
        terms.insert(rng.randrange(len(terms)), "nope + ")
        yield f"SELECT {''.join(terms)}1"


def test_an_error_is_the_binarys_text(box):
    texts = [*FAILING, *long_lines(box.version)]
    expected = [line for text in texts for line in without_hints(box.real("-csv", "-c", text))]
    assert without_hints(box.agent("-csv", *commands(".bail off", *texts))) == expected


def test_a_hint_follows_on_a_line_of_its_own(latest):
    result = latest.agent("-json", "-c", "SELECT nvl(1, 2)")
    assert result.stderr.startswith("Catalog Error: ") and result.returncode == 1
    assert result.stderr.splitlines()[-1] == "hint: use coalesce() instead of nvl()"


def test_nothing_is_said_while_nothing_is_wrong(latest):
    result = latest.agent(
        "-csv", "-c", "CREATE TABLE t AS FROM range(2000000); SELECT count(*) n FROM t WHERE range > 0"
    )
    assert (result.stdout, result.stderr) == ("n\n1999999\n", "")


@pytest.mark.parametrize("sink", ["2>&1 | sort", "&> out.csv; sort out.csv"])
def test_nothing_of_ours_is_mixed_into_data(latest, sink):
    latest.write("shops.csv", "town\nGhent\n")
    call = f"""-csv -c "FROM 'shops.csv' WHERE town = 'GHENT'" -c 'SELECT nvl(1, 2)' {sink}"""
    ours, real = (
        latest.shell(f"{program} {call}", route=None) for program in ("duckdb", f"CLAUDECODE= {latest.official}")
    )
    assert ours.stdout.splitlines() == [line for line in real.stdout.splitlines() if not line.startswith("hint: ")]
    assert "note: " in latest.shell(f"duckdb {call.removesuffix(sink)} | sort").stderr
