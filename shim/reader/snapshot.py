"""What a verdict rests on, as plain data."""

from __future__ import annotations

TERMINAL = "terminal"
FILE = "file"
PIPE = "pipe"  # or a socket
OTHER = "other"

SHELLS = frozenset({"sh", "ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "rbash", "tcsh", "zsh"})
# Programs that start a command and leave its output alone.
WRAPPERS = frozenset(
    """bwrap chroot chrt direnv doas docker-init dumb-init env find firejail flock gmake gosu gtimeout ionice just make
    mise nice nohup nsenter runuser sandbox-exec setpriv setsid stdbuf su sudo taskset time timeout tini unshare uv uvx
    xargs""".split()
)
_OPTIONS_WITH_A_VALUE = ("-X", "-W", "-r", "--require", "--import")


class Process:
    def __init__(
        self,
        pid: int,
        arguments: list[str],
        *,
        parent: int = 0,
        started: float = 0,
        executable: str = "",
        terminal: str = "",
        environment: dict[str, str] | None = None,
        script_target: str = "",
        holds_stdout: str | None = None,
    ) -> None:
        self.pid = pid
        self.arguments = arguments
        self.parent = parent
        self.started = started
        self.executable = executable
        self.terminal = terminal  # its controlling terminal, if any
        self.environment = environment  # as it started; None where it cannot be read
        self.script_target = script_target  # `script` with links resolved
        # Whether it has our stdout open: "shares" as a standard output, "holds" otherwise, "" not; None if unknown.
        self.holds_stdout = holds_stdout

    @property
    def name(self) -> str:
        return (self.arguments[0] if self.arguments else self.executable).rpartition("/")[2].lstrip("-")

    @property
    def is_shell(self) -> bool:
        return self.name in SHELLS

    @property
    def passes_through(self) -> bool:
        return self.is_shell or self.name in WRAPPERS

    @property
    def script(self) -> str:
        """The script or module that an interpreter was given."""
        for before, argument in zip(self.arguments, self.arguments[1:], strict=False):
            if argument in ("-c", "-e"):
                break
            if not argument.startswith("-") and before not in _OPTIONS_WITH_A_VALUE:
                return argument
        return ""


class Stream:
    """Where an output descriptor leads."""

    def __init__(
        self,
        kind: str,
        *,
        path: str = "",
        appends: bool = False,
        readers: list[Process] | None = None,
        leaves_view: bool = False,
        onward: Stream | None = None,
    ) -> None:
        self.kind = kind
        self.path = path
        self.appends = appends
        self.readers = readers or []  # the processes at the other end of a pipe
        self.leaves_view = leaves_view  # nothing that we can see reads this pipe, or hints at a pipeline
        self.onward = onward  # the stdout of a bare `cat` that reads this pipe


class Snapshot:
    """The surroundings of one call. Ancestors are listed nearest first."""

    def __init__(
        self,
        environment: dict[str, str],
        *,
        stdin_is_terminal: bool,
        terminal: str,
        ancestors: list[Process],
        stdout: Stream,
    ) -> None:
        self.environment = environment
        self.stdin_is_terminal = stdin_is_terminal
        self.terminal = terminal  # the terminal that stdout is, if it is one
        self.ancestors = ancestors
        self.stdout = stdout
