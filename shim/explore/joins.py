"""Which columns of one table refer to the key of another, and how many rows find no partner there."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shim.data.keys import FIRST_ROWS
from shim.explore.column_types import have_one_family
from shim.explore.overview import JoinSummary
from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from shim.data.keys import Relation
    from shim.engine.database import Row
    from shim.explore.entries import LookEntry
    from shim.explore.workspace import Workspace

    Names = tuple[str, ...]

# Of a column's values, in the key that it joins to: where their names are related, and where only the values tell.
LEAST_SHARE_FOUND, LEAST_SHARE_WITHOUT_A_NAME = 0.3, 0.9
LEAST_CODES = 3  # different ones that must agree


def add_joins(child: LookEntry, parent: LookEntry, workspace: Workspace) -> None:
    found = workspace.keys.references(child.sample, parent.whole, least_share=LEAST_SHARE_FOUND)
    found = [each for each in found if each.is_declared or not _are_both_own_ids(each.columns, each.key)]
    links = [(each.columns, each.key) for each in found]
    if not links and child is not parent:
        links = _by_whole_key(child.sample, parent.whole, tuple(parent.table.key or ()))
        links = links or _by_codes(child, parent, workspace)
    for columns, key in links:
        rows, unmatched = _count_partners(child.sample, columns, parent.whole, key, workspace)
        if found or rows - unmatched >= max(rows * LEAST_SHARE_FOUND, 1):
            target = parent.table
            child.table.joins.append(JoinSummary(list(columns), target.name, target.database, list(key), unmatched))


def _are_both_own_ids(columns: Names, key: Names) -> bool:
    """Two tables that count their rows from 1 share those numbers, and nothing else."""
    return [name.lower() for name in (*columns, *key)] == ["id", "id"]


def _by_whole_key(child: Relation, parent: Relation, key: Names) -> list[tuple[Names, Names]]:
    """A key of several columns is a lead for a table that has them all under the same names."""
    by_words = {words: name for name, words in child.words.items()}
    columns = tuple(by_words.get(parent.words[name], "") for name in key)
    return [(columns, key)] if len(key) > 1 and all(columns) else []


def _by_codes(child: LookEntry, parent: LookEntry, workspace: Workspace) -> list[tuple[Names, Names]]:
    """Texts do not agree by chance as numbers do, so `dest` is found to hold an airport's `faa` without a name."""
    key = tuple(parent.table.key or ())
    if len(key) != 1 or parent.whole.columns[key[0]] != "VARCHAR":
        return []
    most = (parent.table.rows or 0) / LEAST_SHARE_WITHOUT_A_NAME
    columns = [each.name for each in child.table.columns if LEAST_CODES <= (each.distinct or 0) <= most]
    if not columns:
        return []
    listed = ", ".join(map(identifier, columns))
    values = f"SELECT DISTINCT unnest(range({len(columns)})) AS place, unnest([{listed}]) AS v"
    found = workspace.fetch(
        f"SELECT place FROM ({values} FROM (FROM {child.sample.sql} LIMIT {FIRST_ROWS})) "
        f"LEFT JOIN (SELECT {identifier(key[0])} AS k FROM {parent.whole.sql}) ON v = k GROUP BY place "
        f"HAVING count(k) >= greatest({LEAST_CODES}, count(v) * {LEAST_SHARE_WITHOUT_A_NAME}) ORDER BY place"
    )
    return [((columns[place],), key) for (place,) in found]


def _count_partners(child: Relation, columns: Names, parent: Relation, key: Names, workspace: Workspace) -> Row:
    """How many rows have a value in these columns, and how many of those find no partner."""
    conditions = []
    for own, other in zip(columns, key, strict=True):
        cast = "" if have_one_family(child.columns[own], parent.columns[other]) else "::VARCHAR"
        conditions.append(f"c.{identifier(own)}{cast} = p.{identifier(other)}{cast}")
    filled = " AND ".join(f"c.{identifier(own)} IS NOT NULL" for own in columns)
    unmatched = f"FROM {child.sql} c ANTI JOIN {parent.sql} p ON {' AND '.join(conditions)} WHERE {filled}"
    return workspace.fetch(f"SELECT count(*), (SELECT count(*) {unmatched}) FROM {child.sql} c WHERE {filled}")[0]
