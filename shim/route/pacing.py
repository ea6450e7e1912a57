"""Give the real binary a script one part at a time: to learn when each starts, and to keep copies before it does.

It reads again only when it has run all that it read before. So a part starts when it has left the pipe.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would load `enum`
import _thread
import fcntl
import os
import termios
import time

from shim.route.survey import Contents, is_named
from shim.script.input import decode, descriptor_named
from shim.script.scripts import Script
from shim.script.splitting import split_script
from shim.script.units import Chunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from shim.base.flags import Invocation
    from shim.route.survey import Survey
    from shim.script.units import Unit
    from shim.undo.escort import Escort

SHORTEST_PAUSE, LONGEST_PAUSE = 0.00002, 0.01


class Pacer:
    def __init__(self, survey: Survey, escort: Escort | None) -> None:
        self._survey = survey
        self._escort = escort
        self._allow: Callable[[int], None] | None = None
        self._scripts: list[tuple[int, int, int, bool]] = []  # its source, its pipe, and whether it is escorted
        self._escorted = escort.arriving if escort else []
        self._unpaced = 0
        for descriptor in self._escorted:
            os.dup2(self._add(os.dup(descriptor), None, is_inherited=False, is_escorted=True), descriptor)

    def time(self, invocation: Invocation, allow: Callable[[int], None], *, paces_files: bool) -> list[str]:
        """Put pipes in the place of stdin and the files of -f. `allow` is told how many statements have started."""
        self._allow, self._unpaced = allow, len(self._survey.all.statements)
        arguments, plan = list(invocation.arguments), self._survey.plan
        steps = plan.steps if plan and paces_files else []
        files = [step.content for step in steps if isinstance(step.content, Script)]
        places = [at for flag, at in invocation.values if flag == "f"]
        for script, at in zip(files, places, strict=False):
            if (source := self._open(arguments[at])) is not None:
                arguments[at] = f"/dev/fd/{self._add(source, script)}"
        can_pace_stdin = plan.can_pace_stdin if plan else not os.isatty(0)
        if invocation.reads_stdin and can_pace_stdin and 0 not in self._escorted:
            os.dup2(self._add(os.dup(0), plan.stdin if plan else None, is_inherited=False), 0)
        allow(self._unpaced)
        return arguments

    def start(self, child: int) -> None:
        for script in self._scripts:
            _thread.start_new_thread(self._feed, (child, *script))

    def _open(self, path: str) -> int | None:
        """None for a file that the binary might find changed, or elsewhere, when its turn comes."""
        descriptor = descriptor_named(path)
        if not os.access(path, os.R_OK) or os.path.isdir(path) or descriptor in self._escorted:
            return None
        if not os.path.isfile(path):
            return None if descriptor is None else os.dup(descriptor)
        is_settled = descriptor is not None or (self._survey.is_whole and not self._survey.all.named("cd"))
        return os.open(path, os.O_RDONLY) if is_settled else None

    def _add(self, source: int, script: Script | None, *, is_inherited: bool = True, is_escorted: bool = False) -> int:
        read_end, write_end = os.pipe()
        os.set_inheritable(read_end, is_inherited)
        self._scripts.append((source, read_end, write_end, is_escorted))
        if script and script.units:
            self._unpaced -= len(Contents(script.units).statements)
        return read_end

    def _feed(self, child: int, source: int, read_end: int, write_end: int, is_escorted: bool) -> None:
        pipe, started = _Pipe(read_end, write_end), 0
        try:
            for unit in split_script(pipe.holding(source)):
                if is_escorted and self._escort and not self._escort.let_pass(unit, pipe.wait_until_idle):
                    os.kill(child, _signal.SIGTERM)
                    return  # with the pipe open, or the binary would run the one byte that it has
                pipe.pass_on()
                if self._allow:
                    pipe.wait_until_empty()
                    started = self._statements_in(unit)
                    self._allow(started)
            if self._allow and started:
                self._allow(started + self._unpaced)  # for the arguments that follow this script
        except OSError:
            pass
        os.close(write_end)

    def _statements_in(self, unit: Unit) -> int:
        if isinstance(unit, Chunk):
            return len(unit.spans)
        if not is_named(unit, "read") or not unit.arguments or not os.path.isfile(unit.arguments[0]):
            return 1
        with open(unit.arguments[0], "rb") as file:
            return max(sum(line.count(b";") for line in file), self._unpaced)


class _Pipe:
    """Holds back the lines of a unit until it is passed on. The binary gets the very bytes of the source."""

    def __init__(self, read_end: int, write_end: int) -> None:
        self._read_end = read_end
        self._write_end = write_end
        self._held = bytearray()
        self._is_idle = False

    def holding(self, source: int) -> Iterator[str]:
        with open(source, "rb") as lines:
            for line in lines:
                self._held += line
                yield decode(line).removesuffix("\n")

    def pass_on(self) -> None:
        self._is_idle = False
        while self._held:
            del self._held[: os.write(self._write_end, self._held)]

    def wait_until_idle(self) -> None:
        """Until the binary has run all that came before. It then asks for more, and gets only one byte."""
        if not self._is_idle:
            self.wait_until_empty()
            del self._held[: os.write(self._write_end, self._held[:1])]
            self.wait_until_empty()
            self._is_idle = True

    def wait_until_empty(self) -> None:
        pause = SHORTEST_PAUSE
        while any(fcntl.ioctl(self._read_end, termios.FIONREAD, bytes(4))):
            time.sleep(pause)
            pause = min(pause * 1.5, LONGEST_PAUSE)
