"""After a second misread file in one folder, point to the command that looks at all of them."""

from __future__ import annotations

import os
import shlex
from typing import TYPE_CHECKING

from shim.advice.finding import Finding
from shim.advice.said_once import is_news

if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.advice.subject import Context
    from shim.data.files.read import FileRead


def look_at_folder(read: FileRead, context: Context) -> Iterator[Finding]:
    conversation, path = context.conversation, next(iter(read.files))
    folder = os.path.dirname(os.path.abspath(path))
    if not conversation or not is_news(conversation, f"misread {os.path.abspath(path)}"):
        return
    if not is_news(conversation, f"misread in {folder}") and is_news(conversation, "look"):
        command = f"duckdb-shim look {shlex.quote(os.path.dirname(path) or '.')}"
        yield Finding(f"{command} shows how to read each file there", name="look")
