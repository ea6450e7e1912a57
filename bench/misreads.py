"""How well misread files are caught and mended, and at what cost: bench/run misreads [--pollock FOLDER].

The official binary says whether a file is misread: its rows are compared with the true ones.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import datasets
from prepare import CLI_RELEASES, LATEST, official_cli
from saved_files import WAYS, Sample, advised_source, comparable, sample, write
from workbench import environment, installed, print_table

SCORES = ["Misreads caught", "Calls that give the true table", "Right reads stopped", "Right reads noted"]


class Engine:
    def __init__(self, version, shim, home):
        self.version, self.shim, self.home = version, shim, home

    def call(self, program, folder, *arguments, home=None):
        env = environment(home or self.home, CLAUDECODE="1" if program == self.shim else "", TZ="UTC")
        return subprocess.run(
            [program, *arguments],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )

    def rows(self, folder, source):
        """The official binary's; None if it fails."""
        done = self.call(
            official_cli(self.version), folder, "-list", "-noheader", "-c", f"SELECT to_json(t) FROM {source} t"
        )
        return None if done.returncode else [json.loads(line) for line in done.stdout.split("\n") if line]

    def advice(self, folder, statement):
        """The status, and the notes and hints."""
        done = self.call(self.shim, folder, "-c", statement)
        lines = done.stderr.splitlines()
        hints = [json.loads(line).get("hint") for line in lines if line.startswith("{")]
        notes = [line[6:] for line in lines if re.match(r"note: \S+\.\w+(, …)?:? ", line)]
        return done.returncode, notes + list(filter(None, hints))


def judge(engine, folder, source, is_true):
    """What came of one read, as words to be counted."""
    rows = engine.rows(folder, source)
    status, said = engine.advice(folder, f"FROM {source} ORDER BY ALL")
    if rows is not None and is_true(rows):
        is_refused = engine.advice(folder, f"CREATE TABLE t AS FROM {source}")[0]
        return ["right", *["noted"] * bool(said), *["stopped"] * bool(status or is_refused)], said
    if not said:
        return ["misread", "missed"], said
    advised = advised_source(said[-1])
    if not advised:
        return ["misread", "caught"], said
    mended = engine.rows(folder, advised)
    return ["misread", "caught", "advised", "mended" if mended is not None and is_true(mended) else "not mended"], said


def generated(seeds):
    for name in WAYS:
        for seed in range(seeds):
            made = sample(name, seed)
            yield f"{name} {seed}", made, lambda rows, made=made: comparable(rows) == comparable(made.rows)


def public():
    """The flights' tables mark a missing number with NA. Vega's files are taken to be read rightly."""
    for path in sorted(datasets.nycflights().glob("*.csv")):
        yield path.name, _in_place(path), lambda rows: not _has_numbers_as_text(rows)
    for path in sorted(datasets.vega().iterdir()):
        if path.suffix in (".csv", ".tsv", ".json"):
            yield path.name, _in_place(path), lambda rows: True


def _in_place(path):
    return Sample({}, f"'{path}'", [])


def _has_numbers_as_text(rows):
    columns = ({row[name] for row in rows} for name in rows[0])
    return any("NA" in values and all(re.fullmatch(r"NA|[-\d.e]+", str(each)) for each in values) for values in columns)


def pollock(folder):
    """`csv/` holds damaged files, and `clean/` each as it should load. Types are left out of the comparison."""
    for path in sorted((folder / "csv").glob("*.csv")):
        with open(folder / "clean" / path.name, newline="") as file:
            true = [[_loosely(cell) for cell in record] for record in csv.reader(file) if record]

        def is_true(rows, true=true):
            cells = [[_loosely(cell) for cell in row.values()] for row in rows]
            return cells in (true[1:], true)

        yield path.name, _in_place(path), is_true


def _loosely(cell):
    text = "" if cell is None else str(cell)
    for form in ("%d/%m/%Y", "%Y-%m-%d", "%H:%M", "%H:%M:%S"):
        try:
            return datetime.strptime(text, form)
        except ValueError:
            pass
    return text


def score(engine, samples, is_verbose):
    counts = Counter()
    for name, made, is_true in samples:
        with tempfile.TemporaryDirectory() as folder:
            write({Path(folder, file): content for file, content in made.files.items()})
            words, said = judge(engine, folder, made.source, is_true)
        counts.update(words)
        if is_verbose and {"noted", "stopped", "missed", "not mended"} & set(words):
            print(f"{engine.version} {name}: {words[-1]} {said}", flush=True)

    def share(word, among):
        return f"{counts[word]} of {counts[among]}"

    return [share("caught", "misread"), share("mended", "advised"), share("stopped", "right"), share("noted", "right")]


def timed_statements(folder):
    flights, vega = datasets.nycflights() / "flights.csv", datasets.vega()
    for name, copy in (("flights.csv.gz", ""), ("clean.csv", ""), ("flights.jsonl", " LIMIT 150000")):
        source = f"read_csv('{flights}', nullstr='NA')"
        subprocess.run([official_cli(LATEST), "-c", f"COPY (FROM {source}{copy}) TO '{folder / name}'"], check=True)
    header, _, records = (folder / "clean.csv").read_bytes().partition(b"\n")
    (folder / "large.csv").write_bytes(header + b"\n" + records * 8)
    write_many_files(folder, header, records.splitlines(keepends=True))
    loads = ";".join(f"COPY t FROM 'many/{number}.csv'" for number in range(400))
    grouped = "SELECT carrier, avg(distance) FROM '{}' GROUP BY ALL".format
    return {
        "CSV, 2 kB, with a note": "SELECT max(v) FROM 'marks.csv'",
        "CSV, 48 kB": f"SELECT weather, avg(wind) FROM '{vega / 'seattle-weather.csv'}' GROUP BY ALL",
        "CSV, 1.2 MB": f"SELECT \"Origin State\", count(*) FROM '{vega / 'birdstrikes.csv'}' GROUP BY ALL",
        "CSV, 31 MB": grouped("clean.csv"),
        "The same, LIMIT 5": "FROM 'clean.csv' LIMIT 5",
        "The same, stored": "CREATE TABLE t AS FROM 'clean.csv'",
        "The same, compressed": grouped("flights.csv.gz"),
        "The same with NA, in other columns": grouped(flights),
        "The same with NA, and a note": f"SELECT carrier, max(dep_delay) FROM '{flights}' GROUP BY ALL",
        "CSV, 250 MB": grouped("large.csv"),
        "JSON, 10 MB": f"SELECT avg(delay) FROM '{vega / 'flights-200k.json'}'",
        "JSON lines, 45 MB": grouped("flights.jsonl"),
        "JSON lines with 40 structures, 47 MB": "SELECT count(*), max(id) FROM 'nested.jsonl'",
        "22 CSV files, 31 MB": grouped("parts/*.csv"),
        "The same files, stored": "CREATE TABLE t AS FROM 'parts/*.csv'",
        "CSV of 3,000 columns": "SELECT sum(c7) FROM 'wide.csv'",
        "10,000 files, LIMIT 5": "FROM 'many/*.csv' LIMIT 5",
        "One of 10,000 hive folders": "SELECT sum(v) FROM 'hive/*/*.csv' WHERE k = 77",
        "400 small files, each with COPY": f"CREATE TABLE t (id INT, v INT); {loads}",
    }


def write_many_files(folder, header, lines):
    size = len(lines) // 22 + 1
    record = json.dumps({f"s{at}": {"a": at, "b": "x"} for at in range(40)})[1:]
    wide = [",".join(f"c{at}" for at in range(3000)), *(",".join([str(row)] * 3000) for row in range(100))]
    write(
        {folder / f"parts/{at}.csv": b"".join([header, b"\n", *lines[at * size :][:size]]) for at in range(22)}
        | {
            folder / name: f"id,v\n{at},1\n{at},2\n"
            for at in range(10_000)
            for name in (f"many/{at}.csv", f"hive/k={at}/a.csv")
        }
        | {folder / "nested.jsonl": "".join(f'{{"id": {at}, {record}\n' for at in range(43_000))}
        | {folder / "wide.csv": "\n".join(wide), folder / "marks.csv": "id,v\n" + "100,2500\n" * 220 + "1,NA\n"}
    )


def measure(program, folder, statement, home):
    """The wall time, the CPU time and the peak memory of one call."""
    env, start = (
        environment(home, CLAUDECODE="1" if program.parent.name != "cli" else "", TZ="UTC"),
        time.perf_counter(),
    )
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([program, "-c", statement], cwd=folder, env=env, **pipes) as process:
        process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def cost(engine, folder, statement, runs):
    """Medians, of calls taken in turns."""
    taken = {"binary": [], "unchecked": [], "first": [], "later": []}
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as unchecked:
            write({Path(unchecked, ".config", "duckdb-shim.toml"): "checks = false\n"})
            for each in (home, unchecked):
                engine.call(engine.shim, folder, "-c", "SELECT 1", home=each)
            for name, figures in taken.items():
                program = official_cli(engine.version) if name == "binary" else engine.shim
                figures.append(measure(program, folder, statement, unchecked if name == "unchecked" else home))
    binary, unchecked, first, later = ([*map(statistics.median, zip(*each, strict=True))] for each in taken.values())
    ratios = [*(each[0] / binary[0] for each in (unchecked, first, later)), first[1] / binary[1], first[2] / binary[2]]
    return [f"{binary[0] * 1000:.0f} ms", *(f"{each:.2f}×" for each in ratios)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--versions", nargs="+", default=list(CLI_RELEASES))
    parser.add_argument("--parts", nargs="+", default=["generated", "public", "cost"])
    parser.add_argument("--seeds", type=int, default=5, help="samples of each way to save a file")
    parser.add_argument("--runs", type=int, default=7, help="of each timed statement")
    parser.add_argument("--pollock", type=Path, help="a folder of the Pollock benchmark, with csv/ and clean/")
    parser.add_argument("--verbose", action="store_true", help="name each read that falls short")
    options = parser.parse_args()
    sets = {"generated": lambda: generated(options.seeds), "public": public}
    sets = {name: make for name, make in sets.items() if name in options.parts}
    sets |= {"Pollock": lambda: pollock(options.pollock.resolve())} if options.pollock else {}

    with tempfile.TemporaryDirectory() as scratch:
        engines = [Engine(version, installed(version), scratch) for version in options.versions]
        scores = [
            [name, each.version, *score(each, make(), options.verbose)]
            for name, make in sets.items()
            for each in engines
        ]
        if scores:
            print_table(["Files", "DuckDB", *SCORES], scores)
        if "cost" in options.parts:
            statements = timed_statements(Path(scratch))
            rows = [
                [name, each.version, *cost(each, scratch, text, options.runs)]
                for each in engines
                for name, text in statements.items()
            ]
            ratios = ["With checks off", "First call", "Later calls", "CPU time, first call", "Memory, first call"]
            print_table(["Statement", "DuckDB", "Binary", *ratios], rows)


if __name__ == "__main__":
    main()
