"""The table's caps and footer, and where they depart from DuckDB's."""

import json
import random
import re

import pytest
from sandbox import commands, errors_in, rows_in

from shim.render.cells import CONTROLS, SPACES, cell, read_cell

ALPHABET = [*"ab |\\\"'…é🦆", "\n", "\r", "\t", "\0", "\x1b", "\x08", "\x7f", "\x85", "\u2028", "\xa0", "NULL", " | "]


def random_texts(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(ALPHABET, k=rng.choice([0, 1, 1, 2, 3, 8]))) for _ in range(count)]


FOOTERS = {
    "FROM range(10)": "10 rows, hash 885edae15671293b",
    "FROM range(11)": "11 rows, hash 2c9af2092a9adb4d",
    "SELECT NULL FROM range(10)": "10 rows, hash 0cee1a0601103eba",
    "SELECT 'NULL' FROM range(10)": "10 rows, hash 63cc1e5d54b92a7c",
    "FROM range(0)": "0 rows, hash 0000000000000000",
    "FROM range(9)": "| 8 |",
}


def test_known_footers(box):
    tables = box.agent(*commands(*FOOTERS)).stdout.split("\n\n")
    assert [table.splitlines()[-1] for table in tables] == list(FOOTERS.values())


def test_escaping_can_be_reversed_and_keeps_one_line():
    for value in [None, *random_texts(1, 20_000)]:
        for null_text in ("NULL", ""):
            text = cell(value, null_text, 0)
            assert read_cell(text, null_text) == value
            assert " | " not in f" {text} "
            assert not set(text) & set(CONTROLS)
            assert text == text.strip(SPACES)


@pytest.mark.parametrize(("null_text", "width"), [("NULL", 0), ("NULL", 2), ("", 0), ("a", 3)])
def test_the_engine_escapes_as_python_does(box, null_text, width):
    values = [*random_texts(2, 3000), None]
    box.write("values.json", json.dumps([{"v": value} for value in values]))
    settings = [".maxrows -1", ".maxbytes 0", f".maxcellwidth {width}", f".nullvalue '{null_text}'"]
    result = box.agent(*commands(*settings, "FROM read_json('values.json', columns={v: 'VARCHAR'})"))
    assert [row[0] for row in rows_in(result)] == [cell(value, null_text, width) for value in values]


def test_a_json_column_is_not_quoted_twice(box):
    values = ['"abc"', '{"a": "b|c"}', '{\n\t"a": [1,\r\n  2]}', ' "\u2028\\n" ', " 1 ", "null", '""']
    listed = ", ".join(f"('{value}'::JSON)" for value in values)
    queries = [f"FROM (VALUES {listed}, (NULL)) {size}" for size in ("", "LIMIT (SELECT unnest([9]))")]
    four_ways = [row[0] for row in rows_in(box.agent(*commands(*queries, ".maxrows -1", ".maxbytes 0", *queries)))]
    cells = four_ways[:8]
    assert four_ways == cells * 4
    assert cells == ['"abc"', '{"a": "b\\|c"}', '{ "a": [1, 2]}', '"\\u2028\\n"', "1", "null", '""', "NULL"]
    assert [json.loads(text.replace("\\|", "|")) for text in cells[:-1]] == list(map(json.loads, values))


def test_a_blank_line_parts_two_tables_and_nothing_else(latest):
    steps = ["SELECT 1 a; CREATE TABLE t AS SELECT 1; SELECT 2 b", ".print x", "SELECT 3 c", ".mode list", "SELECT 4 d"]
    tables = [f"| {name}:INTEGER |\n|---|\n| {value} |\n" for value, name in enumerate("abc", 1)]
    assert latest.agent(*commands(*steps)).stdout == f"{tables[0]}\n{tables[1]}x\n{tables[2]}d\n4\n"


def test_head_and_tail_get_every_row_but_cut_cells(latest):
    query = "SELECT range AS n, repeat('x', 9000) AS t FROM range(3000)"
    assert latest.shell(f'duckdb -c "{query}" | tail -2').stdout.startswith(f"| 2999 | {'x' * 500}…(+8500 chars) |\n")
    assert "x" * 9000 in latest.shell(f'duckdb -c "{query}" | grep 2999 | head -1').stdout
    assert "x" * 9000 in latest.shell(f'duckdb -c ".maxcellwidth 0" -c "{query}" | tail -2').stdout
    latest.shell(f'duckdb -c ".output out" -c "{query} LIMIT 1" | head')
    assert "x" * 9000 in (latest.work / "out").read_text()


def test_every_way_to_a_capped_table_gives_the_same_one(box, oracle):
    """A bare table and the rows of a write are counted in the engine; long cells are cut or hashed there."""
    setup = """CREATE TABLE t AS SELECT n, nullif(' é|' || n % 7, ' é|3') COLLATE nocase AS s FROM range(9000) r(n);
        CREATE TABLE u AS FROM t LIMIT 0; CREATE TABLE long AS SELECT repeat('é' || range, 2000) FROM range(400)"""
    same = ["FROM t", "SELECT n, s FROM t WHERE n >= 0", "INSERT INTO u FROM t RETURNING *", "SELECT u.* FROM u"]
    same_long = ["FROM long", "FROM long LIMIT (SELECT unnest([400]))"]
    queries = [*same, *same_long, "FROM long LIMIT 20"]
    tables = box.agent(*commands(".maxbytes 10000", setup, *queries)).stdout.split("\n\n")
    assert len(set(tables[:4])) == len(set(tables[4:6])) == 1
    official = oracle(*commands(setup, *queries)).stdout
    assert re.findall(r"hash \w+", "".join(tables)) == re.findall(r"hash \w+", official)


@pytest.mark.parametrize(
    "condition",
    [
        "n % 3 > 0",
        "n IN (SELECT 2 * n FROM t)",
        "n > 5 ORDER BY -n",
        "n > 9 LIMIT 7000",
        f"n NOT IN {tuple(range(50))}",
    ],
)
def test_a_filtered_result_ends_with_its_own_last_rows_and_hash(box, oracle, condition):
    setup = "CREATE TABLE t AS SELECT range AS n, nullif(range % 5, 2) AS k FROM range(20000)"
    query = f"SELECT n, k, n + 1 a, k * 2 b, 'x' || k c, n / 8 d, n > k e, -n f FROM t WHERE {condition}"
    result = box.agent(*commands(setup, query))
    capped = result.stdout.splitlines()
    whole = oracle(*commands(".maxrows -1", ".maxbytes 0", setup, query)).stdout.splitlines()
    assert capped[-21:-1] == whole[-21:-1] and capped[-1][-16:] == whole[-1][-16:]
    assert "warning" not in result.stderr


def test_an_error_in_rows_that_the_engine_counts_keeps_its_position(latest):
    query = "SELECT (CASE WHEN range = 900000 THEN 'x' ELSE '1' END)::INT FROM range(950000)"
    result = latest.agent("-c", query)
    assert (result.stdout, result.returncode) == ("", 1) and f'"position":"{query.index("::")}"' in result.stderr


def test_a_long_result_is_not_read_again_where_that_would_show(box):
    counter = """CREATE SEQUENCE q; CREATE MACRO "+"(x, y) AS nextval('q')"""
    result = box.agent(*commands(counter, "SELECT range + 1 FROM range(9000)", "SELECT nextval('q')"))
    assert "| 9000 |\nfirst 20 and last 20" in result.stdout and result.stdout.endswith("| 9001 |\n")
    unordered = box.agent("-c", "SET preserve_insertion_order = false; CREATE TABLE t AS FROM range(9000); FROM t")
    assert "of 9000 rows" in unordered.stdout and "warning" not in unordered.stderr


def test_cells_and_names_that_could_mislead_are_quoted(latest):
    query = "SELECT NULL::TEXT a, 'NULL' b, '' c, ' x' d, E'1\\n2' e, '\"q\"' f, 'a|b' g, chr(27) AS \"h\ni \""
    assert latest.agent("-c", query).stdout.splitlines()[::2] == [
        '| a:VARCHAR | b:VARCHAR | c:VARCHAR | d:VARCHAR | e:VARCHAR | f:VARCHAR | g:VARCHAR | "h\\ni ":VARCHAR |',
        '| NULL | "NULL" |  | " x" | "1\\n2" | "\\"q\\"" | a\\|b | "\\u001b" |',
    ]


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("FROM range(1001)", ".maxrows -1"),
        ("SELECT md5(range::VARCHAR) FROM range(900)", ".maxbytes 0"),
        ("FROM range(5000)", ".maxrows -1 .maxbytes 0"),
    ],
)
def test_following_the_footer_gives_everything(latest, query, advice):
    assert f"({advice} for all)" in latest.agent("-c", query).stdout
    settings = ["." + part for part in advice.split(".")[1:]]
    assert "for all" not in latest.agent(*commands(*settings, query)).stdout


def test_a_huge_result_stops_early_and_says_so(box):
    result = box.agent("-c", "BEGIN; FROM range(1000000000); SELECT 'later'; COMMIT")
    lines = result.stdout.splitlines()
    assert lines[22:24] == [
        "| … more rows not read … |",
        "first 20 of at least 102400 rows (query stopped early; .maxrows -1 .maxbytes 0 for all)",
    ]
    assert (lines[-1], result.returncode) == ("| later |", 3)
    assert box.agent("-c", "FROM range(1000000000); SELECT nope").returncode == 1


def test_a_result_within_a_million_rows_is_counted(latest, oracle):
    result = latest.agent("-c", "CREATE TABLE t AS FROM range(336776); FROM t; FROM range(1000000)")
    footers = [line for line in result.stdout.splitlines() if line.startswith("first")]
    whole = oracle(*commands(".maxrows -1", ".maxbytes 0", "FROM range(336776)")).stdout
    assert footers[0].startswith("first 20 and last 20 of 336776 rows") and footers[0][-16:] == whole[-17:-1]
    assert footers[1].startswith("first 20 and last 20 of 1000000 rows") and result.returncode == 0


def test_a_query_that_is_planned_late_is_counted_or_stopped_like_any_other(latest, oracle):
    (latest.work / "n.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(2000)))
    counted = f"FROM '{latest.work}/n.csv' a, (FROM '{latest.work}/n.csv' LIMIT 100) b ORDER BY ALL"
    whole = oracle(*commands(".maxrows -1", ".maxbytes 0", counted)).stdout
    assert latest.agent("-c", counted).stdout.endswith(f"of 200000 rows (.maxrows -1 .maxbytes 0 for all){whole[-24:]}")
    result = latest.agent("-c", "FROM 'n.csv' a, 'n.csv' b, 'n.csv' c")
    assert re.search(r"of at least 10\d{4} rows", result.stdout) and result.returncode == 3


def test_too_many_cells_or_an_underestimate_still_stop(latest):
    wide = f"SELECT {', '.join(['range'] * 11)} FROM range(1000000)"
    assert "of at least 100352 rows" in latest.agent("-c", wide).stdout
    result = latest.agent("-c", "SELECT unnest(range(2000)) FROM range(1000)")
    assert "of at least 1001472 rows" in result.stdout and result.returncode == 3


def test_an_error_in_late_rows_is_seen_and_leaves_no_header(box):
    result = box.agent("-c", "SELECT if(range < 500000, '1', 'x')::INT FROM range(600000)")
    assert (result.stdout, result.returncode, errors_in(result)[0]["exception_type"]) == ("", 1, "Conversion")


def test_five_thousand_columns_stay_within_twice_the_cap(latest):
    latest.write("wide.sql", "SELECT " + ", ".join(f"range + {n} AS c{n}" for n in range(5000)) + " FROM range(3);")
    text = latest.agent("-f", "wide.sql").stdout
    kept = text.splitlines()[0].count(":")
    assert len(text.encode()) < 20_000 and kept > 100
    assert f"first {kept} of 5000 columns (.maxbytes 0 for all)" in text
    assert rows_in(latest.agent("-c", ".maxbytes 0", "-f", "wide.sql"))[2] == [str(n + 2) for n in range(5000)]


def test_thousands_of_columns_of_a_large_result(latest, oracle):
    """The engine renders these. If planning that were quadratic, it would take minutes."""
    path = latest.write(
        "wide.sql", f"SELECT {', '.join(f'range::TEXT AS c{n}' for n in range(2500))} FROM range(2001);"
    )
    assert latest.agent("-f", path).stdout[-17:] == oracle("-f", path).stdout[-17:]


def test_a_huge_type_or_cell_is_cut(latest):
    result = latest.agent("-c", "CREATE TYPE e AS ENUM (SELECT 'v|' || range FROM range(9000)); SELECT 'v|1'::e AS v")
    assert len(result.stdout) < 700 and "'v\\|0'" in result.stdout and "chars) |\n|---|" in result.stdout
    huge = "SELECT repeat('é', 50000000) AS v"
    assert rows_in(latest.agent("-c", huge)) == [["é" * 500 + "…(+49999500 chars)"]]
    result = latest.agent(*commands(".maxcellwidth 0", "SELECT repeat('é', 100000) AS v"))
    kept, _, mark = rows_in(result)[0][0].partition("…")
    assert len(result.stdout.encode()) < 20_000 and mark == f"(+{100_000 - len(kept)} chars)"
    assert result.stdout.endswith("cells cut (.maxbytes 0 for all)\n")


def test_any_result_stays_within_twice_the_cap(latest):
    rng, cases = random.Random(3), []
    for _ in range(60):
        size, columns = rng.choice([150, 400, 2000]), rng.choice([1, 2, 30])
        cells = ", ".join(f"repeat('ü|', {rng.choice([1, 60, 900])}) AS c{n}" for n in range(columns))
        cases.append((size, f"SELECT {cells} FROM range({rng.choice([1, 2, 50, 3000])})"))
    texts = [text for size, query in cases for text in (f".maxbytes {size}", query, ".print =====")]
    for case, table in zip(cases, latest.agent(*commands(*texts)).stdout.split("=====\n")[:-1], strict=True):
        assert len(table.encode()) < 2 * case[0], (case, table)


def test_files_get_whole_rows_and_cells_unless_a_cap_is_set(latest):
    query = "SELECT repeat('x', 600) FROM range(5000)"
    latest.agent(stdin=f".once a.txt\n{query};\n.output b.txt\n{query};\n.maxrows 4\n.output c.txt\n{query};\n")
    for name in ("a.txt", "b.txt"):
        assert (latest.work / name).read_text().count(f"| {'x' * 600} |\n") == 5000
    assert "first 2 and last 2 of 5000 rows (.maxrows -1 for all)" in (latest.work / "c.txt").read_text()


def test_describe_leaves_out_columns_that_say_nothing(box):
    setup = "CREATE TABLE a(x INT); CREATE TABLE b(x INT PRIMARY KEY, y INT);"
    assert rows_in(box.agent("-c", f"{setup} DESCRIBE a; DESCRIBE b")) == [
        ["x", "INTEGER"],
        ["x", "INTEGER", "NO", "PRI"],
        ["y", "INTEGER", "YES", "NULL"],
    ]
    assert rows_in(box.shell(f"duckdb -c '{setup} DESCRIBE a' | tee")) == [["x", "INTEGER", "YES", *["NULL"] * 3]]
