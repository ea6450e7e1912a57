"""The settings file that `install --settings` puts in place, and that `uninstall` takes away unless it was edited."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path

from shim.admin.changes import give_back, make_folder, move_aside, replace_file
from shim.admin.layout import Layout
from shim.admin.record import AdminError, Record
from shim.base.settings import FILE_NAME, SYSTEM_FILE, user_file
from shim.base.settings_file import parse_settings, read_content


def place_settings(source: str, layout: Layout, record: Record, undo: ExitStack) -> None:
    try:
        content = read_content(source)
        parse_settings(content)
    except ValueError as error:
        raise AdminError(f"{source}: {error}") from None

    path = Path(SYSTEM_FILE if layout.is_for_everyone else user_file(dict(os.environ)))
    if path.is_file() and path.read_bytes() == content:
        return
    record.created += make_folder(path.parent, undo)
    if os.path.lexists(path) and not (str(path) in record.created and _is_as_placed(path, layout)):
        record.moved[str(path)] = layout.free_place_aside(path)
        move_aside(path, record.moved[str(path)], undo)
    replace_file(path, content, 0o644, undo)
    replace_file(layout.settings_copy, content, 0o644, undo)
    record.created = sorted({*record.created, str(path)})
    print(f"put the settings in {path}")


def remove_settings(layout: Layout, record: Record) -> None:
    for path in [path for path in map(Path, record.created) if path.name == FILE_NAME and not path.is_dir()]:
        is_ours = not os.path.lexists(path) or _is_as_placed(path, layout)
        give_back(path, record.moved.get(str(path), ""), unless="" if is_ours else "edited")
    layout.settings_copy.unlink(missing_ok=True)


def _is_as_placed(path: Path, layout: Layout) -> bool:
    copy = layout.settings_copy
    return not path.is_symlink() and copy.exists() and path.read_bytes() == copy.read_bytes()
