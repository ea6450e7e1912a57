"""A call, and the routes that it can take."""

from __future__ import annotations

from shim.base.flags import Invocation
from shim.base.inherited import hold_closed_descriptors
from shim.real.find import Recorded, find_real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.failure import Failure
    from shim.base.log import Entry
    from shim.base.settings import Settings
    from shim.reader.snapshot import Snapshot
    from shim.reader.verdict import Verdict
    from shim.route.survey import Survey
    from shim.route.time_limit import Watchdog
    from shim.script.plan import Plan
    from shim.undo.escort import Escort


class Call:
    """What we were started with, and what `choose` has learnt of it."""

    def __init__(self, arguments: list[str], environment: dict[str, str], recorded: Recorded) -> None:
        self.closed_descriptors = hold_closed_descriptors()
        self.invocation = Invocation(arguments)
        self.environment = environment
        self.real = find_real(environment, recorded)
        self.snapshot: Snapshot | None = None
        self.verdict: Verdict | None = None
        self.served: Served | None = None  # only for a call that an agent makes for itself


class Served:
    """What holds for an agent's call on every route."""

    def __init__(self, verdict: Verdict, settings: Settings, entry: Entry) -> None:
        self.verdict = verdict
        self.settings = settings
        self.entry = entry


class Guards:
    """What an agent's hand-off keeps, beside its arguments."""

    def __init__(self) -> None:
        self.described: dict[str, str] = {}  # for `duckdb-shim why`
        self.variables: dict[str, str] = {}  # added to the environment
        self.watchdog: Watchdog | None = None
        self.escort: Escort | None = None  # keeps copies for undo
        self.survey: Survey | None = None
        self.tells_of_closed_pipe = False  # at which the binary dies, with writes still to come
        self.holds_box = False  # back, to see whether its cells were cut
        self.failure_notes: list[str] = []  # told if the binary fails


class InProcess:
    def __init__(self, plan: Plan, config: dict[str, object]) -> None:
        self.plan = plan
        self.config = config  # the engine's settings in the real binary's build


class HandOff:
    def __init__(self, reason: str, arguments: list[str], guards: Guards | None = None, notice: str = "") -> None:
        self.reason = reason
        self.arguments = arguments
        self.guards = guards or Guards()
        self.notice = notice  # tells an agent, once, what its call lacks on this route and how to get it


class Refusal:
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


Route = InProcess | HandOff | Refusal


def failed_with(error: Exception) -> str:
    return f"the shim failed before running anything ({type(error).__name__}: {error})"
