"""The select lists that make the engine turn any result into text, in a single binding.

Each ends with columns that are always NULL, and whose names and types are those of the original ones.
Functions are named in full, so that no macro of the user's can stand in for one.
"""

from __future__ import annotations

from shim.engine.versions import PUSHES_CASTS_INTO_READERS
from shim.render.cells import DEFERRED
from shim.render.fingerprint import NULL_HASH
from shim.sql import literal

_F = "system.main"
_TEXT = "COLUMNS(*)::VARCHAR"
_TYPE = f"{_F}.typeof(COLUMNS(*))"
# The text of these types never needs cutting or escaping. The test is folded away when the query is planned.
_PLAIN_TYPES = r"^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d,]+\)|BOOLEAN|DATE|TIME[A-Z_ ]*|UUID)$"
_LONGEST_PLAIN_TEXT = 64
_LONGEST_STRING = (1 << 32) - 1
# A bar, a control character or an unusual space; a quote that could matter; and, to be appended, the text for NULL.
_ODD = r"""[|\x00-\x1f\x7f-\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"""
_ODD += r"""|^"|^ .*["\\]|["\\].* $|^"""
_JSON_CAST_TYPES = r"^(STRUCT|MAP|UNION|TUPLE)\b|\]$|^(FLOAT|DOUBLE|VARIANT)$"


class Projection:
    def __init__(self, cells: str, *, joins_cells: bool = False, over_files: bool = True) -> None:
        self.joins_cells = joins_cells
        # One struct is quicker to fetch than many columns, but slower to plan.
        originals = f"{_F}.struct_pack(*COLUMNS(*))" if joins_cells else "COLUMNS(*)"
        # Unless a column is also used as it is, the optimiser moves our cast into the CSV reader, which then gives
        # `1e3` for 1000.0. This test costs nothing to run, and cannot be folded away.
        never = f"{_F}.vector_type({originals}) = ''" if over_files and PUSHES_CASTS_INTO_READERS else "false"
        self.sql = f"{cells}, CASE WHEN {never} THEN {originals} END"


CELLS = Projection(_TEXT)
CELLS_OF_TABLES = Projection(_TEXT, over_files=False)
JSON_CELLS = Projection(
    f"CASE WHEN {_F}.regexp_matches({_TYPE}, '{_JSON_CAST_TYPES}') THEN COLUMNS(*)::JSON::VARCHAR ELSE {_TEXT} END"
)


def table_lines(null_text: str, width: int) -> Projection:
    """One string and one hash a row, in the engine's vectorised code.

    It writes the cells that are plain, or only need quotes. It defers the others to `render.cells.finish_line`:
    escaping them here would make every query slower to plan.
    """
    longest, null = min(width or _LONGEST_STRING, _LONGEST_STRING), literal(null_text)
    plain = f"coalesce({_TEXT}, {null})"
    deferred = f"{_F}.concat('{DEFERRED}', {_F}.length({_TEXT}), ':', {_F}.left({_TEXT}, {longest}))"
    quoted = f"""{_F}.concat('"', {_TEXT}, '"')"""
    has_plain_types = null_text in ("NULL", "") and longest >= _LONGEST_PLAIN_TEXT
    # Both CASEs name their column an odd number of times once the type's test is folded. The optimiser hashes an
    # expression with XOR, so an even number would make all columns collide, and planning quadratic in their number.
    cell = f"""CASE {f"WHEN {_F}.regexp_matches({_TYPE}, '{_PLAIN_TYPES}') THEN {plain}" if has_plain_types else ""}
        WHEN {_F}.strlen({_TEXT}) > {longest} THEN {deferred}
        WHEN {_F}.regexp_matches({_TEXT}, {literal(_ODD + _hexadecimal(null_text) + "$")}) THEN {deferred}
        WHEN {_F}.prefix({_TEXT}, ' ') THEN {quoted} WHEN {_F}.suffix({_TEXT}, ' ') THEN {quoted} ELSE {plain} END"""
    line = f"""{_F}.concat_ws(' | ', UNPACK({cell} COLLATE "binary"))"""

    # As bytes, since the hash of a string follows its collation.
    cell_hash = f"""CASE WHEN {_F}.strlen({_TEXT}) >= 0 THEN {_F}.hash({_F}.encode({_TEXT}))
        ELSE coalesce({_F}.strlen({_TEXT})::UBIGINT, {NULL_HASH}::UBIGINT) END"""
    mix = f"lambda so_far, cell: {_F}.hash({_F}.xor(so_far, cell))"
    row_hash = f"{_F}.list_reduce({_F}.list_value(UNPACK({cell_hash})), {mix}, 0::UBIGINT)"
    return Projection(f"{line}, {row_hash}", joins_cells=True)


def _hexadecimal(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)
