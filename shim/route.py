"""Decide, before anything has run, whether a call runs in this process or in the real binary."""

from __future__ import annotations

import os

from shim.failure import NeedsRealBinary
from shim.inherited import standard_descriptors_are_open
from shim.invocation import Invocation
from shim.reader.switches import forced_mode, settled_by_arguments
from shim.real.find import Recorded, find_real
from shim.real.version import release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.reader.snapshot import Snapshot
    from shim.reader.verdict import Verdict
    from shim.shell.preflight import Plan


class Route:
    """`plan` is set if the call runs in-process. Otherwise `reason` says why it is handed off."""

    def __init__(self, arguments: list[str], environment: dict[str, str], recorded: Recorded) -> None:
        self.invocation = Invocation(arguments)
        self.environment = environment
        self.real = find_real(environment, recorded)
        self.snapshot: Snapshot | None = None
        self.verdict: Verdict | None = None
        self.plan: Plan | None = None
        self.reason = ""
        self.repair = ""  # tells an agent how to mend an installation that cannot serve it

    def choose(self, *, explain: bool = False, read_stdin: bool = True) -> None:
        """`explain` gathers evidence even where the arguments settle the matter."""
        try:
            self.reason = self._reason_to_hand_off(explain, read_stdin)
        except Exception as error:
            # Nothing has run yet, so whatever broke, the real binary can still answer.
            self.plan, self.reason = None, f"the shim failed before running anything ({type(error).__name__}: {error})"

    def _reason_to_hand_off(self, explain: bool, read_stdin: bool) -> str:
        if not standard_descriptors_are_open():
            return "a standard descriptor is closed"
        settled = settled_by_arguments(self.invocation, self.environment, os.isatty(0))
        if settled and not explain and not os.isatty(1):
            return settled

        from shim.reader.observe import observe
        from shim.reader.verdict import AGENT, PIPELINE, decide

        self.snapshot = observe(self.environment, forced=bool(forced_mode(self.invocation, self.environment)))
        self.verdict = decide(self.invocation, self.snapshot)
        if self.verdict.reader not in (AGENT, PIPELINE):
            return self.verdict.reason
        if self.invocation.real_only_flag:
            return f"{self.invocation.real_only_flag} needs the real binary"
        return self._reason_from_scripts(read_stdin)

    def _reason_from_scripts(self, read_stdin: bool) -> str:
        from shim.engine.startup import load_engine

        try:
            load_engine()
            from shim.engine.versions import SUPPORTED, VERSION
        except ImportError as error:
            return self._broken(f"the engine cannot be loaded ({error})")
        real_version = self.real.version if self.real else VERSION
        if not real_version:
            return "the real binary does not say its version"
        if self.real and self.real.added_flag:
            return self._broken(f"{self.real.path} is a wrapper that adds {self.real.added_flag}", " --real BINARY")
        if release(real_version) != release(VERSION):
            return self._broken(f"the real duckdb is {real_version} but the shim's engine is {VERSION}")
        if not SUPPORTED:
            return f"DuckDB {VERSION} is not supported in-process"

        from shim.shell.preflight import make_plan

        try:
            self.plan = make_plan(
                self.invocation, self.environment, extensions_match=real_version == VERSION, read_stdin=read_stdin
            )
        except NeedsRealBinary as need:
            return f"{need} needs the real binary"
        return ""

    def _broken(self, fault: str, options: str = "") -> str:
        self.repair = f"note: agent mode is off because {fault}; `duckdb-shim install{options}` mends this"
        return fault
