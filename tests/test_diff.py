"""`duckdb-shim diff`: what changed."""

import json
import random
from collections import Counter

import pytest

from shim.base.settings import Settings
from shim.explore.diff import difference_of
from shim.explore.workspace import Workspace

OLD = "id,town,eur\n1,Ghent,10\n2,Liege,20\n3,Mons,30\n4,Spa,40\n"
NEW = "id,town,eur\n5,Huy,50\n3,Mons,33\n1,Ghent,10\n2,Liege,20\n"


def diff(box, *arguments, env=None):
    return box.run([box.admin, "diff", *arguments], env=env)


@pytest.fixture
def compared(here):
    def compare(first, second, key="", database=None):
        workspace = Workspace(Settings(), str(here.parent / "spill"), 60)
        return difference_of(workspace, first, second, database, key).tables[""]

    return compare


def test_two_files(box):
    box.write("old.csv", OLD)
    box.write("new.csv", NEW)
    result = diff(box, "old.csv", "new.csv")
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.splitlines() == [
        "4 → 4 rows: 2 equal, 1 changed, 1 only in A, 1 only in B; key id",
        "  changed columns: eur (1)",
        "  id=3: eur 30 → 33",
        "  only in A: id=4",
        "  only in B: id=5",
    ]


def test_a_table_a_query_and_a_file_of_sql_are_sides_too(box):
    box.write("old.csv", OLD)
    box.write("q.sql", "\ufeff-- all of it\r\nSELECT eur, town, id\r\nFROM sales ORDER BY id DESC;\r\n")
    box.ask_real("shop.db", "CREATE TABLE sales AS FROM 'old.csv'")
    before = (box.work / "shop.db").read_bytes()
    for side in ("sales", "main.sales", "q.sql", "FROM sales"):
        result = diff(box, "old.csv", side, "--db", "shop.db")
        assert (result.returncode, result.stdout, result.stderr) == (0, "same: 4 rows, 3 columns\n", "")
    assert (box.work / "shop.db").read_bytes() == before
    assert sorted(path.name for path in box.work.iterdir()) == ["old.csv", "q.sql", "shop.db"]


def test_what_the_last_write_did(box):
    tables = "CREATE TABLE t(id INT PRIMARY KEY, n INT); CREATE TABLE gone AS FROM range(7); CREATE TABLE idle(a INT)"
    box.ask_real("w.db", f"{tables}; INSERT INTO t FROM range(5), (SELECT 0)")
    box.agent("w.db", "-c", "UPDATE t SET n = 9 WHERE id = 2; DROP TABLE gone; ALTER TABLE t ADD COLUMN s TEXT")
    result = diff(box, "w.db")
    assert result.returncode == 1 and result.stdout.splitlines() == [
        "gone: only in the kept copy, 7 rows",
        "t: 5 → 5 rows: 4 equal, 1 changed; key id",
        "  columns only in w.db: s",
        "  changed columns: n (1)",
        "  id=2: n 0 → 9",
        "same: 1 other table",
    ]


def test_json_has_the_same_figures(latest):
    latest.write("old.csv", OLD)
    latest.write("new.csv", NEW)
    result = diff(latest, "old.csv", "new.csv", "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, found["same"], found["equal"], found["changed_columns"]) == (1, False, 2, {"eur": 1})
    assert found["changes"] == [{"key": {"id": "3"}, "a": {"eur": "30"}, "b": {"eur": "33"}}]


def test_a_misread_file_is_compared_as_it_is_written(latest):
    rows = "".join(f"{n},5\n" for n in range(21_000))
    latest.write("a.csv", f"id,fee\n{rows}21000,0.4\n")
    latest.write("b.csv", f"id,fee\n{rows}21000,0.3\n")
    result = diff(latest, "a.csv", "b.csv")
    assert result.returncode == 1 and "id=21000: fee 0.4 → 0.3" in result.stdout and "note: a.csv:" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["olds.csv", "old.csv"], "there is no file olds.csv"),
        (["sales", "old.csv"], "--db FILE"),
        (["sale", "old.csv", "--db", "shop.db"], "tables: sales"),
        (["old.csv", "old.csv", "--key", "nope"], "they share: id, town, eur"),
        (["DELETE FROM sales", "sales", "--db", "shop.db"], "must only read"),
        (["COPY sales TO 'out.csv'", "sales", "--db", "shop.db"], "must only read"),
        (["SELECT 1; COPY (SELECT 1) TO 'out.csv'", "old.csv"], "one query"),
        (["SELECT 1); COPY (SELECT 1) TO 'out.csv'; (SELECT 1", "old.csv"], "one query"),
        (["SELECT nope FROM 'old.csv'", "old.csv"], "nope"),
        (["shop.db", "old.csv"], "old.csv is no database"),
        (["shop.db"], "undo keeps no whole copy"),
        (["old.csv"], "not a DuckDB database"),
        ([".", "old.csv"], "is a folder"),
        (["", "old.csv"], "one query"),
        (["bad.parquet", "old.csv"], "bad.parquet"),
    ],
)
def test_bad_input_gets_a_clear_error(latest, arguments, cause):
    latest.write("old.csv", OLD)
    latest.write("bad.parquet", "no parquet")
    latest.ask_real("shop.db", "CREATE TABLE sales AS FROM 'old.csv'")
    result = diff(latest, *arguments)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr and result.stderr.count("\n") == 1
    assert not (latest.work / "out.csv").exists()


@pytest.mark.parametrize("key", ["range AS id, ", "range % 2 AS half, "])
def test_floating_point_noise_is_no_difference(compared, key):
    values = "SELECT {}(range // 4 + 1) / 7{} AS x, (range // 4) * -1.1e0{} AS y FROM range(60000)".format
    noisy = values(key, " * (1 + 2e-15)", " * (1 - 2e-15)")
    found = compared(values(key, "", ""), noisy)
    assert found.is_same and found.equal_but_for_noise == 60000
    assert compared(values(key, "", ""), values(key, " * (1 + 1e-9)", "")).equal == 0


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("NULL::TEXT", "''", False),
        ("'a' COLLATE NOCASE", "'A' COLLATE NOCASE", False),
        ("9007199254740993", "9007199254740992", False),
        ("'nan'::DOUBLE", "'nan'::DOUBLE", True),
        ("'nan'::DOUBLE", "0::DOUBLE", False),
        ("'nan'::DOUBLE", "NULL::DOUBLE", False),
        ("'inf'::DOUBLE", "1e308", False),
        ("'inf'::DOUBLE", "'-inf'::DOUBLE", False),
        ("0e0", "-0e0", True),
        ("0.1::FLOAT", "0.1::DOUBLE", True),
        ("1.50", "1.5::DOUBLE", True),
        ("7", "'7'", True),
        ("DATE '2024-01-01'", "7", False),
        ("DATE '2024-01-01'", "TIMESTAMP '2024-01-01'", True),
        ("[1, NULL]", "[1, NULL]", True),
        ("{a: [1]}", "{a: []::INT[]}", False),
    ],
)
def test_values(compared, first, second, is_equal):
    found = compared(f"SELECT 1 AS id, {first} AS v", f"SELECT 1 AS id, {second} AS v", key="id")
    assert (found.equal, found.changed) == ((1, 0) if is_equal else (0, 1))


@pytest.mark.parametrize(("old", "new"), [("$5", "€5"), ("5 kg", "5 lb"), ("5%", "5")])
def test_a_mended_read_hides_no_change(compared, here, old, new):
    for name, value in (("a.csv", old), ("b.csv", new)):
        (here / name).write_text("id,v\n" + "".join(f"{n},{value.replace('5', str(n))}\n" for n in range(1, 9)))
    assert compared("a.csv", "b.csv").changed == 8


def test_a_join_that_repeats_rows_shows_as_duplicates(compared):
    found = compared("SELECT range AS id FROM range(5)", "SELECT unnest([0, 1, 1, 1, 2, 3, 4]) AS id")
    assert (found.equal, found.only_in_b.rows, found.only_in_b.duplicates) == (5, 2, 2)
    assert found.only_in_b.examples == [{"id": "1"}]


def test_random_tables_against_counting_in_python(compared):
    chance = random.Random(3)

    def table():
        return [tuple(chance.choice([None, 1, 2, 3]) for _ in "kab") for _ in range(chance.randrange(1, 25))]

    def query(rows):
        return (
            f"SELECT k::INT k, a::INT a, b::DOUBLE b FROM (VALUES {str(rows)[1:-1].replace('None', 'NULL')}) t(k, a, b)"
        )

    for _ in range(25):
        first, second = table(), table()
        found = compared(query(first), query(second), key="k")
        keys = [Counter(row[0] for row in own if row not in other) for own, other in ((first, second), (second, first))]
        equal, changed = (Counter(first) & Counter(second)).total(), (keys[0] & keys[1]).total()
        assert (found.equal, found.changed) == (equal, changed)
        assert found.only_in_a.rows == len(first) - equal - changed
        assert found.only_in_b.rows == len(second) - equal - changed
        assert bool(found.only_in_a.rows) == bool(found.only_in_a.examples)
