"""Wall time and peak memory of the installed shim, as ratios to the official binary. Runs are interleaved."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

import ptyprocess
import tpch
import workbench
from prepare import CLI_RELEASES, DEV, LATEST, WHEELS, build_once, official_cli
from workbench import BENCH


class Call(NamedTuple):
    name: str
    arguments: list
    runs: int
    marker: bool = True
    # What makes DuckDB 1.x do the same work, where its default would not; None where nothing can.
    flags_for_1x: tuple = ()
    interactive: bool = False


def calls():
    def whole(rows):
        settings = ["-c", ".maxrows -1", "-c", ".maxbytes 0"]
        return ["-readonly", workbench.database(1), *settings, "-c", f"FROM lineitem LIMIT {rows}"]

    csv = BENCH / "csv"
    build_once(csv, 0.66, lambda: tpch.generate(csv, 0.66, "csv", "--tables", "lineitem"))
    aggregate = f"SELECT l_returnflag, sum(l_quantity), avg(l_tax) FROM '{csv}/lineitem.csv' GROUP BY 1 ORDER BY 1"
    script = BENCH / "small.sql"
    kinds = ["INSERT INTO t VALUES ({0}, 'x');", "SELECT {0} AS a, 'x' AS b;", "SELECT * FROM t WHERE i = {0};"]
    kinds.append("UPDATE t SET s = 'y' WHERE i = {0};")
    script.write_text(
        "CREATE TABLE t(i INT, s TEXT);\n" + "".join(kinds[n % 4].format(n // 4) + "\n" for n in range(10_000))
    )
    return [
        Call("agent, SELECT 42", ["-c", "SELECT 42"], 40),
        Call("hand-off by flag (-csv)", ["-csv", "-c", "SELECT 42"], 40),
        Call("hand-off, interactive", [], 40, marker=False, interactive=True),
        Call("hand-off after the process tree", ["-c", "SELECT 42"], 40, marker=False),
        Call("agent, FROM range(1000000000)", ["-c", "FROM range(1000000000)"], 40, flags_for_1x=None),
        Call("agent, TPC-H at scale 0.2", ["-readonly", workbench.database(0.2), "-f", tpch.SCRIPT], 25),
        Call("agent, TPC-H at scale 1", ["-readonly", workbench.database(1), "-f", tpch.SCRIPT], 15),
        Call("400,000 rows whole", whole(400_000), 9, flags_for_1x=("-csv",)),
        Call("4,000,000 rows whole", whole(4_000_000), 3, flags_for_1x=("-csv",)),
        Call("aggregate over a 500 MB CSV file", ["-c", aggregate], 25),
        Call("10,000 small statements", ["-f", script], 5),
    ]


def measure(command, env, interactive):
    """Seconds and peak megabytes. We are the harness: we set the marker, and read the output from a pipe."""
    if interactive:
        return measure_session(command, env), 0
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    while os.read(process.stdout.fileno(), 1 << 20):
        pass
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 3), command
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


def compare(call, commands, home):
    env = workbench.environment(home, TERM="xterm", **({"CLAUDECODE": "1"} if call.marker else {}))
    rounds = []
    for number in range(call.runs + 1):
        order = commands[::-1] if number % 2 else commands
        results = [measure(command, env, call.interactive) for command in order]
        rounds.append(results[::-1] if number % 2 else results)
    ours, theirs = zip(*rounds[1:], strict=True)  # the first round only warms the caches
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


def rows_for(version, only, home):
    shim, official = workbench.installed(version), official_cli(version)
    for call in calls():
        if only not in call.name or (version != LATEST and call.flags_for_1x is None):
            continue
        ours = theirs = call.arguments
        if call.interactive and not version.startswith("1.4"):
            ours = theirs = ["-dark-mode"]
        if version != LATEST and call.flags_for_1x:
            theirs = [*call.flags_for_1x, *ours[:2], *ours[-2:]]
        yield compare(call, [[shim, *ours], [official, *theirs]], home)
        if version == LATEST and call.name == "agent, SELECT 42":
            against = call._replace(name="  the same, against the wheel's launcher")
            yield compare(against, [[shim, *ours], [wheel_launcher(), *ours]], home)
        if version == LATEST and "CSV file" in call.name:
            # Within one conversation, a file is only checked the first time.
            against = call._replace(name="  the same, against the shim without its check of the file")
            yield compare(against, [[shim, *ours], ["env", "CLAUDE_CODE_SESSION_ID=bench", shim, *ours]], home)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", action="append", choices=CLI_RELEASES, help="default: all")
    parser.add_argument("--only", default="", help="only the calls with this in their name")
    options = parser.parse_args()
    for version in options.version or CLI_RELEASES:
        with tempfile.TemporaryDirectory() as home:
            header = [f"DuckDB {version}", "ratio (quartiles)", "ms: shim / binary", "peak MB: shim / binary"]
            workbench.print_table(header, list(rows_for(version, options.only, home)))


if __name__ == "__main__":
    main()
