"""Follow what each statement has done to the session, which the engine's package does not tell."""

from __future__ import annotations

from shim.engine.database import ANYTHING
from shim.sql.effects import READS, SESSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.catalog import Catalog
    from shim.engine.database import Database
    from shim.engine.outcome import Outcome

BEGINS = ("begin", "start")
ENDS = ("commit", "end", "rollback", "abort")
# These change what every connection sees.
_SHARED = ("attach", "detach", "load", "install")
_SHARED_SETTINGS = ("threads", "memory_limit", "max_memory", "temp_directory", "preserve_insertion_order")


def track(outcome: Outcome, database: Database, catalog: Catalog) -> None:
    statement, facts = outcome.facts.runs, outcome.facts
    database.has_failed_in_transaction = database.in_transaction and (
        database.has_failed_in_transaction or outcome.failure is not None
    )
    if facts.effect == READS:
        return
    database.has_only_read = False
    catalog.is_seeded = catalog.is_seeded or "setseed" in facts.calls
    if statement.verb in BEGINS:
        database.in_transaction = database.in_transaction or not outcome.failure
    elif statement.verb in ENDS:
        # A failed COMMIT ends the transaction too.
        if not (outcome.failure and outcome.failure.kind == "Parser"):
            database.in_transaction = database.has_uncommitted_schema = False
            database.uncommitted.clear()
    else:
        if database.in_transaction:
            database.uncommitted.update(_changed_by(outcome))
        database.has_uncommitted_schema |= database.in_transaction and not statement.write_verb
        is_own = (facts.effect == SESSION or facts.stores_rejects) and statement.verb not in _SHARED
        is_own = is_own and statement.setting not in _SHARED_SETTINGS
        database.has_own_state = database.has_own_state or is_own or statement.creates_temporary
    if statement.setting == "preserve_insertion_order":
        database.may_reorder_rows = True
    if "checkpoint_on_" in statement.setting:
        database.checkpoints_at_close = False
    if not outcome.failure:
        catalog.track(statement, outcome.changed)


def _changed_by(outcome: Outcome) -> list[str]:
    statement = outcome.facts.runs
    changes_rows = statement.write_verb and not statement.copies_database
    names_it = changes_rows or statement.creates in ("table", "view") or statement.words[:2] == ["drop", "table"]
    if not names_it or statement.has("cascade") or any(text.creates == "trigger" for text in outcome.facts.texts):
        return [ANYTHING]
    return [] if changes_rows and outcome.changed == 0 else [statement.target_name or ANYTHING]
