"""Each route may import only so much: most of a call's time is imports."""

import re

import pytest
from prepare import ROOT, engine_packages
from sandbox import PYTHON

from shim.admin.launchers import shim_launcher
from shim.real.find import Recorded
from shim.real.version import stamp


def modules(**folders):
    return {
        module
        for folder, names in folders.items()
        for module in (folder, *(f"{folder}.{name}" for name in names.split()))
    }


EVERY_CALL = {"launch"} | modules(
    base="flags inherited releases",
    reader="procfs snapshot switches",
    real="find handoff version",
    route="call decision",
)
TURNED_OFF = EVERY_CALL | modules(base="settings", undo="cues")
BY_TREE = EVERY_CALL | modules(reader="agents observe verdict")
IN_PROCESS = BY_TREE | modules(
    advice="counts runner subject said_once",
    base="background failure log private_folder settings stamps state",
    engine="""catalog database errors facts forecast interrupter lookups outcome preparation probe projections rows
        runner startup tracking versions""",
    reader="evidence trace",
    real="build",
    render="cells fingerprint formats lines table",
    route="following serving",
    script="input needs plan scripts splitting units",
    shell="""call display execute flow forecasting interpreter journal messages output output_budget printing session
        start watch""",
    undo="folder",
    values="showing",
    sql="effects sources statement tokens",
)
GUARDED = BY_TREE | modules(
    advice="said_once",
    base="failure log private_folder settings state",
    undo="cues",
    engine="startup",
    reader="evidence trace",
    route="following guards serving survey",
    script="input plan scripts units",
)
TO_LOAD_THE_ENGINE = "gc, resource, _ctypes, importlib.machinery, _duckdb"


def imported(box, *arguments, env=None):
    result = box.run([PYTHON, "-IS", "-X", "importtime", *arguments], env=env)
    assert result.returncode == 0, result.stderr
    return set(re.findall(r"(?m)^import time: +\d+ \| +\d+ \| +(\S+)$", result.stderr))


@pytest.mark.parametrize(
    ("flags", "env", "ours"),
    [
        (["-no-agent"], {"CLAUDECODE": "1"}, TURNED_OFF),
        (["-csv"], {}, BY_TREE),
        (["-box"], {"CLAUDECODE": "1"}, GUARDED),
        ([], {"CLAUDECODE": "1"}, IN_PROCESS),
        (["-csv"], {"CLAUDECODE": "1"}, IN_PROCESS - {"advice.said_once", "base.state"}),
    ],
    ids=["turned off", "no agent", "with guards", "in-process", "a format"],
)
def test_routes(box, flags, env, ours):
    recorded = Recorded(str(box.official), stamp(box.official), box.version, build="answered")  # as installed
    box.shim.write_bytes(shim_launcher(PYTHON, [str(ROOT), str(engine_packages(box.version))], recorded))
    floor = box.shim.read_text().partition("from shim")[0] + "import __future__, gc, itertools"
    if "engine.database" in ours:
        floor += f", {TO_LOAD_THE_ENGINE}, _json, xxhash; _duckdb.connect().execute('FROM range(1)').fetchall()"
    floor += "\nfinally: pass"  # the launcher is one `try`
    found = imported(box, box.shim, *flags, "-c", "SELECT 42", env=env) - imported(box, "-c", floor)
    assert found == {"shim", *(f"shim.{name}" for name in ours)}
