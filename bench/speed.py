"""Wall time and peak memory of the installed shim, as ratios to the official binary. Runs are interleaved."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import ptyprocess
import workbench
from prepare import CLI_RELEASES, DEV, LATEST, WHEELS, build_once, official_cli
from timed_calls import FIRST_CALL, PROGRAM, UNCHECKED, all_calls
from workbench import BENCH

MOST_PAIRS, FEWEST_PAIRS = 40, 2


def measure(command, env, call):
    """Seconds and peak megabytes. We are the harness: we set the marker, and read the output from a pipe."""
    if call.interactive:
        return measure_session(command, env), 0
    if call.changes:
        command = [command[0], shutil.copy(call.changes, env["HOME"]), *command[1:]]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    while os.read(process.stdout.fileno(), 1 << 20):
        pass
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1, 3) and (process.returncode == 1) == call.fails, command
    return seconds, usage.ru_maxrss / 1024


def measure_session(command, env):
    """From the start of the process to its greeting."""
    terminal = ptyprocess.PtyProcess.spawn(
        ["sh", "-c", 'echo go; read -r _; exec "$@"', "sh", *map(str, command)], env=env
    )
    terminal.readline()
    start = time.perf_counter()
    terminal.write(b"\n")
    seen = b""
    while b".help" not in seen:
        seen += terminal.read()
    seconds = time.perf_counter() - start
    terminal.delayafterclose = terminal.delayafterterminate = 0.01
    terminal.close(force=True)
    return seconds


def environment(caller, home):
    variables = {} if caller == PROGRAM else {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "bench"}
    if caller == FIRST_CALL:
        variables["TMPDIR"] = tempfile.mkdtemp(dir=home)  # where nothing is remembered
    if caller == UNCHECKED:
        (home / "unchecked.toml").write_text("checks = false\n")
        variables["DUCKDB_SHIM_CONFIG"] = str(home / "unchecked.toml")
    return workbench.environment(home, TERM="xterm", **variables)


def compare(call, commands, home, seconds):
    measure(commands[0], environment(call.caller, home), call)  # to warm the caches
    rounds, deadline = [], time.monotonic() + seconds
    while len(rounds) < FEWEST_PAIRS or (len(rounds) < MOST_PAIRS and time.monotonic() < deadline):
        step, env = -1 if len(rounds) % 2 else 1, environment(call.caller, home)
        rounds.append([measure(command, env, call) for command in commands[::step]][::step])
    ours, theirs = zip(*rounds, strict=True)
    low, ratio, high = statistics.quantiles(
        [a[0] / b[0] for a, b in zip(ours, theirs, strict=True)], method="inclusive"
    )
    times = [f"{statistics.median(run[0] for run in runs) * 1000:.0f}" for runs in (ours, theirs)]
    memory = [f"{statistics.median(run[1] for run in runs):.0f}" for runs in (ours, theirs)]
    return [
        call.name,
        f"{ratio:.2f} ({low:.2f}–{high:.2f})",
        " / ".join(times),
        "" if call.interactive else " / ".join(memory),
    ]


def wheel_launcher():
    folder = BENCH / "launcher"

    def build():
        subprocess.run([DEV / "bin" / "python", "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "-q", "install", "--no-index", "-f", WHEELS, "duckdb-cli"], check=True)

    build_once(folder, LATEST, build)
    return folder / "bin" / "duckdb"


def commands_for(call, version, shim):
    """The two commands to compare; None where this version has nothing to compare with."""
    ours = ["-dark-mode"] if call.interactive and not version.startswith("1.4") else call.arguments
    theirs = call.on_1x if version != LATEST and call.on_1x is not None else ours
    if version != LATEST and call.on_1x == []:
        return None
    if call.against_shim:
        return [[shim, *ours], [shim, *call.against_shim]]
    return [[shim, *ours], [wheel_launcher() if call.against_launcher else official_cli(version), *theirs]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", action="append", choices=CLI_RELEASES, help="default: all")
    parser.add_argument("--only", action="append", help="only the calls with this in their name; may be repeated")
    parser.add_argument("--seconds", type=float, default=3, help="how long to repeat each call (default: 3)")
    parser.add_argument("--scale", type=int, default=1, help="make scripts, tables and files so many times as large")
    options = parser.parse_args()
    for version in options.version or CLI_RELEASES:
        with tempfile.TemporaryDirectory() as folder:
            home, shim = Path(folder), workbench.installed(version)
            calls = all_calls(home, options.scale)
            chosen = [call for call in calls if any(text in call.name for text in options.only or [""])]
            pairs = [(call, commands_for(call, version, shim)) for call in chosen]
            rows = (compare(call, commands, home, options.seconds) for call, commands in pairs if commands)
            header = [f"DuckDB {version}", "ratio (quartiles)", "ms: shim / other", "peak MB: shim / other"]
            workbench.print_table(header, rows)


if __name__ == "__main__":
    main()
