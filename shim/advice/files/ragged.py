"""Lines that do not fit a CSV file's header: what is wrong with them, and which options may read them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.files.misread import Misread
from shim.data.files.csv_table import EXTRA
from shim.data.files.csv_text import delimiter_text, numbered, record_of
from shim.data.files.read import ReadFix, list_of
from shim.data.files.records import (
    EMPTY,
    TEXT,
    fits,
    has_types,
    is_footnote,
    is_header,
    is_names,
    is_remark,
    is_typed,
    kind_of,
    kinds_in,
)
from shim.data.files.table import VALUE
from shim.sql.tokens import literal
from shim.values.showing import counted

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.csv_text import CsvText
    from shim.data.files.records import Record
    from shim.data.files.sniffing import Dialect

MOST_ODD_LINES = 200
MOST_EXTRA_FIELDS = 20


def aggregates(table: CsvTable) -> list[str]:
    return [f"count({EXTRA})", "count(*)"]


def misreads(table: CsvTable) -> Iterator[Misread]:
    """A line with a field too many that the engine lets pass: an empty one, or with `strict_mode=false` any."""
    longer, rows = map(table.answer, aggregates(table))
    if not longer or table.read.ignores_errors:
        return
    last = table.columns[-1]
    tests = [f"{EXTRA} <> ''"] if table.read.is_off("strict_mode") else []
    # No value has slipped where most lines end in a delimiter, or where the last column is never empty.
    if longer * 2 <= rows and table.has(last, f"{VALUE} = '' AND {EXTRA} IS NULL"):
        tests.append(f"({EXTRA} = '' AND {last.text} <> '')")
    if tests and (place := table.place_where(" OR ".join(tests))):
        said = f"{place} has more than {len(table.columns)} fields, so its values may be in the wrong columns"
        yield Misread("ragged-lines", said)


class Diagnosis(NamedTuple):
    cause: str  # empty if every line fits
    fixes: tuple[ReadFix, ...] = ()
    proviso: str = ""
    remarks: int = 0  # lines that are no records, where those are all that is wrong


def diagnose(text: CsvText, dialect: Dialect) -> Diagnosis:
    """The dialect skips all that is above the table."""
    records = list(text.first_records(dialect).values())
    if not records:
        return Diagnosis("")
    header, width = records[0], len(records[0])
    if cause := _stray_quote(text, dialect):
        is_enclosed = literal(rf'(^|[{dialect.delimiter}])"[^"]*"([{dialect.delimiter}]|$)')
        needs_quotes = text.extent.has_rows(f"FROM {text.lines()} WHERE regexp_matches(line, {is_enclosed})")
        return Diagnosis(cause, () if needs_quotes else _fixes(text, dialect, header, quote="''"))

    odd = _odd_records(text, dialect, width)
    if not odd:
        return Diagnosis("", _fixes(text, dialect, header))
    regular = [record for record in records[1:] if len(record) == width]
    kinds = kinds_in(regular or records[1:2] or records)
    faulty = [record for record, is_last in odd if not _is_no_record(record, is_last, regular or records[:1])]
    first = faulty[0] if faulty else odd[0][0]
    place = text.place_of(first, dialect.delimiter, dialect.skip + 1)
    if not faulty:
        fixes = _fixes(text, dialect, header, ignore_errors="true")
        if all(record[0].startswith("#") for record, _ in odd):
            fixes = _fixes(text, dialect, header, comment="'#'") + fixes
        return Diagnosis(f"{place} is no record", fixes, remarks=len(odd))
    if is_names(first) and len(first) > 1 and has_types(regular) and len(faulty) > 1:
        return Diagnosis(f"{place} starts another table")

    cause = f"{place} has {counted(len(first), 'field')}, not {width}"
    if len(faulty) > 1:
        cause += f" ({'many' if len(odd) == MOST_ODD_LINES else len(faulty)} lines differ)"
    if not regular and _has_row_names(records):
        fix = ReadFix({"skip": str(dialect.skip + 1), "header": "false", "names": list_of(["row", *header])})
        return Diagnosis(cause, (fix,), "if each line starts with the name of its row")
    if not regular and "" in header[1:-1]:
        return Diagnosis(cause)  # it is the header that has a field too many
    if not all(_can_be_padded(record, width, kinds, has_regular=bool(regular)) for record in faulty):
        return Diagnosis(cause)
    which = "missing" if any(len(record) < width for record in faulty) else "further"
    return Diagnosis(cause, _fixes(text, dialect, header, null_padding="true"), f"if the {which} fields are the last")


def _is_no_record(record: Record, is_last: bool, regular: list[Record]) -> bool:
    may_be_footnote = is_last and len(record) < len(regular[0])
    return is_remark(record) or (may_be_footnote and is_footnote(record[0], [each[0] for each in regular]))


def _has_row_names(records: list[Record]) -> bool:
    """As R writes them, with no name of their own in the header."""
    header, *rows = records
    names, kinds = [row[0] for row in rows], kinds_in(rows)
    is_named = len(set(names)) == len(names) and kinds[:1] == [{TEXT}] and all(map(is_typed, kinds[1:]))
    return is_names(header) and all(len(row) == len(header) + 1 for row in rows) and is_named


def _fixes(text: CsvText, dialect: Dialect, first: Record, **options: str) -> tuple[ReadFix, ...]:
    """These options, with ever more of the dialect spelled out."""
    has_header = is_names(first) or is_header(first)
    delimiter, skip = {"delim": delimiter_text(dialect.delimiter)}, {"skip": str(dialect.skip)}
    everything = delimiter | skip | {"header": str(has_header).lower()}
    spelled = [skip if dialect.skip else {}, delimiter, skip, everything]
    if "null_padding" in options:
        if text.extent.has_rows(f"FROM {text.lines()} WHERE (length(line) - length(replace(line, '\"', ''))) % 2 = 1"):
            options["parallel"] = "false"  # or the engine refuses line breaks inside quotes
        spelled.append(everything | {"sample_size": "-1"})
    if dialect.skip:
        spelled = [each for each in spelled if "skip" in each]
    names = first if has_header else ["column"] * len(first)
    return tuple(ReadFix(each | options, header=names) for each in spelled if each or options)


def _stray_quote(text: CsvText, dialect: Dialect) -> str:
    width = max(line.count(dialect.delimiter) for line in text.first_lines) + MOST_EXTRA_FIELDS
    strict = text.fields(dialect, numbered(width), strict_mode="true", ignore_errors="false")
    failure = text.extent.probe.failure_of(f"SELECT count(c0) FROM {strict}", vetted=True)
    said = failure and re.search(r"(?s)Original Line: \s*([^\r\n]*).*unterminated quote", failure.message)
    return f"{text.place_of([said[1]], '')} has a stray or unclosed quote" if said else ""


def _odd_records(text: CsvText, dialect: Dialect, width: int) -> list[tuple[Record, bool]]:
    """Those of another width, each with whether no regular record follows it."""
    names = numbered(width + MOST_EXTRA_FIELDS)
    fields = text.fields(dialect._replace(has_header=True), names)
    # Empty fields past the last column hold nothing, and the engine lets them pass.
    is_odd = f"c{width - 1} IS NULL OR concat({', '.join(names[width:])}) <> ''"
    numbers = f"SELECT row_number() OVER (), * FROM {fields}"
    rows = text.extent.rows(f"FROM ({numbers}) WHERE c0 IS NOT NULL AND ({is_odd}) LIMIT {MOST_ODD_LINES}")
    count = text.extent.rows(f"SELECT count(*) FROM {fields}")[0][0] if rows else 0
    return [(record_of(row[1:]), count - row[0] == len(rows) - 1 - at) for at, row in enumerate(rows)]


def _can_be_padded(record: Record, width: int, kinds: list[set[str]], *, has_regular: bool) -> bool:
    """False where the fields show that some of them stand in the wrong column."""
    if len(record) == 1 and len(record[0].split()) >= width > 2:
        return False
    if not fits(record, kinds):
        return len(record) > 1 and len(" ".join(record).split()) <= width // 2  # so no record that lost delimiters
    if len(record) > width:
        return not has_regular or (is_typed(kinds[-1]) and kind_of(record[width - 1]) != EMPTY)
    last = len(record) - 1
    return record[last] != "" or last >= len(kinds) or EMPTY in kinds[last]
