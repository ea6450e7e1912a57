"""What the checks need not look at again. Between calls only digests are kept."""

from __future__ import annotations

import os
import time
from functools import lru_cache
from itertools import pairwise

from shim import VERSION
from shim.base import state
from shim.base.stamps import stamp
from shim.engine import versions
from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.engine.startup import MEMORY
from shim.query.questions import Answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe

# A generated script repeats a few statements with other values. Each is looked at this often.
MOST_ALIKE = 20
MOST_REMOVED = 50  # strings that one call leaves digests of
MOST_FLOAT_RESULTS = 50  # of one call, since each leaves a file
SETTLED_SECONDS = 1  # a file that is younger may change again without a new time


class Memory:
    def __init__(self, conversation: str | None, database_path: str, checks_off: frozenset[str]) -> None:
        self.has_created_table = False
        self.bare_decimals: set[str] = set()  # the tables that this call has created with such a column
        self.columns: dict[str, list[str]] = {}  # of the tables that it has loaded files into
        self._conversation = conversation
        self._database_path = database_path
        self._checks_off = checks_off
        self._answers = Answers()
        self._looks: dict[tuple[object, ...], int] = {}  # by a statement's shape
        self._passed: set[tuple[str, ...]] = set()  # the statements that the guards have let through, without values
        self._removed: set[str] = set()  # the strings in this call's UPDATEs and DELETEs
        self._float_results = 0

    def follow(self, outcome: Outcome) -> None:
        statement = outcome.facts.runs
        self.has_created_table |= statement.creates == "table"
        if not statement.is_query and not statement.write_verb:
            self._passed, self.columns = set(), {}  # a name may now mean something else
        elif statement.write_verb and not outcome.failure and _rests_on_names_alone(outcome.facts):
            self._passed.add(_without_values(outcome.facts))
        if statement.write_verb in ("update", "delete") and outcome.changed != 0 and not outcome.failure:
            for string in _strings(outcome.facts):
                self._add_removed(string)

    def has_passed_guards(self, facts: Facts) -> bool:
        return bool(self._passed) and _rests_on_names_alone(facts) and _without_values(facts) in self._passed

    def answers(self, facts: Facts, probe: Probe) -> Answers:
        identity = self._identity(facts, probe)
        if not identity or identity != self._answers.identity:
            self._answers = Answers(identity)
        return self._answers

    def is_routine(self, facts: Facts, signs: frozenset[str]) -> bool:
        return bool(self._looks) and self._looks.get((signs, _shape(facts)), 0) >= MOST_ALIKE

    def add_look(self, facts: Facts, signs: frozenset[str]) -> None:
        shape = signs, _shape(facts)
        self._looks[shape] = self._looks.get(shape, 0) + 1

    def is_known_clean(self, facts: Facts, probe: Probe) -> bool:
        key = self._clean_key(facts, probe)
        return bool(key) and state.recall(key) is not None

    def add_clean(self, facts: Facts, probe: Probe) -> None:
        if key := self._clean_key(facts, probe):
            state.remember(key)

    def looks_for_removed(self, facts: Facts) -> bool:
        """To find nothing by a string that an UPDATE or a DELETE has named is to find that it has worked."""
        strings = _strings(facts)[:MOST_REMOVED]
        return any(each in self._removed or state.recall(self._removed_key(each)) is not None for each in strings)

    def may_keep_float_result(self) -> bool:
        self._float_results += 1
        return self._float_results <= MOST_FLOAT_RESULTS

    def _add_removed(self, string: str) -> None:
        if self._database_path != MEMORY and len(self._removed) < MOST_REMOVED and string not in self._removed:
            state.remember(self._removed_key(string))
        self._removed.add(string)

    def _identity(self, facts: Facts, probe: Probe) -> str:
        """Return a text that changes whenever the data that a statement reads may have; empty if there is none."""
        paths = [file.path for file in facts.files]
        if self._database_path != MEMORY:
            paths += [self._database_path, *filter(os.path.exists, [f"{self._database_path}.wal"])]
        if not paths or not probe.is_untouched or facts.has(*VOLATILE_FUNCTIONS, "getenv"):
            return ""
        try:
            found = [os.stat(path) for path in paths]
        except (OSError, ValueError):
            return ""  # such as a pattern
        if any(time.time() - each.st_mtime < SETTLED_SECONDS for each in found):
            return ""
        return repr((VERSION, versions.VERSION, os.environ.get("TZ"), list(map(stamp, found))))

    def _clean_key(self, facts: Facts, probe: Probe) -> str:
        identity = self._identity(facts, probe)
        return identity and f"clean {identity} {sorted(self._checks_off)} {facts.runs.text}"

    def _removed_key(self, string: str) -> str:
        return f"removed {self._conversation} {self._database_path} {string}"


def _strings(facts: Facts) -> list[str]:
    paths = {file.path for file in facts.files}
    return [token for token in facts.runs.tokens if token[0] == "'" and token[1:-1] not in paths]


def _rests_on_names_alone(facts: Facts) -> bool:
    """Whether its values cannot change which columns it reads, as those of `query_table('t')` or a macro can."""
    is_plain = not facts.files and facts.repeatable and facts.calls.isdisjoint(facts.source_names)
    return is_plain and facts.runs.has("from", "select") and not facts.has("columns", "pivot")


@lru_cache(1)
def _without_values(facts: Facts) -> tuple[str, ...]:
    words = ["", *facts.runs.words]
    return tuple(
        "?" if word.isdecimal() or (word[0] == "'" and before not in ("from", "join", "as", "into")) else word
        for before, word in pairwise(words)
    )


@lru_cache(1)
def _shape(facts: Facts) -> tuple[str, ...]:
    """What the statements of a generated script share: all but their values, and the numbers at the ends of names."""
    return tuple(["?" if word[-1] == "'" else word.rstrip("0123456789") for word in facts.runs.words])
