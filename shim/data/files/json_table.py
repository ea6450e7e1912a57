"""A JSON file's values as text, and the keys that DuckDB gives it no column for."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from shim.data.files.read import ReadFix, call_text, list_of, struct_of, with_options
from shim.data.files.sniffing import bound_types
from shim.data.files.table import HEAD_ROWS, INTEGERS, NULL_TYPE, Column, Table
from shim.engine.patterns import escaped
from shim.engine.versions import LISTS_KEYS_BY_WILDCARD
from shim.sql.tokens import identifier, literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.extent import Extent

MOST_LISTS_SCREENED = 3 if LISTS_KEYS_BY_WILDCARD else 0
_KEPT_OPTIONS = ("format", "compression", "maximum_object_size", "ignore_errors")
_AS_IT_IS = {"filename": "false", "hive_partitioning": "false"}


class _Object(NamedTuple):
    """A place in the records that DuckDB reads as a struct."""

    keys: tuple[str, ...]  # that lead to it, from the column's name on
    path: str  # the same, for the engine's JSON functions


class JsonTable(Table):
    def __init__(self, extent: Extent) -> None:
        self.types = bound_types(extent.read, extent.probe)
        self.is_one_value = list(self.types) == ["json"]  # in each record, which is then no object
        used = extent.used_among(list(self.types))
        types = {name: kind for name, kind in self.types.items() if name in used}
        # Also those that the plan takes only some keys of: it shows `unnest(s)` as the keys that it knows.
        self.objects = [each for name, kind in types.items() for each in _objects_in(kind, (name,), f'$."{name}"')]
        options = {
            "columns": struct_of({name: _text_type(kind) for name, kind in (types or self.types).items()}),
            "ignore_errors": "true",  # a word among the numbers of one column must not end the proof of the others
            "records": "'false'" if self.is_one_value else "'true'",
        }
        self.rows = _records(extent, extent.read.function, options)
        columns = [each for name, kind in types.items() for each in _values_in(name, kind, identifier(name))]
        super().__init__(extent, columns, self.rows)
        self.used = [each for each in self.used if not each.keys or extent.covers(each.name, each.keys)]

    def date_format(self, column: Column) -> str:
        """The engine does not say, so it is the order that gives the dates that were read."""
        read = f"SELECT strftime({column.text}, '%d %m %y') FROM {self.read.reader()} WHERE {column.text} IS NOT NULL"
        dates = [list(map(int, date.split())) for (date,) in self.extent.rows(f"{read} LIMIT {HEAD_ROWS}")]
        parts = [[int(part) % 100 for part in re.findall(r"\d+", value)[:3]] for value in column.values]
        year = "%Y" if re.match(r"\d\d?-\d\d?-\d{4}", column.values[0]) else "%y"
        time = " %H:%M:%S" if column.type == "TIMESTAMP" else ""
        for form, order in (("%y-%m-%d", (2, 1, 0)), (f"%d-%m-{year}", (0, 1, 2)), (f"%m-%d-{year}", (1, 0, 2))):
            if all([date[at] for at in order] == each for date, each in zip(dates, parts, strict=False)):
                return form + time
        return ""

    def retyped(self, column: Column, kind: str) -> ReadFix:
        """The JSON reader has no option for the type of one column."""
        types = {name: str(each) for name, each in self.types.items()}
        return with_options(columns=struct_of(types | {column.name: "JSON" if column.is_nested else kind}))

    def unread_paths(self) -> list[list[str]]:
        """Those of the keys, at any depth, that hold a value and are not read."""
        # Listing the keys of the known objects takes a third of the time, but says nothing of their values.
        if (keys := self._keys_of_objects()) and not any(_missing(self._structure(keys), self.types)):
            return []
        found = _missing(self._structure("json_structure(json)"), self.types)
        return [path for path, structure in found if structure != "NULL"]

    def _structure(self, likeness: str) -> Any:
        """That of one record for each likeness. To merge those of all would take twenty times their size in memory."""
        import json

        unlike = f"SELECT any_value(json) AS json FROM {objects(self.extent)} GROUP BY hash({likeness})"
        return json.loads(self.extent.rows(f"SELECT json_group_structure(json) FROM ({unlike})")[0][0] or "null")

    def _keys_of_objects(self) -> str:
        """SQL for them; empty where that would be slow, or a key would need escaping."""
        in_lists = [each.path for each in self.objects if "*" in each.path]
        names = "".join(key for each in self.objects for key in each.keys)
        if len(in_lists) > MOST_LISTS_SCREENED or re.search(r'["\\*]', names):
            return ""
        # Each call parses the record anew, and a path with a wildcard cannot share one.
        plain = list_of(["$", *(each.path for each in self.objects if "*" not in each.path)])
        return ", ".join(f"json_keys(json, {paths})" for paths in (plain, *map(literal, in_lists)))


def objects(extent: Extent) -> str:
    """SQL for the records as they are, in a column `json`."""
    return _records(extent, "read_ndjson_objects" if "ndjson" in extent.read.function else "read_json_objects", {})


def _records(extent: Extent, function: str, options: dict[str, str]) -> str:
    kept = {name: value for name, value in extent.read.options.items() if name in _KEPT_OPTIONS}
    return f"(FROM {call_text(function, list(map(escaped, extent.paths)), kept | options | _AS_IT_IS)}{extent.limit})"


def _objects_in(kind: Any, keys: tuple[str, ...], path: str) -> Iterator[_Object]:
    if kind.id == "struct":
        yield _Object(keys, path)
        for key, child in kind.children:
            yield from _objects_in(child, (*keys, key), f'{path}."{key}"')
    elif kind.id == "list":
        yield from _objects_in(kind.children[0][1], keys, f"{path}[*]")


def _text_type(kind: Any) -> str:
    if kind.id == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {_text_type(child)}' for name, child in kind.children)})"
    if kind.id == "map":
        return f"MAP(VARCHAR, {_text_type(kind.children[1][1])})"
    if kind.id == "list":
        return f"{_text_type(kind.children[0][1])}[]"
    return "DOUBLE" if str(kind) in INTEGERS else "VARCHAR"


def _values_in(
    name: str, kind: Any, text: str, keys: tuple[str, ...] = (), *, is_list: bool = False
) -> Iterator[Column]:
    """A column for each plain value. Inside structures, only numbers and truth values can have been changed."""

    def step(access: str) -> str:
        return f"list_transform({text}, lambda x: {access.format('x')})" if is_list else access.format(text)

    if kind.id == "struct":
        for key, child in kind.children:
            access = "({})." + identifier(key).replace("{", "{{").replace("}", "}}")
            yield from _values_in(name, child, step(access), (*keys, key), is_list=is_list)
    elif kind.id in ("list", "map"):
        items = step("map_values({})") if kind.id == "map" else text
        yield from _values_in(name, kind.children[-1][1], f"flatten({items})" if is_list else items, keys, is_list=True)
    elif not (keys or is_list) or str(kind) in (*INTEGERS, "DOUBLE", "BOOLEAN", NULL_TYPE):
        yield Column(name, str(kind), text, keys=keys, is_list=is_list)


def _missing(found: Any, types: dict[str, Any]) -> Iterator[tuple[list[str], Any]]:
    """The paths in a structure that have no type, each with the structure there."""
    known = {name.lower(): kind for name, kind in types.items()}
    for key, inner in found.items() if isinstance(found, dict) else ():
        kind = known.get(key.lower())
        while kind is not None and kind.id == "list" and isinstance(inner, list):
            kind, inner = kind.children[0][1], inner[0]
        if kind is None and key:
            yield [key], inner
        elif kind is not None and kind.id == "struct":
            yield from (([key, *path], there) for path, there in _missing(inner, dict(kind.children)))
