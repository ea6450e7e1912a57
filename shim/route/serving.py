"""The route of a call that an agent makes for itself: in this process if it can be, and otherwise with guards."""

from __future__ import annotations

from shim.base.failure import Failure
from shim.base.flags import FLAGS, SWITCH
from shim.base.log import Entry
from shim.base.releases import SUPPORTED_NAMES, Release
from shim.base.settings import Settings, load_settings
from shim.engine.startup import MEMORY, load_engine, open_memory_meanwhile
from shim.reader.switches import turned_off_by
from shim.route.call import HandOff, InProcess, Refusal, Served, failed_with

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.log import Reason
    from shim.reader.verdict import Verdict
    from shim.route.call import Call, Route
    from shim.script.plan import Plan

# Under a lower `ulimit -v`, Python and the engine run out of room for threads where the binary alone does not.
LEAST_ADDRESS_SPACE = 1 << 30
LEAST_DESCRIPTORS = 64


class Obstacle(Exception):
    """Why a call cannot run in-process. `kind` and `name` are words of ours, for the log."""

    def __init__(self, kind: Reason, reason: str, *, name: str = "", mend: str = "") -> None:
        self.kind = kind
        self.reason = reason
        self.name = name
        self.repair = f"note: the shim's own shell is off because {reason}; {mend}" if mend else ""


def choose_for_agent(call: Call, verdict: Verdict, *, dry_run: bool) -> Route:
    try:
        settings = load_settings(call.environment)
    except Failure as failure:
        call.served = Served(verdict, Settings(), Entry(None))
        return Refusal(failure)
    served = Served(verdict, settings, Entry(settings.log, verdict.label, verdict.reader))

    plan, read_stdin = None, not dry_run
    try:
        _check_call(call)
        engine = _load_engine(call)
        if call.invocation.database in (None, MEMORY) and not (dry_run or settings.threads or settings.memory_limit):
            open_memory_meanwhile()
        plan = _make_plan(call, engine, read_stdin)
        route: Route = _in_process(call, plan, engine)
    except Exception as error:
        obstacle = error if isinstance(error, Obstacle) else Obstacle("shim-failed", failed_with(error))
        route = _hand_off(call, served, plan or _plan_for_guards(call, read_stdin), obstacle)
    call.served = served
    return route


def _check_call(call: Call) -> None:
    """What the arguments and the real binary settle, without the cost of loading the engine."""
    invocation, real = call.invocation, call.real
    if switch := turned_off_by(invocation, call.environment):
        raise Obstacle("no-agent", f"{switch} turns agent mode off")
    if call.closed_descriptors:
        raise Obstacle("engine", "a standard descriptor is closed")
    if invocation.has_unknown_flag:
        raise Obstacle("flag", "a flag is unknown to the shim, or lacks its value")
    if flag := invocation.real_only_flag:
        raise Obstacle("flag", f"{flag} needs the real binary", name=flag)
    if real is None:
        return
    if not real.version:
        raise Obstacle("release", "the real binary does not say its version")
    if not real.release.is_supported:
        reason = f"the real duckdb is {real.version}, and the shim supports {', '.join(SUPPORTED_NAMES)}"
        raise Obstacle("release", reason, mend=_mend(call, f" --duckdb-version {SUPPORTED_NAMES[-1]}"))
    if real.added_flag:
        reason = f"{real.path} is a wrapper that adds {real.added_flag}"
        raise Obstacle("wrapper", reason, mend=_mend(call, " --real BINARY"))


def _load_engine(call: Call) -> Release:
    import resource

    if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < LEAST_ADDRESS_SPACE:
        raise Obstacle("engine", "ulimit -v leaves too little memory for the shim's engine")
    if 0 <= resource.getrlimit(resource.RLIMIT_NOFILE)[0] < LEAST_DESCRIPTORS:
        raise Obstacle("engine", "ulimit -n leaves too few descriptors for the shim's engine")
    try:
        load_engine()
        from shim.engine.versions import SUPPORTED, VERSION
    except ImportError as error:
        raise Obstacle("engine", f"the engine cannot be loaded ({error})", mend=_mend(call)) from None
    engine = Release(VERSION)
    if call.real and call.real.release.line != engine.line:
        reason = f"the real duckdb is {call.real.version} but the shim's engine is {VERSION}"
        raise Obstacle("release", reason, mend=_mend(call))
    if not SUPPORTED:
        raise Obstacle("engine", f"DuckDB {VERSION} is not supported in-process")
    return engine


def _mend(call: Call, options: str = "") -> str:
    from shim.real.find import REAL_VARIABLE

    is_named = options and call.environment.get(REAL_VARIABLE)
    return f"`duckdb-shim install{options}` mends this" + (f", with {REAL_VARIABLE} unset" if is_named else "")


def _make_plan(call: Call, engine: Release, read_stdin: bool) -> Plan:
    from shim.script.plan import make_plan

    release = call.real.release if call.real else engine
    if flag := _lacking_flag(call, release):
        raise Obstacle("flag", f"DuckDB {release.version} has no {flag}", name=flag)
    return make_plan(call.invocation, call.environment, release.version, read_stdin=read_stdin)


def _lacking_flag(call: Call, release: Release) -> str:
    flags = (f"-{name}" for name, _ in call.invocation.flags if FLAGS[name].kind != SWITCH)
    return next(filter(release.lacks_flag, flags), "")


def _in_process(call: Call, plan: Plan, engine: Release) -> InProcess:
    from shim.real.build import Build
    from shim.script.needs import first_need

    if need := first_need(plan):
        raise Obstacle(need.kind, f"{need.text} needs the real binary", name=need.name)
    build = Build(call.real)
    is_other_patch = plan.release.version != engine.version
    if is_other_patch or build.has_own_extensions:
        from shim.route.extensions import may_need_extension

        if may_need_extension(plan):
            whose = "another patch version" if is_other_patch else "another build"
            raise Obstacle("extension", f"an extension of {whose} needs the real binary")
    return InProcess(plan, build.config)


def _plan_for_guards(call: Call, read_stdin: bool) -> Plan | None:
    """None leaves the guards to assume the worst."""
    invocation, release = call.invocation, call.real.release if call.real else Release("")
    # Looking at stdin waits for a line, which a binary that refuses its arguments, or prompts, would not.
    read_stdin = read_stdin and invocation.only_runs_scripts and not _lacking_flag(call, release)
    try:
        from shim.script.plan import make_plan

        return make_plan(invocation, call.environment, release.version, read_stdin=read_stdin)
    except Exception:
        return None


def _hand_off(call: Call, served: Served, plan: Plan | None, obstacle: Obstacle) -> Route:
    served.entry.hand_off(obstacle.kind, obstacle.name)
    if plan:
        plan.put_back()
    try:
        from shim.route.guards import guard

        arguments, guards = guard(call.real, call.invocation, call.environment, plan, served)
        return HandOff(obstacle.reason, arguments, guards, obstacle.repair or _unchecked(call, served, obstacle))
    except Failure as refusal:
        failure = refusal
        if instead := failure.fields.get("hint"):
            failure.fields["hint"] = f"{obstacle.reason}; {instead}"
    except Exception as error:
        if not served.settings.read_only:
            raise
        failure = Failure("Permission", f"read_only cannot be kept, since {failed_with(error)}")
    served.entry.route = "refused"
    return Refusal(failure)


def _unchecked(call: Call, served: Served, obstacle: Obstacle) -> str:
    """The note for a call that loses its checks to something that the agent could leave out."""
    if obstacle.kind not in ("flag", "command", "sql") or not obstacle.name or not served.settings.checks:
        return ""
    if not call.invocation.only_runs_scripts or not call.real or call.real.release.lacks_flag(obstacle.name):
        return ""
    if call.invocation.format_flag and obstacle.kind == "flag" and obstacle.name.lstrip("-") in FLAGS:
        instead = "-markdown, -csv, -json and no flag have them"
    elif obstacle.name in (".mode", "box"):
        instead = ".mode markdown, csv and json have them"
    else:
        instead = "a call without it has them"
    return f"note: {obstacle.reason}, so this call gets no checks or hints; {instead}"
