"""The ways in which running a script ends early."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from shim.script.needs import Need
    from shim.script.scripts import Script
    from shim.script.units import Unit


class Stop(Exception):
    """Nothing more of this call runs. A status is that of `.exit N`."""

    def __init__(self, status: int = 0) -> None:
        self.status = status


class Quit(Exception):
    """Nothing more of this script runs."""


class NotAfterAnError(Exception):
    """Something that is more than a plain query is next."""

    def __init__(self, text: str, line: int, rest_of_unit: int) -> None:
        self.text = text
        self.line = line
        self.rest_of_unit = rest_of_unit


class NotOurs(Exception):
    """A dot command has found, before doing anything, that it needs the real binary."""

    def __init__(self, need: Need) -> None:
        self.need = need


class HandOver(Exception):
    """A unit that was out of sight when the call began needs the real binary, which is to run all from there on."""

    def __init__(self, need: Need, unit: Unit) -> None:
        self.need = need
        self.unit = unit
        self.rests: list[tuple[Script, str]] = []  # each script, innermost first, with the text that was seen of it

    def add_rest(self, script: Script, units: Iterator[Unit]) -> None:
        seen = ([] if self.rests else [self.unit]) + ([] if script.units is None else list(units))
        self.rests.append((script, "".join(unit.text + "\n" for unit in seen)))
