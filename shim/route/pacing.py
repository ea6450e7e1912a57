"""Learn when the real binary starts each part of a script, by giving it the parts one at a time.

It reads again only when it has run all that it read before. So a part starts when it has left the pipe.
"""

from __future__ import annotations

import _thread
import fcntl
import os
import termios
import time

from shim.route.survey import Contents, is_named
from shim.script.input import decode, descriptor_named, may_name_stdin
from shim.script.scripts import Script
from shim.script.splitting import split_script
from shim.script.units import Chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.base.flags import Invocation
    from shim.route.survey import Survey
    from shim.script.units import Unit

SHORTEST_PAUSE, LONGEST_PAUSE = 0.00002, 0.01


class Pacer:
    def __init__(self, survey: Survey, allow: Callable[[int], None], *, paces_files: bool) -> None:
        """`allow` is told how many statements have just been started."""
        self._survey = survey
        self._allow = allow
        self._paces_files = paces_files
        self._scripts: list[tuple[int, int, int]] = []  # its source, and the two ends of its pipe
        self._unpaced = len(survey.all.statements)

    def connect(self, invocation: Invocation) -> list[str]:
        """Put pipes in the place of stdin and the files of -f."""
        arguments, plan = list(invocation.arguments), self._survey.plan
        steps = plan.steps if plan and self._paces_files else []
        files = [step.content for step in steps if isinstance(step.content, Script)]
        places = [at for flag, at in invocation.values if flag == "f"]
        for script, at in zip(files, places, strict=False):
            if (source := self._open(arguments[at])) is not None:
                arguments[at] = f"/dev/fd/{self._add(source, script)}"
        is_data = any(may_name_stdin(unit.text) for unit in self._survey.all.units)
        if invocation.reads_stdin and not os.isatty(0) and not is_data:
            os.dup2(self._add(os.dup(0), plan.stdin if plan else None, is_inherited=False), 0)
        self._allow(self._unpaced)
        return arguments

    def start(self) -> None:
        for script in self._scripts:
            _thread.start_new_thread(self._feed, script)

    def _open(self, path: str) -> int | None:
        """None for a file that the binary might find changed, or elsewhere, when its turn comes."""
        descriptor = descriptor_named(path)
        if not os.access(path, os.R_OK) or os.path.isdir(path):
            return None
        if not os.path.isfile(path):
            return None if descriptor is None else os.dup(descriptor)
        is_settled = descriptor is not None or (self._survey.is_whole and not self._survey.all.named("cd"))
        return os.open(path, os.O_RDONLY) if is_settled else None

    def _add(self, source: int, script: Script | None, *, is_inherited: bool = True) -> int:
        read_end, write_end = os.pipe()
        os.set_inheritable(read_end, is_inherited)
        self._scripts.append((source, read_end, write_end))
        if script and script.units:
            self._unpaced -= len(Contents(script.units).statements)
        return read_end

    def _feed(self, source: int, read_end: int, write_end: int) -> None:
        started = 0
        try:
            for unit in split_script(_passing_on(source, write_end)):
                _wait_until_empty(read_end)
                started = self._statements_in(unit)
                self._allow(started)
            if started:
                self._allow(started + self._unpaced)  # for the arguments that follow this script
        except OSError:
            pass
        finally:
            os.close(write_end)

    def _statements_in(self, unit: Unit) -> int:
        if isinstance(unit, Chunk):
            return len(unit.spans)
        if not is_named(unit, "read") or not unit.arguments or not os.path.isfile(unit.arguments[0]):
            return 1
        with open(unit.arguments[0], "rb") as file:
            return max(sum(line.count(b";") for line in file), self._unpaced)


def _passing_on(source: int, sink: int) -> Iterator[str]:
    """Each line goes on before it is looked at, so that the binary decides for itself where a statement ends."""
    with open(source, "rb") as lines, open(sink, "wb", closefd=False) as output:
        for line in lines:
            output.write(line)
            output.flush()
            yield decode(line).removesuffix("\n")


def _wait_until_empty(pipe: int) -> None:
    pause = SHORTEST_PAUSE
    while any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))):
        time.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE)
