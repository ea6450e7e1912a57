"""Where SQL comes from, the dot commands, and what happens after an error."""

import re

import pytest
import rotation
from sandbox import HAND_OFF, IN_PROCESS, commands, errors_in, notes_in, rows_in

from shim.base.flags import FLAGS
from shim.base.releases import Release
from shim.script.commands import COMMANDS, REAL_ONLY


def test_sources_of_sql_run_in_the_real_order(box):
    box.write("init.sql", ".print init\n")
    box.write("f.sql", ".print f\n")
    arguments = [":memory:", ".print last", "-c", ".print c", "-f", "f.sql", "-cmd", ".print cmd", "--s", ".print s"]
    arguments += ["-init", "init.sql"]
    assert box.agent(*arguments).stdout == box.real(*arguments).stdout == "init\nc\nf\ncmd\ns\nlast\n"
    assert box.agent("-cmd", "SET threads = 1", "-cmd", ".print cmd", stdin=".print stdin").stdout == "cmd\nstdin\n"
    assert box.agent("-no-stdin", stdin=".print stdin").stdout == ""
    assert rows_in(box.shell("duckdb -f <(echo 'SELECT 1'); echo 'SELECT 2' | duckdb -f /dev/stdin")) == [["1"], ["2"]]


def test_duckdbrc_outranks_the_defaults_and_init_replaces_it(box):
    (box.home / ".duckdbrc").write_text(".startup_text none\n.prompt 'D> '\n.maxwidth 80\n.maxrows 2\n")
    result = box.agent("-c", "FROM range(5)")
    assert "first 1 and last 1 of 5 rows" in result.stdout and result.stderr == ""
    assert len(rows_in(box.agent("-init", "/dev/null", "-c", "FROM range(5)"))) == 5


def test_a_failed_init_file_stops_everything(box):
    box.write("init.sql", "SELECT nope;\n")
    result = box.agent("-init", "init.sql", "-c", ".print ran")
    assert (result.stdout, result.returncode) == ("", 1)
    assert (
        errors_in(result)[1]["exception_message"] == 'Encountered errors while executing init file "init.sql". Exiting.'
    )


def test_an_init_file_that_allows_for_errors_runs_on(box):
    box.write("init.sql", ".bail off\nSELECT nope;\n.print init\n")
    (box.home / ".duckdbrc").write_text(".print rc\n")
    for init in ("init.sql", ""):
        ours, real = (run("-init", init, "-c", ".print ran") for run in (box.agent, box.real))
        assert (ours.stdout, ours.returncode) == (real.stdout, real.returncode) and "ran" in ours.stdout


def test_a_database_goes_by_the_name_of_its_link(box):
    box.ask_real("sales_2026.db", "CREATE TABLE t AS SELECT 7")
    (box.work / "sales.db").symlink_to("sales_2026.db")
    result = box.agent("sales.db", *commands("FROM sales.t", ".open sales.db", "FROM sales.t"))
    assert rows_in(result) == [["7"], ["7"]]
    (box.work / "link.csv").symlink_to(box.write("target.csv", "a\n1\n"))
    assert box.agent("link.csv", "-c", "FROM link", route=HAND_OFF).returncode == 0


def test_safe_mode_begins_once_the_database_is_open(box):
    box.write("a.csv", "x\n1\n")
    ours, real = (run("-safe", "a.csv", "-c", "FROM file") for run in (box.agent, box.real))
    assert (ours.stdout, ours.returncode) == (real.stdout, real.returncode) == ("", 1)


@pytest.mark.parametrize("first", ["SET threads = 1", "USE main", "BEGIN", "CREATE TEMP TABLE t(i INT)"])
def test_a_summary_after_the_session_has_changed(box, first):
    assert rows_in(box.agent("-c", f"{first}; SUMMARIZE FROM range(5)"))[0][:4] == ["range", "BIGINT", "0", "4"]


@pytest.mark.parametrize("name", ["export_state", "enable_profile_sync", "enable_logging", "sql_tokenize", "_"])
def test_a_column_may_have_the_name_of_something_that_we_lack(box, name):
    result = box.shell(f"duckdb -c 'SELECT range AS {name}, {name} FROM range(1000)' | wc -l")
    assert result.stdout == "1003\n"


def test_a_name_that_looks_like_a_verb_is_no_write(box):
    alias = "copy" if box.version.startswith("2") else "AS copy"
    result = box.agent(stdin=f"SELECT nope;\nWITH m AS (SELECT count(*) {alias} FROM range(3)) FROM m;\n")
    assert rows_in(result) == [["3"]] and not notes_in(result)


def test_databases(box):
    box.write("people.csv", "name\nAda\n")
    assert rows_in(box.agent("people.csv", "-c", "FROM file; FROM people")) == [["Ada"], ["Ada"]]
    box.agent("my.db", "CREATE TABLE t AS SELECT 1")
    result = box.agent("-readonly", "my.db", "-c", "FROM t; DELETE FROM t")
    assert (rows_in(result), result.returncode) == ([["1"]], 1)
    result = box.agent(
        *commands(".open --readonly my.db", "FROM t", ".open --new my.db", ".tables", ".open", ".databases")
    )
    assert result.stdout.splitlines()[2:] == ["| 1 |", "no tables", "..databases (table): memory (memory)"]


def test_python_variables_are_no_tables(box):
    for name in ("self", "text", "prefix"):
        assert errors_in(box.agent("-c", f"FROM {name}"))[0]["exception_type"] == "Catalog"


@pytest.mark.parametrize(
    ("arguments", "stdin", "printed"),
    [
        (["-c", "SELECT 1; SELECT nope; SELECT 2", "-c", "SELECT 3"], "", ["1"]),
        (["-cmd", "SELECT nope"], "SELECT 1;", []),
        (["-f", "bad.sql", "-c", "SELECT 3"], "", ["1"]),
        (["-c", ".read bad.sql", "-c", "SELECT 3"], "", ["1"]),
        ([], "SELECT nope; SELECT 1;\nSELECT 2;\n.nope\nSELECT 3", ["2", "3"]),
        ([], ".read bad.sql\nSELECT 3;", ["1", "3"]),
        (["-bail"], "SELECT nope;\nSELECT 2;", []),
        ([], ".bail on\nSELECT nope;\nSELECT 2;", []),
        (["-c", ".bail off", "-f", "bad.sql"], "", ["1", "2"]),
        (["-c", ".bail off", "-c", "SELECT nope", "-c", "SELECT 3"], "", ["3"]),
        ([], ".bail off\n.open no/such/folder.db\nSELECT 1;", []),
        ([], "SELECT nope;\n.exit 0\n", []),
    ],
)
def test_going_on_after_an_error(box, arguments, stdin, printed):
    box.write("bad.sql", "SELECT 1;\nSELECT nope;\nSELECT 2;\n")
    result = box.agent(*arguments, stdin=stdin)
    assert ([row[0] for row in rows_in(result)], result.returncode) == (printed, 1)


@pytest.mark.parametrize(
    "effect", ["DELETE FROM t;", "EXPLAIN ANALYZE DELETE FROM t;", "FROM counter;", ".once keep.txt"]
)
def test_after_an_error_stdin_stops_before_any_effect(box, effect):
    box.ask_real(
        "my.db", "CREATE TABLE t AS FROM range(3); CREATE SEQUENCE s; CREATE VIEW counter AS SELECT nextval('s')"
    )
    kept = box.write("keep.txt", "kept")
    result = box.agent("my.db", stdin=f"CREATE TABLE bak AS SELECT nope FROM t;\nSELECT 1;\n{effect}\nSELECT 2;\n")
    assert rows_in(result) == [["1"]]
    assert notes_in(result) == [
        f"stopped after the error; not run: {effect.rstrip(';')} (line 3) and 1 more; .bail off runs everything"
    ]
    assert box.ask_real("my.db", "SELECT count(*), nextval('s') FROM t") == ["3|1"] and kept.read_text() == "kept"


def test_plain_queries_on_the_line_of_an_effect_still_run(box):
    result = box.agent(stdin="SELECT nope;\nSELECT 1; CREATE TABLE t(i INT); SELECT 2;\nSELECT 3;")
    assert rows_in(result) == [["1"]] and "CREATE TABLE t(i INT) (line 2) and 2 more" in notes_in(result)[0]


def test_bail_off_runs_everything(box):
    result = box.agent(stdin=".bail off\nSELECT nope;\nCREATE TABLE t AS SELECT 5;\nFROM t;")
    assert (rows_in(result), result.returncode) == ([["5"]], 1)


@pytest.mark.parametrize("tail", ["SELECT 1 1 1", "SELECT 1) UNION (SELECT 2"])
def test_a_syntax_error_stops_what_the_real_cli_would_not_run(box, tail):
    for name, run in (("ours.db", box.agent), ("real.db", box.real)):
        assert run(name, "-c", f"CREATE TABLE t(i INT); {tail}").returncode == 1
    assert box.ask_real("ours.db", "SHOW TABLES") == box.ask_real("real.db", "SHOW TABLES")


def test_quit_and_exit(box):
    assert box.agent("-c", ".exit 7", "-c", ".print later").returncode == 7
    assert box.agent("-c", ".quit", "-c", ".print later").stdout == "later\n"
    assert box.agent(stdin=".print a\n.quit\n.print b\n").stdout == "a\n"


def test_dot_commands_print_as_the_official_agent_mode(box, oracle):
    script = r""".show
.nullvalue "a\tb"
.mode csv
.separator ; "\n"
.headers off
.maxbytes 2k
.maxbytes
.show
.print a  "b c" 'd\n'
.changes on
CREATE TABLE t AS FROM range(2);
INSERT INTO t VALUES (1); DELETE FROM t;
SELECT 1;
.changes off
.echo on
-- comment
# hash
SELECT 1;  SELECT
2; -- end
.echo off
.schema --no-indent t
"""
    assert box.agent("-agent", stdin=script).stdout.replace("claude-code", "on") == oracle(stdin=script).stdout


def test_timer(box):
    lines = box.agent(stdin=".timer on\nSET threads = 1;\n.timer off\nSET threads = 1;").stdout
    assert re.fullmatch(r"Run Time \(s\): real \d+\.\d{3} user \d+\.\d{6} sys \d+\.\d{6}\n", lines)


def test_cd_read_and_a_script_that_writes_its_own_next_part(box):
    box.write("sub/a.sql", ".mode list\n.headers off\n.once next.sql\nSELECT 'SELECT 42;';\n.read next.sql\n")
    assert box.agent(*commands(".cd sub", ".read a.sql")).stdout == "42\n"


def test_tables_quotes_names_and_says_when_nothing_matches(box):
    setup = (
        'CREATE SCHEMA "my s"; CREATE TABLE "my s"."order"(id INT PRIMARY KEY, "a.b" TEXT); CREATE VIEW v AS SELECT 1 x'
    )
    assert box.agent(*commands(setup, ".tables", ".tables V", '.tables "it\'s"')).stdout.splitlines() == [
        "memory.main.v (view): x INTEGER",
        'memory."my s"."order" (table, ~0 rows): id INTEGER PK, "a.b" VARCHAR',
        "memory.main.v (view): x INTEGER",
        "no tables match 'it''s'",
    ]


def test_schemas_inside_schemas_are_named_in_full(latest):
    setup = "".join(
        f"CREATE SCHEMA {name}; CREATE SCHEMA {name}.b; CREATE TABLE {name}.b.t({name} INT);" for name in "ac"
    )
    result = latest.agent("-c", setup, "-c", ".tables", "-c", "FROM b.t")
    assert result.stdout == "".join(f"memory.{name}.b.t (table, ~0 rows): {name} INTEGER\n" for name in "ac")
    assert errors_in(result)[0]["hint"] == "it is in several places: a.b.t, c.b.t"


def test_help(latest):
    import bpe_openai

    text = latest.agent("-c", ".help agent").stdout
    topics = [
        ".maxrows",
        ".maxbytes",
        "-no-agent",
        "DUCKDB_AGENT_MODE",
        " 3 ",
        "max_execution_time",
        "duckdb_functions()",
    ]
    assert all(topic in text for topic in topics)
    assert len(bpe_openai.get_encoding("o200k_base").encode(text)) < 340
    assert ".once [--bom] [FILE]: " in latest.agent("-c", ".help").stdout


def test_getenv(box):
    env = {"ONE": "it's\n1", "SECRET": "hunter2"}
    query = "SELECT getenv('ONE') a, GetEnv('UNSET') b, getenv(NULL) c"
    assert rows_in(box.agent("-c", query, env=env)) == [['"it\'s\\n1"', "", "NULL"]]
    assert rows_in(box.agent("-c", "SELECT getenv(n) FROM (VALUES ('SECRET')) t(n)", env=env)) == [["hunter2"]]
    box.ask_real("my.db", "CREATE VIEW v AS SELECT getenv('SECRET'); CREATE MACRO m() AS getenv('SECRET')")
    box.ask_real("my.db", "CREATE TABLE t(i INT, who TEXT DEFAULT getenv('SECRET'))")
    for query in ("FROM v", "BEGIN; SELECT m(); COMMIT", "INSERT INTO t(i) VALUES (1); SELECT who FROM t"):
        assert rows_in(box.agent("my.db", "-c", query, env=env)) == [["hunter2"]]
    box.agent("new.db", "-c", "CREATE VIEW v AS SELECT getenv('SECRET')", env=env)
    assert b"hunter2" not in (box.work / "new.db").read_bytes() and box.ask_real("new.db", "FROM v") == [""]


@pytest.mark.parametrize(
    "texts",
    [
        ["FROM 'a.csv'"],
        ["COPY (SELECT 1) TO 'b.csv'"],
        ["SELECT getenv('HOME')"],
        ["SET threads = 1"],
        ["SET enable_external_access = true"],
        ["SELECT 1", ".tables", "PRAGMA version", "EXPLAIN SELECT 1", "FROM range(2000000) LIMIT 1"],
        *([f".{command}"] for command in ("read a.sql", "once b.csv", "output b.csv", "open b.db", "cd /")),
    ],
)
def test_safe_mode_restricts_as_in_the_real_binary(box, texts):
    box.write("a.csv", "x\n1\n")
    box.write("a.sql", "SELECT 1;")
    ours = box.agent("-safe", *commands(*texts))
    assert sorted(path.name for path in box.work.iterdir()) == ["a.csv", "a.sql"]
    assert ours.returncode == box.real("-safe", *commands(*texts)).returncode


def test_restrictions_bind_hints_and_notes_too(box):
    box.write("secret_plans.csv", "x,y\n1,NA\n2,3\n")
    lock = "SET enable_external_access = false; SET lock_configuration = true;"
    for arguments in (
        ["-safe", "-c"],
        ["-c", lock, "-c"],
        ["-c", "SET disabled_filesystems = 'LocalFileSystem'", "-c"],
    ):
        for query in ("FROM 'secret_plan.csv'", "FROM secret_plans", "SELECT nope FROM 'secret_plans.csv'"):
            result = box.agent(*arguments, query)
            assert result.returncode == 1 and "hint" not in errors_in(result)[0] and not notes_in(result)
    leak = f"SELECT getenv('SECRET') IS NULL; {lock} SELECT macro_definition FROM duckdb_functions() WHERE NOT internal"
    assert "hunter2" not in box.agent("-c", leak, env={"SECRET": "hunter2"}).stdout
    assert box.agent("-c", f"{lock} SET max_execution_time = 5").returncode == 1


def test_secrets_and_extensions_are_where_the_real_binary_has_them(box):
    box.ask_real(":memory:", "CREATE PERSISTENT SECRET mine (TYPE http, BEARER_TOKEN 'x')")
    assert rows_in(box.agent("-c", "SELECT name FROM duckdb_secrets()")) == [["mine"]]
    platform = box.ask_real(":memory:", "PRAGMA platform")[0]
    extension = box.home / ".duckdb" / "extensions" / f"v{box.version}" / platform / "mine.duckdb_extension"
    extension.parent.mkdir(parents=True)
    extension.touch()
    query = "SELECT install_path FROM duckdb_extensions() WHERE extension_name = 'mine'"
    assert [row[0] for row in rows_in(box.agent("-c", query))] == box.ask_real(":memory:", query) == [str(extension)]


def test_a_pipe_that_stays_open_is_a_conversation(box):
    process = box.start_agent(bufsize=0)
    process.stdin.write(b"CREATE TABLE t AS SELECT 1 AS a;\n")
    assert process.stderr.readline().startswith(b"duckdb agent mode on")
    assert process.stderr.readline() == b"note: CREATE t: 1 rows\n"
    process.stdin.write(b"SELECT a + 1\n")
    process.stdin.write(b"FROM t;\n")
    assert [process.stdout.readline() for _ in range(3)][2] == b"| 2 |\n"
    process.communicate()
    assert process.returncode == 0


@pytest.mark.parametrize(
    "script",
    [
        "duckdb -c \"$S\" -c '.mode latex' -c 'FROM t'",
        "duckdb -f all.sql",
        "duckdb -init all.sql -no-stdin",
        "duckdb -c '.cd sub' -c '.read outer.sql'",
        "duckdb < all.sql",
        "cat all.sql | duckdb",
        "cat padding.sql all.sql | duckdb",
        "duckdb -f <(cat padding.sql all.sql)",
    ],
)
def test_what_we_lack_is_handed_off_whole_before_anything_runs(box, script):
    first = "CREATE TABLE t AS SELECT 1 AS a;"
    box.write("all.sql", f"{first}\n.print once\n.mode latex\nFROM t;\n")
    box.write("sub/outer.sql", ".read ../all.sql\n")
    box.write("padding.sql", "-- padding\n" * 50_000)
    result = box.shell(script, {"S": first}, route=HAND_OFF)
    assert result.stdout.count("\\begin{tabular}") == 1 and result.stdout.count("once") <= 1, result.stderr
    assert result.returncode == 0


def test_duckdbrc_is_looked_through_too(latest):
    (latest.home / ".duckdbrc").write_text(".mode latex\n")
    assert latest.agent("-c", "SELECT 1", route=HAND_OFF).stdout.startswith("\\begin{tabular}")


def test_every_flag_of_the_real_cli_is_in_our_table(box):
    usage = box.real("-help")
    text = re.sub(r"\x1b\[\d+m", "", usage.stdout + usage.stderr).replace("-[no]header", "-header")
    flags = re.findall(r"(?m)^ +-([a-z-]+)( [A-Z]+\b)?", text)
    assert len(flags) > 25
    release = Release(box.version)
    for name, value in flags:
        assert FLAGS[name].takes_value == bool(value) and not release.lacks_flag(f"-{name}"), name
    unknown = {name for name in FLAGS if not release.lacks_flag(f"-{name}")} - {name for name, _ in flags}
    assert unknown <= {"agent", "no-agent", "noheader", "jsonlines"}


def test_every_dot_command_of_the_real_cli_runs_here_or_is_handed_off(box):
    text = re.sub(r"\x1b\[\d+m", "", box.real("-c", ".help").stdout)
    names = set(re.findall(r"(?m)^\.([a-z_]+)", text))
    box.write("a.csv", "a\n1\n")
    assert len(names) > 45 and names <= {*COMMANDS, *REAL_ONLY}
    for name in rotation.share_of(box, sorted(names)):
        typed = ".import --csv a.csv t" if name == "import" else f".{name}"
        result = box.agent("-c", ".exit 9", "-c", typed, route=IN_PROCESS if name in COMMANDS else HAND_OFF)
        assert result.returncode == 9, name


def test_whatever_is_built_into_the_real_cli_alone_is_handed_off(box):
    listings = {
        "SELECT {}()": "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_name <> 'getenv'",
        "LOAD {}": "SELECT extension_name FROM duckdb_extensions() WHERE loaded",
    }
    for use, listing in listings.items():
        lacking = set(box.ask_real(":memory:", listing)) - set(
            box.agent("-c", ".mode list", "-c", listing).stdout.splitlines()
        )
        assert lacking
        for name in lacking:
            assert box.agent("-c", ".exit 9", "-c", use.format(name), route=HAND_OFF).returncode == 9


@pytest.mark.parametrize("arguments", [["-nope"], ["-c"], ["-version"], ["-storage-version", "nope"], ["-c", ".dump"]])
def test_handed_off_calls_give_the_real_answer(box, arguments):
    ours, real = box.agent(*arguments, route=HAND_OFF), box.real(*arguments)
    assert (ours.stdout, ours.returncode) == (real.stdout, real.returncode)


def test_storage_version(latest):
    latest.agent("-storage-version", "v1.4.0", "my.db", "-c", "CREATE TABLE t(i INT)")
    assert "v1.4.0+" in latest.ask_real("my.db", "SELECT tags FROM duckdb_databases() WHERE path IS NOT NULL")[0]
