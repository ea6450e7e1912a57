"""Compare what the sniffer decided with the lines of the file."""

from __future__ import annotations

import csv
import os
import re
from itertools import islice

from shim.advice.numbers import NOT_NUMBERS, Shape, cleaned, shape_of
from shim.render.cells import cell
from shim.sql import identifier, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.engine.database import Database
    from shim.engine.reach import FileRead

    Record = list[str]

FIRST_LOOK_ROWS = 200
SNIFFED_ROWS = 20_480  # as far as DuckDB looks
TAIL_BYTES = 4096
COUNTED_FILE_BYTES = 8 << 20
MOST_NAMES = 4
_TOTAL = r"(?i)((grand|sub) ?)?totals?:?|sum:?|summe|gesamt"
_OWN_TYPES = ("all_varchar", "columns", "types", "dtypes", "column_types", "auto_type_candidates")


class Sniffed:
    def __init__(self, delimiter: str, quote: str, skip: int, has_header: bool, columns: list[dict[str, str]]) -> None:
        self.delimiter = "\t" if delimiter == "\\t" else delimiter
        self.quote = quote if len(quote) == 1 and quote != "\0" else '"'
        self.skip = skip
        self.has_header = has_header
        self.names = [column["name"] for column in columns]
        self.text_columns = [at for at, column in enumerate(columns) if column["type"] == "VARCHAR"]

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        return csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote)


class Reader:
    """A file as the user's statement reads it. Through the engine: where that may not read it, neither may we."""

    def __init__(self, database: Database, file: FileRead) -> None:
        self._database = database
        self._arguments = literal(file.path) + file.options
        self.options = file.options.lower().split()  # what the user has set is not for us to doubt

    def sniff(self, *more: str) -> Sniffed | None:
        source = f"sniff_csv({', '.join([self._arguments, *more])})"
        rows = self._database.look_up(f"SELECT Delimiter, Quote, SkipRows, HasHeader, Columns FROM {source}")
        return Sniffed(*rows[0]) if rows else None

    def count(self) -> int | None:
        rows = self._database.look_up(f"SELECT count(*), count(COLUMNS(*)) FROM read_csv({self._arguments})")
        return rows[0][0] if rows else None

    def mend_for_ragged_lines(self, delimiter: str) -> str:
        """The fewest options with which the sniffer keeps every line and splits it, after "; use "."""
        delim = "delim=" + ("'\\t'" if delimiter == "\t" else literal(delimiter))
        for more in ([], [delim], ["skip=0"], [delim, "skip=0"]):
            sniffed = self.sniff(*more, "null_padding=true")
            if sniffed and not sniffed.skip and len(sniffed.names) > 1:
                return f"; use {', '.join([*more, 'null_padding=true'])}"
        return ""


def findings(path: str, reader: Reader) -> list[str]:
    sniffed, options = reader.sniff(), reader.options
    if sniffed is None or len(sniffed.delimiter) != 1 or "encoding" in options or path.endswith((".gz", ".zst")):
        return []
    try:
        with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
            records = sniffed.records(file)
            top = list(islice(records, sniffed.skip + FIRST_LOOK_ROWS))
            if layout := _layout_finding(top, sniffed, reader):
                return [layout]
            rows = [row for row in top[sniffed.skip + sniffed.has_header :] if row]
            if "ignore_errors" in options and os.path.getsize(path) <= COUNTED_FILE_BYTES:
                return _dropped_rows(len(rows) + sum(map(bool, records)), reader.count())
            if any(option in options for option in _OWN_TYPES):
                return []
            if _numeric_columns(rows[1:-1], sniffed.text_columns):
                rows += [row for row in islice(records, SNIFFED_ROWS) if row]
        return _value_findings(rows, _last_record(path, sniffed), sniffed)
    except (OSError, csv.Error):
        return []


def _layout_finding(top: list[Record], sniffed: Sniffed, reader: Reader) -> str:
    options = reader.options
    lines = [sniffed.delimiter.join(record) for record in top if record]
    if len(sniffed.names) == 1 and lines and not {"delim", "sep", "delimiter"} & set(options):
        for delimiter in sorted(",;\t|", key=lines[0].count, reverse=True):
            is_quoted = delimiter == sniffed.delimiter and all(len(record) <= 1 for record in top)
            if not is_quoted and delimiter in lines[0] and sum(delimiter in line for line in lines) * 2 > len(lines):
                return f"read as one column, since its lines differ in length{reader.mend_for_ragged_lines(delimiter)}"
    if "skip" in options:
        return ""

    skipped = [record for record in top[: sniffed.skip] if any(record) and not record[0].startswith(("#", "sep="))]
    if skipped:
        lost = f"its first {sniffed.skip} lines were skipped, starting {_shown(sniffed.delimiter.join(skipped[0]))}"
        if all(len(record) == 1 for record in skipped):
            return f"{lost}; if that is only a title, skip={sniffed.skip} says so"
        return (
            f"{lost}, since later lines have another number of fields{reader.mend_for_ragged_lines(sniffed.delimiter)}"
        )

    first = top[sniffed.skip] if sniffed.skip < len(top) else []
    if len(first) > 1 and first[0].strip() and sum(map(_is_filled, first)) * 2 <= len(first):
        for at, record in enumerate(top[sniffed.skip + 1 : sniffed.skip + 10], sniffed.skip + 1):
            if len(record) == len(first) and all(map(_is_filled, record)):
                is_header = all(shape_of(value) == Shape.TEXT for value in record)
                return f"{_shown(first[0])} looks like a title above the header; use skip={at}" if is_header else ""
    return ""


def _dropped_rows(in_file: int, kept: int | None) -> list[str]:
    if kept is None or kept >= in_file:
        return []
    return [
        f"ignore_errors drops up to {in_file - kept} of {in_file} rows; store_rejects=true lists them in reject_errors"
    ]


def _value_findings(rows: list[Record], last: Record, sniffed: Sniffed) -> list[str]:
    found = []
    label = next((at for at, value in enumerate(last) if value.strip()), None)
    if len(rows) > 2 and label is not None and len(last) == len(sniffed.names) and re.fullmatch(_TOTAL, last[label]):
        others = {row[label] for row in rows[:-1] if len(row) > label}
        if last[label] not in others and Shape.PLAIN in map(shape_of, last[label + 1 :]):
            test = f"{identifier(sniffed.names[label])} IS DISTINCT FROM {literal(last[label])}"
            found.append(f"its last row is a total, which sums would count again; leave it out with WHERE {test}")
            rows = [row for row in rows if row != last]

    if len(sniffed.names) > 2 and any(len(row) > 2 and not any(row) for row in rows):
        found.append(
            "it has rows of nothing but delimiters, which are counted; WHERE concat(*COLUMNS(*)) <> '' drops them"
        )

    columns = _numeric_columns(rows, sniffed.text_columns)
    after_units = [at for at in _numeric_columns(rows[1:], sniffed.text_columns) if at not in columns]
    if len(rows) > 2 and after_units and sniffed.has_header and Shape.PLAIN not in map(shape_of, rows[0]):
        names = ", ".join(map(literal, sniffed.names)) if len(sniffed.names) <= 2 * MOST_NAMES else "…"
        mend = f"skip={sniffed.skip + 2}, header=false, names=[{names}]"
        found.append(f"{_subject(after_units, sniffed)} read as text because of a row of units; use {mend}")
    elif columns and (finding := _number_finding(rows, columns, sniffed)):
        found.append(finding)
    return found


def _number_finding(rows: list[Record], columns: list[int], sniffed: Sniffed) -> str:
    examples: dict[Shape, dict[str, None]] = {}
    culprits = []
    for at in columns:
        odd = [(shape, value) for value in _values(rows, at) if (shape := shape_of(value)) != Shape.PLAIN]
        culprits += [at] * bool(odd)
        for shape, value in odd:
            examples.setdefault(shape, {})[value] = None
    if not examples:
        return ""

    mends = []
    if Shape.DECORATED in examples or Shape.SPACED in examples:  # no option of the reader does this
        mends.append(cleaned(identifier(sniffed.names[culprits[0]]), set(examples)) + "::DOUBLE")
    elif Shape.EUROPEAN in examples:
        mends.append("decimal_separator=',', thousands='.'")
    elif Shape.DECIMAL_COMMA in examples:
        mends.append("decimal_separator=','")
    elif grouped := examples.get(Shape.THOUSANDS):
        is_sure = sniffed.delimiter == "," or any("." in value or value.count(",") > 1 for value in grouped)
        mends.append("thousands=','" if is_sure else "thousands=',' or decimal_separator=',', whichever is meant")
    if absent := list(examples.get(Shape.ABSENT, ())):
        in_text = {value for at in sniffed.text_columns if at not in columns for value in _values(rows, at)}
        nulls = f"nullstr=[{', '.join(map(literal, [*absent, '']))}]"
        mends.append(nulls if in_text.isdisjoint(absent) else f"TRY_CAST, or {nulls}, which also empties text cells")
    shown = ", ".join(_shown(next(iter(values))) for values in examples.values())
    return f"{_subject(culprits, sniffed)} read as text because of values like {shown}; use {', '.join(mends)}"


def _numeric_columns(rows: list[Record], candidates: list[int]) -> list[int]:
    """Those columns that hold some number, and otherwise only marks for a missing one."""
    found = []
    for at in candidates:
        shapes = set()
        for value in _values(rows, at):
            shapes.add(shape_of(value))
            if shapes & NOT_NUMBERS:
                break
        if shapes - {Shape.ABSENT} and not shapes & NOT_NUMBERS:
            found.append(at)
    return found


def _values(rows: list[Record], at: int) -> Iterator[str]:
    return (row[at] for row in rows if at < len(row) and row[at].strip())


def _last_record(path: str, sniffed: Sniffed) -> Record:
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()
    return next((record for record in reversed(list(sniffed.records(lines[1:][-5:]))) if any(record)), [])


def _is_filled(value: str) -> bool:
    return bool(value.strip())


def _subject(columns: list[int], sniffed: Sniffed) -> str:
    names = [cell(sniffed.names[at], None, 40) for at in columns[:MOST_NAMES]]
    return ", ".join(names) + (f" and {len(columns) - MOST_NAMES} more" if len(columns) > MOST_NAMES else "")


def _shown(value: str) -> str:
    return literal("".join(filter(str.isprintable, value[:30]))) + "…" * (len(value) > 30)
