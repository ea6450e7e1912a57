"""Rows and values that make DuckDB count too much, or read a CSV file's numbers as text."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from shim.advice.csv_reader import Record, Sniffed, shown
from shim.advice.numbers import NOT_NUMBERS, Shape, notation_of, shape_of
from shim.render.cells import cell
from shim.sql import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_NAMES = 4
ROUNDING = 0.01
_TOTAL = r"(?i)((grand|sub) ?)?totals?:?|sum:?|summe|gesamt"


def value_findings(rows: list[Record], last: Record, sniffed: Sniffed) -> list[str]:
    found = []
    if sniffed.has_header and len(sniffed.names) > 1 and sniffed.names in rows:
        test = f"{identifier(sniffed.names[0])} IS DISTINCT FROM {literal(sniffed.names[0])}"
        return [f"its header comes again as a row, which makes every column text; leave it out with WHERE {test}"]

    label = next((at for at, value in enumerate(last) if value.strip()), None)
    if len(rows) > 2 and label is not None and len(last) == len(sniffed.names) and re.fullmatch(_TOTAL, last[label]):
        others = {row[label] for row in rows[:-1] if len(row) > label}
        if last[label] not in others and _adds_up(rows, last):
            test = f"{identifier(sniffed.names[label])} IS DISTINCT FROM {literal(last[label])}"
            found.append(f"its last row is a total, which sums would count again; leave it out with WHERE {test}")
            rows = [row for row in rows if row != last]

    if len(sniffed.names) > 2 and any(len(row) > 2 and not any(row) for row in rows):
        found.append(
            "it has rows of nothing but delimiters, which are counted; WHERE concat(*COLUMNS(*)) <> '' drops them"
        )

    columns = numeric_columns(rows, sniffed.text_columns)
    after_units = [at for at in numeric_columns(rows[1:], sniffed.text_columns) if at not in columns]
    if len(rows) > 2 and after_units and sniffed.has_header and _holds_only_units(rows[0], after_units):
        names = ", ".join(map(literal, sniffed.names)) if len(sniffed.names) <= 2 * MOST_NAMES else "…"
        mend = f"skip={sniffed.skip + 2}, header=false, names=[{names}]"
        found.append(f"{_subject(after_units, sniffed)} read as text because of a row of units; use {mend}")
    elif columns and (finding := _number_finding(rows, columns, sniffed)):
        found.append(finding)
    return found


def _adds_up(rows: list[Record], last: Record) -> bool:
    """Whether a number in the last row is its column's sum. Taken on trust where we cannot add up the whole column."""
    for at in (at for at, value in enumerate(last) if shape_of(value) in (Shape.PLAIN, Shape.FORMATTED)):
        values = [value for value in _values(rows, at) if shape_of(value) != Shape.ABSENT]
        notation = notation_of(values)
        if rows[-1] != last or not notation or not all(map(notation.reads, values)):
            return True
        if math.isclose(sum(map(notation.value, values[:-1])), notation.value(values[-1]), rel_tol=ROUNDING):
            return True
    return False


def _holds_only_units(row: Record, numeric: list[int]) -> bool:
    """A row of data would have a value in some other column too."""
    return any(map(str.strip, row[1:])) and all(
        not value.strip() or shape_of(value) == Shape.ABSENT for at, value in enumerate(row) if at not in numeric
    )


def _number_finding(rows: list[Record], columns: list[int], sniffed: Sniffed) -> str:
    odd = {at: [value for value in _values(rows, at) if shape_of(value) != Shape.PLAIN] for at in columns}
    culprits = [at for at in columns if odd[at]]
    formatted = {at: found for at in culprits if (found := [v for v in odd[at] if shape_of(v) == Shape.FORMATTED])}
    absent = list(dict.fromkeys(value for at in culprits for value in odd[at] if shape_of(value) == Shape.ABSENT))
    if not culprits:
        return ""

    mends = _mends_for_notations(rows, list(formatted), sniffed) if formatted else []
    if absent:
        in_text = {value for at in sniffed.text_columns if at not in columns for value in _values(rows, at)}
        nulls = f"nullstr=[{', '.join(map(literal, [*absent, '']))}]"
        mends.append(nulls if in_text.isdisjoint(absent) else f"TRY_CAST, or {nulls}, which also empties text cells")
    examples = ", ".join(map(shown, [*(values[0] for values in formatted.values())][:2] + absent[:1]))
    finding = f"{_subject(culprits, sniffed)} read as text because of values like {examples}"
    return f"{finding}; use {', '.join(mends)}" if mends else finding


def _mends_for_notations(rows: list[Record], columns: list[int], sniffed: Sniffed) -> list[str]:
    """An option of the reader, if it suits every column of numbers; otherwise an expression for each."""
    notations = {at: found for at in columns if (found := notation_of(list(_values(rows, at))))}
    points, marks = {each.point for each in notations.values()}, {m for each in notations.values() for m in each.marks}
    others = [at for at in range(len(sniffed.names)) if at not in columns]
    # An option holds for the whole file, where it could make numbers of other text, such as `1,2,3`.
    spills = any(_is_digits_and_marks(list(_values(rows, at))) for at in others if at in sniffed.text_columns)
    suits_all = len(notations) == len(columns) and not spills
    if suits_all and points == {"."} and marks == {","}:
        is_sure = sniffed.delimiter == "," or not all(each.doubt for each in notations.values())
        return ["thousands=','" if is_sure else "thousands=',' or decimal_separator=',', whichever is meant"]
    has_points = any("." in value and shape_of(value) == Shape.PLAIN for at in others for value in _values(rows, at))
    # Beside a sure decimal comma, and where fields are not split at commas, 1,200 has one too.
    sure = {
        at: each for at, each in notations.items() if not each.doubt or sniffed.delimiter == "," or each.marks != ","
    }
    is_comma_only = {(each.point, each.marks.strip(".")) for each in sure.values()} == {(",", "")}
    if suits_all and is_comma_only and not has_points:
        return ["decimal_separator=','" + ", thousands='.'" * ("." in marks)]
    casts = {f"{each.sql(identifier(sniffed.names[at]))}::DOUBLE": each for at, each in notations.items()}
    return [f"{cast} ({each.assumption})" if each.doubt else cast for cast, each in casts.items()][:2]


def _is_digits_and_marks(values: list[str]) -> bool:
    text = "".join(value.strip() for value in values if shape_of(value) != Shape.ABSENT)
    return bool(re.fullmatch(r"[-\d,.]+", text)) and not {",", "."}.isdisjoint(text)


def numeric_columns(rows: list[Record], candidates: list[int]) -> list[int]:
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


def _subject(columns: list[int], sniffed: Sniffed) -> str:
    names = [cell(sniffed.names[at], None, 40) for at in columns[:MOST_NAMES]]
    return ", ".join(names) + (f" and {len(columns) - MOST_NAMES} more" if len(columns) > MOST_NAMES else "")
