"""The table of DuckDB's command-line flags, and what a command line asks for."""

from __future__ import annotations

# What a flag is to us.
SWITCH = "switch"  # turns agent mode on or off
FORMAT = "format"  # asks for an output format, so it turns detection off
OPEN = "open"  # takes effect before the database opens
STEP = "step"  # takes effect in argument order
REAL = "real"  # only the real binary can do it


class Flag:
    """One flag: its kind, and whether a value follows. `releases.py` says which releases lack it."""

    __slots__ = ("ends_input", "in_process", "kind", "takes_value")

    def __init__(
        self, kind: str, *, takes_value: bool = False, ends_input: bool = False, in_process: bool = True
    ) -> None:
        self.kind = kind
        self.takes_value = takes_value
        self.ends_input = ends_input  # no script is read from stdin
        self.in_process = in_process and kind != REAL


FLAGS = {
    "agent": Flag(SWITCH),
    "no-agent": Flag(SWITCH),
    "csv": Flag(FORMAT),
    "json": Flag(FORMAT),
    "jsonlines": Flag(FORMAT),
    "line": Flag(FORMAT),
    "list": Flag(FORMAT),
    "markdown": Flag(FORMAT),
    "noheader": Flag(FORMAT),
    "newline": Flag(FORMAT, takes_value=True),
    "separator": Flag(FORMAT, takes_value=True),
    "ascii": Flag(FORMAT, in_process=False),
    "box": Flag(FORMAT, in_process=False),
    "column": Flag(FORMAT, in_process=False),
    "html": Flag(FORMAT, in_process=False),
    "quote": Flag(FORMAT, in_process=False),
    "table": Flag(FORMAT, in_process=False),
    "batch": Flag(OPEN),
    "dark-mode": Flag(OPEN),
    "light-mode": Flag(OPEN),
    "init": Flag(OPEN, takes_value=True),
    "no-init": Flag(OPEN),
    "readonly": Flag(OPEN),
    "safe": Flag(OPEN),
    "storage-version": Flag(OPEN, takes_value=True),
    "unredacted": Flag(OPEN),
    "unsigned": Flag(OPEN),
    "no-stdin": Flag(OPEN, ends_input=True),
    "bail": Flag(STEP),
    "echo": Flag(STEP),
    "header": Flag(STEP),
    "nullvalue": Flag(STEP, takes_value=True),
    "cmd": Flag(STEP, takes_value=True),
    "c": Flag(STEP, takes_value=True, ends_input=True),
    "s": Flag(STEP, takes_value=True, ends_input=True),
    "f": Flag(STEP, takes_value=True, ends_input=True),
    "h": Flag(REAL, ends_input=True),
    "help": Flag(REAL, ends_input=True),
    "version": Flag(REAL, ends_input=True),
    "interactive": Flag(REAL),
    "ui": Flag(REAL),
    "connect": Flag(REAL),
    "serve": Flag(REAL),
    "format": Flag(REAL, ends_input=True),
    "format-file": Flag(REAL, takes_value=True, ends_input=True),
    "manual": Flag(REAL, takes_value=True, ends_input=True),
}
_NOT_MODES = ("noheader", "separator", "newline")


class Invocation:
    """A command line (without the program's name), read as the real CLI reads it."""

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.database: str | None = None
        self.positional_sql: list[str] = []
        self.flags: list[tuple[str, str]] = []  # name and value, in order
        self.forced: bool | None = None  # the last of -agent and -no-agent
        self.switch_positions: list[int] = []  # where those two stand in `arguments`
        self.format_flag: str | None = None  # the first flag that asks for a format, as typed
        self.real_only_flag: str | None = None  # the first flag that is not ours to run
        self.reads_stdin = True  # no SQL was given, so the script is on stdin
        self.has_unknown_flag = False  # or one that lacks its value
        self.values: list[tuple[str, int]] = []  # each flag's name (none for positional SQL), and where its value is

        remaining = enumerate(arguments)
        for position, argument in remaining:
            if not argument.startswith("-"):
                self._add_positional(argument, position)
                continue
            name = argument[1:].removeprefix("-").replace("_", "-")
            flag = FLAGS.get(name)
            value = next(remaining, (0, None))[1] if flag and flag.takes_value else ""
            if flag is None or value is None:
                self.has_unknown_flag = True
                continue
            if not flag.in_process:
                self.real_only_flag = self.real_only_flag or f"-{name}"
            if flag.takes_value:
                self.values.append((name, position + 1))
            self.flags.append((name, value))
            self.reads_stdin = self.reads_stdin and not flag.ends_input
            if flag.kind == FORMAT:
                self.format_flag = self.format_flag or argument
            elif flag.kind == SWITCH:
                self.forced = name == "agent"
                self.switch_positions.append(position)

    def _add_positional(self, argument: str, position: int) -> None:
        if self.database is None:
            self.database = argument
        else:
            self.positional_sql.append(argument)
            self.values.append(("", position))
            self.reads_stdin = False

    @property
    def only_runs_scripts(self) -> bool:
        """False with a flag that is unknown, or that serves, prompts or prints by itself."""
        return not self.has_unknown_flag and all(FLAGS[name].kind != REAL for name, _ in self.flags)

    @property
    def sets_mode(self) -> bool:
        """Whether a flag names an output mode, which keeps DuckDB's own agent mode from coming on."""
        return any(FLAGS[name].kind == FORMAT and name not in _NOT_MODES for name, _ in self.flags)

    def value_of(self, name: str) -> str | None:
        """The last value given to a flag: empty for one that takes none, None if it is absent."""
        return dict(self.flags).get(name)
