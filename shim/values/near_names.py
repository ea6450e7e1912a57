"""Names that were probably mistyped: of files, tables and columns."""

from __future__ import annotations

import os
import re
from itertools import accumulate
from typing import TYPE_CHECKING

from shim.values.showing import some

if TYPE_CHECKING:
    from collections.abc import Iterable

LIST_CHARACTERS = 350


def letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def is_slip(typed: str, name: str) -> bool:
    """One letter missing, added, changed or swapped. By more, as `min` and `max`, it is another name."""
    a, b = letters(typed), letters(name)
    is_other_suffix = typed[-2:-1] == name[-2:-1] == "_" and a[-1:] != b[-1:]
    if max(len(a), len(b)) < 4 or _numbers(typed) != _numbers(name) or is_other_suffix:
        return False
    start = next((at for at, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b)))
    a, b = a[start:], b[start:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or a[1::-1] + a[2:] == b


def _numbers(name: str) -> list[str]:
    return re.findall(r"\d+", name)


def _is_plural(name: str, singular: str) -> bool:
    """Where that takes more than one letter, as `salaries` and `classes` do."""
    stem = letters(singular)
    return len(stem) > 2 and letters(name) in (stem + "es", stem.removesuffix("y") + "ies")


def only_slip(typed: str, names: Iterable[str]) -> str | None:
    """The one name that differs only in case and punctuation, or else in number or by a slip."""
    others = list(names)
    near = [name for name in others if letters(name) == letters(typed)]
    near = near or [
        name for name in others if _is_plural(typed, name) or _is_plural(name, typed) or is_slip(typed, name)
    ]
    return near[0] if len(set(map(str.lower, near))) == 1 else None


def similar_name(name: str, names: list[str]) -> str | None:
    """Of files: one with a slip in its stem, or with the same stem and another ending."""
    stem, ending = os.path.splitext(name.lower())
    others = {other: os.path.splitext(other.lower()) for other in names if other != name}
    others = {other: parts for other, parts in others.items() if parts[1] not in (".wal", ".tmp")}
    alike = {parts[0]: other for other, parts in others.items() if parts[1] == ending}
    if near := stem if stem in alike else only_slip(stem, alike):
        return alike[near]
    return next((other for other in sorted(others) if others[other][0] == stem), None)


def listed(names: Iterable[str], wanted: str, most: int = 60) -> str:
    """All of them in their order, if they fit; otherwise those most like the one wanted, the nearest first."""
    everything = list(names)
    if len(everything) <= most and len(text := ", ".join(everything)) <= LIST_CHARACTERS:
        return text
    from difflib import SequenceMatcher

    nearest = sorted(everything, key=lambda name: -SequenceMatcher(None, name.lower(), wanted.lower()).ratio())
    sizes = accumulate(len(name) + 2 for name in nearest[:most])
    return some(nearest, max(sum(size <= LIST_CHARACTERS for size in sizes), 1))


def similar_file(path: str) -> str | None:
    folder, name = os.path.split(path)
    try:
        names = [entry.name for entry in os.scandir(folder or ".") if entry.is_file()]
    except OSError:
        return None
    near = similar_name(name, names)
    return near and os.path.join(folder, near)


def created_note(path: str, *, may_look: bool) -> str:
    near = similar_file(path) if may_look else None
    return f"{path} did not exist, so it was created, empty" + (f"; did you mean {near}?" if near else "")
