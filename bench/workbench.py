"""What both benchmarks stand on: the installed shim, TPC-H data, and a stand-in agent's environment."""

import os
import subprocess
import sys
from itertools import chain

import tpch
from prepare import BUILD, ROOT, WHEELS, build_once, official_cli

BENCH = BUILD / "bench"


def installed(version):
    """A fresh installation of this checkout, in front of one official CLI."""
    prefix = BENCH / f"{ROOT.name}-{version}"
    options = ["--prefix", prefix, "--real", official_cli(version), "--wheels", WHEELS, "--no-modify-path"]
    env = os.environ | {"PYTHON": os.path.realpath(sys.executable)}
    subprocess.run([ROOT / "install.sh", *options], env=env, check=True, capture_output=True)
    return prefix / "bin" / "duckdb"


def database(scale):
    folder = BENCH / f"tpch-{scale:g}"
    build_once(folder, f"{scale:g}", lambda: tpch.make_database(folder, scale))
    return folder / "tpch.db"


def environment(home, **variables):
    return {"HOME": str(home), "TMPDIR": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **variables}


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
