"""Ask a `duckdb` for its version, once."""

from __future__ import annotations

import os

from shim.base.releases import Release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A wrapper may lead back to us. We then know these arguments, and answer SHIM_REPLY instead of going round again.
SHIM_REPLY = "duckdb-shim"
PROBE = ["-version", "-init", os.devnull, "-nullvalue", SHIM_REPLY]
PROBE_SECONDS = 10
# Version managers choose by folder, and their choice can change without any change to the wrapper.
WRAPPER_MEMORY_SECONDS = 60


def head(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""


def is_plain_binary(path: str) -> bool:
    """Neither a script, nor a link to a program of another name, as mise makes."""
    return not head(path).startswith(b"#!") and (
        not os.path.islink(path) or "duckdb" in os.path.basename(os.path.realpath(path))
    )


def stamp(path: str) -> str:
    """Tells one build from another, and survives being copied into an image."""
    status = os.stat(path)
    return f"{status.st_size}:{int(status.st_mtime)}"


def version_of(path: str) -> str:
    return remembered("version", path, ask_version)


def remembered(topic: str, path: str, ask: Callable[[str], str]) -> str:
    """What a binary said when it was last asked. An empty answer is not kept."""
    from shim.base import state

    key, max_age = f"{topic} {path} {stamp(path)}", state.KEEP_SECONDS
    if not is_plain_binary(path):
        key, max_age = f"{key} {_working_folder()} {os.environ.get('PATH')}", WRAPPER_MEMORY_SECONDS
    answer = state.recall(key, max_age)
    if answer is None:
        answer = ask(path)
        if answer:
            state.remember(key, answer)
    return answer


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""


def ask_version(path: str) -> str:
    for word in reply_to(path, PROBE):
        if word == SHIM_REPLY or (word.startswith("v") and len(Release(word[1:]).line) == 2):
            return word.removeprefix("v")
    return ""


def reply_to(path: str, arguments: list[str]) -> list[str]:
    """The words that a binary prints; none if it cannot be run."""
    import subprocess

    try:
        reply = subprocess.run([path, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(reply.stdout).split()
