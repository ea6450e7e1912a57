"""Fit a list of tables into the room that its reader has: names first, then definitions as room allows."""

from __future__ import annotations

FOOTER_BYTES = 160
LEAST_BYTES = 400


class Entry:
    def __init__(self, schema: str, name: str, text: str) -> None:
        self.schema = schema
        self.name = name
        self.text = text  # the whole definition, with its line break


def fitted(entries: list[Entry], command: str, size: int, most_lines: int) -> str:
    """0 means no limit."""
    whole = "".join(entry.text for entry in entries)
    size, most_lines = max(size or _bytes(whole), LEAST_BYTES), max(most_lines or len(whole), 4)
    if _bytes(whole) <= size and whole.count("\n") <= most_lines:
        return whole
    text = _names(entries, size - FOOTER_BYTES, most_lines - 1)
    room, lines_left = size - FOOTER_BYTES - _bytes(text), most_lines - 1 - text.count("\n")
    shown = 0
    for entry in entries:
        if _bytes(entry.text) <= room and entry.text.count("\n") <= lines_left:
            text, shown = text + entry.text, shown + 1
            room, lines_left = room - _bytes(entry.text), lines_left - entry.text.count("\n")
    if not shown and room > LEAST_BYTES and lines_left:  # a table so wide that its start must do
        text += " ".join(entries[0].text.split()).encode()[: room - 4].decode(errors="ignore") + "…\n"
    more = f"{command} NAME for one, .tables %WORD% to search names and columns, .maxbytes 0 for all"
    return f"{text}{shown} of {len(entries)} shown in full ({more})\n"


def _names(entries: list[Entry], room: int, most_lines: int) -> str:
    """A line for each schema. The small ones choose first, so that a large one cannot crowd them out."""
    schemas: dict[str, dict[str, None]] = {}
    for entry in entries:
        schemas.setdefault(entry.schema, {})[entry.name] = None
    kept = list(schemas)[: max(min(most_lines - 1, room // 100), 1)]
    rest = f"… {len(schemas) - len(kept)} more schemas\n" if len(kept) < len(schemas) else ""
    room -= _bytes(rest)
    lines: dict[str, str] = {}
    for schema in sorted(kept, key=lambda each: len(schemas[each])):
        lines[schema] = _line(schema, list(schemas[schema]), room // (len(kept) - len(lines)))
        room -= _bytes(lines[schema])
    return "".join(lines[schema] for schema in kept) + rest


def _line(schema: str, names: list[str], room: int) -> str:
    line = f"{schema[:60]}: {', '.join(names)}\n"
    if _bytes(line) <= room:
        return line
    room -= _bytes(f"{schema[:60]}: … {len(names)} more\n")
    shown = []
    for name in names:
        room -= _bytes(name) + 2
        if room < 0:
            break
        shown.append(name)
    return f"{schema[:60]}: {', '.join([*shown, f'… {len(names) - len(shown)} more'])}\n"


def _bytes(text: str) -> int:
    return len(text.encode())
