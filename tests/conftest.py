import os
import signal
import subprocess
import sys

import pytest
from in_process import Call
from prepare import LATEST
from rotation import box, pytest_generate_tests  # noqa: F401  # pytest finds them here
from sandbox import Sandbox, Started

from shim.reader.agents import agent_running_as, all_markers
from shim.reader.observe import observe

DETACHED = "DUCKDB_SHIM_TESTS_DETACHED"

# A background job starts with SIGINT and SIGQUIT ignored, and nohup ignores SIGHUP. The commands under test would
# inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """When an agent runs the tests, run them again as an orphan, so that it is not among any test's ancestors."""
    markers = all_markers(dict(os.environ))
    under_agent = any(map(agent_running_as, observe({}, forced=False).ancestors))
    if DETACHED in os.environ or not (markers or under_agent):
        return None
    read_end, write_end = os.pipe()
    if not (child := os.fork()):
        if not os.fork():
            environment = {name: value for name, value in os.environ.items() if name not in markers}
            status = subprocess.call([sys.executable, *sys.orig_argv[1:]], env=environment | {DETACHED: "1"})
            os.write(write_end, bytes([status & 0xFF]))
        os._exit(0)
    os.close(write_end)
    os.waitpid(child, 0)
    return (os.read(read_end, 1) or b"\1")[0]


@pytest.fixture(autouse=True)
def no_process_left():
    yield
    while Started.running:
        Started.running.pop().kill()


@pytest.fixture
def latest(tmp_path):
    """A sandbox on the newest DuckDB, for what no engine version changes."""
    return Sandbox(tmp_path, LATEST)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder and an empty state folder, for tests that run in this process."""
    for name in ("here", "state"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "state"))
    return tmp_path / "here"


@pytest.fixture
def call(here):
    """A call on a database in memory, with advice, in this process."""
    with Call() as call:
        yield call


@pytest.fixture
def oracle(tmp_path):
    """Runs the official agent mode, in a folder of its own."""
    sandbox = Sandbox(tmp_path / "oracle", LATEST)
    return lambda *arguments, **options: sandbox.real("-agent", *arguments, **options)
