"""Every in-process format gives the bytes of the real binary of the same version, without agent mode."""

import random
import socket
import subprocess
from itertools import cycle

import pytest
from prepare import CLI_RELEASES
from sandbox import HAND_OFF, IN_PROCESS, commands

from shim.render import table
from shim.render.formats import FORMATS, Style

MODES = ["csv", "tabs", "json", "jsonlines", "list", "line", "markdown"]
VALUES = """
    SELECT 1 AS i, 1.5::DOUBLE AS d, 'inf'::DOUBLE AS inf, '-inf'::FLOAT AS low, 'nan'::DOUBLE AS nan, 1e20::FLOAT AS f,
        1.50 AS exact, 2::HUGEINT AS h, 3::UBIGINT AS u, 5::BIGNUM AS big, true AS b, E'a"é\\n\\t\\\\z' AS s, '' AS e,
        'it''s' AS q, 'a,b;c|d' AS sep, ' x ' AS pad, chr(127) || chr(1) AS ctl, NULL::INT AS z, [1, NULL] AS l,
        {'a': 'x'} AS st, '{"a": 1}'::JSON AS j, 'a\\x00'::BLOB AS bl, MAP {1: 2} AS m, union_value(k := 1) AS un,
        [1, 2]::INT[2] AS arr, DATE '2020-01-01' AS day, 'a'::ENUM('a') AS en, NULL AS nothing, {'a': NULL} AS hollow,
        union_value(k := NULL::INT) AS empty_member,
        'A' COLLATE nocase AS one_way, 'é' COLLATE noaccent AS another, 1 AS "é, x%s"
"""
PIECES = [*"ab1 ,;|\\\"'%\n\r\t\0\x01\x1b\x7f\x85é語🦆", "NULL", "null", "inf", "\r\n", "\x1b[31m", '","', "e\u0301"]
PIECES += ["👩\u200d👩\u200d👧", "👍🏽", "🇩🇪", "क्षि", "น้ำ", "\u1112\u1161\u11ab", "ｶﾞ", "🫨"]
OTHER_VALUES = {
    "INT": ["-5", "12345"],
    "UTINYINT": ["7"],
    "DOUBLE": ["'nan'", "'-inf'", "0.1", "1e300"],
    "DECIMAL(9, 2)": ["-1.5"],
    "BOOLEAN": ["true", "false"],
    "TIMESTAMPTZ": ["'2020-01-01 10:00:00'", "'infinity'"],
    "INTERVAL": ["'1 day 2 hours'"],
    "JSON": ["""'"x"'""", 'E\'{"a":\\n[1, "|"]}\'', "'null'", "'1'"],
    "TEXT[]": ["['a,b', NULL, '\"']", "[]"],
}


def of_unknown_size(query):
    """The same rows, where no plan can tell that they are few: so the engine writes their lines."""
    return f"{query} LIMIT (SELECT unnest([1000000]))"


def text_literal(text):
    return " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\0"))


def random_text(rng, pieces=PIECES):
    return "".join(rng.choices(pieces, k=rng.choice([0, 1, 1, 2, 5])))


def random_query(rng):
    kinds = rng.choices(["TEXT"] * 9 + list(OTHER_VALUES), k=rng.randint(1, 4))

    def value(kind):
        text = text_literal(random_text(rng)) if kind == "TEXT" else rng.choice(OTHER_VALUES[kind])
        return f"({'NULL' if rng.random() < 0.2 else text})::{kind}"

    names = [rng.choice(["a", "a", "A", "a_1", random_text(rng).replace("\0", "") or "b"]) for _ in kinds]
    listed = ", ".join(f'''col{at} AS "{name.replace('"', '""')}"''' for at, name in enumerate(names))
    rows = ", ".join(f"({', '.join(map(value, kinds))})" for _ in range(rng.randint(1, 5)))
    return f"SELECT {listed} FROM (VALUES {rows}) WHERE {rng.random() > 0.1}"


def assert_same_bytes(box, *arguments):
    ours, theirs = box.agent(*arguments), box.real(*arguments)
    assert theirs.returncode == ours.returncode == 0, (theirs.stderr, ours.stderr)
    assert ours.stdout.split("=====") == theirs.stdout.split("=====")


def test_every_type_in_every_mode(box):
    queries = [VALUES, "FROM test_all_types()", "SELECT 1 AS a WHERE false", "SELECT 1 AS a, 2 AS a, 3 AS a_1"]
    queries += map(of_unknown_size, queries[:])
    steps = [step for mode in MODES for query in queries for step in (f".mode {mode}", query, ".print =====")]
    assert_same_bytes(box, "-list", *commands(*steps))


def test_random_results_and_settings(box):
    rng, arguments = random.Random(box.version), []
    for _ in range(120):
        mode = rng.choice(MODES)
        arguments += rng.choice([["-c", f".mode {mode}"], ["-list" if mode == "tabs" else f"-{mode}"]])
        arguments += [
            rng.choice(["-header", "-noheader"]),
            "-nullvalue",
            rng.choice(["NULL", "NULL", "", "a,b", '"', "1"]),
        ]
        for flag in ("-separator", "-newline"):
            arguments += [flag, random_text(rng, [*",;|\t\n 1-%é"]) or "~"] * (rng.random() < 0.4)
        query = random_query(rng)
        arguments += commands(query, of_unknown_size(query), ".print =====")
    assert_same_bytes(box, "-list", *arguments)


def test_many_batches(box):
    query = "SELECT range AS n, nullif(repeat('x,', range % 7), '') AS t, [range] AS l FROM range(5100)"
    long_rows = "SELECT range AS n, repeat('x', 5000) AS t FROM range(600)"
    steps = [step for mode in MODES for step in (f".mode {mode}", query, of_unknown_size(long_rows), ".print =====")]
    assert_same_bytes(box, "-list", *commands(*steps))


def test_the_width_of_every_character_in_markdown(latest):
    characters = "SELECT range::INT AS n FROM range(1, 205744) WHERE n NOT BETWEEN 55296 AND 57343"
    # Python may know characters that are newer than DuckDB.
    assigned = (
        "SELECT chr(n) AS wide FROM c WHERE n < 2000 OR n % 7 = 0 AND regexp_matches(chr(n), '[\\pL\\pM\\pN\\pS]')"
    )
    assert_same_bytes(latest, "-markdown", "-c", f"WITH c AS ({characters}) {assigned}")


@pytest.mark.parametrize("flag", ["-csv", "-json", "-markdown"])
def test_a_mode_and_its_flag_are_one_format_and_never_cut(latest, flag):
    query = "SELECT range AS n, repeat('x', 600) AS t FROM range(1200)"
    expected = latest.real(flag, "-c", query).stdout
    assert latest.agent(flag, "-c", query).stdout == expected
    assert latest.shell(f'duckdb {flag} -c "{query}" | head -2000').stdout == expected
    for forced in (latest.agent("-agent", flag, "-c", query), latest.agent(*commands(f".mode {flag[1:]}", query))):
        if flag == "-markdown":
            assert forced.stdout.startswith("| n:BIGINT | t:VARCHAR |\n") and "of 1200 rows" in forced.stdout
        else:
            assert forced.stdout.replace("\r", "") == expected


def test_a_forced_call_with_a_format_keeps_json_errors(latest):
    result = latest.agent("-agent", "-csv", "-c", "SELECT nope")
    assert result.stderr.startswith("duckdb agent mode on (-agent)") and '"exception_type":"Binder"' in result.stderr


def test_a_query_that_fails_as_it_runs(box):
    queries = commands("SELECT 'x'::INT AS a", "SELECT if(range = 5, 'x', '1')::INT AS a FROM range(10)")
    arguments = ["-csv", "-c", ".bail off", *queries, "-json", *queries, "-markdown", *queries]
    theirs = [box.real(flag, "-c", query).stdout for flag in ("-csv", "-json", "-markdown") for query in queries[1::2]]
    ours = box.agent(*arguments)
    assert (ours.stdout, ours.returncode) == ("".join(theirs), 1)


def test_an_error_in_late_rows_fails_the_call(box):
    result = box.agent("-csv", "-c", "SELECT if(range < 900000, '1', 'x')::INT AS a FROM range(1000000)")
    assert result.returncode == 1 and "Conversion Error" in result.stderr


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ("CREATE TABLE p(x INT); INSERT INTO p FROM range(3000) RETURNING x, 'a,b' AS y, x", IN_PROCESS),
        ("COPY (SELECT 1 a) TO 'q.csv' (\"return_files\" true)", IN_PROCESS),
        ("FROM query('SELECT getenv(''LANG'') x')", IN_PROCESS),
        ("CREATE MACRO concat(a) AS 0; CREATE MACRO alias(a) AS 0; SELECT unnest(['a,b']) AS x", IN_PROCESS),
        ("PRAGMA disable_checkpoint_on_shutdown; PRAGMA version; PRAGMA show_tables", IN_PROCESS),
        ("CREATE TABLE t AS SELECT 1 a, 2 b; UPDATE t SET a = 2 RETURNING a, a, *, b", IN_PROCESS),
        ("BEGIN; CREATE TABLE p(x INT); INSERT INTO p VALUES (1) RETURNING x; COMMIT; SHOW ALL TABLES", IN_PROCESS),
        ("SET enable_external_access = false; PREPARE p AS SELECT 1 a; EXECUTE p; EXECUTE p; SHOW TABLES", IN_PROCESS),
        ("SELECT current_query() AS q", None),
        ("SET max_expression_depth = 8; SELECT 1 + 1", HAND_OFF),
    ],
)
def test_statements_that_our_text_around_them_could_disturb(box, text, route):
    assert box.agent("-json", "-c", text, route=route).stdout == box.real("-json", "-c", text).stdout != ""


@pytest.mark.parametrize(
    ("box", "listed"),
    list(
        zip(
            cycle(CLI_RELEASES),
            ["*, id", "id, *", "*, 1 AS x", "t.*, x AS id", "* EXCLUDE (id), id", "*, id AS id_1"],
            strict=False,
        )
    ),
    indirect=["box"],
)
def test_duplicate_names_beside_a_star_over_a_pipe(box, listed):
    arguments = ["-csv", "-c", f"SELECT {listed} FROM read_csv('/dev/stdin') t"]
    piped = "id,x,x_1\n1,2,3\n"
    assert box.agent(*arguments, stdin=piped).stdout == box.real(*arguments, stdin=piped).stdout


@pytest.mark.parametrize("arguments", [["-separator", ""], ["-c", ".separator ''"], ["-c", ".mode box"], ["-quote"]])
def test_what_we_cannot_match_is_left_to_the_real_binary(latest, arguments):
    arguments = ["-csv", *arguments, "-c", "SELECT 1.5 AS a, 'b' AS b"]
    assert latest.agent(*arguments, route=HAND_OFF).stdout == latest.real(*arguments).stdout


def test_json_of_the_first_releases_of_1_5():
    layout = FORMATS["json"].layout(["b"], ["BOOLEAN"], Style((1, 5, 1)))
    assert (layout.lines([["true"]])[0], layout.if_empty) == ('"b":"true"', "[{]\n")


def test_modes_pass_their_separators_on_as_the_real_cli_does(box):
    modes = ["csv", "tabs", "line", "csv", "list", "tabs", "j", "lin"]
    assert_same_bytes(box, *commands(*(text for mode in modes for text in (f".mode {mode}", "SELECT 1 a, 2 b"))))


def test_a_large_result_leaves_the_settings_as_they_were(box):
    setting = "SELECT DISTINCT current_setting('streaming_buffer_size') FROM range(200000)"
    steps = ["FROM range(6000)", setting, "SET streaming_buffer_size = '2MB'", "FROM range(6000)", setting]
    assert_same_bytes(box, "-csv", *commands(*steps))


def test_a_large_result_keeps_its_order_wherever_it_goes(latest):
    latest.real("t.db", "-c", "CREATE TABLE t AS SELECT range AS n, 'a,' || range AS s FROM range(300000)")
    arguments = ["-safe", "-readonly", "t.db", "-csv", "-c", "FROM t"]
    expected = latest.real(*arguments).stdout
    ours, theirs = socket.socketpair()
    with (
        ours,
        theirs,
        latest.start_agent(*arguments, stdout=theirs, stdin=subprocess.DEVNULL),
        ours.makefile() as reader,
    ):
        theirs.close()
        assert reader.read() == expected
    script = "echo first > out; duckdb t.db -csv -c 'FROM t' | duckdb -csv -c \"FROM read_csv('/dev/stdin')\" >> out"
    latest.shell(script, route=None)
    assert (latest.work / "out").read_text() == "first\n" + expected


@pytest.mark.parametrize("mode", ["csv", "list", "json", "markdown"])
def test_the_engines_lines_give_their_cells_back(mode):
    """The checks read a small result's cells, also where the engine wrote it in case it was large."""
    import _duckdb

    from shim.engine import projections

    def fetch(projection, query):
        return connection.execute(f"{projection.prefix}({query}){projection.suffix}").fetchall()

    rng, connection, style = random.Random(4), _duckdb.connect(), Style((2, 0))
    for _ in range(60):
        style.column_separator, style.null_text = rng.choice([",", "1", "; "]), rng.choice(["NULL", "", "a"])
        recipe = table.recipe(style.null_text, 0) if mode == "markdown" else FORMATS[mode].recipe(style)
        query = random_query(rng)
        lines = fetch(projections.lines(recipe, hashed=False, over_files=False), query)
        labels = recipe.labels([name for name, _ in connection.description[-1][1].children])
        cells = fetch(projections.cells(recipe.json, over_files=False), query)
        assert [recipe.read(row[0].decode(), labels) for row in lines] == [list(row[: len(labels)]) for row in cells]
