"""Whole calls, through the shim and through the real binary: the same files, database contents and exit status.

MORE_CALLS may name a file of further calls, one JSON object a line, with `name`, `argv`, `stdin`, `files`
and, where the call is handed off, `route`.
"""

import json
import os
from pathlib import Path

import pytest
from sandbox import HAND_OFF, IN_PROCESS, Sandbox, commands

FILES = {
    "birds.csv": 'id,name,seen,grams\n1,wren,2024-04-01,9.5\n2,"tit, blue",2024-04-03,\n3,jay,2024-05-20,170\n',
    "load.sql": "CREATE TABLE birds AS FROM 'birds.csv';\nCREATE VIEW light AS FROM birds WHERE grams < 50;\n",
}
LOADED = ["my.db", "-init", "load.sql"]
OWN = {
    "update and delete": (
        [*LOADED, "-c", "UPDATE birds SET grams = 11 WHERE id = 2; DELETE FROM birds WHERE id = 3"],
        "",
    ),
    "upsert": ([*LOADED, "CREATE UNIQUE INDEX i ON birds(id)", "INSERT OR REPLACE INTO birds(id) VALUES (1)"], ""),
    "alter": (
        [*LOADED, "-c", "DROP VIEW light; ALTER TABLE birds RENAME name TO n; COMMENT ON TABLE birds IS 'x'"],
        "",
    ),
    "export and import": ([*LOADED, *commands("EXPORT DATABASE 'out'", ".open copy.db", "IMPORT DATABASE 'out'")], ""),
    "copy a database": ([*LOADED, "-c", "ATTACH 'copy.db'; COPY FROM DATABASE my TO copy"], ""),
    "partitions": (["-c", "COPY (FROM 'birds.csv') TO 'parts' (FORMAT csv, PARTITION_BY id)"], ""),
    "pivot into a table": ([*LOADED, "-c", "CREATE TABLE wide AS PIVOT birds ON name USING sum(grams)"], ""),
    "rollback": (LOADED, "BEGIN;\nDELETE FROM birds;\nROLLBACK;\nBEGIN;\nDELETE FROM birds WHERE id = 1;\nCOMMIT;\n"),
    "left open": (LOADED, "BEGIN;\nDELETE FROM birds;\n"),
    "an error in a transaction": (LOADED, ".bail off\nBEGIN;\nDELETE FROM birds;\nSELECT nope;\nCOMMIT;\n"),
    "a syntax error in a transaction": (LOADED, ".bail off\nBEGIN;\nDELETE FROM birds;\nSELECT 1 1 1;\nCOMMIT;\n"),
    "a failed estimate": (LOADED, ".bail off\nBEGIN;\nDELETE FROM birds;\nSELECT nope FROM range(2000000);\nCOMMIT;\n"),
    "a constraint": (
        ["my.db", "-c", "CREATE TABLE t(i INT UNIQUE); INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)"],
        "",
    ),
    "seeded": (["my.db", "-c", "SELECT setseed(0.5); SELECT random(); CREATE TABLE t AS SELECT random() r"], ""),
    "a seeded size": (["my.db", "-c", "SELECT setseed(0.1); CREATE TABLE t AS FROM range((random() * 99)::INT)"], ""),
    "a parameter in a transaction": (LOADED, ".bail off\nBEGIN;\nDELETE FROM birds;\nSELECT ?;\nCOMMIT;\n"),
    "once and output": (LOADED, ".mode json\n.once a.json\nFROM birds;\n.mode csv\n.output --bom b.csv\nFROM light;\n"),
    "once in arguments": ([*LOADED, *commands(".mode list", ".once a.txt", "SELECT 1 a", "SELECT 2 b")], ""),
    "a script with CRLF": (["my.db"], "CREATE TABLE t(s TEXT);\r\nINSERT INTO t VALUES ('a\r\nb');\r\n"),
    "data on stdin": (["my.db", "-c", "CREATE TABLE t AS FROM read_csv('/dev/stdin')"], FILES["birds.csv"]),
    "dump, handed off": (LOADED, ".once all.sql\n.dump\nDELETE FROM birds WHERE id = 1;\n"),
    "exit": (LOADED, "DELETE FROM birds WHERE id = 1;\n.exit 4\nDELETE FROM birds;\n"),
}
CALLS = [{"name": name, "argv": argv, "stdin": stdin, "files": FILES} for name, (argv, stdin) in OWN.items()]
if more := os.environ.get("MORE_CALLS"):
    CALLS += map(json.loads, Path(more).read_text().splitlines())


def contents(box):
    found = {}
    for path in filter(Path.is_file, sorted(box.work.rglob("*"))):
        name = str(path.relative_to(box.work))
        if path.suffix in (".db", ".duckdb"):
            found[name] = box.real(name, "-readonly", "-c", ".dump").stdout
        elif path.suffix != ".wal":  # 1.x leaves it when it exits on an error; the dump includes what it holds
            found[name] = box.ask_real(":memory:", f"FROM '{name}'") if path.suffix == ".parquet" else path.read_bytes()
    return found


@pytest.mark.parametrize("call", CALLS, ids=[call["name"] for call in CALLS])
def test_the_same_outcome(box, tmp_path, call):
    other = Sandbox(tmp_path / "real", box.version)
    for name, content in call["files"].items():
        box.write(name, content)
        other.write(name, content)
    route = call.get("route", HAND_OFF if "handed off" in call["name"] else IN_PROCESS)
    ours = box.agent(*call["argv"], stdin=call["stdin"] or "", route=route)
    real = other.real(*call["argv"], stdin=call["stdin"] or "")
    assert contents(box) == contents(other)
    expected = 3 if "more rows not read" in ours.stdout else real.returncode
    if not box.version.startswith("2") and any(word.startswith(".maxbytes") for word in call["argv"]):
        expected = 0  # the real 1.x lacks this command
    assert ours.returncode == expected, ours.stderr + real.stderr
