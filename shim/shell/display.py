"""What flags and dot commands set."""

from __future__ import annotations

from shim.reader.verdict import AGENT
from shim.render.formats import FORMATS, Style
from shim.render.table import Caps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.releases import Release
    from shim.base.settings import Settings
    from shim.reader.verdict import Verdict
    from shim.shell.output import Output

TABLE = "markdown"
DEFAULT_CAPS = {"maxrows": 1000, "maxbytes": 10_000, "maxcellwidth": 500}
NO_CAPS = {"maxrows": -1, "maxbytes": 0, "maxcellwidth": 0}
LONGEST_STRING = (1 << 32) - 1  # that the engine can hold


class Display:
    def __init__(self, settings: Settings, release: Release, *, plain: bool) -> None:
        self.plain = plain  # a format flag is in force, and agent mode is not forced
        chosen = zip(DEFAULT_CAPS, (settings.max_rows, settings.max_bytes, settings.max_cell_width), strict=True)
        self.default_caps = DEFAULT_CAPS | {name: value for name, value in chosen if value is not None}
        self.mode = TABLE
        self.style = Style(release.number)
        self.explicit_caps: dict[str, int] = {}
        self.bail: bool | None = None  # None: as suits the kind of input
        self.echo = False
        self.changes = False
        self.timer_digits: int | None = None
        self.banner = True

    @property
    def is_table(self) -> bool:
        """Whether results are the agent's typed table. Under a format flag, Markdown is the real CLI's."""
        return self.mode == TABLE and not self.plain

    def caps(self, verdict: Verdict, output: Output) -> Caps:
        """Only what a model reads is cut by default. Behind `head` or `tail`, it chooses its own rows."""
        for_model = verdict.reader == AGENT and output.is_stdout
        chosen = dict(self.default_caps if for_model else NO_CAPS)
        if verdict.cuts_cells and output.is_stdout:
            chosen["maxcellwidth"] = self.default_caps["maxcellwidth"]
        chosen |= self.explicit_caps
        rows = chosen["maxrows"] if chosen["maxrows"] >= 0 else None
        width = chosen["maxcellwidth"] if 0 < chosen["maxcellwidth"] <= LONGEST_STRING else 0
        caps = Caps(rows, max(chosen["maxbytes"], 0), width, for_model=for_model)
        # Whoever sets this cap, or raises its default, has decided how much to read.
        if for_model and "maxbytes" not in self.explicit_caps and 0 < caps.size <= DEFAULT_CAPS["maxbytes"]:
            room = verdict.room(0)
            caps.room, caps.room_in_lines = room.size, room.lines
        return caps

    def set_mode(self, name: str) -> None:
        """Unlike the flag, `.mode` also sets the format's separators."""
        self.mode = "list" if name == "tabs" else name
        self.style.column_separator = FORMATS[name].column_separator or self.style.column_separator
        self.style.row_separator = FORMATS[name].row_separator or self.style.row_separator

    def apply_flag(self, name: str, value: str) -> None:
        if name in FORMATS:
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
