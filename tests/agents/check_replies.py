"""What a model receives through each real agent. The default run skips this file, by its name."""

import re
import shutil

import pytest
from conversation import converse
from prepare import LATEST, official_cli
from roster import ROSTER
from sandbox import Sandbox

from shim.reader.agents import AGENTS
from shim.reader.verdict import AGENT, Verdict

ROWS = {row.label: row for row in AGENTS}
LARGE = 700  # rows, which stay just within the caps of one result
FILES = {
    "towns.csv": "town,people\nGhent,265000\nBruges,119000\n",
    "pay.csv": "id,fee\n" + "1,5\n" * 21_000 + "2,0.4\n",  # DuckDB takes the fees for whole numbers
    "fail.sh": "cat failure.txt; exit 3\n",
    "program.py": "import subprocess\nprint(subprocess.getoutput(\"duckdb -c 'FROM range(1500)'\"))\n",
}


def results(tags, rows=LARGE):
    return " ".join(f"-c \"SELECT '{tag}=' || range AS {tag} FROM range({rows})\"" for tag in tags)


LOSS = """-c "SELECT min(fee) FROM 'pay.csv'\""""
ERROR = "-c 'SELECT nope'"
# Each runs with the shim and with the official binary, and is named after the shim's exit status.
COMPARED = {
    "0: a table": results("a"),
    "0: a thousand rows": results("a", 1000),
    "0: three tables": results("abc"),
    "0: eight tables": results("abcdefgh"),
    "0: CSV": f"-csv {results('a', 2500)}",
    "1: a small table": f"{results('a', 5)} {ERROR}",
    "1: three tables": f"{results('abc')} {ERROR}",
    "1: long CSV": f"-csv {results('a', 20_000)} {ERROR}",
    "3: stopped early": results("a", 20_000_000),
    "3: a loss between tables": f"{results('a')} {LOSS} {results('b')}",
    "3: a loss before long CSV": f"-csv {LOSS} {results('a', 20_000)}",
    "3: a loss behind long CSV": f"-csv {results('a', 20_000)} {LOSS}",
}
# One conversation, in this order.
COMMANDS = {
    "first": "duckdb -c 'SELECT 42 AS answer'",
    "capped": "duckdb -c 'FROM range(1500)'",
    "file": "duckdb -c 'FROM range(1500)' > whole.md",
    "program": "python3 program.py",
    "head": "duckdb -c \"SELECT repeat('x', 100000) AS long\" 2>&1 | head -5",
    "hint": "duckdb -c 'SELECT getdate()'",
    "note": "duckdb -c \"SELECT count(*) FROM 'towns.csv' WHERE town = 'GHENT'\"",
    "tee": f"duckdb -csv {LOSS} 2>&1 | tee copy.csv",
    "substitution": "rows=$(duckdb -csv -c 'FROM range(1500)'); echo \"$rows\" | wc -l",
    "filter": "duckdb -c 'FROM range(1500)' | wc -l",
    "loop": "duckdb -c 'FROM range(1500)' | while read -r line; do echo \"$line\"; done | wc -l",
    "limit": "cat limit.txt",
    "limit after failure": "sh fail.sh",
    "calling hint": "duckdb -c '.mode csv; SELECT 1'",
    "help": "echo .help | duckdb; duckdb -c '.help agent'",
    "after help": "duckdb -c 'SELECT 6 * 7 AS product'",
}
ENDLESS = "duckdb -c 'SET threads = 1; SELECT sum(range) FROM range(1000000000000)'"


def at_the_limit(size, lines):
    """Text with so many bytes, in so many lines or else in lines as short as a table's."""
    count = lines or size // 10
    width, longer = divmod(size, count)
    return "".join(f"| {number:0{width + (number < longer) - 5}} |\n" for number in range(count))


class Talk:
    def __init__(self, agent, box):
        self.agent, self.box, self.row = agent, box, ROWS[agent.label]
        verdict = Verdict(AGENT, "")
        verdict.agent, verdict.agents_terminal = self.row, agent.on_terminal
        limits = {"limit.txt": verdict.room(0), "failure.txt": verdict.room(3)}
        self.files = FILES | {name: at_the_limit(room.size, room.lines) for name, room in limits.items()}
        for name, text in self.files.items():
            box.write(name, text)
        (box.work / "official").symlink_to(official_cli(LATEST))
        commands = dict(COMMANDS)
        for name, arguments in COMPARED.items():
            commands |= {name: f"duckdb {arguments}", f"official {name}": f"./official {arguments}"}
        if self.row.idle_timer:
            commands["endless"] = ENDLESS
        texts, most = list(commands.values()), agent.most_commands
        replies = [each for at in range(0, len(texts), most) for each in converse(box, agent, texts[at : at + most])]
        self.replies = dict(zip(commands, replies, strict=True))
        for name, reply in self.replies.items():
            box.write(f"replies/{name}", reply)  # to read after a failure


@pytest.fixture(scope="module", params=ROSTER, ids=lambda agent: agent.name)
def talk(request, tmp_path_factory):
    agent = request.param
    if missing := [name for name in agent.needs if not shutil.which(name)]:
        pytest.skip(f"{agent.name} needs {' and '.join(missing)}")
    return Talk(agent, Sandbox(tmp_path_factory.mktemp(agent.label), LATEST))


def test_one_banner(talk):
    assert "| answer:INTEGER |\n|---|\n| 42 |" in talk.replies["first"]
    conversation = list(talk.replies.items())[: talk.agent.most_commands]
    with_banner = [name for name, reply in conversation if "duckdb agent mode on" in reply]
    assert [name for name in with_banner if not name.startswith("official")] == ["first"]


def test_a_table_is_capped(talk):
    assert "first 20 and last 20 of 1500 rows" in talk.replies["capped"]
    assert "| 1499 |" in talk.replies["capped"] and "| 750 |" not in talk.replies["capped"]


def test_a_file_is_whole(talk):
    text = (talk.box.work / "whole.md").read_text()
    assert re.findall(r"(?m)^\| (\d+) \|$", text) == [str(number) for number in range(1500)]


def test_the_shell_gets_every_row(talk):
    for name, lines in (("substitution", 1501), ("filter", 1503), ("loop", 1503)):
        assert re.search(rf"(?<!\d){lines}\b", talk.replies[name]), name


def test_a_programs_output_is_untouched(talk):
    official = talk.box.real("-c", "FROM range(1500)").stdout.strip()
    # A reply that is read off a screen has no spaces at the ends of its lines.
    assert re.sub(r" +\n", "\n", official) in re.sub(r" +\n", "\n", talk.replies["program"])


def test_cells_are_cut_through_head(talk):
    assert re.search(r"(?m)^\| x{100,2000}[^x\n].* \|$", talk.replies["head"])


def test_an_error_has_its_hint(talk):
    assert re.search(r'"hint": ?"[^"]*(now\(\)|current_timestamp|current_localtimestamp)', talk.replies["hint"])


def test_a_doubtful_answer_has_its_note(talk):
    assert "| 0 |" in talk.replies["note"]
    assert re.search(r"note: .*Ghent", talk.replies["note"])


def test_a_query_that_stopped_early_exits_3(talk):
    assert "more rows not read" in talk.replies["3: stopped early"]
    assert talk.agent.exit_3 in talk.replies["3: stopped early"]


def rows_of(reply):
    return re.findall(r"\b[a-h]=\d+\b", reply)


@pytest.mark.parametrize("name", COMPARED)
def test_the_model_is_no_worse_off_than_with_the_official_binary(talk, name):
    ours, official = talk.replies[name], talk.replies[f"official {name}"]
    if name.startswith("1"):
        assert re.search(r'column \\?"nope\\?"', ours)
    if "loss" in name:
        assert re.search(r"note: .*0\.4", ours)
    if "long CSV" in name and talk.row.failure_hides_stdout:
        assert rows_of(ours)  # its copy on stderr has the start, where the agent's own cut keeps the end
    elif "long CSV" not in name:
        assert {row for row in rows_of(official) if row.endswith("=0")} <= set(rows_of(ours))
    # A loss makes the status 3, after which Claude Code passes on less. DuckDB exits 0 with its wrong answer.
    has_less_room = talk.agent.passes_more or ("loss" in name and talk.row.max_bytes_after_failure < talk.row.max_bytes)
    if not has_less_room and "stopped" not in name and "long CSV" not in name:
        assert len(rows_of(ours)) >= 0.7 * len(rows_of(official))


@pytest.mark.parametrize("name", [name for name in COMPARED if "table" in name or "thousand" in name])
def test_each_table_holds_the_rows_that_it_claims(talk, name):
    tables = re.split(r"\| [a-h]:VARCHAR \|", talk.replies[name])[1:]
    asked = re.findall(r"AS (\w) FROM range\((\d+)\)", COMPARED[name])
    for (tag, count), table in zip(asked, tables, strict=True):
        claimed = [f"{tag}={number}" for number in range(int(count))]
        if ends := re.search(rf"first (\d+) and last (\d+) of {count} rows", table):
            claimed = claimed[: int(ends[1])] + claimed[len(claimed) - int(ends[2]) :]
        assert rows_of(table) == claimed


def test_a_note_of_loss_gets_through_tee(talk):
    assert re.search(r"note: .*0\.4", talk.replies["tee"])


@pytest.mark.parametrize(("name", "file"), [("limit", "limit.txt"), ("limit after failure", "failure.txt")])
def test_the_agent_passes_all_that_its_row_says(talk, name, file):
    is_whole = talk.files[file].strip() in talk.replies[name]
    assert is_whole, f"{len(talk.replies[name])} characters arrived"


def test_our_texts_lock_no_later_call_out(talk):
    assert '"hint"' in talk.replies["calling hint"] and ".maxrows" in talk.replies["help"]
    assert "| 42 |" in talk.replies["after help"]


def test_an_idle_timer_gives_control_back(talk):
    if not talk.row.idle_timer:
        pytest.skip("this agent has no idle timer")
    assert "no new output" in talk.replies["endless"]
