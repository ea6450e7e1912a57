"""Names that were probably mistyped: of files, tables and columns."""

from __future__ import annotations

import difflib
import os
import re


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


def closest(name: str, candidates: list[str], cutoff: float = 0.7) -> str | None:
    by_lower = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    found = difflib.get_close_matches(name.lower(), by_lower, 1, cutoff)
    return by_lower[found[0]] if found else None


def similar_name(name: str, names: list[str]) -> str | None:
    """Endings are compared apart, since a long one makes any two names look alike."""
    stem, ending = os.path.splitext(name)
    others = [other for other in names if other != name and not other.endswith((".wal", ".tmp"))]
    alike = {os.path.splitext(other)[0]: other for other in others if other.lower().endswith(ending.lower())}
    if near := closest(stem, [other for other in alike if _numbers(other) == _numbers(stem)]):
        return alike[near]
    return closest(name, [other for other in others if os.path.splitext(other)[0].lower() == stem.lower()], 0)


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
