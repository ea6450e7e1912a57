"""Who reads the output of a call, and why we think so."""

from __future__ import annotations

AGENT = "agent"
PIPELINE = "pipeline"
PROGRAM = "program"
HUMAN = "human"


class Verdict:
    def __init__(
        self,
        reader: str,
        *,
        label: str = "on",
        banner: str = "",
        forced: bool = False,
        reader_unseen: bool = False,
        conversation: str | None = None,
    ) -> None:
        self.reader = reader
        self.label = label  # what `.show` prints: a known agent's label, else "on"
        self.banner = banner  # the whole line for stderr, without its newline
        self.forced = forced  # by -agent or DUCKDB_AGENT_MODE
        self.reader_unseen = reader_unseen  # the other end of stdout is hidden, so a cut is announced on stderr too
        self.conversation = conversation  # the same for all calls of one agent conversation; never stored or shown
