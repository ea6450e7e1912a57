"""Notes on misread CSV files, and saying things once."""

import os
import re

import pytest
from sandbox import notes_in, rows_in
from trees import run_under

CLEAN = "id,name,amount\n1,Ana,10.5\n2,Bo,20\n3,Chen,1000\n"
MANY = "".join(f"{n},x,0\n" for n in range(4, 5000))
# Each holds amounts that sum to 1030.5.
MISREAD = {
    "NA": CLEAN + "4,Di,NA\n5,Ed,\n",
    "N/A and a dash": CLEAN + "4,Di,N/A\n5,Ed,-\n",
    "a spreadsheet's error": CLEAN + "4,Di,#DIV/0!\n",
    "empty rows": CLEAN + ",,\n,,\n",
    "a late NA": CLEAN + MANY + "5000,x,NA\n",
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "decimal comma and thousands": "id;amount\n1;10,5\n2;20,0\n3;1.000,00\n",
    "thousands": CLEAN.replace("1000", '"1,000"'),
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "units": CLEAN.replace("amount\n", "amount\nno.,,EUR\n"),
    "a longer line": CLEAN + "4,Di,0,oops\n",
    "a shorter line": CLEAN.replace("2,Bo,20\n", "2,Bo,20\n9\n"),
    "total": CLEAN + "Total,,1030.5\n",
    "a title and a footnote": f"Sales report\n\n{CLEAN}Source: the ledger\n",
    "a Markdown fence": f"```csv\n{CLEAN}```\n",
}
SAVED = {"as it is": lambda text: text, "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


@pytest.mark.parametrize("saved", SAVED)
def test_the_option_in_the_note_mends_the_file(box, saved):
    for name, content in MISREAD.items():
        box.write("a.csv", SAVED[saved](content))
        (note,) = notes_in(box.agent("-c", "SELECT count(*) FROM 'a.csv'")) or [name]
        options = re.search(r"; use (\w+=.*)", note)
        source = (
            f"read_csv('a.csv', {options[1]})"
            if options
            else f"'a.csv' {note[note.index('WHERE') :].removesuffix(' drops them')}"
        )
        result = box.agent("-c", f"SELECT sum(amount) FROM {source}")
        assert rows_in(result) == [["1030.5"]], (name, note, result.stderr)
        assert not options or not notes_in(result) or "ignore_errors" in note, (name, note)


@pytest.mark.parametrize("saved", SAVED)
def test_a_clean_file_gets_no_note(box, saved):
    files = [
        CLEAN,
        CLEAN + MANY,
        "sep=,\n" + CLEAN,
        "\n" + CLEAN + "\n\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN + '4,"Li, Jr.\nthe second",\n',
        "country,zip\nNA,01234\nPT,99999\n",
        'name\n"Li, Jr."\n"Ng, Sr."\n',
        "sku,size,colour\nA,XL,red\nB,32,blue\nC,34,red\nD,36,red\n",
        "company,stations\nShell,5\nBP,4\nEsso,2\nTotal,7\n",
        "host,ip\na,192.168.100.101\nb,10.100.100.100\n",
        "a,b\npending,\n1,x\n3,y\n5,z\n",
        ",a\n0,x\n1,y\n",
        "1,2\n3,4\n",
        "id\n",
        "",
    ]
    for number, content in enumerate(files):
        box.write(f"{number}.csv", SAVED[saved](content))
    result = box.agent("-c", ";".join(f"SELECT count(*) FROM '{number}.csv'" for number in range(len(files))))
    assert notes_in(result) == [] and result.returncode == 0


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("Sales report\n" + CLEAN, "", "first 1 lines were skipped, starting 'Sales report'"),
        (MISREAD["NA"], ", types = {'amount': 'INT'}, ignore_errors = true", "ignore_errors drops up to 1 of 5 rows"),
        ("country,n\nNA,1\nPT,NA\n", "", "which also empties text cells"),
        ("a;b\nx;1 250,5\ny;7,5\n", "", """use replace(replace("b", ' ', ''), ',', '.')::DOUBLE"""),
        ("a;b\n$5;1,5\n$6;2,25\n", "", """use replace("a", '$', '')::DOUBLE, replace("b", ',', '.')::DOUBLE"""),
        ('a,b\n"1,200","1,5"\n', "", """use replace("a", ',', '')::DOUBLE ('1,200' is read as 1200), replace("b", """),
        ("a;b\n2.5;1.200,5\n", "", """use replace(replace("b", '.', ''), ',', '.')::DOUBLE"""),
        ("a;b\n1,200;1,5\n2,5;7,5\n", "", "split at the wrong character; use delim=';'"),
        ("a;b\n1,200;1,5\n", ", delim=';'", "use decimal_separator=','"),
        (
            CLEAN + CLEAN,
            "",
            """header comes again as a row, which makes every column text; leave it out with WHERE "id" """,
        ),
        ("a;b\nx;1.200 €\ny;950 €\n", "", "('1.200 €' is read as 1.2)"),
        ('v,ids\n"1,200.5","1,2"\n300,"3,4,5"\n', "", """use replace("v", ',', '')::DOUBLE"""),
        ('n,v\nShell,"1,000"\nBP,"2,000"\nEsso,5\nTotal,"1,700"\n', "", "a.csv: v read as text"),
        ("a;b\nx;1,234\ny;2,345\n", "", "whichever is meant"),
    ],
)
def test_other_notes(box, content, options, words):
    box.write("a.csv", content)
    assert words in notes_in(box.agent("-c", f"FROM read_csv('a.csv'{options})"))[0]


def test_comments_are_not_dropped_rows(box):
    box.write("a.csv", "k,x\n1,a\n\n# why\n2,b\n")
    assert notes_in(box.agent("-c", "FROM read_csv('a.csv', comment = '#', ignore_errors = true)")) == []


def test_the_note_comes_with_the_error_that_the_file_causes_and_through_a_view(box):
    box.write("a.csv", MISREAD["NA"])
    for text in ("SELECT avg(amount) FROM 'a.csv'", "CREATE VIEW v AS FROM 'a.csv'; FROM v; FROM v"):
        (note,) = notes_in(box.agent("-c", text))
        assert note == "a.csv: amount read as text because of values like 'NA'; use nullstr=['NA', '']"


def test_a_large_file_is_checked_beside_the_query(box):
    box.write("a.csv", MISREAD["NA"] + "6,x,1\n" * 2_500_000)
    result = box.agent("-c", "SELECT count(*) FROM 'a.csv'")
    assert rows_in(result) == [["2500005"]] and "nullstr" in notes_in(result)[0] and "estimate: " in result.stderr


def said(result):
    return [line.partition(" ")[0] for line in result.stderr.splitlines()]


def test_once_per_conversation(latest):
    path = latest.write("a.csv", MISREAD["NA"])

    def call(session, *flags):
        return said(latest.agent(*flags, "-c", "FROM 'a.csv'", env={"CLAUDE_CODE_SESSION_ID": session}))

    assert [call("secret-one"), call("secret-one"), call("two")] == [["duckdb", "note:"], [], ["duckdb", "note:"]]
    assert call("two", "-agent") == ["duckdb"]
    assert call("") == call("") == ["duckdb", "note:"]
    path.write_text(MISREAD["NA"] + "6,Fe,1\n")
    assert call("two") == ["note:"]

    (folder,) = latest.tmp.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert all(
        re.fullmatch("[0-9a-f]{32}", each.name) and each.read_text() in ("", "2.0.1") for each in folder.iterdir()
    )


def test_an_agents_process_identifies_its_conversation(latest):
    for _ in range(2):
        text = run_under(latest, "codex", "pipe", ["sh", "-c", "duckdb -c .print; duckdb -c .print"])
        assert text.count("agent mode on") == 1


def test_old_entries_are_cleaned_up(latest):
    latest.agent("-c", ".print", env={"CLAUDE_CODE_SESSION_ID": "old"})
    (folder,) = latest.tmp.iterdir()
    old = folder / ("0" * 32)
    old.touch()
    os.utime(old, (0, 0))
    latest.agent("-c", ".print", env={"CLAUDE_CODE_SESSION_ID": "new"})
    assert not old.exists() and len(list(folder.iterdir())) == 3


@pytest.mark.parametrize("trouble", ["open to all", "a link", "a file", "no TMPDIR"])
def test_a_folder_that_is_not_ours_only_means_saying_it_again(latest, trouble):
    folder, env = latest.tmp / f"duckdb-shim-{os.geteuid()}", {"CLAUDE_CODE_SESSION_ID": "s"}
    if trouble == "open to all":
        folder.mkdir()
        folder.chmod(0o777)
    elif trouble == "a link":
        folder.symlink_to(latest.work)
    elif trouble == "a file":
        folder.touch()
    else:
        env["TMPDIR"] = "/nowhere"
    assert [said(latest.agent("-c", ".print", env=env)) for _ in range(2)] == [["duckdb"]] * 2
    assert not list(latest.work.iterdir()) and not (folder.is_dir() and list(folder.iterdir()))
