"""Misread files: each is proven, named and mended, and a right read gets silence."""

import gzip
import json
import re
from itertools import cycle

import pytest
from prepare import CLI_RELEASES, ROOT
from sandbox import PYTHON, commands, errors_in, notes_in, rows_in
from saved_files import PAST_THE_SAMPLE, WAYS, advised_source, comparable, sample

from shim.advice.files.kinds import KINDS

CLEAN = "id,name,amount\n1,Ana,10.5\n2,Bo,20\n3,Chen,1000\n"
MANY = "".join(f"{n},{n},x\n" for n in range(10_000, 10_000 + PAST_THE_SAMPLE))
LATE_FRACTION = f"a,b,c\n{MANY}1,0.4,y\n"
ROUNDED = "a.csv: b is read as BIGINT, which changes '0.4' to 0"
MENDED = "use read_csv('a.csv', sample_size=-1)"
MANY_OBJECTS = '{"a":2,"s":{"x":1,"z":2}}\n' * PAST_THE_SAMPLE


def advice_in(result):
    notes = [note for note in notes_in(result) if re.match(r"\S+\.\w+(, …)?: ", note)]
    return notes + [error["hint"] for error in errors_in(result) if "hint" in error]


def real_rows(box, source):
    result = box.real("-list", "-noheader", "-c", f"SELECT to_json(t) FROM {source} t")
    return None if result.returncode else comparable(json.loads(line) for line in result.stdout.split("\n") if line)


# The engines take turns. The benchmark tries each way on all of them.
@pytest.mark.parametrize(("way", "box"), list(zip(WAYS, cycle(CLI_RELEASES))), indirect=["box"])
def test_a_misread_gets_the_call_that_gives_the_true_table_and_a_right_read_gets_silence(box, way):
    made = sample(way, box.version)
    for name, content in made.files.items():
        box.write(name, content)
    result, true = box.agent("-c", f"FROM {made.source} ORDER BY ALL LIMIT 1"), comparable(made.rows)
    if real_rows(box, made.source) == true:
        assert (advice_in(result), result.returncode) == ([], 0)
        return
    advised = advised_source(advice_in(result)[-1])
    assert real_rows(box, advised) == true, advised
    followed = box.agent("-c", f"FROM {advised} ORDER BY ALL LIMIT 1")
    assert (advice_in(followed), followed.returncode) == ([], 0)


RIGHT = [
    "",
    "id\n",
    "1,2\n3,4\n",
    ",a\n0,5\n1,7\n",
    "Report\nGenerated today\nid,name,qty\n",
    "Name,Station 5\nLat,51.2\nLon,3.1\nt,x,y\n1,2,3\n4,5,6\n",
    "Rows,3\nCols,3\nRate,7\n1,2,3\n4,5,6\n7,8,9\n",
    "Owner,Ann\nTeam,Ops\nSite,Leeds\nKind,Staff\nname,city,country\nAnn,Leeds,UK\n",
    "HDR,20240101,3\nD,1,a,5\nD,2,b,6\nD,3,c,7\n",
    "# log\nt,v\n1,5\n#2,6\n3,7\n4,8\n",
    "name,type\nid,int\nname,text\n",
    "text\nHello, world\nfoo, bar\nplain\n",
    'id,address\n1,"Flat A\n12, High St"\n2,plain\n',
    "# settings\nname,v\n#old,1\na,2\nb,3\nc,4\n",
    '# export\na,b\n1,"see #3"\n2,y # checked\n',
    "chromosome,n\n" + "".join(f"{n},1\n" for n in range(1, 23)) + "X,1\nY,2\n",
    "x\n12345678901234567000\n100000000000000000000000\n",
    "a,b\nx,$5\ny,$6.50\n",
    "k,v\na,NA\nb,NA\n",
    "t\n2024-01-01 10:00:00+02\n2024-01-02 10:00:00+01\n",
    "a,a,\n1,2,3\n4,5,6\n",
    '"it\'s","a ""b""",§,{x}\n1,2,3,4\n',
    "a,b\n1,2,\n3,4,\n",
    "d\n01.02.2024\n03.04.2024\n",
    "d,e\n01/02/2024,25/02/2024\n",
    "name,age\nBob,unknown\nAl,3\nCy,4\n",
    "sku,size,colour\nA,XL,red\nB,32,blue\nC,34,red\nD,36,red\n",
    'id,ids\n1,"1,2"\n2,"3,4,5"\n',
    'a\tb\n1\t"Heroes"\n2\t"Weird Al" Live\n',
    "name,2024-01-01,2024-01-02\nA,1.5,2\nB,3.5,4\n",
]


def test_files_that_only_look_misread(box):
    for number, content in enumerate(RIGHT):
        box.write(f"{number}.csv", content)
    result = box.agent("-c", ";".join(f"FROM '{number}.csv'" for number in range(len(RIGHT))))
    assert (notes_in(result), result.returncode) == ([], 0)


# Each with its status, and words of its note.
MISREAD = [
    ("tag\nred\nblue;green\n", 3, "use read_csv('a.csv', delim=',')"),
    (CLEAN + "4,Lee, Chen,1000\n", 3, "line 5 ('4,Lee, Chen,1000') has 4 fields, not 3, which no option mends"),
    ("a,b\n1,2\n3,4\na,b,c\n1,2,3\n4,5,6\n", 3, "line 4 ('a,b,c') starts another table"),
    ("# palette\nname,colour\nred,#ff0000\n# cold\nblue,#0000ff\n", 3, "which cuts 'red,#ff0000' and 1 more; use"),
    ("a,b\nr1,1,2\nr2,3,4\n", 0, "names=['row', 'a', 'b']"),
    ('id,item,n\n1,"oak, oiled",2\n\n2,"Screen 27,1\n3,"red, small",5\n', 0, "line 4 ('2,\"Screen 27,1') has a stray"),
    ('id,text,n\n1,"two\nlines",5\n2,"short"\n3,"ok",7\n', 0, "null_padding=true, parallel=false)"),
    ("id,name,city,memo\n1,Ann,Leeds,\n2,Li, Bo,York,\n3,Cy,Hull,\n", 0, "line 3 ('2,Li, Bo,York,') has more than 4"),
    ("id name qty\n1 a 2\n2 b 3\n", 0, "use read_csv('a.csv', delim=' ')"),
    ("id  name   qty\n1   a      2\n22  bcd    3\n", 0, "spaces align its columns"),
    ("id, name\n1, Ann\n2, Bo\n", 0, "use read_csv('a.csv', delim=', ')"),
    ("8,pen,blue\n9,,red\n10,,green\n", 0, "if it is a record, use read_csv('a.csv', header=false)"),
    ("country,2019,2020\nA,1,2\nB,3,4\n", 0, "if it is the header, use read_csv('a.csv', header=true)"),
    ("d,e\n01/02/2024,01/22/2024\n", 3, "which e contradicts; use read_csv('a.csv', dateformat='%m/%d/%Y')"),
    ("t\n01/02/2024 10:00:00\n", 0, "if the month comes first, use read_csv('a.csv', timestampformat='%m/%d/%Y %H:"),
    ("pkg,version\na,10.1.12\nb,11.2.10\n", 0, "if they are versions, use read_csv('a.csv', types={'version': 'VARC"),
    ("amount\n1,5\n2,25\n", 0, "if that is a decimal point, use read_csv('a.csv', delim=';', decimal_separator=',')"),
    ("code\n1E5\n12E10\n", 0, "if they are codes, use read_csv('a.csv', types={'code': 'VARCHAR'})"),
    (f"a,b,c\n{MANY}1,0x1F,y\n", 0, "changes '0x1F' to 31; use read_csv('a.csv', types={'b': 'VARCHAR'})"),
    ("id\n1234567890123456789\n1.5\n", 3, "changes '1234567890123456789'"),
    (",name,city\n0,Ann,Rome\n1,Bo,Oslo\n", 0, "is read as a record; use read_csv('a.csv', header=true)"),
    ("id,v\n#1,5\n#2,6\n#3,7\n# old, do not use, ever\n5,8\n", 0, "drops '#1,5' and 2 more; if that is data, use"),
    ("r,i,v\nN,a,1\nN,b,2\nN,Subtotal,3\nS,a,4\nS,b,5\nS,Subtotal,9\nTotal,,12\n", 0, """'Total' AND "i" IS DIS"""),
    ("brand,v\nShell,10\nTotal,30\nBP,20\n", 0, "; if it is no record, use (FROM"),
    ("a,b\n1,Москва\n".encode("cp1251"), 1, "makes no sense as Windows-1252 either; convert it with iconv"),
    ("a,b\n1,Łódź\n".encode("cp1250"), 1, "makes no sense as Windows-1252"),
    ("name,sex\na,F\nb,F\n", 0, "if that is a letter"),
    ("town;pop\nA;1.234\nB;12.500\nC;987\n", 0, "if points part thousands, use read_csv('a.csv', thousands='.'"),
    ("a;b\nx;1,234\ny;2,345\n", 0, "if '1,234' means 1234, use read_csv('a.csv', thousands=',')"),
    ("a;b\n2.5;1.200,5\n", 0, """REPLACE (replace(replace("b", '.', ''), ',', '.')::DOUBLE AS "b")"""),
    ("v\nabout 1.5\n" + "2.5\n" * 5, 0, "because of 'about 1.5' on line 2, which no option mends"),
    (
        "r,v\na,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nTotal,12\n",
        0,
        """'Subtotal' AND "r" IS DISTINCT FROM 'Total'""",
    ),
    ("t\n" + "2024-01-01 10:00:00\n" * PAST_THE_SAMPLE + "2024-01-01 10:00:00+02\n", 3, "TIMESTAMP, which changes"),
    ("a,b\n1,O’Neil\n".encode("cp1252"), 1, "convert it with iconv -f cp1252 -t utf-8 a.csv"),
    ("a,b\né,ü\nö,1\n".encode() + b"\xe9,2\n", 1, "it is UTF-8 but for a byte on line 4"),
    ("a,b\n1,2\n".encode("utf-16-be"), 0, "iconv -f utf-16be -t utf-8 a.csv"),
    (
        "a,b\n" + "x,1\n" * PAST_THE_SAMPLE + '"Li, Bo",2\n',
        1,
        "a later one has; use read_csv('a.csv', quote='\"', escape='\"')",
    ),
    (f"a,b,c\n{MANY}1,2,x,y\n", 1, f"line {PAST_THE_SAMPLE + 2} ('1,2,x,y') has 4 fields, not 3"),
    ("d\n" + "01/02/2024\n" * PAST_THE_SAMPLE + "01/22/2024\n", 1, "use read_csv('a.csv', dateformat='%m/%d/%Y')"),
]


@pytest.mark.parametrize(("content", "status", "words"), MISREAD, ids=range(len(MISREAD)))
def test_what_is_said_of_a_file(latest, content, status, words):
    latest.write("a.csv", content)
    result = latest.agent("-c", "FROM 'a.csv' ORDER BY ALL LIMIT 1")
    assert words in advice_in(result)[0] and result.returncode == status


def test_loss_prints_the_binarys_result_and_exits_3_every_time(box):
    box.write("a.csv", LATE_FRACTION)
    for _ in range(2):
        result = box.agent("-c", "SELECT min(b) FROM 'a.csv'", "-c", "SELECT max(b) > 0 FROM 'a.csv'")
        assert (rows_in(result), notes_in(result)) == ([["0"], ["true"]], [f"{ROUNDED}; {MENDED}"])
        assert result.returncode == 3


@pytest.mark.parametrize(
    "arguments",
    [
        commands("SELECT to_json(t) FROM 'a.csv' t WHERE a = 1"),
        commands("SELECT sum(y) FROM 'a.csv' t(x, y)"),
        commands("SUMMARIZE 'a.csv'"),
        commands("CREATE VIEW v AS SELECT b AS z FROM 'a.csv'", "SELECT sum(z) FROM v"),
        commands("PREPARE p AS SELECT sum(b) FROM 'a.csv' WHERE a > $1", "EXECUTE p(0)"),
        commands("BEGIN", "SELECT sum(b) FROM 'a.csv'", "COMMIT"),
        commands("SELECT sum(b) FROM read_csv('a.csv', header := true, types = {a: 'INT'})"),
        ["a.csv", *commands("SELECT sum(b) FROM file")],
    ],
)
def test_every_way_to_use_the_column(latest, arguments):
    latest.write("a.csv", LATE_FRACTION)
    result = latest.agent(*arguments)
    (note,) = notes_in(result)
    assert ROUNDED in note and note.endswith("sample_size=-1)") and result.returncode == 3


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ("'fees.csv'", "getvariable('f')"),
        ("(SELECT list(file) FROM glob('*.csv'))", "getvariable('f')"),
        ("'fees'", "['./' || getvariable('f') || '.csv']"),
        ("'/fees.csv'", "getenv('HOME') || getvariable('f')"),
    ],
)
def test_a_path_from_variables_is_proven_and_kept_in_the_advice(box, value, path):
    for folder in (box.work, box.home):
        (folder / "fees.csv").write_text("fee\n" + "1\n" * 30_000 + "0.4\n")
    result = box.agent("-c", f"SET VARIABLE f = {value}; SELECT min(fee) FROM read_csv({path})")
    assert result.returncode == 3 and notes_in(result)[0].endswith(f"use read_csv({path}, sample_size=-1)")


@pytest.mark.parametrize(
    "rows",
    [
        "FROM 'fees.csv' UNION ALL FROM 'whole.csv'",
        "FROM 'fees.csv' UNION ALL BY NAME FROM 'halves.csv'",
        "FROM read_csv('fees.csv') WHERE id > 0 UNION ALL FROM 'halves.csv'",
        "SELECT 'a' AS part, fee FROM 'fees.csv' UNION ALL SELECT 'b', fee FROM 'halves.csv'",
        "SELECT id, fee::DOUBLE AS fee FROM fees.csv",
        "SELECT * REPLACE (CAST(fee AS DECIMAL(9, 1)) AS fee) FROM 'fees.csv'",
        "SELECT fee::DOUBLE AS fee FROM 'fees.csv' WHERE id > 0",
    ],
)
def test_a_type_that_may_reach_the_reader_is_a_loss_just_where_the_real_binary_loses(box, rows):
    box.write("fees.csv", "id,fee\n" + "1,0\n" * 30_000 + "2,0.4\n")
    box.write("whole.csv", "id,fee\n3,0\n")
    box.write("halves.csv", "id,fee\n3,0.0\n")
    query = f"SELECT sum(fee) FROM ({rows})"
    is_lost = box.ask_real(":memory:", query) != ["0.4"]
    result = box.agent("-c", query)
    assert (result.returncode, len(notes_in(result))) == ((3, 1) if is_lost else (0, 0))
    stored = f"CREATE TABLE t AS {rows}; SELECT sum(fee) FROM t"
    assert box.agent("-c", stored).returncode == (box.ask_real(":memory:", stored) != ["0.4"])


@pytest.mark.parametrize(
    "write",
    [
        "INSERT INTO t FROM fees.csv",
        "INSERT INTO t (fee) SELECT fee::DOUBLE FROM 'fees.csv'",
        "INSERT INTO t FROM 'fees.csv' WHERE id > 0",
        "CREATE VIEW v (a) AS FROM 'fees.csv'; INSERT INTO t SELECT v.a, fee::DOUBLE FROM v",
        """INSERT INTO t VALUES (0, 0.4), (4, 0);
        DELETE FROM t WHERE id = (SELECT max(fee) * 10 FROM (FROM 'fees.csv' UNION SELECT 1, 0))""",
        "INSERT INTO t SELECT epoch(now()), fee FROM 'fees.csv' UNION ALL SELECT 1, 0",
        "INSERT INTO t SELECT 2, 0; MERGE INTO t USING fees.csv f USING (id) WHEN MATCHED THEN UPDATE SET *",
        "CREATE VIEW v AS FROM 'fees.csv' WHERE id > 0; CREATE VIEW w AS FROM v; INSERT INTO t BY NAME FROM w",
        "INSERT INTO t SELECT COLUMNS(*)::VARCHAR FROM 'fees.csv'",
        "MERGE INTO t USING 'fees.csv' f ON f.id = t.id WHEN NOT MATCHED THEN INSERT",
    ],
)
def test_a_write_is_refused_just_where_the_real_binary_stores_a_loss(box, write):
    box.write("fees.csv", "id,fee\n" + "1,0\n" * 30_000 + "2,0.4\n")
    script = f"CREATE TABLE t (id INT, fee DOUBLE); {write}; SELECT sum(fee) FROM t"
    assert box.agent("-c", script).returncode == (box.ask_real(":memory:", script) != ["0.4"])


@pytest.mark.parametrize("late", [{"n": 0.4, "sku": "a"}, {"n": 1, "sku": "a", "tip": 2}])
def test_a_loss_inside_a_structure_counts_wherever_it_reaches_the_answer(box, late):
    records = [{"id": 1, "items": [{"n": 1, "sku": "a"}], "at": {"last": {"n": 1, "sku": "a"}}}] * 21_000
    box.write("a.jsonl", "\n".join(map(json.dumps, [*records, {"items": [late], "at": {"last": late}}])))
    for taken in ("unnest(items, recursive := true)", "items[1] first", "to_json(items)", 'unnest("at".last)'):
        assert box.agent("-c", f"CREATE TABLE t AS SELECT {taken} FROM 'a.jsonl'").returncode == 1, taken
    for query in (
        "SELECT max(item.sku) FROM (SELECT unnest(items) AS item FROM 'a.jsonl')",
        "SELECT sum(len(items)), max(\"at\".last.sku) FROM 'a.jsonl'",
    ):
        result = box.agent("-c", query)
        assert (result.returncode, notes_in(result)) == (0, []), query


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("SELECT * FROM 'p*.parquet' WHERE id IN (SELECT 2)", 3),
        ("WITH k AS (SELECT 2 AS id) FROM 'p*.parquet' JOIN k USING (id)", 3),
        ("SELECT p FROM 'p*.parquet' p", 3),
        ("SELECT t.* FROM range(3) t(i) JOIN 'p*.parquet' ON id = i", 0),
        ("SELECT count(*) FROM (SELECT * FROM 'p*.parquet')", 0),
    ],
)
def test_a_later_files_column_is_lost_if_it_would_reach_the_result(box, query, status):
    box.ask_real(":memory:", "COPY (SELECT 1 AS id) TO 'p1.parquet'; COPY (SELECT 2 AS id, 5 AS tip) TO 'p2.parquet'")
    result = box.agent("-c", query)
    assert (result.returncode, bool(notes_in(result))) == (status, bool(status))


def test_a_dollar_is_a_variable_unless_it_may_be_a_parameter(latest):
    latest.write("fees.csv", "fee\n" + "1\n" * 30_000 + "0.4\n")
    latest.write("whole.csv", "fee\n1\n")
    variable, query = "SET VARIABLE f = 'fees.csv'", "SELECT min(fee) FROM read_csv($f)"
    assert latest.agent(*commands(variable, query)).returncode == 3
    assert latest.agent(*commands(variable, f"PREPARE p AS {query}", "EXECUTE p(f := 'whole.csv')")).returncode == 0


def test_an_earlier_table_of_two_columns_is_not_taken_for_a_title(box):
    box.write("two.csv", "a,b\n1,2\n3,4\n\nc,d,e\n5,6,7\n8,9,10\n11,12,13\n")
    assert "starts another table" in notes_in(box.agent("-c", "FROM 'two.csv'"))[0]


def test_statements_that_the_loss_does_not_touch(box):
    box.write("a.csv", LATE_FRACTION)
    statements = [
        "SELECT count(*), sum(a) AS b FROM 'a.csv'",
        "WITH t AS (SELECT * FROM 'a.csv') SELECT max(c) FROM t",
        "SELECT sum(x) FROM 'a.csv' t(x, y)",
        "SELECT * EXCLUDE (b) FROM 'a.csv' LIMIT 1",
        "SELECT min(b) FROM read_csv('a.csv', all_varchar = true)",
        "SELECT min(b) FROM read_csv('a.csv', nullstr = '0.4')",
        "EXPLAIN FROM 'a.csv'",
        "CREATE TABLE some_columns AS SELECT a, c FROM 'a.csv'",
        # These hand the table's types to the reader.
        "CREATE TABLE t (a INT, b DOUBLE, c TEXT)",
        "INSERT INTO t FROM 'a.csv'",
        "INSERT INTO t BY NAME FROM 'a.csv'",
        "COPY t FROM 'a.csv'",
        "SELECT count(*) FROM t WHERE b = 0.4",
    ]
    result = box.agent(*commands(*statements))
    assert (advice_in(result), rows_in(result)[-1], result.returncode) == ([], ["3"], 0)


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE OR REPLACE TABLE t AS FROM 'a.csv'",
        "INSERT INTO t FROM 'a.csv' WHERE a < 5",
        "COPY (FROM 'a.csv') TO 'out.parquet'",
        "UPDATE t SET b = f.b FROM 'a.csv' f WHERE f.a = t.a",
    ],
)
def test_storing_a_loss_is_refused_before_it_runs(latest, statement):
    latest.write("a.csv", LATE_FRACTION)
    latest.ask_real("d.db", "CREATE TABLE t AS SELECT 1 AS a, 9.5::DOUBLE AS b, 'z' AS c")
    result = latest.agent("d.db", "-c", statement)
    (error,) = errors_in(result)
    assert ROUNDED in error["exception_message"] and error["hint"] == MENDED and result.returncode == 1
    assert latest.ask_real("d.db", "FROM t") == ["1|9.5|z"] and not (latest.work / "out.parquet").exists()
    assert latest.agent("d.db", "-c", statement.replace("'a.csv'", MENDED[4:])).returncode == 0


@pytest.mark.parametrize("insert", ["(b, a) SELECT b, a", "(a, b) SELECT b, b", "SELECT a, b, 'k'"])
def test_an_insert_is_refused_just_where_the_binary_would_round(box, insert):
    box.write("a.csv", LATE_FRACTION)
    text = f"CREATE TABLE t (a INT, b DOUBLE, c TEXT); INSERT INTO t {insert} FROM 'a.csv'; SELECT min(b) FROM t"
    assert box.agent("-c", text).returncode == (box.ask_real(":memory:", text) != ["0.4"])


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DESCRIBE 'a.csv'", MENDED),
        ("FROM 'a.csv' LIMIT 3", MENDED),
        ("CREATE VIEW v AS FROM 'a.csv'", MENDED),
        ("SELECT sum(b) FROM read_csv('a.csv', types = {b: 'INT'})", "INTEGER, which changes '0.4' to 0"),
        ("SELECT sum(b) FROM read_csv('a.csv', sample_size = 100)", "sample_size=100, types={'b': 'DOUBLE'})"),
        ("CREATE TABLE t (a INT, b INT, c TEXT); COPY t FROM 'a.csv'", "INTEGER, which changes '0.4' to 0"),
    ],
)
def test_the_users_own_decision_and_a_look_at_the_columns_get_a_note_at_most(latest, statement, words):
    latest.write("a.csv", LATE_FRACTION)
    result = latest.agent("-c", statement)
    (note,) = advice_in(result)
    assert note.endswith(words) and result.returncode == 0


def test_uses_that_a_change_cannot_harm(latest):
    latest.write("a.csv", "zip,day\n" + "10115,2024-01-01\n" * PAST_THE_SAMPLE + "02134,2024-01-02 10:30:00\n")
    unharmed = latest.agent("-c", "SELECT sum(zip), avg(zip * 2), count(day), max(day::DATE) FROM 'a.csv'")
    assert (advice_in(unharmed), unharmed.returncode) == ([], 0)
    assert latest.agent("-c", "SELECT sum(zip), count(DISTINCT zip) FROM 'a.csv'").returncode == 3


def test_a_field_that_a_later_parquet_file_adds_to_a_structure(box):
    box.ask_real(":memory:", "COPY (SELECT {a: 1} v) TO '1.parquet'; COPY (SELECT {a: 2, b: 3} v) TO '2.parquet'")
    assert [box.agent("-c", f"SELECT {each} FROM '*.parquet'").returncode for each in ("v.a", "v")] == [0, 3]


def test_copy_gets_a_whole_copy(box):
    box.write("codes.csv", "101\n102\n103\n")
    box.write("n.csv", "n;s\n1;a\nNA;b\n")
    tables = "CREATE TABLE k (code TEXT); CREATE TABLE t (n INT, s TEXT)"
    result = box.agent(*commands(tables, "COPY k FROM 'codes.csv'", "COPY t FROM 'n.csv' (DELIMITER ';', HEADER)"))
    copies = [each.partition("use ")[2] for each in advice_in(result)]
    assert copies[0] == "COPY k FROM 'codes.csv' (HEADER false)"
    assert box.ask_real(":memory:", f"{tables}; {copies[0]}; {copies[1]}; FROM k; FROM t") == [
        *("101", "102", "103"),
        *("1|a", "NULL|b"),
    ]


def test_parquet_files_that_differ(box):
    selects = {"m1": "1 id, 10 fee", "m2": "2 id, 0.4::DOUBLE fee, 3 tip", "n1": "10 fee", "n2": "2::DOUBLE fee"}
    box.ask_real(":memory:", ";".join(f"COPY (SELECT {each}) TO '{name}.parquet'" for name, each in selects.items()))
    narrowed = "WITH ids AS (SELECT id FROM 'm*.parquet') SELECT * FROM ids"
    unharmed = box.agent(*commands("SELECT sum(id) FROM 'm*.parquet'", "FROM 'n*.parquet'", narrowed))
    assert (notes_in(unharmed), unharmed.returncode) == ([], 0)
    result = box.agent("-c", "FROM 'm*.parquet'")
    (note,) = notes_in(result)
    assert "tip of m2.parquet is left out" in note and "changes '0.4' to 0" in note and result.returncode == 3
    assert box.ask_real(":memory:", f"SELECT sum(fee), sum(tip) FROM {advised_source(note)}") == ["10.4|3"]
    (hint,) = advice_in(box.agent("-c", "SELECT tip FROM 'm*.parquet'"))
    assert hint == "only later files have tip; use read_parquet('m*.parquet', union_by_name=true)"


def test_dates_that_each_file_orders_anew(box):
    box.write("d1.csv", "d\n01/02/2024\n")
    box.write("d2.csv", "d\n01/22/2024\n")
    result = box.agent("-c", "FROM read_csv('d?.csv', union_by_name = true)")
    source = advised_source(notes_in(result)[0])
    assert box.ask_real(":memory:", f"FROM {source}") == ["2024-01-02", "2024-01-22"] and result.returncode == 3


def test_json_keys_after_the_sample(latest):
    latest.write("j.jsonl", MANY_OBJECTS + '{"a":1,"s":{"x":1,"y":2},"k":3}\n')
    assert advice_in(latest.agent("-c", "SELECT max(s.x) FROM 'j.jsonl'")) == []
    for text in ("SELECT max(s.y) FROM 'j.jsonl'", "SELECT max(k) FROM 'j.jsonl'", "CREATE TABLE t AS FROM 'j.jsonl'"):
        (advice,) = advice_in(latest.agent("-c", text))
        assert advice.endswith("use read_json('j.jsonl', sample_size=-1)")


def test_values_of_a_json_key_that_is_null_at_first(latest):
    latest.write("j.jsonl", '{"s":{"x":null}}\n' * PAST_THE_SAMPLE + '{"s":{"x":"late"}}\n')
    result = latest.agent("-c", "SELECT count(s.x) FROM 'j.jsonl'")
    assert (rows_in(result), result.returncode) == ([["0"]], 3)
    assert latest.ask_real(":memory:", f"SELECT count(s.x) FROM {advised_source(advice_in(result)[0])}") == ["1"]


def test_of_two_files_only_the_one_whose_column_is_used(latest):
    latest.write("a.csv", LATE_FRACTION)
    latest.write("o.csv", "a,b\n1,2\n")
    texts = [f"SELECT max({each}.b) FROM 'o.csv' o LEFT JOIN 'a.csv' p USING (a)" for each in "op"]
    assert [latest.agent("-c", text).returncode for text in texts] == [0, 3]


def test_what_ignore_errors_costs(box):
    box.write("a.csv", CLEAN + "4,Di,NA\n")
    box.write("b.csv", "k,x\n1,a\n\n# why\n2,b\n")
    box.write("j.jsonl", '{"n":1}\n{"p":"C:\\path"}\n{"n":3}\n')
    sources = ["csv('a.csv', types = {amount: 'DOUBLE'},", "csv('b.csv',", "json('j.jsonl',"]
    result = box.agent(*commands(*(f"SELECT count(*) FROM read_{each} ignore_errors = true)" for each in sources)))
    in_csv, in_json = notes_in(result)
    assert "drops 1 of 4 records" in in_csv and in_csv.endswith("types={amount: 'DOUBLE'}, nullstr=['NA', ''])")
    assert "line 2" in in_json and "no option mends" in in_json and result.returncode == 0


def test_a_table_of_rejects_holds_the_users_rows_alone(latest):
    latest.write("a.csv", "a\n1\nx\ny\n")
    read = "CREATE TABLE t AS FROM read_csv('a.csv', types = {a: 'INT'}, store_rejects = true)"
    result = latest.agent(*commands(read, "SELECT count(*) FROM reject_errors"))
    assert (rows_in(result), advice_in(result)) == ([["2"]], [])


def test_it_stops_once_the_statement_sees_to_it(latest):
    latest.write("a.csv", CLEAN + "Total,,1030.5\n")
    latest.write("b.csv", "price,day\n$5,Jan 5 2024\n$6.50,Feb 1 2024\n")
    heeded = ["FROM 'a.csv' WHERE id <> 'Total'", "SELECT sum(replace(price, '$', '')::DOUBLE) FROM 'b.csv'"]
    latest.write("c.csv", "n\n1\nNA\n")
    assert notes_in(latest.agent(*commands(*heeded, "SELECT count(*) FROM 'c.csv' WHERE n = 'NA'"))) == []
    total, text = advice_in(
        latest.agent(*commands("SELECT sum(amount) AS total FROM 'a.csv'", "SELECT max(price), max(day) FROM 'b.csv'"))
    )
    assert "is a total" in total
    assert latest.ask_real(":memory:", f"SELECT max(price), max(day) FROM {advised_source(text)}") == ["6.5|2024-02-01"]


def test_amounts_that_no_option_reads(latest):
    latest.write("a.csv", 'amount\n"1,200.50"\n(300.00)\n45.10-\n')
    assert advice_in(latest.agent("-c", "FROM 'a.csv'")) == []
    assert "values like '(300.00)'" in advice_in(latest.agent("-c", "SELECT max(amount) FROM 'a.csv'"))[0]


def test_the_note_comes_with_the_error_that_the_misread_causes(latest):
    latest.write("a.csv", "Report,,\n" + CLEAN)
    result = latest.agent("-c", "SELECT amount FROM 'a.csv'")
    assert notes_in(result)[0].endswith("use read_csv('a.csv', skip=1)") and result.returncode == 1


def test_an_encoding_by_another_name(latest):
    latest.write("a.csv", "a\né\n".encode("latin-1"))
    text = "SET autoinstall_known_extensions = false; FROM read_csv('a.csv', encoding = 'latin1')"
    assert "'latin-1'" in advice_in(latest.agent("-c", text))[0]


@pytest.mark.parametrize(
    ("late", "words"), [("1,0.4,y", "changes '0.4'"), ("1,007,y", "changes '007'"), (",,", "empty")]
)
def test_a_long_file_is_checked_whole(latest, late, words):
    latest.write("a.csv", f"a,b,c\n{MANY * 4}{late}\n{MANY * 4}")
    assert notes_in(latest.agent("-c", "FROM 'a.csv' LIMIT 3")) == []
    assert words in notes_in(latest.agent("-c", "SELECT min(b) FROM 'a.csv'"))[0]


@pytest.mark.parametrize(
    ("name", "line", "late"),
    [("a.csv", f"2,{'x' * 500}\n", "0.4,y\n"), ("a.jsonl", f'{{"b":2,"c":"{"x" * 500}"}}\n', '{"b":0.4}\n')],
    ids=["csv", "json"],
)
def test_a_larger_file_is_sampled_to_its_end(latest, name, line, late):
    path = latest.write(name, "b,c\n" * (name == "a.csv") + line * 140_000 + late)
    result = latest.agent("-c", f"SELECT min(b) FROM '{name}'")
    assert result.returncode == 3
    assert latest.ask_real(":memory:", f"SELECT min(b) FROM {advised_source(notes_in(result)[0])}") == ["0.4"]
    path.unlink()


def test_a_pipe_is_read_once(latest):
    result = latest.agent("-c", "SELECT min(b), count(*) FROM read_csv('/dev/stdin')", stdin=LATE_FRACTION)
    assert (rows_in(result), notes_in(result)) == ([["0", str(PAST_THE_SAMPLE + 1)]], [])


def test_a_verdict_holds_nothing_of_the_file_and_ends_with_it(latest):
    path = latest.write("secret.csv.gz", gzip.compress(b"salary\n1\n"))
    assert notes_in(latest.agent("-c", "FROM 'secret.csv.gz'")) == []
    path.write_bytes(gzip.compress(b"salary\n1234567\nNA\n"))
    assert "nullstr" in notes_in(latest.agent("-c", "FROM 'secret.csv.gz'"))[0]
    stored = "".join(each.name + each.read_text() for each in latest.tmp.rglob("*") if each.is_file())
    assert "read-as-text" in stored and not re.search("secret|salary|1234567|NA", stored)


def test_a_remembered_verdict_imports_no_proof(latest):
    latest.write("a.csv", CLEAN + "4,Di,NA\n")

    def proves(statement):
        command = [PYTHON, "-IS", "-X", "importtime", latest.shim, "-c", statement]
        return "shim.advice.files.proof" in latest.run(command, env={"CLAUDECODE": "1"}).stderr

    assert [proves("SELECT max(id) FROM 'a.csv'"), proves("SELECT min(name) FROM 'a.csv'")] == [True, False]
    assert proves("SELECT max(amount) FROM 'a.csv'")


def test_a_kind_can_be_turned_off(latest):
    latest.write("a.csv", LATE_FRACTION)
    settings = latest.write("settings.toml", 'checks = ["changed-values"]\n')
    result = latest.agent("-c", "CREATE TABLE t AS FROM 'a.csv'", env={"DUCKDB_SHIM_CONFIG": str(settings)})
    assert (advice_in(result), result.returncode) == ([], 0)


def test_each_kind_is_documented():
    page = (ROOT / "docs" / "files.md").read_text()
    assert [name for name in KINDS if f"| `{name}` |" not in page] == []
