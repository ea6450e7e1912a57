"""Python 3.10, as on Ubuntu 22.04. DuckDB 2.0 has no wheel for it, so the tests themselves run on a newer one."""

import glob
import os
import shutil
import subprocess

import pytest
from machine import WRONG_ANSWER, Machine
from prepare import LATEST, ROOT, official_cli
from sandbox import PYTHON, notes_in, rows_in


def find_old_python():
    places = [shutil.which("python3.10"), *glob.glob(os.path.expanduser("~/.pyenv/versions/3.10*/bin/python"))]
    for place in filter(None, places):
        asked = subprocess.run([place, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True)
        if asked.returncode == 0:
            return asked.stdout.strip()
    return None


OLD_PYTHON = find_old_python()
pytestmark = pytest.mark.skipif(not OLD_PYTHON, reason="python3.10 is not on PATH")


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.env["PYTHON"] = OLD_PYTHON
    return machine


def test_it_installs_the_newest_release_that_has_an_engine(machine):
    machine.install("--settings", machine.write("agents.toml", 'threads = 3\nlog = "~/calls.jsonl"\n'))
    assert machine.versions() == ("1.5.6", "1.5.6") and "fail" not in machine.doctor().values()
    assert rows_in(machine.agent("-c", "SELECT current_setting('threads')")) == [["3"]]
    machine.write("data/a.csv", "a\n1\n2\n")
    assert rows_in(machine.agent("-c", "SELECT sum(a) FROM 'data/*.csv'")) == [["3"]]
    assert notes_in(machine.agent("-c", WRONG_ANSWER))
    assert machine.run([machine.admin, "stats"]).stdout.startswith("4 calls")

    # Every module, since syntax, patterns and imports that need 3.11 fail as they load.
    packages = next(machine.prefix.glob("lib/duckdb-shim/env-*/lib/python3.10/site-packages"))
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in (ROOT / "shim").rglob("[a-z]*.py")]
    loaded = machine.run([OLD_PYTHON, "-c", f"import {', '.join(modules)}"], env={"PYTHONPATH": str(packages)})
    assert loaded.returncode == 0, loaded.stderr


def test_duckdb_2_is_refused_with_the_cause(machine):
    for options in (["--real", official_cli(LATEST)], ["--duckdb-version", "2.0"]):
        refusal = machine.install(*options, status=1).stderr
        assert "needs Python 3.11 or newer" in refusal and "--duckdb-version 1.5" in refusal
    assert machine.files() == {}


def test_a_newer_python_is_preferred(machine):
    del machine.env["PYTHON"]
    (machine.tools / "python3").unlink()
    (machine.tools / "python3").symlink_to(OLD_PYTHON)
    (machine.tools / "python").symlink_to(PYTHON)
    assert "--duckdb-version 2.0" in machine.install("--duckdb-version", "9.9", status=1).stderr
