"""Spreads the cases of a test over the DuckDB versions.

A test with parameters runs each case on one version, in turn. A test without runs on all. `VERSIONS=all` runs every
case on every version.
"""

import os

import pytest
from prepare import CLI_RELEASES
from sandbox import Sandbox

VERSIONS = list(CLI_RELEASES)


def pytest_generate_tests(metafunc):
    cases = [marker.args[0] for marker in metafunc.definition.iter_markers("parametrize")]
    chooses_versions = any("box" in names for names in cases)
    if "box" not in metafunc.fixturenames or chooses_versions:
        return
    if not cases or os.environ.get("VERSIONS") == "all":
        metafunc.parametrize("box", VERSIONS, indirect=True)


@pytest.fixture
def box(request, tmp_path):
    if hasattr(request, "param"):
        return Sandbox(tmp_path, request.param)
    turn = max(request.node.callspec.indices.values())
    # One step more in each round, so that a version does not follow a parameter with three values.
    return Sandbox(tmp_path, VERSIONS[(turn + turn // len(VERSIONS)) % len(VERSIONS)])


def share_of(box, cases):
    """For a test that loops over its cases on every version: those that fall to this one."""
    return cases if os.environ.get("VERSIONS") == "all" else cases[VERSIONS.index(box.version) :: len(VERSIONS)]
