"""The other output modes, byte for byte as the real CLI writes them. These are never cut."""

from __future__ import annotations

import re

from shim.render.cells import json_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    Cells = Sequence[str | None]
    Batches = Iterable[Sequence[Cells]]

_BARE_IN_JSON = r"(U?SMALLINT|U?INTEGER|TINYINT|BIGINT|BOOLEAN|FLOAT|DOUBLE|JSON)$"
_BARE_IN_DUCKDB_JSON = r"(STRUCT|MAP|UNION|TUPLE)\b|(?s:.*)\]$|(VARIANT|UTINYINT)$"
_BARE_IN_SQLITE_JSON = r"(UBIGINT|U?HUGEINT|BIGNUM|DECIMAL\([\d,]+\))$"
_SQLITE_FLOATS = {"inf": "1e999", "-inf": "-1e999", "nan": "null", "-nan": "null"}


class Style:
    """The settings that shape these formats. `like_sqlite` selects the dialect of DuckDB 1.4."""

    def __init__(self, *, like_sqlite: bool) -> None:
        self.like_sqlite = like_sqlite
        self.headers = True
        self.null_text = "NULL"
        self.column_separator = "|"
        self.row_separator = "\n"


def delimited(names: list[str], types: list[str], batches: Batches, style: Style) -> Iterator[str]:
    return _separated(names, batches, style, lambda value: style.null_text if value is None else value)


def csv(names: list[str], types: list[str], batches: Batches, style: Style) -> Iterator[str]:
    pattern = r"""[^ !#-&(-~]|""" + re.escape(style.column_separator) + ("|^$" if style.like_sqlite else "")
    needs_quotes = re.compile(pattern).search

    def quote(value: str) -> str:
        return '"' + value.replace('"', '""') + '"' if needs_quotes(value) else value

    null = style.null_text if style.like_sqlite else quote(style.null_text)
    return _separated(names, batches, style, lambda value: null if value is None else quote(value))


def _separated(names: list[str], batches: Batches, style: Style, write: Callable[[str | None], str]) -> Iterator[str]:
    def line(cells: Cells) -> str:
        return style.column_separator.join(map(write, cells)) + style.row_separator

    heading = line(names) if style.headers else ""
    for batch in batches:
        yield heading + "".join(map(line, batch))
        heading = ""
    if not style.like_sqlite:
        yield heading


def lines(names: list[str], types: list[str], batches: Batches, style: Style) -> Iterator[str]:
    def size(name: str) -> int:
        return len(name.encode())

    width = max(5, *map(size, names))
    labels = [f"{' ' * (width - size(name))}{name} = " for name in names]

    def record(cells: Cells) -> str:
        pairs = zip(labels, cells, strict=True)
        return "".join(
            label + (style.null_text if cell is None else cell) + style.row_separator for label, cell in pairs
        )

    return _joined(batches, record, "", style.row_separator, "", "")


def json_array(names: list[str], types: list[str], batches: Batches, style: Style) -> Iterator[str]:
    return _joined(batches, _json_writer(names, types, style), "[", ",\n", "]\n", "" if style.like_sqlite else "[]\n")


def json_lines(names: list[str], types: list[str], batches: Batches, style: Style) -> Iterator[str]:
    return _joined(batches, _json_writer(names, types, style), "", "\n", "\n", "" if style.like_sqlite else "\n")


def _joined(
    batches: Batches, write: Callable[[Cells], str], opening: str, between: str, closing: str, if_empty: str
) -> Iterator[str]:
    ending = if_empty
    for batch in batches:
        yield opening + between.join(map(write, batch))
        opening, ending = between, closing
    yield ending


def _json_writer(names: list[str], types: list[str], style: Style) -> Callable[[Cells], str]:
    def writer_for(kind: str) -> Callable[[str], str]:
        if style.like_sqlite and kind in ("FLOAT", "DOUBLE"):
            return lambda value: _SQLITE_FLOATS.get(value, value)
        bare = f"{_BARE_IN_JSON}|{_BARE_IN_SQLITE_JSON if style.like_sqlite else _BARE_IN_DUCKDB_JSON}"
        return str if re.match(bare, kind) else json_string

    columns = [(json_string(name) + ":", writer_for(kind)) for name, kind in zip(names, types, strict=True)]

    def record(cells: Cells) -> str:
        pairs = zip(columns, cells, strict=True)
        return "{" + ",".join(key + ("null" if cell is None else write(cell)) for (key, write), cell in pairs) + "}"

    return record


FORMATS = {"list": delimited, "csv": csv, "line": lines, "json": json_array, "jsonlines": json_lines}
