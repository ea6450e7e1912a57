"""Lists and patterns of files. DuckDB takes the columns and their types from the first of them."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from shim.advice.files.extra_rows import may_be_extra
from shim.advice.files.misread import Misread, example
from shim.data.files.csv_table import EXTRA, FILE
from shim.data.files.raw import first_bytes
from shim.data.files.read import ReadFix, call_text, list_of, with_options
from shim.data.files.sniffing import bound_types, types_of
from shim.data.files.usage import HIVE_KEY, hive_value
from shim.engine.patterns import escaped, is_pattern, matches
from shim.sql.tokens import identifier, literal
from shim.values.discretion import may_be_secret
from shim.values.showing import shown_file, shown_name

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from shim.data.files.csv_table import CsvTable
    from shim.data.files.extent import Extent
    from shim.data.files.read import FileRead

HEADER_BYTES = 8192
BY_NAME = (with_options(union_by_name="true"),)


def taken_for_patterns(extent: Extent) -> Iterator[Misread]:
    for path in extent.read.paths:
        name = os.path.expanduser(path)
        if is_pattern(path) and os.path.isfile(name) and name not in (found := matches(path)):
            extent.rows(f"FROM glob({literal(path)})")  # so the engine may list the folder too
            fix = ReadFix(paths=[escaped(each) if each == path else each for each in extent.read.paths])
            said = f"its name is taken for a pattern, so that {shown_file(found[0])} is read instead"
            yield Misread("file-pattern", said, (fix,), is_loss=True)


def hidden_by_folders(extent: Extent) -> Iterator[Misread]:
    """A folder such as `day=2025-03-01` gives a column, also where the files have one of that name."""
    read = extent.read
    keys = {key.lower(): key for key in re.findall(HIVE_KEY, extent.paths[0])}
    if not keys or "hive_partitioning" in read.options or "hive_types" in read.options or read.copy_target:
        return
    own = bound_types(read, extent.probe)
    for name in (name for name in own if name.lower() in keys):
        column, folder = identifier(name), hive_value(FILE, keys[name.lower()])
        differs = f"{column}::VARCHAR <> {folder} AND {column} IS DISTINCT FROM TRY_CAST({folder} AS {own[name]})"
        rows = read.reader(hive_partitioning="false", filename=literal(FILE[1:-1]))
        if extent.rows_if_readable(f"SELECT 1 FROM (FROM {rows}{extent.limit}) WHERE {differs} LIMIT 1"):
            said = "taken from the names of the folders, though the files hold other values in it"
            yield Misread("hive-column", said, (with_options(hive_partitioning="false"),), name, is_loss=True)


def with_same_header(extent: Extent) -> list[list[str]]:
    """Groups of CSV files."""
    groups: dict[bytes, list[str]] = {}
    for path in (path for path in extent.paths if extent.read.files[path].st_size):
        line = first_bytes(path, HEADER_BYTES).partition(b"\n")[0] or os.fsencode(path)
        # A line that starts with a number is no header, and says nothing of the columns but how many there are.
        groups.setdefault(re.sub(rb"[^,;\t|]", b"", line) if line[:1].isdigit() else line, []).append(path)
    return list(groups.values())


def odd_files(table: CsvTable) -> str:
    """An aggregate for the files that may not be read as the first of them is, or that may hold more than records."""
    first, last = table.columns[0].text, table.columns[-1].text
    tests = [f"{EXTRA} IS NOT NULL", f"starts_with({first}, '#')", may_be_extra(table)]
    if not table.read.is_on("null_padding"):
        tests.append(f"({first} IS NOT NULL AND {last} IS NULL)")
    return f"list(DISTINCT {FILE}) FILTER ({' OR '.join(tests)})"


def dropped_columns(read: FileRead, names: Iterable[str], path: str) -> Iterator[Misread]:
    for name in names:
        is_loss = "union_by_name" not in read.options and not name.startswith("__index_level_")  # pandas' own
        said = f"left out of {shown_file(path)}, since the first file lacks it"
        yield Misread("dropped-columns", said, BY_NAME, name, is_loss=is_loss, as_meant="union_by_name=false")


def in_parquet(extent: Extent) -> Iterator[Misread]:
    read = extent.read
    if read.is_on("union_by_name") or "schema" in read.options or read.copy_target or len(read.files) < 2:
        return
    paths = list_of(map(escaped, dict.fromkeys([next(iter(read.files)), *extent.paths])))
    field = "hash(name, type, converted_type, scale, precision, logical_type)"
    schemas = f"SELECT file_name, sum({field}) AS schema FROM parquet_schema({paths}) GROUP BY ALL"
    groups = extent.rows(f"SELECT list(file_name ORDER BY file_name) FROM ({schemas}) GROUP BY schema ORDER BY 1")
    if len(groups) < 2:
        return
    bound = {name.lower(): kind for name, kind in bound_types(read, extent.probe).items()}
    for (group,) in groups:
        reader = call_text("read_parquet", list(map(escaped, group)), {"hive_partitioning": "false"})
        own = types_of(reader, extent.probe)
        yield from dropped_columns(read, (name for name in own if name.lower() not in bound), group[0])
        retyped = [
            name for name, kind in own.items() if str(bound.get(name.lower(), kind)) not in (str(kind), "VARCHAR")
        ]
        for name in sorted(extent.used_among(retyped)):
            yield from _changed(extent, reader, name, own[name], bound[name.lower()])


def _changed(extent: Extent, reader: str, name: str, own: Any, bound: Any) -> Iterator[Misread]:
    """Another type is no loss while it holds every value, as INTEGER does for 2.0."""
    read, column = extent.read, identifier(name)
    cast = f"TRY_CAST({column} AS {bound})"
    is_changed = f"TRY_CAST({cast} AS {own}) IS DISTINCT FROM {column}"
    if own.id == "varchar":
        is_rounded = f"TRY_CAST({column} AS DOUBLE) <> TRY_CAST({cast} AS DOUBLE)"
        is_changed = f"regexp_matches({column}, '^0[0-9]+$') OR {is_rounded}"
    rows = f"FROM (FROM {reader}{extent.limit}) WHERE {cast} IS NOT NULL AND ({is_changed})"
    # There is no answer where there is no such cast, and then the read fails by itself.
    for text, value in extent.rows_if_readable(f"SELECT {column}::VARCHAR, {cast}::VARCHAR {rows} LIMIT 1"):
        effect = "a value" if may_be_secret(text) else f"{example(text)} to {shown_name(value)}"
        said = f"read as {shown_name(str(bound))}, as in the first file, which changes {effect}"
        fixes = BY_NAME if types_of(read.reader(union_by_name="true"), extent.probe).get(name) != bound else ()
        is_loss = "union_by_name" not in read.options
        yield Misread("changed-values", said, fixes, name, is_loss=is_loss, as_meant="union_by_name=false")
