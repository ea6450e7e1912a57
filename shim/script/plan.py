"""Look through every script of a call before any of it runs, so that a hand-off can take the call whole."""

from __future__ import annotations

import os
import stat
import time

from shim.base.releases import Release
from shim.reader.switches import forced_mode
from shim.script.input import ScriptInput, descriptor_named, may_name_stdin
from shim.script.scripts import Script, linked, split_bytes, split_command
from shim.script.units import Chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation
    from shim.script.units import DotCommand, Unit
    from shim.sql.statement import Statement

# Of a script whose end is out of sight, this much is looked through.
OPEN_SCRIPT_BYTES = 1 << 20
HOLD_SECONDS = 1.5
LONG_SCRIPT = 1000  # statements


class Step:
    """A flag, in its turn. Positional SQL has no flag."""

    def __init__(self, flag: str, value: str, content: Unit | Script | None = None) -> None:
        self.flag = flag
        self.value = value
        self.content = content


class Plan:
    """All that a call will do, in order."""

    def __init__(self, invocation: Invocation, environment: dict[str, str], release: Release) -> None:
        self.invocation = invocation
        self.environment = environment
        self.release = release
        # A format flag asks for the real CLI's stdout and errors, unless agent mode is forced too.
        self.plain = bool(invocation.format_flag) and not forced_mode(invocation, environment)
        self.creates_database = not os.path.lexists(invocation.database or ".")
        self.init: Script | None = None
        self.steps: list[Step] = []
        self.stdin: Script | None = None
        self.units: list[Unit] = []  # every one in sight, those of files that `.read` names too
        self.is_whole = True  # nothing is out of sight
        self.course: list[Unit | tuple[str, str]] = []  # those units, and the flags between them
        self.sources: list[ScriptInput] = []

    @property
    def statements(self) -> list[Statement]:
        return [each for unit in self.units if isinstance(unit, Chunk) for each in unit.statements]

    def may_write(self, *, reads_all: bool = True) -> bool:
        """As far as its text shows. Unless it `reads_all`, a long script may: its tokens would fill memory."""
        from shim.sql.effects import WRITES, effect_of

        if not self.is_whole or (not reads_all and len(self.statements) > LONG_SCRIPT):
            return True
        return any(effect_of(each) == WRITES for each in self.statements)

    @property
    def can_pace_stdin(self) -> bool:
        """Whether the script on stdin can be passed on in parts: no statement reads stdin as data."""
        return not os.isatty(0) and not any(may_name_stdin(unit.text) for unit in self.units)

    def put_back(self) -> None:
        """Leave the descriptors of the scripts that have not begun to run as they were."""
        for source in self.sources:
            source.put_back()


def make_plan(invocation: Invocation, environment: dict[str, str], version: str, *, read_stdin: bool) -> Plan:
    """Needs no engine. If it raises, every descriptor is as it was."""
    plan = Plan(invocation, environment, Release(version))
    try:
        _Planner(plan).look_through_call(read_stdin)
    except Exception:
        plan.put_back()
        raise
    return plan


class _Planner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._folder = ""  # where .cd will have taken us
        self._files_seen: set[str] = set()
        self._may_have_written_files = False  # and so the script that is read next
        self._chunks_since_file: list[Chunk] = []

    def look_through_call(self, read_stdin: bool) -> None:
        plan, invocation = self.plan, self.plan.invocation
        if init := self._init_file():
            plan.init = self._script(init)
        for flag, value in [*invocation.flags, *(("", text) for text in invocation.positional_sql)]:
            plan.steps.append(self._step(flag, value))
        linked(step.content for step in plan.steps if step.content and not isinstance(step.content, Script))
        if invocation.reads_stdin and read_stdin:
            plan.stdin = self._stdin()
        plan.is_whole = plan.is_whole and (read_stdin or not invocation.reads_stdin)

    def _init_file(self) -> str:
        named = self.plan.invocation.value_of("init")
        if self.plan.invocation.value_of("no-init") is not None:
            return ""
        if named or (named == "" and self.plan.release.line < (1, 5)):
            return named
        default = os.path.expanduser("~/.duckdbrc")
        return default if os.path.exists(default) else ""

    def _step(self, flag: str, value: str) -> Step:
        if flag in ("", "c", "s", "cmd"):
            unit = split_command(value)
            self._look_through([unit])
            return Step(flag, value, unit)
        self.plan.course.append((flag, value))
        return Step(flag, value, self._script(value) if flag == "f" else None)

    def _script(self, path: str) -> Script:
        descriptor = descriptor_named(path)
        if descriptor is not None and os.path.exists(path) and not os.path.isfile(path):
            return self._arriving_script(path, descriptor, wait_for_a_line=True)
        return self._look_through_file(path)

    def _stdin(self) -> Script:
        chunks = [unit for unit in self.plan.units if isinstance(unit, Chunk)]
        # An earlier statement may read stdin as data, also through a view, so it must find all of it there.
        if any(may_name_stdin(chunk.text) for chunk in chunks):
            self.plan.is_whole = False
            return Script("", ScriptInput(0))
        script = self._arriving_script("", 0, wait_for_a_line=not chunks)
        if chunks and stat.S_ISFIFO(os.fstat(0).st_mode):
            self.plan.sources[-1].put_back()
            script.units = None
        return script

    def _arriving_script(self, name: str, descriptor: int, *, wait_for_a_line: bool) -> Script:
        source = ScriptInput(descriptor)
        self.plan.sources.append(source)
        source.look_ahead(wait_for_a_line=wait_for_a_line)
        _wait_while_nothing_is_asked(source)
        script = Script(name, source)
        if source.finished:
            self._look_through(script.load())
        else:
            self.plan.is_whole = False
            self._look_through(_units_so_far(source))
        return script

    def _look_through_file(self, name: str) -> Script:
        verbs = {statement.verb for chunk in self._chunks_since_file for statement in chunk.statements}
        self._chunks_since_file.clear()
        self._may_have_written_files = self._may_have_written_files or not verbs.isdisjoint(("copy", "export"))
        script = Script(name)
        path = os.path.realpath(os.path.join(self._folder, name))
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
        if path != os.devnull and (self._may_have_written_files or not is_readable):
            self.plan.is_whole = False
        if is_readable and path not in self._files_seen:
            self._files_seen.add(path)
            self._look_through(script.load(path))
        return script

    def _look_through(self, units: list[Unit]) -> None:
        for unit in units:
            self.plan.units.append(unit)
            self.plan.course.append(unit)
            if isinstance(unit, Chunk):
                self._chunks_since_file.append(unit)
            else:
                self._follow_command(unit)

    def _follow_command(self, command: DotCommand) -> None:
        from shim.script.commands import full_name

        name = full_name(command) if command.arguments else ""
        if name in ("once", "output", "shell", "system"):
            self._may_have_written_files = True
        elif name == "import" and self.plan.release.line < (1, 5):
            self.plan.is_whole = False  # only the file, as it will then be, tells whether the real CLI must read it
        elif name == "cd":
            self._folder = os.path.join(self._folder, command.arguments[0])
        elif name == "read" and self.plan.invocation.value_of("safe") is None:
            self._look_through_file(command.arguments[0])


def _units_so_far(source: ScriptInput) -> list[Unit]:
    return split_bytes(source.unused[:OPEN_SCRIPT_BYTES].rpartition(b"\n")[0])


def _wait_while_nothing_is_asked(source: ScriptInput) -> None:
    """Nobody waits for the result of a write, so it is held back a little: the script's end may be on its way."""
    deadline = time.monotonic() + HOLD_SECONDS
    while not source.finished and 0 < len(source.unused) < OPEN_SCRIPT_BYTES and time.monotonic() < deadline:
        if any(map(_asks_for_output, _units_so_far(source))):
            return
        source.look_ahead(wait_for_a_line=False, patience=deadline - time.monotonic())


def _asks_for_output(unit: Unit) -> bool:
    if not isinstance(unit, Chunk):
        return unit.name not in ("bail", "mode", "headers", "import")
    printing = ("explain", "pragma", "execute", "copy")
    return any(each.is_query or each.verb in printing or each.has("returning") for each in unit.statements)
