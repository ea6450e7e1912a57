"""Remember the tables that a conversation's calls in this folder made in memory, and so lost when they ended."""

from __future__ import annotations

import os

from shim.base import state


def remember_lost(conversation: str | None, table: str) -> None:
    state.remember(_key(conversation, table))


def was_lost(conversation: str | None, table: str) -> bool:
    return state.recall(_key(conversation, table)) is not None


def _key(conversation: str | None, table: str) -> str:
    return f"lost {conversation} {os.path.abspath('.') if os.path.exists('.') else ''} {table.lower()}"
