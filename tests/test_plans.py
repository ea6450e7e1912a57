"""Estimates, progress, time limits and EXPLAIN."""

import json
import re

import pytest
from sandbox import commands, errors_in

from shim.engine.catalog import Catalog
from shim.engine.database import Opener
from shim.engine.estimate import most_rows_returned
from shim.engine.plans import _compact, read_plan
from shim.engine.probe import Probe
from shim.engine.startup import MEMORY
from shim.sql.statement import Statement

SETUP = """CREATE TABLE big AS SELECT range AS i, range % 7 AS k FROM range(1200000);
    CREATE TABLE sm AS FROM range(2000) t(i)"""
ENDLESS = "SELECT count(*) FROM range(100000000000) WHERE hash(range) = 1"


def estimates(result):
    return [line for line in result.stderr.splitlines() if line.startswith("estimate:")]


def test_a_result_is_only_taken_for_small_where_the_planner_cannot_be_far_off():
    database = Opener(note=print).open(MEMORY)
    database.execute(SETUP)
    small = ["FROM range(9)", "FROM big LIMIT 9", "FROM big ORDER BY k LIMIT 9", "SELECT k, sum(i) FROM big GROUP BY k"]
    small.append("SELECT count(*) FROM big WHERE i % 2 = 0")
    large = ["FROM big WHERE i % 2 = 0", "SELECT DISTINCT i FROM big WHERE i % 2 = 0"]
    large.append("FROM big WHERE i % 2 = 0 ORDER BY k LIMIT 500000")
    probe = Probe(database, Catalog(database), 60)
    plans = {each: read_plan(probe.plan_of(each, probe.facts(each))) for each in map(Statement, small + large)}
    most = {each.text: most_rows_returned(plan, each) for each, plan in plans.items()}
    assert [text for text, rows in most.items() if rows < 100] == small


def test_the_rows_read_are_the_official_ones(box, oracle):
    queries = [
        "SELECT sum(big.i) FROM big JOIN sm ON k = sm.i",
        "CREATE VIEW v AS FROM big; SELECT sum(i) FROM v",
        "SELECT sum(i) FROM big WHERE k > 3",
        "SELECT sum(a.i * b.i) FROM sm a, sm b",
        "COPY big TO 'big.parquet'",
        "SELECT sum(i) FROM 'big.parquet'",
        "INSERT INTO sm SELECT i FROM big",
        "DESCRIBE big; EXPLAIN FROM big",
        "SELECT sum(range) FROM (" + " UNION ALL ".join(f"FROM range({200_000 + n})" for n in range(7)) + ")",
    ]
    arguments = commands(SETUP, *queries)
    ours, official = ([line.partition(" (")[0] for line in estimates(run(*arguments))] for run in (box.agent, oracle))
    assert ours == official and len(ours) == 7


def test_rows_returned_are_given_only_where_they_can_be_known(box):
    expected = {
        "FROM big": "~1200000 rows read (big), ~1200000 rows returned",
        "FROM big ORDER BY k, i LIMIT 9": "~1200000 rows read (big), ~9 rows returned",
        "SELECT i FROM big UNION ALL FROM sm": "~1202000 rows read (big), ~1202000 rows returned",
        "SELECT sum(i) FROM big LIMIT 9": "~1200000 rows read (big)",
        "SELECT (i % 7)::TEXT, count(*) FROM big GROUP BY 1": "~1200000 rows read (big)",
        "SELECT DISTINCT k FROM big LIMIT 50": "~1200000 rows read (big)",
        "SELECT unnest([i]) FROM big ORDER BY 1 LIMIT 9 OFFSET 1199995": "~1200000 rows read (big)",
        "SELECT k FROM big JOIN range(1100000) r(i) USING (i) WHERE k + r.i = 0": "~2300000 rows read (big, range)",
        "FROM big LIMIT 3": "",
    }
    result = box.agent(*commands(".bail off", SETUP, *(each for text in expected for each in (".next", text))))
    replies = re.split(r"(?m)^\{.*\n", result.stderr)[1:]
    found = ["".join(re.findall(r"(?m)^estimate: (.*)", reply)) for reply in replies]
    assert dict(zip(expected, found, strict=True)) == expected


def test_a_long_query_reports_progress(box):
    process = box.start_agent("-c", "SET progress_bar_time = 100; " + ENDLESS)
    line = next(line for line in iter(process.stderr.readline, b"") if line.startswith(b"progress"))
    process.terminate()
    assert process.communicate()[0] == b""
    assert re.fullmatch(rb"progress: (\d+% \(elapsed [\d.]+s, remaining ~[\d.]+s\)|elapsed [\d.]+s)\n", line)


def test_progress_without_a_percentage_and_done(box):
    process = box.start_agent("-c", "SET progress_bar_time = 100; FROM read_csv('/dev/stdin')")
    assert process.stderr.readline().startswith(b"duckdb agent mode on")
    assert re.fullmatch(rb"progress: elapsed [\d.]+s\n", process.stderr.readline())
    assert b"progress: done (elapsed " in process.communicate(b"1\n")[1]


@pytest.mark.parametrize(
    ("first", "env"), [("SET max_execution_time = 200", {}), ("SELECT 1", {"DUCKDB_AGENT_TIMEOUT": "0.2"})]
)
def test_time_limits(box, first, env):
    result = box.agent(stdin=f"{first};\nCREATE TABLE t AS {ENDLESS};\n{ENDLESS};\n.print next\n", env=env)
    errors = [(error["exception_type"], error["exception_message"]) for error in errors_in(result)]
    assert errors == [("INTERRUPT", "Query exceeded maximum execution time")] * 2
    assert result.stdout.endswith("next\n") and result.returncode == 1


def test_a_time_limit_can_be_lifted_and_a_bad_one_is_named(box):
    query = "SET max_execution_time = 0; FROM read_csv('/dev/stdin')"
    script = f"""(sleep 1; echo 1) | duckdb -c "{query}" """
    assert box.shell(script, {"DUCKDB_AGENT_TIMEOUT": "0.3"}).returncode == 0
    result = box.agent("-c", "SELECT 1", env={"DUCKDB_AGENT_TIMEOUT": "5s"})
    assert result.stderr.startswith("warning: ignoring DUCKDB_AGENT_TIMEOUT=5s") and result.returncode == 0


def test_explain_is_compact(box):
    lines = box.agent(*commands(SETUP, "EXPLAIN SELECT i + 1 FROM big")).stdout.splitlines()
    assert lines[0].startswith("PROJECTION (est=1200000) Projections: ")
    assert re.fullmatch(r"  SEQ_SCAN \(est=1200000\) Table: \S*big; Type: Sequential Scan; Projections: i", lines[1])
    assert json.loads(box.agent("-c", "EXPLAIN (FORMAT json) SELECT 1").stdout)[0]["name"] == "PROJECTION"


def test_our_rendering_of_a_json_plan_is_the_official_compact_one(oracle):
    query = """WITH c AS MATERIALIZED (SELECT k, count(*) n FROM big WHERE i > 5 AND k < 4 GROUP BY k)
        SELECT *, rank() OVER (ORDER BY n) FROM c JOIN sm ON k = i
        WHERE n > (SELECT avg(n) FROM c) ORDER BY 1, 2 LIMIT 3"""
    plan = json.loads(oracle(*commands(SETUP, f"EXPLAIN (FORMAT json) {query}")).stdout)
    assert _compact(plan) == oracle(*commands(SETUP, f"EXPLAIN {query}")).stdout


def test_explain_analyze_names_the_slowest_operator_and_bad_estimates(box):
    keyword = "explain (analyze)" if box.version == "1.5.6" else "EXPLAIN ANALYZE"
    text = box.agent(*commands(SETUP, f"{keyword} SELECT count(*) FROM big WHERE hash(i) % 1000 = 1")).stdout
    assert text.startswith("QUERY") and "time=0.00s" not in text and "EXPLAIN_ANALYZE" not in text
    assert re.search(r"\nslowest: \w+.* of operator time\); estimate off: .*\(est=\d+, rows=1\d{3}\)\n$", text)


def test_explain_analyze_writes_once(box):
    box.agent("my.db", "-c", "CREATE TABLE t(i INT); EXPLAIN ANALYZE INSERT INTO t VALUES (1); EXPLAIN DELETE FROM t")
    assert box.ask_real("my.db", "SELECT count(*) FROM t") == ["1"]
