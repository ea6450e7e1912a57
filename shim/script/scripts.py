"""A script: a file, or what arrives on a descriptor."""

from __future__ import annotations

import os
from itertools import pairwise

from shim.script.input import ScriptInput, decode
from shim.script.units import Chunk, DotCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from shim.script.units import Unit


class Script:
    """Stdin has no name."""

    def __init__(self, name: str, source: ScriptInput | None = None, *, is_nested: bool = False) -> None:
        self.name = name
        self.is_nested = is_nested  # `.read` runs it
        self.source = source
        self.units: list[Unit] | None = None  # all of it, where that has been seen
        self._data = b""

    @property
    def is_open(self) -> bool:
        """Whether its end is out of sight, and so may never come."""
        return self.source is not None and not self.source.finished

    def load(self, path: str = "") -> list[Unit]:
        """Read a regular file, or take all that the source has. An earlier step may have rewritten a file."""
        if self.source:
            data = self.source.unused
        else:
            with open(path or self.name, "rb") as file:
                data = file.read()
        if self.units is None or data != self._data:
            self._data, self.units = data, split_bytes(data)
        return self.units

    def read(self, before_waiting: Callable[[], None]) -> Iterator[Unit]:
        """Raises OSError for a file that cannot be opened."""
        if self.source and self.units is not None:
            self.source.forget()
            return iter(self.units)
        if not self.source and os.path.isfile(self.name):
            return iter(self.load())
        from shim.script.splitting import split_script

        self.source, self.units = self.source or ScriptInput(os.open(self.name, os.O_RDONLY)), None
        return split_script(self.source.lines(before_waiting))


def split_command(text: str) -> Unit:
    """An argument of -c is one dot command or SQL, never both."""

    def spans() -> list[tuple[int, int]]:
        from shim.script.splitting import spans_in

        return spans_in(text)

    return DotCommand(text) if text.startswith(".") else Chunk(text, spans)


def split_bytes(data: bytes) -> list[Unit]:
    from shim.script.splitting import split_script

    return linked(split_script(decode(data).removesuffix("\n").split("\n"))) if data else []


def linked(units: Iterable[Unit]) -> list[Unit]:
    """Tell each chunk of the one right after it, but for blank lines and comments."""
    found = list(units)
    for unit, following in pairwise(each for each in found if isinstance(each, DotCommand) or not each.is_blank):
        if isinstance(unit, Chunk) and isinstance(following, Chunk):
            unit.following = following
    return found
