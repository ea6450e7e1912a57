"""Which of the files that are there a write may replace or delete."""

from __future__ import annotations

import os
import re

from shim.sql.file_writes import EMPTIES, EXPORTS, IN_PLACE, PARTS, REMOVES, RENAMES
from shim.undo.disk import file_stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.file_writes import FileWrite

_EXPORT_SCRIPTS = ("/schema.sql", "/load.sql")


class Target:
    """A file or a folder, and those of its members that are at risk."""

    def __init__(self, path: str, *, is_unlinked: bool) -> None:
        # A rename replaces a link, and all else goes through it.
        parent, name = os.path.split(path)
        stays_a_link = is_unlinked and not os.path.isdir(path)
        self.path = os.path.join(os.path.realpath(parent), name) if stays_a_link else os.path.realpath(path)
        self.is_unlinked = is_unlinked  # its files lose their names, and are never written to
        self.written_in_place: set[str] = set()  # members for which that does not hold
        self.is_emptied = False  # a folder that loses all that is in it
        self.stamps = file_stamps(self.path)
        self.members = [member for member, stamp in self.stamps.items() if member or stamp[0]]


def targets_of(write: FileWrite, path: str) -> list[Target]:
    """`path` is absolute."""
    if not os.path.lexists(path):
        return []
    if write.way == EXPORTS:
        targets = _exported(write, path)
    elif write.way == RENAMES:
        targets = _renamed_over(write, path)
    elif write.way in (IN_PLACE, REMOVES):
        targets = [] if os.path.isdir(path) else [Target(path, is_unlinked=write.way == REMOVES)]
    else:
        targets = [Target(path, is_unlinked=write.way == EMPTIES)]
        targets[0].is_emptied = write.way == EMPTIES
    if write.way == PARTS and write.verb == "COPY":
        pattern = "" if "{uuid" in write.pattern else write.pattern
        targets[0].members = [each for each in targets[0].members if not each or _is_named(each, pattern)]
    return [target for target in targets if target.members]


def foreign_members(write: FileWrite, target: Target) -> list[str]:
    """Those that OVERWRITE would delete, and that no COPY into a folder can have written."""
    patterns = (write.pattern, "data_{i}", "{uuid}", "data_{uuid}") if write.way == EMPTIES else ()
    return [member for member in target.members if patterns and not any(_is_named(member, each) for each in patterns)]


def _renamed_over(write: FileWrite, path: str) -> list[Target]:
    """DuckDB writes `tmp_NAME` first, over any file of that name."""
    if not os.path.isfile(path):
        return []
    parent, name = os.path.split(path)
    draft = os.path.join(parent, f"tmp_{name}")
    targets = [Target(path, is_unlinked=True)] if write.surely_renames or os.path.islink(path) else []
    if not write.surely_renames:
        targets.append(Target(path, is_unlinked=False))
    if os.path.isfile(draft):
        targets.append(Target(draft, is_unlinked=False))
    return targets


def _exported(write: FileWrite, path: str) -> list[Target]:
    """Any file of the format may have the name of a table."""
    if not os.path.isdir(path):
        return []
    target, ending = Target(path, is_unlinked=write.surely_renames), f".{write.format or 'csv'}"
    at_top = [member for member in target.members if member.count("/") == 1]
    target.members = [member for member in at_top if ending in member or member in _EXPORT_SCRIPTS]
    target.written_in_place = {each for each in target.members if each in _EXPORT_SCRIPTS or each.startswith("/tmp_")}
    return [target]


def _is_named(member: str, pattern: str) -> bool:
    """Whether a FILENAME_PATTERN gives such a name. DuckDB adds a number to one that has no placeholder."""
    if not pattern:
        return False
    pieces = re.split(r"\{(i|uuid(?:v\d)?)\}", pattern if "{" in pattern else pattern + "{i}")
    for at in range(len(pieces)):
        is_placeholder = at % 2 == 1
        pieces[at] = (r"\d+" if pieces[at] == "i" else "[0-9a-f-]{36}") if is_placeholder else re.escape(pieces[at])
    return bool(re.search(rf"/{''.join(pieces)}\.[^/]*$", member))
