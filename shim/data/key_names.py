"""What the names of two columns, or of a column and a table, have in common. No word means anything by itself."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

SHORTEST_STEM = 4  # of a table's name at the start of a longer word, as in `orderkey`


@lru_cache(4096)
def words_of(name: str) -> tuple[str, ...]:
    """Split `SourceAirports` and `source_airport` alike, into singular words in lower case."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    return tuple(re.sub(r"(?<=..)(?:(?<=ss)es|(?<!s)s)$", "", re.sub(r"ies$", "y", word)) for word in words)


def without_prefix(columns: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Return the words of each name, without a first word that they all have, as `o_custkey` and `o_comment` do."""
    words = {name: words_of(name) for name in columns}
    has_prefix = len(words) > 1 and len({each[:1] for each in words.values()}) == 1
    if has_prefix and all(len(each) > 1 for each in words.values()):
        return {name: each[1:] for name, each in words.items()}
    return words


def table_words(table: str) -> tuple[str, ...]:
    return words_of(table.partition(".")[0])


def names_table(column: tuple[str, ...], table: tuple[str, ...]) -> bool:
    """Whether a column is called after a table: `bed`, `bed_id`, `old_bed_id` or `orderkey`."""
    if not table or not column:
        return False
    ends = (column[-len(table) :], column[:-1][-len(table) :])
    stem = "".join(table)
    is_one_word = len(column) == 1 and len(stem) >= SHORTEST_STEM and 0 <= len(column[0]) - len(stem) <= 3
    return table in ends or (is_one_word and column[0].startswith(stem))
