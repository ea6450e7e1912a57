"""A HOME, a PATH and a working folder of a test's own, with the shim in front of one official CLI."""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise
from typing import ClassVar

from prepare import ROOT, engine_packages, official_cli

from shim.admin.launchers import admin_launcher, shim_launcher
from shim.real.find import Recorded

PYTHON = os.path.realpath(sys.executable)
IN_PROCESS, HAND_OFF = "in-process", "hand-off"
DEBUG = "DUCKDB_SHIM_DEBUG"
EXPLANATION = r"(?m)^duckdb-shim: (?:reader|route|agent|markers|ancestors|stdout|real|engine|settings?|guards?): .*\n"


def write_launcher(path, version):
    """A `duckdb` or `duckdb-shim` command that runs this checkout on one engine."""
    packages = [str(ROOT), str(engine_packages(version))]
    path.parent.mkdir(parents=True, exist_ok=True)
    is_shim = path.name == "duckdb"
    path.write_bytes(shim_launcher(PYTHON, packages, Recorded()) if is_shim else admin_launcher(PYTHON, packages, None))
    path.chmod(0o755)


def commands(*texts):
    return [word for text in texts for word in ("-c", text)]


def errors_in(result):
    return [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]


def notes_in(result):
    return [line.removeprefix("note: ") for line in result.stderr.splitlines() if line.startswith("note: ")]


def rows_in(result):
    """The cells of every table on stdout, without the headers."""
    lines = result.stdout.split("\n")
    return [
        line[2:-2].split(" | ")
        for line, following in pairwise(lines)
        if line.startswith("| ") and not following.startswith("|---")
    ]


class Started(subprocess.Popen):
    """A process that is killed when its test fails or ends, so that an endless query cannot hold up the rest."""

    running: ClassVar = []

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.running.append(self)

    def __exit__(self, kind, *details):
        if kind:
            self.kill()
        super().__exit__(kind, *details)


class Sandbox:
    def __init__(self, folder, version):
        self.version = version
        self.home, self.work, self.tmp = folder / "home", folder / "work", folder / "tmp"
        for each in (self.home, self.work, self.tmp):
            each.mkdir(parents=True)
        self.shim, self.admin = folder / "bin" / "duckdb", folder / "bin" / "duckdb-shim"
        write_launcher(self.admin, version)
        write_launcher(self.shim, version)
        self.official = official_cli(version)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "PATH": f"{self.shim.parent}:{self.official.parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        }

    def write(self, name, content):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def start(self, command, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return Started(command, cwd=self.work, env=self.env | (env or {}), **pipes | options)

    def run(self, command, stdin="", env=None):
        """Run to the end. Output is decoded without translating line ends."""
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        done = subprocess.run(
            command, input=data, cwd=self.work, env=self.env | (env or {}), capture_output=True, timeout=120
        )
        done.stdout, done.stderr = (text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr))
        return done

    def run_as_harness(self, command, stdin, env, route):
        """Set a marker, capture the output, and assert the route of every call that the shim got; None asserts none."""
        env = {"CLAUDECODE": "1"} | (env or {})
        if route is None:
            return self.run(command, stdin, env)
        done = self.run(command, stdin, {DEBUG: "1"} | env)
        routes = re.findall(r"(?m)^duckdb-shim: route: (\S+)", done.stdout + done.stderr)
        assert set(routes) == {route}, done.stderr
        assert "duckdb-shim: advice failed" not in done.stderr, done.stderr
        if DEBUG not in env:
            done.stdout, done.stderr = (re.sub(EXPLANATION, "", text) for text in (done.stdout, done.stderr))
        return done

    def agent(self, *arguments, stdin="", env=None, route=IN_PROCESS):
        """Call the shim as a harness does."""
        return self.run_as_harness([self.shim, *arguments], stdin, env, route)

    def start_agent(self, *arguments, env=None, **options):
        return self.start([self.shim, *arguments], {"CLAUDECODE": "1"} | (env or {}), **options)

    def shell(self, script, env=None, route=IN_PROCESS):
        """Run a bash script as a harness does. One that sends the shim's stderr elsewhere passes `route=None`."""
        return self.run_as_harness(["bash", "-c", script], "", env, route)

    def ask_real(self, database, query):
        """The official binary's answer, as lines."""
        result = self.real(database, "-list", "-noheader", "-c", query)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    def real(self, *arguments, stdin="", env=None):
        return self.run([self.official, *arguments], stdin, env)
