"""What the copies for undo cost: the installed shim with and without them, beside a plain `cp` of the database."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import workbench
from prepare import CLI_RELEASES, LATEST, build_once, official_cli
from workbench import BENCH

BYTES_A_ROW = 52
TABLES = """CREATE TABLE big AS SELECT range AS id, range % 1000 AS day, md5(range::TEXT) AS name,
        hash(range) AS a, hash(range + 1) AS b, hash(range + 2) AS c, hash(range + 3) AS d FROM range({rows});
    CREATE TABLE small AS FROM big LIMIT 10000"""
CALLS = {
    "INSERT of one row": ["-c", "INSERT INTO small FROM small LIMIT 1"],
    "DROP of a small table": ["-c", "DROP TABLE small"],
    "DELETE of 100 rows": ["-c", "DELETE FROM big WHERE id < 100"],
    "DELETE of 100 rows, handed off": ["-box", "-c", "DELETE FROM big WHERE id < 100"],
    "UPDATE of one row in 1,000": ["-c", "UPDATE big SET a = 0 WHERE day = 7"],
    "DROP of the large table": ["-c", "DROP TABLE big"],
    "COPY over the file": [],
}


def database(megabytes):
    folder = BENCH / f"undo-{megabytes}"

    def build():
        folder.mkdir(parents=True, exist_ok=True)
        script = TABLES.format(rows=megabytes * 10**6 // BYTES_A_ROW)
        subprocess.run([official_cli(min(CLI_RELEASES)), folder / "source.db", "-c", script], check=True)

    build_once(folder, megabytes, build)
    return folder / "source.db"


def timed(command, home, **variables):
    """Seconds, and stderr."""
    os.sync()
    environment = workbench.environment(home, CLAUDECODE="1", **variables)
    started = time.perf_counter()
    done = subprocess.run(command, cwd=home / "work", env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started, done.stderr.decode()


def measure(shim, source, arguments, home):
    """Seconds without a copy, with one, and of the undo; and the megabytes that were kept."""
    admin, work = shim.with_name("duckdb-shim"), home / "work" / "my.db"
    command = [shim, work, *arguments] if arguments else [shim, "-c", "COPY (SELECT 1) TO 'my.db'"]
    shutil.copy(source, work)
    if arguments:
        without, _ = timed(command, home, DUCKDB_SHIM_CONFIG=str(home / "off.toml"))
    else:  # which would be refused with undo turned off
        without, _ = timed([shim, "-c", "COPY (SELECT 1) TO 'other.csv'"], home)
    shutil.copy(source, work)
    seconds, notes = timed(command, home, DUCKDB_SHIM_CONFIG=str(home / "on.toml"))
    kept = sum(path.stat().st_size for path in home.glob("duckdb-shim-undo-*/**/*") if path.is_file())
    undoing = timed([admin, "undo"], home)[0] if "duckdb-shim undo" in notes else 0
    timed([admin, "undo", "--clear"], home)
    return without, seconds, undoing, kept / 10**6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", default=LATEST, choices=CLI_RELEASES)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[50, 2000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    shim = workbench.installed(options.version)
    for megabytes in options.megabytes:
        source, rows = database(megabytes), []
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            (home / "work").mkdir()
            (home / "off.toml").write_text("undo = false")
            (home / "on.toml").write_text('undo = "4GB"')  # so that a whole copy of 2 GB fits
            copies = [timed(["cp", source, f"{run}.copy"], home)[0] for run in range(options.runs)]
            for path in home.glob("work/*.copy"):
                path.unlink()
            for name, arguments in CALLS.items():
                runs = [measure(shim, source, arguments, home) for _ in range(options.runs)]
                without, seconds, undoing, kept = map(statistics.median, zip(*runs, strict=True))
                times = (without, seconds, seconds - without, undoing)
                rows.append([name, *(f"{each * 1000:.0f}" for each in times), f"{kept:.1f}"])
        print(f"{source.stat().st_size / 10**6:.0f} MB; cp takes {statistics.median(copies) * 1000:.0f} ms\n")
        workbench.print_table(["Call", "Without, ms", "With, ms", "Cost, ms", "Undo, ms", "Kept, MB"], rows)


if __name__ == "__main__":
    main()
