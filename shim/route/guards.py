"""What an agent's call keeps when the real binary runs it. Nothing that is added here shows in the output."""

from __future__ import annotations

import os
import stat
import sys

from shim.base.flags import Invocation
from shim.base.releases import Release
from shim.base.settings import Settings, bytes_in
from shim.reader.switches import forced_mode
from shim.reader.verdict import AGENT
from shim.real.handoff import adapted_arguments, own_mode_comes_on
from shim.route.call import Guards
from shim.route.survey import Survey
from shim.undo.cues import arguments_may_destroy, may_destroy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.real.find import RealBinary
    from shim.route.call import Served
    from shim.script.plan import Plan

ANY_WIDTH = 1_000_000_000
_BAIL_NOTE = "note: unless it says `.bail off`, a script stops at its first error, and nothing after that runs"


def guard(
    real: RealBinary | None, invocation: Invocation, environment: dict[str, str], plan: Plan | None, served: Served
) -> tuple[list[str], Guards]:
    """The real binary's arguments, and the rest. Raises Failure if read_only cannot be kept."""
    guarding = _Guarding(real, Survey(invocation, plan), environment, served)
    return guarding.arguments(), guarding.guards


class _Guarding:
    def __init__(self, real: RealBinary | None, survey: Survey, environment: dict[str, str], served: Served) -> None:
        self.guards = Guards()
        self.guards.survey = survey
        self._real = real
        self._release = real.release if real else Release("")
        self._survey = survey
        self._environment = environment
        self._verdict = served.verdict
        self._settings = served.settings
        self._forced = forced_mode(survey.invocation, environment)

    def arguments(self) -> list[str]:
        invocation = self._survey.invocation
        comes_on = self._release.has("-agent") and own_mode_comes_on(invocation, self._environment)
        stays_on = comes_on and self._own_mode_is_safe()
        if comes_on:
            self._describe("own_mode", f"DuckDB's own agent mode {'stays on' if stays_on else 'is turned off'}")
        arguments = [
            *self._read_only(),
            *self._bail(),
            *self._caps(own_mode=stays_on),
            *self._resources(),
            *adapted_arguments(
                self._real,
                invocation,
                turn_own_mode_off=comes_on and not stays_on,
                agents_terminal=self._verdict.agents_terminal,
            ),
        ]
        self._escort()
        self._watch_pipe()
        self._watch_box()
        return self._with_time_limit(arguments)

    def _describe(self, name: str, text: str) -> None:
        self.guards.described[name] = text

    def _own_mode_is_safe(self) -> bool:
        """It binds every statement twice, and cuts its table wherever that goes."""
        survey, invocation = self._survey, self._survey.invocation
        if invocation.format_flag and not self._forced:
            return False
        if not invocation.only_runs_scripts or not survey.may_be_bound_twice:
            return False
        if self._forced and invocation.sets_mode:
            return True  # for its errors; `_caps` keeps Markdown whole
        return not survey.may_redirect_results and (self._verdict.reader == AGENT or self._verdict.cuts_cells)

    def _read_only(self) -> list[str]:
        if not self._settings.read_only:
            return []
        from shim.route.read_only import flags_for_read_only

        origin = self._settings.origins["read_only"]
        flags = flags_for_read_only(self._survey, origin)
        self._describe("read_only", "no database file is opened for writing")
        is_missing = not os.path.exists(os.path.expanduser(self._survey.invocation.database or ""))
        if flags and (is_missing or self._survey.may_write):
            self.guards.failure_notes.append(f"note: read_only is set in {origin}: no database is created or changed")
        return flags

    def _escort(self) -> None:
        survey, invocation = self._survey, self._survey.invocation
        if not invocation.only_runs_scripts or (
            survey.is_whole and not any(may_destroy(each.text) for each in survey.all.units)
        ):
            return
        if not survey.plan and not arguments_may_destroy(invocation):
            return
        from shim.undo.escort import Escort

        escort = Escort(invocation, survey.plan, is_quiet=self._forced is False)
        if escort.has_work:
            self.guards.escort = escort
            self._describe("undo", described_undo(self._settings))

    def _watch_pipe(self) -> None:
        if self._verdict.reader == AGENT or self._forced is False or not self._survey.invocation.only_runs_scripts:
            return
        if stat.S_ISFIFO(os.fstat(1).st_mode):
            self.guards.tells_of_closed_pipe = self._survey.may_write_later

    def _watch_box(self) -> None:
        survey, verdict = self._survey, self._verdict
        if self._release.line != (1, 4) or verdict.reader == AGENT or verdict.cuts_cells or self._forced is False:
            return
        is_box = survey.has_flag("box") or any(each.arguments == ["box"] for each in survey.all.named("mode"))
        self.guards.holds_box = is_box and survey.is_whole
        if self.guards.holds_box:
            self._describe("box", "no cell is cut in silence")

    def _bail(self) -> list[str]:
        survey = self._survey
        if self._forced is False or survey.has_flag("bail") or survey.init.named("bail"):
            return []
        runs_on = survey.invocation.reads_stdin
        if not self._release.has("stop at an error in a file"):
            has_script = survey.has_flag("f") or survey.has_flag("cmd") or survey.all.named("read")
            runs_on = runs_on or bool(has_script or survey.init.units)
        if not runs_on or not survey.may_write:
            return []
        self._describe("bail", "a script stops at its first error")
        if survey.invocation.only_runs_scripts and not survey.all.named("bail", "exit"):
            self.guards.failure_notes.append(_BAIL_NOTE)
        return ["-bail"]

    def _caps(self, *, own_mode: bool) -> list[str]:
        """Commands given as arguments are never echoed. They follow the init file, so what that sets is left alone."""
        settings, survey, verdict = self._settings, self._survey, self._verdict
        is_plain = self._forced is False
        caps: dict[str, int | None] = {}
        if verdict.reader == AGENT and not survey.may_redirect_results:
            caps = {"maxrows": settings.max_rows, "maxbytes": settings.max_bytes}
            caps["maxcellwidth"] = settings.max_cell_width
        elif verdict.cuts_cells and not survey.may_redirect_results and not is_plain:
            caps = {"maxrows": -1, "maxbytes": 0, "maxcellwidth": settings.max_cell_width}
            caps["maxwidth"] = ANY_WIDTH  # a box wraps its cells, and never cuts them
        elif not is_plain:
            caps = {"maxrows": -1, "maxbytes": 0, "maxcellwidth": 0, "maxwidth": ANY_WIDTH}
        known = ("maxrows", "maxbytes", "maxcellwidth") if own_mode else ("maxrows", "maxwidth")
        commands = [
            f".{name} {caps[name]}" for name in known if caps.get(name) is not None and not survey.init.named(name)
        ]
        if not commands or not self._may_draw_a_table(own_mode):
            return []
        self._describe("caps", ", ".join(commands))
        return _as_arguments(commands)

    def _may_draw_a_table(self, own_mode: bool) -> bool:
        survey = self._survey
        if own_mode or not survey.is_whole:
            return survey.invocation.only_runs_scripts or survey.invocation.reads_stdin
        return bool(survey.all.units)

    def _resources(self) -> list[str]:
        """On Linux, Slurm's variables set DuckDB's defaults. Unlike SET, they hold under -safe and after .open."""
        threads, memory = self._settings.threads, self._settings.memory_limit
        values = {name: value for name, value in (("threads", threads), ("memory_limit", memory)) if value}
        for name, value in values.items():
            self._describe(name, str(value))
        if sys.platform != "linux":
            commands = [] if self._survey.has_flag("safe") else [f"SET {name} = '{values[name]}'" for name in values]
            return _as_arguments(commands)
        if threads:
            self.guards.variables["SLURM_CPUS_ON_NODE"] = str(threads)
        if memory:
            self.guards.variables["SLURM_MEM_PER_NODE"] = f"{bytes_in(memory) / 0.8 / 1000:.3f}K"  # it takes 80%
        return []

    def _with_time_limit(self, arguments: list[str]) -> list[str]:
        if not self._settings.timeout or not self._real:
            return arguments
        from shim.route.time_limit import limit_time

        arguments, self.guards.watchdog = limit_time(Invocation(arguments), self._real, self._survey, self._settings)
        keeper = "the shim" if self.guards.watchdog else "DuckDB"
        self._describe("timeout", f"{self._settings.timeout:g} s for a statement, kept by {keeper}")
        return arguments


def described_undo(settings: Settings) -> str:
    return "what it destroys is copied first" if settings.undo else "turned off, so no copy is kept"


def _as_arguments(commands: list[str]) -> list[str]:
    return [word for command in commands for word in ("-cmd", command)]
