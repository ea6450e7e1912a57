"""The unusual things that we do for a quick start."""

from __future__ import annotations

import sys

import _duckdb  # the extension module alone: the `duckdb` package around it takes longer to import than a call may

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def connect(path: str, read_only: bool, config: dict[str, Any]) -> _duckdb.DuckDBPyConnection:
    # The engine imports pathlib, a twentieth of a call, only to ask whether our string is a Path.
    stand_in = type(sys)("pathlib")
    stand_in.Path = type("Path", (), {})  # type: ignore[attr-defined]
    sys.modules.setdefault("pathlib", stand_in)
    try:
        return _duckdb.connect(path, read_only=read_only, config=config)
    finally:
        if sys.modules["pathlib"] is stand_in:
            del sys.modules["pathlib"]
