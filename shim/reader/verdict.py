"""Who reads the output of a call: a pure function of its arguments and a snapshot."""

from __future__ import annotations

from shim.reader.agents import shows_an_agent
from shim.reader.snapshot import FILE, PIPE, TERMINAL
from shim.reader.switches import forced_mode, settled_by_arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation
    from shim.reader.evidence import Evidence
    from shim.reader.snapshot import Snapshot, Stream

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
        self.output_limit = 0  # bytes of stdout and stderr together that reach the model uncut; 0 if all, or unknown
        self.line_limit = 0  # the same in lines
        self.cuts_cells = False  # a pipeline whose lines reach a model through `head` or `tail` alone
        self.shows_progress = True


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
    if agent := evidence.agent:
        verdict.label = agent.label
        verdict.output_limit = agent.max_bytes
        verdict.line_limit = agent.max_lines
        verdict.shows_progress = not agent.idle_timer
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
    if evidence.stdout.onward:
        verdict.cuts_cells = _judge_stream(evidence, evidence.stdout.end()).reader == AGENT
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
        verdict = Verdict(AGENT, "stdout is read by a process that we cannot see")
        verdict.reader_unseen = True
        return verdict
    others = [reader.name for reader in stream.readers if not evidence.reads_for_a_model(reader)]
    if others or not stream.readers:
        return Verdict(PIPELINE, f"stdout goes to {others[0] if others else 'a reader that we cannot name'}")
    return Verdict(AGENT, f"{stream.readers[0].name} captures stdout for the agent")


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
