"""What the store holds. A step is the folder of one call: a record, and one item for each path that it kept."""

from __future__ import annotations

import json
import os
import time

from shim.undo import folder
from shim.undo.space import SHARE_OF_FREE_SPACE, free_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from shim.undo.disk import Stamps

FORMAT = 1
RECORD = "record.jsonl"  # a line about the step, and then one for each item; a later line about an item counts
# The kinds of item: a whole database with its log; some tables or rows of a large one; a file or a folder.
DATABASE, TABLES, FILES = "database", "tables", "files"


class NotKept(Exception):
    """Its text says why no copy could be kept."""


class Item:
    """A member is a file of the item, named by what follows the item's path: ``, `.wal` or `/y=1/data_0.csv`."""

    def __init__(self, kind: str, path: str, before: Stamps, place: str) -> None:
        self.kind = kind
        self.path = path
        self.place = place  # of the copy, inside the step's folder
        self.before = before
        self.after: Stamps | None = None  # None if the call was killed
        self.is_being_restored = False  # an undo has begun, and may have been killed
        self.copied: dict[str, list[int]] = {}  # the size and the mode of each member that has a copy
        self.parts: list[dict[str, Any]] = []  # of TABLES: see `parts.py`
        self.causes: list[str] = []  # such as `DROP leads`


class Step:
    def __init__(self, location: str, working_folder: str, *, is_by_undo: bool = False) -> None:
        self.location = location
        self.working_folder = working_folder
        self.time = time.time()
        self.is_by_undo = is_by_undo  # it holds what an undo replaced
        self.items: list[Item] = []

    def copy_of(self, item: Item, member: str = "") -> str:
        return os.path.join(self.location, item.place) + member

    def save(self) -> None:
        """Write the record whole or not at all."""
        items = [vars(item) for item in self.items if item.copied or item.parts]
        fields = {"format": FORMAT, "time": self.time, "folder": self.working_folder, "by_undo": self.is_by_undo}
        _write(os.path.join(self.location, RECORD), "".join(json.dumps(line) + "\n" for line in (fields, *items)))
        os.utime(self.location, (self.time, self.time))  # by which it is swept

    def save_item(self, item: Item) -> None:
        """Add to a record that has been saved, so that a call with many items stays linear."""
        with open(os.open(os.path.join(self.location, RECORD), os.O_WRONLY | os.O_APPEND), "w") as file:
            file.write(json.dumps(vars(item)) + "\n")

    def declare_size(self, size: int) -> None:
        """For other calls, which would otherwise have to measure every step."""
        _write(os.path.join(self.location, folder.SIZE), str(size))


def _write(path: str, text: str) -> None:
    with open(os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
    os.replace(f"{path}.new", path)


def load(location: str) -> Step | None:
    """None for a step that has no record yet. Raises ValueError for a damaged record, or one of a later format."""
    try:
        with open(os.path.join(location, RECORD), "rb") as file:
            fields = json.loads(file.readline())
            lines = [line for line in file if line.endswith(b"\n")]  # a call that is killed may tear the last
        if fields["format"] != FORMAT:
            raise ValueError(f"it is in format {fields['format']}, and this duckdb-shim reads {FORMAT}")
        step = Step(location, fields["folder"], is_by_undo=fields["by_undo"])
        items = {item.place: item for item in map(_item_from, map(json.loads, lines))}
        step.time, step.items = float(fields["time"]), list(items.values())
    except FileNotFoundError:
        return None
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError):
        raise ValueError("its record is damaged") from None
    return step


def _item_from(fields: dict[str, Any]) -> Item:
    item = Item("", "", {}, "")
    for name in vars(item):
        setattr(item, name, fields[name])
    return item


def make_room(needed: int, own: Step, own_size: int, budget: int) -> int:
    """Remove the oldest steps until `needed` more bytes fit. Returns the room left. Raises NotKept if they cannot."""
    others = {entry: folder.size_of(entry) for entry in folder.entries(folder.STEP) if entry != own.location}
    used = own_size + sum(others.values())
    room = (free_bytes() + used) // SHARE_OF_FREE_SPACE
    if own_size + needed > budget:
        raise NotKept(f"{as_size(needed)} would pass the undo budget of {as_size(budget)}")
    if own_size + needed > room:
        raise NotKept(f"{as_size(needed)} would take over a quarter of the free space in TMPDIR")
    for entry, size in others.items():
        if used + needed <= min(budget, room):
            break
        if folder.remove_unless_in_use(entry):
            used -= size
    if used + needed > min(budget, room):
        raise NotKept("calls that are still running have used up the undo budget")
    return min(budget, room) - used - needed


def as_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def steps() -> Iterator[Step]:
    """Those that can be read, the newest first."""
    for entry in reversed(folder.entries(folder.STEP)):
        try:
            step = load(entry)
        except (OSError, ValueError):
            continue
        if step and step.items:
            yield step


def newest_copy(database: str) -> str | None:
    """The path of the newest whole copy from before an agent's call. It can be attached READ_ONLY."""
    path = os.path.realpath(database)
    copies = (
        step.copy_of(item)
        for step in steps()
        for item in step.items
        if (item.kind, item.path) == (DATABASE, path) and not step.is_by_undo
    )
    return next(copies, None)
