"""Random calls destroy things on every route. After each undo, the real binary finds all as it was before that call.

`SEEDS=200` makes this a long run.
"""

import os
import random
import shutil
import time

import pytest
from prepare import CLI_RELEASES
from sandbox import PYTHON, Sandbox, commands

from shim.undo.disk import LARGE_BYTES

SEEDS = range(int(os.environ.get("SEEDS", "3")))
TABLES = ("plain", "keyed", '"odd name"', "s.nested")
ROWS = "SELECT range::INT AS id, 'v' || (range % 7) AS v, CASE WHEN range % 5 > 0 THEN range / 3 END AS x FROM range"
SETUP = f"""CREATE SCHEMA s; CREATE TABLE plain AS {ROWS}(300); INSERT INTO plain {ROWS}(20);
    CREATE TABLE keyed(id INT PRIMARY KEY, v TEXT DEFAULT 'd', x DOUBLE); INSERT INTO keyed {ROWS}(200);
    CREATE TABLE "odd name" AS {ROWS}(50); CREATE TABLE s.nested AS {ROWS}(90); COMMENT ON TABLE plain IS 'it''s';
    CREATE VIEW recent AS FROM plain WHERE id > 100; CREATE TABLE calls AS SELECT 0 AS n, 'all' AS what"""
FILES = {"a.csv": "id\n1\n2\n", "lake/v=v1/data_0.csv": "id,x\n9,9\n", "lake/notes.txt": "mine", "out/load.sql": "--"}
CONTENTS = " UNION ALL ".join(
    f"SELECT count(*) || ' ' || coalesce(sum(hash(t)), 0) FROM {{0}}.{name} t" for name in (*TABLES, "calls")
)
CATALOG = """SELECT database_name || sql || coalesce(comment, '') FROM duckdb_tables() UNION ALL
    SELECT database_name || sql FROM duckdb_views() WHERE NOT internal ORDER BY 1"""
DYING = """import itertools, os, runpy, sys
count, last = itertools.count(1), int(sys.argv.pop())
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and next(count) == last and os._exit(9))
runpy.run_path(sys.argv.pop(1), run_name="__main__")"""
ROUTES = ("in-process", "-csv", "-box", "stdin", "slow", "slow -box", "late hand-over", "file")


def change_of_rows(chance, table):
    some = f"id % {chance.randint(2, 9)} = 1"
    return chance.choice(
        [
            f"DELETE FROM {table} WHERE {some}",
            f"DELETE FROM {table} AS t USING range(40) r WHERE t.id = r.range",
            f"WITH gone AS (SELECT 7 AS n) DELETE FROM {table} WHERE id > (FROM gone) * 10",
            f"UPDATE {table} SET v = v || '!', x = NULL WHERE {some}",
            f"UPDATE {table} SET x = id",
            f"TRUNCATE {table}",
            f"MERGE INTO {table} t USING range(9) r ON t.id = r.range WHEN MATCHED THEN UPDATE SET v = 'merged'",
            f"PREPARE p AS DELETE FROM {table} WHERE id < ?; EXECUTE p({chance.randint(1, 60)})",
        ]
    )


def change_of_schema(chance, table):
    return chance.choice(
        [
            f"CREATE OR REPLACE TABLE {table} AS FROM {table} WHERE id % 2 = 0",
            f"DROP TABLE {table}; CREATE TABLE {table} AS {ROWS}(30)",
            f"ALTER TABLE {table} ALTER x TYPE INT",
            f"ALTER TABLE {table} DROP COLUMN x; ALTER TABLE {table} ADD COLUMN x INT",
            f"CREATE OR REPLACE VIEW recent AS SELECT {chance.randint(1, 99)}",
        ]
    )


def change_of_files(chance):
    rows = f"({ROWS}({chance.randint(5, 40)}))"
    return chance.choice(
        [
            [f"COPY {rows} TO 'a.csv'"],
            [f"COPY {rows} TO 'a.csv' (USE_TMP_FILE false)"],
            [f"SET VARIABLE target = 'a.csv'; COPY {rows} TO (getvariable('target'))"],
            [f"COPY {rows} TO '~/../work/a.csv'"],
            [".cd lake", f"COPY {rows} TO '../a.csv'", ".cd .."],
            [f"COPY {rows} TO 'lake' (FORMAT csv, PARTITION_BY v, OVERWRITE)"],
            [f"COPY {rows} TO 'lake' (FORMAT csv, PARTITION_BY (v), OVERWRITE_OR_IGNORE)"],
            [".output a.csv", f"FROM {rows}", ".output"],
        ]
    )


def steps_of_call(chance, *, may_add):
    """The first step destroys something for sure, so that each call can be undone."""
    steps = ["UPDATE calls SET n = n + 1; ATTACH 'other.db'; UPDATE other.calls SET n = n + 1"]
    if may_add and chance.random() < 0.3:
        steps.insert(0, f"INSERT INTO plain {ROWS}(3)")
    for _ in range(chance.randint(1, 5)):
        table, kind = chance.choice(["", "other."]) + chance.choice(TABLES), chance.random()
        if kind < 0.3:
            steps.append(change_of_rows(chance, table))
        elif kind < 0.5:
            steps.append(change_of_schema(chance, table))
        elif kind < 0.65:
            steps.append(f"BEGIN; {change_of_rows(chance, table)}; {chance.choice(['COMMIT', 'ROLLBACK'])}")
        elif kind < 0.75 and may_add:
            steps.append(f"INSERT INTO {table} BY NAME SELECT {chance.randint(1000, 10**9)} AS id")
        else:
            steps += change_of_files(chance)
    return steps


def as_script(steps):
    return "".join(f"{step}\n" if step.startswith(".") else f"{step};\n" for step in steps)


def call(box, chance, steps, route, *, is_killed=False):
    if route in ("in-process", "-csv", "-box"):
        result = box.agent("-batch" if route == "in-process" else route, "my.db", *commands(*steps), route=None)
    elif route == "stdin":
        result = box.agent("-table", "my.db", stdin=as_script(steps), route=None)
    elif route == "file":
        (box.home / "steps.sql").write_text(as_script(steps))
        result = box.agent("-box", "my.db", f".read {box.home}/steps.sql", route=None)
    else:
        return converse(box, chance, steps, route, is_killed)
    assert result.returncode == 0 and result.stderr.count("duckdb-shim undo") == 1, (steps, result.stderr)
    return None


def converse(box, chance, steps, route, is_killed):
    first = 2 if steps[0].startswith("INSERT") else 1
    process = box.start_agent("my.db", "-box" if route == "slow -box" else "-batch", bufsize=0)
    process.stdin.write(f".print ready\n{as_script(steps[:first])}.print begun\n".encode())
    assert b"begun\n" in iter(process.stdout.readline, b"")
    rest = as_script([".mode box", *steps[first:]] if route == "late hand-over" else steps[first:]).encode()
    if is_killed:
        process.stdin.write(rest)
        time.sleep(chance.random() * 0.1)
        process.kill()
    stderr = process.communicate(None if is_killed else rest)[1].decode()
    assert is_killed or (process.returncode == 0 and stderr.count("duckdb-shim undo") == 1), (steps, stderr)


def state_of(box):
    """Reading it changes nothing."""
    queries = ["ATTACH 'other.db' (READ_ONLY)", CONTENTS.format("my"), CONTENTS.format("other"), CATALOG]
    result = box.real("-readonly", "-list", "my.db", *commands(*queries))
    assert result.returncode == 0, result.stderr
    files = (path for path in box.work.rglob("*") if path.is_file() and ".db" not in path.name)
    return result.stdout, {str(path): path.read_bytes() for path in files if path.name != "tmp_a.csv"}


def undo(box):
    result = box.run([box.admin, "undo"])
    assert result.returncode == 0, result.stderr


def furnished(tmp_path, seed):
    box = Sandbox(tmp_path, list(CLI_RELEASES)[seed % len(CLI_RELEASES)])
    box.ask_real("my.db", SETUP)
    shutil.copy(box.work / "my.db", box.work / "other.db")
    for name, text in FILES.items():
        box.write(name, text)
    return box


@pytest.mark.parametrize("seed", SEEDS)
def test_each_route_is_undone_step_by_step(tmp_path, seed):
    box, chance = furnished(tmp_path, seed), random.Random(seed)
    states = []
    for route in chance.sample(ROUTES, len(ROUTES)):
        states.append(state_of(box))
        call(box, chance, steps_of_call(chance, may_add=True), route)
    while states:
        undo(box)
        assert state_of(box) == states.pop()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_call_that_is_killed(tmp_path, seed):
    box, chance = furnished(tmp_path, seed), random.Random(seed)
    before = state_of(box)
    for route in ("slow", "slow -box", "late hand-over"):
        call(box, chance, steps_of_call(chance, may_add=True), route, is_killed=True)
        undo(box)
        assert state_of(box) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_a_large_database(tmp_path, seed):
    box, chance = furnished(tmp_path, seed), random.Random(seed)
    before = state_of(box)
    for route in ("in-process", "-box"):
        for name in ("my.db", "other.db"):
            os.truncate(box.work / name, LARGE_BYTES)  # DuckDB reads no further than its last block
        call(box, chance, steps_of_call(chance, may_add=False), route)
        undo(box)
        assert state_of(box) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_calls_in_parallel(tmp_path, seed):
    box, chance = furnished(tmp_path, seed), random.Random(seed)
    before, processes = state_of(box), []
    for flag in ("-csv", "-box", "-batch", "-box"):
        steps = ["UPDATE calls SET n = n + 1", change_of_rows(chance, chance.choice(TABLES))]
        processes.append(box.start_agent(flag, "my.db", *commands(*steps)))
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    for _ in processes:
        undo(box)
    assert state_of(box) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_an_undo_that_is_killed_can_be_run_again(tmp_path, seed):
    """It dies just before its first, second, … change to a name in the file system."""
    box, chance = furnished(tmp_path, seed), random.Random(seed)
    before = state_of(box)
    call(box, chance, [*steps_of_call(chance, may_add=True), *change_of_files(chance)], "in-process")
    dying = [PYTHON, "-IS", "-c", DYING, box.admin]
    last = 0
    while (result := box.run([*dying, "undo", str(last := last + chance.randint(1, 6))])).returncode == 9:
        assert box.real("-readonly", "my.db", "FROM calls").returncode == 0
    assert state_of(box) == before, result.stderr
