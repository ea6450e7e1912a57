"""Wall time and peak memory of the installed shim, as ratios to the official binary. Runs are interleaved."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import ptyprocess
import tpch
import workbench
from prepare import CLI_RELEASES, DEV, LATEST, WHEELS, build_once, official_cli
from workbench import BENCH

MOST_PAIRS, FEWEST_PAIRS = 40, 2
WIDE_COLUMNS = 3000
# Who calls. What was checked once is not checked again.
PROGRAM, UNCHECKED, FIRST_CALL, LATER_CALL = "program", "unchecked", "first call", "later call"


class Call(NamedTuple):
    name: str
    arguments: list
    caller: str = LATER_CALL
    # What makes DuckDB 1.x do the same work, where the same arguments would not; empty where nothing can.
    on_1x: list | None = None
    against_shim: list | None = None  # arguments of another call of the shim, which takes the binary's place
    against_launcher: bool = False
    interactive: bool = False


def small_calls():
    simple = ["-c", "SELECT 42"]
    return [
        Call("SELECT 42", simple),
        Call("SELECT 42, against the wheel's launcher", simple, on_1x=[], against_launcher=True),
        Call("SELECT 42 under -csv", ["-csv", *simple]),
        Call("SELECT 42 under -csv, against the shim without", ["-csv", *simple], against_shim=simple),
        Call("hand-off for a program", simple, PROGRAM),
        Call("hand-off for an agent (-box)", ["-box", *simple]),
        Call("hand-off, interactive", [], PROGRAM, interactive=True),
        Call("FROM range(1000000000)", ["-c", "FROM range(1000000000)"], on_1x=[]),
    ]


def output_calls():
    def lineitem(rows, *settings):
        return ["-readonly", workbench.database(1), *settings, "-c", f"FROM lineitem LIMIT {rows}"]

    whole, odd = ["-c", ".maxrows -1", "-c", ".maxbytes 0"], odd_shapes()
    small = workbench.database(0.2)
    returning = f"""ATTACH '{small}' AS d (READ_ONLY); CREATE TABLE t AS FROM d.lineitem LIMIT 0;
        INSERT INTO t FROM d.lineitem RETURNING *"""
    return [
        Call("500,000 rows as CSV", lineitem(500_000, "-csv")),
        Call("500,000 rows as JSON", lineitem(500_000, "-json")),
        Call("500,000 rows as a whole table", lineitem(500_000, *whole), on_1x=lineitem(500_000, "-csv")),
        Call(
            "5,000,000 rows as CSV, against the shim with 500,000",
            lineitem(5_000_000, "-csv"),
            against_shim=lineitem(500_000, "-csv"),
        ),
        Call("FROM orders, 300,000 rows, capped", ["-readonly", small, "-c", "FROM orders"]),
        Call("3,000 columns of 10 rows", ["-readonly", odd / "odd.db", "-c", "FROM wide LIMIT 10"]),
        Call("3,000 columns of 10 rows, from CSV", ["-c", f"FROM '{odd}/wide.csv'"]),
        Call("3,000 columns of 3,000 rows", ["-readonly", odd / "odd.db", "-c", "FROM wide"]),
        Call("1,500 cells of 150 kB", ["-readonly", odd / "odd.db", "-c", "FROM long"]),
        Call("RETURNING 1,200,000 rows", ["-c", returning]),
    ]


def query_calls():
    csv = BENCH / "csv"
    build_once(csv, 0.66, lambda: tpch.generate(csv, 0.66, "csv", "--tables", "lineitem"))
    aggregate = f"SELECT l_returnflag, sum(l_quantity), avg(l_tax) FROM '{csv}/lineitem.csv' GROUP BY 1 ORDER BY 1"
    queries = ["-readonly", workbench.database(0.2), "-f", tpch.SCRIPT]
    return [
        Call("TPC-H at scale 0.2, checks off", queries, UNCHECKED),
        Call("TPC-H at scale 0.2, first call", queries, FIRST_CALL),
        Call("TPC-H at scale 0.2, later calls", queries),
        Call("TPC-H at scale 1, checks off", ["-readonly", workbench.database(1), "-f", tpch.SCRIPT], UNCHECKED),
        Call("aggregate over a 500 MB CSV file, first call", ["-c", aggregate], FIRST_CALL),
        Call("aggregate over a 500 MB CSV file, later calls", ["-c", aggregate]),
    ]


def script_calls(home):
    def script(name, count, *kinds, first=""):
        path = home / f"{name}-{count}.sql"
        path.write_text(first + "".join(f"{kind.format(n)};\n" for n in range(count) for kind in kinds))
        return ["-f", path]

    view, table = "CREATE VIEW v{0} AS SELECT {0} AS a FROM range(3)", "CREATE TABLE t{0}(a INT)"
    mixed = ["INSERT INTO t VALUES ({0}, 'x')", "SELECT {0} AS a, 'x' AS b", "SELECT * FROM t WHERE i = {0}"]
    mixed.append("UPDATE t SET s = 'y' WHERE i = {0}")
    views = script("views", 2000, view)
    return [
        Call("script of 2,000 CREATE VIEW", views),
        Call(
            "script of 8,000 CREATE VIEW, against the shim with 2,000", script("views", 8000, view), against_shim=views
        ),
        Call("script of 1,000 CREATE and INSERT", script("inserts", 1000, table, "INSERT INTO t{0} VALUES (1)")),
        Call("script of 2,000 CREATE and COMMENT", script("comments", 2000, table, "COMMENT ON TABLE t{0} IS 'x'")),
        Call(
            "script of 2,000 small statements", script("small", 500, *mixed, first="CREATE TABLE t(i INT, s TEXT);\n")
        ),
    ]


def odd_shapes():
    folder = BENCH / "odd-shapes"
    cells = ", ".join(f"range + {n} AS c{n}" if n % 2 else f"'v' || (range + {n}) AS c{n}" for n in range(WIDE_COLUMNS))
    script = f"""CREATE TABLE wide AS SELECT {cells} FROM range(3000); COPY (FROM wide LIMIT 10) TO 'wide.csv';
        CREATE TABLE long AS SELECT range AS id, repeat(md5(range::TEXT), 4700) AS text FROM range(1500);"""

    def build():
        folder.mkdir(parents=True, exist_ok=True)
        oldest = official_cli(min(CLI_RELEASES))  # whose files every release can open
        subprocess.run([oldest, "-bail", "odd.db"], input=script, text=True, cwd=folder, check=True)

    build_once(folder, WIDE_COLUMNS, build)
    return folder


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


def environment(caller, home):
    variables = {} if caller == PROGRAM else {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "bench"}
    if caller == FIRST_CALL:
        variables["TMPDIR"] = tempfile.mkdtemp(dir=home)  # where nothing is remembered
    if caller == UNCHECKED:
        (home / "unchecked.toml").write_text("checks = false\n")
        variables["DUCKDB_SHIM_CONFIG"] = str(home / "unchecked.toml")
    return workbench.environment(home, TERM="xterm", **variables)


def compare(call, commands, home, seconds):
    measure(commands[0], environment(call.caller, home), call.interactive)  # to warm the caches
    rounds, deadline = [], time.monotonic() + seconds
    while len(rounds) < FEWEST_PAIRS or (len(rounds) < MOST_PAIRS and time.monotonic() < deadline):
        step, env = -1 if len(rounds) % 2 else 1, environment(call.caller, home)
        rounds.append([measure(command, env, call.interactive) for command in commands[::step]][::step])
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
    options = parser.parse_args()
    for version in options.version or CLI_RELEASES:
        with tempfile.TemporaryDirectory() as folder:
            home, shim = Path(folder), workbench.installed(version)
            calls = [*small_calls(), *output_calls(), *query_calls(), *script_calls(home)]
            chosen = [call for call in calls if any(text in call.name for text in options.only or [""])]
            pairs = [(call, commands_for(call, version, shim)) for call in chosen]
            rows = [compare(call, commands, home, options.seconds) for call, commands in pairs if commands]
        header = [f"DuckDB {version}", "ratio (quartiles)", "ms: shim / other", "peak MB: shim / other"]
        workbench.print_table(header, rows)


if __name__ == "__main__":
    main()
