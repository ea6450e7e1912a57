"""What an agent's call destroys is kept, said and given back."""

import json
import os
import random
import shutil
import time

import pytest
from machine import needs_root
from sandbox import HAND_OFF, commands, errors_in, notes_in

from shim.script.scripts import split_command
from shim.sql.file_writes import file_write_of
from shim.sql.statement import Statement
from shim.undo.cues import may_destroy
from shim.undo.damage import damage_of
from shim.undo.disk import LARGE_BYTES
from shim.undo.lookout import Lookout
from shim.undo.rows import selection_of

BOOKS = "CREATE TABLE books AS SELECT range AS id, 'n' || range AS name FROM range(100); CREATE VIEW v AS FROM books"
TOWNS = "id,town\n1,Ghent\n2,Liege\n"
ONE_CONVERSATION = {"CLAUDE_CODE_SESSION_ID": "1"}


@pytest.fixture
def shop(latest):
    latest.ask_real("s.db", BOOKS)
    latest.write("p.csv", TOWNS)
    return latest


def undo(box, *arguments):
    return box.run([box.admin, "undo", *arguments])


def kept(box):
    return [call for call in json.loads(undo(box, "--list", "--json").stdout)["calls"] if call["by"] == "call"]


def store_of(box):
    return box.tmp / f"duckdb-shim-undo-{os.geteuid()}"


def books_in(box, path="s.db"):
    return int(box.ask_real(path, "SELECT count(*) FROM books")[0])


def with_settings(box, text):
    box.env["DUCKDB_SHIM_CONFIG"] = str(box.home / "settings.toml")
    (box.home / "settings.toml").write_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "DROP TABLE IF EXISTS t",
        "drop schema s cascade",
        "CREATE OR REPLACE MACRO m() AS 1",
        "/* first */ TRUNCATE t",
        "WITH n AS (SELECT 1) UPDATE t SET a = 1",
        "WITH d AS (DELETE FROM t RETURNING *) FROM d",
        "WITH d AS (DELETE FROM t RETURNING *) INSERT INTO u FROM d",
        "CREATE TABLE u AS WITH d AS (UPDATE t SET a = 1 RETURNING *) FROM d",
        "INSERT OR REPLACE INTO t VALUES (1)",
        "INSERT INTO t VALUES (1) ON CONFLICT DO UPDATE SET a = 2",
        "MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE",
        "COMMENT ON TABLE t IS NULL",
        "SELECT setval('s', 1)",
        "CALL dbgen(sf = 1)",
        "IMPORT DATABASE 'dump'",
        "OBLITERATE t",
    ],
)
def test_what_destroys(text):
    assert damage_of(Statement(text)) and may_destroy(text) and may_destroy(f"SELECT 1;\n{text}")


@pytest.mark.parametrize(
    "text",
    [
        "SELECT replace(a, 'drop', 'delete') FROM t",
        "INSERT INTO t SELECT nextval('s') ON CONFLICT DO NOTHING",
        "CREATE TABLE IF NOT EXISTS t AS FROM u",
        "CREATE OR REPLACE TEMP TABLE t AS SELECT nextval('s')",
        "COPY t FROM 'a.csv'",
        "MERGE INTO t USING u ON false WHEN NOT MATCHED THEN INSERT",
        "EXPLAIN DELETE FROM t",
        "PREPARE p AS DELETE FROM t",
        "CALL checkpoint()",
        "FORCE CHECKPOINT",
        "COPY t TO 'lake' (PARTITION_BY a, APPEND)",
        "COPY t TO 'lake' (PARTITION_BY a, OVERWRITE false)",
    ],
)
def test_what_does_not(text):
    assert not damage_of(Statement(text)) and not file_write_of(Statement(text), lambda constant: [])


@pytest.mark.parametrize(
    ("flag", "statement", "note"),
    [
        ("-batch", "DROP TABLE books", "DROP books: 100 rows; duckdb-shim undo restores them"),
        ("-csv", "UPDATE books SET name = ''", "UPDATE books: all 100 rows; duckdb-shim undo restores them"),
        ("-json", "DELETE FROM books WHERE id < 7", "DELETE books: 7 rows; duckdb-shim undo restores them"),
        ("-batch", "ALTER TABLE books DROP COLUMN name", "ALTER books: dropped the column name; duckdb-shim undo"),
        ("-batch", "ALTER TABLE books ALTER name TYPE INT USING TRY_CAST(name AS INT)", "ALTER books: emptied name"),
        ("-batch", "CREATE OR REPLACE TABLE books AS SELECT 1", "CREATE books: 1 rows; replaced books, which had 100"),
        ("-batch", "EXPLAIN ANALYZE DELETE FROM books", "DELETE books has run; duckdb-shim undo restores"),
        ("-batch", "WITH d AS (DELETE FROM books) SELECT 1", "1 statement may have destroyed data in s.db; duckdb"),
        (
            "-batch",
            ".open|COPY (SELECT 1) TO 's.db'",
            "COPY 1 rows; replaced the database s.db; duckdb-shim undo restores",
        ),
        ("-batch", ".open --new s.db", "replaced the database s.db; duckdb-shim undo restores it"),
        ("-csv", "COPY (WITH d AS (DELETE FROM books) SELECT 1) TO '/dev/null'", "1 statement may have destroyed data"),
        ("-box", "DELETE FROM books", "changed s.db (DELETE books); duckdb-shim undo restores it"),
    ],
)
def test_the_note_says_what_went_and_the_way_back_works(shop, flag, statement, note):
    before = (shop.work / "s.db").read_bytes()
    assert notes_in(shop.agent(flag, "s.db", *commands(*statement.split("|")), route=None))[-1].startswith(note)
    assert undo(shop).stdout.startswith("restored s.db") and (shop.work / "s.db").read_bytes() == before
    assert sorted(os.listdir(shop.work)) == ["p.csv", "s.db"]


def test_people_programs_reads_and_additions_get_no_copy(shop):
    shop.run([shop.shim, "s.db", "DELETE FROM books WHERE id = 0"])
    harmless = ["FROM v", "INSERT INTO books VALUES (1, 'a')", "CREATE OR REPLACE TABLE new AS FROM v", "COPY v TO 'n'"]
    in_memory = ["CREATE TEMP TABLE books AS SELECT 1", "DELETE FROM books", "DROP TABLE books"]
    assert shop.agent("s.db", *commands(*harmless, *in_memory)).returncode == 0
    assert shop.agent("-box", "s.db", *commands(*harmless[:2]), route=HAND_OFF).returncode == 0
    assert not store_of(shop).exists()


def test_a_call_that_destroys_nothing_after_all_leaves_no_step(shop):
    steps = ["INSERT INTO books VALUES (1, 'a')", "DELETE FROM books WHERE false", "BEGIN; TRUNCATE books; ROLLBACK"]
    result = shop.agent("s.db", *commands(*steps, "COPY (SELECT error('no')) TO 'p.csv'"))
    assert "undo" not in result.stderr and not list(store_of(shop).iterdir())
    assert (shop.work / "p.csv").stat().st_nlink == 1


def test_rewriting_what_the_conversation_made_is_kept_without_words(shop):
    rewrite = ["s.db", *commands("CREATE OR REPLACE TABLE mine AS FROM books", "COPY mine TO 'mine.csv'")]
    for _ in range(2):
        result = shop.agent(*rewrite, env=ONE_CONVERSATION)
        assert notes_in(result) == ["CREATE mine: 100 rows", "COPY mine: 100 rows"]
    assert "undo" not in shop.agent("-box", *rewrite, env=ONE_CONVERSATION, route=HAND_OFF).stderr
    assert [len(call["items"]) for call in kept(shop)] == [2, 2]
    shop.write("mine.csv", "edited by a person\n")
    shop.ask_real("s.db", "INSERT INTO mine VALUES (1, 'a')")
    assert shop.agent(*rewrite, env=ONE_CONVERSATION).stderr.count("replaced mine") == 2


def test_a_table_is_found_behind_use_and_a_trigger(shop):
    trigger = "CREATE TRIGGER g AFTER INSERT ON log FOR EACH STATEMENT DELETE FROM books"
    shop.ask_real("s.db", f"CREATE TABLE log(a INT); {trigger}")
    for steps in (["ATTACH 's.db' AS x; USE x", "TRUNCATE BOOKS"], [".open s.db", "INSERT INTO log VALUES (1)"]):
        assert "duckdb-shim undo" in shop.agent(*commands(*steps)).stderr
        assert undo(shop).returncode == 0 and books_in(shop) == 100


def test_files_that_a_folder_loses_are_named(box):
    files = {"data/raw.csv": "y,id\n2025,1\n", "data/notes.txt": "mine", "data/y=2024/data_0.csv": "id\n0\n"}
    for name, text in files.items():
        box.write(name, text).chmod(0o640)
    result = box.agent("-c", "COPY (FROM 'data/raw.csv') TO 'data' (FORMAT csv, PARTITION_BY y, OVERWRITE)")
    assert "deleted 3 files in data (notes.txt, raw.csv, y=2024/data_0.csv); duckdb-shim undo" in result.stderr
    assert [path for path in store_of(box).rglob("*") if path.stat().st_mode & 0o077] == []
    assert undo(box, "data/notes.txt").returncode == 0 and not (box.work / "data/raw.csv").exists()
    assert undo(box).returncode == 0
    found = [path for path in box.work.rglob("*") if path.is_file()]
    assert {str(path.relative_to(box.work)): path.read_text() for path in found} == files
    assert {path.stat().st_mode & 0o777 for path in found} == {0o640}


@pytest.mark.parametrize("flag", ["-batch", "-box"])
def test_other_ways_to_lose_a_file(shop, flag):
    lost = ["tmp_p.csv", "dump/books.csv", "dump/schema.sql", "threads/old.txt", "behind.csv", "named.csv"]
    for name in lost:
        shop.write(name, "old")
    (shop.work / "link.csv").symlink_to("behind.csv")
    steps = [
        "COPY books TO p.csv; EXPORT DATABASE 'dump'; COPY books TO 'threads' (PER_THREAD_OUTPUT, OVERWRITE)",
        f"COPY books TO 'file://{shop.work}/link.csv' (USE_TMP_FILE false)",
        "PREPARE p AS COPY books TO (? || getenv('ENDING')); EXECUTE p('named')",
    ]
    assert shop.agent(flag, "s.db", *commands(*steps), env={"ENDING": ".csv"}, route=None).returncode == 0
    assert undo(shop).returncode == 0 and (shop.work / "link.csv").is_symlink()
    assert sorted(os.listdir(shop.work / "dump")) == ["books.csv", "schema.sql"]
    assert [(shop.work / name).read_text() for name in ("p.csv", *lost)] == [TOWNS, *["old"] * len(lost)]


def test_a_delete_after_a_failed_backup_can_be_undone(box):
    box.ask_real("s.db", BOOKS)
    for backup in ([".shell cp s.db /nonexistent/b"], [".output /dev/full", ".dump"]):
        result = box.agent("s.db", *commands(*backup, "DELETE FROM books"), route=HAND_OFF)
        assert "duckdb-shim undo restores" in result.stderr and undo(box).returncode == 0 and books_in(box) == 100


def test_a_script_that_the_call_writes_itself(shop):
    write = [".mode list", ".headers off", ".once next.sql", "SELECT 'DROP TABLE books; COPY (SELECT 1) TO p.csv;';"]
    result = shop.agent("-box", "s.db", *commands(*write, ".read next.sql"), route=HAND_OFF)
    assert (
        "changed s.db; duckdb-shim undo" in result.stderr
        and "next.sql may have changed other files or databases; no copy" in result.stderr
    )
    assert undo(shop).returncode == 0 and books_in(shop) == 100


def test_no_agent_keeps_a_copy_and_adds_no_word(shop):
    assert shop.agent("-no-agent", "s.db", stdin="DROP TABLE books;", route=HAND_OFF).stderr == ""
    assert undo(shop).returncode == 0 and books_in(shop) == 100


def test_a_file_that_has_changed_since_needs_force_and_is_kept(shop):
    shop.agent("s.db", "-c", "DELETE FROM books")
    shop.ask_real("s.db", "INSERT INTO books VALUES (1, 'later')")
    refused = undo(shop)
    assert refused.returncode == 1 and "--force" in refused.stderr and books_in(shop) == 1
    (item,) = kept(shop)[0]["items"]
    assert item["changed_since"] and shop.ask_real(
        ":memory:", f"ATTACH '{item['copy']}' (READ_ONLY); FROM s.books LIMIT 1"
    )
    replaced = json.loads(undo(shop, "--force", "--json").stdout)["replaced"]
    assert books_in(shop) == 100 and books_in(shop, next(shop.work.joinpath(replaced).rglob("s.db"))) == 1


def test_undo_waits_for_whoever_has_the_database_open(shop):
    shop.agent("s.db", "-c", "DELETE FROM books")
    with shop.start([shop.official, "-readonly", "s.db"], bufsize=0) as reader:
        reader.stdin.write(b".print ready\n")
        assert reader.stdout.readline() == b"ready\n"
        waiting = shop.start([shop.admin, "undo"])
        assert f"PID {reader.pid}".encode() in waiting.stderr.readline()
    assert waiting.wait() == 0 and books_in(shop) == 100


def test_keeping_a_copy_does_not_drop_the_lock(shop):
    with shop.start_agent("s.db", bufsize=0) as agent:
        agent.stdin.write(b"DELETE FROM books;\n.print ready\n")
        assert agent.stdout.readline() == b"ready\n"
        assert "lock" in shop.real("s.db", "FROM books").stderr and "still running" in undo(shop).stderr


def test_a_log_from_before_the_call_is_part_of_the_copy(shop):
    shop.ask_real("s.db", "PRAGMA disable_checkpoint_on_shutdown; INSERT INTO books VALUES (1, 'in the log')")
    for flag in ("-batch", "-box"):
        assert (shop.work / "s.db.wal").exists()
        shop.agent(flag, "s.db", "-c", "DROP TABLE books", route=None)
        assert undo(shop).returncode == 0
    assert books_in(shop) == 101


def test_each_folder_has_its_own_steps(shop):
    shop.work = shop.work.rename(shop.work.with_name("a long name " * 8))
    shop.agent("s.db", "-c", "DELETE FROM books")
    shop.work, work = shop.home, shop.work
    assert f"{work}/s.db" in undo(shop).stderr and not kept(shop)
    assert undo(shop, str(work / "s.db")).returncode == 0 and books_in(shop, work / "s.db") == 100


@pytest.mark.parametrize("flag", ["-batch", "-box"])
def test_where_nothing_can_be_kept_it_is_said_and_a_mistake_is_refused(shop, flag):
    with_settings(shop, 'undo = "0.01kB"')
    shop.write("lake/notes.txt", "more than ten bytes")
    mistakes = {
        "COPY (FROM 'p.csv' LIMIT 0) TO 'p.csv'": "its own input",
        "COPY (SELECT 1) TO 's.db'": "s.db is a database",
        "COPY (SELECT 1 a, 2 b) TO 'lake' (PARTITION_BY a, OVERWRITE)": "notes.txt",
    }
    for statement, evidence in mistakes.items():
        result = shop.agent(flag, "-c", statement, route=None)
        assert result.returncode == 1 and evidence in result.stderr and "no copy can be kept" in result.stderr
    assert (shop.work / "p.csv").read_text() == TOWNS and (shop.work / "lake/notes.txt").exists()
    result = shop.agent(flag, "s.db", "-c", "DELETE FROM books", route=None)
    assert result.returncode == 0 and "cannot be undone" in result.stderr and "budget" in result.stderr


def test_a_finding_stops_a_write_without_a_copy_once(shop):
    with_settings(shop, "undo = false")
    call = ["s.db", "-c", "CREATE OR REPLACE TABLE books AS FROM books WHERE id NOT IN (1, NULL)"]
    assert "run it again" in errors_in(shop.agent(*call))[0]["hint"] and books_in(shop) == 100
    assert "undo is turned off" in shop.agent(*call).stderr and books_in(shop) == 0


def test_a_store_that_is_not_ours_is_not_used(shop):
    store_of(shop).mkdir(0o755)
    assert "cannot be undone" in shop.agent("s.db", "-c", "DROP TABLE books").stderr
    assert not list(store_of(shop).iterdir())


def test_the_oldest_copies_make_room_and_all_go_after_a_day(shop):
    with_settings(shop, f'undo = "{2.9 * (shop.work / "s.db").stat().st_size / 1000}kB"')
    for number in range(3):
        shutil.copy(shop.work / "s.db", shop.work / f"{number}.db")
        shop.agent(f"{number}.db", "-c", "DELETE FROM books")
    assert [call["items"][0]["path"][-4:] for call in kept(shop)] == ["2.db", "1.db"]
    os.utime(min(store_of(shop).iterdir()), (time.time() - 25 * 3600,) * 2)
    shop.agent("-c", "SELECT 1")
    assert len(list(store_of(shop).iterdir())) == 1
    assert undo(shop, "--clear").returncode == 0 and not store_of(shop).exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("record.jsonl", "", "damaged"), ("record.jsonl", '{"format": 2}', "format 2"), ("s.db", "", "damaged")],
)
def test_a_damaged_store_restores_nothing_and_still_takes_copies(shop, name, content, message):
    shop.agent("s.db", "-c", "DELETE FROM books WHERE id < 10")
    next(store_of(shop).rglob(name)).write_text(content)
    result = undo(shop)
    assert result.returncode == 1 and message in result.stderr and books_in(shop) == 90
    shop.agent("s.db", "-c", "DELETE FROM books")
    assert undo(shop).returncode == 0 and books_in(shop) == 90


@pytest.mark.parametrize("flag", ["-batch", "-box"])
def test_of_a_large_database_only_the_damage_is_kept(box, flag):
    table = "CREATE TABLE k(id INT PRIMARY KEY, v TEXT COLLATE NOCASE, g INT AS (id + 1))"
    box.ask_real("s.db", f"{BOOKS}; {table}; INSERT INTO k VALUES (1, 'A'), (2, 'b'); CREATE INDEX i ON k(v)")
    query = "FROM v ORDER BY id; FROM k WHERE v = 'a'; SELECT sql FROM duckdb_indexes()"
    before = box.ask_real("s.db", query)
    os.truncate(box.work / "s.db", LARGE_BYTES)  # DuckDB reads no further than its last block
    box.agent(flag, "s.db", "-c", "DELETE FROM books WHERE id < 3; DROP TABLE k; DROP VIEW v", route=None)
    (call,) = kept(box)
    assert call["items"][0]["holds"] == ["3 rows of books", "2 rows of k", "view v"] and call["bytes"] < 2_000_000
    assert undo(box).returncode == 0 and box.ask_real("s.db", query) == before


def test_an_upsert_into_a_large_database_keeps_the_rows_that_it_meets(latest):
    latest.ask_real("s.db", "CREATE TABLE k(id INT PRIMARY KEY, v INT); INSERT INTO k SELECT range, 0 FROM range(50)")
    os.truncate(latest.work / "s.db", LARGE_BYTES)
    latest.agent(
        "s.db", "-c", "INSERT INTO k(v, id) VALUES (7, '3'), (7, '4') ON CONFLICT DO UPDATE SET v = excluded.v"
    )
    assert undo(latest).stdout.startswith("restored 2 rows of k")
    assert latest.ask_real("s.db", "SELECT count(*), sum(v) FROM k") == ["50|0"]


def test_an_encrypted_database_is_only_kept_as_it_is(latest):
    attach = "SET force_mbedtls_unsafe = 'true'; ATTACH 'e.db' (ENCRYPTION_KEY 'opensesame')"
    latest.ask_real(":memory:", f"{attach}; CREATE TABLE e.salaries AS SELECT 'plain to see' AS a")
    os.truncate(latest.work / "e.db", LARGE_BYTES)
    with_settings(latest, 'undo = "100MB"')
    assert "cannot be undone" in latest.agent("-c", f"{attach}; UPDATE e.salaries SET a = a || '!'").stderr
    os.truncate(latest.work / "e.db", 2 << 20)
    assert "duckdb-shim undo" in latest.agent("-c", f"{attach}; DROP TABLE e.salaries").stderr
    stored = b"".join(path.read_bytes() for path in latest.tmp.rglob("*") if path.is_file())
    assert not any(secret in stored for secret in (b"plain to see", b"opensesame", b"salaries"))
    assert undo(latest).returncode == 0
    assert latest.ask_real(":memory:", f"{attach}; FROM e.salaries") == ["plain to see!"]


def test_why_and_stats_know_of_copies(shop):
    with_settings(shop, 'log = "calls.jsonl"')
    why = shop.run([shop.admin, "why", "-box", "s.db", "DROP TABLE books"], env={"CLAUDECODE": "1"})
    assert "guard: undo" in why.stdout and not store_of(shop).exists()
    shop.agent("s.db", "-c", "DROP TABLE books")
    assert "copies kept for undo: 1 call" in shop.run([shop.admin, "stats"]).stdout


def test_broken_sql_breaks_no_guard():
    chance = random.Random(1)
    texts = [
        "COPY (FROM t) TO (getvariable('p') || $q) WITH (FORMAT csv, PARTITION_BY (a, \"b\"), FILENAME_PATTERN 'x{i}')",
        "EXPORT DATABASE d TO 'dump' (FORMAT parquet); SET log_query_path = 'a'; SET VARIABLE p TO 'a'",
        "ATTACH IF NOT EXISTS 'a' || '.db' AS a (READ_ONLY false); DROP MACRO TABLE IF EXISTS a.m",
        "WITH w AS (SELECT 1) UPDATE a.t x SET (a, b) = (1, 2) FROM w WHERE true RETURNING *",
        "INSERT OR REPLACE INTO t AS x BY NAME (a) VALUES (1) ON CONFLICT DO UPDATE SET a = 1",
        "MERGE INTO t USING u ON a WHEN MATCHED THEN UPDATE SET a = 1; ALTER TABLE t ALTER COLUMN a SET DATA TYPE INT",
        "PREPARE p AS DELETE FROM t USING u WHERE ?; EXPLAIN ANALYZE EXECUTE p(1); COMMENT ON COLUMN t.a IS ''",
    ]
    for _ in range(3000):
        tokens = [token for token in Statement(chance.choice(texts)).tokens if chance.random() > 0.15]
        text = " ".join(tokens[: chance.randint(1, 40)])
        chunk = split_command(text)
        Lookout("s.db", is_read_only=False).read([chunk])
        for damage in filter(None, map(damage_of, chunk.statements if text[:1] != "." else [])):
            assert damage.label or not damage.verb
            assert damage.verb == "alter" or not damage.altered_column
            if damage.verb in ("delete", "update", "merge", "insert"):
                selection = selection_of(damage, {"a": "INT"}, [["a"]])
                assert selection is None or "FROM" in selection.query("1")


def test_of_a_large_folder_only_the_partitions_that_are_written_are_kept(latest):
    with_settings(latest, 'undo = "1MB"')
    os.truncate(latest.write("lake/day=a%20b/data_0.csv", ""), LARGE_BYTES)
    latest.write("lake/day=c%2Fd/data_0.csv", "old")
    result = latest.agent("-c", "COPY (SELECT 'c/d' AS day, 1) TO 'lake' (PARTITION_BY day, OVERWRITE_OR_IGNORE)")
    assert "replaced lake/day=c%2Fd/data_0.csv; duckdb-shim undo" in result.stderr and undo(latest).returncode == 0
    assert (latest.work / "lake/day=c%2Fd/data_0.csv").read_text() == "old"


@needs_root
def test_copies_give_way_to_a_write_that_needs_their_space(latest):
    rows = "SELECT repeat('x', 999) FROM range"
    script = f"""mount -t tmpfs -o size=100m none {latest.tmp} && cd {latest.tmp} && head -c 20000000 /dev/zero > a.csv
        duckdb -c "COPY (SELECT 1) TO 'a.csv'" && duckdb -c "COPY ({rows}(95000)) TO 'b.csv'" && duckdb-shim undo"""
    result = latest.run(["unshare", "--mount", "bash", "-c", script], env={"CLAUDECODE": "1"})
    assert "restores it" in result.stderr and "COPY 95000 rows" in result.stderr and "nothing to undo" in result.stderr


@pytest.mark.parametrize(
    "script",
    [
        "duckdb -box s.db 'INSERT INTO log VALUES (1)'",
        "(echo 'FROM log;'; sleep 0.5; echo 'INSERT INTO log VALUES (1);') | duckdb -box s.db",
    ],
)
def test_a_stored_trigger_that_a_hand_off_fires(shop, script):
    shop.ask_real("s.db", "CREATE TABLE log(a INT)")
    assert "undo" not in shop.shell(script, route=HAND_OFF).stderr and undo(shop).returncode == 1
    shop.ask_real("s.db", "CREATE TRIGGER g AFTER INSERT ON log FOR EACH STATEMENT DELETE FROM books")
    assert "duckdb-shim undo" in shop.shell(script, route=HAND_OFF).stderr and books_in(shop) == 0
    assert undo(shop).returncode == 0 and books_in(shop) == 100


def test_a_trigger_that_a_hand_off_makes_itself(shop):
    trigger = "CREATE TRIGGER g AFTER INSERT ON log FOR EACH STATEMENT DELETE FROM books"
    result = shop.agent(
        "-box", "s.db", f"CREATE TABLE log(a INT); {trigger}; INSERT INTO log VALUES (1)", route=HAND_OFF
    )
    assert "duckdb-shim undo" in result.stderr and undo(shop).returncode == 0 and books_in(shop) == 100


@pytest.mark.parametrize("flag", ["-batch", "-box"])
def test_a_stored_secret_is_not_copied_and_that_is_said(latest, flag):
    latest.ask_real(":memory:", "CREATE PERSISTENT SECRET k (TYPE http, BEARER_TOKEN 'opensesame')")
    result = latest.agent(flag, "-c", "DROP SECRET k", route=None)
    assert "DROP SECRET k; no copy was kept" in result.stderr and not store_of(latest).exists()


def test_after_a_checkpoint_the_copy_is_of_the_moment_before_the_loss(shop):
    result = shop.agent(
        "s.db", "-c", "INSERT INTO books VALUES (1, 'a'); CHECKPOINT; INSERT INTO books FROM v; TRUNCATE books"
    )
    assert notes_in(result)[-1] == "TRUNCATE books: all 202 rows; duckdb-shim undo restores them"
    assert undo(shop).returncode == 0 and books_in(shop) == 202


def test_a_file_is_restored_under_all_its_names(shop):
    os.link(shop.work / "p.csv", shop.work / "other name.csv")
    shop.agent(*commands(".once p.csv", "SELECT 5"))
    assert undo(shop).returncode == 0 and (shop.work / "other name.csv").read_text() == TOWNS


@pytest.mark.parametrize(
    "script",
    [
        "DELETE FROM books WHERE id = 1; ALTER TABLE books RENAME id TO n; ALTER TABLE books RENAME TO renamed",
        "DROP TABLE books; ALTER TABLE spare RENAME TO books; DROP TABLE books",
        "DROP VIEW v; CREATE TABLE v AS SELECT 1; DROP TABLE spare; CREATE VIEW spare AS SELECT 1",
        "UPDATE books SET name = n FROM (VALUES (1, 'p'), (1, 'q')) s(i, n) WHERE id = i",
    ],
)
def test_names_that_change_hands_in_a_large_database(box, script):
    box.ask_real("s.db", f"{BOOKS}; COMMENT ON VIEW v IS 'all'; CREATE TABLE spare AS SELECT 7")
    query = "FROM v ORDER BY id; FROM spare; SHOW TABLES; SELECT sql, comment FROM duckdb_views() WHERE NOT internal"
    before = box.ask_real("s.db", query)
    os.truncate(box.work / "s.db", LARGE_BYTES)
    assert "duckdb-shim undo" in box.agent("s.db", "-c", script).stderr and kept(box)[0]["bytes"] < 3_000_000
    result = undo(box)
    assert result.returncode == 0 and box.ask_real("s.db", query) == before, result.stderr


@pytest.mark.parametrize("path", ["('s' || '.db')", "(getvariable('p'))", "IF NOT EXISTS 's' || '.db'"])
def test_a_hand_off_follows_a_computed_attachment(shop, path):
    result = shop.agent(
        "-box", "-c", f"SET VARIABLE p = 's.db'; ATTACH {path} AS a; DROP TABLE a.books", route=HAND_OFF
    )
    assert "duckdb-shim undo" in result.stderr and undo(shop).returncode == 0 and books_in(shop) == 100


def test_a_log_over_a_file(shop):
    logging = "CALL enable_logging(storage = 'file', storage_path = 'p.csv'); SELECT 1; CALL truncate_duckdb_logs()"
    assert "replaced p.csv" in shop.agent("-c", logging, route=HAND_OFF).stderr
    assert undo(shop).returncode == 0 and (shop.work / "p.csv").read_text() == TOWNS
