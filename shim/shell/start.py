"""Start an in-process call: set the database opening, then load the shell."""

from __future__ import annotations

from shim.engine.database import Options
from shim.shell.output import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.reader.verdict import Verdict
    from shim.shell.preflight import Plan

_CONFIG_OF_FLAG = {"unsigned": "allow_unsigned_extensions", "unredacted": "allow_unredacted_secrets"}


def start(plan: Plan, verdict: Verdict) -> int:
    flags = dict(plan.invocation.flags)
    config: dict[str, object] = {setting: True for flag, setting in _CONFIG_OF_FLAG.items() if flag in flags}
    if "storage-version" in flags:
        config["storage_compatibility_version"] = flags["storage-version"]
    output = Output()
    options = Options(output.note, read_only="readonly" in flags, safe="safe" in flags, config=config)
    options.open_early(plan.invocation.database or "")

    from shim.shell.run import run

    _prepare_meanwhile(plan)
    return run(plan, verdict, options, output)


def _prepare_meanwhile(plan: Plan) -> None:
    """Opening takes longer than loading the shell. Spend the wait on what the first queries will need."""
    words = {word for statement in plan.first_queries for word in statement.words}
    if "from" in words:
        import shim.engine.estimate
        import shim.engine.plans  # noqa: F401
