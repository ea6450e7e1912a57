"""The table of formats, for flags and `.mode` alike: each as the real CLI of one release writes it, and never cut."""

from __future__ import annotations

import re

from shim.render.cells import json_string
from shim.render.lines import JsonTypes, Layout, Recipe, exactly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.render.lines import Writer

_SMALL_INTEGERS = "TINYINT|U?SMALLINT|U?INTEGER|BIGINT"
_LARGE_NUMBERS = r"UBIGINT|U?HUGEINT|DECIMAL\([\d,]+\)"
# The last two name the structs and lists of the spatial and inet extensions.
_NESTED = r"^(STRUCT|MAP|UNION|TUPLE)\b|\]$|^VARIANT$|^[A-Z]+_[234]DF?$|^INET$"
_SQLITE_FLOATS = {"inf": "1e999", "-inf": "-1e999", "nan": "null", "-nan": "null"}
_ODD_IN_CSV = r"[^ !#-&(-~]"  # either quote, and all but printable ASCII


class Style:
    """What shapes a format: the user's choices, and the release."""

    def __init__(self, release: tuple[int, ...]) -> None:
        self.like_sqlite = release < (1, 5)  # whose shell the CLI then was
        self.has_early_json = (1, 5) <= release < (1, 5, 2)  # booleans in quotes, and a stray brace for no rows
        self.headers = True
        self.null_text = "NULL"
        self.column_separator = "|"
        self.row_separator = "\n"

    @property
    def numbers(self) -> str:
        """A pattern for the types that the CLI takes for numbers."""
        others = "BIGNUM|BOOLEAN" if self.like_sqlite else "UTINYINT"
        return f"^({_SMALL_INTEGERS}|{_LARGE_NUMBERS}|FLOAT|DOUBLE|{others})$"

    @property
    def json_types(self) -> JsonTypes:
        if self.like_sqlite:
            return JsonTypes(bare=f"{self.numbers}|^JSON$", cast="")
        cast, booleans = f"{_NESTED}|^(FLOAT|DOUBLE)$", "" if self.has_early_json else "|BOOLEAN"
        return JsonTypes(bare=f"{cast}|^({_SMALL_INTEGERS}|UTINYINT|JSON{booleans})$", cast=cast)

    def reading(self, write: Writer) -> Writer:
        """SQLite's shell sees a value up to its first NUL."""
        return (lambda value: write(value.partition("\0")[0])) if self.like_sqlite else write


class Format:
    def __init__(
        self,
        layout: Callable[[list[str], list[str], Style], Layout] | None,  # None where every row shapes the others
        recipe: Callable[[Style], Recipe | None] = lambda style: None,
        *,
        column_separator: str = "",
        row_separator: str = "",
    ) -> None:
        self.layout = layout
        self.recipe = recipe  # gives None where the engine cannot write the lines
        # `.mode` sets those that are not empty.
        self.column_separator = column_separator
        self.row_separator = row_separator


def _list(names: list[str], types: list[str], style: Style) -> Layout:
    return _separated(names, style, str, style.null_text)


def _list_recipe(style: Style) -> Recipe | None:
    return _separated_recipe(style, r"\x00", style.null_text)


def _csv(names: list[str], types: list[str], style: Style) -> Layout:
    return _separated(names, style, _csv_writer(style), _csv_null(style))


def _csv_recipe(style: Style) -> Recipe | None:
    recipe = _separated_recipe(style, _odd_in_csv(style), _csv_null(style))
    if recipe and len(recipe.separator) == 1 and '"' not in recipe.null + recipe.separator:
        recipe.only_quoted = rf"^[^\x00]*({exactly(recipe.separator)}|[^\x00 !#-&(-~])[^\x00]*$"
        recipe.doubles_quotes = True
    return recipe


def _odd_in_csv(style: Style) -> str:
    return _ODD_IN_CSV + ("|^$" if style.like_sqlite else "")


def _csv_null(style: Style) -> str:
    return style.null_text if style.like_sqlite else _csv_writer(style)(style.null_text)


def _csv_writer(style: Style) -> Writer:
    is_odd, separator = re.compile(_odd_in_csv(style)).search, style.column_separator

    def write(value: str) -> str:
        needs_quotes = separator in value or is_odd(value)
        return '"' + value.replace('"', '""') + '"' if needs_quotes else value

    return write


def _separated(names: list[str], style: Style, write: Writer, null: str) -> Layout:
    layout = Layout([style.reading(write)] * len(names), style.column_separator, null, end=style.row_separator)
    layout.opening = layout.lines([names])[0] + layout.end if style.headers else ""
    layout.if_empty = "" if style.like_sqlite else layout.opening
    return layout


def _separated_recipe(style: Style, odd: str, null: str) -> Recipe | None:
    first = style.column_separator[:1]
    if first in null:
        return None  # its lines could not be read back
    return Recipe(style.column_separator, null, f"{odd}|{exactly(first)}|^{exactly(style.null_text)}$")


def _line(names: list[str], types: list[str], style: Style) -> Layout:
    layout = Layout([style.reading(str)] * len(names), style.row_separator, style.null_text, end=style.row_separator)
    sizes = [len(name.encode()) for name in names]
    width = max(5, *sizes)
    layout.labels = [f"{' ' * (width - size)}{name} = " for name, size in zip(names, sizes, strict=True)]
    layout.between = style.row_separator
    return layout


def _json_lines(names: list[str], types: list[str], style: Style) -> Layout:
    is_bare = re.compile(style.json_types.bare).search

    def writer_for(kind: str) -> Writer:
        if style.like_sqlite and kind in ("FLOAT", "DOUBLE"):
            return lambda value: _SQLITE_FLOATS.get(value, value)
        return style.reading(str if is_bare(kind) else json_string)

    layout = Layout(list(map(writer_for, types)), ",", "null", start="{", end="}")
    layout.labels = [json_string(name) + ":" for name in names]
    layout.between = layout.closing = "\n"
    layout.if_empty = "" if style.like_sqlite else "{\n" if style.has_early_json else "\n"
    return layout


def _json(names: list[str], types: list[str], style: Style) -> Layout:
    layout = _json_lines(names, types, style)
    layout.opening, layout.between, layout.closing = "[", ",\n", "]\n"
    layout.if_empty = layout.if_empty and f"[{layout.if_empty.strip()}]\n"
    return layout


def _json_recipe(style: Style) -> Recipe:
    odd = r'["\\\x00-\x1f]' + ("|^-?(inf|nan)$" if style.like_sqlite else "")
    return Recipe(",", "null", odd, json=style.json_types)


FORMATS = {
    "csv": Format(_csv, _csv_recipe, column_separator=",", row_separator="\r\n"),
    "json": Format(_json, _json_recipe),
    "jsonlines": Format(_json_lines, _json_recipe),
    "line": Format(_line, row_separator="\n"),
    "list": Format(_list, _list_recipe, column_separator="|", row_separator="\n"),
    "markdown": Format(None),
    "tabs": Format(_list, _list_recipe, column_separator="\t"),
}
