"""Piped input in statements that DuckDB itself reads twice: once to learn the columns, and again for the rows."""

from __future__ import annotations

import os
import re
import shutil
import stat
import tempfile
from typing import TYPE_CHECKING

from shim.engine import versions
from shim.failure import invalid_input
from shim.shell.output import io_failure
from shim.shell.pipes import descriptor_named
from shim.sql import RESHAPING_VERBS, Statement, lex, literal, unquote

if TYPE_CHECKING:
    from shim.engine.database import Database
    from shim.engine.reach import Reach

_VARIABLES = "SELECT value FROM system.main.duckdb_variables()"
_DATABASE_FILES = "SELECT 1 FROM system.main.duckdb_databases() WHERE path IS NOT NULL"
_BEFORE_A_PATH = RESHAPING_VERBS | {"from", "join"}
_HIDE_PATH = r"$|read_(csv|json|ndjson|parquet)"  # the other readers have it among their columns
_HINT = "read it once, with CREATE TEMP TABLE t AS FROM read_csv({}), and use t"


class Rereader:
    """Puts a nameless file, with all of a pipe's data, in the pipe's place."""

    def __init__(self, database: Database, *, stdin_is_script: bool) -> None:
        self._database = database
        self._stdin_is_script = stdin_is_script
        self._links: tempfile.TemporaryDirectory[str] | None = None
        self._spent: set[str] = set()  # named pipes whose data a stored definition has used up

    def prepare(self, statement: Statement, reach: Reach) -> Statement:
        """The statement to run. It differs from the user's only in the paths of named pipes."""
        if spent := self._spent.intersection(file.path for file in reach.files):
            raise invalid_input(
                f"the named pipe {min(spent)} was used up when the view or macro was stored",
                hint="CREATE TEMP VIEW and CREATE TEMP MACRO keep its data",
            )
        if not statement.is_bound_twice:
            return statement
        pipes = {path: descriptor_named(path) for path in filter(_is_pipe, self._possible_paths(statement, reach))}
        for descriptor in dict.fromkeys(pipes.values()):
            if descriptor is not None and not (descriptor == 0 and self._stdin_is_script):
                copy = _copy_of(descriptor)
                os.dup2(copy, descriptor)
                os.close(copy)
        named = [path for path, descriptor in pipes.items() if descriptor is None and _is_read_when_bound(path, reach)]
        if not named or self._database.setting("enable_external_access") is False:
            return statement
        if statement.defines and not _is_temporary(statement) and self._database.look_up(_DATABASE_FILES):
            # The file must hold the user's own path.
            self._spent.update(file.path for file in reach.files if file.path in named)
            return statement
        for path in named:
            statement = self._with_copy(statement, reach, path)
        return statement

    def close(self) -> None:
        if self._links:
            self._links.cleanup()

    def _possible_paths(self, statement: Statement, reach: Reach) -> list[str]:
        paths = [file.path for file in reach.files]
        if statement.mentions("/dev") and statement.mentions("stdin"):  # put together, or inside query()
            paths.append("/dev/stdin")
        paths += [unquote(token) for token in statement.tokens if token.startswith("'")]
        if reach.uses_variables:
            paths += [value for (value,) in self._database.look_up(_VARIABLES) or [] if value]
        return list(dict.fromkeys(paths))

    def _with_copy(self, statement: Statement, reach: Reach, path: str) -> Statement:
        readers = {file.function for file in reach.files if file.path == path}
        tokens = enumerate(lex(statement.text))
        places = [
            token for at, token in tokens if unquote(token[0]) == path and _is_source(statement.words, at, readers)
        ]
        if not places or _shows_path(statement, readers):
            if _survives_one_reading(statement):
                return statement
            raise invalid_input(
                f"this statement would read the named pipe {path} twice", hint=_HINT.format(literal(path))
            )
        text, link = statement.text, literal(self._link_to_copy(path))
        for place in reversed(places):
            text = text[: place.start()] + link + text[place.end() :]
        return Statement(text, statement.start)

    def _link_to_copy(self, path: str) -> str:
        """The link has the pipe's name, from which DuckDB takes the format and the table's alias."""
        try:
            self._links = self._links or tempfile.TemporaryDirectory(prefix="duckdb-shim-", ignore_cleanup_errors=True)
            link = os.path.join(tempfile.mkdtemp(dir=self._links.name), os.path.basename(path))
            with open(os.path.expanduser(path), "rb") as pipe:
                os.symlink(f"/dev/fd/{_copy_of(pipe.fileno())}", link)
        except OSError as error:
            raise io_failure(f'cannot read "{path}"', error) from None
        return link


def _copy_of(descriptor: int) -> int:
    try:
        with open(descriptor, "rb", closefd=False) as pipe, tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(pipe, copy)
            copy.seek(0)
            return os.dup(copy.fileno())
    except OSError as error:
        raise io_failure("cannot keep a copy of the piped input", error) from None


def _is_pipe(path: str) -> bool:
    try:
        return stat.S_ISFIFO(os.stat(os.path.expanduser(path)).st_mode)
    except (OSError, ValueError):
        return False


def _is_read_when_bound(path: str, reach: Reach) -> bool:
    reads = [file.options.lower() for file in reach.files if file.path == path]
    return not reads or not all(re.search(r"auto_detect (: )?= (false|0)\b", options) for options in reads)


def _is_source(words: list[str], at: int, readers: set[str]) -> bool:
    """After FROM or the like, or in the first argument of a reader."""
    if "" in readers and words[at - 1] in _BEFORE_A_PATH:
        return True
    first = at
    while words[first - 1] == "," and words[first - 2].startswith("'"):
        first -= 2
    start = first - 1 if words[first - 1] == "[" else at
    return words[start - 1] == "(" and words[start - 2] in readers


def _shows_path(statement: Statement, readers: set[str]) -> bool:
    return statement.mentions("filename") or any(not re.match(_HIDE_PATH, reader) for reader in readers)


def _is_temporary(statement: Statement) -> bool:
    return not {"temp", "temporary"}.isdisjoint(statement.words[1 : statement.words.index(statement.creates)])


def _survives_one_reading(statement: Statement) -> bool:
    is_only_summary = not (statement.defines or statement.verb == "prepare" or statement.mentions("pivot"))
    return is_only_summary and not versions.SUMMARIZE_READS_TWICE
