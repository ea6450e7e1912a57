"""Which statements may be bound a second time."""

import os

import pytest

from shim.engine.catalog import Catalog
from shim.engine.database import Options, open_database
from shim.engine.reach import reach_of
from shim.sql import Statement


@pytest.fixture
def reach(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.csv").write_text("a\n1\n")
    (tmp_path / "pipe.csv").write_text("a\n1\n")
    database = open_database("my.db", Options(note=print))
    database.execute("CREATE TABLE t AS FROM range(50); CREATE VIEW piped AS FROM 'pipe.csv'; CREATE VIEW v AS FROM t")
    (tmp_path / "pipe.csv").unlink()
    os.mkfifo("pipe.csv")
    yield lambda text: reach_of(Statement(text), Catalog(database))
    database.close()


def test_a_pipe_is_seen_wherever_a_source_can_stand(reach):
    sources = ["'pipe.csv'", '"pipe.csv"', "pipe.csv", "`pipe.csv`", "'p*.csv'", "piped", "main.piped", '"PIPED"']
    sources += ["read_csv('pipe.csv')", "read_csv(['plain.csv', 'pipe.csv'])", "read_csv($$pipe.csv$$)", "unknown()"]
    sources += ["E'pipe\\x2ecsv'", "$$pipe.csv$$", "U&'pipe.csv'", "read_csv(path := 'pipe.csv')"]
    places = """FROM @|SELECT * FROM t, @|FROM t JOIN @ ON true|FROM t JOIN v ON f(1, 2), @|FROM t, x: @
        |FROM (t JOIN @ USING (a))
        |FROM t a(i), /* /* ' */ */ @|SELECT extract(year FROM (FROM @))|SELECT 1 IS DISTINCT FROM (SELECT 1 FROM @)
        |WITH c AS (TABLE @) FROM c|FROM t UNION ALL TABLE @|INSERT INTO t TABLE @|INSERT INTO t SUMMARIZE @|DESCRIBE @
        |DELETE FROM t USING v, @|MERGE INTO t USING @ ON true|UPDATE t SET a = 1 FROM @|COPY t FROM @|COPY @ TO 'o'
        |FROM range(3) WITH ORDINALITY, @|FROM t AS "where", @|FROM t, LATERAL (FROM @)|FROM (VALUES (1), (2)), @
        |CREATE TABLE u AS FROM @|FROM t ASOF JOIN @ USING (a)|FROM t JOIN v ON t.order = 1, @|UNPIVOT @ ON a"""
    texts = [place.strip().replace("@", source) for place in places.split("|") for source in sources]
    assert [text for text in texts if reach(text).repeatable] == []


def test_ordinary_statements_are_repeatable(reach):
    texts = [
        "SELECT extract(year FROM d), substring(s FROM 1 FOR 2), a IS NOT DISTINCT FROM f(b), 'pipe.csv' FROM t",
        "SELECT a, b FROM t, v JOIN 'plain.csv' USING (a) WHERE a IN (1, 2) GROUP BY a, f(b) ORDER BY f(a) DESC, g(b)",
        "WITH c(a, b) AS (VALUES (1, 2), (3, 4)) FROM c, read_csv('plain.csv', names = ['a', 'b']), unnest([1, 2])",
        "INSERT INTO t(range) SELECT 1 FROM main.t USING SAMPLE 5 ON CONFLICT DO UPDATE SET a = f(1), b = g(2)",
        "CREATE TABLE u AS FROM t JOIN v USING (range), (SELECT 1, f(2)) x(a, b)",
    ]
    assert [text for text in texts if not reach(text).repeatable] == []


def test_bounds_on_rows(reach):
    found = reach("FROM t, v")
    assert (found.rows_read, found.rows_returned) == (100, 2500)
