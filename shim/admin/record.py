"""An installation's record of what it changed."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from shim.admin.launchers import is_launcher
from shim.admin.layout import Layout
from shim.admin.profiles import profiles_to_edit
from shim.real.find import Recorded

FORMAT = 1


class AdminError(Exception):
    """Its text is for the user."""


@dataclass
class Record:
    real: str = ""
    real_version: str = ""
    real_stamp: str = ""
    passed_over: list[str] = field(default_factory=list)  # binaries that were on PATH, and were not chosen
    moved: dict[str, str] = field(default_factory=dict)  # a path that we took -> where its file is now
    profiles: list[str] = field(default_factory=list)  # files that hold our block
    created: list[str] = field(default_factory=list)  # profiles, folders and settings files that we made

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
        asides = {str(path): layout.moved_aside(path) for path in (layout.shim, layout.admin, layout.manual)}
        moved = {path: found[-1] for path, found in asides.items() if found}
        real = moved.get(str(layout.shim)) or str(next(layout.home.glob("env-*/cli/duckdb"), ""))
        return Record(real=real, moved=moved, profiles=list(map(str, profiles_to_edit(layout))))

    def as_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2).encode() + b"\n"

    def for_launcher(self, build: str = "") -> Recorded:
        return Recorded(self.real, self.real_stamp, self.real_version, tuple(self.passed_over), build)
