"""What is remembered between calls."""

import os

import pytest

from shim.base import state


def test_old_entries_are_swept_away(latest):
    latest.agent("-c", "SELECT 1")
    folder = latest.tmp / f"duckdb-shim-{os.geteuid()}"
    old = folder / ("0" * 32)
    old.touch()
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    latest.agent("-c", "SELECT 1")
    assert not old.exists()


@pytest.mark.parametrize("damage", [b"", b"\n", b"\xff\xfe", b"0" * 32 + b"\n", None])
def test_a_damaged_entry_is_no_entry(here, damage):
    state.remember("key", "")
    assert state.recall("key") == ""
    (entry,) = (path for path in here.parent.glob("state/*/*") if path.name != "swept")
    entry.unlink()
    if damage is None:
        os.mkfifo(entry)
    else:
        entry.write_bytes(damage)
    assert state.recall("key") is None
