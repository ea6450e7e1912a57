"""Put the parts of a large database back, with the SQL that was recorded for each."""

from __future__ import annotations

import os

from shim.base.failure import Failure
from shim.engine.database import Opener
from shim.sql.tokens import literal
from shim.undo.parts import KEPT, attached, entry_named
from shim.values.showing import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from shim.engine.database import Database
    from shim.undo.keeper import Keeper
    from shim.undo.store import Item

_REPLACED = "duckdb_shim_replaced"


def put_back(
    item: Item, copy: str, keeping: Callable[[Callable[[], object]], None], begin: Callable[[], None], replaced: Keeper
) -> None:
    """Restore all tables in one transaction, after `replaced` has kept the rows that they replace. Raises Failure."""
    if not os.path.isfile(item.path):
        raise Failure("IO", "it is gone, and only a part of it was kept")
    database = Opener(print).open(item.path)
    database.has_only_read = False
    try:
        if os.path.exists(copy):
            database.fetch(f"ATTACH {literal(copy)} AS {KEPT} (READ_ONLY)")
        keeping(lambda: _keep_replaced(item, database, replaced))
        begin()
        views = [part for part in reversed(item.parts) if part["kind"] == "view"]
        _run(database, [part for part in reversed(item.parts) if part not in views])
        _restore_views(database, views)
    finally:
        database.close()


def _run(database: Database, parts: list[dict[str, Any]]) -> None:
    database.fetch("BEGIN")
    try:
        for part in parts:
            if part["when"] and not database.fetch(part["when"])[0][0]:
                continue
            if part["is_whole"] and (kind := _other_kind_in_place_of(part, database)):
                database.fetch(f"DROP {kind} {part['name']}")
            for text in part["restore"]:
                database.fetch(text)
    except Failure:
        database.fetch("ROLLBACK")
        raise
    database.fetch("COMMIT")


def _other_kind_in_place_of(part: dict[str, Any], database: Database) -> str:
    """`view` where a view has taken a table's name, and the other way round."""
    other = {"table": "view", "view": "table"}.get(part["kind"], "")
    return other if other and database.fetch(entry_named(other, part["schema"], part["plain_name"])) else ""


def _restore_views(database: Database, views: list[dict[str, Any]]) -> None:
    """Each once those that it reads are there."""
    failures = []
    for view in views:
        try:
            _run(database, [view])
        except Failure as failure:
            failures.append((view, failure))
    if failures and len(failures) == len(views):
        raise failures[0][1]
    if failures:
        _restore_views(database, [view for view, _ in failures])


def _keep_replaced(item: Item, database: Database, replaced: Keeper) -> None:
    own = replaced.tables_item(item.path)
    tables = [part for part in item.parts if database.fetch(entry_named("table", part["schema"], part["plain_name"]))]
    if not (tables := [part for part in tables if part["replaces"]]):
        return
    with replaced.keeping(own), attached(database, replaced.step.copy_of(own), _REPLACED):
        for number, part in enumerate(tables, 1):
            still_binds = database.look_up(f"{part['replaces']} LIMIT 0") is not None
            query = part["replaces"] if still_binds else f"FROM {part['name']}"
            ((rows,),) = database.fetch(f"CREATE TABLE {_REPLACED}.replaced_{number} AS {query}")
            own.parts.append({"what": f"{counted(rows)} of {part['name']} as replaced_{number}", "restore": []})
