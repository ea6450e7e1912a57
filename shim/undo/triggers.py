"""For a hand-off: whether adding rows to a database may destroy others, through a stored trigger."""

from __future__ import annotations

import os

from shim.base.database_files import is_database, reading
from shim.base.failure import Failure
from shim.engine.locks import take_turn
from shim.undo.damage import has_destroying_trigger

LAST_FORMAT_WITHOUT_TRIGGERS = 68  # that of DuckDB 1.5


def can_hold_triggers(path: str) -> bool:
    """By the file's header alone."""
    if not is_database(path):
        return False
    with reading(path) as descriptor:
        return int.from_bytes(os.pread(descriptor, 8, 12), "little") > LAST_FORMAT_WITHOUT_TRIGGERS


def may_destroy_by_trigger(path: str) -> bool:
    """Before the real binary opens the file. True also where its triggers cannot be listed."""
    if not can_hold_triggers(path):
        return False
    take_turn(path)  # or another shim's look could lock our binary out
    try:
        from shim.engine.catalog import Catalog, Unknowable
        from shim.engine.database import Opener

        database = Opener(lambda note: None).open(path, read_only=True)
    except (ImportError, Failure):
        return True
    try:
        return any(map(has_destroying_trigger, Catalog(database).triggers().values()))
    except Unknowable:
        return True
    finally:
        database.close()
