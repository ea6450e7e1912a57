"""Which statements hear of a misread file, which are refused, and what is remembered of a proof."""

import gzip
import json
import re

import pytest
from in_process import Call
from sandbox import PYTHON, commands, errors_in, notes_in, rows_in
from saved_files import PAST_THE_SAMPLE, advised_source, write
from test_misreads import CLEAN, MANY, advice

from shim.advice.files import proof
from shim.base.failure import Failure
from shim.engine.probe import OutOfTime, Unanswered

LATE_FRACTION = f"a,b,c\n{MANY}1,0.4,y\n"
ROUNDED = "a.csv: b is read as BIGINT, which changes '0.4' to 0"
MENDED = "use read_csv('a.csv', sample_size=-1)"


def test_a_loss_prints_the_binarys_result_and_exits_3_every_time(box):
    box.write("a.csv", LATE_FRACTION)
    for _ in range(2):
        result = box.agent("-c", "SELECT min(b) FROM 'a.csv'", "-c", "SELECT min(b) + 1 FROM 'a.csv'")
        assert (rows_in(result), notes_in(result)) == ([["0"], ["1"]], [f"{ROUNDED}; {MENDED}"])
        assert result.returncode == 3


def test_a_file_that_is_given_as_the_database(latest):
    latest.write("a.csv", LATE_FRACTION)
    assert [latest.agent("a.csv", "-c", f"SELECT sum({name}) FROM file").returncode for name in "ab"] == [0, 3]


@pytest.mark.parametrize(
    "script",
    [
        "SELECT to_json(t) FROM 'a.csv' t WHERE a = 1",
        "SELECT sum(y) FROM 'a.csv' t(x, y)",
        "SELECT sum(a) FROM 'a.csv' t(b, a)",
        "SELECT count(*) FROM 'a.csv' WHERE b = 0",
        "SUMMARIZE 'a.csv'",
        "PIVOT 'a.csv' ON c USING min(b) GROUP BY a",
        "CREATE VIEW v AS SELECT b AS z FROM 'a.csv'; SELECT sum(z) FROM v",
        "PREPARE p AS SELECT sum(b) FROM 'a.csv' WHERE a > $1; EXECUTE p(0)",
        "BEGIN; SELECT sum(b) FROM 'a.csv'; COMMIT",
        "SELECT sum(b) FROM read_csv('a.csv', header := true, types = {a: 'INT'})",
    ],
)
def test_every_way_to_use_the_column(call, script):
    write({"a.csv": LATE_FRACTION})
    reply = call.run(script)
    assert ROUNDED in reply.texts[0] and reply.texts[0].endswith("sample_size=-1)") and reply.status == 3


def test_statements_that_the_loss_does_not_touch(box):
    box.write("a.csv", LATE_FRACTION)
    statements = [
        "SELECT count(*), sum(a) AS b FROM 'a.csv'",
        "WITH t AS (SELECT * FROM 'a.csv') SELECT max(c) FROM t",
        "SELECT sum(x) FROM 'a.csv' t(x, y)",
        "SELECT count(b) FROM 'a.csv' WHERE b > 5",
        "SELECT * EXCLUDE (b) FROM 'a.csv' LIMIT 1",
        "SELECT min(b) FROM read_csv('a.csv', all_varchar = true)",
        "SELECT min(b) FROM read_csv('a.csv', nullstr = '0.4')",
        "EXPLAIN FROM 'a.csv'",
        "CREATE TABLE some_columns AS SELECT a, c FROM 'a.csv'",
        # These hand the table's types to the reader.
        "BEGIN; CREATE TABLE t (a INT, b DOUBLE, c TEXT); INSERT INTO t FROM 'a.csv'; COPY t FROM 'a.csv'; COMMIT",
        "INSERT INTO t BY NAME FROM 'a.csv'",
        "SELECT count(*) FROM t WHERE b = 0.4",
    ]
    result = box.agent(*commands(*statements))
    assert ("a.csv" in result.stderr, rows_in(result)[-1], result.returncode) == (False, ["3"], 0)


TYPED_BY_THE_QUERY = [
    "FROM 'fees.csv' UNION ALL FROM 'whole.csv'",
    "FROM 'fees.csv' UNION ALL BY NAME FROM 'halves.csv'",
    "FROM read_csv('fees.csv') WHERE id > 0 UNION ALL FROM 'halves.csv'",
    "SELECT length('a') AS id, fee FROM 'fees.csv' UNION ALL SELECT 2, fee FROM 'halves.csv'",
    "SELECT id, fee::DOUBLE AS fee FROM fees.csv",
    "SELECT * REPLACE (CAST(fee AS DECIMAL(9, 1)) AS fee) FROM 'fees.csv'",
    "SELECT fee::DOUBLE AS fee FROM 'fees.csv' WHERE id > 0",
]
WRITES = [
    *(f"CREATE OR REPLACE TABLE t AS {rows}" for rows in TYPED_BY_THE_QUERY),
    "INSERT INTO t FROM fees.csv",
    "INSERT INTO t (fee) SELECT fee::DOUBLE FROM 'fees.csv'",
    "INSERT INTO t (fee, id) SELECT fee, id FROM 'fees.csv'",
    "INSERT INTO t (fee) SELECT fee AS other FROM 'fees.csv'",
    "INSERT INTO t SELECT fee, fee FROM 'fees.csv'",
    "INSERT INTO t SELECT 7, fee FROM 'fees.csv'",
    "INSERT INTO t SELECT id, fee + 0 AS fee FROM 'fees.csv'",
    "INSERT INTO t FROM 'fees.csv' WHERE id > 0",
    "CREATE VIEW u (a) AS FROM 'fees.csv'; INSERT INTO t SELECT u.a, fee::DOUBLE FROM u",
    """INSERT INTO t VALUES (0, 0.4), (4, 0);
    DELETE FROM t WHERE id = (SELECT max(fee) * 10 FROM (FROM 'fees.csv' UNION SELECT 1, 0))""",
    "INSERT INTO t SELECT epoch(now()), fee FROM 'fees.csv' UNION ALL SELECT 1, 0",
    "INSERT INTO t SELECT 2, 0; MERGE INTO t USING fees.csv f USING (id) WHEN MATCHED THEN UPDATE SET *",
    "CREATE VIEW v AS FROM 'fees.csv' WHERE id > 0; CREATE VIEW w AS FROM v; INSERT INTO t BY NAME FROM w",
    "INSERT INTO t SELECT COLUMNS(*)::VARCHAR FROM 'fees.csv'",
    "MERGE INTO t USING 'fees.csv' f ON f.id = t.id WHEN NOT MATCHED THEN INSERT",
]
FEES = {"fees.csv": "id,fee\n" + "1,0\n" * PAST_THE_SAMPLE + "2,0.4\n"}
FEES |= {"whole.csv": "id,fee\n3,0\n", "halves.csv": "id,fee\n3,0.0\n"}


@pytest.mark.parametrize("rows", TYPED_BY_THE_QUERY)
def test_a_type_that_may_reach_the_reader_is_a_loss_just_where_the_answer_is_wrong(call, rows):
    write(FEES)
    reply = call.run(f"SELECT sum(fee) FROM ({rows})")
    assert (reply.status, len(reply.notes)) == ((0, 0) if reply.rows == [["0.4"]] else (3, 1))


def test_a_write_is_refused_just_where_the_real_binary_stores_a_loss(box):
    write({box.work / name: content for name, content in FEES.items()})
    steps = "CREATE OR REPLACE TABLE t (id INT, fee DOUBLE);\n{};\nSELECT sum(fee) FROM t;\n"
    script = ".bail off\n" + "".join(steps.format(" ".join(each.split())) for each in WRITES)
    stored = box.real("-list", "-noheader", stdin=script).stdout.split()
    refused = [int(error["line"]) // 3 - 1 for error in errors_in(box.agent(stdin=script))]
    assert [WRITES[at] for at in refused] == [
        each for each, total in zip(WRITES, stored, strict=True) if total != "0.4"
    ]


@pytest.mark.parametrize("late", [{"n": 0.4, "sku": "a"}, {"n": 1, "sku": "a", "tip": 2}])
def test_a_loss_inside_a_structure_counts_wherever_it_reaches_the_answer(call, late):
    record = json.dumps({"id": 1, "items": [{"n": 1, "sku": "a"}], "at": {"last": {"n": 1, "sku": "a"}}})
    write({"a.jsonl": f"{record}\n" * PAST_THE_SAMPLE + json.dumps({"items": [late], "at": {"last": late}})})
    for taken in ("unnest(items, recursive := true)", "to_json(items)", 'unnest("at".last)'):
        assert call.run(f"CREATE TABLE t AS SELECT {taken} FROM 'a.jsonl'").status == 1, taken
    assert advice(call, "SELECT max(item.sku) FROM (SELECT unnest(items) AS item FROM 'a.jsonl')") == ([], 0)
    assert advice(call, "SELECT sum(len(items)), max(\"at\".last.sku) FROM 'a.jsonl'") == ([], 0)


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("SELECT * FROM 'p*.parquet' WHERE id IN (SELECT 2)", 3),
        ("WITH k AS (SELECT 2 AS id) FROM 'p*.parquet' JOIN k USING (id)", 3),
        ("SELECT p FROM 'p*.parquet' p", 3),
        ("SELECT v FROM 'p*.parquet'", 3),
        ("SELECT v.a FROM 'p*.parquet'", 0),
        ("SELECT t.* FROM range(3) t(i) JOIN 'p*.parquet' ON id = i", 0),
        ("SELECT count(*) FROM (SELECT * FROM 'p*.parquet')", 0),
    ],
)
def test_a_later_files_column_is_lost_if_it_would_reach_the_result(call, query, status):
    call.setup(
        "COPY (SELECT 1 id, {a: 1} v) TO 'p1.parquet'; COPY (SELECT 2 id, {a: 2, b: 3} v, 5 tip) TO 'p2.parquet'"
    )
    reply = call.run(query)
    assert (reply.status, bool(reply.notes)) == (status, bool(status))


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE OR REPLACE TABLE t AS FROM 'a.csv'",
        "INSERT INTO t FROM 'a.csv' WHERE a < 5",
        "COPY (FROM 'a.csv') TO 'out.parquet'",
        "UPDATE t SET b = f.b FROM 'a.csv' f WHERE f.a = t.a",
    ],
)
def test_storing_a_loss_is_refused_before_it_runs(call, here, statement):
    write({"a.csv": LATE_FRACTION})
    reply = call.setup("CREATE TABLE t AS SELECT 1 AS a, 9.5::DOUBLE AS b, 'z' AS c").run(statement)
    assert ROUNDED in reply.error.message and reply.hint == MENDED
    assert call.run("FROM t").rows == [["1", "9.5", "z"]] and not (here / "out.parquet").exists()
    assert call.run(statement.replace("'a.csv'", MENDED[4:])).status == 0


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DESCRIBE 'a.csv'", MENDED),
        ("FROM 'a.csv' LIMIT 3", MENDED),
        ("CREATE VIEW v AS FROM 'a.csv'", MENDED),
        ("SELECT sum(b) FROM read_csv('a.csv', types = {b: 'INT'})", "INTEGER, which changes '0.4' to 0"),
        ("SELECT sum(b) FROM read_csv('a.csv', sample_size = 100)", "sample_size=100, types={'b': 'DOUBLE'})"),
        ("CREATE TABLE t (a INT, b INT, c TEXT); COPY t FROM 'a.csv'", "INTEGER, which changes '0.4' to 0"),
        ("BEGIN; CREATE TABLE t (a INT, b INT, c TEXT); INSERT INTO t FROM 'a.csv'", "which changes '0.4' to 0"),
    ],
)
def test_the_users_own_decision_and_a_look_at_the_columns_get_a_note_at_most(here, statement, words):
    write({"a.csv": LATE_FRACTION})
    call = Call()
    reply = call.run(statement)
    (note,) = [each.text for each in reply.notes + call.close() if each.text.startswith("a.csv")]
    assert note.endswith(words) and reply.status == 0


def test_uses_that_a_change_cannot_harm(call):
    write({"a.csv": "zip,day\n" + "10115,2024-01-01\n" * PAST_THE_SAMPLE + "02134,2024-01-02 10:30:00\n"})
    assert advice(call, "SELECT sum(zip), avg(zip * 2), count(day), max(day::DATE) FROM 'a.csv'") == ([], 0)
    assert call.run("SELECT sum(zip), min(zip) FROM 'a.csv'").status == 3


def test_of_two_files_only_the_one_whose_column_is_used(call):
    write({"a.csv": LATE_FRACTION, "o.csv": "a,b\n1,2\n"})
    texts = [f"SELECT max({each}.b) FROM 'o.csv' o LEFT JOIN 'a.csv' p USING (a)" for each in "op"]
    assert [call.run(text).status for text in texts] == [0, 3]


def test_a_table_of_rejects_holds_the_users_rows_alone(call):
    write({"a.csv": "a\n1\nx\ny\n"})
    read = "CREATE TABLE t AS FROM read_csv('a.csv', types = {a: 'INT'}, store_rejects = true)"
    reply = call.run(f"{read}; SELECT count(*) FROM reject_errors")
    assert (reply.rows, reply.notes) == ([["2"]], [])


def test_it_stops_once_the_statement_sees_to_it(call):
    write({"a.csv": CLEAN + "Total,,1030.5\n", "b.csv": "price,day\n$5,Jan 5 2024\n$6.50,Feb 1 2024\n"})
    write({"c.csv": "n\n1\nNA\n"})
    heeded = "FROM 'a.csv' WHERE id <> 'Total'; SELECT sum(replace(price, '$', '')::DOUBLE) FROM 'b.csv'"
    assert advice(call, f"{heeded}; SELECT count(*) FROM 'c.csv' WHERE n = 'NA'; FROM 'b.csv'") == ([], 0)
    (total, text), _ = advice(
        call, "SELECT sum(amount) AS total FROM 'a.csv'; SELECT max(price), max(day) FROM 'b.csv'"
    )
    assert "is a total" in total
    assert call.run(f"SELECT max(price), max(day) FROM {advised_source(text)}").rows == [["6.5", "2024-02-01"]]


def test_one_cause_gets_one_note(call):
    write({"a.csv": "delay\n9\n10\nNA\n120\n"})
    assert call.run("SELECT max(delay) FROM 'a.csv'").names == ["read-as-text"]


def test_the_note_comes_with_the_error_that_the_misread_causes(call):
    write({"a.csv": "Report,,\n" + CLEAN, "b.csv": "Report,,\n" + CLEAN})
    for name, verb in (("a.csv", ""), ("b.csv", "CREATE TABLE t AS")):
        reply = call.run(f"{verb} SELECT amount FROM '{name}'")
        assert reply.texts[0].endswith(f"use read_csv('{name}', skip=1)") and reply.error.kind == "Binder"


@pytest.mark.parametrize(
    ("late", "words"), [("1,0.4,y", "changes '0.4'"), ("1,007,y", "changes '007'"), (",,", "empty")]
)
def test_a_long_file_is_proven_whole_in_the_columns_that_are_used(call, late, words):
    write({"a.csv": f"a,b,c\n{MANY * 4}{late}\n{MANY * 4}"})
    assert advice(call, "FROM 'a.csv' LIMIT 3") == ([], 0)
    assert (words == "empty") == bool(call.run("SELECT max(a) FROM 'a.csv'").notes)
    assert words in " ".join(Call().run("SELECT min(b) FROM 'a.csv'").texts)


@pytest.mark.parametrize(
    ("name", "line", "odd"),
    [("a.csv", f"2,{'x' * 500}\n", "0.4,y\n"), ("a.jsonl", f'{{"b":2,"c":"{"x" * 500}"}}\n', '{"b":0.4}\n')],
    ids=["csv", "json"],
)
def test_what_is_stored_is_proven_whole_at_any_size(call, here, name, line, odd):
    write({name: ("b,c\n" if name == "a.csv" else "") + line * 51_234 + odd + line * 90_000})
    reply = call.run(f"CREATE TABLE t AS FROM '{name}'")
    assert call.database.fetch(f"SELECT min(b) FROM {advised_source(reply.hint)}") == [(0.4,)]
    (here / name).unlink()


@pytest.mark.parametrize(
    "fault", [OutOfTime(), Unanswered(Failure("Out of Memory", "no room"))], ids=["time", "memory"]
)
def test_a_proof_that_does_not_end_refuses_a_write_and_is_told_to_a_query(call, monkeypatch, fault):
    def fail(extent):
        raise fault

    write({"a.csv": CLEAN})
    monkeypatch.setattr(proof, "misreads", fail)
    assert "could not finish" in call.run("CREATE TABLE t AS FROM 'a.csv'").error.message
    assert call.run("SELECT sum(amount) FROM 'a.csv'").names == ["unchecked-read"]


def test_a_proof_leaves_a_query_its_memory(call):
    write({"a.csv": "n,h\n" + f"1,{'x' * 60}\n" * 600_000})
    assert call.setup("SET GLOBAL memory_limit = '70MB'").run("SELECT count(*), max(h) FROM 'a.csv'").status == 0


def test_a_pipe_is_read_once_and_said_to_be_unchecked(latest):
    def notes(statement):
        return notes_in(latest.agent("-c", statement.format("read_csv('/dev/stdin')"), stdin=LATE_FRACTION))

    assert notes("SELECT min(b) FROM {}")[0].startswith("/dev/stdin was not checked")
    assert notes("CREATE TABLE t AS FROM {}")[1].startswith("/dev/stdin was not checked")
    assert notes("FROM {} LIMIT 3") == []


def test_what_is_remembered_holds_nothing_of_the_file_and_ends_with_it(call, here):
    write({"secret.csv.gz": gzip.compress(b"salary,x\n1234567,NA\n1,2\n")})
    assert advice(call, "SELECT max(salary) FROM 'secret.csv.gz'") == ([], 0)
    stored = "".join(each.name + each.read_text() for each in (here.parent / "state").rglob("*") if each.is_file())
    assert stored and not re.search("secret|salary|1234567|NA", stored)
    write({"secret.csv.gz": gzip.compress(b"salary\n1\nNA\n")})
    assert "nullstr" in call.run("SELECT max(salary) FROM 'secret.csv.gz'").texts[0]


def test_an_emptied_state_folder_lets_no_loss_through(call, here):
    write({"a.csv": LATE_FRACTION})
    assert call.run("SELECT max(a) FROM 'a.csv'; CREATE TABLE t AS FROM 'a.csv'").status == 1
    for each in (each for each in (here.parent / "state").rglob("*") if each.is_file()):
        each.write_text("")
    assert call.run("CREATE TABLE t AS FROM 'a.csv'").status == 1


def test_what_is_remembered_imports_no_proof(latest):
    latest.write("a.csv", CLEAN + "4,Di,NA\n")

    def proves(column):
        command = [PYTHON, "-IS", "-X", "importtime", latest.shim, "-c", f"SELECT count({column}) FROM 'a.csv'"]
        return "shim.advice.files.proof" in latest.run(command, env={"CLAUDECODE": "1"}).stderr

    assert list(map(proves, ["id", "id", "amount", "amount"])) == [True, False, True, True]


def test_a_second_misread_file_in_a_folder_points_to_look_once(here):
    write({f"d/{name}.csv": "n\n1\nNA\n" for name in "abc"})
    said = [Call(conversation="one").run(f"SELECT count(n) FROM 'd/{name}.csv'").texts[1:] for name in "aabc"]
    assert said == [[], [], ["duckdb-shim look d shows how to read each file there"], []]
