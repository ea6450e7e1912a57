"""Lines that do not fit a CSV file's header: what is wrong with them, and whether an option mends it."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from shim.advice.counts import counted
from shim.advice.files.call import list_of
from shim.advice.files.csv_table import delimiter_text, numbered, record_of
from shim.advice.files.finding import Mend
from shim.advice.numbers import Shape, shape_of
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from shim.advice.files.csv_table import CsvText, Dialect, Record

EMPTY, NUMBER, TIME, TEXT = "empty", "number", "time", "text"
MOST_ODD_LINES = 200
MOST_EXTRA_FIELDS = 20
_NO_RECORD = r"\s*(#|//|```|--|$)"


def kind_of(value: str) -> str:
    shape = shape_of(value)
    if shape == Shape.ABSENT or not value.strip():
        return EMPTY
    if shape != Shape.TEXT:
        return NUMBER
    return TIME if re.match(r" *(\d{1,4}[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d)", value) else TEXT


def kinds_in(records: list[Record]) -> list[set[str]]:
    """For each column."""
    return [set(map(kind_of, set(column))) for column in zip(*records, strict=False)]


def is_typed(kinds: set[str]) -> bool:
    return TEXT not in kinds and kinds != {EMPTY}


def fits(record: Record, kinds: list[set[str]]) -> bool:
    """Whether each field that has a column is of that column's kind."""
    pairs = zip(map(kind_of, record), kinds, strict=False)
    return all(kind in column or kind == EMPTY or TEXT in column or column == {EMPTY} for kind, column in pairs)


def is_names(record: Record) -> bool:
    """The first and the last may be empty: above an index, and after a closing delimiter."""
    kinds = list(map(kind_of, record))
    return TEXT in kinds and set(kinds[1:-1]) <= {TEXT} and set(kinds) <= {TEXT, EMPTY}


def is_remark(record: Record) -> bool:
    """A comment, a blank or the fence of a code block."""
    return bool(re.match(_NO_RECORD, record[0])) and (len(record) == 1 or record[0].startswith(("# ", "// ")))


def usual_width(records: list[Record]) -> int:
    return Counter(map(len, records)).most_common(1)[0][0] if records else 0


class Diagnosis(NamedTuple):
    cause: str  # empty if every line fits
    mends: tuple[Mend, ...] = ()
    proviso: str = ""
    remarks: int = 0  # lines that are no records, where those are all that is wrong


def diagnose(text: CsvText, dialect: Dialect, records: list[Record]) -> Diagnosis:
    """`records` are the first in this dialect, from the header on."""
    if cause := _stray_quote(text, dialect):
        is_enclosed = literal(rf'(^|[{dialect.delimiter}])"[^"]*"([{dialect.delimiter}]|$)')
        needs_quotes = text.extent.has_rows(f"FROM {text.lines()} WHERE regexp_matches(line, {is_enclosed})")
        if needs_quotes:
            return Diagnosis(f"{cause}, which no option mends")
        return Diagnosis(cause, _mends(text, dialect, records[0], quote="''"))

    width = len(records[0])
    regular = [record for record in records[1:] if len(record) == width]
    kinds = kinds_in(regular or records[1:2])
    odd = _odd_records(text, dialect, width)
    faulty = [
        record for record, is_last in odd if not is_remark(record) and not (is_last and _is_footnote(record, kinds))
    ]
    if not odd:
        return Diagnosis("", _mends(text, dialect, records[0]))

    first = (faulty or [odd[0][0]])[0]
    place = text.line_of(first, dialect.delimiter)
    if not faulty:
        mends = _mends(text, dialect, records[0], ignore_errors="true")
        if all(record[0].startswith("#") for record, _ in odd):
            mends = _mends(text, dialect, records[0], comment="'#'") + mends
        return Diagnosis(f"{place} is no record", mends, remarks=len(odd))

    cause = f"{place} has {counted(len(first), 'field')}, not {width}"
    if len(faulty) > 1:
        cause += f" ({'many' if len(odd) == MOST_ODD_LINES else len(faulty)} lines differ)"
    if is_names(first) and len(first) > 1 and any(map(is_typed, kinds_in(regular))) and len(faulty) > 1:
        return Diagnosis(f"{place} starts another table, which no option mends")
    if not regular and _has_row_names(records):
        names = list_of(["row", *records[0]])
        mend = Mend({"skip": str(dialect.skip + 1), "header": "false", "names": names})
        return Diagnosis(cause, (mend,), "if each line starts with the name of its row")
    has_gap = not regular and "" in records[0][1:-1]  # then it is the header that has a field too many
    if has_gap or not all(_can_be_padded(record, width, kinds, len(regular)) for record in faulty):
        return Diagnosis(f"{cause}, which no option mends")
    is_shorter = any(len(record) < width for record in faulty)
    proviso = "if the missing fields are the last" if is_shorter else "if the further fields are the last"
    return Diagnosis(cause, _mends(text, dialect, records[0], null_padding="true"), proviso)


def _has_row_names(records: list[Record]) -> bool:
    """As R writes them, with no name of their own in the header."""
    header, *rows = records
    names = [row[0] for row in rows]
    is_counted = names == [str(number) for number in range(1, len(names) + 1)] and header[0].lower() != "id"
    is_named = (
        len(set(names)) == len(names) and kinds_in(rows)[:1] == [{TEXT}] and all(map(is_typed, kinds_in(rows)[1:]))
    )
    return is_names(header) and all(len(row) == len(header) + 1 for row in rows) and (is_counted or is_named)


def _mends(text: CsvText, dialect: Dialect, first: Record, **options: str) -> tuple[Mend, ...]:
    """These options, with ever more of the dialect spelled out."""
    delimiter, skip = {"delim": delimiter_text(dialect.delimiter)}, {"skip": str(dialect.skip)}
    spelled = [skip if dialect.skip else {}, delimiter, skip, delimiter | skip | {"header": "true"}]
    if "null_padding" in options:
        if text.extent.has_rows(f"FROM {text.lines()} WHERE (length(line) - length(replace(line, '\"', ''))) % 2 = 1"):
            options["parallel"] = "false"  # or the engine refuses line breaks inside quotes
        spelled.append(delimiter | skip | {"header": "true", "sample_size": "-1"})
    if dialect.skip:
        spelled = [each for each in spelled if "skip" in each]
    header = first if is_names(first) else [""] * len(first)
    return tuple(Mend(each | options, header=header) for each in spelled if each or options)


def _stray_quote(text: CsvText, dialect: Dialect) -> str:
    width = max(line.count(dialect.delimiter) for line in [*text.first_lines(), ""]) + MOST_EXTRA_FIELDS
    strict = text.fields(dialect, numbered(width), strict_mode="true", ignore_errors="false")
    failure = text.extent.probe.failure_of(f"SELECT count(c0) FROM {strict}")
    said = failure and re.search(r"(?s)Original Line: \s*([^\r\n]*).*unterminated quote", failure.message)
    if not said:
        return ""
    return f"{text.line_of([said[1]], '')} has a stray or unclosed quote"


def _odd_records(text: CsvText, dialect: Dialect, width: int) -> list[tuple[Record, bool]]:
    """Those of another width, each with whether no regular record follows it."""
    fields = text.fields(dialect._replace(has_header=True), numbered(width + MOST_EXTRA_FIELDS))
    # Empty fields past the last column hold nothing, and the engine lets them pass.
    is_odd = f"c{width - 1} IS NULL OR concat({', '.join(numbered(width + MOST_EXTRA_FIELDS)[width:])}) <> ''"
    numbers = f"SELECT row_number() OVER (), * FROM {fields}"
    rows = text.extent.ask(f"FROM ({numbers}) WHERE c0 IS NOT NULL AND ({is_odd}) LIMIT {MOST_ODD_LINES}")
    count = text.extent.ask(f"SELECT count(*) FROM {fields}")[0][0] if rows else 0
    return [(record_of(row[1:]), count - row[0] == len(rows) - 1 - at) for at, row in enumerate(rows)]


def _is_footnote(record: Record, kinds: list[set[str]]) -> bool:
    words = record[0].split()
    is_prose = len(words) > 1 and kind_of(words[0]) in (TEXT, EMPTY) and len(record) < len(kinds)
    is_marked = bool(re.search(r"^\W|: |\.$", record[0]))
    return is_prose and (is_marked or is_typed(kinds[0]))


def _can_be_padded(record: Record, width: int, kinds: list[set[str]], regular: int) -> bool:
    """False where the fields show that some of them stand in the wrong column."""
    if not fits(record, kinds) or (len(record) == 1 and len(record[0].split()) >= width > 2):
        return False
    if len(record) > width:
        return not regular or (is_typed(kinds[-1]) and kind_of(record[width - 1]) != EMPTY)
    last = len(record) - 1
    return record[last] != "" or last >= len(kinds) or EMPTY in kinds[last]
