"""A difference as text, and as JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from shim.values.showing import counted, shown, shown_name, some

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.explore.comparison import ChangedRow, Comparison, OneSided, Values
    from shim.explore.diff import Difference
    from shim.explore.fitting import Forms

MOST_NAMES = 12
MOST_CELLS = 6  # of one example


def as_json(difference: Difference) -> dict[str, Any]:
    tables = {name: {"same": each.is_same, **asdict(each)} for name, each in difference.tables.items()}
    if "" in tables:
        return {**tables[""], "notes": difference.notes}
    others = {name: value for name, value in asdict(difference).items() if name not in ("labels", "tables")}
    return {"same": difference.is_same, "tables": tables, **others}


def parts(difference: Difference) -> list[Forms]:
    """Each part of the reply in its forms, from the fullest to the shortest."""
    a, b = map(shown_name, difference.labels)
    blocks = [[[f"note: {note}"]] for note in difference.notes]
    if "" in difference.tables:
        return [*blocks, _forms("", difference.tables[""], a, b)]
    for label, tables in ((a, difference.tables_only_in_a), (b, difference.tables_only_in_b)):
        for name, rows in tables.items():
            blocks.append([[f"{shown_name(name)}: only in {label}, {'a view' if rows is None else counted(rows)}"]])
    blocks += [[[f"{shown_name(name)}: the view's definition differs"]] for name in difference.changed_views]
    differing = {name: each for name, each in difference.tables.items() if not each.is_same or each.equal_but_for_noise}
    blocks += [_forms(f"{shown_name(name)}: ", each, a, b) for name, each in differing.items()]
    if same := len(difference.tables) - len(differing):
        blocks.append([[f"same: {counted(same, 'other table' if blocks else 'table')}"]])
    return blocks or [[["same"]]]


def _forms(title: str, comparison: Comparison, a: str, b: str) -> Forms:
    summary = title + _summary(comparison, a, b)
    columns = [f"  {line}" for line in _columns(comparison, a, b)]
    examples = [f"  {line}" for line in _examples(comparison, a, b)]
    return [[summary, *columns, *examples], [summary, *columns], [summary]]


def _summary(comparison: Comparison, a: str, b: str) -> str:
    noisy = comparison.equal_but_for_noise
    noise = f" ({noisy} but for floating-point noise)" if noisy else ""
    if comparison.is_same:
        return f"same: {counted(comparison.equal)}{noise}, {counted(len(comparison.types), 'column')}"
    parts = [f"{comparison.equal} equal{noise}"]
    if comparison.changed:
        parts.append(f"{comparison.changed} changed")
    for label, side in ((a, comparison.only_in_a), (b, comparison.only_in_b)):
        if side.rows:
            duplicates = f" ({counted(side.duplicates, 'duplicate')})" if side.duplicates else ""
            parts.append(f"{side.rows} only in {label}{duplicates}")
    text = f"{comparison.rows_a} → {counted(comparison.rows_b)}: {', '.join(parts)}"
    if comparison.key:
        return f"{text}; key {_names(comparison.key)}" + (", which repeats" if comparison.key_repeats else "")
    if comparison.types and comparison.only_in_a.rows and comparison.only_in_b.rows:
        return f"{text}; no key found, so a changed row counts on both sides (--key COLUMNS names one)"
    return text


def _columns(comparison: Comparison, a: str, b: str) -> Iterator[str]:
    for label, names in ((a, comparison.columns_only_in_a), (b, comparison.columns_only_in_b)):
        if names:
            yield f"columns only in {label}: {_names(names)}"
    if comparison.renamed:
        yield f"paired by position: {_names(f'{old} → {new}' for old, new in comparison.renamed.items())}"
    if comparison.retyped:
        yield f"types: {_names(f'{name} {old} → {new}' for name, (old, new) in comparison.retyped.items())}"
    if comparison.changed_columns:
        most_first = sorted(comparison.changed_columns.items(), key=lambda each: -each[1])
        yield f"changed columns: {_names(f'{name} ({count})' for name, count in most_first)}"


def _examples(comparison: Comparison, a: str, b: str) -> Iterator[str]:
    for change in comparison.changes:
        yield _change(change, comparison.types)
    for label, side in ((a, comparison.only_in_a), (b, comparison.only_in_b)):
        if side.examples:
            yield f"only in {label}: {_rows(side, comparison.types)}"


def _change(change: ChangedRow, types: dict[str, str]) -> str:
    cells = [
        f"{shown_name(name)} {shown(old, types[name])} → {shown(change.b[name], types[name])}"
        for name, old in change.a.items()
    ]
    return f"{_row(change.key, types)}: {some(cells, MOST_CELLS)}"


def _rows(side: OneSided, types: dict[str, str]) -> str:
    rows = "; ".join(_row(row, types) for row in side.examples)
    return f"{rows}; …" if side.rows > len(side.examples) else rows


def _row(values: Values, types: dict[str, str]) -> str:
    return some([f"{shown_name(name)}={shown(value, types[name])}" for name, value in values.items()], MOST_CELLS)


def _names(names: Iterable[str]) -> str:
    return some(list(map(shown_name, names)), MOST_NAMES)
