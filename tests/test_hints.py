"""A hint must be right: each is applied as a reader would apply it, and the result is run in the real binary."""

import ast
import random
import re
from contextlib import chdir
from itertools import chain
from pathlib import Path

import corpus
import pytest
from corpus import edited
from in_process import Call
from prepare import LATEST, ROOT
from sandbox import commands, errors_in

from shim.advice.error_case import Case
from shim.advice.hints.dialect_functions import RENAMED, TEMPLATES
from shim.advice.hints.dialect_syntax import SYNTAX
from shim.advice.hints.remarks import BY_BOTH, BY_SYNTAX
from shim.advice.short_errors import shorten
from shim.advice.subject import Subject
from shim.base.failure import Failure
from shim.sql.statement import Statement

FIXES = corpus.tomllib.loads(Path(__file__).with_name("fixes.toml").read_text())

SETUP = """
    CREATE TABLE t AS SELECT 7 AS n, 2 AS k, NULL::INT AS z, 'a-b c' AS s, DATE '2024-03-09' AS d,
        TIMESTAMP '2024-01-31 13:04:05' AS ts, [3, 1] AS l, '{"a": {"b": "x"}}'::JSON AS j, '12' AS digits,
        '1,5' AS comma, '$1,200.50' AS price, '2024-02-03' AS iso, '25/12/2024' AS dmy, '01/02/2024' AS unclear,
        {'geo': {'city': 'Porto'}} AS who, 200 AS "http.status", 5 AS "Order ID", 1 AS "order", true AS yes;
    CREATE SCHEMA staging; CREATE TABLE staging.raw AS SELECT 9 AS r; CREATE TABLE customers(id INT PRIMARY KEY);
    ATTACH ':memory:' AS other; CREATE TABLE other.far AS SELECT 3;
"""
# Each expression, selected from t, with the value that its own database gives.
EXPRESSIONS = {
    **{
        "nvl(z, 1)": "1",
        "ISNULL(z, 1)": "1",
        "isnull(yes OR NULL)": "false",
        "nvl2(z, 1, 2)": "2",
        "zeroifnull(z)": "0",
    },
    **{"nullifzero(n - 7)": "NULL", "iif(n > 1, 1, 2)": "1", "iff(n > 9, 1, 2)": "2", "safe_divide(n + 1, k)": "4.0"},
    **{"try_divide(n, 0)": "NULL", "div0(n, k - 2)": "0.0", "total(z)": "0", "decode(k, 1, 'a', 2, 'b', 'c')": "b"},
    **{"decode(z, NULL, 'none')": "none", "rand() < 1": "true", "truncate(2.79, 1)": "2.7", "n DIV k": "3"},
    **{f"len({name}()::TEXT)": "36" for name in ("newid", "uuid_generate_v4", "generate_uuid", "uuid_string")},
    **{
        "collect_list(n)": "[7]",
        "regexp_substr(s, 'x')": "NULL",
        "collect_set(n)": "[7]",
        "explode([n])": "7",
        "sort_array([2, z, 1])": "[NULL, 1, 2]",
    },
    **{f"{name}(l)": "2" for name in ("size", "array_size", "cardinality")},
    **{"array_construct(n, k)": "[7, 2]", "generate_array(1, 3)": "[1, 2, 3]"},
    **{"l[OFFSET(0)]": "3", "l[SAFE_ORDINAL(2)]": "1", "count_big(n)": "1", "stdev(n)": "NULL", "stdevp(n)": "0.0"},
    **{
        "std(n)": "0.0",
        "percentile(n, 0.5)": "7.0",
        "percentile_approx(n, 0.5)": "7",
        "approx_percentile(n, 0.5)": "7",
    },
    **{"approx_distinct(n)": "1", "listagg(s, ',') WITHIN GROUP (ORDER BY n)": "a-b c"},
    **{f"{name}(yes)": "true" for name in ("logical_or", "boolor_agg", "logical_and", "booland_agg", "every")},
    **{"group_concat(s ORDER BY n SEPARATOR ';')": "a-b c", "btrim(' a ')": "a", "replicate('a', 2)": "aa"},
    **{"charindex('b', s)": "3", "locate('c', s)": "5", "initcap('aB c')": "Ab C", "'<' || space(2) || '>'": "<  >"},
    **{"startswith(s, 'a')": "true", "endswith(s, 'a')": "false", "substring_index(s, '-', -1)": "b c"},
    **{f"{name}(s, 'b')": "true" for name in ("regexp_like", "regexp_contains", "rlike")},
    **{"s REGEXP '^a'": "true", "s NOT RLIKE 'b'": "false", "regexp_substr(s, 'b.')": "b ", "'it\\'s'": "it's"},
    **{"z <=> NULL": "true", "SAFE_CAST(s AS INT)": "NULL", "to_number(digits)": "12.0", "to_double(digits)": "12.0"},
    **{"try_to_number(s)": "NULL", "try_to_double(s)": "NULL", "to_char(n)": "7", "to_varchar(n)": "7"},
    **{"convert(VARCHAR, n)": "7", "convert(digits, INT)": "12", "try_convert(INT, s)": "NULL"},
    **{"CAST(n AS NUMBER(4, 1))": "7.0", "CAST(n AS FLOAT64)": "7.0"},
    **{"CAST(n AS VARCHAR(MAX))": "7", "j::JSONB ->> '$.a.b'": "x", "j:a.b::TEXT": "x", "parse_json('1')": "1"},
    **{f"{name}(j, '$.a.b')": "x" for name in ("get_json_object", "json_extract_scalar")},
    **{f"{name}('a', n)": '{"a":7}' for name in ("json_build_object", "jsonb_build_object", "object_construct")},
    **{f"{name}(n)": "[7]" for name in ("json_build_array", "json_agg", "jsonb_agg", "json_arrayagg")},
    **{"json_unquote(json_extract(j, '$.a.b'))": "x", "jsonb_array_length('[1]')": "1"},
    **{"to_char(d, 'YYYY-MM')": "2024-03", "to_char(ts, 'DD Mon yyyy HH24:MI:SS')": "31 Jan 2024 13:04:05"},
    **{"to_varchar(d, 'YYYY')": "2024", "to_char(iso, 'MM')": "02", "format(d, 'yyyy-MM')": "2024-03"},
    **{
        "date_format(ts, '%M %e, %H:%i')": "January 31, 13:04",
        "date_format(ts, 'yyyy-MM-dd HH:mm')": "2024-01-31 13:04",
    },
    **{f"format_{kind}('%F %M', ts)": "2024-01-31 04" for kind in ("date", "timestamp", "datetime")},
    **{"to_date(iso)": "2024-02-03", "try_to_date(s)": "NULL", "to_date(dmy, 'DD/MM/YYYY')": "2024-12-25"},
    **{"to_timestamp(dmy, 'DD/MM/YYYY')::DATE": "2024-12-25", "str_to_date(dmy, '%d/%m/%Y')::DATE": "2024-12-25"},
    **{f"parse_{kind}('%d/%m/%Y', dmy)::DATE": "2024-12-25" for kind in ("date", "timestamp", "datetime")},
    **{"from_unixtime(86400)::DATE": "1970-01-02", "timestamp_seconds(0)::DATE": "1970-01-01"},
    **{"from_unixtime(86400, '%Y-%m-%d')": "1970-01-02", "timestamp_millis(1000)": "1970-01-01 00:00:01"},
    **{f"{name}(ts)": "1706706245" for name in ("unix_timestamp", "unixepoch")},
    **{"unix_seconds(ts)::BIGINT": "1706706245", "unix_millis(ts)": "1706706245000", "julianday(d)": "2460378.5"},
    **{"unix_timestamp() > 0": "true", "unixepoch() > 0": "true", "SYSDATE > d": "true", "date('now') > d": "true"},
    **{f"{name}() > d": "true" for name in ("getdate", "sysdate", "sysdatetime", "current_datetime", "curdate")},
    **{
        "datefromparts(2024, 1, 2)": "2024-01-02",
        "date_from_parts(2024, 1, 2)": "2024-01-02",
        "eomonth(d)": "2024-03-31",
    },
    **{f"{name}(day, -k, d)::DATE": "2024-03-07" for name in ("dateadd", "timestampadd", "date_add", "timeadd")},
    **{
        f"{name}(d, INTERVAL 1 DAY)::DATE": "2024-03-08"
        for name in ("date_sub", "subdate", "timestamp_sub", "datetime_sub")
    },
    **{f"{name}(d, INTERVAL 1 DAY)::DATE": "2024-03-10" for name in ("adddate", "timestamp_add", "datetime_add")},
    **{"add_months(ts, 1)::DATE": "2024-02-29", "dateadd('mm', 1, '2024-01-01')::DATE": "2024-02-01"},
    **{"datediff(d, ts)": "38", "date_diff(d, ts)": "38", "datediff(month, ts, d)": "2", "date_diff(d, ts, DAY)": "38"},
    **{"timestampdiff(MONTH, ts, d)": "1", "timestamp_diff(d, ts, DAY)": "37", "datetime_diff(d, ts, DAY)": "38"},
    **{f"{name}(d, MONTH)::DATE": "2024-03-01" for name in ("date_trunc", "timestamp_trunc", "datetime_trunc")},
    **{"trunc(d, 'MM')::DATE": "2024-03-01", "datetrunc(year, d)::DATE": "2024-01-01", "datepart(yy, d)": "2024"},
    **{"date_part(day, d)": "9", "date(d, 'start of month', '-1 day')": "2024-02-29"},
    **{"datetime(60, 'unixepoch')": "1970-01-01 00:01:00", "nvl(to_char(dateadd(day, 1, d), 'DD'), s)": "10"},
    **{'s = "a-b c"': "true", 's IN ("x", "a-b c")': "true", "http.status": "200", "Order ID": "5", "order_id": "5"},
    **{"order": "1", "[Order ID]": "5", "city": "Porto", "who.city": "Porto", "a": '{"b":"x"}', "digitz": "12"},
    **{"x.n": "7", "digits + 1": "13.0", "avg(comma)": "1.5", "sum(price)": "1200.5", "digits > 5": "true"},
    **{
        "year(iso)": "2024",
        "month(dmy)": "12",
        "s + '!'": "a-b c!",
        "n LIKE '7%'": "true",
        "strfitme(d, '%Y')": "2024",
        **{f"{name}(ts, '%d %H:%M')": "31 13:04" for name in ("to_char", "date_format")},
        "to_char(ts, '%M')": "04",
        **{"date_format(ts, 'HH')": "13", "date_format(ts, 'mm:ss')": "04:05", "format(ts, 'hh:mm')": "01:04"},
        **{"datetime(30 + 30, 'unixepoch')": "1970-01-01 00:01:00", "convert(float, 1234567.89)": "1234567.89"},
        "unix_timestamp(TIMESTAMP '1970-01-01 00:00:00.7')": "0",
        **{"decode(yes OR yes, false, 'n', 'y')": "y", "decode(z, z + 1, 'both null', 'no')": "both null"},
    },
}
STATEMENTS = {
    "SELECT TOP 1 range FROM range(5) ORDER BY 1 DESC": "4",
    "SELECT (SELECT TOP (1) range FROM range(5) ORDER BY 1) + 1": "1",
    "FROM range(5) LIMIT 3, 1": "3",
    "SELECT 1 UNION SELECT 2 MINUS SELECT 1": "2",
    "SELECT n FROM t WHERE ROWNUM <= 1": "7",
    "SELECT * FROM (SELECT n FROM t ORDER BY n) WHERE ROWNUM <= 1": "7",
    "SELECT 1 FROM dual": "1",
    "SELECT listagg(range) WITHIN GROUP (ORDER BY range DESC) FROM range(3)": "210",
    "SELECT s, count(*) FROM t, range(2) GROUP BY range LIMIT 1": "a-b c|1",
    "SELECT count(*) FROM t AS a WHERE EXISTS (FROM (SELECT 1 AS n) b WHERE b.n = t.n)": "0",
    "SELECT n FROM t WITH (NOLOCK)": "7",
    "SELECT sum(x) FROM t LATERAL VIEW explode(l) e AS x": "4",
    "SELECT count(*) FROM (SELECT k FROM t GROUP BY k WITH ROLLUP)": "2",
    "INSERT IGNORE INTO customers VALUES (1) RETURNING id": "1",
    "REPLACE INTO customers VALUES (1) RETURNING id": "1",
    "SHOW COLUMNS FROM customers": "id|INTEGER|NO|PRI|NULL|NULL",
    "SHOW CREATE TABLE customers": "CREATE TABLE customers(id INTEGER PRIMARY KEY);",
    "SELECT n INTO u FROM t; FROM u": "7",
    "CREATE TABLE u(i INT) ENGINE=InnoDB; SELECT count(*) FROM u": "0",
    "SELECT k, count(*) FROM t": "2|1",
    "SELECT k, n, count(*) FROM t GROUP BY k ORDER BY k": "2|7|1",
    "FROM raw": "9",
    "FROM `memory.staging.raw`": "9",
    "FROM stagin.raw": "9",
    "FROM far": "3",
    "SELECT count(*) FROM customer": "0",
    "WITH m AS (SELECT n AS total FROM t) SELECT m.totl FROM m": "7",
    "SELECT n FROM t JOIN staging.raw ON r > digit::INT - 9": "7",
    "UPDATE t SET digit = '1' RETURNING digits": "1",
    "FROM 'ordres.csv'": "1|NA",
    "FROM orders": "1|NA",
    "FROM 'deep.csv'": "2",
    "FROM data/deep.csv": "2",
    "FROM read_csv('orders.csv', na_values = 'NA')": "1|NULL",
}
ONLY_WRONG_ON_1X = {"SELECT `Order ID` FROM `t`": "5", "SELECT * EXCEPT (a) FROM 'orders.csv'": "NA"}
ONLY_WRONG_ON_2 = {
    "SELECT list_reduce(list_transform(l, x -> x + 1), (a, b) -> a + b) FROM t": "6",
    "SELECT max(x := 1)": "1",
}


def first_hints(box, setup, texts):
    """For each text: the hint for its first statement, "no hint", or nothing where that succeeds."""
    firsts = [text.partition("; ")[0] if ";'" not in text else text for text in texts]
    if box.version != LATEST:
        return dict(zip(texts, hints_of_one_call(box, setup, firsts), strict=True))
    with chdir(box.work), Call() as call:
        call.setup(f"SET TimeZone = 'UTC'; {setup}")
        replies = map(call.run, firsts)
        return {
            text: (reply.hint or "no hint") if reply.error else "" for text, reply in zip(texts, replies, strict=True)
        }


def hints_of_one_call(box, setup, texts):
    """Only the newest engine runs in this process."""
    hint = ""
    for error in errors_in(box.agent(*commands(".bail off", setup, *chain(*((text, ".next") for text in texts))))):
        if error.get("name") == "next":
            yield hint
        hint = "" if error.get("name") == "next" else hint or error.get("hint", "no hint")


def is_query(text):
    return re.match("SELECT(?!.* INTO )|FROM|WITH", text)


def fresh(setup, text, texts):
    """Only a write needs the database made anew after it."""
    before = texts[texts.index(text) - 1] if text != texts[0] else ""
    return [] if is_query(before) else [".open", setup]


def values_when_fixed(box, setup, hints):
    """By each statement: its hint, and what the real binary prints once that is applied."""
    texts = list(hints)
    steps = [[*fresh(setup, text, texts), f"{edited(text, hints[text])}\n;", ".print ====="] for text in texts]
    result = box.run(["bash", "-c", '"$0" -list -noheader 2>&1', box.official], stdin="\n".join(chain(*steps)) + "\n")
    values = re.sub(r"(?s)\x1b\[90mWARNING.*?\n\n\x1b\[00m", "", result.stdout).split("=====\n")[:-1]
    return {text: (hints[text], value) for text, value in zip(texts, values, strict=True)}


def prepare(box):
    box.write("orders.csv", "a,b\n1,NA\n")
    box.write("data/deep.csv", "c\n2\n")


def test_each_fix_gives_the_intended_value(box):
    prepare(box)
    cases = {f"SELECT {expression} FROM t": value for expression, value in EXPRESSIONS.items()} | STATEMENTS
    cases |= ONLY_WRONG_ON_2 if box.version.startswith("2") else ONLY_WRONG_ON_1X
    replies = values_when_fixed(box, SETUP, first_hints(box, SETUP, list(cases)))
    wrong = {text: reply for text, reply in replies.items() if reply[1] != cases[text] + "\n"}
    assert not wrong, "\n".join(map(str, wrong.items()))
    assert sum(bool(hint) for hint, _ in replies.values()) > len(cases) - 10  # a version may simply accept a few


def prepare_for_fixes(box):
    for name, content in FIXES["files"].items():
        box.write(name, content)
    box.ask_real(":memory:", FIXES["make_files"])


def test_each_fix_over_dirty_and_nested_data_gives_the_intended_rows(box):
    prepare_for_fixes(box)
    cases = FIXES["edits"] | (FIXES["edits_on_2"] if box.version.startswith("2") else {})
    replies = values_when_fixed(box, FIXES["setup"], first_hints(box, FIXES["setup"], list(cases)))
    wrong = {text: reply for text, reply in replies.items() if as_rows(reply[1]) != cases[text]}
    assert not wrong, "\n".join(map(str, wrong.items()))


def as_rows(output):
    return " / ".join(sorted(loosely(output).splitlines()))


def test_where_no_one_edit_is_right_the_hint_says_what_is_so(box):
    prepare_for_fixes(box)
    hints = first_hints(box, FIXES["setup"], list(FIXES["facts"]))
    wrong = {text: hint for text, hint in hints.items() if hint and FIXES["facts"][text] not in hint}
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_every_rule_in_the_tables_has_a_case():
    texts = [*(f"SELECT {each}" for each in EXPRESSIONS), *STATEMENTS, *ONLY_WRONG_ON_1X, *ONLY_WRONG_ON_2]
    texts += [text.partition("; ")[0] for part in ("edits", "edits_on_2", "facts") for text in FIXES[part]]
    everything = " ".join(texts).lower().replace("jsonb", "json")
    assert [name for name in [*RENAMED, *(name for name, _ in TEMPLATES)] if f"{name}(" not in everything] == []
    patterns = [*(row[1].replace(r"\K", "") for row in SYNTAX), *BY_SYNTAX, *(code for _, code in BY_BOTH)]
    subject = Subject(Statement(""), None, None, None)
    cases = []
    for text in texts:
        subject.statement, subject.failure = Statement(text), Failure("", "")
        cases.append(Case(subject))
    untried = [each for each in patterns if not any(case.matches(each) for case in cases)]
    assert not untried, "\n".join(untried)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["-c", "SELECT revenue FROM 'orders.csv'"], "columns: a, b"),
        (["-c", SETUP, "-c", "WITH m AS (SELECT n, k FROM t) SELECT m.spent FROM m, customers"], "columns of m: n, k"),
        (["-c", SETUP, "-c", "FROM sales"], "tables: customers, t, staging.raw, other.far"),
        (["-c", SETUP, "-c", "BEGIN; SELECT nvl(n, 0) FROM t"], "use coalesce() instead of nvl()"),
        (["-c", SETUP, "-c", "SELECT s * 2 FROM t"], "s is VARCHAR with text, not numbers"),
        (
            ["-c", "SELECT sum(v) FROM (VALUES ('inf'), ('1'), ('NA')) t(v)"],
            "use sum(TRY_CAST(v AS DOUBLE)) instead of sum(v) (it is VARCHAR; 'NA'",
        ),
        (["-c", SETUP, "-c", "FROM t WHERE row_number() OVER () = 1"], "move that condition to QUALIFY"),
        (["-c", "CREATE TABLE u(id SERIAL)"], "no column counts by itself: run CREATE SEQUENCE ids"),
        (["-c", "FROM 'sales.parquet'"], "files: orders.csv"),
        (["-c", "FROM sales"], "no database file was named, so this one is empty; here are: shop.duckdb"),
        (["-readonly", "shpo.duckdb", "-c", "SELECT 1"], "did you mean shop.duckdb?"),
        (["data", "-c", "SELECT 1"], "it is a folder: duckdb-shim look data shows"),
        (["-c", ".cd data", "-c", "FROM sales"], "there are no tables; duckdb-shim look shows"),
        (["-c", ".read order.csv"], "did you mean orders.csv?"),
        (["-c", ".mode csv\nSELECT 1"], "one argument is one dot command or SQL, never both"),
        (["-c", ".mode csv; SELECT 1"], "one argument is one dot command or SQL, never both"),
        (["-c", "SELECT 1;\n.tables"], "one argument is one dot command or SQL, never both"),
        (["-c", "SELECT 1; .tables"], "one argument is one dot command or SQL, never both"),
        (["-f", "old-mac.sql"], "the script's lines end in CR alone"),
        (["-c", ".tables;"], "use .tables instead of .tables;"),
        (["-c", ".describe t"], "use DESCRIBE instead of .describe"),
        (["-c", "\\dt"], "use SHOW TABLES instead of \\dt"),
    ],
)
def test_hints_that_state_a_fact(latest, arguments, hint):
    prepare(latest)
    latest.write("shop.duckdb", "")
    latest.write("old-mac.sql", "SELECT 1;\r.mode csv\rSELECT 2;\r")
    assert errors_in(latest.agent(*arguments))[0]["hint"].startswith(hint)


@pytest.mark.parametrize(
    "expression",
    [
        "to_char(n, '0009')",
        "to_char(d, 'Q')",
        "to_char(ts, 'HH24:MM')",
        "trunc(d, 'D')",
        "year(unclear)",
        "soundex(s)",
        "1 +* 2",
        "date_diff(d, ts, WEEK)",
        "regexp_substr(s, 'b', 2)",
        "count(*) FROM t WHERE rownum <= 3 --",
        "n FROM t UNION ALL SELECT n FROM t WHERE rownum <= 3 --",
        "TOP 1 n FROM t UNION ALL SELECT 9",
    ],
)
def test_where_we_do_not_know_we_offer_no_edit(call, expression):
    reply = call.setup(SETUP).run(f"SELECT {expression} FROM t")
    assert reply.error and "instead of" not in reply.hint


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM orders WHERE EXISTS (FROM orders_2024 o WHERE o.id = ord.id)",
        "DELETE FROM staging.orders",
        "DROP TABLE order_2024",
        "FROM orders_2025",
        "FROM 'sales_2025.csv'",
        *(f"SELECT {name} FROM orders" for name in ("is_inactive", "temperature_min", "price_2025", "side_b")),
        'FROM orders WHERE kind = "admins"',
    ],
)
def test_a_name_that_may_mean_something_else_is_no_fix(call, here, text):
    (here / "sales_2024.csv").write_text("a\n1\n")
    setup = """CREATE SCHEMA staging; CREATE TABLE orders_2024(id INT); CREATE TABLE orders(
        id INT, is_active BOOL, temperature_max INT, price_2024 INT, side_a INT, kind TEXT, admin TEXT)"""
    hint = call.setup(setup).run(text).hint
    assert hint and "instead of" not in hint


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["$1,200.00", "($300.00)", "$50"], "1200.0 -300.0 50.0"),
        (["$1.5M", "$300K", "$50"], "NULL NULL 50.0"),
        (["1.200,50 €", "30,25 €", "1.000 €"], "1200.5 30.25 1000.0"),
        (["12,5%", "30%", "n/a"], "12.5 30.0 NULL"),
        (["1 250,5", "7"], "1250.5 7.0"),
        (["1,5", "2.5"], None),
        (["10%", "0.2"], None),
        (["$10", "€20"], None),
        (["1,200", "1,2,3"], None),
    ],
)
def test_a_number_keeps_its_value_or_becomes_null(call, values, numbers):
    setup, text = f"CREATE TABLE t AS SELECT unnest({values}) AS x;", "SELECT x * 1 FROM t"
    hint = call.setup(setup).run(text).hint
    if numbers:
        assert [cell or "NULL" for (cell,) in call.run(edited(text, hint)).rows] == numbers.split(), hint
    else:
        assert hint.startswith("x is VARCHAR, with numbers in several notations")


def test_a_hint_is_the_only_direction(box):
    texts = [
        "SELECT to_char(d, 'YYYY') FROM t",
        "SELECT digits + 1 FROM t",
        "SELECT digitz FROM t",
        "SELECT soundex(s) FROM t",
    ]
    *hinted, unhinted = errors_in(box.agent(*commands(".bail off", SETUP, *texts)))
    assert all("hint" in error and "\n" not in error["exception_message"] for error in hinted), hinted
    assert "hint" not in unhinted and "Did you mean" in unhinted["exception_message"]
    plain = box.agent("-csv", *commands(SETUP, texts[0])).stderr
    assert "Did you mean" in plain and "hint: use strftime" in plain


def test_a_table_that_went_with_an_earlier_call_is_not_taken_for_its_file(latest):
    prepare(latest)
    env = {"CLAUDE_CODE_SESSION_ID": "one"}
    latest.agent("-c", "CREATE TABLE orders AS FROM 'orders.csv'; UPDATE orders SET a = 2", env=env)
    assert errors_in(latest.agent("-c", "FROM orders", env=env))[0]["hint"].startswith("orders was made in memory")


def test_a_value_past_the_sample_is_not_lost_in_silence(call):
    call.setup("CREATE TABLE t AS SELECT if(range = 1100000, 'oops', range::TEXT) AS x FROM range(1100001)")
    hint = call.run("SELECT sum(x) FROM t").hint
    assert hint == "use CAST(x AS DOUBLE) instead of x (it is VARCHAR)"
    hint = call.run("SELECT sum(CAST(x AS DOUBLE)) FROM t").hint
    assert hint == "use TRY_CAST(x AS DOUBLE) instead of CAST(x AS DOUBLE) (it is VARCHAR; 'oops' becomes NULL)"


def test_no_broken_statement_trips_a_rule(box):
    """The sandbox fails a call in which advice has raised."""
    prepare_for_fixes(box)
    chance, texts = random.Random(7), []
    for text in chance.sample([*FIXES["edits"], *FIXES["facts"]], 150):
        tokens = Statement(text.partition("; ")[0]).tokens
        at = chance.randrange(1, len(tokens) + 1)
        texts.append(
            " ".join(tokens[:at] + chance.choice([[], tokens[at + 1 :], tokens[at - 1 :], ["(", *tokens[at:]]]))
        )
    assert len(errors_in(box.agent(*commands(".bail off", FIXES["setup"], *texts)))) > 100


def test_no_text_of_ours_holds_the_flag_that_locks_gemini_out():
    """Gemini CLI refuses every later call with `-c`, once a reply has held that as a word."""
    found = []
    for path in (ROOT / "shim").rglob("*.py"):
        tree = ast.parse(path.read_text())
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]
        # The flag alone is an argument, which we pass on or look for.
        texts = [node.value for node in strings if isinstance(node.value, str) and node.value != "-c"]
        found += [(path.name, text) for text in texts if "-c" in re.split(r"""[\s,`"';()|&\[\]{}<>=]""", text)]
    assert found == []


def test_looking_for_a_hint_runs_nothing_and_reads_no_pipe(box):
    script = "CREATE SEQUENCE s; CREATE TABLE t(i INT);"
    texts = [".bail off", script, "INSERT INTO t SELECT nvl(1, 2)", "SELECT nvl(1, 2) FROM range(nextval('s') * nope)"]
    texts += ["SELECT 1 1 FROM read_csv('/dev/stdin')", "SELECT TOP 1 * FROM read_csv('/dev/stdin')"]
    last = "SELECT (SELECT count(*) FROM t), nextval('s'), count(*) FROM read_csv('/dev/stdin')"
    assert box.agent(*commands(*texts, last), stdin="1\n2\n").stdout.endswith("| 0 | 1 | 2 |\n")


def test_a_hint_is_not_worth_a_long_query(latest):
    view = "CREATE VIEW slow AS SELECT max(range::TEXT) AS s FROM range(100000000000);"
    result = latest.agent("-c", f"{view} SELECT s + 1 FROM slow; SELECT 1")
    assert [error["exception_type"] for error in errors_in(result)] == ["Binder"]


def test_the_corpus_of_mistakes(latest, monkeypatch):
    """Nine in ten first replies hold the fix, and where a hint is an edit, it gives what was meant."""
    corpus.set_up(latest)
    database = latest.work / "shop.duckdb"
    pristine, held, wrong = database.read_bytes(), 0, {}

    monkeypatch.chdir(latest.work)
    (latest.tmp / "shop.duckdb").write_bytes(pristine)
    reader = Call(str(latest.tmp / "shop.duckdb"), read_only=True)

    def reply_to(text):
        if is_query(text):
            return reader.run(text)
        database.write_bytes(pristine)
        with Call("shop.duckdb") as call:
            return call.run(text)

    for mistake in corpus.MISTAKES:
        if re.search(r"(?m)^\.", mistake.get("meant", "") + "\n" + mistake.get("sql", ".")):  # it needs the shell
            database.write_bytes(pristine)
            held += corpus.holds_the_fix(mistake, latest.agent(*corpus.arguments_of(mistake)).stderr)
            continue
        reply = reply_to(mistake["sql"])
        said = [shorten(reply.error.message, reply.hint), reply.hint] if reply.error else reply.texts
        held += corpus.holds_the_fix(mistake, " ".join(said))
        if "meant" in mistake and (fixed := edited(mistake["sql"], reply.hint)) != mistake["sql"]:
            answers = [loosely(str(reply_to(text).rows)) for text in (fixed, mistake["meant"])]
            wrong |= {mistake["name"]: (fixed, *answers)} if answers[0] != answers[1] else {}
    reader.close()
    assert not wrong, "\n".join(map(str, wrong.items()))
    assert held >= 0.9 * len(corpus.MISTAKES)


GARDEN = """
    CREATE TABLE beds AS FROM (VALUES (1, 'North', 'clay'), (2, 'South', 'sand'), (3, 'Pond', 'clay')) t(id, bed, soil);
    CREATE TABLE plants AS FROM (VALUES (1, 'Dock', 1, 90, '9', '0.1'), (2, 'Mint', 2, 35, '100', 'none'),
        (3, 'Thyme', 2, 15, '2', '20.31'), (4, 'Fern', 2, 50, '1', '7')) t(id, plant, bed_id, cm, tag, speed);
    CREATE TABLE "show"(n INT); CREATE TABLE Salaries(n INT); CREATE TABLE far AS SELECT DATE '9999-12-31' AS until;
"""
JOINED = "FROM beds b JOIN plants p ON p.bed_id = b.id"


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (
            f"SELECT b.bed, b.soil, count(*) {JOINED} GROUP BY b.id",
            "use GROUP BY b.id, b.bed, b.soil instead of GROUP BY b.id",
        ),
        (f"SELECT bed {JOINED} GROUP BY b.id ORDER BY count(*)", "use GROUP BY b.id, bed instead of GROUP BY b.id"),
        (f"SELECT b.* {JOINED} GROUP BY b.id", "use GROUP BY b.id, b.bed, b.soil instead of GROUP BY b.id"),
        (f"SELECT b.id AS k, 1, max(cm) {JOINED} GROUP BY k ORDER BY bed", "use GROUP BY k, bed instead of GROUP BY k"),
        (
            "SELECT bed_id, plant, count(*) FROM plants GROUP BY 1",
            "use GROUP BY 1, plant instead of GROUP BY 1 (it splits groups; any_value(plant) would not)",
        ),
        (
            "WITH low AS (SELECT bed_id, min(cm), p.plant AS what FROM plants p GROUP BY bed_id) SELECT what FROM low",
            "arg_min(p.plant, cm) takes it from the row with that min; GROUP BY ALL groups by it",
        ),
        ("SELECT count(n) AS total FROM show", 'use "show" instead of show (it is a keyword)'),
        ("SELECT max(cm) FROM plants ORDER BY id", "remove ORDER BY id (without GROUP BY there is one row)"),
        (
            f"FROM beds WHERE id IN (SELECT tag {JOINED} WHERE tag != '' GROUP BY tag HAVING count(*) > 0)",
            "use SELECT CAST(tag AS DOUBLE) FROM instead of SELECT tag FROM (it is VARCHAR)",
        ),
        ("FROM information_schema.colums", "use information_schema.columns instead of information_schema.colums"),
        ("FROM salary", "use Salaries instead of salary"),
        ("SELECT plnts.id FROM beds JOIN plants ON bed_id = beds.id", "use plants.id instead of plnts.id"),
        (f"SELECT id_1 {JOINED}", "columns: b.id, bed, soil, p.id, plant, bed_id, cm, tag, speed"),
        (
            'FROM plants WHERE bed_id = "North"',
            """use 'North' instead of "North" (double quotes name a column); bed_id is INTEGER, not text""",
        ),
        ("FROM beds WHERE bed IN (SELECT id FROM plants)", "bed is VARCHAR with text, not numbers"),
    ],
)
def test_the_whole_hint(call, text, hint):
    assert call.setup(GARDEN).run(text).hint == hint


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("SELECT min(cm), plant, id FROM plants", [["15", "Thyme", "3"]]),
        ("SELECT count(*) FROM plants WHERE cm < (SELECT max(tag) FROM plants)", [["4"]]),
        ("SELECT id FROM beds WHERE id * 1.0 NOT IN (SELECT tag FROM plants)", [["3"]]),
        ("SELECT id FROM plants WHERE speed = (SELECT max(CAST(speed AS REAL)) FROM plants)", [["3"]]),
        ("SUMMARIZE far", [["until", "VARCHAR", "9999-12-31", "9999-12-31", "1", *[None] * 5, "1", "0.00"]]),
    ],
)
def test_the_edit_gives_the_rows_that_were_meant(call, text, rows):
    assert call.run(edited(text, call.setup(GARDEN).run(text).hint)).rows == rows


@pytest.mark.parametrize(
    "text",
    [
        *(f"SELECT sum({value}) FROM users" for value in ("getenv('K')", "getvariable('pw')", "pw", "key")),
        *(f"SELECT year({value}) FROM users" for value in ("getenv('D')", "key")),
        "SELECT sum(k) FROM from_outside",
        "FROM users WHERE pw > 3",
        "FROM users WHERE pin = 'none'",
        "SELECT sum(mixed) FROM users",
    ],
)
def test_a_hint_shows_no_value_that_is_a_secret_or_no_category(call, monkeypatch, text):
    monkeypatch.setenv("K", "hunter")
    monkeypatch.setenv("D", "03/04/1975")
    call.setup("""SET VARIABLE pw = 'hunter'; CREATE VIEW from_outside AS SELECT getenv('K') AS k FROM range(9);
        CREATE TABLE users AS FROM (VALUES ('hunter', 'sk-live-hunter11', 1975, '1'), ('swordfish', 'sk-live-hunter11',
        1975, 'sk-live-hunter11')) t(pw, key, pin, mixed)""")
    hint = call.run(text).hint
    assert not re.search("hunter|swordfish|1975", hint), hint


def test_a_hint_cannot_forge_a_line(call):
    call.setup("CREATE TABLE t AS SELECT 'x\u2028y' AS \"a\nnote: \u202e\", 'x\u2028y' AS b FROM range(3)")
    hints = [call.run(text).hint for text in ("SELECT nothing FROM t", "SELECT sum(b) FROM t")]
    assert all(hint.isprintable() for hint in hints) and "note" in hints[0] and "x\\u2028y" in hints[1]


def test_a_folder_that_is_not_empty_is_not_overwritten_blindly(box):
    box.write("data/notes.txt", "mine")
    box.write("data/y=1/old.csv", "a\n1\n")
    copy = "COPY (SELECT 1 AS y, 2 AS a) TO 'data' (FORMAT csv, PARTITION_BY y{})"
    hint = errors_in(box.agent("-c", copy.format("")))[0]["hint"]
    assert "APPEND" in hint and hint.endswith("OVERWRITE deletes all that is in it: notes.txt, y=1/old.csv")
    assert box.ask_real(":memory:", copy.format(", APPEND") + "; SELECT count(*) FROM 'data/*/*.csv'") == ["2"]


def test_a_source_that_cannot_be_read_again_still_gets_its_groups(latest):
    text = "SELECT k, upper(s), count(*) FROM read_csv('/dev/stdin', columns={'k': 'INT', 's': 'TEXT'})"
    assert errors_in(latest.agent("-c", text, stdin="1,a\n"))[0]["hint"] == "add GROUP BY ALL"


def test_a_mistake_in_every_statement_of_a_script_is_only_explained_at_first(call):
    hints = [call.run(f"SELECT nvl({n}, 0)").hint for n in range(5)]
    assert all(hints[:3]) and not any(hints[3:]) and call.run("SELECT nvl('a', 'b')").hint


def test_other_mistakes_in_writes_to_one_table_are_no_repeats(call):
    call.setup("CREATE TABLE k(id INT PRIMARY KEY, s TEXT)")
    assert [bool(call.run(f"INSERT INTO k VALUES (nvl(1, 2), '{s}')").hint) for s in "abcd"] == [True] * 3 + [False]
    assert call.run("INSERT INTO k VALUES (1, 'a') ON CONFLICT UPDATE SET s = 'b'").hint


def test_among_many_tables_the_nearest_is_named(here):
    with Call("big.db") as call:
        call.setup("".join(f"CREATE TABLE other_{n}(i INT);" for n in range(20)) + "CREATE TABLE staff_pay(i INT)")
        hint = call.run("FROM staff").hint
        assert re.fullmatch(r"tables: staff_pay, .* and 9 more; duckdb-shim look big.db shows all", hint)
        call.setup(f"BEGIN; {''.join(f'CREATE VIEW view_{n} AS SELECT 1;' for n in range(300))} COMMIT")
        assert call.run("FROM staf_pay").hint == "use staff_pay instead of staf_pay"
        reply = call.run("FROM staff_paid_up")
    assert reply.hint.startswith("duckdb-shim look big.db --match")
    assert 'Did you mean "staff_pay"' in shorten(reply.error.message, reply.hint)


def loosely(text):
    """`2.50` is `2.5`, and a date is its midnight."""
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):g}", text.replace("+00", "").replace(" 00:00:00", ""))
