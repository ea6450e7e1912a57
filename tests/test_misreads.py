"""What is said of a file: each misread is named and fixed, and a right read gets silence."""

import json
import random
import re

import pytest
from in_process import Call
from prepare import CLI_RELEASES, ROOT
from saved_files import PAST_THE_SAMPLE, WAYS, advised_source, comparable, sample, write

from shim.advice.files.true_read import true_read
from shim.base.check_names import CHECK_NAMES
from shim.base.failure import Failure
from shim.data.files.read import FileRead, files_of
from shim.data.files.sniffing import settled
from shim.engine.database import Database
from shim.engine.probe import Probe

CLEAN = "id,name,amount\n1,Ana,10.5\n2,Bo,20\n3,Chen,1000\n"
MANY = "".join(f"{n},{n},x\n" for n in range(10_000, 10_000 + PAST_THE_SAMPLE))
WHOLE = "FROM {} ORDER BY ALL LIMIT 1"


def advice(call, statement):
    """The notes and the hint, and the status."""
    reply = call.run(statement)
    return [*reply.texts, *filter(None, [reply.hint])], reply.status


def table_of(call, source):
    """None if the read fails."""
    try:
        return comparable(json.loads(row) for (row,) in call.database.fetch(f"SELECT to_json(t) FROM {source} t"))
    except Failure:
        return None


@pytest.mark.parametrize("way", WAYS)
def test_a_misread_gets_the_call_that_gives_the_true_table_and_a_right_read_gets_silence(call, way):
    made = sample(way, 0)
    write(made.files)
    true, (said, status) = comparable(made.rows), advice(call, WHOLE.format(made.source))
    if table_of(call, made.source) == true:
        assert (said, status) == ([], 0)
        return
    advised = advised_source(said[-1])
    assert table_of(call, advised) == true, said
    assert advice(call, WHOLE.format(advised)) == ([], 0)
    every_column = " AND ".join(f'("{name}" IS NULL OR hash("{name}") <> 1)' for name in made.rows[0])
    assert call.database.fetch(f"SELECT count(*) FROM {advised} WHERE {every_column}") == [(len(true),)]


@pytest.mark.parametrize("box", list(CLI_RELEASES)[1:], indirect=True)
def test_older_engines_give_such_calls_too(box):
    for number, way in enumerate(list(WAYS)[int(box.version[2]) :: 5]):
        made, folder = sample(way, box.version), box.work / str(number)
        write({folder / name: content for name, content in made.files.items()})
        result = box.agent("-c", f".cd {folder}", "-c", WHOLE.format(made.source))
        said = [json.loads(line).get("hint", "") if line[0] == "{" else line for line in result.stderr.splitlines()]
        source = next(filter(None, map(advised_source, reversed(said))), made.source)
        real = box.real("-list", "-noheader", "-c", f".cd {folder}", "-c", f"SELECT to_json(t) FROM {source} t")
        assert comparable(json.loads(line) for line in real.stdout.split("\n") if line) == comparable(made.rows), way


RIGHT = [
    "",
    "id\n",
    "1,2\n3,4\n",
    "1,2,3\n4,5,7\n2,9,1\n",
    "Ann,1990\nBo,1985\nCy,2001\n",
    ",a\n0,5\n1,7\n",
    "Report\nGenerated today\nid,name,qty\n",
    "Name,Station 5\nLat,51.2\nLon,3.1\nt,x,y\n1,2,3\n4,5,6\n",
    "Rows,3\nCols,3\nRate,7\n1,2,3\n4,5,6\n7,8,9\n",
    "Owner,Ann\nTeam,Ops\nSite,Leeds\nKind,Staff\nname,city,country\nAnn,Leeds,UK\n",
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
    "name,age\nAnn Lee,4\nBo Chen,5\nCy Okafor,\n",
    "sku,size,colour\nA,XL,red\nB,32,blue\nC,34,red\nD,36,red\n",
    'id,ids\n1,"1,2"\n2,"3,4,5"\n',
    'a\tb\n1\t"Heroes"\n2\t"Weird Al" Live\n',
    "name,2024-01-01,2024-01-02\nA,1.5,2\nB,3.5,4\n",
    "item,v,\nTea,2,\nPie,3,\nCake,free,today\nBun,1,\nSoup,4,\n",
    "version,price\n1.5,3.10\n2.25,4.20\n",
]


@pytest.mark.parametrize("content", RIGHT, ids=range(len(RIGHT)))
def test_a_file_that_only_looks_misread(call, content):
    write({"a.csv": content})
    assert advice(call, "FROM 'a.csv'") == ([], 0)


BANK = 'Account:,Main 12\nFree,"1,200.50"\n\nHistory\nDay,Value day,Text,Out,In\n'
BANK += "".join(f"{day}/04/2024,{day}/04/2024,CARD,6.50,\n,,shop {day}\n" for day in range(13, 21))
TWO_TABLES = "Report,,,\n,,,\nType,Count,,\nTheft,26,,\nOther,27,,\n,,,\nTop,,,\nRank,Kind,Count,Share\n"
TWO_TABLES += "1,Scams,845,22\n2,Shops,383,76\n"
# Each with its status, and words of its note.
MISREAD = [
    ("tag\nred\nblue;green\n", 3, "use read_csv('a.csv', delim=',')"),
    (CLEAN + "4,Lee, Chen,1000\n", 3, "its first 4 lines are skipped, since line 5 has 4 fields, not 3"),
    ("a,b\n1,2\n3,4\na,b,c\n1,2,3\n4,5,6\n", 3, "line 4 starts another table"),
    ("a,b\n1,2\n3,4\n\nc,d,e\n5,6,7\n8,9,10\n11,12,13\n", 0, "starts another table"),
    (TWO_TABLES, 0, "it holds several tables, from lines 3 and 8"),
    ("Rivers,,,\n,,North,South\nDay,Rain,N,N\n" + "2024-06-01,0.1,3,2\n" * 4, 0, "use read_csv('a.csv', skip=2)"),
    ("Votes,,\nstate,2020,2024\nA,1.5,2\nB,3.5,4\n", 0, "use read_csv('a.csv', skip=1, header=true)"),
    (BANK, 0, "use read_csv('a.csv', skip=4, null_padding=true)"),
    ("# palette\nname,colour\nred,#ff0000\n# cold\nblue,#0000ff\n", 3, "which cuts line 3 and 1 more; use"),
    ("# palette\ncolour,n\nred,2\n#102030,1\n# cold, or not, at all\nblue,3\ngrey,4\n", 3, "drops line 4; use"),
    ("a,b\nr1,1,2\nr2,3,4\n", 0, "names=['row', 'a', 'b']"),
    ('id,item,n\n1,"oak, oiled",2\n\n2,"Screen 27,1\n3,"red, small",5\n', 0, "line 4 has a stray"),
    ('id,text,n\n1,"two\nlines",5\n2,"short"\n3,"ok",7\n', 0, "null_padding=true, parallel=false)"),
    ("id,name,city,memo\n1,Ann,Leeds,\n2,Li, Bo,York,\n3,Cy,Hull,\n", 0, "line 3 has more than 4"),
    ("1.9.2024;A;-3,87;EUR;;\n2.9.2024;B;-2,1;EUR;;\nno;more;0\n3.9.2024;C;-4,1;EUR;;\n", 0, "null_padding=true"),
    ("id name qty\n1 a 2\n2 b 3\n", 0, "use read_csv('a.csv', delim=' ')"),
    ("id  name   qty\n1   a      2\n22  bcd    3\n", 0, "spaces align its columns"),
    ("id, name\n1, Ann\n2, Bo\n", 0, "use read_csv('a.csv', delim=', ')"),
    ('id, name, n\n1, Ann, 2\n2,"Li, Bo", 3\n3, Cy, 4\n', 0, """REPLACE (nullif(ltrim("name"), '') AS"""),
    ("8,pen,blue\n9,,red\n10,,green\n", 0, "if it is a record, use read_csv('a.csv', header=false)"),
    ("country,2019,2020\nA,1,2\nB,3,4\n", 0, "if it is the header, use read_csv('a.csv', header=true)"),
    ("state,2022\nA,-2.5\nB,4.25\n", 0, "if it is the header, use read_csv('a.csv', header=true)"),
    ("town,10,20,30\nA,0.5,0.25,0.1\nB,0.4,0.3,0.2\n", 0, "if it is the header, use read_csv('a.csv', header=true)"),
    ("d,e\n01/02/2024,01/22/2024\n", 3, "which e contradicts; use read_csv('a.csv', dateformat='%m/%d/%Y')"),
    ("t\n01/02/2024 10:00:00\n", 0, "if the month comes first, use read_csv('a.csv', timestampformat='%m/%d/%Y %H:"),
    ("t\n2009-01-01\n2009-03-05\n2009-02-20 12:40:00\n2009-02-21\n2009-02-25\n", 0, "types={'t': 'TIMESTAMP'})"),
    ("pkg,v\na,10.1.12\nb,11.2.10\n", 0, "if they are versions, use read_csv('a.csv', types={'v': 'VARCHAR'})"),
    ("pkg,v\na,3.1\nb,3.10\n", 0, "if they are versions, use read_csv('a.csv', types={'v': 'VARCHAR'})"),
    ("amount\n1,5\n2,25\n", 0, "if that is a decimal point, use read_csv('a.csv', delim=';', decimal_separator=',')"),
    ("code\n1E5\n12E10\n", 0, "if they are codes, use read_csv('a.csv', types={'code': 'VARCHAR'})"),
    (f"a,b,c\n{MANY}1,0x1F,y\n", 0, "changes '0x1F' to 31; use read_csv('a.csv', types={'b': 'VARCHAR'})"),
    ("id\n1234567890123456789\n1.5\n", 3, "changes '###################'; use"),
    (",name,city\n0,Ann,Rome\n1,Bo,Oslo\n", 0, "is read as a record; use read_csv('a.csv', header=true)"),
    ("id,v\n#1,5\n#2,6\n#3,7\n# old, do not use, ever\n5,8\n", 0, "drops line 2 and 2 more; if that is data, use"),
    ("r,i,v\nN,a,1\nN,b,2\nN,Subtotal,3\nS,a,4\nS,b,5\nS,Subtotal,9\nTotal,,12\n", 0, """'Total' AND "i" IS DIS"""),
    ("brand,v\nShell,10\nTotal,30\nBP,20\n", 0, "; if it is no record, use (FROM"),
    (
        "r,v\na,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nTotal,12\n",
        0,
        """'Subtotal' AND "r" IS DISTINCT FROM 'Total'""",
    ),
    (
        "area,n\nA,4\nB,6\n,\nSource: a survey,\n",
        0,
        """as 2 rows; use (FROM read_csv('a.csv') WHERE concat("n") <> '')""",
    ),
    ("r,v\na,1\nb,2\nN Total,3\nc,4\nd,5\nS Total,9\ne,1\nE Total,1\nGrand Total,13\n", 0, "NOT ILIKE '%total%')"),
    ("film,v\nTotal Recall,1\nUp,2\nHeat,4\nTotal,7\n", 0, """WHERE "film" IS DISTINCT FROM 'Total')"""),
    ("month,v\nJan,10\nFeb,20\nMar,35\n,65\n", 0, "its row without month is a total"),
    ("id,a,b\n1,10,100\nid,b,a\n3,300,30\n", 0, "line 3 is its header again, with the columns in another order"),
    ("land,v\nA,100\nB,200*\nC,300\nD,50\nE,60\n* estimate\n", 0, "use read_csv('a.csv', ignore_errors=true)"),
    ("item,v\nTea,2\nCake,free\nPie,4\nBun,1\nPrices in GBP\n", 0, "use read_csv('a.csv', ignore_errors=true)"),
    ("name,city\nAnn,Leeds\nBob,York\nCy,Bath\n3 records exported\n", 0, "line 5 is no record"),
    ("name,sex\na,F\nb,F\n", 0, "if that is a letter"),
    ("town;pop\nA;1.234\nB;12.500\nC;987\n", 0, "if points part thousands, use read_csv('a.csv', thousands='.'"),
    ("a;b\nx;1,234\ny;2,345\n", 0, "if '1,234' means 1234, use read_csv('a.csv', thousands=',')"),
    ("a;b\n2.5;1.200,5\n", 0, """REPLACE (replace(replace("b", '.', ''), ',', '.')::DOUBLE AS "b")"""),
    ("a;b\nrent;-900,05\npay;+1200,00\n", 0, "read as text because of values like '+1200,00'; use"),
    ("a;b\n" + "".join(f"x;{'-' if n == 60 else f'{n},5'}\n" for n in range(150)), 0, "nullstr=['-', ''], decimal_sep"),
    ("a;b\n" + "x;1,5\n" * 9 + "y;x\n", 0, "because of 'x' on line 11; if that stands for a missing value, use"),
    ("v\nabout 1.5\n" + "2.5\n" * 5, 0, "v is read as text because of 'about 1.5' on line 2"),
    ("t\n" + "2024-01-01 10:00:00\n" * PAST_THE_SAMPLE + "2024-01-01 10:00:00+02\n", 3, "TIMESTAMP, which changes"),
    ("Číslo;účet\n1;5\n".encode("cp1250"), 1, "which is a guess, line 1 has 'Èíslo'; if that is right, use"),
    ("a,b\n1,O’Neil\n".encode("cp1252"), 1, "if that is right, convert it with iconv -f cp1252 -t utf-8 a.csv"),
    ("a,b\né,ü\nö,1\n".encode() + b"\xe9,2\n", 1, "it is UTF-8 but for a byte on line 4"),
    ("a,b\n1,2\n".encode("utf-16-be"), 0, "iconv -f utf-16be -t utf-8 a.csv"),
    ('"a","b"\r\r\n"1","5"\r\r\n"2","7"\r\r\n', 1, "its lines end in CR CR LF"),
    ("a,b\n" + "x,1\n" * PAST_THE_SAMPLE + '"Li, Bo",2\n', 1, """a later one has; use read_csv('a.csv', quote='"', """),
    (f"a,b,c\n{MANY}1,2,x,y\n", 1, f"line {PAST_THE_SAMPLE + 2} has 4 fields, not 3"),
    ("d\n" + "01/02/2024\n" * PAST_THE_SAMPLE + "01/22/2024\n", 1, "use read_csv('a.csv', dateformat='%m/%d/%Y')"),
]


@pytest.mark.parametrize(("content", "status", "words"), MISREAD, ids=range(len(MISREAD)))
def test_what_is_said_of_a_file(call, content, status, words):
    write({"a.csv": content})
    said, ended = advice(call, WHOLE.format("'a.csv'"))
    assert words in said[0] and ended == status


@pytest.mark.parametrize("sign", "$€£¥₹₩")
def test_numbers_behind_a_currency_sign(call, sign):
    write({"p.csv": f"id,price\n1,{sign}98\n2,{sign}120\n3,{sign}7\n"})
    (said, *_), _ = advice(call, "SELECT max(price) FROM 'p.csv'")
    assert call.run(f"SELECT max(price)::INT FROM {said.partition('; use ')[2]}").rows == [["120"]]


def test_no_call_skips_a_table(call):
    write({"a.csv": TWO_TABLES, "b.csv": TWO_TABLES.replace(",,,", "").replace(",,\n", "\n") + "Source: us\n"})
    for name in ("a.csv", "b.csv"):
        (note,), _ = advice(call, f"FROM '{name}'")
        assert "table" in note and not advised_source(note)


def test_a_note_shows_no_line_and_no_secret(call):
    write({"a.csv": "id,user,key\n1,ann,hunter2\n2,bo,swordfish,x\n3,cy,letmein\n4,di,opensesame\n"})
    write({"b.csv": "n\n" + "1.5\n" * 9 + "sk-live-AAA111\n"})
    said = " ".join(advice(call, "SELECT count(*) FROM 'a.csv'; SELECT count(n) FROM 'b.csv'")[0])
    assert "line 3" in said and "line 11" in said and not re.search("swordfish|AAA", said)


FIRST = "id,amt\n1,5\n2,6\n3,7\n"


def test_a_bad_line_in_one_file_of_a_pattern_is_named(call):
    write({"n/a.csv": FIRST, "n/b.csv": "id,amt\n4,1\n5,2\n6,3,9\n", "n/c.csv": FIRST})
    (hint,), _ = advice(call, "FROM 'n/*.csv'")
    assert "n/b.csv" in hint and "line 4 has 3 fields, not 2" in hint
    assert call.run(f"SELECT count(*) FROM {advised_source(hint)}").rows == [["9"]]
    (note,), status = advice(call, "FROM read_csv('n/*.csv', union_by_name = true)")
    assert note.startswith("n/b.csv: its first 3 lines are skipped") and status == 3
    assert "Not run" in call.run("CREATE TABLE t AS FROM read_csv('n/*.csv', union_by_name = true)").error.message


@pytest.mark.parametrize(
    ("last", "words"),
    [("x,1\ny,2\nTotal,3\n", "is a total"), ("x,1\ny,2\n,\nSource: us,\n", "notes below"), ("x,NA\ny,2\n", "nullstr")],
)
def test_each_file_of_a_pattern_is_judged_as_it_would_be_alone(call, last, words):
    write({f"{n}.csv": "k,v\na,10\nb,20\n" for n in range(5)} | {"5.csv": f"k,v\n{last}"})
    (note,), _ = advice(call, "SELECT max(v) FROM '*.csv'")
    assert words in note and advice(call, f"SELECT max(v) FROM {advised_source(note)}") == ([], 0)


def test_a_refusal_says_how_to_keep_the_first_files_columns(call):
    write({"1.csv": FIRST, "2.csv": "id,amt,tip\n4,1,2\n"})
    assert "(union_by_name=false accepts the loss)" in call.run("CREATE TABLE t AS FROM '*.csv'").error.message
    assert call.run("CREATE TABLE t AS FROM read_csv('*.csv', union_by_name=false)").status == 0


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_a_folder_that_hides_a_column_of_its_files(call, here, kind):
    for folder, day in (("x/day=2025-03-01", "2025-02-27"), ("y/day=2025-03-01", "2025-03-01")):
        (here / folder).mkdir(parents=True)
        call.setup(f"COPY (SELECT DATE '{day}' AS day, 10 AS eur) TO '{folder}/a.{kind}'")
    (note,), status = advice(call, f"SELECT day, sum(eur) FROM 'x/*/*.{kind}' GROUP BY 1")
    assert status == 3 and call.run(f"SELECT day FROM {advised_source(note)}").rows == [["2025-02-27"]]
    assert advice(call, f"FROM 'y/*/*.{kind}'; SELECT sum(eur) FROM 'x/*/*.{kind}'") == ([], 0)


def test_only_the_files_that_a_filter_leaves_are_proven(call):
    write({f"h/k={n}/a.csv": f"v\n{0.4 if n == 140 else 1}\n" for n in range(100, 210)})
    assert advice(call, "SELECT sum(v) FROM 'h/*/*.csv' WHERE k > 150 AND k < 160") == ([], 0)
    assert advice(call, "SELECT sum(v) FROM 'h/*/*.csv' WHERE k > 130 AND k < 160")[1] == 3


def test_files_of_one_make_are_proven_until_one_differs(call):
    write({f"{n}.csv": f"id,amt\n{n},5\n{n},6\n" for n in range(1, 4)} | {"4.csv": "id,amt\n4,1\n5,2\n6,3,9\n"})
    loads = [f"CREATE TABLE t{n} AS FROM '{n}.csv'" for n in range(1, 5)]
    assert [call.run(each).status for each in loads] == [0, 0, 0, 1]


def test_parquet_files_that_differ(call):
    selects = {"m1": "1 id, 10 fee", "m2": "2 id, 0.4::DOUBLE fee, 3 tip", "n1": "10 fee", "n2": "2::DOUBLE fee"}
    call.setup(";".join(f"COPY (SELECT {each}) TO '{name}.parquet'" for name, each in selects.items()))
    narrowed = "WITH ids AS (SELECT id FROM 'm*.parquet') SELECT * FROM ids"
    assert advice(call, f"SELECT sum(id) FROM 'm*.parquet'; FROM 'n*.parquet'; {narrowed}") == ([], 0)
    (note,), status = advice(call, "FROM 'm*.parquet'")
    assert "tip is left out of m2.parquet" in note and "changes '0.4' to 0" in note and status == 3
    assert call.run(f"SELECT sum(fee), sum(tip) FROM {advised_source(note)}").rows == [["10.4", "3"]]
    hint = "only later files have tip; use read_parquet('m*.parquet', union_by_name=true)"
    assert advice(call, "SELECT tip FROM 'm*.parquet'") == ([hint], 1)


def test_dates_that_each_file_orders_anew(call):
    write({"d1.csv": "d\n01/02/2024\n", "d2.csv": "d\n01/22/2024\n"})
    (note,), status = advice(call, "FROM read_csv('d?.csv', union_by_name = true)")
    assert (call.run(f"FROM {advised_source(note)}").rows, status) == ([["2024-01-02"], ["2024-01-22"]], 3)


def test_files_whose_dates_have_different_orders(call):
    write({"us.csv": "d\n01/02/2024\n01/25/2024\n", "uk.csv": "d\n01/02/2024\n25/01/2024\n"})
    (hint,), _ = advice(call, "FROM read_csv(['us.csv', 'uk.csv'])")
    assert call.run(f"SELECT strftime(d, '%m-%d') FROM {advised_source(hint)}").rows[::2] == [["01-02"], ["02-01"]]


def test_json_keys_after_the_sample(call):
    write({"j.jsonl": '{"a":2,"s":{"x":1}}\n' * PAST_THE_SAMPLE + '{"a":1,"s":{"x":1,"y":2},"k":{"type":3}}\n'})
    assert advice(call, "SELECT max(s.x) FROM 'j.jsonl'") == ([], 0)
    for taken in ("max(s.y)", "max(k)", "k.type", "*"):
        (said,), _ = advice(call, f"CREATE TABLE t AS SELECT {taken} FROM 'j.jsonl'")
        assert said.endswith("use read_json('j.jsonl', sample_size=-1)")


@pytest.mark.parametrize("seed", range(8))
def test_a_late_json_key_at_any_depth_is_a_loss_just_where_it_is_taken_and_has_a_value(call, seed):
    rng = random.Random(seed)
    keys = [rng.choice(["a", "b c", "d.e", 'f"g', "*", "É"]) for _ in range(rng.randint(1, 3))]
    in_list, value = [rng.random() < 0.3 for _ in keys], rng.choice([1, 1, None])

    def record(inner):
        for key, is_listed in zip(keys, in_list, strict=True):
            inner = {key: [inner, inner] if is_listed else inner}
        return json.dumps({"s": {"n": 1, **inner}, "pad": "x" * 80}) + "\n"

    write({"j.jsonl": record({"x": 1}) * PAST_THE_SAMPLE + record({"x": 1, "y": None}) + record({"x": 1, "y": value})})
    assert advice(call, "SELECT max(s.n) FROM 'j.jsonl'") == ([], 0)  # what this proves must not cover the rest
    taken = "s" if any(in_list) or seed % 2 else "unnest(s, recursive := true)"
    said, status = advice(call, f"CREATE TABLE t AS SELECT {taken} FROM 'j.jsonl'")
    assert (status, ["sample_size=-1" in each for each in said]) == ((1, [True]) if value else (0, []))


def test_unnest_takes_a_late_key_though_the_plan_only_shows_the_known_ones(call):
    row = '{"s":{"c":{"x":1%s}},"pad":"' + "x" * 100 + '"}\n'
    write({"j.jsonl": row % "" * PAST_THE_SAMPLE + row % ',"z":2'})
    assert advice(call, "SELECT sum(s.c.x) FROM 'j.jsonl'") == ([], 0)
    assert advice(call, "CREATE TABLE t AS SELECT unnest(s.c) FROM 'j.jsonl'")[1] == 1


def test_every_engine_proves_objects_in_lists(box):
    (box.work / "j.json").write_text('{"id":1,"l":[{"q":1}],"s":{"m":[[{"r":2}]]}}\n' * 60_000)
    result = box.agent("-c", "CREATE TABLE t AS FROM 'j.json'; SELECT sum(l[1].q) FROM t")
    assert result.returncode == 0 and "| 60000 |" in result.stdout


@pytest.mark.parametrize("options", ["", ", hive_types={'y': 'VARCHAR'}", ", hive_types_autocast=false"])
def test_a_loss_in_a_small_folder_only_concerns_who_reads_that_folder(call, here, options):
    for year, last in (("1", "1"), ("2", "0.4")):
        (here / f"y={year}").mkdir()
        write({f"y={year}/f.csv": "id,eur\n" + "1,1\n" * PAST_THE_SAMPLE + f"1,{last}\n"})
    query = f"SELECT sum(eur) FROM read_csv('*/f.csv'{options}) WHERE y = "
    assert advice(call, query + "'1'") == ([], 0)
    assert advice(call, query + "'2'")[1] == 3


def test_a_changed_value_inside_a_struct_only_concerns_who_takes_it(call):
    row = '{"s":{"x":1,"y":%s},"pad":"' + "x" * 100 + '"}\n'
    write({"j.jsonl": row % 1 * PAST_THE_SAMPLE + row % 0.4})
    assert advice(call, "SELECT sum(s.x) FROM 'j.jsonl'") == ([], 0)
    assert advice(call, "SELECT sum(s.y) FROM 'j.jsonl'")[1] == 3


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_the_shim_has_files_in_folders_sniffed_only_once(call, monkeypatch, ending):
    rows = "SELECT range % 3 AS p, range % 7 AS k, range AS n FROM range(300000)"
    call.setup(f"COPY ({rows}) TO 'f' (FORMAT {ending}, PARTITION_BY p)")
    asked, fetch = [], Database.fetch
    monkeypatch.setattr(Database, "fetch", lambda *arguments: asked.append(arguments[1]) or fetch(*arguments))
    assert advice(call, f"SELECT k, sum(n) FROM 'f/*/*.{ending}' GROUP BY k") == ([], 0)
    of_all_files = [each for each in asked if "p=2" in each or "*/*" in each]
    assert sum(not re.search("columns=|_objects|json_serialize", each) for each in of_all_files) == 1


def test_the_line_at_fault_in_a_json_array(call):
    write({"a.json": '[\n {"a": 1},\n // more\n {"a": 2}\n]\n'})
    assert advice(call, "FROM 'a.json'") == (["a.json: line 3 is not JSON, from character 2 on"], 1)


def test_a_mistake_in_the_statement_is_not_blamed_on_the_file(call):
    write({"a.csv": "e\n1700000000\n", "a.jsonl": '{"a": 1}\n'})
    for statement in ("SELECT e::TIMESTAMP FROM 'a.csv'", "FROM read_json('a.jsonl', lines = true)"):
        assert "failed_read" not in [hint.name for hint in call.run(statement).hints]


def test_values_of_a_json_key_that_is_null_at_first(call):
    write({"j.jsonl": '{"s":{"x":null}}\n' * PAST_THE_SAMPLE + '{"s":{"x":"late"}}\n'})
    (note,), status = advice(call, "SELECT count(s.x) FROM 'j.jsonl'")
    assert (call.run(f"SELECT count(s.x) FROM {advised_source(note)}").rows, status) == ([["1"]], 3)


def test_what_ignore_errors_costs(call):
    write({"a.csv": CLEAN + "4,Di,NA\n", "b.csv": "k,x\n1,a\n\n# why\n2,b\n"})
    write({"j.jsonl": '{"n":1}\n{"p":"C:\\path"}\n{"n":3}\n'})
    sources = ["csv('a.csv', types = {amount: 'DOUBLE'},", "csv('b.csv',", "json('j.jsonl',"]
    script = ";".join(f"SELECT count(*) FROM read_{each} ignore_errors = true)" for each in sources)
    (in_csv, in_json), status = advice(call, script)
    assert "drops 1 of 4 records" in in_csv and in_csv.endswith("types={amount: 'DOUBLE'}, nullstr=['NA', ''])")
    assert in_json.endswith("line 2 is not JSON") and status == 0


def test_copy_gets_a_whole_copy(call):
    write({"codes.csv": "101\n102\n103\n", "n.csv": "n;s\n1;a\nNA;b\n"})
    call.setup("CREATE TABLE k (code TEXT); CREATE TABLE t (n INT, s TEXT)")
    said, _ = advice(call, "COPY k FROM 'codes.csv'; COPY t FROM 'n.csv' (DELIMITER ';', HEADER)")
    copies = [each.partition("use ")[2] for each in said]
    assert copies[0] == "COPY k FROM 'codes.csv' (HEADER false)"
    assert call.run(f"{copies[1]}; FROM t").rows == [["1", "a"], [None, "b"]]


def test_a_word_for_null_in_a_column_of_text(call):
    write({"a.csv": "id,tail\n1,N14228\n2,NA\n3,N619AA\n"})
    assert advice(call, "SELECT count(tail) FROM 'a.csv'") == ([], 0)
    (note,), _ = advice(call, "SELECT count(*) FROM 'a.csv' WHERE tail IS NULL")
    assert call.run(f"SELECT count(*) FROM {advised_source(note)} WHERE tail IS NULL").rows == [["1"]]


def test_the_true_read_of_a_path(call):
    write({"a.csv": CLEAN, "b.csv": f"Report,,\n{CLEAN}", "c.csv": "a,b\n1,é\n".encode("latin-1"), "d.json": "{"})
    reads = [
        true_read([name], Probe(call.database, call.catalog, 60)) for name in ("a.csv", "b.csv", "c.csv", "d.json")
    ]
    assert reads[0][:3] == ("'a.csv'", [], False)
    assert reads[1][:3] == ("read_csv('b.csv', skip=1)", ["its header is on line 2, below a title"], True)
    assert reads[2].source == "read_csv('c.csv', encoding='latin-1')" and "guess" in reads[2].facts[0]
    assert table_of(call, reads[0].settled) == table_of(call, "'a.csv'") and "auto_detect=false" in reads[0].settled
    assert not reads[3].source and reads[3].facts


def test_a_guess_that_is_spared_the_quotes_is_duckdbs_own(call):
    rng, probe = random.Random(0), Probe(call.database, call.catalog, 60)
    fields = ["1", "0.5", "a b", "", "O'Neil", "'x", "# c", "2024-01-02", "1;2", "x|y", "a\tb", ",", "\n"]
    for number in range(40):
        name, lines = f"{number}.csv", (",".join(rng.choices(fields, k=3)) for _ in range(rng.randint(1, 5)))
        write({name: "\n".join(lines)})
        read = FileRead("read_csv", [name], {}, files_of([name]))
        assert table_of(call, settled(read, probe) or read.text) == table_of(call, read.text)


def test_a_kind_can_be_turned_off(here):
    write({"a.csv": f"a,b,c\n{MANY}1,0.4,y\n"})
    with Call(checks_off=["changed-values"]) as call:
        assert advice(call, "CREATE TABLE t AS FROM 'a.csv'") == ([], 0)


def test_each_kind_is_documented_and_can_be_named_in_the_settings():
    sources = "".join(path.read_text() for path in (ROOT / "shim" / "advice" / "files").glob("*.py"))
    kinds = set(re.findall(r'(?:KIND =|Misread\()\s*"([a-z-]+)"', sources)) | {"unchecked-read"}
    assert kinds == set(re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs" / "files.md").read_text()))
    assert kinds <= set(CHECK_NAMES)
