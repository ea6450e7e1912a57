"""The select lists that make the engine turn any result into text, in a single binding.

Each ends with columns, or one struct, that are always NULL and have the names and types of the original columns.
Functions are named in full, so that no macro of the user's can stand in for one. Each call of one takes up to
0.1 ms a column to plan, even where a test of the column's type then folds it away.
"""

from __future__ import annotations

from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.render.cells import CUT_END, CUT_MARK
from shim.render.lines import MARK, NULL_MARK
from shim.sql.tokens import literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from shim.render.lines import JsonTypes, Recipe

_F = "system.main"
_QUOTE = '"'
_TEXT = "COLUMNS(*)::VARCHAR"
_NAME = f"{_F}.alias(COLUMNS(*))"
_ORIGINALS = f"originals_{MARK[1:]}"  # a name that no column of the user's has
# The text of these types is short, and has only digits, letters and a few signs.
_PLAIN_TYPES = r"^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d,]+\)|BOOLEAN|DATE|TIME[A-Z_ ]*|UUID)$"
_PLAIN_SIGNS = "+-.:()"
_LONGEST_PLAIN_TEXT = 64
MOST_NESTED_COLUMNS = 40

# As bytes, since the hash of a string follows its collation.
HASH_OF_TEXT = f"SELECT {_F}.hash({_F}.encode(?))"
# These bytes have the hash that stands for NULL. A CASE would cast each cell to text once more.
_HASH = rf"{_F}.hash(coalesce({_F}.encode({{}}), '\x51\xD9\x07\x7D\x69\x37\xE0\x23'::BLOB))"
# From a list, which takes no longer to plan for thousands of columns.
_CELL_HASH = "lambda cell: " + _HASH.format("cell")
_MIX = f"lambda so_far, cell: {_F}.hash({_F}.xor(so_far, cell))"
_ROW_HASH = f"{_F}.list_reduce({_F}.list_transform(cells, {_CELL_HASH}), {_MIX}, 0::UBIGINT)"


class Projection:
    """Select lists, each over the one before it. The source goes between `prefix` and `suffix`."""

    def __init__(self, *layers: str) -> None:
        self.prefix = "(".join(f"SELECT {layer} FROM " for layer in reversed(layers))
        self.suffix = ")" * (len(layers) - 1)


def originals_in(description: list[Any]) -> list[Any]:
    """Each original column's name and type."""
    name, kind = description[-1][:2]
    return list(kind.children) if name == _ORIGINALS else description[len(description) // 2 :]


def cells(json: JsonTypes | None, *, over_files: bool) -> Projection:
    """Each cell by itself, for Python to write."""
    # A struct is quicker for many columns, but takes 2.0 two milliseconds to set up.
    originals = _originals(over_files) if over_files else "CASE WHEN false THEN COLUMNS(*) END"
    return Projection(f"{_text(json)}, {originals}")


def marked_cells(*, over_files: bool) -> Projection:
    """A row's cells as one string that MARK divides, and its hash: for a table that will show few of its rows."""
    texts = f"COLUMNS(* EXCLUDE {_ORIGINALS})"
    line = f"""{_F}.concat_ws('{MARK}', UNPACK(coalesce({texts} COLLATE "binary", '{NULL_MARK}'))) AS line"""
    return Projection(
        f"{_TEXT}, {_originals(over_files)}", f"{line}, {_listed(texts)}, {_ORIGINALS}", _with_hash("line")
    )


def marked_cut_cells(width: int, *, over_files: bool) -> Projection:
    """The same, with cells already cut. It is slower by the row, but quick to plan, and copies no long cell."""
    cut = f"{_F}.concat({_F}.left(cell, {width}), '{CUT_MARK}', {_F}.length(cell) - {width}, '{CUT_END}')"
    text = f"lambda cell: CASE WHEN {_F}.length(cell) > {width} THEN {cut} ELSE coalesce(cell, '{NULL_MARK}') END"
    line = f"{_F}.list_aggregate({_F}.list_transform(cells, {text}), 'string_agg', '{MARK}')"
    return Projection(f"{_listed(_TEXT)}, {_originals(over_files)}", _with_hash(line))


def totals(columns: int) -> Projection:
    """The number of rows, and the sum of their hashes."""
    if columns > MOST_NESTED_COLUMNS:
        return Projection(_listed(_TEXT), f"{_F}.count(*), {_F}.sum({_ROW_HASH})")
    row_hash = "0::UBIGINT"  # spelt out, it takes half the time
    for number in range(1, columns + 1):
        row_hash = f"{_F}.hash({_F}.xor({row_hash}, {_HASH.format(f'#{number}::VARCHAR')}))"
    return Projection(f"{_F}.count(*), {_F}.sum({row_hash})")


def lines(recipe: Recipe, *, hashed: bool, over_files: bool) -> Projection:
    """The bytes of each row's line, as `render.lines` describes it, and perhaps its hash."""
    cell = _json_member(recipe, recipe.json) if recipe.json else _cell(recipe)
    line = f"""{_F}.encode({_F}.concat_ws({literal(recipe.separator)}, UNPACK({cell} COLLATE "binary"))) AS line"""
    if not hashed:
        return Projection(f"{line}, {_originals(over_files)}")
    # Quicker by the row than from a list of the cells, though it takes time to plan for each column.
    row_hash = f"{_F}.list_reduce({_F}.list_value(UNPACK({_HASH.format(_TEXT)})), {_MIX}, 0::UBIGINT)"
    return Projection(f"{line}, {row_hash}, {_originals(over_files)}")


def _originals(over_files: bool) -> str:
    originals = f"{_F}.struct_pack(*COLUMNS(*))"
    # Unless a column is also used as it is, the optimiser moves our cast into the CSV reader, which then gives
    # `1e3` for 1000.0. This test costs nothing to run, and cannot be folded away.
    never = f"{_F}.vector_type({originals}) = ''" if over_files and PUSHES_CASTS_INTO_READERS else "false"
    return f"CASE WHEN {never} THEN {originals} END AS {_ORIGINALS}"


def _listed(texts: str) -> str:
    return f"""{_F}.list_value(UNPACK({texts} COLLATE "binary")) AS cells"""


def _with_hash(line: str) -> str:
    return f"{line}, {_ROW_HASH}, {_ORIGINALS}"


def _cell(recipe: Recipe) -> str:
    # The CASE names its column an odd number of times once the type's test is folded. The optimiser hashes an
    # expression with XOR, so an even number would make all columns collide, and planning quadratic in their number.
    plain, deferred = f"coalesce({_TEXT}, {literal(recipe.null)})", f"{_F}.concat({_deferred(_TEXT)})"
    by_type = f"WHEN {_has_type(_PLAIN_TYPES)} THEN {plain}" if _keeps_plain_types(recipe) else ""
    by_size = f"WHEN {_F}.strlen({_TEXT}) > {recipe.longest} THEN {deferred}" if recipe.longest else ""
    odd = deferred
    if recipe.only_quoted:
        is_only_quoted, inside = _matches(recipe.only_quoted), _TEXT
        if recipe.doubles_quotes:
            inside = f"{_F}.replace({_TEXT}, {literal(_QUOTE)}, {literal(_QUOTE * 2)})"
        else:
            is_only_quoted = f"{_F}.typeof(COLUMNS(*)) <> 'JSON' AND {is_only_quoted}"
        quoted = f"{_F}.concat({literal(_QUOTE)}, {inside}, {literal(_QUOTE)})"
        odd = f"CASE WHEN {is_only_quoted} THEN {quoted} ELSE {deferred} END"
    return f"CASE {by_type} {by_size} WHEN {_matches(recipe.odd)} THEN {odd} ELSE {plain} END"


def _keeps_plain_types(recipe: Recipe) -> bool:
    could_occur = all(each.isalnum() or each in f" {_PLAIN_SIGNS}" for each in recipe.separator)
    is_cut = 0 < recipe.longest < _LONGEST_PLAIN_TEXT
    return recipe.null in ("NULL", "") and not could_occur and not is_cut


def _json_member(recipe: Recipe, json: JsonTypes) -> str:
    text, quote = _text(json), f"""CASE WHEN {_has_type(json.bare)} THEN '' ELSE '"' END"""
    plain_types = _PLAIN_TYPES if json.cast else _PLAIN_TYPES.replace("FLOAT|DOUBLE|", "")
    is_deferred = f"{_has_type(plain_types)} = false AND ({_has_type(json.bare)} OR {_matches(recipe.odd)})"
    return f"""CASE WHEN COLUMNS(*) IS NOT DISTINCT FROM NULL THEN {_F}.concat('"', {_NAME}, '":null')
        WHEN {is_deferred} THEN {_F}.concat('"', {_NAME}, '":', {_deferred(text)})
        ELSE {_F}.concat({_F}.concat('"', {_NAME}, '":', {quote}), {text}, {quote}) END"""


def _text(json: JsonTypes | None) -> str:
    if json and json.cast:
        return f"CASE WHEN {_has_type(json.cast)} THEN COLUMNS(*)::JSON::VARCHAR ELSE {_TEXT} END"
    return _TEXT


def _deferred(text: str) -> str:
    return f"'{MARK}', {_NAME}, '{MARK}', {text}, '{MARK}'"


def _matches(pattern: str) -> str:
    return f"{_F}.regexp_matches({_TEXT}, {literal(pattern)})"


def _has_type(pattern: str) -> str:
    return f"{_F}.regexp_matches({_F}.typeof(COLUMNS(*)), {literal(pattern)})"
