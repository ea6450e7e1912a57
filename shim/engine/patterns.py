"""The files that a pattern gives the engine. Unlike Python's glob, it finds hidden ones, and `**` follows no link."""

from __future__ import annotations

import os
import re
import stat
from functools import cache

from shim.engine.versions import SORTS_FILES_BY_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


def is_pattern(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def is_device(path: str) -> bool:
    """On macOS, /dev/stdin shares its position with us even where it is a regular file."""
    return path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")


def escaped(path: str) -> str:
    """The pattern that matches this path alone."""
    return path.replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")


def matches(pattern: str) -> list[str]:
    """In the engine's order. Like the engine, take a pattern that matches nothing for a name."""
    pattern = os.path.expanduser(pattern.removeprefix("file://"))
    if not is_pattern(pattern):
        return [pattern]
    *folders, last = filter(None, pattern.split("/"))
    paths = ["/" if pattern.startswith("/") else ""]
    for name in folders:
        paths = [path for folder in paths for path in _found(folder, name, wants_folders=True)]
    files = [path for folder in paths for path in _found(folder, last, wants_folders=False)]
    return sorted(files, key=_folder_and_name if SORTS_FILES_BY_FOLDER else None) or [pattern]


def regular_files(pattern: str) -> dict[str, os.stat_result] | None:
    """Those that it matches, which can all be read again. None if one is a pipe or a URL, or is not there."""
    if "://" in pattern.removeprefix("file://") or is_device(pattern.removeprefix("file://")):
        return None
    try:
        found = {path: os.stat(path) for path in matches(pattern)}
    except (OSError, ValueError):
        return None
    return found if all(stat.S_ISREG(each.st_mode) for each in found.values()) else None


def located(path: str, search_path: str, home: str) -> list[str]:
    """Where the settings `file_search_path` and `home_directory` make the engine look, as absolute paths."""
    if path.startswith("~") and home:
        places = [home + path[1:]]
    elif path.startswith(("/", "~")) or "://" in path or (not is_pattern(path) and os.path.exists(path)):
        return [path]
    else:
        places = [os.path.join(folder, path) for folder in sorted(filter(None, search_path.split(",")))]
    found = [os.path.join(escaped(os.getcwd()), each) for each in places if os.path.exists(matches(each)[0])]
    return found or places[:1] or [path]


def _folder_and_name(path: str) -> tuple[str, str, str]:
    return path.rpartition("/")


def _found(folder: str, name: str, *, wants_folders: bool) -> Iterator[str]:
    if not is_pattern(name):
        path = os.path.join(folder, name)
        if os.path.exists(path) and os.path.isdir(path) == wants_folders:
            yield path
        return
    if name == "**" and wants_folders:
        yield folder
    fits = _matcher(name)
    for entry in _entries(folder):
        path = entry.path if folder else entry.name
        if name != "**":
            if fits(entry.name) and _is_there(entry) and entry.is_dir() == wants_folders:
                yield path
        elif entry.is_dir(follow_symlinks=False):
            yield from _found(path, name, wants_folders=wants_folders)
        elif not wants_folders and not entry.is_symlink():
            yield path


@cache
def _matcher(name: str) -> Callable[[str], object]:
    import fnmatch

    return re.compile(fnmatch.translate(name)).match


def _is_there(entry: os.DirEntry[str]) -> bool:
    return not entry.is_symlink() or os.path.exists(entry)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder or "."))
    except (OSError, ValueError):
        return []
