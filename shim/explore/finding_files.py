"""Find the data files and databases at some paths, and the pattern that names a group of files."""

from __future__ import annotations

import os
import re
import time
from collections import deque
from typing import TYPE_CHECKING

from shim.base.database_files import is_database
from shim.base.failure import Failure
from shim.data.files.read import CSV, format_of_path
from shim.engine.patterns import escaped, is_pattern, matches
from shim.values.near_names import similar_file

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

DATABASE, SQLITE, OTHER = "duckdb", "sqlite", ""
MOST_FILES = 50_000
LISTING_SECONDS = 2
_NOT_THE_USERS = ("node_modules", "__pycache__", "site-packages", "venv")
_DATABASE_ENDINGS = ("", ".db", ".duckdb", ".ddb", ".sqlite", ".sqlite3")


class Listing:
    def __init__(self, paths: list[str]) -> None:
        """Raises Failure for a path that is not there."""
        self.kinds: dict[str, str] = {}  # by path, the nearest first
        self.is_whole = True
        self._deadline = time.monotonic() + LISTING_SECONDS
        for path in (found for each in paths for found in _named_by(each)):
            if os.path.isdir(path):
                self.kinds |= {file: _kind_by_ending(file) for file in self._files_under(path)}
            elif os.path.isfile(path):
                self.kinds[path] = kind_of(path) or _kind_of_named(path)
            else:
                raise Failure("IO", f"{path} is neither a folder nor a regular file; save its data to a file first")

    def _files_under(self, top: str) -> Iterator[str]:
        """Leaves out what is hidden or belongs to a package manager, and follows no link to a folder."""
        os.scandir(top).close()  # a folder that was named and cannot be read is an error
        folders, count = deque([top]), len(self.kinds)
        while folders:
            _, subfolders, names = next(os.walk(folder := folders.popleft()), ("", [], []))
            for path in _visible(folder, names):
                count += 1
                if count > MOST_FILES or time.monotonic() > self._deadline:
                    self.is_whole = False
                    return
                if os.path.isfile(path):
                    yield path
            folders += (path for path in _visible(folder, subfolders) if not os.path.islink(path))


def kind_of(path: str) -> str:
    """A kind of database, a format, or OTHER."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return format_of_path(path)
    if is_database(path):
        return DATABASE
    with open(path, "rb") as file:
        return SQLITE if file.read(15) == b"SQLite format 3" else format_of_path(path)


def no_such_file(path: str) -> Failure:
    near = similar_file(path)
    return Failure("IO", f"there is no file {path}" + (f"; did you mean {near}?" if near else ""))


def family_of(path: str) -> str:
    """The same for paths that differ only in their numbers, or in the values of hive folders."""
    return re.sub(r"(?<==)[^/]*|[0-9a-f-]{32,}|\d+", "0", path)


def paths_for(files: list[str]) -> list[str]:
    """One pattern that matches these files and no others, if there is a simple one; otherwise the files."""
    parts = [file.split("/") for file in files]
    if len(files) > 1 and len(set(map(len, parts))) == 1:
        for is_narrow in (False, True):
            pattern = "/".join(_covering(names, is_narrow) for names in zip(*parts, strict=True))
            if sorted(matches(pattern)) == sorted(files):
                return [pattern]
    return list(map(escaped, files))


def _covering(names: tuple[str, ...], is_narrow: bool) -> str:
    if len(set(names)) == 1:
        return escaped(names[0])
    start = _common_start(names)
    end = _common_start([name[len(start) :][::-1] for name in names])[::-1]
    if not is_narrow:  # whole words, so that `sales_*.csv` is given rather than `sales_202*1.csv`
        start, end = re.sub(r"[^\W_]+$", "", start), re.sub(r"^[^\W_]+", "", end)
    return f"{escaped(start)}*{escaped(end)}"


def _common_start(names: Sequence[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071  # by characters is what is wanted


def _named_by(path: str) -> list[str]:
    found = matches(path) if is_pattern(path) and not os.path.exists(path) else [os.path.expanduser(path)]
    if not os.path.exists(found[0]):
        raise no_such_file(path)
    return list(map(os.path.normpath, found))


def _visible(folder: str, names: list[str]) -> list[str]:
    shown = (name for name in sorted(names) if not name.startswith((".", "~$")) and name not in _NOT_THE_USERS)
    return [os.path.normpath(os.path.join(folder, name)) for name in shown]


def _kind_of_named(path: str) -> str:
    """Whoever names a text file takes it for data."""
    return CSV if os.path.splitext(path)[1].lower() in ("", ".txt", ".dat", ".data", ".tab", ".psv") else OTHER


def _kind_by_ending(path: str) -> str:
    return kind_of(path) if os.path.splitext(path)[1].lower() in _DATABASE_ENDINGS else format_of_path(path)
