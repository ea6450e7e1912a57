"""Guards the stored databases of an in-process call."""

from __future__ import annotations

import os
from collections import Counter

from shim.base import state
from shim.engine.locks import end_turn, take_turn
from shim.undo.disk import is_large
from shim.undo.keeper import working_folder
from shim.undo.stored import meant, namesakes, writable_files
from shim.undo.telling import refusal, shown_path
from shim.values.showing import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Database
    from shim.engine.outcome import Outcome
    from shim.sql.statement import Statement
    from shim.undo.authorship import Authorship
    from shim.undo.change import Change
    from shim.undo.damage import Damage
    from shim.undo.keeper import Keeper
    from shim.undo.stored import DatabaseFile, Stored

# A look at the catalog takes time in proportion to its size. After this many, every database is kept whole.
MOST_LOOKS = 30
INSISTING_SECONDS = 600
# After these, the statement may have been committed all the same.
_UNSURE_FAILURES = ("INTERRUPT", "IO", "INTERNAL", "FATAL")


class DatabaseGuard:
    """Lives as long as its database is open."""

    def __init__(self, database: Database, keeper: Keeper, authorship: Authorship) -> None:
        self.files: dict[str, DatabaseFile] = {}
        self._database = database
        self._keeper = keeper
        self._teller = keeper.teller
        self._authorship = authorship
        self._found: dict[tuple[str, ...], list[Stored] | None] = {}  # since the catalog last changed
        self._has_uncommitted_schema = False
        self._looks = 0
        self._born: set[str] = set()  # tables that this call has made, and that no copy holds
        self._has_added = False
        self._pending: Change | None = None
        self._is_routine = False  # the pending change rewrites what this conversation has just made
        self._uncommitted: Counter[str] = Counter()  # destroying statements, by the path of their database
        self._awaits_commit = False  # before the way back is given, which a rollback would make false
        self._untold = 0

    def follow_attachments(self, new: list[str]) -> None:
        """Before the first write, and after ATTACH or DETACH. `new` are the files that the call has made."""
        known, self.files = self.files, writable_files(self._database, self.files)
        for file in known.values():
            if file not in self.files.values():
                self._release(file)
        for file in self.files.values():
            if file.path and file not in known.values():
                self._keeper.opened(file.path, is_new=file.path in map(os.path.realpath, new))
                self._authorship.opened(file.path)

    def before(self, damage: Damage, *, may_pick_rows: bool, is_rewrite: bool, finding: str) -> None:
        """Raises Failure where a check has a `finding` and no copy can be kept."""
        if not (change := self._change_by(damage)):
            return
        first_copies = [file.path for file in change.files if not self._keeper.has_whole(file.path)]
        change.keep(self._keeper, may_pick_rows=may_pick_rows)
        if change.fault and finding and not _is_insisted_on(damage.statement):
            instead = f"mend that, or run it again within {INSISTING_SECONDS // 60} minutes to go ahead"
            raise refusal(damage.label, finding, change.fault, instead)
        if first_copies and not any(map(self._keeper.goes_back_to_opening, first_copies)):
            self._born.clear()
        self._keeper.damages.update(file.path for file in change.files)
        self._pending = change
        self._is_routine = is_rewrite and all(
            self._authorship.made_name(file.path, damage.name[-1]) for file in change.files
        )
        if self._teller.notes_left and not self._is_routine:
            change.measure()

    def after(self, outcome: Outcome, runs: Statement) -> str:
        """The note that takes the place of the statement's count; empty if there is none."""
        change, self._pending = self._pending, None
        note = self._after_change(change, outcome) if change else ""
        if not outcome.failure:
            self._follow(runs, change)
        if self._uncommitted and not self._database.in_transaction:
            return self._end_transaction(is_committed=runs.verb in ("commit", "end") and not outcome.failure)
        return note

    def close(self, close_database: Callable[[], None]) -> str:
        """Returns a last note, or none. No other shim may write between the closing and our look at the files."""
        self._end_transaction(is_committed=False)
        kept = [file.path for file in self.files.values() if self._keeper.damages[file.path] and file.path]
        for path in kept:
            take_turn(path)
        try:
            close_database()
        finally:
            for file in self.files.values():
                self._release(file)
            for path in kept:
                end_turn(path)
        return self._last_note([path for path in kept if self._keeper.has_changed(path)])

    def _change_by(self, damage: Damage) -> Change | None:
        from shim.undo.change import Change

        key, files = (damage.kind, *damage.name), list(self.files.values())
        if key not in self._found and self._looks >= MOST_LOOKS and not any(is_large(each.path) for each in files):
            return Change(damage, files, None, self._database)
        if key not in self._found:
            self._found[key] = namesakes(damage, self._database)
            self._looks += 1
        if (found := self._found[key]) is None:
            return Change(damage, files, None, self._database)
        if len(found) > 1 and damage.name:
            self._born.discard(damage.name[-1])  # we do not know which of them the call has made
        targets = meant(damage, found)
        files = [self.files[name] for name in dict.fromkeys(each.database for each in targets) if name in self.files]
        return Change(damage, files, targets[0] if len(targets) == 1 else None, self._database) if files else None

    def _after_change(self, change: Change, outcome: Outcome) -> str:
        paths, failure = [file.path for file in change.files], outcome.failure
        has_missed = change.changes_rows and outcome.changed == 0
        if has_missed or (failure and failure.kind not in _UNSURE_FAILURES):
            self._keeper.damages.subtract(paths)
            return ""
        if self._database.in_transaction:
            self._uncommitted.update(paths)
        if failure or (self._is_routine and not change.fault):
            return ""
        if change.missed_rows(outcome.changed):
            change.fault = "more rows matched than a moment before, and only those are kept"
        returned = outcome.printed.count if outcome.printed and change.changes_rows else None
        note = self._note_on(change, returned if outcome.changed is None else outcome.changed)
        if not note and not change.damage.only_reshapes and not (change.changes_rows and change.stored):
            self._untold += 1
        return note

    def _note_on(self, change: Change, changed: int | None) -> str:
        damage, teller = change.damage, self._teller
        loss = change.losses(changed)
        if change.fault and (loss or damage.verb):
            return teller.not_kept(loss or damage.label, change.fault)
        if change.fault:
            self._keeper.faults.setdefault(change.files[0].path, change.fault)
        if not loss:
            return ""
        if damage.name and damage.name[-1] in self._born and self._keeper.has_whole(change.files[0].path):
            return teller.plain(f"{loss}; made by this call, so no copy is kept" if damage.verb == "drop" else loss)
        path = shown_path(change.files[0].path)
        if self._database.in_transaction:
            self._awaits_commit = True
            return teller.plain(loss)
        if self._has_added and self._keeper.goes_back_to_opening(change.files[0].path):
            return teller.kept(loss, f"{path} as it was before this call")
        return teller.kept(loss, "them" if loss.endswith(" rows") and damage.verb != "replace" else "it")

    def _follow(self, runs: Statement, change: Change | None) -> None:
        is_certain = runs.creates in ("table", "view") and not runs.has("exists") and not runs.creates_temporary
        if is_certain:
            for file in self.files.values():
                self._authorship.add_name(file.path, runs.target_name)
        if change and change.damage.verb in ("drop", "alter") and change.damage.name:
            self._born.discard(change.damage.name[-1])
        elif is_certain and not change:
            self._born.add(runs.target_name)
        self._has_added = self._has_added or (not change and runs.write_verb in ("insert", "merge"))
        leaves_catalog = runs.write_verb or runs.verb in ("begin", "commit")
        if not leaves_catalog and not (runs.verb == "rollback" and not self._has_uncommitted_schema):
            self._found.clear()
        self._has_uncommitted_schema = self._database.has_uncommitted_schema

    def _end_transaction(self, *, is_committed: bool) -> str:
        is_due, self._awaits_commit = self._awaits_commit, False
        if not is_committed:
            self._keeper.damages.subtract(self._uncommitted)
        self._uncommitted.clear()
        return self._teller.kept("", "what the transaction destroyed") if is_committed and is_due else ""

    def _release(self, file: DatabaseFile) -> None:
        if file.path:
            self._keeper.released(file.path)
            self._authorship.closed(file.path)

    def _last_note(self, changed: list[str]) -> str:
        if not self._untold or not changed:
            return ""
        path = shown_path(changed[0])
        further = "more " if not self._teller.notes_left else ""
        loss = f"{counted(self._untold, further + 'statement')} may have destroyed data in {path}"
        if fault := self._keeper.faults.get(changed[0]):
            return self._teller.not_kept(loss, fault)
        self._teller.notes_left += 1
        return self._teller.kept(loss, "it")


def _is_insisted_on(statement: Statement) -> bool:
    """A check may be wrong, so the same statement is refused only once."""
    key = f"refused {working_folder()} {statement.text}"
    was_refused = state.recall(key, INSISTING_SECONDS) is not None
    state.remember(key)
    return was_refused
