"""An error that the user is told about, from the engine or from the shell."""

from __future__ import annotations


class Failure(Exception):
    def __init__(self, kind: str, message: str, **fields: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.fields = fields  # DuckDB's further keys, and ours
        self.position: int | None = None  # of the text at fault in its statement, in characters
        self.length: int | None = None  # of that text, in bytes, where the engine says
        self.plain_text = ""  # the real CLI's words without agent mode, where they are not the kind and the message

    def shift(self, characters: int) -> None:
        if self.position is not None:
            self.position = max(self.position + characters, 0)

    def relocate(self, ran: str, typed: str) -> None:
        """Make the position refer to the text as it was typed, where we ran it with a change."""
        at = self.position
        if at is None or ran == typed:
            return
        if typed.endswith(ran[at:]):
            self.position = len(typed) - len(ran[at:])
        elif not typed.startswith(ran[:at]):
            self.position = None


def invalid_input(message: str, **fields: str) -> Failure:
    return Failure("Invalid Input", message, **fields)


def io_failure(what: str, error: OSError) -> Failure:
    return Failure("IO", f"{what}: {error.strerror}", errno=str(error.errno))
