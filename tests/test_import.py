"""`.import` gives the table and the status that the real binary gives."""

import gzip
import random
from itertools import cycle

import pytest
from prepare import CLI_RELEASES
from sandbox import HAND_OFF, Sandbox, commands, errors_in, notes_in

FILES = {
    "a.csv": 'a,b\n1,x\n2,"y,z"\n',
    "it's.txt": "title\na;b\n1;x\n",
    "a.jsonl": '{"a": 1, "b": "x"}\n',
    "a.json.gz": gzip.compress(b'[{"a": 1, "b": "x"}]'),
    "json.dat": '{"a": 1, "b": "x"}\n',
}
CASES = [
    [
        ".import a.csv t",
        ".import --csv a.csv T -v",
        ".imp a.jsonl t",
        ".import a.json.gz t",
        ".import -json json.dat t",
    ],
    [""".import --skip 5 -skip 1 "it's.txt" 'my "t".x' --delim ; --all_varchar true"""],
    ["COPY (SELECT 1.5 AS d) TO 'a.parquet'", ".import a.parquet t"],
    ["CREATE TABLE t(a TINYINT, b TEXT)", "BEGIN", ".import a.csv t", "ROLLBACK", ".import a.jsonl t"],
    ["BEGIN; CREATE TEMP TABLE t(a INT, b TEXT)", ".import a.csv t", "CREATE TABLE u AS FROM t; COMMIT"],
    ["CREATE SCHEMA s; CREATE TABLE t(a INT, b TEXT); USE s", ".import a.csv t", ".import a.csv u"],
    ["CREATE TABLE t(a INT); ATTACH ':memory:' AS o; USE o", ".import a.csv t", "CREATE TABLE my.u AS FROM t"],
    ["CREATE TABLE é(a INT)", ".import a.csv É"],
    ["CREATE TABLE t(a INT PRIMARY KEY, b TEXT)", ".import a.csv t", ".import a.csv t", "DELETE FROM t"],
    ["CREATE TABLE t(a INT)", ".import a.csv t"],
    ["CREATE VIEW t AS SELECT 1", ".import a.csv t"],
    [".import missing.csv t"],
    [".import a.csv t --nope 1"],
]


NEWER = [version for version in CLI_RELEASES if not version.startswith("1.4")]


@pytest.fixture
def newer(request, tmp_path):
    box = Sandbox(tmp_path, getattr(request, "param", NEWER[0]))
    for name, content in FILES.items():
        box.write(name, content)
    return box


# The engines take turns.
@pytest.mark.parametrize(("steps", "newer"), list(zip(CASES, cycle(NEWER))), indirect=["newer"])
def test_the_same_table_and_status(newer, steps):
    results = []
    for call in (newer.agent, newer.real):
        result = call("my.db", "-csv", *commands(*steps))
        results.append((result.returncode, result.stdout, newer.real("my.db", "-c", ".dump").stdout))
        (newer.work / "my.db").unlink()
    assert results[0] == results[1]


def test_rows_are_counted_and_a_record_is_only_dropped_on_purpose(newer):
    assert any("2 rows" in note for note in notes_in(newer.agent("-c", ".import a.csv t")))
    newer.write("ragged.csv", "a,b\n" + "1,x\n" * 50 + "2,y,z\n")
    (refusal,) = errors_in(newer.agent("-c", ".import ragged.csv t"))
    assert "drops 1 of 51" in refusal["exception_message"] and "--ignore_errors true" in refusal["exception_message"]
    result = newer.agent("-c", ".import --ignore_errors true ragged.csv t")
    assert result.returncode == 0 and any("ragged.csv" in note and "drops 1 " in note for note in notes_in(result))


def test_a_pipe_is_read_once(newer):
    result = newer.agent("-csv", *commands(".import /dev/stdin t", "SELECT sum(a) FROM t"), stdin=FILES["a.csv"])
    assert result.stdout == "sum(a)\n3\n"


def test_a_failed_import_stops_the_writes_after_it(newer):
    script = "CREATE TABLE t AS SELECT 1;\n.import b.csv backup\nDELETE FROM t;\n"
    result = newer.agent("my.db", stdin=script)
    assert (errors_in(result)[0]["exception_type"], errors_in(result)[0]["line"]) == ("IO", "2")
    assert newer.ask_real("my.db", "FROM t") == ["1"]


def test_safe_mode_refuses_it(newer):
    assert errors_in(newer.agent("-safe", "-c", ".import a.csv t"))[0]["exception_type"] == "Permission"


@pytest.mark.parametrize("words", ["--ascii a.csv t", "a.csv t u", "a.csv t --skip"])
def test_other_forms_are_left_to_the_real_binary(newer, words):
    assert newer.agent("-c", f".import {words}", route=HAND_OFF).returncode == 1


@pytest.fixture
def oldest(tmp_path):
    return Sandbox(tmp_path, min(CLI_RELEASES))


def random_file(rng, separator, *, is_sound):
    ending, width = rng.choice(["\n", "\r\n"]), rng.randint(1, 3)
    values = ["1", "a b", " x ", "é", "NULL", "#", "\\", '""', '"a""b"', f'"{separator}"', '"x\ny"', '"x\r\ny"']
    values += [""] * (width > 1) + ([] if is_sound else ['x"y', '"a"b', ' "q"', separator, "\r", "\n", '"'])
    rows = [["a", '"b c"', "d'e"][:width], *(rng.choices(values, k=width) for _ in range(rng.randint(0, 4)))]
    text = ending.join(map(separator.join, rows))
    return rng.choice(["", "\ufeff"]) + text + (ending if text.endswith(separator) else rng.choice(["", ending]))


def random_imports(box, rng, count, *, is_sound):
    steps = []
    for number in range(count):
        mode, separator, option = rng.choice(
            [("csv", ",", ""), ("tabs", "\t", ""), ("list", "|", ""), ("list", ",", "--csv")]
        )
        box.write(f"{number}.csv", random_file(rng, separator, is_sound=is_sound))
        again = [f".import {option} {rng.choice(['', '--skip 0'])} {number}.csv T{number}"] * rng.randint(0, 1)
        steps += [".mode list", f".mode {mode}", f".import {option} {number}.csv t{number}", *again, "SELECT 1"]
        steps += [".mode json", f"DESCRIBE t{number}", f"FROM t{number}"]
    return ["-list", *commands(*steps)]


def test_1_4_reads_well_formed_files_in_process(oldest):
    oldest.write("titled.csv", 'a title\n"a","b"\n1,x\n')
    typed = ["CREATE TABLE typed(a INT, b TEXT)", ".import --csv --skip 2 titled.csv typed", "FROM typed"]
    arguments = [*random_imports(oldest, random.Random(1), 80, is_sound=True), *commands(*typed)]
    # Only the shim gives a hint, so the call was still with it at the end.
    ours = oldest.agent(*arguments, "-c", "FROM typd")
    assert ours.stdout == oldest.real(*arguments).stdout and "\nhint: " in ours.stderr


@pytest.mark.parametrize("seed", range(6))
def test_1_4_leaves_any_other_file_to_its_binary(oldest, seed):
    arguments = random_imports(oldest, random.Random(seed), 2, is_sound=False)
    ours, theirs = oldest.agent(*arguments), oldest.real(*arguments)
    assert (ours.stdout, ours.returncode) == (theirs.stdout, theirs.returncode)


def test_1_4_does_not_lose_rows_in_silence(oldest):
    oldest.write("a.csv", "1\nx\n")
    result = oldest.agent(*commands("CREATE TABLE t(a INT)", ".import --csv a.csv t"))
    assert (result.returncode, errors_in(result)[0]["exception_type"]) == (1, "Conversion")


@pytest.mark.parametrize("words", ["--json a.csv t", "-v a.csv t", "a.csv 'a b'", "a.csv main.t", "'|cat a.csv' t"])
def test_1_4_leaves_other_forms_to_its_binary(oldest, words):
    oldest.write("a.csv", FILES["a.csv"])
    arguments = ["-c", f".import {words}"]
    assert oldest.agent(*arguments, route=HAND_OFF).returncode == oldest.real(*arguments).returncode
