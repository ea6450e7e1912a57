"""The columns that a text takes on a screen, as DuckDB counts them: each cluster is as wide as its first character."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

# DuckDB knows Unicode 15.1, and Python may know an earlier or a later one. These came with 14.0 to 15.1.
_NEW_MARKS = re.compile(
    r"[\u0890\u0891\u0898-\u089f\u08ca-\u08d2\u0c3c\u0cf3\u0ece\u1715\u180f\u1ac1-\u1ace\u1dfa\U00010efd-\U00010eff"
    r"\U00010f82-\U00010f85\U00011070\U00011073\U00011074\U000110c2\U00011241\U00011f00\U00011f01\U00011f03"
    r"\U00011f34-\U00011f3a\U00011f3e-\U00011f42\U00013439-\U00013440\U00013447-\U00013455\U0001cf00-\U0001cf2d"
    r"\U0001cf30-\U0001cf46\U0001e08f\U0001e2ae\U0001e4ec-\U0001e4ef]"
)
_NEW_WIDE = re.compile(
    r"[\u2ffc-\u2fff\u31ef\u9ffd-\u9fff\U0001aff0-\U0001affe\U0001b11f-\U0001b122\U0001b132\U0001b155"
    r"\U0001f6dc-\U0001f6df\U0001f7f0\U0001f979\U0001f9cc\U0001fa70-\U0001fa7c\U0001fa80-\U0001fa88"
    r"\U0001fa90-\U0001fabd\U0001fabf-\U0001fac5\U0001face-\U0001fadb\U0001fae0-\U0001fae8\U0001faf0-\U0001faf8"
    r"\U0002a6de\U0002a6df\U0002b735-\U0002b739\U0002ebf0-\U0002ee5d\U00031350-\U000323af]"
)
_WIDE_MARKS = "\u302e\u302f\U00016ff0\U00016ff1"

# The rules of Unicode's annex 29 by which a character that has a width joins the cluster before it.
_CONTROL = r"\x00-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
_EXTENDER = rf"\u0e33\u0eb3\uff9e\uff9f\U0001f3fb-\U0001f3ff{_WIDE_MARKS}"
_PREFIX = r"\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\U000110bd\U000110cd"
_PICTURE = r"\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23fa\u25aa-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff"
_CONSONANT = (
    r"\u0915-\u0939\u0958-\u095f\u0978-\u097f\u0995-\u09b9\u09dc-\u09df\u09f0\u09f1\u0a95-\u0ab9\u0af9"
    r"\u0b15-\u0b39\u0b5c-\u0b5f\u0b71\u0c15-\u0c39\u0c58-\u0c5a\u0d15-\u0d3a"
)
_VIRAMA, _NUKTA = r"\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d", r"\u093c\u09bc\u0abc\u0b3c\u0c3c\u200d"
_LEAD, _VOWEL, _TAIL = r"\u1100-\u115f\ua960-\ua97c", r"\u1160-\u11a7\ud7b0-\ud7c6", r"\u11a8-\u11ff\ud7cb-\ud7fb"
_CLUSTER = re.compile(
    rf"[{_CONTROL}]|[{_PREFIX}]*(?:[\U0001f1e6-\U0001f1ff]{{1,2}}"
    rf"|[{_PICTURE}](?:[\ufe0f\U0001f3fb-\U0001f3ff]*\u200d[{_PICTURE}])*"
    rf"|[{_CONSONANT}](?:[{_NUKTA}]*[{_VIRAMA}][{_NUKTA}{_VIRAMA}]*[{_CONSONANT}])*"
    rf"|[{_LEAD}]*(?:[\uac00-\ud7a3][{_VOWEL}]*|[{_VOWEL}]+)[{_TAIL}]*|[{_LEAD}]+|[{_TAIL}]+"
    rf"|[^{_CONTROL}])[{_EXTENDER}]*"
)
_COLOURS = re.compile(r"\x1b(?:\[[^@-~]*[@-~]?|.?)", re.DOTALL)
_NEW_LINE = re.compile(r"(?<!\r)\n")
_TAB_STOP = 8


def width_of(text: str) -> int:
    if text.isascii() and text.isprintable():
        return len(text)
    return sum(map(_width_of_cluster, _CLUSTER.findall(text)))


def width_of_last_line(text: str) -> int:
    """From 1.5 on, the CLI follows line breaks, tabs and escape sequences."""
    if text.isprintable():
        return width_of(text)
    *tabbed, last = _NEW_LINE.split(_COLOURS.sub("\0", text))[-1].split("\t")
    return sum((width_of(part) // _TAB_STOP + 1) * _TAB_STOP for part in tabbed) + width_of(last)


@cache
def _width_of_cluster(cluster: str) -> int:
    first, category = cluster[0], unicodedata.category(cluster[0])
    if first in _WIDE_MARKS or _NEW_WIDE.match(first):
        return 2
    if first != "\xad" and (category in ("Mn", "Mc", "Me", "Cc", "Cf", "Zl", "Zp") or _NEW_MARKS.match(first)):
        return 0
    return 2 if category != "Cn" and unicodedata.east_asian_width(first) in "WF" else 1
