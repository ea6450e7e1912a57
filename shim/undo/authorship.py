"""What a conversation has just made itself. Rewriting that is routine, and needs no words."""

from __future__ import annotations

from shim.base import state
from shim.undo.disk import database_stamps, file_stamps

RECENT_SECONDS = 3600
MOST_NAMES = 500


def _mark(name: str) -> str:
    """State files hold no names."""
    from xxhash import xxh32_hexdigest

    return xxh32_hexdigest(name.encode(errors="surrogatepass"))


class Authorship:
    """Nothing counts as made once something else has changed its file."""

    def __init__(self, conversation: str | None) -> None:
        self._conversation = conversation
        self._names: dict[str, list[str]] = {}  # the marks of tables and views, by their database's path

    def opened(self, path: str) -> None:
        if path not in self._names:
            stamps, _, marks = self._recall(path).partition("\n")
            self._names[path] = marks.split() if stamps == str(database_stamps(path)) else []

    def add_name(self, path: str, name: str) -> None:
        self._names[path].append(_mark(name))

    def made_name(self, path: str, name: str) -> bool:
        return _mark(name) in self._names.get(path, ())

    def closed(self, path: str) -> None:
        if marks := self._names.pop(path, [])[-MOST_NAMES:]:
            self._remember(path, f"{database_stamps(path)}\n{' '.join(marks)}")

    def add_file(self, path: str) -> None:
        self._remember(path, _mark(str(sorted(file_stamps(path).items()))))

    def made_file(self, path: str) -> bool:
        recalled = self._recall(path)
        return bool(recalled) and recalled == _mark(str(sorted(file_stamps(path).items())))

    def _recall(self, path: str) -> str:
        if not self._conversation:
            return ""
        return state.recall(f"made {self._conversation} {path}", RECENT_SECONDS) or ""

    def _remember(self, path: str, value: str) -> None:
        if self._conversation:
            state.remember(f"made {self._conversation} {path}", value)
