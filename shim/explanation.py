"""A route and its evidence, for `duckdb-shim why` and DUCKDB_SHIM_DEBUG.

Variables and processes appear by name only: values and arguments may be secrets.
"""

from __future__ import annotations

from typing import Any

from shim.reader.agents import agent_running_as, all_markers
from shim.reader.snapshot import Process, Stream
from shim.route import Route


def explain(route: Route) -> dict[str, Any]:
    snapshot, verdict, real = route.snapshot, route.verdict, route.real
    return {
        "reader": verdict.reader if verdict else "program",
        "reason": verdict.reason if verdict else route.reason,
        "route": "in-process" if route.plan else "hand-off",
        "hand_off_reason": route.reason or None,
        "agent": verdict.label if verdict and verdict.label != "on" else None,
        "markers": all_markers(route.environment),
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
    lines = {
        "reader": f"{facts['reader']} ({facts['reason']})",
        "route": facts["route"] + (f" ({facts['hand_off_reason']})" if facts["hand_off_reason"] else ""),
        "agent": facts["agent"] or "none known",
        "markers": ", ".join(facts["markers"]) or "none",
        "ancestors": " < ".join(ancestors) or "none visible",
        "stdout": facts["stdout"],
        "real": f"{real['path']} ({real['version'] or 'unknown version'}, from {real['found_by']})" if real else "none",
        "engine": facts["engine"] or "none",
    }
    return "\n".join(f"{prefix}{name}: {text}" for name, text in lines.items())


def engine_version() -> str | None:
    try:
        from shim.engine.versions import VERSION
    except ImportError:
        return None
    return VERSION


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
