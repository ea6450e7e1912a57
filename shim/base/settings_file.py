"""Read one settings file, and refuse whatever is not a known key with a good value."""

from __future__ import annotations

import marshal
import sys

from shim import VERSION
from shim.base import state
from shim.base.check_names import CHECK_NAMES
from shim.base.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

LARGEST_FILE = 65_536
LONGEST_TIMEOUT = 10**9
MOST_THREADS = 1024
_SIZE_UNITS = ("kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "k", "m", "g", "t")


def _whole_number(least: int, most: int = 2**63 - 1) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and least <= value <= most


def is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < LONGEST_TIMEOUT


def _is_size(value: Any) -> bool:
    if not isinstance(value, str) or not value.isascii():
        return False
    unit = value.lstrip("0123456789.")
    number = value.removesuffix(unit)
    return number.replace(".", "", 1).isdigit() and 0 < float(number) < 1e6 and unit.strip(" ").lower() in _SIZE_UNITS


def _is_choice_of_checks(value: Any) -> bool:
    return isinstance(value, bool) or (isinstance(value, list) and all(isinstance(name, str) for name in value))


def _is_path(value: Any) -> bool:
    return value is False or (isinstance(value, str) and value.isprintable() and not value.endswith("/"))


# Each key's test, and what passes it.
KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "max_rows": (_whole_number(-1), "a whole number, or -1 for all"),
    "max_bytes": (_whole_number(0), "a whole number, or 0 for all"),
    "max_cell_width": (_whole_number(0), "a whole number, or 0 for all"),
    "timeout": (is_seconds, "a number of seconds, or 0 for no limit"),
    "memory_limit": (_is_size, 'a size in quotes, such as "2GB" or "512MiB"'),
    "threads": (_whole_number(1, MOST_THREADS), f"a whole number from 1 to {MOST_THREADS}"),
    "read_only": (lambda value: isinstance(value, bool), "true or false"),
    "checks": (_is_choice_of_checks, "true, false, or a list of the names of checks to turn off"),
    "undo": (lambda value: isinstance(value, bool) or _is_size(value), 'a size in quotes, such as "2GB", or false'),
    "log": (_is_path, "a file's path in quotes, or false"),
}


def read_file(path: str, named_by: str = "") -> dict[str, Any]:
    """Its keys and values, all of them good."""
    try:
        return parse_settings(read_content(path))
    except (OSError, ValueError) as error:
        source = f" (named by {named_by})" if named_by else ""
        fault = error.strerror if isinstance(error, OSError) else error
        raise Failure("Invalid Configuration", f"{path}{source}: {fault}") from None


def read_content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(LARGEST_FILE + 1)


def parse_settings(content: bytes) -> dict[str, Any]:
    """Raises ValueError. What passes is remembered, since loading the TOML parser adds a fifth to a call's time."""
    memory_key = f"settings {VERSION} {content.hex()}"
    try:
        values: dict[str, Any] = marshal.loads(bytes.fromhex(state.recall(memory_key) or ""))
    except (EOFError, ValueError):
        values = _parse_toml(content)
        for key, value in values.items():
            _validate(key, value)
        state.remember(memory_key, marshal.dumps(values).hex())
    return values


def _parse_toml(content: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    if len(content) > LARGEST_FILE:
        raise ValueError(f"larger than the {LARGEST_FILE} bytes that a settings file may have")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("not UTF-8 text; save it as UTF-8") from None
    try:
        return dict(tomllib.loads(text + "\n"))  # so that an error in the last line has its number too
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid TOML: {error}{_form_of_line(text, str(error))}") from None


def _form_of_line(text: str, error: str) -> str:
    """How to write the key that starts the line at fault. The parser gives only a position."""
    import re

    number = re.search(r"at line (\d+)", error)
    start = re.match(r"\s*(\w+)", text.split("\n")[int(number[1]) - 1]) if number else None
    if not start or start[1] not in KEYS:
        return ""
    return f"; write {start[1]} once, with = and {KEYS[start[1]][1]}"


def _validate(key: str, value: Any) -> None:
    if key not in KEYS and isinstance(value, dict):
        raise ValueError(f"unknown section [{key}]; the keys stand at the top, under no heading: {', '.join(KEYS)}")
    if key not in KEYS:
        raise ValueError(_unknown("key", key, KEYS))
    is_good, expected = KEYS[key]
    if not is_good(value):
        import json

        raise ValueError(f"{key} must be {expected}, not {json.dumps(value, default=str)[:80]}")
    if key == "checks" and isinstance(value, list):
        for name in value:
            if name not in CHECK_NAMES:
                raise ValueError(f"checks: {_unknown('check', name, CHECK_NAMES)}")


def _unknown(what: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    advice = f'did you mean "{nearest[0]}"?' if nearest else f"the {what}s are {', '.join(known)}"
    return f'unknown {what} "{name}"; {advice}'
