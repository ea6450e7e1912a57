"""What only befalls JSON: keys that come after the sample, and an array that is taken for one value."""

from __future__ import annotations

from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from shim.advice.files.changed_values import whole_sample
from shim.advice.files.misread import Misread
from shim.advice.files.multi_file import BY_NAME
from shim.data.files.raw import first_bytes
from shim.data.files.read import with_options
from shim.data.files.sniffing import SNIFFED_ROWS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.json_table import JsonTable

_COUNT = "count(*)"


def aggregates(table: JsonTable) -> list[str]:
    return [_COUNT] if table.objects else []


def misreads(table: JsonTable) -> Iterator[Misread]:
    options = table.read.options
    if table.is_one_value:
        is_one_list = table.types["json"].id == "list" and "format" not in options
        if is_one_list and first_bytes(table.paths[0], 3) == BOM_UTF8 and table.answer(_COUNT) == 1:
            said = "its array is read as one row, because of a byte order mark"
            yield Misread("encoding", said, (with_options(format="'array'"),))
    elif not ("columns" in options or table.read.copy_target or table.read.ignores_errors):
        yield from _dropped_keys(table)


def _dropped_keys(table: JsonTable) -> Iterator[Misread]:
    """In one file, the engine itself refuses a new key at the top of a record."""
    read = table.read
    is_several = len(read.files) > 1
    if read.options.get("sample_size") == "-1" and (read.is_on("union_by_name") or not is_several):
        return
    may_nest_more = table.objects and ("sample_size" in read.options or table.answer(_COUNT) > SNIFFED_ROWS)
    if not is_several and not may_nest_more:
        return
    is_loss = {"sample_size", "maximum_sample_files", "union_by_name"}.isdisjoint(read.options)
    said = f"left out, since only later {'files' if is_several else 'records'} have it"
    fixes = (*BY_NAME, whole_sample(read)) if is_several else (whole_sample(read),)
    as_meant = "union_by_name=false" if is_several else f"sample_size={SNIFFED_ROWS}"
    for name, *keys in table.unread_paths():
        yield Misread("dropped-columns", said, fixes, name, tuple(keys), is_loss=is_loss, as_meant=as_meant)
