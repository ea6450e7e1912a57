"""What the arguments and DUCKDB_AGENT_MODE settle before anybody looks at the process tree."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation

MODE_VARIABLE = "DUCKDB_AGENT_MODE"
_MODES = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
    **dict.fromkeys(("", "auto")),
}


def forced_mode(invocation: Invocation, environment: dict[str, str]) -> bool | None:
    if invocation.forced is not None:
        return invocation.forced
    return _MODES.get(environment.get(MODE_VARIABLE, "").lower())


def forced_by(invocation: Invocation, environment: dict[str, str]) -> str:
    """What forces the mode on, in the banner's words; empty if nothing does."""
    if not forced_mode(invocation, environment):
        return ""
    return "-agent" if invocation.forced else f"{MODE_VARIABLE} is set"


def mode_warning(invocation: Invocation, environment: dict[str, str]) -> str:
    value = environment.get(MODE_VARIABLE, "")
    if invocation.forced is not None or value.lower() in _MODES:
        return ""
    return f"warning: ignoring {MODE_VARIABLE}={value} (expected 1, 0 or auto)"


def settled_by_arguments(invocation: Invocation, environment: dict[str, str], stdin_is_terminal: bool) -> str:
    """Why this call is the real binary's whoever reads it; empty if that depends on the reader."""
    return "this is an interactive session" if stdin_is_terminal and invocation.reads_stdin else ""


def turned_off_by(invocation: Invocation, environment: dict[str, str]) -> str:
    """What turns the mode off; empty if nothing does."""
    if forced_mode(invocation, environment) is not False:
        return ""
    return MODE_VARIABLE if invocation.forced is None else "-no-agent"
