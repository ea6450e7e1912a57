"""Each route may import only so much: most of a call's time is imports."""

import re

import pytest
from sandbox import PYTHON

BY_FLAG = {"launch", "inherited", "invocation", "route", "failure", "reader", "reader.switches"}
BY_FLAG |= {"reader.snapshot", "reader.procfs"}
BY_FLAG |= {"real", "real.find", "real.version", "real.handoff"}
BY_TREE = BY_FLAG | {"reader.observe", "reader.agents", "reader.verdict"}
IN_PROCESS = (BY_TREE - {"real.handoff"}) | {"reader.trace", "background", "sql", "state"}
for package, names in {
    "advice": "counts told",
    "engine": "catalog database errors projections reach rows runner startup versions",
    "render": "cells fingerprint formats table",
    "shell": "forecast interpreter output pipes preflight results run script session settings start statements watch",
}.items():
    IN_PROCESS |= {package, *(f"{package}.{name}" for name in names.split())}
TO_LOAD_THE_ENGINE = "gc, _ctypes, importlib.machinery, _duckdb"


def imported(box, *arguments, env=None):
    result = box.run([PYTHON, "-IS", "-X", "importtime", *arguments], env=env)
    assert result.returncode == 0, result.stderr
    return set(re.findall(r"(?m)^import time: +\d+ \| +\d+ \| +(\S+)$", result.stderr))


@pytest.mark.parametrize(
    ("flags", "env", "ours"),
    [(["-csv"], {"CLAUDECODE": "1"}, BY_FLAG), ([], {}, BY_TREE), ([], {"CLAUDECODE": "1"}, IN_PROCESS)],
)
def test_routes(box, flags, env, ours):
    floor = "import __future__, os"
    if ours is IN_PROCESS:
        box.agent("-c", "SELECT 42")  # the first call has to ask the binary for its version
        floor = (
            box.shim.read_text().partition("from shim")[0]
            + f"{floor}, {TO_LOAD_THE_ENGINE}, xxhash; _duckdb.connect().execute('FROM range(1)').fetchall()"
        )
    found = imported(box, box.shim, *flags, "-c", "SELECT 42", env=env) - imported(box, "-c", floor)
    assert found == {"shim", *(f"shim.{name}" for name in ours)}
