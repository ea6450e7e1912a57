"""Every in-process mode gives the bytes of the real binary of the same version."""

import pytest
from sandbox import commands

VALUES = """
    SELECT 1 AS i, 1.5::DOUBLE AS d, 'inf'::DOUBLE AS inf, '-inf'::FLOAT AS low, 'nan'::DOUBLE AS nan, 1e20::FLOAT AS f,
        1.50 AS exact, 2::HUGEINT AS h, 3::UBIGINT AS u, 5::BIGNUM AS big, true AS b, E'a"é\\n\\t\\\\z' AS s, '' AS e,
        'it''s' AS q, 'a,b;c|d' AS sep, ' x ' AS pad, chr(127) || chr(1) AS ctl, NULL::INT AS z, [1, NULL] AS l,
        {'a': 'x'} AS st, '{"a": 1}'::JSON AS j, 'a\\x00'::BLOB AS bl, MAP {1: 2} AS m, union_value(k := 1) AS un,
        [1, 2]::INT[2] AS arr, DATE '2020-01-01' AS day, 'a'::ENUM('a') AS en, 1 AS "é, x", 1 AS i
"""
QUERIES = [VALUES, "SELECT 1 AS a LIMIT 0", "SELECT range AS n, repeat('x', range % 700) AS t FROM range(5000)"]


@pytest.mark.parametrize("mode", ["csv", "tabs", "json", "jsonlines", "list", "line"])
@pytest.mark.parametrize("settings", [[], [".headers off", ".nullvalue 'a;b'", '.separator ; "\\t\\n"']])
def test_modes(box, mode, settings):
    arguments = commands(f".mode {mode}", *settings, *QUERIES)
    ours = box.agent(*arguments)
    assert "duckdb agent mode on" in ours.stderr
    assert ours.stdout == box.real(*arguments).stdout


@pytest.mark.parametrize("mode", ["csv", "json"])
def test_all_types(box, mode):
    # 1.4 drops the rest of a value at a NUL character, which we do not imitate.
    query = "SELECT COLUMNS(c -> c NOT SIMILAR TO '.*(varchar|struct|map).*') FROM test_all_types()"
    query = query if box.version.startswith("1.4") else "FROM test_all_types()"
    arguments = commands(f".mode {mode}", query)
    assert box.agent(*arguments).stdout == box.real(*arguments).stdout


@pytest.mark.parametrize(
    "flags", [["-csv"], ["-json"], ["-line"], ["-list", "-noheader", "-separator", ":", "-newline", "~"]]
)
def test_a_forced_call_with_a_format_is_whole_and_keeps_json_errors(box, flags):
    arguments = [*flags, *commands(*QUERIES)]
    result = box.agent("-agent", *arguments, "-c", "SELECT nope")
    assert result.stdout == box.real(*arguments).stdout
    assert result.stderr.startswith("duckdb agent mode on (-agent)") and '"exception_type":"Binder"' in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "CREATE TABLE t AS SELECT 1 a, 2 b; CREATE TABLE p(x INT); INSERT INTO p PIVOT t ON a USING sum(b) RETURNING *",
        "COPY (SELECT 1 a) TO 'q.csv' (\"return_files\" true)",
        "FROM query('SELECT getenv(''LANG'') x')",
        "SELECT current_query() AS q",
        "SET max_expression_depth = 8; SELECT 1 + 1",
    ],
)
def test_statements_that_our_text_around_them_could_disturb(box, text):
    assert box.agent("-c", ".mode csv", "-c", text).stdout == box.real("-c", ".mode csv", "-c", text).stdout != ""


def test_modes_pass_their_separators_on_as_the_real_cli_does(box):
    modes = ["csv", "tabs", "line", "csv", "list", "tabs", "j", "lin"]
    arguments = commands(*(text for mode in modes for text in (f".mode {mode}", "SELECT 1 a, 2 b")))
    assert box.agent(*arguments).stdout == box.real(*arguments).stdout
