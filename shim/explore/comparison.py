"""Compare two tables, in any order of rows. The engine does all the work, and only examples come to Python.

Rows that stand equally often on both sides cancel out. A key then pairs what is left, which is usually little.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from shim.base.failure import invalid_input
from shim.data.keys import Relation
from shim.explore.column_types import have_one_family
from shim.sql.tokens import identifier
from shim.values.near_names import listed

if TYPE_CHECKING:
    from shim.explore.workspace import Workspace

    Values = dict[str, str | None]  # as text, by the names of their columns

EXAMPLES = 3
NOISE = {"DOUBLE": 1e-12, "FLOAT": 1e-6}  # as a share of the value
# Two values that noise keeps on either side of one rounding boundary come together under another.
_ROUNDINGS = (0, 1 / 3, 2 / 3)
MOST_ROWS_FOR_A_KEY = 500_000  # a key that repeats in later rows still pairs them, and is said to repeat


class Side(NamedTuple):
    relation: Relation
    rows: int
    declared_key: list[str]


class Pair(NamedTuple):
    """A column that both sides have. The queries call it by its number."""

    name: str
    name_in_b: str
    type: str  # to which both are cast
    number: str


@dataclass
class OneSided:
    rows: int = 0
    duplicates: int = 0  # of those: further copies of a row that the other side has too
    examples: list[Values] = field(default_factory=list)


@dataclass
class ChangedRow:
    key: Values
    a: Values
    b: Values


@dataclass
class Comparison:
    rows_a: int
    rows_b: int
    types: dict[str, str] = field(default_factory=dict)  # of the columns that were compared
    columns_only_in_a: list[str] = field(default_factory=list)
    columns_only_in_b: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    retyped: dict[str, tuple[str, str]] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    key_repeats: bool = False
    equal: int = 0
    equal_but_for_noise: int = 0  # of those
    changed: int = 0
    changed_columns: dict[str, int] = field(default_factory=dict)
    changes: list[ChangedRow] = field(default_factory=list)
    only_in_a: OneSided = field(default_factory=OneSided)
    only_in_b: OneSided = field(default_factory=OneSided)

    @property
    def is_same(self) -> bool:
        columns_differ = self.columns_only_in_a or self.columns_only_in_b or self.renamed or self.retyped
        return not columns_differ and self.equal == self.rows_a == self.rows_b


def compare(workspace: Workspace, a: Side, b: Side, key_names: list[str]) -> Comparison:
    """Without names, a key is looked for. Raises Failure."""
    result = Comparison(a.rows, b.rows)
    pairs = _pair_columns(workspace, a.relation, b.relation, result)
    key = _named_key(key_names, pairs)
    if not pairs:
        result.only_in_a.rows, result.only_in_b.rows = a.rows, b.rows
        return result
    rest, left = _uncancelled(workspace, _both_sides(a.relation, b.relation, pairs), pairs)
    exactly_equal = a.rows - workspace.fetch(f"SELECT {_surplus('a', 'b')} FROM {rest}")[0][0]
    if left:
        key = key or _found_key(workspace, a, pairs, is_a=True) or _found_key(workspace, b, pairs, is_a=False)
    if left and not key and any(each.type in NOISE for each in pairs):
        for shift in _ROUNDINGS:
            larger, (rest, _) = rest, _uncancelled(workspace, rest, pairs, shift)
            workspace.drop(larger)
    counts = (_surplus("a", "b"), _surplus("b", "a"), _surplus("a", "b", "b > 0"), _surplus("b", "a", "a > 0"))
    surplus_a, surplus_b, *duplicates = workspace.fetch(f"SELECT {', '.join(counts)} FROM {rest}")[0]
    result.equal = a.rows - surplus_a
    result.key = [each.name for each in key]
    if key and surplus_a > duplicates[0] and surplus_b > duplicates[1]:
        _pair_rows(workspace, rest, pairs, key, result)
    result.equal_but_for_noise = result.equal - exactly_equal
    result.only_in_a = OneSided(a.rows - result.equal - result.changed, duplicates[0])
    result.only_in_b = OneSided(b.rows - result.equal - result.changed, duplicates[1])
    for side, own, other in ((result.only_in_a, "a", "b"), (result.only_in_b, "b", "a")):
        if side.rows:
            side.examples = _one_sided_examples(workspace, rest, own, other, key, pairs)
    workspace.drop(rest)
    return result


def _pair_columns(workspace: Workspace, a: Relation, b: Relation, result: Comparison) -> list[Pair]:
    """By name, in any letter case. Two sides with as many columns and no name in common are paired by position."""
    in_b = {name.lower(): name for name in b.columns}
    names = {name: in_b[name.lower()] for name in a.columns if name.lower() in in_b}
    if not names and len(a.columns) == len(b.columns):
        names = result.renamed = dict(zip(a.columns, b.columns, strict=True))
    result.columns_only_in_a = [name for name in a.columns if name not in names]
    result.columns_only_in_b = sorted(b.columns.keys() - names.values(), key=list(b.columns).index)
    pairs = []
    for number, (name, other) in enumerate(names.items()):
        kinds = a.columns[name], b.columns[other]
        if kinds[0] != kinds[1]:
            result.retyped[name] = kinds
        result.types[name] = _common_type(workspace, *kinds)
        pairs.append(Pair(name, other, result.types[name], f"c{number}"))
    return pairs


def _common_type(workspace: Workspace, first: str, second: str) -> str:
    if first == second:
        return first
    if not have_one_family(first, second):
        return "VARCHAR"
    kind: str = workspace.fetch(f"SELECT typeof([NULL::{first}, NULL::{second}][1])")[0][0]
    return "FLOAT" if "FLOAT" in (first, second) else kind


def _named_key(names: list[str], pairs: list[Pair]) -> list[Pair]:
    by_name = {each.name.lower(): each for each in pairs}
    for name in names:
        if name.lower() not in by_name:
            shared = listed((each.name for each in pairs), name) or "none"
            raise invalid_input(f"the key {name} is not a column of both sides; they share: {shared}")
    return list(dict.fromkeys(by_name[name.lower()] for name in names))


def _found_key(workspace: Workspace, side: Side, pairs: list[Pair], *, is_a: bool) -> list[Pair]:
    """A key of one side will do: that the other repeats it may be the very difference."""
    relation = side.relation
    by_name = {each.name if is_a else each.name_in_b: each for each in pairs}
    names = side.declared_key
    if not names and side.rows:
        columns = {name: relation.columns[name] for name in by_name}
        first_rows, _ = workspace.store(f"FROM {relation.sql} LIMIT {MOST_ROWS_FOR_A_KEY}")
        names = list(workspace.keys.key_of(Relation(relation.name, first_rows, columns)))
        workspace.drop(first_rows)
    return [by_name[name] for name in names] if by_name.keys() >= set(names) else []


def _both_sides(a: Relation, b: Relation, pairs: list[Pair]) -> str:
    """Their rows together. The columns `a` and `b` say how often each side has a row."""
    in_a = ", ".join(f"{_cast(each.name, a, each)} AS {each.number}" for each in pairs)
    in_b = ", ".join(_cast(each.name_in_b, b, each) for each in pairs)
    return f"(SELECT {in_a}, 1 AS a, 0 AS b FROM {a.sql} UNION ALL SELECT {in_b}, 0, 1 FROM {b.sql})"


def _uncancelled(workspace: Workspace, rows: str, pairs: list[Pair], shift: float | None = None) -> tuple[str, int]:
    """Returns a table of those rows that one side has more often than the other, and their number.

    Given a shift, floating-point values count as the same if they round alike.
    """
    values, groups = [], []
    for each in pairs:
        if shift is not None and each.type in NOISE:
            values.append(f"any_value({each.number}) AS {each.number}")
            groups.append(_rounded(each, shift))
        else:
            values.append(each.number)
            groups.append(each.number)
    return workspace.store(
        f"SELECT {', '.join(values)}, sum(s.a)::BIGINT AS a, sum(s.b)::BIGINT AS b FROM {rows} AS s "
        f"GROUP BY {', '.join(groups)} HAVING sum(s.a) <> sum(s.b)"
    )


def _cast(name: str, relation: Relation, pair: Pair) -> str:
    value = identifier(name) if relation.columns[name] == pair.type else f"{identifier(name)}::{pair.type}"
    return f'{value} COLLATE "binary"' if pair.type == "VARCHAR" else value  # or a change of case could go unseen


def _rounded(pair: Pair, shift: float) -> str:
    value = f"s.{pair.number}"
    size = f"floor(ln(abs(nullif({value}, 0)::DOUBLE)) * {1 / NOISE[pair.type]:e} + {shift:e})"
    return f"sign({value}), {size}"


def _surplus(own: str, other: str, condition: str = "true") -> str:
    return f"coalesce(sum({own} - {other}) FILTER ({own} > {other} AND {condition}), 0)"


def _pair_rows(workspace: Workspace, rest: str, pairs: list[Pair], key: list[Pair], result: Comparison) -> None:
    numbers = [each.number for each in key]
    listed_key = ", ".join(numbers)
    sides = [f"(FROM {rest} WHERE b = 0)", f"(FROM {rest} WHERE a = 0)"]
    repeats = f"FROM {rest} WHERE least(a, b) = 0 GROUP BY {listed_key} HAVING sum(a) > 1 OR sum(b) > 1"
    result.key_repeats = bool(workspace.fetch(f"SELECT 1 {repeats} LIMIT 1"))
    if result.key_repeats:  # the rows of one key are then paired in the order of their values
        turn = f"row_number() OVER (PARTITION BY {listed_key} ORDER BY {', '.join(each.number for each in pairs)})"
        sides = [f"(SELECT *, {turn} AS turn FROM (SELECT *, unnest(range(a + b)) FROM {side}))" for side in sides]
        numbers.append("turn")
    joined = f"{sides[0]} x JOIN {sides[1]} y ON {_match(numbers)}"
    others = [each for each in pairs if each not in key]
    counts = "".join(f", count(*) FILTER ({_differs(each)})" for each in others)
    figures = workspace.fetch(f"SELECT count(*), count(*) FILTER ({_any_differs(others)}){counts} FROM {joined}")
    paired, result.changed, *by_column = figures[0]
    result.equal += paired - result.changed  # but for floating-point noise
    changed = {each: count for each, count in zip(others, by_column, strict=True) if count}
    result.changed_columns = {each.name: count for each, count in changed.items()}
    if changed:
        result.changes = _changed_examples(workspace, joined, key, list(changed))


def _changed_examples(workspace: Workspace, joined: str, key: list[Pair], changed: list[Pair]) -> list[ChangedRow]:
    keys = ", ".join(f"x.{each.number}" for each in key)
    both_texts = "[x.{0}::VARCHAR, y.{0}::VARCHAR]".format
    cells = "".join(f", CASE WHEN {_differs(each)} THEN {both_texts(each.number)} END" for each in changed)
    first = f"(SELECT x, y FROM {joined} WHERE {_any_differs(changed)} ORDER BY {keys} LIMIT {EXAMPLES})"
    examples = []
    for key_values, *values in workspace.fetch(f"SELECT {_texts(key, 'x')}{cells} FROM {first} ORDER BY {keys}"):
        both = {each.name: value for each, value in zip(changed, values, strict=True) if value}
        old, new = ({name: value[at] for name, value in both.items()} for at in (0, 1))
        examples.append(ChangedRow(_by_name(key, key_values), old, new))
    return examples


def _one_sided_examples(
    workspace: Workspace, rest: str, own: str, other: str, key: list[Pair], pairs: list[Pair]
) -> list[Values]:
    """Their keys, where there is a key; otherwise their whole rows."""
    shown = key or pairs
    columns = ", ".join(each.number for each in shown)
    lacks_partner = f"{_surplus(own, other, f'{other} = 0')} > {_surplus(other, own, f'{own} = 0')}"
    is_duplicate = f"{_surplus(own, other, f'{other} > 0')} > 0"
    unpaired = f"SELECT {columns} FROM {rest} GROUP BY ALL HAVING {lacks_partner} OR {is_duplicate}"
    first = f"({unpaired} ORDER BY ALL LIMIT {EXAMPLES})"
    return [_by_name(shown, row[0]) for row in workspace.fetch(f"SELECT {_texts(shown, 'x')} FROM {first} x")]


def _match(numbers: list[str]) -> str:
    return " AND ".join(f"x.{number} IS NOT DISTINCT FROM y.{number}" for number in numbers)


def _any_differs(pairs: list[Pair]) -> str:
    return " OR ".join(f"({_differs(each)})" for each in pairs) or "false"


def _differs(pair: Pair) -> str:
    x, y = f"x.{pair.number}", f"y.{pair.number}"
    if pair.type not in NOISE:
        return f"{x} IS DISTINCT FROM {y}"
    is_noise = f"isfinite({x}) AND isfinite({y}) AND abs({x} / 2 - {y} / 2) <= abs({x} / 2) * {NOISE[pair.type]:e}"
    return f"{x} IS DISTINCT FROM {y} AND ({is_noise}) IS NOT TRUE"


def _texts(pairs: list[Pair], table: str) -> str:
    return f"[{', '.join(f'{table}.{each.number}::VARCHAR' for each in pairs)}]"


def _by_name(pairs: list[Pair], values: list[str | None]) -> Values:
    return {each.name: value for each, value in zip(pairs, values, strict=True)}
