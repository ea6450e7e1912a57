"""An agent cuts a long reply without a word. So the results of one call share what it lets through."""

from __future__ import annotations


class Measure:
    def __init__(self, *, for_messages: int, useful: int, least: int) -> None:
        self._for_messages = for_messages  # kept for errors and notes, with a twentieth of the limit
        self._useful = useful  # kept for each later result, while that takes no more than half
        self._least = least  # a header, a row and a footer

    def share(self, limit: int, used: int, results_left: int) -> int:
        """What the next result may take; 0 where there is no limit."""
        if not limit:
            return 0
        room = limit - limit // 20 - self._for_messages - used
        kept = max(min(results_left * self._useful, room // 2), results_left * self._least)
        return max(room - kept, room // (results_left + 1), self._least)


BYTES = Measure(for_messages=1200, useful=2000, least=150)
LINES = Measure(for_messages=0, useful=50, least=5)
