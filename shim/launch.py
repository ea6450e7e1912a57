"""The `duckdb` command: hand off or run. Imports nothing heavy before it knows which."""

from __future__ import annotations

import os
import sys

from shim.inherited import original_environment
from shim.real.find import NoRealBinary, Recorded
from shim.real.version import PROBE, SHIM_REPLY
from shim.route import Route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

DEBUG_VARIABLE = "DUCKDB_SHIM_DEBUG"
CANNOT_RUN, NOT_FOUND = 126, 127


def main(recorded: Recorded | None = None) -> NoReturn:
    try:
        status = _run(sys.argv[1:], recorded or Recorded())
    except KeyboardInterrupt:
        status = 1
    # Everything is written and closed; the interpreter's own shutdown would only cost time.
    os._exit(status)


def _run(arguments: list[str], recorded: Recorded) -> int:
    if arguments[-len(PROBE) :] == PROBE:
        print(SHIM_REPLY, flush=True)
        return 0
    environment = original_environment()
    try:
        route = Route(arguments, environment, recorded)
    except NoRealBinary as error:
        _tell(f"duckdb-shim: {error}")
        return NOT_FOUND

    debug = environment.get(DEBUG_VARIABLE, "0") not in ("", "0")
    route.choose(explain=debug)
    if debug:
        from shim.explanation import as_text, explain

        _tell(as_text(explain(route), prefix="duckdb-shim: "))
    if route.plan and route.verdict:
        from shim.shell.start import start

        return start(route.plan, route.verdict)
    return _hand_off(route)


def _hand_off(route: Route) -> int:
    from shim.real.handoff import arguments_for, hand_off

    if route.real is None:
        _tell(
            f"duckdb-shim: this call needs the real DuckDB CLI ({route.reason}), and there is none on PATH.\n"
            "`duckdb-shim install` fetches it; or set DUCKDB_SHIM_REAL to its path."
        )
        return NOT_FOUND
    if route.repair and route.verdict:
        from shim.advice.told import is_news

        if is_news(route.verdict.conversation, route.repair):
            _tell(route.repair)
    agents_terminal = bool(route.verdict and route.verdict.agents_terminal)
    arguments = arguments_for(route.real, route.invocation, route.environment, agents_terminal=agents_terminal)
    try:
        hand_off(route.real, arguments, route.environment)
    except OSError as error:
        _tell(f"duckdb-shim: cannot run {route.real.path}: {error.strerror}")
        return CANNOT_RUN


def _tell(text: str) -> None:
    try:
        os.write(2, os.fsencode(text + "\n"))
    except OSError:
        pass
