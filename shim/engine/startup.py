"""The unusual things that we do for a quick start."""

from __future__ import annotations

import _thread
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import _duckdb

    from shim.base.background import Background

# Imports and batches of rows make objects by the thousand, and next to no cycles.
OBJECTS_PER_COLLECTION = 100_000
HEAP_STEP = 4 << 20
_M_TOP_PAD = -2
MEMORY = ":memory:"
CONFIG: dict[str, Any] = {"python_enable_replacements": False}  # or `FROM rows` would find a Python variable
_early: list[Background[_duckdb.DuckDBPyConnection]] = []


def load_engine() -> None:
    """Import the extension module alone: the `duckdb` package around it takes longer to import than a call may."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        if sys.version_info >= (3, 11):
            import _typing  # type: ignore[import-not-found]  # noqa: F401  # later, it would wait for the linker
        if sys.platform == "linux":
            _grow_heaps_in_steps()  # before the linker, for the same reason
        _link_library_meanwhile()
    except (ImportError, AttributeError, OSError):
        pass  # the import below links it too
    import re  # noqa: F401  # the extension asks for these two, which take as long as linking it
    import typing  # noqa: F401

    import _duckdb  # noqa: F401


def _link_library_meanwhile() -> None:
    """An import would link it with the interpreter's lock held, but a foreign call lets go of that."""
    import _ctypes
    import importlib.machinery

    dlopen, starting = _ctypes.dlsym(_ctypes.dlopen(""), "dlopen"), _thread.allocate_lock()

    def link(path: bytes) -> None:
        starting.release()
        _ctypes.call_function(dlopen, (path, sys.getdlopenflags()))

    if (spec := importlib.machinery.PathFinder.find_spec("_duckdb")) and spec.origin:
        starting.acquire()
        _thread.start_new_thread(link, (os.fsencode(spec.origin),))
        starting.acquire()  # or it would get no turn until our imports are done


def _grow_heaps_in_steps() -> None:
    """glibc would grow the heap of the thread that opens the database by one system call for each page."""
    import _ctypes

    _ctypes.call_function(_ctypes.dlsym(_ctypes.dlopen(""), "mallopt"), (_M_TOP_PAD, HEAP_STEP))


def open_memory_meanwhile() -> None:
    """Before the call's scripts have been looked through. That is safe, since nothing outside this process can tell."""
    from shim.base.background import Background  # which needs `typing`, so not before the engine is loading

    _early.append(Background(lambda: _connect(MEMORY, False, CONFIG)))


def connect(path: str, read_only: bool, config: dict[str, Any]) -> _duckdb.DuckDBPyConnection:
    config = CONFIG | config
    if _early and (path, read_only, config) == (MEMORY, False, CONFIG):
        return _early.pop().result()
    return _connect(path, read_only, config)


def _connect(path: str, read_only: bool, config: dict[str, Any]) -> _duckdb.DuckDBPyConnection:
    import _duckdb

    # The engine imports pathlib, a twentieth of a call, only to ask whether our string is a Path.
    stand_in = type(sys)("pathlib")
    stand_in.Path = type("Path", (), {})  # type: ignore[attr-defined]
    sys.modules.setdefault("pathlib", stand_in)
    try:
        return _duckdb.connect(path, read_only=read_only, config=config)
    finally:
        if sys.modules.get("pathlib") is stand_in:
            del sys.modules["pathlib"]
