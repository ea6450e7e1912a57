"""Ask a `duckdb` for its version, once."""

from __future__ import annotations

import os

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


def release(version: str) -> tuple[int, ...]:
    """`(1, 5)` for `1.5.6`; empty for an unknown version."""
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def version_of(path: str) -> str:
    from shim import state

    key, max_age = f"version {path} {stamp(path)}", state.KEEP_SECONDS
    if not is_plain_binary(path):
        key, max_age = f"{key} {_working_folder()} {os.environ.get('PATH')}", WRAPPER_MEMORY_SECONDS
    version = state.recall(key, max_age)
    if version is None:
        version = ask_version(path)
        if version:
            state.remember(key, version)
    return version


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""


def ask_version(path: str) -> str:
    import subprocess

    try:
        reply = subprocess.run([path, *PROBE], stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    for word in os.fsdecode(reply.stdout).split():
        if word == SHIM_REPLY or (word.startswith("v") and len(release(word[1:])) == 2):
            return word.removeprefix("v")
    return ""
