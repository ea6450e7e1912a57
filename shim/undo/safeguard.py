"""Stands before and after each in-process statement that may destroy something. It has no deadline."""

from __future__ import annotations

import os

from shim.engine.facts import VOLATILE_FUNCTIONS
from shim.sql.effects import WRITES
from shim.sql.file_writes import IN_PLACE, PARTS, REMOVES, FileWrite, file_write_of, located, unseen_reason
from shim.sql.tokens import identifier
from shim.undo.authorship import Authorship
from shim.undo.damage import Damage, damage_of, has_destroying_trigger, running_part, secret_lost_by
from shim.undo.databases import DatabaseGuard
from shim.undo.rows import finds_same_rows_twice
from shim.undo.telling import NO_SECRETS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.engine.database import Database, Row
    from shim.engine.facts import Facts
    from shim.engine.outcome import Outcome
    from shim.engine.probe import Probe
    from shim.sql.statement import Statement
    from shim.undo.keeper import Keeper
    from shim.undo.replacement import Replacement

WORTH_ASKING_BYTES = 100_000_000  # of a folder: which of its partitions a COPY will write to
MOST_REMEMBERED = 50  # of the files that a call has written


class Safeguard:
    """Lives as long as its call. Each method that follows a write returns its note, or an empty text."""

    def __init__(self, keeper: Keeper, conversation: str | None) -> None:
        self.keeper = keeper
        self.teller = keeper.teller
        self._authorship = Authorship(conversation)
        self._session: tuple[Database, Probe, DatabaseGuard] | None = None
        self._secret = ""  # words for the stored secret that the statement loses
        self._runs: Statement | None = None
        self._replacement: Replacement | None = None
        self._unseen_target = ""  # why the file that it writes cannot be kept
        self._target = ""  # the real path of the file or folder that is about to be written
        self._written: set[str] = set()

    def watch(self, database: Database, probe: Probe, new: list[str]) -> None:
        """Before the first write of a session, and after ATTACH or DETACH. `new` are the files that it has made."""
        if not self._session:
            guard = DatabaseGuard(database, self.keeper, self._authorship)
            self._session = database, probe, guard
        self._session[2].follow_attachments(new)

    @property
    def is_watching(self) -> bool:
        return self._session is not None

    def before(self, statement: Statement, facts: Facts, following: Statement | None, finding: str) -> None:
        """Raises Failure to refuse it. `finding` is what a check has found wrong with it, if anything."""
        assert self._session
        database, probe, databases = self._session
        catalog = probe.catalog
        self._runs = runs = running_part(statement, catalog.prepared)
        self._secret = secret_lost_by(runs)
        if write := file_write_of(runs, catalog.texts_of):
            write.was_prepared = runs is not statement
            write.path = write.path or _evaluated(write.expression, probe)
            home = database.setting("home_directory") if write.path.startswith("~") else ""
            inputs = [located(file.path) for file in facts.files]
            self._before_file_write(write, inputs, home, lambda: _partitions(runs, write, facts, probe))
        if databases.files and facts.effect == WRITES and (damage := _damage_by(runs, facts, database)):
            may_pick_rows = finds_same_rows_twice(facts) and probe.sees_sources_of(facts)
            is_rewrite = _is_rewrite(damage, facts, following)
            databases.before(damage, may_pick_rows=may_pick_rows, is_rewrite=is_rewrite, finding=finding)

    def after(self, outcome: Outcome, count: str) -> str:
        """The note takes the place of the statement's `count`."""
        assert self._session and self._runs
        note = self._after_file_write(count, has_failed=bool(outcome.failure))
        if self._secret and not outcome.failure:
            note = self.teller.not_kept(self._secret, NO_SECRETS)
        return "; ".join(filter(None, (note, self._session[2].after(outcome, self._runs))))

    def around_command(self, command: str, path: str, write: Callable[[], None]) -> str:
        """For `.output`, `.once` and `.open --new`. Raises Failure to refuse it."""
        self._before_file_write(FileWrite(command, path, REMOVES if command == ".open" else IN_PLACE), [])
        try:
            write()
        except BaseException:
            self._after_file_write(has_failed=True)
            raise
        return self._after_file_write()

    def _before_file_write(
        self,
        write: FileWrite,
        inputs: list[str],
        home: str = "",
        partitions: Callable[[], list[Row] | None] = lambda: None,
    ) -> None:
        """Raises Failure to refuse it."""
        path = located(write.path, home=home) if write.path else ""
        if not path:
            self._unseen_target = unseen_reason(write)
            return
        target = os.path.realpath(path)
        if os.path.lexists(path):
            from shim.undo.replacement import Replacement

            replacement = Replacement(write, path, inputs)
            if write.way == PARTS and replacement.size > WORTH_ASKING_BYTES and (written := partitions()) is not None:
                replacement.narrow_to(written)
            replacement.is_routine = target in self._written or self._authorship.made_file(target)
            replacement.keep(self.keeper)
            self._replacement = replacement
        self._target = target

    def _after_file_write(self, count: str = "", *, has_failed: bool = False) -> str:
        replacement, self._replacement = self._replacement, None
        reason, self._unseen_target = self._unseen_target, ""
        target, self._target = self._target, ""
        is_all_new = not replacement or replacement.makes_all_anew
        if target and is_all_new and not has_failed:
            self._written.add(target)
        if reason and not has_failed:
            return self.teller.not_kept(f"{count or 'it wrote a file'}, over any file of that name", reason)
        if not replacement:
            return ""
        replacement.settle(self.keeper)
        return replacement.note(self.teller, count)

    def close(self, close_database: Callable[[], None]) -> str:
        session, self._session = self._session, None
        if session:
            return session[2].close(close_database)
        close_database()
        return ""

    def finish(self) -> None:
        """Once the call's files are closed."""
        self.keeper.finish()
        for path in list(self._written)[:MOST_REMEMBERED]:
            self._authorship.add_file(path)


def _damage_by(runs: Statement, facts: Facts, database: Database) -> Damage | None:
    if runs.write_verb and has_destroying_trigger(facts.texts):
        with_triggers = damage_of(runs) or Damage(runs, "")
        with_triggers.kind = ""  # so that the whole database is kept
        return with_triggers
    damage = damage_of(runs)
    is_misspelt = damage and not damage.verb and database.syntax_error(runs.text)
    return None if is_misspelt else damage


def _is_rewrite(damage: Damage, facts: Facts, following: Statement | None) -> bool:
    """Whether it makes something anew from other sources."""
    if not damage.name:
        return False
    if damage.verb == "drop":
        return bool(following and following.creates and following.target_name == damage.name[-1])
    return damage.verb == "replace" and damage.name[-1] not in facts.source_names


def _evaluated(expression: str, probe: Probe) -> str:
    probe.allow(float("inf"))
    rows = probe.ask(f"SELECT ({expression}\n)::VARCHAR") if probe.sees_session else None
    return rows[0][0] if rows and rows[0][0] else ""


def _partitions(copy: Statement, write: FileWrite, facts: Facts, probe: Probe) -> list[Row] | None:
    """The values of the partitions that it will write to. None where a second run might give others."""
    is_steady = finds_same_rows_twice(facts) and not facts.has(*VOLATILE_FUNCTIONS) and probe.sees_session
    if not (write.partitions and is_steady):
        return None
    source = copy.text_of(1, copy.closing(1)) if copy.word(1) == "(" else copy.text_of(*copy.dotted(1))
    probe.allow(float("inf"))
    return probe.ask(
        f"SELECT DISTINCT {', '.join(f'{identifier(name)}::VARCHAR' for name in write.partitions)} FROM {source}"
    )
