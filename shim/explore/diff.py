"""`duckdb-shim diff`: compare two tables, two databases, or a database with the copy that undo keeps."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shim.base.failure import invalid_input
from shim.base.inherited import tell
from shim.explore.comparison import Comparison, compare
from shim.explore.finding_files import DATABASE, kind_of, no_such_file
from shim.explore.sides import side_of, side_of_table
from shim.explore.stored_tables import tables_in
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, list_items, unquote
from shim.undo.store import newest_copy

if TYPE_CHECKING:
    from shim.explore.stored_tables import StoredTable
    from shim.explore.workspace import Workspace


@dataclass
class Difference:
    """Between two tables, which stand under the empty name, or between the tables of two databases."""

    labels: tuple[str, str] = ("A", "B")
    tables: dict[str, Comparison] = field(default_factory=dict)
    tables_only_in_a: dict[str, int | None] = field(default_factory=dict)  # with their rows; None for a view
    tables_only_in_b: dict[str, int | None] = field(default_factory=dict)
    changed_views: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_same(self) -> bool:
        has_others = self.tables_only_in_a or self.tables_only_in_b or self.changed_views
        return not has_others and all(each.is_same for each in self.tables.values())


def difference_of(workspace: Workspace, first: str, second: str | None, database: str | None, key: str) -> Difference:
    """Raises Failure."""
    are_databases = [kind_of(each) == DATABASE for each in (first, second) if each is not None]
    if all(are_databases) and (database or key):
        raise invalid_input("--db and --key are for two tables, and not for whole databases")
    if second is None:
        return _since_last_copy(workspace, first)
    if all(are_databases):
        return _between_databases(workspace, first, second, Difference())
    if any(are_databases):
        other = second if are_databases[0] else first
        raise invalid_input(f"{other} is no database, and the other side is; for a table, give its name and --db FILE")
    result, tables = Difference(), None
    if database:
        name = workspace.attach(_existing(database), _say_waiting)
        workspace.fetch(f"USE {identifier(name)}")
        tables = tables_in(workspace, name)
    a, b = (side_of(each, workspace, tables, result.notes) for each in (first, second))
    result.tables[""] = compare(workspace, a, b, _names_in(key))
    return result


def _since_last_copy(workspace: Workspace, database: str) -> Difference:
    if kind_of(_existing(database)) != DATABASE:
        raise invalid_input(f"{database} is not a DuckDB database; give a second side to compare it with")
    copy = newest_copy(database)
    if copy is None:
        raise invalid_input(f"undo keeps no whole copy of {database}; duckdb-shim undo --list shows what it keeps")
    return _between_databases(workspace, copy, database, Difference(labels=("the kept copy", database)))


def _between_databases(workspace: Workspace, first: str, second: str, result: Difference) -> Difference:
    if os.path.samefile(first, second):
        return result
    in_a, in_b = (
        {table.name.lower(): table for table in tables_in(workspace, workspace.attach(path, _say_waiting))}
        for path in (first, second)
    )
    result.tables_only_in_a = {in_a[name].name: _rows_of(in_a[name], workspace) for name in in_a if name not in in_b}
    result.tables_only_in_b = {in_b[name].name: _rows_of(in_b[name], workspace) for name in in_b if name not in in_a}
    for a, b in ((in_a[name], in_b[name]) for name in in_a if name in in_b):
        if a.view_definition != b.view_definition:
            result.changed_views.append(b.name)
        elif not a.view_definition:
            result.tables[b.name] = compare(workspace, side_of_table(a, workspace), side_of_table(b, workspace), [])
    return result


def _rows_of(table: StoredTable, workspace: Workspace) -> int | None:
    return None if table.view_definition else side_of_table(table, workspace).rows


def _names_in(key: str) -> list[str]:
    """Separated by commas. A name that holds one stands in double quotes."""
    if '"' not in key:
        return [name.strip() for name in key.split(",") if name.strip()]
    tokens = Statement(key).tokens
    return [" ".join(unquote(tokens[at]) for at in item) for item in list_items(tokens)]


def _existing(path: str) -> str:
    if not os.path.exists(path):
        raise no_such_file(path)
    return path


def _say_waiting(text: str) -> None:
    tell(f"note: {text}")
