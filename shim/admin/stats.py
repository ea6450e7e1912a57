"""Sum up the log of agents' calls."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from shim.admin.record import AdminError
from shim.base.check_names import WRONG_ANSWERS
from shim.base.log import FORMAT, OLDER_SUFFIX
from shim.base.settings import SYSTEM_FILE, load_settings, user_file

START_OF_LINE = b'{"version":'
LONGEST_LINE = 65_536
MOST_LISTED = 10
AMOUNTS = ("rows_shown", "rows_left_out", "bytes_shown", "bytes_left_out")
LISTS = ("errors", "hints", "checks")
# An answer that says that it is incomplete (3), and a reader that had enough (141), are not failures.
NOT_FAILED = (0, 3, 141)
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("time", "agent", "route", "reason"), (str,)),
    **dict.fromkeys(("status", *AMOUNTS), (int,)),
    **dict.fromkeys(LISTS, (list,)),
    "seconds": (int, float),
}


def stats(logs: list[str], *, as_json: bool) -> None:
    summary = _summarise(logs or _own_logs())
    print(json.dumps(summary, indent=2) if as_json else "\n".join(_lines(summary)))


def _own_logs() -> list[str]:
    environment = dict(os.environ)
    log = load_settings(environment).log
    if not log:
        raise AdminError(
            f'no log is kept; put log = "~/duckdb-shim.jsonl" in {user_file(environment)} or {SYSTEM_FILE}'
        )
    return [path for path in (log + OLDER_SUFFIX, log) if os.path.isfile(path)]


def _calls_in(logs: list[str]) -> Iterator[dict[str, Any] | None]:
    """None for a line that is torn, another program's, or of a later version."""
    for log in logs:
        with open(log, "rb") as file:
            while line := file.readline(LONGEST_LINE):
                # A write that a full disk cut short has no line end, so the next call's line follows it at once.
                start = max(line.rfind(START_OF_LINE), 0)
                if start:
                    yield None
                if line.strip():
                    yield _call(line[start:])


def _call(line: bytes) -> dict[str, Any] | None:
    try:
        call = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(call, dict) or call.get("version") != FORMAT:
        return None
    if not all(name in call and type(call[name]) in types for name, types in _TYPES.items()):
        return None
    has_only_names = all(isinstance(name, str) for field in LISTS for name in call[field])
    return call if has_only_names and 0 <= call["seconds"] < 1e12 else None


def _summarise(logs: list[str]) -> dict[str, Any]:
    totals = dict.fromkeys(
        ("calls", "failures", "calls_caught", "calls_cut", "calls_kept", "calls_not_kept", *AMOUNTS), 0
    )
    kinds: dict[str, Counter[str]] = {name: Counter() for name in ("agents", "routes", "hand_offs", "caught", *LISTS)}
    first, last, seconds, skipped = None, None, 0.0, 0
    for call in _calls_in(logs):
        if call is None:
            skipped += 1
            continue
        first, last = min(first or call["time"], call["time"]), max(last or "", call["time"])
        caught = [name for name in call["checks"] if name in WRONG_ANSWERS]
        kinds["caught"].update(caught)
        seconds += call["seconds"]
        totals["calls"] += 1
        totals["failures"] += call["status"] not in NOT_FAILED
        totals["calls_caught"] += bool(caught)
        totals["calls_cut"] += bool(call["rows_left_out"] or call["bytes_left_out"])
        totals["calls_kept"] += call.get("copies") == "kept"
        totals["calls_not_kept"] += call.get("copies") == "not kept"
        for name in AMOUNTS:
            totals[name] += call[name]
        for name in LISTS:
            kinds[name].update(call[name])
        kinds["agents"][call["agent"] or "unknown"] += 1
        kinds["routes"][call["route"]] += 1
        if call["route"] == "hand-off":
            kinds["hand_offs"][call["reason"]] += 1
    ranked = {name: dict(counts.most_common()) for name, counts in kinds.items()}
    period = {"first": first, "last": last, "seconds": round(seconds, 3)}
    return {"version": FORMAT, "logs": logs, **period, **totals, **ranked, "skipped_lines": skipped}


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    calls = summary["calls"]

    def share(title: str, count: int) -> str:
        return f"{title}: {_counted(count, 'call')} ({count / calls:.0%})"

    if calls:
        yield f"{_counted(calls, 'call')} from {summary['first']} to {summary['last']}, in {summary['seconds']:,.1f} s"
        yield from _ranking(summary["agents"])
        yield share("wrong answers caught", summary["calls_caught"])
        yield from _ranking(summary["caught"])
        yield share("failed", summary["failures"])
        yield from _ranking(summary["errors"])
        yield f"hints given: {sum(summary['hints'].values()):,}"
        yield from _ranking(summary["hints"])
        yield share("output held back", summary["calls_cut"])
        for unit in ("rows", "bytes"):
            yield f"{summary[f'{unit}_left_out']:>12,}  {unit} left out, {summary[f'{unit}_shown']:,} shown"
        yield share("copies kept for undo", summary["calls_kept"])
        if summary["calls_not_kept"]:
            yield share("destroyed without a copy", summary["calls_not_kept"])
        yield share("handed off", summary["routes"].get("hand-off", 0))
        yield from _ranking(summary["hand_offs"])
    else:
        yield "no calls have been logged"
    if summary["skipped_lines"]:
        yield f"skipped {_counted(summary['skipped_lines'], 'line')}: torn, or not of this version's log"


def _ranking(counts: dict[str, int]) -> Iterator[str]:
    ranked = list(counts.items())
    for name, count in ranked[:MOST_LISTED]:
        yield f"{count:>12,}  {name if name.isprintable() else ascii(name)}"
    if rest := ranked[MOST_LISTED:]:
        yield f"{sum(count for _, count in rest):>12,}  ({len(rest)} more)"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
