"""A write that may replace or delete files: keep them first, or refuse it, and afterwards tell what went."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from shim.base.database_files import is_database
from shim.sql.file_writes import EMPTIES, EXPORTS, PARTS
from shim.undo.disk import differing, file_stamps
from shim.undo.store import NotKept
from shim.undo.targets import foreign_members, targets_of
from shim.undo.telling import refusal, shown_path
from shim.values.showing import counted, shown_file, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.file_writes import FileWrite
    from shim.undo.keeper import Keeper
    from shim.undo.store import Item
    from shim.undo.targets import Target
    from shim.undo.telling import Teller

MOST_NAMED = 3
_INSTEAD = "write to another path, or delete the old one yourself first"


class Replacement:
    def __init__(self, write: FileWrite, path: str, inputs: list[str]) -> None:
        """`path` is absolute, as are the names and patterns of the files that the statement reads."""
        self.write = write
        self.path = path
        self.targets = targets_of(write, path)
        self.fault = ""  # why some target has no copy
        self.is_routine = False  # the conversation has just made what is there
        self.items: list[Item] = []
        self._inputs = list(map(os.path.realpath, inputs)) if self.targets else []
        self._databases = [each.path for each in self.targets if each.members == [""] and is_database(each.path)]

    @property
    def own_input(self) -> str:
        """A file at risk that the statement also reads."""
        paths = (os.path.realpath(each.path + member) for each in self.targets for member in each.members)
        return next((path for path in paths for pattern in self._inputs if _matches(path, pattern)), "")

    @property
    def makes_all_anew(self) -> bool:
        """Whether all that is at the path afterwards is this conversation's own."""
        return self.is_routine or self.write.way not in (PARTS, EXPORTS)

    @property
    def size(self) -> int:
        return sum(each.stamps[member][0] for each in self.targets for member in each.members)

    def narrow_to(self, partitions: list[tuple[str | None, ...]]) -> None:
        """Leave out the files in other partitions than these, which have one value for each partition column."""
        written = {tuple(value or "" for value in values) for values in partitions}
        for target in self.targets:
            target.members = [each for each in target.members if _may_be_among(each, self.write.partitions, written)]

    def keep(self, keeper: Keeper, *, may_link: bool = True, may_refuse: bool = True) -> None:
        """Raises Failure where no copy can be kept of a write that looks like a mistake."""
        for target in self.targets:
            try:
                self.items.append(keeper.keep_target(target, may_link=may_link))
                keeper.add_cause(self.items[-1], self.write.verb)
            except NotKept as reason:
                self.fault = str(reason)
                if may_refuse and (evidence := self._evidence(target)):
                    raise refusal(self.write.verb, evidence, self.fault, _INSTEAD) from None

    def settle(self, keeper: Keeper) -> None:
        """After the write."""
        if keeper.settle_links(self.items):
            self.fault = "DuckDB wrote into the old file, where it usually makes a new one"

    def note(self, teller: Teller, count: str = "") -> str:
        """After the write: what has gone, after the statement's count. Empty if nothing has."""
        lost = [each.path + member for each in self.targets for member in self._lost_from(each)]
        needs_no_words = self.is_routine and self.write.way != PARTS and not (self.fault or self.own_input)
        if not lost or needs_no_words:
            return ""
        loss = "; ".join(filter(None, (count, self._words_for(lost))))
        if self.fault:
            return teller.not_kept(loss, self.fault)
        return teller.kept(loss, "it" if len(lost) == 1 else "them")

    def _words_for(self, lost: list[str]) -> str:
        verb = "deleted" if self.write.way == EMPTIES else "replaced"
        if len(lost) > 1:
            folder = os.path.commonpath(lost) if len(self.targets) > 1 else self.targets[0].path
            names = some([shown_file(os.path.relpath(path, folder)) for path in lost], MOST_NAMED)
            return f"{verb} {counted(len(lost), 'file')} in {shown_path(folder)} ({names})"
        if lost[0] in self._databases:
            return f"{verb} the database {shown_path(lost[0])}"
        return f"{verb} {shown_path(lost[0])}" + (", which it read" if self.own_input == lost[0] else "")

    def _lost_from(self, target: Target) -> list[str]:
        """The most surprising first."""
        foreign = set(foreign_members(self.write, target))
        lost = set(differing(target.stamps, file_stamps(target.path))) & set(target.members)
        return sorted(lost, key=lambda member: (member not in foreign, member))

    def _evidence(self, target: Target) -> str:
        if target.path in self._databases and self.write.verb != ".open":
            return f"{shown_path(target.path)} is a database"
        if self.own_input:
            return f"it would replace its own input, {shown_path(self.own_input)}"
        if foreign := foreign_members(self.write, target):
            return f"OVERWRITE would delete {shown_path(target.path + foreign[0])}, which no such COPY wrote"
        return ""


def _matches(path: str, pattern: str) -> bool:
    is_as_deep = "**" in pattern or path.count("/") == pattern.count("/")
    return path == pattern or (is_as_deep and fnmatchcase(path, pattern.replace("**/", "*")))


def _may_be_among(member: str, columns: list[str], written: set[tuple[str, ...]]) -> bool:
    from urllib.parse import unquote

    folders = (name.partition("=") for name in member.split("/")[1:-1])
    values = {unquote(column).lower(): unquote(value) for column, _, value in folders}
    found = tuple(values.get(column.lower(), "") for column in columns)
    return found in written or not {"", "NULL", "__HIVE_DEFAULT_PARTITION__"}.isdisjoint(found)
