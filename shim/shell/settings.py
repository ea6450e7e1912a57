"""What flags and dot commands set."""

from __future__ import annotations

from shim.engine.versions import HAS_SQLITE_FORMATS
from shim.render.formats import Style
from shim.render.table import Caps

TABLE = "markdown"
DEFAULT_CAPS = {"maxrows": 1000, "maxbytes": 10_000, "maxcellwidth": 500}
NO_CAPS = {"maxrows": -1, "maxbytes": 0, "maxcellwidth": 0}


class Settings:
    def __init__(self) -> None:
        self.mode = TABLE
        self.style = Style(like_sqlite=HAS_SQLITE_FORMATS)
        self.explicit_caps: dict[str, int] = {}
        self.bail: bool | None = None  # None: as suits the kind of input
        self.echo = False
        self.changes = False
        self.timer_digits: int | None = None
        self.banner = True

    def caps(self, *, for_model: bool) -> Caps:
        """Only what a model reads is cut by default."""
        caps = (DEFAULT_CAPS if for_model else NO_CAPS) | self.explicit_caps
        rows = caps["maxrows"] if caps["maxrows"] >= 0 else None
        return Caps(rows, max(caps["maxbytes"], 0), max(caps["maxcellwidth"], 0), bounded=for_model)

    def apply_flag(self, name: str, value: str) -> None:
        if name in ("csv", "json", "jsonlines", "line", "list", TABLE):
            self.mode = name
        if name in ("csv", "separator"):
            self.style.column_separator = "," if name == "csv" else value
        elif name == "newline":
            self.style.row_separator = value
        elif name == "nullvalue":
            self.style.null_text = value
        elif name in ("header", "noheader"):
            self.style.headers = name == "header"
        elif name == "bail":
            self.bail = True
        elif name == "echo":
            self.echo = True
