"""Keep database files read-only, where the settings ask for that."""

from __future__ import annotations

import os

from shim.base.database_files import is_database
from shim.base.failure import Failure
from shim.sql.file_writes import EMPTIES, FileWrite, file_write_of, located
from shim.sql.statement import Statement
from shim.sql.tokens import is_string, lex, list_items, unquote

# DuckDB opens these as a database in memory, with a view of the file.
_DATA_FILES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
_ACCESS_OPTIONS = ("read_only", "readonly", "read_write", "readwrite")


def is_in_memory(path: str) -> bool:
    is_data = path.lower().removesuffix(".gz").removesuffix(".zst").endswith(_DATA_FILES) and os.path.exists(path)
    return not path or path.startswith(":memory:") or (is_data and not _is_database(path))


def _is_database(path: str) -> bool:
    return not os.access(path, os.R_OK) or is_database(path)


def refusal(what: str, origin: str) -> Failure:
    return Failure("Permission", f"{what} is refused by the setting read_only in {origin}")


def explain_refusal(failure: Failure, origin: str) -> None:
    """The engine only knows that a database is read-only, and not why."""
    if "read-only mode" in failure.message:
        failure.fields["hint"] = (
            f"the setting read_only in {origin} refused this; TEMP tables, ATTACH ':memory:' and COPY … TO still work"
        )


def refuse_overwriting(path: str, origin: str) -> None:
    """An export may go anywhere but over a database."""
    if os.path.isfile(os.path.expanduser(path)) and _is_database(os.path.expanduser(path)):
        raise refusal(f"writing over the database {path}", origin)


def kept_read_only(statement: Statement, origin: str) -> Statement:
    """The statement to run in this one's place. Raises Failure for one that could change a database file."""
    inner = statement.body or statement
    if write := file_write_of(inner, lambda constant: []):
        _refuse_write_over_database(write, origin)
    if inner.verb == "import" or inner.setting == "import_database":
        _refuse_attaching_in_export(unquote(next(filter(is_string, inner.tokens), "''")), origin)
    return attach_read_only(statement, origin) if inner.verb == "attach" else statement


def _refuse_write_over_database(write: FileWrite, origin: str) -> None:
    if not write.path:
        raise refusal(f"{write.verb} to a path that is computed", origin)
    path = located(write.path)
    refuse_overwriting(path, origin)
    for folder, _, names in os.walk(path) if write.way == EMPTIES else ():
        for name in names:
            refuse_overwriting(os.path.join(folder, name), origin)


def _refuse_attaching_in_export(folder: str, origin: str) -> None:
    """The engine runs these scripts itself, out of our sight."""
    for path in filter(os.path.isfile, (os.path.join(folder, name) for name in ("schema.sql", "load.sql"))):
        with open(path, errors="replace") as script:
            if any(token[0].lower() == "attach" for token in lex(script.read())):
                raise refusal(f"the ATTACH in {path}", origin)


def _says_read_only(option: list[str]) -> bool:
    return option[0] in ("read_only", "readonly") and option[1:] in ([], ["true"], ["1"])


def attach_read_only(statement: Statement, origin: str) -> Statement:
    """The same ATTACH, with its access spelt out. Memory stays writable beside a read-only database."""
    if statement.body:
        raise refusal(f"ATTACH inside {statement.verb.upper()}", origin)
    words = statement.words
    at = next((at for at, word in enumerate(words) if word[-1] in "'$"), len(words))
    is_literal = statement.word(at + 1) in ("", "as", "(") and "(" not in words[:at]
    is_memory = is_literal and is_in_memory(statement.attached_path)
    has_options = words[-1] == ")" and (is_literal or "as" in words)
    opening = max((at for at, word in enumerate(words) if word == "(" and not statement.depths[at]), default=0)
    options = list(map(unquote, words[opening + 1 : -1])) if has_options else []
    access = [options[item.start : item.stop] for item in list_items(options)]
    access = [option for option in access if option and option[0] in _ACCESS_OPTIONS]
    if access and not is_memory and not all(map(_says_read_only, access)):
        raise refusal("attaching a database for writing", origin)
    if access:
        return statement
    mode = "READ_WRITE" if is_memory else "READ_ONLY"
    if not has_options:
        return Statement(f"{statement.text}\n({mode})")
    start = statement.spans[opening][1]
    return Statement(f"{statement.text[:start]}{mode}, {statement.text[start:]}")
