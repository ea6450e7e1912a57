"""A file behind views, macros, parameters and settings is proven if it is read, and only then."""

import random

import pytest
from sandbox import commands, errors_in, notes_in, rows_in

ROUNDED = "fees.csv: fee is read as BIGINT, which changes '0.4' to 0"
MENDED = "read_csv('fees.csv', sample_size=-1)"
TOTAL = "SELECT sum(fee) FROM"
MANY = "1,0\n" * 21_000


def with_files(box, folder="."):
    """Both hold the same rows, but only the first is misread."""
    box.write(f"{folder}/fees.csv", f"id,fee\n{MANY}2,0.4\n")
    box.write("sound.csv", f"id,fee\n2,0.4\n{MANY}")
    return box


@pytest.mark.parametrize(
    "script",
    [
        f"{TOTAL} read_csv($$fees.csv$$)",
        f"{TOTAL} query_table('fees.csv')",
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
def test_a_loss_is_found(box, script):
    result = with_files(box).agent("-c", script)
    (note,) = notes_in(result)
    assert (result.returncode, rows_in(result)) == (3, [["0"]]) and note.startswith(ROUNDED)


@pytest.mark.parametrize("path", ["fees.csv", "f*.csv", "~/fees.csv"])
def test_a_file_that_a_setting_leads_to(box, path):
    settings = f"SET file_search_path = 'none,data'; SET home_directory = '{box.work}/data'"
    result = with_files(box, "data").agent(*commands(settings, f"{TOTAL} '{path}'"))
    assert result.returncode == 3 and notes_in(result)[0].endswith(f"use read_csv('{path}', sample_size=-1)")


def test_a_pattern_under_a_search_path_does_not_match_in_the_working_folder(box):
    with_files(box).write("data/fine.csv", "fee\n5\n")
    result = box.agent("-c", f"SET file_search_path = 'data'; {TOTAL} 'f*.csv'")
    assert (result.returncode, rows_in(result), notes_in(result)) == (0, [["5"]], [])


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
def test_a_definition_that_is_not_meant_is_no_loss(box, script):
    stored = f"""CREATE VIEW v AS FROM 'fees.csv'; CREATE MACRO m(p) AS TABLE FROM read_csv(p);
    CREATE MACRO either(p) AS TABLE (FROM read_csv(p)), (p, q) AS TABLE (FROM read_csv(q));
    CREATE MACRO total() AS ({TOTAL} 'fees.csv')"""
    with_files(box).ask_real("my.db", stored)
    first_use = "SELECT count(*) FROM v; SELECT count(*) FROM m('sound.csv')"  # after which we know the old ones
    result = box.agent("my.db", *commands(first_use, script))
    assert (result.returncode, rows_in(result)[-1]) == (0, ["0.4"]) and ROUNDED not in result.stderr


def test_a_view_that_was_dropped_is_missing_and_not_misread(box):
    result = with_files(box).agent("-c", "CREATE VIEW v AS FROM 'fees.csv'; DROP VIEW v; CREATE TABLE t AS FROM v")
    assert [error["exception_type"] for error in errors_in(result)] == ["Catalog"]


def random_query(rng, names, depth):
    """One that reads a file, a view or an earlier common table expression, whose names clash."""
    defined = []
    for name in rng.sample(["a", "b", "v"], rng.randint(0, 3) if depth else 0):
        defined.append(f"{name} AS ({random_query(rng, names, depth - 1)})")
        names = [*names, name, name]
    return f"WITH {', '.join(defined)} " * bool(defined) + f"FROM {rng.choice(names)}"


@pytest.mark.parametrize("seed", range(10))
def test_random_common_tables_are_a_loss_just_where_the_real_binary_loses(box, seed):
    query = random_query(random.Random(f"{seed} {box.version}"), ["'fees.csv'", "'sound.csv'", "v"], 2)
    script = f"CREATE VIEW v AS FROM 'fees.csv'; {TOTAL} ({query})"
    is_lost = with_files(box).ask_real(":memory:", script) != ["0.4"]
    assert box.agent("-c", script).returncode == 3 * is_lost, script


def test_the_note_on_a_view_ends_when_the_view_heeds_it(box):
    views = "CREATE VIEW v AS FROM 'fees.csv'; CREATE VIEW w AS FROM v"
    assert notes_in(with_files(box).agent("-c", views)) == [f"{ROUNDED}; use {MENDED}"]
    assert notes_in(box.agent(*commands(views, f"CREATE OR REPLACE VIEW v AS FROM {MENDED}"))) == []
    assert len(notes_in(box.agent(*commands(views, f"CREATE VIEW IF NOT EXISTS v AS FROM {MENDED}")))) == 1


def test_a_view_with_its_own_cast_gets_a_note_just_where_the_real_binary_loses(box):
    view = "CREATE VIEW v AS SELECT fee::DOUBLE AS fee FROM 'fees.csv'"
    is_lost = with_files(box).ask_real(":memory:", f"{view}; {TOTAL} v") != ["0.4"]
    assert len(notes_in(box.agent("-c", view))) == is_lost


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
def test_parameters_bring_no_note_or_warning_of_ours(box, script, answer):
    result = with_files(box).agent("-c", script)
    assert (result.returncode, rows_in(result), notes_in(result)) == (0, [[answer]], [])
    assert "warning" not in result.stderr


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


@pytest.mark.parametrize("seed", range(10))
def test_a_random_write_is_refused_just_where_the_real_binary_stores_a_loss(box, seed):
    script = random_write(random.Random(f"{seed} {box.version}"))
    stored, true = (with_files(box).ask_real(":memory:", script.replace("fees", name)) for name in ("fees", "sound"))
    assert box.agent("-c", script).returncode == (stored != true), script
