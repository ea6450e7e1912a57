"""Who reads the output of a call: a pure function of its arguments and a snapshot."""

from __future__ import annotations

from shim.reader import agents
from shim.reader.snapshot import FILE, PIPE, TERMINAL
from shim.reader.switches import MODE_VARIABLE, forced_by, settled_by_arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.invocation import Invocation
    from shim.reader.agents import Agent
    from shim.reader.snapshot import Process, Snapshot, Stream

AGENT = "agent"
PIPELINE = "pipeline"
PROGRAM = "program"
HUMAN = "human"

_HELP = ".help agent explains the output"


class Verdict:
    def __init__(self, reader: str, reason: str) -> None:
        self.reader = reader
        self.reason = reason
        self.label = "on"  # what `.show` prints: a known agent's label, never a variable's value
        self.banner = ""
        self.forced = False
        self.reader_unseen = False  # the other end of stdout is hidden, so a cut is announced on stderr too
        self.agents_terminal = False  # stdout is a terminal that no person watches
        self.conversation: str | None = None  # the same for every call of one conversation; never stored or shown


def decide(invocation: Invocation, snapshot: Snapshot) -> Verdict:
    evidence = _Evidence(invocation, snapshot)
    on_terminal = snapshot.stdout.kind == TERMINAL
    agents_terminal = on_terminal and evidence.agent_owns_terminal()

    if reason := settled_by_arguments(invocation, snapshot.environment, snapshot.stdin_is_terminal):
        interactive = snapshot.stdin_is_terminal and invocation.reads_stdin
        verdict = Verdict(HUMAN if interactive or (on_terminal and not agents_terminal) else PROGRAM, reason)
    elif not (evidence.forced_by or evidence.markers or evidence.ancestor):
        verdict = Verdict(HUMAN if on_terminal else PROGRAM, "there is no sign of an agent")
    elif agents_terminal and not evidence.forced_by and (between := evidence.program_on_terminal()):
        verdict = Verdict(PROGRAM, f"{between.name} stands between the agent's terminal and us, and no marker is set")
    elif agents_terminal:
        verdict = Verdict(AGENT, "stdout is a terminal that the agent owns")
    elif on_terminal and evidence.forced_by:
        verdict = Verdict(AGENT, f"agent mode is forced ({evidence.forced_by})")
    elif on_terminal:
        verdict = Verdict(HUMAN, "stdout is a terminal, and nothing shows that an agent owns it")
    else:
        verdict = evidence.follow(snapshot.stdout)
        if (verdict.reader == PIPELINE or verdict.reader_unseen) and (program := evidence.capturing_program()):
            verdict = Verdict(PROGRAM, f"{program.name}, a program that the agent started, takes the output")

    verdict.agents_terminal = agents_terminal
    verdict.forced = bool(evidence.forced_by)
    verdict.label = evidence.agent.label if evidence.agent else "on"
    verdict.banner = evidence.banner()
    verdict.conversation = evidence.conversation()
    return verdict


class _Evidence:
    def __init__(self, invocation: Invocation, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.environment = snapshot.environment
        self.passed_flag = invocation.forced is True
        self.forced_by = forced_by(invocation, self.environment)
        self.markers = agents.all_markers(self.environment)
        self.running: dict[int, Agent] = {}
        for process in snapshot.ancestors:
            if agent := agents.agent_running_as(process):
                if not agent.not_with.isdisjoint(self.environment):
                    break  # we are in the terminal that it offers to people
                self.running[process.pid] = agent
        self.ancestor = next(iter(self.running.values()), None)
        self.agent = self.ancestor or agents.marked_agent(self.environment)

    def agent_owns_terminal(self) -> bool:
        marked = self._terminal_markers()
        for process in self.snapshot.ancestors:
            shares_terminal = process.terminal == self.snapshot.terminal or process.holds_stdout == "shares"
            if process.pid in self.running and not process.is_shell:
                return not shares_terminal
            if process.passes_through or shares_terminal:
                continue
            # This program made the terminal. It is the agent's if the marker was set for it, not merely inherited.
            return any(self._lacks(process, name) for name in marked) or (
                bool(marked) and (process.environment is None or self.environment.get("AI_AGENT") == "openhands")
            )
        return bool(marked)

    def program_on_terminal(self) -> Process | None:
        """Without a marker, only shells and wrappers may stand between an agent and us."""
        nearest = next((process for process in self.snapshot.ancestors if not process.passes_through), None)
        return nearest if nearest and nearest.pid not in self.running and not self._terminal_markers() else None

    def follow(self, stream: Stream) -> Verdict:
        if stream.onward:
            return self.follow(stream.onward)
        if stream.kind == TERMINAL and (maker := self._unasking_maker_of_terminal()):
            return Verdict(HUMAN, f"stdout goes through cat to a terminal that {maker.name} made")
        if stream.kind == TERMINAL:
            return Verdict(AGENT, "stdout goes through cat to a terminal")
        if stream.kind == FILE:
            if self._is_capture_file(stream):
                return Verdict(AGENT, "stdout is the file in which the agent captures it")
            return Verdict(PIPELINE, "stdout is a file")
        if stream.kind != PIPE:
            return Verdict(PIPELINE, "stdout is a device")
        if stream.leaves_view:
            verdict = Verdict(AGENT, "stdout is read by a process that we cannot see")
            verdict.reader_unseen = True
            return verdict
        others = [reader.name for reader in stream.readers if not self._reads_for_a_model(reader)]
        if others or not stream.readers:
            return Verdict(PIPELINE, f"stdout goes to {others[0] if others else 'a reader that we cannot name'}")
        return Verdict(AGENT, f"{stream.readers[0].name} captures stdout for the agent")

    def capturing_program(self) -> Process | None:
        """The program, started by an agent, whose command this is; pipes and files in it are then that program's."""
        if self.forced_by:
            return None
        for position, process in enumerate(self.snapshot.ancestors):
            if process.pid in self.running:
                return None
            # No shell redirects to a file without a name, so a program has pointed its own stdout there.
            is_nameless = self.snapshot.stdout.path.endswith(" (deleted)")
            if process.passes_through or (process.holds_stdout == "shares" and not is_nameless):
                continue
            agent_above = any(above.pid in self.running for above in self.snapshot.ancestors[position:])
            own_markers = [name for name in self.markers if name not in agents.GENERIC_MARKERS]
            inherited = any(name in (process.environment or {}) for name in own_markers)
            return process if (agent_above or inherited) and not self._asked(process) else None
        return None

    def banner(self) -> str:
        if self.forced_by:
            return f"duckdb agent mode on ({self.forced_by}); {_HELP}"
        if self.markers:
            sign = f"{self.markers[0]} is set" + ("" if self.snapshot.terminal else " and stdout is not a terminal")
        else:
            sign = f"{self.ancestor.label if self.ancestor else 'an agent'} started this command"
        return f"duckdb agent mode on: {sign}; -no-agent turns it off, {_HELP}"

    def conversation(self) -> str | None:
        for name in self.agent.session if self.agent else []:
            if value := self.environment.get(name):
                return f"{name}={value}"
        for process in self.snapshot.ancestors:
            # A shell or a sandbox that stands for its agent lives for one call only.
            if process.pid in self.running and not process.is_shell and process.holds_stdout != "shares":
                return f"{process.pid}@{process.started}"
        return None

    def _unasking_maker_of_terminal(self) -> Process | None:
        """A program, such as tmux or script, that made the terminal and merely inherited the signs of an agent."""
        for process in self.snapshot.ancestors:
            if process.pid in self.running or self.forced_by or self.environment.get("AI_AGENT") == "openhands":
                break
            if not process.passes_through and process.holds_stdout != "shares":
                return None if process.environment is None or self._asked(process) else process
        return None

    def _terminal_markers(self) -> list[str]:
        return [name for each in agents.AGENTS for name in agents.markers_set(each.terminal_markers, self.environment)]

    def _is_capture_file(self, stream: Stream) -> bool:
        known = any(agents.matches(path, stream.path) for agent in agents.AGENTS for path in agent.captures)
        holders = [process for process in self.snapshot.ancestors if process.holds_stdout == "holds"]
        return (known and stream.appends) or any(map(self._is_capturing_agent, holders))

    def _is_capturing_agent(self, process: Process) -> bool:
        return process.pid in self.running and not self.running[process.pid].own_shell and not process.is_shell

    def _reads_for_a_model(self, reader: Process) -> bool:
        ancestor = next((process for process in self.snapshot.ancestors if process.pid == reader.pid), None)
        if ancestor is None or ancestor.passes_through:
            return False
        return self._is_capturing_agent(ancestor) if ancestor.pid in self.running else self._asked(ancestor)

    def _asked(self, program: Process) -> bool:
        """Whether a program asked for agent mode, which makes it somebody's harness."""
        names = [*self.markers, MODE_VARIABLE] if self.forced_by else self.markers
        return self.passed_flag or any(self._lacks(program, name) for name in names)

    def _lacks(self, process: Process, name: str) -> bool:
        return process.environment is not None and process.environment.get(name) != self.environment.get(name)
