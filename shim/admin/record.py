"""Where an installation keeps its files, and its record of what it changed."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from shim.admin.launchers import is_launcher
from shim.real.find import Recorded

FORMAT = 1
MOST_ASIDE = 1000


class AdminError(Exception):
    """Its text is for the user."""


def default_prefix() -> str:
    return "/usr/local" if os.geteuid() == 0 else "~/.local"


class Layout:
    def __init__(self, prefix: str) -> None:
        self.prefix = Path(os.path.realpath(os.path.expanduser(prefix)))
        self.bin = self.prefix / "bin"
        self.shim = self.bin / "duckdb"
        self.admin = self.bin / "duckdb-shim"
        self.manual = self.prefix / "share" / "man" / "man1" / "duckdb-shim.1"
        self.home = self.prefix / "lib" / "duckdb-shim"
        self.record = self.home / "record.json"

    @property
    def environments(self) -> list[Path]:
        return list(self.home.glob("env-????????"))  # as mkdtemp names them

    @staticmethod
    def places_aside(path: Path) -> list[str]:
        """In the same folder, so that a relative link, or a script that looks beside itself, still works."""
        return [f"{path}.real", *(f"{path}.real-{number}" for number in range(2, MOST_ASIDE))]

    def moved_aside(self, path: Path) -> list[str]:
        """The newest last."""
        return list(filter(os.path.lexists, self.places_aside(path)))


@dataclass
class Record:
    real: str = ""
    real_version: str = ""
    real_stamp: str = ""
    passed_over: list[str] = field(default_factory=list)  # binaries that were on PATH, and were not chosen
    moved: dict[str, str] = field(default_factory=dict)  # a path that we took -> where its file is now
    profiles: list[str] = field(default_factory=list)  # files that hold our block
    created: list[str] = field(default_factory=list)  # profiles and folders that did not exist before

    @staticmethod
    def load(layout: Layout) -> Record | None:
        if not layout.record.exists():
            return Record._from_what_is_there(layout) if is_launcher(layout.admin) else None
        try:
            fields = json.loads(layout.record.read_bytes())
            if fields.pop("format") > FORMAT:
                raise AdminError(f"{layout.record} was written by a newer duckdb-shim; use that version")
            return Record(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise AdminError(f"{layout.record} is damaged ({error}); delete it, and try again") from None

    @staticmethod
    def _from_what_is_there(layout: Layout) -> Record:
        """For an installation whose record has been deleted."""
        from shim.admin.profiles import profiles_to_edit

        asides = {str(path): layout.moved_aside(path) for path in (layout.shim, layout.admin, layout.manual)}
        moved = {path: found[-1] for path, found in asides.items() if found}
        real = moved.get(str(layout.shim)) or str(next(layout.home.glob("env-*/cli/duckdb"), ""))
        return Record(real=real, moved=moved, profiles=list(map(str, profiles_to_edit(layout))))

    def as_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2).encode() + b"\n"

    def for_launcher(self) -> Recorded:
        return Recorded(self.real, self.real_stamp, self.real_version, tuple(self.passed_over))
