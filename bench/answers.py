"""How many wrong answers get a note that names the cause, and how many right ones get any note."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import datasets
import tpch
from answers_public import report_spider, report_tpcds
from prepare import CLI_RELEASES, LATEST, build_once, official_cli
from sandbox import Sandbox, errors_in, notes_in
from workbench import BENCH, database, print_table

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

HERE = Path(__file__).parent
DATABASES = BENCH / "answers"
PARTS = ["seen", "unseen", "tpch", "tpcds"]
TPCH_SCALES = {"tpch.db": 0.2, "tpch1.db": 1}
WRITES = re.compile(r"\b(CREATE|INSERT|UPDATE|DELETE)\b")
ROWS_WRITTEN = re.compile(r"[A-Z]+( .+:)? (all )?\d+ rows?\b|duckdb-shim undo")
# A note on how a file was read names the reader or one of its options.
ABOUT_A_FILE = re.compile(r"read_(csv|json)|nullstr|union_by_name|\b(skip|header|delim|\w+format|types|sample_size) ?=")
WRONG_COLUMNS = ["cause named", "named by a file note alone", "another note", "no note", "failed"]
RIGHT_COLUMNS = ["no note", "false alarm", "a file note alone", "failed"]


def load(part):
    return tomllib.loads((HERE / f"answers-{part}.toml").read_text())


def link_data(folder):
    (folder / "nyc").symlink_to(datasets.nycflights())
    (folder / "vega").symlink_to(datasets.vega())


def build_databases(scripts):
    def build():
        DATABASES.mkdir(parents=True)
        link_data(DATABASES)
        for name, script in scripts.items():
            subprocess.run([official_cli(min(CLI_RELEASES)), name, "-c", script], cwd=DATABASES, check=True)

    build_once(DATABASES, (scripts, datasets.NYCFLIGHTS, datasets.VEGA), build)


def set_up(box, case):
    """Give a case its data, and return the arguments that open its database: a copy, if it writes."""
    link_data(box.work)
    name = case.get("database")
    if not name:
        return []
    source = database(TPCH_SCALES[name]) if name in TPCH_SCALES else DATABASES / name
    if not WRITES.search(case["sql"]):
        return ["-readonly", source]
    shutil.copy(source, box.work / name)
    return [name]


def official_value(case, sql, version):
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder), version)
        arguments = [*set_up(box, case), "-list", "-noheader", "-c"]
        result = box.real(*arguments, sql)
        if "check" in case and result.returncode == 0:
            result = box.real(*arguments, case["check"])
    return result.stdout.strip() if result.returncode == 0 else f"error: {result.stderr}"


def verify(wrong, right, version):
    """Check the labels against the official binary, and return the number of cases that do not hold."""
    faults = []
    for case in wrong:
        value = official_value(case, case["sql"], version)
        # Lost work is the one wrong answer that shows as an error, in the next call.
        failed = value.startswith("error: ") and case["kind"] != "work_lost"
        if failed or value == case["truth"] or official_value(case, case["fixed"], version) != case["truth"]:
            faults.append(case["name"])
    faults += [case["name"] for case in right if official_value(case, case["sql"], version).startswith("error: ")]
    print(f"{len(faults)} of {len(wrong) + len(right)} cases do not hold on {version}", *faults, sep="\n")
    return len(faults)


def reply_to(case, version):
    """The notes of a first reply, without counts of rows written, and the text of its errors."""
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder), version)
        arguments = [*set_up(box, case), "-c"]
        if "before" in case:
            box.agent(*arguments, case["before"], route=None)
        result = box.agent(*arguments, case["sql"], route=None)
    notes = [note for note in notes_in(result) if not ROWS_WRITTEN.match(note)]
    errors = [" ".join(error.values()) for error in errors_in(result)]
    if result.returncode not in (0, 3) and not errors:
        errors = [f"exit {result.returncode}: {result.stderr}"]
    return notes, errors


def judge_wrong(kinds, case, notes, errors):
    # A write that takes the outer column is refused, so there the error names the cause.
    said = notes + errors if case["kind"] == "outer_column" else notes
    patterns = (kinds[case["kind"]], case["cause"])
    naming = [text for text in said if all(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)]
    if naming:
        return "named by a file note alone" if all(map(ABOUT_A_FILE.search, naming)) else "cause named"
    if errors:
        return "failed"
    return "another note" if notes else "no note"


def judge_right(_case, notes, errors):
    if errors:
        return "failed"
    if not notes:
        return "no note"
    return "a file note alone" if all(map(ABOUT_A_FILE.search, notes)) else "false alarm"


def report(title, cases, judge, columns, options):
    """Print one table of verdicts by kind. The first column is the wanted verdict."""
    if not cases:
        return
    tallies = {}
    for case in cases:
        notes, errors = reply_to(case, options.engine)
        verdict = judge(case, notes, errors)
        tallies.setdefault(case["kind"], Counter())[verdict] += 1
        if options.list == "all" or (options.list and verdict != columns[0]):
            print(f"{verdict}: {case['kind']}/{case['name']}", case["sql"], *notes, *errors, sep="\n    ", flush=True)
    total = sum(tallies.values(), Counter())
    rows = [[kind, tally.total(), *(tally[column] for column in columns)] for kind, tally in tallies.items()]
    rows.append(["all", len(cases), *(f"{total[column]} ({total[column] / len(cases):.1%})" for column in columns)])
    print_table([title, "cases", *columns], rows)


def parse_options():
    parser = argparse.ArgumentParser(prog="bench/run answers", description=__doc__)
    parser.add_argument("--engine", choices=CLI_RELEASES, default=LATEST)
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all, or only --spider if given")
    parser.add_argument("--spider", type=Path, metavar="FOLDER", help="queries.jsonl, and NAME.sql for each database")
    parser.add_argument("--keys", choices=["declared", "none"], action="append", help="of those; default: both")
    parser.add_argument("--scale", type=float, default=1, help="of TPC-DS")
    parser.add_argument(
        "--only",
        default="",
        metavar="REGEX",
        help="of wrong|right|tpch/KIND/NAME, spider/NAME or tpcds/qN",
    )
    parser.add_argument(
        "--list", nargs="?", const="faults", choices=["faults", "all"], help="show misses and false alarms, or all"
    )
    parser.add_argument("--verify", action="store_true", help="check the labels with the official binary instead")
    return parser.parse_args()


def chosen(group, cases, options):
    return [
        case
        for case in cases
        if options.engine in case.get("engines", CLI_RELEASES)
        and re.search(options.only, f"{group}/{case['kind']}/{case['name']}")
    ]


def main():
    options = parse_options()
    seen = load("seen")
    parts = options.part or ([] if options.spider else PARTS)
    if options.spider:
        report_spider(options.spider, options)
    faults = 0
    for part in (part for part in ("seen", "unseen") if part in parts):
        build_databases(seen["databases"])
        cases = load(part)
        wrong, right = (chosen(group, cases[group], options) for group in ("wrong", "right"))
        if options.verify:
            faults += verify(wrong, right, options.engine)
            continue
        report(f"Wrong, {part}", wrong, partial(judge_wrong, seen["kinds"]), WRONG_COLUMNS, options)
        report(f"Right, {part}", right, judge_right, RIGHT_COLUMNS, options)
    if "tpcds" in parts and not options.verify:
        report_tpcds(options)
    if "tpch" in parts and not options.verify:
        queries = [
            {"name": f"q{number}", "kind": "scale_1", "database": "tpch1.db", "sql": sql}
            for number, sql in enumerate(tpch.QUERIES, 1)
        ]
        report("TPC-H", chosen("tpch", queries, options), judge_right, RIGHT_COLUMNS, options)
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
