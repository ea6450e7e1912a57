"""Turn the engine's exceptions into failures whose positions refer to the user's text."""

from __future__ import annotations

import _duckdb

from shim.base.failure import Failure
from shim.engine.versions import PARSER_COUNTS_CHARACTERS

# The Python package raises RuntimeError when a signal ends a query, and UnicodeError for a message in bad UTF-8.
ENGINE_ERRORS = (_duckdb.Error, RuntimeError, UnicodeError, MemoryError)


def to_failure(error: BaseException, text: str = "", prefix: str = "") -> Failure:
    """`text` is the user's statement, and `prefix` is what we put before it."""
    if isinstance(error, MemoryError):
        return Failure("Out of Memory", "the result does not fit in memory")
    message = error.object.decode(errors="replace") if isinstance(error, UnicodeDecodeError) else str(error)
    fields = _parse(message)
    failure = Failure(fields.pop("exception_type"), fields.pop("exception_message"), **fields)

    position, location = failure.fields.pop("position", ""), failure.fields.pop("location", "")
    if position.isdecimal():
        if failure.kind == "Parser" and PARSER_COUNTS_CHARACTERS:
            offset = int(position) - len(prefix)
        else:
            in_bytes, encoded = int(position) - len(prefix.encode()), text.encode()
            offset = len(encoded[:in_bytes].decode(errors="ignore")) if 0 <= in_bytes <= len(encoded) else -1
        if 0 <= offset <= len(text):
            failure.position = offset
            length = location.strip("[]").partition(",")[2]
            failure.length = int(length) if length.isdecimal() else None
    return failure


def _parse(message: str) -> dict[str, str]:
    import json

    start = message.find('{"exception_type"')
    if start >= 0:
        try:
            fields: dict[str, str] = json.JSONDecoder().raw_decode(message, start)[0]
        except ValueError:
            pass
        else:
            return fields
    # Errors of opening, and all errors once the user turns errors_as_json off, are plain text.
    kind, separator, rest = message.partition(" Error: ")
    if separator and "\n" not in kind:
        return {"exception_type": kind, "exception_message": rest.partition("\n\nLINE ")[0]}
    return {"exception_type": "Invalid Input", "exception_message": message}
