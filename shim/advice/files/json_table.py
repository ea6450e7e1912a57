"""A JSON file's values as text, and its keys against the columns that DuckDB gives it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shim.advice.files.call import call_text, struct_of
from shim.advice.files.extent import SNIFFED_ROWS, Unanswered, first_bytes
from shim.advice.files.finding import Finding, Mend, printable, with_options
from shim.advice.files.table import HEAD_ROWS, Column, Table
from shim.advice.files.usage import READ, STARRED
from shim.advice.files.values import INTEGERS, NULL_TYPE, whole_sample
from shim.engine.patterns import escaped
from shim.sql.tokens import identifier

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.call import Call
    from shim.advice.files.extent import Extent

MOST_VALUES = 400  # in one record's structure
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
COUNT = "count(*)"
_KEPT_OPTIONS = ("format", "compression", "maximum_object_size", "ignore_errors")
_AS_IT_IS = {"filename": "false", "hive_partitioning": "false"}


class JsonTable(Table):
    def __init__(self, call: Call, extent: Extent) -> None:
        reads_all = call.options.get("sample_size") == "-1" and not extent.is_whole
        paths = extent.scanned(extent.paths, call)[0] if reads_all else None
        if reads_all and extent.scanned(extent.paths, call)[1]:
            raise Unanswered("the guess would read it all")
        self.types = extent.probe.columns_of(f"FROM {call.reader(paths, **_AS_IT_IS)}")
        if not self.types:
            raise Unanswered("it cannot be read")
        columns = [column for name, kind in self.types.items() for column in _values_in(name, kind, identifier(name))]
        super().__init__(call, extent, columns[:MOST_VALUES])
        self.nulls = [""]

    @cached_property
    def rows(self) -> str:
        return self._as_text(*self.extent.scanned(self.extent.paths, self.call))

    @property
    def first_rows(self) -> str:
        return self._as_text([escaped(self.extent.paths[0])], "")

    def date_format(self, column: Column) -> str:
        """The engine does not say, so it is the order that gives the dates that were read."""
        read = f"SELECT strftime({column.text}, '%d %m %y') FROM {self.call.reader()} WHERE {column.text} IS NOT NULL"
        dates = [list(map(int, date.split())) for (date,) in self.extent.ask(f"{read} LIMIT {HEAD_ROWS}")]
        parts = [[int(part) % 100 for part in re.findall(r"\d+", value)[:3]] for value in column.values]
        year = "%Y" if re.match(r"\d\d?-\d\d?-\d{4}", column.values[0]) else "%y"
        time = " %H:%M:%S" * (column.type == "TIMESTAMP")
        for form, order in (("%y-%m-%d", (2, 1, 0)), (f"%d-%m-{year}", (0, 1, 2)), (f"%m-%d-{year}", (1, 0, 2))):
            if all([date[at] for at in order] == each for date, each in zip(dates, parts, strict=False)):
                return form + time
        return ""

    def retyped(self, column: Column, kind: str) -> Mend:
        """The JSON reader has no option for the type of one column."""
        types = {name: str(each) for name, each in self.types.items()}
        return with_options(columns=struct_of(types | {column.name: "JSON" if column.label else kind}))

    def _as_text(self, paths: list[str], limit: str) -> str:
        options = {name: value for name, value in self.call.options.items() if name in _KEPT_OPTIONS}
        options["columns"] = struct_of({name: _text_type(kind) for name, kind in self.types.items()})
        options["ignore_errors"] = "true"  # a word among the numbers of one column must not end the proof of the others
        options["records"] = "false" if list(self.types) == ["json"] else "true"
        return f"(FROM {call_text(self.call.function, paths, options | _AS_IT_IS)}{limit})"


def objects(call: Call, extent: Extent) -> str:
    """SQL for the records as they are, in a column `json`."""
    paths, limit = extent.scanned(extent.paths, call)
    options = {name: value for name, value in call.options.items() if name in _KEPT_OPTIONS}
    function = "read_ndjson_objects" if "ndjson" in call.function else "read_json_objects"
    return f"(FROM {call_text(function, paths, options | _AS_IT_IS)}{limit})"


def _text_type(kind: Any) -> str:
    if kind.id == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {_text_type(child)}' for name, child in kind.children)})"
    if kind.id == "map":
        return f"MAP(VARCHAR, {_text_type(kind.children[1][1])})"
    if kind.id == "list":
        return f"{_text_type(kind.children[0][1])}[]"
    return "DOUBLE" if str(kind) in INTEGERS else "VARCHAR"


def _values_in(name: str, kind: Any, text: str, label: str = "", *, is_list: bool = False) -> Iterator[Column]:
    """A column for each plain value. Inside structures, only numbers and truth values can have been changed."""

    def step(access: str) -> str:
        return f"list_transform({text}, lambda x: {access.format('x')})" if is_list else access.format(text)

    if kind.id == "struct":
        for key, child in kind.children:
            access = "({})." + identifier(key).replace("{", "{{").replace("}", "}}")
            yield from _values_in(name, child, step(access), f"{label}.{key}", is_list=is_list)
    elif kind.id in ("list", "map"):
        items = step("map_values({})") if kind.id == "map" else text
        items = f"flatten({items})" if is_list else items
        yield from _values_in(name, kind.children[-1][1], items, f"{label}[]", is_list=True)
    elif not label or str(kind) in (*INTEGERS, "DOUBLE", "BOOLEAN", NULL_TYPE):
        yield Column(name, str(kind), text, label=label, is_list=is_list)


def one_value(table: JsonTable) -> Iterator[Finding]:
    """After a byte order mark, an array of records is taken for a single value."""
    kinds = list(table.types.values())
    is_one_list = list(table.types) == ["json"] and kinds[0].id == "list" and "format" not in table.call.options
    if is_one_list and first_bytes(table.extent.paths[0], 3) == BYTE_ORDER_MARK and table.answer(COUNT) == 1:
        said = "its array is read as one row, because of a byte order mark"
        yield Finding("encoding", said, (with_options(format="'array'"),))


def dropped_keys(table: JsonTable) -> Iterator[Finding]:
    """Those that come after the sample. In one file, the engine itself refuses a new key at the top."""
    options = table.call.options
    is_nested = any("STRUCT" in str(kind) for kind in table.types.values())
    is_several = len(table.extent.files.paths) > 1
    if (
        "columns" in options
        or table.call.copy_target
        or options.get("sample_size") == "-1"
        or list(table.types) == ["json"]
    ):
        return
    if table.call.ignores_errors or not (
        is_several or (is_nested and ("sample_size" in options or table.answer(COUNT) > SNIFFED_ROWS))
    ):
        return
    import json

    structure = table.extent.ask(f"SELECT json_group_structure(json) FROM {objects(table.call, table.extent)}")[0][0]
    found = json.loads(structure or "null")
    is_loss = not {"sample_size", "maximum_sample_files", "union_by_name"} & set(options)
    mends = (with_options(union_by_name="true"),) * is_several + (whole_sample(table.extent),)
    for name, *keys in _missing(found, table.types):
        label = "".join(f".{printable(key)}" for key in keys)
        said = f"{label} is left out, since only later {'files' if is_several else 'records'} have it"
        yield Finding("dropped-columns", said, mends, name, READ if keys else STARRED, is_loss, keys=tuple(keys))


def _missing(found: Any, types: dict[str, Any]) -> Iterator[list[str]]:
    """The paths of the keys that the types lack."""
    known = {name.lower(): kind for name, kind in types.items()}
    for key, inner in found.items() if isinstance(found, dict) else ():
        kind = known.get(key.lower())
        while kind is not None and kind.id == "list" and isinstance(inner, list):
            kind, inner = kind.children[0][1], inner[0]
        if kind is None and key and inner != "NULL":
            yield [key]
        elif kind is not None and kind.id == "struct":
            yield from ([key, *path] for path in _missing(inner, dict(kind.children)))
