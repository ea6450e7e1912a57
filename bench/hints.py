"""How many first replies to a mistake hold the fix, and whether a hint's edit gives the value that was meant."""

import argparse
import csv
import io
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import failing_queries
from corpus import edited, holds_the_fix
from prepare import CLI_RELEASES, LATEST, official_cli
from sandbox import Sandbox, errors_in
from workbench import print_table

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

DATABASE = "data.duckdb"
OUTCOMES = ["right value", "wrong value", "still fails", "cannot be applied"]


class Workspace:
    """Runs each call on a fresh copy of the mistakes' database and files."""

    def __init__(self, folder, version, corpus):
        self.box = Sandbox(folder, version)
        for name, content in corpus["files"].items():
            self.box.write(name, content)
        self.box.run([official_cli(min(CLI_RELEASES)), DATABASE, "-c", corpus["setup"]]).check_returncode()
        self.pristine = shutil.copytree(self.box.work, folder / "pristine")

    def run(self, binary, *arguments, env=None):
        shutil.rmtree(self.box.work)
        shutil.copytree(self.pristine, self.box.work)
        return self.box.run([binary, DATABASE, *arguments], env=env)

    def first_reply(self, binary, mistake):
        # A conversation of its own, so that nothing is held back as already said.
        agent = {"CLAUDECODE": "1", "TMPDIR": tempfile.mkdtemp(dir=self.box.tmp)}
        return self.run(binary, "-c", mistake["sql"], env=agent)

    def value(self, sql):
        """What the official binary prints, or None if it fails."""
        result = self.run(self.box.official, "-csv", "-noheader", "-c", sql)
        return result.stdout.strip() if result.returncode == 0 else None


def plain(cell):
    """The same text for 2 and 2.0, and for a date and its midnight."""
    try:
        return f"{float(cell):.12g}"
    except ValueError:
        return re.sub(r" 00:00:00(\+00)?$", "", cell)


def rows_of(value):
    return sorted([plain(cell) for cell in row] for row in csv.reader(io.StringIO(value)))


def follow_hint(workspace, mistake, reply):
    """The outcome of the reply's edits and the edited SQL, or two Nones if it offers no edit."""
    hint = "; ".join(error.get("hint", "") for error in errors_in(reply))
    if not re.search(r"(^|; )use .* instead of ", hint):
        return None, None
    sql = edited(mistake["sql"], hint)
    if sql == mistake["sql"]:
        return "cannot be applied", None
    value = workspace.value(sql)
    if value is None:
        return "still fails", sql
    return "right value" if rows_of(value) == rows_of(mistake["truth"]) else "wrong value", sql


def holds(workspace, mistake):
    """Whether the official binary bears out a mistake's labels."""
    value = workspace.value(mistake["meant"])
    return (
        workspace.value(mistake["sql"]) is None
        and value is not None
        and rows_of(value) == rows_of(mistake["truth"])
        and not any(re.search(pattern, mistake["sql"], re.IGNORECASE) for pattern in mistake["fix"])
    )


def score(workspace, mistakes, listing):
    held = Counter()
    outcomes = Counter()
    for mistake in mistakes:
        reply = workspace.first_reply(workspace.box.shim, mistake)
        outcome, sql = follow_hint(workspace, mistake, reply)
        outcomes[outcome] += 1
        # An edit that gives the true value is a fix, even one that the patterns did not foresee.
        fixed = outcome == "right value" or (holds_the_fix(mistake, reply.stderr) and outcome != "wrong value")
        held["shim"] += fixed
        held[f"{LATEST} agent mode"] += holds_the_fix(
            mistake, workspace.first_reply(official_cli(LATEST), mistake).stderr
        )
        if listing == "all" or (listing and not (fixed and outcome in (None, "right value"))):
            title = f"{'holds' if fixed else 'lacks'} the fix: {mistake['name']}"
            edit = [f"{outcome}: {sql or mistake['sql']}"] if outcome else []
            print(title, mistake["sql"], *reply.stderr.splitlines()[1:], *edit, sep="\n    ", flush=True)
    rows = [[name, f"{count} of {len(mistakes)} ({count / len(mistakes):.0%})"] for name, count in held.items()]
    print_table(["mistakes", "first reply holds the fix"], rows)
    counts = [outcomes[outcome] for outcome in OUTCOMES]
    print_table(["hints with an edit", *OUTCOMES], [[sum(counts), *counts]])


def main():
    parser = argparse.ArgumentParser(prog="bench/run hints", description=__doc__)
    default = Path(__file__).with_name("mistakes.toml")
    parser.add_argument("path", nargs="?", type=Path, default=default, help="mistakes, or a folder of failing queries")
    parser.add_argument("--engine", choices=CLI_RELEASES, default=LATEST)
    parser.add_argument("--only", default="", metavar="REGEX", help="mistakes, or databases, whose name matches")
    parser.add_argument(
        "--list", nargs="?", const="faults", choices=["faults", "all"], help="show misses and bad edits, or all"
    )
    parser.add_argument("--verify", action="store_true", help="check the labels with the official binary instead")
    options = parser.parse_args()
    if options.path.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            box = Sandbox(Path(folder), options.engine)
            failing_queries.score(box, options.path.resolve(), options.only, options.list)
        return
    if not options.path.is_file():
        parser.error(f"no file {options.path}")
    corpus = tomllib.loads(options.path.read_text())
    mistakes = [mistake for mistake in corpus["mistake"] if re.search(options.only, mistake["name"])]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder), options.engine, corpus)
        if not options.verify:
            score(workspace, mistakes, options.list)
            return
        faults = [mistake["name"] for mistake in mistakes if not holds(workspace, mistake)]
    print(f"{len(faults)} of {len(mistakes)} mistakes do not hold on {options.engine}", *faults, sep="\n")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
