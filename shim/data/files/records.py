"""Tell from their fields what the records of a file are: names, values, a title or a remark."""

from __future__ import annotations

import math
import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise, takewhile

from shim.values.numbers import Shape, shape_of

Record = list[str]

EMPTY, NUMBER, TIME, TEXT = "empty", "number", "time", "text"
TOTAL = r"(?i:(?:(?:grand|sub)[ -]?)?totals?:?|sum:?|summe|gesamt|totaal|totale)"
TOTAL_OF = rf"(?i:.*\b(?:sub)?total\b.*)|{TOTAL}"  # also with its group, as in `North Total`
TITLE_ROWS = 20
_NO_RECORD = r"\s*(#|//|```|--|$)"


@lru_cache(4096)
def kind_of(value: str) -> str:
    shape = shape_of(value)
    if shape == Shape.ABSENT or not value.strip():
        return EMPTY
    if shape != Shape.TEXT:
        return NUMBER
    return TIME if re.match(r" *(\d{1,4}[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d)", value) else TEXT


def kinds_in(records: list[Record]) -> list[set[str]]:
    """The kinds of the fields in each column."""
    return [set(map(kind_of, set(column))) for column in zip(*records, strict=False)]


def is_typed(kinds: set[str]) -> bool:
    return TEXT not in kinds and kinds != {EMPTY}


def has_types(records: list[Record]) -> bool:
    """Whether a column holds numbers or dates alone."""
    return any(map(is_typed, kinds_in(records)))


def fits(record: Record, kinds: list[set[str]]) -> bool:
    """Whether each field that has a column is of that column's kind."""
    pairs = zip(map(kind_of, record), kinds, strict=False)
    return all(kind in column or kind == EMPTY or TEXT in column or column == {EMPTY} for kind, column in pairs)


def filled(record: Record) -> list[str]:
    return [field for field in record if field.strip()]


def is_names(record: Record) -> bool:
    """The first and the last may be empty: above an index, and after a closing delimiter."""
    if any(kind_of(field) != TEXT for field in record[1:-1]):
        return False
    kinds = set(map(kind_of, record))
    return TEXT in kinds and kinds <= {TEXT, EMPTY}


def is_series(fields: list[str]) -> bool:
    """Whether they are years, or whole numbers in equal steps, as the names of columns can be."""
    numbers = [int(field) for field in fields if field.isascii() and field.isdecimal() and len(field) < 5]
    steps = {after - before for before, after in pairwise(numbers)}
    is_counting = len(steps) <= 1 and (numbers[:1] == [0] or len(numbers) > 2)
    is_years = all(1800 < number < 2200 for number in numbers)
    return len(numbers) == len(fields) > 0 and 0 not in steps and (is_years or is_counting)


def is_header(record: Record) -> bool:
    """Whether its filled fields are names, or names and then a series."""
    fields = filled(record)
    names = list(takewhile(lambda field: kind_of(field) == TEXT, fields))
    return len(fields) > 1 and (names == fields or is_series(fields[len(names) :]))


def is_remark(record: Record) -> bool:
    """Whether it is a comment, a blank or the fence of a code block."""
    return bool(re.match(_NO_RECORD, record[0])) and (len(record) == 1 or record[0].startswith(("# ", "// ")))


def is_footnote(text: str, first_fields: list[str]) -> bool:
    """Whether the first field of a line below the records is prose, which no record of theirs would start with."""
    words = text.split()
    is_sentence = len(words) > max([2, *(len(field.split()) for field in first_fields)]) and words[1].islower()
    is_foreign = re.search(r"^\W|: |\.$", text) or is_typed(set(map(kind_of, first_fields)))
    return is_sentence or (len(words) > 1 and kind_of(words[0]) in (TEXT, EMPTY) and bool(is_foreign))


def adds_up(numbers: float | None, total: float | None) -> bool:
    """Whether a total is the sum of the numbers above it, but for rounding."""
    return bool(numbers and total and math.isclose(numbers, total, rel_tol=0.002))


def usual_width(records: list[Record]) -> int:
    return Counter(map(len, records)).most_common(1)[0][0] if records else 0


def header_below_title(records: list[Record]) -> int:
    """The place of the header among records that are padded to one width; 0 if no title stands above it."""
    width = max(len(filled(record)) for record in records)
    for at, record in enumerate(records[:TITLE_ROWS]):
        count = len(filled(record))
        if is_header(record) and count >= (width if record[0] else width - 1):
            below = [each for each in records[at + 1 :] if each != record and len(filled(each)) > 1]
            is_lone_title = width > 2 and len(filled(records[0])) <= 1
            if len(filled(records[0])) >= width - 1 and has_types(records[1:at]):
                return 0  # the first line is a header with a name missing, and has records below it
            return at if is_lone_title or (len(below) > 1 and _has_values(below)) else 0
        if count > max(width // 2, min(width - 1, 2)):
            break
    return 0


def table_starts(records: dict[int, Record]) -> list[int]:
    """The lines, from 0, of the different headers that stand after a gap or a title and above values."""
    blocks: list[list[int]] = []
    for at, record in records.items():
        if len(filled(record)) > 1 and blocks and blocks[-1][-1] == at - 1:
            blocks[-1].append(at)
        elif len(filled(record)) > 1:
            blocks.append([at])
    starts: dict[tuple[str, ...], int] = {}
    for first, *others in blocks:
        names = filled(records[first])
        is_detail = len(names) == 2 and re.search(r"[:\d]", "".join(names))  # such as `Account:,Main 12`
        if is_names(names) and not is_detail and len(others) > 1 and has_types([records[at] for at in others]):
            starts.setdefault(tuple(names), first)
    return list(starts.values())


def _has_values(records: list[Record]) -> bool:
    """Whether a column is mostly numbers or dates. A total's label or a second table may stand among them."""
    columns = ([kind_of(field) for field in column] for column in zip(*records, strict=False))
    return any((kinds.count(NUMBER) + kinds.count(TIME)) * 2 > len(kinds) for kinds in columns)
