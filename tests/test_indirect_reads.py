"""A file behind views, macros, parameters and settings is proven if it is read, and only then."""

import os
import random

import pytest
from in_process import Call
from saved_files import write

ROUNDED = "fees.csv: fee is read as BIGINT, which changes '0.4' to 0"
MENDED = "read_csv('fees.csv', sample_size=-1)"
TOTAL = "SELECT sum(fee) FROM"
MANY = "1,0\n" * 21_000


@pytest.fixture(autouse=True)
def files(here):
    """Both hold the same rows, but only the first is misread."""
    write({"fees.csv": f"id,fee\n{MANY}2,0.4\n", "sound.csv": f"id,fee\n2,0.4\n{MANY}"})


def unadvised(script):
    with Call() as call:
        return call.database.fetch(script)


@pytest.mark.parametrize(
    "script",
    [
        f"{TOTAL} read_csv($$fees.csv$$)",
        f"{TOTAL} read_csv(concat('fees', '.csv'))",
        f"{TOTAL} read_csv(format('{{}}.csv', lower('FEES')))",
        f"CREATE MACRO m(p := 'fees.csv') AS TABLE FROM read_csv(p); {TOTAL} m()",
        f"{TOTAL} query_table('fees.csv')",
        f"CREATE VIEW v AS FROM read_csv('fees.csv', header = true, types = {{id: 'INT'}}); {TOTAL} v",
        f"{TOTAL} query('FROM ''fees.csv''')",
        f"PREPARE p AS {TOTAL} read_csv(?) WHERE id > ?; EXECUTE p('fees.csv', -1)",
        f"PREPARE p AS {TOTAL} read_csv($f); EXECUTE p(f := 'fees.csv')",
        f"CREATE MACRO m(p) AS ({TOTAL} read_csv(p)); SELECT m('fees.csv')",
        f"""CREATE MACRO m(p, header) AS TABLE FROM read_csv(p || '.csv', header := header);
        CREATE MACRO n(x) AS TABLE FROM m('fee' || x, true); {TOTAL} n('s')""",
        f"WITH a AS (FROM 'fees.csv'), b AS (FROM a), unused AS (FROM b) SELECT ({TOTAL} b)",
        f"WITH a AS (FROM 'fees.csv') {TOTAL} query_table('a')",
        f"CREATE VIEW v AS FROM 'fees.csv'; WITH v AS (FROM v WHERE id > 0) {TOTAL} v",
        f"CREATE VIEW v AS FROM 'fees.csv'; BEGIN; CREATE OR REPLACE VIEW v AS FROM 'sound.csv'; ROLLBACK; {TOTAL} v",
        f"""CREATE SCHEMA s; CREATE VIEW v AS FROM 'sound.csv'; CREATE VIEW s.v AS FROM 'fees.csv';
        CREATE VIEW s.w AS FROM v; {TOTAL} s.w""",
    ],
)
def test_a_loss_is_found(call, script):
    reply = call.run(script)
    assert (reply.status, reply.rows) == (3, [["0"]]) and reply.texts[0].startswith(ROUNDED)


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ("'fees.csv'", "getvariable('f')"),
        ("(SELECT list(file) FROM glob('f*.csv'))", "getvariable('f')"),
        ("'fees'", "['./' || getvariable('f') || '.csv']"),
        ("'/fees.csv'", "getenv('FOLDER') || getvariable('f')"),
    ],
)
def test_a_path_from_variables_is_kept_in_the_advice(call, here, monkeypatch, value, path):
    monkeypatch.setenv("FOLDER", str(here))
    reply = call.run(f"SET VARIABLE f = {value}; {TOTAL} read_csv({path})")
    assert reply.status == 3 and reply.texts[0].endswith(f"use read_csv({path}, sample_size=-1)")


def test_a_dollar_is_a_variable_unless_it_may_be_a_parameter(call):
    assert call.run(f"SET VARIABLE f = 'fees.csv'; {TOTAL} read_csv($f)").status == 3
    assert call.run(f"PREPARE p AS {TOTAL} read_csv($f) WHERE id > 0; EXECUTE p(f := 'sound.csv')").notes == []


def test_a_path_that_cannot_be_told_is_said_to_be_unchecked(here):
    with Call("my.db") as call:
        call.setup("CREATE MACRO m(p := 'fees.csv') AS TABLE FROM read_csv(p)")
    with Call("my.db") as call:
        assert call.run("CREATE TABLE t AS FROM m()").names == ["unchecked-read"]
        assert call.run(f"{TOTAL} read_csv(reverse('vsc.seef'))").names == ["unchecked-read"]


@pytest.mark.parametrize("path", ["fees.csv", "f*.csv", "~/fees.csv"])
def test_a_file_that_a_setting_leads_to(call, here, path):
    (here / "data").mkdir()
    (here / "fees.csv").rename("data/fees.csv")
    reply = call.run(f"SET file_search_path = 'none,data'; SET home_directory = '{here}/data'; {TOTAL} '{path}'")
    assert reply.status == 3 and reply.texts[0].endswith(f"use read_csv('{path}', sample_size=-1)")


def test_a_pattern_under_a_search_path_does_not_match_in_the_working_folder(call):
    write({"data/fine.csv": "fee\n5\n"})
    reply = call.run(f"SET file_search_path = 'data'; {TOTAL} 'f*.csv'")
    assert (reply.rows, reply.notes) == ([["5"]], [])


@pytest.mark.parametrize(
    "script",
    [
        f"CREATE OR REPLACE VIEW v AS FROM {MENDED}; CREATE TABLE t AS FROM v; {TOTAL} t",
        f"DROP VIEW v; CREATE TABLE v AS FROM {MENDED}; {TOTAL} v, (FROM 'sound.csv' SELECT 1 LIMIT 1)",
        f"CREATE TEMP VIEW v AS FROM {MENDED}; {TOTAL} v",
        f"CREATE SCHEMA s; CREATE VIEW s.v AS FROM {MENDED}; {TOTAL} s.v; USE s; {TOTAL} v",
        f"WITH a (x) AS (SELECT 1), v AS MATERIALIZED (FROM {MENDED}) {TOTAL} v",
        f"WITH a AS (FROM 'fees.csv'), b AS (WITH a AS (FROM 'sound.csv') FROM a) {TOTAL} b",
        f"WITH a AS (FROM v), b AS (WITH c AS (FROM 'fees.csv') FROM a, c), d AS (FROM 'sound.csv') {TOTAL} d",
        f"CREATE OR REPLACE MACRO m(p) AS TABLE FROM read_csv(p, sample_size = -1); {TOTAL} m('fees.csv')",
        f"{TOTAL} either('fees.csv', 'sound.csv')",
        f"CREATE OR REPLACE MACRO total() AS ({TOTAL} {MENDED}); SELECT total()",
    ],
)
def test_a_definition_that_is_not_meant_is_no_loss(script):
    stored = f"""CREATE VIEW v AS FROM 'fees.csv'; CREATE MACRO m(p) AS TABLE FROM read_csv(p);
    CREATE MACRO either(p) AS TABLE (FROM read_csv(p)), (p, q) AS TABLE (FROM read_csv(q));
    CREATE MACRO total() AS ({TOTAL} 'fees.csv')"""
    with Call("my.db") as call:
        call.setup(stored)
    with Call("my.db") as call:
        first_use = "SELECT count(*) FROM v; SELECT count(*) FROM m('sound.csv')"  # after which we know the old ones
        reply = call.run(f"{first_use}; {script}")
    assert (reply.status, reply.rows, reply.notes) == (0, [["0.4"]], [])


def test_a_view_that_was_dropped_is_missing_and_not_misread(call):
    assert call.run("CREATE VIEW v AS FROM 'fees.csv'; DROP VIEW v; CREATE TABLE t AS FROM v").error.kind == "Catalog"


def random_query(rng, names, depth):
    """One that reads a file, a view or an earlier common table expression, whose names clash."""
    defined = []
    for name in rng.sample(["a", "b", "v"], rng.randint(0, 3) if depth else 0):
        defined.append(f"{name} AS ({random_query(rng, names, depth - 1)})")
        names = [*names, name, name]
    return f"WITH {', '.join(defined)} " * bool(defined) + f"FROM {rng.choice(names)}"


@pytest.mark.parametrize("seed", range(10))
def test_random_common_tables_are_a_loss_just_where_the_answer_is_wrong(call, seed):
    query = random_query(random.Random(seed), ["'fees.csv'", "'sound.csv'", "v"], 2)
    reply = call.run(f"CREATE VIEW v AS FROM 'fees.csv'; {TOTAL} ({query})")
    assert reply.status == (0 if reply.rows == [["0.4"]] else 3), query


def closing_notes(script):
    call = Call()
    assert call.run(script).notes == []
    return [note.text for note in call.close()]


def test_the_note_on_a_view_ends_when_the_view_heeds_it():
    views = "CREATE VIEW v AS FROM 'fees.csv'; CREATE VIEW w AS FROM v"
    assert closing_notes(views) == [f"{ROUNDED}; use {MENDED}"]
    assert closing_notes(f"{views}; CREATE OR REPLACE VIEW v AS FROM {MENDED}") == []
    assert len(closing_notes(f"{views}; CREATE VIEW IF NOT EXISTS v AS FROM {MENDED}")) == 1


def test_a_view_with_its_own_cast_gets_a_note_just_where_its_answer_is_wrong():
    view = "CREATE VIEW v AS SELECT fee::DOUBLE AS fee FROM 'fees.csv'"
    assert len(closing_notes(view)) == (unadvised(f"{view}; {TOTAL} v") != [(0.4,)])


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        ("PREPARE p AS SELECT count(*) FROM (FROM 'fees.csv') WHERE id > ?; EXECUTE p(1)", "1"),
        (f"CREATE MACRO m(n := -1) AS TABLE FROM read_csv('fees.csv', sample_size = n); {TOTAL} m()", "0.4"),
        (
            """CREATE MACRO a(p) AS TABLE SELECT 1; CREATE MACRO b(p) AS TABLE FROM a(p || p), a(p);
            CREATE OR REPLACE MACRO b(p) AS TABLE SELECT 2; CREATE OR REPLACE MACRO a(p) AS TABLE FROM b(p);
            FROM a('x')""",
            "2",
        ),
    ],
    ids=["another column", "a default", "old definitions in a circle"],
)
def test_parameters_bring_no_note_or_warning_of_ours(call, script, answer):
    reply = call.run(script)
    assert (reply.status, reply.rows, reply.notes, call.database.new_warnings()) == (0, [[answer]], [], [])


READS = ["'fees.csv'", MENDED, "query_table('fees.csv')", "query('FROM fees.csv')", "load('fees.csv')"]
QUERIES = """FROM {}|FROM {}|SELECT fee, id FROM {}|FROM {} WHERE id > 0|SELECT id, fee::DOUBLE AS fee FROM {}
    |SELECT id AS fee, fee AS id FROM {}|SELECT id, id AS fee FROM {}""".split("|")
WRITES = ["INSERT INTO t", "INSERT INTO t BY NAME", "INSERT INTO t (fee, id)", "CREATE OR REPLACE TABLE t AS"]


def random_write(rng):
    script = ["CREATE TABLE t (id DOUBLE, fee DOUBLE)", "CREATE MACRO load(p) AS TABLE FROM read_csv(p)"]
    source = rng.choice(READS)
    for name in ("a", "b")[: rng.randint(0, 2)]:
        query = rng.choice(QUERIES).format(source)
        definition, source = rng.choice(
            [
                (f"CREATE VIEW {name} AS {query}", name),
                (f"CREATE VIEW {name} AS FROM 'fees.csv'; CREATE OR REPLACE VIEW {name} AS {query}", name),
                (f"CREATE MACRO {name}() AS TABLE {query}", f"{name}()"),
                ("", f"({query})"),
            ]
        )
        script.append(definition)
    script += [f"{rng.choice(WRITES)} {rng.choice(QUERIES).format(source)}", "SELECT round(sum(id + fee), 1) FROM t"]
    return "; ".join(filter(None, script))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCRIPTS", 20))))
def test_a_random_write_is_refused_just_where_it_would_store_a_loss(call, seed):
    script = random_write(random.Random(seed))
    assert call.run(script).status == (unadvised(script) != unadvised(script.replace("fees", "sound"))), script
