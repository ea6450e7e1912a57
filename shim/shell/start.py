"""Start an in-process call: set the database opening, then load the shell."""

from __future__ import annotations

from shim.engine.database import Opener
from shim.reader.switches import mode_warning
from shim.script.units import Chunk
from shim.shell.messages import Messages
from shim.shell.output import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.base.log import Entry
    from shim.base.settings import Settings
    from shim.reader.verdict import Verdict
    from shim.script.plan import Plan

_CONFIG_OF_FLAG = {"unsigned": "allow_unsigned_extensions", "unredacted": "allow_unredacted_secrets"}
_WRITING_WORDS = ("alter", "create", "delete", "drop", "insert", "merge", "update")


def start(
    plan: Plan,
    verdict: Verdict,
    settings: Settings,
    entry: Entry,
    *,
    config: dict[str, object],
    run_real: Callable[[list[str]], int] | None,
) -> int:
    """`config` has the real build's own settings. `run_real` runs that binary under an agent's guards."""
    flags, path = dict(plan.invocation.flags), plan.invocation.database or ""
    chosen = {setting: True for flag, setting in _CONFIG_OF_FLAG.items() if flag in flags} | {
        "storage_compatibility_version": flags.get("storage-version"),
        "memory_limit": settings.memory_limit,
        "threads": settings.threads,
    }
    config = config | {setting: value for setting, value in chosen.items() if value is not None}
    read_only = "readonly" in flags
    if settings.read_only:
        from shim.engine.read_only import is_in_memory

        read_only = read_only or not is_in_memory(path)
    output = Output(verdict)
    messages = Messages(output, verdict, entry, plain=plan.plain)
    opener = Opener(messages.note, safe="safe" in flags, time_limit_ms=settings.timeout_ms, config=config)
    opener.begin(path, read_only=read_only)

    from shim.shell.call import Run
    from shim.shell.session import Session

    for warning in (mode_warning(plan.invocation, plan.environment), *settings.warnings):
        messages.warn(warning)
    _prepare_meanwhile(plan, opener, with_checks=settings.checks)
    return Run(plan, Session(plan, verdict, settings, entry, opener, output, messages), read_only, run_real).run()


def _prepare_meanwhile(plan: Plan, opener: Opener, *, with_checks: bool) -> None:
    """Opening takes longer than loading the shell. Spend the wait on what the first queries are likely to need."""
    chunks = [unit for unit in plan.units[:10] if isinstance(unit, Chunk) and len(unit.text) < 10_000]
    words = {word for chunk in chunks for statement in chunk.statements for word in statement.words}
    reads, names_a_file = "from" in words or "update" in words, any(word[0] == "'" and "." in word for word in words)
    likely = [] if plan.plain else ["shim.advice.said_once", "xxhash"]
    if plan.invocation.database and not words.isdisjoint(_WRITING_WORDS):
        likely += ["shim.undo.keeper", "shim.undo.safeguard", "shim.undo.change"]
    if reads:
        likely += ["shim.engine.estimate", "shim.engine.plans"]
    if reads and with_checks:
        likely.append("shim.advice.checks.rules")
        if names_a_file:
            likely.append("shim.advice.files.rules")
        likely.append("shim.advice.checks.exam")
    for module in likely:
        if opener.is_waiting:
            __import__(module)
