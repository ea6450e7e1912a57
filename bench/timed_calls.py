"""The calls that the speed benchmark times, and their data."""

import hashlib
import subprocess
from functools import partial
from typing import NamedTuple

import tpch
import workbench
from prepare import CLI_RELEASES, build_once, official_cli
from workbench import BENCH

WIDE_COLUMNS = 3000
# Who calls. What was checked once is not checked again.
PROGRAM, UNCHECKED, FIRST_CALL, LATER_CALL = "program", "unchecked", "first call", "later call"


class Call(NamedTuple):
    name: str
    arguments: list
    caller: str = LATER_CALL
    # What makes DuckDB 1.x do the same work, where the same arguments would not; empty where nothing can.
    on_1x: list | None = None
    against_shim: list | None = None  # arguments of another call of the shim, which takes the binary's place
    against_launcher: bool = False
    interactive: bool = False
    fails: bool = False


def all_calls(home):
    return [*small_calls(), *output_calls(), *query_calls(), *script_calls(home), *catalog_calls(home), *file_calls()]


def script_in(home, name, count, *kinds, first=""):
    path = home / f"{name}-{count}.sql"
    path.write_text(first + "".join(f"{kind.format(n, n + 1)};\n" for n in range(count) for kind in kinds))
    return ["-f", path]


def made_by(folder, script):
    """A folder with what a script writes there. The oldest release runs it, so that every other can open its files."""

    def build():
        folder.mkdir(parents=True, exist_ok=True)
        command = [official_cli(min(CLI_RELEASES)), "-bail", "made.db"]
        subprocess.run(command, input=script, text=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    build_once(folder, hashlib.sha256(script.encode()).hexdigest(), build)
    return folder


def small_calls():
    simple = ["-c", "SELECT 42"]
    return [
        Call("SELECT 42", simple),
        Call("SELECT 42, against the wheel's launcher", simple, on_1x=[], against_launcher=True),
        Call("SELECT 42 under -csv", ["-csv", *simple]),
        Call("SELECT 42 under -csv, against the shim without", ["-csv", *simple], against_shim=simple),
        Call("hand-off for a program", simple, PROGRAM),
        Call("hand-off for an agent (-box)", ["-box", *simple]),
        Call("hand-off, interactive", [], PROGRAM, interactive=True),
        Call("FROM range(1000000000)", ["-c", "FROM range(1000000000)"], on_1x=[]),
    ]


def output_calls():
    def lineitem(rows, *settings):
        return ["-readonly", workbench.database(1), *settings, "-c", f"FROM lineitem LIMIT {rows}"]

    whole, odd = ["-c", ".maxrows -1", "-c", ".maxbytes 0"], odd_shapes()
    small = workbench.database(0.2)
    returning = f"""ATTACH '{small}' AS d (READ_ONLY); CREATE TABLE t AS FROM d.lineitem LIMIT 0;
        INSERT INTO t FROM d.lineitem RETURNING *"""
    return [
        Call("500,000 rows as CSV", lineitem(500_000, "-csv")),
        Call("500,000 rows as JSON", lineitem(500_000, "-json")),
        Call("500,000 rows as a whole table", lineitem(500_000, *whole), on_1x=lineitem(500_000, "-csv")),
        Call(
            "5,000,000 rows as CSV, against the shim with 500,000",
            lineitem(5_000_000, "-csv"),
            against_shim=lineitem(500_000, "-csv"),
        ),
        Call("FROM orders, 300,000 rows, capped", ["-readonly", small, "-c", "FROM orders"]),
        Call("3,000 columns of 10 rows", ["-readonly", odd / "made.db", "-c", "FROM wide LIMIT 10"]),
        Call("3,000 columns of 10 rows, from CSV", ["-c", f"FROM '{odd}/wide.csv'"]),
        Call("3,000 columns of 3,000 rows", ["-readonly", odd / "made.db", "-c", "FROM wide"]),
        Call("1,500 cells of 150 kB", ["-readonly", odd / "made.db", "-c", "FROM long"]),
        Call("RETURNING 1,200,000 rows", ["-c", returning]),
    ]


def query_calls():
    csv = BENCH / "csv"
    build_once(csv, 0.66, lambda: tpch.generate(csv, 0.66, "csv", "--tables", "lineitem"))
    aggregate = f"SELECT l_returnflag, sum(l_quantity), avg(l_tax) FROM '{csv}/lineitem.csv' GROUP BY 1 ORDER BY 1"
    queries = ["-readonly", workbench.database(0.2), "-f", tpch.SCRIPT]
    return [
        Call("TPC-H at scale 0.2, checks off", queries, UNCHECKED),
        Call("TPC-H at scale 0.2, first call", queries, FIRST_CALL),
        Call("TPC-H at scale 0.2, later calls", queries),
        Call("TPC-H at scale 1, checks off", ["-readonly", workbench.database(1), "-f", tpch.SCRIPT], UNCHECKED),
        Call("aggregate over a 500 MB CSV file, first call", ["-c", aggregate], FIRST_CALL),
        Call("aggregate over a 500 MB CSV file, later calls", ["-c", aggregate]),
    ]


def script_calls(home):
    script = partial(script_in, home)
    view, table = "CREATE VIEW v{0} AS SELECT {0} AS a FROM range(3)", "CREATE TABLE t{0}(a INT)"
    mixed = ["INSERT INTO t VALUES ({0}, 'x')", "SELECT {0} AS a, 'x' AS b", "SELECT * FROM t WHERE i = {0}"]
    mixed.append("UPDATE t SET s = 'y' WHERE i = {0}")
    views = script("views", 2000, view)
    return [
        Call("script of 2,000 CREATE VIEW", views),
        Call(
            "script of 8,000 CREATE VIEW, against the shim with 2,000", script("views", 8000, view), against_shim=views
        ),
        Call("script of 1,000 CREATE and INSERT", script("inserts", 1000, table, "INSERT INTO t{0} VALUES (1)")),
        Call("script of 2,000 CREATE and COMMENT", script("comments", 2000, table, "COMMENT ON TABLE t{0} IS 'x'")),
        Call(
            "script of 2,000 small statements", script("small", 500, *mixed, first="CREATE TABLE t(i INT, s TEXT);\n")
        ),
    ]


def odd_shapes():
    cells = ", ".join(f"range + {n} AS c{n}" if n % 2 else f"'v' || (range + {n}) AS c{n}" for n in range(WIDE_COLUMNS))
    script = f"""CREATE TABLE wide AS SELECT {cells} FROM range(3000); COPY (FROM wide LIMIT 10) TO 'wide.csv';
        CREATE TABLE long AS SELECT range AS id, repeat(md5(range::TEXT), 4700) AS text FROM range(1500);"""
    return made_by(BENCH / "odd-shapes", script)


def catalog_calls(home):
    script, first_call = partial(script_in, home), partial(Call, caller=FIRST_CALL)
    tables = "".join(f"CREATE TABLE t{n}(id INT, a INT); CREATE VIEW w{n} AS FROM t{n};" for n in range(5000))
    chain = "".join(f"CREATE VIEW v{n + 1} AS SELECT id, a + 1 AS a FROM v{n};" for n in range(50))
    filled = "".join(f"INSERT INTO t{n} SELECT range, range % 7 FROM range(100);" for n in range(50))
    many = made_by(BENCH / "catalog", f"BEGIN; {tables} {filled} COMMIT;") / "made.db"
    few = "".join(f"CREATE TABLE t{n} AS SELECT range AS id, range % 7 AS a FROM range(1000);" for n in range(50))
    few = made_by(BENCH / "joins", f"{few} CREATE VIEW v0 AS FROM t0; {chain}") / "made.db"
    renaming = ["CREATE TABLE t{0} AS SELECT 1 AS a", "ALTER TABLE t{0} RENAME TO u{0}", "SELECT sum(a) FROM u{0}"]
    delete = "DELETE FROM t0 WHERE id IN (SELECT id FROM t1 WHERE id = {0})"
    two = "CREATE TABLE t0 AS SELECT range AS id FROM range(2000); CREATE TABLE t1 AS FROM t0;\n"
    joins = "".join(f" JOIN t{n} ON t{n}.id = t0.id" for n in range(1, 50))
    missing = script("missing", 20, "FROM table_{0}", first=".bail off\n")
    errors = script("errors", 700, "SELECT nope{0} FROM t0", first=f".bail off\n{two}")
    return [
        first_call("script of 250 CREATE, RENAME and SELECT", script("renaming", 250, *renaming)),
        first_call("script of 2,500 CREATE, RENAME and SELECT", script("renaming", 2500, *renaming)),
        first_call(
            "100 DELETEs rolled back, among 10,000 objects", [many, *script("undone", 100, "BEGIN", delete, "ROLLBACK")]
        ),
        first_call("1,000 DELETEs with a subquery", script("deletes", 1000, delete, first=two)),
        first_call("20 missing tables among 10,000 objects", ["-readonly", many, *missing], fails=True),
        first_call("script of 700 errors", errors, fails=True),
        first_call("an error with a hint", ["-readonly", few, "-c", "SELECT nvl(a, 0) FROM t0"], fails=True),
        first_call("a join of 50 tables", ["-readonly", few, "-c", f"SELECT sum(t0.a) FROM t0{joins}"]),
        first_call("a chain of 50 views", ["-readonly", few, "-c", "SELECT sum(a) FROM v50 WHERE a > 3"]),
    ]


def file_calls():
    structs = ", ".join(f"{{a: range + {n}, b: 'x'}} AS s{n}" for n in range(40))
    parts = "SELECT range // 5 AS p, range AS id, 'x' AS s FROM range(50000)"
    sales = "SELECT range % 22 AS p, range AS id, range % 977 / 4 AS eur, md5(range::TEXT) AS s FROM range(650000)"
    folder = made_by(
        BENCH / "files",
        f"""COPY ({parts}) TO 'hive' (FORMAT csv, PARTITION_BY p);
        COPY ({sales}) TO 'sales' (FORMAT csv, PARTITION_BY p);
        COPY (SELECT range AS id, {structs} FROM range(45000)) TO 'nested.jsonl';
        COPY (SELECT range AS id, if(range = 9, 'NA', range::TEXT) AS eur FROM range(250)) TO 'small.csv';
        COPY (SELECT 1 AS id, 2 AS eur) TO 'tiny.csv';""",
    )
    copies = "CREATE TABLE t(id INT, eur INT);" + f"COPY t FROM '{folder}/tiny.csv';" * 400

    def query(name, sql):
        return Call(name, ["-c", sql], FIRST_CALL)

    return [
        query("LIMIT 5 over 10,000 CSV files", f"FROM '{folder}/hive/*/*.csv' LIMIT 5"),
        query("one of 10,000 hive folders", f"SELECT sum(id) FROM '{folder}/hive/*/*.csv' WHERE p = 77"),
        query("400 COPY FROM of a tiny file", copies),
        query("47 MB of JSON lines with 40 structs", f"SELECT count(*), max(id) FROM '{folder}/nested.jsonl'"),
        query("aggregate over 22 CSV files, 30 MB", f"SELECT sum(eur), max(s) FROM '{folder}/sales/*/*.csv'"),
        query("CREATE TABLE from 22 CSV files, 30 MB", f"CREATE TABLE t AS FROM '{folder}/sales/*/*.csv'"),
        query("a 2 kB CSV file with a note", f"SELECT max(eur) FROM '{folder}/small.csv'"),
    ]
