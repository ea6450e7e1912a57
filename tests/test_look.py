"""`duckdb-shim look`: what is here."""

import json
import os
import random

import pytest
from sandbox import notes_in

from shim.engine.patterns import matches
from shim.explore.finding_files import paths_for
from shim.explore.fitting import fitted
from shim.reader.verdict import Room

AGENT = {"CLAUDECODE": "1"}
CUSTOMERS = "id,name,api_key,tier\n" + "".join(
    f"{n},Name {n},sk-live-AAA11{n % 2},{'gold' if n % 3 else 'iron'}\n" for n in range(1, 10)
)


def look(box, *arguments, env=None):
    result = box.run([box.admin, "look", *arguments], env=env)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def orders(first):
    rows = (f"{n},{n % 10 + 1},{'' if n % 4 == 0 else n / 2}\n" for n in range(first, first + 20))
    return "order_id,customer_id,eur\n" + "".join(rows)


@pytest.fixture
def shop(box):
    box.write("customers.csv", CUSTOMERS)
    box.write("orders/orders_2024.csv", orders(0))
    box.write("orders/orders_2025.csv", orders(20))
    box.write("README.md", "mine")
    box.write(".git/x.csv", "a\n1\n")
    return box


def test_a_folder(shop):
    before = {path: path.stat().st_mtime_ns for path in shop.work.rglob("*")}
    assert look(shop).splitlines() == [
        "customers.csv: 9 rows, key id",
        "  id BIGINT 1..9",
        "  name VARCHAR 9 distinct",
        "  api_key VARCHAR 2 distinct",
        "  tier VARCHAR 'gold', 'iron'",
        "orders/orders_*.csv: 2 files, 40 rows, key order_id",
        "  order_id BIGINT 0..39",
        "  customer_id BIGINT 1..10",
        "  eur DOUBLE 0.5..19.5; 25% NULL",
        "  customer_id → customers.csv id: 4 rows without a partner",
        "other files: README.md",
    ]
    assert {path: path.stat().st_mtime_ns for path in shop.work.rglob("*")} == before


def test_a_database(box):
    box.ask_real(
        "shop.db",
        """CREATE TABLE a(n INT, code TEXT PRIMARY KEY, card BIGINT); CREATE TABLE b(x TEXT REFERENCES a(code));
        CREATE SCHEMA s; CREATE SEQUENCE q; CREATE VIEW s.v AS SELECT nextval('q') AS "order";
        INSERT INTO a VALUES (1, 'alpha', 4111111111111111), (2, 'beta', 5500000000000004);
        INSERT INTO b VALUES ('beta'), ('beta');
        COMMENT ON TABLE a IS 'all\nof it'; COMMENT ON COLUMN a.n IS 'cents'""",
    )
    before = (box.work / "shop.db").read_bytes()
    assert look(box, "shop.db").splitlines() == [
        "database shop.db, 3 tables:",
        "a: 2 rows, key code -- all of it",
        "  n INTEGER 1..2 -- cents",
        "  code VARCHAR 2 distinct",
        "  card BIGINT",
        "b: 2 rows",
        "  x VARCHAR 'beta'",
        "  x → a code",
        "s.v: view",
        '  "order" BIGINT',
    ]
    assert look(box, "--match", "CENTS").splitlines()[1:] == [
        "a: 2 rows, 3 columns, key code -- all of it",
        "  n INTEGER 1..2 -- cents",
    ]
    assert (box.work / "shop.db").read_bytes() == before


@pytest.mark.parametrize(
    "content",
    [
        "Sales report\n\nid;eur\n1;1,5\n2;2,5\n3;3,5\n",
        "\ufeffid,eur\r\n1,1.5\r\n2,2.5\r\n3,3.5\r\n",
        "id,eur\n1,1.5\n2,NA\n3,3.5\n",
        "id,eur\n1,1.5\n2,2.5\n3,3.5\nTotal,7.5\n",
        "id\teur\tcafé\n1\t1.5\tà\n2\t2.5\té\n3\t3.5\tü\n".encode("latin-1"),
    ],
)
def test_a_misread_file_is_shown_rightly_with_its_read_call(latest, content):
    latest.write("s.csv", content)
    (table,) = look(latest, "s.csv", "--json")["tables"]
    assert (table["rows"], table["columns"][1]["range"]) == (3, ["1.5", "3.5"])
    result = latest.agent("-csv", "-noheader", "-c", f"SELECT count(*), max(eur) FROM {table['read']}")
    assert (result.stdout, notes_in(result)) == ("3,3.5\n", [])
    assert (f"use {table['read']}\n" in look(latest)) == table["is_misread"]


def test_a_file_that_cannot_be_read_costs_only_its_own_entry(latest):
    latest.write("bad.parquet", "no parquet")
    latest.write("empty.csv", "")
    latest.write("it's [1]\n.csv", "a\n1\n")
    latest.write("good.jsonl", '{"a": {"b": 1}}\n')
    os.mkfifo(latest.work / "pipe.csv")
    tables = {each["name"]: each for each in look(latest, "--json")["tables"]}
    assert tables["bad.parquet"]["error"] and tables["good.jsonl"]["columns"][0]["type"] == "STRUCT(b BIGINT)"
    assert tables["it's [1]\n.csv"]["rows"] == 1 and "it's [1]\\n.csv: 1 row" in look(latest)


def test_one_faulty_file_does_not_spoil_others_of_its_shape(latest):
    for name in ("a", "b"):
        latest.write(f"good_{name}.csv", "id,name,amt\n1,Ann,10\n2,Bo,20\n3,Cy,30\n")
    latest.write("ragged.csv", "id,name,amt\n1,Ann,10\n2,Lee, Chen,20\n3,Cy,30\n4,Di,40\n")
    good, ragged = look(latest, "--json")["tables"]
    assert (good["name"], good["rows"], good["faults"], good["joins"]) == ("good_*.csv", 6, [], [])
    assert ragged["name"] == "ragged.csv" and "line 3" in str(ragged["faults"]) + ragged["error"]


def test_codes_join_whatever_their_columns_are_called(latest):
    latest.write("ports.csv", "faa,size\n" + "".join(f"P{n}X,{n}\n" for n in range(30)))
    latest.write("trips.csv", "n,dest,size\n" + "".join(f"{n},P{n % 31}X,{n % 30}\n" for n in range(62)))
    assert [line for line in look(latest).splitlines() if "→" in line] == [
        "  dest → ports.csv faa: 2 rows without a partner"
    ]


def test_an_agent_loses_detail_before_tables_and_a_person_nothing(latest):
    columns = ", ".join(f"{n} AS column_number_{n}" for n in range(40))
    latest.ask_real("wide.db", "".join(f"CREATE TABLE t{n} AS SELECT {columns};" for n in range(20)))
    reply = look(latest, env=AGENT)
    assert len(reply.encode()) <= 10_000 and all(f"\nt{n}: 1 row" in reply for n in range(20))
    assert reply.endswith("--match WORD shows more of fewer tables\n")
    assert look(latest).count("INTEGER") == 800


def test_figures_from_a_sample_are_marked(latest):
    latest.ask_real("big.db", "CREATE TABLE t AS SELECT true AS a, true AS b FROM range(13000000)")
    assert "t: 13000000 rows, all else from a sample of the first 12500000\n" in look(latest)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("datta.csv", "did you mean data.csv?"),
        ("/dev/null", "regular file"),
        ("bad.db", "neither a database"),
        ("bad.parquet", "bad.parquet"),
    ],
)
def test_bad_input_gets_a_clear_error(latest, path, cause):
    latest.write("data.csv", "a\n1\n")
    latest.write("bad.db", b"\xff" * 99)
    latest.write("bad.parquet", "no parquet")
    result = latest.run([latest.admin, "look", path])
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_a_pattern_matches_its_files_and_no_others(here):
    chance = random.Random(4)
    names = [f"{a}/{b}{c}.csv" for a in ("y=1", "y=2", "[z]") for b in ("in_", "int", "*") for c in ("1", "12", "")]
    for name in names:
        (here / name).parent.mkdir(exist_ok=True)
        (here / name).touch()
    for _ in range(300):
        start = chance.choice(names)[: chance.randrange(9)]
        files = sorted(name for name in names if name.startswith(start) and chance.random() < 0.95)
        assert sorted(found for path in paths_for(files) for found in matches(path)) == files


def test_a_reply_fits_any_room():
    chance = random.Random(5)
    for _ in range(300):
        parts = [[["é" * chance.randrange(60)] * size for size in (9, 3, 1)] for _ in range(chance.randrange(40))]
        room = Room(chance.randrange(300, 9000), chance.choice([0, 5, 100]))
        reply = fitted(parts, room, "{} left out".format)
        assert room.holds(Room(len(reply.encode()), reply.count("\n")))
