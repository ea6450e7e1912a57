"""Seeded tables, saved in the ways that people and programs save them. Each sample knows its true rows.

Whether DuckDB misreads a sample is not written here: the official binary's rows say so.
"""

import csv
import gzip
import io
import json
import random
import re
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

PAST_THE_SAMPLE = 21_000  # rows
PEOPLE = ["Ann Lee", "José Núñez", "Zoë Müller", "Bo", "O'Neil", "Chen Wei", "René Lefèvre", "Di Okafor", "Eve"]
TOWNS = ["Leeds", "Köln", "Málaga", "New York", "Porto", "Oslo", "São Paulo"]
REMARKS = ["ok", "late, again", 'a 27" screen', "see #4", "two\nlines", "paid; thanks", None]


class Sample(NamedTuple):
    files: dict  # bytes, by name
    source: str  # as it stands after FROM
    rows: list  # of dicts


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def table(rng, count=None, *, remarks=False):
    """It always has an `id`, a `name`, a `day`, a `qty` and an `amount`."""
    first = rng.randint(1, 900)
    makers = {
        "name": lambda: rng.choice(PEOPLE),
        "day": lambda: str(date(2023, 1, 1) + timedelta(rng.randrange(700))),
        "qty": lambda: rng.randint(0, 60),
        "amount": lambda: rng.randint(100, 900_000) / 100,
    }
    optional = {
        "town": lambda: rng.choice(TOWNS),
        "zip": lambda: f"0{rng.randint(1000, 9999)}",
        "sku": lambda: f"{rng.choice('ABK')}-{rng.randint(100, 999)}",
        "score": lambda: rng.choice([None, -3, 7, 120]),
    }
    makers |= dict(rng.sample(sorted(optional.items()), rng.randint(0, 3)))
    makers |= {"remark": lambda: rng.choice(REMARKS)} if remarks else {}
    names = rng.sample(sorted(makers), len(makers))
    count = count or rng.choice([8, 25, 140, 900])
    return [{"id": first + at} | {name: makers[name]() for name in names} for at in range(count)]


def lines_of(rows, *, header=True, **dialect):
    def line(cells):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n", **dialect).writerow(cells)
        return text.getvalue()[:-1]

    return [line(rows[0])] * header + [line(row.values()) for row in rows]


def saved(lines, rows, name="t.csv", options="", end="\n", encoding="utf-8"):
    content = "".join(line + end for line in lines).encode(encoding)
    reader = "read_json" if ".json" in name else "read_csv"
    source = f"{reader}('{name}', {options})" if options else f"'{name}'"
    return Sample({name: gzip.compress(content) if name.endswith(".gz") else content}, source, rows)


def as_csv(rows, written=None, **options):
    return saved(lines_of(written or rows), rows, **options)


def as_json_lines(rows, **options):
    return saved([json.dumps(row) for row in rows], rows, **{"name": "t.jsonl"} | options)


def changed(rows, column, change):
    return [row | {column: change(row[column])} for row in rows]


def with_cell(rows, at, **cells):
    return [row | cells if number == at else row for number, row in enumerate(rows)]


def dated(rows, form, column="day"):
    return changed(rows, column, lambda day: date.fromisoformat(day).strftime(form))


def early_days(rng, rows):
    return changed(rows, "day", lambda _: str(date(2024, rng.randint(1, 12), rng.randint(1, 12))))


def long_table(rng):
    """With the place of a row that DuckDB's sample does not reach."""
    return table(rng, PAST_THE_SAMPLE + 300), PAST_THE_SAMPLE + rng.randrange(300)


def unnamed(rows):
    return [{f"column{at}": value for at, value in enumerate(row.values())} for row in rows]


def inserted(rng, lines, *more):
    at = rng.randint(2, len(lines) - 1)
    return [*lines[:at], *more, *lines[at:]]


def commas(rows):
    return "," * (len(rows[0]) - 1)


WAYS = {}


def way(make):
    WAYS[make.__name__] = make
    return make


# Ways that DuckDB mostly reads rightly.


@way
def plain(rng):
    return as_csv(table(rng, remarks=True), name=rng.choice(["t.csv", "t.csv.gz"]))


@way
def long(rng):
    return as_csv(table(rng, PAST_THE_SAMPLE + 300, remarks=rng.random() < 0.5))


@way
def other_dialect(rng):
    rows, quoting = table(rng, remarks=True), rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
    return saved(lines_of(rows, delimiter=rng.choice(";\t|"), quoting=quoting), rows)


@way
def windows(rng):
    return as_csv(table(rng), end="\r\n", encoding="utf-8-sig")


@way
def blank_lines(rng):
    rows = table(rng)
    return saved(["", *inserted(rng, lines_of(rows), ""), "", ""], rows)


@way
def title(rng):
    rows = table(rng)
    above = [
        ["Sales report"],
        ["Sales report", "Region: north, 2024"],
        ["Exported,2024-05-01", "Rows,40", ""],
        ["sep=,"],
    ]
    return saved(rng.choice(above) + lines_of(rows), rows)


@way
def comments(rng):
    rows = table(rng)
    return saved(["# written by a logger", *inserted(rng, lines_of(rows), "# restarted")], rows)


@way
def namibia(rng):
    return as_csv([row | {"country": rng.choice(["NA", "PT", "ZA"])} for row in table(rng)])


@way
def codes(rng):
    values = rng.choice([["XL", "32", "34", "S"], ["1.2.3", "10.0.1", "2.11.0rc1"], ["10.0.0.1", "192.168.100.101"]])
    return as_csv([row | {"code": values[at % len(values)]} for at, row in enumerate(table(rng))])


@way
def company_called_total(rng):
    rows = table(rng)
    return as_csv(with_cell(rows, len(rows) - 1, name="Total"))


@way
def one_column(rng):
    values = rng.choice([["Li, Jr.", "Ng, Sr.", "Bo"], ["good value", "slow, but fine", "would buy again"]])
    return as_csv([{"text": rng.choice(values)} for _ in range(12)])


@way
def no_header(rng):
    rows = table(rng)
    return saved(lines_of(rows, header=False), unnamed(rows))


@way
def settled_dates(rng):
    rows = with_cell(table(rng), 3, day="2024-03-25")
    return as_csv(rows, dated(rows, rng.choice(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d"])))


@way
def json_records(rng):
    rows = [row | {"tags": [row["qty"], 2], "at": {"x": row["amount"]}} for row in table(rng, remarks=True)]
    return rng.choice([as_json_lines(rows), saved([json.dumps(rows, indent=1)], rows, "t.json")])


@way
def long_json(rng):
    return as_json_lines([row | {"at": {"x": row["qty"]}} for row in long_table(rng)[0]])


@way
def files_alike(rng):
    rows = table(rng, 60, remarks=True)
    files = {f"t{at}.csv": as_csv(rows[at * 3 : at * 3 + 3]).files["t.csv"] for at in range(20)}
    return Sample(files, "'t*.csv'", rows)


# Ways that it mostly misreads.


@way
def late_fraction(rng):
    rows, late = long_table(rng)
    return as_csv(with_cell(rows, late, qty=rng.choice([0.4, 12.5])), name=rng.choice(["t.csv", "t.csv.gz"]))


@way
def late_zero(rng):
    rows, late = long_table(rng)
    return as_csv(
        with_cell(
            [row | {"post": str(10_000 + row["id"])} for row in rows], late, post=rng.choice(["02134", "+4915100"])
        )
    )


@way
def late_time(rng):
    rows, late = long_table(rng)
    written = with_cell(rows, late, day="2024-02-03 10:30:00")
    return as_csv(changed(written, "day", lambda day: f"{day} 00:00:00"[:19]), written)


@way
def late_quotes(rng):
    rows, late = long_table(rng)
    return as_csv(with_cell(rows, late, name=rng.choice(['Ann "Al" Lee', "Lee, Ann"])))


@way
def late_text(rng):
    rows, late = long_table(rng)
    return as_csv(with_cell(changed(rows, "id", str), late, id="X17"))


@way
def long_numbers(rng):
    rows = [row | {"card": str(rng.randint(10**20, 10**21))} for row in table(rng)]
    return as_csv(rows)


@way
def missing_marks(rng):
    rows, at = rng.choice([(table(rng), 5), long_table(rng)])
    return as_csv(
        with_cell(rows, at, amount=None), with_cell(rows, at, amount=rng.choice(["NA", "N/A", "-", "null", " "]))
    )


@way
def missing_marks_and_namibia(rng):
    rows = [row | {"country": ["PT", "NA", "ZA"][at % 3]} for at, row in enumerate(table(rng))]
    return as_csv(with_cell(rows, 4, qty=None), with_cell(rows, 4, qty="NA"))


@way
def written_by_r(rng):
    rows = with_cell(with_cell(table(rng), 0, qty=None), 1, amount=None)
    rows = [{"column0": at} | {name: row[name] for name in ("name", "qty", "amount")} for at, row in enumerate(rows, 1)]
    lines = [f'"{row["column0"]}","{row["name"]}",{row["qty"]},{row["amount"]}'.replace("None", "NA") for row in rows]
    return saved(['"","name","qty","amount"', *lines], rows)


@way
def longer_line_above(rng):
    rows = table(rng)
    return saved(["logger" + ",x" * (len(rows[0]) + 1), *lines_of(rows)], rows)


@way
def decimal_commas(rng):
    rows, form = table(rng), rng.choice(["{:.2f}", "{:,.2f}"])
    written = changed(rows, "amount", lambda amount: form.format(amount).translate(str.maketrans(",.", ".,")))
    return saved(lines_of(written, delimiter=";"), rows)


@way
def thousands(rng):
    rows = table(rng)
    return as_csv(rows, changed(rows, "amount", "{:,.2f}".format))


@way
def negatives(rng):
    rows = [row | {"amount": -row["amount"]} if at % 3 == 1 else row for at, row in enumerate(table(rng))]
    form = rng.choice(["({:,.2f})", "−{:,.2f}", "{:,.2f}-"])
    return as_csv(rows, changed(rows, "amount", lambda each: (form if each < 0 else "{:,.2f}").format(abs(each))))


@way
def month_first(rng):
    rows = early_days(rng, table(rng))
    return as_csv(rows, dated(rows, "%m/%d/%Y"))


@way
def month_first_by_a_neighbour(rng):
    rows = [row | {"paid": "2024-12-27"} for row in early_days(rng, table(rng))]
    return as_csv(rows, dated(dated(rows, "%m/%d/%Y"), "%m/%d/%Y", "paid"))


@way
def short_years(rng):
    rows = with_cell(table(rng), 3, day="2024-03-25")
    return as_csv(rows, dated(rows, rng.choice(["%d/%m/%y", "%d-%m-%y", "%m/%d/%y"])))


@way
def padded_title(rng):
    rows = table(rng)
    return saved(["Sales report" + commas(rows), *[commas(rows)] * rng.randint(0, 1), *lines_of(rows)], rows)


@way
def units(rng):
    rows = table(rng)
    return as_csv(rows, [dict.fromkeys(rows[0], "") | {"qty": "pcs", "amount": "EUR"}, *rows])


@way
def total(rng):
    rows = table(rng)
    sums = {"qty": sum(row["qty"] for row in rows), "amount": round(sum(row["amount"] for row in rows), 2)}
    return as_csv(rows, [*rows, dict.fromkeys(rows[0], "") | {rng.choice(["id", "name"]): "Total"} | sums])


@way
def header_again(rng):
    rows = table(rng)
    return saved(inserted(rng, lines_of(rows), lines_of(rows)[0]), rows)


@way
def empty_rows(rng):
    rows = table(rng)
    return saved([*lines_of(rows), commas(rows), commas(rows)], rows)


@way
def text_around(rng):
    rows = table(rng)
    above, below = rng.choice([(["```csv"], ["```"]), (["Sales", ""], ["Source: the ledger"]), ([], ["(8 rows)"])])
    return saved(above + lines_of(rows) + below, rows)


@way
def padded_title_and_footnotes(rng):
    rows = table(rng)
    below = ["", "Amounts are in euros.", "Source: the ledger"][rng.randint(0, 2) :]
    return saved(["Sales" + commas(rows), *lines_of(rows), *(note + commas(rows) for note in below)], rows)


@way
def signed_decimal_commas(rng):
    rows = [row | {"amount": rng.choice([1, -1]) * row["amount"]} for row in table(rng)]
    return saved(lines_of(changed(rows, "amount", lambda each: f"{each:+.2f}".replace(".", ",")), delimiter=";"), rows)


@way
def short_lines(rng):
    rows = [row | {"memo": "paid" if at % 5 else None} for at, row in enumerate(table(rng), 1)]
    return saved([line.removesuffix(",") for line in lines_of(rows)], rows)


@way
def column_added(rng):
    rows = [row | {"last": row["qty"]} for row in table(rng)]
    at = rng.randint(3, len(rows))
    lines = [line + ",7" * (number >= at) for number, line in enumerate(lines_of(rows))]
    return saved(
        lines, [row | {f"column{len(row)}": 7 if number >= at else None} for number, row in enumerate(rows, 1)]
    )


@way
def inch_marks(rng):
    rows = with_cell(with_cell(table(rng), 2, name='"Big Al'), 5, name='Screen 27"')
    return saved(
        [
            ",".join("" if value is None else str(value) for value in row.values())
            for row in [{name: name for name in rows[0]}, *rows]
        ],
        rows,
    )


@way
def hashes(rng):
    rows = [{"colour": f"#{rng.randrange(1 << 24):06x}", "name": rng.choice(PEOPLE)} for _ in range(9)]
    rows += [{"colour": "none", "name": "Eve"}]
    return saved(["# a palette", *inserted(rng, lines_of(rows), "# second set")], rows)


@way
def other_encoding(rng):
    rows = with_cell(table(rng), 1, name="José")
    return as_csv(rows, encoding=rng.choice(["latin-1", "utf-16", "utf-16-le"]))


@way
def errors_ignored(rng):
    return as_csv(with_cell(table(rng), 1, name="José"), encoding="latin-1", options="ignore_errors=true")


@way
def both_line_ends(rng):
    rows = table(rng)
    return saved([line + "\r" * (at > 3) for at, line in enumerate(lines_of(rows))], rows)


@way
def json_late_fraction(rng):
    rows, late = long_table(rng)
    rows = [row | {"items": [{"n": row["qty"]}]} for row in rows]
    return as_json_lines(with_cell(rows, late, **rng.choice([{"qty": 0.4}, {"items": [{"n": 1}, {"n": 2.5}]}])))


@way
def json_late_number_among_truths(rng):
    rows, late = long_table(rng)
    return as_json_lines(with_cell([row | {"paid": row["qty"] > 9} for row in rows], late, paid=7))


@way
def json_late_key(rng):
    rows, late = long_table(rng)
    return as_json_lines(with_cell(rows, late, tip=3))


@way
def json_null_at_first(rng):
    rows, late = long_table(rng)
    return as_json_lines(with_cell([row | {"tip": None} for row in rows], late, tip=rng.choice([3, "cash"])))


@way
def empty_at_first(rng):
    rows, late = long_table(rng)
    return as_csv(with_cell([row | {"tip": None} for row in rows], late, tip=2.5))


@way
def json_in_a_fence(rng):
    rows = table(rng)
    return saved(["```json", *map(json.dumps, rows), "```"], rows, "t.jsonl")


@way
def json_after_a_mark(rng):
    rows = table(rng)
    return saved([json.dumps(rows)], rows, "t.json", encoding="utf-8-sig")


@way
def later_file_differs(rng):
    save, name = rng.choice([(as_csv, "t.csv"), (as_json_lines, "t.jsonl")])
    rows, change = table(rng, 120), rng.choice([{"tip": 3}, {"qty": 0.5}])
    rows[-3:] = [row | change for row in rows[-3:]]
    files = {f"{at:02}{name}": save(rows[at * 3 : at * 3 + 3]).files[name] for at in range(40)}
    return Sample(files, f"'*{name}'", rows)


@way
def name_like_a_pattern(rng):
    rows = table(rng)
    return Sample(as_csv(rows, name="[ab].csv").files | as_csv(table(rng), name="a.csv").files, "'[ab].csv'", rows)


def sample(name, seed):
    return WAYS[name](random.Random(f"{name} {seed}"))


def comparable(rows):
    """Rows in any order, without their NULLs. A long number is the same as its digits."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(each) for key, each in value.items() if each is not None}
        if isinstance(value, list):
            return list(map(plain, value))
        if isinstance(value, int) and not isinstance(value, bool):
            return float(value) if abs(value) < 2**53 else str(value)
        return value

    return sorted(json.dumps(plain(row), sort_keys=True) for row in rows)


def advised_source(message):
    """What a note or a hint ends with; None if it advises no call."""
    found = re.search(r"(?:^|[;,] )use (\(?(?:read_|FROM |SELECT ).*)$", message)
    return found[1].partition(" instead of ")[0] if found else None
