"""An error as one line of JSON."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.failure import Failure

EXCERPT_CHARACTERS = 40
_KEPT = ("error_subtype", "name", "errno")


def error_line(failure: Failure, place: dict[str, str] | None = None) -> str:
    fields = {"exception_type": failure.kind, "exception_message": failure.message}
    fields |= {key: failure.fields[key] for key in _KEPT if key in failure.fields}
    fields |= place or {}
    if "hint" in failure.fields:
        fields["hint"] = failure.fields["hint"]
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


def excerpt(text: str) -> str:
    line = text[: 10 * EXCERPT_CHARACTERS].strip().partition("\n")[0].rstrip()
    return line if len(line) <= EXCERPT_CHARACTERS else line[:EXCERPT_CHARACTERS] + "…"
