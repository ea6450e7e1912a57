"""The file or folder that a statement writes, and how it meets what is there, from its text."""

from __future__ import annotations

import os

from shim.sql.sources import Source, read_by
from shim.sql.statement import Statement
from shim.sql.tokens import is_name, is_string, list_items, unquote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.sql.sources import Evaluate

# How a write meets the files that are there.
RENAMES = "renames"  # a new file takes the old one's name
IN_PLACE = "in place"
EMPTIES = "empties"  # all in the folder is deleted first
PARTS = "parts"  # files in the folder are written over where their names recur
REMOVES = "removes"  # `.open --new`
EXPORTS = "exports"  # EXPORT DATABASE

_MANY_FILES = frozenset("batches_per_file file_size_bytes partition_by per_thread_output row_groups_per_file".split())
_SETTINGS_THAT_WRITE = frozenset({"http_logging_output", "log_query_path", "profile_output", "profiling_output"})


class FileWrite:
    def __init__(self, verb: str, path: str, way: str, expression: str = "") -> None:
        self.verb = verb
        self.path = path  # as typed; empty until its expression has been worked out
        self.way = way
        self.expression = expression
        self.pattern = "data_{i}"  # of the names of the files that it puts in a folder
        self.format = ""
        self.partitions: list[str] = []
        self.was_prepared = False

    @property
    def surely_renames(self) -> bool:
        """DuckDB writes in place if it saw no file when it planned the COPY, as 1.4 never does behind `~`."""
        is_built_in = self.format in ("", "csv", "json", "parquet")
        return is_built_in and not self.was_prepared and not self.path.startswith("~")


def file_write_of(statement: Statement, evaluate: Evaluate) -> FileWrite | None:
    """`evaluate` works out the variables and functions in a path."""
    if statement.verb in ("set", "pragma"):
        return _of_setting(statement, evaluate) if statement.setting in _SETTINGS_THAT_WRITE else None
    if statement.is_query:
        return _of_logging(statement, evaluate) if "enable_logging" in statement.calls else None
    if statement.verb == "export":
        first = next((at for at, token in enumerate(statement.tokens) if is_string(token)), 0)
    elif statement.verb == "copy" and not statement.copies_database:
        outside = (at for at, word in enumerate(statement.words) if word == "to" and not statement.depths[at])
        first = next(outside, -1) + 1
    else:
        return None
    if not first or not statement.word(first):
        return None
    last = _end_of_path(statement, first)
    options = _options(statement, last + 1)
    write = FileWrite(statement.verb.upper(), "", _way(statement.verb, options), statement.text_of(first, last))
    if is_name(statement.words[first]):
        write.path = "".join(map(unquote, statement.tokens[first : last + 1]))
    else:
        write.path = text_of_expression(write.expression, evaluate)
    write.pattern = next(iter(options.get("filename_pattern", [])), write.pattern)
    write.format = next(iter(options.get("file_extension") or options.get("format", [])), "").lower()
    write.partitions = [word for word in options.get("partition_by", []) if word not in "(),[]"]
    return write if write.way else None


def _of_setting(statement: Statement, evaluate: Evaluate) -> FileWrite | None:
    starts = (at + 1 for at, word in enumerate(statement.words) if word in ("=", "to"))
    first, last = next(starts, len(statement.words)), len(statement.words) - 1
    if first > last or statement.words[first] in ("''", "null", "default"):
        return None
    return FileWrite("SET", text_of_expression(statement.text_of(first, last), evaluate), IN_PLACE)


def _of_logging(statement: Statement, evaluate: Evaluate) -> FileWrite | None:
    after_option = (
        statement.tokens[statement.words.index("storage_path") :] if "storage_path" in statement.words else []
    )
    path = next(filter(is_string, after_option), "")
    return FileWrite("CALL", text_of_expression(path, evaluate), IN_PLACE) if path else None


def text_of_expression(expression: str, evaluate: Evaluate) -> str:
    """Empty if it cannot be worked out."""
    call = Statement(f"path({expression}\n)")
    read = read_by(call, Source(call, 0), evaluate)
    return read.path if read else ""


def _end_of_path(statement: Statement, first: int) -> int:
    if statement.words[first] == "(":
        return statement.closing(first)
    if statement.words[first] == "$":
        return min(first + 1, len(statement.words) - 1)
    return statement.dotted(first)[1] if is_name(statement.words[first]) else first


def _options(statement: Statement, start: int) -> dict[str, list[str]]:
    """The words after each option's name, but for options that are turned off."""
    opening = start + 1 if statement.word(start) == "with" else start
    if statement.word(opening) != "(":  # the old form, whose options we need not tell apart
        return {word: [] for word in statement.words[start:]}
    tokens = statement.tokens[opening + 1 : statement.closing(opening)]
    listed = [list(map(unquote, tokens[item.start : item.stop])) for item in list_items(tokens) if item]
    options = {name.lower(): value for name, *value in listed}
    is_off = {name: "".join(value).lower() in ("false", "0", "off", "f") for name, value in options.items()}
    return {name: value for name, value in options.items() if not is_off[name] or name == "use_tmp_file"}


def _way(verb: str, options: dict[str, list[str]]) -> str:
    """Empty where DuckDB would only add files, or fail."""
    makes_many = not _MANY_FILES.isdisjoint(options) or "partition" in options
    if verb == "export":
        return PARTS if makes_many or "use_tmp_file" in options else EXPORTS
    if not makes_many:
        return IN_PLACE if "use_tmp_file" in options else RENAMES
    if "overwrite" in options:
        return EMPTIES
    return PARTS if "overwrite_or_ignore" in options else ""


def unseen_reason(write: FileWrite) -> str:
    """Why no copy can be kept of a target that has no local path. Empty for a device, which holds nothing."""
    if not write.path:
        return "its path is only known as it runs"
    return "it is not a local file" if "://" in write.path and not write.path.startswith("file:") else ""


def located(path: str, working_folder: str = "", home: str = "") -> str:
    """The absolute path of a local file; empty for a URL or a device."""
    for prefix in ("file://localhost/", "file:///", "file:/"):
        if path.startswith(prefix):
            path = path[len(prefix) - 1 :]
    if "://" in path:
        return ""
    if path.startswith("~"):  # DuckDB knows no `~user`
        path = (home or os.path.expanduser("~")) + path[1:]
    if not os.path.isabs(path):
        path = os.path.join(working_folder or os.getcwd(), path)
    is_device = path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")
    return "" if is_device else path
