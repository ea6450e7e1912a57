"""Lists and patterns of files. DuckDB takes the columns and their types from the first of them."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shim.advice.files.call import call_text, list_of
from shim.advice.files.extent import START_ROWS, first_bytes, spread
from shim.advice.files.finding import Finding, Mend, printable, shown, with_options
from shim.advice.files.usage import STARRED
from shim.engine.patterns import escaped, is_pattern, matches
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.advice.files.call import Call
    from shim.advice.files.extent import Extent

MOST_HEADERS = 2000  # files whose header or footer is read
MOST_GROUPS = 12
HEADER_BYTES = 8192
BY_NAME = (with_options(union_by_name="true"),)


def taken_for_patterns(call: Call, extent: Extent) -> Iterator[Finding]:
    for path in call.paths:
        name = os.path.expanduser(path)
        if is_pattern(path) and os.path.isfile(name) and name not in (found := matches(path)):
            extent.ask(f"FROM glob({literal(path)})")  # so the engine may list the folder too
            mend = Mend(paths=[escaped(each) if each == path else each for each in call.paths])
            said = f"its name is taken for a pattern, so that {printable(found[0])} is read instead"
            yield Finding("file-pattern", said, (mend,), is_loss=True)


def types_of(extent: Extent, reader: str) -> dict[str, str]:
    return {row[0]: row[1] for row in extent.ask(f"DESCRIBE FROM {reader}")}


def with_same_header(extent: Extent) -> list[list[str]]:
    """Groups of CSV files. Only some files of each are given, where not all are to be scanned."""
    groups: dict[bytes, list[str]] = {}
    for path in spread(extent.files.paths, MOST_HEADERS):
        line = first_bytes(path, HEADER_BYTES).partition(b"\n")[0] or os.fsencode(path)
        # A line that starts with a number is no header, and says nothing of the columns but how many there are.
        key = re.sub(rb"[^,;\t|]", b"", line) if line[:1].isdigit() else line
        if extent.files.sizes[path]:
            groups.setdefault(key, []).append(path)
    chosen = spread(list(groups.values()), MOST_GROUPS)
    return [[path for path in group if path in extent.paths] or group[:1] for group in chosen]


def dropped_columns(call: Call, names: Iterable[str], read: dict[str, str], path: str) -> Iterator[Finding]:
    known = set(map(str.lower, read))
    for name in names:
        if name.lower() not in known:
            said = f" of {printable(path)} is left out, since the first file lacks it"
            is_loss = "union_by_name" not in call.options and not name.startswith("__index_level_")  # pandas' own
            yield Finding("dropped-columns", said, BY_NAME, name, STARRED, is_loss)


def parquet_findings(call: Call, extent: Extent) -> Iterator[Finding]:
    if call.is_on("union_by_name") or "schema" in call.options or call.copy_target or len(extent.files.paths) < 2:
        return
    paths = list(map(escaped, spread(extent.files.paths, MOST_HEADERS)))
    field = "hash(name, type, converted_type, scale, precision, logical_type)"
    schemas = f"SELECT file_name, sum({field}) AS schema FROM parquet_schema({list_of(paths)}) GROUP BY ALL"
    groups = extent.ask(f"SELECT list(file_name ORDER BY file_name) FROM ({schemas}) GROUP BY schema ORDER BY 1")
    if len(groups) < 2:
        return
    read = types_of(extent, call.reader())
    for (group,) in spread(groups, MOST_GROUPS):
        reader = call_text("read_parquet", list(map(escaped, group)), {"hive_partitioning": "false"})
        own = types_of(extent, reader)
        yield from dropped_columns(call, own, read, group[0])
        for name, kind in own.items():
            if read.get(name, kind) not in (kind, "VARCHAR"):
                yield from _changed(call, extent, reader, name, kind, read[name])


def _changed(call: Call, extent: Extent, reader: str, name: str, own: str, read: str) -> Iterator[Finding]:
    """Another type is no loss while it holds every value, as INTEGER does for 2.0."""
    column = identifier(name)
    cast = f"TRY_CAST({column} AS {read})"
    is_changed = f"TRY_CAST({cast} AS {own}) IS DISTINCT FROM {column}"
    if own == "VARCHAR":
        is_rounded = f"TRY_CAST({column} AS DOUBLE) <> TRY_CAST({cast} AS DOUBLE)"
        is_changed = f"regexp_matches({column}, '^0[0-9]+$') OR {is_rounded}"
    rows = reader if extent.is_whole else f"(FROM {reader} LIMIT {10 * START_ROWS})"
    query = f"SELECT {column}::VARCHAR, {cast}::VARCHAR FROM {rows} WHERE {cast} IS NOT NULL AND ({is_changed})"
    # There is no answer where there is no such cast, and then the read fails by itself.
    for text, value in extent.probe.ask(f"{query} LIMIT 1") or ():
        said = f" is read as {printable(read)}, as in the first file, which changes {shown(text)} to {printable(value)}"
        mends = BY_NAME if types_of(extent, call.reader(union_by_name="true"))[name] != read else ()
        finding = Finding("changed-values", said, mends, name, is_loss="union_by_name" not in call.options)
        keys = _differing_keys(extent, [reader, call.reader()], name)
        yield from [finding._replace(keys=(key,)) for key in keys] or [finding]


def _differing_keys(extent: Extent, readers: list[str], name: str) -> list[str]:
    """Of a structure, which a statement may use only a part of."""
    own, read = (extent.probe.columns_of(f"SELECT {identifier(name)} FROM {each}").get(name) for each in readers)
    if own is None or read is None or not own.id == read.id == "struct":
        return []
    return [key for key, kind in own.children if (key, kind) not in read.children]
