"""The select lists that make the engine turn any result into text, in a single binding.

Each ends with a column that is always NULL, and whose type holds the names and types of the original columns.
Functions are named in full, so that no macro of the user's can stand in for one.
"""

from __future__ import annotations

from shim.render.cells import CONTROLS, JSON_ESCAPES, SPACES
from shim.render.fingerprint import NULL_HASH
from shim.sql import literal

_F = "system.main"
_TEXT = "COLUMNS(*)::VARCHAR"
_TYPE = f"{_F}.typeof(COLUMNS(*))"
_ORIGINALS = f"CASE WHEN false THEN {_F}.struct_pack(*COLUMNS(*)) END"
# The text of these types never needs cutting or escaping. The test is folded away when the query is planned.
_PLAIN_TYPES = r"^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d,]+\)|BOOLEAN|DATE|TIME[A-Z_ ]*|UUID)$"
_LONGEST_PLAIN_TEXT = 64
_JSON_CAST_TYPES = r"^(STRUCT|MAP|UNION|TUPLE)\b|\]$|^(FLOAT|DOUBLE|VARIANT)$"

CELLS = f"{_TEXT}, {_ORIGINALS}"
JSON_CELLS = (
    f"CASE WHEN {_F}.regexp_matches({_TYPE}, '{_JSON_CAST_TYPES}') THEN COLUMNS(*)::JSON::VARCHAR ELSE {_TEXT} END,"
    f" {_ORIGINALS}"
)


def table_lines(null_text: str, width: int) -> str:
    """One string and one hash a row: what `render.cells.cell` and `render.fingerprint` do, in vectorised code."""
    shown = _escaped(_TEXT, null_text)
    if width:
        marker = f"'…(+', {_F}.length({_TEXT}) - {width}, ' chars)'"
        cut = _escaped(f"{_F}.concat({_F}.left({_TEXT}, {width}), {marker})", null_text)
        shown = (
            f"CASE WHEN {_F}.strlen({_TEXT}) > {width} AND {_F}.length({_TEXT}) > {width} THEN {cut} ELSE {shown} END"
        )
    if null_text in ("NULL", "") and not 0 < width < _LONGEST_PLAIN_TEXT:
        shown = f"CASE WHEN {_F}.regexp_matches({_TYPE}, '{_PLAIN_TYPES}') THEN {_TEXT} ELSE {shown} END"
    line = f"{_F}.concat_ws(' | ', UNPACK(coalesce({shown}, {literal(null_text)})))"

    # As bytes, since the hash of a string follows its collation.
    cell_hash = (
        f"CASE WHEN {_F}.strlen({_TEXT}) >= 0 THEN {_F}.hash({_F}.encode({_TEXT})) ELSE {NULL_HASH}::UBIGINT END"
    )
    mix = f"lambda so_far, cell: {_F}.hash({_F}.xor(so_far, cell))"
    return f"{line}, {_F}.list_reduce({_F}.list_value(UNPACK({cell_hash})), {mix}, 0::UBIGINT), {_ORIGINALS}"


def _escaped(value: str, null_text: str) -> str:
    """The rare control characters stay raw in their quotes, for `render.cells.escape_rare`."""
    spaces = _character_class(SPACES)
    needs_quotes = rf'{_character_class(CONTROLS)}|^{spaces}|{spaces}$|^"(.*")?$|^{_pattern(null_text)}$'
    quoted = value
    for raw, escape in JSON_ESCAPES.items():
        quoted = f"{_F}.replace({quoted}, {literal(raw)}, {literal(escape)})"
    as_json = f"{_F}.concat('\"', {quoted}, '\"')"
    choice = f"CASE WHEN {_F}.regexp_matches({value}, '{needs_quotes}') THEN {as_json} ELSE {value} END"
    return f"{_F}.replace({choice}, '|', '\\|')"


def _pattern(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def _character_class(characters: str) -> str:
    return f"[{_pattern(characters)}]"
