"""Wall time and peak memory of the installed `duckdb-shim look` and `diff`; for `diff`, beside the two EXCEPTs."""

import statistics
import tempfile
from pathlib import Path

import tpch
import workbench
from prepare import LATEST, build_once, official_cli
from speed import measure
from timed_calls import Call, made_by
from workbench import BENCH

RUNS = 3
ROWS = "SELECT range AS id, range % 1000 AS shop, DATE '2020-01-01' + (range % 900)::INT AS day, range / 7 AS eur, "
ROWS += "'item ' || range % 5000 AS item FROM range(10000000)"
SIDES = {
    "few rows differ": ("a", "few"),
    "every row differs": ("a", "every"),
    "few rows differ, no key": ("bare_a", "bare_few"),
}


def median_of(command, env, fails=False):
    runs = [measure(command, env, Call("", [], fails=fails)) for _ in range(RUNS)]
    return [statistics.median(each) for each in zip(*runs, strict=True)]


def folders():
    def files(columns):
        queries = (f"SELECT range AS id, {columns(n)} FROM range(500)" for n in range(200))
        return "".join(f"COPY ({query}) TO 'file_{n}.csv';" for n, query in enumerate(queries))

    csv = BENCH / "tpch-csv"
    build_once(csv, 0.2, lambda: tpch.generate(csv, 0.2, "csv"))
    values = "range % 9 AS a{0}, 'x' || range AS b{0}, range / 3 AS c{0}, DATE '2020-01-01' + range::INT AS d{0}".format
    return {
        "TPC-H at scale 0.2": workbench.database(0.2),
        "the same as CSV files": csv,
        "TPC-H at scale 1": workbench.database(1),
        "200 CSV files of 10 shapes": made_by(BENCH / "ten-shapes", files(lambda n: values(n // 20))),
        "200 CSV files of 200 shapes": made_by(BENCH / "all-shapes", files(values)),
        "all of this benchmark's data": BENCH,
    }


def main():
    admin = workbench.installed(LATEST).with_name("duckdb-shim")
    script = f"""CREATE TABLE a AS {ROWS}; CREATE TABLE every AS SELECT * REPLACE (eur + 1 AS eur) FROM a;
        CREATE TABLE few AS SELECT * REPLACE (eur + (id % 1000 = 0)::INT AS eur) FROM a WHERE id % 5000 <> 1;
        CREATE TABLE bare_a AS SELECT * EXCLUDE (id) FROM a; CREATE TABLE bare_few AS SELECT * EXCLUDE (id) FROM few;"""
    database = made_by(BENCH / "sides", script) / "made.db"
    with tempfile.TemporaryDirectory() as home:
        agent, program = workbench.environment(Path(home), CLAUDECODE="1"), workbench.environment(Path(home))
        looks = {name: median_of([admin, "look", path], agent) for name, path in folders().items()}
        workbench.print_table(
            ["look", "s", "peak MB"], [[name, f"{s:.2f}", f"{mb:.0f}"] for name, (s, mb) in looks.items()]
        )
        rows = []
        for name, (a, b) in SIDES.items():
            excepts = "".join(f"SELECT count(*) FROM (FROM {x} EXCEPT FROM {y});" for x, y in ((a, b), (b, a)))
            ours = median_of([admin, "diff", a, b, "--db", database], agent, fails=True)
            theirs = median_of([official_cli(LATEST), "-readonly", database, "-c", excepts], program)
            seconds, memory = f"{ours[0]:.1f} / {theirs[0]:.1f}", f"{ours[1]:.0f} / {theirs[1]:.0f}"
            rows.append([name, f"{ours[0] / theirs[0]:.2f}", seconds, memory])
        workbench.print_table(["diff of 10,000,000 rows", "ratio", "s: diff / EXCEPTs", "peak MB"], rows)


if __name__ == "__main__":
    main()
