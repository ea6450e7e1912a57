"""Put everything back as it was."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from shim.admin import launchers, profiles
from shim.admin.changes import give_back, remove_if_empty
from shim.admin.layout import Layout
from shim.admin.placed_settings import remove_settings
from shim.admin.record import AdminError, Record
from shim.undo.command import clear
from shim.undo.folder import store_path


def uninstall(layout: Layout) -> None:
    record = Record.load(layout)
    if record is None:
        raise AdminError(f"install.sh has installed nothing under {layout.prefix}; pip, pipx and uv remove their own")

    for profile in filter(Path.exists, map(Path, record.profiles)):
        try:
            content = profiles.without_block(profile.read_bytes(), layout)
            if content or str(profile) not in record.created:
                profile.write_bytes(content)
            else:
                profile.unlink()
        except OSError as error:
            print(f"warning: remove the duckdb-shim block from {profile} yourself: {error.strerror}", file=sys.stderr)

    for path in (layout.shim, layout.manual, layout.admin):
        is_ours = path == layout.manual or launchers.is_launcher(path) or not os.path.lexists(path)
        give_back(path, record.moved.get(str(path), ""), unless="" if is_ours else "replaced")

    remove_settings(layout, record)
    if os.path.isdir(store_path()):
        print(clear())
    for environment in layout.environments:
        shutil.rmtree(environment)
    layout.record.unlink(missing_ok=True)
    remove_if_empty(layout.home)
    for aside in layout.moved_aside(layout.shim):
        print(f"left {aside}, an earlier duckdb")
    for folder in sorted(record.created, key=len, reverse=True):
        remove_if_empty(Path(folder))
    print(f"uninstalled duckdb-shim from {layout.prefix}")
