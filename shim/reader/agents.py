"""The table of agents: how each one shows in the environment and among our ancestors.

Taking a person for an agent is the worse mistake, so a name that another program has too is never enough.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.reader.snapshot import Process


class Agent:
    """One agent. Patterns may hold `*`.

    markers:    `NAME` or `NAME=pattern`: set for its commands, but people's terminals may inherit it.
    terminal:   the same, for markers that only its own terminals carry.
    not_with:   variables that it sets in the terminal that it offers to people.
    programs:   a native executable's name, and the first argument if the name alone is ambiguous.
    node:       the name of a command that node or bun runs, unless it leads into another npm package.
    python:     the name of a command or module that Python runs.
    packages:   npm packages that hold its executable or script.
    paths:      other paths of those.
    session:    variables that name one conversation.
    captures:   paths of the files into which it captures output.
    own_shell:  it interprets shell syntax itself, so its pipes and files may be a pipeline's.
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
    ) -> None:
        self.label = label
        self.terminal_markers = terminal.split()
        self.markers = self.terminal_markers + markers.split()
        self.not_with = frozenset(not_with.split())
        self.programs = programs
        self.node = node.split()
        self.python = python.split()
        self.paths = paths.split() + [f"*/node_modules/{name}/*" for name in packages.split()]
        self.session = session.split()
        self.captures = captures.split()
        self.own_shell = own_shell


# A fork stands before the agent whose markers it also sets.
AGENTS = [
    Agent("amazon-q", markers="AWS_EXECUTION_ENV=*AmazonQ-For-CLI*"),
    Agent(
        "amp",
        markers="AMP_CURRENT_THREAD_ID AGENT=amp AI_AGENT=amp",
        packages="@ampcode/cli @ampcode/cli-* @sourcegraph/amp",
        session="AMP_CURRENT_THREAD_ID",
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
    ),
    Agent(
        "codex",
        terminal="CODEX_CI CODEX_SANDBOX CODEX_THREAD_ID CODEX_SANDBOX_NETWORK_DISABLED",
        programs=("codex", "codex-linux-sandbox"),
        node="codex",
        packages="@openai/codex",
        session="CODEX_THREAD_ID",
    ),
    Agent("cursor", terminal="CURSOR_AGENT", programs=("cursor-agent",), paths="*/cursor-agent/versions/*"),
    Agent(
        "qwen-code",
        terminal="QWEN_CODE",
        node="qwen",
        packages="@qwen-code/qwen-code",
        session="QWEN_CODE_SESSION_ID",
    ),
    Agent("gemini-cli", terminal="GEMINI_CLI", node="gemini", packages="@google/gemini-cli"),
    Agent(
        "github-copilot",
        terminal="COPILOT_AGENT COPILOT_CLI COPILOT_AGENT_SESSION_ID AI_AGENT=github_copilot_*_agent",
        markers="COPILOT_AGENT_JOB_ID",
        packages="@github/copilot @github/copilot-linux* @github/copilot-darwin*",
        session="COPILOT_AGENT_SESSION_ID",
    ),
    Agent(
        "kilo", markers="KILO=1", not_with="KILO_TERMINAL", programs=("kilo",), packages="@kilocode/cli @kilocode/cli-*"
    ),
    Agent(
        "opencode",
        markers="OPENCODE=1",
        not_with="OPENCODE_TERMINAL KILO_TERMINAL",
        programs=("opencode", "opencode.exe"),
        packages="opencode-ai",
    ),
    Agent("aider", markers="OR_APP_NAME=Aider", python="aider"),
    Agent("antigravity", terminal="ANTIGRAVITY_AGENT", programs=("agy",)),
    Agent("augment", markers="AUGMENT_AGENT", node="auggie", packages="@augmentcode/auggie"),
    Agent("cline", terminal="CLINE_ACTIVE", node="cline", packages="cline"),
    Agent("continue", node="cn", packages="@continuedev/cli"),
    Agent("crush", markers="CRUSH=1 AGENT=crush AI_AGENT=crush", programs=("crush",), own_shell=True),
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
        programs=("goose run", "goose session", "goose acp"),
        session="AGENT_SESSION_ID",
    ),
    Agent(
        "hermes",
        markers="HERMES_SESSION_ID HERMES_AGENT=true AI_AGENT=hermes-agent",
        programs=("hermes",),
        python="hermes_cli hermes_cli.main",
        paths="*/hermes-agent/*bin/hermes",
        session="HERMES_SESSION_ID",
    ),
    Agent("junie", markers="JUNIE_SHIM_PATH", programs=("junie",)),
    Agent(
        "kiro",
        markers="KIRO_SESSION_ID",
        programs=("kiro-cli chat", "kiro-cli-chat"),
        session="KIRO_SESSION_ID",
    ),
    Agent(
        "openhands",
        terminal="AI_AGENT=openhands",
        programs=("tmux -Lopenhands", "tmux -L openhands"),
        python="openhands.agent_server",
    ),
    Agent(
        "pi",
        markers="PI_CODING_AGENT=true AI_AGENT=pi",
        node="pi pi-rpc",
        packages="@*/pi-coding-agent",
        session="PI_SESSION_ID",
    ),
    Agent("roo-code", terminal="ROO_ACTIVE"),
    Agent("warp", markers="OZ_RUN_ID", session="OZ_RUN_ID"),
    Agent("windsurf", terminal="WINDSURF_CASCADE_TERMINAL=1"),
]

# Any agent may set these, and so may an image, for everything that runs in it.
GENERIC_MARKERS = ("AI_AGENT", "AGENT")
NODE_RUNTIMES = ("node", "nodejs", "bun")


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


def markers_set(markers: list[str], environment: dict[str, str]) -> list[str]:
    """The names of those markers that the environment carries."""
    patterns = (marker.partition("=") for marker in markers)
    return [name for name, _, value in patterns if environment.get(name) and matches(value or "*", environment[name])]


def marked_agent(environment: dict[str, str]) -> Agent | None:
    return next((agent for agent in AGENTS if _markers_of(agent, environment)), None)


def all_markers(environment: dict[str, str]) -> list[str]:
    """The names of all markers in the environment, the generic ones first as in DuckDB."""
    generic = [name for name in GENERIC_MARKERS if environment.get(name)]
    return list(dict.fromkeys(generic + [name for agent in AGENTS for name in _markers_of(agent, environment)]))


def _markers_of(agent: Agent, environment: dict[str, str]) -> list[str]:
    return markers_set(agent.markers, environment) if agent.not_with.isdisjoint(environment) else []


def agent_running_as(process: Process) -> Agent | None:
    name, script = process.name, ""
    runs_node, runs_python = name in NODE_RUNTIMES, name.lower().startswith("python")
    paths = [process.executable, *process.arguments[:1]]
    if runs_node or runs_python:
        folder, _, script = process.script.rpartition("/")
        script = script if not folder or folder.endswith("bin") else ""  # a command, or a module
        paths += [process.script, process.script_target]
    elif process.is_shell:
        paths = [word for word in process.arguments[3:4] if "/" not in word]  # the NAME in `sh -c SCRIPT NAME`
    elif name == "agent":
        paths.append(process.script)  # Cursor's node, which shares this name with other programs
    elif process.executable.rpartition("/")[2] in NODE_RUNTIMES:
        runs_node, script = True, name  # process.title has replaced the arguments
    if "/node_modules/" in process.script_target:
        script = ""

    commands = [" ".join([name, *process.arguments[1:count]]) for count in (1, 2, 3)]
    for agent in AGENTS:
        if (
            any(command in agent.programs for command in commands)
            or (runs_node and script in agent.node)
            or (runs_python and script in agent.python)
            or any(matches(pattern, path) for pattern in agent.paths for path in paths)
        ):
            return agent
    return None
