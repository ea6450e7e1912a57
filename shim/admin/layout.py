"""Where an installation keeps its files."""

from __future__ import annotations

import os
from pathlib import Path

MOST_ASIDE = 1000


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
        self.settings_copy = self.home / "settings.toml"  # of what --settings put in place, to notice later edits
        # If so, the settings and the profile go to /etc.
        self.is_for_everyone = os.geteuid() == 0 and self.prefix.parts[1:2] in (("usr",), ("opt",))

    @property
    def environments(self) -> list[Path]:
        return list(self.home.glob("env-????????"))  # as mkdtemp names them

    @staticmethod
    def places_aside(path: Path) -> list[str]:
        """In the same folder, so that a relative link, or a script that looks beside itself, still works."""
        return [f"{path}.real", *(f"{path}.real-{number}" for number in range(2, MOST_ASIDE))]

    def free_place_aside(self, path: Path) -> str:
        return next(name for name in self.places_aside(path) if not os.path.lexists(name))

    def moved_aside(self, path: Path) -> list[str]:
        """The newest last."""
        return list(filter(os.path.lexists, self.places_aside(path)))
