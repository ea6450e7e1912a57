"""What the text of a statement shows: its clauses and its effect."""

import random

import pytest

from shim.engine.facts import facts_of
from shim.sql.clauses import clauses_around, next_clause, text_between
from shim.sql.common_tables import with_clause_before
from shim.sql.effects import READS, SESSION, WRITES, effect_of
from shim.sql.statement import Statement

# Each holds a word that starts a clause elsewhere.
EXPRESSIONS = [
    "a IS DISTINCT FROM b",
    "t.limit",
    "'where'",
    '"from"',
    "extract(year FROM d)",
    "(SELECT 1 FROM u WHERE x ORDER BY 1 LIMIT 1)",
    "mode() WITHIN GROUP (ORDER BY a)",
    "sum(a) FILTER (WHERE b) /* having */ + 1",
]


def test_clauses_are_found_where_they_were_written():
    chance = random.Random(2)
    for _ in range(300):
        later = [word for word in ("where", "group by", "having", "order by", "limit") if chance.random() < 0.6]
        written = {word.split()[0]: f"{word} {chance.choice(EXPRESSIONS)}" for word in ("select", "from", *later)}
        statement = Statement(f"FROM ({' '.join(written.values())}) WHERE true")
        found = clauses_around(statement, 2)
        assert {word: text_between(statement, at.start, at.stop) for word, at in found.items()} == written
        end = statement.closing(1)
        assert next_clause(statement, 2, "where") == (found["where"].start if "where" in found else end)


def test_the_with_clause_holds_the_tables_before_a_token():
    statement = Statement("WITH a AS (SELECT 1), b(x) AS MATERIALIZED (WITH c AS (FROM a) FROM c) SELECT y FROM b")
    assert with_clause_before(statement, statement.words.index("1")) == ""
    assert with_clause_before(statement, statement.words.index("c")) == "WITH a AS (SELECT 1)"
    assert with_clause_before(statement, statement.words.index("y")) == statement.text.partition(" SELECT y")[0]


@pytest.mark.parametrize(
    ("text", "effect"),
    [
        ("FROM range(3), duckdb_tables()", READS),
        ("EXPLAIN DELETE FROM t", READS),
        ("PRAGMA table_info('t')", READS),
        ("SELECT setseed(0)", SESSION),
        ("CREATE TEMP TABLE t(a INT)", SESSION),
        ("FROM checkpoint()", WRITES),
        ("CALL dbgen(sf = 0)", WRITES),
        ("SELECT nextval('s')", WRITES),
        ("EXPLAIN ANALYZE DELETE FROM t", WRITES),
        ("FROBNICATE", WRITES),
    ],
)
def test_a_hand_off_and_the_engine_agree_on_what_writes(call, text, effect):
    assert effect_of(Statement(text)) == facts_of(Statement(text), call.catalog).effect == effect
