"""What is remembered between calls."""

import os


def test_old_entries_are_swept_away(latest):
    latest.agent("-c", "SELECT 1")
    folder = latest.tmp / f"duckdb-shim-{os.geteuid()}"
    old = folder / ("0" * 32)
    old.touch()
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    latest.agent("-c", "SELECT 1")
    assert not old.exists()
