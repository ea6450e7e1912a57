"""Piped input in statements that DuckDB itself reads twice: once to learn the columns, and again for the rows."""

from __future__ import annotations

import os
import re
import shutil
import stat
import sys
import tempfile
from typing import TYPE_CHECKING

from shim.base.failure import invalid_input, io_failure
from shim.script.input import descriptor_named
from shim.sql.statement import RESHAPING_VERBS, Statement
from shim.sql.tokens import literal, unquote

if TYPE_CHECKING:
    from shim.engine.catalog import Catalog
    from shim.engine.database import Database
    from shim.engine.facts import Facts

_VARIABLES = "SELECT value FROM system.main.duckdb_variables()"
_DATABASE_FILES = "SELECT 1 FROM system.main.duckdb_databases() WHERE path IS NOT NULL"
_BEFORE_A_PATH = RESHAPING_VERBS | {"from", "join"}
_HIDE_PATH = r"$|read_(csv|json|ndjson|parquet)"  # the other readers have it among their columns
_HINT = "read it once, with CREATE TEMP TABLE t AS FROM read_csv({}), and use t"


class Rereader:
    """Puts a nameless file, with all of a pipe's data, in the pipe's place."""

    def __init__(self, database: Database, catalog: Catalog, stdin_is_script: bool) -> None:
        self._catalog = catalog
        self._database = database
        self._stdin_is_script = stdin_is_script
        self._links: tempfile.TemporaryDirectory[str] | None = None
        self._spent: set[str] = set()  # named pipes whose data a stored definition has used up

    def prepare(self, statement: Statement, facts: Facts, *, for_names: bool) -> Statement:
        """The statement to run. It differs from the user's only in the paths of named pipes."""
        if spent := self._spent.intersection(file.path for file in facts.files):
            raise invalid_input(
                f"the named pipe {min(spent)} was used up when the view or macro was stored",
                hint="CREATE TEMP VIEW and CREATE TEMP MACRO keep its data",
            )
        if not (facts.is_bound_twice or for_names):
            return statement
        pipes = {path: descriptor_named(path) for path in filter(_is_pipe, self._possible_paths(statement, facts))}
        for path, descriptor in pipes.items():
            if descriptor is not None and _is_pipe(path) and not (descriptor == 0 and self._stdin_is_script):
                copy = _copy_of(descriptor)
                os.dup2(copy, descriptor)
                os.close(copy)
                if for_names and sys.platform == "linux":  # elsewhere, each reading would move the same position
                    self._catalog.own_copies[path] = os.fstat(descriptor).st_size
        named = [path for path, descriptor in pipes.items() if descriptor is None and _is_read_when_bound(path, facts)]
        if not named or self._database.setting("enable_external_access") is False:
            return statement
        if statement.defines and not statement.creates_temporary and self._database.look_up(_DATABASE_FILES):
            # The file must hold the user's own path.
            self._spent.update(file.path for file in facts.files if file.path in named)
            return statement
        for path in named:
            statement = self._with_copy(statement, facts, path)
        return statement

    def close(self) -> None:
        if self._links:
            self._links.cleanup()

    def _possible_paths(self, statement: Statement, facts: Facts) -> list[str]:
        paths = [file.path for file in facts.files]
        if "/dev" in statement.text and "stdin" in statement.text:  # put together, or inside query()
            paths.append("/dev/stdin")
        paths += [unquote(token) for token in statement.tokens if token.startswith("'")]
        if "getvariable" in facts.calls or facts.has("$"):
            paths += [value for (value,) in self._database.look_up(_VARIABLES) or [] if value]
        return list(dict.fromkeys(paths))

    def _with_copy(self, statement: Statement, facts: Facts, path: str) -> Statement:
        readers = {file.function for file in facts.files if file.path == path}
        named = (at for at, token in enumerate(statement.tokens) if unquote(token) == path)
        places = [at for at in named if _is_source(statement.words, at, readers)]
        if not places or _shows_path(statement, readers):
            if not facts.is_bound_twice:
                return statement
            raise invalid_input(
                f"this statement would read the named pipe {path} twice", hint=_HINT.format(literal(path))
            )
        link = literal(self._link_to_copy(path))
        return Statement(statement.text_with([(at, at, link) for at in places]), statement.start)

    def _link_to_copy(self, path: str) -> str:
        """The link has the pipe's name, from which DuckDB takes the format and the table's alias."""
        try:
            self._links = self._links or tempfile.TemporaryDirectory(prefix="duckdb-shim-", ignore_cleanup_errors=True)
            link = os.path.join(tempfile.mkdtemp(dir=self._links.name), os.path.basename(path))
            with open(os.path.expanduser(path), "rb") as pipe:
                os.symlink(f"/dev/fd/{_copy_of(pipe.fileno())}", link)
        except OSError as error:
            raise io_failure(f'cannot read "{path}"', error) from None
        self._catalog.own_copies[link] = os.path.getsize(link)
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


def _is_read_when_bound(path: str, facts: Facts) -> bool:
    reads = [file.options.lower() for file in facts.files if file.path == path]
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
    return "filename" in map(unquote, statement.words) or any(not re.match(_HIDE_PATH, reader) for reader in readers)
