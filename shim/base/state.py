"""A private folder for what we remember between calls. Losing it only means doing something again."""

from __future__ import annotations

import os
import time

from shim.base.private_folder import private_folder

KEEP_SECONDS = 2 * 24 * 3600
SWEEP_SECONDS = 3600


def _digest(text: str) -> str:
    from xxhash import xxh3_128_hexdigest

    return xxh3_128_hexdigest(text.encode(errors="surrogatepass"))


def _entry(key: str) -> str:
    return os.path.join(private_folder("duckdb-shim"), _digest(key))


def _seal(key: str, value: str) -> str:
    return _digest(f"{key}\n{value}")


def recall(key: str, max_age: float = KEEP_SECONDS) -> str | None:
    """An entry that is too old, or damaged in any way, is no entry."""
    try:
        # Opening a named pipe would otherwise wait.
        with open(os.open(_entry(key), os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8", newline="") as file:
            if time.time() - os.fstat(file.fileno()).st_mtime > max_age:
                return None
            seal, _, value = file.read().partition("\n")
        return value if seal == _seal(key, value) else None
    except (OSError, ImportError, UnicodeError):
        return None


def remember(key: str, value: str = "") -> None:
    """Store a short value under the digest of a key, and drop what has not been stored anew for two days."""
    try:
        entry = _entry(key)
        draft = f"{entry}.{os.getpid()}"
        with open(draft, "w", encoding="utf-8", newline="") as file:
            file.write(f"{_seal(key, value)}\n{value}")
        os.replace(draft, entry)
        _sweep(os.path.dirname(entry))
    except (OSError, ImportError, UnicodeError):
        pass


def _sweep(folder: str) -> None:
    mark = os.path.join(folder, "swept")
    if os.path.exists(mark) and time.time() - os.path.getmtime(mark) < SWEEP_SECONDS:
        return
    with open(mark, "w"), os.scandir(folder) as entries:
        for old in entries:
            if time.time() - old.stat().st_mtime > KEEP_SECONDS:
                os.unlink(old)
