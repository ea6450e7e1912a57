"""The two unusual things that we do for a quick start. The engine takes longer to open than all our own code."""

from __future__ import annotations

import _thread
import sys

import _duckdb  # the extension module alone: the `duckdb` package around it takes longer to import than a call may

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Opening:
    """Opens a database on another thread, while the main one imports the rest of the shell."""

    def __init__(self, path: str, read_only: bool, config: dict[str, Any]) -> None:
        self._connection: _duckdb.DuckDBPyConnection | None = None
        self._error: BaseException | None = None
        self._done = _thread.allocate_lock()
        self._done.acquire()
        _thread.start_new_thread(self._open, (path, read_only, config))

    def result(self) -> _duckdb.DuckDBPyConnection:
        with self._done:
            if self._connection is None:
                raise self._error or RuntimeError("the database did not open")
            return self._connection

    def _open(self, path: str, read_only: bool, config: dict[str, Any]) -> None:
        # connect() imports pathlib, a twentieth of a call, only to ask whether our string is a Path.
        stand_in = type(sys)("pathlib")
        stand_in.Path = type("Path", (), {})  # type: ignore[attr-defined]
        sys.modules.setdefault("pathlib", stand_in)
        try:
            self._connection = _duckdb.connect(path, read_only=read_only, config=config)
        except BaseException as error:
            self._error = error
        finally:
            if sys.modules["pathlib"] is stand_in:
                del sys.modules["pathlib"]
            self._done.release()
