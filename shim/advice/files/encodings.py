"""Files that are not UTF-8. The engine and Python's codecs say which encodings read them."""

from __future__ import annotations

import codecs
import re
import shlex
from typing import TYPE_CHECKING

from shim.advice.files.misread import Misread, example
from shim.data.files.raw import MOST_BYTES_IN_PYTHON, first_bytes
from shim.data.files.read import CSV, with_options

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.data.files.read import FileRead

KIND = "encoding"
_LATIN = with_options(encoding="'latin-1'")


def sixteen_bits(read: FileRead, path: str) -> Iterator[Misread]:
    """Told by its byte order mark, or by the NUL beside each letter."""
    start = first_bytes(path, 4)
    is_little = start.startswith(codecs.BOM_UTF16_LE) or (start[1::2] == b"\0\0" and b"\0" not in start[::2])
    is_big = start.startswith(codecs.BOM_UTF16_BE) or (start[::2] == b"\0\0" and b"\0" not in start[1::2])
    has_mark = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_little and read.format == CSV:
        if [name.lower() for name in read.strings("encoding")] != ["utf-16"]:
            yield Misread(KIND, "it is UTF-16", (with_options(encoding="'utf-16'"),), path=path)
    elif is_little or is_big:
        name = "utf-16" if has_mark else "utf-16be" if is_big else "utf-16le"
        yield _to_convert("it is big-endian UTF-16;" if is_big else "it is UTF-16;", name, path)


def unknown_name(read: FileRead, path: str) -> Iterator[Misread]:
    """For an `encoding` that the engine lacks. Another name for one that it has is a slip, which the hints mend."""
    try:
        codec = codecs.lookup("".join(read.strings("encoding"))).name
    except LookupError:
        return
    if codec == "cp1252":
        yield from eight_bits(read, path)
    elif not codec.startswith(("utf-8", "utf-16", "ascii")) and codec != "iso8859-1":
        yield _to_convert(f"DuckDB needs an extension for {codec};", codec, path)


def eight_bits(read: FileRead, path: str) -> Iterator[Misread]:
    """No byte says which alphabet it is of, so the note shows a word to judge the guess by."""
    content = first_bytes(path)
    try:
        codecs.getincrementaldecoder("utf-8")().decode(content, final=len(content) < MOST_BYTES_IN_PYTHON)
    except UnicodeDecodeError as error:
        at = error.start
    else:
        if content.isascii() and read.format == CSV:  # the byte is beyond what was looked at
            yield Misread(KIND, "it is not UTF-8", (_LATIN,), proviso="if it is Latin-1", path=path)
        elif "encoding" in read.options:
            yield Misread(KIND, "it is UTF-8", (with_options(encoding=""),), path=path)
        return
    line = f"line {content.count(10, 0, at) + 1}"
    rest = content.decode(errors="ignore")
    if len(rest) - len(rest.encode("ascii", "ignore")) > len(content) - len(rest.encode()):
        yield Misread(KIND, f"it is UTF-8 but for a byte on {line}", path=path)
        return
    word = re.findall(rb"[\w']*[\x80-\xff][\w\x80-\xff]*", content[max(at - 20, 0) : at + 20])[0]
    is_latin = read.format == CSV and not re.search(rb"[\x80-\x9f]", content)
    shown_word = example(word.decode("cp1252", errors="replace"))
    said = f"it is not UTF-8; in {'Latin-1' if is_latin else 'Windows-1252'}, which is a guess, {line} has {shown_word}"
    if is_latin:
        yield Misread(KIND, said, (_LATIN,), proviso="if that is right", path=path)
    else:
        yield _to_convert(f"{said}; if that is right,", "cp1252", path)


def _to_convert(said: str, encoding: str, path: str) -> Misread:
    name = shlex.quote(path)
    command = f"iconv -f {encoding} -t utf-8"
    command = f"zcat {name} | {command}" if path.endswith(".gz") else f"{command} {name}"
    return Misread(KIND, f"{said} convert it with {command}", path=path)
