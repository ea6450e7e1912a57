"""A script that loads hundreds of small files of one make need not prove each. Their lines have the same outlines."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shim.data.files.raw import first_bytes
from shim.data.files.read import CSV

if TYPE_CHECKING:
    from shim.data.files.read import FileRead

MOST_BYTES = 16 << 10
# What an outline would hide: the order of day and month, a total, and a number too long for a DOUBLE.
_TELLING = rb"(?i)\b(?<!-)\d\d?[-/. ]\d\d?[-/. ]\d\d|tota|sum|gesamt|\d{16}"


class Outlines:
    """Those of the files that were read rightly. An outline has `9` for each number and `a` for each word."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, bytes], set[bytes]] = {}  # by the call without its path, and the header

    def has(self, read: FileRead) -> bool:
        key, outlines = _outlines(read) if self._known else (("", b""), set())
        return bool(outlines) and outlines <= self._known.get(key, set())

    def add(self, read: FileRead) -> None:
        key, outlines = _outlines(read)
        self._known.setdefault(key, set()).update(outlines)


def _outlines(read: FileRead) -> tuple[tuple[str, bytes], set[bytes]]:
    is_one_small_file = read.format == CSV and read.paths == list(read.files)[:2] and read.size <= MOST_BYTES
    content = first_bytes(read.paths[0], MOST_BYTES + 1) if is_one_small_file and "=" not in read.paths[0] else b""
    header, _, body = content.partition(b"\n")
    if len(content) > MOST_BYTES or not body.isascii() or re.search(_TELLING, body):
        body = b""
    outlined = re.sub(rb"[A-Za-z]+", b"a", re.sub(rb"[1-9]\d*", b"9", body))
    return (f"{read.copy_target} {read.options}", header), set(outlined.splitlines())
