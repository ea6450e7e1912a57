"""Files that are not UTF-8. The engine and Python's codecs say which encodings read them."""

from __future__ import annotations

import codecs
import re
import shlex
from typing import TYPE_CHECKING

from shim.advice.files.call import CSV
from shim.advice.files.extent import WHOLE_BYTES, first_bytes
from shim.advice.files.finding import Finding, shown, with_options
from shim.sql.tokens import literal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.files.call import Call

LOOKED_AT_BYTES = 1 << 16
# Latin-1 reads any byte. Other alphabets come out as whole words of accents, or with signs among the letters.
_NOT_WESTERN = r"[À-ÿ]{4}|[A-Za-zÀ-ÿ][£³¹¥¯][A-Za-zÀ-ÿ]|[£³¹¥¯][À-ÿ]"
_NAME_IN_DUCKDB = {
    **dict.fromkeys(("utf-8", "utf-8-sig", "ascii"), "utf-8"),
    **dict.fromkeys(("utf-16", "utf-16-le"), "utf-16"),
    "iso8859-1": "latin-1",
}


def sixteen_bits(call: Call, path: str) -> Iterator[Finding]:
    """Told by its byte order mark, or by the NUL beside each letter."""
    start = first_bytes(path, 4)
    is_little = start.startswith(codecs.BOM_UTF16_LE) or (start[1::2] == b"\0\0" and b"\0" not in start[::2])
    is_big = start.startswith(codecs.BOM_UTF16_BE) or (start[::2] == b"\0\0" and b"\0" not in start[1::2])
    has_mark = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_little and call.format == CSV:
        if [name.lower() for name in call.strings("encoding")] != ["utf-16"]:
            yield Finding("encoding", "it is UTF-16", (with_options(encoding="'utf-16'"),), path=path)
    elif is_little or is_big:
        name = "utf-16" if has_mark else "utf-16be" if is_big else "utf-16le"
        yield _to_convert(f"it is {'big-endian ' * is_big}UTF-16", name, path)


def unknown_name(call: Call, path: str) -> Iterator[Finding]:
    """For an `encoding` that the engine does not have."""
    name = "".join(call.strings("encoding"))
    try:
        codec = codecs.lookup(name).name
    except LookupError:
        return
    if codec in _NAME_IN_DUCKDB:
        own = literal(_NAME_IN_DUCKDB[codec])
        yield Finding("encoding", f"DuckDB's name for {shown(name)} is {own}", (with_options(encoding=own),))
    elif codec == "cp1252":
        yield from eight_bits(call, path)
    else:
        yield _to_convert(f"it is said to be {codec}", codec, path)


def eight_bits(call: Call, path: str) -> Iterator[Finding]:
    content = first_bytes(path, WHOLE_BYTES)
    try:
        codecs.getincrementaldecoder("utf-8")().decode(content, final=len(content) < WHOLE_BYTES)
    except UnicodeDecodeError as error:
        at = error.start
    else:
        if not content and call.format == CSV:  # compressed in a way that only the engine reads
            latin = with_options(encoding="'latin-1'")
            yield Finding("encoding", "it is not UTF-8", (latin,), proviso="if it is Latin-1", path=path)
        elif "encoding" in call.options:
            yield Finding("encoding", "it is UTF-8", (with_options(encoding=""),), path=path)
        return
    number = content.count(b"\n", 0, at) + 1
    near = content[max(content.rfind(b"\n", 0, at) + 1, at - 15) : at + 15].splitlines()[0]
    rest = content.decode(errors="ignore")
    if len(rest) - len(rest.encode("ascii", "ignore")) > len(content) - len(rest.encode()):
        place = f"line {number} ({shown(near.decode(errors='replace'))})"
        said = f"it is UTF-8 but for a byte on {place}, which no option mends"
        yield Finding("encoding", said, path=path)
        return
    western = content.decode("cp1252", errors="replace")
    if re.search(_NOT_WESTERN, western[max(at - 1, 0) : at + LOOKED_AT_BYTES]) or "\ufffd" in western:
        place = f"line {number} ({shown(near.decode('cp1252', errors='replace'))})"
        said = f"it is not UTF-8, and {place} makes no sense as Windows-1252 either"
        yield Finding("encoding", f"{said}; convert it with iconv -f ITS-ENCODING -t utf-8", path=path)
        return
    is_latin = western == content.decode("latin-1")
    name = "Latin-1" if is_latin else "Windows-1252"
    said = f"it is not UTF-8, and as {name} line {number} has {shown(near.decode('cp1252'))}"
    if is_latin and call.format == CSV:
        yield Finding("encoding", said, (with_options(encoding="'latin-1'"),), path=path)
    else:
        yield _to_convert(said, "cp1252", path)


def _to_convert(said: str, encoding: str, path: str) -> Finding:
    name = shlex.quote(path)
    command = f"iconv -f {encoding} -t utf-8"
    command = f"zcat {name} | {command}" if path.endswith(".gz") else f"{command} {name}"
    return Finding("encoding", f"{said}, which DuckDB does not read by itself; convert it with {command}", path=path)
