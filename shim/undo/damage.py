"""What a statement may destroy, from its text: something in a database, or files."""

from __future__ import annotations

import os

from shim.sql.effects import WRITES, effect_of, effect_of_verb
from shim.sql.sources import Source, read_by
from shim.sql.statement import Statement
from shim.sql.tokens import is_name, is_string, list_items, unquote
from shim.values.showing import shown_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from shim.sql.sources import Evaluate

# How a write meets the files that are there.
RENAMES = "renames"  # a new file takes the old one's name
IN_PLACE = "in place"
EMPTIES = "empties"  # all in the folder is deleted first
PARTS = "parts"  # files in the folder are written over where their names recur
REMOVES = "removes"  # `.open --new`
EXPORTS = "exports"  # EXPORT DATABASE

_ONLY_ADD = frozenset({"analyze", "checkpoint", "force", "vacuum", "insert", "create", "copy", "export"})
_HARMLESS_CALLS = frozenset({"checkpoint", "force_checkpoint", "nextval"})
_MANY_FILES = frozenset({"partition_by", "per_thread_output", "file_size_bytes", "row_groups_per_file"})
_SETTINGS_THAT_WRITE = frozenset({"log_query_path", "profile_output", "profiling_output"})


class Damage:
    """A change to a database that does more than add. Without a name, it may hit anything."""

    def __init__(self, statement: Statement, verb: str, kind: str = "", name: tuple[int, int] | None = None) -> None:
        self.statement = statement
        self.verb = verb  # `replace` for CREATE OR REPLACE
        self.kind = kind  # such as `table` or `view`
        self.span = name
        self.name = list(map(unquote, statement.words[name[0] : name[1] + 1 : 2])) if name else []
        self.typed_name = statement.text_of(*name) if name else ""

    @property
    def label(self) -> str:
        """Such as `DROP leads`. Of a statement that we do not know, only its first word."""
        verb = "CREATE OR REPLACE" if self.verb == "replace" else (self.verb or self.statement.verb).upper()
        return f"{verb} {shown_name(self.typed_name)}".rstrip()

    @property
    def only_reshapes(self) -> bool:
        """Whether it is an ALTER or a COMMENT that leaves every value as it is."""
        return self.verb in ("alter", "comment") and not self.altered_column

    @property
    def altered_column(self) -> str:
        """As typed: the column that an ALTER drops, or gives another type."""
        statement, at = self.statement, self.action + 1
        while statement.word(at) in ("column", "if", "exists") and statement.word(at + 1):
            at += 1
        if self.verb != "alter" or not is_name(statement.word(at) or "."):
            return ""
        first, last = statement.dotted(at)
        drops = statement.word(self.action) == "drop" and statement.word(at) != "constraint"
        retypes = statement.word(self.action) == "alter" and "type" in statement.words[last + 1 : last + 4]
        return statement.text_of(first, last) if drops or retypes else ""

    @property
    def action(self) -> int:
        """Where the words after the name begin."""
        return self.span[1] + 1 if self.span else 0


class FileWrite:
    def __init__(self, verb: str, path: str, way: str, expression: str = "") -> None:
        self.verb = verb
        self.path = path  # as typed; empty until its expression has been worked out
        self.way = way
        self.expression = expression
        self.pattern = "data_{i}"  # of the names of the files that it puts in a folder
        self.format = ""
        self.partitions: list[str] = []


def running_part(statement: Statement, prepared: Callable[[Statement], Statement | None]) -> Statement:
    """The statement inside an EXPLAIN ANALYZE, or the one that an EXECUTE runs, with its arguments."""
    if statement.runs_its_body and statement.body:
        statement = statement.body
    if statement.verb != "execute" or not statement.target or not (body := prepared(statement)):
        return statement
    from shim.sql.arguments import arguments_at, prepared_with

    return prepared_with(body, arguments_at(statement, statement.target[1] + 1))


def damage_of(statement: Statement) -> Damage | None:
    """None for a statement that only reads, only adds, or only writes files."""
    verb = statement.write_verb or statement.verb
    if "setval" in statement.calls or statement.writes_inside_with:
        return Damage(statement, "")
    if statement.is_query or verb == "pragma":
        is_harmless = effect_of(statement) != WRITES or {statement.setting, *statement.calls} & _HARMLESS_CALLS
        return None if is_harmless else Damage(statement, "")
    if effect_of_verb(statement) != WRITES:
        return None
    if verb == "create" and statement.words[1:3] == ["or", "replace"] and statement.creates != "secret":
        return Damage(statement, "replace", statement.creates, statement.target)
    if verb in ("drop", "alter"):
        return _named_after_kind(statement, 1)
    if verb == "comment":
        return _named_after_kind(statement, 2)
    if verb == "update" and not statement.has("set"):  # UPDATE EXTENSIONS
        return None
    if verb in ("delete", "truncate", "update") or _replaces_rows(statement):
        return Damage(statement, verb, "table", _written_table(statement))
    return None if verb in (*_ONLY_ADD, "merge") else Damage(statement, "")


def _named_after_kind(statement: Statement, at: int) -> Damage | None:
    if "secret" in statement.words[at : at + 2]:
        return None
    kind = statement.word(at)
    at += 2 if kind == "macro" and statement.word(at + 1) == "table" else 1
    if statement.words[at : at + 2] == ["if", "exists"]:
        at += 2
    name = statement.dotted(at) if is_name(statement.word(at) or ".") else None
    return Damage(statement, statement.verb, kind, name)


def _written_table(statement: Statement) -> tuple[int, int] | None:
    if statement.target and statement.word(statement.target[0]) == "only":
        return None
    return statement.target


def _replaces_rows(statement: Statement) -> bool:
    """Whether it is an upsert, or a MERGE that does more than insert."""
    pairs = set(zip(statement.words, statement.words[1:], strict=False))
    if statement.write_verb == "merge":
        return not pairs.isdisjoint({("then", "update"), ("then", "delete")})
    return statement.write_verb == "insert" and not pairs.isdisjoint({("or", "replace"), ("do", "update")})


def file_write_of(statement: Statement, evaluate: Evaluate) -> FileWrite | None:
    """`evaluate` works out the variables and functions in a path."""
    if statement.verb in ("set", "pragma"):
        is_path = statement.setting in _SETTINGS_THAT_WRITE and is_string(statement.tokens[-1])
        return FileWrite("SET", unquote(statement.tokens[-1]), IN_PLACE) if is_path else None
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
    return PARTS if "overwrite_or_ignore" in options or "append" in options else ""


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
    path = os.path.join(working_folder or os.getcwd(), path)
    is_device = path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")
    return "" if is_device else path
