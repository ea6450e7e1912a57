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

    def shift(self, characters: int) -> None:
        if self.position is not None:
            self.position = max(self.position + characters, 0)


def invalid_input(message: str, **fields: str) -> Failure:
    return Failure("Invalid Input", message, **fields)


class NeedsRealBinary(Exception):
    """Its text names what the in-process shell lacks."""
