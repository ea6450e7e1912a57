"""The table `t` that every database is asked about, and the calls that are put to each."""

import json
import random
import re
import tomllib
from itertools import product
from pathlib import Path

FOLDER = Path(__file__).parent
ROWS = 36
REFUSED = "refused"  # in the place of a value, for a row on which the call is an error

_DAYS = ["2025-01-31", "2025-02-28", "2024-02-29", "2025-03-31", "2025-04-30", "2024-12-30", "2021-01-03", "1969-07-20"]
_MOMENTS = [
    *("2025-01-31 00:00:00", "2025-02-28 00:00:00", "2024-02-29 13:04:05", "2025-02-28 13:04:05"),
    *("2025-03-05 09:07:00.750", "2024-12-31 23:59:59", "2025-07-01 12:00:00", "1969-12-31 22:30:00.500"),
    *("2025-03-09 02:30:00", "2025-11-02 01:30:00"),  # New York's clocks skip the first, and repeat the second
]
_LISTS = [[3, 1], [1, 2, 2], [], [2, None], [7], [None]]
# Each column, with its type and its values. NULL is added to all.
COLUMNS = {
    "i": ("integer", [7, -7, 0, 1, 2, 12, 1234567]),
    "k": ("integer", [2, -2, 1, 3, 0, 13, -1]),
    "secs": ("integer", [0, 86399, 1709211845, 1735689600]),
    "num": ("decimal", ["2.5", "-2.5", "0.125", "7.5", "3.5", "-0.004", "1234567.895", "0", "100"]),
    "dbl": ("double", ["2.5", "-2.5", "0.125", "7.5", "3.5", "2.675", "1234567.891", "0"]),
    "yes": ("boolean", [True, False]),
    "s": ("text", ["abc", "ABC", "jean-luc o'neil", "a,b,,c", "", " a b ", "Élan vital", "x1y 2z", "b"]),
    "needle": ("text", ["b", "B", "", "a", "e", ","]),
    "re": ("text", ["abc", "^a", "[A-Z]+", "b.", "x*"]),
    "digits": ("text", ["12", "-3", "0", "007"]),
    "iso": ("text", ["2024-02-29", "2025-01-31", "1969-07-20"]),
    "dmy": ("text", ["05/03/2024", "31/12/1999", "1/2/2025"]),
    "dmyy": ("text", ["05/03/69", "05/03/68", "05/03/70", "31/12/24"]),
    "stamp": ("text", ["2024-02-29 13:04:05", "2025-01-01 00:00:00"]),
    "d": ("date", _DAYS),
    "d2": ("date", _DAYS),
    "ts": ("timestamp", _MOMENTS),
    "ts2": ("timestamp", _MOMENTS),
    "tz": ("timestamptz", _MOMENTS),
    "clock": ("time", ["01:00:00", "23:59:59.5", "00:00:00"]),
    "j": ("json", ['{"a":[10,20],"b":"x"}', '{"a":{"1":"one","b":2}}', '{"a":null,"b":1.5}', "[1,2]", '"x"', "{}"]),
    "l": ("list", _LISTS),
    "l2": ("list", _LISTS),
}


def rows():
    """Every value stands in some row, beside seeded others. The first rows pair each date with the next."""
    columns = []
    for name, (_, values) in COLUMNS.items():
        chance = random.Random(name)
        column = values[1:] if name.endswith("2") else values[:]
        while len(column) < ROWS:
            column += chance.sample([*values, None], len(values) + 1)
        columns.append(column[:ROWS])
    return list(zip(*columns, strict=False))


def table(types, as_list=json.dumps):
    """A query for the rows of `t`. `types` has a form for each type that the database has, with `{}` for a string."""

    def written(kind, value):
        if value is None:
            return types[kind].format("NULL")
        if kind == "list":
            return types[kind].format(as_list(value).replace("null", "NULL"))
        text = str(int(value) if kind == "boolean" else value)
        return types[kind].format(text if kind == "boolean" else "'" + text.replace("'", "''") + "'")

    selects = []
    for number, row in enumerate(rows()):
        cells = zip(COLUMNS.items(), row, strict=True)
        items = [f"{written(kind, value)} AS {name}" for (name, (kind, _)), value in cells if kind in types]
        selects.append(f"SELECT {number} AS id, {', '.join(items)}")
    return " UNION ALL ".join(selects)


def expand(call):
    """`f(<a|b>)` stands for `f(a)` and `f(b)`."""
    parts = re.split(r"<([^<>]*\|[^<>]*)>", call)
    choices = [part.split("|") if at % 2 else [part] for at, part in enumerate(parts)]
    return ["".join(chosen) for chosen in product(*choices)]


def calls():
    """By dialect and call: the rows on which our edit may differ, or None where we must offer no edit."""
    found = {}
    for dialect, lists in tomllib.loads((FOLDER / "calls.toml").read_text()).items():
        listed = dict.fromkeys(lists["same"], "") | lists.get("differs", {}) | dict.fromkeys(lists.get("no_edit", []))
        found[dialect] = {each: rows for call, rows in listed.items() for each in expand(call)}
    return found


def is_whole_query(call):
    return call.startswith("SELECT")


def plain(value):
    """One form for the same value from any database: `2.0` is `2`, true is 1, and a date is its midnight."""
    if isinstance(value, str) and value[:1] in ("[", "{"):
        try:
            value = json.loads(value)
        except ValueError:
            return value
    if value is None:
        return None
    if isinstance(value, dict):
        return {key: plain(item) for key, item in sorted(value.items())}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not isinstance(value, str) and hasattr(value, "__float__"):
        return str(int(value)) if float(value).is_integer() else f"{float(value):.10g}"
    text = str(value)
    if time := re.fullmatch(r"(\d{4}-\d\d-\d\d |)(\d?\d:\d\d:\d\d)(\.\d+)?(\+00(:00)?)?", text):
        fraction = (time[3] or "").rstrip("0").rstrip(".")
        return f"{time[1]}{time[2].zfill(8)}{fraction}".removesuffix(" 00:00:00")
    return text
