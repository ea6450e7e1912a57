"""A quick look at whether some text may destroy anything, which spares most hand-offs the reading of their SQL."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation

_HARMLESS_STARTS = frozenset(
    "select from with values table describe show summarize pivot unpivot insert create".split()
)
_WORDS = ("replace", "delete", "update", "truncate", "merge", "copy", "setval", "overwrite", "storage_path")
_COMMANDS = ("once", "output", "open", "log", "read", "cd", "shell", "system")


def may_destroy(text: str, *, by_trigger: bool = True) -> bool:
    """For a dot command or SQL. It is also true of what a later path or name may depend on, such as ATTACH."""
    if text.startswith("."):
        name, *arguments = text[1:].split() or [""]
        return bool(arguments) and any(command.startswith(name) for command in _COMMANDS)
    lower = text.lower()
    starts = (piece.split(None, 1)[0] for piece in lower.split(";") if piece.strip())
    if by_trigger and "insert" in lower:
        return True
    return any(word in lower for word in _WORDS) or not _HARMLESS_STARTS.issuperset(starts)


def arguments_may_destroy(invocation: Invocation) -> bool:
    texts = [invocation.arguments[at] for flag, at in invocation.values if flag in ("", "c", "s", "cmd")]
    has_script = invocation.reads_stdin or any(flag in ("f", "init") for flag, _ in invocation.values)
    return has_script or any(map(may_destroy, texts))
