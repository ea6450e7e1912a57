"""Tokens that an agent reads in a conversation, and the share of its mistakes whose first reply holds the fix."""

import argparse
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import bpe_openai
import corpus
import tpch
import workbench
from prepare import LATEST, official_cli
from sandbox import Sandbox, write_launcher

ENCODING = bpe_openai.get_encoding("o200k_base")
CONVERSATION = {
    ".tables": [".tables"],
    "DESCRIBE, 8 tables": [f"DESCRIBE {table}" for table in tpch.TABLES],
    "LIMIT 5, 8 tables": [f"FROM {table} LIMIT 5" for table in tpch.TABLES],
    "2 SUMMARIZEs": ["SUMMARIZE orders", "SUMMARIZE lineitem"],
    "7 mistakes": [
        "SELECT o_orderkey, revenue FROM orders LIMIT 5",
        'SELECT count(*) FROM orders WHERE o_orderstatus = "F"',
        "SELECT to_char(o_orderdate, 'YYYY-MM') AS month, count(*) FROM orders GROUP BY 1",
        "SELECT count(*) FROM line_items",
        "SELECT o_orderpriority + 1 FROM orders LIMIT 5",
        "SELECT date_diff(l_receiptdate, l_shipdate) FROM lineitem LIMIT 5",
        "SELECT TOP 5 c_name FROM customer ORDER BY c_acctbal DESC",
    ],
    "2 plans": [f"EXPLAIN {tpch.QUERIES[2]}", f"EXPLAIN ANALYZE {tpch.QUERIES[4]}"],
    "22 queries": tpch.QUERIES,
}


def tokens(text):
    return len(ENCODING.encode(text))


def conversation(binary, database):
    """Tokens of stdout and stderr for each part. One call a statement, all in one agent conversation."""
    with tempfile.TemporaryDirectory() as home:
        env = workbench.environment(home, CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="benchmark")
        env["PATH"] = f"{official_cli(LATEST).parent}:{env['PATH']}"

        def read(text):
            command = [binary, "-readonly", database, "-c", text]
            done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            # How many lines of progress come depends on the machine and its load.
            return tokens(done.stdout) + tokens(re.sub(r"(?m)^progress: .*\n", "", done.stderr))

        return [sum(map(read, texts)) for texts in CONVERSATION.values()]


def first_replies(binary):
    with tempfile.TemporaryDirectory() as folder:
        box, pristine = Sandbox(Path(folder), LATEST), Path(folder, "pristine")
        corpus.set_up(box)
        box.work.rename(pristine)
        for mistake in corpus.MISTAKES:
            shutil.rmtree(box.work, ignore_errors=True)
            shutil.copytree(pristine, box.work)
            yield box.run([binary, *corpus.arguments_of(mistake)], env={"CLAUDECODE": "1"}).stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="also print the shim's replies that lack the fix")
    parser.add_argument("--scale", type=float, default=1, help="of the TPC-H data")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shim = Path(folder, "duckdb")
        write_launcher(shim, LATEST)
        measure({"shim": shim, f"{LATEST} agent mode": official_cli(LATEST)}, options)


def measure(binaries, options):
    boxes = {"1.5.6 boxes": official_cli("1.5.6")}
    counts = [conversation(binary, workbench.database(options.scale)) for binary in (binaries | boxes).values()]
    totals = [sum(each) for each in counts]
    rows = [*zip(CONVERSATION, *counts, strict=True), ("total", *totals)]
    rows.append(("shim's ratio to it", *(f"{totals[0] / total:.3f}" for total in totals)))
    workbench.print_table(["tokens", *binaries, *boxes], rows)

    rows = []
    for name, binary in binaries.items():
        replies = list(zip(corpus.MISTAKES, first_replies(binary), strict=True))
        misses = [(mistake, reply) for mistake, reply in replies if not corpus.holds_the_fix(mistake, reply)]
        held = len(replies) - len(misses)
        errors = [line for _, reply in replies for line in reply.splitlines() if line.startswith("{")]
        rows.append([name, f"{held} of {len(replies)} ({held / len(replies):.0%})", max(map(tokens, errors))])
        for mistake, reply in misses if options.misses and name == "shim" else []:
            print(mistake["name"], corpus.arguments_of(mistake), *reply.splitlines()[1:], sep="\n  ")
    workbench.print_table(["mistakes", "first reply holds the fix", "tokens of the longest error"], rows)


if __name__ == "__main__":
    main()
