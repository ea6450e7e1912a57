"""A hand-off must be indistinguishable from a direct call."""

import os
import re
import select
import shutil
import subprocess

import ptyprocess
import pytest
from prepare import CLI_RELEASES, official_cli
from sandbox import HAND_OFF, IN_PROCESS, Sandbox, notes_in, rows_in, write_launcher
from trees import run_under

# `.shell` runs a child of the real binary, which reads what the kernel knows about that binary.
INSPECT = """cd /proc/$(ps -o ppid= -p $PPID | tr -d ' ') 2> /dev/null && [ "$(cat comm)" = duckdb ] || cd /proc/$PPID
tr '\\0' '\\n' < cmdline | tail -n +2; tr '\\0' '\\n' < environ | grep -av '^_='; ls fd; grep Umask status
grep SigIgn /proc/$$/status
"""


@pytest.mark.parametrize(
    "setting",
    [
        "",
        "unset LANG;",
        "unset LANG; export LC_CTYPE=C;",
        "export LC_CTYPE=C.UTF-8 ODD=$'\\xff\\n' PYTHONHOME=/nowhere PYTHONPATH=.;",
        "trap '' HUP USR1 PIPE XFSZ; umask 027;",
        "exec 5< /dev/null 9> extra;",
        "exec <&-;",
    ],
)
def test_arguments_environment_signals_and_descriptors(box, setting):
    box.write("inspect.sh", INSPECT)
    box.write("duckdb.py", "raise SystemExit('a local module was imported')")
    call = "-nullvalue $'\\xff' -separator '' -c '.shell sh inspect.sh'; echo $?"
    ours, direct = (box.run(["bash", "-c", f'{setting} "$0" {call}', binary]) for binary in (box.shim, box.official))
    assert "SigIgn" in direct.stdout and "\udcff" in direct.stdout
    assert (ours.stdout, ours.stderr) == (direct.stdout, direct.stderr)


@pytest.mark.parametrize(
    "tail",
    [
        "-c '.exit 7'; echo $?",
        "-c 'SELECT nope'; echo $?",
        "-csv -c 'FROM range(10000000)' | head -1; echo ${PIPESTATUS[0]}",
        "-c 'SELECT 1' >&-; echo $?",
        "-help | head -3; echo $?",
        "-nope; echo $?",
    ],
)
def test_output_and_exit_status(box, tail):
    ours = box.run(["bash", "-c", f"duckdb {tail}"])
    direct = box.run(["bash", "-c", f"duckdb {tail}"], env={"PATH": box.env["PATH"].partition(":")[2]})
    assert (ours.stdout, ours.stderr) == (direct.stdout, direct.stderr)


def test_no_parent_stays_behind(latest):
    process = latest.start([latest.shim, "-list"], bufsize=0)
    process.stdin.write(b".shell echo ready\n")
    assert process.stdout.readline() == b"ready\n"
    assert os.readlink(f"/proc/{process.pid}/exe") == str(latest.official.resolve())
    process.communicate()


class Terminal:
    def __init__(self, box, command):
        self.process = ptyprocess.PtyProcess.spawn(
            command, cwd=box.work, env=box.env | {"TERM": "xterm", "PS1": "sh> "}
        )

    def expect(self, pattern, typed=b""):
        self.process.write(typed)
        seen = b""
        while not (found := re.search(pattern, seen)):
            assert select.select([self.process.fd], [], [], 20)[0], seen
            seen += self.process.read(65536)
        return found


def test_an_interactive_session_with_ctrl_c_ctrl_z_and_a_resize(latest):
    terminal = Terminal(latest, ["bash", "--norc", "-i"])
    terminal.expect(rb"sh> ")
    terminal.expect(rb"Enter \".help\"(?s:.*)D", b"CLAUDECODE=1 duckdb -dark-mode\r")
    terminal.expect(rb"\d%", b"SELECT count(*) FROM range(100000000000) WHERE hash(range) = 1;\r")
    terminal.expect(rb"memory(?s:.*)D", b"\x03")
    terminal.expect(rb"Stopped(?s:.*)sh> ", b"\x1a")
    terminal.process.setwinsize(24, 133)
    terminal.expect(rb"memory", b"fg\r")
    terminal.expect(rb"24 133(?s:.*)memory", b".shell stty size\r")
    terminal.expect(rb"sh> ", b".exit 5\r")
    assert terminal.expect(rb"status=(\d+)", b"echo status=$?\r")[1] == b"5"
    terminal.process.close()


def test_duckdbs_own_mode_is_switched_off_only_where_it_would_come_on(latest):
    count = ["-noheader", "-c", "SELECT count(*) FROM read_csv('/dev/stdin')"]
    for switch in ([], ["-agent", "-box"]):
        result = latest.agent(*switch, *count, stdin="1\n2\n3\n", route=HAND_OFF)
        assert " 3 " in result.stdout and "agent" not in result.stderr
    assert all(latest.agent(*switch, "-version", route=HAND_OFF).stderr == "" for switch in ([], ["-agent"]))
    assert "hint: -agent" in latest.run([latest.shim, "-c", "SELECT nope"]).stderr
    assert '"exception_type"' in latest.agent("-agent", "-box", "-c", "SELECT nope", route=HAND_OFF).stderr


def test_our_switches_work_in_front_of_every_version(box):
    assert box.agent("-no-agent", "-csv", "-c", "SELECT '-agent' a", route=HAND_OFF).stdout == "a\n-agent\n"
    assert "│ 1 │" in box.agent("-agent", "-box", "-nullvalue", "-agent", "-c", "SELECT 1", route=HAND_OFF).stdout


def test_on_an_agents_pty_nothing_probes_or_pages(box):
    command = ["sh", "-c", "duckdb -box -c 'FROM range(3000)'"]
    text = run_under(box, "node bin/gemini", "pty", command, {"GEMINI_CLI": "1", "PAGER": "echo PAGED"})
    assert "2999" in text and "\x1b]11;?" not in text and "PAGED" not in text


WRAPPERS = {
    "exec": 'exec duckdb "$@"',
    "child": 'duckdb "$@"',
    "clean environment": 'exec env -i PATH="$PATH" duckdb "$@"',
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_copies_and_wrappers_that_lead_back_do_not_loop(latest, wrapper):
    write_launcher(latest.work / "copy" / "duckdb", latest.version)
    latest.write("wrapper/duckdb", f"#!/bin/sh\n{WRAPPERS[wrapper]}\n").chmod(0o755)
    latest.env["PATH"] = latest.env["PATH"].replace(":", f":{latest.work}/copy:{latest.work}/wrapper:", 1)
    assert latest.run(["duckdb", "-csv", "-c", "SELECT 1 a"]).stdout == "a\n1\n"
    assert rows_in(latest.agent("-c", "SELECT 1")) == [["1"]]


def test_a_wrapper_that_leads_to_the_real_binary_is_used(latest):
    latest.write("wrapper/duckdb", f'#!/bin/sh\nexec {latest.official} -nullvalue wrapped "$@"\n').chmod(0o755)
    latest.env["PATH"] = f"{latest.shim.parent}:.:{latest.work}/wrapper:/usr/bin:/bin"
    latest.write("duckdb", "#!/bin/sh\necho v2.0.1 from the working directory\n").chmod(0o755)
    assert latest.run([latest.shim, "-list", "-noheader", "-c", "SELECT NULL"]).stdout == "wrapped\n"


def test_a_wrapper_that_adds_flags_is_not_bypassed(latest):
    latest.write("wrapper/duckdb", f'#!/bin/sh\nexec {latest.official} -safe "$@"\n').chmod(0o755)
    env = {"DUCKDB_SHIM_REAL": f"{latest.work}/wrapper/duckdb"}
    result = latest.agent("-c", "COPY (SELECT 1) TO 'a.csv'", env=env, route=HAND_OFF)
    assert result.returncode == 1 and "wrapper that adds -safe" in notes_in(result)[0]


def test_without_a_real_binary(latest):
    latest.env["PATH"] = f"{latest.shim.parent}:{latest.work}"
    assert rows_in(latest.agent("-c", "SELECT 1")) == [["1"]]
    result = latest.agent("-c", ".excel", route=HAND_OFF)
    assert result.returncode == 127 and "duckdb-shim install" in result.stderr
    assert (
        latest.agent("-version", env={"DUCKDB_SHIM_REAL": str(latest.official)}, route=HAND_OFF).stdout[:6] == "v2.0.1"
    )
    result = latest.agent("-version", env={"DUCKDB_SHIM_REAL": "/nowhere"}, route=None)
    assert result.returncode == 127 and "DUCKDB_SHIM_REAL names /nowhere" in result.stderr


def test_a_minor_version_mismatch_is_handed_off_and_said_once(box):
    other = next(version for version in CLI_RELEASES if version != box.version)
    env = {"DUCKDB_SHIM_REAL": str(official_cli(other)), "CLAUDE_CODE_SESSION_ID": "s"}
    first, second = (box.agent("-c", "SELECT version()", env=env, route=HAND_OFF) for _ in range(2))
    assert f"v{other}" in first.stdout and first.stdout == second.stdout
    assert "`duckdb-shim install` mends this" in notes_in(first)[0] and not notes_in(second)


def test_without_an_engine_the_real_binary_answers(tmp_path):
    box = Sandbox(tmp_path, "2.0.1")
    write_launcher(box.shim, "none")
    result = box.agent("-c", "SELECT 42", route=HAND_OFF)
    assert "42" in result.stdout and result.returncode == 0 and "engine cannot be loaded" in notes_in(result)[0]


def test_a_binary_replaced_in_place_is_asked_again(latest):
    real = latest.work / "real" / "duckdb"
    real.parent.mkdir()
    for version, route in (("2.0.1", IN_PROCESS), ("1.5.6", HAND_OFF)):
        shutil.copy(official_cli(version), real)
        assert (
            version in latest.agent("-c", "SELECT version()", env={"DUCKDB_SHIM_REAL": str(real)}, route=route).stdout
        )


def test_an_unrunnable_binary_is_reported(latest):
    real = latest.write("real/duckdb", b"\x7fELF broken")
    real.chmod(0o755)
    result = subprocess.run([latest.shim, "-version"], env={"DUCKDB_SHIM_REAL": str(real)}, capture_output=True)
    assert result.returncode == 126 and result.stderr.startswith(b"duckdb-shim: cannot run")
