"""Decide, before anything has run, whether a call runs in this process or in the real binary."""

from __future__ import annotations

import os

from shim.reader.switches import forced_mode, turned_off_by
from shim.real.handoff import plain_arguments
from shim.route.call import Call, HandOff, Route, failed_with


def choose(call: Call, *, explain: bool = False, dry_run: bool = False) -> Route:
    """`explain` gathers evidence even where it cannot change the route. A dry run reads no stdin and starts nothing."""
    try:
        if not explain and (switch := _turned_off_for_all(call)):
            return _plain_hand_off(call, f"{switch} turns agent mode off")
        return _route_by_reader(call, dry_run)
    except Exception as error:
        # Nothing has run yet, so whatever broke, the real binary can still answer.
        return _plain_hand_off(call, failed_with(error))


def _turned_off_for_all(call: Call) -> str:
    """With the mode off, only settings, a terminal or a copy for undo make an agent's call differ from a program's."""
    switch = turned_off_by(call.invocation, call.environment)
    if not switch or os.isatty(1):
        return ""
    from shim.base.settings import TIMEOUT_VARIABLE, settings_files
    from shim.undo.cues import arguments_may_destroy

    has_settings = call.environment.get(TIMEOUT_VARIABLE) or settings_files(call.environment)
    return "" if has_settings or arguments_may_destroy(call.invocation) else switch


def _route_by_reader(call: Call, dry_run: bool) -> Route:
    from shim.reader.observe import observe
    from shim.reader.verdict import AGENT, PIPELINE, decide

    call.snapshot = observe(call.environment, forced=bool(forced_mode(call.invocation, call.environment)))
    call.verdict = decide(call.invocation, call.snapshot)
    if call.verdict.reader not in (AGENT, PIPELINE):
        return _plain_hand_off(call, call.verdict.reason)
    from shim.route.serving import choose_for_agent

    return choose_for_agent(call, call.verdict, dry_run=dry_run)


def _plain_hand_off(call: Call, reason: str) -> HandOff:
    is_agents = bool(call.verdict and call.verdict.agents_terminal)
    return HandOff(reason, plain_arguments(call.real, call.invocation, call.environment, agents_terminal=is_agents))
