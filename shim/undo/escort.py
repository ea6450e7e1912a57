"""Keeps the copies of a hand-off before the real binary can destroy anything, and afterwards tells what went."""

from __future__ import annotations

import _thread
import os

from shim.base.failure import Failure
from shim.script.scripts import Script
from shim.script.units import DotCommand
from shim.sql.file_writes import EMPTIES, REMOVES, RENAMES, unseen_reason
from shim.sql.tokens import unquote
from shim.undo.authorship import Authorship
from shim.undo.cues import may_destroy
from shim.undo.disk import database_stamps, is_large
from shim.undo.lookout import DatabaseRisk, FileRisk, Lookout
from shim.undo.replacement import Replacement
from shim.undo.store import NotKept
from shim.undo.telling import NO_SECRETS, shown_path
from shim.undo.triggers import can_hold_triggers, may_destroy_by_trigger
from shim.values.showing import some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.base.flags import Invocation
    from shim.script.plan import Plan
    from shim.script.units import Unit
    from shim.undo.damage import Damage
    from shim.undo.disk import Stamps
    from shim.undo.keeper import Keeper
    from shim.undo.store import Item

MOST_NAMED = 3


class Escort:
    def __init__(self, invocation: Invocation, plan: Plan | None, *, is_quiet: bool) -> None:
        """Only reads the scripts that are in sight. A quiet one, for -no-agent, neither tells nor refuses."""
        self.arriving: list[int] = []  # the descriptors of scripts that must be read as they pass
        self.refusal: Failure | None = None
        self._is_quiet = is_quiet
        self._lookout = Lookout(invocation.database or "", is_read_only=invocation.value_of("readonly") is not None)
        self._replacements: list[Replacement] = []
        self._triggers_known: set[str] = set()
        self._files_at_risk: set[str] = set()
        self._noteworthy: set[str] = set()  # databases that lose more than the conversation has just made
        self._causes: dict[str, list[str]] = {}  # of each database at risk
        self._stamps: dict[str, Stamps] = {}
        self._blind_spots: list[tuple[str, str]] = []  # what may be lost, and why it has no copy
        self._busy = _thread.allocate_lock()
        self._look(lambda: self._read_call(invocation, plan))

    @property
    def has_work(self) -> bool:
        risks = self._lookout.risks
        at_risk = any(os.path.lexists(each.path) or (isinstance(each, FileRisk) and _is_blind(each)) for each in risks)
        at_risk = at_risk or any(map(can_hold_triggers, self._lookout.added_to))
        return bool(at_risk or self.arriving or self._lookout.unseen or self._lookout.secrets or self._blind_spots)

    def start(self, keeper: Keeper, conversation: str | None) -> None:
        """Before the binary starts, which it must not if there is a `refusal`."""
        self._keeper, self._teller = keeper, keeper.teller
        self._authorship = Authorship(conversation)
        writes = [risk.write for risk in self._lookout.risks if isinstance(risk, FileRisk)]
        is_all_in_sight = not (self.arriving or self._lookout.unseen or self._lookout.runs_commands)
        may_link = is_all_in_sight and all(
            write.way in (RENAMES, EMPTIES, REMOVES) and write.surely_renames for write in writes
        )
        self._keep(may_link=may_link, may_open=True)

    def let_pass(self, unit: Unit, wait_until_idle: Callable[[], None]) -> bool:
        """For each unit of an arriving script, before the binary gets it. False if it is refused."""
        if not may_destroy(unit.text):
            return True
        if isinstance(unit, DotCommand):  # it may read a file that is still being written
            wait_until_idle()
        self._look(lambda: self._lookout.read([unit]))
        if self._lookout.risks:
            wait_until_idle()
        self._keep(may_link=False, may_open=False)
        return not self.refusal

    def finish(self, *, has_failed: bool) -> list[str]:
        """The notes, once the binary has ended."""
        self._busy.acquire()
        for replacement in self._replacements:
            replacement.settle(self._keeper)
        notes = [self._note_on(path, has_failed) for path in self._causes]
        notes += [
            each.note(self._teller) for each in self._replacements if os.path.realpath(each.path) not in self._causes
        ]
        if not has_failed:
            self._remember_authorship()
        self._blind_spots += [(label, NO_SECRETS) for label in self._lookout.secrets]
        for path in self._lookout.unseen:
            if _touches_other_files(path):
                self._blind_spots.append(
                    (f"{shown_path(path)} may have changed other files or databases", "it was written by this call")
                )
        notes += [self._teller.not_kept(*spot) for spot in dict.fromkeys(self._blind_spots) if not has_failed]
        notes.append(self._teller.retraction())
        self._keeper.finish()
        return [] if self._is_quiet else list(filter(None, notes))

    def _look(self, read: Callable[[], None]) -> None:
        """A script that we fail to read is one that is out of sight."""
        try:
            read()
        except Exception as error:
            self._lookout.assume_the_worst()
            self._blind_spots.append(("the script may have replaced files", f"it could not be read: {error!r}"))

    def _read_call(self, invocation: Invocation, plan: Plan | None) -> None:
        if plan is None:
            self._lookout.assume_the_worst()
            return
        for content in (plan.init, *(step.content for step in plan.steps)):
            if isinstance(content, Script):
                self._read_script(content)
            elif content:
                self._lookout.read([content])
        if invocation.reads_stdin:
            self._read_script(plan.stdin or Script(""))
        if 0 in self.arriving and not plan.can_pace_stdin:
            self.arriving.remove(0)
            self._lookout.read(plan.units)
            self._lookout.assume_the_worst()

    def _read_script(self, script: Script) -> None:
        if script.name and not script.source:
            self._lookout.read_file(script.name)
        elif script.units is not None:
            self._lookout.read(script.units)
        else:
            self.arriving.append(script.source.descriptor if script.source else 0)

    def _keep(self, *, may_link: bool, may_open: bool) -> None:
        with self._busy:
            try:
                self._keep_all(may_link, may_open)
            except Failure as refusal:
                self.refusal = refusal
            except Exception as error:  # a guard that breaks must not let the call through
                message = f"duckdb-shim could not keep a copy ({error!r}), so the call was stopped"
                self.refusal = Failure("INTERNAL", message, hint="the setting undo = false turns copies off")

    def _keep_all(self, may_link: bool, may_open: bool) -> None:
        self._look_for_triggers()
        for risk in self._lookout.take_risks():
            if isinstance(risk, DatabaseRisk):
                self._keep_database(risk, may_open)
            elif risk.path:
                replacement = Replacement(risk.write, risk.path, risk.inputs)
                replacement.is_routine = self._authorship.made_file(os.path.realpath(risk.path))
                replacement.keep(self._keeper, may_link=may_link, may_refuse=not self._is_quiet)
                at_risk = {target.path + member for target in replacement.targets for member in target.members}
                if not at_risk <= self._files_at_risk:
                    self._replacements.append(replacement)
                self._files_at_risk |= at_risk
            elif _is_blind(risk):
                self._blind_spots.append((f"{risk.write.verb} may have replaced data", unseen_reason(risk.write)))
        for path in self._lookout.databases.values() if self.arriving else ():
            self._keeper.opened(path, is_new=not os.path.exists(path))  # the binary is about to

    def _look_for_triggers(self) -> None:
        """A script that is still arriving may add rows later, when the binary has the file locked."""
        lookout = self._lookout
        names = {path: name for name, path in lookout.databases.items()} if self.arriving else {}
        for path, name in (lookout.added_to | names).items():
            if path not in self._triggers_known and may_destroy_by_trigger(path):
                lookout.risks.append(DatabaseRisk(None, name, path))
            self._triggers_known.add(path)

    def _keep_database(self, risk: DatabaseRisk, may_open: bool) -> None:
        if not os.path.isfile(risk.path):
            return
        self._stamps.setdefault(risk.path, database_stamps(risk.path))
        causes = self._causes.setdefault(risk.path, [])
        if risk.damage and risk.damage.label not in causes:
            causes.append(risk.damage.label)
        self._authorship.opened(risk.path)
        if not (risk.damage and self._is_routine(risk.damage, risk.path)):
            self._noteworthy.add(risk.path)
        if risk.path in self._keeper.faults:
            return
        try:
            items = self._keep_in_part(risk) if may_open and is_large(risk.path) else None
            for item in [self._keeper.keep_database(risk.path)] if items is None else items:
                self._keeper.add_cause(item, risk.damage.label if risk.damage else "a script")
            self._keeper.damages[risk.path] += 1
        except NotKept as reason:
            self._keeper.faults.setdefault(risk.path, str(reason))

    def _is_routine(self, damage: Damage, path: str) -> bool:
        """Whether it replaces what the conversation has just made, without reading that."""
        if damage.verb != "replace" or not damage.name or not self._authorship.made_name(path, damage.name[-1]):
            return False
        return damage.name[-1] not in map(unquote, damage.statement.words[damage.action :])

    def _remember_authorship(self) -> None:
        for path in self._causes:
            self._authorship.closed(path)
        for replacement in self._replacements:
            if replacement.makes_all_anew:
                self._authorship.add_file(os.path.realpath(replacement.path))

    def _keep_in_part(self, risk: DatabaseRisk) -> list[Item] | None:
        """With our own engine, before the binary opens the file. None where that cannot be done."""
        if not risk.damage or not risk.has_plain_names or self._keeper.has_whole(risk.path):
            return None
        try:
            from shim.undo.change import keep_ahead

            return keep_ahead(self._keeper, risk.damage, risk.name, risk.path, may_pick_rows=risk.is_first_step)
        except (ImportError, Failure):
            return None

    def _note_on(self, path: str, has_failed: bool) -> str:
        if database_stamps(path) == self._stamps[path]:
            return ""
        causes = "" if has_failed else some(self._causes[path], MOST_NAMED)  # which may not all have run
        loss = f"changed {shown_path(path)}" + (f" ({causes})" if causes else "")
        if fault := self._keeper.faults.get(path):
            return self._teller.not_kept(loss, fault)
        return self._teller.kept(loss, "it") if path in self._noteworthy and self._keeper.has_changed(path) else ""


def _is_blind(risk: FileRisk) -> bool:
    return not risk.path and bool(unseen_reason(risk.write))


def _touches_other_files(script: str) -> bool:
    lookout = Lookout("", is_read_only=True)
    lookout.read_file(script)
    return bool(lookout.risks)
