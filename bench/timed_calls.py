"""The calls that the speed benchmark times, and their data."""

import hashlib
import subprocess
from functools import partial
from pathlib import Path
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
    changes: Path | None = None  # a database, of which each run gets a fresh copy as its first argument


def all_calls(home, scale):
    """At a scale above 1, only those whose script, tables or files grow with it."""
    growing = [
        *everyday_calls(home, scale),
        *script_calls(home, scale),
        *catalog_calls(home, scale),
        *file_calls(home, scale),
    ]
    if scale > 1:
        return growing
    return [*small_calls(), *output_calls(), *query_calls(), *tangled_calls(), *many_file_calls(), *growing]


def script_in(home, scale, name, count, *kinds, first=""):
    path = home / f"{name}-{count}.sql"
    path.write_text(first + "".join(f"{kind.format(n, n + 1)};\n" for n in range(count * scale) for kind in kinds))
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


def everyday_calls(home, scale):
    """What an agent mostly asks of a database: 300,000 sales of 3,000 customers."""
    customers = f"""SELECT range AS customer_id, 'name ' || range AS name, 'land ' || range % 30 AS land
        FROM range({3000 * scale})"""
    sales = f"""SELECT range AS sale_id, hash(range) % {3000 * scale} AS customer_id, range % 977 / 4 AS eur,
        DATE '2024-01-01' + (range % 700)::INT AS day, ['web', 'shop', 'phone'][range % 3 + 1] AS channel,
        range % 7 AS units, range % 11 AS shelf, md5(range::TEXT)[:8] AS code FROM range({300_000 * scale})"""
    shop = made_by(BENCH / f"shop-{scale}", f"CREATE TABLE customers AS {customers}; CREATE TABLE sales AS {sales};")
    shop /= "made.db"

    def query(name, sql, **more):
        return Call(name, ["-readonly", shop, "-c", sql], FIRST_CALL, **more)

    listed = home / "listed.sql"  # too long for an argument
    listed.write_text(f"SELECT count(*) FROM sales WHERE sale_id IN {tuple(range(0, 4000 * scale, 2))}")
    joined = "SELECT land, sum(eur) AS eur FROM sales JOIN customers USING (customer_id) GROUP BY 1 ORDER BY 2 DESC"
    delete = ["-c", "DELETE FROM customers WHERE customer_id < 100"]
    return [
        query("DESCRIBE a table", "DESCRIBE sales"),
        query("a count of a table", "SELECT count(*) FROM sales"),
        query("a rare function", "SELECT monthname(day) FROM sales LIMIT 1"),
        query("a filter and a GROUP BY", "SELECT day, sum(eur) FROM sales WHERE channel = 'web' GROUP BY 1 ORDER BY 1"),
        query("a join of two tables", joined),
        query("a filter that keeps most rows, capped", "FROM sales WHERE units > 0"),
        Call("IN with 2,000 numbers", ["-readonly", shop, "-f", listed], FIRST_CALL),
        query("a misspelt column", "SELECT chanel FROM sales", fails=True),
        Call("a DELETE, with its copy", delete, FIRST_CALL, changes=shop),
    ]


def script_calls(home, scale):
    script = partial(script_in, home, scale)
    view, table = "CREATE VIEW v{0} AS SELECT {0} AS a FROM range(3)", "CREATE TABLE t{0}(a INT)"
    mixed = ["INSERT INTO t VALUES ({0}, 'x')", "SELECT {0} AS a, 'x' AS b", "SELECT * FROM t WHERE i = {0}"]
    mixed.append("UPDATE t SET s = 'y' WHERE i = {0}")
    prepared = "CREATE TABLE t AS FROM range(3000); PREPARE p AS SELECT count(*) FROM t WHERE range > $1;\n"
    return [
        Call("script of 2,000 CREATE VIEW", script("views", 2000, view)),
        Call("script of 500 EXECUTE", script("executes", 500, "EXECUTE p({0})", first=prepared)),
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


def tangled_calls():
    chain = "".join(f"CREATE VIEW v{n + 1} AS SELECT id, a + 1 AS a FROM v{n};" for n in range(50))
    tables = "".join(f"CREATE TABLE t{n} AS SELECT range AS id, range % 7 AS a FROM range(1000);" for n in range(50))
    database = made_by(BENCH / "joins", f"{tables} CREATE VIEW v0 AS FROM t0; {chain}") / "made.db"
    joins = "".join(f" JOIN t{n} ON t{n}.id = t0.id" for n in range(1, 50))

    def query(name, sql, **more):
        return Call(name, ["-readonly", database, "-c", sql], FIRST_CALL, **more)

    return [
        query("an error with a hint", "SELECT nvl(a, 0) FROM t0", fails=True),
        query("a join of 50 tables", f"SELECT sum(t0.a) FROM t0{joins}"),
        query("a chain of 50 views", "SELECT sum(a) FROM v50 WHERE a > 3"),
    ]


def catalog_calls(home, scale):
    script, first_call = partial(script_in, home, scale), partial(Call, caller=FIRST_CALL)
    tables = "".join(f"CREATE TABLE t{n}(id INT, a INT); CREATE VIEW w{n} AS FROM t{n};" for n in range(5000))
    filled = "".join(f"INSERT INTO t{n} SELECT range, range % 7 FROM range(100);" for n in range(50))
    many = made_by(BENCH / "catalog", f"BEGIN; {tables} {filled} COMMIT;") / "made.db"
    renaming = ["CREATE TABLE t{0} AS SELECT 1 AS a", "ALTER TABLE t{0} RENAME TO u{0}", "SELECT sum(a) FROM u{0}"]
    delete = "DELETE FROM t0 WHERE id IN (SELECT id FROM t1 WHERE id = {0})"
    two = "CREATE TABLE t0 AS SELECT range AS id FROM range(2000); CREATE TABLE t1 AS FROM t0;\n"
    missing = script("missing", 20, "FROM table_{0}", first=".bail off\n")
    errors = script("errors", 700, "SELECT nope{0} FROM t0", first=f".bail off\n{two}")
    return [
        first_call("script of 250 CREATE, RENAME and SELECT", script("renaming", 250, *renaming)),
        first_call(
            "100 DELETEs rolled back, among 10,000 objects", [many, *script("undone", 100, "BEGIN", delete, "ROLLBACK")]
        ),
        first_call("1,000 DELETEs with a subquery", script("deletes", 1000, delete, first=two)),
        first_call("20 missing tables among 10,000 objects", ["-readonly", many, *missing], fails=True),
        first_call("script of 700 errors", errors, fails=True),
    ]


def many_file_calls():
    parts = "SELECT range // 5 AS p, range AS id, 'x' AS s FROM range(50000)"
    files = made_by(BENCH / "many-files", f"COPY ({parts}) TO 'hive' (FORMAT csv, PARTITION_BY p);") / "hive/*/*.csv"
    return [
        Call("LIMIT 5 over 10,000 CSV files", ["-c", f"FROM '{files}' LIMIT 5"], FIRST_CALL),
        Call("one of 10,000 hive folders", ["-c", f"SELECT sum(id) FROM '{files}' WHERE p = 77"], FIRST_CALL),
    ]


def file_calls(home, scale):
    structs = ", ".join(f"{{a: range + {n}, b: 'x'}} AS s{n}" for n in range(40))
    sales = f"""SELECT range % 22 AS p, range AS id, range % 977 / 4 AS eur, md5(range::TEXT) AS s
        FROM range({650_000 * scale})"""
    late = f"SELECT id, if(id = {600_000 * scale}, '0.5', (id % 97)::TEXT) AS eur, s FROM ({sales})"
    events = "".join(f"COPY (FROM ({sales}) WHERE p = {p}) TO 'events-{p}.json';" for p in range(22))
    folder = made_by(
        BENCH / f"files-{scale}",
        f"""COPY ({sales}) TO 'sales' (FORMAT csv, PARTITION_BY p);
        COPY (SELECT range AS id, {structs} FROM range({45_000 * scale})) TO 'nested.jsonl';
        COPY (SELECT range AS id, if(range = 9, 'NA', range::TEXT) AS eur FROM range({250 * scale})) TO 'small.csv';
        COPY ({sales}) TO 'sales.csv'; COPY ({late}) TO 'late.csv';
        {events}
        COPY (SELECT 1 AS id, 2 AS eur) TO 'tiny.csv';""",
    )
    copies = script_in(
        home, scale, "copies", 400, f"COPY t FROM '{folder}/tiny.csv'", first="CREATE TABLE t(id INT, eur INT);"
    )

    def query(name, sql):
        return Call(name, ["-c", sql], FIRST_CALL)

    return [
        Call("400 COPY FROM of a tiny file", copies, FIRST_CALL),
        query("47 MB of JSON lines with 40 structs", f"SELECT count(*), max(id) FROM '{folder}/nested.jsonl'"),
        query(
            "CREATE TABLE from 47 MB of JSON lines with 40 structs", f"CREATE TABLE t AS FROM '{folder}/nested.jsonl'"
        ),
        query("aggregate over 22 JSON files, 45 MB", f"SELECT sum(eur), max(s) FROM '{folder}/events-*.json'"),
        query("aggregate over one CSV file, 30 MB", f"SELECT p, sum(eur) FROM '{folder}/sales.csv' GROUP BY p"),
        query("a misread value in 27 MB of CSV, with its fix", f"SELECT sum(eur) FROM '{folder}/late.csv'"),
        query("aggregate over 22 CSV files, 30 MB", f"SELECT sum(eur), max(s) FROM '{folder}/sales/*/*.csv'"),
        query("CREATE TABLE from 22 CSV files, 30 MB", f"CREATE TABLE t AS FROM '{folder}/sales/*/*.csv'"),
        query("a 2 kB CSV file with a note", f"SELECT max(eur) FROM '{folder}/small.csv'"),
    ]
