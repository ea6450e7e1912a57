"""The manual and the docs cannot drift from the code."""

import re
import shutil
import subprocess

import pytest
from prepare import ROOT

from shim.admin.cli import parser
from shim.base.flags import FLAGS
from shim.base.settings_file import KEYS
from shim.reader.agents import AGENTS, GENERIC_MARKERS
from shim.real import handoff
from shim.script.commands import COMMANDS
from shim.shell import call

PAGE = ROOT / "man" / "duckdb-shim.1"
SOURCE = "".join(path.read_text() for path in (ROOT / "shim").rglob("*.py"))


def words_in(section):
    return set(re.search(rf"(?s)\.Sh {section}\n(.*?)\.Sh ", PAGE.read_text())[1].split())


def admin_options():
    commands = parser()._subparsers._group_actions[0].choices
    options = {text for each in (parser(), *commands.values()) for text in each._option_string_actions}
    return set(commands), options - {"-h"}


@pytest.mark.skipif(not shutil.which("mandoc"), reason="mandoc is not installed; .ci/run installs it")
def test_the_page_passes_lint():
    done = subprocess.run(["mandoc", "-Tlint", PAGE], capture_output=True, text=True)
    assert (done.stdout + done.stderr, done.returncode) == ("", 0)


def test_every_flag_and_command_is_in_the_manual():
    commands, options = admin_options()
    assert set(FLAGS) | commands <= words_in("DESCRIPTION")
    assert {option[1:] for option in options} <= words_in("SYNOPSIS")


def test_the_usage_of_install_sh_has_every_option():
    usage = subprocess.run([ROOT / "install.sh", "--help"], capture_output=True, text=True, check=True).stdout
    commands = parser()._subparsers._group_actions[0].choices
    assert set(re.findall(r"--[a-z-]+", usage)) == set(commands["install"]._option_string_actions) - {"-h", "--help"}


def test_every_variable_is_in_the_manual():
    ours = set(re.findall(r'"(DUCKDB_[A-Z_]+)"', SOURCE)) | set(re.findall(r'environ\.get\("(\w+)"', SOURCE))
    theirs = {name.partition("=")[0] for agent in AGENTS for name in (*agent.markers, *agent.session, *agent.not_with)}
    assert "DUCKDB_AGENT_TIMEOUT" in ours
    assert (ours | theirs | set(GENERIC_MARKERS)) <= words_in("ENVIRONMENT")


def test_every_exit_status_is_in_the_manual():
    statuses = {0, 2, 129, 141, 143, call.FAILED, call.INCOMPLETE, handoff.CANNOT_RUN, handoff.NOT_FOUND}
    assert set(map(str, statuses)) <= words_in("EXIT STATUS")


def test_every_setting_is_in_the_manual():
    assert set(KEYS) <= words_in("DESCRIPTION")


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / name if name else page).read_text())
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in ["", *anchors], (page.name, name, anchor)


def test_the_docs_list_every_agent_and_dot_command():
    rows = dict(re.findall(r"(?m)^\| `([a-z-]+)`[^|]*\|(.*)", (ROOT / "docs" / "readers.md").read_text()))
    for agent in AGENTS:
        own = {marker.partition("=")[0] for marker in agent.markers} - set(GENERIC_MARKERS)
        assert all(f"`{name}" in rows[agent.label] for name in own) and rows[agent.label], agent.label
    assert f"It knows {len(AGENTS)} agents" in (ROOT / "README.md").read_text()
    output = (ROOT / "docs" / "scripts.md").read_text()
    assert [each.name for each in COMMANDS.values() if each.summary and f"`.{each.name}`" not in output] == []
