"""Our own questions leave no trace."""

import os

import pytest
from sandbox import commands, errors_in, rows_in

from shim.engine.catalog import Catalog
from shim.engine.database import Opener
from shim.engine.probe import Probe
from shim.engine.startup import MEMORY

REJECTING = "read_csv('bad.csv', types = {a: 'INT'}, store_rejects = true, ignore_errors = true)"


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    database = Opener(note=print).open("my.db")
    database.execute("CREATE TABLE t AS FROM range(3); CREATE SEQUENCE s; CREATE VIEW counted AS SELECT nextval('s')")
    yield database
    database.close()


def test_only_a_read_that_can_be_repeated_is_asked(database):
    os.mkfifo("pipe.csv")
    probe = Probe(database, Catalog(database), 60)
    refused = ["DELETE FROM t", "FROM counted", "FROM 'pipe.csv'", "SELECT 1; DELETE FROM t", "COPY t TO 'o.csv'"]
    refused += ["SET threads = 1", "FROM range(nextval('s'))", "FROM query('FROM counted')", "SELECT setseed(0)"]
    for text in refused:
        assert (probe.ask(text), probe.failure_of(text), probe.error_in(text), probe.columns_of(text)) == (
            *[None] * 3,
            {},
        )
    assert probe.ask("SELECT count(*) FROM t") == [(3,)] and database.fetch("FROM counted") == [(1,)]
    assert not os.path.exists("o.csv")


def test_a_question_that_fails_leaves_the_transaction_alive(database):
    database.execute("BEGIN; INSERT INTO t VALUES (9)")
    database.in_transaction, database.uncommitted = True, {"t"}
    probe = Probe(database, Catalog(database), 60)
    assert probe.ask("SELECT 'a'::INT") is None and probe.error_in("SELECT nope").kind == "Binder"
    assert not probe.sees_session and database.fetch("SELECT count(*) FROM t") == [(4,)]


def test_the_deadline_ends_a_question_and_spares_the_next_statement():
    database = Opener(note=print).open(MEMORY)
    probe = Probe(database, Catalog(database), 0.05)
    assert probe.ask("SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1") is None
    assert probe.ask("SELECT 1") is None
    assert database.fetch("SELECT count(*) FROM range(30000000) WHERE hash(range) > 0")[0][0] > 0


@pytest.mark.parametrize("use", ["CREATE TABLE t AS FROM {}", "SELECT sum(a) FROM {} WHERE b = 'X'"])
def test_the_table_of_rejects_holds_one_scan(box, use):
    box.write("bad.csv", "a,b\n1,x\noops,y\n2,z\nbad,w\n")
    mistakes = [f"SELECT nope FROM {REJECTING}", f"SELECT b + 1 FROM {REJECTING}"]
    result = box.agent(*commands(".bail off", use.format(REJECTING), *mistakes, "SELECT count(*) FROM reject_errors"))
    assert rows_in(result)[-1] == ["2"] and len(errors_in(result)) == 2
