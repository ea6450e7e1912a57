import pytest
from prepare import CLI_RELEASES, LATEST
from sandbox import Sandbox


@pytest.fixture(params=CLI_RELEASES)
def box(request, tmp_path):
    """A sandbox on each supported DuckDB version in turn."""
    return Sandbox(tmp_path, request.param)


@pytest.fixture
def latest(tmp_path):
    """A sandbox on the newest DuckDB, for what no engine version changes."""
    return Sandbox(tmp_path, LATEST)
