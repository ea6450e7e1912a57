"""What the scripts of a call may do in the real binary. Whatever is out of sight may do anything."""

from __future__ import annotations

import os
import stat

from shim.real.handoff import may_name_a_pipe
from shim.script.units import Chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation
    from shim.script.plan import Plan
    from shim.script.units import DotCommand, Unit
    from shim.sql.statement import Statement

_COMMANDS_WITH_EFFECTS = ("import", "open", "output", "once", "log", "shell", "system")
# Binding these again moves a sequence, fetches a URL, fills a table of rejects, or reads a path that we cannot see.
_BOUND_ONCE = ("nextval", "setval", "://", "rejects", "getvariable", "glob(")


class Contents:
    """Some units of a call."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.commands = [unit for unit in units if not isinstance(unit, Chunk)]

    @property
    def statements(self) -> list[Statement]:
        return [each for unit in self.units if isinstance(unit, Chunk) for each in unit.statements]

    def named(self, *names: str) -> list[DotCommand]:
        return [command for command in self.commands if is_named(command, *names)]

    def has_verb(self, verb: str) -> bool:
        return any(each.verb == verb for each in self.statements)

    def sets(self, setting: str) -> bool:
        return any(each.setting == setting for each in self.statements)

    def resets(self, setting: str) -> bool:
        named = (each for each in self.statements if each.setting == setting)
        return any(each.verb == "reset" or each.words[-1] == "default" for each in named)


class Survey:
    def __init__(self, invocation: Invocation, plan: Plan | None) -> None:
        self.invocation = invocation
        self.plan = plan
        self.is_whole = bool(plan and plan.is_whole)
        self.all = Contents(plan.units if plan else [])
        self.init = Contents((plan.init.units or []) if plan and plan.init else [])

    def has_flag(self, name: str) -> bool:
        return self.invocation.value_of(name) is not None

    @property
    def may_write(self) -> bool:
        return not self.plan or bool(self.all.named(*_COMMANDS_WITH_EFFECTS)) or self.plan.may_write()

    @property
    def may_write_later(self) -> bool:
        """Whether a write may follow a result. One statement alone, the usual call, need not be read for that."""
        is_alone = len(self.all.units) == 1 and ";" not in self.all.units[0].text.rstrip("; \n")
        return not (self.is_whole and is_alone) and self.may_write

    @property
    def may_redirect_results(self) -> bool:
        return not self.is_whole or any(command.arguments for command in self.all.named("output", "once"))

    @property
    def may_run_twice(self) -> bool:
        """Whether it only reads, from arguments alone, and leaves the format to its flags."""
        has_own_input = self.invocation.reads_stdin or bool(self.plan and self.plan.sources)
        return not (self.may_write or has_own_input or self.all.named("mode")) and self.may_be_bound_twice

    @property
    def may_be_bound_twice(self) -> bool:
        """As DuckDB's own agent mode does with every statement."""
        if not self.is_whole or any(may_name_a_pipe(unit.text) for unit in self.all.units):
            return False
        if any(mark in text for text in (each.text.lower() for each in self.all.statements) for mark in _BOUND_ONCE):
            return False
        # A view that is stored in a database may read stdin.
        opens_a_file = self.invocation.database or self.all.named("open") or self.all.has_verb("attach")
        return not opens_a_file or self.invocation.reads_stdin or not _stdin_may_bring_data()


def is_named(command: DotCommand, *names: str) -> bool:
    """An abbreviation counts for every name that it could stand for."""
    return bool(command.name) and any(name.startswith(command.name) for name in names)


def _stdin_may_bring_data() -> bool:
    import select

    if not stat.S_ISFIFO(os.fstat(0).st_mode):
        return False
    poll = select.poll()
    poll.register(0, select.POLLIN)
    return poll.poll(0) != [(0, select.POLLHUP)]
