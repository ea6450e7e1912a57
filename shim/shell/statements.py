"""Take one statement through the engine: estimate it, run it once, and print what it returns."""

from __future__ import annotations

from shim.background import Background
from shim.engine import versions
from shim.engine.catalog import Catalog
from shim.engine.reach import Reach, reach_of
from shim.engine.rows import Rows
from shim.engine.runner import Verbatim, find_lost_error, run_query
from shim.failure import Failure, invalid_input
from shim.reader.verdict import AGENT
from shim.shell.forecast import DESCRIBING, Forecaster
from shim.shell.results import Printer
from shim.sql import Statement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.engine.stand_ins import Getenv
    from shim.shell.rereading import Rereader
    from shim.shell.session import Session

# A text file of this size takes so long to sniff that what we add is better done beside the query than before it.
LARGE_TEXT_BYTES = 8 << 20
LONGEST_SHORTHAND = 1000
# Without one of these, a statement has no source of rows and nothing for us to provide.
_SIGNS_OF_REACH = ("from", "select", "getenv", "nextval", "pivot", "seed")


class StatementRunner:
    """Lives as long as its database is open."""

    def __init__(self, session: Session, database: Database) -> None:
        self._session = session
        self.database = database
        self.catalog = Catalog(database)
        self._verbatim = Verbatim(database)
        self._forecaster = Forecaster(database, session.announce)
        self._getenv: Getenv | None = None
        self._rereader: Rereader | None = None
        self._file_notes: Background[list[str]] | None = None
        self._ahead: tuple[Statement, Reach] | None = None  # the next query, where nothing can change its meaning

    def reach(self, statement: Statement) -> Reach:
        if statement.mentions(*_SIGNS_OF_REACH) or statement.is_query:
            return reach_of(statement, self.catalog)
        # Only the table matters in what may be megabytes of VALUES.
        return reach_of(Statement(statement.text[:1000]), self.catalog) if statement.write_verb else Reach()

    def is_plain_query(self, statement: Statement) -> bool:
        if statement.verb == "explain":
            return not statement.mentions("analyze", "analyse", "nextval")
        return statement.is_query and statement.verb != "call" and not self.reach(statement).writes

    def run(self, statement: Statement) -> None:
        if keyword := self._check_syntax(statement):
            try:
                return self.run(Statement(keyword + statement.text))
            except Failure as failure:
                failure.shift(-len(keyword))
                raise

        if statement.verb != "prepare" and self.database.has_parameters(statement):
            raise invalid_input("Prepared statement parameters cannot be used directly", hint="use PREPARE and EXECUTE")
        meaning, ahead, self._ahead = self._verbatim.meaning(statement), self._ahead, None
        reach = ahead[1] if ahead and ahead[0] is statement else self.reach(meaning)
        self._provide_getenv(reach)
        if not reach.repeatable and (self._rereader or statement.is_bound_twice):
            with_copies = self._with_copies_of_pipes(statement, reach)
            if with_copies is not statement:
                return self._run_instead(with_copies, statement)
        succeeded, changed = False, None
        try:
            changed = self._execute(statement, meaning, reach)
            succeeded = True
        except Failure as failure:
            # The parser may have stumbled over our text, after the user's.
            raise (failure.kind == "Parser" and self.database.syntax_error(statement.text)) or failure from None
        finally:
            self.database.track(statement, succeeded)
            if not statement.is_query or statement.verb == "call":
                self.catalog.track(meaning, changed)
        if changed is not None:
            self._session.counts.add(meaning, changed)
        if statement.verb in ("set", "reset", "pragma"):
            self._follow_settings(statement)
        return self._note_files(reach)

    def close(self) -> None:
        if self._rereader:
            self._rereader.close()

    def note_files_after_error(self, statement: Statement, failure: Failure) -> None:
        """A misread file is often the cause of an unknown column or a mismatch of types."""
        if self._file_notes or failure.kind in ("Binder", "Conversion"):
            self._note_files(self.reach(statement))

    def _check_syntax(self, statement: Statement) -> str:
        """Raises the error of a statement that our text around it could hide. Returns a keyword that it leaves out."""
        if statement.is_query or statement.verb == "explain":
            # In brackets, a plain SELECT whose own brackets match is right or wrong just as it is without them.
            if not (statement.lower.startswith("select") and statement.has_matching_brackets):
                self._refuse_bad_syntax(statement)
            return ""
        may_be_shorthand = not statement.write_verb and len(statement.text) <= LONGEST_SHORTHAND
        if versions.HAS_BARE_EXPRESSIONS and may_be_shorthand and self.database.syntax_error(statement.text):
            from shim.shell.shorthand import missing_keyword

            return missing_keyword(self.database, statement)
        return ""

    def _refuse_bad_syntax(self, statement: Statement) -> None:
        if not versions.PARSES_CHUNK_FIRST and self.database.syntax_error(statement.text):
            self.database.fetch(statement.text)  # so that it fails as it would in the real CLI, transaction and all

    def _provide_getenv(self, reach: Reach) -> None:
        if reach.with_getenv:
            from shim.engine.stand_ins import Getenv

            self._getenv = self._getenv or Getenv(self.database, self._session.plan.environment)
            self._getenv.provide(reach.with_getenv)

    def _with_copies_of_pipes(self, statement: Statement, reach: Reach) -> Statement:
        from shim.shell.rereading import Rereader

        self._rereader = self._rereader or Rereader(self.database, stdin_is_script=bool(self._session.plan.stdin))
        return self._rereader.prepare(statement, reach)

    def _run_instead(self, changed: Statement, typed: Statement) -> None:
        """The position of an error still refers to the typed text."""
        try:
            self.run(changed)
        except Failure as failure:
            if (at := failure.position) is not None and changed.text[:at] != typed.text[:at]:
                from_end = at - len(changed.text)
                is_after_changes = typed.text.endswith(changed.text[at:])
                failure.position = len(typed.text) + from_end if is_after_changes else None
            raise

    def _execute(self, statement: Statement, meaning: Statement, reach: Reach) -> int | None:
        """Returns the number of rows changed, if the statement reports one."""
        session = self._session
        if statement.verb == "explain":
            from shim.engine.plans import explain

            text = explain(self.database, statement)
            session.flush_counts()
            session.output.write(text)
            return None
        if not versions.HAS_MAX_EXECUTION_TIME and statement.mentions("max_execution_time"):
            from shim.engine.stand_ins import set_time_limit

            if set_time_limit(self.database, statement):
                return None

        expected, forecast = None, None
        if statement.is_query and self.database.is_shareable and reach.text_bytes >= LARGE_TEXT_BYTES:
            forecast, other = self._forecaster.rows_meanwhile(statement, reach), self.database.second()
            self._file_notes = Background(lambda: self._check_files(other, reach))
        else:
            expected = self._forecaster.rows(statement, reach)
            if self.database.is_shareable and (following := session.plan.query_after(statement)):
                self._ahead = following, self.reach(following)
                self._forecaster.plan_ahead(*self._ahead)

        for_model = session.verdict.reader == AGENT and session.output.is_stdout
        printer = Printer(
            session.settings, session.output, expected, for_model=for_model, describes=statement.verb in DESCRIBING
        )
        try:
            outcome = self._start(statement, reach, printer)
        finally:
            expected = forecast.result() if forecast else expected
        if not isinstance(outcome, Rows):
            return None if meaning.writes_inside_with else outcome  # the engine's count is then the query's first cell
        self._print(statement, outcome, printer, expected, reach, must_finish=reach.writes or bool(meaning.write_verb))
        return None

    def _start(self, statement: Statement, reach: Reach, printer: Printer) -> Rows | int | None:
        projection = printer.projection(over_files=bool(reach.files) or not reach.repeatable)
        if statement.is_query and not reach.sees_own_text:
            return run_query(
                self.database, statement, projection, can_rebind=reach.repeatable, is_small=printer.is_small
            )
        if path := statement.attached_path:
            from shim.engine.locks import when_unlocked

            return when_unlocked(path, lambda: self._verbatim.run(statement, projection), self._session.output.note)
        return self._verbatim.run(statement, projection)

    def _print(
        self,
        statement: Statement,
        rows: Rows,
        printer: Printer,
        expected: float | None,
        reach: Reach,
        *,
        must_finish: bool,
    ) -> None:
        session = self._session
        session.flush_counts()
        try:
            printer.print(rows, expected, must_finish=must_finish)
        except Failure as failure:
            is_ours = session.watch.signal or session.watch.timed_out
            if versions.LOSES_LATE_ERRORS and failure.kind == "INTERRUPT" and not is_ours:
                raise find_lost_error(self.database, statement, reach.repeatable) from None
            raise
        session.stopped_early = session.stopped_early or printer.stopped_early
        if printer.was_cut and session.verdict.reader_unseen and session.output.is_stdout:
            session.output.note("this result was cut for an agent; if a program reads it, pass -csv")

    def _follow_settings(self, statement: Statement) -> None:
        if self._getenv:
            self._getenv.withdraw_if_forbidden()
        if statement.mentions("progress_bar"):
            is_on, delay = map(self.database.setting, ("enable_progress_bar", "progress_bar_time"))
            self._session.watch.first_progress = delay / 1000 if is_on else None

    def _note_files(self, reach: Reach) -> None:
        under_way, self._file_notes = self._file_notes, None
        if under_way or reach.files:
            for note in under_way.result() if under_way else self._check_files(self.database.harmless(), reach):
                self._session.output.note(note)

    def _check_files(self, database: Database, reach: Reach) -> list[str]:
        from shim.advice.csv_notes import csv_notes

        return list(csv_notes(database, reach.files, self._session.is_news))
