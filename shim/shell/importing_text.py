"""`.import` on 1.4, whose CLI has SQLite's reader: every value is text, and a bad line is patched up.

On a well-formed file, the engine's reader gives the same rows. Any other file is the real CLI's.
"""

from __future__ import annotations

import mmap
import os
import re

from shim.script.commands import import_arguments
from shim.sql.statement import Statement
from shim.sql.tokens import literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.engine.probe import Probe
    from shim.shell.display import Display

SEPARATORS = (",", ";", "|", "\t")
LONGEST_RECORD = 1_000_000  # well within the engine's limit
_BYTE_ORDER_MARK = "\ufeff".encode()


def text_import_statement(probe: Probe, display: Display, arguments: list[str]) -> Statement | None:
    """None where it might not give the real CLI's table."""
    (path, table), file_format, options = import_arguments(arguments)
    style, skip = display.style, int(options.get("skip", 0))
    if not file_format and display.mode == "csv" and style.row_separator == "\r\n":
        style.row_separator = "\n"  # for later output too, as in the real CLI
    separator, ending = (",", "\n") if file_format else (style.column_separator, style.row_separator)
    is_plain_path = os.path.isfile(path) and os.access(path, os.R_OK) and not re.search(r"[*?[]|^/dev/", path)
    if not (is_plain_path and os.path.getsize(path) and separator in SEPARATORS and ending == "\n"):
        return None
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = _first_record(data, separator, skip)
    if first is None or not probe.sees_session:
        return None

    if existing := probe.columns_of(f"FROM {table}"):
        target, names, is_sound = f"INSERT INTO {table}", list(existing), len(existing) == len(first)
    else:
        target, names, skip = f"CREATE TABLE {table} AS", first, skip + 1
        is_sound = len(set(map(str.lower, names))) == len(names) and all(name and '"' not in name for name in names)
    columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in names)
    reader = f"""read_csv({literal(path)}, auto_detect=false, header=false, skip={skip}, delim={literal(separator)},
        quote='"', escape='"', compression='none', hive_partitioning=false,
        columns={{{columns}}}, force_not_null=[{", ".join(map(literal, names))}])"""
    return Statement(f"{target} SELECT * FROM {reader}") if is_sound else None


def _first_record(data: mmap.mmap, separator: str, skip: int) -> list[str] | None:
    """The fields of the line after those skipped. None unless all later records are well-formed, and as long."""
    ending = r"\r\n" if data[: data.find(b"\n") + 1].endswith(b"\r\n") else r"\n"
    between = re.escape(separator)
    field = rf'(?:"[^"\0]*(?:""[^"\0]*)*"|[^"{between}\r\n\0]*)'
    end = rf"(?:{ending}|(?<!{between})\Z)"
    any_record = re.compile(rf"(?![\r\n]|\Z){field}(?:{between}{field})*{end}".encode())
    at = len(_BYTE_ORDER_MARK) * (data[:3] == _BYTE_ORDER_MARK)
    for _ in range(skip + 1):
        found = any_record.match(data, at)
        if not found or re.search(rb"[\r\n]", line := found[0].rstrip(b"\r\n")):
            return None
        at = found.end()
    fields = re.findall(rf"({field}){between}", line.decode(errors="surrogateescape") + separator)
    record = re.compile(rf"(?![\r\n]){field}(?:{between}{field}){{{len(fields) - 1}}}{end}".encode())
    while at < len(data):
        found = record.match(data, at)
        if not found or found.end() - at > LONGEST_RECORD:
            return None
        at = found.end()
    return [text[1:-1] if text.startswith('"') else text for text in fields]
