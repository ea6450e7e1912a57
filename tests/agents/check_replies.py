"""What a model receives through each real agent. The default run skips this file, by its name."""

import re
import shutil

import pytest
from conversation import converse
from prepare import LATEST
from roster import ROSTER
from sandbox import Sandbox

from shim.reader.agents import AGENTS

ROWS = {row.label: row for row in AGENTS}
TAGS, LARGE = "abcd", 950
FILES = {
    "towns.csv": "town,people\nGhent,265000\nBruges,119000\n",
    "program.py": "import subprocess\nprint(subprocess.getoutput(\"duckdb -c 'FROM range(1500)'\"))\n",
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
    "stopped": "duckdb -c 'FROM range(1000000000000)'",
    "four": "duckdb" + "".join(f" -c \"SELECT '{tag}=' || range AS {tag} FROM range({LARGE})\"" for tag in TAGS),
    "limit": "cat limit.txt",
    "calling hint": "duckdb -c '.mode csv; SELECT 1'",
    "help": "echo .help | duckdb; duckdb -c '.help agent'",
    "after help": "duckdb -c 'SELECT 6 * 7 AS product'",
}
ENDLESS = "duckdb -c 'SET threads = 1; SELECT sum(range) FROM range(1000000000000)'"


def at_the_limit(row):
    """Text with as many bytes as the shim allows itself under an agent, in lines as short as a table's."""
    count = row.max_lines or row.max_bytes // 10
    width, longer = divmod(row.max_bytes, count)
    return "".join(f"| {number:0{width + (number < longer) - 5}} |\n" for number in range(count))


class Talk:
    def __init__(self, agent, box):
        self.agent, self.box, self.row = agent, box, ROWS[agent.label]
        for name, text in FILES.items():
            box.write(name, text)
        box.write("limit.txt", at_the_limit(self.row))
        commands = COMMANDS | ({"endless": ENDLESS} if self.row.idle_timer else {})
        self.replies = dict(zip(commands, converse(box, agent, list(commands.values())), strict=True))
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
    assert [name for name, reply in talk.replies.items() if "duckdb agent mode on" in reply] == ["first"]


def test_a_table_is_capped(talk):
    assert "first 20 and last 20 of 1500 rows" in talk.replies["capped"]
    assert "| 1499 |" in talk.replies["capped"] and "| 750 |" not in talk.replies["capped"]


def test_a_file_is_whole(talk):
    text = (talk.box.work / "whole.md").read_text()
    assert re.findall(r"(?m)^\| (\d+) \|$", text) == [str(number) for number in range(1500)]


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
    assert "more rows not read" in talk.replies["stopped"]
    assert talk.agent.exit_3 in talk.replies["stopped"]


def test_four_large_results_are_not_cut_again(talk):
    """Each result holds exactly the rows that it claims."""
    results = re.split(r"\| [a-d]:VARCHAR \|", talk.replies["four"])[1:]
    assert len(results) == len(TAGS)
    for tag, result in zip(TAGS, results, strict=True):
        claimed = list(range(LARGE))
        if ends := re.search(rf"first (\d+) and last (\d+) of {LARGE} rows", result):
            claimed = claimed[: int(ends[1])] + claimed[LARGE - int(ends[2]) :]
        else:
            assert f"{LARGE} rows" in result
        assert [int(number) for number in re.findall(rf"\| {tag}=(\d+) \|", result)] == claimed


def test_the_agent_passes_all_that_its_row_says(talk):
    is_whole = at_the_limit(talk.row).strip() in talk.replies["limit"]
    assert is_whole, f"{len(talk.replies['limit'])} characters arrived"


def test_our_texts_lock_no_later_call_out(talk):
    assert '"hint"' in talk.replies["calling hint"] and ".maxrows" in talk.replies["help"]
    assert "| 42 |" in talk.replies["after help"]


def test_an_idle_timer_gives_control_back(talk):
    if not talk.row.idle_timer:
        pytest.skip("this agent has no idle timer")
    assert "no new output" in talk.replies["endless"]
