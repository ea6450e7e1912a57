"""Random scripts leave the database as the real binary leaves it, however they arrive and whoever stops reading.

SCRIPTS sets how many are run on each version.
"""

import os
import random
import re

import pytest
from sandbox import DEBUG, Sandbox, commands

SETUP = "CREATE SEQUENCE s; CREATE TABLE t(a INT, b TEXT); INSERT INTO t SELECT range, 'r' || range FROM range(5)"
# No statement here depends on the order of rows, or on chance.
STATEMENTS = """CREATE TABLE IF NOT EXISTS u(a INT PRIMARY KEY, id INT DEFAULT nextval('s'))
    CREATE OR REPLACE TABLE w AS SELECT a + {n} AS a FROM t
    CREATE OR REPLACE VIEW v AS SELECT a, nextval('s') AS id FROM t
    CREATE OR REPLACE TEMP TABLE k AS SELECT a * {n} AS a FROM t
    CREATE OR REPLACE MACRO m(x) AS x + {n}
    DROP TABLE IF EXISTS w
    ALTER TABLE t ADD COLUMN IF NOT EXISTS c INT DEFAULT {n}
    COMMENT ON TABLE t IS 'no. {n}; FROM'
    INSERT INTO t(a, b) VALUES ({n}, 'it''s; {n}')
    INSERT INTO t(a) SELECT {n} / 2 * 2
    INSERT INTO t(a) SELECT range FROM range(3000) RETURNING a
    INSERT INTO t(a) SELECT coalesce(getvariable('x'), 0)
    INSERT INTO t(a) SELECT nextval('s')
    WITH copy AS (SELECT {n} AS a) INSERT INTO t(a) FROM copy
    UPDATE t SET b = 'u{n}' WHERE a % 3 = {n} % 3
    DELETE FROM t WHERE a % 4 = {n} % 4
    EXPLAIN ANALYZE DELETE FROM t WHERE a = {n}
    EXPLAIN DELETE FROM t
    SELECT nextval('s') FROM range({n} * 1000)
    FROM range(30000)
    SELECT count(*) AS update, sum(a) AS nextval FROM t
    SUMMARIZE t
    SET integer_division = true
    SET threads = 1
    SET VARIABLE x = (SELECT max(a) FROM t)
    PREPARE p AS INSERT INTO t(a) VALUES (?); EXECUTE p({n})
    COPY (FROM t ORDER BY ALL) TO 'out.csv'
    CHECKPOINT
    .mode csv
    .mode json
    .headers off
    .print {n}
    .tables
    .read part.sql
    .import --csv --skip 1 in.csv imported""".split("\n    ")
MAY_FAIL = """INSERT INTO u(a) VALUES ({n} % 2)
    INSERT INTO t(a) FROM k
    INSERT INTO t(a) SELECT m(1)
    SELECT max(id) FROM v
    SELECT nope FROM t
    SELECT b::INT FROM t
    SELECT 1 1 1
    COMMIT
    .nope""".split("\n    ")
REAL_ONLY = [".mode box", ".indexes", ".system true"]
FILES = {"part.sql": "UPDATE t SET a = a + 1;\n", "in.csv": "a,b\n1,x\n2,y\n"}


def random_script(rng):
    lines = [".bail off"] * (rng.random() < 0.3)
    for _ in range(rng.randint(2, 6)):
        count = rng.randint(1, 3)
        pools = rng.choices([STATEMENTS, MAY_FAIL, REAL_ONLY], [22, 2, 1], k=count)
        group = [rng.choice(pool).format(n=rng.randint(1, 9)) for pool in pools]
        lines += ["BEGIN", *group, rng.choice(["COMMIT", "COMMIT", "ROLLBACK"])] if rng.random() < 0.25 else group
    return [line if line.startswith(".") else line + ";" for line in lines]


def state_of(box):
    dump = box.real("my.db", "-readonly", "-c", ".dump", "-c", "SELECT comment FROM duckdb_tables() ORDER BY ALL")
    assert dump.returncode == 0, dump.stderr
    exported = box.work / "out.csv"
    return sorted(dump.stdout.splitlines()), exported.exists() and exported.read_text()


def run_ours(box, lines, way, reader, pause_at):
    box.write("all.sql", "\n".join(lines))
    box.write("first.sql", "\n".join([*lines[:pause_at], ""]))
    box.write("rest.sql", "\n".join(lines[pause_at:]))
    call = {
        "arguments": 'duckdb my.db "$@"',
        "file": "duckdb my.db -f all.sql",
        "stdin": "cat all.sql | duckdb my.db",
        "slow stdin": "(cat first.sql; until [ -s route ]; do sleep 0.02; done; cat rest.sql) | duckdb my.db",
    }[way]
    script = f"{call} 2> route {reader}; exit ${{PIPESTATUS[{'1' if 'stdin' in way else '0'}]}}"
    done = box.run(["bash", "-c", script, "-", *commands(*lines)], env={"CLAUDECODE": "1", DEBUG: "1"})
    return done.returncode, (box.work / "route").read_text()


def run_real(box, lines, *, as_arguments):
    """With -bail, which leaves the same database as our rules for going on after an error."""
    if as_arguments:
        return box.real("my.db", "-bail", *commands(*lines))
    return box.real("my.db", "-bail", stdin="\n".join(lines))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCRIPTS", "24"))))
def test_the_same_database(box, tmp_path, seed):
    rng = random.Random(f"{seed} {box.version}")
    lines, way = random_script(rng), ["arguments", "file", "stdin", "slow stdin"][seed % 4]
    pause_at = rng.randrange(1, len(lines))
    is_handed_off = any(line in REAL_ONLY for line in (lines[:pause_at] if way == "slow stdin" else lines))
    # The real binary dies of a closed pipe, so only a call that stays with us can promise more.
    reader = "| head -1" if seed % 8 >= 4 and not set(lines) & set(REAL_ONLY) else ""
    other = Sandbox(tmp_path / "real", box.version)
    for each in (box, other):
        each.ask_real("my.db", SETUP)
        for name, content in FILES.items():
            each.write(name, content)

    status, stderr = run_ours(box, lines, way, reader, pause_at)
    assert re.search("route: (\\S+)", stderr)[1] == ("hand-off" if is_handed_off else "in-process"), stderr
    assert "INTERNAL" not in stderr and "advice failed" not in stderr, stderr
    if "cannot be carried over" in stderr:
        assert status == 1 and "BEGIN;" in lines
        lines = lines[: next(at for at, line in enumerate(lines) if line in REAL_ONLY)]
    real = run_real(other, lines, as_arguments=way == "arguments" and is_handed_off)
    assert state_of(box) == state_of(other), (way, reader, pause_at, lines, stderr, real.stderr)
    assert status == 1 or real.returncode == 0
