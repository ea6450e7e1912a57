"""Put the items of a step back. What they replace is kept first, and a killed undo can be run again."""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack, suppress

from shim.base.failure import Failure
from shim.engine.locks import locked, take_turn
from shim.undo import folder
from shim.undo.disk import copy, database_stamps, differing
from shim.undo.keeper import Keeper, stamps_of
from shim.undo.store import FILES, TABLES, NotKept, steps
from shim.undo.targets import Target
from shim.undo.telling import shown_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.undo.store import Item, Step


class NotRestored(Failure):
    def __init__(self, message: str) -> None:
        super().__init__("Undo", message)


def is_within(path: str, folder_path: str) -> bool:
    return path == folder_path or path.startswith(folder_path.rstrip("/") + "/")


def members_of(item: Item, only: str = "") -> list[str]:
    """Those that an undo replaces or removes, at or under the path `only`."""
    if item.kind != FILES:
        return [""] if is_within(item.path, only or "/") else []
    changed = differing(item.before, stamps_of(item) if item.after is None else item.after)
    restorable = (member for member in changed if member in item.copied or member not in item.before)
    return [member for member in restorable if is_within(item.path + member, only or "/")]


def changed_since(item: Item, only: str = "") -> str:
    """A file that is no longer as the call left it; empty if there is none, or it cannot be told."""
    if item.after is None or item.is_being_restored:
        return ""
    changed = differing(item.after, stamps_of(item))
    if item.kind != FILES:
        return item.path if changed else ""
    return next((item.path + member for member in sorted(set(changed) & set(members_of(item, only)))), "")


class Restorer:
    def __init__(self, step: Step, only: str, *, force: bool, note: Callable[[str], None]) -> None:
        """The caller has claimed the step."""
        self.replaced = Keeper(0, step.working_folder, is_by_undo=True)
        self._step = step
        self._only = only
        self._force = force
        self._note = note
        self._to_begin: list[Item] = []

    def restore(self) -> None:
        """Raises Failure or OSError. Restoring an item twice does no harm, so none is used up until all are back."""
        chosen = [(item, members) for item in self._step.items if (members := members_of(item, self._only))]
        for item, _ in chosen:
            self._check(item)
        self._to_begin = [item for item, _ in chosen]
        try:
            for item, members in reversed(chosen):
                self._restore_item(item, members)
        finally:
            self.replaced.finish()
        self._use_up(chosen)

    def _check(self, item: Item) -> None:
        for member in item.copied.keys() & members_of(item) if item.kind == FILES else item.copied:
            kept = self._step.copy_of(item, member)
            if not os.path.lexists(kept) or os.lstat(kept).st_size < item.copied[member][0]:  # a link may have grown
                raise NotRestored(f"the copy of {shown_path(item.path + member)} is damaged, so nothing was restored")
        if item.kind != FILES and os.path.isfile(item.path):
            with locked(item.path, for_writing=True, note=self._note):
                pass  # the turn lasts, so no shim opens it from here on
        if not self._force and (path := changed_since(item, self._only)):
            raise NotRestored(
                f"{shown_path(path)} has changed since that call, so nothing was restored; --force restores it anyway,"
                f" and keeps the present one. The copy is {self._step.copy_of(item, path.removeprefix(item.path))}"
            )

    def _restore_item(self, item: Item, members: list[str]) -> None:
        if item.kind == FILES:
            self._restore_files(item, members)
            return
        with ExitStack() as locks:
            if item.kind == TABLES:
                self._restore_tables(item)
            else:
                self._restore_database(item, locks)
            _reconnect_earlier_step(item, self._step)

    def _restore_tables(self, item: Item) -> None:
        from shim.undo.parts_back import put_back

        try:
            put_back(item, self._step.copy_of(item), self._keeping, self._begin, self.replaced)
        except NotRestored:
            raise
        except Failure as failure:
            cause = failure.message.partition("\n")[0]
            where = (
                f"ATTACH '{self._step.copy_of(item)}' (READ_ONLY) has the rows"
                if os.path.exists(self._step.copy_of(item))
                else "undo --list --json has the SQL"
            )
            raise NotRestored(f"{shown_path(item.path)} was not fully restored: {cause}; {where}") from None

    def _restore_database(self, item: Item, locks: ExitStack) -> None:
        take_turn(item.path)
        if os.path.isfile(item.path):
            locks.enter_context(locked(item.path, for_writing=True, note=self._note))
            self.replaced.opened(item.path)
            self._keeping(lambda: self.replaced.keep_database(item.path))
        self._begin()
        drafts = {member: self._draft(item, member) for member in sorted(item.copied)}
        locks.enter_context(locked(drafts[""], for_writing=True))  # until its log is beside it
        # The present log goes first: the old file with that log would be corrupt, and each state here opens.
        for member in database_stamps(item.path).keys() - {""}:
            os.unlink(item.path + member)
        for member, draft in drafts.items():
            os.replace(draft, item.path + member)

    def _restore_files(self, item: Item, members: list[str]) -> None:
        target = Target(item.path, is_unlinked=True)
        target.members = [member for member in members if member in target.stamps]
        linked = {member for member in target.members if _has_other_names(item.path + member)}
        if target.members:
            self._keeping(lambda: self.replaced.keep_target(target, may_link=False))
        self._begin()
        for member in target.members:
            if member not in item.copied:
                os.unlink(item.path + member)
                _remove_empty_folders(os.path.dirname(item.path + member), item.path)
        for member in members:
            if member in item.copied:
                with suppress(OSError):
                    os.rmdir(item.path + member)  # a folder may have taken the file's place
                _move_into_place(self._draft(item, member), item.path + member, has_other_names=member in linked)

    def _keeping(self, keep: Callable[[], object]) -> None:
        try:
            keep()
        except NotKept as reason:
            if not self._force:
                raise NotRestored(f"what is there now cannot be kept ({reason}); --force goes ahead") from None

    def _begin(self) -> None:
        """Before the first change. From here on, a file that differs is our own work."""
        items, self._to_begin = self._to_begin, []
        for item in items:
            if item.after is None and item.kind == FILES:
                item.after = stamps_of(item)
            item.is_being_restored = True
        if items:
            self._step.save()

    def _draft(self, item: Item, member: str) -> str:
        """The copy, beside its place and ready to be renamed into it."""
        parent, name = os.path.split(item.path + member)
        draft = os.path.join(parent, f".{name[:200]}.undo")
        os.makedirs(parent, exist_ok=True)
        with suppress(FileNotFoundError):
            os.unlink(draft)
        copy(self._step.copy_of(item, member), draft)
        if not os.path.islink(draft):
            owner = os.stat(item.path + member if os.path.exists(item.path + member) else parent)
            with suppress(PermissionError):
                os.chown(draft, owner.st_uid, owner.st_gid)
            with open(draft, "rb") as file:
                os.fsync(file.fileno())
            os.chmod(draft, item.copied[member][1])
        os.utime(draft, ns=(item.before[member][1],) * 2, follow_symlinks=False)
        return draft

    def _use_up(self, chosen: list[tuple[Item, list[str]]]) -> None:
        step, spent = self._step, set()
        for item, members in chosen:
            item.is_being_restored = False
            if item.kind != FILES or members == members_of(item):
                spent.add(item)
                continue
            for member in members:
                for table in (item.before, item.after or {}, item.copied):
                    table.pop(member, None)
        step.items = [item for item in step.items if item not in spent]
        step.save()
        if not step.items:
            folder.remove(step.location)
            return
        for item in spent:
            folder.remove(os.path.dirname(step.copy_of(item)))
        step.declare_size(folder.measure(step.location))
        step.save()  # which gives the folder its age back


def _has_other_names(path: str) -> bool:
    return not os.path.islink(path) and os.stat(path).st_nlink > 1


def _move_into_place(draft: str, path: str, *, has_other_names: bool) -> None:
    """A file that has other names was written through all of them, so it is restored through them too."""
    if has_other_names and not os.path.islink(draft):
        shutil.copy2(draft, path)
        os.unlink(draft)
    else:
        os.replace(draft, path)


def _remove_empty_folders(path: str, top: str) -> None:
    with suppress(OSError):
        while is_within(path, top) and path != top:
            os.rmdir(path)
            path = os.path.dirname(path)


def _reconnect_earlier_step(item: Item, restored: Step) -> None:
    """The database has other stamps now, but is again as the call before left it."""
    for step in steps():
        earlier = [each for each in step.items if each.path == item.path and each.after == item.before]
        if earlier and step.time < restored.time and (claimed := folder.claim(step.location)) is not None:
            for each in earlier:
                each.after = database_stamps(item.path)
            step.save()
            os.close(claimed)
            return
