"""Where the shim stays behind as the real binary's parent, the caller cannot tell."""

import json
import signal

import psutil
import pytest
from sandbox import HAND_OFF
from trees import run_under

ENDLESS = "SELECT count(*) FROM range(10000000000000) WHERE hash(range) = 1"


@pytest.fixture
def logged(latest):
    """A log needs the exit status, and so a parent. With checks off, no note says that they are missing."""
    latest.env["DUCKDB_SHIM_CONFIG"] = str(latest.write("s.toml", f'log = "{latest.work}/calls"\nchecks = false'))
    return latest


def last_call(box):
    return json.loads((box.work / "calls").read_text().splitlines()[-1])


@pytest.mark.parametrize(
    ("tail", "status"),
    [
        ("-c '.exit 7'; echo $?", 7),
        ("-c 'SELECT nope'; echo $?", 1),
        ("-c 'FROM range(10000000)' | head -1; echo ${PIPESTATUS[0]}", 141),
        ("-c \"FROM read_csv('/dev/stdin')\" < <(seq 3); echo $?", 0),
        ("-c '.shell grep -E \"Sig(Ign|Blk)\" /proc/self/status; ls /proc/self/fd' 7< /dev/null", 0),
    ],
)
def test_output_descriptors_and_status(logged, tail, status):
    ours = logged.shell(f"trap '' HUP; duckdb -quote {tail}", route=HAND_OFF)
    direct = logged.shell(f"trap '' HUP; {logged.official} -quote {tail}", route=None)
    assert (ours.stdout, ours.stderr) == (direct.stdout, direct.stderr)
    assert [last_call(logged)[key] for key in ("route", "reason", "status")] == ["hand-off", "flag -quote", status]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGKILL])
def test_a_signal_ends_both(logged, number):
    with logged.start_agent("-quote", "-c", ".shell echo ready", "-c", ENDLESS, bufsize=0) as process:
        assert process.stdout.readline() == b"ready\n"
        (binary,) = psutil.Process(process.pid).children()
        while sum(binary.cpu_times()[:2]) < 0.2:  # a SIGINT between statements interrupts nothing
            assert process.poll() is None
        process.send_signal(number)
        process.communicate(timeout=20)  # ends when the binary has let go of the pipes
    assert process.returncode == (1 if number == signal.SIGINT else -number)


def test_the_binary_has_the_terminal(logged):
    command = ["sh", "-c", "duckdb -box -c '.shell test -t 0 && test -t 1 && echo on a terminal'"]
    assert "on a terminal" in run_under(logged, "node bin/gemini", "pty", command, {"GEMINI_CLI": "1"})
    assert last_call(logged)["status"] == 0


def test_without_a_need_no_parent_stays(latest):
    with latest.start_agent("-quote", "-c", ".shell echo ready; read line", bufsize=0) as process:
        assert process.stdout.readline() == b"ready\n"
        assert psutil.Process(process.pid).exe() == str(latest.official.resolve())
