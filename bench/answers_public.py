"""Queries that others wrote: published predictions for the Spider benchmark, and the 99 queries of TPC-DS."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from prepare import CLI_RELEASES, build_once, official_cli, pip
from sandbox import DEBUG, Sandbox
from workbench import BENCH, print_table

TPCDS_PACKAGES = ["duckdb==1.5.5", "duckdb-extension-tpcds==1.5.5"]
QUERIES_PER_CALL = 100
KEYS = r" PRIMARY KEY(?!\s*\()| UNIQUE(?!\s*\()|, (PRIMARY KEY|UNIQUE) ?\(.*?\)|, FOREIGN KEY \(.*?\) REFERENCES .*?\)"
GROUPS = ["real mistake", "other result, not labelled", "other result, no mistake", "right", "gold"]
MAKE_TPCDS = """
import glob, json, sys, duckdb
database = duckdb.connect("tpcds.db")
database.load_extension(glob.glob("duckdb_extension_tpcds/**/*.duckdb_extension", recursive=True)[0])
database.execute(f"CALL dsdgen(sf = {sys.argv[1]})")
queries = database.execute("SELECT query FROM tpcds_queries()").fetchall()
json.dump([query for (query,) in queries], open("queries.json", "w"))
"""


def replies_to(database, queries, version):
    """Return the reply to each query. Many share a call, since most of a call is its start."""
    found = []
    for start in range(0, len(queries), QUERIES_PER_CALL):
        batch = queries[start : start + QUERIES_PER_CALL]
        with tempfile.TemporaryDirectory() as folder:
            box = Sandbox(Path(folder), version)
            box.write("queries.sql", ".bail off\n" + "".join(f".print @@\n{query}\n;\n" for query in batch))
            # A file gets both streams whole, and in their order.
            with (box.work / "reply.txt").open("w+") as reply:
                call = ["-readonly", database, "-f", "queries.sql"]
                box.start_agent(*call, env={DEBUG: "1"}, stdout=reply, stderr=reply).communicate()
                reply.seek(0)
                replies = reply.read().split("@@\n")[1:]
        assert len(replies) == len(batch), replies[-1:]
        found += replies
    return found


def notes_in(reply):
    return re.findall(r"(?m)^(?:note: |duckdb-shim: (?=advice failed))(.*)", reply)


def is_empty(reply):
    """Whether the answer has no rows, or is a lone zero or NULL. A gold query with the same mistake gives that too."""
    return bool(re.search(r"\|---\|\n(0 rows|\| (0|NULL) \|\n(?!\|))", reply))


def group_of(case):
    if case["kind"] != "wrong":
        return case["kind"]
    if "cause" not in case:
        return "other result, not labelled"
    return "other result, no mistake" if case["cause"].startswith("no mistake") else "real mistake"


def spider_replies(folder, cases, version, *, with_keys):
    """Return each case with its reply."""
    found = []
    for name in sorted({case["db"] for case in cases}):
        script = (folder / f"{name}.sql").read_text()
        if not with_keys:
            script = re.sub(r"(?m)^CREATE TABLE.*", lambda table: re.sub(KEYS, "", table[0]), script)
        own = [case for case in cases if case["db"] == name]
        with tempfile.TemporaryDirectory() as scratch:
            database = Path(scratch, "spider.db")
            command = [official_cli(min(CLI_RELEASES)), "-bail", database]
            subprocess.run(command, input=f"BEGIN; {script}; COMMIT;", text=True, check=True)
            found += zip(own, replies_to(database, [case["sql"] for case in own], version), strict=True)
    return found


def is_tie(note):
    """A tie is a fact of the data, and the gold query picks one of the rows as blindly."""
    return bool(re.search(r"\btie", note))


def report_spider(folder, options):
    """The folder holds queries.jsonl, and a script NAME.sql that makes each database."""
    cases = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    cases = [case for case in cases if case["kind"] != "fails" and re.search(options.only, f"spider/{case['db']}")]
    for with_keys in options.keys or ("declared", "none"):
        found = spider_replies(folder, cases, options.engine, with_keys=with_keys == "declared")
        rows = []
        for group in GROUPS:
            own = [(case, reply) for case, reply in found if group_of(case) == group]
            noted = [reply for _, reply in own if notes_in(reply)]
            beyond_ties = [reply for reply in noted if not all(map(is_tie, notes_in(reply)))]
            not_empty = [reply for reply in beyond_ties if not is_empty(reply)]
            shares = (f"{len(each)} ({len(each) / max(len(own), 1):.1%})" for each in (noted, beyond_ties, not_empty))
            rows.append([group, len(own), *shares])
            for case, reply in own if options.list else ():
                notes = notes_in(reply)
                if options.list == "all" or bool(notes) != (group == "real mistake"):
                    print(f"{group}: {case['db']}: {case['question']}", case["sql"], *notes, sep="\n    ")
        print_table([f"Spider, keys {with_keys}", "queries", "with a note", "no tie", "nor on an empty answer"], rows)


def tpcds(scale):
    """Return the folder of the database and the queries, which come from DuckDB's tpcds extension."""
    folder = BENCH / f"tpcds-{scale:g}"

    def build():
        pip("install", "--target", folder, *TPCDS_PACKAGES)
        subprocess.run([sys.executable, "-c", MAKE_TPCDS, str(scale)], cwd=folder, check=True)

    build_once(folder, (TPCDS_PACKAGES, scale), build)
    return folder


def report_tpcds(options):
    folder = tpcds(options.scale)
    queries = dict(enumerate(json.loads((folder / "queries.json").read_text()), 1))
    queries = {at: sql.strip().rstrip(";") for at, sql in queries.items() if re.search(options.only, f"tpcds/q{at}")}
    if not queries:
        return
    replies = replies_to(folder / "tpcds.db", list(queries.values()), options.engine)
    notes = dict(zip(queries, map(notes_in, replies), strict=True))
    noted = [number for number in queries if notes[number]]
    for number in noted if options.list else ():
        print(f"q{number}", *notes[number], sep="\n    ")
    print_table(["TPC-DS", "queries", "with a note"], [[f"scale {options.scale:g}", len(queries), len(noted)]])
