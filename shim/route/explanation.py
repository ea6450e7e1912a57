"""A route and its evidence, for `duckdb-shim why` and DUCKDB_SHIM_DEBUG.

Variables and processes appear by name only: values and arguments may be secrets.
"""

from __future__ import annotations

import json
from typing import Any

from shim.base.settings import Settings
from shim.reader.agents import agent_running_as, all_markers
from shim.reader.snapshot import Process, Stream
from shim.route.call import Call, HandOff, InProcess, Refusal, Route
from shim.route.guards import described_undo
from shim.undo.cues import may_destroy

DEFAULT = "default"


def explain(call: Call, route: Route) -> dict[str, Any]:
    snapshot, verdict, real = call.snapshot, call.verdict, call.real
    handed_off = route if isinstance(route, HandOff) else None
    reason = handed_off.reason if handed_off else None
    return {
        "reader": verdict.reader if verdict else "program",
        "reason": verdict.reason if verdict else reason,
        "route": {InProcess: "in-process", HandOff: "hand-off", Refusal: "refused"}[type(route)],
        "hand_off_reason": reason,
        "refusal": route.failure.message if isinstance(route, Refusal) else None,
        "guards": handed_off.guards.described if handed_off else _guards_in_process(call, route),
        "settings": _describe_settings(call.served.settings) if call.served else {},
        "agent": verdict.label if verdict and verdict.label != "on" else None,
        "markers": all_markers(call.environment),
        "ancestors": [_describe_process(process) for process in snapshot.ancestors] if snapshot else [],
        "stdout": _describe_stream(snapshot.stdout) if snapshot else "unknown",
        "real": {"path": real.path, "version": real.version or None, "found_by": real.source} if real else None,
        "engine": engine_version(),
    }


def as_text(facts: dict[str, Any], prefix: str = "") -> str:
    real = facts["real"]
    ancestors = [
        f"{each['name']} ({each['pid']}{', ' + each['agent'] if each['agent'] else ''})" for each in facts["ancestors"]
    ]
    cause = facts["hand_off_reason"] or facts["refusal"]
    lines = {
        "reader": f"{facts['reader']} ({facts['reason']})",
        "route": facts["route"] + (f" ({cause})" if cause else ""),
        "agent": facts["agent"] or "none known",
        "markers": ", ".join(facts["markers"]) or "none",
        "ancestors": " < ".join(ancestors) or "none visible",
        "stdout": facts["stdout"],
        "real": f"{real['path']} ({real['version'] or 'unknown version'}, from {real['found_by']})" if real else "none",
        "engine": facts["engine"] or "none",
    }
    guards = [("guard", f"{name}: {text}") for name, text in facts["guards"].items()]
    settings = [
        ("setting", f"{key} = {json.dumps(each['value'], ensure_ascii=False)} ({each['origin']})")
        for key, each in facts["settings"].items()
        if each["origin"] != DEFAULT
    ]
    return "\n".join(f"{prefix}{name}: {text}" for name, text in [*lines.items(), *guards, *settings])


def engine_version() -> str | None:
    try:
        from shim.engine.versions import VERSION
    except (ImportError, MemoryError):
        return None
    return VERSION


def _guards_in_process(call: Call, route: Route) -> dict[str, str]:
    if not (isinstance(route, InProcess) and call.served):
        return {}
    texts = (unit.text for unit in route.plan.units)
    may_lose_data = not route.plan.is_whole or any(may_destroy(text, by_trigger=False) for text in texts)
    return {"undo": described_undo(call.served.settings)} if may_lose_data else {}


def _describe_settings(settings: Settings) -> dict[str, Any]:
    from shim.base.settings_file import KEYS

    return {key: {"value": settings.value_of(key), "origin": settings.origins.get(key, DEFAULT)} for key in KEYS}


def _describe_process(process: Process) -> dict[str, Any]:
    agent = agent_running_as(process)
    # A process that set its own title has all of it in its first argument.
    return {"pid": process.pid, "name": process.name.partition(" ")[0], "agent": agent.label if agent else None}


def _describe_stream(stream: Stream) -> str:
    text = f"{stream.kind} {stream.path}".strip() + (" (appending)" if stream.appends else "")
    if stream.readers:
        text += " read by " + ", ".join(f"{reader.name} ({reader.pid})" for reader in stream.readers)
    if stream.leaves_view:
        text += " read out of sight"
    return f"{text}, then {_describe_stream(stream.onward)}" if stream.onward else text
