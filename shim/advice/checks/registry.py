"""Every check, in the order in which they are tried. The check `last-day` is in last_day.py.

A check is loaded, and a statement parsed, only if the statement or a view behind it has one word of each of the
check's groups. A word in capitals is one of the signs that cues.py adds.
"""

from __future__ import annotations

_SUMS = "sum avg mean count median"
_COMPARES = "< > between"
_SEARCHES = "like ilike contains starts_with ends_with list_contains list_has array_contains array_has"

# These look at a query's tree, with `check(case)`.
CUES: dict[str, tuple[str, ...]] = {
    "outer-column": ("SUBQUERY",),
    "inner-column": ("SUBQUERY", "SAME_NAME"),
    "equals-null": ("EQUALS_NULL",),
    "not-in-null": ("not all null", "in all", "SUBQUERY null"),
    "tilde": ("~",),
    "last-day": (f"{_COMPARES} = in", "DATE date current_date today last_day make_date between <"),
    "interval-part": ("extract date_part datepart second minute hour day month",),
    "text-order": (f"{_COMPARES} order min max median arg_min arg_max argmin argmax min_by max_by greatest least",),
    "nothing-matched": ("NOTHING", f"{_COMPARES} {_SEARCHES} = in"),
    "some-matched": ("STRING", "= > in case"),
    "join-repeats": ("SOURCES", _SUMS),
    "unnest-repeats": ("unnest unlist", "sum avg mean median"),
    "update-partners": ("update", "from using"),
    "join-drops": ("SOURCES", f"{_SUMS} NOTHING"),
    "left-join-undone": ("left", "join", "where", f"{_SUMS} min max coalesce ifnull null"),
    "union-drops": ("union", _SUMS),
    "sample": ("sample tablesample",),
    "bare-decimal": ("BARE_DECIMAL",),
    "time-zone": ("date date_trunc datetrunc strftime day hour extract date_part",),
    "nan": ("< > desc NAN arg_max argmax max_by",),
    "not-equal-null": ("UNEQUAL not",),
    "summarize": ("summarize", "approx_unique"),
    "cut-tie": ("order", "limit fetch", f"{_SUMS} min max count_if"),
}
GUARD = "outer-column"  # the one that refuses an UPDATE or a DELETE
NAMES = (*CUES, "float-noise", "work-lost")


def module_of(name: str) -> str:
    return f"shim.advice.checks.{name.replace('-', '_')}"
