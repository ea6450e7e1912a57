"""Reads the scripts of a hand-off ahead of the real binary, and finds what they may destroy. It touches nothing."""

from __future__ import annotations

import os

from shim.engine.read_only import is_in_memory
from shim.script.commands import split_options
from shim.script.input import descriptor_named
from shim.script.scripts import split_bytes
from shim.script.units import Chunk
from shim.sql.file_writes import IN_PLACE, REMOVES, FileWrite, file_write_of, located, text_of_expression
from shim.sql.statement import Statement
from shim.sql.tokens import literal, unquote
from shim.undo.cues import may_destroy
from shim.undo.damage import Damage, damage_of, has_destroying_trigger, running_part, secret_lost_by
from shim.undo.keeper import working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.script.units import DotCommand, Unit


class DatabaseRisk:
    def __init__(self, damage: Damage | None, name: str, path: str) -> None:
        self.damage = damage  # None for a script that is out of sight
        self.name = name  # by which the session knows the database
        self.path = path
        self.is_first_step = False  # nothing before it has changed the data or the session
        self.has_plain_names = False  # its names mean what they mean in the file as it is now


class FileRisk:
    def __init__(self, write: FileWrite, path: str, inputs: list[str]) -> None:
        self.write = write
        self.path = path  # absolute; empty if it cannot be worked out, or is not local
        self.inputs = inputs


class Lookout:
    def __init__(self, database: str, *, is_read_only: bool) -> None:
        self.risks: list[DatabaseRisk | FileRisk] = []
        self.databases: dict[str, str] = {}  # the paths of those that may be written to, by their names
        self.added_to: dict[str, str] = {}  # the names of those that may get rows, by their paths
        self.unseen: list[str] = []  # scripts that an earlier step may write
        self.secrets: list[str] = []  # words for each stored secret that is lost
        self.runs_commands = False
        self._folder = working_folder() or "/"
        self._home = ""
        self._main = ""
        self._has_plain_names = self._is_first_step = True
        self._variables: dict[str, str] = {}
        self._prepared: dict[str, Statement] = {}
        self._reading: list[str] = []
        self._open(database, is_read_only=is_read_only)

    def take_risks(self) -> list[DatabaseRisk | FileRisk]:
        """Those found since the last time. What was read until now is taken to run before anything more is read."""
        risks, self.risks, self.runs_commands = self.risks, [], False
        return risks

    def read(self, units: list[Unit]) -> None:
        for unit in units:
            if not may_destroy(unit.text):
                self._is_first_step &= not isinstance(unit, Chunk) or all(each.is_query for each in unit.statements)
            elif isinstance(unit, Chunk):
                for statement in unit.statements:
                    self._read_statement(statement)
            else:
                self._read_command(unit)

    def read_file(self, name: str) -> None:
        path = os.path.join(self._folder, os.path.expanduser(name))
        if path == os.devnull or path in self._reading:
            return
        written = [risk.path for risk in self.risks if isinstance(risk, FileRisk)]
        may_change = self.runs_commands or os.path.realpath(path) in map(os.path.realpath, written) or "" in written
        content = _content_of(path)
        if (may_change and descriptor_named(path) is None) or (content is None and os.path.exists(path)):
            self.unseen.append(path)
            self.assume_the_worst()
        self._reading.append(path)
        self.read(split_bytes(content or b""))
        self._reading.pop()

    def assume_the_worst(self) -> None:
        self.risks += [DatabaseRisk(None, name, path) for name, path in self.databases.items()]

    def _read_command(self, command: DotCommand) -> None:
        options, paths = split_options(command.arguments)
        path = paths[0] if paths else ""
        if "open".startswith(command.name) and len(command.name) > 1:
            if "new" in options and path:
                self._add_file_risk(FileWrite(".open", path, REMOVES))
            self._open(path, is_read_only="readonly" in options)
        elif command.name == "cd":
            self._folder = os.path.join(self._folder, path)
        elif "read".startswith(command.name):
            self.read_file(path)
        elif "shell".startswith(command.name) or "system".startswith(command.name) or path.startswith("|"):
            self.runs_commands = True
        elif path not in ("", "stdout", "stderr", "off"):
            self._add_file_risk(FileWrite(f".{command.name}", path, IN_PLACE))

    def _open(self, name: str, *, is_read_only: bool) -> None:
        self.databases, self._main = {}, _name_of(name)
        if not is_read_only:
            self._attach(self._main, name)

    def _attach(self, alias: str, name: str) -> None:
        path = located(name.removeprefix("duckdb:").removeprefix("sqlite:"), self._folder, self._home)
        if path and not (is_in_memory(name) or is_in_memory(path)):
            self.databases[alias] = os.path.realpath(path)

    def _read_statement(self, typed: Statement) -> None:
        statement = running_part(typed, lambda each: self._prepared.get(each.target_name))
        if write := file_write_of(statement, self._evaluate):
            write.was_prepared = statement is not typed
            self._add_file_risk(write, statement)
        if secret := secret_lost_by(statement):
            self.secrets.append(secret)
        if has_destroying_trigger([statement]):  # which any later INSERT may fire
            self.assume_the_worst()
        if statement.write_verb in ("insert", "merge") or (statement.write_verb == "copy" and not write):
            self.added_to |= {path: name for name, path in self.databases.items()}
        if damage := damage_of(statement):
            for name in self._databases_hit_by(damage):
                risk = DatabaseRisk(damage, name, self.databases[name])
                risk.is_first_step, risk.has_plain_names = self._is_first_step, self._has_plain_names
                self.risks.append(risk)
        self._follow(statement)

    def _databases_hit_by(self, damage: Damage) -> list[str]:
        qualifier = damage.name[0] if len(damage.name) > 1 else self._main
        is_known = qualifier == self._main or qualifier in self.databases
        if not (damage.name and is_known and self._has_plain_names):
            return list(self.databases)
        return [qualifier] if qualifier in self.databases else []

    def _add_file_risk(self, write: FileWrite, statement: Statement | None = None) -> None:
        path = located(write.path, self._folder, self._home) if write.path else ""
        strings = [unquote(token) for token in statement.tokens if token[0] == "'"] if statement else []
        if write.path in strings:
            strings.remove(write.path)
        self.risks.append(FileRisk(write, path, [located(each, self._folder) for each in strings if "\0" not in each]))

    def _follow(self, statement: Statement) -> None:
        verb, words = statement.verb, statement.words
        if verb == "attach":
            self._follow_attach(statement)
        elif verb == "prepare" and statement.body:
            self._prepared[statement.target_name] = statement.body
        elif statement.setting in ("variable", "home_directory"):
            at = 2 if statement.setting == "variable" else 1
            expression = statement.text_of(at + 2, len(words) - 1) if statement.word(at + 2) else "NULL"
            self._variables[unquote(statement.word(at) or " ")] = text_of_expression(expression, self._evaluate)
            self._home = self._variables.get("home_directory", "")
        if verb == "use" or statement.setting in ("schema", "search_path") or statement.has("rename"):
            self._has_plain_names = False
        self._is_first_step &= statement.is_query or verb in ("attach", "begin")

    def _follow_attach(self, statement: Statement) -> None:
        words = statement.words
        first = 1
        while statement.word(first) in ("or", "replace", "database", "if", "not", "exists"):
            first += 1
        if not statement.word(first):
            return
        outside = (at for at in range(first + 1, len(words)) if not statement.depths[at])
        end = next((at for at in outside if words[at] == "as" or (words[at] == "(" and _ends_value(words, at))), None)
        name = text_of_expression(statement.text_of(first, (end or len(words)) - 1), self._evaluate)
        options = words[end:] if end else []
        if {"read_only", "readonly"} & set(options) and "false" not in options:
            return
        if not name:
            self.risks.append(FileRisk(FileWrite("ATTACH", "", IN_PLACE), "", []))
        self._attach(unquote(options[1]) if options[:1] == ["as"] and options[1:] else _name_of(name), name)

    def _evaluate(self, constant: str) -> list[str]:
        """Only strings, and variables that the script has set to one, joined by `||`."""
        expression, changes = Statement(constant), []
        for at, word in enumerate(expression.words):
            if word in ("getvariable", "$"):
                name_at, last = (at + 1, at + 1) if word == "$" else (at + 2, at + 3)
                value = self._variables.get(unquote(expression.word(name_at) or " "))
                if not value or not expression.word(last):
                    return []
                changes.append((at, last, literal(value)))
        text = text_of_expression(expression.text_with(changes), lambda rest: [])
        return [text] if text else []


def _ends_value(words: list[str], bracket: int) -> bool:
    """Whether a bracket opens the options of an ATTACH, and not the arguments of a function."""
    return words[bracket - 1][-1] in "')"


def _name_of(path: str) -> str:
    return os.path.basename(path).lstrip(".").partition(".")[0].lower()


def _content_of(path: str) -> bytes | None:
    """None unless it is a regular file that can be read. An inherited descriptor keeps its position."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    if (descriptor := descriptor_named(path)) is not None:
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0)
    with open(path, "rb") as file:
        return file.read()
