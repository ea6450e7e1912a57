"""Keeps the copies of one call, on any route. It needs no engine."""

from __future__ import annotations

import os
import stat
import time
from collections import Counter
from contextlib import contextmanager, suppress

from shim.base.database_files import hold_open, is_database
from shim.base.failure import Failure
from shim.engine.locks import locked
from shim.undo import folder
from shim.undo.disk import copy, database_stamps, differing, file_stamps, last_checkpoint
from shim.undo.space import watch_space
from shim.undo.store import DATABASE, FILES, TABLES, Item, NotKept, Step, make_room
from shim.undo.telling import Teller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal

    from shim.undo.disk import Stamps
    from shim.undo.targets import Target

MOST_CAUSES = 5
SPARE_BYTES = 1_000_000
_of_call: list[Keeper] = []


def stamps_of(item: Item) -> Stamps:
    return file_stamps(item.path) if item.kind == FILES else database_stamps(item.path)


def working_folder() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def keeper_of_call(budget: int) -> Keeper:
    """The one of this process. A call that is handed over late goes on with the copies and notes that it has."""
    if not _of_call or _of_call[0].is_finished:
        _of_call[:] = [Keeper(budget, working_folder())]
        watch_space(_of_call[0].give_up)
    return _of_call[0]


class Keeper:
    """Each path is kept once, as it was before the call first destroyed anything in it."""

    def __init__(self, budget: int, working_folder: str, *, is_by_undo: bool = False) -> None:
        self.budget = budget
        self.step = Step("", working_folder, is_by_undo=is_by_undo)
        self.is_finished = False
        self.teller = Teller()
        self.damages: Counter[str] = Counter()  # how many statements may have destroyed something in each database
        self.faults: dict[str, str] = {}  # why a database has no copy
        self._claim: int | None = None
        self._items: dict[tuple[str, str], Item] = {}
        self._at_opening: dict[str, Stamps] = {}
        self._kept_as_opened: set[str] = set()
        self._size = self._reserved = 0

    def opened(self, path: str, *, is_new: bool = False) -> None:
        """Note the state of a database that the call has open, and has not yet written to."""
        if os.path.isfile(path):
            hold_open(path)
        if path not in self._at_opening:
            self._at_opening[path] = {} if is_new else database_stamps(path)

    def has_whole(self, path: str) -> bool:
        return "" in self._items[DATABASE, path].copied if (DATABASE, path) in self._items else False

    def has_changed(self, path: str) -> bool:
        items = [self._items[kind, path] for kind in (DATABASE, TABLES) if (kind, path) in self._items]
        return any((item.after or database_stamps(path)) != item.before for item in items)

    def goes_back_to_opening(self, path: str) -> bool:
        """Whether the copy of a database lacks what the call had added before it was made."""
        return path in self._kept_as_opened

    def keep_database(self, path: str, *, may_link: bool = False) -> Item:
        """Raises NotKept. The call either has it open and is between two statements, or has yet to open it."""
        item = self._item(DATABASE, path)
        item.after = None
        if self.has_whole(path):
            return item
        if path in self._at_opening:
            with self.keeping(item):
                if self._has_only_logged(path):
                    self._kept_as_opened.add(path)
                else:
                    item.before = database_stamps(path)
                self._copy(item, list(item.before), set())
            return item
        self._require_budget()
        try:
            # The lock comes first, so that the steps of calls in parallel have the order of their writes.
            with locked(path, for_writing=False), self.keeping(item):
                item.before = database_stamps(path)
                self._copy(item, list(item.before), {""} if may_link and len(item.before) == 1 else set())
        except (OSError, Failure) as error:
            raise NotKept(_cause_of(error)) from None
        return item

    def keep_target(self, target: Target, *, may_link: bool = True) -> Item:
        """Raises NotKept."""
        may_link = may_link and target.is_unlinked
        if target.members == [""] and not os.path.islink(target.path) and is_database(target.path):
            self.damages[target.path] += 1
            return self.keep_database(target.path, may_link=may_link)
        if os.path.realpath(folder.store_path()).startswith(target.path + "/") and target.is_emptied:
            raise NotKept("TMPDIR lies in that folder")
        item = self._item(FILES, target.path, target.stamps)
        unchanged = [member for member in target.members if target.stamps[member] == item.before.get(member)]
        if members := [member for member in unchanged if member not in item.copied]:
            with self.keeping(item):
                self._copy(item, members, set(members) - target.written_in_place if may_link else set())
        return item

    def tables_item(self, path: str) -> Item:
        """The item that takes the tables and rows of a large database."""
        item = self._item(TABLES, path)
        item.after = None
        return item

    def add_cause(self, item: Item, cause: str) -> None:
        if cause not in item.causes and len(item.causes) < MOST_CAUSES:
            item.causes.append(cause)

    @contextmanager
    def keeping(self, item: Item) -> Iterator[None]:
        """Opens the step, records the item afterwards, and turns what goes wrong into NotKept."""
        self._require_budget()
        try:
            if self._claim is None:
                folder.sweep()
                self.step.location, self._claim = folder.new_entry(folder.STEP)
                self.step.time = time.time()
                self.step.save()
            yield
            self.step.save_item(item)
        except (OSError, Failure) as error:
            raise NotKept(_cause_of(error)) from None

    def reserve(self, size: int) -> None:
        """Inside `keeping`. Raises NotKept."""
        if self._size + size >= self._reserved:
            # Some more than is needed, so that many small files do not each look through the store.
            is_free = self.step.is_by_undo  # which frees about as much as it takes
            left = 0 if is_free else make_room(size, self.step, self._size, self.budget)
            self._reserved = self._size + size + min(left, SPARE_BYTES)
            self.step.declare_size(self._reserved)
        self._size += size

    def recount(self) -> None:
        self._size = self._reserved = folder.measure(self.step.location)
        self.step.declare_size(self._size)

    def give_up(self) -> None:
        """From another thread, when the call's own write needs the space."""
        if self._claim is not None:
            self.teller.lost_copies = "the disk ran full, and the write came first"
            folder.remove(self.step.location)

    def settle_links(self, items: list[Item]) -> bool:
        """After a write: drop each link to a file that is still in its place. True if such a file was written to."""
        was_written_to = False
        copies = [(item, member) for item in items for member in item.copied]
        for item, member in copies:
            kept = self.step.copy_of(item, member)
            with suppress(FileNotFoundError):  # it was given up
                status = os.lstat(kept)
                if status.st_nlink > 1:
                    was_written_to = was_written_to or status.st_mtime_ns != item.before[member][1]
                    self._drop(item, [member])
                elif stat.S_ISREG(status.st_mode):
                    os.chmod(kept, 0o600)
        return was_written_to

    def released(self, path: str) -> None:
        """Note the state in which the call leaves a database."""
        for item in (self._items.get((kind, path)) for kind in (DATABASE, TABLES)):
            if item:
                item.after = database_stamps(path)

    def finish(self) -> None:
        """Keep only the copies of what has changed."""
        self.is_finished = True
        if self._claim is None:
            self.step.items.clear()
            return
        try:
            self.settle_links(self.step.items)
            self.step.items = list(filter(self._reduce_to_changes, self.step.items))
            if self.step.items:
                self.recount()
                self.step.save()
            else:
                folder.remove(self.step.location)
        except OSError:
            pass  # the record on disk stands, as that of a call that was killed
        os.close(self._claim)
        self._claim = None

    @property
    def verdict(self) -> Literal["", "kept", "not kept"]:
        """For the log, once the call is finished."""
        if self.teller.has_missed_a_copy or self.teller.lost_copies:
            return "not kept"
        return "kept" if self.step.items else ""

    def _has_only_logged(self, path: str) -> bool:
        """Whether all that the call has written is in its log, so that the file alone is the database as it was."""
        at_opening = self._at_opening[path]
        has_parts = (TABLES, path) in self._items and self._items[TABLES, path].parts
        if list(at_opening) != [""] or has_parts:
            return False
        return last_checkpoint(at_opening) == last_checkpoint(database_stamps(path))

    def _require_budget(self) -> None:
        if not self.budget and not self.step.is_by_undo:
            raise NotKept("undo is turned off")
        if self.teller.lost_copies:
            raise NotKept(self.teller.lost_copies)

    def _item(self, kind: str, path: str, stamps: Stamps | None = None) -> Item:
        if (kind, path) not in self._items:
            before = stamps or self._at_opening.get(path) or database_stamps(path)
            place = os.path.join(f"{kind}-{os.urandom(3).hex()}", os.path.basename(path))
            self._items[kind, path] = Item(kind, path, before, place)
            self.step.items.append(self._items[kind, path])
        return self._items[kind, path]

    def _copy(self, item: Item, members: list[str], linkable: set[str]) -> None:
        statuses = {member: os.lstat(item.path + member) for member in members}
        self.reserve(sum(status.st_size for status in statuses.values()))
        try:
            for member in members:
                source = item.path + member
                is_open = source.startswith(tuple(self._at_opening))  # a database of this call, or its log
                copy(source, self.step.copy_of(item, member), may_link=member in linkable and not is_open)
        except BaseException:
            self._drop(item, members)
            self.recount()
            raise
        item.copied |= {member: [status.st_size, stat.S_IMODE(status.st_mode)] for member, status in statuses.items()}

    def _drop(self, item: Item, members: list[str]) -> None:
        for member in members:
            item.copied.pop(member, None)
            if os.path.lexists(kept := self.step.copy_of(item, member)):
                os.unlink(kept)

    def _reduce_to_changes(self, item: Item) -> bool:
        """Whether anything is left of it."""
        after = stamps_of(item) if item.after is None else item.after
        changed = set(differing(item.before, after))
        if item.kind == FILES:
            self._drop(item, [member for member in item.copied if member not in changed])
            item.before = {member: stamp for member, stamp in item.before.items() if member in changed}
            after = {member: stamp for member, stamp in after.items() if member in changed}
        item.after = after
        is_harmed = item.kind == FILES or self.step.is_by_undo or self.damages[item.path] > 0
        if changed and is_harmed and (item.copied or item.parts):
            return True
        folder.remove(os.path.dirname(self.step.copy_of(item)))
        return False


def _cause_of(error: OSError | Failure) -> str:
    if isinstance(error, Failure):
        return error.message.partition("\n")[0]
    return f"{error.filename or folder.store_path()}: {error.strerror}"
