"""Run statements with their advice in the test's process, on the newest engine. A rule that trips fails the test."""

import os
from dataclasses import dataclass, field

from shim.advice import budget
from shim.advice.runner import Runner
from shim.advice.subject import Context
from shim.base.failure import Failure
from shim.engine import projections
from shim.engine.catalog import Catalog
from shim.engine.database import Opener
from shim.engine.facts import facts_of
from shim.engine.outcome import KEPT_ROWS, Outcome, Printed
from shim.engine.preparation import Preparer
from shim.engine.probe import Probe
from shim.engine.rows import Rows
from shim.engine.runner import run_as_typed, run_query
from shim.engine.startup import MEMORY
from shim.engine.tracking import track
from shim.render.fingerprint import Fingerprint
from shim.script.scripts import split_command

PATIENCE_SECONDS = 60  # so that a busy machine does not decide a test


@dataclass
class Reply:
    rows: list = field(default_factory=list)  # of the last result, as text; None is NULL
    notes: list = field(default_factory=list)  # each has a name, a text and proves_loss
    error: Failure | None = None
    hints: list = field(default_factory=list)

    @property
    def names(self):
        return [note.name for note in self.notes]

    @property
    def texts(self):
        return [note.text for note in self.notes]

    @property
    def hint(self):
        return (self.error and self.error.fields.get("hint")) or "; ".join(hint.text for hint in self.hints)

    @property
    def status(self):
        return 1 if self.error else 3 if any(note.proves_loss for note in self.notes) else 0


class Call:
    """One call on one database. Paths are relative to the process's folder, which the fixture `call` makes its own."""

    def __init__(self, path=MEMORY, *, checks_off=(), conversation=None, read_only=False, seconds=PATIENCE_SECONDS):
        self.database = Opener(note=print).open(path, read_only=read_only)
        self.catalog = Catalog(self.database)
        self.faults = []
        self._seconds = seconds
        context = Context(conversation, self.database.absolute_path, frozenset(checks_off))
        self._runner = Runner(self.database, self.catalog, context, self.faults.append)
        self._preparer = Preparer(self.database, self.catalog, os.environ, stdin_is_script=False, read_only_origin="")

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.close()

    def setup(self, script):
        """Run statements without advice."""
        for statement in split_command(script).statements:
            if failure := self._execute(statement, facts_of(statement, self.catalog), Reply()).failure:
                raise failure
        return self

    def run(self, script, *, allows_faults=False):
        """Run statements up to the first error."""
        reply, usual = Reply(), budget.LEAST_SECONDS
        budget.LEAST_SECONDS = self._seconds
        try:
            for statement in split_command(script).statements:
                if not reply.error:
                    self._advised(statement, reply)
        finally:
            budget.LEAST_SECONDS = usual
        if self.faults and not allows_faults:
            raise self.faults.pop()
        return reply

    def close(self):
        """Returns the notes that come at the end of a call."""
        notes = self._runner.closing()
        self._preparer.close()
        self.database.close()
        return notes

    def _advised(self, statement, reply):
        facts = facts_of(statement, self.catalog)
        try:
            self._runner.before(statement, facts)
        except Failure as refusal:
            outcome = Outcome(statement, facts)
            outcome.failure = refusal
        else:
            outcome = self._execute(statement, facts, reply)
        reply.error = outcome.failure
        if reply.error and "hint" not in reply.error.fields:
            reply.hints = self._runner.hints(reply.error, statement)
        reply.notes += self._runner.after(outcome)

    def _execute(self, statement, facts, reply):
        outcome, database = Outcome(statement, facts), self.database
        projection = projections.cells(None, over_files=bool(facts.files))
        try:
            statement, facts = self._preparer.prepare(statement, facts)
            if statement.is_query:
                probe = Probe(database, self.catalog, PATIENCE_SECONDS)
                result = run_query(database, statement, facts, projection, probe, is_small=True)
            else:
                result = run_as_typed(database, statement, facts, projection)
            if isinstance(result, Rows):
                reply.rows = [list(row[: len(result.names)]) for batch in result.batches() for row in batch]
                outcome.printed = _printed(result, reply.rows)
                result.close()
            else:
                outcome.changed = result
        except Failure as failure:
            outcome.failure = (failure.kind == "Parser" and database.syntax_error(statement.text)) or failure
        track(outcome, database, self.catalog)
        return outcome


def _printed(result, rows):
    printed = Printed(result.names, result.types)
    printed.count = printed.shown = len(rows)
    if len(rows) <= KEPT_ROWS:
        printed.cells, printed.fingerprint = rows, Fingerprint(result.hash_of)
        printed.fingerprint.add_rows(rows)
    return printed
