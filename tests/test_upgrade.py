"""From an installation of an earlier release to this checkout, and back to the machine as it was."""

import json
import os
import subprocess

import pytest
from machine import Machine
from prepare import ROOT, WHEELS, official_cli
from sandbox import PYTHON, rows_in

FIRST_RELEASE, SECOND_RELEASE = "9c63509", "7b0a3ba"
# What that release writes. None of this may follow the code.
LAUNCHER = """#!{python} -IS
# Written by `duckdb-shim install`; `duckdb-shim uninstall` removes it.
import os, sys

packages, stand_by = ['{packages}'], '{stand_by}'
if not os.path.isdir(packages[0]):
    if os.access(stand_by, os.X_OK):
        os.execv(stand_by, [stand_by, *sys.argv[1:]])
    sys.exit(f"duckdb-shim: {{packages[0]}} is gone; run install.sh again")
sys.path += packages
{body}
"""
BLOCK = """
# >>> duckdb-shim in {prefix} >>>
[ "$(command -v duckdb)" = {prefix}/bin/duckdb ] || export PATH={prefix}/bin:"$PATH"
# <<< duckdb-shim <<<
"""
OWN_PROFILE = "alias d=duckdb\n"


def files_of_the_first_release(machine, packages):
    prefix, aside = machine.prefix, f"{machine.shim}.real"
    stamp = f"{os.stat(aside).st_size}:{int(os.stat(aside).st_mtime)}"
    profile, bashrc = machine.home / ".profile", machine.home / ".bashrc"
    folders = [f"{prefix}/{name}" for name in ("lib", "lib/duckdb-shim", "share", "share/man", "share/man/man1")]
    record = {"format": 1, "real": aside, "real_version": "1.5.6", "real_stamp": stamp, "passed_over": []}
    record |= {"moved": {str(machine.shim): aside}, "profiles": [str(bashrc), str(profile)]}
    record |= {"created": [*folders, str(profile)]}
    shim = f"from shim.launch import Recorded, main\n\nmain(Recorded('{aside}', '{stamp}', '1.5.6', ()))"
    admin = f"from shim.admin.cli import main\n\nmain('{prefix}')"
    return {
        machine.shim: LAUNCHER.format(python=PYTHON, packages=packages, stand_by=aside, body=shim),
        machine.admin: LAUNCHER.format(python=PYTHON, packages=packages, stand_by="", body=admin),
        prefix / "lib" / "duckdb-shim" / "record.json": json.dumps(record, indent=2) + "\n",
        profile: BLOCK.format(prefix=prefix),
        bashrc: OWN_PROFILE + BLOCK.format(prefix=prefix),
    }


def lay_down_its_files(machine):
    machine.shim.rename(f"{machine.shim}.real")
    packages = machine.prefix / "lib" / "duckdb-shim" / "env-n469euxd" / "lib" / "python3.11" / "site-packages"
    others = {packages / "shim" / "launch.py": "", machine.prefix / "share" / "man" / "man1" / "duckdb-shim.1": ""}
    for path, text in (files_of_the_first_release(machine, packages) | others).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for command in (machine.shim, machine.admin):
        command.chmod(0o755)


def install_release(machine, commit, *options):
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone lacks {commit}")
    assert machine.run(["tar", "-x"], stdin=archive.stdout).returncode == 0
    result = machine.run(["sh", "install.sh", "--prefix", machine.prefix, "--wheels", WHEELS, *options])
    assert result.returncode == 0, result.stderr


def run_its_installer(machine):
    """Also proves that `lay_down_its_files` is true to it."""
    install_release(machine, FIRST_RELEASE)
    packages = next(machine.prefix.glob("lib/duckdb-shim/env-*/lib/python*/site-packages"))
    expected = files_of_the_first_release(machine, packages)
    assert {path: path.read_text() for path in expected} == expected


@pytest.mark.parametrize("install_first_release", [lay_down_its_files, run_its_installer])
def test_upgrade_then_uninstall(tmp_path, install_first_release):
    machine = Machine(tmp_path)
    machine.move_prefix(machine.home / ".local")
    machine.env["ZDOTDIR"] = "/nowhere"  # the same profiles, whether or not zsh is installed
    machine.shim.parent.mkdir(parents=True)
    machine.shim.symlink_to(official_cli("1.5.6"))
    (machine.home / ".bashrc").write_text(OWN_PROFILE)
    before = machine.files()
    install_first_release(machine)
    (old_environment,) = machine.prefix.glob("lib/duckdb-shim/env-*")

    machine.install("--settings", machine.write("agents.toml", "max_cell_width = 10\n"))
    assert machine.versions() == ("1.5.6", "1.5.6") and not old_environment.exists()
    assert rows_in(machine.agent("-c", "SELECT repeat('x', 110)")) == [["xxxxxxxxxx…(+100 chars)"]]
    assert (machine.home / ".bashrc").read_text().count(">>> duckdb-shim") == 1

    assert machine.run([machine.admin, "uninstall"]).returncode == 0
    assert machine.files() == before


# As the second release took and wrote them.
SETTINGS = """max_rows = 4
max_bytes = 4000
max_cell_width = 10
timeout = 60
memory_limit = "1GB"
threads = 2
read_only = false
checks = ["nan", "cut-tie", "time-zone", "work-lost"]
log = "~/calls.jsonl"
"""
LOG_LINE = (
    '{"version":1,"time":"2027-01-01T07:32:30Z","agent":"claude-code","reader":"agent","route":"in-process",'
    '"reason":"","seconds":0.192,"status":0,"rows_shown":40,"rows_left_out":4960,"bytes_shown":858,'
    '"bytes_left_out":82789,"errors":[],"hints":[],"checks":["not-in-null"]}\n'
)


def test_a_settings_file_and_a_log_of_the_second_release_still_open(latest):
    latest.env["DUCKDB_SHIM_CONFIG"] = str(latest.write("agents.toml", SETTINGS))
    (latest.home / "calls.jsonl").write_text(LOG_LINE)
    assert rows_in(latest.agent("-c", "SELECT current_setting('threads')")) == [["2"]]
    summary = json.loads(latest.run([latest.admin, "stats", "--json"]).stdout)
    assert (summary["calls"], summary["skipped_lines"], summary["caught"]) == (2, 0, {"not-in-null": 1})


def test_an_installation_of_the_second_release_carries_over(tmp_path):
    machine = Machine(tmp_path)
    machine.env["ZDOTDIR"] = "/nowhere"
    before = machine.files()
    install_release(machine, SECOND_RELEASE, "--settings", machine.write("agents.toml", SETTINGS))
    machine.agent("my.db", "-c", "CREATE TABLE t AS SELECT repeat('x', 110)")

    machine.install()
    assert "duckdb-shim undo" in machine.agent("my.db", "-c", "DROP TABLE t").stderr
    assert machine.run([machine.admin, "undo"]).returncode == 0
    assert rows_in(machine.agent("my.db", "-c", "FROM t")) == [["xxxxxxxxxx…(+100 chars)"]]
    summary = json.loads(machine.run([machine.admin, "stats", "--json"]).stdout)
    assert (summary["calls"], summary["calls_kept"], summary["skipped_lines"]) == (3, 1, 0)

    assert machine.run([machine.admin, "uninstall"]).returncode == 0
    (machine.home / "calls.jsonl").unlink()
    assert machine.files() == before and not list(machine.tmp.glob("duckdb-shim-undo-*"))
