"""Who reads the output of a call: a pure function of its arguments and a snapshot."""

from __future__ import annotations

from shim.reader.agents import shows_an_agent
from shim.reader.snapshot import FILE, PIPE, TERMINAL
from shim.reader.switches import forced_mode, settled_by_arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation
    from shim.reader.agents import Agent
    from shim.reader.evidence import Evidence
    from shim.reader.snapshot import Snapshot, Stream

AGENT = "agent"
PIPELINE = "pipeline"
PROGRAM = "program"
HUMAN = "human"

_HELP = ".help agent explains the output"


class Room:
    """Bytes and lines of stdout and stderr together. As a limit, 0 means none."""

    def __init__(self, size: int = 0, lines: int = 0) -> None:
        self.size = size
        self.lines = lines

    def holds(self, other: Room) -> bool:
        return not (0 < self.size < other.size or 0 < self.lines < other.lines)


class Verdict:
    def __init__(self, reader: str, reason: str) -> None:
        self.reader = reader
        self.reason = reason
        self.agent: Agent | None = None
        self.banner = ""
        self.forced = False
        self.reader_unseen = False  # the other end of stdout is hidden, so a cut is announced on stderr too
        self.agents_terminal = False  # stdout is a terminal that no person watches
        self.conversation: str | None = None  # the same for every call of one conversation; never stored or shown
        self.cuts_cells = False  # a pipeline whose lines reach a model through `head` or `tail` alone
        self.through_tee = False  # a pipeline whose lines reach a model, and a file as well

    @property
    def label(self) -> str:
        """What `.show` prints: a known agent's label, never a variable's value."""
        return self.agent.label if self.agent else "on"

    @property
    def shows_progress(self) -> bool:
        return not (self.agent and self.agent.idle_timer)

    def room(self, status: int) -> Room:
        """What a reply with this exit status may take. Only what a model alone reads has a limit."""
        return self.agents_limit(status) if self.reader == AGENT else Room()

    def agents_limit(self, status: int) -> Room:
        """What the agent passes on uncut, of whatever reaches it."""
        if not self.agent:
            return Room()
        size = self.agent.max_bytes_after_failure if status else self.agent.max_bytes
        if self.agents_terminal:
            size -= size // 7  # each line gains a carriage return, and the shortest row has six bytes
        return Room(size, self.agent.max_lines)


def decide(invocation: Invocation, snapshot: Snapshot) -> Verdict:
    environment = snapshot.environment
    on_terminal = snapshot.stdout.kind == TERMINAL
    settled = settled_by_arguments(invocation, environment, snapshot.stdin_is_terminal)
    if not forced_mode(invocation, environment) and not shows_an_agent(environment, snapshot.ancestors):
        return Verdict(HUMAN if settled or on_terminal else PROGRAM, settled or "there is no sign of an agent")

    from shim.reader.evidence import Evidence

    evidence = Evidence(invocation, snapshot)
    agents_terminal = on_terminal and evidence.is_agents_terminal(snapshot.stdout, evidence.terminal_markers)
    if settled:
        verdict = Verdict(HUMAN, settled)
    elif not (evidence.forced_by or evidence.markers or evidence.running):
        verdict = Verdict(HUMAN if on_terminal else PROGRAM, "this is the terminal that an agent offers to people")
    elif on_terminal:
        verdict = _judge_terminal(evidence, agents_terminal)
    else:
        verdict = _judge_redirection(evidence)

    verdict.agents_terminal = agents_terminal
    verdict.forced = bool(evidence.forced_by)
    verdict.banner = _banner(evidence)
    verdict.conversation = evidence.conversation()
    verdict.agent = evidence.agent
    return verdict


def _judge_terminal(evidence: Evidence, is_agents: bool) -> Verdict:
    if is_agents and not evidence.forced_by and (between := evidence.program_on_terminal()):
        return Verdict(PROGRAM, f"{between.name} stands between the agent's terminal and us, and no marker is set")
    if is_agents:
        return Verdict(AGENT, "stdout is a terminal that the agent owns")
    if evidence.forced_by:
        return Verdict(AGENT, f"agent mode is forced ({evidence.forced_by})")
    return Verdict(HUMAN, "stdout is a terminal, and nothing shows that an agent owns it")


def _judge_redirection(evidence: Evidence) -> Verdict:
    verdict = _judge_stream(evidence, evidence.stdout)
    if (verdict.reader == PIPELINE or verdict.reader_unseen) and (program := evidence.capturing_program()):
        return Verdict(PROGRAM, f"{program.name}, a program that the agent started, takes the output")
    if evidence.stdout.onward and _judge_stream(evidence, evidence.stdout.end()).reader == AGENT:
        verdict.through_tee = any(process.name == "tee" for process in evidence.stdout.filters())
        verdict.cuts_cells = not verdict.through_tee
    return verdict


def _judge_stream(evidence: Evidence, stream: Stream) -> Verdict:
    if stream.kind == TERMINAL:
        if evidence.forced_by or evidence.is_agents_terminal(stream, evidence.markers):
            return Verdict(AGENT, "stdout goes through cat to a terminal")
        return Verdict(HUMAN, "stdout goes through cat to a terminal, and nothing shows that an agent owns it")
    if stream.kind == FILE:
        if evidence.is_capture_file(stream):
            return Verdict(AGENT, "stdout is the file in which the agent captures it")
        return Verdict(PIPELINE, "stdout is a file")
    if stream.kind != PIPE:
        return Verdict(PIPELINE, "stdout is a device")
    if stream.leaves_view:
        return _likely_agent("stdout is read by a process that we cannot see")
    if evidence.is_captured_by_own_shell(stream):
        return _likely_agent(f"{stream.readers[0].name} captures stdout, for the model or for $(…)")
    others = [reader.name for reader in stream.readers if not evidence.reads_for_a_model(reader)]
    if others or not stream.readers:
        return Verdict(PIPELINE, f"stdout goes to {others[0] if others else 'a reader that we cannot name'}")
    return Verdict(AGENT, f"{stream.readers[0].name} captures stdout for the agent")


def _likely_agent(reason: str) -> Verdict:
    verdict = Verdict(AGENT, reason)
    verdict.reader_unseen = True
    return verdict


def _banner(evidence: Evidence) -> str:
    if evidence.forced_by:
        return f"duckdb agent mode on ({evidence.forced_by}); {_HELP}"
    if not evidence.markers:
        sign = f"{evidence.agent.label if evidence.agent else 'an agent'} started this command"
    elif evidence.snapshot.stdout.kind == TERMINAL:
        sign = f"{evidence.markers[0]} is set"
    else:
        sign = f"{evidence.markers[0]} is set and stdout is not a terminal"
    return f"duckdb agent mode on: {sign}; -no-agent turns it off, {_HELP}"
