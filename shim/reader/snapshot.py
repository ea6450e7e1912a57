"""What a verdict rests on, as plain data."""

from __future__ import annotations

import stat

TERMINAL = "terminal"
FILE = "file"
PIPE = "pipe"  # or a socket
OTHER = "other"

SHARES = "shares"  # a process has a stream open as its own stdout or stderr
HOLDS = "holds"  # on another descriptor

SHELLS = frozenset({"sh", "ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "rbash", "tcsh", "zsh"})
# Programs that start a command and leave its output alone.
WRAPPERS = frozenset(
    """apply-seccomp bwrap chroot chrt direnv doas docker-init dumb-init env find firejail flock gmake gosu gtimeout
    ionice just make mise nice nohup nsenter runuser sandbox-exec setpriv setsid stdbuf su sudo taskset time timeout
    tini unshare uv uvx xargs""".split()
)
NODE_RUNTIMES = ("node", "nodejs", "bun")
_OPTIONS_WITH_A_VALUE = ("-X", "-W", "-r", "--require", "--import")


def stream_kind(mode: int) -> str:
    if stat.S_ISREG(mode):
        return FILE
    return PIPE if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) else OTHER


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
    ) -> None:
        self.pid = pid
        self.arguments = arguments
        self.parent = parent
        self.started = started
        self.executable = executable
        self.terminal = terminal  # its controlling terminal, if any
        self.environment = environment  # as it started; None where it cannot be read
        self.script_target = script_target  # where `script` leads: Node's real path, or the module that Python starts
        self.name = (arguments[0] if arguments else executable).rpartition("/")[2].lstrip("-")
        self.is_shell = self.name in SHELLS
        self.passes_through = self.is_shell or self.name in WRAPPERS
        self.runs_node = self.name in NODE_RUNTIMES
        self.runs_python = self.name.lower().startswith("python")

    def lacks_any(self, names: list[str], ours: dict[str, str]) -> bool:
        """Whether it is known to have started without one of these variables of ours, or with another value."""
        theirs = self.environment
        return theirs is not None and any(theirs.get(name) != ours.get(name) for name in names)

    @property
    def is_bare_cat(self) -> bool:
        return self.name == "cat" and self.arguments[1:] in ([], ["-"])

    @property
    def picks_lines(self) -> bool:
        """Whether it is a `head` or `tail` that passes on whole lines of its stdin."""
        if self.name not in ("head", "tail"):
            return False
        # Each way to give a count becomes one word such as -n5, -5 or -n+5.
        options = " ".join(self.arguments[1:]).replace("--lines", "-n").replace("-n ", "-n").replace("-n=", "-n")
        return all(word == "-" or (word[0] == "-" and word.lstrip("-n+").isdigit()) for word in options.split())

    @property
    def passes_lines_on(self) -> bool:
        return self.is_bare_cat or self.picks_lines or self.name == "tee"

    @property
    def script(self) -> str:
        """The script or module that an interpreter was given."""
        for before, argument in zip(self.arguments, self.arguments[1:], strict=False):
            if argument in ("-c", "-e"):
                break
            if not argument.startswith("-") and before not in _OPTIONS_WITH_A_VALUE:
                return argument
        return ""

    @property
    def command(self) -> str:
        """The name of `script`, if that is an installed command or a module."""
        folder, _, name = self.script.rpartition("/")
        return name if not folder or folder.endswith("bin") else ""


class Stream:
    """Where an output descriptor leads."""

    def __init__(
        self,
        kind: str,
        *,
        path: str = "",
        device: str = "",
        appends: bool = False,
        held: dict[int, str] | None = None,
        readers: list[Process] | None = None,
        leaves_view: bool = False,
        is_kept_open: bool = False,
        onward: Stream | None = None,
    ) -> None:
        self.kind = kind
        self.path = path
        self.device = device  # of a terminal, in the form of Process.terminal
        self.appends = appends
        self.held = held or {}  # by an ancestor's pid: SHARES, HOLDS or ""; missing where we may not look
        self.readers = readers or []  # the processes at the other end of a pipe
        self.leaves_view = leaves_view  # nothing that we can see reads this pipe, or hints at a pipeline
        self.is_kept_open = is_kept_open  # an agent that is its own shell has both ends, as for a pipeline
        self.onward = onward  # the stdout of the bare `cat`, `head`, `tail` or `tee` that alone reads this pipe

    def after_cats(self) -> Stream:
        return self.onward.after_cats() if self.onward and self.readers[0].is_bare_cat else self

    def end(self) -> Stream:
        return self.onward.end() if self.onward else self

    def filters(self) -> list[Process]:
        """Those that stand before its end."""
        return [self.readers[0], *self.onward.filters()] if self.onward else []

    def is_shared_by(self, process: Process) -> bool:
        controls_it = bool(self.device) and process.terminal == self.device
        return controls_it or self.held.get(process.pid) == SHARES


class Snapshot:
    """The surroundings of one call. Ancestors are listed nearest first."""

    def __init__(
        self,
        environment: dict[str, str],
        *,
        stdin_is_terminal: bool,
        controlling_terminal: str,
        ancestors: list[Process],
        stdout: Stream,
    ) -> None:
        self.environment = environment
        self.stdin_is_terminal = stdin_is_terminal
        self.controlling_terminal = controlling_terminal
        self.ancestors = ancestors
        self.stdout = stdout
