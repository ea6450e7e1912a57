"""Hints for CSV files that the engine gave up on."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shim.advice.case import Case, Fix
from shim.advice.numbers import Shape, shape_of
from shim.sql import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

HEAD_BYTES = 4 << 20


def odd_value(case: Case) -> Iterator[Fix]:
    said = case.says(r'(?s)CSV Error.*Could not convert string "(.*?)" to')
    if said and shape_of(said[1]) == Shape.ABSENT:
        yield Fix(f"add nullstr=[{literal(said[1])}, ''] to read_csv")
    elif said and case.says("was auto-detected"):
        column = case.says(r'converting column "(.*?)"\. Could')
        kinds = _types_in_files(case, column[1]) if column else set()
        if kinds and "varchar" not in kinds:
            yield Fix("add sample_size=-1 to read_csv (the type was guessed from the first rows)")
        elif column and kinds == {"varchar"} and shape_of(said[1]) == Shape.TEXT:
            # The engine has moved the user's own cast into the reader, where TRY_CAST alone would fail too.
            name = case.quote(column[1])
            yield Fix(
                f"{name} is VARCHAR, and the query casts it; TRY_CAST(trim({name}) AS …) gives NULL for such text"
            )


def _types_in_files(case: Case, column: str) -> set[str]:
    """What the reader makes of a column by itself; nothing where it could not be asked again."""
    sources = [f"read_csv({file.arguments})" for file in case.reach.files if case.reach.repeatable]
    return {kind.id for source in sources if (kind := case.database.columns_of(f"FROM {source}").get(column))}


def mixed_line_ends(case: Case) -> Iterator[Fix]:
    said = case.says(r'Error when sniffing file "(.*)"') or case.says(r"(?s)machine reached.*\n  file = ([^\n]*)")
    if said and len(_line_ends(said[1])) > 1:
        yield Fix("add strict_mode=false to read_csv (the file has both CRLF and LF line ends)")


def _line_ends(path: str) -> set[bytes]:
    """Those of the first lines and of the last. A line break inside quotes ends no line."""
    if not os.path.isfile(path) or path.endswith((".gz", ".zst")):
        return set()
    with open(path, "rb") as file:
        head = file.read(HEAD_BYTES)
        file.seek(max(os.path.getsize(path) - 2, 0))
        unquoted = b"_".join(head.split(b'"')[::2]) + b"_" + file.read()
    return set() if b"\0" in head else set(re.findall(rb"\r?\n", unquoted))
