"""The `duckdb` command: hand off or run. Imports nothing heavy before it knows which."""

from __future__ import annotations

import os
import sys

from shim.base.inherited import original_environment, tell
from shim.real.find import NoRealBinary, Recorded
from shim.real.handoff import NOT_FOUND, become
from shim.real.version import PROBE, SHIM_REPLY
from shim.route.call import Call, HandOff
from shim.route.decision import choose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

DEBUG_VARIABLE = "DUCKDB_SHIM_DEBUG"


def main(recorded: Recorded | None = None) -> NoReturn:
    try:
        status = _run(sys.argv[1:], recorded or Recorded())
    except KeyboardInterrupt:
        status = 1
    except Exception as error:
        # It is too late to hand off: something may have run.
        tell(f"duckdb-shim: failed ({error!r}); -no-agent leaves the call to the real binary")
        status = 1
    # Everything is written and closed; the interpreter's own shutdown would only cost time.
    os._exit(status)


def _run(arguments: list[str], recorded: Recorded) -> int:
    if arguments[-len(PROBE) :] == PROBE:
        print(SHIM_REPLY, flush=True)
        return 0
    try:
        call = Call(arguments, original_environment(), recorded)
    except NoRealBinary as error:
        tell(f"duckdb-shim: {error}")
        return NOT_FOUND

    debug = call.environment.get(DEBUG_VARIABLE, "0") not in ("", "0")
    route = choose(call, explain=debug)
    if debug:
        from shim.route.explanation import as_text, explain

        tell(as_text(explain(call, route), prefix="duckdb-shim: "))
    if call.served:
        from shim.route.following import follow

        return follow(call, call.served, route)
    assert isinstance(route, HandOff)
    return become(call.real, route.arguments, call.environment, route.reason)
