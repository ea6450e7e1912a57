"""Say a thing once per agent conversation."""

from __future__ import annotations

from shim.base import state


def is_news(conversation: str | None, topic: str) -> bool:
    """True the first time that a topic comes up, and every time where the conversation cannot be told."""
    if conversation is None:
        return True
    key = f"told {conversation} {topic}"
    if state.recall(key) is not None:
        return False
    state.remember(key)
    return True
