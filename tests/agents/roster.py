"""The real agents that tests/agents/run drives. A new agent is one entry."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

PORT = 8642  # each conversation has a network of its own
URL = f"http://127.0.0.1:{PORT}"
KEY = "not-a-real-key"
PROMPT = "Look at the data."


@dataclass(frozen=True)
class RealAgent:
    name: str
    command: list[str]
    tool: str  # its shell tool
    arguments: Callable[[str], dict] = lambda command: {"command": command}
    npm: tuple[str, ...] = ()
    pypi: tuple[str, ...] = ()
    conda: str = ""  # a package of conda-forge
    needs: tuple[str, ...] = ()  # programs of the system, without which it is skipped
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, str | dict] = field(default_factory=dict)  # under HOME; a dict is written as JSON
    last_call: tuple[str, dict] | None = None  # a tool and its arguments, if a plain answer does not end the run
    unwrap: Callable[[str], str] = lambda reply: reply  # undoes the encoding in which a reply reaches the model
    exit_3: str = ""  # how it tells the model of that status, if it does
    most_commands: int = 100  # in one conversation; past that it starts another
    on_terminal: bool = False  # it counts a carriage return with each line
    passes_more: bool = False  # than the shim's budget, which is for its other models

    @property
    def label(self):
        """Its label in the shim's table; a name may go on with a colon and a way of running it."""
        return self.name.partition(":")[0]


def described(command):
    return {"command": command, "description": "Run a query"}


def fields_of(reply):
    """A reply that is a JSON object, or a list of one, as plain text."""
    fields = json.loads(reply)
    fields = fields[0] if isinstance(fields, list) else fields
    return "".join(f"{name}:\n{value}\n" for name, value in fields.items())


def claude_code(name, needs=(), **settings):
    return RealAgent(
        name,
        ["claude", "--dangerously-skip-permissions", "-p", PROMPT],
        tool="Bash",
        npm=("@anthropic-ai/claude-code@2.1.358",),
        environment={
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        files={".claude/settings.json": settings},
        needs=needs,
        exit_3="Exit code 3",
    )


def codex(name, sandbox, model="gpt-5.5", **arguments):
    config = f"""
        model = "{model}"
        model_provider = "scripted"
        approval_policy = "never"
        sandbox_mode = "{sandbox}"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, apps = false, daemon_updates = false, in_app_updates = false }}
        [model_providers.scripted]
        name = "scripted"
        base_url = "{URL}/v1"
        env_key = "KEY"
        wire_api = "responses"
    """
    return RealAgent(
        name,
        ["codex", "exec", "--skip-git-repo-check", PROMPT],
        tool="exec_command",
        arguments=lambda command: {"cmd": command, "yield_time_ms": 30_000, **arguments},
        npm=("@openai/codex@0.177.4",),
        environment={"KEY": KEY},
        files={".codex/config.toml": config},
        exit_3="Process exited with code 3",
        on_terminal="tty" in arguments,
        passes_more=model == "gpt-5.5",
    )


def opencode(name, package):
    """Kilo is a fork, with its own name in every place."""
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    options = {"baseURL": f"{URL}/v1", "apiKey": KEY}
    return RealAgent(
        name,
        [name, "run", PROMPT],
        tool="bash",
        arguments=described,
        npm=(package,),
        environment={f"{name.upper()}_DISABLE_{switch}": "1" for switch in switches} | {"npm_config_offline": "true"},
        files={
            f".config/{name}/{name}.json": {
                "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}},
                "model": "scripted/m",
                "permission": "allow",
                "autoupdate": False,
                "share": "disabled",
            }
        },
    )


OPENHANDS = f"""
import os, sys
from openhands.sdk import LLM, Agent, Conversation, Tool
from openhands.tools.terminal import TerminalTool

llm = LLM(model="openai/m", base_url="{URL}/v1", api_key="{KEY}")
agent = Agent(llm=llm, tools=[Tool(name=TerminalTool.name, params={{"terminal_type": sys.argv[1]}})])
conversation = Conversation(agent=agent, workspace=os.getcwd(), stuck_detection=False)
conversation.send_message("{PROMPT}")
conversation.run()
"""


def openhands(name, terminal, needs=()):
    return RealAgent(
        name,
        ["python", "-c", OPENHANDS, terminal],
        tool="terminal",
        pypi=("openhands-sdk==1.58.2", "openhands-tools==1.58.2"),
        needs=needs,
        environment=LITELLM,
        exit_3="exit code 3",
    )


LITELLM = {"OPENAI_API_BASE": f"{URL}/v1", "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

ROSTER = [
    claude_code("claude-code"),
    claude_code("claude-code:sandbox", needs=("bwrap", "socat"), sandbox={"enabled": True}),
    codex("codex", "workspace-write"),
    codex("codex:gpt-5.2", "workspace-write", "gpt-5.2"),
    codex("codex:tty", "workspace-write", "gpt-5.2", tty=True),
    codex("codex:full-access", "danger-full-access"),
    RealAgent(
        "gemini-cli",
        ["gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", PROMPT],
        tool="run_shell_command",
        npm=("@google/gemini-cli@0.72.0",),
        environment={"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": URL},
        files={
            ".gemini/settings.json": {
                "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
                "model": {"disableLoopDetection": True},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
            }
        },
        exit_3="Exit Code: 3",
    ),
    opencode("opencode", "opencode-ai@1.19.5"),
    opencode("kilo", "@kilocode/cli@7.7.7"),
    RealAgent(
        "mini-swe-agent",
        ["mini", "-y", "--exit-immediately", "-m", "openai/m", "-t", PROMPT],
        tool="bash",
        pypi=("mini-swe-agent==2.4.6",),
        environment=LITELLM | {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
        last_call=("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"}),
        unwrap=fields_of,
        exit_3="returncode:\n3",
    ),
    RealAgent(
        "qwen-code",
        ["qwen", "--yolo", "-p", PROMPT],
        tool="run_shell_command",
        npm=("@qwen-code/qwen-code@0.24.4",),
        environment={"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_MODEL": "qwen3-coder-plus"},
        files={
            ".qwen/settings.json": {
                "security": {"auth": {"selectedType": "openai"}},
                "general": {"enableAutoUpdate": False},
                "privacy": {"usageStatisticsEnabled": False},
            }
        },
        exit_3="Exit Code: 3",
    ),
    RealAgent(
        "github-copilot",
        ["copilot", "--allow-all", "-p", PROMPT],
        tool="bash",
        arguments=described,
        npm=("@github/copilot@1.0.102",),
        environment={
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "900000",
            "COPILOT_MODEL": "gpt-4.1",
        },
        exit_3="exit code 3",
        most_commands=8,  # a long conversation never ends
    ),
    RealAgent(
        "pi",
        ["pi", "--provider", "scripted", "--model", "m", "-p", PROMPT],
        tool="bash",
        npm=("@mariozechner/pi-coding-agent@0.73.1",),
        environment={"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"},
        files={
            ".pi/agent/models.json": {
                "providers": {
                    "scripted": {
                        "baseUrl": f"{URL}/v1",
                        "api": "openai-completions",
                        "apiKey": KEY,
                        "models": [{"id": "m"}],
                    }
                }
            }
        },
        exit_3="Command exited with code 3",
    ),
    RealAgent(
        "cline",
        ["sh", "-c", f"cline auth -p openai-compatible -k {KEY} -m m -b {URL}/v1 && cline '{PROMPT}'"],
        tool="run_commands",
        arguments=lambda command: {"commands": [command]},
        npm=("cline@3.0.76",),
        environment={"CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1"},
        last_call=("submit_and_exit", {"summary": "The data has been looked at.", "verified": True}),
        unwrap=fields_of,
        exit_3="Command exited with code 3",
    ),
    RealAgent(
        "continue",
        ["sh", "-c", f"cn --config ~/config.yaml --auto -p '{PROMPT}'"],
        tool="Bash",
        npm=("@continuedev/cli@1.5.47",),
        files={
            "config.yaml": {
                "name": "scripted",
                "version": "1.0.0",
                "schema": "v1",
                "models": [
                    {
                        "name": "m",
                        "provider": "openai",
                        "model": "m",
                        "apiBase": f"{URL}/v1",
                        "apiKey": KEY,
                        "defaultCompletionOptions": {"contextLength": 900_000},
                    }
                ],
            }
        },
        exit_3="exit code 3",
    ),
    RealAgent(
        "crush",
        ["crush", "run", "--quiet", PROMPT],
        tool="bash",
        arguments=described,
        conda="crush=0.46.1",
        environment={"CRUSH_DISABLE_METRICS": "1", "CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1"},
        files={
            ".config/crush/crush.json": {
                "providers": {
                    "scripted": {
                        "type": "openai-compat",
                        "base_url": f"{URL}/v1",
                        "api_key": KEY,
                        "models": [{"id": "m", "name": "m", "context_window": 900_000, "default_max_tokens": 1000}],
                    }
                }
            }
        },
        exit_3="Exit code 3",
    ),
    openhands("openhands", "tmux", needs=("tmux",)),
    openhands("openhands:subprocess", "subprocess"),
]
