"""The table of agents: how each one shows in the environment and among our ancestors.

Taking a person for an agent is the worse mistake, so a name that another program has too is never enough.
"""

from __future__ import annotations

from shim.reader.snapshot import NODE_RUNTIMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.reader.snapshot import Process


class Agent:
    """One agent. Patterns may hold `*`.

    markers:    `NAME` or `NAME=pattern`: set for its commands, but people's terminals may inherit it.
    terminal:   the same, for markers that only its own terminals carry.
    not_with:   variables that it sets in the terminal that it offers to people.
    programs:   a native executable's name, and the first argument if the name alone is ambiguous; `$` for none.
    node:       the name of a command that node or bun runs, unless it leads into another npm package.
    python:     the name of a command or package that Python runs. An installed command counts as its package.
    packages:   npm packages that hold its executable or script.
    paths:      other paths of those.
    session:    variables that together name one conversation.
    captures:   paths of the files into which it captures output.
    own_shell:  it interprets shell syntax itself, so its pipes and files may be a pipeline's.
    is_library: it may run inside anybody's program, so whatever made a terminal with its marker stands for it.
    idle_timer: it gives control back to the model once a command has been silent for a while.

    How it cuts a long reply. Where that depends on the model, these are for the one that gets least.

    max_bytes:               what it passes on uncut of one call's stdout and stderr; 0 if all, or unknown.
    max_lines:               the same in lines.
    max_bytes_after_failure: the same after an exit status other than 0, if that is less.
    keeps_only_start:        the end of a longer reply may not reach the model. The others keep the end.
    failure_hides_stdout:    after an exit status other than 0, the model gets stderr alone.
    """

    def __init__(
        self,
        label: str,
        *,
        markers: str = "",
        terminal: str = "",
        not_with: str = "",
        programs: tuple[str, ...] = (),
        node: str = "",
        python: str = "",
        packages: str = "",
        paths: str = "",
        session: str = "",
        captures: str = "",
        own_shell: bool = False,
        is_library: bool = False,
        max_bytes: int = 0,
        max_lines: int = 0,
        max_bytes_after_failure: int = 0,
        keeps_only_start: bool = False,
        failure_hides_stdout: bool = False,
        idle_timer: bool = False,
    ) -> None:
        self.label = label
        self.terminal_markers = terminal.split()
        self.markers = self.terminal_markers + markers.split()
        self.not_with = frozenset(not_with.split())
        self.programs = programs
        self.node = node.split()
        self.python = python.split()
        self.packages = packages.split()
        self.paths = paths.split()
        self.session = session.split()
        self.captures = captures.split()
        self.own_shell = own_shell
        self.is_library = is_library
        self.max_bytes = max_bytes
        self.max_lines = max_lines
        self.max_bytes_after_failure = max_bytes_after_failure or max_bytes
        self.keeps_only_start = keeps_only_start
        self.failure_hides_stdout = failure_hides_stdout
        self.idle_timer = idle_timer


# A fork stands before the agent whose markers it also sets.
AGENTS = [
    Agent("amazon-q", markers="AWS_EXECUTION_ENV=*AmazonQ-For-CLI*", max_bytes=130_000, max_lines=1_020),
    Agent(
        "amp",
        markers="AMP_CURRENT_THREAD_ID AGENT=amp AI_AGENT=amp",
        packages="@ampcode/cli @ampcode/cli-* @sourcegraph/amp",
        session="AMP_CURRENT_THREAD_ID",
        max_bytes=49_000,
    ),
    Agent(
        "claude-code",
        markers="CLAUDECODE CLAUDE_CODE_CHILD_SESSION AI_AGENT=claude-code*",
        programs=("claude", "claude.exe"),
        node="claude",
        packages="@anthropic-ai/claude-code",
        paths="*/share/claude/versions/*",
        session="CLAUDE_CODE_SESSION_ID",
        captures="*/claude-*/tasks/*.output",
        max_bytes=29_900,
        max_bytes_after_failure=9_900,
        keeps_only_start=True,
    ),
    Agent(
        "codex",
        terminal="CODEX_CI CODEX_SANDBOX CODEX_THREAD_ID",
        markers="CODEX_SANDBOX_NETWORK_DISABLED",  # a person's `codex sandbox` sets it too
        programs=("codex", "codex-linux-sandbox"),
        node="codex",
        packages="@openai/codex",
        session="CODEX_THREAD_ID",
        max_bytes=9_900,  # some models get 40,000, but nothing tells a command which one is in use
    ),
    Agent("cursor", terminal="CURSOR_AGENT", programs=("cursor-agent",), paths="*/cursor-agent/versions/*"),
    Agent(
        "qwen-code",
        terminal="QWEN_CODE",
        node="qwen",
        packages="@qwen-code/qwen-code",
        session="QWEN_CODE_SESSION_ID QWEN_CODE_AGENT_ID",
        max_bytes=29_000,
    ),
    Agent("gemini-cli", terminal="GEMINI_CLI", node="gemini", packages="@google/gemini-cli", max_bytes=39_000),
    Agent(
        "github-copilot",
        terminal="COPILOT_AGENT COPILOT_CLI COPILOT_AGENT_SESSION_ID AI_AGENT=github_copilot_*_agent",
        markers="COPILOT_AGENT_JOB_ID",
        packages="@github/copilot @github/copilot-linux* @github/copilot-darwin*",
        session="COPILOT_AGENT_SESSION_ID",
        max_bytes=20_000,
        keeps_only_start=True,
    ),
    Agent(
        "kilo",
        markers="KILO=1",
        not_with="KILO_TERMINAL",
        programs=("kilo",),
        packages="@kilocode/cli @kilocode/cli-*",
        max_bytes=50_000,
        max_lines=1_990,
    ),
    Agent(
        "opencode",
        markers="OPENCODE=1",
        not_with="OPENCODE_TERMINAL KILO_TERMINAL",
        programs=("opencode", "opencode.exe"),
        packages="opencode-ai",
        max_bytes=50_000,
        max_lines=1_990,
    ),
    Agent("aider", markers="OR_APP_NAME=Aider", python="aider"),
    Agent("antigravity", terminal="ANTIGRAVITY_AGENT", programs=("agy",)),
    Agent("augment", markers="AUGMENT_AGENT", node="auggie", packages="@augmentcode/auggie", max_bytes=63_000),
    Agent("cline", terminal="CLINE_ACTIVE", node="cline", packages="cline @cline/cli-*", max_bytes=7_500),
    Agent(
        "continue", node="cn", packages="@continuedev/cli", max_bytes=49_000, max_lines=995, failure_hides_stdout=True
    ),
    Agent("crush", markers="CRUSH=1 AGENT=crush AI_AGENT=crush", programs=("crush",), own_shell=True, max_bytes=29_000),
    Agent("devin", markers="AI_AGENT=devin_*", programs=("devin",)),
    Agent(
        "droid",
        programs=("droid",),
        packages="@factory/cli @factory/cli-*",
        paths="factory-execute-supervisor",
        captures="*/droid-terminal-*/*.log */droid-bg-*.out",
    ),
    Agent(
        "goose",
        markers="GOOSE_TERMINAL=1 AGENT=goose",
        programs=("goose $", "goose run", "goose session", "goose s", "goose acp", "goose serve", "goosed agent"),
        session="AGENT_SESSION_ID",
        max_bytes=49_000,
        max_lines=1_990,
    ),
    Agent(
        "hermes",
        markers="HERMES_SESSION_ID HERMES_AGENT=true AI_AGENT=hermes-agent",
        programs=("hermes",),
        python="hermes_cli",
        paths="*/hermes-agent/*bin/hermes",
        session="HERMES_SESSION_ID",
        max_bytes=49_000,
    ),
    Agent("junie", markers="JUNIE_SHIM_PATH", programs=("junie",)),
    Agent(
        "kiro",
        markers="KIRO_SESSION_ID",
        programs=("kiro-cli chat", "kiro-cli-chat"),
        session="KIRO_SESSION_ID",
    ),
    Agent("mini-swe-agent", python="mini mini-swe-agent minisweagent", max_bytes=9_900),
    Agent(
        "openhands",
        terminal="AI_AGENT=openhands",
        programs=("tmux -Lopenhands", "tmux -L openhands"),
        python="openhands.agent_server",
        max_bytes=29_000,
        is_library=True,
        idle_timer=True,
    ),
    Agent(
        "pi",
        markers="PI_CODING_AGENT=true AI_AGENT=pi",
        node="pi pi-rpc",
        packages="@*/pi-coding-agent",
        session="PI_SESSION_ID",
        max_bytes=50_000,
        max_lines=1_990,
    ),
    Agent(
        "roo-code",
        terminal="ROO_ACTIVE",
        markers="ROO_CLI_RUNTIME=1",
        packages="@roo-code/cli",
        max_bytes=10_000,
        keeps_only_start=True,
    ),
    Agent("warp", markers="OZ_RUN_ID", session="OZ_RUN_ID"),
    Agent("windsurf", terminal="WINDSURF_CASCADE_TERMINAL=1"),
]

# Any agent may set these, and so may an image, for everything that runs in it.
GENERIC_MARKERS = ("AI_AGENT", "AGENT")

# The table by its columns: every call, a person's too, looks up its environment and each of its ancestors.
_NODE_MODULES = "/node_modules/"
_MARKER_NAMES = {*GENERIC_MARKERS, *(marker.partition("=")[0] for agent in AGENTS for marker in agent.markers)}
_PROGRAMS = {name: agent for agent in AGENTS for name in agent.programs}
_NODE = {name: agent for agent in AGENTS for name in agent.node}
_PYTHON = {name: agent for agent in AGENTS for name in agent.python}
_PATHS = [(pattern, agent) for agent in AGENTS for pattern in agent.paths]
_PACKAGES = [(f"*{_NODE_MODULES}{name}/*", agent) for agent in AGENTS for name in agent.packages]


def matches(pattern: str, text: str) -> bool:
    """Match with `*` alone; fnmatch would load the regular expression engine on every hand-off."""
    first, *rest = pattern.split("*")
    if not rest:
        return text == pattern
    position = len(first)
    for part in rest[:-1]:
        found = text.find(part, position)
        if found < 0:
            return False
        position = found + len(part)
    return text.startswith(first) and text[position:].endswith(rest[-1])


def shows_an_agent(environment: dict[str, str], ancestors: list[Process]) -> bool:
    return bool(all_markers(environment)) or any(map(agent_running_as, ancestors))


def all_markers(environment: dict[str, str]) -> list[str]:
    """The names of all markers in the environment, the generic ones first as in DuckDB."""
    if _MARKER_NAMES.isdisjoint(environment):
        return []
    generic = [name for name in GENERIC_MARKERS if environment.get(name)]
    return list(dict.fromkeys(generic + [name for agent in AGENTS for name in _markers_of(agent, environment)]))


def terminal_markers(environment: dict[str, str]) -> list[str]:
    return _carried([marker for agent in AGENTS for marker in agent.terminal_markers], environment)


def marked_agent(environment: dict[str, str]) -> Agent | None:
    return next((agent for agent in AGENTS if _markers_of(agent, environment)), None)


def _markers_of(agent: Agent, environment: dict[str, str]) -> list[str]:
    return _carried(agent.markers, environment) if agent.not_with.isdisjoint(environment) else []


def _carried(markers: list[str], environment: dict[str, str]) -> list[str]:
    """The names of those markers that the environment carries."""
    patterns = (marker.partition("=") for marker in markers)
    return [name for name, _, value in patterns if environment.get(name) and matches(value or "*", environment[name])]


def agent_running_as(process: Process) -> Agent | None:
    if process.is_shell:
        return _agent_at([word for word in process.arguments[3:4] if "/" not in word])  # NAME in `sh -c SCRIPT NAME`
    name = process.name
    paths = [process.executable, *process.arguments[:1]]
    if process.runs_node or process.runs_python or name == "agent":  # the last is Cursor's node, among others
        paths += [process.script, process.script_target]
    return _agent_at(paths) or _agent_of_program(name, process.arguments[1:3]) or _agent_of_script(process)


def _agent_at(paths: list[str]) -> Agent | None:
    for path in paths:
        for pattern, agent in _PATHS + _PACKAGES if _NODE_MODULES in path else _PATHS:
            if matches(pattern, path):
                return agent
    return None


def _agent_of_program(name: str, arguments: list[str]) -> Agent | None:
    words = [name, *map(_without_id, arguments or ["$"])]
    for count in range(len(words)):
        if agent := _PROGRAMS.get(" ".join(words[: count + 1])):
            return agent
    return None


def _without_id(word: str) -> str:
    """A name, less the 32 hex digits that make it unique."""
    stem, _, suffix = word.rpartition("-")
    return stem if len(suffix) == 32 and not suffix.strip("0123456789abcdef") else word


def _agent_of_script(process: Process) -> Agent | None:
    if process.runs_python:
        if process.command.endswith(".py"):
            return None
        dotted = f"{process.script_target or process.command}."
        return next((agent for name, agent in _PYTHON.items() if dotted.startswith(f"{name}.")), None)
    if process.runs_node:
        return None if _NODE_MODULES in process.script_target else _NODE.get(process.command)
    if process.executable.rpartition("/")[2] in NODE_RUNTIMES:
        return _NODE.get(process.name)  # process.title has replaced the arguments
    return None
