"""Write what each real database answers to its calls into recorded/, one line for each call."""

import json
import os
import sys
import tempfile
import time

from dialects.arguments import FOLDER, REFUSED, ROWS, calls, is_whole_query, plain
from dialects.databases import DATABASES


def answer(ask, call):
    """The rows of a query, or an expression's value in each row of the table."""
    if is_whole_query(call):
        return plain(list(ask(call)))
    try:
        return [plain(value) for (value,) in ask(f"SELECT {call} FROM t ORDER BY id")]
    except Exception as error:
        values = [value_in_row(ask, call, row) for row in range(ROWS)]
        if all(value in (REFUSED, None) for value in values):
            raise SystemExit(f"{call} has no value: {error}") from error
        return values


def value_in_row(ask, call, row):
    try:
        return plain(ask(f"SELECT {call} FROM t WHERE id = {row}")[0][0])
    except Exception:
        return REFUSED


def main():
    os.environ["TZ"] = "UTC"
    time.tzset()
    for dialect in sys.argv[1:] or DATABASES:
        with tempfile.TemporaryDirectory() as folder, DATABASES[dialect](folder) as (version, ask):
            answers = {"version": version} | {call: answer(ask, call) for call in calls()[dialect]}
        lines = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) + "\n" for each in answers.items())
        (FOLDER / "recorded" / f"{dialect}.jsonl").write_text("".join(lines))
        print(f"{dialect} {version}: {len(answers) - 1} calls", flush=True)


if __name__ == "__main__":
    main()
