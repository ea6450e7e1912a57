"""The files behind an item: which there are, whether they have changed, and copying them."""

from __future__ import annotations

import os
import stat

from shim.base.database_files import is_database, reading
from shim.undo.folder import store_path

# For each member: its size, the time of its last change and, for a database, a mark of its last checkpoint.
Stamps = dict[str, list[int]]

# A database is its file and its logs. The last two are SQLite's.
LOGS = (".wal", ".wal.checkpoint", ".wal.recovery", "-wal", "-journal")
_CHECKSUMS_OF_HEADERS = (4096, 8192)
BLOCK = 8 << 20
LARGE_BYTES = 256_000_000


def is_large(path: str) -> bool:
    """Whether it is worth keeping a database only in part."""
    return os.path.isfile(path) and os.path.getsize(path) >= LARGE_BYTES


def database_stamps(path: str) -> Stamps:
    stamps = _stamps(path, ["", *LOGS])
    if "" in stamps and is_database(path):  # a coarse clock would hide a change that keeps the size
        with reading(path) as descriptor:
            stamps[""] += [int.from_bytes(os.pread(descriptor, 4, at), "little") for at in _CHECKSUMS_OF_HEADERS]
    return stamps


def last_checkpoint(stamps: Stamps) -> list[int]:
    """All of the file's stamp, for a database of another system."""
    stamp = stamps.get("", [])
    return stamp[2:] or stamp


def file_stamps(path: str) -> Stamps:
    """Of a file, or of every file in a folder. Links are not followed."""
    if os.path.islink(path) or not os.path.isdir(path):
        return _stamps(path, [""])
    store, members = os.path.realpath(store_path()), []
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if os.path.join(parent, name) != store]
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        members += [os.path.join(parent, name).removeprefix(path) for name in (*names, *links)]
    return _stamps(path, members)


def _stamps(path: str, members: list[str]) -> Stamps:
    stamps = {}
    for member in members:
        try:
            status = os.lstat(path + member)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            stamps[member] = [status.st_size, status.st_mtime_ns]
    return stamps


def differing(before: Stamps, after: Stamps) -> list[str]:
    return sorted(member for member in before.keys() | after.keys() if before.get(member) != after.get(member))


def copy(source: str, target: str, *, may_link: bool = False) -> None:
    """The copy is private. `may_link` says that the source will be replaced or deleted, and never written to."""
    make_folders(os.path.dirname(target))
    if os.path.islink(source):
        os.symlink(os.readlink(source), target)
    elif not (may_link and _link(source, target)):
        with reading(source) as descriptor:
            _copy_content(descriptor, target)


def make_folders(path: str) -> None:
    if not os.path.isdir(path):
        make_folders(os.path.dirname(path))
        os.mkdir(path, 0o700)


def _link(source: str, target: str) -> bool:
    status = os.stat(source)
    if status.st_nlink > 1 or status.st_uid != os.geteuid():  # somebody could still write to it
        return False
    try:
        os.link(source, target)
    except OSError:  # another file system, as a rule
        return False
    return True


def _copy_content(source: int, target: str) -> None:
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        done = 0
        try:
            # This clones the blocks where the file system can.
            while count := os.copy_file_range(source, file.fileno(), BLOCK, done):
                done += count
        except (AttributeError, OSError):  # not on this system, or not between these two file systems
            pass
        while block := os.pread(source, BLOCK, done):
            done += file.write(block)
