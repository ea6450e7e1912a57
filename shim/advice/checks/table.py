"""Every check, in the order in which they are tried. A module's function `check` looks at a query's tree."""

from __future__ import annotations

from shim.data.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from shim.advice.subject import Context, Subject

_SUMS = "sum avg mean count median"
_COMPARES = "< > between"
_SEARCHES = "like ilike contains starts_with ends_with list_contains list_has array_contains array_has"
_ARG_PICKS = "arg_min arg_max argmin argmax min_by max_by"
_JSON = "ARROW json_extract json_extract_string json_value json_extract_path json_extract_path_text"

# For each module, its cues: it is loaded, and the statement parsed, only if the statement or a view behind it has one
# word of each group. A word in capitals is one of those that query/signs.py adds.
CUES: dict[str, tuple[str, ...]] = {
    "outer_column": ("SUBQUERY",),
    "column_order": ("union except intersect", "STAR"),
    "inner_column": ("SAME_NAME",),
    "number_name": ("NUMBER_NAME",),
    "equals_null": ("EQUALS_NULL",),
    "not_in_null": ("not all null", "in all", "SUBQUERY null"),
    "tilde": ("~",),
    "emptied": ("try_cast try_strptime try",),
    "missing_key": (f"{_JSON} SUBSCRIPT list_extract split_part",),
    "last_day": (f"{_COMPARES} = in", "DATE date current_date today last_day make_date between <"),
    "interval_part": ("extract date_part datepart second minute hour day month",),
    "text_order": (f"{_COMPARES} {_ARG_PICKS} order min max median greatest least",),
    "join_key": ("SOURCES",),
    "nothing_matched": ("STRING", f"{_SEARCHES} = > in case"),
    "out_of_range": ("NOTHING SUBQUERY union except", f"{_COMPARES} = in"),
    "null_bound": ("NOTHING", f"{_COMPARES} =", "SOURCES getvariable $"),
    "null_column": ("NOTHING NULLS STORED_LEFT",),
    "never_both": ("NOTHING SUBQUERY union except UNEQUAL", "and or"),
    "some_matched": ("STRING", "= > in case"),
    "partial_key": ("SOURCES",),
    "join_repeats": ("SOURCES", _SUMS),
    "unnest_repeats": ("unnest unlist", "sum avg mean median"),
    "update_partners": ("update", "from using"),
    "not_equal_none": ("SOURCES", "UNEQUAL not"),
    "join_drops": ("SOURCES",),
    "left_join_undone": ("left", "join", "where", f"{_SUMS} min max coalesce ifnull null"),
    "group_merges": ("SOURCES", "group"),
    "group_key": ("group",),
    "union_drops": ("union", _SUMS),
    "last_value": ("last_value last", "over"),
    "iso_week": ("week weekofyear STRING", "year strftime extract date_part"),
    "year_diff": ("date_diff datediff",),
    "sample": ("sample tablesample",),
    "bare_decimal": ("BARE_DECIMAL",),
    "lossy_cast": ("float real float4 / copy", "cast try_cast : copy"),
    "time_zone": ("date date_trunc datetrunc strftime day hour extract date_part timestamp datetime",),
    "nan": ("< > desc NAN arg_max argmax max_by",),
    "not_equal_null": ("UNEQUAL not",),
    "summarize": ("summarize", "approx_unique"),
    "tied_pick": (f"row_number DISTINCT_ON asof first last first_value {_ARG_PICKS}",),
    "cut_tie": ("order", "limit fetch"),
}
# A check's name is its module's, with hyphens, but for these.
SHARED_NAMES = {"out_of_range": "nothing-matched", "missing_key": "emptied", "null_column": "emptied"}


def name_of(module: str) -> str:
    return SHARED_NAMES.get(module) or module.replace("_", "-")


def memory_of(subject: Subject) -> Memory:
    return subject.context.once(_new_memory)


def _new_memory(context: Context) -> Memory:
    return Memory(context.conversation, context.database_path, context.checks_off)
