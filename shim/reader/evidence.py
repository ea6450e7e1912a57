"""What a snapshot shows about agents: which processes are theirs, who made a terminal, who asked for agent mode."""

from __future__ import annotations

from shim.reader import agents
from shim.reader.snapshot import HOLDS, TERMINAL, Stream
from shim.reader.switches import MODE_VARIABLE, forced_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.base.flags import Invocation
    from shim.reader.agents import Agent
    from shim.reader.snapshot import Process, Snapshot


class Evidence:
    def __init__(self, invocation: Invocation, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.ancestors = snapshot.ancestors
        self.environment = snapshot.environment
        self.stdout = snapshot.stdout.after_cats()
        self.passed_flag = invocation.forced is True
        self.forced_by = forced_by(invocation, self.environment)
        self.markers = agents.all_markers(self.environment)
        self.terminal_markers = agents.terminal_markers(self.environment)

        self.running: dict[int, Agent] = {}  # the agents among our ancestors, by pid
        for process in self.ancestors:
            if agent := agents.agent_running_as(process):
                if not agent.not_with.isdisjoint(self.environment):
                    break  # we are in the terminal that it offers to people
                self.running[process.pid] = agent
        marked = agents.marked_agent(self.environment)
        if marked and marked.is_library and (terminal := self._our_terminal()) and (maker := self._maker_of(terminal)):
            self.running.setdefault(maker.pid, marked)
        nearest = (self.running[process.pid] for process in self.ancestors if process.pid in self.running)
        self.agent = next(nearest, marked)

    def is_agents_terminal(self, terminal: Stream, markers: list[str]) -> bool:
        """Whether an agent made a terminal, or one of these markers was set for it and not merely inherited."""
        maker = self._maker_of(terminal)
        if maker is None:
            return bool(markers)
        if maker.pid in self.running:
            return not terminal.is_shared_by(maker)
        return bool(markers) and (maker.environment is None or maker.lacks_any(markers, self.environment))

    def program_on_terminal(self) -> Process | None:
        """Without a marker, only shells and wrappers may stand between an agent and us."""
        nearest = next((process for process in self.ancestors if not process.passes_through), None)
        return nearest if nearest and nearest.pid not in self.running and not self.terminal_markers else None

    def capturing_program(self) -> Process | None:
        """The program, started by an agent, whose command this is; pipes and files in it are then that program's."""
        if self.forced_by:
            return None
        own_markers = [name for name in self.markers if name not in agents.GENERIC_MARKERS]
        # No shell redirects to a file without a name, so a program has pointed its own stdout there.
        is_nameless = self.snapshot.stdout.path.endswith(" (deleted)")
        for position, process in enumerate(self.ancestors):
            if process.pid in self.running:
                return None
            if process.passes_through or (self.stdout.is_shared_by(process) and not is_nameless):
                continue
            agent_above = any(above.pid in self.running for above in self.ancestors[position:])
            inherited = any(name in (process.environment or {}) for name in own_markers)
            return process if (agent_above or inherited) and not self._asked(process) else None
        return None

    def is_capture_file(self, file: Stream) -> bool:
        known = any(agents.matches(path, file.path) for agent in agents.AGENTS for path in agent.captures)
        holders = [process for process in self.ancestors if file.held.get(process.pid) == HOLDS]
        return (known and file.appends) or any(map(self._is_capturing_agent, holders))

    def reads_for_a_model(self, reader: Process) -> bool:
        ancestor = next((process for process in self.ancestors if process.pid == reader.pid), None)
        if ancestor is None or ancestor.passes_through:
            return False
        return self._is_capturing_agent(ancestor) if ancestor.pid in self.running else self._asked(ancestor)

    def is_captured_by_own_shell(self, pipe: Stream) -> bool:
        """An agent that is its own shell keeps both ends of a pipe in a pipeline, but one end where it captures."""
        agent = self.running.get(pipe.readers[0].pid) if len(pipe.readers) == 1 else None
        return bool(agent and agent.own_shell and not pipe.is_kept_open)

    def conversation(self) -> str | None:
        names = self.agent.session if self.agent else []
        if values := [f"{name}={self.environment[name]}" for name in names if self.environment.get(name)]:
            return " ".join(values)
        for process in self.ancestors:
            # A shell or a sandbox that stands for its agent lives for one call only.
            if process.pid in self.running and not process.is_shell and not self.stdout.end().is_shared_by(process):
                return f"{process.pid}@{process.started}"
        return None

    def _maker_of(self, terminal: Stream) -> Process | None:
        """The nearest program that is not on a terminal, or else the agent that a person runs on it."""
        for process in self.ancestors:
            if process.passes_through:
                continue
            if not terminal.is_shared_by(process):
                return process
            if process.pid in self.running and not self._is_part_of_the_command(process):
                return process
        return None

    def _our_terminal(self) -> Stream | None:
        """The terminal that our command runs in, even if stdout goes elsewhere."""
        if self.stdout.kind == TERMINAL:
            return self.stdout
        device = self.snapshot.controlling_terminal
        return Stream(TERMINAL, device=device) if device else None

    def _is_part_of_the_command(self, process: Process) -> bool:
        """An agent's sandbox bears the agent's name, but was started with the markers that its commands get."""
        return bool(self.terminal_markers) and not process.lacks_any(self.terminal_markers, self.environment)

    def _is_capturing_agent(self, process: Process) -> bool:
        return process.pid in self.running and not self.running[process.pid].own_shell and not process.is_shell

    def _asked(self, program: Process) -> bool:
        """Whether a program asked for agent mode, which makes it somebody's harness."""
        names = [*self.markers, MODE_VARIABLE] if self.forced_by else self.markers
        return self.passed_flag or program.lacks_any(names, self.environment)
