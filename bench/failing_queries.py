"""Follow the hints for real queries that were written for SQLite and fail in DuckDB, as far as the gold answer.

The folder holds NAME.sql, which makes each database, and queries.jsonl, whose lines have `db`, `sql`, `gold` and
`kind`. Those of the kind `fails` are used.
"""

import json
import re
import sqlite3
from collections import Counter

from corpus import edited
from sandbox import commands, errors_in
from workbench import print_table

MOST_TURNS = 3
SAME, OTHER, FAILS, FACT, SILENT = OUTCOMES = ["same rows", "other rows", "still fails", "only a fact", "no hint"]


def plain_rows(rows):
    def plain(cell):
        try:
            return f"{float(cell):.6g}"
        except (TypeError, ValueError):
            return re.sub(r" 00:00:00$", "", str(cell))

    return sorted([plain(cell) for cell in row] for row in rows)


class Database:
    """The same tables in SQLite and in DuckDB."""

    def __init__(self, box, script):
        self.box, self.path = box, f"{script.stem}.duckdb"
        self.home = sqlite3.connect(":memory:")
        # DuckDB's dumps write a line break with these two.
        self.home.create_function("chr", 1, chr)
        self.home.create_function("concat", -1, lambda *parts: "".join(map(str, parts)))
        self.home.executescript(script.read_text())
        box.real(self.path, "-f", script).check_returncode()

    def rows_at_home(self, sql):
        try:
            return plain_rows(self.home.execute(sql))
        except sqlite3.Error:
            return None

    def rows(self, sql):
        result = self.box.real("-readonly", self.path, "-jsonlines", "-c", sql)
        lines = (json.loads(line, object_pairs_hook=list) for line in result.stdout.splitlines() if line)
        return None if result.returncode else plain_rows([cell for _, cell in line] for line in lines)

    def errors(self, texts):
        """Ours for each of these statements, which all fail."""
        errors = errors_in(self.box.agent("-readonly", self.path, *commands(".bail off", *texts)))
        assert len(errors) == len(texts)
        return errors

    def could_give(self, sql, rows):
        """Whether SQLite gives these rows, or might: it picks any of the rows that tie at a LIMIT."""
        if rows == self.rows_at_home(sql):
            return True
        cut = re.fullmatch(r"(?is)select\s+(.*order by\s+(.+?)(?:\s+(?:asc|desc))?)\s+limit\s+1\s*;?", sql.strip())
        if not cut:
            return False
        aliased = re.search(rf"(?i)(\w+\([^()]*\))\s+as\s+{re.escape(cut[2])}\b", sql)
        try:
            ranked = self.home.execute(f"SELECT {aliased[1] if aliased else cut[2]}, {cut[1]}").fetchall()
        except sqlite3.Error:
            return False
        return any(row[0] == ranked[0][0] and plain_rows([row[1:]]) == rows for row in ranked)


def follow(database, sql, error):
    """The outcome, the hints of each turn, and the rows at the end."""
    hints, text = [], sql
    while len(hints) < MOST_TURNS:
        hints.append(error.get("hint", ""))
        text, before = edited(text, hints[-1]), text
        if text == before:
            return FAILS if len(hints) > 1 else FACT if hints[0] else SILENT, hints, None
        if (rows := database.rows(text)) is not None:
            return SAME if database.could_give(sql, rows) else OTHER, hints, rows
        (error,) = database.errors([text])
    return FAILS, hints, None


def score(box, folder, only, listing):
    queries = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    queries = [query for query in queries if query["kind"] == "fails" and re.search(only, query["db"])]
    outcomes = {group: Counter() for group in ("right in SQLite", "wrong in SQLite", "fail in SQLite")}
    reached = Counter()
    for name in sorted({query["db"] for query in queries}):
        database = Database(box, folder / f"{name}.sql")
        own = [query for query in queries if query["db"] == name and database.rows(query["sql"]) is None]
        for query, error in zip(own, database.errors([query["sql"] for query in own]), strict=True):
            at_home, gold = database.rows_at_home(query["sql"]), database.rows_at_home(query["gold"])
            group = f"{'fail' if at_home is None else 'right' if at_home == gold else 'wrong'} in SQLite"
            outcome, hints, rows = follow(database, query["sql"], error)
            if at_home is None and rows is not None:  # the gold answer is then the only one to compare with
                outcome = SAME if database.could_give(query["gold"], rows) else OTHER
            outcomes[group][outcome] += 1
            if group == "right in SQLite" and outcome == SAME:
                reached.update(["in all", *(["at once"] if len(hints) == 1 else [])])
            if listing == "all" or (listing and (outcome != SAME or len(hints) > 1)):
                said = error["exception_message"].partition("\n")[0]
                print(f"{outcome}, {group}: {name}", query["sql"], said, *hints, sep="\n    ", flush=True)
    rows = [[group, counts.total(), *(counts[each] for each in OUTCOMES)] for group, counts in outcomes.items()]
    print_table(["queries", "all", *OUTCOMES], rows)
    right = outcomes["right in SQLite"].total() or 1
    shares = [f"{reached[when]} ({reached[when] / right:.1%})" for when in ("at once", "in all")]
    print_table(["right in SQLite", "gold after one reply", f"within {MOST_TURNS}"], [[right, *shares]])
