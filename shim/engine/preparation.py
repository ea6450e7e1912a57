"""Make a statement do in the Python package what it does in the real CLI."""

from __future__ import annotations

from shim.base.failure import invalid_input
from shim.engine import versions
from shim.engine.facts import facts_of
from shim.engine.runner import hides_duplicate_names
from shim.sql.effects import READS, WRITES
from shim.sql.statement import Statement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.catalog import Catalog
    from shim.engine.database import Database
    from shim.engine.facts import Facts
    from shim.engine.rereading import Rereader
    from shim.engine.stand_ins import Getenv

LONGEST_SHORTHAND = 1000


class Preparer:
    """Lives as long as its database is open."""

    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        environment: dict[str, str],
        *,
        stdin_is_script: bool,
        read_only_origin: str,
    ) -> None:
        self._database = database
        self._catalog = catalog
        self._environment = environment
        self._stdin_is_script = stdin_is_script
        self._read_only_origin = read_only_origin  # empty unless the settings keep files read-only
        self._getenv: Getenv | None = None
        self._rereader: Rereader | None = None

    def completed(self, statement: Statement) -> Statement:
        """With the keyword that a bare name or expression leaves out."""
        if not versions.HAS_BARE_EXPRESSIONS or len(statement.text) > LONGEST_SHORTHAND:
            return statement
        is_known = statement.is_query or statement.write_verb or statement.verb in ("explain", "create")
        if is_known or statement.word(1) in ("on", "table", "view") or not self._database.syntax_error(statement.text):
            return statement
        from shim.engine.shorthand import missing_keyword

        keyword = missing_keyword(self._database, statement)
        return Statement(keyword + statement.text) if keyword else statement

    def prepare(self, statement: Statement, facts: Facts) -> tuple[Statement, Facts]:
        """What to run. It differs from the user's only in the path of a named pipe, or the access of an ATTACH."""
        self._raise_hidden_syntax_error(statement)
        self._refuse_parameters(statement)
        if "getenv" in facts.calls or (facts.effect == WRITES and "getenv" in statement.text.lower()):
            from shim.engine.stand_ins import Getenv

            self._getenv = self._getenv or Getenv(self._database, self._environment)
            self._getenv.provide(facts)
        if self._read_only_origin and facts.effect != READS:
            from shim.engine.read_only import kept_read_only

            statement = kept_read_only(statement, self._read_only_origin)
        return (statement, facts) if facts.repeatable else self._with_copies_of_pipes(statement, facts)

    def follow_setting(self) -> None:
        if self._getenv:
            self._getenv.withdraw_if_forbidden()

    def close(self) -> None:
        if self._rereader:
            self._rereader.close()

    def _raise_hidden_syntax_error(self, statement: Statement) -> None:
        """The text that we put around a query could hide one."""
        if not (statement.is_query or statement.verb == "explain"):
            return
        # In brackets, a plain SELECT whose own brackets match is right or wrong just as it is without them.
        is_safe_in_brackets = statement.word(0) == "select" and statement.has_matching_brackets
        if not is_safe_in_brackets and self._database.syntax_error(statement.text):
            self._database.fetch(statement.text)  # so that it fails as it would in the real CLI, transaction and all

    def _refuse_parameters(self, statement: Statement) -> None:
        """The real CLI does so before the engine sees them, so an open transaction survives."""
        if statement.verb == "prepare" or not statement.has("?", "$"):
            return
        names = self._database.parameters_of(statement.text)
        if any(name.isdecimal() or not versions.HAS_DOLLAR_VARIABLES for name in names):
            failure = invalid_input("Prepared statement parameters cannot be used directly")
            failure.fields["hint"], failure.plain_text = "use PREPARE and EXECUTE", failure.message
            raise failure

    def _with_copies_of_pipes(self, statement: Statement, facts: Facts) -> tuple[Statement, Facts]:
        # 2.0 can give the true names of a result that it holds. 1.x has to be asked a second time.
        needs_names = not versions.HOLDS_RESULTS_NATIVELY and hides_duplicate_names(statement, facts)
        if not (self._rereader or facts.is_bound_twice or needs_names):
            return statement, facts
        from shim.engine.rereading import Rereader

        self._rereader = self._rereader or Rereader(self._database, self._catalog, self._stdin_is_script)
        statement = self._rereader.prepare(statement, facts, for_names=needs_names)
        return statement, facts_of(statement, self._catalog)
