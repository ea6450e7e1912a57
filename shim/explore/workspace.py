"""A database in memory from which the user's files and databases are read, and never written."""

from __future__ import annotations

import copy
import itertools
import os
import time
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from shim.base.background import Background
from shim.data.keys import Keys
from shim.engine.catalog import Catalog
from shim.engine.database import Opener
from shim.engine.interrupter import INTERRUPTER
from shim.engine.locks import when_unlocked
from shim.engine.probe import Probe
from shim.engine.startup import MEMORY
from shim.query.questions import Questions
from shim.sql.statement import Statement
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.base.settings import Settings
    from shim.engine.database import Row

Item = TypeVar("Item")

MOST_THREADS = 8
_OWN = "memory.main"


class Workspace:
    def __init__(self, settings: Settings, spill_folder: str, seconds: float) -> None:
        """After so many seconds, every question fails."""
        chosen = {"memory_limit": settings.memory_limit, "threads": settings.threads, "temp_directory": spill_folder}
        config = {name: value for name, value in chosen.items() if value}
        self._database = Opener(lambda note: None, config=config).open(MEMORY)
        self._catalog = Catalog(self._database)
        self._deadline = time.monotonic() + seconds
        self._names = {"memory", "system", "temp", "main"}
        self._numbers = itertools.count(1)
        self.probe = Probe(self._database, self._catalog, seconds)
        self.keys = Keys(Questions(self.probe, is_vetted=True))

    def for_each(self, items: list[Item], work: Callable[[Item, Workspace], None]) -> None:
        """Work on several at once, each thread with a connection of its own. They are begun in their order."""
        waiting = iter(items)

        def take_turns(workspace: Workspace) -> None:
            for item in waiting:
                work(item, workspace)

        count = min(self._database.setting("threads"), MOST_THREADS, len(items))
        others = [Background(partial(take_turns, self._on_another_connection())) for _ in range(count - 1)]
        take_turns(self)
        for other in others:
            other.result()

    def _on_another_connection(self) -> Workspace:
        other = copy.copy(self)
        other._database = self._database.second(with_positions=True)
        other.probe = Probe(other._database, self._catalog.copy_for(other._database), self.seconds_left)
        other.keys = Keys(Questions(other.probe, is_vetted=True))
        return other

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def fetch(self, sql: str) -> list[Row]:
        """Raises Failure."""
        INTERRUPTER.watch(self._database, lambda: not self.seconds_left)
        try:
            return self._database.fetch(sql)
        finally:
            INTERRUPTER.release(self._database)

    def columns_of(self, relation: str) -> dict[str, str]:
        """Their names and types."""
        return {name: kind for name, kind, *_ in self.fetch(f"DESCRIBE FROM {relation}")}

    def store(self, query: str) -> tuple[str, int]:
        """Run a query once. Returns the table that holds its rows, and their number."""
        table = f"{_OWN}.stored_{next(self._numbers)}"
        return table, self.fetch(f"CREATE TABLE {table} AS FROM ({query}\n)")[0][0]

    def drop(self, table: str) -> None:
        self.fetch(f"DROP TABLE {table}")

    def attach(self, path: str, on_wait: Callable[[str], None] | None = None) -> str:
        """Returns the name that it has got. Without `on_wait`, a file that is locked fails at once."""
        name = os.path.basename(path).lstrip(".").partition(".")[0] or "db"
        while name.lower() in self._names:
            name += "_"
        attach = f"ATTACH {literal(os.path.abspath(path))} AS {identifier(name)} (READ_ONLY)"
        if on_wait:
            when_unlocked(path, lambda: self.fetch(attach), on_wait)
        else:
            self.fetch(attach)
        self._names.add(name.lower())
        self._catalog.track(Statement(attach), None)
        return name
