"""Every `console` block in the README and the docs is run, as an agent runs it, and gives the reply that it shows.

A block starts in a copy of tests/examples, where PAGE.sh, if there is one, has been run. `…` stands for any text.
"""

import re
import shutil

import pytest
from prepare import ROOT

EXAMPLES = ROOT / "tests" / "examples"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.stem} {number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?ms)^```console\n(.*?)^```$", page.read_text()), 1)
}
COMMAND = r"(?m)^\$ (.*(?:\n> .*)*)\n"


def run_block(box, name):
    """Returns the block as it would be written today."""
    shutil.copytree(EXAMPLES, box.work, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.sh"))
    box.ask_real("shop.db", (EXAMPLES / "shop.sql").read_text())
    set_up = EXAMPLES / f"{name.split()[0]}.sh"
    script = f". {set_up} > /dev/null 2>&1\n" * set_up.exists() + "exec 2>&1\n"
    for found in re.finditer(COMMAND, BLOCKS[name]):
        typed = found[1].replace("\n> ", "\n")
        script += f"status=$?; cat <<'SHOWN'\n{found[0]}SHOWN\n(exit $status)\n{typed}\n"
    done = box.shell(script, {"CLAUDE_CODE_SESSION_ID": "one"}, route=None)
    return re.sub(r"(?m)^duckdb agent mode on.*\n", "", done.stdout)


@pytest.mark.parametrize("name", BLOCKS)
def test_the_reply_is_the_one_shown(latest, name):
    reply = run_block(latest, name)
    pattern = ".*?".join(map(re.escape, BLOCKS[name].split("…")))
    assert re.fullmatch(pattern, reply, re.DOTALL), f"today:\n{reply}"


def test_no_call_with_a_reply_hides_in_another_kind_of_block():
    for page in PAGES:
        others = re.sub(r"(?ms)^```console\n.*?^```$", "", page.read_text())
        assert not re.findall(r"(?m)^\$ .*", others), page.name
