"""What the checks need not look at again. Between calls only digests are kept."""

from __future__ import annotations

import os
import time

from shim import VERSION
from shim.base import state
from shim.engine import versions
from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.engine.startup import MEMORY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.adviser import Context
    from shim.engine.facts import Facts

# A generated script repeats a few statements with other values. Each is looked at this often.
MOST_ALIKE = 20
MOST_REMOVED = 50  # strings that one call leaves digests of
SETTLED_SECONDS = 1  # a file that is younger may change again without a new time


class Memory:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._looks: dict[tuple[object, ...], int] = {}  # by a statement's shape
        self._removed: set[str] = set()  # the strings in this call's UPDATEs and DELETEs

    def identity(self, facts: Facts) -> str:
        """Changes whenever the data that a statement reads may have. Empty where that cannot be told."""
        database = self._context.database_path
        paths = [file.path for file in facts.files]
        if database != MEMORY:
            paths += [database, *filter(os.path.exists, [f"{database}.wal"])]
        if not paths or not self._context.probe(0).is_untouched or facts.has(*VOLATILE_FUNCTIONS, "getenv"):
            return ""
        try:
            found = [os.stat(path) for path in paths]
        except (OSError, ValueError):
            return ""  # such as a pattern
        if any(time.time() - each.st_mtime < SETTLED_SECONDS for each in found):
            return ""
        stamps = [(each.st_dev, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found]
        return repr((VERSION, versions.VERSION, os.environ.get("TZ"), stamps))

    def is_routine(self, facts: Facts, signs: frozenset[str]) -> bool:
        return bool(self._looks) and self._looks.get(_shape(facts, signs), 0) >= MOST_ALIKE

    def add_look(self, facts: Facts, signs: frozenset[str]) -> None:
        shape = _shape(facts, signs)
        self._looks[shape] = self._looks.get(shape, 0) + 1

    def is_known_clean(self, facts: Facts) -> bool:
        key = self._clean_key(facts)
        return bool(key) and state.recall(key) is not None

    def add_clean(self, facts: Facts) -> None:
        if key := self._clean_key(facts):
            state.remember(key)

    def add_removal(self, facts: Facts) -> None:
        self._removed.update(_strings(facts))

    def looks_for_removed(self, facts: Facts) -> bool:
        """To find nothing by a string that an UPDATE or a DELETE has named is to find that it has worked."""
        strings = _strings(facts)[:MOST_REMOVED]
        return any(each in self._removed or state.recall(self._removed_key(each)) is not None for each in strings)

    def close(self) -> None:
        if self._context.database_path != MEMORY:
            for string in list(self._removed)[:MOST_REMOVED]:
                state.remember(self._removed_key(string))

    def _clean_key(self, facts: Facts) -> str:
        identity = self.identity(facts)
        return identity and f"clean {identity} {sorted(self._context.checks_off)} {facts.runs.text}"

    def _removed_key(self, string: str) -> str:
        return f"removed {self._context.conversation} {self._context.database_path} {string}"


def _strings(facts: Facts) -> list[str]:
    return [token for token in facts.runs.tokens if token[0] == "'"]


def _shape(facts: Facts, signs: frozenset[str]) -> tuple[object, ...]:
    """What the statements of a generated script share: all but their values, and the numbers at the ends of names."""
    words = ("?" if word[-1] == "'" else word.rstrip("0123456789") for word in facts.runs.words)
    return signs, *words
